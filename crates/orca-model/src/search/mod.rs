//! Looking for text in every run.

mod hits;
mod query;

use std::collections::{HashMap, HashSet};

use rusqlite::functions::FunctionFlags;
use serde::Serialize;

pub(crate) use self::hits::Hits;
pub(crate) use self::query::Query;
use crate::read::{Contents, Extent, Reader};
use crate::records::{GateRow, MessageRow, RunRecords, TaskRow};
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
    contents.runs().for_each(|run| hits.in_objective(run));
    let tasks = "mentions(task_title, display_name, spec, result)";
    reader.each(Extent::Whole, tasks, [], |task: TaskRow| {
        if let Some(run) = contents.run_of(&task) {
            hits.in_task(run, &task);
        }
    })?;

    let gates = reader.select::<GateRow>(Extent::Whole, "mentions(question, resolution)", [])?;
    let gated = reader.tasks(gates.iter().map(|gate| &gate.task_id))?;
    let gated: HashMap<_, _> = gated
        .iter()
        .filter_map(|task| Some((&task.id, contents.run_of(task)?)))
        .collect();
    for gate in &gates {
        if let Some(run) = gated.get(&gate.task_id) {
            hits.in_gate(run, gate);
        }
    }

    let loose = contents
        .loose_runs()
        .iter()
        .flat_map(|run| run.rows.messages.iter().map(|it| (it.rowid, &**run)));
    let loose: HashMap<i64, &RunRecords> = loose.collect();
    let messages = "type IS NOT 'heartbeat' AND mentions(subject, body) ORDER BY rowid";
    reader.each(Extent::Whole, messages, [], |message: MessageRow| {
        if let Some(run) = contents
            .run(&message.run_id)
            .or_else(|| loose.get(&message.rowid).copied())
        {
            hits.in_message(run, message.into());
        }
    })?;

    // A message can name a task that is gone, or one of another run.
    let mut results = hits.finish();
    let named = reader.tasks(
        results
            .hits
            .iter()
            .filter_map(|hit| hit.task_id.as_ref())
            .collect::<HashSet<_>>(),
    )?;
    let named: HashMap<_, _> = named
        .iter()
        .filter_map(|task| Some((&task.id, &contents.run_of(task)?.head.id)))
        .collect();
    for hit in &mut results.hits {
        hit.task_id
            .take_if(|id| named.get(id) != Some(&&hit.run_id));
    }
    Ok(results)
}
