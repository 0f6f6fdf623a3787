//! How the things that several commands show are laid out as text.

mod agents;
mod conversation;
mod needs;
mod short_ids;
mod tasks;
mod time_spent;
pub(crate) mod words;

pub(crate) use self::agents::{agent_table, tally_cells, tally_columns};
pub(crate) use self::conversation::{correction, question, report, turn};
pub(crate) use self::needs::{command, need_among_runs, need_in_full, need_in_run, snoozed};
pub(crate) use self::short_ids::ShortIds;
pub(crate) use self::tasks::task_table;
pub(crate) use self::time_spent::{critical_path_totals, lanes};
