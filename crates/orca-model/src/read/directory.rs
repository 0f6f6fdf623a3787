//! Which Runs a database has, and a cheap sign of change for each, from Orca's indexes alone.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rusqlite::types::ValueRef;

use super::query::Reader;
use crate::records::{AdoptionRow, AttemptRow, Feature, Field, MessageRow, RunRow, Table, TaskRow};
use crate::{RunId, TaskStatus, Timestamp};

/// Where Orca puts whatever is written without a Run.
const PLACEHOLDER: &str = "run_legacy_local";

/// The unit that is read as a whole.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Part {
    Run(RunId),
    /// Everything from before Runs or outside them, which is split into runs by inference.
    Loose,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Directory {
    /// By the `run_id` that rows carry, whether or not such a Run exists.
    pub(crate) pulses: BTreeMap<RunId, Pulse>,
    /// The Runs that are only containers for loose rows.
    pub(crate) containers: BTreeSet<RunId>,
    /// Whether SQL can find every row by the ids above. If not, each read covers the whole file.
    pub(crate) addressable: bool,
}

/// Changes whenever a Run gains or loses a row, or a status moves.
#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Pulse {
    pub(crate) row: Option<Arc<RunRow>>,
    /// The rowid and time of its newest message.
    pub(crate) last_message: Option<(i64, Option<Timestamp>)>,
    tallies: Vec<(&'static str, TaskStatus, i64)>,
}

impl Directory {
    pub(crate) fn read(reader: &Reader<'_>) -> rusqlite::Result<Self> {
        let mut directory = Self::default();
        if !reader.schema.has(Feature::Runs) && reader.schema.can_read::<MessageRow>()
            || !reader.schema.has_column(TaskRow::NAME, "run_id")
        {
            return Ok(directory);
        }
        directory.addressable = true;
        directory.containers.insert(PLACEHOLDER.into());
        for adoption in reader.all::<AdoptionRow>()? {
            directory.containers.insert(adoption.adopted_run_id.clone());
        }
        for run in reader.all::<RunRow>()? {
            if run.legacy {
                directory.containers.insert(run.id.clone());
            }
            let id = run.id.clone();
            directory.pulses.entry(id).or_default().row = Some(run);
        }
        directory.tally::<TaskRow>(reader)?;
        directory.tally::<AttemptRow>(reader)?;
        if reader.schema.can_read::<MessageRow>() {
            directory.find_last_messages(reader)?;
        }
        Ok(directory)
    }

    fn tally<T: Table>(&mut self, reader: &Reader<'_>) -> rusqlite::Result<()> {
        let table = T::NAME;
        if !reader.schema.has_column(table, "run_id") {
            return Ok(());
        }
        let status = if reader.schema.has_column(table, "status") {
            "status"
        } else {
            "NULL"
        };
        let sql = format!("SELECT run_id, {status}, count(*) FROM {table} GROUP BY 1, 2");
        let mut statement = reader.connection.prepare(&sql)?;
        let mut rows = statement.query([])?;
        while let Some(row) = rows.next()? {
            let tally = (table, TaskStatus::decode(row.get_ref(1)?).0, row.get(2)?);
            if let Some(pulse) = self.pulse_of(row.get_ref(0)?) {
                pulse.tallies.push(tally);
            }
        }
        Ok(())
    }

    /// Hops from one `run_id` to the next: grouping would visit every message in the file.
    fn find_last_messages(&mut self, reader: &Reader<'_>) -> rusqlite::Result<()> {
        let view = reader.view::<MessageRow>();
        let sql = format!(
            "WITH RECURSIVE ids(id) AS (
                SELECT min(run_id) FROM messages
                UNION ALL
                SELECT (SELECT min(run_id) FROM messages WHERE run_id > ids.id)
                FROM ids WHERE id IS NOT NULL
            )
            SELECT ids.id, last.rowid, last.created_at FROM ids CROSS JOIN {view} AS last
            ON last.rowid = (SELECT max(rowid) FROM messages WHERE run_id IS ids.id)"
        );
        let mut statement = reader.connection.prepare(&sql)?;
        let mut rows = statement.query([])?;
        while let Some(row) = rows.next()? {
            let last = (row.get(1)?, Option::<Timestamp>::decode(row.get_ref(2)?).0);
            if let Some(pulse) = self.pulse_of(row.get_ref(0)?) {
                pulse.last_message = pulse.last_message.max(Some(last));
            }
        }
        Ok(())
    }

    fn pulse_of(&mut self, run_id: ValueRef<'_>) -> Option<&mut Pulse> {
        let (id, _) = Option::<RunId>::decode(run_id);
        let as_stored = |id: &RunId| run_id == ValueRef::Text(id.as_bytes()) && !id.contains('\0');
        self.addressable &= id.as_ref().is_some_and(as_stored);
        Some(self.pulses.entry(id?).or_default())
    }

    /// The part that holds the rows with this `run_id`.
    pub(crate) fn part_of(&self, run_id: Option<&str>) -> Part {
        match run_id.and_then(|id| self.pulses.get_key_value(id)) {
            Some((id, _)) if !self.containers.contains(id) => Part::Run(id.clone()),
            _ => Part::Loose,
        }
    }

    pub(crate) fn parts(&self) -> BTreeSet<Part> {
        let runs = self.pulses.keys().map(|id| self.part_of(Some(id)));
        runs.chain([Part::Loose]).collect()
    }

    /// The parts that may have changed since an earlier directory.
    pub(crate) fn changed_since(&self, earlier: &Self) -> BTreeSet<Part> {
        if !(self.addressable && earlier.addressable && self.containers == earlier.containers) {
            return self.parts();
        }
        let ids = self.pulses.keys().chain(&self.containers);
        let changed = ids.filter(|id| self.pulses.get(*id) != earlier.pulses.get(*id));
        changed.map(|id| self.part_of(Some(id))).collect()
    }
}
