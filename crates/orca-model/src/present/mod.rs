//! Every screen, composed once.
//!
//! Whatever two front-ends could disagree about is decided here: an order, a count, a label, a tone,
//! an empty state. Now ([`Overview`]), a run ([`RunScreen`]), a task ([`TaskScreen`]), an agent
//! ([`SessionScreen`]) and a finding ([`FindingView`]) are lists of [`Block`]s, whose lines are
//! [`Text`]. The commands, `top` and MCP each have one function that draws a block. The page draws
//! the same fields and rows with more markup. The rest are the sums and layouts behind single views,
//! such as [`Timeline`], [`Tree`] and [`Statistics`].
//!
//! Text here can come from Orca or an agent, so pass it through [`printable`](crate::printable) on
//! its way to a terminal and escape it for a page.
//!
//! ```
//! use orca_model::TaskStatus;
//! use orca_model::present::{Label, Tone, count};
//!
//! let label = Label::from(&TaskStatus::Completed);
//! assert_eq!((&*label.text, label.tone), ("done", Tone::Good));
//! assert_eq!(count(2, "task"), "2 tasks");
//! ```

mod agent;
mod agent_row;
mod block;
mod brief;
mod catch_up;
mod changes;
mod critical_path;
mod filter;
mod finding;
mod label;
mod now;
mod overview;
mod peek;
mod projects;
mod run;
mod run_list;
mod scale;
mod session;
mod span;
mod statistics;
mod table;
mod task;
mod text;
mod thread_index;
mod time_chart;
mod timeline;
mod tree;
mod turn;
mod usage;
mod usage_chart;

pub use self::agent::{
    ContextView, EDITS_CAVEAT, context, cost, cost_basis, doing, spend, token_counts, unpriced,
};
pub use self::agent_row::AgentRow;
pub use self::block::{Block, Column, Field, Table, section};
pub use self::brief::Brief;
pub use self::catch_up::{CatchUp, FinishedAgent, FinishedRun, FinishedTask, ResultLines};
pub use self::changes::Changes;
pub use self::critical_path::{CriticalPath, Phase, Segment, Step};
pub use self::filter::Filter;
pub use self::finding::{FindingView, Within, attention, findings, link_of, place_of, verdict};
pub use self::label::{Label, short_model};
pub use self::now::{limit_name, limit_state, limit_tone, plan_limits, uncounted};
pub use self::overview::{Overview, Totals};
pub use self::peek::Peek;
pub use self::projects::Project;

pub use self::run::{
    RunScreen, done_of_all, leftover_terminals, needs_you, run_marks, run_now, run_state,
    status_counts,
};
pub use self::run_list::RunList;
pub use self::scale::{Gap, Scale};
pub use self::session::{SessionScreen, session_list};
pub use self::span::Span;
pub use self::statistics::{AgentStatistics, AttemptCounts, KindStatistics, Statistics};
pub use self::table::{AgentChoice, TaskSort, TaskTable, TaskTableRow};
pub use self::task::{TaskResult, TaskScreen, absent_task, report, report_fields};
pub use self::text::{Link, Piece, Text, Value};
pub use self::thread_index::ThreadIndex;
pub use self::time_chart::TimeChart;
pub use self::timeline::{Bar, Lane, Mark, MarkKind, Timeline};
pub use self::tree::{Relation, RowId, Tree, TreeRow};
pub use self::turn::{TurnLog, TurnUpdate, TurnView};
pub use self::usage::{USAGE_PERIODS, run_shares, usage, usage_link, usage_notes};
pub use self::usage_chart::{ChartBar, ChartPart, UsageChart};
pub use crate::data::time::{format_age, format_duration};
pub use crate::data::{Scope, Side, Thread, Tone, Wave};
pub use crate::engine::{RunShares, UsageBar};
pub use crate::system::text::{count, count_as, dotted, tokens};
