//! What each agent, and each kind of agent, did. These are counts, not a score: tasks differ too
//! much for one to be fair.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde::Serialize;

use crate::{
    Agent, AgentName, Attempt, Filter, QuestionKind, RunDetail, RunId, Task, TaskStatus, Timestamp,
};

/// The work of the agents of one run or several.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Statistics {
    /// Each agent, run by run.
    pub agents: Vec<AgentStatistics>,
    /// Each pair of kind and requested model, by name. An attempt counts under what it asked for,
    /// even if no agent ever started.
    pub kinds: Vec<KindStatistics>,
}

/// The work of one agent.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct AgentStatistics {
    /// Its run. Names start again from `A1` in each.
    pub run_id: RunId,
    /// The agent.
    #[serde(flatten)]
    pub agent: Agent,
    /// What it did.
    pub tally: Tally,
}

/// The work of every agent of one kind and requested model.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct KindStatistics {
    /// The program that was asked for, if that was recorded.
    pub kind: Option<String>,
    /// The model that was asked for. Orca does not record which one answered.
    pub requested_model: Option<String>,
    /// How many agents there were.
    pub agents: usize,
    /// What they did.
    pub tally: Tally,
}

/// Counts over a set of attempts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Tally {
    /// The different tasks that were attempted.
    pub tasks: usize,
    /// The completed tasks whose latest attempt is among these.
    pub completed: usize,
    /// The attempts.
    pub attempts: usize,
    /// The attempts that were not a task's first.
    pub retries: usize,
    /// The attempts that failed.
    pub failures: usize,
    /// The questions that were asked.
    pub questions: usize,
    /// The time from dispatch to end, over the attempts that have ended.
    pub seconds: i64,
    /// The time from dispatch to now, over the attempts that are active.
    pub open_seconds: i64,
    /// The attempts that count in neither, because a time was not recorded.
    pub untimed_attempts: usize,
}

impl Tally {
    /// Which times the durations span, to show beside them.
    pub const TIME_CAPTION: &'static str = "dispatch_contexts.dispatched_at → \
        dispatch_contexts.completed_at, summed over attempts; an active attempt counts up to now";

    /// All its time in words, with `so far` after it if that is still growing. It has none if no
    /// attempt was timed.
    pub fn time_label(&self) -> Option<String> {
        let total = chrono::TimeDelta::try_seconds(self.seconds + self.open_seconds)?;
        let growing = if self.open_seconds > 0 { " so far" } else { "" };
        let timed = self.attempts > self.untimed_attempts;
        timed.then(|| format!("{}{growing}", crate::format_duration(total)))
    }

    fn count(&mut self, task: &Task, attempt: &Attempt, new_task: bool, now: Timestamp) {
        let is_latest = attempt.number == task.attempts.len();
        self.tasks += usize::from(new_task);
        self.completed += usize::from(is_latest && task.status == TaskStatus::Completed);
        self.attempts += 1;
        self.retries += usize::from(attempt.number > 1);
        self.failures += usize::from(attempt.status.is_failure());
        match attempt.span(now) {
            Some(span) if span.open => self.open_seconds += span.seconds,
            Some(span) => self.seconds += span.seconds,
            None => self.untimed_attempts += 1,
        }
    }
}

impl Statistics {
    /// The statistics of one run.
    pub fn new(detail: &RunDetail, now: Timestamp) -> Self {
        let mut statistics = Self::default();
        statistics.add(detail, &Filter::default(), now);
        statistics
    }

    /// Counts one more run: the attempts that the filter's agents made at the filter's tasks.
    pub fn add(&mut self, detail: &RunDetail, filter: &Filter, now: Timestamp) {
        let run = &detail.run;
        let chosen = filter.agents(run);
        let mut agents = HashMap::<&AgentName, Tally>::new();
        let mut kinds: BTreeMap<_, _> = (self.kinds.drain(..))
            .map(|it| ((it.kind.clone(), it.requested_model.clone()), it))
            .collect();
        let mut members = HashSet::new();
        let mut counted = HashMap::new();

        for task in filter.tasks(run) {
            let (mut task_agents, mut task_kinds) = (HashSet::new(), HashSet::new());
            for attempt in &task.attempts {
                let name = attempt.agent.as_ref();
                if name.is_some_and(|name| !chosen.contains(name)) {
                    continue;
                }
                let key = (attempt.agent_kind.clone(), attempt.requested_model.clone());
                let kind = kinds.entry(key.clone()).or_default();
                kind.tally
                    .count(task, attempt, task_kinds.insert(key.clone()), now);
                if let Some(name) = name {
                    kind.agents += usize::from(members.insert((name, key.clone())));
                    let new_task = task_agents.insert(name);
                    agents
                        .entry(name)
                        .or_default()
                        .count(task, attempt, new_task, now);
                }
                counted.insert(&attempt.id, key);
            }
        }

        for question in detail
            .questions
            .iter()
            .filter(|it| it.kind == QuestionKind::Question)
        {
            let agent = question.agent.as_ref().and_then(|name| run.agent(name));
            // Older versions of Orca say who asked, but not in which attempt.
            let key = match &question.attempt_id {
                Some(id) => counted.get(id).cloned(),
                None => (agent.filter(|agent| agents.contains_key(&agent.name)))
                    .map(|agent| (agent.kind.clone(), agent.requested_model.clone())),
            };
            let Some(kind) = key.and_then(|key| kinds.get_mut(&key)) else {
                continue;
            };
            kind.tally.questions += 1;
            if let Some(tally) = agent.and_then(|agent| agents.get_mut(&agent.name)) {
                tally.questions += 1;
            }
        }

        self.agents.extend(run.agents.iter().filter_map(|agent| {
            let (run_id, tally) = (run.summary.id.clone(), *agents.get(&agent.name)?);
            Some(AgentStatistics {
                run_id,
                agent: agent.clone(),
                tally,
            })
        }));
        self.kinds.extend(
            kinds
                .into_iter()
                .map(|((kind, requested_model), statistics)| KindStatistics {
                    kind,
                    requested_model,
                    ..statistics
                }),
        );
    }
}
