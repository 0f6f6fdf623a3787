//! Where the data comes from, and whether it can still change.

use std::path::PathBuf;

use chrono::{TimeDelta, Utc};
use serde::{Deserialize, Serialize};

use super::time::{self, Timestamp};

/// Where a [`Snapshot`](crate::Snapshot) comes from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct SourceInfo {
    /// The machine's name. The default local database has none, nor have archives.
    pub machine: Option<String>,
    /// Whether it is read over SSH. Its path is then one on that machine.
    pub remote: bool,
    /// False for a remote machine until it has answered, and while it does not.
    pub reachable: bool,
    /// Why it cannot be reached. It is absent while the first connection is being made.
    pub outage: Option<Outage>,
    /// The database, or the archive or directory of archives. A machine without Orca has none.
    #[serde(serialize_with = "lossy_path")]
    pub path: Option<PathBuf>,
    /// The database's `user_version`.
    pub schema_version: Option<i64>,
    /// Whether Orca is running.
    pub liveness: Liveness,
    /// Whether the data is a simulation.
    pub demo: bool,
    /// The fixed time that ages are judged from. It is absent while they follow the clock.
    pub as_of: Option<Timestamp>,
    /// The same for its agents, who can go on without Orca.
    #[serde(skip)]
    pub agents_as_of: Option<Timestamp>,
    /// How far its clock is ahead of this machine's.
    #[serde(skip)]
    pub(crate) clock_offset: TimeDelta,
}

/// Why a remote machine cannot be reached.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Outage {
    /// When it was last heard from or first tried, by this machine's clock.
    pub since: Timestamp,
    /// What went wrong, as a sentence.
    pub reason: String,
    /// What to do about it, as a sentence.
    pub next_step: String,
    /// A line for a shell on this machine that shows the fault, or lets a person answer `ssh`.
    pub check: String,
}

fn lossy_path<S: serde::Serializer>(path: &Option<PathBuf>, out: S) -> Result<S::Ok, S::Error> {
    path.as_ref()
        .map(|path| path.to_string_lossy())
        .serialize(out)
}

/// What the default machine is called beside others, and in `NAME:ID`.
pub(crate) const DEFAULT_MACHINE: &str = "local";

impl SourceInfo {
    /// A source on this machine that nothing more is known of.
    pub(crate) fn new(path: Option<PathBuf>, liveness: Liveness) -> Self {
        Self {
            machine: None,
            remote: false,
            reachable: true,
            outage: None,
            path,
            schema_version: None,
            liveness,
            demo: false,
            as_of: None,
            agents_as_of: None,
            clock_offset: TimeDelta::zero(),
        }
    }

    /// The time to judge its ages from: [`as_of`](Self::as_of), or else its own clock.
    pub fn now(&self) -> Timestamp {
        self.as_of.unwrap_or_else(|| Utc::now() + self.clock_offset)
    }

    /// The time to judge its agents' ages from, outside any run.
    pub fn agents_now(&self) -> Timestamp {
        self.agents_as_of
            .unwrap_or_else(|| Utc::now() + self.clock_offset)
    }

    /// Whether it is a remote machine that has neither answered nor failed yet.
    pub fn is_connecting(&self) -> bool {
        !self.reachable && self.outage.is_none()
    }

    /// Two or three words for a header: `Orca running`, `Archived`.
    pub fn label(&self) -> &'static str {
        match self.liveness {
            _ if self.demo => "Demo",
            _ if self.outage.is_some() => "Unreachable",
            _ if !self.reachable => "Connecting",
            Liveness::Running => "Orca running",
            Liveness::Stopped if self.path.is_none() => "No Orca",
            Liveness::Stopped => "Orca stopped",
            Liveness::Unknown => "Orca state unknown",
            Liveness::Archived => "Archived",
        }
    }

    /// The sentence to show over everything when the data is not live, or not real.
    pub fn banner(&self) -> Option<String> {
        self.banner_with(|at| time::in_words(at).to_string())
    }

    /// As [`banner`](Self::banner), with its time worded by the caller.
    pub fn banner_with(&self, word_time: impl FnOnce(Timestamp) -> String) -> Option<String> {
        Some(match (self.liveness, self.as_of.map(word_time)) {
            _ if self.demo => "This is a demo: the runs and agents are simulated".to_owned(),
            (Liveness::Running, _) => return None,
            (Liveness::Stopped, _) if self.path.is_none() => return None,
            (Liveness::Stopped, Some(at)) if self.agents_as_of.is_none() => {
                format!("Orca isn't running; showing its runs as they were at {at}")
            }
            (Liveness::Stopped, Some(at)) => {
                format!("Orca isn't running; showing last-known state from {at}")
            }
            (Liveness::Stopped, None) => "Orca isn't running".to_owned(),
            (Liveness::Archived, Some(at)) => {
                format!("This is archived; showing the state at {at}")
            }
            (Liveness::Archived, None) => "This is archived".to_owned(),
            (Liveness::Unknown, _) => "Can't tell whether Orca is running".to_owned(),
        })
    }
}

/// Whether the data can still change.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Liveness {
    /// The Orca that owns the database is running.
    Running,
    /// Orca is not running, or this is a copy of its database. Agents can outlive it.
    Stopped,
    /// Orca's runtime file is unreadable, or names a process that cannot be seen from here.
    Unknown,
    /// The data comes from an archive.
    Archived,
}

impl Liveness {
    /// The name used in JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Running => "running",
            Self::Stopped => "stopped",
            Self::Unknown => "unknown",
            Self::Archived => "archived",
        }
    }
}
