//! A worker that has a task is not getting on with it.

use std::time::Duration;

use crate::FindingKind::{GuidanceUnread, WorkerLimbo, WorkerSilent, WorkerStopped};
use crate::diagnose::case::{Case, quote};
use crate::reconstruct::AttemptFacts;
use crate::records::{MessageRow, PresenceRow, WorkerRow};
use crate::text::count;
use crate::vocabulary::Presence;
use crate::{AttemptStatus, Finding, MessageType, WorkerState};

/// Whether it has good reason to say nothing: it waits for an answer, or for work it handed on.
fn is_waiting_for_others(case: &Case<'_>, attempt: &AttemptFacts<'_>) -> bool {
    let delegated = case.surroundings.delegated.get(&attempt.row.id).copied();
    case.open_question(attempt).is_some()
        || case.has_active_sub_workers(attempt)
        || delegated.is_some() && !case.is_overdue(WorkerSilent, delegated)
}

pub(super) fn worker_silent(case: &Case<'_>, attempt: &AttemptFacts<'_>) -> Option<Finding> {
    let row = attempt.row;
    let is_working = row.status == AttemptStatus::Dispatched
        && matches!(attempt.worker_state(), None | Some(WorkerState::Ready));
    if !is_working || row.paired.is_some() {
        return None;
    }
    let heartbeat = case.last_accepted(attempt, &MessageType::Heartbeat);
    let has_beaten = heartbeat.is_some() || row.last_heartbeat_at.is_some();
    // A newer Orca does not ask for heartbeats, so there silence means something only after one.
    if case.records_presence() && (!has_beaten || attempt.presence.is_some()) {
        return None;
    }
    let own_questions = case
        .questions
        .iter()
        .filter(|asked| asked.attempt == Some(attempt.position));
    let answered = own_questions
        .filter_map(|asked| asked.question.answered_at)
        .max();
    let seen_live = attempt.live.and_then(|live| live.updated_at);
    let since = case
        .last_seen(attempt)
        .map(|seen| seen.at)
        .max(answered)
        .max(seen_live);
    if !case.is_overdue(WorkerSilent, since) || is_waiting_for_others(case, attempt) {
        return None;
    }

    let (who, what) = (case.who(attempt), case.what(attempt));
    let spoke = case
        .letters_about(attempt)
        .rfind(|letter| letter.is_sign_of_life())
        .map(|letter| letter.row);
    let (summary, reading) = match heartbeat
        .and_then(|heartbeat| heartbeat.payload.phase())
        .as_deref()
    {
        Some("waiting") => (
            format!("{who} has said nothing since it began to wait on {what}"),
            "A worker that waits for mail sends no heartbeats, so this may be fine.",
        ),
        _ if has_beaten || spoke.is_some() => (
            format!("{who} has gone quiet on {what}"),
            "It may be busy, be waiting at a prompt, or have finished without a report.",
        ),
        _ => (
            format!("{who} has not been heard from since it was given {what}"),
            "The prompt may never have been submitted in its terminal.",
        ),
    };
    let finding = (case
        .about_attempt(attempt, WorkerSilent, &row.id, summary)
        .suspect()
        .began(since))
    .detail(reading.to_owned())
    .attempt_row(attempt)
    .message_rows(spoke)
    .command(case.show_worker(attempt))
    .command(case.read_worker(attempt));
    Some(finding)
}

pub(super) fn worker_limbo(case: &Case<'_>, attempt: &AttemptFacts<'_>) -> Option<Finding> {
    let still_matters = attempt.is_active()
        || case.is_latest(attempt) && !case.task_of(attempt).row.status.is_finished();
    let worker = attempt.worker.filter(|_| still_matters)?;
    let is_late = || {
        let timeout = attempt
            .start_options()
            .and_then(|options| options.timeout_ms)
            .unwrap_or(0);
        let allowed = Duration::from_millis(timeout.into())
            .saturating_add(case.options.threshold_of(WorkerLimbo));
        case.has_passed(allowed, worker.updated_at)
    };
    let what = case.what(attempt);
    let summary = match worker.state {
        WorkerState::StartUnknown => {
            format!("Orca does not know whether the worker for {what} started")
        }
        WorkerState::StopUnknown => {
            format!("Orca does not know whether the worker on {what} stopped")
        }
        WorkerState::Starting if is_late() => {
            format!("The worker for {what} is still starting, well past its time limit")
        }
        WorkerState::Stopping if is_late() => format!("The worker on {what} is still stopping"),
        _ => return None,
    };
    let is_setting_up =
        worker.state == WorkerState::Starting && worker.setup_state.as_deref() == Some("running");
    let residue = worker
        .residual_resources
        .as_ref()
        .filter(|residue| !residue.0.is_empty());
    let stop = || {
        case.on_worker("worker-stop", attempt)
            .fix("Stops the worker, if it did start.")
    };
    let abandon = || {
        case.abandon(
            attempt,
            "Writes the worker off, so that the task can be retried.",
        )
    };
    let stage = worker.stage.as_deref().unwrap_or("unknown");
    let finding = (case
        .about_attempt(attempt, WorkerLimbo, &attempt.row.id, summary)
        .began(worker.updated_at))
    .detail(format!("It had got as far as {}.", quote(stage)))
    .detail(
        worker
            .last_error
            .as_ref()
            .map(|error| format!("The last error: {}", quote(error))),
    )
    .detail(
        residue.map(|residue| format!("It may have left behind: {}", quote(&residue.0.join(", ")))),
    )
    .doubted(is_setting_up, "Its setup script is still running.")
    .row::<WorkerRow>(
        &attempt.row.id,
        format!("state {}, stage {stage}", worker.state),
    )
    .command(case.show_worker(attempt))
    .command((worker.state == WorkerState::StartUnknown).then(stop))
    .command(
        (worker.state != WorkerState::Stopping)
            .then(abandon)
            .flatten(),
    );
    Some(finding)
}

