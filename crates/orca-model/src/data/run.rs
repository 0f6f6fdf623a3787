//! A run at three levels of detail: a row in a list, its structure, and everything said in it.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use super::order::Order;
use super::{
    Agent, AgentName, AttemptId, Command, Finding, Handle, Notice, Outcome, Participation,
    Question, QuestionId, RunId, Severity, Task, TaskId, TaskStatus, TaskText, Thread, Timestamp,
    Turn, Usage,
};

/// A run as a row in a list.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct RunSummary {
    /// Its id.
    pub id: RunId,
    /// The machine that keeps it. The default local database has none.
    pub machine: Option<String>,
    /// Whether it is shown from an archive. Such a run raises no alert beside a live source.
    pub archived: bool,
    /// Whether its machine cannot be reached, so that this is what was last heard of it.
    pub stale: bool,
    /// One line: the objective or, before Orca had Runs, the title of the first task.
    pub label: String,
    /// Whether Orca recorded the run or it was inferred.
    pub kind: RunKind,
    /// Whether work remains. Orca records no status for a Run, so this follows from its tasks.
    pub state: RunState,
    /// How a finished run ended: it failed if any of its tasks did.
    pub outcome: Option<Outcome>,
    /// Whether nothing has happened for a day or, if something in it is blocked, for a week. Its
    /// findings then raise no alert.
    pub dormant: bool,
    /// The attempt, in another run, that coordinates this one.
    pub parent: Option<RunParent>,
    /// How many tasks it has.
    pub task_count: usize,
    /// How many tasks have each status. A status with none is left out.
    pub status_counts: BTreeMap<TaskStatus, usize>,
    /// How many of its findings need a person.
    pub attention_count: usize,
    /// The worst severity among those findings.
    pub attention: Option<Severity>,
    /// The earliest recorded time.
    pub started_at: Option<Timestamp>,
    /// The latest recorded time of its work. A coordinator taking it or leaving it does not count.
    pub last_activity_at: Option<Timestamp>,
    /// The Run that Orca keeps it in. After an upgrade, several runs share one.
    #[serde(skip)]
    pub(crate) orca_id: Option<RunId>,
    /// Whether the paths that it names are on another machine.
    #[serde(skip)]
    pub(crate) is_remote: bool,
}

impl RunSummary {
    /// How many tasks have this status.
    pub fn count(&self, status: &TaskStatus) -> usize {
        self.status_counts.get(status).copied().unwrap_or(0)
    }

    /// The words that every screen uses for where it stands.
    pub fn state_label(&self) -> &'static str {
        match (self.state, &self.outcome) {
            (RunState::Finished, Some(Outcome::Failed)) => "finished with failures",
            (RunState::Finished, _) => "finished",
            (RunState::Open, _) if self.dormant => "dormant",
            (RunState::Open, _) => "open",
            (RunState::Empty, _) if self.kind == RunKind::Unplaced => "mail",
            (RunState::Empty, _) => "empty",
        }
    }
}

/// What a run stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum RunKind {
    /// The tasks that one terminal created, from before Orca had Runs.
    Creator,
    /// Tasks from before Orca had Runs whose creator was not recorded.
    Unattributed,
    /// Mail that fits no run.
    Unplaced,
    /// A Run that Orca recorded.
    #[default]
    #[serde(other)]
    Run,
}

impl RunKind {
    /// How the grouping was inferred, to show beside it. A Run that Orca recorded needs no note.
    pub fn note(self) -> Option<&'static str> {
        match self {
            Self::Run => None,
            Self::Creator => Some("Inferred: the tasks that one terminal created"),
            Self::Unattributed => Some("Tasks with no recorded creator; they may be unrelated"),
            Self::Unplaced => Some("Mail that fits no run"),
        }
    }
}

/// Whether a run has work left.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum RunState {
    /// It has no tasks.
    Empty,
    /// Some task is neither completed nor failed.
    Open,
    /// Every task is completed or failed.
    Finished,
}

/// The attempt that coordinates a nested Run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RunParent {
    /// The run of that attempt.
    pub run_id: RunId,
    /// Its task.
    pub task_id: TaskId,
    /// The attempt.
    pub attempt_id: AttemptId,
    /// True when Orca recorded no link, and the coordinator was matched to a live worker.
    pub inferred: bool,
}

/// A run's tasks, agents and findings, without the long texts.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Run {
    /// Its row in the list of runs.
    pub summary: RunSummary,
    /// The terminal or chat that coordinates it now.
    pub coordinator: Option<Handle>,
    /// What is known of the agent in that terminal or chat.
    pub coordinator_agent: Option<Arc<Participation>>,
    /// The sum over its attempts and its coordinator.
    pub usage: Option<Usage>,
    /// The project that most of its workers are in. See [`Worktree::project`](crate::Worktree).
    pub project: Option<String>,
    /// Its tasks, in the order they were created.
    pub tasks: Vec<Task>,
    /// Its agents, in the order they were first dispatched.
    pub agents: Vec<Agent>,
    /// Its tasks, cut where more than six hours passed without a new one.
    pub waves: Vec<Wave>,
    /// What is wrong, the most pressing first.
    pub findings: Vec<Finding>,
    /// For each worker that has reported and whose terminal is still open, the command that releases it.
    pub leftover_terminals: SharedList<Command>,
    pub(crate) coordinator_pane: Option<super::id::PaneKey>,
    pub(crate) positions: HashMap<TaskId, usize>,
}

impl Run {
    /// The task with this id.
    pub fn task(&self, id: &TaskId) -> Option<&Task> {
        self.tasks.get(*self.positions.get(id)?)
    }

