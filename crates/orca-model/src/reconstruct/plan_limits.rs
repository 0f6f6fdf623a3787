//! How much of a plan is used, and when it will be full, from the readings in agents' transcripts
//! and those of Orca's command line.
//!
//! A transcript does not name its account. The windows of two accounts end at different times, so
//! readings are kept apart by that time.

use chrono::TimeDelta;

use crate::agents::LimitReading;
use crate::data::order::Order;
use crate::data::{PlanLimit, Timestamp};

/// Readings of one window give its end to within this.
const SAME_RESET: TimeDelta = TimeDelta::minutes(2);
/// The present pace is that of this last part of the window: an hour of five.
const PACE_SHARE: i32 = 5;
/// Fewer readings, or readings over a shorter time, show no pace.
const LEAST_READINGS: usize = 3;
const LEAST_SPAN: TimeDelta = TimeDelta::minutes(3);

/// The limits that still hold, in a fixed order. Takes each source's kind of agent and its readings,
/// oldest first.
pub(crate) fn plan_limits<'a>(
    transcripts: impl Iterator<Item = (&'a str, &'a [LimitReading])>,
    now: Timestamp,
) -> Vec<PlanLimit> {
    let mut windows: Vec<(&str, Vec<LimitReading>)> = Vec::new();
    for (kind, readings) in transcripts {
        // What an agent read before a reset, or before its account was changed, is over.
        let is_current = |reading: &&LimitReading| {
            let latest = readings
                .iter()
                .rfind(|later| later.window_minutes == reading.window_minutes);
            latest.is_some_and(|latest| is_same_window(latest, reading))
        };
        for &reading in readings.iter().filter(is_current) {
            match windows
                .iter_mut()
                .find(|(other, known)| *other == kind && is_same_window(&known[0], &reading))
            {
                Some((_, known)) => known.push(reading),
                None => windows.push((kind, vec![reading])),
            }
        }
    }
    let limits = windows.into_iter().filter_map(|(kind, mut readings)| {
        readings.order_by(|reading| reading.at);
        readings.dedup();
        let last = readings.last()?;
        Some(PlanLimit {
            machine: None,
            kind: kind.to_owned(),
            window_minutes: last.window_minutes,
            used_percent: last.used_percent,
            resets_at: last.resets_at,
            as_of: last.at,
            full_at: forecast(&readings, now),
        })
    });
    let holds = |limit: &PlanLimit| now < limit.resets_at.unwrap_or(limit.as_of + limit.window());
    let mut limits: Vec<_> = limits.filter(holds).collect();
    limits.order_by(|limit| (limit.kind.clone(), limit.window_minutes, limit.resets_at));
    limits
}

fn is_same_window(one: &LimitReading, other: &LimitReading) -> bool {
    one.window_minutes == other.window_minutes && is_same_reset(one.resets_at, other.resets_at)
}

fn is_same_reset(one: Option<Timestamp>, other: Option<Timestamp>) -> bool {
    one == other
        || one
            .zip(other)
            .is_some_and(|(one, other)| (one - other).abs() <= SAME_RESET)
}

fn forecast(readings: &[LimitReading], now: Timestamp) -> Option<Timestamp> {
    let last = readings.last()?;
    let lately = TimeDelta::minutes(last.window_minutes.into()) / PACE_SHARE;
    let recent = &readings[readings.partition_point(|reading| last.at - reading.at > lately)..];
    let first = recent.first()?;
    let (span, rise) = (last.at - first.at, last.used_percent - first.used_percent);
    // Use only grows within a window, so a fall shows two accounts whose windows end together.
    let is_one_account =
        recent.is_sorted_by(|one, next| one.used_percent <= next.used_percent + 1.0);
    if recent.len() < LEAST_READINGS || span < LEAST_SPAN || rise <= 0.0 || !is_one_account {
        return None;
    }
    let seconds = span.as_seconds_f64() * (100.0 - last.used_percent) / rise;
    let full_at = last
        .at
        .checked_add_signed(TimeDelta::try_seconds(seconds as i64)?)?;
    // Once the agents have gone quiet, there is no present pace.
    let holds = now < full_at && now - last.at <= lately / 2;
    (holds && last.resets_at.is_none_or(|reset| full_at < reset)).then_some(full_at)
}
