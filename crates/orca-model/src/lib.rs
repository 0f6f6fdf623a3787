#![doc = include_str!("../README.md")]

mod access;
mod archive;
mod atomic_file;
mod backend;
mod caller;
mod data;
mod diagnose;
mod discovery;
mod engine;
mod error;
mod evidence;
pub mod json;
#[cfg(feature = "ledger")]
pub mod ledger;
#[cfg(feature = "live-context")]
mod live;
mod liveness;
mod lookup;
mod options;
mod period;
mod platform;
pub mod present;
#[cfg(feature = "process")]
pub mod process;
mod read;
mod reconstruct;
mod records;
mod result_lines;
mod search;
pub mod snooze;
mod source;
mod text;
mod views;

use data::{id, notice, time, vocabulary};

pub use archive::{Archive, SaveOutcome, Saved, save_file};
pub use caller::Caller;
/// The version of `chrono` that this crate's times are from.
pub use chrono;
pub use data::{
    Activity, ActivitySource, ActivityState, Agent, AgentKey, AgentState, AgentStep, AgentStepKind,
    Attempt, Awaited, Candidate, Command, CommandPurpose, Coordinator, Dollars, Evidence, Finding,
    FindingKind, Heartbeats, Host, LiveActivity, LiveContext, LiveStatus, Liveness, ModelSettings,
    Observation, Origin, Outage, Party, Placeholder, Question, QuestionKind, QuestionState,
    Rejection, Report, Risk, Run, RunDetail, RunKind, RunParent, RunState, RunSummary, SavedOutput,
    Severity, Side, Snapshot, SourceInfo, Task, TaskText, Thread, Turn, TurnKind, Usage, Wave,
    WindowSource, Worktree,
};
pub use discovery::{Environment, candidates, discover};
pub use error::Error;
pub use id::{AgentName, AttemptId, Handle, QuestionId, RunId, TaskId, TurnId};
#[cfg(feature = "live-context")]
pub use live::LiveWatcher;
pub use notice::{Notice, NoticeKind};
pub use options::Options;
pub use period::{Period, PeriodError, When};
pub use platform::Platform;
pub use result_lines::ResultLines;
pub use search::{Search, SearchField, SearchHit, SearchResults};
#[cfg(feature = "remote")]
pub use source::serve_remote;
pub use source::{Follow, Source, Sources, Watcher};
pub use text::{excerpt, printable};
pub use time::{Timestamp, format_age, format_duration};
pub use views::{
    ActiveAgent, AgentChoice, AgentRole, AgentRow, AgentStatistics, Alert, Alerts, Bar,
    CriticalPath, Filter, FindingNeed, FinishedTask, Gap, KindStatistics, Lane, Mark, MarkKind,
    Need, Overview, Phase, Project, PromptNeed, Relation, RowId, Scale, Segment, Span, Statistics,
    Step, Tally, TaskRow, TaskSort, TaskTable, ThreadIndex, Timeline, Totals, Tree, TreeRow,
    TurnLog, TurnUpdate, UsageBy, UsageQuery, UsageReport, UsageRow,
};
pub use views::{Brief, FinishedProject, FinishedRun, Scope};
pub use vocabulary::{AttemptStatus, MessageType, Outcome, Priority, TaskStatus, WorkerState};
