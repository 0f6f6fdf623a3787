//! A cheap sign of change for each Run, and enough to list it, from little but Orca's indexes.

use std::sync::Arc;

use foldhash::HashMap;
use rusqlite::params_from_iter;
use rusqlite::types::ValueRef;

use super::census::Census;
use super::query::{Extent, IN_LIST, Reader, list};
use crate::records::{
    AttemptRow, CoordinatorRow, Field, GateRow, MessageRow, RunRow, Table, TaskRow,
};
use crate::{AttemptStatus, RunId, TaskStatus};

/// Changes whenever a Run gains or loses a row, or a status moves.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Pulse {
    pub(super) row: Option<Arc<RunRow>>,
    pub(super) coordinators: Vec<Arc<CoordinatorRow>>,
    pub(super) tasks: Tally,
    pub(super) attempts: Tally,
    pub(super) gates: Tally,
    /// The rowid of its newest message.
    pub(super) last_message: Option<i64>,
}

/// A Run's rows in one table.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Tally {
    /// Any table's statuses fit this type, because it keeps what it does not know.
    pub(super) statuses: Vec<(TaskStatus, usize)>,
    pub(super) first: Option<i64>,
    pub(super) last: Option<i64>,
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
    census: Census,
}

/// The `run_id`s whose pulses are taken, as a JSON array. Without it, all are.
type Among<'a> = Option<&'a str>;

fn condition(column: &str, among: Among<'_>) -> String {
    among.map_or("1".to_owned(), |_| format!("{column} {IN_LIST}"))
}

impl Pulses {
    pub(super) fn take(reader: &Reader<'_>) -> rusqlite::Result<Self> {
        Self::take_among(reader, None, Census::take(reader)?)
    }

    /// Takes the pulses of these Runs again, or of all if another may have gained or lost a row.
    pub(super) fn take_again(&self, reader: &Reader<'_>, ids: &[&RunId]) -> rusqlite::Result<Self> {
        let (census, among) = (Census::take(reader)?, list(ids));
        if !census.only_adds_mail(&self.census, reader, &among)? {
            return Self::take_among(reader, None, census);
        }
        let taken = Self::take_among(reader, Some(&among), census)?;
        let mut by_run = self.by_run.clone();
        for id in ids {
            by_run.remove(*id);
        }
        by_run.extend(taken.by_run);
        Ok(Self { by_run, ..taken })
    }

    fn take_among(reader: &Reader<'_>, among: Among<'_>, census: Census) -> rusqlite::Result<Self> {
        let mut pulses = Self {
            census,
            ..Self::default()
        };
        let parameter = || params_from_iter(among);
        for run in reader.select::<RunRow>(Extent::Brief, &condition("id", among), parameter())? {
            let id = run.id.clone();
            pulses.by_run.entry(id).or_default().row = Some(run);
        }
        pulses.tally::<TaskRow>(reader, among, |pulse| &mut pulse.tasks)?;
        pulses.tally::<AttemptRow>(reader, among, |pulse| &mut pulse.attempts)?;
        pulses.tally::<GateRow>(reader, among, |pulse| &mut pulse.gates)?;
        if reader.schema.can_read::<MessageRow>() {
            pulses.find_last_messages(reader, among)?;
        }
        let of_these = condition("run_id", among);
        for coordinator in reader.select::<CoordinatorRow>(Extent::Brief, &of_these, parameter())? {
            if let Some(pulse) = pulses.by_run.get_mut(&coordinator.run_id) {
                pulse.coordinators.push(coordinator);
            }
        }
        Ok(pulses)
    }

    fn tally<T: Table>(
        &mut self,
        reader: &Reader<'_>,
        among: Among<'_>,
        tally_of: fn(&mut Pulse) -> &mut Tally,
    ) -> rusqlite::Result<()> {
        if !reader.schema.can_read::<T>() || !reader.schema.has_column(T::NAME, "run_id") {
            return Ok(());
        }
        let (view, condition) = (reader.view::<T>(), condition("run_id", among));
        let sql = format!(
            "SELECT run_id, status, count(*), min(rowid), max(rowid) FROM {view}
            WHERE {condition} GROUP BY 1, 2"
        );
        let mut statement = reader.connection.prepare(&sql)?;
        let mut rows = statement.query(params_from_iter(among))?;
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

    fn find_last_messages(
        &mut self,
        reader: &Reader<'_>,
        among: Among<'_>,
    ) -> rusqlite::Result<()> {
        // Hops from one `run_id` to the next: grouping would visit every message in the file.
        const EVERY_ID: &str = "SELECT min(run_id) FROM messages
            UNION ALL
            SELECT (SELECT min(run_id) FROM messages WHERE run_id > ids.id)
            FROM ids WHERE id IS NOT NULL";
        let ids = among.map_or(EVERY_ID, |_| "SELECT value FROM json_each(?1)");
        let mut statement = reader.connection.prepare(&format!(
            "WITH RECURSIVE ids(id) AS ({ids})
            SELECT id, (SELECT max(rowid) FROM messages WHERE run_id IS ids.id) FROM ids"
        ))?;
        let mut rows = statement.query(params_from_iter(among))?;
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
