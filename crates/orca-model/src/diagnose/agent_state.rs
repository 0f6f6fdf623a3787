//! What each attempt's agent is doing. Lost contact is unknown, never success or failure.

use std::collections::HashMap;

use chrono::TimeDelta;

use super::case::Case;
use crate::reconstruct::AttemptFacts;
use crate::vocabulary::Presence;
use crate::{
    AgentState, AttemptId, AttemptStatus, Finding, FindingKind, Observation, Severity, WorkerState,
};

pub(super) fn of_each_attempt(
    case: &Case<'_>,
    conditions: &[Finding],
) -> Vec<(AgentState, Option<Observation>)> {
    let mut implied: HashMap<&AttemptId, AgentState> = HashMap::new();
    for (id, state) in conditions
        .iter()
        .filter_map(|it| it.attempt_id.as_ref().zip(implied_by(it)))
    {
        let known = implied.entry(id).or_insert(state);
        // Waiting is the most that can be known of an agent, and quiet the least.
        if state == AgentState::Waiting || *known == AgentState::Quiet {
            *known = state;
        }
    }
    let of = |attempt: &AttemptFacts<'_>| {
        let state = match implied.get(&attempt.row.id) {
            Some(AgentState::Waiting) => AgentState::Waiting,
            _ if has_lost_contact(case, attempt) => AgentState::Unknown,
            Some(state) => *state,
            None => recorded(case, attempt),
        };
        (state, observation(case, attempt))
    };
    case.attempts.iter().map(of).collect()
}

fn implied_by(condition: &Finding) -> Option<AgentState> {
    use FindingKind::*;
    match (condition.kind, condition.severity) {
        (QuestionUnanswered | PermissionPrompt, _) | (EscalationOpen, Severity::Blocked) => {
            Some(AgentState::Waiting)
        }
        (FailedButAlive | RelayBacklog, _) | (ReportRejected | WorkerLimbo, Severity::Blocked) => {
            Some(AgentState::Unknown)
        }
        (WorkerSilent | WorkerStopped, _) => Some(AgentState::Quiet),
        _ => None,
    }
}

fn has_lost_contact(case: &Case<'_>, attempt: &AttemptFacts<'_>) -> bool {
    if attempt.is_active() {
        let last = case.letters_about(attempt).next_back();
        return attempt
            .presence
            .is_some_and(|it| it.presence == Presence::Gone)
            || matches!(
                attempt.worker_state(),
                Some(WorkerState::StartUnknown | WorkerState::StopUnknown)
            )
            || last.is_some_and(|last| {
                last.row.details().stop_reason.as_deref() == Some("lost")
                    && !attempt.is_working_since(last.row.created_at)
            });
    }
    let stage = attempt.worker.and_then(|worker| worker.stage.as_deref());
    attempt.row.status.is_failure()
        && (matches!(
            attempt.worker_state(),
            Some(WorkerState::Abandoned | WorkerState::StopUnknown)
        ) || attempt.row.last_failure.as_deref() == Some("abandoned")
            || attempt.row.termination_reason.as_deref() == Some("unknown")
            || stage == Some("terminal_missing"))
}

fn recorded(case: &Case<'_>, attempt: &AttemptFacts<'_>) -> AgentState {
    // Setting a gate marks the attempt as completed, whatever its worker had got done.
    let gates = &case.task_of(attempt).gates;
    let was_cut_short = || {
        let mut times = gates
            .iter()
            .filter_map(|gate| gate.created_at.zip(attempt.row.completed_at));
        times.any(|(set, ended)| (set - ended).abs() < TimeDelta::seconds(1))
    };
    let is_resting = attempt
        .presence
        .is_some_and(|it| it.presence == Presence::Resting);
    match attempt.row.status {
        AttemptStatus::Pending | AttemptStatus::Dispatched
            if is_resting && !case.has_active_sub_workers(attempt) =>
        {
            AgentState::Quiet
        }
        AttemptStatus::Pending | AttemptStatus::Dispatched => AgentState::Working,
        AttemptStatus::Completed if !was_cut_short() => AgentState::Done,
        AttemptStatus::Failed | AttemptStatus::CircuitBroken => AgentState::Failed,
        AttemptStatus::Completed | AttemptStatus::Other(_) => AgentState::Unknown,
    }
}

fn observation(case: &Case<'_>, attempt: &AttemptFacts<'_>) -> Option<Observation> {
    let row = attempt.row;
    if attempt.is_active() || case.open_question(attempt).is_some() {
        let live = Observation::of(attempt.live.and_then(|live| live.updated_at), "worktree ps");
        return case
            .last_seen(attempt)
            .into_iter()
            .chain(live)
            .max_by_key(|seen| seen.at);
    }
    // Only the attempt's own row is used: a settled run's mail is not read.
    Observation::of(row.completed_at, "dispatch_contexts.completed_at")
        .or(Observation::of(
            row.last_heartbeat_at,
            "dispatch_contexts.last_heartbeat_at",
        ))
        .or(Observation::of(
            row.dispatched_at,
            "dispatch_contexts.dispatched_at",
        ))
        .or_else(|| {
            Observation::of(
                row.paired.as_ref()?.updated_at,
                "remote_dispatches.updated_at",
            )
        })
}
