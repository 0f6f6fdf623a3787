//! The agents of a run.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::ser::SerializeMap;
use serde::{Deserialize, Serialize, Serializer};

use super::{
    Activity, AgentName, Handle, Host, Session, SessionId, TaskId, Timestamp, Usage, Work, Worktree,
};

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
    pub worktree: Option<Arc<Worktree>>,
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
    /// What its own files show of its present or last attempt.
    #[serde(skip)]
    pub participation: Arc<Participation>,
    /// What it has used over all its attempts, and how full its context is.
    pub usage: Option<Usage>,
}

impl Agent {
    /// The model that answers it, or else the one that was asked for.
    pub fn model(&self) -> Option<&str> {
        let answering = self.usage.as_ref().and_then(|usage| usage.model.as_deref());
        answering.or(self.requested_model.as_deref())
    }
}

/// What agents' own files show of an attempt's worker, or of a Run's coordinator. One
/// [`Session`] can serve several attempts, and one attempt can take several sessions.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Participation {
    /// The session in which the work goes on, or ended.
    pub session_id: Option<SessionId>,
    /// That session, while it is listed and has not been given something else to do.
    #[serde(skip)]
    pub session: Option<Arc<Session>>,
    /// The program, such as `claude`.
    pub kind: Option<String>,
    /// The project of its directory.
    pub project: Option<String>,
    /// Its share of what its sessions used, and how full the context is or was.
    pub usage: Option<Usage>,
    /// Its share of what each of them edited and checked.
    pub(crate) work_by_session: BTreeMap<SessionId, Work>,
    /// Whether it has a `session`, which is not sent to another machine a second time.
    pub(crate) is_present: bool,
    /// Why it has none although its work goes on, in a sentence.
    pub(crate) absence: Option<String>,
    /// Whether its work is settled, and its session or pane has since been used for something else.
    pub(crate) has_moved_on: bool,
}

impl Participation {
    /// What it is doing.
    pub fn activity(&self) -> Option<&Activity> {
        self.session.as_ref()?.activity.as_ref()
    }

    /// Why it has no [`activity`](Self::activity) although one was looked for, in a sentence.
    pub fn no_activity_reason(&self) -> Option<&str> {
        let of_session = || self.session.as_ref()?.no_activity_reason.as_deref();
        of_session().or(self.absence.as_deref())
    }

    /// The files that were edited for it, and the checks that were run.
    pub fn work(&self) -> Work {
        let mut work = Work::default();
        self.work_by_session
            .values()
            .for_each(|part| work.add(part));
        work
    }

    /// Writes the keys that it gives an attempt in JSON.
    pub(super) fn serialize_in_attempt<S: Serializer>(
        own: &Arc<Self>,
        out: S,
    ) -> Result<S::Ok, S::Error> {
        let (mut keys, work) = (out.serialize_map(None)?, own.work());
        keys.serialize_entry("session_id", &own.session_id)?;
        keys.serialize_entry("activity", &own.activity())?;
        keys.serialize_entry("no_activity_reason", &own.no_activity_reason())?;
        keys.serialize_entry("usage", &own.usage)?;
        keys.serialize_entry("files_edited", &Vec::from_iter(work.files()))?;
        keys.serialize_entry("checks", &work.checks)?;
        keys.end()
    }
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
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[non_exhaustive]
pub struct Observation {
    /// The time.
    pub at: Timestamp,
    /// The column, as `table.column`, or else `agent files`.
    pub source: &'static str,
}

impl Observation {
    pub(crate) fn of(at: Option<Timestamp>, source: &'static str) -> Option<Self> {
        at.map(|at| Self { at, source })
    }
}
