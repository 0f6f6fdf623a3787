//! A task's status contradicts its attempts or its dependencies.

use std::time::Duration;

use super::rejected::record_as_done;
use crate::data::FindingKind::StateMismatch;
use crate::data::TaskStatus::{Completed, Dispatched, Failed, Pending, Ready};
use crate::data::{AttemptStatus, Finding, MessageType};
use crate::diagnose::context::{RuleContext, quote_prose, title};
use crate::orca::records::{Feature, MessageRow};
use crate::reconstruct::{AttemptFacts, TaskFacts};

/// Orca stores a report first and acts on it in a later transaction.
const TIME_TO_SETTLE: Duration = Duration::from_mins(1);

pub(super) fn state_mismatch(cx: &RuleContext<'_>, task: &TaskFacts<'_>) -> Option<Finding> {
    let latest = cx.last_attempt(task);
    let active = cx.attempts_at(task).rfind(|attempt| attempt.is_active());
    // An attempt whose status is not known may well be active.
    let mut statuses = cx.attempts_at(task).map(|attempt| &attempt.row.status);
    if statuses.any(|status| matches!(status, AttemptStatus::Other(_))) {
        return None;
    }
    if let Some(attempt) = active.filter(|_| !task.row.status.is_finished())
        && let Some(report) = cx.last_accepted(attempt, &MessageType::WorkerDone)
    {
        return report_not_applied(cx, task, attempt, report);
    }
    let has_succeeded = |attempt: &&AttemptFacts<'_>| {
        let report = cx.last_accepted(attempt, &MessageType::WorkerDone);
        let mut gates = task.gates.iter();
        report.is_some_and(|report| !report.claims_failure())
            && attempt.row.status == AttemptStatus::Completed
            && gates.all(|gate| gate.resolved_at < attempt.row.completed_at)
    };
    let make_ready = || Some(cx.set_status(task, &Ready, "Marks the task as ready."));
    let is_complete = |dep| cx.is_completed(dep);
    let (contradiction, since, fix) = match (&task.row.status, active) {
        (Pending | Ready | Completed | Failed, Some(attempt)) => (
            format!("{} still has it", cx.who(attempt)),
            task.row.completed_at.max(attempt.row.began_at()),
            cx.abandon(attempt, "Ends the attempt."),
        ),
        (Pending, None) if task.row.deps.as_ref()?.iter().all(is_complete) => {
            let deps = cx.graph.deps[task.position].iter();
            let completions = deps.filter_map(|dep| cx.task(dep)?.row.completed_at);
            (
                "everything it depends on has completed".to_owned(),
                completions.max().max(task.row.created_at),
                make_ready(),
            )
        }
        // A paired server may have it, which only the tables for paired servers would show.
        (Dispatched, None) if cx.records_presence() && !cx.has(Feature::PairedServers) => {
            return None;
        }
        (Dispatched, None) => (
            "no worker has it".to_owned(),
            latest.and_then(|attempt| attempt.row.completed_at),
            make_ready(),
        ),
        (Ready, None) => (
            "its worker reported success".to_owned(),
            latest.filter(has_succeeded)?.row.completed_at,
            cx.complete(task, None),
        ),
        _ => return None,
    };
    let (title, status) = (title(task), &task.row.status);
    let summary = format!("{title} is marked {status}, but {contradiction}");
    let finding = match active.or(latest) {
        Some(attempt) => cx
            .about_attempt(attempt, StateMismatch, &task.row.id, summary)
            .attempt_row(attempt),
        None => cx.about_task(task, StateMismatch, &task.row.id, summary),
    };
    let finding = finding.suspect().began(since).task_row(task);
    Some(finding.command(cx.show_dispatch(task)).command(fix))
}

/// An older Orca applied a report only under its built-in scheduler, and ignored one with wrong ids.
fn report_not_applied(
    cx: &RuleContext<'_>,
    task: &TaskFacts<'_>,
    attempt: &AttemptFacts<'_>,
    report: &MessageRow,
) -> Option<Finding> {
    if !cx.has_passed(TIME_TO_SETTLE, report.created_at) {
        return None;
    }
    let (who, title, heading) = (cx.who(attempt), title(task), quote_prose(report.heading()));
    let summary = format!("{who} has reported on {title}, but the task is still open");
    let fixes = if report.claims_failure() {
        let abandon = attempt.worker.and(cx.abandon(attempt, "Ends the attempt."));
        let note = "Marks the task as failed, as its report says.";
        abandon
            .into_iter()
            .chain([cx.set_status(task, &Failed, note)])
            .collect()
    } else {
        record_as_done(cx, attempt, task, report)
    };
    let finding = cx
        .about_attempt(attempt, StateMismatch, &task.row.id, summary)
        .began(report.created_at)
        .detail(format!(
            "Orca stored the report and did not act on it: {heading}"
        ))
        .doubted(
            cx.has_worked_since(attempt, report.created_at),
            "The worker has been at work since, so it may have been given more to do.",
        )
        .message_row(report)
        .task_row(task)
        .command(cx.show_inbox(&report.to_handle))
        .with_commands(fixes);
    Some(finding)
}
