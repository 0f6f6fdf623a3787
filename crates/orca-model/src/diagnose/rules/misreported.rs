//! The status is not what the worker is doing.

use chrono::TimeDelta;

use crate::FindingKind::{FailedButAlive, ReportRejected, StateMismatch, WorkerSilent};
use crate::diagnose::case::{Case, quote, title};
use crate::reconstruct::{AttemptFacts, TaskFacts};
use crate::records::Feature;
use crate::text::shorten_uuids;
use crate::{AttemptStatus, Command, Finding, MessageType, Outcome, TaskStatus};

/// Mail that was on its way when an attempt was written off proves nothing.
const IN_FLIGHT: TimeDelta = TimeDelta::minutes(1);

/// What records work as done once a person has checked it.
fn settle(case: &Case<'_>, attempt: &AttemptFacts<'_>) -> Vec<Command> {
    let note = "Ends the attempt, so check the work first.";
    let abandon = attempt
        .is_active()
        .then(|| case.abandon(attempt, note))
        .flatten();
    let note = "Marks the task as completed, so check the work first.";
    let complete = case.set_status(case.task_of(attempt), &TaskStatus::Completed, note);
    abandon.into_iter().chain([complete]).collect()
}

pub(super) fn report_rejected(case: &Case<'_>, attempt: &AttemptFacts<'_>) -> Option<Finding> {
    let task = case.task_of(attempt);
    if task.row.status == TaskStatus::Completed || !case.is_latest(attempt) {
        return None;
    }
    let mut messages = case.letters_about(attempt).map(|letter| letter.row);
    let report = messages.rfind(|message| {
        message.kind == MessageType::WorkerDone && message.rejection().is_some()
    })?;
    let rejection = report.rejection().filter(|_| {
        case.last_accepted(attempt, &MessageType::WorkerDone)
            .is_none()
    })?;

    let heartbeat = case
        .last_accepted(attempt, &MessageType::Heartbeat)
        .filter(|_| attempt.is_active());
    let is_from_another = rejection.code == "sender_not_assignee"
        && heartbeat.is_some_and(|heartbeat| !case.is_overdue(WorkerSilent, heartbeat.created_at));
    let consequence = match report.details().outcome {
        Some(Outcome::Failed) => "which says that the work failed",
        _ => "so the work may be done",
    };
    let summary = format!("Orca rejected the report on {}, {consequence}", title(task));
    let claim = report
        .details()
        .outcome
        .as_ref()
        .map_or_else(String::new, |it| {
            format!(" (outcome {})", quote(it.as_str()))
        });
    let said = if report.text().trim().is_empty() {
        report.heading()
    } else {
        report.text()
    };
    let finding = (case
        .about_attempt(attempt, ReportRejected, &attempt.row.id, summary)
        .began(report.created_at))
    .detail(format!(
        "Orca's reason ({}): {}",
        quote(&rejection.code),
        quote(&shorten_uuids(&rejection.reason))
    ))
    .detail(format!("The report{claim}: {}", quote(said)))
    .doubted(
        is_from_another,
        "It came from someone else, and the assignee is still sending heartbeats.",
    )
    .message_rows([report])
    .task_row(task)
    .command(case.read_worker(attempt))
    .with_commands(settle(case, attempt));
    Some(finding)
}

