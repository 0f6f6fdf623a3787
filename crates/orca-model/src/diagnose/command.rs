//! Command lines for a person to paste. Every value stays one argument, whatever it holds.

use std::fmt::Write as _;

use super::case::Case;
use crate::reconstruct::{AttemptFacts, TaskFacts};
use crate::records::Feature;
use crate::{Command, CommandPurpose, Platform, TaskStatus, excerpt, printable};

const ANYWHERE: &str = "Paste it in any terminal.";

/// A command that is being written.
pub(super) struct Line<'a> {
    case: &'a Case<'a>,
    text: String,
}

impl Line<'_> {
    pub(super) fn with(mut self, flag: &str, value: &str) -> Self {
        // Orca's CLI would take a separate value that starts with dashes for another flag.
        let value = printable(value).replace(['\n', '\t'], " ");
        let platform = self.case.options.platform;
        let _ = if value.starts_with('-') {
            write!(
                self.text,
                " {}",
                quoted(platform, &format!("{flag}={value}"))
            )
        } else {
            write!(self.text, " {flag} {}", quoted(platform, &value))
        };
        self
    }

    fn with_any(self, flag: &str, value: Option<&str>) -> Self {
        match value {
            Some(value) => self.with(flag, value),
            None => self,
        }
    }

    pub(super) fn switch(mut self, flag: &str) -> Self {
        self.text.extend([" ", flag]);
        self
    }

    /// Names the Run, if this Orca has them.
    pub(super) fn in_run(self) -> Self {
        let run = self.case.orca_run_id();
        self.with_any("--run", run)
    }

    pub(super) fn look(self, note: impl AsRef<str>) -> Command {
        self.finish(CommandPurpose::Look, note.as_ref(), ANYWHERE)
    }

    pub(super) fn fix(self, note: impl AsRef<str>) -> Command {
        self.finish(CommandPurpose::Fix, note.as_ref(), ANYWHERE)
    }

    /// For a command that Orca accepts only from whoever is bound to the Run.
    pub(super) fn fix_as_coordinator(self, note: impl AsRef<str>) -> Command {
        let is_unbound = self
            .case
            .records
            .head
            .orca_run
            .as_ref()
            .is_some_and(|run| run.coordinator().is_none());
        let place = match self.case.coordinator() {
            _ if is_unbound => {
                "Paste it in a terminal that has taken the Run over with run-use.".to_owned()
            }
            Some(chat) if chat.session().is_some() => format!(
                "Have the coordinating chat run it ({}).",
                excerpt(&chat, 80)
            ),
            Some(terminal) => format!(
                "Paste it in the coordinator's terminal ({}).",
                excerpt(&terminal, 80)
            ),
            None => "Paste it in the coordinator's terminal.".to_owned(),
        };
        self.finish(CommandPurpose::Fix, note.as_ref(), &place)
    }

    pub(super) fn finish(self, purpose: CommandPurpose, note: &str, place: &str) -> Command {
        Command {
            purpose,
            line: self.text,
            note: format!("{note} {place}"),
        }
    }
}

/// Quotes for a POSIX shell or, on Windows, for PowerShell.
fn quoted(platform: Platform, value: &str) -> String {
    if platform != Platform::Windows {
        return shlex::try_quote(value).unwrap_or_default().into_owned();
    }
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-:".contains(c);
    if value.starts_with(|c: char| c.is_ascii_alphabetic()) && value.chars().all(is_plain) {
        return value.to_owned();
    }
    let mut quoted = String::from("'");
    for c in value.chars() {
        match c {
            // PowerShell takes the typographic single quotes for quotes too.
            '\'' | '‘' | '’' | '‚' | '‛' => quoted.extend([c, c]),
            // Windows PowerShell hands this on unescaped, and the program would split at it.
            '"' => quoted.push('”'),
            _ => quoted.push(c),
        }
    }
    // A final backslash would likewise escape the quote that Windows PowerShell adds.
    if value.ends_with('\\') && value.contains(' ') {
        quoted.push(' ');
    }
    quoted + "'"
}

