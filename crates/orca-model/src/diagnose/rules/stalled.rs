//! A worker that has a task is not getting on with it.

use super::answers::nudge_to_resume;
use super::stopped;
use crate::data::FindingKind::{WorkerSilent, WorkerStopped};
use crate::data::{Awaited, Finding, MessageType, Presence};
use crate::diagnose::context::{RuleContext, quote};
use crate::orca::records::{MessageRow, PresenceRow};
use crate::reconstruct::AttemptFacts;

/// Whether it has good reason to say nothing: it waits for an answer, or for work it handed on.
pub(super) fn is_waiting_for_others(cx: &RuleContext<'_>, attempt: &AttemptFacts<'_>) -> bool {
    let delegated = cx.relations.delegated.get(&attempt.row.id).copied();
    cx.is_asking(attempt)
        || cx.has_active_sub_workers(attempt)
        || delegated.is_some() && !cx.is_overdue(WorkerSilent, delegated)
}

pub(super) fn worker_silent(cx: &RuleContext<'_>, attempt: &AttemptFacts<'_>) -> Option<Finding> {
    let row = attempt.row;
    if !cx.is_under_way(attempt)
        || row.paired.is_some()
        // Other rules say more of a worker that waits for its shell, or never had its task.
        || attempt.is_in_background()
        || stopped::was_never_submitted(cx, attempt)
    {
        return None;
    }
    let heartbeat = cx.last_accepted(attempt, &MessageType::Heartbeat);
    let has_beaten = heartbeat.is_some() || row.last_heartbeat_at.is_some();
    // A newer Orca does not ask for heartbeats, so there silence means something only after one.
    if cx.records_presence() && (!has_beaten || attempt.presence.is_some()) {
        return None;
    }
    let spoke = cx.last_sent(attempt);
    let last_seen = cx
        .last_seen(attempt)
        .map(|seen| seen.at)
        .max(spoke.and_then(|message| message.created_at));
    if !cx.is_overdue(WorkerSilent, last_seen) {
        return None;
    }
    let answered = cx
        .questions_of(attempt)
        .filter(|question| question.answered_at.is_some() && question.answered_at >= last_seen)
        .max_by_key(|question| question.answered_at);
    let since = answered.map_or(last_seen, |question| question.answered_at);
    // After a report there is nothing more to say.
    let has_reported = cx.last_report(attempt).is_some();
    if !cx.is_overdue(WorkerSilent, since) || has_reported || is_waiting_for_others(cx, attempt) {
        return None;
    }

    let (who, what) = (cx.who(attempt), cx.what(attempt));
    let phase = heartbeat.and_then(|heartbeat| heartbeat.payload.phase());
    let ask_for_news = || {
        let sentence =
            "If you have finished, send worker_done now. If not, send a heartbeat and carry on.";
        let note = format!("Asks {who} to report or carry on.");
        cx.nudge_worker(attempt, sentence, &note)
    };
    let at_work = attempt
        .activity()
        .filter(|activity| activity.state.is_working());
    let busy = at_work.filter(|activity| activity.is_busy());
    let waits_for_mail = at_work.is_some_and(|activity| activity.waits_for == Some(Awaited::Mail));

    let (summary, reading, fix) = match (busy, answered) {
        (Some(busy), _) => (
            match busy.call().as_deref().map(quote) {
                Some(call) => {
                    format!("{who} has been in one tool for a long time on {what}: {call}")
                }
                None => format!("{who} has waited a long time for its model on {what}"),
            },
            if busy.may_be_at_prompt {
                "It may be slow or hang, or wait at a prompt: for this agent, a prompt would look the same."
            } else {
                "It may be slow, or it may hang. What is typed now would wait until that ends."
            },
            cx.open_worker(attempt, "Opens its terminal, to look or interrupt there."),
        ),
        (None, Some(question)) => (
            format!("{who} has said nothing since its question on {what} was answered"),
            "If its ask had timed out or Orca had restarted, it was never told of the answer.",
            nudge_to_resume(
                cx,
                attempt,
                question,
                &format!("Tells {who} to collect the answer."),
            ),
        ),
        _ if waits_for_mail || phase.as_deref() == Some("waiting") => (
            format!("{who} has said nothing since it began to wait on {what}"),
            "A worker that waits for mail sends no heartbeats, so this may be fine.",
            ask_for_news(),
        ),
        _ if has_beaten || spoke.is_some() => (
            format!("{who} has gone quiet on {what}"),
            "It may be busy, be waiting at a prompt, or have finished without a report.",
            ask_for_news(),
        ),
        _ => (
            format!("{who} has not been heard from since it was given {what}"),
            "The prompt may never have been submitted in its terminal.",
            cx.press_enter(attempt),
        ),
    };
    let finding = cx
        .about_attempt(attempt, WorkerSilent, &row.id, summary)
        .suspect()
        .began(since)
        .detail(reading)
        .attempt_row(attempt)
        .message_rows(spoke)
        .command(cx.read_worker(attempt))
        .command(cx.show_worker(attempt))
        .command(fix);
    Some(finding)
}

