//! When a run was active, and when it falls dormant.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::rows::Rows;
use super::run::RunHead;
use crate::data::time::{self, Timestamp};
use crate::data::{GateStatus, RunKind, TaskStatus, WorkerState};

/// How long a run can be without activity before it is dormant.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct QuietLimits {
    pub(crate) idle: Duration,
    /// For a run in which something is blocked.
    pub(crate) blocked: Duration,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct RunTimes {
    pub(crate) first: Option<Timestamp>,
    /// The latest time in the rows that have been read.
    pub(crate) last: Option<Timestamp>,
    /// The latest time in its newest rows. A summary knows this too, so it decides dormancy.
    pub(crate) listed: Option<Timestamp>,
    /// When a coordinator last took the Run or left it. That keeps it from being dormant, but is no
    /// part of its work: a coordinator leaves a finished Run hours later, by starting another.
    pub(crate) rebound: Option<Timestamp>,
    /// The rowid of the newest message.
    pub(crate) last_message: Option<i64>,
    /// Whether every task is completed, with no attempt active and no gate pending.
    pub(crate) settled: bool,
    /// It may be left false in a run that is dormant either way.
    pub(crate) has_unread_mail: bool,
    /// Whether Orca itself calls the run history.
    legacy: bool,
}

impl RunTimes {
    /// `last` is the latest time in the run's newest rows.
    pub(crate) fn listed(head: &RunHead, last: Option<Timestamp>) -> Self {
        let own_row = head.own_row().filter(|_| head.kind == RunKind::Run);
        let last = own_row.and_then(|run| run.created_at).max(last);
        Self {
            first: head.own_row().and_then(|run| run.created_at),
            last,
            listed: last,
            rebound: own_row.and_then(|run| run.updated_at),
            legacy: head.orca_run.as_ref().is_some_and(|run| run.legacy),
            ..Self::default()
        }
    }

    pub(crate) fn of_rows(head: &RunHead, rows: &Rows) -> Self {
        let last_message = rows.messages.last();
        let times =
            Self::listed(head, last_message.and_then(|message| message.created_at)).with_rows(rows);
        Self {
            listed: times.last,
            last_message: last_message.map(|message| message.rowid),
            has_unread_mail: rows.messages.iter().any(|message| message.is_unread()),
            ..times
        }
    }

    pub(crate) fn with_rows(self, rows: &Rows) -> Self {
        let times = rows
            .moves()
            .chain(rows.gates.iter().map(|gate| gate.created_at))
            .chain(rows.hosted_workers.iter().map(|worker| worker.updated_at))
            .chain(rows.hosted_relayed.iter().map(|item| item.created_at))
            .chain([self.last])
            .flatten();
        let (mut tasks, mut attempts) = (rows.tasks.iter(), rows.attempts.iter());
        let (mut gates, mut hosted) = (rows.gates.iter(), rows.hosted_workers.iter());
        Self {
            first: self.first.or_else(|| times.clone().min()),
            last: times.max(),
            settled: tasks.all(|task| task.status == TaskStatus::Completed)
                && !attempts.any(|attempt| attempt.status.is_active())
                && !gates.any(|gate| gate.status == GateStatus::Pending)
                && !hosted.any(|worker| worker.state == WorkerState::Ready),
            ..self
        }
    }

    /// A dormant run shows the same time whether or not it is loaded.
    pub(crate) fn last_as_shown(&self, dormant: bool) -> Option<Timestamp> {
        if dormant { self.listed } else { self.last }
    }

    /// When the run falls dormant. With no readable time, it cannot be called that.
    pub(crate) fn dormant_from(&self, limits: QuietLimits, is_blocked: bool) -> Option<Timestamp> {
        if self.legacy {
            return Some(Timestamp::MIN_UTC);
        }
        let can_be_blocked = !self.settled || self.has_unread_mail;
        let quiet = if is_blocked && can_be_blocked {
            limits.blocked
        } else {
            limits.idle
        };
        time::after(self.listed.max(self.rebound)?, quiet)
    }

    /// Whether it is dormant whatever its findings are, so that it need not be loaded.
    pub(crate) fn is_surely_dormant(&self, limits: QuietLimits, now: Timestamp) -> bool {
        self.dormant_from(limits, true)
            .is_some_and(|from| from <= now)
    }
}
