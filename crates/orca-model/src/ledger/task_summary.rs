//! What Orca says about a task. A copy is stored with each change, so that it outlives the Run.

use std::iter;

use serde::{Deserialize, Serialize};

use crate::data::{
    AgentState, Attempt, AttemptId, Host, Outcome, Run, RunDetail, RunId, RunSummary, Task, TaskId,
    TaskStatus, Timestamp, WorkerState,
};
use crate::ledger::discrepancy::TranscriptEvidence;
use crate::system::text::prose_excerpt;

/// How much of a spec or a report is kept.
const EXCERPT_CHARACTERS: usize = 280;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct TaskSummary {
    pub(super) task_id: TaskId,
    pub(super) run_id: RunId,
    pub(super) run_label: String,
    pub(super) title: String,
    pub(super) expected_output: String,
    pub(super) status: TaskStatus,
    pub(super) progress: AgentProgress,
    pub(super) attempt_id: Option<AttemptId>,
    pub(super) host: Option<Host>,
    pub(super) worktree: Option<String>,
    pub(super) base_branch: Option<String>,
    /// Orca stores no branch. This is the one that Git showed last.
    pub(super) branch: Option<String>,
    /// The Git directory in which that branch outlives the worktree. See `repositories.rs`.
    #[serde(skip)]
    pub(super) repository: Option<String>,
    pub(super) report: Option<AgentReport>,
    #[serde(skip)]
    pub(super) transcript: TranscriptEvidence,
    pub(super) observed_at: Option<Timestamp>,
}

/// How far the agent got, by Orca's account.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum AgentProgress {
    NotStarted,
    Working,
    LostContact,
    /// The attempt crashed or was stopped, and left no result.
    Interrupted,
    /// The task is completed, or its agent reported that it failed.
    Finished,
}

/// What an agent says of its own work.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct AgentReport {
    /// Success or failure, where Orca asks for one.
    pub outcome: Option<Outcome>,
    /// The start of its summary, as one line.
    pub summary: String,
    /// How many files it says it changed.
    pub file_count: usize,
}

impl TaskSummary {
    pub(super) fn of(detail: &RunDetail, task: &Task) -> Self {
        let attempt = task.attempt();
        let text = detail.text(&task.id);
        // A task that was reopened can still carry the result of an earlier attempt.
        let report = text.and_then(|text| text.report.as_ref());
        let report = report.filter(|_| task.status.is_finished());
        let attempt_times = attempt.into_iter().flat_map(|attempt| {
            let last_seen = attempt.last_seen.map(|seen| seen.at);
            [attempt.dispatched_at, attempt.ended_at, last_seen]
        });
        Self {
            task_id: task.id.clone(),
            run_id: task.run_id.clone(),
            run_label: detail.run.summary.label.clone(),
            title: task.title.clone(),
            expected_output: expected_output(text.map_or("", |text| &text.spec), &task.title),
            status: task.status.clone(),
            progress: AgentProgress::of(&detail.run, task, report.is_some()),
            attempt_id: attempt.map(|attempt| attempt.id.clone()),
            host: host(&detail.run.summary, attempt),
            worktree: attempt.and_then(|attempt| attempt.worktree.as_ref()?.path.clone()),
            base_branch: attempt.and_then(|attempt| attempt.base_branch.clone()),
            branch: None,
            repository: None,
            transcript: TranscriptEvidence::of(&detail.run, task, report),
            report: report.map(|report| AgentReport {
                outcome: report.outcome.clone(),
                summary: prose_excerpt(&report.summary, EXCERPT_CHARACTERS),
                file_count: report.files.len(),
            }),
            observed_at: attempt_times.chain([task.completed_at]).flatten().max(),
        }
    }

