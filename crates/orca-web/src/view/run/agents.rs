//! What each agent, and each kind of agent, did.

use maud::{Markup, html};
use orca_model::present::{AgentStatistics, AttemptCounts, Statistics, count};

use super::context::RunContext;
use crate::fragment::Slot;
use crate::view::parts::{self, text};
use crate::view::{agent, time};

const TALLY_COLUMNS: [&str; 6] = ["Tasks", "Done", "Time", "Retries", "Failures", "Questions"];

pub(super) fn agents(page: &RunContext<'_>) -> Markup {
    let Statistics {
        agents,
        kinds,
        no_agent,
        ..
    } = Statistics::new(page.detail, page.now);
    if kinds.is_empty() {
        return parts::empty(
            "No agents yet",
            "Each appears here once the coordinator dispatches a task to it.",
        );
    }
    let head = |first: &[&str], last: Option<&str>| {
        let names = first.iter().chain(&TALLY_COLUMNS).chain(&last);
        html! { thead { tr { @for name in names { th { (name) } } } } }
    };
    let by_kind = page.fragment("kinds", |id| {
        html! {
            tbody id=(id) {
                @for kind in &kinds {
                    tr {
                        @for part in [&kind.kind, &kind.requested_model] {
                            td.quiet[part.is_none()] {
                                (text(part.as_deref().unwrap_or("not recorded")))
                            }
                        }
                        td { (kind.agents) }
                        (tally(&kind.tally))
                    }
                }
            }
        }
    });
    let by_agent = page.fragment("agents", |id| {
        html! {
            tbody id=(id) {
                @for statistics in &agents { (row(page, statistics)) }
                @if let Some(counts) = &no_agent {
                    tr { td.quiet colspan="3" { "No agent" } (tally(counts)) }
                }
            }
        }
    });
    let leftovers = &page.run.leftover_terminals;
    html! {
        .sheet.full tabindex="0" {
            h2 { "By kind and requested model" }
            .card.table { table { (head(&["Kind", "Requested model", "Agents"], None)) (by_kind) } }
            h2 { "By agent" }
            .card.table {
                @let cost = page.run.usage.as_ref().map(|_| "Cost");
                table { (head(&["Agent", "State", "Kind and model"], cost)) (by_agent) }
            }
            p.caption {
                "Time: " (AttemptCounts::TIME_CAPTION)
                ". The model is the one that was asked for; the inspector has the one that answered. "
                (AttemptCounts::FAILURES_CAPTION) "."
            }
            @if !leftovers.is_empty() {
                details {
                    summary {
                        "Finished workers still hold " (count(leftovers.len(), "terminal"))
                    }
                    @for command in leftovers {
                        (crate::view::command::command(page, "leftover", command))
                    }
                }
            }
        }
    }
}

fn row(page: &RunContext<'_>, statistics: &AgentStatistics) -> Slot {
    let agent = &statistics.agent;
    page.fragment(("agent row", &agent.name), |id| {
        html! {
            tr id=(id) data-agents=(agent.name) {
                td { (parts::agent_link(&agent.name)) }
                td {
                    (parts::state(agent.state))
                    @if let Some(seen) = agent.observed {
                        " " small title=(seen.source) { (time::age(seen.at)) " ago" }
                    }
                }
                td { (parts::kind_and_model(agent)) }
                (tally(&statistics.tally))
                @if page.run.usage.is_some() { td { (agent::cost(agent.usage.as_ref())) } }
            }
        }
    })
}

fn tally(tally: &AttemptCounts) -> Markup {
    let number = |count: usize| html! { td.zero[count == 0] { (count) } };
    html! {
        (number(tally.tasks))
        (number(tally.completed))
        td title=(AttemptCounts::TIME_CAPTION) {
            (tally.time_label().unwrap_or_default())
            @if tally.untimed_attempts > 0 { " " small { (tally.untimed_attempts) " untimed" } }
        }
        (number(tally.retries))
        td.zero[tally.failures == 0] {
            (tally.failures)
            @if let Some(words) = tally.apart_label() { br; small { "+ " (words) } }
        }
        (number(tally.questions))
    }
}
