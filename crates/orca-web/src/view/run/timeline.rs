//! The run against time: a lane per agent, a bar per attempt.

use maud::{Markup, html};
use orca_model::Timestamp;
use orca_model::present::{CriticalPath, Scale, Span, Timeline, count};

use super::context::RunContext;
use super::critical_path;
use super::lane::{ROW_HEIGHT, lane};
use crate::address;
use crate::fragment::Slot;
use crate::view::icon::Icon;
use crate::view::parts::{self, text, tool};
use crate::view::time;

/// The tools for the toolbar, and the timeline.
pub(super) fn timeline(page: &RunContext<'_>) -> (Markup, Markup) {
    let Some(timeline) = Timeline::new(page.detail, page.now) else {
        let advice = "The timeline starts at the first dispatch. The graph shows what is planned.";
        return (html! {}, parts::empty("Nothing has started", advice));
    };
    let path = CriticalPath::new(page.detail, page.now);
    let critical = path.iter().flat_map(CriticalPath::task_ids).collect();
    let (scale, untimed_attempts) = (&timeline.scale, timeline.untimed_attempts);
    let tools = html! {
        @if path.is_some() { (critical_path::toggle()) }
        (tool("zoom-out", Icon::MINUS, "Zoom out", Some("-")))
        (tool("zoom-in", Icon::PLUS, "Zoom in", Some("+")))
    };
    let chart = page.fragment("lanes", |id| {
        html! {
            .lanes id=(id) {
                (axis(page, scale))
                @if let Some(path) = &path { (path_lane(page, scale, path)) }
                @for one in &timeline.lanes { (lane(page, scale, one, &critical)) }
                (grid(page, scale))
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
                        "Not drawn: " (count(untimed_attempts, "attempt"))
                        " with no recorded start."
                    }
                }
            }
        }
        @if let Some(path) = &path { (critical_path::summary(page, path)) }
    };
    (tools, body)
}

fn path_lane(page: &RunContext<'_>, scale: &Scale, path: &CriticalPath) -> Slot {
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
                                rect.(parts::tone_of(segment.phase)) x=(x) y="10" width=(width)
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

/// The least share of the axis between two labels on it.
const LABEL_SHARE: f64 = 0.1;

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

fn axis(page: &RunContext<'_>, scale: &Scale) -> Slot {
    let mut last = f64::MIN;
    let ticks = scale.ticks.iter().filter(|&&tick| {
        let position = scale.position(tick);
        (position - last >= LABEL_SHARE)
            .then(|| last = position)
            .is_some()
    });
    let ticks: Vec<_> = ticks.copied().collect();
    let befores = [None].into_iter().chain(ticks.iter().copied().map(Some));
    let middle = |span: &Span| {
        scale
            .position(span.from.at)
            .midpoint(scale.position(span.to.at))
    };
    let seconds_matter = scale.ticks.iter().any(|tick| tick.timestamp() % 60 != 0);
    page.fragment("axis", |id| {
        html! {
            .lane.axis id=(id) {
                span {}
                svg height="50" {
                    @for (&tick, before) in ticks.iter().zip(befores) {
                        @let (x, at) = (percent(scale.position(tick)), time::stamp(tick));
                        text x=(x) y="31" datetime=(at)
                            data-show=(if seconds_matter { "second" } else { "minute" }) {}
                        // Only the browser knows where the reader's days begin.
                        text.day x=(x) y="44" datetime=(at) data-show="new-day"
                            data-after=[before.map(time::stamp)] {}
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
fn grid(page: &RunContext<'_>, scale: &Scale) -> Slot {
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
