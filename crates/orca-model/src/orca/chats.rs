//! Which of its program's sessions each of Orca's chats is.
//!
//! A chat is never in the hook status. Orca keeps a record of it in a database of its own, beside
//! the journal of what was said, which is not read.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use rusqlite::{Connection, OptionalExtension};

use crate::data::Error;
use crate::system::json::Json;
use crate::system::sqlite::{self, ChangeToken};

/// The later name comes last, so that its records win.
const DATABASES: [&str; 2] = ["agent-session-journal.db", "agent-session-domain.db"];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Chat {
    /// Its program, and the home that it runs with.
    pub(crate) home: Option<(String, PathBuf)>,
    /// The program's ids for it, oldest first.
    pub(crate) sessions: Vec<String>,
}

pub(crate) struct Chats {
    paths: [PathBuf; 2],
    /// What was asked for, and the state of the databases at the time.
    read: (BTreeSet<String>, [Option<ChangeToken>; 2]),
    pub(crate) known: HashMap<String, Chat>,
    /// Why a database that is there cannot be read.
    pub(crate) problem: Option<String>,
}

impl Chats {
    pub(crate) fn new(orca_data: &Path) -> Self {
        Self {
            paths: DATABASES.map(|name| orca_data.join(name)),
            read: Default::default(),
            known: HashMap::default(),
            problem: None,
        }
    }

    pub(crate) fn paths(&self) -> &[PathBuf] {
        &self.paths
    }

    /// Reads the records of these chats, by Orca's ids for them, unless nothing has changed.
    pub(crate) fn refresh(&mut self, ids: BTreeSet<String>) {
        let token = |path: &PathBuf| (!ids.is_empty()).then(|| sqlite::change_token(path).ok())?;
        let tokens = self.paths.each_ref().map(token);
        let wanted = (ids, tokens);
        if wanted == self.read && self.problem.is_none() {
            return;
        }
        self.problem = None;
        let stores = self.paths.iter().zip(&wanted.1);
        for (path, _) in stores.filter(|(_, token)| token.is_some()) {
            let read = |db: &Connection| {
                records(db, &wanted.0).map_err(|error| Error::from_sqlite(path, error))
            };
            match sqlite::read(path, read) {
                Ok((chats, _)) => self.known.extend(chats),
                Err(error) => self.problem = Some(error.to_string()),
            }
        }
        self.read = wanted;
    }
}

fn records(db: &Connection, ids: &BTreeSet<String>) -> rusqlite::Result<Vec<(String, Chat)>> {
    // The table has moved from one database to the other.
    if !db.table_exists(None, "agent_session_records")? {
        return Ok(Vec::new());
    }
    let mut statement =
        db.prepare("SELECT record_json FROM agent_session_records WHERE session_id = ?1")?;
    let mut chats = Vec::new();
    for id in ids {
        let record = statement
            .query_one([id], |row| row.get::<_, String>(0))
            .optional()?;
        chats.extend(record.map(|record| (id.clone(), chat(Json::new(&record)))));
    }
    Ok(chats)
}

fn chat(record: Json<'_>) -> Chat {
    let [program, home, chain] = record.fields(["provider", "accountHome", "providerHandleChain"]);
    let sessions = chain.items().filter_map(|link| {
        let [id, of_claude, of_codex] =
            link.get("handle")
                .fields(["nativeId", "sessionId", "threadId"]);
        id.or(of_claude).or(of_codex).name()
    });
    let home = home.get("path").text().map(PathBuf::from);
    Chat {
        home: program.name().zip(home),
        sessions: sessions.collect(),
    }
}
