//! Reading a run's mail without the messages that only repeat others. Most mail is heartbeats, and
//! decoding them would be most of the cost of a long run.

use std::hash::BuildHasher;
use std::sync::Arc;

use foldhash::fast::FixedState;
use foldhash::{HashMap, HashSet};
use rusqlite::Row;
use rusqlite::types::ValueRef;

use crate::data::order::Order;
use crate::orca::read::{Extent, Reader, position_of};
use crate::orca::records::{AttemptRow, MessageRow, RowVersion};

/// The newest messages are all held, because Orca may still edit them. The boundary moves in steps
/// of this size, so that reading a run again seldom changes which rows it has.
const STEP: i64 = 256;

/// The messages that meet a condition. Of the old heartbeats that are alike and have been read, it
/// keeps the first and the last, which counts the others. No rule looks at those in between.
pub(super) fn counting_heartbeats(
    reader: &Reader<'_>,
    condition: &str,
    parameter: &str,
    attempts: &[Arc<AttemptRow>],
) -> rusqlite::Result<Vec<Arc<MessageRow>>> {
    let (mut messages, mut groups) = (Vec::new(), HashMap::<u64, Vec<i64>>::default());
    let (first_new, likeness) = (first_new_rowid(reader)?, heartbeat_likeness());
    let mut set_aside = |row: &Row<'_>| {
        let rowid = row.get(0).ok().filter(|rowid| *rowid < first_new)?;
        groups.entry(likeness(row)?).or_default().push(rowid);
        Some(())
    };
    reader.each_except(
        Extent::Whole,
        condition,
        &[&parameter],
        |row| set_aside(row).is_some(),
        |message: MessageRow| messages.push(Arc::new(message)),
    )?;

    let (mut ends, mut between) = (Vec::new(), HashMap::default());
    for rowids in groups.values_mut() {
        rowids.order_by(|rowid| *rowid);
        if let [first, middle @ .., last] = rowids.as_slice() {
            ends.extend([*first, *last]);
            between.insert(*last, middle);
        } else {
            ends.extend(rowids.iter());
        }
    }
    let attempts: HashSet<_> = attempts.iter().map(|attempt| &attempt.id).collect();
    let mut needed = Vec::new();
    for mut message in reader.by_rowid::<MessageRow>(Extent::Whole, &ends)? {
        let others = between.remove(&message.rowid).unwrap_or_default();
        // Each rejection is evidence. Without a known attempt, each is placed by its own time.
        let attempt = message.payload.attempt_id.as_ref();
        if message.rejection().is_none() && attempt.is_some_and(|id| attempts.contains(id)) {
            Arc::make_mut(&mut message).repeats = others.len() as u32;
        } else {
            needed.extend(others);
        }
        messages.push(message);
    }
    messages.extend(reader.by_rowid(Extent::Whole, &needed)?);
    messages.order_by(|message| message.rowid);
    Ok(messages)
}

fn first_new_rowid(reader: &Reader<'_>) -> rusqlite::Result<i64> {
    let sql = format!("SELECT max(rowid) FROM {}", reader.view::<MessageRow>());
    let mut statement = reader.connection.prepare_cached(&sql)?;
    let last: Option<i64> = statement.query_one([], |row| row.get(0))?;
    Ok((last.unwrap_or_default() / STEP - 1).saturating_mul(STEP))
}

/// Makes a function that gives equal numbers to heartbeats which differ only in their id and time,
/// and none to a message that is unread, on a thread or of another type.
fn heartbeat_likeness() -> impl Fn(&Row<'_>) -> Option<u64> {
    let required = [
        ("type", ValueRef::Text(b"heartbeat")),
        ("read", ValueRef::Integer(1)),
        ("thread_id", ValueRef::Null),
    ];
    let required = required.map(|(name, value)| (position_of::<MessageRow>(name), value));
    let compared = ["from_handle", "to_handle", "sender_pane_key", "payload"];
    let compared = compared.map(position_of::<MessageRow>);
    move |row| {
        let cell = |position: Option<usize>| row.get_ref(position?).ok();
        if !required
            .iter()
            .all(|&(position, value)| cell(position) == Some(value))
        {
            return None;
        }
        let mut hash = RowVersion::new();
        for position in compared {
            hash.add(cell(position)?);
        }
        Some(hash.finish())
    }
}

/// The messages that meet a condition. Of each sender's heartbeats and status messages that have
/// been read, it keeps only the last.
pub(super) fn in_brief(
    reader: &Reader<'_>,
    condition: &str,
    parameter: &str,
) -> rusqlite::Result<Vec<Arc<MessageRow>>> {
    let mut statement = reader.connection.prepare_cached(&format!(
        "SELECT rowid, iif(type IN ('heartbeat', 'status') AND thread_id IS NULL AND read = 1,
            CAST(type || from_handle || coalesce(payload, '') AS BLOB), NULL)
        FROM {} WHERE {condition}",
        reader.view::<MessageRow>()
    ))?;
    let mut rows = statement.query([parameter])?;
    let (mut rowids, mut last_of_kind) = (Vec::new(), HashMap::default());
    while let Some(row) = rows.next()? {
        let rowid: i64 = row.get(0)?;
        match row.get_ref(1)?.as_blob() {
            Ok(kind) => {
                let last = last_of_kind.entry(FixedState::default().hash_one(kind));
                last.and_modify(|latest| *latest = rowid.max(*latest))
                    .or_insert(rowid);
            }
            Err(_) => rowids.push(rowid),
        }
    }
    rowids.extend(last_of_kind.into_values());
    reader.by_rowid(Extent::Whole, &rowids)
}
