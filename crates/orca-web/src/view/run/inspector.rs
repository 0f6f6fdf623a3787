//! Everything about one task, in the dock.

use maud::{Markup, PreEscaped, html};
use orca_model::present::{self, TaskResult};
use orca_model::{AgentKey, Attempt, SavedOutput, Task, TaskId};

use super::context::RunContext;
use super::conversation::{self, Window};
use super::turn;
use crate::cache::digest;
use crate::fragment::Slot;
use crate::view::findings::{self, Placement};
use crate::view::icon::Icon;
use crate::view::parts::{self, text};
use crate::view::{agent, time};
use crate::{address, markdown};

/// Longer lists of related tasks are folded.
const UNFOLDED_TASKS: usize = 6;

pub(super) fn head(page: &RunContext<'_>, id: &TaskId) -> Markup {
    let label = "Close the task";
    html! {
        header.task-head {
            a.tool href=(address::select("task", "")) data-key="Escape" title=(label)
                aria-label=(label) {
                (Icon::BACK)
            }
            @if let Some(task) = page.run.task(id) {
                h2 { (text(&task.title)) }
                (conversation::sources_switch())
                p.about {
                    (parts::state(&task.status))
                    @if let Some(agent) = &task.agent { (parts::agent_link(agent)) }
                    @if let Some(span) = task.span(page.now) { (time::span(&span)) }
                    (parts::id(id))
                }
            } @else {
                h2 { "This run has no task " (text(id)) }
            }
        }
    }
}

pub(super) fn body(page: &RunContext<'_>, id: &TaskId, window: &Window<'_>) -> Markup {
    let (Some(task), Some(texts)) = (page.run.task(id), page.detail.text(id)) else {
        return parts::empty(
            "No such task",
            "Orca may have deleted it. Pick another in the graph.",
        );
    };
    let section = |title: &str, source: &str, body: &dyn Fn() -> Markup| {
        page.fragment(
            ("section", id, title),
            |key| html! { section id=(key) { h3 { (title) small.origin { (source) } } (body()) } },
        )
    };
    let steps = task.attempt().map(|it| {
        let seen_at = it.activity.as_ref().map(|it| it.seen_at);
        agent::steps(page, &AgentKey::Attempt(it.id.clone()), seen_at)
    });
    // While an agent is at work, what it does matters more than what it was asked.
    let is_active = task.attempt().is_some_and(|it| it.status.is_active());
    html! {
        @if let Some(why) = &task.why {
            (page.fragment(("why", id), |key| html! {
                p.callout.(parts::tone_of(&task.status)) id=(key) { (text(why)) }
            }))
        }
        @if let Some(needs) = page.needs_by_task.get(id) {
            .card { @for need in needs { (findings::line(page, need, Placement::Inspector)) } }
        }
        @if let Some(it) = TaskResult::of(page.detail, task) {
            (section(it.heading, "tasks.result", &|| result(page, &it)))
        }
        @if let Some(steps) = steps.filter(|_| is_active) { (steps) }
        (section("Spec", "tasks.spec", &|| turn::prose(page, &texts.spec)))
        (relations(page, task))
        @if !task.attempts.is_empty() {
            (section("Attempts", "dispatch_contexts", &|| html! {
                @for it in &task.attempts { (attempt(page, task, it)) }
            }))
        }
        @if let Some(steps) = steps.filter(|_| !is_active) { (steps) }
        @if !window.is_empty() {
            section { h3 { "Exchange" } } (conversation::threads(page, window))
        }
    }
}

fn result(page: &RunContext<'_>, result: &TaskResult<'_>) -> Markup {
    html! {
        (turn::report(page, result.report, result.outcome.clone()))
        @if let Some(stored) = result.stored {
            details { summary { "As Orca stores it" } (markdown::verbatim(stored)) }
        }
    }
}

fn relations(page: &RunContext<'_>, task: &Task) -> Slot {
    let link = |id: &TaskId| {
        html! {
            @if let Some(other) = page.run.task(id) {
                a.related href=(address::select("task", id)) {
                    span.label { (text(&other.title)) } (parts::state(&other.status))
                }
            } @else {
                span.related {
                    code.label { (text(id)) }
                    small { (present::absent_task(task, id)) }
                }
            }
        }
    };
    let nested = page.whole.runs.iter().filter(|run| {
        run.parent
            .as_ref()
            .is_some_and(|parent| parent.task_id == task.id && parent.run_id == page.run.summary.id)
    });
    page.fragment(("relations", &task.id), |key| {
        html! {
            section id=(key) {
                @for (label, ids) in [
                    ("Depends on", &task.deps[..]),
                    ("Needed by", &task.dependants[..]),
                    ("Part of", task.parent_id.as_slice()),
                    ("Started by the worker of", task.started_by.as_slice()),
                ] {
                    @if !ids.is_empty() {
                        details open[ids.len() <= UNFOLDED_TASKS] {
                            summary { (label) @if ids.len() > 1 { " (" (ids.len()) ")" } }
                            @for id in ids { (link(id)) }
                        }
                    }
                }
                @for run in nested {
                    h3 { "Coordinates" }
                    a.related href=(address::run(&run.id)) {
                        span.label { (text(&run.label)) } (parts::progress(run))
                    }
                }
            }
        }
    })
}

fn attempt(page: &RunContext<'_>, task: &Task, attempt: &Attempt) -> Slot {
    let agent = attempt.agent.as_ref().and_then(|name| page.run.agent(name));
    let live = agent
        .and_then(|agent| agent.live.as_ref())
        .filter(|_| attempt.status.is_active());
    let fields = present::attempt_fields(page.run, task, attempt, page.now);
    page.fragment(("attempt", &task.id, attempt.number), |id| {
        html! {
            .card.attempt id=(id) {
                header {
                    b { "Attempt " (attempt.number) }
                    (parts::state(&attempt.status))
                }
                (agent::fields(page, &attempt.id, &fields))
                @if let Some(live) = live { (parts::activity(live)) }
                @if attempt.has_saved_output { (saved_output(page, attempt)) }
            }
        }
    })
}

/// Orca writes it once, so it is read once. A failed read is tried again at the next rendering.
fn saved_output(page: &RunContext<'_>, attempt: &Attempt) -> Slot {
    let (run, texts) = (&page.run.summary.id, &page.renderer.texts);
    let key = digest(("saved output", run, &attempt.id));
    let output = texts.get(key).or_else(|| {
        let saved = page.renderer.source.saved_output(run, &attempt.id).ok()??;
        Some(texts.insert(key, output(&saved).into_string()))
    });
    page.fragment(("output", &attempt.id), |id| {
        html! {
            details.output id=(id) {
                summary { "Saved output" }
                @match &output {
                    Some(output) => (PreEscaped(&**output)),
                    None => p.quiet { "It can’t be read right now." },
                }
            }
        }
    })
}

fn output(saved: &SavedOutput) -> Markup {
    html! {
        @if saved.truncated { p.caption { "Orca kept only part of it." } }
        @for warning in &saved.warnings { p.caption { (text(warning)) } }
        (markdown::verbatim(&saved.text))
    }
}
