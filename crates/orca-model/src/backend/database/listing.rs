//! A summary of each of Orca's Runs, from its indexes and the newest row of each kind.

use std::sync::Arc;

use chrono::{TimeDelta, Utc};
use foldhash::HashMap;
use rusqlite::types::ValueRef;
use rusqlite::{Row, ToSql, params_from_iter};

use crate::backend::Interest;
use crate::data::time::{self, Timestamp};
use crate::data::{AttemptStatus, GateStatus, RunId, RunKind, TaskStatus};
use crate::orca::read::{Extent, IN_LIST, Reader, list};
use crate::orca::records::*;

/// The Run in which a newer Orca collects mail that is sent outside any Run.
const UNBOUND: &str = "run_unbound";

/// Lists Runs by the `run_id` that rows carry, whether or not `runs` has a row for it.
pub(super) struct Listing<'a> {
    reader: &'a Reader<'a>,
    /// The ids to list, as a JSON array. Without it, all are.
    among: Option<String>,
    runs: HashMap<RunId, ListedRun>,
    /// Whether some `run_id` is NULL, or is stored in a form that SQL cannot be asked for.
    pub(super) has_odd_ids: bool,
}

#[derive(Default)]
struct ListedRun {
    row: Option<Arc<RunRow>>,
    summary: RunRecords,
    tasks: RowidRange,
    attempts: RowidRange,
    gates: RowidRange,
    last_message: Option<i64>,
    /// The latest time in the last row of each of those four kinds.
    last: Option<Timestamp>,
    has_open_work: bool,
    has_unread_mail: bool,
    row_count: usize,
}

type RowidRange = Option<(i64, i64)>;

impl<'a> Listing<'a> {
    pub(super) fn new(reader: &'a Reader<'a>, among: Option<String>) -> Self {
        Self {
            reader,
            among,
            runs: HashMap::default(),
            has_odd_ids: false,
        }
    }

    pub(super) fn summaries(
        &mut self,
        interest: &Interest,
    ) -> rusqlite::Result<HashMap<RunId, RunRecords>> {
        for row in self.select::<RunRow>("id", "1")? {
            let entry = self.runs.entry(row.id.clone()).or_default();
            entry.row = Some(row);
        }
        self.count_work()?;
        self.find_last_messages()?;
        self.read_last_times()?;
        self.find_unread_mail(interest)?;
        self.read_summary_rows()?;
        if interest.counts_rows {
            self.count_other_rows()?;
        }
        let runs = self.runs.drain();
        Ok(runs
            .map(|(id, entry)| (id.clone(), entry.finish(id, interest.counts_rows)))
            .collect())
    }

    fn count_work(&mut self) -> rusqlite::Result<()> {
        self.count_by_status::<TaskRow, _>(|entry, status: TaskStatus, count| {
            entry.has_open_work |= status != TaskStatus::Completed;
            *entry.summary.status_counts.entry(status).or_default() += count;
            &mut entry.tasks
        })?;
        self.count_by_status::<AttemptRow, _>(|entry, status: AttemptStatus, _| {
            entry.has_open_work |= status.is_active();
            &mut entry.attempts
        })?;
        self.count_by_status::<GateRow, _>(|entry, status: GateStatus, count| {
            entry.has_open_work |= status == GateStatus::Pending;
            // Orca deletes gates together with their tasks, so they need not be counted.
            entry.row_count -= count;
            &mut entry.gates
        })
    }

    /// `note` is given each status with its number of rows, and picks the table's range of rowids.
    fn count_by_status<T: OrcaTable, S: RowField>(
        &mut self,
        note: impl Fn(&mut ListedRun, S, usize) -> &mut RowidRange,
    ) -> rusqlite::Result<()> {
        if !self.has_run_ids::<T>() {
            return Ok(());
        }
        let (view, among) = (self.reader.view::<T>(), self.condition("run_id"));
        let sql = format!(
            "SELECT run_id, status, count(*), min(rowid), max(rowid) FROM {view}
            WHERE {among} GROUP BY 1, 2"
        );
        self.each_run(&sql, |entry, row| {
            let count = row.get::<_, u32>(2)? as usize;
            entry.row_count += count;
            let range = note(entry, S::decode(row.get_ref(1)?).0, count);
            if let (Some(first), Some(last)) = (row.get(3)?, row.get(4)?) {
                *range = Some(range.map_or((first, last), |known| {
                    (known.0.min(first), known.1.max(last))
                }));
            }
            Ok(())
        })
    }

