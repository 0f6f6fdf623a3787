//! The few rows that tie one run to another, found without reading either run.

use std::sync::Arc;

use foldhash::HashMap;

use super::query::{Extent, IN_LIST, Reader, list};
use crate::records::{AttemptRow, RunRecords, TaskRow};
use crate::{TaskId, TaskStatus};

#[derive(Clone, Debug, Default)]
pub(crate) struct Ties {
    /// The attempts whose worker may coordinate a Run.
    pub(crate) delegating: Vec<Arc<AttemptRow>>,
    /// The tasks that are depended on from another run.
    pub(crate) statuses: HashMap<TaskId, TaskStatus>,
}

pub(super) fn delegating<'a>(
    reader: &Reader<'_>,
    runs: impl Iterator<Item = &'a RunRecords>,
) -> rusqlite::Result<Vec<Arc<AttemptRow>>> {
    let names: Vec<&str> = runs
        .flat_map(|run| run.coordinator_names().chain(run.starter.as_deref()))
        .collect();
    if names.is_empty() {
        return Ok(Vec::new());
    }
    let leaf = "substr(assignee_pane_key, instr(assignee_pane_key, ':') + 1)";
    let matches = ["assignee_handle", leaf, "assignee_orca_session_id", "id"]
        .map(|name| format!("{name} {IN_LIST}"));
    reader.select(Extent::Brief, &matches.join(" OR "), [list(names)])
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
