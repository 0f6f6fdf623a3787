//! One look at a worktree.

use super::clock;
use super::git::{GitState, Inspection};
use crate::time::Timestamp;

/// What Git showed, and when. A worktree that was not looked for has no time.
#[derive(Clone, Debug)]
pub(super) struct Reading {
    pub(super) state: GitState,
    /// The commit of its branch, if the worktree is gone and the branch is not.
    pub(super) surviving_commit: Option<String>,
    pub(super) at: Option<Timestamp>,
}

impl Reading {
    pub(super) fn take(inspection: &Inspection) -> Self {
        let (at, state) = (Some(clock::now()), inspection.run());
        Self {
            surviving_commit: inspection.surviving_commit(&state),
            state,
            at,
        }
    }
}
