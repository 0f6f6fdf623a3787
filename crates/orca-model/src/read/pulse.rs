//! A cheap sign of change for each Run, and enough to list it, from little but Orca's indexes.

use std::sync::Arc;

use foldhash::HashMap;
use rusqlite::types::ValueRef;

use super::query::{Extent, IN_LIST, Reader, list};
use crate::records::{
    AttemptRow, CoordinatorRow, Feature, Field, GateRow, MessageRow, RunRow, Table, TaskRow,
};
use crate::{AttemptId, AttemptStatus, RunId, TaskStatus, Timestamp};

/// Changes whenever a Run gains or loses a row, or a status moves.
#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Pulse {
    pub(super) row: Option<Arc<RunRow>>,
    pub(super) coordinators: Vec<Arc<CoordinatorRow>>,
    pub(super) tasks: Tally,
    pub(super) attempts: Tally,
    gates: Tally,
    /// The rowid of its newest message.
    pub(super) last_message: Option<i64>,
}

/// A Run's rows in one table.
#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Tally {
    /// Any table's statuses fit this type, because it keeps what it does not know.
    pub(super) statuses: Vec<(TaskStatus, usize)>,
    first: Option<i64>,
    last: Option<i64>,
}

/// What the rows at either end of a Run say. It takes a page of the file for each row.
#[derive(Clone, Debug, Default)]
pub(super) struct Ends {
    /// The latest time in the Run's newest task, attempt, gate and message.
    pub(super) last: Option<Timestamp>,
    /// The attempt whose worker started the Run's first worker.
    pub(super) starter: Option<AttemptId>,
}

impl Pulse {
    pub(super) fn has_active_attempt(&self) -> bool {
        self.attempts
            .statuses
            .iter()
            .any(|(status, _)| AttemptStatus::from(status.as_str()).is_active())
    }
}

/// By the `run_id` that rows carry, whether or not such a Run exists.
#[derive(Debug, Default)]
pub(super) struct Pulses {
    pub(super) by_run: HashMap<RunId, Pulse>,
    /// Whether some `run_id` is NULL, or is stored in a form that SQL cannot be asked for.
    pub(super) has_odd_ids: bool,
}

impl Pulses {
    pub(super) fn take(reader: &Reader<'_>) -> rusqlite::Result<Self> {
        let mut pulses = Self::default();
        for run in reader.all::<RunRow>()? {
            let id = run.id.clone();
            pulses.by_run.entry(id).or_default().row = Some(run);
        }
        pulses.tally::<TaskRow>(reader, |pulse| &mut pulse.tasks)?;
        pulses.tally::<AttemptRow>(reader, |pulse| &mut pulse.attempts)?;
        pulses.tally::<GateRow>(reader, |pulse| &mut pulse.gates)?;
        if reader.schema.can_read::<MessageRow>() {
            pulses.find_last_messages(reader)?;
        }
        for coordinator in reader.all::<CoordinatorRow>()? {
            if let Some(pulse) = pulses.by_run.get_mut(&coordinator.run_id) {
                pulse.coordinators.push(coordinator);
            }
        }
        Ok(pulses)
    }

    fn tally<T: Table>(
        &mut self,
        reader: &Reader<'_>,
        tally_of: fn(&mut Pulse) -> &mut Tally,
    ) -> rusqlite::Result<()> {
        if !reader.schema.can_read::<T>() || !reader.schema.has_column(T::NAME, "run_id") {
            return Ok(());
        }
        let view = reader.view::<T>();
        let sql = format!(
            "SELECT run_id, status, count(*), min(rowid), max(rowid) FROM {view} GROUP BY 1, 2"
        );
        let mut statement = reader.connection.prepare(&sql)?;
        let mut rows = statement.query([])?;
        while let Some(row) = rows.next()? {
            if let Some(tally) = self.pulse_of(row.get_ref(0)?).map(tally_of) {
                let count = row.get::<_, u32>(2)? as usize;
                tally
                    .statuses
                    .push((TaskStatus::decode(row.get_ref(1)?).0, count));
                tally.first = tally
                    .first
                    .into_iter()
                    .chain(row.get::<_, Option<i64>>(3)?)
                    .min();
                tally.last = tally.last.max(row.get(4)?);
            }
        }
        Ok(())
    }

    /// Hops from one `run_id` to the next: grouping would visit every message in the file.
    fn find_last_messages(&mut self, reader: &Reader<'_>) -> rusqlite::Result<()> {
        let mut statement = reader.connection.prepare(
            "WITH RECURSIVE ids(id) AS (
                SELECT min(run_id) FROM messages
                UNION ALL
                SELECT (SELECT min(run_id) FROM messages WHERE run_id > ids.id)
                FROM ids WHERE id IS NOT NULL
            )
            SELECT id, (SELECT max(rowid) FROM messages WHERE run_id IS ids.id) FROM ids",
        )?;
        let mut rows = statement.query([])?;
        while let Some(row) = rows.next()? {
            let last: Option<i64> = row.get(1)?;
            if last.is_some()
                && let Some(pulse) = self.pulse_of(row.get_ref(0)?)
            {
                pulse.last_message = pulse.last_message.max(last);
            }
        }
        Ok(())
    }

    fn pulse_of(&mut self, run_id: ValueRef<'_>) -> Option<&mut Pulse> {
        let (id, _) = Option::<RunId>::decode(run_id);
        let as_stored = |id: &RunId| run_id == ValueRef::Text(id.as_bytes()) && !id.contains('\0');
        self.has_odd_ids |= !id.as_ref().is_some_and(as_stored);
        Some(self.by_run.entry(id?).or_default())
    }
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
