//! Tasks and the attempts at them.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{
    AgentName, AttemptId, AttemptStatus, Handle, Host, Observation, Participation, Report, RunId,
    TaskId, TaskStatus, Timestamp, WorkerState, Worktree,
};

/// One unit of work. Its long texts are in [`TaskText`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Task {
    /// Its id.
    pub id: TaskId,
    /// Its run.
    pub run_id: RunId,
    /// One line: its title, or else the first line of its spec.
    pub title: String,
    /// Its status now. Orca keeps no history of it.
    pub status: TaskStatus,
    /// The task that groups it. Grouping implies no order.
    pub parent_id: Option<TaskId>,
    /// The task whose worker started this task's worker.
    pub started_by: Option<TaskId>,
    /// What it depends on, each once. These may be missing, or in another run.
    pub deps: Vec<TaskId>,
    /// The dependencies that name no task in the database.
    pub missing_deps: Vec<TaskId>,
    /// The tasks of this run that depend on it directly.
    pub dependants: Vec<TaskId>,
    /// Whether it depends on itself, directly or through others.
    pub in_cycle: bool,
    /// The agent of its latest attempt.
    pub agent: Option<AgentName>,
    /// One sentence on why it has not finished, naming the root cause. A finished task has none.
    pub why: Option<String>,
    /// When it was created.
    pub created_at: Option<Timestamp>,
    /// When it last finished. Absent while it is open, and for some failures.
    pub completed_at: Option<Timestamp>,
    /// Every attempt, oldest first.
    pub attempts: Vec<Attempt>,
}

impl Task {
    /// The latest attempt.
    pub fn attempt(&self) -> Option<&Attempt> {
        self.attempts.last()
    }

    /// How many attempts failed.
    pub fn failures(&self) -> usize {
        self.attempts
            .iter()
            .filter(|attempt| attempt.status.is_failure())
            .count()
    }

    /// How many attempts followed the first.
    pub fn retries(&self) -> usize {
        self.attempts.len().saturating_sub(1)
    }
}

/// One try at a task by one agent. Orca calls it a dispatch.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Attempt {
    /// Its id.
    pub id: AttemptId,
    /// Its place among the task's attempts, from 1.
    pub number: usize,
    /// Its status.
    pub status: AttemptStatus,
    /// Who had it. A start that failed early had nobody.
    pub agent: Option<AgentName>,
    /// The terminal or chat that had it.
    pub handle: Option<Handle>,
    /// The program that was asked for, such as `claude` or `codex`.
    pub agent_kind: Option<String>,
    /// The model that was asked for. Orca does not record which one answered.
    pub requested_model: Option<String>,
    /// The machine it ran on, if that was recorded.
    pub host: Option<Host>,
    /// The checkout it ran in.
    pub worktree: Option<Arc<Worktree>>,
    /// The branch that its worktree was asked to start from.
    pub base_branch: Option<String>,
    /// The state of its worker, if Orca supervises one.
    pub worker_state: Option<WorkerState>,
    /// The step that worker had reached.
    pub stage: Option<String>,
    /// The circuit breaker's count. It carries over between attempts, so never add these up.
    pub failure_count: i64,
    /// Why it failed, in the words of Orca or of the worker's report.
    pub failure: Option<String>,
    /// How its process ended: `exited`, `signaled`, `operator_close` or `unknown`.
    pub termination_reason: Option<String>,
    /// When it was dispatched.
    pub dispatched_at: Option<Timestamp>,
    /// When it ended. Older versions of Orca record no time for a crash.
    pub ended_at: Option<Timestamp>,
    /// The latest sign of its agent, while the attempt is active.
    pub last_seen: Option<Observation>,
    /// What its latest heartbeat said it was doing, while the attempt is active.
    pub phase: Option<String>,
    /// The earlier attempt that it retries, where Orca records that.
    pub retry_of: Option<AttemptId>,
    /// The attempt at another task that the same worker went on from.
    pub follow_up_of: Option<AttemptId>,
    /// The attempt whose worker started this one.
    pub started_by: Option<AttemptId>,
    /// Whether [`Source::saved_output`](crate::Source::saved_output) has something for it.
    pub has_saved_output: bool,
    /// What its agent is doing, and what it has used and edited for it.
    #[serde(flatten, serialize_with = "Participation::serialize_in_attempt")]
    pub participation: Arc<Participation>,
    #[serde(skip)]
    pub(crate) beginning_column: &'static str,
    /// The time of its archive, when that is listed among others and judged from a later time.
    #[serde(skip)]
    pub(crate) known_until: Option<Timestamp>,
}

/// What a task asked for and what came of it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct TaskText {
    /// The prompt, usually Markdown.
    pub spec: String,
    /// The result as Orca stores it: prose or JSON.
    pub result: Option<String>,
    /// The result as a person reads it, joined with the report that it was made from.
    pub report: Option<Report>,
}

/// What Orca kept of a worker's terminal or transcript when it released the worker.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct SavedOutput {
    /// The output as plain text. It may hold terminal escapes.
    pub text: String,
    /// Whether Orca kept only part of it.
    pub truncated: bool,
    /// What Orca noted while saving it.
    pub warnings: Vec<String>,
}
