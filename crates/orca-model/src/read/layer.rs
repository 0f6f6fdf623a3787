//! Reading the tables of one depth for some of the runs.

use std::sync::Arc;

use foldhash::HashMap;
use rusqlite::params_from_iter;

use super::query::{Extent, IN_LIST, Reader};
use crate::records::*;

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

pub(super) struct Layer<'a> {
    pub(super) reader: &'a Reader<'a>,
    /// The `run_id`s to read, as a JSON array. Without it, every row is read.
    pub(super) run_ids: Option<String>,
    /// The attempts of those runs, likewise.
    pub(super) attempt_ids: String,
    pub(super) includes_loose: bool,
    pub(super) trust: Trust,
    /// Messages from an earlier read, by rowid.
    pub(super) known: HashMap<i64, &'a Arc<MessageRow>>,
}

impl Layer<'_> {
    pub(super) fn read(&self, depth: Depth) -> rusqlite::Result<Rows> {
        let mut rows = Rows::read(depth, self)?;
        if depth == Depth::Index {
            self.fold_in_paired_work(&mut rows)?;
        }
        Ok(rows)
    }

    fn fold_in_paired_work(&self, rows: &mut Rows) -> rusqlite::Result<()> {
        let servers = self.reader.all::<PairedServerRow>()?;
        for paired in self.rows::<PairedAttemptRow>()? {
            let server = servers
                .iter()
                .find(|it| it.conversation_id == paired.conversation_id);
            let later = |other: &Arc<AttemptRow>| {
                other.task_id == paired.task_id && other.began_at() > paired.created_at
            };
            let position = rows
                .attempts
                .iter()
                .position(later)
                .unwrap_or(rows.attempts.len());
            rows.attempts.insert(
                position,
                Arc::new(paired.to_attempt(server.map(Arc::as_ref))),
            );
        }
        let questions = self.rows::<PairedQuestionRow>()?;
        rows.question_threads
            .extend(questions.iter().map(|it| Arc::new(it.to_thread())));
        Ok(())
    }

    fn every_message(&self) -> rusqlite::Result<Vec<Arc<MessageRow>>> {
        let (condition, parameter) = self.condition::<MessageRow>();
        let mut messages = Vec::with_capacity(self.known.len());
        self.reader.each(
            Extent::Brief,
            &condition,
            params_from_iter(parameter),
            |message: MessageRow| {
                let same = self
                    .known
                    .get(&message.rowid)
                    .filter(|known| ****known == message);
                messages.push(same.map_or_else(|| Arc::new(message), |same| Arc::clone(same)));
            },
        )?;
        messages.sort_by_key(|message| message.rowid);
        Ok(messages)
    }

    /// The condition that picks a table's rows, and its parameter.
    fn condition<T: Owned>(&self) -> (String, Option<&String>) {
        let column = T::OWNER_COLUMN;
        match (T::OWNER, &self.run_ids) {
            (Owner::Elsewhere, _) => (u8::from(self.includes_loose).to_string(), None),
            (Owner::Attempt, _) => (format!("{column} {IN_LIST}"), Some(&self.attempt_ids)),
            (Owner::Run | Owner::Task, None) => ("1".to_owned(), None),
            (Owner::Run, Some(ids)) => (format!("{column} {IN_LIST}"), Some(ids)),
            (Owner::Task, Some(ids)) => (
                format!("{column} IN (SELECT id FROM tasks WHERE run_id {IN_LIST})"),
                Some(ids),
            ),
        }
    }
}

impl RowSource for Layer<'_> {
    fn rows<T: Owned>(&self) -> rusqlite::Result<Vec<Arc<T>>> {
        let (condition, parameter) = self.condition::<T>();
        self.reader
            .select(Extent::Brief, &condition, params_from_iter(parameter))
    }

    /// Orca changes a message's recipient and read mark at any later time. Both are in an index, so
    /// they are compared for every message, and only a row that differs is fetched.
    fn messages(&self) -> rusqlite::Result<Vec<Arc<MessageRow>>> {
        if self.known.is_empty() || !self.reader.schema.can_read::<MessageRow>() {
            return self.rows();
        }
        if self.trust == Trust::Nothing {
            return self.every_message();
        }
        let (view, (condition, parameter)) = (
            self.reader.view::<MessageRow>(),
            self.condition::<MessageRow>(),
        );
        let sql = format!("SELECT rowid, run_id, to_handle, read FROM {view} WHERE {condition}");
        let mut statement = self.reader.connection.prepare(&sql)?;
        let mut stamps = statement.query(params_from_iter(parameter))?;
        let (mut messages, mut to_fetch) = (Vec::with_capacity(self.known.len()), Vec::new());
        while let Some(stamp) = stamps.next()? {
            let rowid = stamp.get(0)?;
            let text = |index| {
                Ok::<_, rusqlite::Error>(stamp.get_ref(index)?.as_bytes().unwrap_or_default())
            };
            let stamp = (text(1)?, text(2)?, stamp.get(3).ok());
            match self.known.get(&rowid) {
                Some(known)
                    if stamp
                        == (
                            known.run_id.as_bytes(),
                            known.to_handle.as_bytes(),
                            known.read,
                        ) =>
                {
                    messages.push(Arc::clone(known));
                }
                _ => to_fetch.push(rowid),
            }
        }
        messages.sort_by_key(|message| message.rowid);
        let unsettled = messages.split_off(messages.len().saturating_sub(UNSETTLED_MESSAGES));
        to_fetch.extend(unsettled.iter().map(|message| message.rowid));
        messages.extend(self.reader.by_rowid(Extent::Brief, &to_fetch)?);
        messages.sort_by_key(|message| message.rowid);
        Ok(messages)
    }
}

/// Adds the long texts to a run that has its mail, or lets them go again.
pub(super) fn set_texts(
    reader: &Reader<'_>,
    run: &mut RunRecords,
    extent: Extent,
) -> rusqlite::Result<()> {
    let (rows, is_whole) = (&mut run.rows, extent == Extent::Whole);
    fetch_again(reader, extent, &mut rows.tasks, |_| true)?;
    fetch_again(reader, extent, &mut rows.question_threads, |thread| {
        !thread.paired
    })?;
    fetch_again(reader, extent, &mut rows.messages, |message| {
        message.body.is_none() == is_whole
    })?;
    run.depth = if is_whole { Depth::Full } else { Depth::Mail };
    Ok(())
}

fn fetch_again<T: Table>(
    reader: &Reader<'_>,
    extent: Extent,
    rows: &mut [Arc<T>],
    is_wanted: impl Fn(&T) -> bool,
) -> rusqlite::Result<()> {
    let wanted: Vec<_> = rows.iter_mut().filter(|row| is_wanted(row)).collect();
    let rowids: Vec<_> = wanted.iter().map(|row| row.rowid()).collect();
    let fetched = reader.by_rowid::<T>(extent, &rowids)?;
    for row in wanted {
        if let Ok(position) = fetched.binary_search_by_key(&row.rowid(), |row| row.rowid()) {
            *row = Arc::clone(&fetched[position]);
        }
    }
    Ok(())
}
