//! One snooze, and the rule for when its finding comes back.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::data::Severity;
use crate::time::Timestamp;
use crate::views::Need;

/// A finding as it was when it was snoozed. Its texts are kept only as digests, because they can
/// quote an agent.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Entry {
    pub(super) id: String,
    snoozed_at: Timestamp,
    /// Absent if it lasts until the finding changes.
    pub(super) until: Option<Timestamp>,
    blocked: bool,
    waiting_count: usize,
    since: Option<Timestamp>,
    summary_digest: String,
    occurrence_digest: Option<String>,
}

impl Entry {
    pub(super) fn new(need: &Need<'_>, snoozed_at: Timestamp, until: Option<Timestamp>) -> Self {
        let finding = need.finding();
        Self {
            id: need.id().to_owned(),
            snoozed_at,
            until,
            blocked: need.severity() == Severity::Blocked,
            waiting_count: finding.map_or(0, |it| it.waiting_count),
            since: need.since(),
            summary_digest: digest(need.summary()),
            occurrence_digest: finding.and_then(|it| it.occurrence.as_deref()).map(digest),
        }
    }

    pub(super) fn has_expired(&self, now: Timestamp) -> bool {
        self.until.is_some_and(|until| until <= now)
    }

    /// Whether the need with this entry's id is still the one that was snoozed.
    pub(super) fn covers(&self, need: &Need<'_>) -> bool {
        let now = Self::new(need, self.snoozed_at, self.until);
        // A second prompt or rejected report has the id of the first, but nobody has seen it.
        let is_another = (now.occurrence_digest.as_ref())
            .zip(self.occurrence_digest.as_ref())
            .is_some_and(|(new, old)| new != old);
        let is_worse = now.blocked && !self.blocked || now.waiting_count > self.waiting_count;
        let has_changed = now.since != self.since || now.summary_digest != self.summary_digest;
        !(is_another || is_worse || self.until.is_none() && has_changed)
    }
}

fn digest(text: &str) -> String {
    let digest = Sha256::digest(text);
    let start = digest.iter().take(8);
    start.map(|byte| format!("{byte:02x}")).collect()
}
