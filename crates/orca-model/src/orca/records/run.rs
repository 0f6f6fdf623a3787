//! The records of one run: a summary, or all of them.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use super::cell::Cell;
use super::fault::{DataFault, DataFaults};
use super::rows::Rows;
use super::run_times::RunTimes;
use super::table::OrcaTable;
use super::tables::{RunRow, TaskRow};
use crate::data::{AttemptId, PaneKey, RunId, RunKind, TaskId, TaskStatus};

/// Which run a set of records is.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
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

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct RunRecords {
    pub(crate) head: RunHead,
    /// Whether `rows` has every row and text, though one heartbeat may stand for many. A summary
    /// has at least its coordinators, its active attempts and, if it has no objective, its first
    /// task.
    pub(crate) is_loaded: bool,
    pub(crate) rows: Rows,
    pub(crate) times: RunTimes,
    pub(crate) status_counts: BTreeMap<TaskStatus, usize>,
    /// The attempt whose worker started this run's first worker. It may be in another run.
    pub(crate) starter: Option<AttemptId>,
    /// How many tasks, attempts, workers, terminals and messages it has, where they were counted.
    /// Fewer than its archive has means that Orca has begun to delete it.
    pub(crate) row_count: Option<usize>,
}

impl RunRecords {
    /// A run that nothing is known of but its rows, of which the last message must be one.
    pub(crate) fn of_rows(head: RunHead, rows: Rows) -> Self {
        let times = RunTimes::of_rows(&head, &rows);
        let summary = Self {
            head,
            times,
            ..Self::default()
        };
        summary.loaded_with(rows)
    }

    /// The run that this is a summary of, given all its rows.
    pub(crate) fn loaded_with(&self, rows: Rows) -> Self {
        let mut status_counts = BTreeMap::new();
        for task in &rows.tasks {
            *status_counts.entry(task.status.clone()).or_default() += 1;
        }
        Self {
            head: self.head.clone(),
            is_loaded: true,
            times: self.times.with_rows(&rows),
            rows,
            status_counts,
            starter: self.starter.clone(),
            row_count: self.row_count,
        }
    }

    /// The dependencies that name no task of this run.
    pub(crate) fn outside_deps(&self) -> impl Iterator<Item = &TaskId> {
        let tasks = &self.rows.tasks;
        let own: HashSet<_> = tasks.iter().map(|task| &task.id).collect();
        let deps = tasks.iter().flat_map(|task| task.deps.iter().flatten());
        deps.filter(move |id| !own.contains(id))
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

    /// The faults that its summary shows, whether or not it is loaded.
    pub(crate) fn summary_faults(&self) -> DataFaults {
        let mut found = DataFaults::new();
        let unknown = self.status_counts.keys().filter_map(Cell::unknown);
        found.extend(
            unknown.map(|raw| DataFault::UnknownValue(TaskRow::NAME, "status", raw.to_owned())),
        );
        if let Some(run) = &self.head.orca_run {
            run.faults(&mut |_, fault| found.extend([fault]));
        }
        found
    }
}
