//! A branch in its repository, which outlives the worktree that had it checked out.

use std::path::Path;

use super::base::is_plain_name;
use super::command::Git;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(in crate::ledger) struct Branch {
    /// As [`repository_of`] gave it.
    pub(in crate::ledger) repository: String,
    pub(in crate::ledger) name: String,
}

impl Branch {
    /// Its commit now, unless it or its repository is gone or cannot be read. A remote's branch of
    /// the same name will not do: it may lack commits that were merged here.
    pub(super) fn commit(&self) -> Option<String> {
        let name = Some(&self.name).filter(|name| is_plain_name(name))?;
        let git = Git::new(Path::new(&self.repository)).ok()?;
        let revision = format!("refs/heads/{name}^{{commit}}");
        git.answer(&["rev-parse", "--verify", "--quiet", &revision])
            .ok()?
    }
}

/// The Git directory that a worktree shares with the others of its repository.
pub(in crate::ledger) fn repository_of(worktree: &Path) -> Option<String> {
    let git = Git::new(worktree).ok()?;
    let directory = git.answer(&["rev-parse", "--git-common-dir"]).ok()??;
    let directory = dunce::canonicalize(worktree.join(directory)).ok()?;
    directory.into_os_string().into_string().ok()
}
