//! Snoozing a finding, which is the only thing that the view stores.

use std::time::Duration;

use orca_model::Source;

/// A snooze to begin or to end.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum SnoozeChange {
    /// Without a duration, it lasts until the finding changes.
    Begin(String, Option<Duration>),
    End(String),
}

impl SnoozeChange {
    /// Stores it, which can wait for a lock, and says how that went.
    pub(crate) fn apply(&self, source: &Source) -> String {
        let (outcome, done) = match self {
            Self::Begin(id, duration) => {
                let length = match duration {
                    Some(duration) => format!("for {}", humantime::format_duration(*duration)),
                    None => "until it changes".to_owned(),
                };
                (source.snooze(id, *duration), format!("Snoozed {length}"))
            }
            Self::End(id) => (source.unsnooze(id), "No longer snoozed".to_owned()),
        };
        outcome.map_or_else(|error| format!("Nothing changed: {error}"), |()| done)
    }
}
