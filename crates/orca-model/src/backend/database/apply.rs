//! Putting the rows that a commit changed into their runs.

use std::collections::BTreeSet;
use std::mem::take;
use std::sync::Arc;

use super::before_runs::{UNPLACED, run_id_of};
use super::changes::ChangedRows;
use super::contents::Contents;
use super::load::Mail;
use super::missing_history;
use crate::backend::Sweep;
use crate::data::{AttemptId, Handle, PaneKey, RunId};
use crate::orca::read::Reader;
use crate::orca::records::*;
use crate::reconstruct::WAVE_GAP;

impl Contents {
    /// Brings the contents up to date, or gives `None` if that takes a sweep.
    pub(super) fn catch_up(
        mut self,
        reader: &Reader<'_>,
        followed: &BTreeSet<RunId>,
        sweep: Sweep,
    ) -> rusqlite::Result<Option<Self>> {
        let workers = self.active_workers();
        let Some(changes) = ChangedRows::find(reader, &mut self, followed, sweep)? else {
            return Ok(None);
        };
        let rows = &changes.rows;
        if rows.tasks.iter().any(|task| self.may_move_mail(task)) {
            return Ok(None);
        }
        let may_change_nesting = changes.has_run_rows
            || !rows.coordinators.is_empty()
            || rows
                .attempts
                .iter()
                .any(|attempt| !attempt.status.is_active());

        // Without a deletion, only the first tasks and messages bear on that notice.
        let may_change_history = !rows.tasks.is_empty()
            || self.sizes.of(MessageRow::NAME).count <= missing_history::OLDEST_MESSAGES;

        let mut inserter = RowInserter {
            contents: &mut self,
            rows: changes.rows,
            touched: changes.runs,
            to_reload: BTreeSet::new(),
        };
        inserter.place_work();
        inserter.place_messages();
        Rows::each_table(&mut inserter)?;
        let (mut touched, to_reload) = (inserter.touched, inserter.to_reload);
        if changes.is_heartbeat && !may_change_nesting && !self.interest.counts_rows {
            touched.retain(|id| !self.advance_to_last_message(id));
        }
        self.summarise_again(reader, touched, &to_reload)?;

        if may_change_history {
            self.missing_history = missing_history::notice(reader)?;
        }
        if may_change_nesting || self.active_workers() != workers {
            self.find_delegating_attempts(reader)?;
        }
        Ok(Some(self))
    }

    /// Heartbeats change only the times in the summary of a Run that is at work, and a loaded one
    /// has the rows to tell those from. Says whether this is such a Run.
    fn advance_to_last_message(&mut self, id: &RunId) -> bool {
        let is_inferred = self.runs.inferred(id).is_some();
        let is_at_work = |run: &&mut RunRecords| {
            run.is_loaded && !run.times.settled && !is_inferred && can_be_patched(run)
        };
        let Some(RunRecords { times, rows, .. }) = self.runs.get_mut(id).filter(is_at_work) else {
            return false;
        };
        let newest = rows.messages.last();
        let Some(message) = newest.filter(|message| message.created_at >= times.listed) else {
            return false;
        };
        times.last_message = Some(message.rowid);
        (times.listed, times.last) = (message.created_at, message.created_at);
        *times = times.with_rows(rows);
        true
    }

    /// Whether a task starts an inferred run, or wakes one that mail has gone past meanwhile. Either
    /// can change which run an earlier message belongs to.
    fn may_move_mail(&self, task: &TaskRow) -> bool {
        let last_of = |id: &str| self.runs.get(id).map(|run| run.times.last);
        self.without_run.includes(&task.run_id)
            && last_of(&run_id_of(task))
                .is_none_or(|last| last.map(|last| last + WAVE_GAP) < last_of(UNPLACED).flatten())
    }

    fn active_workers(&self) -> Vec<(AttemptId, Option<Handle>, Option<PaneKey>)> {
        let attempts = self.runs.iter().flat_map(|run| &run.rows.attempts);
        attempts
            .filter(|attempt| attempt.status.is_active())
            .map(|attempt| {
                (
                    attempt.id.clone(),
                    attempt.assignee_handle.clone(),
                    attempt.assignee_pane_key.clone(),
                )
            })
            .collect()
    }

