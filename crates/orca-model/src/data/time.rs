//! Reading Orca's three spellings of a time, and wording durations.

use std::time::Duration;

use chrono::{DateTime, NaiveDate, NaiveDateTime, SubsecRound, TimeDelta, Utc};

/// A moment in UTC. It serialises as RFC 3339.
pub type Timestamp = DateTime<Utc>;

/// The time as it is stored and sent: to the millisecond.
pub(crate) fn now() -> Timestamp {
    Utc::now().trunc_subsecs(3)
}

/// Parses SQLite's `2026-07-06 13:42:05`, which is UTC, or RFC 3339.
pub(crate) fn parse(text: &str) -> Option<Timestamp> {
    parse_whole_seconds(text)
        .or_else(|| Some(DateTime::parse_from_rfc3339(text).ok()?.to_utc()))
        .or_else(|| {
            let naive = NaiveDateTime::parse_from_str(text, "%Y-%m-%d %H:%M:%S%.f").ok()?;
            Some(naive.and_utc())
        })
        .filter(|time| (0..=LAST_SECOND_OF_9999).contains(&time.timestamp()))
}

/// Later times cannot be written as RFC 3339, and would overflow when a threshold is added.
const LAST_SECOND_OF_9999: i64 = 253_402_300_799;

/// Nearly every cell has this one shape, and a format string is ten times slower.
fn parse_whole_seconds(text: &str) -> Option<Timestamp> {
    let separators = [(4, b'-'), (7, b'-'), (10, b' '), (13, b':'), (16, b':')];
    if text.len() != 19
        || separators
            .iter()
            .any(|&(at, byte)| text.as_bytes()[at] != byte)
    {
        return None;
    }
    let number = |from: usize, to: usize| text.get(from..to)?.parse::<u32>().ok();
    let year = number(0, 4)?.try_into().ok()?;
    let date = NaiveDate::from_ymd_opt(year, number(5, 7)?, number(8, 10)?)?;
    let time = date.and_hms_opt(number(11, 13)?, number(14, 16)?, number(17, 19)?)?;
    Some(time.and_utc())
}

/// The moment a duration after `start`, unless that is beyond any date.
pub(crate) fn after(start: Timestamp, duration: Duration) -> Option<Timestamp> {
    start.checked_add_signed(TimeDelta::from_std(duration).ok()?)
}

/// Words a duration in its two largest units. A negative one counts as zero.
///
/// ```
/// use chrono::TimeDelta;
///
/// assert_eq!(orca_model::present::format_duration(TimeDelta::seconds(42)), "42s");
/// assert_eq!(orca_model::present::format_duration(TimeDelta::minutes(125)), "2h 05m");
/// ```
pub fn format_duration(duration: TimeDelta) -> String {
    let seconds = duration.num_seconds().max(0);
    let (minutes, hours, days) = (seconds / 60, seconds / 3600, seconds / 86_400);
    match seconds {
        ..60 => format!("{seconds}s"),
        60..3600 => format!("{minutes}m {:02}s", seconds % 60),
        3600..86_400 => format!("{hours}h {:02}m", minutes % 60),
        _ => format!("{days}d {:02}h", hours % 24),
    }
}

/// Words a duration in its largest unit alone, as ages are shown: `12s`, `5m`, `14h`, `3d`.
pub fn format_age(age: TimeDelta) -> String {
    match age.num_seconds().max(0) {
        seconds @ ..60 => format!("{seconds}s"),
        seconds @ 60..3600 => format!("{}m", seconds / 60),
        seconds @ 3600..172_800 => format!("{}h", seconds / 3600),
        seconds => format!("{}d", seconds / 86_400),
    }
}

/// A time inside a sentence, where no front-end can turn it into local time.
pub(crate) fn in_words(time: Timestamp) -> impl std::fmt::Display {
    time.format("%Y-%m-%d %H:%M:%S UTC")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_one_moment_agrees() {
        let moment = DateTime::from_timestamp(1_783_345_325, 0);
        for text in [
            "2026-07-06 13:42:05",
            "2026-07-06 13:42:05.000",
            "2026-07-06T13:42:05Z",
            "2026-07-06T13:42:05.000Z",
            "2026-07-06T15:42:05+02:00",
        ] {
            assert_eq!(parse(text), moment, "{text}");
        }
    }

    #[test]
    fn other_text_is_no_time() {
        for text in [
            "",
            "exit code 1",
            "2026-13-06 13:42:05",
            "2026-07-06 é:42:05",
            "+262000-01-01 00:00:00",
        ] {
            assert_eq!(parse(text), None, "{text}");
        }
    }
}
