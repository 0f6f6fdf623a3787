//! What finished while a person was away, and what that needs beyond a snapshot: results, older runs
//! and their usage.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use serde::Serialize;

use super::span::Span;
use super::{Overview, TaskResult};
use crate::data::order::Order;
use crate::data::{
    AgentName, Error, Run, RunDetail, RunId, Scope, Session, Snapshot, Task, TaskId, TaskStatus,
    Timestamp, Usage,
};
use crate::engine::{Source, UsageBy, UsageQuery};
use crate::system::text::{closing_question, gist};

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
    /// One line of its result, once [`ResultLines`] has filled it in.
    pub result: Option<String>,
}

/// An agent in no Run that ended its turn, and asks nothing.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FinishedAgent {
    /// The agent.
    pub session: Arc<Session>,
    /// When its turn ended or, if it has exited since, its last sign of life.
    pub finished_at: Timestamp,
    /// One line of its last message.
    pub result: String,
}

impl FinishedAgent {
    pub(super) fn of(session: &Arc<Session>) -> Option<Self> {
        let activity = session
            .activity
            .as_ref()
            .filter(|_| session.role.is_none())?;
        let has_finished = session.is_at_rest() || activity.exit.is_some_and(|exit| !exit.in_turn);
        let message = activity
            .message
            .as_deref()
            .filter(|message| has_finished && closing_question(message).is_none())?;
        Some(Self {
            session: Arc::clone(session),
            finished_at: activity.since,
            result: gist(message),
        })
    }
}

/// What finished in one run, within one project.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FinishedRun<'a> {
    /// That project. Work that records no worktree has none.
    pub project: Option<&'a str>,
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
            agent_kind: task
                .attempt()
                .and_then(|attempt| attempt.agent_kind.as_deref()),
            finished_at,
            duration: task.span(finished_at),
            usage: task.usage(),
            result: None,
        })
    })
}

impl Overview<'_> {
    /// What [finished](Self::finished), by project and run, with failures first at each level.
    pub fn catch_up(&self) -> Vec<FinishedRun<'_>> {
        let mut tasks = Vec::from_iter(&self.finished);
        tasks.order_by(|task| *task.status != TaskStatus::Failed);
        // Each project, and each run within it, stands where its first task does.
        let (mut projects, mut runs) = (HashMap::default(), HashMap::default());
        for (place, task) in tasks.iter().enumerate() {
            projects.entry(task.project).or_insert(place);
            runs.entry((task.project, task.run_id)).or_insert(place);
        }
        let place =
            |task: &FinishedTask<'_>| (projects[&task.project], runs[&(task.project, task.run_id)]);
        tasks.order_by(|task| place(task));
        let groups = tasks.chunk_by(|one, next| place(one) == place(next));
        let runs = groups.map(|tasks| FinishedRun {
            project: tasks[0].project,
            id: tasks[0].run_id,
            label: tasks[0].run_label,
            tasks: tasks.to_vec(),
        });
        runs.collect()
    }
}

/// A task that is reopened and finishes again has another result.
type FinishKey = (RunId, TaskId, Timestamp);

/// Fills in [`FinishedTask::result`]. Keep one for as long as a screen is open: it reads a run
/// again only when another of its tasks has finished.
#[derive(Clone, Debug, Default)]
pub struct ResultLines {
    known: HashMap<FinishKey, Option<String>>,
}

impl ResultLines {
    /// Gives each finished task of an overview its line. A run that cannot be read leaves its
    /// tasks without one.
    pub fn fill(&mut self, overview: &mut Overview<'_>, source: &Source) {
        let wanted: HashSet<_> = overview.finished.iter().map(key).collect();
        self.known.retain(|key, _| wanted.contains(key));
        let missing = wanted.iter().filter(|key| !self.known.contains_key(key));
        let runs: BTreeSet<_> = missing.map(|(run, ..)| run.clone()).collect();
        for detail in source.each_run(&Vec::from_iter(runs)).flatten() {
            for task in &detail.run.tasks {
                let key = |at| (detail.run.summary.id.clone(), task.id.clone(), at);
                if let Some(key) = task
                    .finished_at()
                    .map(key)
                    .filter(|key| wanted.contains(key))
                {
                    self.known.insert(key, line(&detail, task));
                }
            }
        }
        self.recall(overview);
    }