    fn find_last_messages(&mut self) -> rusqlite::Result<()> {
        // Hops from one `run_id` to the next: grouping would visit every message in the file.
        const EVERY_ID: &str = "SELECT min(run_id) FROM messages
            UNION ALL
            SELECT (SELECT min(run_id) FROM messages WHERE run_id > ids.id)
            FROM ids WHERE id IS NOT NULL";

        if !self.has_run_ids::<MessageRow>() {
            return Ok(());
        }
        let ids = self
            .among
            .as_ref()
            .map_or(EVERY_ID, |_| "SELECT value FROM json_each(?1)");
        let last = format!(
            "WITH RECURSIVE ids(id) AS ({ids}), last(id, message) AS MATERIALIZED (
                SELECT id, (SELECT max(rowid) FROM messages WHERE run_id IS ids.id) FROM ids)
            SELECT id, message FROM last WHERE message IS NOT NULL"
        );
        self.each_run(&last, |entry, row| {
            entry.last_message = row.get(1)?;
            Ok(())
        })
    }

    /// Unread mail decides whether a settled run is dormant only while that run is recent. Looking
    /// in every run would visit every message.
    fn find_unread_mail(&mut self, interest: &Interest) -> rusqlite::Result<()> {
        if !self.has_run_ids::<MessageRow>() {
            return Ok(());
        }
        let last_of = |entry: &ListedRun| {
            entry
                .last
                .max(entry.row.as_ref().and_then(|run| run.updated_at))
        };
        let clock = interest.now.unwrap_or_else(Utc::now);
        // While Orca is stopped, "now" is the newest time in the data.
        let now = newest(self.runs.values().filter_map(|entry| entry.last))
            .map_or(clock, |latest| latest.min(clock));
        let is_recent = |entry: &ListedRun| {
            let dormant_from =
                last_of(entry).and_then(|last| time::after(last, interest.quiet.blocked));
            dormant_from.is_none_or(|from| now < from)
        };
        let settled = self.runs.iter().filter(|(_, entry)| !entry.has_open_work);
        let recent = settled.filter(|(_, entry)| is_recent(entry));
        let ids = list(recent.map(|(id, _)| id));
        let mut statement = self.reader.connection.prepare(&format!(
            "SELECT DISTINCT run_id FROM {} WHERE run_id {IN_LIST} AND read = 0
                AND coalesce(delivery_contract = 'current_delivery', 1)",
            self.reader.view::<MessageRow>()
        ))?;
        for id in statement.query_map([ids], |row| row.get::<_, String>(0))? {
            if let Some(entry) = self.runs.get_mut(id?.as_str()) {
                entry.has_unread_mail = true;
            }
        }
        Ok(())
    }

    fn read_last_times(&mut self) -> rusqlite::Result<()> {
        self.read_times::<TaskRow>("completed_at", |entry| Some(entry.tasks?.1))?;
        self.read_times::<AttemptRow>("completed_at", |entry| Some(entry.attempts?.1))?;
        self.read_times::<GateRow>("resolved_at", |entry| Some(entry.gates?.1))?;
        self.read_times::<MessageRow>("NULL", |entry| entry.last_message)
    }

    fn read_times<T: OrcaTable>(
        &mut self,
        ended_at: &str,
        rowid_of: fn(&ListedRun) -> Option<i64>,
    ) -> rusqlite::Result<()> {
        let mut entries: HashMap<_, _> = self
            .runs
            .values_mut()
            .filter_map(|entry| Some((rowid_of(entry)?, entry)))
            .collect();
        if entries.is_empty() {
            return Ok(());
        }
        let view = self.reader.view::<T>();
        let sql = format!("SELECT rowid, created_at, {ended_at} FROM {view} WHERE rowid {IN_LIST}");
        let mut statement = self.reader.connection.prepare(&sql)?;
        let mut rows = statement.query([list(entries.keys())])?;
        while let Some(row) = rows.next()? {
            let [began, ended] =
                [row.get_ref(1)?, row.get_ref(2)?].map(|cell| Option::<Timestamp>::decode(cell).0);
            if let Some(entry) = entries.get_mut(&row.get(0)?) {
                entry.last = entry.last.max(began).max(ended);
            }
        }
        Ok(())
    }

    fn read_summary_rows(&mut self) -> rusqlite::Result<()> {
        let untitled = self.runs.values().filter(|entry| {
            entry
                .row
                .as_ref()
                .is_none_or(|run| run.objective.trim().is_empty())
        });
        let first_tasks: Vec<_> = untitled.filter_map(|entry| Some(entry.tasks?.0)).collect();
        for task in self
            .reader
            .by_rowid::<TaskRow>(Extent::Brief, &first_tasks)?
        {
            self.keep(&task.run_id.clone(), task);
        }
        for coordinator in self.select::<CoordinatorRow>("run_id", "1")? {
            self.keep(&coordinator.run_id.clone(), coordinator);
        }
        for attempt in self.select::<AttemptRow>("run_id", "status IN ('pending', 'dispatched')")? {
            self.keep(&attempt.run_id.clone(), attempt);
        }
        if self.reader.schema.has(Feature::Lineage) {
            let firsts = list(
                self.runs
                    .values()
                    .filter_map(|entry| Some(entry.attempts?.0)),
            );
            let started = format!("creator_dispatch_id IS NOT NULL AND rowid {IN_LIST}");
            self.reader
                .each(Extent::Brief, &started, &[&firsts], |first: AttemptRow| {
                    if let Some(entry) = self.runs.get_mut(&first.run_id) {
                        entry.summary.starter = first.creator_dispatch_id;
                    }
                })?;
        }
        Ok(())
    }

    fn keep<T: RunTable>(&mut self, run_id: &RunId, row: Arc<T>) {
        if let Some(entry) = self.runs.get_mut(run_id) {
            entry.summary.rows.insert(row);
        }
    }

    fn count_other_rows(&mut self) -> rusqlite::Result<()> {
        let mut tables = Vec::new();
        if self.has_run_ids::<MessageRow>() {
            tables.push("messages AS owner".to_owned());
        }
        if self.has_run_ids::<AttemptRow>() {
            tables.extend(self.joined_to_attempts::<WorkerRow>());
            tables.extend(self.joined_to_attempts::<TerminalRow>());
            tables.extend(self.joined_to_attempts::<OutputRow>());
        }
        for table in tables {
            let among = self.condition("owner.run_id");
            let sql =
                format!("SELECT owner.run_id, count(*) FROM {table} WHERE {among} GROUP BY 1");
            self.each_run(&sql, |entry, row| {
                entry.row_count += row.get::<_, u32>(1)? as usize;
                Ok(())
            })?;
        }
        Ok(())
    }

    fn joined_to_attempts<T: Owned>(&self) -> Option<String> {
        let (table, column) = (T::NAME, T::OWNER_COLUMN);
        self.reader
            .schema
            .can_read::<T>()
            .then(|| format!("dispatch_contexts AS owner JOIN {table} ON {column} = owner.id"))
    }

    fn has_run_ids<T: OrcaTable>(&self) -> bool {
        self.reader.schema.can_read::<T>() && self.reader.schema.has_column(T::NAME, "run_id")
    }

    fn condition(&self, column: &str) -> String {
        self.among
            .as_ref()
            .map_or("1".to_owned(), |_| format!("{column} {IN_LIST}"))
    }

    fn select<T: OrcaTable>(&self, id_column: &str, also: &str) -> rusqlite::Result<Vec<Arc<T>>> {
        let condition = format!("{} AND {also}", self.condition(id_column));
        let among = self.among.as_ref().map(|ids| ids as &dyn ToSql);
        self.reader
            .select(Extent::Brief, &condition, among.as_slice())
    }

    /// Runs a query whose first column is a `run_id`.
    fn each_run(
        &mut self,
        sql: &str,
        mut visit: impl FnMut(&mut ListedRun, &Row<'_>) -> rusqlite::Result<()>,
    ) -> rusqlite::Result<()> {
        let mut statement = self.reader.connection.prepare(sql)?;
        let mut rows = statement.query(params_from_iter(&self.among))?;
        while let Some(row) = rows.next()? {
            let stored = row.get_ref(0)?;
            match Option::<RunId>::decode(stored).0 {
                Some(id) if stored == ValueRef::Text(id.as_bytes()) && !id.contains('\0') => {
                    visit(self.runs.entry(id).or_default(), row)?;
                }
                _ => self.has_odd_ids = true,
            }
        }
        Ok(())
    }
}

impl ListedRun {
    fn finish(self, id: RunId, counts_rows: bool) -> RunRecords {
        let kind = match self.tasks {
            None if id.as_str() == UNBOUND => RunKind::Unplaced,
            _ => RunKind::Run,
        };
        let orca_run = self.row;
        let head = RunHead { id, kind, orca_run };
        let mut times = RunTimes::listed(&head, self.last);
        times.last_message = self.last_message;
        times.settled = !self.has_open_work;
        times.has_unread_mail = self.has_unread_mail;
        RunRecords {
            head,
            times,
            row_count: counts_rows.then_some(self.row_count),
            ..self.summary
        }
    }
}

/// One absurd time must not make every other run look dormant, so the clock bounds the choice.
pub(super) fn newest(times: impl Iterator<Item = Timestamp> + Clone) -> Option<Timestamp> {
    let horizon = Utc::now() + TimeDelta::days(2);
    times
        .clone()
        .filter(|at| *at < horizon)
        .max()
        .or_else(|| times.max())
}
