//! The table of tasks across runs: its rows, their order and its pages.

use std::cmp::Reverse;
use std::num::NonZeroUsize;
use std::sync::Arc;

use serde::Serialize;

use super::filter::Filter;
use super::span::Span;
use crate::data::order::Order;
use crate::data::{
    AgentName, AttemptStatus, FindingKind, Run, RunId, Task, TaskId, TaskStatus, Timestamp,
};

/// One page of the tasks of several runs. Until [`page`](Self::page) is called it is the only one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct TaskTable<'a> {
    /// How many tasks the filter kept, on all pages.
    pub total: usize,
    /// This page's number, from 1.
    pub page: usize,
    /// How many pages there are. An empty table has one.
    pub pages: usize,
    /// The tasks on this page.
    #[serde(rename = "tasks")]
    pub rows: Vec<TaskTableRow<'a>>,
    /// If the filter gave a name such as `A1` and several runs have one, each of those agents.
    #[serde(skip)]
    pub same_name_agents: Vec<AgentChoice<'a>>,
}

/// One of the agents that a name can mean.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct AgentChoice<'a> {
    /// Its run.
    pub run_id: &'a RunId,
    /// That run's label.
    pub run_label: &'a str,
    /// The text for [`Filter::agent`] that chooses it alone.
    pub filter: String,
}

/// A task with what the table shows of its run and attempts.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct TaskTableRow<'a> {
    /// The task's id.
    pub id: &'a TaskId,
    /// Its title.
    pub title: &'a str,
    /// Its status.
    pub status: &'a TaskStatus,
    /// Its run.
    pub run_id: &'a RunId,
    /// The machine that keeps that run. The default local database has none.
    pub machine: Option<&'a str>,
    /// That run's label.
    pub run_label: &'a str,
    /// The number of the attempt that the row shows: the one that the agent filter matched, or
    /// else the latest.
    pub attempt_number: Option<usize>,
    /// That attempt's status.
    pub attempt_status: Option<&'a AttemptStatus>,
    /// That attempt's agent.
    pub agent: Option<&'a AgentName>,
    /// The program that attempt asked for.
    pub agent_kind: Option<&'a str>,
    /// The model that attempt asked for.
    pub requested_model: Option<&'a str>,
    /// How many attempts it has had.
    pub attempt_count: usize,
    /// How many of them failed.
    pub failure_count: usize,
    /// When it was created.
    pub created_at: Option<Timestamp>,
    /// When it was first dispatched.
    pub dispatched_at: Option<Timestamp>,
    /// When it finished.
    pub finished_at: Option<Timestamp>,
    /// How long it took: see [`Task::span`].
    pub duration: Option<Span>,
    /// The most pressing finding about it.
    pub finding: Option<FindingKind>,
    /// Why it has not finished.
    pub why: Option<&'a str>,
}

impl<'a> TaskTable<'a> {
    /// The tasks that `filter` keeps, run by run and in the order they were created.
    pub fn new(runs: &'a [Arc<Run>], filter: &Filter, now: Timestamp) -> Self {
        let (mut rows, mut same_name_agents) = (Vec::new(), Vec::new());
        for run in runs {
            let findings = run.worst_findings();
            let row = |task: &'a Task| TaskTableRow {
                finding: findings.get(&task.id).map(|(_, finding)| finding.kind),
                ..TaskTableRow::new(run, task, filter, now)
            };
            let first = rows.len();
            rows.extend(filter.tasks(run).into_iter().map(row));
            let named = rows.get(first).filter(|_| filter.names_agent());
            same_name_agents.extend(named.and_then(TaskTableRow::agent_choice));
        }
        if same_name_agents.len() == 1 {
            same_name_agents.clear();
        }
        Self {
            total: rows.len(),
            page: 1,
            pages: 1,
            rows,
            same_name_agents,
        }
    }

    /// Orders the rows by one column, in its [usual direction](TaskSort::descends) or reversed.
    /// Rows without a value there come last either way, and ties keep their order.
    #[must_use]
    pub fn sorted(mut self, column: TaskSort, reverse: bool) -> Self {
        let rows = &mut self.rows;
        let descending = column.descends() != reverse;
        match column {
            TaskSort::Run if reverse => rows.reverse(),
            TaskSort::Run => {}
            TaskSort::Title => sort(rows, descending, |row| Some(row.title.to_lowercase())),
            TaskSort::Status => sort(rows, descending, |row| Some(row.status)),
            // Names mean something only within a run. The shorter one first puts A2 before A10.
            TaskSort::Agent => sort(rows, descending, |row| {
                row.agent
                    .map(|agent| (row.run_label, row.run_id, agent.len(), agent))
            }),
            TaskSort::Created | TaskSort::Dispatched | TaskSort::Finished => {
                sort(rows, descending, |row| row.time(column))
            }
            TaskSort::Duration => sort(rows, descending, |row| Some(row.duration?.seconds)),
            TaskSort::Attempts => sort(rows, descending, |row| Some(row.attempt_count)),
            TaskSort::Failures => sort(rows, descending, |row| Some(row.failure_count)),
        }
        self
    }

    /// Keeps page `number`, counted from 1, of pages of `size` rows. A page past the end is empty.
    #[must_use]
    pub fn page(mut self, number: NonZeroUsize, size: NonZeroUsize) -> Self {
        let skipped = (number.get() - 1).saturating_mul(size.get());
        self.page = number.get();
        self.pages = self.total.div_ceil(size.get()).max(1);
        self.rows = self
            .rows
            .into_iter()
            .skip(skipped)
            .take(size.get())
            .collect();
        self
    }

    /// As [`page`](Self::page), but a number past the end gives the last page.
    #[must_use]
    pub fn page_or_last(self, number: NonZeroUsize, size: NonZeroUsize) -> Self {
        let last = NonZeroUsize::new(self.total.div_ceil(size.get()));
        self.page(number.min(last.unwrap_or(NonZeroUsize::MIN)), size)
    }
}

