//! Counting repeated heartbeats instead of holding them.
//!
//! Most messages are heartbeats, and most of those differ from the one before only in their time.
//! Of such a series, nothing but the first, the last and the number is ever shown or judged.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use foldhash::HashMap;
use rusqlite::functions::{Context, FunctionFlags};

use super::query::{Extent, Reader};
use crate::records::MessageRow;

/// A condition that holds for every message but the heartbeats that it sets aside. One that is
/// unread may still be waited for, and so is kept.
pub(super) const NOT_SET_ASIDE: &str = "CASE
    WHEN type = 'heartbeat' AND read = 1 AND octet_length(body) = 0 AND thread_id IS NULL
    THEN set_aside(rowid, run_id, from_handle, to_handle, sender_pane_key, payload) ELSE 1 END";

/// A byte that UTF-8 does not use.
const NEVER_IN_TEXT: u8 = 0xff;

/// The rowids of the heartbeats that were set aside, by what they have in common.
#[derive(Clone, Default)]
pub(super) struct Series(Arc<Mutex<Rowids>>);

type Rowids = HashMap<Vec<u8>, Vec<i64>>;

impl Series {
    /// Collects what [`NOT_SET_ASIDE`] leaves out of this reader's next query.
    pub(super) fn collect(reader: &Reader<'_>) -> rusqlite::Result<Self> {
        let series = Self::default();
        let shared = series.clone();
        let set_aside = move |call: &mut Context<'_>| {
            let likeness = [1, 2, 3, 4, 5]
                .map(|index| call.get_raw(index).as_bytes().unwrap_or_default())
                .join(&NEVER_IN_TEXT);
            shared
                .lock()
                .entry(likeness)
                .or_default()
                .push(call.get(0)?);
            Ok(false)
        };
        let flags = FunctionFlags::SQLITE_UTF8;
        (reader.connection).create_scalar_function("set_aside", 6, flags, set_aside)?;
        Ok(series)
    }

    fn lock(&self) -> MutexGuard<'_, Rowids> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The ends of each series, of which the first counts those between. A series that names no
    /// attempt of its run is given whole, because the time of each row then decides what it is about.
    pub(super) fn ends(
        self,
        reader: &Reader<'_>,
        names_its_attempt: impl Fn(&MessageRow) -> bool,
    ) -> rusqlite::Result<Vec<Arc<MessageRow>>> {
        let mut series = std::mem::take(&mut *self.lock());
        series
            .values_mut()
            .for_each(|rowids| rowids.sort_unstable());
        let followers: HashMap<i64, &[i64]> = series
            .values()
            .filter_map(|rowids| rowids.split_first())
            .map(|(first, followers)| (*first, followers))
            .collect();
        let firsts = Vec::from_iter(followers.keys().copied());
        let mut rows: Vec<Arc<MessageRow>> = reader.by_rowid(Extent::Brief, &firsts)?;

        let mut others = Vec::new();
        for first in &mut rows {
            let followers = followers.get(&first.rowid).copied().unwrap_or_default();
            match followers.split_last() {
                Some((last, between))
                    if first.rejection().is_none() && names_its_attempt(first) =>
                {
                    Arc::make_mut(first).repeats = between.len();
                    others.push(*last);
                }
                _ => others.extend(followers),
            }
        }
        rows.extend(reader.by_rowid(Extent::Brief, &others)?);
        Ok(rows)
    }
}
