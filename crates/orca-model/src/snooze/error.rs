//! Why a snooze could not be read or made.

use std::io;
use std::path::PathBuf;

/// A failure to snooze, or to undo a snooze. Nothing was changed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SnoozeError {
    /// The environment names no place to keep snoozes.
    #[error("there is no home directory to keep snoozes in")]
    NoDirectory,

    /// The source was opened without [snoozes](crate::Options::snoozes).
    #[error("nothing can be snoozed here")]
    Unavailable,

    /// No run that is not dormant has this finding.
    #[error("there is no finding {id:?}")]
    UnknownFinding {
        /// What was asked for.
        id: String,
    },

    /// There is no snooze to undo.
    #[error("{id:?} is not snoozed")]
    NotSnoozed {
        /// What was asked for.
        id: String,
    },

    /// The time is zero, or too long.
    #[error("a snooze lasts from 1 second to {longest_days} days")]
    BadDuration {
        /// The limit.
        longest_days: u64,
    },

    /// The file is not as orca-viz writes it.
    #[error("{} is not a readable file of snoozes: {reason}", path.display())]
    Damaged {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        reason: String,
    },

    /// The file was written by a newer orca-viz.
    #[error("{} has version {version}, which this orca-viz cannot read", path.display())]
    UnknownVersion {
        /// The file.
        path: PathBuf,
        /// Its version.
        version: u64,
    },

    /// The file could not be read, locked or written.
    #[error("could not use {} ({cause})", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// What the operating system said.
        #[source]
        cause: io::Error,
    },
}
