//! Why a source could not be read.

use std::fmt::Write as _;
use std::io;
use std::path::{Path, PathBuf};

use rusqlite::ErrorCode;

use super::{Candidate, RunId};

/// An error from beneath this crate, whose type is no part of its interface.
type Cause = Box<dyn std::error::Error + Send + Sync>;

/// A failure that leaves nothing to show.
///
/// Each message is one clause that names the cause. What to do about it depends on the program, so
/// advice is left to the caller. What SQLite or the operating system said is both quoted in the
/// message and given as the [`source`](std::error::Error::source).
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There is no such file.
    #[error("{} does not exist", path.display())]
    Missing {
        /// The file that was asked for.
        path: PathBuf,
    },

    /// The file has no bytes, as it briefly does while Orca creates it.
    #[error("{} is empty", path.display())]
    Empty {
        /// The empty file.
        path: PathBuf,
    },

    /// The path leads to something other than a SQLite database.
    #[error("{} is not a SQLite database", path.display())]
    NotADatabase {
        /// What was found instead.
        path: PathBuf,
    },

    /// The file begins as a SQLite database, but pages are missing or do not fit together.
    #[error("{} is truncated or damaged ({cause})", path.display())]
    Corrupt {
        /// The damaged file.
        path: PathBuf,
        /// What gave the damage away.
        #[source]
        cause: Cause,
    },

    /// This user may not read the file.
    #[error("no permission to read {}", path.display())]
    PermissionDenied {
        /// The database, or the write-ahead log beside it.
        path: PathBuf,
    },

    /// The file is on a filesystem that cannot share SQLite's write-ahead log with Orca.
    #[error(
        "{} is on {filesystem}, where SQLite's locks and shared memory cannot be trusted",
        path.display()
    )]
    NetworkFilesystem {
        /// The refused file.
        path: PathBuf,
        /// The kind of filesystem, in words, such as "an NFS mount".
        filesystem: String,
    },

    /// None of the places where Orca keeps its data holds a usable database.
    #[error("found no Orca database{}", list_places(looked))]
    NothingFound {
        /// Every place that was tried, with the reason it was refused.
        looked: Vec<Candidate>,
    },

    /// The file is a SQLite database, but has no tasks that could be shown.
    #[error("{} is not an Orca database: it has no {missing}", path.display())]
    NoTaskTable {
        /// The database.
        path: PathBuf,
        /// What it lacks, such as "`tasks` table".
        missing: String,
    },

    /// A read failed for another reason, which may pass.
    #[error("could not read {} ({cause})", path.display())]
    Read {
        /// The file being read.
        path: PathBuf,
        /// What SQLite or the operating system said.
        #[source]
        cause: Cause,
    },

    /// Each of several reads in a row was overtaken by a write and had to be discarded.
    #[error("{} kept changing while it was being read", path.display())]
    KeptChanging {
        /// The database.
        path: PathBuf,
    },

    /// No run or task has this id, or an id that starts so.
    #[error("no {noun} matches {typed:?}")]
    UnknownId {
        /// `run` or `task`.
        noun: &'static str,
        /// What was asked for.
        typed: String,
        /// The id and label of each one there is.
        candidates: Vec<(String, String)>,
    },

    /// Several runs or tasks have an id that starts so.
    #[error("{typed:?} matches {} {noun}s", candidates.len())]
    AmbiguousId {
        /// `run` or `task`.
        noun: &'static str,
        /// What was asked for.
        typed: String,
        /// The id and label of each match.
        candidates: Vec<(String, String)>,
    },

    /// The text to search for is longer than a search accepts.
    #[error("the text to search for is longer than the limit of {limit} characters")]
    QueryTooLong {
        /// The most characters that it may have.
        limit: usize,
    },

    /// A file is not a run archive that can be read.
    #[error("{} is not a readable run archive: {reason}", path.display())]
    BadArchive {
        /// The file, or the directory that holds no archive.
        path: PathBuf,
        /// What is wrong and, for a fault in the text, where.
        reason: String,
        /// Whether it was written by a newer orca-viz, which may be able to read it.
        newer: bool,
    },

    /// A file could not be saved. What was there before is intact.
    #[error("could not write {} ({cause})", path.display())]
    Write {
        /// The file being saved.
        path: PathBuf,
        /// What the operating system said, or why the file was refused.
        #[source]
        cause: Cause,
    },

    /// A run's archive would be larger than one that can be opened.
    #[error("{run_id} is too large to export: an archive is limited to {limit_mib} MiB")]
    TooLargeToExport {
        /// The run.
        run_id: RunId,
        /// The most mebibytes that an archive may have.
        limit_mib: u64,
    },

    /// A machine that is read over SSH cannot be reached, or could not do what was asked.
    #[error("{machine}: {reason}")]
    Remote {
        /// The machine's name.
        machine: String,
        /// What went wrong.
        reason: String,
    },

    /// A name cannot be given to a machine.
    #[error("{name:?} cannot name a machine: {reason}")]
    BadMachineName {
        /// The name.
        name: String,
        /// What is wrong with it.
        reason: &'static str,
    },
}

impl Error {
    /// Sorts a SQLite failure on `path` by its cause.
    pub(crate) fn from_sqlite(path: &Path, error: rusqlite::Error) -> Self {
        let path = path.to_owned();
        let code = error.sqlite_error_code();
        let cause = error.into();
        match code {
            Some(ErrorCode::NotADatabase) => Self::NotADatabase { path },
            Some(ErrorCode::DatabaseCorrupt) => Self::Corrupt { path, cause },
            Some(ErrorCode::PermissionDenied) => Self::PermissionDenied { path },
            _ => Self::Read { path, cause },
        }
    }

    /// Sorts an operating system failure on `path` by its cause.
    pub(crate) fn from_io(path: &Path, error: io::Error) -> Self {
        let path = path.to_owned();
        match error.kind() {
            io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => Self::Missing { path },
            io::ErrorKind::PermissionDenied => Self::PermissionDenied { path },
            _ => Self::Read {
                path,
                cause: error.into(),
            },
        }
    }
}

fn list_places(looked: &[Candidate]) -> String {
    let mut list = String::new();
    for candidate in looked {
        let lead = if list.is_empty() { "; looked for:" } else { "" };
        let _ = match &candidate.refused {
            Some(reason) if candidate.exists => write!(list, "{lead}\n  {reason}"),
            _ => write!(list, "{lead}\n  {}", candidate.path.display()),
        };
    }
    list
}
