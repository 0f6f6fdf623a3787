//! A branch in its repository, which outlives the worktree that had it checked out.

use std::path::Path;

use super::base::{USUAL_BASES, is_plain_name};
use super::command::Git;
use crate::data::Timestamp;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Branch {
    /// As [`repository_of`] gave it.
    pub(crate) repository: String,
    pub(crate) name: String,
}

/// Where a branch is now.
#[derive(Clone, Debug)]
pub(crate) struct Tip {
    pub(crate) commit: String,
    committed_at: Option<Timestamp>,
    /// The commits before it, as far back as a review can have gone.
    earlier: Vec<String>,
}

impl Tip {
    /// Whether the branch has a commit that someone who reviewed `reference` then did not see.
    pub(crate) fn is_past(&self, reference: &str, reviewed_at: Timestamp) -> bool {
        let names =
            |commit: &String| commit_in(reference).is_some_and(|start| commit.starts_with(&start));
        !names(&self.commit)
            && (self.earlier.iter().any(names) || self.committed_at > Some(reviewed_at))
    }
}

/// The commit that a reference is, or that its range or link ends in.
fn commit_in(reference: &str) -> Option<String> {
    let last = reference.trim().rsplit(['.', '/']).next()?;
    (last.len() >= 7 && last.bytes().all(|byte| byte.is_ascii_hexdigit()))
        .then(|| last.to_lowercase())
}

impl Branch {
    /// The one branch that ends in the commit of `reference`, in the repository around `directory`.
    pub(crate) fn ending_in(reference: &str, directory: &Path) -> Option<Self> {
        let points_at = format!("--points-at={}", commit_in(reference)?);
        let format = "--format=%(refname:lstrip=2)";
        let names = ask(
            directory,
            &["for-each-ref", &points_at, format, "refs/heads"],
        )?;
        // The branch that work was merged into goes on, and that says nothing of the work.
        let own: Vec<_> = names
            .lines()
            .filter(|name| !USUAL_BASES.contains(name))
            .collect();
        let [name] = own[..] else { return None };
        Some(Self {
            repository: repository_of(directory)?,
            name: name.to_owned(),
        })
    }

    /// There is none if it or its repository is gone or cannot be read. A remote's branch of the
    /// same name will not do: it may lack commits that were merged here.
    pub(super) fn tip(&self) -> Option<Tip> {
        let name = Some(&self.name).filter(|name| is_plain_name(name))?;
        let branch = format!("refs/heads/{name}");
        let arguments = ["rev-list", "--timestamp", "--max-count=500", &branch, "--"];
        let listed = ask(Path::new(&self.repository), &arguments)?;
        let mut commits = listed.lines().filter_map(|line| line.split_once(' '));
        let (seconds, commit) = commits.next()?;
        let seconds = seconds.parse().ok();
        Some(Tip {
            commit: commit.to_owned(),
            committed_at: seconds.and_then(Timestamp::from_timestamp_secs),
            earlier: commits.map(|(_, commit)| commit.to_owned()).collect(),
        })
    }
}

/// The Git directory that a worktree shares with the others of its repository.
pub(crate) fn repository_of(worktree: &Path) -> Option<String> {
    let directory = ask(worktree, &["rev-parse", "--git-common-dir"])?;
    let directory = dunce::canonicalize(worktree.join(directory)).ok()?;
    directory.into_os_string().into_string().ok()
}

/// A branch only adds to the evidence, so here a failure is the same as no answer.
fn ask(directory: &Path, arguments: &[&str]) -> Option<String> {
    Git::new(directory).ok()?.answer(arguments).ok()?
}
