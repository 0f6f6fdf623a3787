//! A time axis on which long gaps are squeezed.

use chrono::{DateTime, TimeDelta};
use serde::Serialize;

use super::span::Span;
use crate::data::Observation;
use crate::data::order::Order;
use crate::data::time::{Timestamp, format_duration};

/// A stretch with no attempt in progress is squeezed when it is longer than this.
const IDLE_LIMIT: TimeDelta = TimeDelta::minutes(30);
/// Any stretch without an event is, or one attempt left open overnight would crush all the others.
const UNEVENTFUL_LIMIT: TimeDelta = TimeDelta::hours(6);
/// The share of the axis that one gap is given, and the most that all of them together are.
const GAP_SHARE: f64 = 0.05;
const ALL_GAPS_SHARE: f64 = 0.3;
/// The seconds between ticks, of which the smallest that leaves enough room is used.
const TICK_STEPS: [i64; 14] = [
    1, 5, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21_600, 86_400,
];
const MOST_TICKS: i64 = 8;

/// Maps times to positions from 0 to 1, evenly except inside its gaps.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Scale {
    /// The time at position 0.
    pub start: Timestamp,
    /// The time at position 1.
    pub end: Timestamp,
    /// The squeezed stretches, in order.
    pub gaps: Vec<Gap>,
    /// Round times to label the axis with, none of them inside a gap.
    pub ticks: Vec<Timestamp>,
    /// The times at which the slope changes, with their positions.
    #[serde(skip)]
    knots: Vec<(Timestamp, f64)>,
}

/// A stretch that is drawn much shorter than it was.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Gap {
    /// From the last event before it to the first after it.
    pub span: Span,
    /// Whether no attempt was in progress.
    pub idle: bool,
    /// Whether a question or gate was open all the while.
    pub waiting: bool,
}

impl Gap {
    /// The words to draw on it: `14h 02m idle`, `14h 02m waiting` if that was for an answer, or
    /// `14h 02m skipped` if an attempt runs through it.
    pub fn caption(&self) -> String {
        let word = match (self.idle, self.waiting) {
            (true, true) => "waiting",
            (true, false) => "idle",
            (false, _) => "skipped",
        };
        format!("{} {word}", format_duration(self.span.duration()))
    }
}

impl Scale {
    /// Fits an axis to events, each with the change it makes to the number of attempts in progress.
    pub(super) fn new(mut events: Vec<(Observation, i64)>) -> Option<Self> {
        events.order_by(|(event, _)| event.at);
        let (start, end) = (events.first()?.0.at, events.last()?.0.at);

        let mut gaps = Vec::new();
        let mut in_progress = 0;
        for (&(from, change), &(to, _)) in events.iter().zip(events.iter().skip(1)) {
            in_progress += change;
            let idle = in_progress == 0;
            if to.at - from.at > if idle { IDLE_LIMIT } else { UNEVENTFUL_LIMIT } {
                gaps.push(Gap {
                    span: Span::between(from, to),
                    idle,
                    waiting: false,
                });
            }
        }

        let gap_ends = gaps.iter().map(|gap| gap.span.to.at);
        let gap_starts = gaps.iter().map(|gap| gap.span.from.at);
        let stretches: Vec<_> = [start]
            .into_iter()
            .chain(gap_ends)
            .zip(gap_starts.chain([end]))
            .collect();
        let shown: TimeDelta = stretches.iter().map(|&(from, to)| to - from).sum();
        let (ticks, knots) = (ticks(&stretches, shown), knots(&stretches, shown));
        Some(Self {
            start,
            end,
            gaps,
            ticks,
            knots,
        })
    }

    /// Marks the gaps that lie within one of these waits.
    pub(super) fn with_waits(mut self, mut waits: Vec<Span>) -> Self {
        waits.order_by(|wait| wait.from.at);
        let (mut waits, mut waiting_until) = (waits.into_iter().peekable(), None);
        for gap in &mut self.gaps {
            while let Some(wait) = waits.next_if(|wait| wait.from.at <= gap.span.from.at) {
                waiting_until = waiting_until.max(Some(wait.to.at));
            }
            gap.waiting = waiting_until >= Some(gap.span.to.at);
        }
        self
    }

