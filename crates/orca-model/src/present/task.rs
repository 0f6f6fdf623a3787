//! A task's result, and the tasks that it names.

use super::label::{Label, Tone};
use crate::data::{Report, RunDetail, Task};
use crate::id::TaskId;
use crate::views::TaskRow;
use crate::vocabulary::{Outcome, TaskStatus};

/// What a task's result says, and whether it still stands.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TaskResult<'a> {
    /// `Result`, or `Earlier result` if the task has moved on since.
    pub heading: &'static str,
    /// What the agent said of its work. That of an earlier result is muted.
    pub outcome: Option<Label>,
    /// Its summary, and what it [names](super::report_fields).
    pub report: &'a Report,
    /// The result as Orca stores it, if that is not just the summary.
    pub stored: Option<&'a str>,
}

impl<'a> TaskResult<'a> {
    pub(crate) fn stands(&self) -> bool {
        self.heading == "Result"
    }

    /// The result of a task of this run, if it has one.
    pub fn of(detail: &'a RunDetail, task: &Task) -> Option<Self> {
        let text = detail.text(&task.id)?;
        let report = text.report.as_ref()?;
        // Orca keeps the result when a task is reopened, and when it then ends without a report.
        let stands = match (&task.status, &report.outcome) {
            (TaskStatus::Failed, Some(Outcome::Succeeded))
            | (TaskStatus::Completed, Some(Outcome::Failed)) => false,
            (status, _) => status.is_finished(),
        };
        Some(Self {
            heading: if stands { "Result" } else { "Earlier result" },
            outcome: report.outcome.as_ref().map(|outcome| match stands {
                true => outcome.into(),
                false => Label::new(format!("{outcome} at the time"), Tone::Muted),
            }),
            report,
            stored: text.result.as_deref().filter(|it| *it != report.summary),
        })
    }
}

/// Why a task that `task` names is not in its run.
pub fn absent_task(task: &Task, named: &TaskId) -> Label {
    match task.missing_deps.contains(named) {
        true => Label::new("no such task", Tone::Bad),
        false => Label::new("not in this run", Tone::Muted),
    }
}

impl TaskRow<'_> {
    /// `attempt 1 of 3 failed`, if the row shows an attempt that is not the task's latest.
    pub fn attempt_note(&self) -> Option<Label> {
        let number = self.attempt_number.filter(|it| *it < self.attempt_count)?;
        let Label { text, tone } = self.attempt_status?.into();
        let note = format!("attempt {number} of {} {text}", self.attempt_count);
        Some(Label::new(note, tone))
    }
}
