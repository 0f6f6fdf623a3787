//! Short descriptions that the tree and several tabs share.

use orca_model::present::{self, dotted};
use orca_model::{RunSummary, Snapshot, Task, TaskStatus, Usage};

use crate::document::{PassageWriter, Target};
use crate::text::{self, Spans, label, muted, plain, spaces, span};
use crate::theme::{self, MUTED};

/// `✓ Design the API`.
pub(super) fn titled(status: &TaskStatus, title: &str) -> Spans {
    let (glyph, style) = theme::status(status);
    vec![span(glyph, style), spaces(1), plain(title)]
}

/// A line that leads to a task.
pub(super) fn task_link(out: &mut PassageWriter, task: &Task) {
    let mut spans = titled(&task.status, &task.title);
    let state = dotted([Some(task.status.label()), task.agent.as_deref()]);
    spans = text::clip(spans, out.width().saturating_sub(state.len() + 2).max(12));
    spans.extend([spaces(2), muted(state)]);
    out.link(Target::task(&task.run_id, &task.id), |out| out.line(spans));
}

/// A run's tasks by status in a bar of `width` cells, and then `25/40` in `digits` cells. A status
/// that any task has gets a cell.
pub(crate) fn progress(run: &RunSummary, width: usize, digits: usize) -> Spans {
    if run.task_count == 0 {
        return vec![muted("no tasks")];
    }
    let (mut bar, mut tasks, mut used) = (Vec::new(), 0, 0);
    for (index, (status, count)) in run.status_counts.iter().enumerate() {
        tasks += count;
        let later = run.status_counts.len() - index - 1;
        let end = (tasks * width / run.task_count).max(used + 1);
        let cells = end.min(width.saturating_sub(later)).saturating_sub(used);
        used += cells;
        let shade = theme::shade(status).repeat(cells);
        bar.push(span(shade, theme::status(status).1));
    }
    bar.push(plain(format!(" {:>digits$}", present::done_of_all(run))));
    bar
}

/// The cells of a bar that shows how full a context is.
const CONTEXT_BAR: usize = 8;

/// `▓▓▓▓▓▓░░ 164k`. The bar is drawn only where the window is known.
pub(crate) fn context(usage: Option<&Usage>, with_bar: bool) -> Spans {
    let Some(context) = usage.and_then(present::context) else {
        return Vec::new();
    };
    let style = MUTED.patch(theme::style(context.tone));
    let bar = context.percent.filter(|_| with_bar).map(|percent| {
        let full = (percent as usize * CONTEXT_BAR + 50) / 100;
        span(format!("{:░<CONTEXT_BAR$} ", "▓".repeat(full)), style)
    });
    bar.into_iter()
        .chain([span(format!("{:>4}", context.text), style)])
        .collect()
}

/// A run's machine and whether it is archived or stale, each after two spaces.
pub(crate) fn run_marks(snapshot: &Snapshot, run: &RunSummary) -> Spans {
    let marks = present::run_marks(snapshot, run).into_iter();
    marks.flat_map(|mark| [spaces(2), label(mark)]).collect()
}
