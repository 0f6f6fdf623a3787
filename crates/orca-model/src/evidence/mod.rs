//! Facts about agents from outside Orca's database: their own files, and Orca's CLI.
//!
//! A [`Monitor`] does the reading. What it yields, [`MachineEvidence`], is plain data.

mod agent_files;
mod cli;
mod counter;
mod machine;
mod monitor;
mod participant;
mod run_usage;

pub(crate) use self::agent_files::table_date;
#[cfg(feature = "live-context")]
pub(crate) use self::cli::CliAnswer;
#[cfg(feature = "live-context")]
pub(crate) use self::cli::CliPane;
pub(crate) use self::machine::{AgentEvidence, MachineEvidence, RunEvidence};
pub(crate) use self::monitor::Monitor;
pub(crate) use self::participant::RunAgents;
pub(crate) use self::run_usage::{ForeignAgent, RunUsage, UsageEntries, UsageEntry};
