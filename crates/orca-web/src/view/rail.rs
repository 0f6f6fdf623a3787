//! The list of runs at the side, with the agents of the one that is open.

use maud::{Markup, html};
use orca_model::present::{AgentRow, RunList, Totals};
use orca_model::{Run, RunDetail, RunSummary};

use super::context::Context;
use super::icon::Icon;
use super::parts::{self, text};
use super::{agent, scope, time};
use crate::address::{self, Route};
use crate::fragment::Slot;
use crate::view::blocks;

/// How many runs are listed, besides the open one and any that needs a person.
const MAX_ROWS: usize = 40;

/// Deeper nesting is not indented further.
const MAX_INDENT: usize = 3;

pub(super) fn rail(context: &Context<'_>, route: &Route, open: Option<&RunDetail>) -> Slot {
    let RunList {
        current, earlier, ..
    } = RunList::new(&context.snapshot);
    let open_id = open.map(|detail| &detail.run.summary.id);
    let total = current.len() + earlier.len();
    let mut seen = 0;
    let mut section = |title: &str, runs: Vec<(usize, &RunSummary)>| {
        let rows = runs.into_iter().filter(|(_, run)| {
            seen += 1;
            seen <= MAX_ROWS || run.attention.is_some() || open_id == Some(&run.id)
        });
        let rows: Vec<_> = rows.collect();
        html! {
            @if !rows.is_empty() {
                h2 { (title) }
                ul {
                    @for (depth, run) in rows {
                        (row(context, run, depth, open.filter(|_| open_id == Some(&run.id))))
                    }
                }
            }
        }
    };
    let has_both = !current.is_empty();
    let (current, earlier) = (
        section("In progress", current),
        section(if has_both { "Earlier" } else { "Runs" }, earlier),
    );
    context.fragment("rail", |id| {
        html! {
            nav.rail id=(id) aria-label="Runs" {
                @if context.is_served() { (pages(context, route)) (scope::menus(context)) }
                (current)
                (earlier)
                @if !context.scope.is_empty() {
                    a.entry href="/runs" { "All runs, dormant ones too" }
                } @else if total > MAX_ROWS {
                    a.entry href="/runs" { "All " (total) " runs" }
                }
            }
        }
    })
}

fn pages(context: &Context<'_>, route: &Route) -> Slot {
    let totals = Totals::of(&context.snapshot);

    let entry = |path: &str, key: &str, is_open: bool, content: Markup| {
        html! { a.entry href=(path) data-key=(key) aria-current=[is_open.then_some("page")] { (content) } }
    };
    context.fragment("pages", |id| {
        html! {
            div id=(id) {
                (entry("/now", "n", matches!(route, Route::Now(_)), html! {
                    (Icon::PULSE) span { "Now" } (parts::attention(totals.severity(), totals.needs_person))
                }))
                (entry("/tasks", "l", matches!(route, Route::Tasks(_)), html! {
                    (Icon::LIST) span { "Tasks" }
                }))
                (entry("/usage", "u", matches!(route, Route::Usage(_)), html! {
                    (Icon::BARS) span { "Usage" }
                }))
                (entry("/changes", "c", matches!(route, Route::Changes(_)), html! {
                    (Icon::FILE) span { "Changes" }
                }))
            }
        }
    })
}

fn row(context: &Context<'_>, run: &RunSummary, depth: usize, open: Option<&RunDetail>) -> Slot {
    let link = if context.is_served() {
        address::run(&run.id)
    } else {
        "?agent=&task=".to_owned()
    };
    context.fragment(("row", &run.id), |id| {
        html! {
            li.open[open.is_some()].dormant[run.dormant] id=(id)
                data-depth=[(depth > 0).then_some(depth.min(MAX_INDENT))] {
                a.run href=(link) aria-current=[open.map(|_| "page")] {
                    span.label { (text(&run.label)) }
                    (parts::attention(run.attention, run.attention_count))
                    span.marks { (parts::run_marks(&context.whole, run)) }
                    @let clock = time::clock_of(context, run.machine.as_deref());
                    span.facts data-clock=[clock.filter(|_| !run.archived)] {
                        (parts::progress(run))
                        @if let Some(at) = run.last_activity_at {
                            (time::renewed_age(context, ("row", &run.id), at))
                        }
                    }
                }
                @if let Some(detail) = open { (agents(context, detail)) }
            }
        }
    })
}

fn agents(context: &Context<'_>, detail: &RunDetail) -> Slot {
    let run = &*detail.run;
    let coordinator = AgentRow::coordinator(&context.whole, run);
    let (active, finished): (Vec<_>, Vec<_>) =
        run.cast().into_iter().partition(|agent| agent.active);
    let names: Vec<_> = finished.iter().map(|agent| &agent.name).collect();
    let is_open = active.is_empty() && names.len() <= 12;
    let finished_names = || {
        context
            .fragments
            .add_or_reuse("finished agents", (is_open, &names), |id| {
                html! {
                    details.finished id=(id) open[is_open] {
                        summary { (names.len()) " finished" }
                        .names { @for name in &names { (parts::agent_link(name)) } }
                    }
                }
            })
    };
    context.fragment(("cast", &run.summary.id), |id| {
        html! {
            .cast id=(id) data-clock=[time::clock_of_run(context, detail)] {
                .active {
                    @if let Some(row) = &coordinator { (member(context, row)) }
                    @for agent in &active { (member(context, &AgentRow::worker(&context.whole, run, agent))) }
                }
                @if !finished.is_empty() { (finished_names()) }
                @if context.is_served() { (export(run)) }
            }
        }
    })
}

fn member(context: &Context<'_>, row: &AgentRow<'_>) -> Slot {
    let own_page = || blocks::href(context, &row.link()?);
    let worker = row.worker.map(|worker| &worker.name);
    let link = worker
        .map(|name| address::select("agent", name))
        .or_else(own_page);
    let name = ("member", worker);
    context.fragment(name, |id| {
        html! {
            a.member id=(id) href=[link] data-clock=[time::clock_of_row(context, row)] {
                span.who {
                    @if let Some(name) = worker { (parts::name(name)) }
                    span.task title=(text(row.title)) { (text(row.title)) }
                }
                (parts::state_glyph(row.mark()))
                @if let Some(since) = row.since { (time::renewed_age(context, name, since)) }
                @if row.activity().is_some() { (agent::doing(row)) }
                @if row.usage.is_some() {
                    span.figures { (agent::model(row)) (agent::context_meter(row.usage)) }
                }
            }
        }
    })
}

fn export(run: &Run) -> Markup {
    html! {
        p.export {
            a href=(address::archive(&run.summary.id)) download data-action="export" {
                (Icon::DOWNLOAD) "Export archive"
            }
            small { "It still contains prompts and messages." }
        }
    }
}
