//! Finding what a commit changed, at a cost that follows the change and not the history.
//!
//! New rows are those past each table's last rowid. Edited rows are looked for only among those
//! that Orca is expected to edit, and in the runs that are followed. Any other edit waits for the
//! next sweep.
//!
//! Most commits are heartbeats, with which Orca edits nothing but the sender's attempt. So if no
//! other row is new, a watcher compares only the active attempts. Another edit or a deletion that fell
//! within the same poll is found at the next commit of another kind, or by the sweep.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::contents::Contents;
use super::load::extent_of;
use super::table_sizes::TableSizes;
use crate::backend::Sweep;
use crate::data::{RunId, RunKind};
use crate::orca::read::{Extent, IN_LIST, Reader, list};
use crate::orca::records::*;

/// How many of the newest messages are always compared. Orca rewrites a message just after
/// inserting it, to reject it or to thread it.
const UNSETTLED_MESSAGES: i64 = 64;

/// What differs between a database and the [`Contents`] that were read from it.
#[derive(Default)]
pub(super) struct ChangedRows {
    /// The rows that are new or were edited.
    pub(super) rows: Rows,
    /// The runs whose own row changed, or that have lost a row.
    pub(super) runs: BTreeSet<RunId>,
    /// Whether a row of `runs` is among the changes.
    pub(super) has_run_rows: bool,
    /// Whether no row is new but heartbeats, so that only the active attempts were compared.
    pub(super) is_heartbeat: bool,
}

impl ChangedRows {
    /// Takes the rows that have changed or gone out of `contents`. It gives `None` if something has
    /// happened that only a sweep can follow, such as a deletion.
    pub(super) fn find(
        reader: &Reader<'_>,
        contents: &mut Contents,
        followed: &BTreeSet<RunId>,
        sweep: Sweep,
    ) -> rusqlite::Result<Option<Self>> {
        if reader.schema != contents.schema {
            return Ok(None);
        }
        let with_heartbeats = match sweep {
            Sweep::WhenDue => contents.sizes.with_new_heartbeats(reader)?,
            Sweep::Never | Sweep::Now => None,
        };
        let is_heartbeat = with_heartbeats.is_some();
        let sizes = with_heartbeats.map_or_else(|| TableSizes::read(reader), Ok)?;
        if !sizes.can_follow(&contents.sizes) {
            return Ok(None);
        }
        // The summary of a settled Run has no row that Orca is expected to edit.
        let is_editable = |run: &&Arc<RunRecords>| {
            run.is_loaded || !run.times.settled || run.head.kind != RunKind::Run
        };
        let mut finder = Finder {
            reader,
            editable: contents.runs.iter().filter(is_editable).cloned().collect(),
            earlier: std::mem::replace(&mut contents.sizes, sizes),
            contents,
            followed,
            is_heartbeat,
            changes: Some(Self::default()),
        };
        finder.compare_run_rows()?;
        Rows::each_table(&mut finder)?;
        Ok(finder.changes.map(|changes| Self {
            is_heartbeat,
            ..changes
        }))
    }
}

struct Finder<'a> {
    reader: &'a Reader<'a>,
    contents: &'a mut Contents,
    /// The runs in which edits are looked for, as they were before the commit.
    editable: Vec<Arc<RunRecords>>,
    followed: &'a BTreeSet<RunId>,
    is_heartbeat: bool,
    earlier: TableSizes,
    changes: Option<ChangedRows>,
}

