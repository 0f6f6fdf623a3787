//! What is held of a database: a summary of every run, and all the rows of those that are active
//! or followed.

use std::collections::BTreeSet;
use std::sync::Arc;

use chrono::Utc;
use foldhash::HashMap;

use super::before_runs::{self, RowsWithoutRun, UNPLACED};
use super::held_runs::HeldRuns;
use super::listing::{Listing, newest};
use super::load::{Mail, RunSelection};
use super::missing_history;
use super::table_sizes::TableSizes;
use crate::backend::Interest;
use crate::backend::links::{RunLinks, TaskStatuses};
use crate::data::order::Order;
use crate::data::{Notice, NoticeKind, RunId, RunKind, Timestamp};
use crate::orca::read::{Extent, IN_LIST, Reader, Schema, list};
use crate::orca::records::*;

#[derive(Debug, Default)]
pub(super) struct Contents {
    pub(super) schema: Arc<Schema>,
    pub(super) sizes: TableSizes,
    pub(super) runs: HeldRuns,
    pub(super) without_run: RowsWithoutRun,
    pub(super) links: RunLinks,
    /// What the runs were listed for.
    pub(super) interest: Interest,
    skipped: DataFaults,
    pub(super) missing_history: Option<Notice>,
}

impl Contents {
    /// Lists every run, and loads none.
    pub(super) fn list(reader: &Reader<'_>, interest: &Interest) -> rusqlite::Result<Self> {
        let has_runs = |table| reader.schema.has_column(table, "run_id");
        let has_runs = has_runs(TaskRow::NAME)
            && (has_runs(MessageRow::NAME) || !reader.schema.can_read::<MessageRow>());
        let (mut runs, mut without_run) = (HeldRuns::default(), RowsWithoutRun::default());
        let mut listing = Listing::new(reader, None);
        if has_runs {
            let mut listed = listing.summaries(interest)?;
            without_run = RowsWithoutRun::among(reader, &mut listed)?;
            listed.into_values().for_each(|run| runs.put(run, false));
        }
        without_run.are_all_rows = !has_runs;
        without_run.list(reader, &mut runs, listing.has_odd_ids)?;
        let mut contents = Self {
            schema: Arc::clone(&reader.schema),
            sizes: TableSizes::read(reader)?,
            runs,
            without_run,
            interest: interest.clone(),
            missing_history: missing_history::notice(reader)?,
            ..Self::default()
        };
        contents.find_delegating_attempts(reader)?;
        Ok(contents)
    }

    /// The runs that are shown. A Run that a person made is shown even while it is empty, and one
    /// that Orca made is not.
    pub(super) fn shown(&self) -> impl Iterator<Item = &Arc<RunRecords>> + Clone {
        self.runs.iter().filter(|run| {
            let is_a_stub = |row: &RunRow| row.home_database.as_deref() == Some("remote");
            let is_a_persons = || run.head.own_row().is_some_and(|row| !is_a_stub(row));
            !run.status_counts.is_empty()
                || run.times.last_message.is_some()
                || !run.rows.hosted_workers.is_empty()
                || run.head.kind == RunKind::Run && is_a_persons()
        })
    }

    /// The runs that must be loaded or let go to meet an interest.
    pub(super) fn wrongly_held(
        &self,
        interest: &Interest,
        is_stopped: bool,
    ) -> Vec<Arc<RunRecords>> {
        let newest = || newest(self.shown().filter_map(|run| run.times.listed));
        let now = interest
            .now
            .or_else(|| is_stopped.then(newest)?)
            .unwrap_or_else(Utc::now);
        // Comparing addresses spares a look at the id of every run in the history.
        let followed = Vec::from_iter(interest.followed.iter().filter_map(|id| self.runs.get(id)));
        let is_wanted = |run: &Arc<RunRecords>| {
            followed.iter().any(|other| Arc::ptr_eq(other, run))
                || !run.times.is_surely_dormant(interest.quiet, now)
        };
        let wrongly_held = self.shown().filter(|run| run.is_loaded != is_wanted(run));
        wrongly_held.cloned().collect()
    }

