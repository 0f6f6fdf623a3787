//! What is checked out, what is uncommitted, and a digest that changes when that does.

use std::collections::BTreeSet;
use std::fmt;
use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::command::{Git, GitError, records};
use crate::system::hex;
use crate::system::text::count;

/// The most uncommitted content that is read for a digest.
const MAX_DIGESTED_BYTES: u64 = 2 << 30;

/// How deeply repositories may lie within one another.
const MAX_NESTING: usize = 8;

/// Uncommitted files by kind. Ignored files are not counted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct FileCounts {
    /// Tracked and changed.
    pub modified: usize,
    /// New and staged.
    pub added: usize,
    /// Tracked and removed.
    pub deleted: usize,
    /// New and not staged.
    pub untracked: usize,
    /// Left in conflict by a merge.
    pub conflicted: usize,
}

impl FileCounts {
    /// How many files are uncommitted.
    pub fn total(&self) -> usize {
        let counts = self.by_kind().map(|(files, _)| files);
        counts.into_iter().fold(0, usize::saturating_add)
    }

    fn by_kind(&self) -> [(usize, &'static str); 5] {
        [
            (self.modified, "modified"),
            (self.added, "added"),
            (self.deleted, "deleted"),
            (self.untracked, "untracked"),
            (self.conflicted, "in conflict"),
        ]
    }
}

impl fmt::Display for FileCounts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let present = self.by_kind().into_iter().filter(|&(files, _)| files > 0);
        let kinds = Vec::from_iter(present.map(|(files, kind)| format!("{files} {kind}")));
        if kinds.is_empty() {
            return f.write_str("nothing uncommitted");
        }
        let files = count(self.total(), "uncommitted file");
        write!(f, "{files} ({})", kinds.join(", "))
    }
}

/// The state of one working tree.
#[derive(Default)]
pub(super) struct GitStatus {
    /// Absent before the first commit.
    pub(super) commit: Option<String>,
    /// Absent when `HEAD` is detached.
    pub(super) branch: Option<String>,
    pub(super) counts: FileCounts,
    /// What differs from the commit, relative to the tree's root.
    pub(super) paths: BTreeSet<PathBuf>,
    /// What the index tells Git not to look at. A check still depends on these files.
    unwatched: BTreeSet<PathBuf>,
}

impl GitStatus {
    pub(super) fn read(git: &Git<'_>) -> Result<Self, GitError> {
        Self::read_nested(git, 0)
    }

    fn read_nested(git: &Git<'_>, depth: usize) -> Result<Self, GitError> {
        if depth > MAX_NESTING {
            let reason = format!("repositories are nested more than {MAX_NESTING} deep");
            return Err(GitError(reason));
        }
        // Left to itself, Git would look into each submodule under that submodule's configuration.
        let mut status = Self::parse(&git.output(&[
            "status",
            "--porcelain=v2",
            "-z",
            "--branch",
            "--no-ahead-behind",
            "--no-renames",
            "--untracked-files=all",
            "--ignore-submodules=dirty",
        ])?);
        for submodule in status.read_index(git)? {
            let directory = git.directory.join(&submodule);
            if is_repository(&directory) {
                let nested = Self::read_nested(&Git::new(&directory)?, depth + 1)?;
                if !nested.paths.is_empty() && status.paths.insert(submodule) {
                    status.counts.modified += 1;
                }
            }
        }
        Ok(status)
    }

    /// Notes what is marked `assume-unchanged` or `skip-worktree`, and gives the submodules. `status`
    /// accounts for neither.
    fn read_index(&mut self, git: &Git<'_>) -> Result<Vec<PathBuf>, GitError> {
        let mut submodules = Vec::new();
        for entry in records(&git.output(&["ls-files", "--stage", "-v", "-z"])?) {
            let mut fields = entry.splitn(2, |&byte| byte == b'\t');
            let mut path = || fields.nth(1).map(path_from_bytes);
            match entry {
                [_, _, mode @ ..] if mode.starts_with(b"160000 ") => submodules.extend(path()),
                [b'S' | b'a'..=b'z', ..] => self.unwatched.extend(path()),
                _ => {}
            }
        }
        Ok(submodules)
    }

