//! Looking for text in every run.

mod hits;
mod query;

use std::collections::HashMap;

use rusqlite::functions::FunctionFlags;
use serde::Serialize;

pub(crate) use self::hits::Hits;
pub(crate) use self::query::Query;
use crate::read::{Contents, Extent, Reader};
use crate::records::{MessageRow, RunRecords, TaskRow};
use crate::{RunId, TaskId, Timestamp, TurnId};

/// What a search found.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct SearchResults {
    /// In the order of [`SearchField`], and the newest first within each.
    pub hits: Vec<SearchHit>,
    /// How many there are, counting those past the limit.
    pub total: usize,
}

/// One place where the text occurs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct SearchHit {
    /// The run that it is in.
    pub run_id: RunId,
    /// That run's label.
    pub run_label: String,
    /// What sort of text it is in.
    pub field: SearchField,
    /// The task that the text belongs to or names.
    pub task_id: Option<TaskId>,
    /// The task's title, the message's subject, or the run's label.
    pub title: String,
    /// The turn of the conversation that shows the text.
    pub turn_id: Option<TurnId>,
    /// When the text was written.
    pub at: Option<Timestamp>,
    /// A little of what comes before the first match, as one line.
    pub before: String,
    /// The match, in its own case.
    pub matched: String,
    /// A little of what comes after it.
    pub after: String,
}

/// What sort of text a [`SearchHit`] is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum SearchField {
    /// A Run's objective.
    Objective,
    /// A task's title.
    Title,
    /// A task's spec.
    Spec,
    /// A task's result.
    Result,
    /// A gate's question or answer.
    Gate,
    /// A message's subject or body. Heartbeats are not searched.
    Message,
}

impl SearchField {
    /// The word that every screen uses for the field.
    pub fn label(self) -> &'static str {
        match self {
            Self::Objective => "objective",
            Self::Title => "title",
            Self::Spec => "spec",
            Self::Result => "result",
            Self::Gate => "gate",
            Self::Message => "message",
        }
    }
}

/// One pass over the long texts, in which only a row that may match is decoded.
pub(crate) fn in_database(
    reader: &Reader<'_>,
    contents: &Contents,
    query: &Query,
) -> rusqlite::Result<SearchResults> {
    let sieve = query.clone();
    reader.connection.create_scalar_function(
        "mentions",
        -1,
        FunctionFlags::SQLITE_UTF8,
        move |call| {
            Ok((0..call.len()).any(|index| {
                call.get_raw(index)
                    .as_bytes()
                    .is_ok_and(|bytes| sieve.may_match(bytes))
            }))
        },
    )?;

    let mut hits = Hits::new(query);
    let mut runs_of_tasks: HashMap<&TaskId, &RunRecords> = HashMap::new();
    let mut runs_of_loose_mail: HashMap<i64, &RunRecords> = HashMap::new();
    for run in contents.runs() {
        hits.in_objective_and_gates(run);
        runs_of_tasks.extend(run.rows.tasks.iter().map(|task| (&task.id, &**run)));
    }
    for run in contents.runs_holding(None) {
        runs_of_loose_mail.extend(
            run.rows
                .messages
                .iter()
                .map(|message| (message.rowid, &**run)),
        );
    }
    let tasks = "mentions(task_title, display_name, spec, result)";
    reader.each(Extent::Whole, tasks, [], |task: TaskRow| {
        if let Some(run) = runs_of_tasks.get(&task.id) {
            hits.in_task(run, &task);
        }
    })?;
    let messages = "type IS NOT 'heartbeat' AND mentions(subject, body) ORDER BY rowid";
    reader.each(Extent::Whole, messages, [], |message: MessageRow| {
        let own = || {
            contents
                .runs_holding(Some(&message.run_id))
                .iter()
                .find(|run| run.head.id == message.run_id)
        };
        if let Some(run) = runs_of_loose_mail
            .get(&message.rowid)
            .copied()
            .or_else(|| Some(own()?))
        {
            hits.in_message(run, message.into());
        }
    })?;
    Ok(hits.finish())
}
