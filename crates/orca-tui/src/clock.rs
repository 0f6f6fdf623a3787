//! Times and ages as they are shown.

use chrono::{Local, NaiveDateTime, TimeDelta};
use orca_model::Timestamp;
use orca_model::present::{Text, format_age};

/// Turns a moment into the time on the wall.
pub(crate) type Zone = fn(Timestamp) -> NaiveDateTime;

pub(crate) fn local(at: Timestamp) -> NaiveDateTime {
    at.with_timezone(&Local).naive_local()
}

/// The moment that ages count back from, and the zone that times are shown in.
#[derive(Clone, Copy)]
pub(crate) struct Clock {
    pub(crate) now: Timestamp,
    pub(crate) zone: Zone,
}

impl Clock {
    /// `5m ago`.
    pub(crate) fn ago(self, at: Timestamp) -> String {
        format!("{} ago", format_age(self.now - at))
    }

    /// `14:02:09`, after the day if that is not the day of `now`. What is still to come, such as a
    /// forecast, has no seconds.
    pub(crate) fn time(self, at: Timestamp) -> String {
        let is_today = (self.zone)(at).date() == (self.zone)(self.now).date();
        let is_ahead = at - self.now > TimeDelta::minutes(1);
        let day = if is_today { "" } else { "%b %-d " };
        let seconds = if is_ahead { "" } else { ":%S" };
        self.format(at, &format!("{day}%H:%M{seconds}"))
    }

    /// A line without its tones.
    pub(crate) fn words(self, line: &Text) -> String {
        line.plain(|at| self.time(at))
    }

    /// `2026-08-22 14:02:09`.
    pub(crate) fn exact(self, at: Timestamp) -> String {
        self.format(at, "%Y-%m-%d %H:%M:%S")
    }

    pub(crate) fn format(self, at: Timestamp, pattern: &str) -> String {
        (self.zone)(at).format(pattern).to_string()
    }
}
