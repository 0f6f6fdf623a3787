//! One line of Now: an agent of any sort, and what it is doing.

use super::active_agent::ActiveAgent;
use crate::data::{
    Activity, ActivityState, Agent, AgentKey, AgentState, Host, LiveActivity, Run, RunState,
    Snapshot, Usage,
};
use crate::id::{AgentName, RunId, TaskId};
use crate::time::Timestamp;

/// A coordinator, a worker or an agent in no run, with the same columns for each.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct AgentRow<'a> {
    /// Names it to [`Source::steps`](crate::Source::steps), unless only Orca's CLI knows of it.
    pub key: Option<AgentKey>,
    /// What sort of agent it is.
    pub role: AgentRole,
    /// What it is on: its task's title, `coordinator`, or the name of its checkout.
    pub title: &'a str,
    /// A worker's name in its run.
    pub name: Option<&'a AgentName>,
    /// Its run.
    pub run_id: Option<&'a RunId>,
    /// A worker's task.
    pub task_id: Option<&'a TaskId>,
    /// Its state. An agent that owes no report is done when its turn ends.
    pub state: AgentState,
    /// The program, such as `claude`.
    pub kind: Option<&'a str>,
    /// The model that answers it, or else the one that was asked for.
    pub model: Option<&'a str>,
    /// The machine whose Orca it is in. The default local database has none.
    pub machine: Option<&'a str>,
    /// Where that Orca runs it.
    pub host: Option<&'a Host>,
    /// Whether its machine cannot be reached, so that this is what was last heard of it.
    pub stale: bool,
    /// What it is doing.
    pub activity: Option<&'a Activity>,
    /// Why it has no `activity`.
    pub no_activity_reason: Option<&'a str>,
    /// What Orca's CLI says of it.
    pub live: Option<&'a LiveActivity>,
    /// What it has used, and how full its context is.
    pub usage: Option<&'a Usage>,
    /// When its activity began, or else when it was last seen.
    pub since: Option<Timestamp>,
    /// How many workers lie between it and its coordinator.
    pub depth: usize,
}

/// The sorts of [`AgentRow`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum AgentRole {
    /// It coordinates a Run.
    Coordinator,
    /// It has a task.
    Worker,
    /// It works here on a task that another Orca keeps.
    Hosted,
    /// It belongs to no Run.
    Unmanaged,
}

impl<'a> AgentRow<'a> {
    /// The row of a run's coordinator, while anything is known of what it does and the run is open
    /// or the coordinator is in a turn. A worker that coordinates a nested Run has its own row.
    pub fn coordinator(run: &'a Run) -> Option<Self> {
        let agent = run
            .coordinator_agent
            .as_ref()
            .filter(|_| run.summary.parent.is_none())?;
        let (activity, live) = (agent.activity.as_ref(), agent.live.as_ref());
        let state = (activity.map(|it| it.state.into())).or_else(|| Some(live?.agent_state()))?;
        let is_resting = state == AgentState::Done
            || activity.is_some_and(|it| it.state == ActivityState::Exited);
        (run.summary.state != RunState::Finished || !is_resting).then(|| Self {
            key: Some(AgentKey::Coordinator(run.summary.id.clone())),
            role: AgentRole::Coordinator,
            title: "coordinator",
            name: None,
            run_id: Some(&run.summary.id),
            task_id: None,
            state,
            kind: agent.kind.as_deref(),
            model: agent.usage.as_ref().and_then(|it| it.model.as_deref()),
            machine: run.summary.machine.as_deref(),
            host: live.and_then(|it| it.host.as_ref()),
            stale: run.summary.stale,
            activity,
            no_activity_reason: agent.no_activity_reason.as_deref(),
            live,
            usage: agent.usage.as_ref(),
            since: activity.map(|it| it.since).or_else(|| live?.since),
            depth: 0,
        })
    }

    /// The row of one of a run's agents.
    pub fn of(run: &'a Run, agent: &'a Agent) -> Self {
        let task = run.task(&agent.task_id);
        let mut attempts = task.into_iter().flat_map(|task| &task.attempts);
        let attempt = attempts.rfind(|it| it.agent.as_ref() == Some(&agent.name));
        let answering = agent.usage.as_ref().and_then(|it| it.model.as_deref());
        Self {
            key: attempt.map(|it| AgentKey::Attempt(it.id.clone())),
            role: AgentRole::Worker,
            title: task.map_or("", |task| &task.title),
            name: Some(&agent.name),
            run_id: Some(&run.summary.id),
            task_id: Some(&agent.task_id),
            state: agent.state,
            kind: agent.kind.as_deref(),
            model: answering.or(agent.requested_model.as_deref()),
            machine: run.summary.machine.as_deref(),
            host: agent.host.as_ref(),
            stale: run.summary.stale,
            activity: agent.activity.as_ref(),
            no_activity_reason: agent.no_activity_reason.as_deref(),
            live: agent.live.as_ref(),
            usage: agent.usage.as_ref(),
            since: (agent.activity.as_ref().map(|it| it.since)).or(agent.observed.map(|it| it.at)),
            depth: 0,
        }
    }

    pub(super) fn worker(run: &'a Run, active: &ActiveAgent<'a>) -> Self {
        Self {
            depth: active.depth,
            ..Self::of(run, active.agent)
        }
    }

    /// The row of an agent in no run.
    pub fn unmanaged(agent: &'a LiveActivity, snapshot: &Snapshot) -> Self {
        Self {
            key: agent.key(),
            role: match agent.hosted_attempt_id {
                Some(_) => AgentRole::Hosted,
                None => AgentRole::Unmanaged,
            },
            title: agent
                .checkout_name()
                .or(agent.branch.as_deref())
                .unwrap_or("agent"),
            name: None,
            run_id: None,
            task_id: None,
            state: agent.agent_state(),
            kind: agent.agent_kind.as_deref(),
            model: agent.usage.as_ref().and_then(|it| it.model.as_deref()),
            machine: agent.machine.as_deref(),
            host: agent.host.as_ref(),
            stale: snapshot.is_stale(agent.machine.as_deref()),
            activity: agent.activity.as_ref(),
            no_activity_reason: agent.no_activity_reason.as_deref(),
            live: Some(agent),
            usage: agent.usage.as_ref(),
            since: agent.since,
            depth: 0,
        }
    }
}
