//! OpenCode. Every session is in one SQLite database, which can be many gigabytes.
//!
//! It is opened like Orca's, and only the tables of sessions, messages and parts are read: others
//! hold credentials. A session is read by its index, from the first message that was not final the
//! last time. Version 1 keeps a message's parts in a table of their own and orders messages by
//! time; version 2 keeps them in the message, and numbers the messages.

mod messages;

use std::io;
use std::path::{Path, PathBuf};

use rusqlite::{Connection, OptionalExtension, params};

use self::messages::Message;
use super::event::{AgentEvent, Record, SessionOrigin};
use super::program::{Cursor, Habits, ListedSession, Program, Transcript, Visit, WantedDetail};
use crate::data::Error;
use crate::system::files::{self, Stamp, Watched};
use crate::system::text::redact;
use crate::system::{Environment, sqlite};

/// How many messages are read in one transaction, so that OpenCode's checkpoints never wait long.
const BATCH: usize = 200;

/// About how much of a transcript one message stands for.
const MESSAGE_BYTES: u64 = 4 << 10;

/// A session's own row is written when a step begins or ends, and its messages in between. Those
/// are looked at only for the sessions that were used within this time of the newest.
const IN_USE_MS: i64 = 24 * 3_600_000;

/// The queries of one version. Each about a session takes its id.
struct Queries {
    sessions: &'static str,
    /// Each session's id, and when its row last changed.
    list: &'static str,
    last_change: &'static str,
    /// The position, id, type and data of the messages from a position on.
    messages: &'static str,
    /// The position of the message that has so many after it.
    from_end: &'static str,
    parts: Option<&'static str>,
}

/// Version 2 copies version 1's sessions under the same ids, and version 1 may go on with them
/// afterwards. So a session is read from wherever it changed last.
const SCHEMAS: [Queries; 2] = [
    Queries {
        sessions: "session_v2",
        list: "SELECT id, max(time_updated, ifnull(time_busy, 0), ifnull(time_idle, 0)) FROM session_v2",
        last_change: "SELECT time_updated FROM session_message WHERE session_id = ?1 ORDER BY seq DESC LIMIT 1",
        messages: "SELECT seq, id, type, data FROM session_message WHERE session_id = ?1 AND seq >= ?2 ORDER BY seq",
        from_end: "SELECT seq FROM session_message WHERE session_id = ?1 ORDER BY seq DESC LIMIT 1 OFFSET ?2",
        parts: None,
    },
    Queries {
        sessions: "session",
        list: "SELECT id, time_updated FROM session",
        last_change: "SELECT max(time_updated, ifnull((SELECT max(time_updated) FROM part WHERE message_id = message.id), 0)) \
            FROM message WHERE session_id = ?1 ORDER BY time_created DESC, id DESC LIMIT 1",
        messages: "SELECT time_created, id, NULL, data FROM message WHERE session_id = ?1 AND time_created >= ?2 ORDER BY time_created, id",
        from_end: "SELECT time_created FROM message WHERE session_id = ?1 ORDER BY time_created DESC LIMIT 1 OFFSET ?2",
        parts: Some("SELECT data FROM part WHERE message_id = ?1 ORDER BY id"),
    },
];

pub(super) struct OpenCode;

