//! Short descriptions that the tree and several tabs share.

use orca_model::{
    Agent, LiveActivity, Observation, Report, Run, RunSummary, Task, TaskId, TaskStatus, Worktree,
};

use super::Context;
use crate::clock::Clock;
use crate::document::{Page, Target};
use crate::text::{self, Spans, dotted, muted, plain, spaces, span};
use crate::theme;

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

/// The latest tool call: `Bash: cargo test`.
pub(crate) fn tool_call(live: &LiveActivity) -> Option<String> {
    let name = live.tool_name.as_ref()?;
    Some(match &live.tool_input {
        Some(input) => format!("{name}: {input}"),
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

/// `12s ago · dispatch_contexts.last_heartbeat_at`.
pub(super) fn seen(observation: Observation, clock: Clock) -> Spans {
    let source = format!(" · {}", observation.source);
    vec![plain(clock.ago(observation.at)), muted(source)]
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
pub(super) fn task_link(page: &mut Page, task: &Task) {
    let mut spans = titled(&task.status, &task.title);
    let state = dotted([Some(task.status.label()), task.agent.as_deref()]);
    spans = text::clip(spans, page.width().saturating_sub(state.len() + 2).max(12));
    spans.extend([spaces(2), muted(state)]);
    page.link(Target::task(&task.id), |page| page.line(spans));
}

/// A line for each task, under one label. A task that has not been read is named by its id.
pub(super) fn task_links<'a>(
    page: &mut Page,
    cx: Context<'_>,
    label: &str,
    ids: impl IntoIterator<Item = &'a TaskId>,
) {
    page.labelled(label, |page| {
        for id in ids {
            match cx.data.task(id) {
                Some(task) => task_link(page, task),
                None => page.link(Target::task(id), |page| page.note(id)),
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

/// `25/40`.
pub(crate) fn done_of_all(run: &RunSummary) -> String {
    format!("{}/{}", run.count(&TaskStatus::Completed), run.task_count)
}

/// What a report names besides its summary.
pub(super) fn report_fields(page: &mut Page, report: &Report) {
    page.field("files", Some(report.files.join(", ")));
    page.field("report", report.report_path.as_ref());
    page.field("branches", Some(report.branches.join(", ")));
    page.field("links", Some(report.links.join("\n")));
}