    /// The last step of every read.
    pub(super) fn fit(
        &mut self,
        reader: &Reader<'_>,
        interest: &Interest,
        is_stopped: bool,
    ) -> rusqlite::Result<()> {
        let mut to_list = BTreeSet::new();
        for run in self.wrongly_held(interest, is_stopped) {
            let is_inferred = self.runs.inferred(&run.head.id).is_some();
            if !run.is_loaded {
                // An inferred run has no index to take its times from, and so needs its mail.
                let mail = if interest.skips_mail && !is_inferred {
                    Mail::None
                } else {
                    Mail::Counted
                };
                self.runs.put(self.load(reader, &run, mail)?, is_inferred);
            } else if is_inferred {
                self.runs.put(before_runs::unloaded(reader, &run)?, true);
            } else {
                to_list.insert(run.head.id.clone());
            }
        }
        for summary in self.list_again(reader, &to_list)?.into_values() {
            self.runs.put(summary, false);
        }
        let loaded = self.runs.iter().filter(|run| run.is_loaded);
        self.links.statuses = outside_statuses(reader, loaded.map(Arc::as_ref))?;
        self.skipped.extend(reader.skipped.take());
        Ok(())
    }

    pub(super) fn list_again(
        &self,
        reader: &Reader<'_>,
        ids: &BTreeSet<RunId>,
    ) -> rusqlite::Result<HashMap<RunId, RunRecords>> {
        if ids.is_empty() {
            return Ok(HashMap::default());
        }
        Listing::new(reader, Some(list(ids))).summaries(&self.interest)
    }

    pub(super) fn selection<'a>(&'a self, run: &'a RunRecords) -> RunSelection<'a> {
        match self.runs.inferred(&run.head.id) {
            Some(_) => self.without_run.selection(run),
            None => RunSelection::Run(&run.head.id),
        }
    }

    /// Reads a run's rows afresh.
    pub(super) fn load(
        &self,
        reader: &Reader<'_>,
        run: &RunRecords,
        mail: Mail,
    ) -> rusqlite::Result<RunRecords> {
        let selection = self.selection(run);
        let mut rows = selection.read(reader, mail)?;
        if matches!(selection, RunSelection::Inferred { .. }) {
            before_runs::keep_own_rows(&run.head, &mut rows);
        }
        Ok(run.loaded_with(rows))
    }

    /// Finds the attempts whose worker may coordinate a Run.
    pub(super) fn find_delegating_attempts(&mut self, reader: &Reader<'_>) -> rusqlite::Result<()> {
        let runs = self.runs.iter().map(Arc::as_ref);
        let handles = list(runs.clone().flat_map(RunRecords::coordinator_handles));
        let starters = list(runs.clone().filter_map(|run| run.starter.as_ref()));
        // Each branch has an index. A pane or a session has none, so of the attempts that are known
        // only by those, just the active ones are found.
        let named = format!("assignee_handle {IN_LIST} OR id IN (SELECT value FROM json_each(?2))");
        let mut attempts =
            reader.select::<AttemptRow>(Extent::Brief, &named, &[&handles, &starters])?;
        attempts.retain(|attempt| !attempt.status.is_active());
        let held = runs.clone().flat_map(|run| &run.rows.attempts);
        attempts.extend(held.filter(|attempt| attempt.status.is_active()).cloned());
        attempts.order_by(|attempt| attempt.rowid);
        self.links.set_delegating(attempts, runs);
        Ok(())
    }

    /// The newest time in the data, which is "now" while Orca is stopped.
    pub(super) fn newest_time(&self, quiet: QuietLimits) -> Option<Timestamp> {
        let now = newest(self.shown().filter_map(|run| run.times.listed)).unwrap_or_else(Utc::now);
        newest(self.shown().filter_map(|run| {
            let times = &run.times;
            times
                .last_as_shown(times.is_surely_dormant(quiet, now))
                .max(times.rebound)
        }))
    }

    pub(super) fn notices(&self) -> Vec<Notice> {
        let unplaced = self.runs.get(UNPLACED);
        let host = unplaced.filter(|run| !run.rows.hosted_workers.is_empty()).map(|_| {
            let text = "This server hosts workers for Runs that another Orca keeps. Their tasks are in that Orca's database.";
            Notice::new(NoticeKind::WorkerHost, text)
        });
        let mut notices = self.schema.notices();
        notices.extend(self.missing_history.clone().into_iter().chain(host));
        notices.extend(fault::notices(&self.skipped));
        notices
    }
}

/// The status of each task that these runs depend on and do not have.
pub(super) fn outside_statuses<'a>(
    reader: &Reader<'_>,
    runs: impl Iterator<Item = &'a RunRecords>,
) -> rusqlite::Result<HashMap<RunId, TaskStatuses>> {
    let mut statuses = HashMap::default();
    for run in runs {
        let deps: Vec<_> = run.outside_deps().collect();
        if !deps.is_empty() {
            let of_each: &mut TaskStatuses = statuses.entry(run.head.id.clone()).or_default();
            for task in reader.tasks(deps)? {
                of_each.insert(task.id.clone(), task.status.clone());
            }
        }
    }
    Ok(statuses)
}
