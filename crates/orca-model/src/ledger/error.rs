//! Why the ledger could not be read or changed. Whatever the reason, nothing was changed.

use std::io;
use std::path::PathBuf;

use crate::error::Error;
use crate::id::TaskId;

/// A failure of the ledger. Each message names the cause; advice is left to the caller.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LedgerError {
    /// Orca's database could not be read, or has no such run or task.
    #[error(transparent)]
    Source(#[from] Error),

    /// There is nowhere to keep a ledger.
    #[error("the ledger has no directory: there is no home directory and ORCA_VIZ_HOME is unset")]
    NoDirectory,

    /// A file could not be read or written.
    #[error("could not {verb} {} ({cause})", path.display())]
    Io {
        /// What was being done, such as `write`.
        verb: &'static str,
        /// The file.
        path: PathBuf,
        /// What the operating system said.
        #[source]
        cause: io::Error,
    },

    /// The ledger, or a file to import, is not what orca-viz wrote.
    #[error("{} is damaged or is not a ledger ({cause})", path.display())]
    Damaged {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },

    /// The file is in a format that this version does not know.
    #[error("{} is in ledger format {version}, which this orca-viz does not know", path.display())]
    UnknownVersion {
        /// The file.
        path: PathBuf,
        /// The version it states.
        version: u64,
    },

    /// The ledger, or a file to import, is past the size limit or would grow past it.
    #[error("{} would exceed the ledger's limit of {mebibytes} MiB", path.display())]
    TooLarge {
        /// The file.
        path: PathBuf,
        /// The limit.
        mebibytes: u64,
    },

    /// Another process has held the lock for far longer than a change takes.
    #[error("another process has held {} for {seconds} seconds", path.display())]
    Locked {
        /// The lock file.
        path: PathBuf,
        /// How long it was waited for.
        seconds: u64,
    },

    /// The request does not fit the task's state, or is incomplete.
    #[error("cannot {verb} {task_id}: {reason}")]
    Refused {
        /// What was asked, such as `resume`.
        verb: &'static str,
        /// The task.
        task_id: TaskId,
        /// Why not.
        reason: String,
    },

    /// The task cannot be accepted yet.
    #[error("cannot accept {task_id}, because evidence is missing:\n  {}", missing.join("\n  "))]
    EvidenceMissing {
        /// The task.
        task_id: TaskId,
        /// A sentence for each thing that is missing.
        missing: Vec<String>,
    },

    /// The ledger and the file to import each have events that the other lacks.
    #[error("the import conflicts with this ledger's own history of {}", task_ids.join(", "))]
    Conflict {
        /// The tasks whose histories have parted.
        task_ids: Vec<TaskId>,
    },
}
