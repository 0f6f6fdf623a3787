//! The records of one run, read to some depth.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Cell, DataFault, DataFaults, Rows, RunRow, Table, TaskRow};
use crate::id::PaneKey;
use crate::vocabulary::ThreadStatus;
use crate::{AttemptId, RunId, RunKind, TaskId, TaskStatus, Timestamp, WorkerState, time};

/// How much of a run has been read. Each depth includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Depth {
    /// Counts and times, and no task: enough for a row in a list.
    Listed,
    /// Tasks, attempts, gates and question states.
    Index,
    /// Workers and their places: enough to show a run in which nothing can be wrong.
    Outline,
    /// Messages, with only the bodies that a finding can quote.
    Mail,
    /// Every spec, result and body.
    Full,
}

/// Which run a set of records is.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct RunHead {
    pub(crate) id: RunId,
    #[serde(default)]
    pub(crate) kind: RunKind,
    /// The Run that Orca keeps the tasks in. After an upgrade, several runs share one.
    #[serde(default)]
    pub(crate) orca_run: Option<Arc<RunRow>>,
}

impl RunHead {
    /// Orca's row, if it describes this run alone.
    pub(crate) fn own_row(&self) -> Option<&RunRow> {
        self.orca_run.as_deref().filter(|run| run.id == self.id)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct RunRecords {
    pub(crate) head: RunHead,
    pub(crate) rows: Rows,
    pub(crate) depth: Depth,
    pub(crate) activity: Activity,
    pub(crate) status_counts: BTreeMap<TaskStatus, usize>,
    /// The attempt whose worker started this run's first worker. It may be in another run.
    pub(crate) starter: Option<AttemptId>,
    /// The dependencies that name no task of this run.
    pub(crate) outside_deps: Vec<TaskId>,
}

impl RunRecords {
    pub(crate) fn new(head: RunHead, rows: Rows, depth: Depth, activity: Activity) -> Self {
        let own: HashSet<&TaskId> = rows.tasks.iter().map(|task| &task.id).collect();
        let deps = rows
            .tasks
            .iter()
            .flat_map(|task| task.deps.iter().flatten());
        let outside_deps = deps.filter(|id| !own.contains(id)).cloned().collect();
        let mut status_counts = BTreeMap::new();
        for task in &rows.tasks {
            *status_counts.entry(task.status.clone()).or_default() += 1;
        }
        Self {
            head,
            rows,
            depth,
            activity,
            status_counts,
            starter: None,
            outside_deps,
        }
    }

    /// The handles of its present and its first coordinator.
    pub(crate) fn coordinator_handles(&self) -> impl Iterator<Item = &str> {
        let handles = self.head.own_row().map(|row| {
            let present = row.coordinator_handle.as_deref();
            let first = self.rows.coordinators.first();
            let first = first.map(|first| first.terminal_handle.as_str());
            [present, first.filter(|first| Some(*first) != present)]
        });
        handles.into_iter().flatten().flatten()
    }

    /// The handles, pane and session by which its coordinator could be a worker elsewhere.
    pub(crate) fn coordinator_names(&self) -> impl Iterator<Item = &str> {
        let places = self.head.own_row().map(|row| {
            let leaf = row.coordinator_pane_key.as_ref().map(PaneKey::leaf);
            [leaf, row.session()]
        });
        self.coordinator_handles()
            .chain(places.into_iter().flatten().flatten())
    }

    /// The faults in the rows up to a depth.
    pub(crate) fn faults(&self, depth: Depth) -> DataFaults {
        let mut found = self.rows.faults(depth);
        let unknown = self.status_counts.keys().filter_map(Cell::unknown);
        found.extend(
            unknown.map(|raw| DataFault::UnknownValue(TaskRow::NAME, "status", raw.to_owned())),
        );
        if let Some(run) = &self.head.orca_run {
            run.faults(&mut |_, fault| found.extend([fault]));
        }
        found
    }

    /// For rows that include the run's messages.
    pub(crate) fn with_mail(head: RunHead, rows: Rows, depth: Depth) -> Self {
        let activity = Activity::of_all(&head, &rows);
        Self::new(head, rows, depth, activity)
    }
}

/// When a run was active, and whether it can still be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Activity {
    pub(crate) first: Option<Timestamp>,
    /// The latest time in the rows that have been read.
    pub(crate) last: Option<Timestamp>,
    /// The latest time in its newest rows. This is the same at every depth, so it decides dormancy.
    pub(crate) listed: Option<Timestamp>,
    /// When a coordinator last took the Run or left it. That keeps it from being dormant, but is no
    /// part of its work: a coordinator leaves a finished Run hours later, by starting another.
    pub(crate) rebound: Option<Timestamp>,
    /// The rowid of the newest message.
    pub(crate) last_message: Option<i64>,
    /// Everything that has been read is completed, so no message could raise a finding.
    pub(crate) settled: bool,
    /// Orca itself calls the run history.
    legacy: bool,
}

impl Activity {
    pub(crate) fn listed(
        head: &RunHead,
        last: Option<Timestamp>,
        last_message: Option<i64>,
    ) -> Self {
        let own_row = head.own_row().filter(|_| head.kind == RunKind::Run);
        let last = own_row.and_then(|run| run.created_at).max(last);
        Self {
            first: head.own_row().and_then(|run| run.created_at),
            last,
            listed: last,
            rebound: own_row.and_then(|run| run.updated_at),
            last_message,
            settled: true,
            legacy: head.orca_run.as_ref().is_some_and(|run| run.legacy),
        }
    }

