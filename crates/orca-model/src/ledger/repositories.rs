//! Which repository each task's worktree belonged to, so that its branch can be found once the
//! worktree is removed.
//!
//! This is true only of this machine and is no evidence, so it is kept beside the ledger and not in
//! it or its exports. Without it, an acceptance only becomes unverifiable.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::task_summary::TaskSummary;
use crate::data::TaskId;
use crate::store::json_file::StoreError;
use crate::system::atomic_file;

fn path_beside(ledger: &Path) -> PathBuf {
    let ledger = dunce::canonicalize(ledger).unwrap_or_else(|_| ledger.to_owned());
    ledger.with_extension("repositories.json")
}

pub(super) fn read(ledger: &Path) -> BTreeMap<TaskId, String> {
    let text = fs::read_to_string(path_beside(ledger)).unwrap_or_default();
    serde_json::from_str(&text).unwrap_or_default()
}

/// Call it with the ledger locked.
pub(super) fn save<'a>(
    tasks: impl Iterator<Item = &'a TaskSummary>,
    ledger: &Path,
) -> Result<(), StoreError> {
    let before = read(ledger);
    let mut known = before.clone();
    known.extend(tasks.filter_map(|task| Some((task.task_id.clone(), task.repository.clone()?))));
    if known == before {
        return Ok(());
    }
    let path = &path_beside(ledger);
    serde_json::to_vec_pretty(&known)
        .map_err(io::Error::from)
        .and_then(|json| atomic_file::replace(path, &json))
        .map_err(StoreError::io("write", path))
}
