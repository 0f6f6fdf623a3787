//! Orca's hook status: the latest report of the agent in each pane.
//!
//! It is a cache for Orca's own restarts, in `agent-hooks/last-status.db` or, in older versions,
//! `last-status.json`. The hook server's token is in the same folder, so nothing else there is
//! opened. The database is opened as the main one is, and never held: Orca does not wait for a lock.

mod entry;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rusqlite::Connection;

use self::entry::HookEntry;
use crate::agents::PaneReport;
use crate::data::order::Order;
use crate::data::{Error, PaneId, PaneKey, Timestamp};
use crate::system::files::{self, Stamp};
use crate::system::json::{Json, utf8};
use crate::system::running;
use crate::system::sqlite::{self, ChangeToken};

const FILE_NAME: &str = "last-status.json";
const DATABASE_NAME: &str = "last-status.db";

/// An entry takes about 1.5 KB.
const LARGEST_FILE: u64 = 16 << 20;

pub(crate) struct HookStatus {
    pub(crate) folder: PathBuf,
    /// Each store that was found, with the state that it was last read in.
    stores: Vec<(PathBuf, Option<Version>)>,
    /// What the last read that succeeded gave.
    saved: StoredEntries,
    /// Why what is there now cannot be read, as the path and a clause.
    pub(crate) problem: Option<String>,
}

#[derive(PartialEq)]
enum Version {
    File(Stamp),
    Database(ChangeToken),
}

#[derive(Default)]
struct StoredEntries {
    path: Option<PathBuf>,
    written_at: Option<Timestamp>,
    entries: BTreeMap<PaneId, HookEntry>,
}

impl HookStatus {
    /// Opens nothing yet.
    pub(crate) fn new(orca_data: &Path) -> Self {
        Self {
            folder: orca_data.join("agent-hooks"),
            stores: Vec::new(),
            saved: StoredEntries::default(),
            problem: None,
        }
    }

    /// Reads it again if it has changed, and says whether it had. A `sweep` also looks for a store
    /// in another place, tries again what failed, and looks up the processes.
    pub(crate) fn refresh(&mut self, sweep: bool) -> bool {
        let mut paths: Vec<_> = self.stores.iter().map(|(path, _)| path.clone()).collect();
        if sweep {
            // A development build keeps it one folder down.
            let found = files::list(&self.folder, 1, |name| {
                [FILE_NAME, DATABASE_NAME].contains(&name)
            });
            paths = found.into_iter().map(|(path, _)| path).collect();
            paths.sort();
        }
        let stores: Vec<_> = paths
            .into_iter()
            .map(|path| (path.clone(), version(&path)))
            .collect();
        let has_changed = stores != self.stores || sweep && self.problem.is_some();
        if has_changed {
            self.stores = stores;
            self.read();
        }
        if has_changed || sweep {
            for entry in self.saved.entries.values_mut() {
                entry.look_up_process();
            }
        }
        has_changed
    }

    /// A JSON file beside the database is from an older Orca that has run since, or was left over.
    fn read(&mut self) {
        let (mut readable, mut problem) = (Vec::new(), None);
        for (path, version) in &self.stores {
            let (entries, written_at) = match version {
                Some(Version::File(stamp)) => (read_file(path), Some(stamp.modified())),
                Some(Version::Database(token)) => (read_database(path), token.last_write()),
                None if path.exists() => (Err("it is empty or cannot be opened".to_owned()), None),
                None => continue,
            };
            match entries.and_then(understood) {
                Ok(entries) => readable.push(StoredEntries {
                    path: Some(path.clone()),
                    written_at,
                    entries,
                }),
                Err(cause) => problem = Some(format!("{}: {cause}", path.display())),
            }
        }
        let newest = readable
            .into_iter()
            .max_by_key(|saved| (saved.last_report_at(), saved.written_at));
        if newest.is_some() || problem.is_none() {
            self.saved = newest.unwrap_or_default();
        }
        self.problem = problem;
    }

    /// The store that was read.
    pub(crate) fn path(&self) -> Option<&Path> {
        self.saved.path.as_deref()
    }

    pub(crate) fn reports(&self) -> impl Iterator<Item = &PaneReport> {
        self.saved.entries.values().map(|entry| &entry.report)
    }

