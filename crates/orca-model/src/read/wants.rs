//! How deeply each run should be read: cost follows what is active or on screen.

use std::collections::BTreeSet;
use std::time::Duration;

use chrono::TimeDelta;

use crate::records::{Activity, Depth};
use crate::{RunId, Timestamp};

/// What ages are judged from.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Now {
    At(Timestamp),
    /// The newest time in the data, so that a copy does not age. It holds the time on the clock.
    Newest(Timestamp),
}

impl Now {
    pub(crate) fn among(self, activities: impl Iterator<Item = Activity> + Clone) -> Timestamp {
        match self {
            Self::At(now) => now,
            Self::Newest(clock) => newest(activities, clock).unwrap_or(clock),
        }
    }
}

/// One absurd time must not make every other run look dormant, so the clock bounds the choice.
pub(super) fn newest(
    activities: impl Iterator<Item = Activity> + Clone,
    clock: Timestamp,
) -> Option<Timestamp> {
    let times = activities.filter_map(|activity| activity.last);
    let plausible = times.clone().filter(|at| *at < clock + TimeDelta::days(2));
    plausible.max().or_else(|| times.max())
}

#[derive(Clone, Debug)]
pub(crate) struct Wants {
    pub(crate) now: Now,
    pub(crate) dormant_after: Duration,
    /// The runs that are wanted with every text.
    pub(crate) in_full: BTreeSet<RunId>,
    /// The runs that are to be judged even if they are dormant.
    pub(crate) judged: BTreeSet<RunId>,
}

impl Wants {
    pub(crate) fn depth(&self, id: &RunId, activity: &Activity, now: Timestamp) -> Depth {
        if self.in_full.contains(id) {
            Depth::Full
        } else if self.judged.contains(id) || !activity.is_dormant(now, self.dormant_after) {
            activity.depth_to_judge()
        } else {
            Depth::Index
        }
    }
}
