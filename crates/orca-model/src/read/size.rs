//! How much text a run has, without reading any of it.

use super::Contents;
use super::query::{IN_LIST, Reader, list};
use crate::RunId;
use crate::records::{MessageRow, Table, TaskRow};

impl Contents {
    /// The bytes in a run's specs, results and messages. SQLite keeps the length of a text apart
    /// from its content.
    pub(crate) fn text_bytes(&self, reader: &Reader<'_>, id: &RunId) -> rusqlite::Result<u64> {
        let loose = self.loose_runs().iter().find(|run| run.head.id == *id);
        let (column, tasks, messages) = match loose.map(|run| &run.rows) {
            Some(rows) => (
                "rowid",
                list(rows.tasks.iter().map(|row| row.rowid)),
                list(rows.messages.iter().map(|row| row.rowid)),
            ),
            None => ("run_id", list([id]), list([id])),
        };
        Ok(sum::<TaskRow>(reader, &["spec", "result"], column, &tasks)?
            + sum::<MessageRow>(reader, &["subject", "body", "payload"], column, &messages)?)
    }
}

/// The bytes in `texts`, over the rows whose `column` has one of the `values`.
fn sum<T: Table>(
    reader: &Reader<'_>,
    texts: &[&str],
    column: &str,
    values: &str,
) -> rusqlite::Result<u64> {
    if !reader.schema.can_read::<T>() {
        return Ok(0);
    }
    let totals = texts
        .iter()
        .map(|name| format!("total(octet_length({name}))"));
    let (totals, view) = (totals.collect::<Vec<_>>().join(" + "), reader.view::<T>());
    let sql = format!("SELECT {totals} FROM {view} WHERE {column} {IN_LIST}");
    let bytes: f64 = (reader.connection).query_row(&sql, [values], |row| row.get(0))?;
    Ok(bytes as u64)
}
