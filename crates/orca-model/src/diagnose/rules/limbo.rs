//! Orca does not know whether a worker started or stopped.

use std::time::Duration;

use super::stalled::is_held_at_start;
use crate::data::Finding;
use crate::data::FindingKind::WorkerLimbo;
use crate::data::WorkerState::{StartUnknown, Starting, StopUnknown, Stopping};
use crate::diagnose::context::{RuleContext, quote};
use crate::orca::records::WorkerRow;
use crate::reconstruct::AttemptFacts;

pub(super) fn worker_limbo(cx: &RuleContext<'_>, attempt: &AttemptFacts<'_>) -> Option<Finding> {
    let still_matters = attempt.is_active()
        || cx.is_latest(attempt) && !cx.task_of(attempt).row.status.is_finished();
    let worker = attempt.worker.filter(|_| still_matters)?;
    let is_late = || {
        let options = attempt.start_options();
        let timeout = options.and_then(|options| options.timeout_ms).unwrap_or(0);
        let allowed = Duration::from_millis(timeout.into())
            .saturating_add(cx.options.threshold_of(WorkerLimbo));
        cx.has_passed(allowed, worker.updated_at)
    };
    let (who, what) = (cx.who(attempt), cx.what(attempt));
    let has_started = cx.has_started_unconfirmed(attempt);
    let goes_on = || {
        let last = cx.last_sent(attempt);
        last.is_some_and(|message| message.created_at > worker.updated_at)
    };
    let summary = match worker.state {
        Starting if has_started || is_held_at_start(cx, attempt) => return None,
        StartUnknown if has_started => {
            format!("{who} has started on {what}, although Orca could not confirm it")
        }
        StartUnknown => format!("Orca does not know whether the worker for {what} started"),
        StopUnknown if goes_on() => format!("{who} did not stop, and is still at work on {what}"),
        StopUnknown => format!("Orca does not know whether the worker on {what} stopped"),
        Starting if is_late() => {
            format!("The worker for {what} is still starting, well past its time limit")
        }
        Stopping if is_late() => format!("The worker on {what} is still stopping"),
        _ => return None,
    };
    let mut finding = cx
        .about_attempt(attempt, WorkerLimbo, &attempt.row.id, summary)
        .began(worker.updated_at)
        .row::<WorkerRow>(&attempt.row.id, &format!("state {}", worker.state));
    if has_started {
        finding.needs_person = false;
        let advice = "It has been heard from since, so leave it to work. Until it reports, the task reads as blocked.";
        let read = cx.read_worker(attempt);
        return Some(finding.suspect().detail(advice).command(read));
    }

    let residue = worker.residual_resources.as_ref();
    let residue = residue.filter(|resources| !resources.0.is_empty());
    let residue = residue.map(|resources| quote(&resources.0.join(", ")));
    let (stage, error) = (attempt.start_stage(), worker.last_error.as_deref());
    let may_hold_the_task = worker.state == StartUnknown
        && matches!(
            attempt.stage(),
            Some("turn_start_unobserved" | "dispatch_input" | "authority_attached")
        );
    let is_setting_up = worker.state == Starting && attempt.is_setting_up();
    let abandon = cx.abandon(
        attempt,
        "If nothing is working on the task, writes the worker off so that it can be retried.",
    );
    let finding = finding
        .detail_if(stage.map(|stage| format!("The start got stuck {stage}.")))
        .detail_if(error.map(|error| format!("Orca's last error: {}", quote(error))))
        .detail_if(residue.map(|residue| format!("It may have left behind: {residue}")))
        .doubted(
            is_setting_up,
            "Its setup script is still running, so wait for that.",
        )
        .command(cx.read_screen(attempt))
        .command(cx.show_worker(attempt))
        .command(cx.press_enter(attempt).filter(|_| may_hold_the_task))
        .command(abandon.filter(|_| !is_setting_up && !goes_on()));
    Some(finding)
}
