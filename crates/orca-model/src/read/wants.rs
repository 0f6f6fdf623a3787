//! How deeply each run should be read: cost follows what is active or on screen.

use std::collections::BTreeSet;
use std::time::Duration;

use chrono::TimeDelta;

use crate::records::{Depth, RunRecords};
use crate::{RunId, Timestamp};

/// What ages are judged from.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Now {
    At(Timestamp),
    /// The newest time in the data, so that a copy does not age. It holds the time on the clock.
    Newest(Timestamp),
}

impl Now {
    pub(super) fn among(self, times: impl Iterator<Item = Timestamp> + Clone) -> Timestamp {
        match self {
            Self::At(now) => now,
            Self::Newest(clock) => newest(times, clock).unwrap_or(clock),
        }
    }
}

/// One absurd time must not make every other run look dormant, so the clock bounds the choice.
pub(super) fn newest(
    times: impl Iterator<Item = Timestamp> + Clone,
    clock: Timestamp,
) -> Option<Timestamp> {
    let horizon = clock + TimeDelta::days(2);
    times
        .clone()
        .filter(|at| *at < horizon)
        .max()
        .or_else(|| times.max())
}

#[derive(Clone, Debug)]
pub(crate) struct Wants {
    pub(crate) now: Now,
    pub(crate) dormant_after: Duration,
    /// The runs that are wanted with every text.
    pub(crate) in_full: BTreeSet<RunId>,
    /// The runs that are to be judged even if they are dormant.
    pub(crate) judged: BTreeSet<RunId>,
    /// Whether a heartbeat that only repeats another is wanted too, as it is for an archive.
    pub(crate) every_heartbeat: bool,
}

impl Wants {
    pub(super) fn depth(&self, run: &RunRecords, now: Timestamp) -> Depth {
        let (id, activity) = (&run.head.id, &run.activity);
        if self.in_full.contains(id) {
            Depth::Full
        } else if self.judged.contains(id) || !activity.is_dormant(now, self.dormant_after) {
            activity.depth_to_judge()
        } else {
            Depth::Listed
        }
    }
}
