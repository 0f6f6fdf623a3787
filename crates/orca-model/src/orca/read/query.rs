//! The `SELECT`s that follow from the table declarations.

use std::cell::RefCell;
use std::sync::Arc;

use foldhash::HashMap;
use rusqlite::{Connection, Row, ToSql};
use serde::Serialize;

use super::schema::Schema;
use crate::data::order::Order;
use crate::data::{AttemptId, TaskId};
use crate::orca::records::{
    DataFault, DataFaults, Declared, OrcaTable, OutputRow, RowVersion, TaskRow,
};

/// Whether long texts are read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Extent {
    Brief,
    Whole,
}

/// A condition that holds for the values of the JSON array bound to `?1`.
pub(crate) const IN_LIST: &str = "IN (SELECT value FROM json_each(?1))";

/// The parameter for [`IN_LIST`].
pub(crate) fn list(values: impl IntoIterator<Item = impl Serialize>) -> String {
    // Collecting would compile far more code for each of the many kinds of iterator.
    let mut all = Vec::new();
    for value in values {
        all.push(value);
    }
    serde_json::to_string(&all).unwrap_or_default()
}

/// Where a column is in a row that has not been decoded. The rowid comes first.
pub(crate) fn position_of<T: OrcaTable>(name: &str) -> Option<usize> {
    Some(1 + T::COLUMNS.iter().position(|column| column.name == name)?)
}

/// An expression that changes with the length of any long text. SQLite need not read them for it.
fn long_lengths(table: &Declared) -> String {
    let long = table.columns.iter().filter(|column| column.brief.is_some());
    long.map(|column| column.name)
        .fold("0".to_owned(), |sum, name| {
            format!("({sum}) * 1021 + coalesce(octet_length({name}), -1)")
        })
}

/// Reads rows within one transaction.
pub(crate) struct Reader<'a> {
    pub(crate) connection: &'a Connection,
    pub(crate) schema: Arc<Schema>,
    /// The tables from which a row was left out.
    pub(crate) skipped: RefCell<DataFaults>,
    /// Whether each table that was asked about has any row.
    has_rows: RefCell<HashMap<&'static str, bool>>,
}

impl<'a> Reader<'a> {
    pub(crate) fn new(connection: &'a Connection, schema: Arc<Schema>) -> Self {
        // Loading a run takes a statement for each table, and many runs may be loaded in a row.
        connection.set_prepared_statement_cache_capacity(64);
        Self {
            connection,
            schema,
            skipped: RefCell::default(),
            has_rows: RefCell::default(),
        }
    }

    /// Whether a table can be read and is not empty. An empty one need not be asked about each run.
    pub(crate) fn has_rows(&self, table: &Declared) -> rusqlite::Result<bool> {
        let mut known = self.has_rows.borrow_mut();
        if !known.contains_key(table.name) {
            let sql = format!("SELECT 1 FROM {}", table.name);
            let has_rows =
                self.schema.has_keys_of(table) && self.connection.prepare(&sql)?.exists([])?;
            known.insert(table.name, has_rows);
        }
        Ok(known[table.name])
    }

    /// What to select from in the table's place: see [`Schema::view`].
    pub(crate) fn view<T: OrcaTable>(&self) -> &str {
        self.schema.view(T::NAME)
    }

    pub(crate) fn all<T: OrcaTable>(&self) -> rusqlite::Result<Vec<Arc<T>>> {
        self.select(Extent::Brief, "1", &[])
    }

    pub(crate) fn by_rowid<T: OrcaTable>(
        &self,
        extent: Extent,
        rowids: &[i64],
    ) -> rusqlite::Result<Vec<Arc<T>>> {
        if rowids.is_empty() {
            return Ok(Vec::new());
        }
        self.select(extent, &format!("rowid {IN_LIST}"), &[&list(rowids)])
    }

