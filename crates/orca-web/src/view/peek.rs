//! The dock for an agent that has no task to inspect: a coordinator, or one in no run.

use maud::{Markup, html};
use orca_model::{AgentKey, AgentRow, present};

use super::context::Context;
use super::icon::Icon;
use super::parts::{self, text};
use super::{agent, time};
use crate::address;
use crate::fragment::Slot;

pub(super) fn link(key: &AgentKey) -> String {
    address::select("peek", &key.to_string())
}

/// `row` is absent once the agent has gone.
pub(super) fn dock(context: &Context<'_>, key: &AgentKey, row: Option<&AgentRow<'_>>) -> Slot {
    let clock = row.and_then(|row| time::clock_of(context, row.machine));
    context.fragment(("peek", key), |id| {
        html! {
            .dock id=(id) data-clock=[clock] {
                header.task-head {
                    a.tool href=(address::select("peek", "")) data-key="Escape" title="Close"
                        aria-label="Close" { (Icon::BACK) }
                    h2 { (text(row.map_or("No such agent", |row| row.title))) }
                    @if let Some(row) = row { (about(context, row)) }
                }
                .scroller.inspector tabindex="0" data-subject={ "dock" (link(key)) } {
                    @match row {
                        Some(row) => {
                            (facts(context, row))
                            (agent::steps(context, key, row.activity.map(|it| it.seen_at)))
                        }
                        None => (parts::empty("It has gone", "Its session has ended. Pick another.")),
                    }
                }
            }
        }
    })
}

fn facts(context: &Context<'_>, row: &AgentRow<'_>) -> Markup {
    let fields = present::agent_fields(row.activity, row.no_activity_reason, row.usage);
    html! {
        section {
            (agent::fields(context, "peek", &fields))
            @if let Some(live) = row.live {
                p.caption { (parts::dotted([live.worktree.as_deref(), live.branch.as_deref()])) }
            }
        }
    }
}

fn about(context: &Context<'_>, row: &AgentRow<'_>) -> Markup {
    let run = row.run_id.and_then(|id| context.whole.summary(id));
    html! {
        p.about {
            (parts::state(row.state))
            span { (parts::dotted([row.kind, context.whole.machine_label(row.machine)])) }
            @match run {
                Some(run) => a href=(address::run(&run.id)) { (text(&run.label)) },
                None => span { "in no run" },
            }
        }
    }
}