/// Orca's latest notice that a worker stopped, unless the worker has gone on since. Mail sent to
/// the worker does not clear it: only the worker can.
fn stop_notice<'a>(cx: &'a RuleContext<'_>, attempt: &AttemptFacts<'_>) -> Option<&'a MessageRow> {
    let notice = cx
        .messages_about(attempt)
        .map(|message| &*message.row)
        .rfind(|message| {
            message.is_accepted(&MessageType::Escalation)
                && message.is_orcas_notice()
                && message.details().approval.is_none()
        })?;
    let was_resumed = attempt
        .worker
        .is_some_and(|worker| attempt.was_resumed() && worker.updated_at >= notice.created_at);
    let has_spoken = cx
        .last_sent(attempt)
        .is_some_and(|last| last.rowid > notice.rowid);
    let has_gone_on = was_resumed || has_spoken || attempt.is_working_since(notice.created_at);
    (!has_gone_on).then_some(notice)
}

/// Whether its agent shows a trust, sign-in or update screen in place of its prompt.
pub(super) fn is_held_at_start(cx: &RuleContext<'_>, attempt: &AttemptFacts<'_>) -> bool {
    let notice = stop_notice(cx, attempt);
    notice.is_some_and(|notice| notice.details().stop_reason.as_deref() == Some("start-blocked"))
}

/// Whether Orca's own records say that a worker has stopped. They go before its files, which are
/// only believed over them when they show it waiting for work in the background.
pub(super) fn has_recorded_stop(cx: &RuleContext<'_>, attempt: &AttemptFacts<'_>) -> bool {
    let is_recorded =
        stop_notice(cx, attempt).is_some() || attempt.presence_if(&Presence::Gone).is_some();
    is_recorded
        && attempt.is_active()
        && !attempt.is_in_background()
        && !is_waiting_for_others(cx, attempt)
}

pub(super) fn worker_stopped(cx: &RuleContext<'_>, attempt: &AttemptFacts<'_>) -> Option<Finding> {
    if !has_recorded_stop(cx, attempt) {
        return None;
    }
    let notice = stop_notice(cx, attempt);
    let gone = attempt.presence_if(&Presence::Gone);
    let (who, what) = (cx.who(attempt), cx.what(attempt));
    let reason = notice.and_then(|notice| notice.details().stop_reason.as_deref());
    let summary = match reason {
        Some("start-blocked") => {
            format!(
                "{who} cannot start on {what}: its agent waits at a trust, sign-in or update screen"
            )
        }
        Some("start-unconfirmed" | "never-ready") => format!("{who} never took up {what}"),
        _ => format!("{who} stopped without reporting on {what}"),
    };
    let cause = match reason {
        Some("finished") => Some("It finished its turn and sent no report.".to_owned()),
        Some("errored") => Some("Its turn ended in an error.".to_owned()),
        Some("needs-input") => Some("It is waiting for input.".to_owned()),
        Some("exited") => Some("Its process exited.".to_owned()),
        Some("lost") => {
            Some("Orca lost contact with it, so whether it finished is unknown.".to_owned())
        }
        Some("background-wait") => {
            Some("It is waiting for something that it left running.".to_owned())
        }
        Some("start-blocked" | "start-unconfirmed" | "never-ready") => None,
        Some(other) => Some(format!("Orca's reason: {}", quote(other))),
        // After a failed request to the model, Orca gives its reason only in prose.
        None => notice
            .and_then(|notice| notice.text().lines().next())
            .map(quote),
    };
    let since = notice
        .and_then(|notice| notice.created_at)
        .or_else(|| gone?.updated_at);
    let mut finding = cx
        .about_attempt(attempt, WorkerStopped, &attempt.row.id, summary)
        .began(since)
        .occurring_as(notice.map(|notice| notice.id.as_str()))
        .detail_if(cause)
        .detail_if(notice.and_then(last_output))
        .message_rows(notice);
    if gone.is_some() {
        finding = finding.row::<PresenceRow>(&attempt.row.id, "presence gone");
    }

    // Losing contact with a worker, or its terminal, need not have ended its process.
    let has_exited = match attempt.has_process() {
        Some(is_alive) => !is_alive,
        None => reason == Some("exited") || gone.is_some() && reason != Some("lost"),
    };
    let read = cx.read_worker(attempt);
    Some(match reason {
        _ if has_exited => finding
            .command(read)
            .command(cx.stop(attempt))
            .with_start(cx, cx.task_of(attempt)),
        Some("start-blocked" | "needs-input") => {
            let open = cx.open_worker(attempt, "Opens its terminal, to answer there.");
            finding.command(cx.read_screen(attempt)).command(open)
        }
        Some("start-unconfirmed" | "never-ready") => finding
            .command(cx.read_screen(attempt))
            .command(cx.press_enter(attempt)),
        Some("background-wait") => finding
            .suspect()
            .command(read)
            .with_commands(cx.write_to(attempt)),
        _ if gone.is_some() || matches!(reason, Some("exited" | "lost")) => finding
            .detail("It may still be running, so do not retry before you have looked.")
            .command(read)
            .command(cx.show_worker(attempt)),
        _ => finding.command(read).with_commands(cx.write_to(attempt)),
    })
}

/// The end of what a worker had printed, which Orca copies into its notice.
fn last_output(notice: &MessageRow) -> Option<String> {
    const SHOWN_LINES: usize = 3;
    let (_, output) = notice.text().split_once("Last output:\n")?;
    let lines = output
        .lines()
        .filter(|line| !line.trim().is_empty() && !line.starts_with("Full output:"));
    let lines: Vec<_> = lines.collect();
    let last = lines[lines.len().saturating_sub(SHOWN_LINES)..].join(" ");
    Some(format!("Its last output: {}", quote(&last)))
}
