//! Everything about one task, in the dock.

use maud::{Markup, PreEscaped, html};
use orca_model::present::{Field, TaskResult, TaskScreen};
use orca_model::{Attempt, SavedOutput, TaskId};

use super::context::RunContext;
use super::conversation::{self, Window};
use super::turn;
use crate::cache::digest;
use crate::fragment::Slot;
use crate::view::icon::Icon;
use crate::view::parts::{self, text};
use crate::view::{agent, blocks, time};
use crate::{address, markdown};

/// How many of an agent's latest steps are shown. Its own page has the rest.
const STEPS: usize = 15;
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
    let steps = task.attempt().map(|attempt| steps(page, attempt));
    let screen = TaskScreen::new(&page.whole, page.run, task, page.now);
    let findings = screen.findings();
    // While an agent is at work, what it does matters more than what it was asked.
    let is_active = task
        .attempt()
        .is_some_and(|attempt| attempt.status.is_active());
    html! {
        @if let Some(why) = &task.why {
            (page.fragment(("why", id), |key| html! {
                p.callout.(parts::tone_of(&task.status)) id=(key) { (text(why)) }
            }))
        }
        @if !findings.is_empty() { .card { (blocks::blocks(page, "findings", &findings)) } }
        @if let Some(outcome) = TaskResult::of(page.detail, task) {
            (section(outcome.heading, "tasks.result", &|| result(page, &outcome)))
        }
        @if let Some(steps) = steps.filter(|_| is_active) { (steps) }
        (section("Spec", "tasks.spec", &|| turn::prose(page, &texts.spec)))
        (relations(page, screen))
        @if !task.attempts.is_empty() {
            (section("Attempts", "dispatch_contexts", &|| html! {
                @for one in &task.attempts { (attempt(page, screen, one)) }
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

fn steps(page: &RunContext<'_>, attempt: &Attempt) -> Slot {
    let read = || page.renderer.source.session_of(attempt, STEPS);
    let detail = page.read_agent(&attempt.id, attempt.participation.session.as_ref(), read);
    page.fragment(("steps", &attempt.id), |id| {
        html! {
            section id=(id) {
                @match &detail {
                    Ok(Some(detail)) if !detail.steps.is_empty() => {
                        h3 { "Latest steps" small.origin { "the agent’s transcript" } }
                        (agent::steps(page, &attempt.id, &detail.steps))
                    }
                    Ok(_) => {}
                    Err(error) => p.quiet { (parts::sentence(&error.to_string())) },
                }
            }
        }
    })
}

fn relations(page: &RunContext<'_>, screen: TaskScreen<'_>) -> Slot {
    page.fragment(("relations", &screen.task.id), |key| {
        html! {
            section id=(key) {
                @for Field { name, values } in screen.relations() {
                    details open[values.len() <= UNFOLDED_TASKS] {
                        summary { (name) @if values.len() > 1 { " (" (values.len()) ")" } }
                        @for value in &values { p.related { (blocks::line(page, value)) } }
                    }
                }
            }
        }
    })
}

fn attempt<'a>(page: &RunContext<'_>, screen: TaskScreen<'a>, attempt: &'a Attempt) -> Slot {
    let name = ("attempt", &screen.task.id, attempt.number);
    page.fragment(name, |id| {
        html! {
            .card.attempt id=(id) {
                header {
                    b { "Attempt " (attempt.number) }
                    (parts::state(&attempt.status))
                }
                (blocks::fields(page, name, &screen.attempt_fields(attempt)))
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
