//! The agents of a run.

use serde::Serialize;

use super::activity::Activity;
use super::id::{AgentName, Handle, TaskId};
use super::live::LiveActivity;
use super::place::{Host, Worktree};
use super::time::Timestamp;
use super::usage::Usage;

/// One pane or chat session, across every handle it was given and every task it took.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Agent {
    /// `A1`, `A2`…, which never shifts as the run grows.
    pub name: AgentName,
    /// The number in its name.
    pub number: usize,
    /// Every handle it has had, oldest first.
    pub handles: Vec<Handle>,
    /// The program that was asked for, such as `claude` or `codex`.
    pub kind: Option<String>,
    /// The model that was asked for.
    pub requested_model: Option<String>,
    /// The machine of its latest attempt.
    pub host: Option<Host>,
    /// The checkout of its latest attempt.
    pub worktree: Option<Worktree>,
    /// The agent that started it, if it is a sub-worker.
    pub started_by: Option<AgentName>,
    /// Every task it attempted, oldest first.
    pub task_ids: Vec<TaskId>,
    /// The task it has now, or had last.
    pub task_id: TaskId,
    /// Whether it has an attempt in hand or still waits for an answer.
    pub active: bool,
    /// What the evidence says it is doing.
    pub state: AgentState,
    /// The latest evidence for that state.
    pub observed: Option<Observation>,
    /// What Orca's CLI says it is doing, on an exact match of identity.
    pub live: Option<LiveActivity>,
    /// What it is doing, according to Orca's hook file and its own files.
    pub activity: Option<Activity>,
    /// Why it has no `activity` although one was looked for, in a sentence.
    pub no_activity_reason: Option<String>,
    /// What it has used over all its attempts, and how full its context is.
    pub usage: Option<Usage>,
}

/// The agent that coordinates a Run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Coordinator {
    /// The program, such as `claude`.
    pub kind: Option<String>,
    /// The project of its checkout.
    pub project: Option<String>,
    /// What Orca's CLI says it is doing.
    pub live: Option<LiveActivity>,
    /// What it is doing, according to Orca's hook file and its own files.
    pub activity: Option<Activity>,
    /// Why it has no `activity` although one was looked for, in a sentence.
    pub no_activity_reason: Option<String>,
    /// What it has used for this Run, and how full its context is.
    pub usage: Option<Usage>,
}

/// What an agent is doing, as far as the records show.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum AgentState {
    /// It asked a question, escalated, or sits at a permission prompt.
    Waiting,
    /// It has a task and there is no sign of trouble.
    Working,
    /// It has a task, but has not been heard from for a while or has stopped without a report.
    Quiet,
    /// Contact was lost or the outcome was not recorded. This is neither success nor failure.
    Unknown,
    /// Its last attempt failed.
    Failed,
    /// Its last attempt completed.
    Done,
}

impl AgentState {
    /// The word that every screen uses for the state.
    pub fn label(self) -> &'static str {
        match self {
            Self::Waiting => "waiting",
            Self::Working => "working",
            Self::Quiet => "quiet",
            Self::Unknown => "unknown",
            Self::Failed => "failed",
            Self::Done => "done",
        }
    }
}

/// A recorded time, with the column that records it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Observation {
    /// The time.
    pub at: Timestamp,
    /// The column, as `table.column`, or else `worktree ps` for Orca's CLI, or `agent files`.
    pub source: &'static str,
}

impl Observation {
    pub(crate) fn of(at: Option<Timestamp>, source: &'static str) -> Option<Self> {
        at.map(|at| Self { at, source })
    }
}
