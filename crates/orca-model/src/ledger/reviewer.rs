//! Making reviews from Orca's runs, the ledger's records and readings of Git.

use std::path::Path;

use foldhash::{HashMap, HashSet};

use super::recorded_task::{ReadFrom, RecordedTask};
use super::review::Review;
use super::store::{self, Records, TaskRecord};
use super::task_summary::TaskSummary;
use super::worktrees::Worktrees;
use crate::data::{Error, RunDetail, RunId, RunSummary};
use crate::engine::Source;

use crate::system::text::excerpt;

/// Reviews as much as can be read, and says in [`Review::problem`] what could not.
pub(super) fn review_readable(
    worktrees: &mut Worktrees,
    source: &Source,
    id: &RunId,
    ledger: &Path,
) -> Review {
    let (loaded, none) = (store::load(ledger), Records::new());
    let records = loaded.as_ref().unwrap_or(&none);
    let mut problems = Vec::new();
    let mut reviewer = Reviewer::new(records, worktrees);
    let mut review = match source.run(id) {
        Ok(detail) => reviewer.review(source, RunInOrca::of(&detail)),
        Err(Error::UnknownId { .. }) => reviewer.recall(id),
        Err(error) => {
            problems.push(format!("Orca's tasks are not shown: {error}"));
            Review::new(id, id, Vec::new())
        }
    };
    if let Err(error) = &loaded {
        problems.push(format!("Checks and acceptances are not shown: {error}"));
    }
    review.problem = (!problems.is_empty()).then(|| excerpt(&problems.join(". "), 1000));
    review
}

/// What a review needs of a run that Orca has.
pub(super) struct RunInOrca {
    summary: RunSummary,
    tasks: Vec<TaskSummary>,
}

impl RunInOrca {
    pub(super) fn of(detail: &RunDetail) -> Self {
        let tasks = detail.run.tasks.iter();
        Self {
            summary: detail.run.summary.clone(),
            tasks: tasks.map(|task| TaskSummary::of(detail, task)).collect(),
        }
    }
}

/// Makes the reviews of any number of runs from one reading of the ledger.
pub(super) struct Reviewer<'a> {
    records: &'a Records,
    recorded_by_run: HashMap<&'a str, Vec<&'a TaskSummary>>,
    worktrees: &'a mut Worktrees,
}

impl<'a> Reviewer<'a> {
    pub(super) fn new(records: &'a Records, worktrees: &'a mut Worktrees) -> Self {
        let mut recorded_by_run = HashMap::<_, Vec<_>>::default();
        for TaskRecord { task, .. } in records.values() {
            let of_run = recorded_by_run.entry(task.run_id.local()).or_default();
            of_run.push(task);
        }
        Self {
            records,
            recorded_by_run,
            worktrees,
        }
    }

    /// Reviews a run that Orca has, with any of its tasks that only the ledger still knows.
    pub(super) fn review(&mut self, source: &Source, run: RunInOrca) -> Review {
        let RunInOrca { summary, tasks } = run;
        let read_from = ReadFrom::of(source, &summary);
        let mut deleted = self.recalled(&summary.id);
        let ids: HashSet<_> = tasks.iter().map(|task| &task.task_id).collect();
        deleted.retain(|task| !ids.contains(&task.summary.task_id));
        let in_orca = tasks
            .into_iter()
            .map(|task| RecordedTask::new(task, read_from, self.records));
        let tasks = in_orca.chain(deleted).collect();
        self.assemble(&summary.id, &summary.label, tasks)
    }

    /// Reviews a run that only the ledger still knows.
    pub(super) fn recall(&mut self, id: &RunId) -> Review {
        let tasks = self.recalled(id);
        let label = tasks.first().map(|task| task.summary.run_label.clone());
        self.assemble(id, label.as_deref().unwrap_or(id), tasks)
    }

    /// A run's tasks as the ledger has them.
    fn recalled(&self, run: &RunId) -> Vec<RecordedTask<'a>> {
        let tasks = self.recorded_by_run.get(run.local()).into_iter().flatten();
        let recall =
            |&task| RecordedTask::new(TaskSummary::clone(task), ReadFrom::Ledger, self.records);
        tasks.map(recall).collect()
    }

    fn assemble(&mut self, id: &RunId, label: &str, tasks: Vec<RecordedTask<'_>>) -> Review {
        self.worktrees.read(&tasks);
        let entry = |task| self.worktrees.assess(task).into_entry();
        Review::new(id, label, tasks.into_iter().map(entry).collect())
    }
}
