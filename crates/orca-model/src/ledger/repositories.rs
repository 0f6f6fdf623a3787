//! Which repository each task's worktree belonged to, so that its branch can be found once the
//! worktree is removed.
//!
//! This is true only of this machine and is no evidence, so it is kept beside the ledger and not in
//! it or its exports. Without it, an acceptance only becomes unverifiable.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::store::Records;
use crate::{TaskId, atomic_file};

pub(super) fn path_beside(ledger: &Path) -> PathBuf {
    let ledger = dunce::canonicalize(ledger).unwrap_or_else(|_| ledger.to_owned());
    ledger.with_extension("repositories.json")
}

pub(super) fn load_into(records: &mut Records, path: &Path) {
    let mut known = read(path);
    for (id, record) in records {
        record.task.repository = known.remove(id);
    }
}

/// Call it with the ledger locked.
pub(super) fn save(records: &Records, path: &Path) -> io::Result<()> {
    let before = read(path);
    let mut known = before.clone();
    for (id, record) in records {
        known.extend((record.task.repository.clone()).map(|repository| (id.clone(), repository)));
    }
    if known == before {
        return Ok(());
    }
    atomic_file::replace(path, &serde_json::to_vec_pretty(&known)?)
}

fn read(path: &Path) -> BTreeMap<TaskId, String> {
    let text = fs::read_to_string(path).unwrap_or_default();
    serde_json::from_str(&text).unwrap_or_default()
}
