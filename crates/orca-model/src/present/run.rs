//! A run's progress in words, and the time that it is judged at.

use super::label::{Label, Tone};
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

/// What sets a run apart from a live one on the only machine: its machine, `archived`, `stale`.
pub fn run_marks(snapshot: &Snapshot, run: &RunSummary) -> Vec<Label> {
    let machine = snapshot.machine_label(run.machine.as_deref());
    // In a replay every run is archived, and the header says so.
    let is_among_live = run.archived && snapshot.machines().next().is_some();
    let marks = [
        machine.map(|name| Label::new(name.to_owned(), Tone::Neutral)),
        is_among_live.then(|| Label::new("archived", Tone::Muted)),
        run.stale.then(|| Label::new("stale", Tone::Warning)),
    ];
    marks.into_iter().flatten().collect()
}
