//! What every screen says: words, tones, lists of fields, orders and verdicts.
//!
//! A front-end decides only how these look. Text here can come from Orca or an agent, so pass it
//! through [`printable`](crate::printable) on its way to a terminal and escape it for a page.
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
mod attention;
mod field;
mod fields;
mod label;
mod run;
mod task;
mod turn;
mod wait;

pub use self::agent::{
    ContextView, activity_line, agent_fields, context, cost, doing, spend, tokens, unpriced,
};
pub use self::attention::{attention_verdict, need_now};
pub use self::field::{Field, Value};
pub use self::fields::{attempt_fields, report_fields};
pub use self::label::{Label, Tone, short_model};
pub use self::run::{done_of_all, needs_you, run_marks, run_now, status_counts};
pub use self::task::{TaskResult, absent_task};
pub use self::turn::TurnView;
pub use self::wait::{Verdict, Wait, WaitError, WaitOutcome};
pub use crate::text::{count, count_as, dotted};
pub use crate::views::RunList;
