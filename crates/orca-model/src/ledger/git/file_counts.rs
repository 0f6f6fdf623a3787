//! How many files are uncommitted.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::text::count;

/// Uncommitted files by kind. Ignored files are not counted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct FileCounts {
    /// Tracked and changed.
    pub modified: usize,
    /// New and staged.
    pub added: usize,
    /// Tracked and removed.
    pub deleted: usize,
    /// New and not staged.
    pub untracked: usize,
    /// Left in conflict by a merge.
    pub conflicted: usize,
}

impl FileCounts {
    /// How many files are uncommitted.
    pub fn total(&self) -> usize {
        let counts = self.by_kind().map(|(files, _)| files);
        counts.into_iter().fold(0, usize::saturating_add)
    }

    fn by_kind(&self) -> [(usize, &'static str); 5] {
        [
            (self.modified, "modified"),
            (self.added, "added"),
            (self.deleted, "deleted"),
            (self.untracked, "untracked"),
            (self.conflicted, "in conflict"),
        ]
    }
}

impl fmt::Display for FileCounts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let present = self.by_kind().into_iter().filter(|&(files, _)| files > 0);
        let kinds: Vec<_> = present
            .map(|(files, kind)| format!("{files} {kind}"))
            .collect();
        if kinds.is_empty() {
            return f.write_str("nothing uncommitted");
        }
        let files = count(self.total(), "uncommitted file");
        write!(f, "{files} ({})", kinds.join(", "))
    }
}
