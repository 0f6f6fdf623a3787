//! The plain data that front-ends present. Nothing here knows how it was worked out.

mod activity;
mod agent;
mod candidate;
mod command;
mod finding;
pub(crate) mod id;
mod live;
mod liveness;
pub(crate) mod notice;
mod place;
mod platform;
mod question;
mod run;
pub(crate) mod sharing;
mod snapshot;
mod task;
pub(crate) mod time;
mod turn;
mod usage;
pub(crate) mod vocabulary;

pub use activity::{
    Activity, ActivitySource, ActivityState, AgentKey, AgentStep, AgentStepKind, Awaited,
};
pub use agent::{Agent, AgentState, Coordinator, Observation};
pub(crate) use candidate::serialize_lossily;
pub use candidate::{Candidate, Origin};
pub use command::{Command, CommandPurpose, Placeholder, Risk};
pub use finding::{Evidence, Finding, FindingKind, Severity};
pub use live::{LiveActivity, LiveContext, LiveStatus};
pub use liveness::Liveness;
pub use place::{Host, Worktree};
pub use platform::Platform;
pub use question::{Question, QuestionKind, QuestionState};
pub use run::{Run, RunDetail, RunKind, RunParent, RunState, RunSummary, Wave};
pub(crate) use snapshot::DEFAULT_MACHINE;
pub use snapshot::{Outage, Snapshot, SourceInfo};
pub use task::{Attempt, SavedOutput, Task, TaskText};
pub use turn::{Heartbeats, Party, Rejection, Report, Side, Thread, Turn, TurnKind};
pub use usage::{Dollars, ModelSettings, Usage, WindowSource};
