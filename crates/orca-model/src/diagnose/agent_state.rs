//! What each attempt's agent is doing. Lost contact is unknown, never success or failure.

use foldhash::HashMap;

use super::context::RuleContext;
use crate::data::{
    Activity, ActivityState, AgentState, AttemptId, AttemptStatus, Finding, FindingKind,
    Observation, Presence, Severity, WorkerState,
};
use crate::reconstruct::AttemptFacts;

pub(super) fn of_each_attempt(
    cx: &RuleContext<'_>,
    conditions: &[Finding],
) -> Vec<(AgentState, Option<Observation>)> {
    let mut implied: HashMap<&AttemptId, AgentState> = HashMap::default();
    for condition in conditions {
        let Some((id, state)) = condition.attempt_id.as_ref().zip(implied_by(condition)) else {
            continue;
        };
        let known = implied.entry(id).or_insert(state);
        // Waiting is the most that can be known of an agent, and quiet the least.
        if state == AgentState::Waiting || *known == AgentState::Quiet {
            *known = state;
        }
    }
    let of = |attempt: &AttemptFacts<'_>| {
        // What was last seen of an agent says nothing of it once Orca has stopped looking.
        if cx.relations.orca.is_down && attempt.is_active() {
            return (AgentState::Unknown, None);
        }
        let seen = attempt.state().filter(|_| attempt.is_active());
        let state = match implied.get(&attempt.row.id) {
            _ if seen == Some(ActivityState::Exited) => AgentState::Quiet,
            Some(AgentState::Waiting) => AgentState::Waiting,
            _ if has_lost_contact(cx, attempt) => AgentState::Unknown,
            // Only its own files can show that an agent is at work.
            None if cx.relations.orca.lacks_states && attempt.is_active() => AgentState::Unknown,
            Some(AgentState::Quiet) if seen.is_some_and(ActivityState::is_working) => {
                AgentState::Working
            }
            Some(state) => *state,
            None => recorded(cx, attempt),
        };
        (state, observation(cx, attempt))
    };
    cx.attempts.iter().map(of).collect()
}

fn implied_by(condition: &Finding) -> Option<AgentState> {
    use FindingKind::*;
    match (condition.kind, condition.severity) {
        (QuestionUnanswered | PermissionPrompt, _) | (EscalationOpen, Severity::Blocked) => {
            Some(AgentState::Waiting)
        }
        (FailedButAlive | RelayBacklog | ReportLost, _)
        | (ReportRejected | WorkerLimbo | StateMismatch, Severity::Blocked) => {
            Some(AgentState::Unknown)
        }
        (WorkerSilent | WorkerStopped | UsageLimit, _) => Some(AgentState::Quiet),
        _ => None,
    }
}

fn has_lost_contact(cx: &RuleContext<'_>, attempt: &AttemptFacts<'_>) -> bool {
    use WorkerState::{StartUnknown, StopUnknown};
    if attempt.is_active() {
        let last = cx.messages_about(attempt).next_back();
        return attempt.presence_if(&Presence::Gone).is_some()
            || matches!(attempt.worker_state(), Some(StartUnknown | StopUnknown))
                && !cx.has_started_unconfirmed(attempt)
            || last.is_some_and(|last| {
                last.row.details().stop_reason.as_deref() == Some("lost")
                    && !attempt.is_working_since(last.row.created_at)
                    && !attempt.was_resumed()
            });
    }
    attempt.row.status.is_failure()
        && (attempt.was_abandoned()
            || attempt.worker_state() == Some(&StopUnknown)
            || attempt.row.termination_reason.as_deref() == Some("unknown")
            || attempt.stage() == Some("terminal_missing")
            || attempt.may_still_run() && cx.sent_after_end(attempt).is_some())
}

fn recorded(cx: &RuleContext<'_>, attempt: &AttemptFacts<'_>) -> AgentState {
    let has_stopped = |activity: &Activity| {
        let goes_on = activity.state.is_working() || activity.state == ActivityState::Background;
        !goes_on && attempt.row.began_at() <= Some(activity.since)
    };
    let is_resting = attempt.presence_if(&Presence::Resting).is_some()
        || attempt.row.status == AttemptStatus::Dispatched
            && attempt.activity().is_some_and(has_stopped);
    match attempt.row.status {
        AttemptStatus::Pending | AttemptStatus::Dispatched
            if is_resting && !cx.has_active_sub_workers(attempt) =>
        {
            AgentState::Quiet
        }
        AttemptStatus::Pending | AttemptStatus::Dispatched => AgentState::Working,
        AttemptStatus::Completed if !cx.was_ended_by_gate(attempt) => AgentState::Done,
        AttemptStatus::Failed | AttemptStatus::CircuitBroken => AgentState::Failed,
        AttemptStatus::Completed | AttemptStatus::Other(_) => AgentState::Unknown,
    }
}

fn observation(cx: &RuleContext<'_>, attempt: &AttemptFacts<'_>) -> Option<Observation> {
    let row = attempt.row;
    if attempt.is_active() || cx.is_asking(attempt) {
        return cx.last_seen(attempt);
    }
    let paired = row.paired.as_ref().and_then(|paired| paired.updated_at);
    let times = [
        (row.completed_at, "dispatch_contexts.completed_at"),
        (row.last_heartbeat_at, "dispatch_contexts.last_heartbeat_at"),
        (row.dispatched_at, "dispatch_contexts.dispatched_at"),
        (paired, "remote_dispatches.updated_at"),
    ];
    times
        .into_iter()
        .find_map(|(at, column)| Observation::of(at, column))
}
