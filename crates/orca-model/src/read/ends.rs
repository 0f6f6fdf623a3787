//! What the rows at either end of a Run say. It takes a page of the file for each row.

use foldhash::HashMap;

use super::pulse::Pulse;
use super::query::{Extent, IN_LIST, Reader, list};
use crate::records::{AttemptRow, Feature, Field, GateRow, MessageRow, TaskRow};
use crate::{AttemptId, Timestamp};

#[derive(Clone, Debug, Default)]
pub(super) struct Ends {
    /// The latest time in the Run's newest task, attempt, gate and message.
    pub(super) last: Option<Timestamp>,
    /// The attempt whose worker started the Run's first worker.
    pub(super) starter: Option<AttemptId>,
}

/// Gives the ends of each of these Runs, in order.
pub(super) fn read_ends(reader: &Reader<'_>, pulses: &[&Pulse]) -> rusqlite::Result<Vec<Ends>> {
    let mut ends = vec![Ends::default(); pulses.len()];
    let each = |rowid_of: fn(&Pulse) -> Option<i64>| -> HashMap<i64, usize> {
        pulses
            .iter()
            .enumerate()
            .filter_map(|(position, pulse)| Some((rowid_of(pulse)?, position)))
            .collect()
    };
    for (view, columns, rows) in [
        (
            reader.view::<TaskRow>(),
            "created_at, completed_at",
            each(|pulse| pulse.tasks.last),
        ),
        (
            reader.view::<AttemptRow>(),
            "created_at, completed_at",
            each(|pulse| pulse.attempts.last),
        ),
        (
            reader.view::<GateRow>(),
            "created_at, resolved_at",
            each(|pulse| pulse.gates.last),
        ),
        (
            reader.view::<MessageRow>(),
            "created_at, NULL",
            each(|pulse| pulse.last_message),
        ),
    ] {
        if rows.is_empty() {
            continue;
        }
        let mut statement = reader.connection.prepare(&format!(
            "SELECT rowid, {columns} FROM {view} WHERE rowid {IN_LIST}"
        ))?;
        let mut found = statement.query([list(rows.keys())])?;
        while let Some(row) = found.next()? {
            let times =
                [row.get_ref(1)?, row.get_ref(2)?].map(|cell| Option::<Timestamp>::decode(cell).0);
            if let Some(&position) = rows.get(&row.get(0)?) {
                ends[position].last = ends[position].last.max(times[0]).max(times[1]);
            }
        }
    }
    if reader.schema.has(Feature::Lineage) {
        let firsts = each(|pulse| pulse.attempts.first);
        let started = format!("creator_dispatch_id IS NOT NULL AND rowid {IN_LIST}");
        reader.each(
            Extent::Brief,
            &started,
            [list(firsts.keys())],
            |attempt: AttemptRow| {
                if let Some(&position) = firsts.get(&attempt.rowid) {
                    ends[position].starter = attempt.creator_dispatch_id;
                }
            },
        )?;
    }
    Ok(ends)
}
