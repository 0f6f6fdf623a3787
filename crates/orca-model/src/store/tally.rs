//! The tally: what has been counted of each transcript, kept so that no transcript is read twice
//! and no figure goes when its transcript does.
//!
//! It is one SQLite table with a row for each transcript. A row is whole in itself, so several
//! processes can write without knowing of each other: the last one wins, and is right. What cannot
//! be written stays in memory, where it serves this process alone.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use chrono::Utc;
use foldhash::HashMap;
use parking_lot::Mutex;
use rusqlite::{Connection, ErrorCode, OptionalExtension, params};

use crate::system::atomic_file;
use crate::system::files::{self, Stamp};

const FILE_NAME: &str = "tally.db";
const SET_ASIDE_PREFIX: &str = "tally.damaged-";
const VERSION: i64 = 1;

const SCHEMA: &str = "
    CREATE TABLE IF NOT EXISTS transcripts (
        key TEXT PRIMARY KEY, kind TEXT NOT NULL, length INTEGER NOT NULL,
        modified_ns INTEGER NOT NULL, last_ms INTEGER NOT NULL, checksum INTEGER NOT NULL,
        figures BLOB NOT NULL
    );
    CREATE INDEX IF NOT EXISTS transcripts_by_time
        ON transcripts (last_ms, key, kind, length, modified_ns);";

/// Most rows then fit in one page, and several come with one read.
const PAGE_BYTES: usize = 32 << 10;

/// Another process writes for a few milliseconds at a time.
const LOCK_WAIT: Duration = Duration::from_secs(2);

#[derive(Debug)]
pub(crate) struct Tally {
    /// Absent if nothing is to be stored.
    path: Option<PathBuf>,
    state: Mutex<TallyState>,
}

#[derive(Debug, Default)]
struct TallyState {
    connection: Option<Connection>,
    /// Why the file cannot be read, which also ends the attempts to open it.
    failure: Option<String>,
    is_read_only: bool,
    unwritten: HashMap<String, Row>,
}

/// One transcript's figures.
#[derive(Clone, Debug)]
pub(crate) struct Row {
    pub(crate) heading: Heading,
    pub(crate) figures: Vec<u8>,
}

#[derive(Clone, Debug)]
pub(crate) struct Heading {
    pub(crate) key: String,
    /// The program that wrote the transcript.
    pub(crate) kind: String,
    /// The transcript as it was when it was read.
    pub(crate) stamp: Stamp,
    /// The latest time in it, in milliseconds since the epoch.
    pub(crate) last_ms: i64,
}

impl Tally {
    /// Touches no file until there is something to keep.
    pub(crate) fn new(directory: Option<&Path>) -> Self {
        Self {
            path: directory.map(|directory| directory.join(FILE_NAME)),
            state: Mutex::default(),
        }
    }

    pub(crate) fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// The row for each key, where there is one.
    pub(crate) fn get(&self, keys: &[String]) -> Vec<Option<Row>> {
        let mut state = self.state.lock();
        let stored = self.with_file(&mut state, |db| read(db, keys));
        let mut stored = stored.unwrap_or_default().into_iter();
        let rows = keys.iter().map(|key| {
            let stored = stored.next().flatten();
            let unwritten = state.unwritten.get(key).map(|row| (row.clone(), None));
            unwritten.or(stored.map(|(row, checksum)| (row, Some(checksum))))
        });
        let rows: Vec<_> = rows.collect();
        drop(state);

        let checked = |(row, stored): (Row, Option<i64>)| {
            let is_damaged = stored.is_some_and(|stored| stored != checksum(&row.figures));
            if is_damaged {
                self.set_aside(&mut self.state.lock());
            }
            (!is_damaged).then_some(row)
        };
        rows.into_iter().map(|row| checked(row?)).collect()
    }

    /// The transcripts with anything at or after a time.
    pub(crate) fn headings_since(&self, since_ms: i64) -> Vec<Heading> {
        let mut state = self.state.lock();
        let sql =
            "SELECT key, kind, length, modified_ns, last_ms FROM transcripts WHERE last_ms >= ?1";
        let read = |db: &mut Connection| db.prepare(sql)?.query_map([since_ms], heading)?.collect();
        let mut headings: Vec<Heading> = self.with_file(&mut state, read).unwrap_or_default();
        headings.retain(|heading| !state.unwritten.contains_key(&heading.key));
        let unwritten = state.unwritten.values().map(|row| &row.heading);
        headings.extend(
            unwritten
                .filter(|heading| heading.last_ms >= since_ms)
                .cloned(),
        );
        headings
    }

    /// Keeps a row, which the next [`flush`](Self::flush) stores.
    pub(crate) fn put(&self, row: Row) {
        let mut state = self.state.lock();
        state.unwritten.insert(row.heading.key.clone(), row);
    }

    pub(crate) fn flush(&self) {
        let mut state = self.state.lock();
        if state.unwritten.is_empty() || state.is_read_only {
            return;
        }
        let rows = std::mem::take(&mut state.unwritten);
        let is_made = self
            .path()
            .is_some_and(|path| atomic_file::ensure_private(path).is_ok());
        let written = is_made.then(|| self.with_file(&mut state, |db| write(db, rows.values())));
        state.is_read_only |= !is_made;
        if written.flatten().is_none() {
            state.unwritten = rows;
        }
    }