    /// Adds what only the stored copy still knows. Orca prunes a Run a table at a time, and where
    /// an attempt ran is the first thing to go.
    pub(super) fn remember(&mut self, stored: &Self) {
        if self.attempt_id.is_none() || self.attempt_id == stored.attempt_id {
            self.attempt_id.clone_from(&stored.attempt_id);
            self.host = self.host.take().or_else(|| stored.host.clone());
            self.worktree = self.worktree.take().or_else(|| stored.worktree.clone());
            self.base_branch = self.base_branch.take().or(stored.base_branch.clone());
        }
        if (&self.host, &self.worktree) == (&stored.host, &stored.worktree) {
            self.branch.clone_from(&stored.branch);
            self.repository.clone_from(&stored.repository);
        }
    }

    /// Whether Orca left it open where the work is, so that a person may say.
    pub(super) fn can_be_located(&self) -> bool {
        match self.host {
            None => true,
            Some(Host::Local) => self.worktree.is_none(),
            Some(_) => false,
        }
    }
}

impl AgentProgress {
    fn of(run: &Run, task: &Task, has_report: bool) -> Self {
        if task.status == TaskStatus::Completed || has_report {
            return Self::Finished;
        }
        match task.attempt() {
            None => Self::NotStarted,
            Some(attempt) if lost_contact(run, attempt) => Self::LostContact,
            Some(attempt) if attempt.status.is_active() && !task.status.is_finished() => {
                Self::Working
            }
            Some(_) => Self::Interrupted,
        }
    }
}

/// Where the work is as seen from here. What is local to a remote Orca is not local to us, and
/// storing it so keeps its paths from being opened here even after the Run is gone.
fn host(run: &RunSummary, attempt: Option<&Attempt>) -> Option<Host> {
    match attempt.and_then(|attempt| attempt.host.clone()) {
        None | Some(Host::Local) if run.is_remote => {
            Some(Host::Ssh(run.machine.clone().unwrap_or_default()))
        }
        host => host,
    }
}

/// The opening prose of a spec, without a first line that only repeats the title. Sections and code
/// make no sense on one line.
fn expected_output(spec: &str, title: &str) -> String {
    let bare = |line| str::trim_matches(line, ['#', ' ', '.']);
    let is_structure = |line: &&str| line.starts_with('#') || line.starts_with("```");
    let lines = spec.lines().map(str::trim).filter(|line| !line.is_empty());
    let mut lines = lines
        .skip_while(|line| is_structure(line) || bare(line) == bare(title))
        .peekable();
    let mut prose: Vec<_> = iter::from_fn(|| lines.next_if(|line| !is_structure(line))).collect();
    prose.extend(lines.next().map(|_| "…"));
    if prose.is_empty() {
        prose_excerpt(spec, EXCERPT_CHARACTERS)
    } else {
        prose_excerpt(&prose.join(" "), EXCERPT_CHARACTERS)
    }
}

/// Whether the agent may be alive or dead, and its work done or not.
fn lost_contact(run: &Run, attempt: &Attempt) -> bool {
    let agent = attempt.agent.as_ref().and_then(|name| run.agent(name));
    let unheard = |state| matches!(state, AgentState::Quiet | AgentState::Unknown);
    matches!(
        attempt.worker_state,
        Some(WorkerState::StartUnknown | WorkerState::StopUnknown | WorkerState::Abandoned)
    ) || attempt.stage.as_deref() == Some("terminal_missing")
        || attempt.termination_reason.as_deref() == Some("unknown")
        || (attempt.status.is_active() && agent.is_some_and(|agent| unheard(agent.state)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_expected_output_is_the_opening_prose() {
        for (spec, expected) in [
            ("Fix it", "Fix it"),
            ("Fix it.\r\nKeep the API.\r\n", "Keep the API."),
            (
                "# Goal\n\nMake it\nfast.\n\n## Files\n- a.rs",
                "Make it fast. …",
            ),
            ("Fix it. Then test it.", "Fix it. Then test it."),
            ("", ""),
        ] {
            assert_eq!(expected_output(spec, "Fix it"), expected);
        }
    }
}
