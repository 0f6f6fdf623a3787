//! What a list of finished tasks needs beyond a snapshot: results, older runs and their usage.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use crate::data::{Run, RunDetail, Task};
use crate::error::Error;
use crate::id::{RunId, TaskId};
use crate::present::TaskResult;
use crate::source::Source;
use crate::text::{excerpt, rendered};
use crate::time::Timestamp;
use crate::views::{FinishedTask, Overview, UsageBy, UsageQuery};
use crate::vocabulary::TaskStatus;

const LONGEST_LINE: usize = 160;

/// A task that is reopened and finishes again has another result.
type Key = (RunId, TaskId, Timestamp);

/// Fills in [`FinishedTask::result`]. Keep one for as long as a screen is open: it reads a run
/// again only when another of its tasks has finished.
#[derive(Clone, Debug, Default)]
pub struct ResultLines {
    known: HashMap<Key, Option<String>>,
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
                if let Some(key) = task.finished_at().map(key).filter(|it| wanted.contains(it)) {
                    self.known.insert(key, line(&detail, task));
                }
            }
        }
        for task in &mut overview.finished {
            task.result = self.known.get(&key(task)).cloned().flatten();
        }
    }
}

impl Source {
    /// The runs in which a task can have finished at or after `since`, for [`Overview::since`].
    /// Dormant runs are read only if that reaches back to one.
    ///
    /// # Errors
    /// If they have to be read, and cannot be.
    pub fn runs_active_since(&self, since: Timestamp) -> Result<Vec<Arc<Run>>, Error> {
        let snapshot = self.snapshot();
        let mut older = snapshot
            .runs
            .iter()
            .filter(|run| run.dormant || run.archived);
        match older.any(|run| run.last_activity_at >= Some(since)) {
            true => self.all_runs(),
            false => Ok(snapshot.recent.clone()),
        }
    }

    /// Gives their usage to the finished tasks of dormant runs, which
    /// [`count_usage`](Self::count_usage) leaves out. It waits for the transcripts to be read.
    ///
    /// # Errors
    /// As for [`usage`](Self::usage).
    pub fn count_older_usage(&self, overview: &mut Overview<'_>) -> Result<(), Error> {
        let dormant: HashSet<_> = overview.dormant.iter().map(|run| &run.id).collect();
        let mut tasks = Vec::from_iter(&mut overview.finished);
        tasks.retain(|task| dormant.contains(task.run_id));
        let Some(start) = tasks
            .iter()
            .filter_map(|it| Some(it.duration?.from.at))
            .min()
        else {
            return Ok(());
        };
        let report = self.usage(&UsageQuery::new(UsageBy::Task).since(start), |_, _| {})?;
        let mut used: HashMap<_, _> = (report.rows.into_iter())
            .filter_map(|row| Some(((row.run_id?, row.task_id?), row.usage)))
            .collect();
        for task in tasks {
            let counted = used.remove(&(task.run_id.clone(), task.id.clone()));
            task.usage = counted.or(task.usage.take());
        }
        Ok(())
    }
}

fn key(task: &FinishedTask<'_>) -> Key {
    (task.run_id.clone(), task.id.clone(), task.finished_at)
}

/// A task that failed without a report has only Orca's reason.
fn line(detail: &RunDetail, task: &Task) -> Option<String> {
    let result = TaskResult::of(detail, task).filter(TaskResult::stands);
    let failure = || task.attempt()?.failure.as_deref();
    let text = (result.map(|it| it.report.summary.as_str()))
        .filter(|summary| !summary.trim().is_empty())
        .or_else(|| failure().filter(|_| task.status == TaskStatus::Failed))?;
    // A heading such as "Summary" says nothing, nor does a table that is run into one line.
    let says_something = |line: &&str| !line.starts_with(['#', '|']);
    let body: Vec<_> = text.lines().filter(says_something).take(20).collect();
    let line = excerpt(&rendered(&body.join("\n")), LONGEST_LINE);
    Some(if line.is_empty() {
        excerpt(text, LONGEST_LINE)
    } else {
        line
    })
}
