//! The critical path in words: what its time went on, and in which tasks.

use chrono::TimeDelta;
use maud::{Markup, html};
use orca_model::present::{CriticalPath, Step, count, format_duration};

use super::context::RunContext;
use crate::address;
use crate::fragment::Slot;
use crate::view::parts::{self, text};
use crate::view::time;

/// The longest path whose steps are listed. Beyond it they are only highlighted.
const MAX_STEPS: usize = 200;

/// The button that highlights the path. The script keeps that in the URL.
pub(super) fn toggle() -> Markup {
    html! { button.toggle data-action="critical" data-key="p" { "Critical path" } }
}

pub(super) fn summary(page: &RunContext<'_>, path: &CriticalPath) -> Slot {
    let totals = page.fragment("path totals", |id| {
        html! {
            summary id=(id) {
                b { "Critical path" }
                span title=(time::ends(&path.span)) {
                    (path.span.label()) " over " (count(path.steps.len(), "task")) ", " (path.measure())
                }
                @for &(phase, seconds) in &path.seconds {
                    span.key.(parts::tone_of(phase)) { (format_duration(TimeDelta::seconds(seconds))) " " (phase.label()) }
                }
            }
        }
    });
    page.fragment(("path", &page.run.summary.id), |id| {
        html! {
            details.path-summary id=(id) {
                (totals)
                ol { @for one in path.steps.iter().take(MAX_STEPS) { (step(page, one)) } }
                @if path.steps.len() > MAX_STEPS {
                    p.quiet { "and " (path.steps.len() - MAX_STEPS) " more" }
                }
            }
        }
    })
}

fn step(page: &RunContext<'_>, step: &Step) -> Slot {
    page.fragment(("step", &step.task_id), |id| {
        html! {
            li id=(id) {
                a href=(address::select("task", &step.task_id)) { (text(&step.title)) }
                @for segment in &step.segments {
                    span.key.(parts::tone_of(segment.phase)) title=(time::ends(&segment.span)) {
                        (segment.span.label()) " " (segment.phase.label()) " " small {
                            (segment.span.caption())
                        }
                    }
                }
            }
        }
    })
}
