//! An agent, whatever it is doing and whoever started it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{
    Activity, ActivityState, AgentStep, AttemptId, Exit, Handle, Host, Repetition, RunId,
    SentReport, SessionId, TaskId, Timestamp, Usage, Work,
};

/// One agent: a worker, a coordinator, a chat, or an agent in no Run or outside Orca.
///
/// It is found from the agent's own files. Orca's hook status and command line add what those
/// cannot show, and the agents of kinds whose files are not read.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Session {
    /// The program's own id for the session.
    pub id: SessionId,
    /// A short form of it that no other listed session has.
    pub short_id: String,
    /// The program: `claude`, `codex`, `grok`, `pi`, `opencode`, or the name that Orca gives.
    pub kind: String,
    /// One line: its task, or else its own title, or else the start of what it was asked.
    pub title: String,
    /// The [project](crate::Worktree::project) of its directory.
    pub project: Option<String>,
    /// The directory that it was started in.
    pub cwd: Option<String>,
    /// The machine that it is listed on. This one has no name.
    pub machine: Option<String>,
    /// Whether its process lives, if that can be told.
    pub alive: Option<bool>,
    /// How freely it may use its tools, in its program's own word.
    pub permission_mode: Option<String>,
    /// What it is to a Run.
    pub role: Option<Role>,
    /// That Run. A worker that is hosted for another Orca has none here.
    pub run_id: Option<RunId>,
    /// A worker's task.
    pub task_id: Option<TaskId>,
    /// A worker's attempt.
    pub attempt_id: Option<AttemptId>,
    /// Its terminal in Orca, if that is known.
    pub handle: Option<Handle>,
    /// Where Orca runs it. An agent that Orca does not report has none.
    pub host: Option<Host>,
    /// The branch of its checkout, if Orca's command line was asked.
    pub branch: Option<String>,
    /// The id of its process, while that lives.
    pub pid: Option<u32>,
    /// When its transcript begins.
    pub started_at: Option<Timestamp>,
    /// When it was last prompted.
    pub prompted_at: Option<Timestamp>,
    /// The start of that prompt, as one line.
    pub last_prompt: Option<String>,
    /// What it is doing.
    pub activity: Option<Activity>,
    /// Why it has no `activity`, in a sentence.
    pub no_activity_reason: Option<String>,
    /// What it has used, with its subagents, and how full its context is.
    pub usage: Option<Usage>,
    /// What it has edited and checked, with its subagents.
    pub work: Arc<Work>,
    pub(crate) process_started_at: Option<Timestamp>,
    /// Whether Orca's command line lists it.
    pub(crate) is_listed_by_cli: bool,
    /// The words that start its program on this session again.
    pub(crate) resume: Vec<String>,
    pub(crate) repetition: Option<Repetition>,
    pub(crate) sent_reports: Vec<SentReport>,
    /// When its attempt or its Run was settled, if it has been.
    pub(crate) settled_at: Option<Timestamp>,
    /// When each task that it was handed was settled.
    pub(crate) task_ends: Vec<Timestamp>,
    /// The agents just after whom it edited a file.
    pub(crate) clashes: Vec<Clash>,
    /// The usage limit or crash that stopped it together with other agents.
    pub(crate) shared_stop: Option<SharedStop>,
}

/// What a [`Session`] is to a Run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Role {
    /// It was handed a task.
    Worker,
    /// It made the Run, or took it over.
    Coordinator,
}

/// One cause that has stopped several of a machine's agents, so that they share one finding.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) struct SharedStop {
    /// The same for each of them.
    pub(crate) id: String,
    /// When the first of them stopped, and when the last did.
    pub(crate) since: Timestamp,
    pub(crate) latest: Timestamp,
    pub(crate) resets_at: Option<Timestamp>,
    pub(crate) agents: usize,
}

/// Another live agent that had edited a file shortly before.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) struct Clash {
    pub(crate) other: SessionId,
    pub(crate) other_kind: String,
    /// An archive keeps none.
    pub(crate) other_title: Option<String>,
    /// The file that they last met in, with the other's edit of it and then this agent's.
    pub(crate) path: String,
    pub(crate) times: [Timestamp; 2],
    pub(crate) other_paths: Vec<String>,
}

impl Session {
    /// Its state, if that is known.
    pub fn state(&self) -> Option<ActivityState> {
        self.activity.as_ref().map(|activity| activity.state)
    }

    /// Whether it is idle, with no prompt, subagent or background work.
    pub fn is_at_rest(&self) -> bool {
        self.state() == Some(ActivityState::Idle)
    }

