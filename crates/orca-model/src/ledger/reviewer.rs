//! Making reviews from Orca's runs, the ledger's records and readings of Git.

use super::recorded_task::{Provenance, RecordedTask};
use super::store::Records;
use super::task_summary::TaskSummary;
use super::worktrees::Worktrees;
use super::{LedgerError, Review};
use crate::{Error, RunDetail, RunId, Source, excerpt};

/// Makes reviews, and keeps its readings of Git from one to the next.
#[derive(Default)]
pub(super) struct Reviewer {
    pub(super) worktrees: Worktrees,
}

impl Reviewer {
    /// Reviews as much as can be read, and says in [`Review::problem`] what could not.
    pub(super) fn review_readable(
        &mut self,
        source: &Source,
        id: &RunId,
        loaded: &Result<Records, LedgerError>,
    ) -> Review {
        let none = Records::new();
        let records = loaded.as_ref().unwrap_or(&none);
        let mut problems = Vec::new();
        let mut review = match source.run(id) {
            Ok(detail) => self.review(&detail, Provenance::of(source), records),
            Err(Error::UnknownId { .. }) => self.recall(id, records),
            Err(error) => {
                problems.push(format!("Orca's tasks are not shown: {error}"));
                Review::new(id, id, Vec::new())
            }
        };
        if let Err(error) = loaded {
            problems.push(format!("Checks and acceptances are not shown: {error}"));
        }
        review.problem = (!problems.is_empty()).then(|| excerpt(&problems.join(". "), 1000));
        review
    }

    /// Reviews a run that Orca has, with any of its tasks that only the ledger still knows.
    pub(super) fn review(
        &mut self,
        detail: &RunDetail,
        provenance: Provenance,
        records: &Records,
    ) -> Review {
        let run = &detail.run;
        let in_orca = run
            .tasks
            .iter()
            .map(|task| (TaskSummary::of(detail, task), provenance));
        let deleted = remembered(records, &run.summary.id)
            .filter(|(summary, _)| run.task(&summary.task_id).is_none());
        self.assemble(
            &run.summary.id,
            &run.summary.label,
            in_orca.chain(deleted),
            records,
        )
    }

    /// Reviews a run that only the ledger still knows.
    pub(super) fn recall(&mut self, id: &RunId, records: &Records) -> Review {
        let label = remembered(records, id)
            .next()
            .map(|(summary, _)| summary.run_label);
        self.assemble(
            id,
            label.as_deref().unwrap_or(id),
            remembered(records, id),
            records,
        )
    }

    fn assemble(
        &mut self,
        id: &RunId,
        label: &str,
        summaries: impl Iterator<Item = (TaskSummary, Provenance)>,
        records: &Records,
    ) -> Review {
        let recorded = |(summary, provenance)| RecordedTask::new(summary, provenance, records);
        let tasks: Vec<_> = summaries.map(recorded).collect();
        self.worktrees.read(&tasks);
        let entries = tasks
            .into_iter()
            .map(|it| self.worktrees.assess(it).into_entry());
        Review::new(id, label, entries.collect())
    }
}

fn remembered(records: &Records, run: &RunId) -> impl Iterator<Item = (TaskSummary, Provenance)> {
    let of_run = records
        .values()
        .filter(move |record| record.task.run_id == *run);
    of_run.map(|record| (record.task.clone(), Provenance::Ledger))
}
