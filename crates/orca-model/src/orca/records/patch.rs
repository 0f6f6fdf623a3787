//! The difference between two lists of rows, small enough to send for each commit.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::table::OrcaTable;

/// Orca appends rows and edits them in place, so positions are a good enough way to match them.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct ListPatch<T> {
    length: usize,
    /// Each row that differs: its position, its rowid, its flaws and itself.
    rows: Vec<(usize, i64, u32, Arc<T>)>,
}

impl<T: OrcaTable + Clone + Eq> ListPatch<T> {
    /// Gives `None` if the lists are equal.
    pub(super) fn between(earlier: &[Arc<T>], later: &[Arc<T>]) -> Option<Self> {
        let mut rows = Vec::new();
        for (position, row) in later.iter().enumerate() {
            if earlier.get(position) != Some(row) {
                rows.push((position, row.rowid(), row.flaws(), Arc::clone(row)));
            }
        }
        let length = later.len();
        (!rows.is_empty() || length != earlier.len()).then_some(Self { length, rows })
    }

    /// Gives `None` if it would leave a gap. Nothing is allocated on the word of the patch alone.
    pub(super) fn apply(self, list: &mut Vec<Arc<T>>) -> Option<()> {
        list.truncate(self.length);
        for (position, rowid, flaws, mut row) in self.rows {
            Arc::make_mut(&mut row).restore(rowid, flaws);
            if position == list.len() {
                list.push(row);
            } else {
                *list.get_mut(position)? = row;
            }
        }
        (list.len() == self.length).then_some(())
    }
}
