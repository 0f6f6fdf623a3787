//! Starting a worker, and knowing when not to.

use super::line::CommandDraft;
use crate::data::{Command, Finding, TaskStatus, WorkerState};
use crate::diagnose::context::{RuleContext, quote, title};
use crate::orca::records::StartOptions;
use crate::reconstruct::{AttemptFacts, TaskFacts};

/// What Orca allows a start unless it is told otherwise.
const DEFAULT_TIMEOUT_MS: u32 = 60_000;

/// How often one task's start may fail alike, and how many attempts may fail in any way, or starts
/// of different tasks alike, before another try is not worth offering.
const SAME_START_FAILURES: usize = 2;
const FAILURES: usize = 3;

impl Finding {
    /// Adds what gets a task going, or else the reason why nothing should be started. If the task
    /// has an active attempt, the commands before these must end it.
    pub(in crate::diagnose) fn with_start(
        self,
        cx: &RuleContext<'_>,
        task: &TaskFacts<'_>,
    ) -> Self {
        match cx.reason_not_to_start(task) {
            Some(reason) => self.detail(reason),
            None => self.detail_of_gate(task).with_commands(cx.start(task)),
        }
    }

    pub(in crate::diagnose) fn detail_of_gate(self, task: &TaskFacts<'_>) -> Self {
        self.detail_if(gate_answer(task))
    }
}

/// Any answer to a gate makes its task ready, even one that meant it should not run.
fn gate_answer(task: &TaskFacts<'_>) -> Option<String> {
    let (gate, answer) = task.last_gate_answer()?;
    Some(format!(
        "The gate on {} (“{}”) was answered “{}”. Orca makes a task ready whatever the answer.",
        title(task),
        quote(&gate.question),
        quote(answer)
    ))
}

