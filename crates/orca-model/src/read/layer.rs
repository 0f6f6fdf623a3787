//! Reading the tables of one depth for some of the runs.

use std::sync::Arc;

use rusqlite::params_from_iter;

use super::mail::Mailbag;
use super::query::{Extent, IN_LIST, Reader};
use crate::records::*;

pub(super) struct Layer<'a> {
    pub(super) reader: &'a Reader<'a>,
    /// The `run_id`s to read, as a JSON array. Without it, every row is read.
    pub(super) run_ids: Option<String>,
    /// The attempts of those runs, likewise.
    pub(super) attempt_ids: String,
    pub(super) includes_loose: bool,
    pub(super) mail: Mailbag<'a>,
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

    fn messages(&self) -> rusqlite::Result<Vec<Arc<MessageRow>>> {
        let (condition, parameter) = self.condition::<MessageRow>();
        self.mail.read(self.reader, &condition, parameter)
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
        message
            .body
            .as_ref()
            .map_or(is_whole, |body| !is_whole && !body.is_empty())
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
