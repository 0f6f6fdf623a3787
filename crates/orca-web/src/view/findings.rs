//! What needs a person: one line each, which opens to the evidence and the commands.

use maud::{Markup, html};
use orca_model::present::count;
use orca_model::{AgentRow, Finding, FindingKind, Need};

use super::command::command;
use super::context::Context;
use super::icon::Icon;
use super::parts::{self, text};
use super::{agent, time};
use crate::address;
use crate::fragment::Slot;

/// The snoozes that are offered, in hours.
const SNOOZES: [(&str, u32); 3] = [("1 hour", 1), ("8 hours", 8), ("a week", 7 * 24)];

/// Where a line stands, which decides what it need not repeat.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Placement {
    Now,
    Strip,
    Inspector,
}

/// The page that shows a need in its run. An unmanaged agent has none.
pub(crate) fn link_to(need: &Need<'_>) -> Option<String> {
    let (run, _) = need.run()?;
    Some(
        need.task()
            .map_or_else(|| address::run(run), |(task, _)| address::task(run, task)),
    )
}

/// The findings above a run.
pub(super) fn strip(context: &Context<'_>, needs: &[Need<'_>]) -> Slot {
    let (set_aside, others): (Vec<_>, Vec<_>) = needs.iter().cloned().partition(Need::is_snoozed);
    context.fragment("strip", |id| {
        html! {
            section.strip id=(id) aria-label="Findings" hidden[needs.is_empty()] {
                (list(context, &others, Placement::Strip))
                (snoozed(context, &set_aside, Placement::Strip))
            }
        }
    })
}

/// Snoozed needs, all folded.
pub(super) fn snoozed(context: &Context<'_>, needs: &[Need<'_>], placement: Placement) -> Markup {
    html! {
        @if !needs.is_empty() {
            .snoozed {
                button.unfold data-action="unfold" {
                    span { (needs.len()) " snoozed" } span { "Hide what is snoozed" }
                }
                @for need in needs { (line(context, need, placement)) }
            }
        }
    }
}

/// Every need, and a button that shows them all. The style sheet decides how many show without it,
/// so a line that is being read stays in sight however far down the list it moves.
pub(super) fn list(context: &Context<'_>, needs: &[Need<'_>], placement: Placement) -> Markup {
    html! {
        .findings {
            @for need in needs { (line(context, need, placement)) }
            button.unfold data-action="unfold" {
                span { "Show all " (needs.len()) } span { "Show fewer" }
            }
        }
    }
}

pub(super) fn line(context: &Context<'_>, need: &Need<'_>, placement: Placement) -> Slot {
    let at_hand = need.finding().and_then(Finding::quick_command);
    let run = need.run().map(|(id, _)| id);
    // In a run's page, the run's clock applies. A machine that is away is timed from here.
    let clock = time::clock_of(context, need.machine())
        .filter(|_| placement == Placement::Now && need.kind() != FindingKind::MachineUnreachable);
    context.fragment(("finding", placement, run, need.id()), |id| {
        html! {
            .finding.(parts::tone_of(need)) id=(id) data-clock=[clock] {
                details {
                    summary {
                        span.badge title=(need.severity().label()) {
                            (Icon::ALERT) (need.kind().label())
                        }
                        span.what { (text(need.summary())) }
                        @if let Some(since) = need.since() { (time::age(since)) }
                    }
                    .explanation {
                        @match need {
                            Need::Prompt(prompt) => {
                                p { "Answer it in the agent’s own window in Orca." }
                                @let row = AgentRow::unmanaged(prompt.live, &context.whole);
                                p { (agent::doing(&row)) }
                                p.caption { (text(prompt.live.worktree.as_deref().unwrap_or_default())) }
                            }
                            _ => @if let Some(finding) = need.finding() {
                                (explanation(context, finding))
                            }
                        }
                        (snooze(context, need))
                    }
                }
                (place(context, need, placement))
                @if let Some(command) = at_hand {
                    @let (purpose, note) = (command.purpose.label(), &command.note);
                    (parts::copy(&command.line, &format!("Copy the command to {purpose}: {note}")))
                }
            }
        }
    })
}

fn place(context: &Context<'_>, need: &Need<'_>, placement: Placement) -> Markup {
    html! {
        @match (placement, need.task()) {
            (Placement::Now, _) => a.place href=[link_to(need)] {
                @let machine = context.whole.machine_label(need.machine());
                (parts::dotted([machine].into_iter().chain(need.place().into_iter().map(Some))))
            },
            (Placement::Strip, Some((task, title))) => {
                @let label = format!("Show the task: {}", text(title));
                a.tool href=(address::select("task", task)) title=(label) aria-label=(label) {
                    (Icon::TARGET)
                }
            }
            _ => {}
        }
    }
}

fn snooze(context: &Context<'_>, need: &Need<'_>) -> Markup {
    html! {
        @if context.renderer.source.can_snooze() {
            p.snooze data-finding=(need.id()) {
                @if need.is_snoozed() {
                    span {
                        "Snoozed until "
                        @match need.snoozed_until() {
                            Some(at) => (time::clock(at)),
                            None => "it changes",
                        }
                    }
                    button.button data-action="snooze" value="undo" { "Undo" }
                } @else {
                    span { "Snooze" }
                    @for (label, hours) in SNOOZES {
                        button.button data-action="snooze" value=(hours * 3600) { (label) }
                    }
                    button.button data-action="snooze" { "until it changes" }
                }
            }
        }
    }
}

fn explanation(context: &Context<'_>, finding: &Finding) -> Markup {
    html! {
        @if let Some(quote) = &finding.quote {
            blockquote.text { (context.renderer.markdown(quote)) }
        }
        @for detail in &finding.details { p { (text(detail)) } }
        @for it in &finding.commands { (command(it)) }
        ul.evidence {
            li {
                (finding.severity.label()) " · " (finding.kind.name())
                @if finding.waiting_count > 0 {
                    " · holds up " (count(finding.waiting_count, "task"))
                }
            }
            @for row in &finding.evidence {
                li { code { (row.table) " " (text(&row.id)) } " " (text(&row.text)) }
            }
        }
    }
}
