//! The ledger on disk: one JSON file that is replaced whole, under a lock.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::error::LedgerError;
use super::event::Event;
use super::history::ReviewHistory;
use super::repositories;
use super::task_summary::TaskSummary;
use crate::data::{TaskId, Timestamp, time};
use crate::store::json_file::{Format, Lock, StoreError};

const FORMAT: Format = Format {
    name: "orca-viz.ledger",
    version: 1,
    noun: "ledger",
    // Room for some 25,000 reviewed tasks.
    most_mebibytes: 64,
};

/// Every task that a person has recorded something about.
pub(super) type Records = BTreeMap<TaskId, TaskRecord>;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct TaskRecord {
    /// What Orca said when the last event was recorded.
    pub(super) task: TaskSummary,
    pub(super) events: Vec<Event>,
}

/// The ledger and an export of it share this envelope, so a backup of either can be imported.
///
/// Unknown fields are refused throughout, because writing the file again would lose them.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct LedgerFile {
    format: String,
    version: u64,
    written_at: Timestamp,
    tool: String,
    tasks: Vec<TaskRecord>,
}

/// Reads the ledger at `path`. One that does not exist yet is empty.
pub(super) fn load(path: &Path) -> Result<Records, LedgerError> {
    let Some(envelope) = FORMAT.load(path)? else {
        return Ok(Records::new());
    };
    let mut records = verified(path, envelope)?;
    let mut repositories = repositories::read(path);
    for (id, record) in &mut records {
        record.task.repository = repositories.remove(id);
    }
    Ok(records)
}

/// Applies `change` under the lock, and returns once the result is on disk. If `change` fails or
/// changes nothing, nothing is written or created.
pub(super) fn update<T>(
    path: &Path,
    mut change: impl FnMut(&mut Records) -> Result<T, LedgerError>,
) -> Result<T, LedgerError> {
    if !path.exists() {
        let mut trial = Records::new();
        let outcome = change(&mut trial);
        // Another process may have created the ledger meanwhile, which could change the answer.
        if (outcome.is_err() || trial.is_empty()) && !path.exists() {
            return outcome;
        }
    }
    let lock = Lock::take(path)?;
    let path = &lock.path;
    let before = load(path)?;
    let mut records = before.clone();
    let outcome = change(&mut records)?;
    if records != before {
        let tasks = records.values().map(|record| &record.task);
        repositories::save(tasks, path)?;
        FORMAT.save(&lock, &envelope(records))?;
    }
    Ok(outcome)
}

/// `path` only names the file in errors.
pub(super) fn encode(path: &Path, records: Records) -> Result<String, LedgerError> {
    Ok(FORMAT.encode(path, &envelope(records))?)
}

fn envelope(records: Records) -> LedgerFile {
    LedgerFile {
        format: FORMAT.name.to_owned(),
        version: FORMAT.version,
        written_at: time::now(),
        tool: concat!("orca-viz ", env!("CARGO_PKG_VERSION")).to_owned(),
        tasks: records.into_values().collect(),
    }
}

/// Reads and verifies a ledger or an export. `path` only names it in errors.
pub(super) fn decode(path: &Path, reader: &mut dyn Read) -> Result<Records, LedgerError> {
    Ok(verified(path, FORMAT.decode(path, reader)?)?)
}

fn verified(path: &Path, envelope: LedgerFile) -> Result<Records, StoreError> {
    let damaged = |reason: String| FORMAT.damaged(path, reason);
    let mut records = Records::new();
    for record in envelope.tasks {
        let id = record.task.task_id.clone();
        let mut history = ReviewHistory::default();
        for (event, number) in record.events.iter().zip(1..) {
            let impossible = |reason| format!("event {number} of {id} is impossible: {reason}");
            history.apply(event).map_err(impossible).map_err(damaged)?;
        }
        if records.insert(id.clone(), record).is_some() {
            return Err(damaged(format!("it lists {id} twice")));
        }
    }
    Ok(records)
}
