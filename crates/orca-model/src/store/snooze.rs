//! Setting a finding aside, for a time or until it changes.
//!
//! A snoozed finding is still listed, but [needs no person](crate::Finding::needs_person). Every
//! source that was opened with the same [`Snoozes`] sees a snooze, in whichever process it is made.
//!
//! ```no_run
//! use std::time::Duration;
//! use orca_model::snooze::Snoozes;
//! use orca_model::{Environment, Options, Source, discover};
//!
//! let environment = Environment::current();
//! let options = Options::default().snoozes(Snoozes::locate(&environment)?);
//! let source = Source::open_with(discover(&environment)?, options)?;
//! if let Some(finding) = source.snapshot().needs().first() {
//!     source.snooze(&finding.id, Some(Duration::from_secs(3600)))?;
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use chrono::Utc;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::json_file::{Format, Lock, StoreError};
use crate::data::{Finding, Notice, NoticeKind, Snooze, Timestamp, time};
use crate::system::Environment;
use crate::system::files::Stamp;

const FORMAT: Format = Format {
    name: "orca-viz.snoozes",
    version: 1,
    noun: "file of snoozes",
    most_mebibytes: 4,
};
/// Nothing tells when a finding has gone for good, so the oldest snoozes make room for new ones.
const MOST_SNOOZES: usize = 1000;
const LONGEST_DAYS: u64 = 366;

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
        directory
            .map(Self::in_directory)
            .ok_or(SnoozeError::NoDirectory)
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
    /// There is no such finding outside the dormant runs.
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
    #[error("a snooze lasts from 1 second to {LONGEST_DAYS} days")]
    BadDuration,
    /// Their file could not be used.
    #[error(transparent)]
    Store(#[from] StoreError),
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SnoozeFile {
    format: String,
    version: u64,
    snoozes: Vec<Snooze>,
}

fn load(path: &Path) -> Result<Vec<Snooze>, StoreError> {
    let file: Option<SnoozeFile> = FORMAT.load(path)?;
    Ok(file.map_or_else(Vec::new, |file| file.snoozes))
}

/// One source's view of its snoozes.
#[derive(Debug)]
pub(crate) struct Snoozer {
    snoozes: Option<Snoozes>,
    fixed_now: Option<Timestamp>,
    state: Mutex<LoadedSnoozes>,
}

#[derive(Debug, Default)]
struct LoadedSnoozes {
    in_force: Arc<Vec<Snooze>>,
    /// The file as it was when it was read, unless it has to be read again.
    read_at: Option<Option<Stamp>>,
    failure: Option<String>,
}

impl Snoozer {
    /// Snoozes end by the clock even while Orca is stopped, unless `fixed_now` replaces it.
    pub(crate) fn new(snoozes: Option<Snoozes>, fixed_now: Option<Timestamp>) -> Self {
        Self {
            snoozes,
            fixed_now,
            state: Mutex::default(),
        }
    }

    pub(crate) fn is_available(&self) -> bool {
        self.snoozes.is_some()
    }

    /// The snoozes that have not ended. It gives the same `Arc` for as long as the file and they
    /// stay the same.
    pub(crate) fn in_force(&self) -> Arc<Vec<Snooze>> {
        let mut state = self.state.lock();
        if let Some(path) = self.snoozes.as_ref().and_then(Snoozes::path) {
            let stamp = Some(Stamp::of_target(path));
            if stamp != state.read_at {
                let loaded = load(path);
                state.failure = loaded.as_ref().err().map(ToString::to_string);
                (state.in_force, state.read_at) = (Arc::new(loaded.unwrap_or_default()), stamp);
            }
        }
        let now = self.now();
        if state.in_force.iter().any(|snooze| snooze.has_expired(now)) {
            Arc::make_mut(&mut state.in_force).retain(|snooze| !snooze.has_expired(now));
        }
        Arc::clone(&state.in_force)
    }

    pub(crate) fn notice(&self) -> Option<Notice> {
        let failure = self.state.lock().failure.clone()?;
        let text = format!("Nothing is snoozed: {failure}.");
        Some(Notice::new(NoticeKind::UnreadableSnoozes, text))
    }

    /// Snoozes a finding, in place of any earlier snooze of it.
    pub(crate) fn add(
        &self,
        finding: &Finding,
        duration: Option<Duration>,
    ) -> Result<(), SnoozeError> {
        let allowed = Duration::from_secs(1)..=Duration::from_hours(LONGEST_DAYS * 24);
        if duration.is_some_and(|duration| !allowed.contains(&duration)) {
            return Err(SnoozeError::BadDuration);
        }
        let now = self.now();
        // A time that was given for this source alone must not end the snoozes of others.
        let passed = now.min(Utc::now());
        self.update(|snoozes| {
            snoozes.retain(|other| !other.is_of(finding) && !other.has_expired(passed));
            let until = duration.map(|duration| now + duration);
            snoozes.push(Snooze::new(finding, now, until));
            snoozes.drain(..snoozes.len().saturating_sub(MOST_SNOOZES));
            Ok(())
        })
    }

    /// `finding` is the one with this id, if it still stands.
    pub(crate) fn remove(&self, id: &str, finding: Option<&Finding>) -> Result<(), SnoozeError> {
        self.update(|snoozes| {
            let is_meant = |snooze: &mut Snooze| {
                snooze.id == id || finding.is_some_and(|finding| snooze.is_of(finding))
            };
            match snoozes.extract_if(.., is_meant).count() {
                0 => Err(SnoozeError::NotSnoozed { id: id.to_owned() }),
                _ => Ok(()),
            }
        })
    }

    fn update(
        &self,
        change: impl FnOnce(&mut Vec<Snooze>) -> Result<(), SnoozeError>,
    ) -> Result<(), SnoozeError> {
        let place = self.snoozes.as_ref().ok_or(SnoozeError::Unavailable)?;
        let Some(path) = place.path() else {
            return change(Arc::make_mut(&mut self.state.lock().in_force));
        };
        let lock = Lock::take(path)?;
        let mut snoozes = load(path)?;
        change(&mut snoozes)?;
        let document = SnoozeFile {
            format: FORMAT.name.to_owned(),
            version: FORMAT.version,
            snoozes,
        };
        FORMAT.save(&lock, &document)?;
        self.state.lock().read_at = None;
        Ok(())
    }

    fn now(&self) -> Timestamp {
        self.fixed_now.unwrap_or_else(time::now)
    }
}
