//! What finished while a person was away.

use std::collections::HashMap;
use std::hash::Hash;

use serde::Serialize;

use super::span::Span;
use crate::data::{Run, Usage};
use crate::id::{AgentName, RunId, TaskId};
use crate::time::Timestamp;
use crate::vocabulary::TaskStatus;

/// A task that ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct FinishedTask<'a> {
    /// Its id.
    pub id: &'a TaskId,
    /// Its title.
    pub title: &'a str,
    /// Whether it completed or failed.
    pub status: &'a TaskStatus,
    /// The project that its worker, or else its run, is in.
    pub project: Option<&'a str>,
    /// Its run.
    pub run_id: &'a RunId,
    /// That run's label.
    pub run_label: &'a str,
    /// The agent of its latest attempt.
    pub agent: Option<&'a AgentName>,
    /// That agent's program, such as `codex`.
    pub agent_kind: Option<&'a str>,
    /// When it ended.
    pub finished_at: Timestamp,
    /// How long it took: see [`Task::span`](crate::Task::span).
    pub duration: Option<Span>,
    /// What all its attempts used, once that has been [counted](crate::Source::count_usage).
    pub usage: Option<Usage>,
    /// One line of its result, once [`ResultLines`](crate::ResultLines) has filled it in.
    pub result: Option<String>,
}

/// What finished in one project.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FinishedProject<'a> {
    /// Its name. Work that records no worktree has none.
    pub name: Option<&'a str>,
    /// The runs with a failure, and then the others, the latest first.
    pub runs: Vec<FinishedRun<'a>>,
}

/// What finished in one run, within one project.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FinishedRun<'a> {
    /// Its id.
    pub id: &'a RunId,
    /// Its label.
    pub label: &'a str,
    /// The tasks that failed, and then the others, the latest first.
    pub tasks: Vec<&'a FinishedTask<'a>>,
}

pub(super) fn finished_since(
    run: &Run,
    since: Timestamp,
) -> impl Iterator<Item = FinishedTask<'_>> {
    run.tasks.iter().filter_map(move |task| {
        let finished_at = task.finished_at().filter(|at| *at >= since)?;
        Some(FinishedTask {
            id: &task.id,
            title: &task.title,
            status: &task.status,
            project: run.project_of(task),
            run_id: &run.summary.id,
            run_label: &run.summary.label,
            agent: task.agent.as_ref(),
            agent_kind: task.attempt().and_then(|it| it.agent_kind.as_deref()),
            finished_at,
            duration: task.span(finished_at),
            usage: Usage::sum(task.attempts.iter().filter_map(|it| it.usage.as_ref())),
            result: None,
        })
    })
}

/// `tasks` are given the latest first.
pub(super) fn by_project<'a>(tasks: &'a [FinishedTask<'a>]) -> Vec<FinishedProject<'a>> {
    let mut tasks = Vec::from_iter(tasks);
    tasks.sort_by_key(|task| *task.status != TaskStatus::Failed);
    let run = |(id, tasks): (_, Vec<&'a FinishedTask<'a>>)| FinishedRun {
        id,
        label: tasks[0].run_label,
        tasks,
    };
    let project = |(name, tasks): (_, Vec<&'a FinishedTask<'a>>)| FinishedProject {
        name,
        runs: group(tasks, |task| task.run_id).map(run).collect(),
    };
    group(tasks, |task| task.project).map(project).collect()
}

/// Each group stands where its first item did.
fn group<T, K: Copy + Eq + Hash>(
    items: Vec<T>,
    key: impl Fn(&T) -> K,
) -> impl Iterator<Item = (K, Vec<T>)> {
    let (mut groups, mut positions) = (Vec::new(), HashMap::new());
    for item in items {
        let key = key(&item);
        let position = *positions.entry(key).or_insert_with(|| {
            groups.push((key, Vec::new()));
            groups.len() - 1
        });
        groups[position].1.push(item);
    }
    groups.into_iter()
}
