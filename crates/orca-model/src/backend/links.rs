//! How the runs of one Orca stand to each other, which none can tell from its own rows.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use crate::data::{RunId, RunKind, RunParent, TaskId, TaskStatus, Timestamp};
use crate::orca::records::{AttemptRow, RunRecords};
use crate::reconstruct::{OrcaInstance, RunRelations, label};

pub(super) type TaskStatuses = BTreeMap<TaskId, TaskStatus>;

/// The rows that link one run to another.
#[derive(Clone, Debug, Default)]
pub(super) struct RunLinks {
    /// The attempts whose worker may coordinate a Run.
    delegating: Vec<Arc<AttemptRow>>,
    /// For each loaded run, the tasks of other runs that it depends on.
    pub(super) statuses: HashMap<RunId, TaskStatuses>,
}

impl RunLinks {
    /// Keeps those of the attempts that one of the runs names as its coordinator or starter.
    pub(super) fn set_delegating<'a>(
        &mut self,
        mut attempts: Vec<Arc<AttemptRow>>,
        runs: impl Iterator<Item = &'a RunRecords>,
    ) {
        let names: HashSet<_> = runs.flat_map(names_of_coordinator).collect();
        attempts.retain(|attempt| names_of_worker(attempt).any(|name| names.contains(name)));
        self.delegating = attempts;
    }

    /// Gives each run's relations, in order.
    pub(super) fn survey(
        &self,
        runs: &[&RunRecords],
        orca: &Arc<OrcaInstance>,
    ) -> Vec<RunRelations> {
        let lost_at = runs.iter().filter_map(|run| run.rows.terminals_lost_at());
        let everywhere = RunRelations {
            terminals_lost_at: lost_at.max(),
            orca: Arc::clone(orca),
            ..RunRelations::default()
        };
        let relations = runs.iter().map(|run| RunRelations {
            outside_tasks: self.statuses.get(&run.head.id).cloned().unwrap_or_default(),
            ..everywhere.clone()
        });
        let mut all: Vec<_> = relations.collect();
        for attempt in &self.delegating {
            find_children(attempt, runs, &mut all);
        }
        find_moved_coordinators(runs, &mut all);
        all
    }
}

fn names_of_coordinator(run: &RunRecords) -> impl Iterator<Item = &str> {
    run.coordinator_names().chain(run.starter.as_deref())
}

fn names_of_worker(attempt: &AttemptRow) -> impl Iterator<Item = &str> {
    attempt.worker_names().chain([attempt.id.as_str()])
}

/// A Run is nested under an attempt if that worker started its workers or, where Orca does not
/// record that, if its coordinator had the attempt in hand when the Run was made.
fn find_children(attempt: &AttemptRow, runs: &[&RunRecords], all: &mut [RunRelations]) {
    let holds_it = |run: &&RunRecords| match run.head.kind {
        RunKind::Run => run.head.id == attempt.run_id,
        _ => run.rows.tasks.iter().any(|task| task.id == attempt.task_id),
    };
    let Some(parent) = runs.iter().position(holds_it) else {
        return;
    };
    let names: Vec<_> = attempt.worker_names().collect();
    for (child, run) in runs
        .iter()
        .enumerate()
        .filter(|(position, _)| *position != parent)
    {
        let is_recorded = run.starter.as_ref() == Some(&attempt.id);
        let is_inferred = || {
            run.times
                .first
                .is_some_and(|made| was_in_hand(attempt, made))
                && run.coordinator_names().any(|name| names.contains(&name))
        };
        if !is_recorded && !is_inferred() {
            continue;
        }
        if is_recorded
            || all[child]
                .parent
                .as_ref()
                .is_none_or(|known| known.inferred)
        {
            all[child].parent = Some(RunParent {
                run_id: runs[parent].head.id.clone(),
                task_id: attempt.task_id.clone(),
                attempt_id: attempt.id.clone(),
                inferred: !is_recorded,
            });
        }
        if let Some(last) = run.times.listed.filter(|_| attempt.status.is_active()) {
            let latest = all[parent].delegated.entry(attempt.id.clone());
            let latest = latest.or_insert(last);
            *latest = last.max(*latest);
        }
    }
}

fn was_in_hand(attempt: &AttemptRow, at: Timestamp) -> bool {
    let had_not_ended = attempt.status.is_active() || attempt.completed_at >= Some(at);
    attempt.began_at().is_some_and(|began| began <= at) && had_not_ended
}

fn find_moved_coordinators(runs: &[&RunRecords], all: &mut [RunRelations]) {
    let coordinator = |run: &RunRecords| run.head.own_row()?.coordinator();
    let bound = LazyCell::new(|| {
        let coordinated = runs.iter().filter_map(|run| Some((coordinator(run)?, run)));
        coordinated.collect::<HashMap<_, _>>()
    });
    for (run, relations) in runs.iter().zip(all) {
        if !run.is_loaded || coordinator(run).is_some() {
            continue;
        }
        let coordinators = run.rows.coordinators.iter();
        let last = coordinators.max_by_key(|coordinator| coordinator.first_bound_at);
        let moved_to = last.and_then(|last| bound.get(&last.terminal_handle));
        relations.coordinator_moved_to = moved_to.map(|run| label(run));
    }
}