    /// When Orca last saved a report, if all that it has saved can be read.
    pub(crate) fn saved_at(&self) -> Option<Timestamp> {
        let written_at = self.saved.written_at.max(self.saved.last_report_at());
        written_at.filter(|_| self.problem.is_none() && !self.saved.entries.is_empty())
    }

    /// When this machine was restarted, if that can have left entries without their agents.
    pub(crate) fn rebooted_at(&self) -> Option<Timestamp> {
        running::rebooted_at(&self.folder)
    }
}

impl StoredEntries {
    fn last_report_at(&self) -> Option<Timestamp> {
        let entries = self.entries.values();
        entries.map(|entry| entry.report.received_at()).max()?
    }
}

fn version(path: &Path) -> Option<Version> {
    if files::name(path) == FILE_NAME {
        Stamp::of(path).map(Version::File)
    } else {
        sqlite::change_token(path).ok().map(Version::Database)
    }
}

/// Each entry's JSON by its pane key, and the JSON of the list of exits.
type Texts = (Vec<(String, String)>, String);

fn read_file(path: &Path) -> Result<Texts, String> {
    let bytes = files::read(path, LARGEST_FILE).map_err(|error| error.to_string())?;
    let text = utf8(&bytes);
    let [entries, exits] = Json::new(&text).fields(["entries", "agentExits"]);
    if !entries.is_object() {
        return Err("it is not JSON with an `entries` object".to_owned());
    }
    let entries = entries.members().into_iter();
    let entries = entries.map(|(pane, entry)| (pane, entry.raw().to_owned()));
    Ok((entries.collect(), exits.raw().to_owned()))
}

fn read_database(path: &Path) -> Result<Texts, String> {
    let rows = |db: &Connection| {
        // The other rows are commitments, which Orca's authority rests on.
        let sql =
            "SELECT key, value FROM rows WHERE substr(key, 1, 10) != 'commitment' ORDER BY seq";
        let text = |row: &rusqlite::Row<'_>, column| {
            let bytes = row.get_ref(column)?.as_bytes().unwrap_or_default();
            Ok::<_, rusqlite::Error>(utf8(bytes).into_owned())
        };
        let mut statement = db.prepare(sql)?;
        let rows = statement.query_map([], |row| Ok((text(row, 0)?, text(row, 1)?)))?;
        rows.collect::<rusqlite::Result<Vec<_>>>()
    };
    let read = sqlite::read(path, |db| {
        rows(db).map_err(|error| Error::from_sqlite(path, error))
    });
    let (rows, _) = read.map_err(|error| error.to_string())?;

    let (mut entries, mut exits, mut has_other_rows) = (Vec::new(), String::new(), false);
    for (key, value) in rows {
        match key.split_once('\0') {
            Some(("entry", pane)) => entries.push((pane.to_owned(), value)),
            Some(("exits", _)) => exits = value,
            _ => has_other_rows = true,
        }
    }
    if has_other_rows && entries.is_empty() {
        return Err("its rows are of no known kind".to_owned());
    }
    Ok((entries, exits))
}

fn understood((entries, exits): Texts) -> Result<BTreeMap<PaneId, HookEntry>, String> {
    let pane_of = |key: &str| PaneId::from(&PaneKey::from(key));
    let parse = |(key, text): &(String, String)| HookEntry::parse(pane_of(key), Json::new(text));
    let mut entries: Vec<_> = entries.iter().map(parse).collect();
    if !entries.is_empty() && entries.iter().all(|entry| entry.report.activity.is_err()) {
        return Err("none of its entries can be understood".to_owned());
    }
    // A pane that was moved is there under both of its tabs, and the later entry is the one to keep.
    entries.order_by(|entry| entry.report.received_at());
    let mut by_pane = BTreeMap::new();
    for entry in entries {
        by_pane.insert(entry.report.pane.clone(), entry);
    }
    for exit in Json::new(&exits).items() {
        let [at, panes, kind] = exit.fields(["at", "paneKeys", "agent"]);
        let Some(at) = at.epoch_millis() else {
            continue;
        };
        for key in panes.texts() {
            let of_exit = |pane: &PaneId| HookEntry::of_exit(pane.clone(), kind, at);
            let entry = by_pane.entry(pane_of(&key)).or_insert_with_key(of_exit);
            entry.record_exit(at);
        }
    }
    Ok(by_pane)
}
