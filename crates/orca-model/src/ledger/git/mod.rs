//! What Git shows of a worktree. It is only ever read.

mod base;
mod branch;
mod command;

mod status;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fmt, io};

use serde::{Deserialize, Serialize};

pub(super) use self::branch::{Branch, Tip, repository_of};
use self::command::{Git, GitError};
pub use self::status::FileCounts;
use self::status::GitStatus;
use crate::data::{Timestamp, time};
use crate::system::text::count;

/// What Git shows of a task's worktree, or why it shows nothing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "status", content = "detail", rename_all = "snake_case")]
#[non_exhaustive]
pub enum GitState {
    /// The worktree was read.
    Read(Box<Checkout>),
    /// Reading it failed, for this reason.
    Unreadable(String),
    /// This machine has nothing at that path.
    Gone,
    /// The directory is not the root of a Git working tree.
    NotARepository,
    /// The worktree is on another host, so its path means nothing here.
    Remote,
    /// Orca did not record the host, so the path may be another machine's.
    UnknownHost,
    /// Orca did not record a worktree.
    NoWorktree,
    /// The run comes from an archive, which may have been made anywhere.
    Archived,
    /// The run is part of the demo, whose worktrees do not exist.
    Simulated,
}

impl GitState {
    /// The checkout, if it was read.
    pub fn checkout(&self) -> Option<&Checkout> {
        match self {
            Self::Read(checkout) => Some(checkout),
            _ => None,
        }
    }

    /// Whether there is no tree here to run a check in, so that an attestation must stand in.
    pub(super) fn is_out_of_reach(&self) -> bool {
        !matches!(self, Self::Read(_) | Self::Unreadable(_))
    }
}

impl fmt::Display for GitState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Read(checkout) => return checkout.fmt(f),
            Self::Unreadable(reason) => return write!(f, "Git could not be read ({reason})"),
            Self::Gone => "the worktree is gone from this machine",
            Self::NotARepository => "the directory is not a Git worktree",
            Self::Remote => "the worktree is remote and cannot be inspected from here",
            Self::UnknownHost => "a path with no recorded host is not inspected",
            Self::NoWorktree => "no worktree is recorded",
            Self::Archived => "worktrees in an archive are not inspected",
            Self::Simulated => "the demo has no real worktrees",
        })
    }
}

/// A worktree as it is now.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Checkout {
    /// The branch, unless `HEAD` is detached.
    pub branch: Option<String>,
    /// Whether the base has its commits or, after a squash, every file as they left it.
    pub merged: bool,
    /// Its commit and changes.
    pub diff: DiffReference,
    /// The files that are uncommitted or differ from the base, relative to the worktree.
    #[serde(skip)]
    pub(super) changed: BTreeSet<PathBuf>,
}

impl fmt::Display for Checkout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let diff = &self.diff;
        match (&diff.base, diff.commits_ahead) {
            _ if diff.commit.is_none() => write!(f, "no commits yet"),
            (Some(base), Some(0)) if self.merged => write!(f, "merged into {base}"),
            (Some(base), _) if self.merged => write!(f, "merged into {base} as other commits"),
            (Some(base), Some(0)) => write!(f, "no commits ahead of {base}"),
            (Some(base), Some(ahead)) => {
                let files = count(diff.files_committed.unwrap_or(0), "file");
                let commits = count(ahead, "commit");
                write!(f, "{commits} ahead of {base} ({files}), not merged")
            }
            _ => write!(f, "no base branch to compare with"),
        }?;
        write!(f, "; {}", diff.uncommitted)
    }
}

/// Identifies the content of a worktree without holding any of it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct DiffReference {
    /// The branch that the work is compared with.
    pub base: Option<String>,
    /// The last commit that it shares with that branch.
    pub base_commit: Option<String>,
    /// The commit that is checked out. A new repository has none.
    pub commit: Option<String>,
    /// How many commits the base lacks.
    pub commits_ahead: Option<usize>,
    /// How many files those commits change.
    pub files_committed: Option<usize>,
    /// What differs from the commit.
    pub uncommitted: FileCounts,
    /// A digest of that uncommitted content. A review takes one only if it has another to compare.
    pub digest: Option<String>,
}

impl DiffReference {
    /// Whether both describe the same content. The base may have moved in between.
    pub(super) fn same_tree(&self, other: &Self) -> bool {
        self.digest.is_some() && self.digest == other.digest && self.commit == other.commit
    }

    /// Whether it describes this commit with nothing added.
    pub(super) fn is_commit(&self, commit: &str) -> bool {
        self.commit.as_deref() == Some(commit) && self.uncommitted.total() == 0
    }
}

impl fmt::Display for DiffReference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.10}", self.commit.as_deref().unwrap_or("no commit"))?;
        match self.uncommitted.total() {
            0 => Ok(()),
            files => write!(f, " with {}", count(files, "uncommitted file")),
        }
    }
}

/// A worktree on this machine, and how closely to look at it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Inspection {
    pub(super) path: String,
    pub(super) base: Option<String>,
    /// Whether to read the uncommitted files, which only a comparison with a check needs.
    pub(super) with_digest: bool,
    /// What to compare a check with if the worktree has been removed.
    pub(super) branch: Option<Branch>,
}

/// What Git showed, and when. A worktree that was not looked for has no time.
#[derive(Clone, Debug)]
pub(super) struct Reading {
    pub(super) state: GitState,
    /// Its branch, if the worktree is gone and the branch is not.
    pub(super) survivor: Option<Tip>,
    pub(super) at: Option<Timestamp>,
}

impl Inspection {
    pub(super) fn take_reading(&self) -> Reading {
        let (at, state) = (Some(time::now()), self.run());
        let is_removed = matches!(state, GitState::Gone | GitState::NotARepository);
        let branch = self.branch.as_ref().filter(|_| is_removed);
        Reading {
            survivor: branch.and_then(Branch::tip),
            state,
            at,
        }
    }

    pub(super) fn run(&self) -> GitState {
        let path = Path::new(&self.path);
        // A path in another platform's spelling would be looked up in the working directory.
        if !path.is_absolute() {
            return GitState::Gone;
        }
        match dunce::canonicalize(path) {
            Ok(root) if !root.join(".git").exists() => GitState::NotARepository,
            Ok(root) => self
                .read(&root)
                .unwrap_or_else(|error| GitState::Unreadable(error.0)),
            Err(error) => match error.kind() {
                io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => GitState::Gone,
                _ => GitState::Unreadable(error.to_string()),
            },
        }
    }

    fn read(&self, root: &Path) -> Result<GitState, GitError> {
        let git = Git::new(root)?;
        // Given a broken `.git`, Git goes on to the repository around it.
        let top = git.answer(&["rev-parse", "--show-toplevel"])?;
        if top.and_then(|top| dunce::canonicalize(top).ok()).as_deref() != Some(root) {
            return Ok(GitState::NotARepository);
        }
        let status = GitStatus::read(&git)?;
        let digest = self.with_digest.then(|| status.digest(root)).transpose()?;
        let mut checkout = Checkout {
            branch: status.branch,
            merged: false,
            diff: DiffReference {
                commit: status.commit,
                uncommitted: status.counts,
                digest,
                ..DiffReference::default()
            },
            changed: status.paths,
        };
        base::compare(&git, &mut checkout, self.base.as_deref())?;
        Ok(GitState::Read(Box::new(checkout)))
    }
}
