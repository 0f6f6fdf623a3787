//! Everything about one task, in the dock.

use std::collections::HashMap;

use maud::{Markup, PreEscaped, html};
use orca_model::{Attempt, SavedOutput, Task, TaskId};

use super::conversation::{self, Window};
use super::{RunScene, turn};
use crate::cache::digest;
use crate::fragment::Slot;
use crate::view::findings::{self, Setting};
use crate::view::icon::Icon;
use crate::view::parts::{self, Look, text};
use crate::view::time;
use crate::{address, markdown};

/// Longer lists of related tasks are folded.
const UNFOLDED_TASKS: usize = 6;

pub(super) fn head(page: &RunScene<'_>, id: &TaskId) -> Markup {
    let label = "Back to the conversation";
    html! {
        header.task-head {
            a.tool href=(address::select("task", "")) data-key="Escape" title=(label)
                aria-label=(label) {
                (Icon::BACK)
            }
            @if let Some(task) = page.run.task(id) {
                h2 { (text(&task.title)) }
                p.about {
                    (parts::status(&task.status))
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

pub(super) fn body(page: &RunScene<'_>, id: &TaskId, window: &Window<'_>) -> Markup {
    let (Some(task), Some(texts)) = (page.run.task(id), page.detail.text(id)) else {
        return parts::empty(
            "No such task",
            "Orca may have deleted it. Pick another in the graph.",
        );
    };
    let section = |title: &str, source: &str, body: &dyn Fn() -> Markup| {
        page.fragment(
            ("section", id, title),
            |key| html! { section id=(key) { h3 { (title) small { (source) } } (body()) } },
        )
    };
    html! {
        @if let Some(why) = &task.why {
            (page.fragment(("why", id), |key| html! {
                p.callout.(task.status.tone()) id=(key) { (text(why)) }
            }))
        }
        @if let Some(needs) = page.needs_by_task.get(id) {
            .card { @for need in needs { (findings::line(page, need, Setting::Inspector)) } }
        }
        @if let Some(report) = &texts.report {
            @let title = if task.status.is_finished() { "Result" } else { "Earlier result" };
            (section(title, "tasks.result", &|| turn::report(page, report, false)))
        }
        (section("Spec", "tasks.spec", &|| turn::prose(page, &texts.spec)))
        (relations(page, task))
        @if !task.attempts.is_empty() {
            (section("Attempts", "dispatch_contexts", &|| attempts(page, task)))
        }
        @if !window.is_empty() {
            section { h3 { "Exchange" } } (conversation::threads(page, window))
        }
    }
}

fn relations(page: &RunScene<'_>, task: &Task) -> Slot {
    let link = |id: &TaskId| {
        html! {
            @if let Some(other) = page.run.task(id) {
                a.related href=(address::select("task", id)) {
                    span.label { (text(&other.title)) } (parts::status(&other.status))
                }
            } @else {
                span.related {
                    code.label { (text(id)) }
                    small {
                        @if task.missing_deps.contains(id) { "no such task" } @else
                            { "not in this run" }
                    }
                }
            }
        }
    };
    let nested = page.snapshot.runs.iter().filter(|run| {
        run.parent
            .as_ref()
            .is_some_and(|parent| parent.task_id == task.id)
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

fn attempts(page: &RunScene<'_>, task: &Task) -> Markup {
    let by_id: HashMap<_, _> = task.attempts.iter().map(|it| (&it.id, it)).collect();
    let retried = |attempt: &Attempt| by_id.get(attempt.retry_of.as_ref()?).copied();
    html! { @for it in &task.attempts { (attempt(page, task, it, retried(it))) } }
}

fn attempt(page: &RunScene<'_>, task: &Task, attempt: &Attempt, retried: Option<&Attempt>) -> Slot {
    let agent = attempt.agent.as_ref().and_then(|name| page.run.agent(name));
    let live = agent
        .and_then(|agent| agent.live.as_ref())
        .filter(|_| attempt.status.is_active());
    page.fragment(("attempt", &task.id, attempt.number), |id| {
        html! {
            .card.attempt id=(id) {
                header {
                    b { "Attempt " (attempt.number) }
                    @if let Some(agent) = &attempt.agent { (parts::agent_link(agent)) }
                    @if let Some(retried) = retried { small { "retries " (retried.number) } }
                    @if attempt.follow_up_of.is_some() { small { "a follow-up" } }
                    (parts::state(&attempt.status, attempt.status.as_str()))
                }
                @if let Some(failure) = &attempt.failure {
                    p.callout.bad { (orca_model::excerpt(failure, 2000)) }
                }
                dl { (facts(attempt)) (times(page, attempt)) }
                @if let Some(live) = live { (parts::activity(live)) }
                @if attempt.has_saved_output { (saved_output(page, attempt)) }
            }
        }
    })
}

fn facts(attempt: &Attempt) -> Markup {
    let worker = attempt
        .worker_state
        .as_ref()
        .map(|state| parts::dotted([Some(state.as_str()), attempt.stage.as_deref()]));
    let host = attempt.host.as_ref().map(ToString::to_string);
    let worktree = attempt
        .worktree
        .as_ref()
        .map(|worktree| worktree.path.as_deref().unwrap_or(&worktree.name));
    let facts = [
        ("Kind", attempt.agent_kind.as_deref()),
        ("Requested model", attempt.requested_model.as_deref()),
        ("Host", host.as_deref()),
        ("Worktree", worktree),
        ("Base branch", attempt.base_branch.as_deref()),
        ("Worker", worker.as_deref()),
        ("Ended by", attempt.termination_reason.as_deref()),
        ("Phase", attempt.phase.as_deref()),
        ("Id", Some(attempt.id.as_str())),
    ];
    html! {
        @for (label, value) in facts {
            @if let Some(value) = value { dt { (label) } dd { (text(value)) } }
        }
    }
}

fn times(page: &RunScene<'_>, attempt: &Attempt) -> Markup {
    html! {
        @if let Some(at) = attempt.dispatched_at { dt { "Dispatched" } dd { (time::clock(at)) } }
        dt { "Duration" }
        dd {
            @match attempt.span(page.now) {
                Some(span) => { (time::span(&span)) small.caption { (span.caption()) } }
                None => "not recorded",
            }
        }
        @if let Some(seen) = attempt.last_seen {
            dt { "Last seen" }
            dd {
                (time::renewed_age(page, ("attempt", &attempt.id), seen.at)) " ago" small.caption {
                    (seen.source)
                }
            }
        }
    }
}

/// Orca writes it once, so it is read once. A failed read is tried again at the next rendering.
fn saved_output(page: &RunScene<'_>, attempt: &Attempt) -> Slot {
    let (run, texts) = (&page.run.summary.id, &page.site.texts);
    let key = digest(("saved output", run, &attempt.id));
    let output = texts.get(key).or_else(|| {
        let saved = page.site.source.saved_output(run, &attempt.id).ok()??;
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