pub(super) fn failed_but_alive(case: &Case<'_>, attempt: &AttemptFacts<'_>) -> Option<Finding> {
    let task = case.task_of(attempt);
    let ended = attempt
        .row
        .completed_at
        .filter(|_| attempt.row.status.is_failure() && task.row.status != TaskStatus::Completed)?;
    let late = case.letters_about(attempt).rfind(|letter| {
        let is_progress = matches!(
            letter.row.kind,
            MessageType::Heartbeat | MessageType::Status
        );
        let names_it =
            letter.row.payload.attempt_id.is_some() || letter.row.from_handle.attempt().is_some();
        is_progress
            && names_it
            && !letter.row.is_orcas_notice()
            && (letter.is_from_worker || letter.row.rejection().is_some())
    })?;
    if late.row.created_at? <= ended + IN_FLIGHT
        || case.is_overdue(FailedButAlive, late.row.created_at)
    {
        return None;
    }
    let summary = format!(
        "Orca has written off {}, which is still sending mail about {}",
        case.who(attempt),
        title(task)
    );
    let rival = case.attempts_at(task).find(|other| other.is_active());
    let advice = match rival {
        Some(rival) => format!(
            "{} has the task now, so two agents may be working on it.",
            case.who(rival)
        ),
        None => "Do not retry yet: that would put a second agent on the task.".to_owned(),
    };
    let finding = (case
        .about_attempt(attempt, FailedButAlive, &attempt.row.id, summary)
        .began(Some(ended)))
    .detail(
        attempt
            .failure()
            .map(|failure| format!("Orca's reason: {}", quote(&failure))),
    )
    .detail(advice)
    .attempt_row(attempt)
    .message_rows([late.row])
    .command(case.show_worker(attempt))
    .command(case.read_worker(attempt))
    .with_commands(rival.map_or_else(|| settle(case, attempt), |_| Vec::new()));
    Some(finding)
}

pub(super) fn state_mismatch(case: &Case<'_>, task: &TaskFacts<'_>) -> Option<Finding> {
    use TaskStatus::{Completed, Dispatched, Failed, Pending, Ready};

    let latest = case.attempts_at(task).next_back();
    let active = case.attempts_at(task).rfind(|attempt| attempt.is_active());
    // An attempt whose status is not known may well be active.
    if case
        .attempts_at(task)
        .any(|attempt| matches!(attempt.row.status, AttemptStatus::Other(_)))
    {
        return None;
    }
    let is_complete = |dep: &crate::TaskId| case.status_of(dep) == Some(&Completed);
    let has_succeeded = |attempt: &&AttemptFacts<'_>| {
        let report = case.last_accepted(attempt, &MessageType::WorkerDone);
        let succeeded = report
            .is_some_and(|it| matches!(it.details().outcome, None | Some(Outcome::Succeeded)));
        succeeded
            && attempt.row.status == AttemptStatus::Completed
            && !task
                .gates
                .iter()
                .any(|gate| gate.resolved_at >= attempt.row.completed_at)
    };
    let set = |status: &TaskStatus| {
        Some(case.set_status(task, status, &format!("Marks the task as {status}.")))
    };
    let (contradiction, since, fix) = match (&task.row.status, active) {
        (Pending | Ready | Completed | Failed, Some(attempt)) => (
            format!("{} still has it", case.who(attempt)),
            task.row.completed_at.max(attempt.row.began_at()),
            case.abandon(attempt, "Ends the attempt."),
        ),
        (Pending, None) if task.row.deps.as_ref()?.iter().all(is_complete) => {
            let deps = case.graph.deps[task.position]
                .iter()
                .filter_map(|dep| case.task(dep)?.row.completed_at);
            (
                "everything it depends on has completed".to_owned(),
                deps.max().max(task.row.created_at),
                set(&Ready),
            )
        }
        // A paired server may have it, which only the tables for paired servers would show.
        (Dispatched, None) if case.records_presence() && !case.has(Feature::PairedServers) => {
            return None;
        }
        (Dispatched, None) => (
            "no worker has it".to_owned(),
            latest.and_then(|it| it.row.completed_at),
            set(&Ready),
        ),
        (Ready, None) => (
            "its worker reported success".to_owned(),
            latest.filter(has_succeeded)?.row.completed_at,
            set(&Completed),
        ),
        _ => return None,
    };
    let summary = format!(
        "{} is marked {}, but {contradiction}",
        title(task),
        task.row.status
    );
    let finding = match active.or(latest) {
        Some(attempt) => case
            .about_attempt(attempt, StateMismatch, &task.row.id, summary)
            .attempt_row(attempt),
        None => case.about_task(task, StateMismatch, &task.row.id, summary),
    };
    Some(
        finding
            .suspect()
            .began(since)
            .task_row(task)
            .command(case.show_dispatch(task))
            .command(fix),
    )
}
