//! What every rule is judged by: the options, the machine, the snoozes, and a clock that remembers
//! the next deadline that it was asked about.

use std::cell::Cell;
use std::time::Duration;

use chrono::TimeDelta;

use super::Options;
use crate::data::order::Order;
use crate::data::{Finding, FindingKind, Snooze, Timestamp, time};
use crate::reconstruct::OrcaInstance;

pub(crate) struct Setting<'a> {
    pub(crate) options: &'a Options,
    pub(crate) orca: &'a OrcaInstance,
    /// The name of the machine. The default one has none.
    pub(crate) machine: Option<&'a str>,
    pub(crate) snoozes: &'a [Snooze],
    /// How far that machine's clock is ahead of this one's.
    pub(crate) clock_offset: TimeDelta,
    pub(crate) now: Timestamp,
    /// When the passing of time alone can next change a finding.
    pub(crate) next_deadline: Cell<Option<Timestamp>>,
}

impl Setting<'_> {
    /// Whether a rule's threshold has passed. A time that was not recorded proves nothing.
    pub(super) fn is_overdue(&self, rule: FindingKind, since: Option<Timestamp>) -> bool {
        self.has_passed(self.options.threshold_of(rule), since)
    }

    pub(super) fn has_passed(&self, duration: Duration, since: Option<Timestamp>) -> bool {
        self.has_reached(since.and_then(|since| time::after(since, duration)))
    }

    pub(super) fn has_reached(&self, deadline: Option<Timestamp>) -> bool {
        let ahead = deadline.filter(|deadline| *deadline > self.now);
        self.next_deadline
            .update(|next| next.into_iter().chain(ahead).min());
        deadline.is_some() && ahead.is_none()
    }

    /// Names each finding's machine, applies the snoozes, and puts the most pressing first. Until
    /// then the rules use Orca's own ids, as its commands must.
    pub(super) fn conclude(&self, findings: &mut [Finding]) {
        for finding in &mut *findings {
            if let Some(machine) = self.machine {
                finding.id = format!("{machine}:{}", finding.id);
                finding.run_id = finding.run_id.take().map(|id| id.on(Some(machine)));
                finding.machine = Some(machine.to_owned());
            }
            let mut snoozes = self.snoozes.iter();
            if let Some(snooze) = snoozes.find(|snooze| snooze.covers(finding, self.clock_offset)) {
                (finding.needs_person, finding.snoozed, finding.snoozed_until) =
                    (false, true, snooze.until);
            }
        }
        findings.order_by(Finding::rank);
    }
}
