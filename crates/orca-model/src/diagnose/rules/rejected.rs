//! Orca does not take what a worker sends. Whatever the statuses say, that worker is alive and
//! cannot report.

use std::collections::BTreeMap;

use crate::data::FindingKind::{FailedButAlive, ReportRejected, WorkerSilent};
use crate::data::{Command, Finding, MessageType, TaskStatus};
use crate::diagnose::context::{RuleContext, quote, quote_prose, title};
use crate::orca::records::MessageRow;
use crate::reconstruct::{AttemptFacts, TaskFacts};
use crate::system::text::{count, shorten_uuids};

impl Finding {
    /// Adds why Orca rejected a message, if it did, and what the message said.
    fn about_message(self, message: &MessageRow) -> Self {
        let reason = message.rejection().map(|rejection| {
            let code = quote(&rejection.code);
            let reason = quote(&shorten_uuids(&rejection.reason));
            format!("Orca's reason for rejecting it ({code}): {reason}")
        });
        let said = quote_prose(message.claim());
        let claim = match (&message.kind, &message.details().outcome) {
            (MessageType::WorkerDone, Some(outcome)) => Some(format!(
                "The report (outcome {}): {said}",
                quote(outcome.as_str())
            )),
            (MessageType::WorkerDone, None) => Some(format!("The report: {said}")),
            (MessageType::Heartbeat, _) => message
                .payload
                .phase()
                .map(|phase| format!("Its last heartbeat says that it is {}.", quote(&phase))),
            _ => Some(format!("Its last message: {said}")),
        };
        self.detail_if(claim).detail_if(reason).message_row(message)
    }
}

/// Only the worker can put a rejection right, and only while Orca still lets it speak.
fn ask_to_resend(
    cx: &RuleContext<'_>,
    attempt: &AttemptFacts<'_>,
    rejected: &MessageRow,
) -> Option<Command> {
    let rejection = rejected.rejection()?;
    let says = |word| rejection.reason.contains(word);
    let is_final = says("revoked") || says("incarnation") || attempt.is_being_stopped();
    let sentence = format!(
        "Orca rejected your last {}, with the code {}. Send it again from this terminal exactly as your instructions show, with every flag.",
        rejected.kind, rejection.code
    );
    let who = cx.who(attempt);
    let note = format!("Asks {who} to send it again with its capability. Try this first.");
    cx.nudge_worker(attempt, &sentence, &note)
        .filter(|_| attempt.is_active() && !is_final)
}

/// Whether someone has since retried the task, or given it the status that the report asked for.
fn was_dealt_with(cx: &RuleContext<'_>, attempt: &AttemptFacts<'_>, report: &MessageRow) -> bool {
    let task = cx.task_of(attempt);
    let claimed = if report.claims_failure() {
        TaskStatus::Failed
    } else {
        TaskStatus::Completed
    };
    let ended_at = task.row.completed_at;
    let is_settled =
        task.row.status == claimed && (ended_at.is_none() || ended_at >= report.created_at);
    let mut retries = cx
        .attempts_at(task)
        .filter(|retry| retry.position > attempt.position);
    is_settled
        || retries.any(|retry| {
            retry.row.began_at() >= report.created_at
                || cx.has_reported(retry) && retry.row.completed_at >= report.created_at
        })
}

pub(super) fn report_rejected(cx: &RuleContext<'_>, attempt: &AttemptFacts<'_>) -> Option<Finding> {
    let report = cx
        .rejected_report(attempt)
        .filter(|report| !was_dealt_with(cx, attempt, report))?;
    let (task, who, what) = (cx.task_of(attempt), cx.who(attempt), cx.what(attempt));
    let is_completed = task.row.status == TaskStatus::Completed;
    let summary = match (report.claims_failure(), is_completed) {
        (true, true) => {
            format!(
                "{what} is marked as completed, but {who} reported failure and Orca rejected that"
            )
        }
        (true, false) => {
            format!("Orca rejected the report on {what}, which says that the work failed")
        }
        (false, true) => format!(
            "Orca rejected a report on {what}, which {who} went on with after it was closed"
        ),
        (false, false) => format!("Orca rejected the report on {what}, so the work may be done"),
    };
    let heartbeat = cx.last_accepted(attempt, &MessageType::Heartbeat);
    let is_from_another = report.rejection()?.code == "sender_not_assignee"
        && attempt.is_active()
        && heartbeat.is_some_and(|heartbeat| !cx.is_overdue(WorkerSilent, heartbeat.created_at));
    let failure = attempt.failure().filter(|_| !attempt.is_active());
    let written_off = failure.as_deref().map(quote).map(|failure| {
        format!("Orca had written {who} off ({failure}), but it was alive and went on working.")
    });
    let finding = cx
        .about_attempt(attempt, ReportRejected, &attempt.row.id, summary)
        .began(report.created_at)
        .occurring_as(Some(&report.id))
        .about_message(report)
        .detail_if(written_off)
        .doubted(
            is_completed && !report.claims_failure(),
            "Its last changes may never have been looked at.",
        )
        .doubted(
            is_from_another,
            "It came from someone else, and the assignee is still sending heartbeats.",
        )
        .task_row(task)
        .command(cx.read_worker(attempt));

    let finding = match rival(cx, attempt) {
        Some(rival) => return Some(finding.detail(two_agents(cx, rival))),
        None if is_from_another || !cx.is_latest(attempt) => return Some(finding),
        None => finding.command(ask_to_resend(cx, attempt, report)),
    };
    Some(if cx.is_still_working(attempt) {
        finding.with_start(cx, task)
    } else if report.claims_failure() && is_completed {
        finding.command(cx.set_status(task, &TaskStatus::Failed, "Marks the task as failed."))
    } else if report.claims_failure() {
        finding
            .command(cx.abandon(attempt, "Or ends the attempt, for a retry."))
            .with_start(cx, task)
    } else {
        finding.with_commands(record_as_done(cx, attempt, task, report))
    })
}

