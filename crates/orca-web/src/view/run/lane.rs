//! One lane of the timeline: a bar per attempt, and a mark per question and answer.

use foldhash::{HashMap, HashSet};
use maud::{Markup, html};
use orca_model::TaskId;
use orca_model::present::{Bar, Label, Lane, Mark, MarkKind, Scale};

use super::context::RunContext;
use super::timeline::{extent, percent};
use crate::address;
use crate::fragment::Slot;
use crate::view::parts::{self, text};
use crate::view::time;

pub(super) const ROW_HEIGHT: usize = 28;
const BAR_HEIGHT: usize = 20;

/// Marks have a row of their own under the bars, where they cover no title.
const MARK_ROW_HEIGHT: usize = 16;

/// The least share of the axis that a bar takes, so that a short attempt can be seen and clicked.
const MIN_SHARE: f64 = 0.003;

/// The share of the axis that most titles fit in.
const TITLE_SHARE: f64 = 0.3;

pub(super) fn lane(
    page: &RunContext<'_>,
    scale: &Scale,
    lane: &Lane,
    critical: &HashSet<&TaskId>,
) -> Slot {
    let kind = lane
        .agent
        .as_ref()
        .and_then(|name| page.run.agent(name)?.kind.as_deref());
    let under_bars = lane.rows * ROW_HEIGHT;
    let mark_row = if lane.marks.is_empty() {
        0
    } else {
        MARK_ROW_HEIGHT
    };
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
                svg height=(under_bars + mark_row) {
                    @for (attempt, room) in lane.bars.iter().zip(title_rooms(scale, &lane.bars)) {
                        (bar(scale, attempt, room, critical.contains(&attempt.task_id)))
                    }
                    @for event in &lane.marks { (mark(scale, event, under_bars + 5)) }
                }
            }
        }
    })
}

/// Where a bar's title goes: in the bar, or in this free stretch of the axis beside it.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Room {
    Inside,
    Before { until: f64 },
    After { from: f64, until: f64 },
}

impl Room {
    /// The widest choice for a bar, given where the next in its row starts. Only the first of a row
    /// may look to its left, where the title of another could otherwise be.
    fn choose(left: f64, right: f64, next: f64, is_first: bool) -> Self {
        let (inside, after) = (right - left, next - right);
        let before = if is_first { left } else { 0.0 };
        if inside >= TITLE_SHARE.min(after.max(before)) {
            Self::Inside
        } else if after >= TITLE_SHARE.min(before) {
            Self::After {
                from: right,
                until: next,
            }
        } else {
            Self::Before { until: left }
        }
    }
}

fn title_rooms(scale: &Scale, bars: &[Bar]) -> Vec<Room> {
    let firsts: HashMap<_, _> = bars
        .iter()
        .rev()
        .map(|bar| (bar.row, &bar.attempt_id))
        .collect();
    let mut next_in_row = HashMap::default();
    let rooms = bars.iter().rev().map(|bar| {
        let (left, right) = (scale.position(bar.start), scale.position(bar.end()));
        let next = next_in_row.insert(bar.row, left).unwrap_or(1.0);
        let is_first = firsts.get(&bar.row) == Some(&&bar.attempt_id);
        Room::choose(left, right, next, is_first)
    });
    let mut rooms: Vec<_> = rooms.collect();
    rooms.reverse();
    rooms
}

fn bar(scale: &Scale, bar: &Bar, room: Room, critical: bool) -> Markup {
    let y = bar.row * ROW_HEIGHT + (ROW_HEIGHT - BAR_HEIGHT) / 2;
    let title = text(&bar.title);
    let (x, width) = extent(scale, bar.start, bar.end(), MIN_SHARE);
    let open = bar.span.is_some_and(|span| span.open);
    let status = Label::from(&bar.status);
    html! {
        a.bar.(parts::tone(status.tone)).open[open].critical[critical]
            href=(address::select("task", &bar.task_id)) {
            title {
                (title) "\nAttempt " (bar.number) ", " (text(&status.text)) ": "
                @match &bar.span {
                    Some(span) => { (span.label()) "\n" (time::ends(span)) }
                    None => "its end was not recorded",
                }
            }
            // A nested drawing clips its content, which cuts the title to the bar.
            svg x=(x) y=(y) width=(width) height=(BAR_HEIGHT) {
                rect width=(if open { "200%" } else { "100%" }) height=(BAR_HEIGHT) rx="4" {}
                path.glyph d=(parts::glyph(status.tone).0) transform="translate(4 4)scale(.75)" {}
                @if room == Room::Inside { text x="19" y="14" { (title) } }
                @if open { line.end x1="100%" x2="100%" y2=(BAR_HEIGHT) {} }
            }
            @match room {
                Room::Inside => {}
                // SVG cannot cut a text at its end while it aligns it to the right.
                Room::Before { until } => foreignObject y=(y) width=(percent(until)) height=(BAR_HEIGHT) {
                    p.before { (title) }
                },
                Room::After { from, until } => {
                    svg x=(percent(from)) y=(y) width=(percent(until - from)) height=(BAR_HEIGHT) {
                        text x="6" y="14" { (title) }
                    }
                }
            }
        }
    }
}

fn mark(scale: &Scale, mark: &Mark, y: usize) -> Markup {
    // A question ends at its time and an answer starts at its own, so a quick one hides nothing.
    let (tone, sign, shift) = match mark.kind {
        MarkKind::Answer => ("good", "✓", "translate(6)"),
        _ => ("warn", "?", "translate(-6)"),
    };
    let x = percent(scale.position(mark.at));
    html! {
        a.mark.(tone) href=[mark.task_id.as_ref().map(|task| address::select("task", task))] {
            title {
                (mark.kind.label()) @if mark.blocking { ", still waiting" } ": " (text(&mark.text))
                @if let Some(wait) = &mark.open_wait { "\n" (wait.label()) }
            }
            @if mark.open_wait.is_some() { line x1=(x) x2="100%" y1=(y) y2=(y) {} }
            g transform=(shift) { circle cx=(x) cy=(y) r="6.5" {} text x=(x) y=(y + 4) { (sign) } }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_title_goes_where_there_is_room() {
        assert_eq!(Room::choose(0.1, 0.5, 1.0, true), Room::Inside);
        assert_eq!(
            Room::choose(0.5, 0.6, 1.0, true),
            Room::After {
                from: 0.6,
                until: 1.0
            }
        );
        assert_eq!(
            Room::choose(0.9, 1.0, 1.0, true),
            Room::Before { until: 0.9 }
        );
        assert_eq!(Room::choose(0.9, 1.0, 1.0, false), Room::Inside);
    }
}
