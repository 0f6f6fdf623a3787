//! How the things that several commands show are laid out as text.

mod conversation;
mod short_ids;
mod tables;

use chrono::Local;
use orca_model::{Liveness, Snapshot, SourceInfo, Timestamp};

pub(crate) use self::conversation::{correction, turn};
pub(crate) use self::short_ids::ShortIds;
pub(crate) use self::tables::{agent_table, kind_table, run_table, task_table};

pub(crate) fn local_time(at: Timestamp) -> String {
    at.with_timezone(&Local).format("%F %R").to_string()
}

pub(crate) fn local_time_to_the_second(at: Timestamp) -> String {
    at.with_timezone(&Local).format("%F %T").to_string()
}

pub(crate) fn local_time_with_zone(at: Timestamp) -> String {
    at.with_timezone(&Local).format("%F %T %:z").to_string()
}

/// What tells a source from the others, if there are any.
pub(crate) fn source_name<'a>(snapshot: &Snapshot, source: &'a SourceInfo) -> Option<&'a str> {
    match source.liveness {
        Liveness::Archived => (snapshot.sources.len() > 1).then_some("history"),
        _ => snapshot.machine_label(source.machine.as_deref()),
    }
}
