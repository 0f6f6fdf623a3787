//! One line of the tree.

use std::sync::Arc;

use crate::data::{Agent, FindingKind, Run, RunId, Severity, Task, TaskId, TaskStatus, Timestamp};

/// Names a row. It stays the same as the row moves, so a selection or a fold can outlive a change.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum RowId {
    /// The first row, which stands for all runs together.
    Now,
    /// A run.
    Run(RunId),
    /// A task.
    Task(TaskId),
    /// Gathers the completed tasks directly under a run, or under one of its tasks.
    Done(RunId, Option<TaskId>),
    /// Gathers the runs that are finished or dormant.
    History,
}

/// One line of a [`Tree`](super::Tree).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TreeRow {
    /// What it stands for.
    pub id: RowId,
    /// The run that it is, or is in.
    pub run: Option<Arc<Run>>,
    /// The position of the row that it is under.
    pub parent: Option<usize>,
    /// How many of the following rows are under it, at any depth.
    pub descendants: usize,
    /// How many tasks a [`RowId::Done`] row gathers, or how many runs [`RowId::History`] does.
    pub gathered: usize,
    /// Whether it starts folded.
    pub folded: bool,
    /// Where it comes from, if its place does not show that: a task's title, or `run / task`.
    pub lineage: Option<String>,
    /// The most pressing thing that is wrong with a task, or with a run's coordinator.
    pub blockage: Option<FindingKind>,
    /// How badly a task, or anything in a run, needs a person.
    pub attention: Option<Severity>,
    /// The time that its age counts from: a run's last activity; or when a task's blockage began,
    /// it finished, its current attempt was dispatched, or else it was created.
    pub since: Option<Timestamp>,
}

impl TreeRow {
    pub(super) fn new(id: RowId, run: Option<&Arc<Run>>, parent: Option<usize>) -> Self {
        Self {
            id,
            run: run.cloned(),
            parent,
            descendants: 0,
            gathered: 0,
            folded: false,
            lineage: None,
            blockage: None,
            attention: None,
            since: None,
        }
    }

    /// The machine that keeps its run. The default local database has none.
    pub fn machine(&self) -> Option<&str> {
        self.run.as_ref()?.summary.machine.as_deref()
    }

    /// The task that it is.
    pub fn task(&self) -> Option<&Task> {
        match &self.id {
            RowId::Task(id) => self.run.as_ref()?.task(id),
            _ => None,
        }
    }

    /// The agent of its task's latest attempt.
    pub fn agent(&self) -> Option<&Agent> {
        self.run.as_ref()?.agent(self.task()?.agent.as_ref()?)
    }

    /// The agent that has a dispatched task in hand. Its state says more than the task's status.
    pub fn worker(&self) -> Option<&Agent> {
        let (task, agent) = (self.task()?, self.agent()?);
        let has_it = agent.active && agent.task_id == task.id;
        (has_it && task.status == TaskStatus::Dispatched).then_some(agent)
    }

    /// The tasks of its run that a pending task directly waits on.
    pub fn waits_on(&self) -> impl Iterator<Item = &Task> {
        let pending = self
            .task()
            .filter(|task| task.status == TaskStatus::Pending);
        let deps = pending.into_iter().flat_map(|task| &task.deps);
        deps.filter_map(|id| self.run.as_ref()?.task(id))
            .filter(|dep| dep.status != TaskStatus::Completed)
    }

    /// The tasks that group or started this task or run.
    pub(super) fn parents(&self) -> impl Iterator<Item = &TaskId> {
        let parents = match (&self.id, self.task(), &self.run) {
            (_, Some(task), _) => [task.parent_id.as_ref(), task.started_by.as_ref()],
            (RowId::Run(_), _, Some(run)) => [coordinating_task(run), None],
            _ => [None, None],
        };
        parents.into_iter().flatten()
    }
}

/// The task whose worker coordinates a nested Run.
pub(super) fn coordinating_task(run: &Run) -> Option<&TaskId> {
    run.summary.parent.as_ref().map(|parent| &parent.task_id)
}
