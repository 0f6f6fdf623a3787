//! The control room: what needs a person, who is working where, and what finished lately.

use maud::{Markup, html};
use orca_model::present::count;
use orca_model::{AgentRow, Host, Need, Overview, Project, RunSummary};

use super::content::Content;
use super::context::Context;
use super::findings::{self, Placement};
use super::finished::finished;
use super::icon::Icon;
use super::parts::{self, text};
use super::renderer::{PageMemory, Renderer};
use super::{agent, peek, runs, time};
use crate::address::{self, NowQuery};
use crate::fragment::Slot;

const CAPTIONS: [&str; 5] = ["model", "doing", "context", "cost", "for"];

const MAX_DORMANT: usize = 20;

pub(super) fn page(context: &Context<'_>, query: &NowQuery, memory: &mut PageMemory) -> Content {
    let mut overview = Overview::new(&context.snapshot);
    let Renderer {
        source, on_change, ..
    } = context.renderer;
    (memory.results).fill(&mut overview, &context.snapshot, source, on_change);
    let totals = context.fragment(
        "totals",
        |id| html! { p.quiet id=(id) { (overview.totals) } },
    );
    let main = context.fragment("now", |id| {
        html! {
            .sheet.now id=(id) {
                header {
                    h1 { "Now" } (totals)
                    @if query.wall {
                        a.button href="/now" { "Leave the wall display" }
                    } @else {
                        a.button.wide href="/now?wall=true" { "Wall display" }
                    }
                }
                (needs(context, &overview))
                .captions {
                    h2 { "At work" }
                    @for name in CAPTIONS.iter().filter(|_| !overview.projects.is_empty()) {
                        small aria-hidden="true" { (name) }
                    }
                }
                @if overview.projects.is_empty() {
                    p.quiet { "No agent is at work. Each appears here once it starts in Orca." }
                } @else {
                    .card { @for it in &overview.projects { (project(context, it)) } }
                }
                (finished(context, &overview))
                (dormant(context, &overview.dormant))
            }
        }
    });
    let dock = query.peek.as_ref().filter(|_| !query.wall).map(|key| {
        let mut rows = overview.projects.iter().flat_map(|project| &project.rows);
        peek::dock(context, key, rows.find(|row| row.key.as_ref() == Some(key)))
    });
    Content {
        dock,
        ..Content::new("Now", main)
    }
}

fn needs(context: &Context<'_>, overview: &Overview<'_>) -> Slot {
    let group = |name: &str, title: &str, needs: &[Need<'_>]| {
        html! {
            @if !needs.is_empty() {
                h2 { (title) }
                .card id=(name) { (findings::list(context, needs, Placement::Now)) }
            }
        }
    };
    context.fragment("needs", |id| {
        html! {
            section id=(id) {
                @if overview.needs.is_empty() { (all_clear(context)) }
                (group("needs", "Needs you", &overview.needs))
                (group("asked", "Just asked", &overview.just_asked))
                (group("warnings", "Nearly full", &overview.warnings))
                (findings::snoozed(context, &overview.snoozed, Placement::Now))
            }
        }
    })
}

/// There is no all-clear while some machine is not being heard from.
fn all_clear(context: &Context<'_>) -> Markup {
    let scope = context.scope.scope();
    let mut machines = context.snapshot.machines();
    html! {
        @if machines.any(|it| !it.reachable && scope.keeps_machine(it.machine.as_deref())) {
            p.calm.idle { (Icon::DOTTED) "Nothing needs you on the machines that have answered." }
        } @else {
            p.calm.good { (Icon::CHECK) "Nothing needs you." }
        }
    }
}

fn project(context: &Context<'_>, project: &Project<'_>) -> Slot {
    let rows = |run: Option<&RunSummary>| {
        let rows = project.rows.iter().enumerate();
        let rows = rows.filter(|(_, row)| row.run_id == run.map(|run| &run.id));
        html! { @for (position, it) in rows { (row(context, project, position, it)) } }
    };
    // One run shares the project's line, unless agents outside it would seem to be in it.
    let only_run = match project.runs[..] {
        [run] if project.unmanaged.is_empty() => Some(run),
        _ => None,
    };
    context.fragment(("project", project.name), |id| {
        html! {
            section.project id=(id) {
                header.group {
                    h3 {
                        @match project.name {
                            Some(name) => a href=(address::select("project", name))
                                title="Show only this project" { (text(name)) },
                            None => "No known project",
                        }
                    }
                    @if let Some(run) = only_run { (run_line(context, run)) }
                    (agent::spend(project.usage.as_ref()))
                }
                @for &run in &project.runs {
                    @if only_run.is_none() { (run_line(context, run)) }
                    (rows(Some(run)))
                }
                @if !project.unmanaged.is_empty() && !project.runs.is_empty() {
                    p.heading { "In no run" }
                }
                (rows(None))
            }
        }
    })
}

fn run_line(context: &Context<'_>, run: &RunSummary) -> Markup {
    html! {
        a.heading href=(address::run(&run.id)) {
            span.label { (text(&run.label)) }
            (parts::run_marks(&context.whole, run))
            (parts::progress(run))
            (parts::attention(run.attention, run.attention_count))
        }
    }
}

fn row(context: &Context<'_>, project: &Project<'_>, position: usize, row: &AgentRow<'_>) -> Slot {
    let link = match (row.run_id, row.name.zip(row.task_id)) {
        (Some(run), Some((name, task))) => {
            Some(address::run_with(run, &[("agent", name), ("task", task)]))
        }
        _ => row.key.as_ref().map(peek::link),
    };
    // An agent that only Orca's command line knows of has no key.
    let name = (
        "agent",
        project.name,
        agent::identity(row),
        row.key.is_none().then_some(position),
    );
    // A run's own line names its machine.
    let machine = (context.whole.machine_label(row.machine)).filter(|_| row.run_id.is_none());
    let host = row
        .host
        .filter(|host| **host != Host::Local)
        .map(ToString::to_string);
    let branch = row.live.and_then(|live| live.branch.as_deref());
    context.fragment(name, |id| {
        html! {
            a.row.nested[row.depth > 0] id=(id) href=[link]
                data-clock=[time::clock_of(context, row.machine)] {
                (agent::state(row))
                span.who {
                    @if let Some(name) = row.name { (parts::name(name)) }
                    span.task { (text(row.title)) }
                    small.label { (parts::dotted([branch, machine, host.as_deref()])) }
                    @if row.stale && row.run_id.is_none() { span.badge.warn { "stale" } }
                }
                (agent::model(row))
                (agent::doing(row))
                (agent::context_meter(row.usage))
                span.cost { (agent::cost(row.usage)) }
                @if let Some(since) = row.since { (time::renewed_age(context, name, since)) }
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
                    @for run in runs.iter().take(MAX_DORMANT) { (runs::line(context, run)) }
                    @if runs.len() > MAX_DORMANT { a.line.quiet href="/runs" { "All runs" } }
                }
            }
        }
    })
}
