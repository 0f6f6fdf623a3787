//! What Orca's CLI says agents are doing right now.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::{Host, Timestamp};

/// The live context as a whole. What matches an agent is in [`Agent::live`](crate::Agent).
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct LiveContext {
    /// Whether there is any.
    pub status: LiveStatus,
    /// Why there is none, in a sentence, when it was asked for.
    pub reason: Option<String>,
    /// The agents that belong to no run.
    pub unmanaged: Vec<LiveActivity>,
    /// The ids of the snoozed needs, each with the end of its snooze. A need outside any run has
    /// no finding to carry that.
    #[serde(skip)]
    pub(crate) snoozed: BTreeMap<String, Option<Timestamp>>,
}

/// Whether live context is to be had.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum LiveStatus {
    /// It was not asked for.
    #[default]
    Off,
    /// The first answer has not come yet.
    Pending,
    /// The latest call succeeded.
    Available,
    /// Orca is not running, or its CLI is missing, slow, failing or unreadable.
    Unavailable,
}

/// One agent as Orca's CLI sees it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct LiveActivity {
    /// The name of its repository.
    pub project: Option<String>,
    /// The machine it runs on.
    pub host: Option<Host>,
    /// The path of its checkout.
    pub worktree: Option<String>,
    /// The branch that is checked out there.
    pub branch: Option<String>,
    /// The program, such as `claude`.
    pub agent_kind: Option<String>,
    /// Orca's word: `working`, `blocked`, `waiting` or `done`. It is `stale` once a report is half
    /// an hour old or its terminal has exited.
    pub state: Option<String>,
    /// Whether it waits on a prompt.
    pub needs_person: bool,
    /// The latest tool it called, which may have returned since.
    pub tool_name: Option<String>,
    /// The start of that call's input.
    pub tool_input: Option<String>,
    /// When it entered its state.
    pub since: Option<Timestamp>,
    /// When it last reported.
    pub updated_at: Option<Timestamp>,
}
