//! Saving an archive so that nothing already saved can be lost.

use std::borrow::Cow;
use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::document::{ArchiveDocument, VERSION};
use super::merge::merge;
use super::{Archive, mask, parse};
use crate::data::{Error, NoticeKind, RunId};
use crate::system::atomic_file::{self, Replacement};
use crate::system::files::Stamp;
use crate::system::sqlite::{DATABASE_NAME, is_database};

const FROM_NEWER: &str = "it was written by a newer orca-viz";

/// What came of saving an [`Archive`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Saved {
    /// The file.
    #[serde(serialize_with = "crate::data::serialize_lossily")]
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
    /// The file was created, or now holds the rows of both this archive and the earlier one.
    Written,
    /// The file already holds everything that this archive does.
    Unchanged,
    /// The archive was not saved, because the file holds something that it cannot be merged with.
    KeptEarlier,
}

/// What saving an archive to a path has to do.
enum Plan {
    Write(Archive),
    Nothing,
    /// The file must stay as it is, for this reason.
    Refuse(String),
}

impl Archive {
    /// Saves it atomically, with mode 0600.
    ///
    /// An earlier archive of the same run is merged with it: the file gets every row that either
    /// has, in its newer version, so what Orca has deleted since is kept. An archive of another
    /// run, a damaged one and one from a newer orca-viz are left alone, with
    /// [`SaveOutcome::KeptEarlier`]. Any other file is replaced.
    ///
    /// # Errors
    /// [`Error::Write`] or [`Error::TooLargeToExport`]. What was there before is then intact.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<Saved, Error> {
        self.save_to(path.as_ref(), parse::is_no_archive)
    }

    /// As [`save`](Self::save), under its [own name](Self::file_stem) in a directory that is
    /// created if need be. Any file of that name that cannot be read is left alone. If its machine has
    /// been renamed, the new file starts with all that the old one has.
    ///
    /// # Errors
    /// As for [`save`](Self::save).
    pub fn save_in(&self, directory: impl AsRef<Path>) -> Result<Saved, Error> {
        let path = directory.as_ref().join(self.file_stem() + ".json");
        fs::create_dir_all(&directory).map_err(|error| write_error(directory.as_ref(), error))?;
        let earlier = (!path.exists()).then(|| self.under_another_name(directory.as_ref()));
        match earlier.flatten() {
            Some(earlier) => self.with_rows_of(&earlier)?.save_to(&path, |_| false),
            None => self.save_to(&path, |_| false),
        }
    }

    /// The latest archive of this run from a time when its machine was called something else.
    fn under_another_name(&self, directory: &Path) -> Option<Self> {
        let id = self.run_id().local();
        let entries = fs::read_dir(directory).ok()?.flatten();
        let named = entries.filter(|entry| entry.file_name().to_string_lossy().contains(id));
        let archives = named.filter_map(|entry| Self::read(&entry.path()).ok());
        let own_tasks = &self.0.document.records.tasks;
        archives
            .filter(|other| {
                let mut tasks = other.0.document.records.tasks.iter();
                other.run_id().local() == id
                    && !other.is_from_newer_version()
                    && tasks.any(|task| own_tasks.iter().any(|own| own.id == task.id))
            })
            .max_by_key(|other| other.0.document.provenance.exported_at)
    }

    fn with_rows_of(&self, earlier: &Self) -> Result<Self, Error> {
        let mut merged = merge(&*earlier.masked_document()?, &*self.masked_document()?);
        merged.provenance.source.machine = self.run_id().machine().map(str::to_owned);
        Self::of_masked(&merged)
    }

    /// `is_disposable` says whether a file that cannot be read as an archive may be replaced.
    fn save_to(&self, path: &Path, is_disposable: fn(&Path) -> bool) -> Result<Saved, Error> {
        let target = &writable_target(path)?;
        let failed = |error| write_error(path, error);
        atomic_file::remove_leftover(target);

        // Most exports on a timer change nothing, and those should not touch the directory.
        let stamp = Stamp::of_target(target);
        let mut plan = self.plan(path, is_disposable)?;
        if matches!(plan, Plan::Write(_)) {
            let replacement = Replacement::begin(target).map_err(failed)?;
            if Stamp::of_target(target) != stamp {
                // Another export got there first, and its rows must be kept too.
                plan = self.plan(path, is_disposable)?;
            }
            if let Plan::Write(archive) = &plan {
                replacement
                    .commit(archive.as_json().as_bytes())
                    .map_err(failed)?;
            }
        }
        let (outcome, reason) = match plan {
            Plan::Write(_) => (SaveOutcome::Written, None),
            Plan::Nothing => (SaveOutcome::Unchanged, None),
            Plan::Refuse(reason) => (SaveOutcome::KeptEarlier, Some(reason)),
        };
        Ok(Saved {
            path: path.to_owned(),
            outcome,
            reason,
        })
    }

    fn plan(&self, path: &Path, is_disposable: fn(&Path) -> bool) -> Result<Plan, Error> {
        Ok(match Self::read(path) {
            Ok(saved) => self.plan_over(&saved)?,
            Err(Error::Missing { .. }) => Plan::Write(self.clone()),
            Err(Error::BadArchive { newer: true, .. }) => Plan::Refuse(FROM_NEWER.to_owned()),
            Err(_) if is_disposable(path) => Plan::Write(self.clone()),
            Err(Error::BadArchive { reason, .. }) => {
                Plan::Refuse(format!("it cannot be read as an archive ({reason})"))
            }
            Err(error) => Plan::Refuse(error.to_string()),
        })
    }

    fn plan_over(&self, saved: &Self) -> Result<Plan, Error> {
        if saved.run_id() != self.run_id() {
            let reason = format!("it is the archive of another run, {}", saved.run_id());
            return Ok(Plan::Refuse(reason));
        }
        // A merge would drop what this version does not understand.
        if saved.is_from_newer_version() || self.is_from_newer_version() {
            return Ok(if saved.as_json() == self.as_json() {
                Plan::Nothing
            } else if saved.is_from_newer_version() {
                Plan::Refuse(FROM_NEWER.to_owned())
            } else {
                Plan::Refuse("it cannot be merged with an archive from a newer orca-viz".to_owned())
            });
        }
        let earlier = saved.masked_document()?;
        let merged = merge(&earlier, &*self.masked_document()?);
        // Whoever has just exported a run takes its file for masked, and may share it.
        if merged.has_the_records_of(&earlier) && !saved.0.was_masked {
            return Ok(Plan::Nothing);
        }
        Self::of_masked(&merged).map(Plan::Write)
    }

    fn is_from_newer_version(&self) -> bool {
        self.notices()
            .iter()
            .any(|notice| notice.kind == NoticeKind::NewerArchive)
    }

    /// The Node orca-viz wrote no stand-ins.
    fn masked_document(&self) -> Result<Cow<'_, ArchiveDocument>, Error> {
        let document = &self.0.document;
        if document.provenance.version >= VERSION {
            return Ok(Cow::Borrowed(document));
        }
        let mut masked = mask(document)?;
        parse::number_messages(&mut masked.records);
        Ok(Cow::Owned(masked))
    }

    /// Whether a file is an archive with rows that the one which `current` gives for its run lacks.
    pub(crate) fn is_more_than(path: &Path, current: impl FnOnce(&RunId) -> Option<Self>) -> bool {
        let is_covered = || {
            let saved = Self::read(path).ok()?;
            let current = current(saved.run_id())?;
            let (earlier, current) = (saved.masked_document().ok()?, &current.0.document);
            let is_covered = merge(&earlier, current).records == current.records;
            Some(is_covered && !saved.is_from_newer_version())
        };
        path.is_file() && !parse::is_no_archive(path) && is_covered() != Some(true)
    }
}

