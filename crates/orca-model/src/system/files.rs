//! Opening and listing files that someone else controls, without following links or blocking.

use std::cmp::Reverse;
use std::fs::{self, File, Metadata, OpenOptions};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::SystemTime;

use chrono::DateTime;
use serde::{Deserialize, Serialize};

use crate::data::Timestamp;
use crate::data::order::Order;

/// Differs from an earlier stamp if the file was written in between.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Stamp {
    pub(crate) len: u64,
    /// When it was last written, in nanoseconds since the epoch.
    pub(crate) modified_ns: i64,
}

impl Stamp {
    /// `None` unless `path` itself is a regular file.
    pub(crate) fn of(path: &Path) -> Option<Self> {
        let metadata = fs::symlink_metadata(path).ok()?;
        metadata.is_file().then(|| Self::from(&metadata))
    }

    /// The stamp of whatever `path` leads to. A directory's changes when a file comes or goes.
    pub(crate) fn of_target(path: &Path) -> Option<Self> {
        Some(Self::from(&fs::metadata(path).ok()?))
    }

    pub(crate) fn modified(self) -> Timestamp {
        DateTime::from_timestamp_nanos(self.modified_ns)
    }

    /// A stamp that changes when either does.
    pub(crate) fn and(self, other: Option<Self>) -> Self {
        let other = other.unwrap_or_default();
        Self {
            len: self.len.saturating_add(other.len),
            modified_ns: self.modified_ns.max(other.modified_ns),
        }
    }
}

impl From<&Metadata> for Stamp {
    fn from(metadata: &Metadata) -> Self {
        let modified = metadata.modified().ok();
        let age = modified.and_then(|time| time.duration_since(SystemTime::UNIX_EPOCH).ok());
        Self {
            len: metadata.len(),
            modified_ns: age.map_or(0, |age| age.as_nanos().try_into().unwrap_or(i64::MAX)),
        }
    }
}

/// Opens a regular file. Anything else is refused unopened, since opening a FIFO wakes its writer.
pub(crate) fn open(path: &Path) -> io::Result<(File, Stamp)> {
    let stamp_of = |metadata: Metadata| {
        let stamp = metadata.is_file().then(|| Stamp::from(&metadata));
        stamp.ok_or_else(|| io::Error::other("it is not a regular file"))
    };
    stamp_of(fs::symlink_metadata(path)?)?;

    let mut options = OpenOptions::new();
    options.read(true);
    // The name may be given to something else between the look and the opening.
    #[cfg(unix)]
    {
        use std::os::unix::fs::OpenOptionsExt;

        use rustix::fs::OFlags;

        let flags = OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::NOCTTY;
        options.custom_flags(flags.bits().cast_signed());
    }
    let file = options.open(path)?;
    let stamp = stamp_of(file.metadata()?)?;
    Ok((file, stamp))
}

/// Reads a whole regular file of at most `limit` bytes.
pub(crate) fn read(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let (file, stamp) = open(path)?;
    if stamp.len > limit {
        return Err(io::Error::other(format!("it is over {limit} bytes long")));
    }
    let mut bytes = Vec::with_capacity(stamp.len as usize);
    file.take(limit).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The directories in `directory`, without links to any.
pub(crate) fn subdirectories(directory: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    entries(directory)
        .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()))
        .map(|entry| entry.path())
}

/// The regular files with a wanted name in `directory`, and in up to `depth` levels below it.
pub(crate) fn list(
    directory: &Path,
    depth: usize,
    is_wanted: impl Fn(&str) -> bool,
) -> Vec<(PathBuf, Stamp)> {
    Watched::default().list(directory, depth, is_wanted)
}

/// The directories that a listing went through, to tell cheaply whether a file has come or gone.
#[derive(Debug, Default)]
pub(crate) struct Watched {
    directories: Vec<(PathBuf, Option<Stamp>)>,
    /// How often they have been looked at.
    looks: AtomicUsize,
}

/// Years of work leave a thousand directories, and looking at each every second would be most of
/// what an idle server does. So one look takes this many of the newest, and as many others in turn.
const LOOKED_AT: usize = 50;

