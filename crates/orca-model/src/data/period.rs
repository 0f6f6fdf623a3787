//! The stretch of time that `--since` and `--until` choose.

use std::str::FromStr;
use std::time::Duration;

use chrono::{DateTime, Days, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta, TimeZone};
use serde::{Deserialize, Serialize};

use crate::data::time::{Timestamp, in_words};
use crate::data::{RunSummary, Turn};

/// Beyond any real use, and short enough to subtract from any time.
const LONGEST_AGE: Duration = Duration::from_hours(100 * 366 * 24);

/// A moment as a person names it. What it means depends on the time and the time zone.
///
/// | Text | Meaning |
/// |---|---|
/// | `90m`, `1h 30m`, `2d` | That long ago. A bare number is seconds |
/// | `22:00` | The last time that the local clock showed this |
/// | `2026-08-22`, `today`, `yesterday` | The start of that local day or, to end a period, its end |
/// | `2026-08-22 14:30` | That local time |
/// | `2026-08-22T14:30:00Z` | That RFC 3339 time |
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct When(Form);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Form {
    Age(TimeDelta),
    Clock(NaiveTime),
    Date(NaiveDate),
    DaysAgo(Days),
    Local(NaiveDateTime),
    Exact(Timestamp),
}

/// Why a period cannot be understood.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PeriodError {
    /// The text is not a [`When`].
    #[error(
        "expected a duration such as 2h, a date such as 2026-08-22, a local time such as 22:00, \
        or a time such as 2026-08-22T14:30:00Z"
    )]
    Unreadable,
    /// It ends before it starts.
    #[error("the period ends at {}, before it starts at {}", in_words(*.until), in_words(*.since))]
    #[non_exhaustive]
    Reversed {
        /// Its start.
        since: Timestamp,
        /// Its end.
        until: Timestamp,
    },
}

impl FromStr for When {
    type Err = PeriodError;

    fn from_str(text: &str) -> Result<Self, PeriodError> {
        let text = text.trim();
        let clock = |text| {
            let parse = |format| NaiveTime::parse_from_str(text, format).ok();
            parse("%H:%M").or_else(|| parse("%H:%M:%S"))
        };
        // Chrono would also take `22-08-26`, as a day in the year 22.
        let date = |text: &str| {
            text.parse::<NaiveDate>()
                .ok()
                .filter(|_| text.find('-') == Some(4))
        };
        let local = || {
            let (day, time) = text.split_once([' ', 'T'])?;
            Some(date(day)?.and_time(clock(time)?))
        };
        let form = match text.to_lowercase().as_str() {
            "today" => Some(Form::DaysAgo(Days::new(0))),
            "yesterday" => Some(Form::DaysAgo(Days::new(1))),
            _ => DateTime::parse_from_rfc3339(text)
                .ok()
                .map(|time| Form::Exact(time.to_utc()))
                .or_else(|| clock(text).map(Form::Clock))
                .or_else(|| date(text).map(Form::Date))
                .or_else(|| local().map(Form::Local))
                .or_else(|| age(text).map(Form::Age)),
        };
        form.map(Self).ok_or(PeriodError::Unreadable)
    }
}

fn age(text: &str) -> Option<TimeDelta> {
    let age = match text.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => humantime::parse_duration(text).ok(),
    };
    TimeDelta::from_std(age.filter(|age| *age <= LONGEST_AGE)?).ok()
}

impl When {
    /// The moment itself, for a person in `zone`. That of a day is its start.
    pub fn resolve(self, now: Timestamp, zone: &impl TimeZone) -> Timestamp {
        let today = now.with_timezone(zone).date_naive();
        match self.0 {
            Form::Age(age) => now - age,
            Form::Clock(time) => match in_zone(today.and_time(time), zone) {
                later if later > now => in_zone((today - Days::new(1)).and_time(time), zone),
                earlier => earlier,
            },
            Form::Date(date) => in_zone(date.into(), zone),
            Form::DaysAgo(days) => in_zone((today - days).into(), zone),
            Form::Local(time) => in_zone(time, zone),
            Form::Exact(time) => time,
        }
    }

    fn resolve_end(
        self,
        since: Option<Timestamp>,
        now: Timestamp,
        zone: &impl TimeZone,
    ) -> Timestamp {
        let moment = self.resolve(now, zone);
        let next_day = moment.with_timezone(zone).date_naive() + Days::new(1);
        match self.0 {
            Form::Date(_) | Form::DaysAgo(_) => {
                in_zone(next_day.into(), zone) - TimeDelta::nanoseconds(1)
            }
            // At noon, "from 09:00 until 17:00" ends today and not yesterday.
            Form::Clock(time) if Some(moment) < since => in_zone(next_day.and_time(time), zone),
            _ => moment,
        }
    }
}

