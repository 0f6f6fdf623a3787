//! What finished lately, by project and run.

use maud::{Markup, html};
use orca_model::present::{FinishedAgent, FinishedTask, Link, Overview};

use super::context::Context;
use super::parts::{self, text};
use super::{agent, time};
use crate::address;
use crate::fragment::Slot;

/// How many tasks of one run are listed. Its failures come first.
const MAX_PER_RUN: usize = 6;

pub(super) fn finished(context: &Context<'_>, overview: &Overview<'_>) -> Slot {
    context.fragment("finished", |id| {
        html! {
            section id=(id) hidden[overview.finished.is_empty() && overview.finished_agents.is_empty()] {
                h2 { "Finished in the last hour" }
                .card {
                    @for run in overview.catch_up() {
                        a.group href=(address::run(run.id)) {
                            @if let Some(name) = run.project { b { (text(name)) } }
                            span.label { (text(run.label)) }
                            @if let Some(summary) = context.whole.summary(run.id) {
                                (parts::run_marks(&context.whole, summary))
                            }
                            @if run.tasks.len() > MAX_PER_RUN {
                                small { (MAX_PER_RUN) " of " (run.tasks.len()) " shown" }
                            }
                        }
                        @for done in run.tasks.iter().take(MAX_PER_RUN) { (task(context, done)) }
                    }
                    @if !overview.finished_agents.is_empty() { p.group { b { "In no run" } } }
                    @for one in &overview.finished_agents { (alone(context, one)) }
                }
            }
        }
    })
}

fn alone(context: &Context<'_>, finished: &FinishedAgent) -> Markup {
    let (session, result) = (&finished.session, text(&finished.result));
    html! {
        a.row href=(address::of(&Link::Session(session.full_id())))
            data-clock=[time::agents_clock_of(context, session.machine.as_deref())] {
            (parts::state_glyph(orca_model::AgentState::Done))
            span.who {
                span.task { (text(&session.title)) }
                small.label { (text(session.project.as_deref().unwrap_or_default())) }
            }
            span.model { (text(&session.kind)) }
            span.doing title=(result) { (result) }
            span.meter {}
            span.cost { (agent::cost(session.usage.as_ref())) }
            (time::age(finished.finished_at))
        }
    }
}

fn task(context: &Context<'_>, task: &FinishedTask<'_>) -> Markup {
    let result = text(task.result.as_deref().unwrap_or_default());
    html! {
        a.row href=(address::task(task.run_id, task.id))
            data-clock=[time::clock_of(context, task.run_id.machine())] {
            (parts::state_glyph(task.status))
            span.who {
                @if let Some(name) = task.agent { (parts::name(name)) }
                span.task { (text(task.title)) }
            }
            span.model { (text(task.agent_kind.unwrap_or_default())) }
            span.doing title=(result) { (result) }
            span.meter { @if let Some(span) = &task.duration { "took " (time::span(span)) } }
            span.cost { (agent::cost(task.usage.as_ref())) }
            (time::age(task.finished_at))
        }
    }
}
