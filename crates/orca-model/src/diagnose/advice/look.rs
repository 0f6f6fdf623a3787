//! Commands that only read.

use crate::data::{Command, Handle, WorkerState};
use crate::diagnose::context::RuleContext;
use crate::orca::records::Feature;
use crate::reconstruct::{AttemptFacts, TaskFacts};

impl RuleContext<'_> {
    /// Whether this Orca has the `worker-…` commands.
    pub(super) fn supervises_workers(&self) -> bool {
        self.has(Feature::Workers)
    }

    pub(crate) fn show_worker(&self, attempt: &AttemptFacts<'_>) -> Command {
        if !self.supervises_workers() {
            return self.show_dispatch(self.task_of(attempt));
        }
        let line = self.on_worker("worker-show", attempt);
        match attempt.worker_state() {
            Some(WorkerState::Starting | WorkerState::Stopping) => line.choosing(true).fix(
                "Shows the worker's state. If Orca has restarted meanwhile, this also writes: it \
                 marks the outcome as unknown and blocks the task.",
            ),
            _ => line.look(
                "Shows the worker's state and any prompt. It calls a crashed agent live while its \
                 shell remains, and after a restart of Orca it writes to a worker that was still \
                 starting or stopping.",
            ),
        }
    }

    pub(crate) fn show_dispatch(&self, task: &TaskFacts<'_>) -> Command {
        self.orchestration("dispatch-show")
            .with("--task", &task.row.id)
            .look("Shows the task's latest attempt.")
    }

    /// There is nothing to read if it never got a terminal, or if that has gone unsaved.
    pub(crate) fn read_worker(&self, attempt: &AttemptFacts<'_>) -> Option<Command> {
        let has_output = !attempt.is_known_dead() || attempt.has_saved_output;
        let handle = attempt.handle().filter(|_| has_output)?;
        let is_supervised = self.supervises_workers() && attempt.row.assignee_handle.is_some();
        let line = if is_supervised || attempt.remote.is_some() {
            self.on_worker("worker-read", attempt)
        } else {
            self.setting.on_terminal("read", handle)
        };
        let note = "Shows the worker's latest output.";
        Some(line.with("--limit", "50").look(note))
    }

    /// What is on the worker's screen, which its transcript does not have.
    pub(crate) fn read_screen(&self, attempt: &AttemptFacts<'_>) -> Option<Command> {
        let terminal = attempt.local_terminal()?;
        let line = if !self.supervises_workers() {
            self.setting.on_terminal("read", terminal)
        } else if self.has(Feature::Lineage) {
            self.setting
                .on_terminal("read", terminal)
                .switch("--screen")
        } else {
            self.on_worker("worker-read", attempt)
                .with("--source", "terminal")
        };
        Some(line.look("Shows what is on the worker's screen."))
    }

    /// Unlike `check`, this does not take the mail from its owner.
    pub(crate) fn show_inbox(&self, mailbox: &Handle) -> Command {
        self.orchestration("inbox")
            .with("--terminal", mailbox)
            .switch("--full")
            .look("Shows the mail, and marks nothing as read.")
    }
}
