//! The archives in a directory. A file is read again only when it has changed.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use foldhash::HashMap;

use super::listed::ListedArchive;
use crate::data::{Error, Notice, NoticeKind};
use crate::system::files::Stamp;
use crate::system::in_parallel;
use crate::system::text::count;

/// The first scan takes every core, so a view is given this long to show its live runs.
const HEAD_START: Duration = Duration::from_millis(200);

/// The pause between two scans just after the directory has changed, while a new file may still be
/// growing, and how long that lasts.
const SHORT_PAUSE: Duration = Duration::from_secs(1);
const SETTLING_TIME: Duration = Duration::from_secs(5);

/// The pause otherwise. Writing over a file in place does not change its directory.
const LONG_PAUSE: Duration = Duration::from_secs(30);

#[derive(Debug)]
pub(super) struct Directory {
    path: PathBuf,
    read: fn(&Path) -> Result<ListedArchive, Error>,
    files: BTreeMap<PathBuf, (Stamp, Result<Arc<ListedArchive>, Error>)>,
    /// Whether the last scan succeeded.
    is_listed: bool,
    scanned_at: Option<Instant>,
    /// The directory's own stamp, and when that was first seen.
    stamp: (Option<Stamp>, Instant),
}

impl Directory {
    pub(super) fn new(path: &Path, read: fn(&Path) -> Result<ListedArchive, Error>) -> Self {
        Self {
            path: path.to_owned(),
            read,
            files: BTreeMap::new(),
            is_listed: false,
            scanned_at: None,
            stamp: (None, Instant::now()),
        }
    }

    pub(super) fn is_due(&mut self) -> bool {
        let stamp = Stamp::of_target(&self.path);
        if stamp != self.stamp.0 {
            self.stamp = (stamp, Instant::now());
        }
        let is_settling = self.stamp.1.elapsed() < SETTLING_TIME;
        let pause = if is_settling { SHORT_PAUSE } else { LONG_PAUSE };
        match self.scanned_at {
            Some(at) => at.elapsed() >= pause,
            None => self.stamp.1.elapsed() >= HEAD_START,
        }
    }

    /// Says whether any file is new, changed or gone.
    pub(super) fn scan(&mut self) -> Result<bool, Error> {
        let found = json_files(&self.path);
        let was_listed = std::mem::replace(&mut self.is_listed, found.is_ok());
        self.scanned_at = Some(Instant::now());
        let found = found.map_err(|error| Error::from_io(&self.path, error))?;

        let before = self.files.len();
        self.files
            .retain(|path, (stamp, _)| found.get(path) == Some(stamp));
        let has_lost_any = self.files.len() < before;
        let new = found
            .into_iter()
            .filter(|(path, _)| !self.files.contains_key(path));
        let new: Vec<_> = new.collect();
        let read = in_parallel(&new, |(path, _)| (self.read)(path).map(Arc::new));
        let has_changed = !was_listed || has_lost_any || !new.is_empty();
        let new = new.into_iter().zip(read);
        self.files
            .extend(new.map(|((path, stamp), read)| (path, (stamp, read))));
        Ok(has_changed)
    }

    /// Passes over a file until it changes, because reading it whole has shown a fault.
    pub(super) fn reject(&mut self, listed: &Arc<ListedArchive>, error: Error) {
        let mut files = self.files.values_mut();
        let own = files.find(|(_, read)| read.as_ref().is_ok_and(|own| Arc::ptr_eq(own, listed)));
        if let Some((_, read)) = own {
            *read = Err(error);
        }
    }

    pub(super) fn archives(&self) -> impl Iterator<Item = &Arc<ListedArchive>> {
        self.files
            .values()
            .filter_map(|(_, read)| read.as_ref().ok())
    }

    /// Says how many files could not be read, if any.
    pub(super) fn notice(&self) -> Option<Notice> {
        let files = self.files.values();
        let mut failures = files.filter_map(|(_, read)| read.as_ref().err());
        let first = failures.next()?;
        let files = count(1 + failures.count(), "file");
        let text = format!("Passed over {files} that could not be read. The first: {first}.");
        Some(Notice::new(NoticeKind::Archive, text))
    }

    /// Why a directory without a readable archive has none.
    pub(super) fn into_failure(self) -> Error {
        let first = self.files.into_values().find_map(|(_, read)| read.err());
        first.unwrap_or(Error::BadArchive {
            path: self.path,
            reason: "it holds no .json file".to_owned(),
            newer: false,
        })
    }
}

fn json_files(directory: &Path) -> std::io::Result<HashMap<PathBuf, Stamp>> {
    let mut files = HashMap::default();
    for entry in fs::read_dir(directory)? {
        let path = entry?.path();
        let extension = path.extension().unwrap_or_default();
        if extension.eq_ignore_ascii_case("json")
            && let Some(metadata) = fs::metadata(&path).ok().filter(fs::Metadata::is_file)
        {
            files.insert(path, Stamp::from(&metadata));
        }
    }
    Ok(files)
}
