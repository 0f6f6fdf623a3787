//! Searching a database: one pass over the long texts, in which only a row that may match is
//! decoded. The pass can be cut into ranges of rows, each read in a transaction of its own.

use std::cell::RefCell;
use std::ops::RangeInclusive;
use std::sync::Arc;

use foldhash::HashMap;
use rusqlite::functions::FunctionFlags;

use super::hits::Hits;
use super::query::Query;
use crate::data::{RunId, TaskId};
use crate::orca::read::{Extent, IN_LIST, Reader, list};
use crate::orca::records::{AttemptRow, GateRow, MessageRow, OrcaTable, RelayRow, TaskRow};

/// Says which run shows a row.
pub(crate) trait RunLookup {
    fn run_of_task(&self, task: &TaskRow) -> Option<&RunId>;
    fn run_of_message(&self, message: &MessageRow) -> Option<&RunId>;
}

/// A table that has text to search.
#[derive(Clone, Copy)]
pub(crate) enum SearchedTable {
    Tasks,
    Attempts,
    Gates,
    Relayed,
    Messages,
}

impl SearchedTable {
    /// In the order they must be searched.
    pub(crate) const ALL: [Self; 5] = [
        Self::Tasks,
        Self::Attempts,
        Self::Gates,
        Self::Relayed,
        Self::Messages,
    ];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Tasks => TaskRow::NAME,
            Self::Attempts => AttemptRow::NAME,
            Self::Gates => GateRow::NAME,
            Self::Relayed => RelayRow::NAME,
            Self::Messages => MessageRow::NAME,
        }
    }
}

/// Adds the hits in some rows of a table. The ranges of one table must come in ascending order,
/// and the reader must have been [prepared](prepare).
pub(crate) fn in_rows(
    reader: &Reader<'_>,
    runs: &impl RunLookup,
    table: SearchedTable,
    rowids: RangeInclusive<i64>,
    hits: &mut Hits<'_>,
) -> rusqlite::Result<()> {
    let range = rusqlite::params![rowids.start(), rowids.end()];
    let within = |condition: &str| format!("rowid BETWEEN ?1 AND ?2 AND {condition}");
    match table {
        SearchedTable::Tasks => {
            let clause = within("mentions(id, task_title, display_name, spec, result)");
            reader.each(Extent::Whole, &clause, range, |task: TaskRow| {
                if let Some(run) = runs.run_of_task(&task) {
                    hits.in_task(run, &task);
                }
            })?;
        }
        SearchedTable::Attempts => {
            let clause = within("mentions(id, assignee_handle, last_failure)");
            let attempts = reader.select::<AttemptRow>(Extent::Whole, &clause, range)?;
            let tasks = placed_tasks(reader, runs, attempts.iter().map(|row| &row.task_id))?;
            for attempt in &attempts {
                if let Some((run, task)) = tasks.get(&attempt.task_id) {
                    hits.in_attempt(run, task, attempt);
                }
            }
        }
        SearchedTable::Gates => {
            let clause = within("mentions(id, question, options, resolution)");
            let gates = reader.select::<GateRow>(Extent::Whole, &clause, range)?;
            let tasks = placed_tasks(reader, runs, gates.iter().map(|gate| &gate.task_id))?;
            for gate in &gates {
                if let Some((run, _)) = tasks.get(&gate.task_id) {
                    hits.in_gate(run, gate);
                }
            }
        }
        SearchedTable::Relayed => {
            let clause = within("mentions(message_id, payload)");
            let items = reader.select::<RelayRow>(Extent::Whole, &clause, range)?;
            let ids = list(items.iter().map(|item| &item.dispatch_id));
            let attempts =
                reader.select::<AttemptRow>(Extent::Brief, &format!("id {IN_LIST}"), &[&ids])?;
            let tasks = placed_tasks(reader, runs, attempts.iter().map(|row| &row.task_id))?;
            let tasks: HashMap<_, _> = attempts
                .iter()
                .filter_map(|attempt| Some((&attempt.id, tasks.get(&attempt.task_id)?)))
                .collect();
            for item in &items {
                if let Some((run, task)) = tasks.get(&item.dispatch_id) {
                    hits.in_relayed(run, &task.id, item);
                }
            }
        }
        SearchedTable::Messages => {
            // Most messages are heartbeats, and only their ids are searched.
            let heartbeat = if hits.query().search.looks_like_id() {
                "mentions(id)"
            } else {
                "0"
            };
            let clause = within(&format!(
                "iif(type IS 'heartbeat', {heartbeat}, mentions(id, subject, body, payload))
                ORDER BY rowid"
            ));
            reader.each(Extent::Whole, &clause, range, |message: MessageRow| {
                let message = Arc::new(message);
                if let Some(run) = runs.run_of_message(&message) {
                    hits.in_message(run, message.payload.task_id.as_ref(), &message);
                }
            })?;
        }
    }
    Ok(())
}

/// The last step: takes from each hit a task that its run does not have.
pub(crate) fn check_tasks(
    reader: &Reader<'_>,
    runs: &impl RunLookup,
    hits: &mut Hits<'_>,
) -> rusqlite::Result<()> {
    let tasks = placed_tasks(reader, runs, hits.task_ids())?;
    hits.keep_task_ids(|run, task| tasks.get(task).is_some_and(|(own, _)| *own == run));
    Ok(())
}

/// Defines the SQL function that applies the prefilter to its arguments. Most are short, so they
/// are joined and tested at once.
pub(crate) fn prepare(reader: &Reader<'_>, query: &Query) -> rusqlite::Result<()> {
    let (query, joined) = (query.clone(), RefCell::new(Vec::new()));
    let flags = FunctionFlags::SQLITE_UTF8;
    reader
        .connection
        .create_scalar_function("mentions", -1, flags, move |call| {
            let mut joined = joined.borrow_mut();
            joined.clear();
            for index in 0..call.len() {
                joined.extend_from_slice(call.get_raw(index).as_bytes().unwrap_or_default());
                joined.push(b'\n');
            }
            Ok(query.may_match(&joined))
        })
}

/// These tasks by id, each with its run.
fn placed_tasks<'r, 'i>(
    reader: &Reader<'_>,
    runs: &'r impl RunLookup,
    ids: impl IntoIterator<Item = &'i TaskId>,
) -> rusqlite::Result<HashMap<TaskId, (&'r RunId, Arc<TaskRow>)>> {
    let tasks = reader.tasks(ids)?.into_iter();
    Ok(tasks
        .filter_map(|task| Some((task.id.clone(), (runs.run_of_task(&task)?, task))))
        .collect())
}
