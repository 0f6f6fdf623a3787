//! The run against time: a lane per agent, a bar per attempt.

use std::collections::HashSet;

use maud::{Markup, html};
use orca_model::{CriticalPath, Scale, Span, Timeline, Timestamp};

use super::lane::lane;
use super::{RunScene, critical_path};
use crate::address;
use crate::fragment::Slot;
use crate::view::icon::Icon;
use crate::view::parts::{self, text, tool};
use crate::view::time;

pub(super) const ROW_HEIGHT: usize = 28;

/// The least share of the axis between two labels on it.
const LABEL_SHARE: f64 = 0.075;

/// The tools for the toolbar, and the timeline.
pub(super) fn timeline(page: &RunScene<'_>) -> (Markup, Markup) {
    let Some(Timeline {
        scale,
        lanes,
        untimed_attempts,
        ..
    }) = Timeline::new(page.detail, page.now)
    else {
        let advice = "The timeline starts at the first dispatch. The graph shows what is planned.";
        return (html! {}, parts::empty("Nothing has started", advice));
    };
    let path = CriticalPath::new(page.detail, page.now);
    let critical: HashSet<_> = path
        .iter()
        .flat_map(|path| &path.steps)
        .map(|step| &step.task_id)
        .collect();
    let tools = html! {
        @if path.is_some() { button.toggle data-action="critical" data-key="p" { "Critical path" } }
        (tool("zoom-out", Icon::MINUS, "Zoom out", Some("-")))
        (tool("zoom-in", Icon::PLUS, "Zoom in", Some("+")))
    };
    let chart = page.fragment("lanes", |id| {
        html! {
            .lanes id=(id) {
                (axis(page, &scale))
                @if let Some(path) = &path { (path_lane(page, &scale, path)) }
                @for it in &lanes { (lane(page, &scale, it, &critical)) }
                (grid(page, &scale))
            }
        }
    });
    let body = html! {
        .timeline tabindex="0" aria-label="Timeline" {
            (chart)
            p.legend {
                span.key.warn { "? question or gate" } span.key.good { "✓ answer" }
                span { "A bar with a dashed end is still open, and a dashed line still waits." }
                @if untimed_attempts > 0 {
                    span {
                        "Not drawn: " (parts::count(untimed_attempts, "attempt"))
                        " with no recorded start."
                    }
                }
            }
        }
        @if let Some(path) = &path { (critical_path::summary(page, path)) }
    };
    (tools, body)
}

pub(super) fn percent(share: f64) -> String {
    format!("{:.2}%", share * 100.0)
}

/// The `x` and `width` of a stretch of time.
pub(super) fn extent(
    scale: &Scale,
    from: Timestamp,
    to: Timestamp,
    least: f64,
) -> (String, String) {
    let (left, right) = (scale.position(from), scale.position(to));
    (percent(left), percent((right - left).max(least)))
}

fn axis(page: &RunScene<'_>, scale: &Scale) -> Slot {
    let mut last = f64::MIN;
    let ticks = scale.ticks.iter().filter(|&&tick| {
        let position = scale.position(tick);
        (position - last >= LABEL_SHARE)
            .then(|| last = position)
            .is_some()
    });
    let middle = |span: &Span| {
        scale
            .position(span.from.at)
            .midpoint(scale.position(span.to.at))
    };
    let seconds_matter = scale.ticks.iter().any(|tick| tick.timestamp() % 60 != 0);
    page.fragment("axis", |id| {
        html! {
            .lane.axis id=(id) {
                span { time datetime=(time::stamp(scale.start)) data-show="day" {} }
                svg height="40" {
                    @for &tick in ticks {
                        text x=(percent(scale.position(tick))) y="33" datetime=(time::stamp(tick))
                            data-show=(if seconds_matter { "second" } else { "minute" }) {}
                    }
                    @for gap in &scale.gaps {
                        // A caption that is centred on the last gap would run off the axis.
                        @let is_last = gap.span.to.at == scale.end;
                        text.gap.last[is_last]
                            x=(percent(if is_last { 1.0 } else { middle(&gap.span) }))
                            y="15" {
                            title { (time::ends(&gap.span)) } (gap.caption())
                        }
                    }
                }
            }
        }
    })
}

/// The lines and squeezed gaps behind all lanes.
fn grid(page: &RunScene<'_>, scale: &Scale) -> Slot {
    page.fragment("grid", |id| {
        html! {
            .lane.grid id=(id) aria-hidden="true" {
                span {}
                svg {
                    @for &tick in &scale.ticks {
                        rect x=(percent(scale.position(tick))) width="1" height="100%" {}
                    }
                    @for gap in &scale.gaps {
                        @let (x, width) = extent(scale, gap.span.from.at, gap.span.to.at, 0.0);
                        rect.gap x=(x) width=(width) height="100%" {}
                    }
                }
            }
        }
    })
}

fn path_lane(page: &RunScene<'_>, scale: &Scale, path: &CriticalPath) -> Slot {
    page.fragment("path lane", |id| {
        html! {
            .lane id=(id) {
                span { "critical path" }
                svg height=(ROW_HEIGHT) {
                    @for step in &path.steps {
                        a.phases href=(address::select("task", &step.task_id)) tabindex="-1" {
                            @for segment in &step.segments {
                                @let Span { from, to, .. } = segment.span;
                                @let (x, width) = extent(scale, from.at, to.at, 0.0);
                                rect.(critical_path::tone(segment.phase)) x=(x) y="10" width=(width)
                                    height="8" {
                                    title {
                                        (text(&step.title)) "\n" (segment.span.label()) " "
                                        (segment.phase.label()) "\n" (time::ends(&segment.span))
                                    }
                                }
                            }
                        }
                    }
                }
            }
        }
    })
}
