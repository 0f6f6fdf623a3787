//! What each agent, and each kind of agent, did. These are counts, not a score: tasks differ too
//! much for one to be fair.

use foldhash::{HashMap, HashSet};
use serde::Serialize;

use super::filter::Filter;
use crate::data::{
    Agent, AgentName, Attempt, AttemptId, Outcome, QuestionKind, RunDetail, RunId, Task,
    TaskStatus, Timestamp, WorkerState,
};
use crate::system::text::count;

/// The steps that Orca names when a worker could not be started.
const START_STAGES: [&str; 7] = [
    "worktree_create",
    "terminal_create",
    "setup_start",
    "setup_wait",
    "agent_readiness",
    "dispatch_input",
    "remote_attach",
];

/// The work of the agents of one run or several. In every count, the kinds add up to the same as
/// the agents together with [`no_agent`](Self::no_agent).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Statistics {
    /// Each agent, run by run.
    pub agents: Vec<AgentStatistics>,
    /// Each pair of kind and requested model, by name. An attempt counts under those of its agent
    /// or, if it had none, under what it asked for.
    pub kinds: Vec<KindStatistics>,
    /// The attempts that had no agent, such as starts that failed early, if there were any.
    pub no_agent: Option<AttemptCounts>,
}

/// The work of one agent.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct AgentStatistics {
    /// Its run. Names start again from `A1` in each.
    pub run_id: RunId,

    /// The agent.
    pub agent: Agent,
    /// What it did.
    pub counts: AttemptCounts,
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
    #[serde(rename = "tally")]
    pub counts: AttemptCounts,
}

/// Counts over a set of attempts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct AttemptCounts {
    /// The tasks that were attempted, each once for every agent that had it.
    pub tasks: usize,
    /// The completed tasks whose latest attempt is among these.
    pub completed: usize,
    /// The attempts.
    pub attempts: usize,
    /// The attempts that were not a task's first.
    pub retries: usize,
    /// The attempts whose agent reported failure or crashed. Orca also marks those in the next three
    /// counts as failed, but they say nothing about the agent's work.
    pub failures: usize,
    /// The attempts that somebody stopped or abandoned, or whose terminal they closed.
    pub stopped: usize,
    /// The attempts that failed before their agent had the task.
    pub failed_starts: usize,
    /// The attempts that were written off although their agent reported success, which Orca rejected.
    pub rejected: usize,
    /// The questions that were asked.
    pub questions: usize,
    /// The time from dispatch to end, over the attempts that have ended.
    pub seconds: i64,
    /// The time from dispatch to now, over the attempts that are active.
    pub open_seconds: i64,
    /// The attempts that count in neither, because a time was not recorded.
    pub untimed_attempts: usize,
}

impl AttemptCounts {
    /// Which times the durations span, to show beside them.
    pub const TIME_CAPTION: &'static str = "dispatch_contexts.dispatched_at → \
        dispatch_contexts.completed_at, summed over attempts; an active attempt counts up to now";

    /// All its time in words, with `so far` after it if that is still growing. It has none if no
    /// attempt was timed.
    pub fn time_label(&self) -> Option<String> {
        let total = chrono::TimeDelta::try_seconds(self.seconds + self.open_seconds)?;
        let growing = if self.open_seconds > 0 { " so far" } else { "" };
        let timed = self.attempts > self.untimed_attempts;
        timed.then(|| format!("{}{growing}", crate::data::time::format_duration(total)))
    }

    /// What [`failures`](Self::failures) leaves out, to show beside it.
    pub const FAILURES_CAPTION: &'static str = "Failures are crashes and reported failures. \
        Deliberate stops, failed starts and successes that Orca rejected are counted apart";

    /// The counts that are no failures, in words: `2 stopped, 1 failed start`.
    pub fn apart_label(&self) -> Option<String> {
        let parts = [
            (self.stopped > 0).then(|| format!("{} stopped", self.stopped)),
            (self.failed_starts > 0).then(|| count(self.failed_starts, "failed start")),
            (self.rejected > 0).then(|| count(self.rejected, "rejected report")),
        ];
        let words: Vec<_> = parts.into_iter().flatten().collect();
        (!words.is_empty()).then(|| words.join(", "))
    }

    fn of(task: &Task, attempt: &Attempt, report: Option<ReportedOutcome>, now: Timestamp) -> Self {
        let is_latest = attempt.number == task.attempts.len();
        let mut counts = Self {
            completed: usize::from(is_latest && task.status == TaskStatus::Completed),
            attempts: 1,
            retries: usize::from(attempt.number > 1),
            ..Self::default()
        };
        match report {
            _ if !attempt.status.is_failure() => {}
            Some(ReportedOutcome::Failure) => counts.failures = 1,
            Some(ReportedOutcome::RejectedSuccess) => counts.rejected = 1,
            None if failed_to_start(attempt) => counts.failed_starts = 1,
            None if was_stopped(attempt) => counts.stopped = 1,
            None => counts.failures = 1,
        }
        match attempt.span(now) {
            Some(span) if span.open => counts.open_seconds = span.seconds,
            Some(span) => counts.seconds = span.seconds,
            None => counts.untimed_attempts = 1,
        }
        counts
    }

