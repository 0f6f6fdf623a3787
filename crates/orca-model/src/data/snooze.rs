//! One snooze, and the rule for when its finding comes back.

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{Finding, FindingKind, Severity, Timestamp};

/// Two records of one prompt's start are no further apart than this.
const SAME_PROMPT: TimeDelta = TimeDelta::seconds(5);

/// A finding as it was when it was snoozed. Its texts are kept only as digests, because they can
/// quote an agent.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Snooze {
    pub(crate) id: String,
    snoozed_at: Timestamp,
    /// Absent if it lasts until the finding changes.
    pub(crate) until: Option<Timestamp>,
    blocked: bool,
    waiting_count: usize,
    since: Option<Timestamp>,
    summary_digest: String,
    occurrence_digest: Option<String>,
}

impl Snooze {
    pub(crate) fn new(finding: &Finding, snoozed_at: Timestamp, until: Option<Timestamp>) -> Self {
        Self {
            id: finding.id.clone(),
            snoozed_at,
            until,
            blocked: finding.severity == Severity::Blocked,
            waiting_count: finding.waiting_count,
            since: finding.since,
            summary_digest: digest(&finding.summary),
            occurrence_digest: finding.occurrence.key.as_deref().map(digest),
        }
    }

    pub(crate) fn has_expired(&self, now: Timestamp) -> bool {
        self.until.is_some_and(|until| until <= now)
    }

    /// Whether it was made for a finding with this id. A stored snooze may name a prompt outside
    /// any run by its place and time instead.
    pub(crate) fn is_of(&self, finding: &Finding) -> bool {
        let Some((machine, _)) = self.id.split_once("live-prompt:") else {
            return self.id == finding.id;
        };
        let starts = self.since.zip(finding.since);
        finding.kind == FindingKind::PermissionPrompt
            && finding.run_id.is_none()
            && machine.strip_suffix(':') == finding.machine.as_deref()
            && starts.is_some_and(|(own, other)| (own - other).abs() <= SAME_PROMPT)
    }

    /// Whether the finding is still the one that was snoozed. Its times are by a clock that is
    /// `clock_offset` ahead of this machine's.
    pub(crate) fn covers(&self, finding: &Finding, clock_offset: TimeDelta) -> bool {
        if !self.is_of(finding) {
            return false;
        }
        let now = Self::new(finding, self.snoozed_at, self.until);
        let is_later = |at: Timestamp| at - self.snoozed_at > clock_offset;
        // A second prompt or rejected report has the id of the first, but nobody has seen it.
        let has_other_key =
            now.occurrence_digest.is_some() && now.occurrence_digest != self.occurrence_digest;
        let is_another = has_other_key || finding.occurrence.at.is_some_and(is_later);
        let is_worse = now.blocked && !self.blocked || now.waiting_count > self.waiting_count;
        // Each command meets an outage anew. Its snooze is ended when the machine answers.
        let has_changed = finding.kind != FindingKind::MachineUnreachable
            && finding.occurrence.changed_at.is_none_or(is_later)
            && (now.since != self.since || now.summary_digest != self.summary_digest);
        !(is_another || is_worse || self.until.is_none() && has_changed)
    }
}

fn digest(text: &str) -> String {
    let start = &Sha256::digest(text)[..8];
    start.iter().map(|byte| format!("{byte:02x}")).collect()
}