pub(super) fn worker_stopped(case: &Case<'_>, attempt: &AttemptFacts<'_>) -> Option<Finding> {
    if !attempt.is_active() {
        return None;
    }
    let notice = case
        .letters_about(attempt)
        .map(|letter| letter.row)
        .rfind(|message| {
            let details = message.details();
            message.is_accepted(&MessageType::Escalation)
                && details.stop_reason.is_some()
                && details.approval.is_none()
        });
    let has_gone_on = |notice: &MessageRow| {
        let later = [MessageType::WorkerDone, MessageType::Heartbeat]
            .map(|kind| case.last_accepted(attempt, &kind));
        attempt.is_working_since(notice.created_at)
            || later
                .into_iter()
                .flatten()
                .any(|it| it.rowid > notice.rowid)
    };
    let notice = notice.filter(|notice| !has_gone_on(notice));
    let gone = attempt.presence.filter(|it| it.presence == Presence::Gone);
    if notice.is_none() && gone.is_none() || is_waiting_for_others(case, attempt) {
        return None;
    }

    let reason = notice
        .and_then(|notice| notice.details().stop_reason.as_deref())
        .map(|reason| match reason {
            "finished" => "It finished its turn and sent no report.".to_owned(),
            "errored" => "Its turn ended in an error.".to_owned(),
            "needs-input" => "It is waiting for input.".to_owned(),
            "exited" => "Its process exited.".to_owned(),
            "lost" => "Orca lost contact with it, so whether it finished is unknown.".to_owned(),
            "background-wait" => "It is waiting for something that it left running.".to_owned(),
            other => format!("Orca's reason: {}", quote(other)),
        });
    let summary = format!(
        "{} stopped without reporting on {}",
        case.who(attempt),
        case.what(attempt)
    );
    let since = notice
        .and_then(|notice| notice.created_at)
        .or_else(|| gone?.updated_at);
    let mut finding = (case
        .about_attempt(attempt, WorkerStopped, &attempt.row.id, summary)
        .began(since))
    .detail(reason)
    .message_rows(notice)
    .command(case.read_worker(attempt));
    if gone.is_some() {
        finding = finding.row::<PresenceRow>(&attempt.row.id, "presence gone".to_owned());
    }
    Some(finding)
}

pub(super) fn guidance_unread(case: &Case<'_>, attempt: &AttemptFacts<'_>) -> Option<Finding> {
    let deliveries = &case.records.rows.deliveries;
    let was_fetched = |message: &MessageRow| {
        deliveries
            .iter()
            .any(|batch| batch.message_ids.contains(&message.id))
    };
    // Before Runs, mail went to the terminal and could be typed into it without being marked.
    let unread: Vec<_> = (case.received_by(attempt).filter(|_| attempt.is_active()))
        .filter(|it| {
            it.is_unread() && it.to_handle.attempt().is_some() && it.kind != MessageType::Heartbeat
        })
        .filter(|message| {
            !was_fetched(message) && case.is_overdue(GuidanceUnread, message.created_at)
        })
        .collect();
    let oldest = *unread.first()?;
    let who = case.who(attempt);
    let summary = match unread.len() {
        1 => format!(
            "{who} has not read a message sent to it: {}",
            quote(&oldest.subject)
        ),
        number => format!("{who} has not read {} sent to it", count(number, "message")),
    };
    let inbox = case
        .orchestration("inbox")
        .with("--terminal", &oldest.to_handle)
        .switch("--full");
    let finding = (case
        .about_attempt(attempt, GuidanceUnread, &oldest.id, summary)
        .suspect()
        .began(oldest.created_at))
    .detail("It may be following its old instructions. Prompt it to check its mail.".to_owned())
    .message_rows(unread)
    .command(inbox.look("Shows the mail, and marks nothing as read."))
    .command(case.open_terminal(
        attempt.row.assignee_handle.as_ref(),
        "Opens the worker's terminal, to prompt it there.",
    ));
    Some(finding)
}