    fn add(&mut self, other: Self) {
        self.tasks += other.tasks;
        self.completed += other.completed;
        self.attempts += other.attempts;
        self.retries += other.retries;
        self.failures += other.failures;
        self.stopped += other.stopped;
        self.failed_starts += other.failed_starts;
        self.rejected += other.rejected;
        self.questions += other.questions;
        self.seconds += other.seconds;
        self.open_seconds += other.open_seconds;
        self.untimed_attempts += other.untimed_attempts;
    }
}

/// What a worker's report says about why its attempt did not complete.
#[derive(Clone, Copy)]
enum ReportedOutcome {
    Failure,
    RejectedSuccess,
}

/// The last such report of each attempt.
fn claims(detail: &RunDetail) -> HashMap<&AttemptId, ReportedOutcome> {
    let claims = detail.turns.iter().filter_map(|turn| {
        let claim = match &turn.report.as_ref()?.outcome {
            Some(Outcome::Failed) => ReportedOutcome::Failure,
            _ => turn
                .rejection
                .as_ref()
                .map(|_| ReportedOutcome::RejectedSuccess)?,
        };
        Some((turn.attempt_id.as_ref()?, claim))
    });
    claims.collect()
}

fn failed_to_start(attempt: &Attempt) -> bool {
    attempt.worker_state == Some(WorkerState::StartUnknown)
        || attempt
            .stage
            .as_deref()
            .is_some_and(|stage| START_STAGES.contains(&stage))
}

fn was_stopped(attempt: &Attempt) -> bool {
    use WorkerState::{Abandoned, StopUnknown, Stopped, Stopping};

    matches!(attempt.worker_state, Some(Stopping | StopUnknown | Stopped | Abandoned))
        // A plain dispatch has no worker, and records only the reason.
        || matches!(attempt.failure.as_deref(), Some("stopped" | "abandoned"))
        || attempt.termination_reason.as_deref() == Some("operator_close")
}

/// A kind of agent, and the model that was asked for.
type Kind = (Option<String>, Option<String>);

/// Whom an attempt counts for. Both tables are sums over these, which is why they agree.
#[derive(Clone, PartialEq, Eq, Hash)]
enum CountedFor<'a> {
    Agent(&'a AgentName),
    Nobody(Kind),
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
        let mut by_owner = counts_by_owner(detail, filter, now);
        for agent in &detail.run.agents {
            if let Some(counts) = by_owner.remove(&CountedFor::Agent(&agent.name)) {
                let kind = self.kind((agent.kind.clone(), agent.requested_model.clone()));
                kind.agents += 1;
                kind.counts.add(counts);
                self.agents.push(AgentStatistics {
                    run_id: detail.run.summary.id.clone(),

                    agent: agent.clone(),
                    counts,
                });
            }
        }
        for (owner, counts) in by_owner {
            if let CountedFor::Nobody(kind) = owner {
                self.kind(kind).counts.add(counts);
                self.no_agent.get_or_insert_default().add(counts);
            }
        }
    }

    /// The row of a kind, which is added in its place if it is new.
    fn kind(&mut self, (kind, requested_model): Kind) -> &mut KindStatistics {
        let wanted = (&kind, &requested_model);
        let found = self
            .kinds
            .binary_search_by_key(&wanted, |row| (&row.kind, &row.requested_model));
        let place = found.unwrap_or_else(|place| {
            let row = KindStatistics {
                kind,
                requested_model,
                ..KindStatistics::default()
            };
            self.kinds.insert(place, row);
            place
        });
        &mut self.kinds[place]
    }
}

fn counts_by_owner<'a>(
    detail: &'a RunDetail,
    filter: &Filter,
    now: Timestamp,
) -> HashMap<CountedFor<'a>, AttemptCounts> {
    let (chosen, claims) = (filter.agents(&detail.run), claims(detail));
    let mut by_owner = HashMap::<_, AttemptCounts>::default();
    let mut owners = HashMap::default();
    for task in filter.tasks(&detail.run) {
        let mut task_owners = HashSet::default();
        for attempt in &task.attempts {
            let owner = match &attempt.agent {
                Some(name) if chosen.contains(name) => CountedFor::Agent(name),
                Some(_) => continue,
                None => CountedFor::Nobody((
                    attempt.agent_kind.clone(),
                    attempt.requested_model.clone(),
                )),
            };
            by_owner
                .entry(owner.clone())
                .or_default()
                .add(AttemptCounts {
                    tasks: usize::from(task_owners.insert(owner.clone())),
                    ..AttemptCounts::of(task, attempt, claims.get(&attempt.id).copied(), now)
                });
            owners.insert(&attempt.id, owner);
        }
    }
    let questions = detail.questions.iter();
    for question in questions.filter(|question| question.kind == QuestionKind::Question) {
        let owner = match &question.attempt_id {
            Some(id) => owners.get(id).cloned(),
            // Older versions of Orca say who asked, but not in which attempt.
            None => question.agent.as_ref().map(CountedFor::Agent),
        };
        if let Some(counts) = owner.and_then(|owner| by_owner.get_mut(&owner)) {
            counts.questions += 1;
        }
    }
    by_owner
}