impl Finder<'_> {
    fn compare_run_rows(&mut self) -> rusqlite::Result<()> {
        let Contents {
            runs, without_run, ..
        } = &*self.contents;
        if without_run.are_all_rows || self.is_heartbeat {
            return Ok(());
        }
        let rows = runs.iter().filter_map(|run| run.head.own_row());
        let rows = rows.chain(without_run.containers.values().flatten().map(Arc::as_ref));
        let held: HashMap<_, _> = rows.map(|row| (row.rowid, row.version)).collect();
        let versions = self.reader.versions(&RunRow::DECLARED, "1", &[])?;
        let changed = versions
            .iter()
            .filter(|(rowid, now)| held.get(rowid) != Some(now));
        let changed: Vec<_> = changed.map(|(rowid, _)| *rowid).collect();
        let changed = self.reader.by_rowid::<RunRow>(Extent::Brief, &changed)?;

        let is_container = |row: &Arc<RunRow>| row.legacy || without_run.includes(&row.id);
        let has_lost_one = held.keys().any(|rowid| !versions.contains_key(rowid));
        let changes = ChangedRows {
            runs: changed.iter().map(|row| row.id.clone()).collect(),
            has_run_rows: !changed.is_empty(),
            ..ChangedRows::default()
        };
        self.changes = (!has_lost_one && !changed.iter().any(is_container)).then_some(changes);
        Ok(())
    }

    fn active_attempts(&self) -> Vec<HeldRow<'_>> {
        let mut held = Vec::new();
        for run in &self.editable {
            let attempts = run.rows.attempts.iter();
            let active = attempts.filter(|row| row.status.is_active() && row.paired.is_none());
            held.extend(active.map(|row| (&run.head.id, row.rowid, row.version)));
        }
        held
    }

    fn rows_to_compare<T: RunTable>(&self, changed: &Rows) -> Vec<HeldRow<'_>> {
        let last = self.earlier.of(T::NAME).last_rowid.unwrap_or_default();
        let changed_owners = ids_of(T::OWNER, changed);
        let mut held = Vec::new();
        for run in &self.editable {
            let rows = T::of(&run.rows);
            let is_followed = !rows.is_empty() && self.followed.contains(&run.head.id);
            let is_unsettled = |row: &T| match T::NAME {
                // A coordinator can reopen any task.
                TaskRow::NAME => run.is_loaded,
                MessageRow::NAME => row.rowid() > last.saturating_sub(UNSETTLED_MESSAGES),
                _ => is_followed || row.owner_id().is_some_and(|id| changed_owners.contains(id)),
            };
            for row in rows {
                // What was folded in from a paired server has no row in this table.
                if row.version() != 0 && (row.is_open() || is_unsettled(row)) {
                    held.push((&run.head.id, row.rowid(), row.version()));
                }
            }
        }
        held
    }

    /// The rowids of each run's rows that were edited or have gone. `None` if other rows have gone.
    fn outdated(
        &self,
        declared: &Declared,
        held: &[HeldRow<'_>],
    ) -> rusqlite::Result<Option<HashMap<RunId, HashSet<i64>>>> {
        let mut versions = HashMap::default();
        if !held.is_empty() {
            let rowids = list(held.iter().map(|(_, rowid, _)| rowid));
            versions = self
                .reader
                .versions(declared, &format!("rowid {IN_LIST}"), &[&rowids])?;
        }
        let mut outdated: HashMap<RunId, HashSet<i64>> = HashMap::default();
        let mut gone = HashSet::default();
        for &(run, rowid, version) in held {
            if versions.get(&rowid) != Some(&version) {
                outdated.entry(run.clone()).or_default().insert(rowid);
                gone.extend(Some(rowid).filter(|rowid| !versions.contains_key(rowid)));
            }
        }

        let table = declared.name;
        let (before, after) = (self.earlier.of(table), self.contents.sizes.of(table));
        let mut added = 0;
        if after.last_rowid > before.last_rowid {
            // Some rows are of a kind that is not read, so they are counted here.
            let sql = format!("SELECT count(*) FROM {table} WHERE rowid > ?1");
            let last = before.last_rowid.unwrap_or(i64::MIN);
            added = self
                .reader
                .connection
                .query_one(&sql, [last], |row| row.get(0))?;
        }
        // Other rows hang from a task or an attempt, and go with it.
        let is_owner = [TaskRow::NAME, AttemptRow::NAME].contains(&table);
        let explained = if is_owner { 0 } else { gone.len() as i64 };
        Ok((after.count + explained == before.count + added).then_some(outdated))
    }
}

/// A row that may have been edited: its run, its rowid and its version.
type HeldRow<'a> = (&'a RunId, i64, u64);

fn ids_of(owner: Owner, rows: &Rows) -> HashSet<&str> {
    match owner {
        Owner::Task => rows.tasks.iter().map(|task| task.id.as_str()).collect(),
        Owner::Attempt => rows
            .attempts
            .iter()
            .map(|attempt| attempt.id.as_str())
            .collect(),
        Owner::Run | Owner::Elsewhere => HashSet::default(),
    }
}

impl TableVisitor for Finder<'_> {
    fn visit<T: RunTable>(&mut self) -> rusqlite::Result<()> {
        let Some(mut changes) = self.changes.take() else {
            return Ok(());
        };
        let held = match T::NAME {
            _ if !self.is_heartbeat => self.rows_to_compare::<T>(&changes.rows),
            AttemptRow::NAME => self.active_attempts(),
            _ => Vec::new(),
        };
        let Some(outdated) = self.outdated(&T::DECLARED, &held)? else {
            return Ok(());
        };

        let rows = T::of_mut(&mut changes.rows);
        let edited: Vec<_> = outdated.values().flatten().copied().collect();
        *rows = self.reader.by_rowid(extent_of::<T>(), &edited)?;
        let last = self.earlier.of(T::NAME).last_rowid;
        if self.contents.sizes.of(T::NAME).last_rowid > last {
            let last = last.unwrap_or(i64::MIN);
            rows.extend(
                self.reader
                    .select(extent_of::<T>(), "rowid > ?1", &[&last])?,
            );
        }
        for (id, rowids) in &outdated {
            if let Some(run) = self.contents.runs.get_mut(id) {
                T::of_mut(&mut run.rows).retain(|row| !rowids.contains(&row.rowid()));
            }
            for rowid in rowids.iter().filter(|_| T::NAME == MessageRow::NAME) {
                self.contents.without_run.unassign(id, *rowid);
            }
            changes.runs.insert(id.clone());
        }
        self.changes = Some(changes);
        Ok(())
    }
}