    fn summarise_again(
        &mut self,
        reader: &Reader<'_>,
        touched: BTreeSet<RunId>,
        to_reload: &BTreeSet<RunId>,
    ) -> rusqlite::Result<()> {
        let (inferred, recorded): (BTreeSet<_>, _) = touched
            .into_iter()
            .chain(to_reload.iter().cloned())
            .partition(|id| self.runs.inferred(id).is_some());
        for id in &inferred {
            self.without_run.summarise(&mut self.runs, id);
            if let Some(run) = self.runs.get(id).filter(|_| to_reload.contains(id)) {
                self.runs.put(self.load(reader, run, Mail::Counted)?, true);
            }
        }
        let mut summaries = self.list_again(reader, &recorded)?;
        for id in &recorded {
            match (summaries.remove(id), self.runs.get_mut(id)) {
                (Some(summary), Some(run)) if run.is_loaded && can_be_patched(run) => {
                    *run = summary.loaded_with(take(&mut run.rows));
                }
                (Some(summary), _) => self.runs.put(summary, false),
                (None, _) => drop(self.runs.take(id)),
            }
        }
        Ok(())
    }
}

/// A paired server's work has no rowid to be ordered by, so its run is loaded again instead.
fn can_be_patched(run: &RunRecords) -> bool {
    run.rows
        .attempts
        .iter()
        .all(|attempt| attempt.paired.is_none())
        && run
            .rows
            .question_threads
            .iter()
            .all(|thread| !thread.paired)
}

struct RowInserter<'a> {
    contents: &'a mut Contents,
    /// The rows that are still to be placed.
    rows: Rows,
    /// The runs whose summaries are out of date.
    touched: BTreeSet<RunId>,
    /// The inferred runs whose rows are out of date.
    to_reload: BTreeSet<RunId>,
}

impl RowInserter<'_> {
    fn place_work(&mut self) {
        let Contents {
            runs, without_run, ..
        } = &mut *self.contents;
        for task in take(&mut self.rows.tasks) {
            let id = task.run_id.clone();
            if without_run.includes(&id) {
                self.touched.insert(without_run.add_task(runs, task));
                continue;
            }
            if runs.get(&id).is_some_and(|run| run.is_loaded) {
                runs.add_task(&id, task);
            }
            self.touched.insert(id);
        }
        // A summary has no rows to add to, but it counts these.
        let attempts = self.rows.attempts.iter().map(|attempt| &attempt.run_id);
        let named = attempts.chain(self.rows.gates.iter().map(|gate| &gate.run_id));
        self.touched
            .extend(named.filter(|id| !without_run.includes(id)).cloned());
        let attempts = take(&mut self.rows.attempts).into_iter();
        self.touched
            .extend(attempts.filter_map(|attempt| runs.add_attempt(attempt)));
    }

    fn place_messages(&mut self) {
        let Contents {
            runs, without_run, ..
        } = &mut *self.contents;
        let (messages_without_run, others): (Vec<_>, Vec<_>) = take(&mut self.rows.messages)
            .into_iter()
            .partition(|message| without_run.includes(&message.run_id));
        let sorted = without_run.sort_mail(runs, &messages_without_run);
        let others = others
            .into_iter()
            .map(|message| (message.run_id.clone(), message));
        for (id, message) in sorted.into_iter().zip(messages_without_run).chain(others) {
            self.insert(id, message);
        }
    }

    fn insert<T: RunTable>(&mut self, id: RunId, row: Arc<T>) {
        // An inferred run's summary has its gates, and the workers that it hosts.
        let is_in_summary = [Owner::Task, Owner::Elsewhere].contains(&T::OWNER);
        let runs = &mut self.contents.runs;
        if runs
            .get(&id)
            .is_some_and(|run| run.is_loaded || is_in_summary)
            && let Some(run) = runs.get_mut(&id)
        {
            run.rows.insert(row);
        }
        self.touched.insert(id);
    }
}

impl TableVisitor for RowInserter<'_> {
    fn visit<T: RunTable>(&mut self) -> rusqlite::Result<()> {
        for row in take(T::of_mut(&mut self.rows)) {
            let Contents {
                runs, without_run, ..
            } = &*self.contents;
            let owner = row.owner_id().unwrap_or_default();
            let id = match T::OWNER {
                // Any of the inferred runs that share its Run may need it.
                Owner::Run if without_run.includes(owner) => {
                    let loaded = runs.iter().filter(|run| run.is_loaded);
                    let inferred = loaded.filter_map(|run| runs.inferred(&run.head.id));
                    self.to_reload.extend(inferred.cloned());
                    None
                }
                Owner::Run => Some(owner.into()),
                Owner::Task => runs.run_of_task(owner).cloned(),
                Owner::Attempt => runs.run_of_attempt(owner).cloned(),
                Owner::Elsewhere => Some(UNPLACED.into()),
            };
            if let Some(id) = id {
                self.insert(id, row);
            }
        }
        Ok(())
    }
}