impl Program for OpenCode {
    fn name(&self) -> &'static str {
        "opencode"
    }

    /// A home is its folder or, where a variable names one, a database.
    fn homes(&self, environment: &Environment, _orca_data: &Path) -> Vec<PathBuf> {
        let data = environment.path_variable("XDG_DATA_HOME");
        let folder = data
            .or(environment.in_home(".local/share"))
            .map(|data| data.join("opencode"));
        let named = environment.path_variable("OPENCODE_DB");
        let named = named.map(|name| folder.clone().unwrap_or_default().join(name));
        named.into_iter().chain(folder).collect()
    }

    fn list(&self, home: &Path, watched: &mut Watched) -> io::Result<Vec<ListedSession>> {
        let databases = if home.is_file() {
            vec![home.to_owned()]
        } else {
            let is_database = |name: &str| name.starts_with("opencode") && name.ends_with(".db");
            let found = watched.list_folder(home, 0, is_database)?.into_iter();
            found.map(|(path, _)| path).collect()
        };
        let mut listed = Vec::new();
        for path in databases {
            for suffix in ["", "-wal"] {
                watched.add(&path.with_file_name(format!("{}{suffix}", files::name(&path))));
            }
            let sessions = query(&path, sessions)?.into_iter();
            listed.extend(sessions.map(|(id, changed_ms)| {
                let modified_ns = changed_ms.saturating_mul(1_000_000);
                (
                    id,
                    path.clone(),
                    Stamp {
                        len: 0,
                        modified_ns,
                    },
                )
            }));
        }
        Ok(listed)
    }

    /// The listing follows every commit, and nothing cheaper tells one session's from another's.
    fn stamp(&self, transcript: &Transcript) -> Option<Stamp> {
        Some(transcript.stamp)
    }

    fn read(
        &self,
        transcript: &Transcript,
        cursor: &mut Cursor,
        _wanted: WantedDetail,
        visit: &mut Visit<'_>,
    ) -> io::Result<()> {
        loop {
            let from = i64::try_from(cursor.position).unwrap_or(i64::MAX);
            let batch = query(&transcript.path, |db| batch(db, &transcript.id, from))?;
            let Some((session, messages, is_last)) = batch else {
                return Err(io::ErrorKind::NotFound.into());
            };
            // Positions mean something else in the other version's tables.
            let read_from =
                std::mem::replace(&mut cursor.memory, session.schema.sessions.to_owned());
            if !read_from.is_empty() && read_from != cursor.memory {
                return Err(io::ErrorKind::InvalidInput.into());
            }
            let mut origin = Record {
                position: cursor.position,
                events: vec![AgentEvent::SessionOrigin(session.origin)],
                ..Record::default()
            };
            let _ = visit(&mut origin, &[]);

            let open = first_open(&messages).filter(|_| is_last);
            for message in &messages {
                let is_provisional = open.is_some_and(|open| message.position >= open);
                for (mut record, output) in message.records(session.created_ms) {
                    record.is_provisional = is_provisional;
                    if visit(&mut record, output.as_bytes()).is_break() {
                        return Ok(());
                    }
                }
                if !is_provisional {
                    cursor.position = message.position + 1;
                }
            }
            if is_last {
                return Ok(());
            }
        }
    }

    fn position_before_end(&self, transcript: &Transcript, bytes: u64) -> u64 {
        let later = i64::try_from(bytes / MESSAGE_BYTES).unwrap_or(i64::MAX);
        let position = query(&transcript.path, |db| {
            let Some(session) = session(db, &transcript.id)? else {
                return Ok(None);
            };
            let from_end = session.schema.from_end;
            db.query_one(from_end, params![transcript.id, later], |row| {
                row.get::<_, i64>(0)
            })
            .optional()
        });
        position.ok().flatten().map_or(0, i64::unsigned_abs)
    }

    fn title(&self, transcript: &Transcript) -> Option<String> {
        let title = query(&transcript.path, |db| session(db, &transcript.id))
            .ok()??
            .title?;
        // This stands until the model has written one.
        (!title.starts_with("New session - ")).then_some(title)
    }

    fn resume(&self, id: &str) -> Vec<String> {
        ["opencode", "--session", id].map(str::to_owned).into()
    }

    fn habits(&self) -> Habits {
        Habits {
            hides_prompts: true,
            lists_subagents: true,
            ..Habits::default()
        }
    }
}

/// The position from which messages may still be written to: the last step until it is complete, or
/// else a prompt whose parts may be on their way. A step that a kill cut short stays as it is.
fn first_open(messages: &[Message]) -> Option<u64> {
    let last_step = messages.iter().rfind(|message| message.is_step());
    let mut candidates = last_step.into_iter().chain(messages.last());
    Some(candidates.find(|message| !message.is_complete())?.position)
}

fn query<T>(path: &Path, read: impl Fn(&Connection) -> rusqlite::Result<T>) -> io::Result<T> {
    let outcome = sqlite::locate(path).and_then(|path| {
        sqlite::read(&path, |db| {
            read(db).map_err(|error| Error::from_sqlite(&path, error))
        })
    });
    Ok(outcome.map_err(io::Error::other)?.0)
}

fn schemas(db: &Connection) -> rusqlite::Result<Vec<&'static Queries>> {
    let mut found = Vec::new();
    for schema in &SCHEMAS {
        if db.table_exists(None, schema.sessions)? {
            found.push(schema);
        }
    }
    Ok(found)
}

