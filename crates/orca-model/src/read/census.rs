//! How many rows a whole file has, which shows that a commit has added none but mail.

use rusqlite::params;

use super::query::{IN_LIST, Reader};
use crate::records::{AttemptRow, CoordinatorRow, GateRow, MessageRow, RunRow, Table, TaskRow};

#[derive(Debug, Default)]
pub(super) struct Census {
    /// For each table of work, the number of its rows and its last rowid.
    work: [Figures; 5],
    /// The first and last rowids of the messages, which are too many to count.
    mail: Figures,
}

type Figures = (Option<i64>, Option<i64>);

impl Census {
    pub(super) fn take(reader: &Reader<'_>) -> rusqlite::Result<Self> {
        Ok(Self {
            work: [
                with_last_rowid::<RunRow>(reader, "count(*)")?,
                with_last_rowid::<CoordinatorRow>(reader, "count(*)")?,
                with_last_rowid::<TaskRow>(reader, "count(*)")?,
                with_last_rowid::<AttemptRow>(reader, "count(*)")?,
                with_last_rowid::<GateRow>(reader, "count(*)")?,
            ],
            mail: with_last_rowid::<MessageRow>(reader, "min(rowid)")?,
        })
    }

    /// Whether every new row is a message of one of these Runs, and none is seen to be gone.
    pub(super) fn only_adds_mail(
        &self,
        earlier: &Self,
        reader: &Reader<'_>,
        run_ids: &str,
    ) -> rusqlite::Result<bool> {
        let ((first, last), (first_before, last_before)) = (self.mail, earlier.mail);
        if self.work != earlier.work || first != first_before || last < last_before {
            return Ok(false);
        }
        let none_elsewhere = format!(
            "SELECT NOT EXISTS (SELECT 1 FROM messages
            WHERE rowid > ?2 AND (run_id {IN_LIST}) IS NOT TRUE)"
        );
        let parameters = params![run_ids, last_before];
        Ok(last == last_before
            || (reader.connection).query_one(&none_elsewhere, parameters, |row| row.get(0))?)
    }
}

/// SQLite has a shortcut for each of these aggregates, but only when it stands alone.
fn with_last_rowid<T: Table>(reader: &Reader<'_>, aggregate: &str) -> rusqlite::Result<Figures> {
    if !reader.schema.can_read::<T>() {
        return Ok(Figures::default());
    }
    let (table, view) = (T::NAME, reader.view::<T>());
    let sql = format!("SELECT (SELECT {aggregate} FROM {table}), (SELECT max(rowid) FROM {view})");
    reader.connection.query_one(&sql, [], |row| row.try_into())
}