    pub(crate) fn tasks<'i>(
        &self,
        ids: impl IntoIterator<Item = &'i TaskId>,
    ) -> rusqlite::Result<Vec<Arc<TaskRow>>> {
        self.select(Extent::Brief, &format!("id {IN_LIST}"), &[&list(ids)])
    }

    pub(crate) fn saved_outputs<'i>(
        &self,
        attempts: impl IntoIterator<Item = &'i AttemptId>,
    ) -> rusqlite::Result<Vec<Arc<OutputRow>>> {
        let condition = format!("dispatch_id {IN_LIST}");
        self.select(Extent::Whole, &condition, &[&list(attempts)])
    }

    /// The [version](OrcaTable::version) of each row that meets a condition, by rowid. This is several
    /// times cheaper than reading the rows.
    pub(crate) fn versions(
        &self,
        table: &Declared,
        condition: &str,
        parameters: &[&dyn ToSql],
    ) -> rusqlite::Result<HashMap<i64, u64>> {
        if !self.schema.has_keys_of(table) {
            return Ok(HashMap::default());
        }
        let short = table.columns.iter().filter(|column| column.brief.is_none());
        let lengths = long_lengths(table);
        let names: Vec<_> = short.map(|column| column.name).chain([&*lengths]).collect();
        let (columns, view) = (names.join(", "), self.schema.view(table.name));
        let sql = format!("SELECT coalesce(rowid, 0), {columns} FROM {view} WHERE {condition}");
        let mut statement = self.connection.prepare(&sql)?;
        let versions = statement.query_map(parameters, |row| {
            let mut version = RowVersion::new();
            for index in 1..=names.len() {
                version.add(row.get_ref(index)?);
            }
            Ok((row.get(0)?, version.finish()))
        })?;
        versions.collect()
    }

    /// The rows that meet a condition, in the order they were written.
    pub(crate) fn select<T: OrcaTable>(
        &self,
        extent: Extent,
        condition: &str,
        parameters: &[&dyn ToSql],
    ) -> rusqlite::Result<Vec<Arc<T>>> {
        let mut rows = Vec::new();
        self.each(extent, &format!("({condition})"), parameters, |row: T| {
            rows.push(Arc::new(row))
        })?;
        rows.order_by(|row| row.rowid());
        Ok(rows)
    }

    /// Visits the rows that `clause` picks. It is a condition, which an `ORDER BY` may follow.
    pub(crate) fn each<T: OrcaTable>(
        &self,
        extent: Extent,
        clause: &str,
        parameters: &[&dyn ToSql],
        visit: impl FnMut(T),
    ) -> rusqlite::Result<()> {
        self.each_except(extent, clause, parameters, |_| false, visit)
    }

    /// As [`each`](Self::each), but it does not decode a row that `skip` picks by its cells.
    pub(crate) fn each_except<T: OrcaTable>(
        &self,
        extent: Extent,
        clause: &str,
        parameters: &[&dyn ToSql],
        mut skip: impl FnMut(&Row<'_>) -> bool,
        mut visit: impl FnMut(T),
    ) -> rusqlite::Result<()> {
        if !self.schema.can_read::<T>() {
            return Ok(());
        }
        let (sql, present) = self.selection(&T::DECLARED, extent, clause);
        self.each_row(&sql, parameters, &mut |cells| {
            if !skip(cells) {
                let row = T::decode(cells, present)?;
                if self.is_identified(&T::DECLARED, row.flaws()) {
                    visit(row);
                }
            }
            Ok(())
        })
    }

    /// The statement that [`OrcaTable::decode`] reads from, and a bit for each column that exists.
    fn selection(&self, table: &Declared, extent: Extent, clause: &str) -> (String, u32) {
        let (mut expressions, mut present) = (vec!["rowid"], 0);
        for (bit, column) in table.columns.iter().enumerate() {
            let brief = column.brief.filter(|_| extent == Extent::Brief);
            expressions.push(brief.unwrap_or(column.name));
            present |= u32::from(self.schema.has_column(table.name, column.name)) << bit;
        }
        let (expressions, lengths) = (expressions.join(", "), long_lengths(table));
        let (view, filter) = (self.schema.view(table.name), table.filter);
        let sql =
            format!("SELECT {expressions}, {lengths} FROM {view} WHERE ({filter}) AND {clause}");
        (sql, present)
    }

    fn each_row(
        &self,
        sql: &str,
        parameters: &[&dyn ToSql],
        visit: &mut dyn FnMut(&Row<'_>) -> rusqlite::Result<()>,
    ) -> rusqlite::Result<()> {
        let mut statement = self.connection.prepare_cached(sql)?;
        let mut rows = statement.query(parameters)?;
        while let Some(row) = rows.next()? {
            visit(row)?;
        }
        Ok(())
    }

    /// Whether the keys of a row with these flaws could be read. If not, it is noted as skipped.
    fn is_identified(&self, table: &Declared, flaws: u32) -> bool {
        let mut flawed = table.flawed_columns(flaws);
        let key = flawed.find(|column| table.keys.contains(&column.name));
        let fault = key.map(|key| DataFault::UnreadableRow(table.name, key.name));
        self.skipped.borrow_mut().extend(fault);
        key.is_none()
    }
}
