//! Selections, orders and sums that more than one front-end shows. Each is a pure function of the
//! public data types.

mod active_agent;
mod agent_pattern;
mod agent_row;
mod alerts;
mod brief;
mod catch_up;
mod critical_path;
mod filter;
mod need;
mod overview;
mod projects;
mod run_list;
mod scale;
mod scope;
mod span;
mod statistics;
mod table;
mod thread_index;
mod timeline;
mod tree;
mod turn_log;
mod usage;

pub use active_agent::ActiveAgent;
pub use agent_row::{AgentRole, AgentRow};
pub use alerts::{Alert, Alerts};
pub use brief::Brief;
pub use catch_up::{FinishedProject, FinishedRun, FinishedTask};
pub use critical_path::{CriticalPath, Phase, Segment, Step};
pub use filter::Filter;
pub use need::{FindingNeed, Need, PromptNeed};
pub use overview::{Overview, Totals};
pub use projects::Project;
pub use run_list::RunList;
pub use scale::{Gap, Scale};
pub use scope::Scope;
pub use span::Span;
pub use statistics::{AgentStatistics, KindStatistics, Statistics, Tally};
pub use table::{AgentChoice, TaskRow, TaskSort, TaskTable};
pub use thread_index::ThreadIndex;
pub use timeline::{Bar, Lane, Mark, MarkKind, Timeline};
pub use tree::{Relation, RowId, Tree, TreeRow};
pub use turn_log::{TurnLog, TurnUpdate};
pub use usage::{UsageBy, UsageQuery, UsageReport, UsageRow};
