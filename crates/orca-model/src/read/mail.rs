//! Reading the messages of some runs, and fetching few of them a second time.

use std::sync::Arc;

use foldhash::HashMap;
use rusqlite::params_from_iter;

use super::heartbeats::{NOT_SET_ASIDE, Series};
use super::query::{Extent, Reader};
use crate::records::MessageRow;
use crate::{AttemptId, RunId};

/// How many of the newest messages are always read again. Orca rewrites a message just after
/// inserting it, to reject it or to thread it, and no index shows that.
const UNSETTLED_MESSAGES: usize = 64;

/// What is taken to show that a message which was read before has not changed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Trust {
    /// Its run, recipient and read mark, which are all that Orca changes once it has settled.
    Stamps,
    Nothing,
}

/// What is known of some runs before their messages are read.
pub(super) struct Mailbag<'a> {
    pub(super) trust: Trust,
    /// Messages from an earlier read, by rowid.
    pub(super) known: HashMap<i64, &'a Arc<MessageRow>>,
    /// The run of each attempt whose repeated heartbeats need only be counted.
    pub(super) counted: HashMap<&'a AttemptId, &'a RunId>,
}

impl Mailbag<'_> {
    /// The messages that meet a condition, in the order they were sent.
    pub(super) fn read(
        &self,
        reader: &Reader<'_>,
        condition: &str,
        parameter: Option<&String>,
    ) -> rusqlite::Result<Vec<Arc<MessageRow>>> {
        let can_update = self.trust == Trust::Stamps
            && !self.known.is_empty()
            && reader.schema.can_read::<MessageRow>();
        let updated = can_update.then(|| self.update(reader, condition, parameter));
        let mut messages = match updated.transpose()?.flatten() {
            Some(messages) => messages,
            None => self.read_afresh(reader, condition, parameter)?,
        };
        messages.sort_by_cached_key(|message| message.rowid);
        Ok(messages)
    }

    /// A row that has not changed is shared with the earlier read, so that it is never held twice.
    fn read_afresh(
        &self,
        reader: &Reader<'_>,
        condition: &str,
        parameter: Option<&String>,
    ) -> rusqlite::Result<Vec<Arc<MessageRow>>> {
        let series = Series::collect(reader)?;
        // With nothing to count, whatever was set aside would only have to be fetched again.
        let kept = if self.counted.is_empty() {
            "1"
        } else {
            NOT_SET_ASIDE
        };
        let mut messages = Vec::with_capacity(self.known.len());
        reader.each(
            Extent::Brief,
            &format!("({condition}) AND {kept}"),
            params_from_iter(parameter),
            |message: MessageRow| {
                let known = self.known.get(&message.rowid).copied();
                let same = known.filter(|known| ***known == message).cloned();
                messages.push(same.unwrap_or_else(|| Arc::new(message)));
            },
        )?;
        messages.extend(series.ends(reader, |heartbeat| {
            let attempt = heartbeat.payload.attempt_id.as_ref();
            attempt.and_then(|id| self.counted.get(id)) == Some(&&heartbeat.run_id)
        })?);
        Ok(messages)
    }

    /// Orca changes a message's recipient and read mark at any later time. Both are in an index, so
    /// they are compared for every message, and only a row that differs is fetched. It gives nothing
    /// if the older rows that are not held no longer add up to the heartbeats that were counted.
    fn update(
        &self,
        reader: &Reader<'_>,
        condition: &str,
        parameter: Option<&String>,
    ) -> rusqlite::Result<Option<Vec<Arc<MessageRow>>>> {
        let view = reader.view::<MessageRow>();
        let sql = format!("SELECT rowid, read, run_id, to_handle FROM {view} WHERE {condition}");
        let mut statement = reader.connection.prepare(&sql)?;
        let mut stamps = statement.query(params_from_iter(parameter))?;
        let newest_known = self.known.keys().max().copied();
        let (mut unchanged, mut to_fetch, mut not_held) = (Vec::new(), Vec::new(), 0);
        while let Some(stamp) = stamps.next()? {
            let (rowid, read): (i64, Option<bool>) = (stamp.get(0)?, stamp.get(1).ok());
            let is = |index, text: &str| {
                let cell = stamp.get_ref(index);
                cell.is_ok_and(|cell| cell.as_bytes().unwrap_or_default() == text.as_bytes())
            };
            match self.known.get(&rowid).copied() {
                Some(it) if it.read == read && is(2, &it.run_id) && is(3, &it.to_handle) => {
                    unchanged.push((rowid, it));
                }
                None if read == Some(true) && Some(rowid) < newest_known => not_held += 1,
                _ => to_fetch.push(rowid),
            }
        }
        if not_held != unchanged.iter().map(|(_, it)| it.repeats).sum::<usize>() {
            return Ok(None);
        }
        unchanged.sort_by_key(|(rowid, _)| *rowid);
        let settled = unchanged.len().saturating_sub(UNSETTLED_MESSAGES);
        let unsettled = unchanged.extract_if(settled.., |(_, it)| it.repeats == 0);
        to_fetch.extend(unsettled.map(|(rowid, _)| rowid));
        let fetched = reader.by_rowid(Extent::Brief, &to_fetch)?;
        let kept = unchanged.into_iter().map(|(_, it)| Arc::clone(it));
        Ok(Some(kept.chain(fetched).collect()))
    }
}