/// Each session's id, and when it last changed. One that an upgrade copied is given once.
fn sessions(db: &Connection) -> rusqlite::Result<Vec<(String, i64)>> {
    let mut all = foldhash::HashMap::default();
    // A database with neither table is not understood, and the query says so.
    let found = Some(schemas(db)?).filter(|found| !found.is_empty());
    for schema in found.unwrap_or(vec![&SCHEMAS[0]]) {
        let mut statement = db.prepare(schema.list)?;
        let rows = statement.query_map([], |row| Ok((row.get(0)?, row.get(1)?)))?;
        let sessions: Vec<(String, i64)> = rows.flatten().collect();
        let newest = sessions
            .iter()
            .map(|(_, changed)| *changed)
            .max()
            .unwrap_or(0);

        let mut last_change = db.prepare(schema.last_change)?;
        for (id, mut changed) in sessions {
            if newest.saturating_sub(changed) < IN_USE_MS {
                let of_message = last_change.query_one([&id], |row| row.get(0)).optional()?;
                changed = changed.max(of_message.unwrap_or(0));
            }
            let known = all.entry(id).or_insert(changed);
            *known = changed.max(*known);
        }
    }
    Ok(all.into_iter().collect())
}

struct SessionRow {
    schema: &'static Queries,
    origin: SessionOrigin,
    title: Option<String>,
    created_ms: i64,
    updated_ms: i64,
}

fn session(db: &Connection, id: &str) -> rusqlite::Result<Option<SessionRow>> {
    let mut latest: Option<SessionRow> = None;
    for schema in schemas(db)? {
        let (columns, table) = (
            "directory, parent_id, title, time_created, time_updated",
            schema.sessions,
        );
        let sql = format!("SELECT {columns} FROM {table} WHERE id = ?1");
        let found = db.query_one(&sql, [id], |row| {
            let text = |column| Some(redact(row.get_ref(column).ok()?.as_str().ok()?).into_owned());
            let origin = SessionOrigin {
                cwd: text(0),
                parent: text(1),
                is_subagent: text(1).is_some(),
                is_counted_by_parent: false,
            };
            Ok(SessionRow {
                schema,
                origin,
                title: text(2),
                created_ms: row.get(3).unwrap_or(0),
                updated_ms: row.get(4).unwrap_or(0),
            })
        });
        let is_later = |found: &SessionRow| {
            latest
                .as_ref()
                .is_none_or(|known| known.updated_ms < found.updated_ms)
        };
        latest = found.optional()?.filter(is_later).or(latest);
    }
    Ok(latest)
}

/// A session's row, its next messages, and whether those are its last.
fn batch(
    db: &Connection,
    id: &str,
    from: i64,
) -> rusqlite::Result<Option<(SessionRow, Vec<Message>, bool)>> {
    let Some(session) = session(db, id)? else {
        return Ok(None);
    };
    let text = |row: &rusqlite::Row<'_>, column| {
        let bytes = row
            .get_ref(column)
            .ok()
            .and_then(|cell| cell.as_bytes().ok());
        String::from_utf8_lossy(bytes.unwrap_or_default()).into_owned()
    };
    let mut parts = session
        .schema
        .parts
        .map(|sql| db.prepare(sql))
        .transpose()?;
    let mut statement = db.prepare(session.schema.messages)?;
    let mut rows = statement.query(params![id, from])?;

    let mut messages: Vec<Message> = Vec::new();
    while let Some(row) = rows.next()? {
        let position = row.get::<_, i64>(0).unwrap_or(from).unsigned_abs();
        // Messages that share a position must come together, since the cursor cannot part them.
        if messages.len() >= BATCH && messages.last().is_some_and(|last| last.position < position) {
            return Ok(Some((session, messages, false)));
        }
        let id = text(row, 1);
        let parts = parts.as_mut().map(|parts| {
            let rows = parts.query_map([&id], |row| Ok(text(row, 0)))?;
            rows.collect::<rusqlite::Result<Vec<_>>>()
        });
        messages.push(Message {
            position,
            id,
            kind: text(row, 2),
            data: text(row, 3),
            parts: parts.transpose()?,
        });
    }
    Ok(Some((session, messages, true)))
}
