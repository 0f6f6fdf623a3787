//! What agents are doing and what they have used, from Orca's hook file and their own transcripts.
//!
//! The caller describes the attempts and coordinators that it cares about as participants. There are
//! two readers, which share nothing and so can be on different threads:
//!
//! - [`ActivityReader`] follows the ends of a few files, and is cheap enough to poll.
//! - [`UsageReader`] reads whole transcripts, so nothing should wait for it.
//!
//! Every file is private and untrusted. Only `file` opens one, and only `json` decodes text.

mod account;
mod activity_reader;
mod attribution;
mod claude_status;
mod events;
mod file;
mod format;
mod homes;
mod hook_file;
mod index;
mod json;
mod lines;
mod models;
mod panes;
mod scan;
mod search;
mod state;
mod steps;
mod tail;
mod usage_reader;

#[cfg(test)]
mod tests;

pub(crate) use self::account::Counted;
pub(crate) use self::activity_reader::{ActivityReader, Observed};
pub(crate) use self::models::{ModelTable, table_date};
pub(crate) use self::usage_reader::{Progress, Scope, Totals, UsageReader};

/// The most characters that are kept of a tool's input, an error or an agent's words.
const MAX_DETAIL_CHARS: usize = 500;

/// The most characters that are kept of the name of a tool, a model or a program.
const MAX_NAME_CHARS: usize = 100;
