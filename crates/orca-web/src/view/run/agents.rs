//! What each agent, and each kind of agent, did.

use maud::{Markup, html};
use orca_model::present::{AgentStatistics, AttemptCounts, Statistics, count};

use super::context::RunContext;
use crate::fragment::Slot;
use crate::view::parts::{self, text};
use crate::view::{agent, time};

const COUNT_COLUMNS: [&str; 6] = ["Tasks", "Done", "Time", "Retries", "Failures", "Questions"];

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
        let names = first.iter().chain(&COUNT_COLUMNS).chain(&last);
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
                        (count_cells(&kind.counts))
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
                    tr { td.quiet colspan="3" { "No agent" } (count_cells(counts)) }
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
                (count_cells(&statistics.counts))
                @if page.run.usage.is_some() { td { (agent::cost(agent.usage.as_ref())) } }
            }
        }
    })
}

fn count_cells(counts: &AttemptCounts) -> Markup {
    let number = |count: usize| html! { td.zero[count == 0] { (count) } };
    html! {
        (number(counts.tasks))
        (number(counts.completed))
        td title=(AttemptCounts::TIME_CAPTION) {
            (counts.time_label().unwrap_or_default())
            @if counts.untimed_attempts > 0 { " " small { (counts.untimed_attempts) " untimed" } }
        }
        (number(counts.retries))
        td.zero[counts.failures == 0] {
            (counts.failures)
            @if let Some(words) = counts.apart_label() { br; small { "+ " (words) } }
        }
        (number(counts.questions))
    }
}
