//! The run against time: a lane per agent, a bar per attempt.

use std::collections::HashSet;

use maud::{Markup, html};
use orca_model::{
    Bar, CriticalPath, Lane, Mark, MarkKind, Scale, Span, TaskId, Timeline, Timestamp,
};

use super::{RunScene, critical_path};
use crate::address;
use crate::fragment::Slot;
use crate::view::icon::Icon;
use crate::view::parts::{self, Look, text, tool};
use crate::view::time;

const ROW_HEIGHT: usize = 28;
const BAR_HEIGHT: usize = 20;

/// The least share of the axis that a bar takes, so that a short attempt can be seen and clicked.
const MIN_SHARE: f64 = 0.003;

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
                span { "A bar with a dashed end is still open." }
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

fn percent(share: f64) -> String {
    format!("{:.2}%", share * 100.0)
}

/// The `x` and `width` of a stretch of time.
fn extent(scale: &Scale, from: Timestamp, to: Timestamp, least: f64) -> (String, String) {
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
                        text.gap
                            x=(percent(middle(&gap.span)))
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

fn lane(page: &RunScene<'_>, scale: &Scale, lane: &Lane, critical: &HashSet<&TaskId>) -> Slot {
    let kind = lane
        .agent
        .as_ref()
        .and_then(|name| page.run.agent(name)?.kind.as_deref());
    page.fragment(("lane", &lane.label), |id| {
        html! {
            .lane id=(id) data-agents=(lane.agent.as_deref().unwrap_or_default()) {
                span {
                    @match &lane.agent {
                        Some(agent) => {
                            (parts::agent_link(agent)) (text(kind.unwrap_or_default()))
                        }
                        None => (lane.label),
                    }
                }
                svg height=(lane.rows * ROW_HEIGHT) {
                    @for it in &lane.bars { (bar(scale, it, critical.contains(&it.task_id))) }
                    @for it in &lane.marks { (mark(scale, it)) }
                }
            }
        }
    })
}

fn bar(scale: &Scale, bar: &Bar, critical: bool) -> Markup {
    let (x, width) = extent(scale, bar.start, bar.end(), MIN_SHARE);
    let open = bar.span.is_some_and(|span| span.open);
    let (tone, icon) = bar.status.look();
    html! {
        a.bar.(tone).open[open].critical[critical] href=(address::select("task", &bar.task_id)) {
            title {
                (text(&bar.title)) "\nAttempt " (bar.number) ", " (text(bar.status.as_str())) ": "
                @match &bar.span {
                    Some(span) => { (span.label()) "\n" (time::ends(span)) }
                    None => "its end was not recorded",
                }
            }
            // A nested drawing clips its content, which cuts the title to the bar.
            svg x=(x) y=(bar.row * ROW_HEIGHT + (ROW_HEIGHT - BAR_HEIGHT) / 2) width=(width)
                height=(BAR_HEIGHT) {
                rect width=(if open { "200%" } else { "100%" }) height=(BAR_HEIGHT) rx="4" {}
                path.glyph d=(icon.0) transform="translate(4 4)scale(.75)" {}
                text x="19" y="14" { (text(&bar.title)) }
                @if open { line.end x1="100%" x2="100%" y2=(BAR_HEIGHT) {} }
            }
        }
    }
}

fn mark(scale: &Scale, mark: &Mark) -> Markup {
    let (tone, sign, y) = match mark.kind {
        MarkKind::Answer => ("good", "✓", 20),
        _ => ("warn", "?", 8),
    };
    let x = percent(scale.position(mark.at));
    html! {
        a.mark.(tone) href=[mark.task_id.as_ref().map(|task| address::select("task", task))] {
            title {
                (mark.kind.label()) @if mark.blocking { ", still waiting" } ": " (text(&mark.text))
            }
            circle cx=(x) cy=(y) r="7" {}
            text x=(x) y=(y + 4) { (sign) }
        }
    }
}
