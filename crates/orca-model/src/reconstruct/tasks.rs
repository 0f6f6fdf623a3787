//! Tasks and attempts as front-ends show them.

use super::{AttemptFacts, RunFacts, TaskFacts, report};
use crate::data::{Attempt, Host, MessageType, Task};

pub(super) fn task(run: &RunFacts<'_>, facts: &TaskFacts<'_>, why: Option<String>) -> Task {
    let (row, graph) = (facts.row, &run.graph);
    let deps = graph.deps[facts.position].clone();
    let dependants = graph.dependants[facts.position].iter();
    let latest = run.attempts_at(facts).next_back();
    let starter = latest.and_then(|attempt| run.starter_of(attempt));
    Task {
        id: row.id.clone(),
        run_id: run.records.head.id.clone(),
        title: facts.title.clone(),
        status: row.status.clone(),
        parent_id: row.parent_id.clone(),
        started_by: starter
            .map(|starter| starter.row.task_id.clone())
            .filter(|id| *id != row.id),
        missing_deps: deps
            .iter()
            .filter(|id| run.status_of(id).is_none())
            .cloned()
            .collect(),
        deps,
        dependants: dependants
            .map(|&other| run.tasks[other].row.id.clone())
            .collect(),
        in_cycle: graph.cycle[facts.position].is_some(),
        agent: latest.and_then(|attempt| attempt.agent_name.clone()),
        why,
        created_at: row.created_at,
        // A task that is reopened can keep the time at which it once finished.
        completed_at: row.completed_at.filter(|_| row.status.is_finished()),
        attempts: run
            .attempts_at(facts)
            .zip(1..)
            .map(|(tried, number)| attempt(run, tried, number))
            .collect(),
    }
}

fn attempt<'a>(run: &RunFacts<'a>, facts: &AttemptFacts<'a>, number: usize) -> Attempt {
    let (row, options) = (facts.row, facts.start_options());
    let active = Some(facts).filter(|facts| facts.is_active());
    let heartbeat = active.and_then(|facts| run.last_accepted(facts, &MessageType::Heartbeat));
    Attempt {
        id: row.id.clone(),
        number,
        status: row.status.clone(),
        agent: facts.agent_name.clone(),
        handle: facts.agent_handle().cloned(),
        agent_kind: agent_kind(facts),
        requested_model: options.and_then(|options| options.model.clone()),
        host: host(facts),
        worktree: facts.worktree.clone(),
        base_branch: options.and_then(|options| options.base_branch.clone()),
        worker_state: facts.worker_state().cloned(),
        stage: facts.worker.and_then(|worker| worker.stage.clone()),
        failure_count: row.failure_count,
        failure: facts.failure(),
        termination_reason: row.termination_reason.clone(),
        dispatched_at: row.began_at(),
        ended_at: row.completed_at.filter(|_| !facts.is_active()),
        last_seen: active
            .filter(|_| !run.relations.orca.is_down)
            .and_then(|attempt| run.last_seen(attempt)),
        phase: heartbeat.and_then(|heartbeat| heartbeat.payload.phase()),
        retry_of: row.retry_of_dispatch_id.clone(),
        follow_up_of: row.follow_up_of_dispatch_id.clone(),
        started_by: run.starter_of(facts).map(|starter| starter.row.id.clone()),
        has_saved_output: facts.has_saved_output,
        participation: facts.evidence.cloned().unwrap_or_default(),
        beginning_column: row.beginning_column(),
        known_until: None,
    }
}

impl AttemptFacts<'_> {
    /// Why it failed, in the words of Orca or of the worker's report.
    pub(crate) fn failure(&self) -> Option<String> {
        let recorded = self.row.last_failure.as_deref().map(report::failure_text);
        recorded
            .or_else(|| self.worker?.last_error.clone())
            .filter(|text| !text.is_empty())
    }
}

pub(super) fn agent_kind(facts: &AttemptFacts<'_>) -> Option<String> {
    let paired = || facts.row.paired.as_ref()?.agent.clone();
    facts
        .start_options()
        .and_then(|options| options.agent.clone())
        .or_else(paired)
        .or_else(|| facts.evidence?.kind.clone())
}

pub(super) fn host(facts: &AttemptFacts<'_>) -> Option<Host> {
    let server = match (facts.remote, &facts.row.paired) {
        (Some(remote), _) => Some(remote.environment_name.clone()),
        (None, Some(paired)) => Some(
            paired
                .server_name
                .clone()
                .unwrap_or_else(|| "unnamed".to_owned()),
        ),
        (None, None) => facts
            .start_options()
            .and_then(|options| options.server_name.clone()),
    };
    let scope = facts
        .row
        .host_scope
        .as_ref()
        .or_else(|| facts.terminal?.host_scope.as_ref());
    server.map(Host::Server).or_else(|| Some(scope?.0.clone()))
}
