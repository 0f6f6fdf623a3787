//! Opening and listing files that someone else controls, without following links or blocking.

use std::fs::{self, File, Metadata, OpenOptions};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use chrono::DateTime;

use crate::time::Timestamp;

/// Differs from an earlier stamp if the file was written in between.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Stamp {
    pub(super) len: u64,
    modified: Option<SystemTime>,
}

impl Stamp {
    /// `None` unless `path` itself is a regular file.
    pub(super) fn of(path: &Path) -> Option<Self> {
        Self::from_metadata(&fs::symlink_metadata(path).ok()?)
    }

    fn from_metadata(metadata: &Metadata) -> Option<Self> {
        metadata.is_file().then(|| Self {
            len: metadata.len(),
            modified: metadata.modified().ok(),
        })
    }

    pub(super) fn modified(self) -> Option<Timestamp> {
        let age = self.modified?.duration_since(SystemTime::UNIX_EPOCH).ok()?;
        DateTime::from_timestamp_millis(age.as_millis().try_into().ok()?)
    }
}

/// Opens a regular file. Anything else is refused unopened, since opening a FIFO wakes its writer.
pub(super) fn open(path: &Path) -> io::Result<(File, Stamp)> {
    let irregular = || io::Error::other("it is not a regular file");
    Stamp::from_metadata(&fs::symlink_metadata(path)?).ok_or_else(irregular)?;
    let mut options = OpenOptions::new();
    options.read(true);
    // The name may be given to something else between the look and the opening.
    #[cfg(unix)]
    {
        use rustix::fs::OFlags;
        use std::os::unix::fs::OpenOptionsExt;

        let flags = OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::NOCTTY;
        options.custom_flags(flags.bits().cast_signed());
    }
    let file = options.open(path)?;
    let stamp = Stamp::from_metadata(&file.metadata()?).ok_or_else(irregular)?;
    Ok((file, stamp))
}

/// Reads a whole regular file of at most `limit` bytes.
pub(super) fn read(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let (file, stamp) = open(path)?;
    if stamp.len > limit {
        return Err(io::Error::other(format!("it is over {limit} bytes long")));
    }
    let mut bytes = Vec::new();
    file.take(limit).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The directories in `directory`, without links to any.
pub(super) fn subdirectories(directory: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    entries(directory)
        .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()))
        .map(|entry| entry.path())
}

/// The regular files with a wanted name in `directory`, and in up to `depth` levels below it.
pub(super) fn list(
    directory: &Path,
    depth: usize,
    is_wanted: fn(&str) -> bool,
) -> Vec<(PathBuf, Stamp)> {
    let mut found = Vec::new();
    for entry in entries(directory) {
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            if depth > 0 {
                found.extend(list(&entry.path(), depth - 1, is_wanted));
            }
        } else if entry.file_name().to_str().is_some_and(is_wanted)
            && let Some(stamp) = entry
                .metadata()
                .ok()
                .as_ref()
                .and_then(Stamp::from_metadata)
        {
            found.push((entry.path(), stamp));
        }
    }
    found
}

/// Whether `path` is a directory itself, and not a link to one.
pub(super) fn is_directory(path: &Path) -> bool {
    fs::symlink_metadata(path).is_ok_and(|metadata| metadata.is_dir())
}

/// The last component of `path`, or nothing if it is not text.
pub(super) fn name(path: &Path) -> &str {
    (path.file_name().and_then(|name| name.to_str())).unwrap_or_default()
}

fn entries(directory: &Path) -> impl Iterator<Item = fs::DirEntry> + use<> {
    fs::read_dir(directory).into_iter().flatten().flatten()
}
