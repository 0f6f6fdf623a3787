//! Commands that wake, end or settle something.

use super::line::CommandDraft;
use crate::data::{Activity, ActivityState, Command, Handle, TaskStatus, WorkerState};
use crate::diagnose::Setting;
use crate::diagnose::context::{RuleContext, quote};
use crate::orca::records::MessageRow;
use crate::reconstruct::{AttemptFacts, TaskFacts};

const ENTER_ANSWERS_A_PROMPT: &str =
    "Look at its screen first: at a permission prompt, Enter would answer the prompt.";

impl<'a> AttemptFacts<'a> {
    /// Its terminal, unless it is a chat, is on another server or is known to have gone.
    pub(in crate::diagnose) fn local_terminal(&self) -> Option<&'a Handle> {
        let is_here = self.remote.is_none() && self.row.paired.is_none();
        self.handle()
            .filter(|handle| handle.is_terminal() && is_here && !self.is_known_dead())
    }
}

/// Whether what is typed into its terminal would answer a prompt, or reach a shell.
fn cannot_be_told(activity: Option<&Activity>) -> bool {
    let state = activity.map(|activity| activity.state);
    matches!(
        state,
        Some(ActivityState::Permission | ActivityState::Exited)
    )
}

impl Setting<'_> {
    /// Types a sentence into an agent's terminal, because mail alone does not wake an idle agent.
    pub(in crate::diagnose) fn nudge(
        &self,
        terminal: &Handle,
        sentence: &str,
        note: &str,
    ) -> Command {
        // If the agent has exited, its shell gets the text, and must find nothing to run in it.
        let is_inert = |c: &char| c.is_ascii_alphanumeric() || " _-:.,".contains(*c);
        let sentence: String = sentence.chars().filter(is_inert).collect();
        self.on_terminal("send", terminal)
            .with("--text", &sentence)
            .switch("--enter")
            .warning(ENTER_ANSWERS_A_PROMPT)
            .fix(note)
    }

    /// A chat cannot be opened this way.
    pub(in crate::diagnose) fn open_terminal(
        &self,
        handle: Option<&Handle>,
        note: &str,
    ) -> Option<Command> {
        let terminal = handle.filter(|handle| handle.is_terminal())?;
        Some(self.on_terminal("switch", terminal).fix(note))
    }
}

