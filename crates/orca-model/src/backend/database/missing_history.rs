//! Evidence that rows were deleted. Orca leaves no marker, so nothing is claimed without some.

use std::cell::OnceCell;

use rusqlite::OptionalExtension;

use crate::data::{Notice, NoticeKind};
use crate::orca::read::{Extent, Reader};
use crate::orca::records::{Feature, MessageRow, TaskRow};

/// How far into the messages to look for the oldest that names a task.
pub(super) const OLDEST_MESSAGES: i64 = 200;

pub(super) fn notice(reader: &Reader<'_>) -> rusqlite::Result<Option<Notice>> {
    if !reader.schema.can_read::<MessageRow>() {
        return Ok(None);
    }
    // The versions that record presence are the ones that delete settled Runs.
    let prunes = reader.schema.has(Feature::Presence);
    let text = match (lost_messages(reader)?, lost_tasks(reader)?) {
        (false, false) => return Ok(None),
        (_, true) => {
            "The oldest messages name tasks that no longer exist, which looks like a reset."
        }
        (true, false) if prunes => {
            "Some earlier messages are gone. This Orca may delete a Run a day after it settles; a reset looks the same."
        }
        (true, false) => "The earliest messages are gone, which looks like a reset.",
    };
    Ok(Some(Notice::new(NoticeKind::MissingHistory, text)))
}

/// Sequence numbers start at 1 and are never reused.
fn lost_messages(reader: &Reader<'_>) -> rusqlite::Result<bool> {
    let connection = reader.connection;
    let first: Option<i64> =
        connection.query_one("SELECT min(rowid) FROM messages", [], |row| row.get(0))?;
    if first.is_some() || !connection.table_exists(None, "sqlite_sequence")? {
        return Ok(first > Some(1));
    }
    let issued = "SELECT 1 FROM sqlite_sequence WHERE name = 'messages' AND seq > 0";
    Ok(connection
        .query_row(issued, [], |_| Ok(()))
        .optional()?
        .is_some())
}

/// A reset deletes every task, so the oldest report or heartbeat is older than any that remains.
fn lost_tasks(reader: &Reader<'_>) -> rusqlite::Result<bool> {
    let oldest =
        "type IN ('heartbeat', 'worker_done') AND rowid < (SELECT min(rowid) FROM messages) + ?1
        AND rowid >= (SELECT min(rowid) FROM messages) ORDER BY rowid";
    let first = OnceCell::new();
    reader.each_except(
        Extent::Brief,
        oldest,
        &[&OLDEST_MESSAGES],
        |_| first.get().is_some(),
        |message: MessageRow| {
            if let (None, Some(task_id)) = (message.rejection(), &message.payload.task_id) {
                first.get_or_init(|| (task_id.clone(), message.created_at));
            }
        },
    )?;
    let Some((task_id, sent_at)) = first.get() else {
        return Ok(false);
    };
    let named_or_first = "id = ?1 OR rowid = (SELECT min(rowid) FROM tasks)";
    let tasks = reader.select::<TaskRow>(Extent::Brief, named_or_first, &[&task_id.as_str()])?;
    Ok(tasks
        .iter()
        .all(|task| task.id != *task_id && task.created_at >= *sent_at))
}
