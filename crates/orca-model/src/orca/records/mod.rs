//! Orca's rows, typed, with times parsed and secrets removed.
//!
//! Differences between schemas end here: later steps see only which [`Feature`]s a source has. An
//! archive holds these same records, so a replay runs the same code as a live view.

mod cell;
pub(crate) mod fault;
mod feature;

mod merge;
#[cfg(feature = "remote")]
mod patch;
mod payload;
mod placement;
mod rows;
mod run;
mod run_times;
mod saved_output;
mod table;
mod tables;

pub(crate) use cell::{Cell, RowField};
pub(crate) use fault::{DataFault, DataFaults};
pub(crate) use feature::{Feature, Features};

pub(crate) use payload::{Approval, Details, Payload, Relayed};
pub(crate) use placement::{HostScope, Incarnation, Residue, ResumeSession, StartOptions};
#[cfg(feature = "remote")]
pub(crate) use rows::RowsPatch;
pub(crate) use rows::{Rows, RunTable, TableVisitor};
pub(crate) use run::{RunHead, RunRecords};
pub(crate) use run_times::{QuietLimits, RunTimes};
pub(crate) use table::{
    Declared, Identified, OrcaTable, Owned, Owner, RowVersion, TableColumn, table,
};
pub(crate) use tables::*;