    /// The same from what has been read already, for a thread that must not wait.
    pub fn recall(&self, overview: &mut Overview<'_>) {
        for task in &mut overview.finished {
            task.result = self.known.get(&key(task)).cloned().flatten();
        }
    }
}

/// All that can have finished since some time, for a screen that is drawn once. It reaches into
/// dormant runs and agents that are no longer listed.
#[derive(Clone, Debug)]
pub struct CatchUp {
    since: Option<Timestamp>,
    runs: Vec<Arc<Run>>,
    sessions: Vec<Arc<Session>>,
}

impl CatchUp {
    /// Without a time, it goes back [an hour](Overview::LATELY).
    ///
    /// # Errors
    /// If dormant runs have to be read, and cannot be.
    pub fn read(source: &Source, scope: &Scope, since: Option<Timestamp>) -> Result<Self, Error> {
        let snapshot = source.snapshot();
        let from = since.unwrap_or(snapshot.now() - Overview::LATELY);
        let mut older = snapshot
            .runs
            .iter()
            .filter(|run| run.dormant || run.archived);
        let runs = if older.any(|run| run.last_activity_at >= Some(from)) {
            source.all_runs()?
        } else {
            snapshot.recent.clone()
        };
        let mut sessions = source.sessions(since)?;
        sessions.retain(|session| scope.keeps_session(session));
        let runs = scope.runs(&runs);
        Ok(Self {
            since,
            runs,
            sessions,
        })
    }

    /// The overview of a snapshot with all this, each task's result, and what it cost.
    ///
    /// # Errors
    /// As for [`Source::usage`].
    pub fn overview<'a>(
        &'a self,
        source: &Source,
        snapshot: &'a Snapshot,
    ) -> Result<Overview<'a>, Error> {
        let mut overview = Overview::since(snapshot, self.since, &self.runs, &self.sessions);
        ResultLines::default().fill(&mut overview, source);
        count_older_usage(source, &mut overview)?;
        Ok(overview)
    }
}

/// The tokens of dormant runs are not counted unless they are asked for.
fn count_older_usage(source: &Source, overview: &mut Overview<'_>) -> Result<(), Error> {
    let dormant: HashSet<_> = overview.dormant.iter().map(|run| &run.id).collect();
    let mut tasks = Vec::from_iter(&mut overview.finished);
    tasks.retain(|task| dormant.contains(task.run_id));
    let Some(start) = tasks
        .iter()
        .filter_map(|task| Some(task.duration?.from.at))
        .min()
    else {
        return Ok(());
    };
    let report = source.usage(&UsageQuery::new(UsageBy::Task).since(start), |_, _| {})?;
    let rows = report.rows.into_iter();
    let mut used: HashMap<_, _> = rows
        .filter_map(|row| Some(((row.run_id?, row.task_id?), row.usage)))
        .collect();
    for task in tasks {
        let counted = used.remove(&(task.run_id.clone(), task.id.clone()));
        task.usage = counted.or(task.usage.take());
    }
    Ok(())
}

fn key(task: &FinishedTask<'_>) -> FinishKey {
    (task.run_id.clone(), task.id.clone(), task.finished_at)
}

/// A task that failed without a report has only Orca's reason.
fn line(detail: &RunDetail, task: &Task) -> Option<String> {
    let result = TaskResult::of(detail, task).filter(TaskResult::stands);
    let failure = || task.attempt()?.failure.as_deref();
    let text = result
        .map(|result| result.report.summary.as_str())
        .filter(|summary| !summary.trim().is_empty())
        .or_else(|| failure().filter(|_| task.status == TaskStatus::Failed))?;
    Some(gist(text))
}
