//! A private JSON file that names its format and version, and is replaced whole under a lock.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::system::atomic_file;

/// Why one of orca-viz's own files could not be read or written. It is left as it was.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StoreError {
    /// The file is not as orca-viz writes it.
    #[error("{} is not a readable {noun}: {reason}", path.display())]
    Damaged {
        /// The file.
        path: PathBuf,
        /// What it should be, such as `ledger`.
        noun: &'static str,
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
    /// The file is, or would become, larger than its limit.
    #[error("{} is over the limit of {mebibytes} MiB", path.display())]
    TooLarge {
        /// The file.
        path: PathBuf,
        /// The limit.
        mebibytes: u64,
    },
    /// The file could not be read, locked or written.
    #[error("could not {action} {} ({source})", path.display())]
    Io {
        /// `read`, `lock` or `write`.
        action: &'static str,
        /// The file.
        path: PathBuf,
        /// What the operating system said.
        source: io::Error,
    },
}

impl StoreError {
    pub(crate) fn io(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        let path = path.to_owned();
        move |source| Self::Io {
            action,
            path,
            source,
        }
    }
}

/// One kind of file. Its document must have the fields `format` and `version`, and should refuse
/// unknown ones, because writing the file again would lose them.
pub(crate) struct Format {
    pub(crate) name: &'static str,
    pub(crate) version: u64,
    pub(crate) noun: &'static str,
    pub(crate) most_mebibytes: u64,
}

/// The part of a document that every version keeps.
#[derive(Deserialize)]
struct Header {
    format: String,
    version: u64,
}

impl Format {
    /// Gives `None` if the file does not exist yet.
    pub(crate) fn load<T: DeserializeOwned>(&self, path: &Path) -> Result<Option<T>, StoreError> {
        match fs::metadata(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            // Opening a pipe would wait for ever.
            Ok(found) if !found.is_file() => Err(self.damaged(path, "it is not a file")),
            _ => {
                let file = File::open(path).map_err(StoreError::io("read", path))?;
                self.decode(path, file).map(Some)
            }
        }
    }

    /// `path` only names the text in errors.
    pub(crate) fn decode<T: DeserializeOwned>(
        &self,
        path: &Path,
        mut reader: impl Read,
    ) -> Result<T, StoreError> {
        let text = self.text_of_this_version(path, &mut reader)?;
        serde_json::from_str(&text).map_err(|error| self.damaged(path, error))
    }

    fn text_of_this_version(
        &self,
        path: &Path,
        reader: &mut dyn Read,
    ) -> Result<String, StoreError> {
        let mut bytes = Vec::new();
        let read = reader
            .take((self.most_mebibytes << 20) + 1)
            .read_to_end(&mut bytes);
        self.check_size(path, read.map_err(StoreError::io("read", path))?)?;
        let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
        if is_malformed {
            return Err(self.damaged(path, format!("it is not valid {}", encoding.name())));
        }
        if text.trim().is_empty() {
            return Err(self.damaged(path, "it is empty"));
        }
        let Header { format, version } =
            serde_json::from_str(&text).map_err(|error| self.damaged(path, error))?;
        if format != self.name {
            return Err(self.damaged(path, format!("its format is {format:?}")));
        }
        if version != self.version {
            let path = path.to_owned();
            return Err(StoreError::UnknownVersion { path, version });
        }
        Ok(text.into_owned())
    }

    pub(crate) fn encode(
        &self,
        path: &Path,
        document: &impl Serialize,
    ) -> Result<String, StoreError> {
        let text = serde_json::to_string_pretty(document).map_err(io::Error::from);
        let text = text.map_err(StoreError::io("write", path))? + "\n";
        self.check_size(path, text.len())?;
        Ok(text)
    }

    /// Returns once the document is on disk.
    pub(crate) fn save(&self, lock: &Lock, document: &impl Serialize) -> Result<(), StoreError> {
        let text = self.encode(&lock.path, document)?;
        atomic_file::replace(&lock.path, text.as_bytes())
            .map_err(StoreError::io("write", &lock.path))
    }

    pub(crate) fn damaged(&self, path: &Path, reason: impl ToString) -> StoreError {
        StoreError::Damaged {
            path: path.to_owned(),
            noun: self.noun,
            reason: reason.to_string(),
        }
    }

    fn check_size(&self, path: &Path, bytes: usize) -> Result<(), StoreError> {
        if bytes as u64 > self.most_mebibytes << 20 {
            let (path, mebibytes) = (path.to_owned(), self.most_mebibytes);
            return Err(StoreError::TooLarge { path, mebibytes });
        }
        Ok(())
    }
}

/// The right to change a file. It is held on a second file, since the first is replaced, and dies
/// with its process.
pub(crate) struct Lock {
    pub(crate) path: PathBuf,
    _file: File,
}

impl Lock {
    pub(crate) fn take(path: &Path) -> Result<Self, StoreError> {
        // A file kept elsewhere behind a link is replaced, and locked, where it really is.
        let path = dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let beside = path.with_extension("lock");
        let locked = atomic_file::ensure_private(&beside)
            .and_then(|()| File::options().write(true).open(&beside))
            .and_then(|file| atomic_file::lock(&file).map(|()| file));
        let _file = locked.map_err(StoreError::io("lock", &beside))?;
        Ok(Self { path, _file })
    }
}