    /// The agent with this name.
    pub fn agent(&self, name: &AgentName) -> Option<&Agent> {
        let number: usize = name.strip_prefix('A')?.parse().ok()?;
        let position = self
            .agents
            .binary_search_by_key(&number, |agent| agent.number);
        self.agents.get(position.ok()?)
    }

    /// The agents in the order to list them: those with an attempt in hand first.
    pub fn cast(&self) -> Vec<&Agent> {
        let mut cast: Vec<_> = self.agents.iter().collect();
        cast.order_by(|agent| !agent.active);
        cast
    }

    /// The project that a task's latest worker is in, or else this run.
    pub fn project_of<'a>(&'a self, task: &'a Task) -> Option<&'a str> {
        let own = || task.attempt()?.worktree.as_ref()?.project.as_deref();
        own().or(self.project.as_deref())
    }

    /// The findings about one task, the most pressing first.
    pub fn findings_of<'a>(&'a self, id: &'a TaskId) -> impl Iterator<Item = &'a Finding> {
        let about_task = move |finding: &&Finding| finding.task_id.as_ref() == Some(id);
        self.findings.iter().filter(about_task)
    }

    /// The tasks of this run that a task depends on, directly or through others, nearest first.
    pub fn upstream(&self, id: &TaskId) -> Vec<&Task> {
        self.reachable(id, |task| &task.deps)
    }

    /// The tasks of this run that depend on a task, directly or through others, nearest first.
    pub fn downstream(&self, id: &TaskId) -> Vec<&Task> {
        self.reachable(id, |task| &task.dependants)
    }

    /// Brings the summary's count of findings up to date, after they were changed.
    pub(crate) fn count_attention(&mut self) {
        let pressing = self.findings.iter().filter(|finding| finding.needs_person);
        self.summary.attention_count = pressing.clone().count();
        self.summary.attention = pressing.map(|finding| finding.severity).min();
    }

    fn reachable(&self, start: &TaskId, next: impl Fn(&Task) -> &Vec<TaskId>) -> Vec<&Task> {
        let mut seen = HashSet::from_iter([start]);
        let mut found = Vec::new();
        let mut current = self.task(start);
        let mut visited = 0;
        while let Some(task) = current {
            let unseen = next(task).iter().filter(|id| seen.insert(id));
            found.extend(unseen.filter_map(|id| self.task(id)));
            current = found.get(visited).copied();
            visited += 1;
        }
        found
    }
}

/// A burst of tasks.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Wave {
    /// Its place in the run, from 1.
    pub number: usize,
    /// Its tasks, in the order they were created.
    pub task_ids: Vec<TaskId>,
    /// When its first task was created.
    pub started_at: Option<Timestamp>,
    /// The seconds between the previous wave's last task and this one's first.
    pub idle_seconds_before: Option<i64>,
}

/// A run with everything that was said in it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RunDetail {
    /// Its tasks, agents and findings.
    pub run: Arc<Run>,
    /// The whole objective, which [`RunSummary::label`] may cut short.
    pub objective: Option<String>,
    /// Its questions and gates, oldest first.
    pub questions: SharedList<Question>,
    /// The conversation, oldest first.
    pub turns: SharedList<Arc<Turn>>,
    /// How many messages it has, counting every heartbeat and each copy of a broadcast.
    pub message_count: usize,
    /// What a reader should know about this run, beyond the snapshot's notices.
    pub notices: Vec<Notice>,
    /// The fixed time that this run's ages are judged from. Archives in one directory differ.
    pub as_of: Option<Timestamp>,
    /// The positions of each thread's first turn and of its replies.
    pub(crate) thread_positions: SharedList<(usize, Vec<usize>)>,
    pub(crate) texts: Arc<HashMap<TaskId, TaskText>>,
    pub(crate) question_positions: Arc<HashMap<QuestionId, usize>>,
}

impl RunDetail {
    /// The spec and result of a task.
    pub fn text(&self, id: &TaskId) -> Option<&TaskText> {
        self.texts.get(id)
    }

    /// The question or gate with this id.
    pub fn question(&self, id: &QuestionId) -> Option<&Question> {
        self.questions.get(*self.question_positions.get(id)?)
    }

    /// The conversation as it is read: oldest first, with replies gathered under what they answer.
    pub fn threads(&self) -> Vec<Thread<'_>> {
        let threads = self.threads_with_ends().into_iter();
        threads.map(|(thread, _)| thread).collect()
    }

    /// Each thread, with the position of its last turn.
    pub(crate) fn threads_with_ends(&self) -> Vec<(Thread<'_>, usize)> {
        let at = |&position: &usize| self.turns.get(position).map(Arc::as_ref);
        let threads = self.thread_positions.iter().filter_map(|(first, replies)| {
            let thread = Thread {
                turn: at(first)?,
                replies: replies.iter().filter_map(at).collect(),
            };
            Some((thread, *replies.last().unwrap_or(first)))
        });
        threads.collect()
    }
}

/// A list that its clones share, so that a change to a run copies none of its conversation. It
/// dereferences to a slice.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SharedList<T>(Arc<Vec<T>>);

impl<T> Default for SharedList<T> {
    fn default() -> Self {
        Self(Arc::default())
    }
}

impl<T> From<Vec<T>> for SharedList<T> {
    fn from(items: Vec<T>) -> Self {
        Self(Arc::new(items))
    }
}

impl<T> std::ops::Deref for SharedList<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<'a, T> IntoIterator for &'a SharedList<T> {
    type Item = &'a T;
    type IntoIter = std::slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter()
    }
}