impl Case<'_> {
    /// The Run that Orca knows the tasks by.
    pub(super) fn orca_run_id(&self) -> Option<&str> {
        let head = &self.records.head;
        let own = (head.kind == crate::RunKind::Run).then_some(&head.id);
        head.orca_run
            .as_ref()
            .map(|run| &run.id)
            .or(own)
            .map(|id| id.as_str())
    }

    fn program(&self, words: &str) -> Line<'_> {
        Line {
            case: self,
            text: format!("{} {words}", self.options.platform.orca_program()),
        }
    }

    pub(super) fn orchestration(&self, verb: &str) -> Line<'_> {
        self.program("orchestration").switch(verb)
    }

    pub(super) fn on_worker(&self, verb: &str, attempt: &AttemptFacts<'_>) -> Line<'_> {
        self.orchestration(verb).with("--dispatch", &attempt.row.id)
    }

    /// Whether this Orca has the `worker-…` commands.
    pub(super) fn supervises_workers(&self) -> bool {
        self.has(Feature::Workers)
    }

    /// The address at which an attempt's worker gets mail.
    pub(super) fn address_of(&self, attempt: &AttemptFacts<'_>) -> String {
        let terminal = attempt.handle().filter(|_| self.orca_run_id().is_none());
        terminal.map_or_else(
            || format!("dispatch:{}", attempt.row.id),
            ToString::to_string,
        )
    }

    pub(super) fn show_worker(&self, attempt: &AttemptFacts<'_>) -> Command {
        if self.supervises_workers() {
            self.on_worker("worker-show", attempt)
                .look("Shows the worker's state, and any prompt that it waits at.")
        } else {
            self.show_dispatch(self.task_of(attempt))
        }
    }

    pub(super) fn show_dispatch(&self, task: &TaskFacts<'_>) -> Command {
        self.orchestration("dispatch-show")
            .with("--task", &task.row.id)
            .look("Shows the task's latest attempt.")
    }

    pub(super) fn read_worker(&self, attempt: &AttemptFacts<'_>) -> Option<Command> {
        let line = if self.supervises_workers() {
            self.on_worker("worker-read", attempt)
        } else {
            self.program("terminal read")
                .with("--terminal", attempt.handle()?)
        };
        Some(
            line.with("--limit", "50")
                .look("Shows the worker's latest output."),
        )
    }

    /// A chat, or a terminal on another server, cannot be opened this way.
    pub(super) fn open_terminal(
        &self,
        handle: Option<&crate::Handle>,
        note: &str,
    ) -> Option<Command> {
        let terminal = handle.filter(|handle| handle.starts_with("term_"))?;
        Some(
            self.program("terminal switch")
                .with("--terminal", terminal)
                .fix(note),
        )
    }

    pub(super) fn abandon(&self, attempt: &AttemptFacts<'_>, note: &str) -> Option<Command> {
        let note = format!("{note} Abandoning stops no process.");
        self.supervises_workers()
            .then(|| self.on_worker("worker-abandon", attempt).fix(note))
    }

    pub(super) fn set_status(
        &self,
        task: &TaskFacts<'_>,
        status: &TaskStatus,
        note: &str,
    ) -> Command {
        let line = self.orchestration("task-update").with("--id", &task.row.id);
        line.with("--status", status.as_str())
            .in_run()
            .fix_as_coordinator(note)
    }

    /// What gets a task going, whether it is new or its last attempt failed.
    pub(super) fn start(&self, task: &TaskFacts<'_>) -> Vec<Command> {
        let last = self.attempts_at(task).next_back();
        let is_ready = task.row.status == TaskStatus::Ready;
        // Orca refuses `--retry-of` for a ready task, and for an attempt that it did not supervise.
        let retried =
            last.filter(|last| !is_ready && last.worker.is_some() && last.row.status.is_failure());
        let reopen = (!is_ready && retried.is_none()).then(|| {
            self.set_status(
                task,
                &TaskStatus::Ready,
                "First makes the task ready again.",
            )
        });
        let line = if self.supervises_workers() {
            // A retry inherits nothing, so the earlier choices are repeated.
            let options = last.and_then(AttemptFacts::start_options);
            let worktree = last
                .and_then(|last| last.worker?.worktree_id.as_ref())
                .map(|id| format!("id:{id}"));
            let worktree = worktree.as_deref().or_else(|| options?.worktree.as_deref());
            (self
                .orchestration("worker-start")
                .with("--task", &task.row.id))
            .with_any("--on", options.and_then(|it| it.server_name.as_deref()))
            .with("--worktree", worktree.unwrap_or("<worktree>"))
            .with(
                "--agent",
                options
                    .and_then(|it| it.agent.as_deref())
                    .unwrap_or("<agent>"),
            )
            .with_any("--model", options.and_then(|it| it.model.as_deref()))
            .with_any("--retry-of", retried.map(|attempt| attempt.row.id.as_str()))
        } else {
            self.orchestration("dispatch")
                .with("--task", &task.row.id)
                .with("--to", "<terminal>")
                .switch("--inject")
        };
        let start =
            line.fix_as_coordinator(format!("Starts a worker on {}.", super::case::title(task)));
        reopen.into_iter().chain([start]).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn powershell_sees_one_literal_string() {
        for (value, expected) in [
            ("dispatch:ctx_1a", "dispatch:ctx_1a"),
            ("1kb", "'1kb'"),
            ("", "''"),
            ("it's ’$(calc)’; `n", "'it''s ’’$(calc)’’; `n'"),
            (r#"a" --run "b"#, "'a” --run ”b'"),
            (r"C:\my dir\", r"'C:\my dir\ '"),
        ] {
            assert_eq!(quoted(Platform::Windows, value), expected);
        }
    }
}
