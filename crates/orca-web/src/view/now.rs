//! The control room: what needs a person, who is working where, and what finished lately.

use maud::{Markup, html};
use orca_model::present::count;
use orca_model::{ActiveAgent, FinishedTask, LiveActivity, Overview, Project, RunSummary};

use super::content::Content;
use super::context::Context;
use super::findings::{self, Placement};
use super::icon::Icon;
use super::parts::{self, text};
use super::time;
use crate::address::{self, NowQuery};
use crate::fragment::Slot;

const MAX_FINISHED: usize = 12;
const MAX_DORMANT: usize = 20;

pub(super) fn page(context: &Context<'_>, query: &NowQuery) -> Content {
    let overview = Overview::new(&context.snapshot);
    let main = context.fragment("now", |id| {
        html! {
            .sheet.now id=(id) {
                header {
                    h1 { "Now" }
                    (context.fragment("totals", |id| html! { p.quiet id=(id) { (overview.totals) } }))
                    @if query.wall {
                        a.button href="/now" { "Leave the wall display" }
                    } @else {
                        a.button.wide href="/now?wall=true" { "Wall display" }
                    }
                }
                (needs(context, &overview))
                h2 { "At work" }
                @if overview.projects.is_empty() {
                    p.quiet {
                        "No run is in progress. Agents appear here once they are dispatched."
                    }
                }
                .projects { @for it in &overview.projects { (project(context, it)) } }
                (finished(context, &overview.finished))
                (dormant(context, &overview.dormant))
            }
        }
    });
    Content::new("Now", main)
}

fn needs(context: &Context<'_>, overview: &Overview<'_>) -> Slot {
    let needs = &overview.needs;
    context.fragment("needs", |id| {
        html! {
            section id=(id) {
                @if needs.is_empty() {
                    p.calm.good { (Icon::CHECK) "Nothing needs you." }
                } @else {
                    h2 { "Needs you" }
                    .card { (findings::list(context, needs, Placement::Now)) }
                }
                @if !overview.just_asked.is_empty() {
                    h2 { "Just asked" }
                    .card {
                        @for need in &overview.just_asked {
                            (findings::line(context, need, Placement::Now))
                        }
                    }
                }
            }
        }
    })
}

fn project(context: &Context<'_>, project: &Project<'_>) -> Slot {
    let agents_of = |run: &RunSummary| {
        let agents = project
            .agents
            .iter()
            .filter(|agent| *agent.run_id == run.id);
        html! { @for it in agents { (agent(context, it)) } }
    };
    context.fragment(("project", project.name), |id| {
        html! {
            section.card.project id=(id) {
                h3 title="Inferred from the paths of its worktrees" {
                    (text(project.name.unwrap_or("No known project")))
                }
                @for run in &project.runs {
                    a.heading href=(address::run(&run.id)) {
                        span.label { (text(&run.label)) }
                        (parts::attention(run.attention, run.attention_count))
                        (parts::progress(run))
                    }
                    (agents_of(run))
                }
                @for (number, live) in project.unmanaged.iter().enumerate() {
                    (unmanaged(context, project, number, live))
                }
            }
        }
    })
}

fn agent(context: &Context<'_>, active: &ActiveAgent<'_>) -> Slot {
    let ActiveAgent { agent, run_id, .. } = active;
    let link = address::run_with(run_id, &[("agent", &agent.name), ("task", &agent.task_id)]);
    let sub_workers = (active.sub_workers > 0).then(|| count(active.sub_workers, "sub-worker"));
    let about = parts::dotted([
        agent.kind.as_deref(),
        agent.requested_model.as_deref(),
        sub_workers.as_deref(),
    ]);
    context.fragment(("worker", run_id, &agent.name), |id| {
        html! {
            a.worker.nested[active.depth > 0] id=(id) href=(link) {
                (parts::name(&agent.name))
                span.task { (text(active.task_title)) }
                (parts::state(agent.state))
                small.about { (about) }
                small {
                    @if let Some(at) = active.dispatched_at { "for " (time::age(at)) }
                    @if let Some(seen) = agent.observed {
                        span title=(seen.source) {
                            " · seen "
                            (time::renewed_age(context, ("worker", run_id, &agent.name), seen.at))
                            " ago"
                        }
                    }
                }
                @if let Some(live) = &agent.live { (parts::activity(live)) }
            }
        }
    })
}

fn unmanaged(
    context: &Context<'_>,
    project: &Project<'_>,
    number: usize,
    live: &LiveActivity,
) -> Slot {
    context.fragment(("unmanaged", project.name, number), |id| {
        html! {
            .worker id=(id) {
                span.name { "–" }
                span.task { (text(live.agent_kind.as_deref().unwrap_or("agent"))) }
                span.state.idle title="It belongs to no run" { "unmanaged" }
                (parts::activity(live))
            }
        }
    })
}

fn finished(context: &Context<'_>, tasks: &[FinishedTask<'_>]) -> Slot {
    let row = |task: &FinishedTask<'_>| -> Markup {
        html! {
            a.line href=(address::task(task.run_id, task.id)) {
                (parts::state_glyph(task.status))
                span.label { (text(task.title)) " " small { (text(task.run_label)) } }
                @if let Some(span) = &task.duration { small.wide { "took " (time::span(span)) } }
                small { (time::age(task.finished_at)) " ago" }
            }
        }
    };
    context.fragment("finished", |id| {
        html! {
            section id=(id) hidden[tasks.is_empty()] {
                h2 { "Finished lately" }
                .card {
                    @for task in tasks.iter().take(MAX_FINISHED) { (row(task)) }
                    @if tasks.len() > MAX_FINISHED {
                        a.line.quiet href="/tasks?sort=finished" {
                            (tasks.len() - MAX_FINISHED) " more"
                        }
                    }
                }
            }
        }
    })
}

fn dormant(context: &Context<'_>, runs: &[&RunSummary]) -> Slot {
    context.fragment("dormant", |id| {
        html! {
            details.dormant id=(id) hidden[runs.is_empty()] {
                summary { (count(runs.len(), "dormant run")) }
                .card {
                    @for run in runs.iter().take(MAX_DORMANT) { (super::runs::line(context, run)) }
                    @if runs.len() > MAX_DORMANT { a.line.quiet href="/runs" { "All runs" } }
                }
            }
        }
    })
}
