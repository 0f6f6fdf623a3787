//! Saving an archive so that nothing already saved can be lost.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::Archive;
use super::document::VERSION;
use crate::access::{DATABASE_NAME, is_database};
use crate::records::Rows;
use crate::text::count;
use crate::{Error, atomic_file};

/// What came of saving an [`Archive`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Saved {
    /// The file.
    #[serde(serialize_with = "crate::discovery::serialize_lossily")]
    pub path: PathBuf,
    /// Whether it was written.
    pub outcome: SaveOutcome,
    /// Why an earlier file was kept.
    pub reason: Option<String>,
}

/// Whether an [`Archive`] was written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum SaveOutcome {
    /// The file was created or replaced.
    Written,
    /// The file already holds the same records.
    Unchanged,
    /// The file holds something that this archive lacks, so it was left alone.
    KeptEarlier,
}

impl Archive {
    /// Saves it atomically, with mode 0600. An earlier archive of the same run is replaced only if
    /// this one still has every row of it: a reset or Orca's pruning may have taken some since.
    ///
    /// # Errors
    /// [`Error::Write`]. What was there before is then intact.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<Saved, Error> {
        let path = path.as_ref();
        refuse_orcas_files(path)?;
        let earlier = path.is_file().then(|| Self::read(path).ok()).flatten();
        self.save_over(
            path,
            earlier
                .filter(|earlier| earlier.run_id() == self.run_id())
                .map(Ok),
        )
    }

    /// As [`save`](Self::save), under its [own name](Self::file_stem) in a directory that is
    /// created if need be. A file of that name that cannot be read is left alone too.
    ///
    /// # Errors
    /// As for [`save`](Self::save).
    pub fn save_in(&self, directory: impl AsRef<Path>) -> Result<Saved, Error> {
        let path = directory.as_ref().join(self.file_stem() + ".json");
        fs::create_dir_all(&directory).map_err(|error| write_error(directory.as_ref(), error))?;
        self.save_over(&path, path.exists().then(|| Self::read(&path)))
    }

    fn save_over(&self, path: &Path, earlier: Option<Result<Self, Error>>) -> Result<Saved, Error> {
        let reason = match &earlier {
            Some(Ok(earlier)) => self.reason_to_keep(earlier),
            Some(Err(error)) => Some(format!("{error}, so it was left as it is")),
            None => None,
        };
        let outcome = match earlier {
            Some(Ok(earlier)) if self.says_the_same_as(&earlier) => SaveOutcome::Unchanged,
            _ if reason.is_some() => SaveOutcome::KeptEarlier,
            _ => save_file(path, self.as_json().as_bytes()).map(|()| SaveOutcome::Written)?,
        };
        Ok(Saved {
            path: path.to_owned(),
            outcome,
            reason: reason.filter(|_| outcome == SaveOutcome::KeptEarlier),
        })
    }

    fn says_the_same_as(&self, other: &Self) -> bool {
        let (own, other) = (&self.0.document, &other.0.document);
        (&own.run, &own.surroundings, &own.records)
            == (&other.run, &other.surroundings, &other.records)
    }

    fn reason_to_keep(&self, earlier: &Self) -> Option<String> {
        if earlier.0.document.provenance.version > VERSION {
            return Some("it was written by a newer orca-viz".to_owned());
        }
        let (own, earlier) = (
            evidence(&self.0.document.records),
            evidence(&earlier.0.document.records),
        );
        let (lost, gained) = (
            earlier.difference(&own).count(),
            own.difference(&earlier).count(),
        );
        let mut reason = format!("it holds {} that Orca no longer has", count(lost, "row"));
        if gained > 0 {
            reason += &format!(
                "; export to another file to keep the {} since",
                count(gained, "row")
            );
        }
        (lost > 0).then_some(reason)
    }
}

/// The rows that only a reset or pruning takes away, each by its kind and id.
fn evidence(rows: &Rows) -> BTreeSet<(&'static str, &str)> {
    let outputs = rows
        .saved_outputs
        .iter()
        .filter(|it| it.content.as_ref().is_some_and(|it| !it.text.is_empty()));
    (rows.tasks.iter().map(|it| ("task", it.id.as_str())))
        .chain(rows.attempts.iter().map(|it| ("attempt", it.id.as_str())))
        .chain(rows.gates.iter().map(|it| ("gate", it.id.as_str())))
        .chain(
            rows.question_threads
                .iter()
                .map(|it| ("question", it.message_id.as_str())),
        )
        .chain(
            rows.workers
                .iter()
                .map(|it| ("worker", it.dispatch_id.as_str())),
        )
        .chain(rows.messages.iter().map(|it| ("message", it.id.as_str())))
        .chain(
            rows.relayed
                .iter()
                .map(|it| ("relayed", it.message_id.as_str())),
        )
        .chain(outputs.map(|it| ("output", it.dispatch_id.as_str())))
        .collect()
}

/// Saves an export of any format as an [`Archive`] is saved: atomically, with mode 0600.
///
/// # Errors
/// [`Error::Write`], also if the path is a database or another of Orca's files.
pub fn save_file(path: impl AsRef<Path>, bytes: &[u8]) -> Result<(), Error> {
    let path = path.as_ref();
    refuse_orcas_files(path)?;
    // Renaming over a device, a pipe or a link would put a plain file in its place.
    let path = &dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    if path.exists() && !path.is_file() {
        return Err(write_error(path, "it is not a regular file"));
    }
    atomic_file::replace(path, bytes).map_err(|error| write_error(path, error))
}

fn refuse_orcas_files(path: &Path) -> Result<(), Error> {
    let path = &dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let database = ["-wal", "-shm", "-journal"]
        .iter()
        .find_map(|suffix| name.strip_suffix(suffix))
        .unwrap_or(&name);
    if database == DATABASE_NAME
        || name == "orca-runtime.json"
        || is_database(&path.with_file_name(database))
    {
        return Err(write_error(
            path,
            "orca-viz never writes over a database or Orca's other files",
        ));
    }
    Ok(())
}

fn write_error(path: &Path, cause: impl ToString) -> Error {
    Error::Write {
        path: path.to_owned(),
        cause: cause.to_string(),
    }
}