    /// Where a time lies, from 0 to 1. A time outside the axis lies at its nearer end.
    pub fn position(&self, at: Timestamp) -> f64 {
        let next = self.knots.partition_point(|&(time, _)| time < at);
        let before = next.checked_sub(1).and_then(|index| self.knots.get(index));
        match (before, self.knots.get(next)) {
            (None, _) => 0.0,
            (_, None) => 1.0,
            (Some(&(from, left)), Some(&(to, right))) => {
                let share = (at - from).as_seconds_f64() / (to - from).as_seconds_f64();
                (left + (right - left) * share).min(right)
            }
        }
    }
}

fn knots(stretches: &[(Timestamp, Timestamp)], shown: TimeDelta) -> Vec<(Timestamp, f64)> {
    let gaps = stretches.len().saturating_sub(1) as f64;
    let (gap_width, per_second) = if shown.is_zero() {
        (1.0 / gaps.max(1.0), 0.0)
    } else {
        let gap_width = GAP_SHARE.min(ALL_GAPS_SHARE / gaps.max(1.0));
        (gap_width, (1.0 - gaps * gap_width) / shown.as_seconds_f64())
    };
    let mut knots = Vec::with_capacity(stretches.len() * 2);
    let mut left = 0.0_f64;
    for &(from, to) in stretches {
        let right = left + (to - from).as_seconds_f64() * per_second;
        knots.extend([(from, left.min(1.0)), (to, right.min(1.0))]);
        left = right + gap_width;
    }
    knots
}

fn ticks(stretches: &[(Timestamp, Timestamp)], shown: TimeDelta) -> Vec<Timestamp> {
    const DAY: i64 = 86_400;
    let least = shown.num_seconds() / MOST_TICKS;
    let step = TICK_STEPS
        .into_iter()
        .find(|step| *step > least)
        .unwrap_or((least / DAY + 1) * DAY);
    let within = |&(from, to): &(Timestamp, Timestamp)| {
        (from.timestamp().div_euclid(step)..=to.timestamp().div_euclid(step))
            .filter_map(move |multiple| DateTime::from_timestamp(multiple * step, 0))
            .filter(move |tick| *tick >= from)
    };
    stretches.iter().flat_map(within).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn minute(minute: i64) -> Timestamp {
        DateTime::from_timestamp(1_780_000_200 + minute * 60, 0).unwrap()
    }

    fn scale(attempts: &[(i64, i64)]) -> Scale {
        let event = |at, change| {
            (
                Observation {
                    at: minute(at),
                    source: "test",
                },
                change,
            )
        };
        let events = attempts
            .iter()
            .flat_map(|&(from, to)| [event(from, 1), event(to, -1)]);
        Scale::new(events.collect()).unwrap()
    }

    fn captions(attempts: &[(i64, i64)]) -> Vec<String> {
        scale(attempts).gaps.iter().map(Gap::caption).collect()
    }

    #[test]
    fn only_long_gaps_are_squeezed() {
        assert_eq!(captions(&[(0, 10), (40, 50)]), [""; 0]);
        assert_eq!(captions(&[(0, 10), (41, 50)]), ["31m 00s idle"]);
        assert_eq!(captions(&[(0, 300), (1, 2)]), [""; 0]);
        assert_eq!(captions(&[(0, 842), (1, 2)]), ["14h 00m skipped"]);
    }

    #[test]
    fn the_work_on_either_side_of_a_gap_shares_the_rest() {
        let scale = scale(&[(0, 10), (850, 860)]);
        let thousandths = [-5, 0, 10, 850, 860, 900].map(|at| scale.position(minute(at)) * 1000.0);
        assert_eq!(
            thousandths.map(f64::round),
            [0.0, 0.0, 475.0, 525.0, 1000.0, 1000.0]
        );
        assert_eq!(scale.ticks, [0, 5, 10, 850, 855, 860].map(minute));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), ..Default::default() })]

        #[test]
        fn positions_never_go_backwards(
            attempts in prop::collection::vec((0..5000_i64, 0..60_i64), 1..40),
        ) {
            let attempts: Vec<_> = attempts.iter().map(|&(at, length)| (at, at + length)).collect();
            let scale = scale(&attempts);
            let positions: Vec<_> = (0..300).map(|step| scale.position(minute(step * 17))).collect();
            prop_assert!(positions.is_sorted());
            prop_assert!(positions.iter().all(|position| (0.0..=1.0).contains(position)));
        }
    }
}