    /// For rows that include the run's messages.
    pub(crate) fn of_all(head: &RunHead, rows: &Rows) -> Self {
        let last_message = rows.messages.last();
        let activity = Self::listed(
            head,
            last_message.and_then(|it| it.created_at),
            last_message.map(|it| it.rowid),
        );
        let activity = activity.with_rows(rows);
        Self {
            listed: activity.last,
            ..activity
        }
    }

    pub(crate) fn with_rows(self, rows: &Rows) -> Self {
        let times = (rows
            .tasks
            .iter()
            .flat_map(|task| [task.created_at, task.completed_at]))
        .chain(
            rows.attempts
                .iter()
                .flat_map(|it| [it.began_at(), it.completed_at, it.last_heartbeat_at]),
        )
        .chain(
            rows.gates
                .iter()
                .flat_map(|gate| [gate.created_at, gate.resolved_at]),
        )
        .chain(rows.hosted_workers.iter().map(|worker| worker.updated_at))
        .chain(rows.hosted_relayed.iter().map(|item| item.created_at))
        .chain([self.last])
        .flatten();
        Self {
            first: self.first.or_else(|| times.clone().min()),
            last: times.max(),
            settled: rows
                .tasks
                .iter()
                .all(|task| task.status == TaskStatus::Completed)
                && !rows
                    .attempts
                    .iter()
                    .any(|attempt| attempt.status.is_active())
                && !rows
                    .question_threads
                    .iter()
                    .any(|it| it.status == ThreadStatus::Pending)
                && !rows
                    .hosted_workers
                    .iter()
                    .any(|it| it.state == WorkerState::Ready),
            ..self
        }
    }

    /// A dormant run shows the same time whether or not its rows have been read.
    pub(crate) fn last_as_shown(&self, dormant: bool) -> Option<Timestamp> {
        if dormant { self.listed } else { self.last }
    }

    /// When the run falls dormant. With no readable time, it cannot be called that.
    pub(crate) fn dormant_from(&self, quiet: Duration) -> Option<Timestamp> {
        if self.legacy {
            return Some(Timestamp::MIN_UTC);
        }
        time::after(self.listed.max(self.rebound)?, quiet)
    }

    pub(crate) fn is_dormant(&self, now: Timestamp, quiet: Duration) -> bool {
        self.dormant_from(quiet).is_some_and(|from| from <= now)
    }

    /// The depth at which the run's tasks, agents and findings are complete.
    pub(crate) fn depth_to_judge(&self) -> Depth {
        Depth::Mail
    }
}
