//! What needs a person: one line each, which opens to the evidence and the commands.

use maud::{Markup, html};
use orca_model::{Finding, Need};

use super::command::command;
use super::icon::Icon;
use super::parts::{self, Look, text};
use super::{Scene, time};
use crate::address;
use crate::fragment::Slot;

/// How many lines the strip shows before it folds the rest.
const STRIP_LINES: usize = 3;

/// Where a line stands, which decides what it need not repeat.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Setting {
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

/// The colour of a need. One that does not need a person yet, or any more, has none.
pub(super) fn tone(need: &Need<'_>) -> &'static str {
    if need.needs_person() {
        need.severity().tone()
    } else {
        "idle"
    }
}

pub(super) fn strip(scene: &Scene<'_>, needs: &[Need<'_>]) -> Slot {
    // A fold takes a line too, so it never hides only one.
    let shown = if needs.len() > STRIP_LINES + 1 {
        STRIP_LINES
    } else {
        needs.len()
    };
    let (first, rest) = needs.split_at(shown);
    scene.fragment("strip", |id| {
        html! {
            section.strip id=(id) aria-label="Findings" hidden[needs.is_empty()] {
                @for need in first { (line(scene, need, Setting::Strip)) }
                @if !rest.is_empty() {
                    details #more-findings {
                        summary { (rest.len()) " more" }
                        @for need in rest { (line(scene, need, Setting::Strip)) }
                    }
                }
            }
        }
    })
}

pub(super) fn line(scene: &Scene<'_>, need: &Need<'_>, setting: Setting) -> Slot {
    let at_hand = need.finding().and_then(Finding::quick_command);
    let run = need.run().map(|(id, _)| id);
    scene.fragment(("finding", setting, run, need.id()), |id| {
        html! {
            .finding.(tone(need)) id=(id) {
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
                                (parts::activity(prompt.live))
                            }
                            _ => @if let Some(finding) = need.finding() { (explanation(finding)) }
                        }
                    }
                }
                (place(need, setting))
                @if let Some(command) = at_hand {
                    @let (purpose, note) = (command.purpose.label(), &command.note);
                    (parts::copy(&command.line, &format!("Copy the command to {purpose}: {note}")))
                }
            }
        }
    })
}

fn place(need: &Need<'_>, setting: Setting) -> Markup {
    html! {
        @match (setting, need.task()) {
            (Setting::Now, _) => a.place href=[link_to(need)] {
                (parts::dotted(need.place().into_iter().map(Some)))
            },
            (Setting::Strip, Some((task, title))) => {
                @let label = format!("Show the task: {}", text(title));
                a.tool href=(address::select("task", task)) title=(label) aria-label=(label) {
                    (Icon::TARGET)
                }
            }
            _ => {}
        }
    }
}

fn explanation(finding: &Finding) -> Markup {
    html! {
        @for detail in &finding.details { p { (text(detail)) } }
        @for it in &finding.commands { (command(it)) }
        ul.evidence {
            li {
                (finding.severity.label()) " · " (finding.kind.name())
                @if finding.waiting_count > 0 {
                    " · holds up " (parts::count(finding.waiting_count, "task"))
                }
            }
            @for row in &finding.evidence {
                li { code { (row.table) " " (text(&row.id)) } " " (text(&row.text)) }
            }
        }
    }
}
