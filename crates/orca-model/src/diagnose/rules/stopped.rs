//! An agent's own files show that it has stopped: it went idle, hit an API error or exited.

use std::time::Duration;

use super::answers::nudge_to_resume;
use super::stalled::is_waiting_for_others;
use crate::data::FindingKind::WorkerStopped;
use crate::data::{Activity, ActivitySource, ActivityState, Finding};
use crate::diagnose::context::{RuleContext, quote};
use crate::reconstruct::AttemptFacts;
use crate::vocabulary::{AttemptStatus, MessageType, WorkerState};

/// How long an agent may be idle before that counts as a stop. Orca may be about to wake it.
pub(super) const IDLE_GRACE: Duration = Duration::from_secs(30);

const CARRY_ON: &str = "An API error ended your last turn. Carry on with your task.";

pub(super) fn worker_stopped(cx: &RuleContext<'_>, attempt: &AttemptFacts<'_>) -> Option<Finding> {
    let activity = attempt.activity().filter(|_| attempt.is_active())?;
    let is_stopping = matches!(
        attempt.worker_state(),
        Some(WorkerState::Stopping | WorkerState::StopUnknown)
    );
    let has_reported = || {
        cx.sent_by(attempt)
            .any(|it| it.kind == MessageType::WorkerDone)
    };
    if activity.state.is_working() || is_stopping || has_reported() {
        return None;
    }
    let (who, what) = (cx.who(attempt), cx.what(attempt));
    let stopped = |summary| {
        let finding = cx.about_attempt(attempt, WorkerStopped, &attempt.row.id, summary);
        dated(finding, activity)
            .attempt_row(attempt)
            .command(cx.read_worker(attempt))
    };
    let finding = match activity.state {
        ActivityState::Idle if has_stopped_unasked(cx, attempt, activity) => {
            let own = cx
                .questions
                .iter()
                .filter(|it| it.attempt == Some(attempt.position));
            let answered =
                (own.map(|it| &it.question)).rfind(|it| it.answered_at >= Some(activity.since));
            let sentence = "If you have finished, send worker_done now. If not, carry on.";
            let nudge = match answered {
                Some(question) => nudge_to_resume(
                    cx,
                    attempt,
                    question,
                    &format!("Tells {who} to collect the answer to its question."),
                ),
                None => cx.nudge_worker(
                    attempt,
                    sentence,
                    &format!("Asks {who} to report or carry on."),
                ),
            };
            // With no last words, it was interrupted or its session is new.
            stopped(match activity.detail {
                Some(_) => format!("{who} ended its turn without reporting on {what}"),
                None => format!("{who} is idle, and has not reported on {what}"),
            })
            .detail(
                activity
                    .detail
                    .as_deref()
                    .map(|it| format!("Its last words: {}", quote(it))),
            )
            .detail("The work may be done, so do not retry before you have looked.".to_owned())
            .command(nudge)
        }
        ActivityState::ApiError => stopped(format!("{who} was stopped by an API error on {what}"))
            .detail(activity.detail.as_deref().map(quote))
            .detail("It keeps its work so far, and goes on when it is prompted.".to_owned())
            .command(cx.nudge_worker(attempt, CARRY_ON, &format!("Tells {who} to carry on."))),
        ActivityState::Exited => stopped(format!("{who} has exited without reporting on {what}"))
            .detail(doubt_about_exit(activity))
            .command(cx.stop(attempt, "Closes the attempt, for a retry."))
            .with_start(cx, cx.task_of(attempt)),
        _ => return None,
    };
    Some(finding.seen_in(activity))
}

/// Whether an idle worker had taken up its task, and has nobody's word to wait for.
fn has_stopped_unasked(
    cx: &RuleContext<'_>,
    attempt: &AttemptFacts<'_>,
    activity: &Activity,
) -> bool {
    let has_started = attempt.row.status == AttemptStatus::Dispatched
        && matches!(attempt.worker_state(), None | Some(WorkerState::Ready))
        || cx.has_started_unconfirmed(attempt);
    let escalation = cx
        .sent_by(attempt)
        .next_back()
        .filter(|it| it.is_accepted(&MessageType::Escalation));
    let last_mail = cx.received_by(attempt).next_back();
    let awaits_help =
        escalation.is_some_and(|asked| last_mail.is_none_or(|it| it.rowid < asked.rowid));
    let woken_at = Some(activity.since).max(last_mail.and_then(|it| it.created_at));
    has_started
        && attempt.row.began_at() <= Some(activity.since)
        && !awaits_help
        && !is_waiting_for_others(cx, attempt)
        && cx.has_passed(IDLE_GRACE, woken_at)
}

/// An idle coordinator is ordinary, because Orca wakes it when there is mail.
pub(super) fn coordinator_stopped(cx: &RuleContext<'_>) -> Option<Finding> {
    let activity = cx.coordinator_activity().filter(|_| cx.is_open())?;
    let stopped = |summary: &str| {
        dated(
            cx.about_coordinator(WorkerStopped, &cx.records.head.id, summary.to_owned()),
            activity,
        )
    };
    let finding = match activity.state {
        ActivityState::ApiError => stopped("The coordinator was stopped by an API error")
            .detail(activity.detail.as_deref().map(quote))
            .command(cx.tell_coordinator(CARRY_ON, "Tells the coordinator to carry on.")),
        ActivityState::Exited => stopped("The coordinator has exited, and its Run has work left")
            .detail(
                "Workers go on, but nobody reads their reports or starts the next tasks."
                    .to_owned(),
            )
            .detail(doubt_about_exit(activity))
            .command(cx.open_terminal(
                cx.coordinator().as_ref(),
                "Opens the coordinator's terminal, to resume its session there.",
            )),
        _ => return None,
    };
    Some(finding.seen_in(activity))
}

fn dated(finding: Finding, activity: &Activity) -> Finding {
    (finding.began(Some(activity.since))).occurring_as(Some(&activity.since.to_rfc3339()))
}

fn doubt_about_exit(activity: &Activity) -> Option<String> {
    (activity.source == ActivitySource::HookFile).then(|| {
        "This is inferred: Orca no longer lists the agent, and its transcript is still. Look at its terminal first.".to_owned()
    })
}