/// Saves an export of any format as an [`Archive`] is saved: atomically, with mode 0600. It replaces
/// the file that is there.
///
/// # Errors
/// [`Error::Write`], also if the path is a database or another of Orca's files.
pub fn save_file(path: impl AsRef<Path>, bytes: &[u8]) -> Result<(), Error> {
    let target = &writable_target(path.as_ref())?;
    atomic_file::replace(target, bytes).map_err(|error| write_error(target, error))
}

/// The file to replace. Renaming over a device, a pipe or a link would put a plain file in its place.
fn writable_target(path: &Path) -> Result<PathBuf, Error> {
    let path = dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    if path.exists() && !path.is_file() {
        return Err(write_error(&path, "it is not a regular file"));
    }
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let database = ["-wal", "-shm", "-journal"]
        .iter()
        .find_map(|suffix| name.strip_suffix(suffix))
        .unwrap_or(&name);
    if database == DATABASE_NAME
        || name == "orca-runtime.json"
        || is_database(&path.with_file_name(database))
    {
        let reason = "orca-viz never writes over a database or Orca's other files";
        return Err(write_error(&path, reason));
    }
    Ok(path)
}

fn write_error(path: &Path, cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Error {
    Error::Write {
        path: path.to_owned(),
        cause: cause.into(),
    }
}