    fn parse(output: &[u8]) -> Self {
        let mut status = Self::default();
        let header = |record: &[u8], name: &[u8], absent: &[u8]| {
            let value = record.strip_prefix(name).filter(|value| *value != absent);
            value.map(|value| String::from_utf8_lossy(value).into_owned())
        };
        for record in records(output) {
            let counts = &mut status.counts;
            let (count, fields_before_path) = match record {
                [b'?', ..] => (&mut counts.untracked, 1),
                [b'1', _, b'D', ..] | [b'1', _, _, b'D', ..] => (&mut counts.deleted, 8),
                [b'1', _, b'A', ..] | [b'1', _, _, b'A', ..] => (&mut counts.added, 8),
                [b'1', ..] => (&mut counts.modified, 8),
                [b'u', ..] => (&mut counts.conflicted, 10),
                _ => {
                    let commit = header(record, b"# branch.oid ", b"(initial)");
                    let branch = header(record, b"# branch.head ", b"(detached)");
                    status.commit = status.commit.or(commit);
                    status.branch = status.branch.or(branch);
                    continue;
                }
            };
            *count += 1;
            let fields = record.splitn(fields_before_path + 1, |&byte| byte == b' ');
            status.paths.extend(fields.last().map(path_from_bytes));
        }
        status
    }

    /// A SHA-256 over the name, kind and content of everything uncommitted. Staging a file does
    /// not change it.
    pub(super) fn digest(&self, root: &Path) -> Result<String, GitError> {
        let mut budget = MAX_DIGESTED_BYTES;
        self.digest_nested(root, 0, &mut budget)
    }

    fn digest_nested(
        &self,
        root: &Path,
        depth: usize,
        budget: &mut u64,
    ) -> Result<String, GitError> {
        let mut hasher = Sha256::new();
        for relative in self.paths.union(&self.unwatched) {
            let content = describe(&root.join(relative), depth, budget)?;
            for part in [relative.as_os_str().as_encoded_bytes(), content.as_bytes()] {
                hasher.update(part);
                hasher.update([0]);
            }
        }
        Ok(format!("sha256:{}", hex(&hasher.finalize())))
    }
}

/// Whether `directory` is the root of a working tree. A link to one is only a link.
fn is_repository(directory: &Path) -> bool {
    !directory.is_symlink() && directory.join(".git").exists()
}

/// What is at `path`, in a form that differs whenever the content does.
fn describe(path: &Path, depth: usize, budget: &mut u64) -> Result<String, GitError> {
    let unreadable = |error| GitError(format!("{} cannot be read: {error}", path.display()));
    let metadata = match fs::symlink_metadata(path) {
        Ok(metadata) => metadata,
        Err(error) => match error.kind() {
            io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => return Ok("absent".into()),
            _ => return Err(unreadable(error)),
        },
    };
    if metadata.is_symlink() {
        let target = fs::read_link(path).map_err(unreadable)?;
        Ok(format!("link {}", target.display()))
    } else if metadata.is_file() {
        *budget = budget.checked_sub(metadata.len()).ok_or_else(|| {
            let gibibytes = MAX_DIGESTED_BYTES >> 30;
            GitError(format!("more than {gibibytes} GiB is uncommitted"))
        })?;
        let content = hash_file(path, metadata.len()).map_err(unreadable)?;
        Ok(format!("file {} {content}", is_executable(&metadata)))
    } else if is_repository(path) {
        let status = GitStatus::read_nested(&Git::new(path)?, depth + 1)?;
        let digest = status.digest_nested(path, depth + 1, budget)?;
        let commit = status.commit.unwrap_or_default();
        Ok(format!("repository {commit} {digest}"))
    } else {
        Ok("other".into())
    }
}

/// Stops at `length`, so that a file that keeps growing cannot hold us up.
fn hash_file(path: &Path, length: u64) -> io::Result<String> {
    let mut file = File::open(path)?.take(length);
    let mut hasher = Sha256::new();
    let mut buffer = vec![0; 64 * 1024];
    loop {
        match file.read(&mut buffer)? {
            0 => return Ok(hex(&hasher.finalize())),
            count => hasher.update(&buffer[..count]),
        }
    }
}

#[cfg(unix)]
fn is_executable(metadata: &Metadata) -> bool {
    std::os::unix::fs::MetadataExt::mode(metadata) & 0o100 != 0
}

#[cfg(windows)]
fn is_executable(_metadata: &Metadata) -> bool {
    false
}

#[cfg(unix)]
pub(super) fn path_from_bytes(bytes: &[u8]) -> PathBuf {
    <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into()
}

/// Git for Windows writes paths in UTF-8.
#[cfg(windows)]
pub(super) fn path_from_bytes(bytes: &[u8]) -> PathBuf {
    String::from_utf8_lossy(bytes).into_owned().into()
}