    /// Whether its process is gone, or seems to be.
    pub fn has_exited(&self) -> bool {
        self.state() == Some(ActivityState::Exited)
    }

    /// Whether it lives, may live, or gave its last sign at or after this time.
    pub fn was_active_since(&self, since: Timestamp) -> bool {
        self.alive == Some(true) || self.seen_at().or(self.prompted_at) >= Some(since)
    }

    /// Whether it was handed a task, and has been given nothing else since.
    pub fn is_worker(&self) -> bool {
        self.role == Some(Role::Worker)
    }

    pub(crate) fn exit(&self) -> Option<Exit> {
        self.activity.as_ref()?.exit
    }

    /// The message that ended its turn.
    pub(crate) fn message(&self) -> Option<&str> {
        self.activity.as_ref()?.message.as_deref()
    }

    pub(crate) fn seen_at(&self) -> Option<Timestamp> {
        self.activity.as_ref().map(|activity| activity.seen_at)
    }

    /// A time at which its present process was running. It may have been resumed since it started.
    pub(crate) fn running_since(&self) -> Option<Timestamp> {
        self.process_started_at.or(self.started_at)
    }

    pub(crate) fn place_on(&mut self, machine: &str) {
        self.machine = Some(machine.to_owned());
        self.run_id = self.run_id.take().map(|id| id.on(Some(machine)));
    }

    /// Its id as commands and links take it: `MACHINE:ID` on a named machine.
    pub fn full_id(&self) -> String {
        self.id.on(self.machine.as_deref())
    }
}

/// A session with all that is read only when someone looks.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct SessionDetail {
    /// The session.
    pub session: Arc<Session>,
    /// What it was last asked, whole.
    pub asked: Option<String>,
    /// The last thing that it said, whole, whether or not that ended its turn.
    pub message: Option<String>,
    /// Its last steps, oldest first.
    pub steps: Vec<AgentStep>,
    /// Whether there are steps before those.
    pub has_earlier_steps: bool,
    /// The size of its context over time, thinned to a few hundred points.
    pub context: Vec<(Timestamp, u64)>,
    /// When its context was compacted.
    pub compactions: Vec<Timestamp>,
    /// The subagents that it started, oldest first.
    pub subagents: Vec<Subagent>,
}

impl SessionDetail {
    pub(crate) fn without_transcript(session: Arc<Session>) -> Self {
        Self {
            asked: session.last_prompt.clone(),
            message: session.message().map(str::to_owned),
            session,
            ..Self::default()
        }
    }
}

/// An agent that another started for a part of its work.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Subagent {
    /// What it was asked to do, in one line.
    pub task: String,
    /// What it is doing, or how it ended.
    pub state: Option<ActivityState>,
    /// When it began.
    pub started_at: Option<Timestamp>,
    /// Its model, tokens and cost. They are part of its parent's.
    pub usage: Usage,
}

/// One window of a subscription's limits, such as five hours or a week.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PlanLimit {
    /// The machine whose agents draw on it.
    pub machine: Option<String>,
    /// The program whose plan it is.
    pub kind: String,
    /// How long the window is.
    pub window_minutes: u32,
    /// How much of it was used at `as_of`.
    pub used_percent: f64,
    /// When it starts afresh.
    pub resets_at: Option<Timestamp>,
    /// When that was read.
    pub as_of: Timestamp,
    /// When it will be full at the present pace, if that is before it resets.
    pub full_at: Option<Timestamp>,
}

impl PlanLimit {
    /// How long the window is.
    pub fn window(&self) -> chrono::TimeDelta {
        chrono::TimeDelta::minutes(self.window_minutes.into())
    }

    /// The same in words: `5 hours`, `a week`.
    pub fn window_in_words(&self) -> String {
        const DAY: u32 = 24 * 60;
        match self.window_minutes {
            60 => "an hour".to_owned(),
            DAY => "a day".to_owned(),
            minutes if minutes == 7 * DAY => "a week".to_owned(),
            minutes if minutes % DAY == 0 => format!("{} days", minutes / DAY),
            minutes if minutes % 60 == 0 => format!("{} hours", minutes / 60),
            minutes => format!("{minutes} minutes"),
        }
    }
}

/// A percentage is never NaN: it is read from JSON, which has none.
impl Eq for PlanLimit {}

/// Whether Orca's command line is being asked about agents, and has answered.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LiveContext {
    /// Whether it has answered.
    pub status: LiveStatus,
    /// Why it has not, in a sentence.
    pub reason: Option<String>,
}

/// The states of a [`LiveContext`].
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
    /// Orca is not running, or its command line is missing, slow, failing or unreadable.
    Unavailable,
}
