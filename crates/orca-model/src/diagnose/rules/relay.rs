//! Mail between two Orca servers is not getting through. Each file holds only its outgoing queue.

use crate::data::FindingKind::RelayBacklog;
use crate::data::{Finding, WorkerState};
use crate::diagnose::context::{RuleContext, quote};
use crate::orca::records::{HostedRelayRow, HostedWorkerRow, RelayRow};
use crate::reconstruct::AttemptFacts;
use crate::system::text::count;

const NOT_A_FAILURE: &str =
    "Contact may be lost. That says nothing of whether the work is going well.";

impl RuleContext<'_> {
    /// The workers that have a task here, for a Run that another server keeps.
    pub(super) fn hosted_at_work(&self) -> impl Iterator<Item = &HostedWorkerRow> {
        let workers = self.records.rows.hosted_workers.iter().map(|row| &**row);
        workers.filter(|worker| worker.state == WorkerState::Ready)
    }
}

pub(super) fn relay_backlog(cx: &RuleContext<'_>, attempt: &AttemptFacts<'_>) -> Option<Finding> {
    let stuck = cx.records.rows.relayed.iter().filter(|item| {
        attempt.is_active()
            && item.dispatch_id == attempt.row.id
            && item.acked_at.is_none()
            && cx.is_overdue(RelayBacklog, item.created_at)
    });
    let stuck: Vec<_> = stuck.collect();
    let oldest = stuck.first()?;
    let server = attempt.remote.map_or_else(String::new, |remote| {
        format!(" {}", quote(&remote.environment_name))
    });
    let (mail, who) = (count(stuck.len(), "message"), cx.who(attempt));
    let summary = format!("The server{server} has not acknowledged {mail} for {who}");
    let finding = cx
        .about_attempt(attempt, RelayBacklog, &oldest.message_id, summary)
        .suspect()
        .began(oldest.created_at)
        .detail(NOT_A_FAILURE)
        .command(cx.show_worker(attempt));
    Some(stuck.iter().fold(finding, |finding, item| {
        let text = format!("{}, not acknowledged", item.kind);
        finding.row::<RelayRow>(&item.message_id, &text)
    }))
}

/// The same, seen from the server that hosts the worker.
pub(super) fn hosted_relay_backlog(cx: &RuleContext<'_>) -> Vec<Finding> {
    let finding = |worker: &HostedWorkerRow| {
        let oldest = cx.records.rows.hosted_relayed.iter().find(|item| {
            item.dispatch_id == worker.dispatch_id
                && item.acked_at.is_none()
                && cx.is_overdue(RelayBacklog, item.created_at)
        })?;
        let summary =
            "Mail from a worker hosted here has not reached the server that keeps its Run";
        let show = cx
            .orchestration("worker-show")
            .on_another_server()
            .with("--dispatch", &worker.dispatch_id)
            .look("Shows the worker's state. Run it on the server that keeps the Run.");
        let text = format!("{}, not acknowledged", oldest.kind);
        let mut finding = cx
            .finding(RelayBacklog, &oldest.message_id, summary.to_owned())
            .suspect()
            .began(oldest.created_at)
            .detail(NOT_A_FAILURE)
            .row::<HostedRelayRow>(&oldest.message_id, &text)
            .command(show);
        finding.attempt_id = Some(worker.dispatch_id.clone());
        Some(finding)
    };
    cx.hosted_at_work().filter_map(finding).collect()
}
