//! What is on record about one task, and whether that allows a look at its worktree.

use super::event::Event;
use super::git::{Branch, GitState, Inspection};
use super::history::ReviewHistory;
use super::store::Records;
use super::task_summary::TaskSummary;
use crate::data::{Host, Liveness, RunSummary};
use crate::engine::Source;

/// Where a task's [`TaskSummary`] was read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ReadFrom {
    Database,
    Archive,
    Demo,
    /// Only the ledger still has the task.
    Ledger,
}

impl ReadFrom {
    pub(super) fn of(source: &Source, run: &RunSummary) -> Self {
        let snapshot = source.snapshot();
        let source = snapshot.source();
        if run.archived || (source.liveness == Liveness::Archived && run.machine.is_none()) {
            Self::Archive
        } else if source.demo {
            Self::Demo
        } else {
            Self::Database
        }
    }
}

/// Orca's account of a task together with the ledger's.
pub(super) struct RecordedTask<'a> {
    pub(super) summary: TaskSummary,
    pub(super) read_from: ReadFrom,
    pub(super) events: &'a [Event],
    pub(super) history: ReviewHistory<'a>,
    /// Where the work is, by Orca's word or else a person's.
    pub(super) host: Option<Host>,
    pub(super) worktree: Option<String>,
}

impl<'a> RecordedTask<'a> {
    pub(super) fn new(mut summary: TaskSummary, read_from: ReadFrom, records: &'a Records) -> Self {
        let mut events = &[][..];
        if let Some(record) = records.get(&summary.task_id) {
            summary.remember(&record.task);
            events = &record.events;
        }
        let history = ReviewHistory::of(events);
        let (host, worktree) = match history.located.filter(|_| summary.can_be_located()) {
            Some(path) => (Some(Host::Local), Some(path.to_owned())),
            None => (summary.host.clone(), summary.worktree.clone()),
        };
        Self {
            summary,
            read_from,
            events,
            history,
            host,
            worktree,
        }
    }

    /// The branch on which a check was run, if it is known where to find it.
    fn branch(&self) -> Option<Branch> {
        self.history.proof?;
        Some(Branch {
            repository: self.summary.repository.clone()?,
            name: self.summary.branch.clone()?,
        })
    }

    /// What to ask Git, if the worktree is known to be on this machine, or else why nothing is.
    pub(super) fn inspection(&self) -> Result<Inspection, GitState> {
        match (&self.host, &self.worktree, self.read_from) {
            (Some(Host::Local) | None, None, _) => Err(GitState::NoWorktree),
            (_, _, ReadFrom::Archive) => Err(GitState::Archived),
            (Some(Host::Local), _, ReadFrom::Demo) => Err(GitState::Simulated),
            (Some(Host::Local), Some(path), _) => Ok(Inspection {
                path: path.clone(),
                base: self.summary.base_branch.clone(),
                with_digest: self.history.proof.is_some(),
                branch: self.branch(),
            }),
            (None, Some(_), _) => Err(GitState::UnknownHost),
            (Some(_), _, _) => Err(GitState::Remote),
        }
    }
}