impl Watched {
    /// As [`list`], and watches each directory on the way. People move folders to other disks, so
    /// this one may be a link. It need not exist, but it fails if it cannot be read.
    pub(crate) fn list_folder(
        &mut self,
        folder: &Path,
        depth: usize,
        is_wanted: impl Fn(&str) -> bool,
    ) -> io::Result<Vec<(PathBuf, Stamp)>> {
        self.add(folder);
        match fs::read_dir(folder) {
            Ok(_) => Ok(self.list(&dunce::canonicalize(folder)?, depth, is_wanted)),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
            Err(error) => Err(error),
        }
    }

    fn list(
        &mut self,
        directory: &Path,
        depth: usize,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Vec<(PathBuf, Stamp)> {
        let (mut found, mut directories) = (Vec::new(), vec![(directory.to_owned(), depth)]);
        while let Some((directory, depth)) = directories.pop() {
            self.add(&directory);
            for entry in entries(&directory) {
                match entry.file_type() {
                    Ok(kind) if kind.is_dir() && depth > 0 => {
                        directories.push((entry.path(), depth - 1));
                    }
                    Ok(kind) if kind.is_file() => {
                        let is_wanted = entry.file_name().to_str().is_some_and(&is_wanted);
                        if is_wanted && let Ok(metadata) = entry.metadata() {
                            found.push((entry.path(), Stamp::from(&metadata)));
                        }
                    }
                    _ => {}
                }
            }
        }
        // One that does not exist yet counts as the newest.
        self.directories
            .order_by(|(_, stamp)| stamp.map(|stamp| Reverse(stamp.modified_ns)));
        found
    }

    pub(crate) fn add(&mut self, path: &Path) {
        self.directories
            .push((path.to_owned(), Stamp::of_target(path)));
    }

    pub(crate) fn has_changed(&self) -> bool {
        let (newest, older) = self
            .directories
            .split_at(self.directories.len().min(LOOKED_AT));
        let turn =
            self.looks.fetch_add(1, Ordering::Relaxed) % older.len().div_ceil(LOOKED_AT).max(1);
        let mut watched = newest
            .iter()
            .chain(older.iter().skip(turn * LOOKED_AT).take(LOOKED_AT));
        watched.any(|(path, stamp)| Stamp::of_target(path) != *stamp)
    }
}

/// Whether `path` is a directory itself, and not a link to one.
pub(crate) fn is_directory(path: &Path) -> bool {
    fs::symlink_metadata(path).is_ok_and(|metadata| metadata.is_dir())
}

/// Whether a file belongs to this user. Windows keeps others out of a user's directories instead.
pub(crate) fn is_own(path: &Path) -> bool {
    #[cfg(unix)]
    let is_own = |metadata: Metadata| {
        std::os::unix::fs::MetadataExt::uid(&metadata) == rustix::process::geteuid().as_raw()
    };
    #[cfg(not(unix))]
    let is_own = |_| true;
    fs::metadata(path).is_ok_and(is_own)
}

/// The last component of `path`, or nothing if it is not text.
pub(crate) fn name(path: &Path) -> &str {
    let name = path.file_name().and_then(|name| name.to_str());
    name.unwrap_or_default()
}

fn entries(directory: &Path) -> impl Iterator<Item = fs::DirEntry> + use<> {
    fs::read_dir(directory).into_iter().flatten().flatten()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_file_is_seen_at_once_in_a_recent_directory_and_in_turn_in_any() {
        const DIRECTORIES: usize = 4 * LOOKED_AT;
        let home = tempfile::tempdir().unwrap();
        for number in 0..DIRECTORIES {
            fs::create_dir(home.path().join(number.to_string())).unwrap();
        }
        for (place, looks) in [
            (0, 1),
            (LOOKED_AT, 1),
            (DIRECTORIES - 1, 3),
            (DIRECTORIES, 4),
        ] {
            let mut watched = Watched::default();
            watched.list(home.path(), 1, |_| true);
            assert!(!(0..4).any(|_| watched.has_changed()));
            // A clock can be too coarse to date a new file later, so the stamp is made old instead.
            watched.directories[place].1 = Some(Stamp::default());
            assert_eq!((1..9).find(|_| watched.has_changed()), Some(looks));
        }
    }
}
