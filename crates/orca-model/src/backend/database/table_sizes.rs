//! How many rows each table has, which shows what a commit added and whether it deleted any.

use foldhash::HashMap;

use crate::orca::read::Reader;
use crate::orca::records::*;

#[derive(Clone, Debug, Default)]
pub(super) struct TableSizes {
    sizes: HashMap<&'static str, TableSize>,
    /// The version of every row of the small tables that are not held as they are.
    small_tables: [HashMap<i64, u64>; 4],
    /// Whether a table has no rowid, by which its rows could be followed.
    lacks_rowids: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct TableSize {
    pub(super) count: i64,
    pub(super) last_rowid: Option<i64>,
}

impl TableSizes {
    pub(super) fn read(reader: &Reader<'_>) -> rusqlite::Result<Self> {
        let versions = |table| reader.versions(table, "1", &[]);
        let sizes = Self {
            small_tables: [
                versions(&AdoptionRow::DECLARED)?,
                versions(&PairedServerRow::DECLARED)?,
                versions(&PairedAttemptRow::DECLARED)?,
                versions(&PairedQuestionRow::DECLARED)?,
            ],
            ..Self::default()
        };
        let mut counter = RowCounter { reader, sizes };
        Rows::each_table(&mut counter)?;
        Ok(counter.sizes)
    }

    /// The sizes if the only new rows are heartbeats, supposing that no row was deleted. Counting
    /// would visit an index of the whole history.
    pub(super) fn with_new_heartbeats(
        &self,
        reader: &Reader<'_>,
    ) -> rusqlite::Result<Option<Self>> {
        let (mut sizes, mut has_heartbeats) = (self.clone(), false);
        for (&table, size) in &mut sizes.sizes {
            let sql = format!("SELECT max(rowid) FROM {table}");
            let last_rowid = reader.connection.query_one(&sql, [], |row| row.get(0))?;
            if last_rowid == size.last_rowid {
                continue;
            } else if table != MessageRow::NAME {
                return Ok(None);
            }
            let sql = format!(
                "SELECT count(*), coalesce(min(type IS 'heartbeat'), 0) FROM {} WHERE rowid > ?1",
                reader.view::<MessageRow>()
            );
            let earlier = [size.last_rowid.unwrap_or(i64::MIN)];
            let added: i64;
            (added, has_heartbeats) = reader
                .connection
                .query_one(&sql, earlier, |row| row.try_into())?;
            let count = size.count + added;
            *size = TableSize { count, last_rowid };
        }
        Ok(has_heartbeats.then_some(sizes))
    }

    pub(super) fn of(&self, table: &str) -> TableSize {
        self.sizes.get(table).copied().unwrap_or_default()
    }

    /// Whether all that differs from an earlier moment can be followed row by row.
    pub(super) fn can_follow(&self, earlier: &Self) -> bool {
        !self.lacks_rowids && self.small_tables == earlier.small_tables
    }
}

struct RowCounter<'a> {
    reader: &'a Reader<'a>,
    sizes: TableSizes,
}

impl TableVisitor for RowCounter<'_> {
    fn visit<T: RunTable>(&mut self) -> rusqlite::Result<()> {
        if self.reader.schema.can_read::<T>() {
            self.count(T::NAME)?;
        }
        Ok(())
    }
}

impl RowCounter<'_> {
    fn count(&mut self, table: &'static str) -> rusqlite::Result<()> {
        if !self.reader.schema.has_column(table, "rowid") {
            self.sizes.lacks_rowids = true;
            return Ok(());
        }
        // SQLite has a shortcut for each of these aggregates, but only when it stands alone.
        let sql =
            format!("SELECT (SELECT count(*) FROM {table}), (SELECT max(rowid) FROM {table})");
        let (count, last_rowid) = self
            .reader
            .connection
            .query_one(&sql, [], |row| row.try_into())?;
        self.sizes
            .sizes
            .insert(table, TableSize { count, last_rowid });
        Ok(())
    }
}
