//! The few rows that tie one run to another, found without reading either run.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::query::{Extent, IN_LIST, Reader, list};
use crate::records::{AttemptRow, RunRecords, TaskRow};
use crate::{TaskId, TaskStatus};

pub(super) fn delegating<'a>(
    reader: &Reader<'_>,
    runs: impl Iterator<Item = &'a RunRecords> + Clone,
) -> rusqlite::Result<Vec<Arc<AttemptRow>>> {
    let handles = list(runs.clone().flat_map(RunRecords::coordinator_handles));
    let starters = runs.clone().filter_map(|run| run.starter.as_deref());
    // Each branch has an index. A pane or a session has none, so it finds only an active attempt.
    let condition = format!(
        "assignee_handle {IN_LIST} OR id IN (SELECT value FROM json_each(?2))
        OR status IN ('pending', 'dispatched')"
    );
    let mut attempts: Vec<Arc<AttemptRow>> =
        reader.select(Extent::Brief, &condition, [handles, list(starters.clone())])?;
    let names: HashSet<_> = runs
        .flat_map(RunRecords::coordinator_names)
        .chain(starters)
        .collect();
    attempts.retain(|it| {
        it.worker_names()
            .chain([it.id.as_str()])
            .any(|name| names.contains(name))
    });
    Ok(attempts)
}

pub(super) fn statuses<'a>(
    reader: &Reader<'_>,
    runs: impl Iterator<Item = &'a RunRecords>,
) -> rusqlite::Result<HashMap<TaskId, TaskStatus>> {
    let tasks: Vec<Arc<TaskRow>> = reader.tasks(runs.flat_map(|run| &run.outside_deps))?;
    Ok(tasks
        .iter()
        .map(|task| (task.id.clone(), task.status.clone()))
        .collect())
}