/// Orca refuses to complete a task while a worker that it supervises has it.
pub(super) fn record_as_done(
    cx: &RuleContext<'_>,
    attempt: &AttemptFacts<'_>,
    task: &TaskFacts<'_>,
    report: &MessageRow,
) -> Vec<Command> {
    let Some(complete) = cx.complete(task, Some(report)) else {
        return Vec::new();
    };
    let note = "Ends the attempt, so that you can complete the task yourself.";
    let abandon = attempt.worker.and(cx.abandon(attempt, note));
    abandon.into_iter().chain([complete]).collect()
}

/// Every heartbeat is rejected, so the report will be too.
pub(super) fn worker_muted(cx: &RuleContext<'_>, attempt: &AttemptFacts<'_>) -> Option<Finding> {
    if !attempt.is_active() || cx.rejected_report(attempt).is_some() {
        return None;
    }
    let rejected = cx.rejected_lately(attempt);
    let (newest, oldest) = (*rejected.first()?, *rejected.last()?);
    let (who, what) = (cx.who(attempt), cx.what(attempt));
    let is_alive = cx.shows_life(attempt, newest);
    let is = if is_alive { "is" } else { "was" };
    let summary =
        format!("{who} {is} alive on {what}, but cannot report: Orca rejects what it sends");
    let messages = count(rejected.len(), "message");
    let finding = cx
        .about_attempt(attempt, ReportRejected, &attempt.row.id, summary)
        .began(oldest.created_at)
        .detail(format!(
            "Orca has rejected {messages} in a row, so it will reject the report too."
        ))
        .about_message(newest)
        .detail("Do not retry: that would put a second agent on the task.")
        .attempt_row(attempt)
        .command(cx.read_worker(attempt))
        .command(ask_to_resend(cx, attempt, newest));
    Some(finding)
}

/// The same for a sender that no attempt accounts for, as after a reset.
pub(super) fn stranger_rejected(cx: &RuleContext<'_>) -> Vec<Finding> {
    let mut last_of_each = BTreeMap::new();
    for message in &cx.messages {
        if message.attempt.is_none() && message.row.rejection().is_some() {
            last_of_each.insert(&message.row.from_handle, &*message.row);
        }
    }
    let current = last_of_each.into_values().filter(|message| {
        message.kind == MessageType::WorkerDone
            || !cx.is_overdue(FailedButAlive, message.created_at)
    });
    let finding = |message: &MessageRow| {
        let sender = &message.from_handle;
        let summary = format!(
            "Orca rejected what {} sent, and knows of no attempt that it belongs to",
            quote(sender.short())
        );
        let subject = format!("{}:{sender}", cx.records.head.id);
        cx.finding(ReportRejected, &subject, summary)
            .suspect()
            .began(message.created_at)
            .detail("That agent may be doing work that it cannot report.")
            .about_message(message)
            .command(cx.show_inbox(&message.to_handle))
    };
    current.map(finding).collect()
}

pub(super) fn failed_but_alive(
    cx: &RuleContext<'_>,
    attempt: &AttemptFacts<'_>,
) -> Option<Finding> {
    let late = cx
        .sent_after_end(attempt)
        .filter(|message| cx.shows_life(attempt, message));
    let activity = cx.activity_after_end(attempt);
    let seen_at = late
        .and_then(|message| message.created_at)
        .max(activity.map(|activity| activity.seen_at))?;
    let (task, who) = (cx.task_of(attempt), cx.who(attempt));
    let is_completed = task.row.status == TaskStatus::Completed;
    // Whoever completed the task since then has dealt with it.
    if is_completed && task.row.completed_at > Some(seen_at) {
        return None;
    }
    let how = if attempt.row.status.is_failure() {
        format!("Orca has written {who} off")
    } else {
        format!("Orca has ended the attempt of {who}")
    };
    let what = title(task);
    let summary = format!("{how}, but it is alive, still at work on {what}, and cannot report");
    let advice = match rival(cx, attempt) {
        Some(rival) => two_agents(cx, rival),
        None if is_completed => "The task is marked as completed, so nothing that it does now is recorded.".to_owned(),
        None => "Do not retry: that would put a second agent on the task. Let it finish, then check its work.".to_owned(),
    };
    let failure = attempt.failure().as_deref().map(quote);
    let finding = cx
        .about_attempt(attempt, FailedButAlive, &attempt.row.id, summary)
        .suspect_if(is_completed)
        .began(attempt.row.completed_at.or(Some(seen_at)))
        .detail_if(failure.map(|failure| format!("Orca's reason for ending it: {failure}")));
    let finding = late.into_iter().fold(finding, Finding::about_message);
    let look = cx.read_worker(attempt);
    let finding = activity
        .into_iter()
        .fold(finding, Finding::seen_in)
        .detail(advice)
        .attempt_row(attempt)
        .command(look.unwrap_or_else(|| cx.show_worker(attempt)))
        .command(cx.open_worker(attempt, "Opens its terminal, to follow or stop it there."));
    Some(finding)
}

/// Another agent that has the same task now.
fn rival<'c, 'a>(
    cx: &'c RuleContext<'a>,
    attempt: &AttemptFacts<'_>,
) -> Option<&'c AttemptFacts<'a>> {
    cx.attempts_at(cx.task_of(attempt))
        .rfind(|other| other.is_active() && other.agent != attempt.agent)
}

fn two_agents(cx: &RuleContext<'_>, rival: &AttemptFacts<'_>) -> String {
    let who = cx.who(rival);
    format!("{who} has the task now, so two agents may have worked on it at once.")
}
