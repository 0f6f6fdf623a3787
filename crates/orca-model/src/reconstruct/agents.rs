//! A run's agents as front-ends show them.

use foldhash::HashSet;

use super::run::Diagnosis;
use super::{AttemptFacts, RunFacts, tasks};
use crate::data::{Agent, AgentState, Usage};

pub(super) fn agents(facts: &RunFacts<'_>, diagnosis: &Diagnosis) -> Vec<Agent> {
    let agents = facts.agents.attempts.iter().enumerate();
    agents
        .filter_map(|(index, positions)| {
            let attempts: Vec<_> = positions
                .iter()
                .map(|&position| &facts.attempts[position])
                .collect();
            agent(facts, diagnosis, index, &attempts)
        })
        .collect()
}

fn agent(
    facts: &RunFacts<'_>,
    diagnosis: &Diagnosis,
    index: usize,
    attempts: &[&AttemptFacts<'_>],
) -> Option<Agent> {
    let is_waiting =
        |attempt: &AttemptFacts<'_>| diagnosis.states[attempt.position].0 == AgentState::Waiting;
    let current = attempts
        .iter()
        .max_by_key(|attempt| (is_waiting(attempt), attempt.is_active()))?;
    let (state, observed) = diagnosis.states[current.position];
    // A reused terminal is started with no agent or model, and goes on with those it had.
    let newest_first = || attempts.iter().rev();
    let (mut handles, mut task_ids) = (HashSet::default(), HashSet::default());
    Some(Agent {
        name: facts.agents.names[index].clone(),
        number: index + 1,
        handles: attempts
            .iter()
            .filter_map(|attempt| attempt.agent_handle())
            .filter(|handle| handles.insert(*handle))
            .cloned()
            .collect(),
        kind: newest_first().find_map(|attempt| tasks::agent_kind(attempt)),
        requested_model: newest_first().find_map(|attempt| attempt.start_options()?.model.clone()),
        host: newest_first().find_map(|attempt| tasks::host(attempt)),
        worktree: newest_first().find_map(|attempt| attempt.worktree.clone()),
        started_by: facts
            .starter_of(attempts.first()?)
            .and_then(|attempt| attempt.agent_name.clone()),
        task_ids: attempts
            .iter()
            .map(|attempt| &attempt.row.task_id)
            .filter(|id| task_ids.insert(*id))
            .cloned()
            .collect(),
        task_id: current.row.task_id.clone(),
        active: current.is_active() || is_waiting(current),
        state,
        observed,
        participation: current.evidence.cloned().unwrap_or_default(),
        usage: usage(newest_first().filter_map(|attempt| attempt.evidence?.usage.as_ref())),
    })
}

/// The sum of an agent's attempts, with the context of the first that is given.
fn usage<'a>(mut parts: impl Iterator<Item = &'a Usage>) -> Option<Usage> {
    let mut sum = parts.next()?.clone();
    parts.for_each(|part| sum.add(part));
    Some(sum)
}
