//! Snoozes on disk: one JSON file that is replaced whole, under a lock.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::entry::Entry;
use super::error::SnoozeError;
use crate::atomic_file::{self, Replacement};
use crate::discovery::Environment;

const FORMAT: &str = "orca-viz.snoozes";
const VERSION: u64 = 1;
const MOST_BYTES: u64 = 4 << 20;

/// Where snoozes are kept. Making one touches no file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Snoozes {
    path: Option<PathBuf>,
}

impl Snoozes {
    /// The user's snoozes, in their [data directory](Environment::data_directory).
    ///
    /// # Errors
    /// [`SnoozeError::NoDirectory`] if they have none.
    pub fn locate(environment: &Environment) -> Result<Self, SnoozeError> {
        let directory = environment.data_directory();
        (directory.map(Self::in_directory)).ok_or(SnoozeError::NoDirectory)
    }

    /// The snoozes in this directory.
    pub fn in_directory(directory: impl AsRef<Path>) -> Self {
        let path = Some(directory.as_ref().join("snoozes.json"));
        Self { path }
    }

    /// Snoozes that last only as long as their source, and are never stored.
    pub fn in_memory() -> Self {
        Self { path: None }
    }

    /// Their file, if they are stored.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }
}

/// Unknown fields are refused, because writing the file again would lose them.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Document {
    format: String,
    version: u64,
    snoozes: Vec<Entry>,
}

/// The part of the document that every version keeps.
#[derive(Deserialize)]
struct Header {
    format: String,
    version: u64,
}

/// A file that does not exist yet is empty.
pub(super) fn load(path: &Path) -> Result<Vec<Entry>, SnoozeError> {
    let damaged = |reason: String| SnoozeError::Damaged {
        path: path.to_owned(),
        reason,
    };
    match fs::metadata(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        Ok(found) if !found.is_file() => return Err(damaged("it is not a file".to_owned())),
        Ok(found) if found.len() > MOST_BYTES => {
            return Err(damaged(format!("it is over {} MiB", MOST_BYTES >> 20)));
        }
        _ => {}
    }
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MOST_BYTES).read_to_end(&mut bytes))
        .map_err(io_error(path))?;
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);

    let header: Header = serde_json::from_str(&text).map_err(|error| damaged(error.to_string()))?;
    if header.format != FORMAT {
        return Err(damaged(format!("its format is {:?}", header.format)));
    }
    if header.version != VERSION {
        let (path, version) = (path.to_owned(), header.version);
        return Err(SnoozeError::UnknownVersion { path, version });
    }
    serde_json::from_str(&text)
        .map(|document: Document| document.snoozes)
        .map_err(|error| damaged(error.to_string()))
}

/// Applies `change` under the lock, and returns once the result is on disk.
pub(super) fn update(
    path: &Path,
    change: impl FnOnce(&mut Vec<Entry>) -> Result<(), SnoozeError>,
) -> Result<(), SnoozeError> {
    // A file kept elsewhere behind a link is replaced, and locked, where it really is.
    let path = &dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let replacement = atomic_file::create_parent(path)
        .and_then(|()| Replacement::begin(path))
        .map_err(io_error(path))?;
    let mut snoozes = load(path)?;
    change(&mut snoozes)?;
    let document = Document {
        format: FORMAT.to_owned(),
        version: VERSION,
        snoozes,
    };
    serde_json::to_string_pretty(&document)
        .map_err(io::Error::from)
        .and_then(|text| replacement.commit((text + "\n").as_bytes()))
        .map_err(io_error(path))
}

fn io_error(path: &Path) -> impl FnOnce(io::Error) -> SnoozeError {
    let path = path.to_owned();
    move |cause| SnoozeError::Io { path, cause }
}