impl RuleContext<'_> {
    pub(crate) fn open_worker(&self, attempt: &AttemptFacts<'_>, note: &str) -> Option<Command> {
        self.setting.open_terminal(attempt.local_terminal(), note)
    }

    /// A worker's terminal, unless what is typed there would answer a prompt or reach a shell.
    fn terminal_to_type_into<'a>(&self, attempt: &AttemptFacts<'a>) -> Option<&'a Handle> {
        let is_safe = || !cannot_be_told(attempt.activity()) && !self.is_at_prompt(attempt);
        attempt.local_terminal().filter(|_| is_safe())
    }

    pub(crate) fn nudge_worker(
        &self,
        attempt: &AttemptFacts<'_>,
        sentence: &str,
        note: &str,
    ) -> Option<Command> {
        let terminal = self.terminal_to_type_into(attempt)?;
        Some(self.setting.nudge(terminal, sentence, note))
    }

    /// A person's own `check` would take the mail away, so the coordinator has to be asked.
    pub(crate) fn nudge_coordinator(&self, sentence: &str) -> Option<Command> {
        let terminal = self.present_coordinator().filter(Handle::is_terminal)?;
        let note = "Prompts the coordinator to act.";
        (!cannot_be_told(self.coordinator_activity()))
            .then(|| self.setting.nudge(&terminal, sentence, note))
    }

    pub(crate) fn press_enter(&self, attempt: &AttemptFacts<'_>) -> Option<Command> {
        let terminal = self.terminal_to_type_into(attempt)?;
        let line = self.setting.on_terminal("send", terminal).switch("--enter");
        let note = "Presses Enter, if the screen shows the task typed in and not sent.";
        Some(line.warning(ENTER_ANSWERS_A_PROMPT).fix(note))
    }

    /// Mail for a worker, and the nudge that makes it look.
    pub(crate) fn write_to(&self, attempt: &AttemptFacts<'_>) -> Vec<Command> {
        let who = self.who(attempt);
        let terminal = attempt.handle().filter(|_| self.orca_run_id().is_none());
        let mailbox = format!("dispatch:{}", attempt.row.id);
        let send = self
            .orchestration("send")
            .with("--to", terminal.map_or(&mailbox, |handle| handle))
            .with("--subject", "Guidance")
            .ask("--body", "text")
            .sent_by_coordinator(self)
            .fix(format!("Writes to {who}."));
        let note = format!("Then wakes {who}: mail alone does not wake an idle agent.");
        let nudge = self.nudge_worker(attempt, &self.check_your_mail(attempt), &note);
        [send].into_iter().chain(nudge).collect()
    }

    /// What to tell a worker that has mail.
    pub(crate) fn check_your_mail(&self, attempt: &AttemptFacts<'_>) -> String {
        if self.coordinates_a_run(attempt) {
            let id = &attempt.row.id;
            format!(
                "You have mail that your check does not show. Read it with orchestration inbox --terminal dispatch:{id} --full"
            )
        } else {
            "You have mail. Read it with orchestration check, and act on it.".to_owned()
        }
    }

    pub(crate) fn coordinates_a_run(&self, attempt: &AttemptFacts<'_>) -> bool {
        self.relations.delegated.contains_key(&attempt.row.id)
    }

    /// Orca refuses this while a stop is under way.
    pub(crate) fn abandon(&self, attempt: &AttemptFacts<'_>, note: &str) -> Option<Command> {
        let is_possible = self.supervises_workers()
            && attempt.is_active()
            && attempt.worker_state() != Some(&WorkerState::Stopping);
        let warning =
            "The agent's process goes on running, and Orca rejects whatever it reports afterwards.";
        is_possible.then(|| {
            self.on_worker("worker-abandon", attempt)
                .destructive_fix(note, warning)
        })
    }

    /// Only for a worker whose exit is certain. After an unknown start this fails, and leaves the
    /// stop unknown as well.
    pub(crate) fn stop(&self, attempt: &AttemptFacts<'_>) -> Option<Command> {
        let is_possible =
            self.supervises_workers() && attempt.worker_state() != Some(&WorkerState::StartUnknown);
        let warning = "It closes the worker's terminal. A later Orca also stops the helpers that the worker \
started, and theirs, and closes the terminals that it opened.";
        is_possible.then(|| {
            self.on_worker("worker-stop", attempt)
                .destructive_fix("Closes the attempt, for a retry.", warning)
        })
    }

    pub(crate) fn set_status(
        &self,
        task: &TaskFacts<'_>,
        status: &TaskStatus,
        note: &str,
    ) -> Command {
        self.update_task(task, status).choosing(true).fix(note)
    }

    /// Records work as done, unless its report says that it failed. `report` becomes the result.
    pub(crate) fn complete(
        &self,
        task: &TaskFacts<'_>,
        report: Option<&MessageRow>,
    ) -> Option<Command> {
        let is_possible =
            task.row.status != TaskStatus::Completed && !self.is_reported_as_failed(task);
        // Of an accepted report only the subject is at hand, unless its run is on a screen.
        let result = report.map(|report| match report.rejection() {
            Some(_) => quote(report.claim()),
            None => quote(report.heading()),
        });
        let result = result.filter(|result| !result.is_empty());
        let warning = "Check the work first: what waits on the task becomes ready at once.";
        is_possible.then(|| {
            self.update_task(task, &TaskStatus::Completed)
                .with_any("--result", result.as_deref())
                .destructive_fix("Marks the task as completed.", warning)
        })
    }

    pub(super) fn update_task(
        &self,
        task: &TaskFacts<'_>,
        status: &TaskStatus,
    ) -> CommandDraft<'_> {
        self.orchestration("task-update")
            .with("--id", &task.row.id)
            .with("--status", status.as_str())
            .in_run(self)
            .sent_by_coordinator_of_run(self)
    }
}
