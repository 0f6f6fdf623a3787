//! What a database's columns can supply. They are the fact; its version number is only a claim.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use rusqlite::Connection;

use crate::data::{Notice, NoticeKind};
use crate::orca::records::*;
use crate::system::text::series;

/// The newest schema version that is known. There is a sample of 51, to which 52 adds an index and
/// 53 only marks mail as read.
const VERIFIED: i64 = 53;

/// The declaration of every table that is read.
const DECLARED: &[Declared] = &[
    RunRow::DECLARED,
    AdoptionRow::DECLARED,
    CoordinatorRow::DECLARED,
    TaskRow::DECLARED,
    AttemptRow::DECLARED,
    GateRow::DECLARED,
    ThreadRow::DECLARED,
    PairedServerRow::DECLARED,
    PairedAttemptRow::DECLARED,
    PairedQuestionRow::DECLARED,
    WorkerRow::DECLARED,
    TerminalRow::DECLARED,
    OutputRow::DECLARED,
    FederationRow::DECLARED,
    PresenceRow::DECLARED,
    MessageRow::DECLARED,
    DeliveryRow::DECLARED,
    RelayRow::DECLARED,
    HostedWorkerRow::DECLARED,
    HostedQuestionRow::DECLARED,
    HostedRelayRow::DECLARED,
];

#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Schema {
    pub(crate) version: i64,
    pub(crate) features: Arc<Features>,
    /// The columns of each declared table that exists, with `rowid` if it has one.
    tables: HashMap<&'static str, HashSet<String>>,
    views: HashMap<&'static str, String>,
}

impl Schema {
    pub(crate) fn inspect(connection: &Connection) -> rusqlite::Result<Self> {
        let mut schema = Self {
            version: connection.pragma_query_value(None, "user_version", |row| row.get(0))?,
            ..Self::default()
        };
        let mut names = connection.prepare("SELECT lower(name) FROM pragma_table_xinfo(?1)")?;
        for table in DECLARED {
            let names = names.query_map([table.name], |row| {
                Ok(String::from_utf8_lossy(row.get_ref(0)?.as_bytes()?).into_owned())
            })?;
            let mut columns = names.collect::<Result<HashSet<_>, _>>()?;
            if columns.is_empty() {
                continue;
            }
            // A view, or a table declared without one, has no rowid.
            let of_rowid = format!("SELECT rowid FROM {}", table.name);
            if connection.prepare(&of_rowid).is_ok() {
                columns.insert("rowid".to_owned());
            }
            schema.views.insert(table.name, view_of(table, &columns));
            schema.tables.insert(table.name, columns);
        }
        let features = Feature::ALL.iter().copied();
        let available = features.filter(|feature| schema.lacked_by(*feature).is_empty());
        schema.features = Arc::new(available.collect());
        Ok(schema)
    }

    /// The tables or columns that a feature needs, and that do not exist.
    fn lacked_by(&self, feature: Feature) -> BTreeSet<String> {
        let mut lacked = BTreeSet::new();
        for table in DECLARED {
            for column in table
                .columns
                .iter()
                .filter(|column| column.feature == feature)
            {
                let key = self.missing(table.name, table.keys);
                lacked.extend(key.or_else(|| self.missing(table.name, &[column.name])));
            }
        }
        lacked
    }

    /// The table, or the first of these columns, that does not exist.
    fn missing(&self, table: &str, names: &[&str]) -> Option<String> {
        let Some(columns) = self.tables.get(table) else {
            return Some(format!("table {table}"));
        };
        let name = names.iter().find(|name| !columns.contains(**name))?;
        Some(format!("{table}.{name}"))
    }

    pub(crate) fn has(&self, feature: Feature) -> bool {
        self.features.contains(&feature)
    }

    pub(crate) fn has_column(&self, table: &str, column: &str) -> bool {
        self.tables
            .get(table)
            .is_some_and(|columns| columns.contains(column))
    }

    /// A table as it is declared, with NULL for each column that this file lacks. SQLite flattens
    /// the subquery, so indexes still apply.
    pub(crate) fn view<'a>(&'a self, table: &'a str) -> &'a str {
        self.views.get(table).map_or(table, String::as_str)
    }

    pub(crate) fn can_read<T: OrcaTable>(&self) -> bool {
        self.has_keys_of(&T::DECLARED)
    }

    pub(super) fn has_keys_of(&self, table: &Declared) -> bool {
        self.missing(table.name, table.keys).is_none()
    }

    /// What keeps the tasks from being read, which is the only thing that is fatal.
    pub(crate) fn fatal_lack(&self) -> Option<String> {
        if !self.has_column(TaskRow::NAME, "rowid") {
            return Some("`tasks` table".to_owned());
        }
        let column = self.missing(TaskRow::NAME, TaskRow::KEYS)?;
        Some(format!("`{column}` column"))
    }

    pub(crate) fn notices(&self) -> Vec<Notice> {
        let version = self.version;
        let mut notices = Vec::new();
        if version > VERIFIED {
            let text = format!(
                "Schema {version} is newer than {VERIFIED}, the newest that this orca-viz was \
                 verified against. What Orca has added since is not shown."
            );
            notices.push(Notice::new(NoticeKind::NewerSchema, text));
        }
        let mut too_new = Vec::new();
        let mut lost: BTreeMap<String, Vec<&str>> = BTreeMap::new();
        for feature in Feature::ALL.iter().filter(|feature| !self.has(**feature)) {
            if feature.since() > version {
                too_new.push(*feature);
            } else {
                let lacks = Vec::from_iter(self.lacked_by(*feature)).join(", ");
                lost.entry(lacks).or_default().push(feature.label());
            }
        }
        notices.extend(lost.into_iter().map(|(lacks, features)| {
            let features = features.join(", ");
            let text = format!("Schema {version} should have {lacks}, but this file does not. Not available: {features}.");
            Notice::new(NoticeKind::MissingColumn, text)
        }));
        if too_new.iter().any(|feature| feature.is_notable()) {
            too_new.retain(|feature| feature.is_notable());
        }
        if !too_new.is_empty() {
            let too_new: Vec<_> = too_new.into_iter().map(Feature::label).collect();
            let text = format!(
                "Schema {version} is from an older Orca, which does not record {}.",
                series(&too_new, "or")
            );
            notices.push(Notice::new(NoticeKind::OlderSchema, text));
        }
        notices
    }
}

fn view_of(table: &Declared, existing: &HashSet<String>) -> String {
    let names = table.columns.iter().map(|column| column.name);
    let columns = ["rowid"].into_iter().chain(names).map(|name| {
        let value = if existing.contains(name) {
            name
        } else {
            "NULL"
        };
        format!("{value} AS {name}")
    });
    let columns: Vec<_> = columns.collect();
    format!("(SELECT {} FROM {})", columns.join(", "), table.name)
}