fn sort<'a, K: Ord>(
    rows: &mut [TaskTableRow<'a>],
    descending: bool,
    value: impl Fn(&TaskTableRow<'a>) -> Option<K>,
) {
    if descending {
        rows.order_by(|row| Reverse(value(row)));
    } else {
        rows.order_by(|row| Reverse(value(row).map(Reverse)));
    }
}

impl<'a> TaskTableRow<'a> {
    /// The text for [`Filter::agent`] that chooses this row's agent, and not those of other runs
    /// that have the same name.
    pub fn agent_filter(&self) -> Option<String> {
        Some(format!("{}/{}", self.run_id, self.agent?))
    }

    /// The time that a column shows, if it is one of times.
    pub fn time(&self, column: TaskSort) -> Option<Timestamp> {
        match column {
            TaskSort::Created => self.created_at,
            TaskSort::Dispatched => self.dispatched_at,
            TaskSort::Finished => self.finished_at,
            _ => None,
        }
    }

    fn agent_choice(&self) -> Option<AgentChoice<'a>> {
        Some(AgentChoice {
            run_id: self.run_id,
            run_label: self.run_label,
            filter: self.agent_filter()?,
        })
    }

    fn new(run: &'a Run, task: &'a Task, filter: &Filter, now: Timestamp) -> Self {
        let attempt = filter.attempt(run, task);
        Self {
            id: &task.id,
            title: &task.title,
            status: &task.status,
            run_id: &run.summary.id,
            machine: run.summary.machine.as_deref(),
            run_label: &run.summary.label,
            attempt_number: attempt.map(|attempt| attempt.number),
            attempt_status: attempt.map(|attempt| &attempt.status),
            agent: attempt.and_then(|attempt| attempt.agent.as_ref()),
            agent_kind: attempt.and_then(|attempt| attempt.agent_kind.as_deref()),
            requested_model: attempt.and_then(|attempt| attempt.requested_model.as_deref()),
            attempt_count: task.attempts.len(),
            failure_count: task.failures(),
            created_at: task.created_at,
            dispatched_at: task
                .attempts
                .iter()
                .find_map(|attempt| attempt.dispatched_at),
            finished_at: task.finished_at(),
            duration: task.span(now),
            finding: None,
            why: task.why.as_deref(),
        }
    }
}

/// A column that a [`TaskTable`] can be ordered by.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum TaskSort {
    /// Run by run, in the order given.
    #[default]
    Run,
    /// By title, ignoring case.
    Title,
    /// In the order of a progress bar.
    Status,
    /// By run, and within it by the agent's name.
    Agent,
    /// By when the task was created.
    Created,
    /// By its first dispatch.
    Dispatched,
    /// By when it finished.
    Finished,
    /// By how long it took.
    Duration,
    /// By its number of attempts.
    Attempts,
    /// By its number of failed attempts.
    Failures,
}

impl TaskSort {
    /// Every column.
    pub const ALL: &'static [Self] = &[
        Self::Run,
        Self::Title,
        Self::Status,
        Self::Agent,
        Self::Created,
        Self::Dispatched,
        Self::Finished,
        Self::Duration,
        Self::Attempts,
        Self::Failures,
    ];

    /// The column's name in a flag or a URL.
    pub fn name(self) -> &'static str {
        match self {
            Self::Run => "run",
            Self::Title => "title",
            Self::Status => "status",
            Self::Agent => "agent",
            Self::Created => "created",
            Self::Dispatched => "dispatched",
            Self::Finished => "finished",
            Self::Duration => "duration",
            Self::Attempts => "attempts",
            Self::Failures => "failures",
        }
    }

    /// The column with this [`name`](Self::name).
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL
            .iter()
            .copied()
            .find(|column| column.name() == name)
    }

    /// Whether the largest or latest value comes first, unless the order is reversed.
    pub fn descends(self) -> bool {
        !matches!(self, Self::Run | Self::Title | Self::Status | Self::Agent)
    }
}
