//! One attempt with the rows of other tables that belong to it, and what its agent's files say.

use std::sync::Arc;

use chrono::TimeDelta;
use foldhash::HashMap;

use super::RunRelations;
use crate::data::{
    Activity, AgentName, Handle, Participation, Presence, Session, Timestamp, WorkerState, Worktree,
};
use crate::orca::records::*;

/// An agent's files go on recording a call to Orca for a moment after Orca has recorded it.
const RECORDING_DELAY: TimeDelta = TimeDelta::seconds(3);

pub(crate) struct AttemptFacts<'a> {
    pub(crate) position: usize,
    pub(crate) row: &'a AttemptRow,
    pub(crate) task: usize,
    pub(crate) agent: Option<usize>,
    pub(crate) agent_name: Option<AgentName>,
    pub(crate) worker: Option<&'a WorkerRow>,
    pub(crate) terminal: Option<&'a TerminalRow>,
    pub(crate) remote: Option<&'a FederationRow>,
    pub(crate) presence: Option<&'a PresenceRow>,
    pub(crate) evidence: Option<&'a Arc<Participation>>,
    pub(crate) has_saved_output: bool,
    pub(super) worktree: Option<Arc<Worktree>>,
    /// The messages about it, whoever sent them.
    pub(super) messages: Vec<usize>,
    /// The messages to its worker.
    pub(super) received: Vec<usize>,
}

impl<'a> AttemptFacts<'a> {
    pub(crate) fn is_active(&self) -> bool {
        self.row.status.is_active()
    }

    pub(crate) fn start_options(&self) -> Option<&'a StartOptions> {
        self.worker?.start_options.as_ref()
    }

    pub(crate) fn stage(&self) -> Option<&'a str> {
        self.worker?.stage.as_deref()
    }

    /// Whether Orca restarted its lost agent, and gave the attempt the new handle and pane.
    pub(crate) fn was_resumed(&self) -> bool {
        self.stage() == Some("restart_resumed")
    }

    pub(crate) fn worktree_id(&self) -> Option<&'a str> {
        let remote = self
            .remote
            .and_then(|remote| remote.remote_worktree_id.as_deref());
        remote
            .or_else(|| self.worker?.worktree_id.as_deref())
            .filter(|id| !id.is_empty())
    }

    pub(crate) fn project(&self) -> Option<String> {
        self.worktree.as_ref()?.project.clone()
    }

    pub(crate) fn worker_state(&self) -> Option<&'a WorkerState> {
        let paired = || self.row.paired.as_ref()?.worker_state.as_ref();
        self.worker.map(|worker| &worker.state).or_else(paired)
    }

    /// The assignee. A remote worker has none, nor has one that never took its task, but Orca may
    /// have recorded the terminal that it opened.
    pub(crate) fn handle(&self) -> Option<&'a Handle> {
        self.row
            .assignee_handle
            .as_ref()
            .or_else(|| self.remote?.remote_terminal_handle.as_ref())
            .or_else(|| self.worker?.agent_terminal_handle.as_ref())
    }

    /// The handle of its agent, once it has one. A local terminal is none until it takes the task.
    pub(crate) fn agent_handle(&self) -> Option<&'a Handle> {
        self.handle()
            .filter(|_| self.row.assignee_handle.is_some() || self.remote.is_some())
    }

    /// Whether it has been seen to take up work at or after this time.
    pub(crate) fn is_working_since(&self, at: Option<Timestamp>) -> bool {
        let is_later =
            |activity: &Activity| activity.seen_at.checked_sub_signed(RECORDING_DELAY) > at;
        self.presence.is_some_and(|presence| {
            presence.presence == Presence::Working && presence.updated_at >= at
        }) || self
            .activity()
            .is_some_and(|activity| activity.is_busy() && is_later(activity))
    }

    /// Orca's record of the worker's state, unless the worker has been at work since.
    pub(crate) fn presence_if(&self, state: &Presence) -> Option<&'a PresenceRow> {
        self.presence
            .filter(|row| row.presence == *state && !self.is_working_since(row.updated_at))
    }

    /// What its agent's files say.
    pub(crate) fn activity(&self) -> Option<&'a Activity> {
        self.evidence?.activity()
    }

    pub(crate) fn session(&self) -> Option<&'a Session> {
        self.evidence?.session.as_deref()
    }
}

/// An attempt whose task is not among `tasks` is left out.
pub(super) fn attempts_of<'a>(
    rows: &'a Rows,
    relations: &'a RunRelations,
    tasks: &HashMap<&str, usize>,
) -> Vec<AttemptFacts<'a>> {
    fn by_attempt<T: Owned>(rows: &[Arc<T>]) -> HashMap<&str, &T> {
        let owned = rows
            .iter()
            .map(|row| (row.owner_id().unwrap_or_default(), &**row));
        owned.collect()
    }
    let (workers, remotes) = (by_attempt(&rows.workers), by_attempt(&rows.remote_workers));
    let (presence, outputs) = (by_attempt(&rows.presence), by_attempt(&rows.saved_outputs));
    let mut terminals = by_attempt(&rows.terminals);
    for terminal in &rows.terminals {
        for earlier in terminal.prior_owner_dispatch_ids.iter().flatten() {
            terminals.entry(earlier).or_insert(terminal);
        }
    }
    let placed = rows
        .attempts
        .iter()
        .filter_map(|row| Some((row, *tasks.get(row.task_id.as_str())?)));
    placed
        .enumerate()
        .map(|(position, (row, task))| {
            let id = row.id.as_str();
            AttemptFacts {
                position,
                row,
                task,
                agent: None,
                agent_name: None,
                worker: workers.get(id).copied(),
                terminal: terminals.get(id).copied(),
                remote: remotes.get(id).copied(),
                presence: presence.get(id).copied(),
                evidence: relations.evidence.attempts.get(id),
                has_saved_output: outputs.contains_key(id),
                worktree: None,
                messages: Vec::new(),
                received: Vec::new(),
            }
        })
        .collect()
}
