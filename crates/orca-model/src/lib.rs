#![doc = include_str!("../README.md")]

mod agents;
pub mod alerts;
mod archive;
mod backend;
mod data;
mod diagnose;
mod engine;
pub mod json;
#[cfg(feature = "ledger")]
pub mod ledger;
mod orca;
pub mod present;
mod reconstruct;
pub mod setup;
mod store;
mod system;

/// The version of `chrono` that this crate's times are from.
pub use chrono;

pub use self::archive::{Archive, SaveOutcome, Saved};
pub use self::backend::search::{Search, SearchField, SearchHit, SearchResults};
pub use self::data::{
    Activity, ActivitySource, ActivityState, Agent, AgentName, AgentState, AgentStep,
    AgentStepKind, Attempt, AttemptId, AttemptStatus, Awaited, CheckKind, CheckRun, Command,
    CommandPurpose, Dollars, Error, Evidence, Exit, ExitCause, Finding, FindingKind, Handle,
    Heartbeats, Host, LiveContext, LiveStatus, Liveness, MessageType, Notice, NoticeKind,
    Observation, Outage, Outcome, Participation, Party, Period, Placeholder, PlanLimit, Platform,
    Priority, Prompt, PromptKind, Question, QuestionId, QuestionKind, QuestionState, Rejection,
    Report, Risk, Role, Run, RunDetail, RunId, RunKind, RunParent, RunState, RunSummary,
    SavedOutput, Session, SessionDetail, SessionId, Severity, SharedList, Snapshot, SourceInfo,
    Subagent, Task, TaskId, TaskStatus, TaskText, Timestamp, Turn, TurnId, TurnKind, Usage,
    WindowSource, Work, WorkerState, Worktree,
};
pub use self::diagnose::Options;
#[cfg(feature = "live-context")]
pub use self::engine::LiveWatcher;
pub use self::engine::{
    Follow, Source, Sources, UsageBy, UsageQuery, UsageReport, UsageRow, Watcher,
};
pub use self::orca::discovery::discover;
pub use self::store::snooze;
pub use self::system::Environment;
#[cfg(feature = "process")]
pub use self::system::process;
pub use self::system::text::{excerpt, printable};
