//! The agents outside any run, and what Orca's CLI says of those inside one.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::activity::{Activity, ActivityState, AgentKey};
use super::agent::AgentState;
use super::id::AttemptId;
use super::place::Host;
use super::time::Timestamp;
use super::usage::Usage;

/// The live context as a whole. What matches an agent is in [`Agent::live`](crate::Agent).
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LiveContext {
    /// Whether Orca's CLI has answered.
    pub status: LiveStatus,
    /// Why there is none, in a sentence, when it was asked for.
    pub reason: Option<String>,
    /// The agents that belong to no run here, from Orca's hook file and from its CLI.
    pub unmanaged: Vec<LiveActivity>,
    /// The ids of the snoozed needs, each with the end of its snooze. A need outside any run has
    /// no finding to carry that.
    #[serde(skip)]
    pub(crate) snoozed: BTreeMap<String, Option<Timestamp>>,
}

/// Whether live context is to be had.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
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

/// One agent as Orca's CLI sees it or, if it is in no run, as Orca's hook file does.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LiveActivity {
    /// The machine whose Orca it is in. The default local database has none.
    pub machine: Option<String>,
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
    /// The id of its session, if it is in no run and the hook file lists it.
    pub id: Option<String>,
    /// The attempt that it works on for another Orca, if it is a worker hosted here.
    pub hosted_attempt_id: Option<AttemptId>,
    /// What it is doing, according to Orca's hook file and its own files.
    pub activity: Option<Activity>,
    /// Why it has no `activity` although one was looked for, in a sentence.
    pub no_activity_reason: Option<String>,
    /// What its session has used, and how full its context is.
    pub usage: Option<Usage>,
}

impl LiveActivity {
    /// Names it to [`Source::steps`](crate::Source::steps), unless only Orca's CLI knows of it.
    pub fn key(&self) -> Option<AgentKey> {
        let hosted = self.hosted_attempt_id.clone().map(AgentKey::Attempt);
        hosted.or_else(|| self.id.clone().map(AgentKey::Unmanaged))
    }

    /// The last part of its checkout's path.
    pub(crate) fn checkout_name(&self) -> Option<&str> {
        (self.worktree.as_deref()?.rsplit(['/', '\\'])).find(|part| !part.is_empty())
    }

    /// Its state in the terms of a run's agents. One that has ended its turn is done.
    pub fn agent_state(&self) -> AgentState {
        let is_hosted = self.hosted_attempt_id.is_some();
        match (
            self.activity.as_ref().map(|it| it.state),
            self.state.as_deref(),
        ) {
            _ if self.needs_person => AgentState::Waiting,
            (Some(ActivityState::Idle), _) | (None, Some("done")) if is_hosted => AgentState::Quiet,
            (Some(state), _) => state.into(),
            (None, Some("working")) => AgentState::Working,
            (None, Some("done")) => AgentState::Done,
            (None, None) if is_hosted => AgentState::Working,
            (None, _) => AgentState::Unknown,
        }
    }
}

/// For an agent that owes no report, and so is done when its turn ends.
impl From<ActivityState> for AgentState {
    fn from(state: ActivityState) -> Self {
        match state {
            ActivityState::Tool | ActivityState::Thinking => Self::Working,
            ActivityState::Permission => Self::Waiting,
            ActivityState::Idle => Self::Done,
            ActivityState::UsageLimit | ActivityState::ApiError | ActivityState::Exited => {
                Self::Quiet
            }
        }
    }
}
