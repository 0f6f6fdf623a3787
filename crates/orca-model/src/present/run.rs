//! A run's progress in words, and the time that it is judged at.

use super::label::Label;
use crate::data::{RunDetail, RunSummary, Snapshot};
use crate::text::count_as;
use crate::time::Timestamp;
use crate::vocabulary::TaskStatus;

/// The time that a run's ages are judged from: its own, if it has one, or else its machine's.
pub fn run_now(snapshot: &Snapshot, detail: &RunDetail) -> Timestamp {
    (detail.as_of).unwrap_or_else(|| snapshot.now_on(detail.run.summary.machine.as_deref()))
}

/// `25/40`.
pub fn done_of_all(run: &RunSummary) -> String {
    format!("{}/{}", run.count(&TaskStatus::Completed), run.task_count)
}

/// `25 done`, `1 failed` and so on, in the order of a progress bar.
pub fn status_counts(run: &RunSummary) -> Vec<Label> {
    let label = |(status, count): (&TaskStatus, &usize)| {
        let Label { text, tone } = status.into();
        Label::new(format!("{count} {text}"), tone)
    };
    run.status_counts.iter().map(label).collect()
}

/// `1 needs you`, `2 need you`.
pub fn needs_you(count: usize) -> String {
    count_as(count, "needs you", "need you")
}
