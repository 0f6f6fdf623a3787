//! A worker's own files show that its turn has ended, or never began, and it has not reported.

use std::time::Duration;

use super::answers::nudge_to_resume;
use super::stalled::{has_recorded_stop, is_waiting_for_others};
use crate::data::FindingKind::{WorkerSilent, WorkerStopped};
use crate::data::{Activity, ActivityState, Finding, MessageType, Question};
use crate::diagnose::context::{RuleContext, quote, quote_prose};
use crate::diagnose::subject::{Seat, Subject};
use crate::reconstruct::AttemptFacts;

/// How long an agent may be idle before that counts as a stop. Orca may be about to wake it.
pub(super) const IDLE_GRACE: Duration = Duration::from_secs(30);
const REPORT_OR_CARRY_ON: &str = "If you have finished, send worker_done now. If not, carry on.";

/// Whether an agent's stop is not already accounted for by Orca's records.
pub(super) fn is_news(agent: &Subject<'_>) -> bool {
    match agent.seat {
        Seat::Worker(cx, attempt) => owes_report(cx, attempt),
        _ => true,
    }
}

fn owes_report(cx: &RuleContext<'_>, attempt: &AttemptFacts<'_>) -> bool {
    attempt.is_active()
        && !attempt.is_being_stopped()
        && cx.last_report(attempt).is_none()
        && !has_recorded_stop(cx, attempt)
        && !cx.awaits_report(attempt)
}

pub(super) fn idle_worker(cx: &RuleContext<'_>, attempt: &AttemptFacts<'_>) -> Option<Finding> {
    let (session, activity) = attempt.session().zip(attempt.activity())?;
    if !activity.has_ended_turn() || !cx.is_under_way(attempt) || !owes_report(cx, attempt) {
        return None;
    }
    let agent = Subject::in_run(cx, session, Seat::Worker(cx, attempt));
    let (who, what) = (cx.who(attempt), cx.what(attempt));
    if was_never_submitted(cx, attempt) {
        let began = attempt.row.began_at();
        let began = began.filter(|_| cx.has_passed(IDLE_GRACE, began))?;
        let summary = format!("{who} never took up {what}: the task was never submitted");
        let finding = agent
            .finding(WorkerStopped, summary)
            .set_off_at(began)
            .detail("Orca typed it into the terminal, but the agent has had no prompt since.")
            .command(cx.read_screen(attempt))
            .command(cx.press_enter(attempt));
        return Some(finding.seen_in(activity));
    }
    if !has_stopped_unasked(cx, attempt, activity) {
        return None;
    }
    let stopped = |summary| agent.finding(WorkerStopped, summary);
    let finding = match (activity.state, activity.detail.as_deref()) {
        (ActivityState::Background, _) if !cx.is_overdue(WorkerSilent, Some(activity.since)) => {
            return None;
        }
        (ActivityState::Background, running) => stopped(format!(
            "{who} has long waited for background work, without reporting on {what}"
        ))
        .suspect()
        .detail_if(running.map(|running| format!("Still running: {}", quote(running))))
        .detail("It is woken when that ends, which a server or a watcher never does."),
        (_, Some(words)) => stopped(format!("{who} ended its turn without reporting on {what}"))
            .detail(format!("Its last words: {}", quote_prose(words))),
        // It was interrupted, or an archive has kept none of its words.
        (_, None) => stopped(format!("{who} is idle, and has not reported on {what}")),
    };
    let is_answered = |question: &&Question| question.answered_at >= Some(activity.since);
    let nudge = match cx.questions_of(attempt).filter(is_answered).last() {
        Some(question) => {
            let note = format!("Tells {who} to collect the answer to its question.");
            nudge_to_resume(cx, attempt, question, &note)
        }
        None => {
            let note = format!("Asks {who} to report or carry on.");
            cx.nudge_worker(attempt, REPORT_OR_CARRY_ON, &note)
        }
    };
    let finding = finding
        .set_off_at(activity.since)
        .detail("The work may be done, so do not retry before you have looked.")
        .command(agent.look())
        .command(nudge);
    Some(finding.seen_in(activity))
}

/// Whether its agent has been idle, unprompted and unheard since before it was handed the task.
pub(super) fn was_never_submitted(cx: &RuleContext<'_>, attempt: &AttemptFacts<'_>) -> bool {
    let row = attempt.row;
    let Some((session, activity)) = attempt.session().zip(attempt.activity()) else {
        return false;
    };
    let has_spoken = activity.message.is_some() && Some(activity.since) >= row.began_at();
    session.is_at_rest()
        && session.prompted_at < row.created_at.or(row.dispatched_at)
        && !has_spoken
        && row.last_heartbeat_at.is_none()
        && cx.last_sent(attempt).is_none()
}

/// Whether an idle worker has nobody's word to wait for.
fn has_stopped_unasked(
    cx: &RuleContext<'_>,
    attempt: &AttemptFacts<'_>,
    activity: &Activity,
) -> bool {
    let escalation = cx
        .last_sent(attempt)
        .filter(|last| last.is_accepted(&MessageType::Escalation));
    let last_mail = cx.received_by(attempt).next_back();
    let awaits_help =
        escalation.is_some_and(|asked| last_mail.is_none_or(|mail| mail.rowid < asked.rowid));
    let woken_at = Some(activity.since).max(last_mail.and_then(|mail| mail.created_at));
    attempt.row.began_at() <= Some(activity.since)
        && !awaits_help
        && !is_waiting_for_others(cx, attempt)
        && cx.has_passed(IDLE_GRACE, woken_at)
}
