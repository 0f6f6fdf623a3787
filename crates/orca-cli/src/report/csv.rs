//! The task table as CSV.

use anyhow::Result;
use chrono::SecondsFormat;
use csv::Writer;
use orca_model::present::{TaskTable, TaskTableRow};
use orca_model::{Timestamp, printable};

type Column = (&'static str, fn(&TaskTableRow<'_>) -> Option<String>);

/// Scripts rely on this order, so a new column goes last.
const COLUMNS: [Column; 18] = [
    ("id", |row| text(row.id)),
    ("title", |row| text(row.title)),
    ("status", |row| text(row.status.as_str())),
    ("run_id", |row| text(row.run_id.local())),
    ("run_label", |row| text(row.run_label)),
    ("agent", |row| text(row.agent?)),
    ("agent_kind", |row| text(row.agent_kind?)),
    ("requested_model", |row| text(row.requested_model?)),
    ("attempt_count", |row| Some(row.attempt_count.to_string())),
    ("failure_count", |row| Some(row.failure_count.to_string())),
    ("created_at", |row| row.created_at.map(time)),
    ("dispatched_at", |row| row.dispatched_at.map(time)),
    ("finished_at", |row| row.finished_at.map(time)),
    ("duration_seconds", |row| {
        Some(row.duration?.seconds.to_string())
    }),
    ("duration_open", |row| Some(row.duration?.open.to_string())),
    ("finding", |row| text(row.finding?.name())),
    ("why", |row| text(row.why?)),
    ("machine", |row| text(row.machine?)),
];

pub(crate) fn csv(table: &TaskTable<'_>) -> Result<String> {
    let mut writer = Writer::from_writer(Vec::new());
    writer.write_record(COLUMNS.map(|(name, _)| name))?;
    for row in &table.rows {
        writer.write_record(COLUMNS.map(|(_, cell)| cell(row).unwrap_or_default()))?;
    }
    Ok(String::from_utf8(writer.into_inner()?)?)
}

fn time(at: Timestamp) -> String {
    at.to_rfc3339_opts(SecondsFormat::Secs, true)
}

/// Puts an apostrophe wherever a formula could start: in front of the cell, and after a semicolon,
/// at which spreadsheets split a line in much of Europe.
fn text(text: &str) -> Option<String> {
    let guard = |part: &str| {
        let start = part.trim_start_matches(|letter: char| letter.is_whitespace() || letter == '"');
        let is_formula = start.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
        format!("{}{part}", if is_formula { "'" } else { "" })
    };
    let line = printable(text).replace(['\n', '\t'], " ");
    (!line.is_empty()).then(|| line.split(';').map(guard).collect::<Vec<_>>().join(";"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_cell_starts_a_formula() {
        for (written, cell) in [
            ("=1+1", "'=1+1"),
            ("  +1", "'  +1"),
            ("\t@SUM(A1)", "' @SUM(A1)"),
            ("\r-2", "'-2"),
            ("\x1b[0m=1", "'=1"),
            ("＝1", "'＝1"),
            ("fix;=1+1", "fix;'=1+1"),
            ("fix;\"=1+1", "fix;'\"=1+1"),
            ("a\n=1", "a =1"),
            ("Add a-b; then c = d", "Add a-b; then c = d"),
        ] {
            assert_eq!(text(written).unwrap(), cell);
        }
    }
}
