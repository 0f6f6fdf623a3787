//! The control room: what is left of each plan, what needs a person, who is working where, and what
//! finished lately.

use maud::{Markup, html};
use orca_model::present::{self, AgentRow, FindingView, Overview, Project, Within, count};
use orca_model::{Finding, RunSummary};

use super::content::Content;
use super::context::Context;
use super::findings::{self, Placement};
use super::finished::finished;
use super::parts::{self, text};
use super::renderer::PageMemory;
use super::{agent, blocks, runs, time};
use crate::address::{self, NowQuery};
use crate::fragment::Slot;

const CAPTIONS: [&str; 5] = ["model", "doing", "context", "cost", "for"];
const MAX_DORMANT: usize = 20;

pub(super) fn page(context: &Context<'_>, query: &NowQuery, memory: &mut PageMemory) -> Content {
    let mut overview = Overview::new(&context.snapshot);
    memory.results.fill(&mut overview, context);
    let totals = context.fragment(
        "totals",
        |id| html! { p.quiet id=(id) { (overview.totals) } },
    );
    let today = overview.today();
    let today = context.fragment("today", |id| {
        html! {
            a.today id=(id) href="/usage?since=today" hidden[today.is_empty()] {
                @if !today.is_empty() { (blocks::words(&today)) " →" }
            }
        }
    });
    let main = context.fragment("now", |id| {
        html! {
            .sheet.now id=(id) {
                header {
                    h1 { "Now" } (totals) (today)
                    @if query.wall {
                        a.button href="/now" { "Leave the wall display" }
                    } @else {
                        a.button.wide href="/now?wall=true" { "Wall display" }
                    }
                }
                (limits(context))
                (needs(context, &overview))
                .captions {
                    h2 { "At work" }
                    @for name in CAPTIONS.iter().filter(|_| !overview.projects.is_empty()) {
                        small aria-hidden="true" { (name) }
                    }
                }
                @if overview.projects.is_empty() {
                    p.quiet { (Overview::nobody(&context.scope)) }
                    @if context.whole.runs.is_empty() && context.whole.sessions.is_empty() {
                        .invitation {
                            p.quiet { "To look around meanwhile:" }
                            (parts::command("orca-viz --demo --port 0"))
                        }
                    }
                } @else {
                    (projects(context, &overview.projects))
                }
                .notes { @for caveat in overview.caveats() { p { (text(&caveat)) } } }
                (finished(context, &overview))
                (dormant(context, &overview.dormant))
            }
        }
    });
    Content::new("Now", main)
}

/// Each window of a plan that is known.
pub(super) fn limits(context: &Context<'_>) -> Slot {
    let snapshot = &context.snapshot;
    context.fragment("limits", |id| {
        html! {
            .limits id=(id) {
                @for limit in &snapshot.limits {
                    p.meter.(parts::text_tone(present::limit_tone(limit)))
                        data-clock=[time::agents_clock_of(context, limit.machine.as_deref())] {
                        span { (blocks::words(&present::limit_name(snapshot, limit))) }
                        (parts::gauge(limit.used_percent as u64, "plan"))
                        span { (blocks::words(&present::limit_state(snapshot, limit))) }
                    }
                }

            }
        }
    })
}

fn needs(context: &Context<'_>, overview: &Overview<'_>) -> Slot {
    fn views<'a>(context: &'a Context<'_>, list: &[&'a Finding]) -> Vec<FindingView<'a>> {
        list.iter()
            .map(|finding| FindingView::new(&context.whole, finding, Within::Everything))
            .collect()
    }
    let group = |name: &str, title: &str, list: &[&Finding]| {
        html! {
            @if !list.is_empty() {
                h2 { (title) }
                .card id=(name) {
                    @for view in views(context, list) {
                        (findings::line(context, &view, Placement::Now))
                    }
                }
            }
        }
    };
    let verdict = present::verdict(&context.whole, &context.scope, &[], None);
    context.fragment("needs", |id| {
        html! {
            section id=(id) {
                @if overview.needs.is_empty() {
                    p.calm.(parts::tone(verdict.tone)) { (parts::glyph(verdict.tone)) (text(&verdict.text)) }
                }
                (group("needs", "Needs you", &overview.needs))
                (group("asked", "Just asked", &overview.just_asked))
                (group("warnings", "Nearly full", &overview.warnings))
                (findings::snoozed(context, &views(context, &overview.snoozed), Placement::Now))
            }
        }
    })
}

pub(super) fn projects(context: &Context<'_>, projects: &[Project<'_>]) -> Markup {
    html! { .card { @for one in projects { (project(context, one)) } } }
}

fn project(context: &Context<'_>, project: &Project<'_>) -> Slot {
    let rows = |rows: &[AgentRow<'_>]| html! { @for one in rows { (row(context, one)) } };
    // One run shares the project's line, unless agents outside it would seem to be in it.
    let only_run = match &project.runs[..] {
        [(run, _)] if project.others.is_empty() => Some(run),
        _ => None,
    };
    let spend = context.fragment(
        ("spend", project.name),
        |id| html! { span.spend id=(id) { (blocks::words(&project.spend())) } },
    );
    context.fragment(("project", project.name), |id| {
        html! {
            section.project id=(id) {
                header.group {
                    h3 {
                        @match project.name {
                            Some(name) => a href=(address::select("project", name))
                                title="Show only this project" { (text(name)) },
                            None => (project.label()),
                        }
                    }
                    @if let Some(run) = only_run { (run_line(context, &run.summary)) }
                    (spend)
                }
                @for (run, members) in &project.runs {
                    @if only_run.is_none() { (run_line(context, &run.summary)) }
                    (rows(members))
                    // Without this, the next run's agents would seem to be this one's too.
                    @if members.is_empty() { p.vacant { "No worker here" } }
                }
                @if !project.others.is_empty() && !project.runs.is_empty() { p.heading { "In no run" } }
                (rows(&project.others))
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

fn row(context: &Context<'_>, row: &AgentRow<'_>) -> Slot {
    let name = ("agent", agent::identity(row));
    // A run's own line names its machine.
    let machine = context
        .whole
        .machine_label(row.machine)
        .filter(|_| row.run.is_none());
    let host = row.host.map(ToString::to_string);
    let branch = row.session.and_then(|session| session.branch.as_deref());
    let place = parts::dotted([branch, machine, host.as_deref()]);
    context.fragment(name, |id| {
        html! {
            a.row.nested[row.depth > 0] id=(id) href=[row.link().as_ref().map(address::of)]
                data-clock=[time::clock_of_row(context, row)] {
                (parts::state_glyph(row.mark()))
                span.who {
                    @if let Some(worker) = row.worker { (parts::name(&worker.name)) }
                    span.task { (text(row.title)) }
                    small.label title=(place) { (place) }
                    @if row.stale && row.run.is_none() { span.badge.warn { "stale" } }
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