    /// A sentence for each reason why the figures of deleted transcripts are missing.
    pub(crate) fn gaps(&self) -> Vec<String> {
        let folder = self.path().and_then(Path::parent);
        let is_set_aside = |name: &str| name.starts_with(SET_ASIDE_PREFIX) && name.ends_with(".db");
        let set_aside = folder.and_then(|folder| files::list(folder, 0, is_set_aside).pop());
        let set_aside = set_aside
            .map(|(path, _)| format!("a damaged tally was set aside as {}", path.display()));
        let causes = set_aside
            .into_iter()
            .chain(self.state.lock().failure.clone());
        causes
            .map(|cause| format!("Transcripts that were deleted earlier may be missing: {cause}"))
            .collect()
    }

    /// `None` if there is no file, or the work fails.
    fn with_file<T>(
        &self,
        state: &mut TallyState,
        work: impl FnOnce(&mut Connection) -> rusqlite::Result<T>,
    ) -> Option<T> {
        let path = self.path().filter(|_| state.failure.is_none())?;
        let outcome = match &mut state.connection {
            Some(connection) => work(connection),
            None if !path.exists() => return None,
            None => match open(path) {
                Ok(Some(connection)) => work(state.connection.insert(connection)),
                Ok(None) => {
                    state.failure = Some(format!("{} is from a newer orca-viz", path.display()));
                    return None;
                }
                Err(error) => Err(error),
            },
        };
        let error = match outcome {
            Ok(value) => return Some(value),
            Err(error) => error,
        };
        match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked | ErrorCode::DiskFull) => {}
            Some(ErrorCode::ReadOnly | ErrorCode::SystemIoFailure) => state.is_read_only = true,
            Some(ErrorCode::CannotOpen) if state.connection.is_some() => state.is_read_only = true,
            Some(ErrorCode::CannotOpen | ErrorCode::PermissionDenied) => {
                state.failure = Some(format!("{} cannot be read", path.display()));
            }
            _ => self.set_aside(state),
        }
        None
    }

    /// What a damaged file still has may be all that is left of old transcripts, so it is kept.
    fn set_aside(&self, state: &mut TallyState) {
        let Some(path) = self.path() else {
            return;
        };
        state.connection = None;
        let time = Utc::now().format("%Y%m%dT%H%M%S%.3f");
        let kept = path.with_file_name(format!("{SET_ASIDE_PREFIX}{time}.db"));
        if path.exists() && fs::rename(path, kept).is_err() {
            state.failure = Some(format!("{} is damaged", path.display()));
        }
    }
}

/// `None` if a newer version wrote the file, which is then left alone.
#[expect(clippy::disallowed_methods, reason = "this file is orca-viz's own")]
fn open(path: &Path) -> rusqlite::Result<Option<Connection>> {
    let connection = Connection::open(path)?;
    connection.busy_timeout(LOCK_WAIT)?;
    let version: i64 = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
    if version == 0 {
        let create = format!(
            "PRAGMA page_size = {PAGE_BYTES}; BEGIN IMMEDIATE; {SCHEMA} PRAGMA user_version = {VERSION}; COMMIT;"
        );
        connection.execute_batch(&create)?;
    }
    Ok((version <= VERSION).then_some(connection))
}

/// Each row with its checksum. One transaction for all spares each a lock on the file.
fn read(db: &mut Connection, keys: &[String]) -> rusqlite::Result<Vec<Option<(Row, i64)>>> {
    let transaction = db.transaction()?;
    let mut select = transaction.prepare_cached(
        "SELECT key, kind, length, modified_ns, last_ms, figures, checksum
        FROM transcripts WHERE key = ?1",
    )?;
    let row = |row: &rusqlite::Row<'_>| {
        let (heading, figures) = (heading(row)?, row.get(5)?);
        Ok((Row { heading, figures }, row.get(6)?))
    };
    let rows = keys
        .iter()
        .map(|key| select.query_one([key], row).optional());
    rows.collect()
}

fn write<'a>(db: &mut Connection, rows: impl Iterator<Item = &'a Row>) -> rusqlite::Result<()> {
    let transaction = db.transaction_with_behavior(rusqlite::TransactionBehavior::Immediate)?;
    let mut insert =
        transaction.prepare("REPLACE INTO transcripts VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)")?;
    for Row { heading, figures } in rows {
        insert.execute(params![
            heading.key,
            heading.kind,
            heading.stamp.len.cast_signed(),
            heading.stamp.modified_ns,
            heading.last_ms,
            checksum(figures),
            figures,
        ])?;
    }
    drop(insert);
    transaction.commit()
}

fn heading(row: &rusqlite::Row<'_>) -> rusqlite::Result<Heading> {
    Ok(Heading {
        key: row.get(0)?,
        kind: row.get(1)?,
        stamp: Stamp {
            len: row.get::<_, i64>(2)?.cast_unsigned(),
            modified_ns: row.get(3)?,
        },
        last_ms: row.get(4)?,
    })
}

/// SQLite does not notice damage inside a value.
fn checksum(figures: &[u8]) -> i64 {
    crc32fast::hash(figures).into()
}