impl RuleContext<'_> {
    fn reason_not_to_start(&self, task: &TaskFacts<'_>) -> Option<String> {
        let mut attempts = self.attempts_at(task);
        if let Some(working) = attempts.find(|attempt| self.is_still_working(attempt)) {
            let who = self.who(working);
            return Some(format!(
                "Do not retry: {who} is still at work, and a second agent would work over it."
            ));
        }
        let last = self.last_attempt(task);
        let rejected = last.and_then(|last| self.rejected_report(last));
        let reason = if last.is_some_and(|last| self.missing_report(last).is_some()) {
            "Do not retry: its last message never reached Orca, and the work may be done."
        } else if task.has_pending_gate() {
            "A gate has to be resolved before the task can start again."
        } else if rejected.is_some_and(|report| !report.claims_failure()) {
            "Do not retry before you have checked the work: it may be done."
        } else {
            let history = self.repeated_failure(task, last?)?;
            &format!("{history}, so another try would most likely fail too. Find the cause first.")
        };
        Some(reason.to_owned())
    }

    fn repeated_failure(&self, task: &TaskFacts<'_>, last: &AttemptFacts<'_>) -> Option<String> {
        let agent = |attempt: &AttemptFacts<'_>| attempt.start_options()?.agent.clone();
        let is_alike = |other: &&AttemptFacts<'_>| {
            other.failed_to_start() && other.stage() == last.stage() && agent(other) == agent(last)
        };
        let is_unreported_failure =
            |other: &&AttemptFacts<'_>| other.row.status.is_failure() && !self.has_reported(other);
        let newest_first = || self.attempts_at(task).rev();
        let same_starts = newest_first().take_while(is_alike).count();
        let failures = newest_first().take_while(is_unreported_failure).count();
        let latest_in_run = self.attempts.iter().rev().take(FAILURES);
        let in_the_run = latest_in_run.take_while(is_alike).count();
        if same_starts >= SAME_START_FAILURES {
            Some(format!(
                "The same start has failed {same_starts} times in a row"
            ))
        } else if failures >= FAILURES {
            Some(format!(
                "The last {failures} attempts all ended without a report"
            ))
        } else {
            (same_starts > 0 && in_the_run >= FAILURES)
                .then(|| "The latest starts in this run have all failed in the same way".to_owned())
        }
    }

    fn start(&self, task: &TaskFacts<'_>) -> Vec<Command> {
        let last = self.last_attempt(task);
        // Orca takes `--retry-of` only for a failed or blocked task whose supervised worker has ended.
        let retried = last.filter(|last| {
            use WorkerState::{Abandoned, Failed, Stopped};
            let has_ended = matches!(last.worker_state(), Some(Failed | Stopped | Abandoned))
                && matches!(task.row.status, TaskStatus::Failed | TaskStatus::Blocked);
            last.worker.is_some() && (has_ended || last.is_active())
        });
        let reopen = (task.row.status != TaskStatus::Ready && retried.is_none()).then(|| {
            self.update_task(task, &TaskStatus::Ready)
                .fix("Makes the task ready again.")
        });
        let line = if self.supervises_workers() {
            let line = self
                .orchestration("worker-start")
                .with("--task", &task.row.id);
            self.as_before(line, last)
                .with_any("--retry-of", retried.map(|attempt| attempt.row.id.as_str()))
        } else {
            let line = self.orchestration("dispatch").with("--task", &task.row.id);
            line.ask("--to", "terminal").switch("--inject")
        };
        let answer = gate_answer(task);
        let line = line
            .sent_by_coordinator(self)
            .choosing(answer.is_some())
            .warning_if(answer.as_deref());
        let note = match reopen {
            Some(_) => format!("Then starts a worker on {}.", title(task)),
            None => format!("Starts a worker on {}.", title(task)),
        };
        let start = match last.filter(|last| last.may_still_run()) {
            Some(last) if last.is_setting_up() => line
                .choosing(true)
                .warning("Wait until the setup script has finished.")
                .fix(note),
            Some(_) => line.destructive_fix(
                note,
                "The earlier agent may still be running, and two would undo each other's work. \
                 Look first.",
            ),
            None if last.is_some_and(AttemptFacts::failed_to_start) => line
                .warning("It repeats the start that failed, so put the cause right first.")
                .fix(note),
            None => line.fix(note),
        };
        reopen.into_iter().chain([start]).collect()
    }

    /// A retry inherits nothing, so it has to repeat everything that the earlier start asked for.
    fn as_before<'l>(
        &self,
        line: CommandDraft<'l>,
        last: Option<&AttemptFacts<'_>>,
    ) -> CommandDraft<'l> {
        let unknown = StartOptions::default();
        let asked = last
            .and_then(AttemptFacts::start_options)
            .unwrap_or(&unknown);
        let line = line.with_any("--on", asked.on.as_deref().or(asked.server_name.as_deref()));

        let existing = last.and_then(AttemptFacts::worktree_id);
        let existing = existing.or(asked.resolved_worktree_id.as_deref());
        let line = match (existing, &asked.worktree) {
            // The earlier work is there, and Orca refuses the flags that create a worktree.
            (Some(id), _) => line.with("--worktree", &format!("id:{id}")),
            (None, Some(new)) if new.starts_with("new-") => line
                .with("--worktree", new)
                .with_or_ask("--name", asked.name.as_deref(), "name")
                .with_any("--repo", asked.repo.as_deref())
                .with_any("--base-branch", asked.base_branch.as_deref())
                .with_any("--setup", asked.setup.as_deref()),
            (None, selector) => line.with_or_ask("--worktree", selector.as_deref(), "worktree"),
        };

        let may_be_open = last.is_some_and(|attempt| !attempt.is_known_dead());
        let reused = asked.terminal.as_deref().filter(|_| may_be_open);
        // A terminal that was reused and has gone had the agent that it was first started with.
        let earlier = last
            .into_iter()
            .flat_map(|attempt| self.attempts_by_same_agent(attempt));
        let mut launches = [asked]
            .into_iter()
            .chain(earlier.filter_map(AttemptFacts::start_options));
        let line = match (reused, launches.find(|launch| launch.agent.is_some())) {
            (Some(terminal), _) => line.with("--terminal", terminal),
            (None, Some(launch)) => line
                .with_any("--agent", launch.agent.as_deref())
                .with_any("--model", launch.model.as_deref())
                .with_any("--effort", launch.effort.as_deref()),
            (None, None) => line.ask("--agent", "agent"),
        };
        match asked.timeout_ms {
            None | Some(DEFAULT_TIMEOUT_MS) => line,
            Some(timeout) => line.with("--timeout-ms", &timeout.to_string()),
        }
    }
}

impl AttemptFacts<'_> {
    /// Whether Orca gave up on it with its terminal still open.
    pub(in crate::diagnose) fn may_still_run(&self) -> bool {
        (self.was_abandoned() || self.failed_to_start())
            && self.handle().is_some()
            && !self.is_known_dead()
    }
}
