//! Short descriptions that the tree and several tabs share.

use orca_model::present::{self, Field, Value, dotted};
use orca_model::{
    Agent, LiveActivity, Observation, Run, RunSummary, Snapshot, Span, Task, TaskId, TaskStatus,
    Usage, Worktree,
};

use super::context::Context;
use crate::clock::Clock;
use crate::document::{BlockWriter, Target};
use crate::text::{self, Spans, label, muted, plain, spaces, span};
use crate::theme::{self, MUTED};

/// `claude · opus`.
pub(crate) fn program(kind: &Option<String>, model: &Option<String>) -> String {
    dotted([kind.as_ref(), model.as_ref()])
}

/// The kind and model of a task's agent. An attempt that reuses a terminal asks for neither.
pub(crate) fn requested<'a>(
    run: &'a Run,
    task: &'a Task,
) -> (&'a Option<String>, &'a Option<String>) {
    let attempt = task.attempt().filter(|it| it.agent_kind.is_some());
    match (
        attempt,
        task.agent.as_ref().and_then(|name| run.agent(name)),
    ) {
        (Some(attempt), _) => (&attempt.agent_kind, &attempt.requested_model),
        (None, Some(agent)) => (&agent.kind, &agent.requested_model),
        (None, None) => (&None, &None),
    }
}

/// The latest tool call: `Bash cargo test`.
pub(crate) fn tool_call(live: &LiveActivity) -> Option<String> {
    let name = live.tool_name.as_ref()?;
    Some(match &live.tool_input {
        Some(input) => format!("{name} {input}"),
        None => name.clone(),
    })
}

/// Everything that Orca's CLI says of an agent.
pub(super) fn live(live: &LiveActivity, clock: Clock) -> String {
    let state = live.state.as_ref().map(|state| match live.since {
        Some(since) => format!("{state} for {}", clock.age(since)),
        None => state.clone(),
    });
    let branch = live.branch.as_ref().map(|branch| format!("on {branch}"));
    dotted([state, tool_call(live), branch, live.worktree.clone()])
}

/// `12s ago`, and where that was recorded.
pub(super) fn seen(cx: Context<'_>, observation: Observation) -> Spans {
    with_source(cx, cx.clock.ago(observation.at), observation.source)
}

/// `5m 00s`, and the two times that it lies between.
pub(super) fn duration(cx: Context<'_>, span: &Span) -> Spans {
    with_source(cx, span.label(), &span.caption())
}

fn with_source(cx: Context<'_>, words: String, columns: &str) -> Spans {
    [plain(words)]
        .into_iter()
        .chain(source(cx, columns))
        .collect()
}

/// The columns that something comes from, if the person has asked to see them.
pub(super) fn source(cx: Context<'_>, columns: &str) -> Option<ratatui::text::Span<'static>> {
    cx.tab_state
        .show_sources
        .then(|| muted(format!(" · {columns}")))
}

pub(super) fn worktree(worktree: &Worktree) -> &str {
    worktree.path.as_ref().unwrap_or(&worktree.name)
}

/// `● A3 working`.
pub(super) fn agent(agent: &Agent) -> Spans {
    let (glyph, style) = theme::agent(agent.state);
    vec![
        span(glyph, style),
        plain(format!(" {:<3} ", agent.name)),
        span(agent.state.label(), style),
    ]
}

/// `✓ Design the API`.
pub(super) fn titled(status: &TaskStatus, title: &str) -> Spans {
    let (glyph, style) = theme::status(status);
    vec![span(glyph, style), spaces(1), plain(title)]
}

/// A line that leads to a task.
pub(super) fn task_link(out: &mut BlockWriter, task: &Task) {
    let mut spans = titled(&task.status, &task.title);
    let state = dotted([Some(task.status.label()), task.agent.as_deref()]);
    spans = text::clip(spans, out.width().saturating_sub(state.len() + 2).max(12));
    spans.extend([spaces(2), muted(state)]);
    out.link(Target::task_in(&task.run_id, &task.id), |out| {
        out.line(spans)
    });
}

/// A line for each task, under one label. A task that has not been read is named by its id.
pub(super) fn task_links<'a>(
    out: &mut BlockWriter,
    cx: Context<'_>,
    label: &str,
    ids: impl IntoIterator<Item = &'a TaskId>,
) {
    out.labelled(label, |out| {
        for id in ids {
            match cx.data.task(id, cx.machine) {
                Some(task) => task_link(out, task),
                None => out.link(Target::task(id), |out| out.note(id)),
            }
        }
    });
}

/// A run's tasks by status, in a bar of `width` cells. A status that any task has gets a cell.
pub(crate) fn progress(run: &RunSummary, width: usize) -> Spans {
    let (mut bar, mut tasks, mut used) = (Vec::new(), 0, 0);
    for (index, (status, count)) in run.status_counts.iter().enumerate() {
        tasks += count;
        let later = run.status_counts.len() - index - 1;
        let end = (tasks * width / run.task_count.max(1)).max(used + 1);
        let cells = end.min(width.saturating_sub(later)).saturating_sub(used);
        used += cells;
        let shade = theme::shade(status).repeat(cells);
        bar.push(span(shade, theme::status(status).1));
    }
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
        span(
            format!("{}{} ", "▓".repeat(full), "░".repeat(CONTEXT_BAR - full)),
            style,
        )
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

pub(super) fn fields(out: &mut BlockWriter, cx: Context<'_>, fields: Vec<Field<'_>>) {
    let widest = fields.iter().map(|field| field.name.len() + 1).max();
    for field in fields {
        let name = field.name.to_lowercase();
        out.labelled_in(widest.unwrap_or(0), &name, |out| match field.value {
            Value::Time(at) => out.wrap(vec![plain(cx.clock.in_full(at))]),
            Value::Seen(observation) => out.wrap(seen(cx, observation)),
            Value::Span(span) => out.wrap(duration(cx, &span)),
            Value::Task(task) => task_link(out, task),
            Value::Links(links) => out.wrap(vec![plain(links.join("\n"))]),
            value => out.text(&value.to_string(), theme::style(field.tone)),
        });
    }
}
