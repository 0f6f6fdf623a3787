//! The list of runs at the side, with the cast under the one that is open.

use std::cmp::Reverse;

use maud::{Markup, html};
use orca_model::{Agent, Run, RunDetail, RunState, RunSummary, Severity, Totals};

use super::icon::Icon;
use super::parts::{self, Look, text};
use super::{Scene, time};
use crate::address::{self, Address};
use crate::fragment::Slot;

/// How many runs are listed, besides the open one and any that needs a person.
const MAX_ROWS: usize = 40;

/// Deeper nesting is not indented further.
const MAX_INDENT: usize = 3;

/// A run, followed by those nested in it, each with its depth.
type Family<'a> = &'a [(usize, &'a RunSummary)];

pub(super) fn rail(scene: &Scene<'_>, address: &Address, open: Option<&RunDetail>) -> Slot {
    let nested = scene.snapshot.nested_runs();
    let open_id = open.map(|detail| &detail.run.summary.id);
    let in_progress = |family: &Family<'_>| {
        family
            .iter()
            .any(|(_, run)| run.state == RunState::Open && !run.dormant)
    };
    let (mut current, earlier): (Vec<Family<'_>>, Vec<_>) = nested
        .chunk_by(|_, (depth, _)| *depth > 0)
        .partition(in_progress);
    // In the order of activity, these would trade places under the pointer at every heartbeat.
    current.sort_by_key(|family| {
        family
            .first()
            .map(|(_, run)| (Reverse(run.started_at), &run.id))
    });

    let mut seen = 0;
    let mut section = |title: &str, families: Vec<Family<'_>>| {
        let rows = families.into_iter().flatten().filter(|(_, run)| {
            seen += 1;
            seen <= MAX_ROWS || run.attention.is_some() || open_id == Some(&run.id)
        });
        let rows: Vec<_> = rows.collect();
        html! {
            @if !rows.is_empty() {
                h2 { (title) }
                ul {
                    @for (depth, run) in rows {
                        (row(scene, run, *depth, open.filter(|_| open_id == Some(&run.id))))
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
    scene.fragment("rail", |id| {
        html! {
            nav.rail id=(id) aria-label="Runs" {
                @if scene.is_served() { (pages(scene, address)) }
                (current)
                (earlier)
                @if nested.len() > MAX_ROWS {
                    a.entry href="/runs" { "All " (nested.len()) " runs" }
                }
            }
        }
    })
}

fn pages(scene: &Scene<'_>, address: &Address) -> Slot {
    let totals = Totals::of(&scene.snapshot);
    let worst = match totals.blocked {
        0 => (totals.needs_person > 0).then_some(Severity::Suspect),
        _ => Some(Severity::Blocked),
    };
    let current = |is: bool| is.then_some("page");
    scene.fragment("pages", |id| {
        html! {
            div id=(id) {
                a.entry href="/now" data-key="n"
                    aria-current=[current(matches!(address, Address::Now(_)))] {
                    (Icon::PULSE) span { "Now" }
                    (parts::attention(worst, totals.needs_person))
                }
                a.entry href="/tasks" data-key="l"
                    aria-current=[current(matches!(address, Address::Tasks(_)))] {
                    (Icon::LIST) span { "Tasks" }
                }
            }
        }
    })
}

fn row(scene: &Scene<'_>, run: &RunSummary, depth: usize, open: Option<&RunDetail>) -> Slot {
    let link = if scene.is_served() {
        address::run(&run.id)
    } else {
        "?agent=&task=".to_owned()
    };
    scene.fragment(("row", &run.id), |id| {
        html! {
            li.open[open.is_some()].dormant[run.dormant] id=(id)
                data-depth=[(depth > 0).then_some(depth.min(MAX_INDENT))] {
                a.run href=(link) aria-current=[open.map(|_| "page")] {
                    span.label { (text(&run.label)) }
                    (parts::attention(run.attention, run.attention_count))
                    span.facts {
                        (parts::progress(run))
                        @if let Some(at) = run.last_activity_at {
                            (time::run_age(scene, ("row", &run.id), at))
                        }
                    }
                }
                @if let Some(detail) = open { (cast(scene, &detail.run)) }
            }
        }
    })
}

fn cast(scene: &Scene<'_>, run: &Run) -> Slot {
    let (active, finished): (Vec<_>, Vec<_>) =
        run.cast().into_iter().partition(|agent| agent.active);
    let finished_names = || {
        scene.fragment("finished agents", |id| {
            html! {
                details.finished id=(id) open[active.is_empty() && finished.len() <= 12] {
                    summary { (finished.len()) " finished" }
                    .names { @for agent in &finished { (parts::agent_link(&agent.name)) } }
                }
            }
        })
    };
    scene.fragment(("cast", &run.summary.id), |id| {
        html! {
            .cast id=(id) {
                @if !active.is_empty() {
                    .active { @for agent in &active { (member(scene, run, agent)) } }
                }
                @if !finished.is_empty() { (finished_names()) }
                @if scene.is_served() { (export(run)) }
            }
        }
    })
}

fn member(scene: &Scene<'_>, run: &Run, agent: &Agent) -> Slot {
    let (tone, icon) = agent.state.look();
    let title = run.task(&agent.task_id).map_or("", |task| &task.title);
    let about = parts::dotted([
        Some(agent.state.label()),
        agent.kind.as_deref(),
        agent.requested_model.as_deref(),
        Some(title),
    ]);
    scene.fragment(("member", &agent.name), |id| {
        html! {
            a.member id=(id) href=(address::select("agent", &agent.name)) title=(about) {
                (parts::name(&agent.name))
                span.task { (text(title)) }
                span.state.(tone) role="img" aria-label=(agent.state.label()) { (icon) }
                @if let Some(seen) = agent.observed {
                    (time::renewed_age(scene, ("member", &agent.name), seen.at))
                }
                @if let Some(live) = &agent.live { (parts::activity(live)) }
            }
        }
    })
}

fn export(run: &Run) -> Markup {
    html! {
        p.export {
            a href=(address::archive(&run.summary.id)) download {
                (Icon::DOWNLOAD) "Export archive"
            }
            small { "It still contains prompts and messages." }
        }
    }
}
