//! Finding the ledger, and runs and tasks by what a person typed: in Orca, and among those that it
//! has since deleted.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use foldhash::HashSet;

use super::recorded_task::ReadFrom;
use super::reviewer::{Reviewer, RunInOrca, review_readable};
use super::store::{self, Records};
use super::task_summary::TaskSummary;
use super::worktrees::Worktrees;
use super::{LedgerError, LedgerTask, Review};
use crate::data::lookup::by_prefix;
use crate::data::{Error, RunId};
use crate::engine::Source;
use crate::system::Environment;

/// Where a ledger is, or will be once something is recorded. Making one touches no file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ledger {
    pub(super) path: PathBuf,
}

impl Ledger {
    /// The user's ledger: in `ORCA_VIZ_HOME`, or else in the platform's data directory.
    ///
    /// # Errors
    /// [`LedgerError::NoDirectory`] if the environment names neither.
    pub fn locate(environment: &Environment) -> Result<Self, LedgerError> {
        environment
            .data_directory()
            .map(Self::in_directory)
            .ok_or(LedgerError::NoDirectory)
    }

    /// The ledger in this directory.
    pub fn in_directory(directory: impl AsRef<Path>) -> Self {
        let path = directory.as_ref().join("ledger.json");
        Self { path }
    }

    /// The ledger's file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Reviews one run for a screen. This runs Git in each local worktree, so it blocks.
    ///
    /// What cannot be read costs only itself, and is named in [`Review::problem`].
    pub fn review(&self, source: &Source, run: &RunId) -> Review {
        review_readable(&mut Worktrees::default(), source, run, &self.path)
    }

    /// Reviews every run that has tasks: Orca's, the most recently active first, and then those
    /// that only the ledger still knows. Without a source, there are only the latter.
    ///
    /// # Errors
    /// Fails if the ledger or the source cannot be read.
    pub fn review_all(&self, source: Option<&Source>) -> Result<Vec<Review>, LedgerError> {
        let mut records = store::load(&self.path)?;
        let mut worktrees = Worktrees::default();
        let mut reviewer = Reviewer::new(&records, &mut worktrees);
        let mut reviews = Vec::new();
        if let Some(source) = source {
            let snapshot = source.count_usage(None);
            // The dormant runs of a machine that cannot be reached were never fetched.
            let runs = snapshot.runs.iter();
            let with_tasks = runs.filter(|run| run.task_count > 0 && !(run.stale && run.dormant));
            let ids: Vec<_> = with_tasks.map(|run| run.id.clone()).collect();
            for run in source.map_runs_in_brief(&ids, |detail| RunInOrca::of(&detail)) {
                reviews.push(reviewer.review(source, run?));
            }
        }
        let entries = reviews.iter().flat_map(|review| &review.entries);
        let shown: HashSet<_> = entries.map(|entry| entry.task_id.clone()).collect();
        records.retain(|id, _| !shown.contains(id));
        let deleted = recorded_runs(&records).into_keys();
        let mut reviewer = Reviewer::new(&records, &mut worktrees);
        reviews.extend(deleted.map(|id| reviewer.recall(id)));
        Ok(reviews)
    }

    /// Reviews the run with this id or unique prefix, or the `latest`.
    ///
    /// # Errors
    /// Fails if the ledger or the source cannot be read, or if `typed` names no single run.
    pub fn review_run(&self, source: Option<&Source>, typed: &str) -> Result<Review, LedgerError> {
        let records = store::load(&self.path)?;
        let runs = recorded_runs(&records).into_iter();
        let recorded = runs.map(|(id, label)| (id.as_str(), label, id));
        let in_ledger = by_prefix("run", typed, recorded);
        let in_orca = source.map(|source| {
            let snapshot = source.snapshot();
            let id = &snapshot.find_run(typed)?.id;
            source.count_usage(Some(id));
            let run = RunInOrca::of(&*source.run(id)?);
            Ok(Reviewer::new(&records, &mut Worktrees::default()).review(source, run))
        });
        let recall = |id| Reviewer::new(&records, &mut Worktrees::default()).recall(id);
        Ok(orca_first(in_orca, in_ledger, recall)?)
    }

    /// Finds the task with this id or unique prefix, to read its entry or record something.
    ///
    /// # Errors
    /// Fails if the ledger or the source cannot be read, or if `typed` names no single task.
    pub fn task(&self, source: Option<&Source>, typed: &str) -> Result<LedgerTask, LedgerError> {
        let records = store::load(&self.path)?;
        let summaries = records.values().map(|record| &record.task);
        let recorded = summaries.map(|task| (task.task_id.as_str(), task.title.as_str(), task));
        let in_ledger = by_prefix("task", typed, recorded);
        let in_orca = source.map(|source| {
            let (run_id, task_id) = source.find_task(typed)?;
            source.count_usage(Some(&run_id));
            let detail = source.run(&run_id)?;
            let tasks = detail.run.tasks.iter();
            let tasks = tasks.map(|task| (task.id.as_str(), task.title.as_str(), task));
            let summary = TaskSummary::of(&detail, by_prefix("task", &task_id, tasks)?);
            Ok((summary, ReadFrom::of(source, &detail.run.summary)))
        });
        let recall = |summary: &TaskSummary| (summary.clone(), ReadFrom::Ledger);
        let (summary, read_from) = orca_first(in_orca, in_ledger, recall)?;
        Ok(LedgerTask {
            ledger: self.clone(),
            summary,
            read_from,
        })
    }
}

/// Turns to the ledger only for an id that Orca does not know.
fn orca_first<T, R>(
    in_orca: Option<Result<T, Error>>,
    in_ledger: Result<R, Error>,
    recall: impl FnOnce(R) -> T,
) -> Result<T, Error> {
    match (in_orca, in_ledger) {
        (Some(unknown), Err(Error::UnknownId { .. })) => unknown,
        (None | Some(Err(Error::UnknownId { .. })), in_ledger) => in_ledger.map(recall),
        (Some(found), _) => found,
    }
}

fn recorded_runs(records: &Records) -> BTreeMap<&RunId, &str> {
    let summaries = records.values().map(|record| &record.task);
    summaries
        .map(|task| (&task.run_id, task.run_label.as_str()))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_platform_has_its_data_directory() {
        use crate::Platform::{Linux, MacOs, Windows};

        for (platform, variable, expected) in [
            (Linux, "UNRELATED", "/kim/.local/share/orca-viz"),
            (Linux, "XDG_DATA_HOME", "/set/orca-viz"),
            (
                MacOs,
                "XDG_DATA_HOME",
                "/kim/Library/Application Support/orca-viz",
            ),
            (Windows, "UNRELATED", "/kim/AppData/Local/orca-viz"),
            (Windows, "LOCALAPPDATA", "/set/orca-viz"),
            (MacOs, "ORCA_VIZ_HOME", "/set"),
        ] {
            let environment = Environment::new(platform).with_home("/kim");
            let ledger = Ledger::locate(&environment.with_variable(variable, "/set")).unwrap();
            assert_eq!(ledger, Ledger::in_directory(expected));
        }
        let homeless = Ledger::locate(&Environment::new(Linux));
        assert!(matches!(homeless, Err(LedgerError::NoDirectory)));
    }
}