/// A time that the clocks showed twice means the first. One that they skipped means an hour later.
fn in_zone(time: NaiveDateTime, zone: &impl TimeZone) -> Timestamp {
    let first = |time| {
        let moments = zone
            .from_local_datetime(&time)
            .map(|instant| instant.to_utc());
        moments.earliest().min(moments.latest())
    };
    first(time)
        .or_else(|| first(time + TimeDelta::hours(1)))
        .unwrap_or(time.and_utc())
}

/// A stretch of time that includes both its ends. The default is all time.
///
/// ```
/// use orca_model::Period;
///
/// let now = "2026-08-22T08:00:00Z".parse()?;
/// let night = Period::resolve(Some("22:00".parse()?), Some("06:00".parse()?), now, &chrono::Utc)?;
/// assert!(night.contains(Some("2026-08-21T23:30:00Z".parse()?)));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Period {
    /// Its first moment, if it has one.
    pub since: Option<Timestamp>,
    /// Its last moment, if it has one.
    pub until: Option<Timestamp>,
}

impl Period {
    /// The period that a person in `zone` means at the time `now`.
    ///
    /// # Errors
    /// [`PeriodError::Reversed`].
    pub fn resolve(
        since: Option<When>,
        until: Option<When>,
        now: Timestamp,
        zone: &impl TimeZone,
    ) -> Result<Self, PeriodError> {
        let since = since.map(|when| when.resolve(now, zone));
        let until = until.map(|when| when.resolve_end(since, now, zone));
        match since.zip(until) {
            Some((since, until)) if until < since => Err(PeriodError::Reversed { since, until }),
            _ => Ok(Self { since, until }),
        }
    }

    /// Whether a moment is in it. An unknown one is only in all time.
    pub fn contains(&self, at: Option<Timestamp>) -> bool {
        self.overlaps(at, at)
    }

    /// Whether any of it lies between a run's start and its last activity.
    pub fn includes_run(&self, run: &RunSummary) -> bool {
        self.overlaps(run.started_at, run.last_activity_at)
    }

    /// Whether a turn was said in it. Heartbeats last from the first to the latest.
    pub fn includes_turn(&self, turn: &Turn) -> bool {
        let last = turn.heartbeats.as_ref().and_then(|beats| beats.last_at);
        self.overlaps(turn.at, last)
    }

    fn overlaps(&self, first: Option<Timestamp>, last: Option<Timestamp>) -> bool {
        let (Some(first), Some(last)) = (first.or(last), last.or(first)) else {
            return *self == Self::default();
        };
        self.since.is_none_or(|since| since <= last)
            && self.until.is_none_or(|until| first <= until)
    }
}

#[cfg(test)]
mod tests {
    use chrono::FixedOffset;

    use super::*;

    /// The period in UTC, for someone two hours east of it at noon on 22 August.
    fn period(since: &str, until: &str) -> Result<String, PeriodError> {
        let when = |text: &str| (!text.is_empty()).then(|| text.parse()).transpose();
        let now = "2026-08-22T10:00:00Z".parse().unwrap();
        let zone = FixedOffset::east_opt(7200).unwrap();
        let period = Period::resolve(when(since)?, when(until)?, now, &zone)?;
        let ends = [period.since, period.until].into_iter().flatten();
        Ok(Vec::from_iter(ends.map(|end| end.format("%d %R").to_string())).join(" to "))
    }

    #[test]
    fn each_form_means_what_a_person_there_would_mean() {
        for (since, until, expected) in [
            ("1h 30m", "60", "22 08:30 to 22 09:59"),
            ("22:00", "6:00", "21 20:00 to 22 04:00"),
            ("09:00", "17:00", "22 07:00 to 22 15:00"),
            ("2026-08-20", "2026-08-20", "19 22:00 to 20 21:59"),
            (" Yesterday ", "today", "20 22:00 to 22 21:59"),
            (
                "2026-08-20 14:30",
                "2026-08-20T15:00:10",
                "20 12:30 to 20 13:00",
            ),
            ("", "2026-08-20T14:30:00-01:00", "20 15:30"),
        ] {
            assert_eq!(period(since, until).as_deref(), Ok(expected));
        }
    }

    #[test]
    fn what_is_no_period_is_refused() {
        for text in [
            "soon",
            "25:00",
            "2026-02-30",
            "22-08-26",
            "-5",
            "500years",
            "inf",
        ] {
            assert_eq!(period(text, ""), Err(PeriodError::Unreadable), "{text}");
        }
        assert_eq!(
            period("1h", "2h").unwrap_err().to_string(),
            "the period ends at 2026-08-22 08:00:00 UTC, before it starts at 2026-08-22 09:00:00 UTC"
        );
    }
}
