//! What a run cannot tell from its own rows: how it stands to other runs and to live agents.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::data::{RunKind, RunParent};
use crate::evidence::{MachineEvidence, RunEvidence, RunUsage};
use crate::id::{AttemptId, TaskId};
use crate::records::{AttemptRow, Depth, RunRecords};
use crate::time::Timestamp;
use crate::vocabulary::TaskStatus;

/// The little that a run needs to know of other runs. It names none of them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Surroundings {
    /// The status of each dependency that is in another run.
    pub(crate) outside_tasks: BTreeMap<TaskId, TaskStatus>,
    /// For each active attempt that coordinates a Run, the last activity in that Run.
    pub(crate) delegated: BTreeMap<AttemptId, Timestamp>,
    #[serde(skip)]
    pub(crate) parent: Option<RunParent>,
    /// The label of the Run that this one's last coordinator has moved on to.
    #[serde(skip)]
    pub(crate) coordinator_moved_to: Option<String>,
    /// When Orca last started and found terminals gone, in any run.
    #[serde(skip)]
    pub(crate) terminals_lost_at: Option<Timestamp>,
    #[serde(skip)]
    pub(crate) orca: Arc<OrcaInstance>,
    #[serde(skip)]
    pub(crate) evidence: Arc<RunEvidence>,
    /// What its agents had used when it was exported. Only an archive has it.
    #[serde(skip_serializing_if = "RunUsage::is_empty")]
    pub(crate) usage: RunUsage,
}

/// The rows that link one run to another.
#[derive(Clone, Debug, Default)]
pub(crate) struct RunLinks {
    /// The attempts whose worker may coordinate a Run.
    pub(crate) delegating: Vec<Arc<AttemptRow>>,
    /// The tasks that are depended on from another run.
    pub(crate) statuses: HashMap<TaskId, TaskStatus>,
}

/// The Orca that owns a database.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct OrcaInstance {
    /// What its command line is called, if that differs from the platform's usual name.
    pub(crate) program: Option<String>,
    /// Its data directory, if its command line would not find it unasked.
    pub(crate) data_directory: Option<String>,
    /// Whether it died, or quit while it was watched. A copy of its database shows neither.
    pub(crate) is_down: bool,
    /// The name of its machine, if that is reached over SSH.
    pub(crate) machine: Option<String>,
    /// Whether its runs are archives that are shown beside a live source, and so need nobody.
    pub(crate) is_history: bool,
}

/// Gives each run's surroundings, in order.
pub(crate) fn survey(
    runs: &[&Arc<RunRecords>],
    links: &RunLinks,
    orca: &Arc<OrcaInstance>,
    evidence: &MachineEvidence,
) -> Vec<Surroundings> {
    let everywhere = Surroundings {
        terminals_lost_at: runs
            .iter()
            .filter_map(|it| it.rows.terminals_lost_at())
            .max(),
        orca: Arc::clone(orca),
        ..Surroundings::default()
    };
    let mut all = vec![everywhere; runs.len()];
    for (run, surroundings) in runs.iter().zip(&mut all) {
        surroundings.evidence = evidence.of_run(&run.head.id);
        let found = run
            .outside_deps
            .iter()
            .filter_map(|id| links.statuses.get_key_value(id));
        surroundings.outside_tasks = found
            .map(|(id, status)| (id.clone(), status.clone()))
            .collect();
    }
    for attempt in &links.delegating {
        find_children(attempt, runs, &mut all);
    }
    find_moved_coordinators(runs, &mut all);
    all
}

/// A Run is nested under an attempt if that worker started its workers or, where Orca does not
/// record that, if its coordinator had the attempt in hand when the Run was made.
fn find_children(attempt: &AttemptRow, runs: &[&Arc<RunRecords>], all: &mut [Surroundings]) {
    let holds_it = |run: &&Arc<RunRecords>| match run.head.kind {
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
        .filter(|(child, _)| *child != parent)
    {
        let is_recorded = run.starter.as_ref() == Some(&attempt.id);
        let is_inferred = || {
            run.activity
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
                .is_none_or(|parent| parent.inferred)
        {
            all[child].parent = Some(RunParent {
                run_id: runs[parent].head.id.clone(),
                task_id: attempt.task_id.clone(),
                attempt_id: attempt.id.clone(),
                inferred: !is_recorded,
            });
        }
        if let Some(last) = run.activity.listed.filter(|_| attempt.status.is_active()) {
            let latest = all[parent]
                .delegated
                .entry(attempt.id.clone())
                .or_insert(last);
            *latest = last.max(*latest);
        }
    }
}

fn was_in_hand(attempt: &AttemptRow, at: Timestamp) -> bool {
    let had_not_ended = attempt.status.is_active() || attempt.completed_at >= Some(at);
    attempt.began_at().is_some_and(|began| began <= at) && had_not_ended
}

fn find_moved_coordinators(runs: &[&Arc<RunRecords>], all: &mut [Surroundings]) {
    let coordinator = |run: &RunRecords| run.head.own_row()?.coordinator();
    let unbound = runs
        .iter()
        .zip(all)
        .filter(|(run, _)| run.depth > Depth::Listed && coordinator(run).is_none());
    for (run, surroundings) in unbound {
        if let Some(last) = run
            .rows
            .coordinators
            .iter()
            .max_by_key(|it| it.first_bound_at)
        {
            let moved_to = runs
                .iter()
                .find(|other| coordinator(other).as_ref() == Some(&last.terminal_handle));
            surroundings.coordinator_moved_to = moved_to.map(|other| super::label(other));
        }
    }
}
