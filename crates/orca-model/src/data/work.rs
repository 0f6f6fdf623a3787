//! What an agent's transcript shows it to have done: paths and outcomes, never contents or output.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::order::Order;
use super::{Dollars, Timestamp};

/// The files that an agent edited and the checks that it ran. Edits made through a shell cannot be
/// seen, so there may be more.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct Work {
    /// The absolute path of each file, with the times of its edits, oldest first.
    pub edits: BTreeMap<String, Vec<Timestamp>>,
    /// Each test, build or lint command, the one that ran last at the end.
    pub checks: Vec<CheckRun>,
}

/// The runs of one test, build or lint command.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct CheckRun {
    /// The command without its arguments, such as `cargo test`.
    pub command: String,
    /// What it checks.
    pub kind: CheckKind,
    /// How often it ran.
    pub runs: u32,
    /// How many of those runs failed.
    pub failures: u32,
    /// When it last ran.
    pub last_at: Timestamp,
    /// Whether it failed then. That is unknown if a pipe hid its exit code, or it ran on.
    pub last_failed: Option<bool>,
}

/// The kinds of [`CheckRun`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum CheckKind {
    /// It runs tests.
    Test,
    /// It compiles.
    Build,
    /// It lints, formats or checks types.
    Lint,
}

impl Work {
    /// Whether nothing was seen.
    pub fn is_empty(&self) -> bool {
        self.edits.is_empty() && self.checks.is_empty()
    }

    /// The paths that were edited, in order.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.edits.keys().map(String::as_str)
    }

    /// Adds what another agent or attempt did.
    pub fn add(&mut self, other: &Self) {
        for (path, times) in &other.edits {
            times.iter().for_each(|&at| self.add_edit(path, at));
        }
        other.checks.iter().for_each(|check| self.add_check(check));
    }

    pub(crate) fn add_edit(&mut self, path: &str, at: Timestamp) {
        let times = self.edits.entry(path.to_owned()).or_default();
        times.insert(times.partition_point(|&earlier| earlier <= at), at);
    }

    pub(crate) fn add_check(&mut self, check: &CheckRun) {
        let mut checks = self.checks.iter_mut();
        match checks.find(|known| known.command == check.command) {
            Some(known) => known.add(check),
            None => self.checks.push(check.clone()),
        }
        self.checks.order_by(|check| check.last_at);
    }
}

impl CheckRun {
    pub(crate) fn add(&mut self, other: &Self) {
        self.runs = self.runs.saturating_add(other.runs);
        self.failures = self.failures.saturating_add(other.failures);
        if other.last_at >= self.last_at {
            (self.last_at, self.last_failed) = (other.last_at, other.last_failed);
        }
    }
}

/// One call that an agent has made again and again, and that failed each time.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) struct Repetition {
    pub(crate) call: Option<String>,
    pub(crate) count: u32,
    pub(crate) since: Timestamp,
    /// What the agent has used since the first of them.
    pub(crate) tokens: u64,
    pub(crate) cost: Option<Dollars>,
}

/// The last report, or the last question, that a worker tried to send to Orca.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) struct SentReport {
    pub(crate) kind: ReportKind,
    pub(crate) at: Timestamp,
    /// What it said.
    pub(crate) text: Option<String>,
    /// Whether the command failed. That is unknown while it runs.
    pub(crate) failed: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) enum ReportKind {
    /// `orchestration send --type worker_done`.
    Done,
    /// `orchestration ask`.
    Question,
}

/// The folder of a file that an agent keeps for itself, such as a plan or a memory.
pub(crate) fn agents_own_folder(path: &str) -> Option<&'static str> {
    const FOLDERS: &[&str] = &[
        "/.claude/plans/",
        "/.claude/projects/",
        "/.claude/agent-memory/",
        "/.codex/",
        "/.grok/",
        "/.omp/",
        "/.opencode/plans/",
        "/opencode/plans/",
        "/.pi/",
    ];
    let path = path.replace('\\', "/");
    FOLDERS.iter().copied().find(|folder| path.contains(folder))
}
