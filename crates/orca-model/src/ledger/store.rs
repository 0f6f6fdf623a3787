//! The ledger on disk: one JSON file that is replaced whole, under a lock.

use std::collections::BTreeMap;
use std::fs::{self, DirBuilder, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::error::LedgerError;
use super::event::Event;
use super::history::History;
use super::task_summary::TaskSummary;
use super::{clock, repositories};
use crate::atomic_file;
use crate::id::TaskId;
use crate::time::Timestamp;

const FORMAT: &str = "orca-viz.ledger";
const VERSION: u64 = 1;

/// Room for some 25,000 reviewed tasks.
const MAX_MEBIBYTES: u64 = 64;

/// Every task that a person has recorded something about.
pub(super) type Records = BTreeMap<TaskId, Record>;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Record {
    /// What Orca said when the last event was recorded.
    pub(super) task: TaskSummary,
    pub(super) events: Vec<Event>,
}

/// The ledger and an export of it share this envelope, so a backup of either can be imported.
///
/// Unknown fields are refused throughout, because writing the file again would lose them.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Envelope<R> {
    format: String,
    version: u64,
    written_at: Timestamp,
    tool: String,
    tasks: Vec<R>,
}

/// The part of the envelope that every version keeps.
#[derive(Deserialize)]
struct Header {
    format: String,
    version: u64,
}

/// Reads the ledger at `path`. One that does not exist yet is empty.
pub(super) fn load(path: &Path) -> Result<Records, LedgerError> {
    match File::open(path) {
        Ok(file) => {
            let mut records = decode(path, file)?;
            let tasks = records.values_mut().map(|record| &mut record.task);
            repositories::load_into(tasks, &repositories::path_beside(path));
            Ok(records)
        }
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Records::new()),
        Err(error) => Err(io_error("read", path)(error)),
    }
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
    // A ledger kept elsewhere behind a link is replaced, and locked, where it really is.
    let path = &dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let _lock = lock(path.with_extension("lock"))?;
    let before = load(path)?;
    let mut records = before.clone();
    let outcome = change(&mut records)?;
    if records != before {
        let text = encode(path, &records)?;
        let beside = &repositories::path_beside(path);
        let tasks = records.values().map(|record| &record.task);
        repositories::save(tasks, beside).map_err(io_error("write", beside))?;
        atomic_file::replace(path, text.as_bytes()).map_err(io_error("write", path))?;
    }
    Ok(outcome)
}

/// The lock is on a file of its own, since the ledger is replaced. It dies with its process.
fn lock(path: PathBuf) -> Result<File, LedgerError> {
    let file = create_lock_file(&path).map_err(io_error("create", &path))?;
    match atomic_file::lock(&file) {
        Ok(()) => Ok(file),
        Err(error) if error.kind() == io::ErrorKind::TimedOut => {
            let seconds = atomic_file::LOCK_TIMEOUT.as_secs();
            Err(LedgerError::Locked { path, seconds })
        }
        Err(error) => Err(io_error("lock", &path)(error)),
    }
}

fn create_lock_file(path: &Path) -> io::Result<File> {
    let (mut directory, mut file) = (DirBuilder::new(), fs::OpenOptions::new());
    #[cfg(unix)]
    {
        std::os::unix::fs::DirBuilderExt::mode(&mut directory, 0o700);
        std::os::unix::fs::OpenOptionsExt::mode(&mut file, 0o600);
    }
    if let Some(parent) = path.parent() {
        directory.recursive(true).create(parent)?;
    }
    file.create(true).write(true).truncate(false).open(path)
}

/// `path` only names the file in errors.
pub(super) fn encode(path: &Path, records: &Records) -> Result<String, LedgerError> {
    let envelope = Envelope {
        format: FORMAT.to_owned(),
        version: VERSION,
        written_at: clock::now(),
        tool: concat!("orca-viz ", env!("CARGO_PKG_VERSION")).to_owned(),
        tasks: records.values().collect(),
    };
    let text = serde_json::to_string_pretty(&envelope)
        .map_err(|error| io_error("write", path)(error.into()))?;
    check_size(path, text.len() + 1)?;
    Ok(text + "\n")
}

/// Reads and verifies a ledger or an export. `path` only names it in errors.
pub(super) fn decode(path: &Path, reader: impl Read) -> Result<Records, LedgerError> {
    let damaged = |cause: String| LedgerError::Damaged {
        path: path.to_owned(),
        cause,
    };
    let mut bytes = Vec::new();
    let read = reader
        .take((MAX_MEBIBYTES << 20) + 1)
        .read_to_end(&mut bytes);
    check_size(path, read.map_err(io_error("read", path))?)?;
    let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    if is_malformed {
        return Err(damaged(format!("it is not valid {}", encoding.name())));
    }
    if text.trim().is_empty() {
        return Err(damaged("it is empty".to_owned()));
    }

    let header: Header = serde_json::from_str(&text).map_err(|error| damaged(error.to_string()))?;
    if header.format != FORMAT {
        return Err(damaged(format!("its format is {:?}", header.format)));
    }
    if header.version != VERSION {
        let (path, version) = (path.to_owned(), header.version);
        return Err(LedgerError::UnknownVersion { path, version });
    }

    let envelope: Envelope<Record> =
        serde_json::from_str(&text).map_err(|error| damaged(error.to_string()))?;
    let mut records = Records::new();
    for record in envelope.tasks {
        let id = record.task.task_id.clone();
        History::verify(&record.events).map_err(|(index, reason)| {
            damaged(format!(
                "event {} of {id} is impossible: {reason}",
                index + 1
            ))
        })?;
        if records.insert(id.clone(), record).is_some() {
            return Err(damaged(format!("it lists {id} twice")));
        }
    }
    Ok(records)
}

fn check_size(path: &Path, bytes: usize) -> Result<(), LedgerError> {
    if bytes as u64 > MAX_MEBIBYTES << 20 {
        let (path, mebibytes) = (path.to_owned(), MAX_MEBIBYTES);
        return Err(LedgerError::TooLarge { path, mebibytes });
    }
    Ok(())
}

pub(super) fn io_error(verb: &'static str, path: &Path) -> impl FnOnce(io::Error) -> LedgerError {
    let path = path.to_owned();
    move |cause| LedgerError::Io { verb, path, cause }
}
