//! How a checkout stands to the branch that it is meant to be merged into.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::Checkout;
use super::command::{Git, GitError, records};
use super::status::path_from_bytes;

/// Tried in turn when the worker names no base, or one that no longer exists.
pub(super) const USUAL_BASES: [&str; 3] = ["origin/HEAD", "main", "master"];

/// How a reflog entry begins when the branch gained a commit of its own.
const OWN_WORK: [&str; 4] = ["commit", "cherry-pick", "revert", "am:"];

/// How a reflog entry begins when the branch was started, or started over.
const FRESH_START: [&str; 2] = ["branch:", "reset:"];

/// Adds to a checkout what it has that its base lacks. It stays as it is if there is no base, or
/// the two share no history.
pub(super) fn compare(
    git: &Git<'_>,
    checkout: &mut Checkout,
    requested_base: Option<&str>,
) -> Result<(), GitError> {
    let diff = &mut checkout.diff;
    let Some(commit) = &diff.commit else {
        return Ok(());
    };
    let Some((base, base_commit)) = find_base(git, requested_base)? else {
        return Ok(());
    };
    let Some(fork_point) = git.answer(&["merge-base", commit, &base_commit])? else {
        return Ok(());
    };
    if fork_point == *commit {
        // A branch on which nothing was ever done is contained in its base too.
        if let Some(branch) = checkout.branch.as_ref().filter(|branch| **branch != base) {
            checkout.merged = has_own_commits(git, branch)?;
        }
        (diff.commits_ahead, diff.files_committed) = (Some(0), Some(0));
    } else {
        let range = format!("{base_commit}..{commit}");
        let count = git.answer(&["rev-list", "--count", &range, "--"])?;
        let count = count.and_then(|count| count.parse().ok());
        let count = count.ok_or_else(|| GitError("git did not count the commits".to_owned()))?;
        // A squash or a rebase leaves the commits behind, but the base has every file as they do.
        let changed = differing_files(git, &fork_point, commit)?;
        checkout.merged = !changed.is_empty()
            && fork_point != base_commit
            && changed.is_disjoint(&differing_files(git, commit, &base_commit)?);
        (diff.commits_ahead, diff.files_committed) = (Some(count), Some(changed.len()));
        checkout.changed.extend(changed);
    }
    (diff.base, diff.base_commit) = (Some(base), Some(fork_point));
    Ok(())
}

/// The first base that exists, by name and commit.
fn find_base(git: &Git<'_>, requested: Option<&str>) -> Result<Option<(String, String)>, GitError> {
    let mut names = Vec::new();
    if let Some(name) = requested.filter(|name| is_plain_name(name)) {
        names.extend([name.to_owned(), format!("origin/{name}")]);
    }
    for name in names.into_iter().chain(USUAL_BASES.map(String::from)) {
        let revision = format!("{name}^{{commit}}");
        if let Some(commit) = git.answer(&["rev-parse", "--verify", "--quiet", &revision])? {
            return Ok(Some((name, commit)));
        }
    }
    Ok(None)
}

/// An agent chose the name, so it must not pass for an option or a revision expression. `HEAD`
/// meant another worktree's.
pub(super) fn is_plain_name(name: &str) -> bool {
    let special = |c: char| c.is_control() || " ~^:?*[\\{".contains(c);
    !(matches!(name, "" | "HEAD" | "@")
        || name.starts_with('-')
        || name.contains("..")
        || name.contains(special))
}

fn has_own_commits(git: &Git<'_>, branch: &str) -> Result<bool, GitError> {
    let reflog = git.output(&[
        "log",
        "--walk-reflogs",
        "--no-show-signature",
        "--no-patch",
        "--format=%gs",
        &format!("refs/heads/{branch}"),
        "--",
    ])?;
    let starts_with = |entry: &str, any: &[&str]| any.iter().any(|start| entry.starts_with(start));
    Ok(String::from_utf8_lossy(&reflog)
        .lines()
        .take_while(|entry| !starts_with(entry, &FRESH_START))
        .any(|entry| starts_with(entry, &OWN_WORK)))
}

fn differing_files(git: &Git<'_>, from: &str, to: &str) -> Result<BTreeSet<PathBuf>, GitError> {
    let names = git.output(&["diff-tree", "-r", "-z", "--name-only", from, to, "--"])?;
    Ok(records(&names).map(path_from_bytes).collect())
}
