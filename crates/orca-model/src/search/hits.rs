//! Gathering hits: one for each thing that a person would see, however many rows hold its text.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use super::{Query, SearchField, SearchHit, SearchResults};
use crate::reconstruct::{label, result_text};
use crate::records::{Depth, GateRow, MessageRow, RunRecords, TaskRow};
use crate::{MessageType, RunId, TaskId, Timestamp, TurnId, excerpt};

type Rank = (SearchField, Reverse<Option<Timestamp>>, Reverse<usize>);

pub(crate) struct Hits<'a> {
    query: &'a Query,
    /// The best so far, up to the limit. Snippets are made at the end, for those that are left.
    best: BTreeMap<Rank, Found>,
    total: usize,
    labels: BTreeMap<RunId, String>,
    /// The reports that have been found already, as results.
    reports: HashSet<String>,
    last_message: Option<Arc<MessageRow>>,
}

struct Found {
    run_id: RunId,
    task_id: Option<TaskId>,
    turn_id: Option<TurnId>,
    title: String,
    text: String,
}

impl<'a> Hits<'a> {
    pub(crate) fn new(query: &'a Query) -> Self {
        Self {
            query,
            best: BTreeMap::new(),
            total: 0,
            labels: BTreeMap::new(),
            reports: HashSet::new(),
            last_message: None,
        }
    }

    /// For records that were read in full.
    pub(crate) fn in_records(&mut self, run: &RunRecords) {
        self.in_objective(run);
        run.rows
            .gates
            .iter()
            .for_each(|gate| self.in_gate(run, gate));
        run.rows
            .tasks
            .iter()
            .for_each(|task| self.in_task(run, task));
        let messages = run
            .rows
            .messages
            .iter()
            .filter(|message| message.kind != MessageType::Heartbeat);
        messages.for_each(|message| self.in_message(run, Arc::clone(message)));
    }

    pub(super) fn in_objective(&mut self, run: &RunRecords) {
        if let Some(row) = run
            .head
            .own_row()
            .filter(|row| self.query.matches(&row.objective))
        {
            self.add(
                run,
                SearchField::Objective,
                row.created_at,
                None,
                None,
                &label(run),
                &row.objective,
            );
        }
    }

    pub(super) fn in_gate(&mut self, run: &RunRecords, gate: &GateRow) {
        let texts = [Some(&gate.question), gate.resolution.as_ref()];
        if let Some(text) = texts
            .into_iter()
            .flatten()
            .find(|text| self.query.matches(text))
        {
            self.add(
                run,
                SearchField::Gate,
                gate.created_at,
                Some(&gate.task_id),
                Some(&gate.id),
                &gate.question,
                text,
            );
        }
    }

    pub(super) fn in_task(&mut self, run: &RunRecords, task: &TaskRow) {
        let (title, id) = (task.title(), Some(&task.id));
        let asked = [
            (SearchField::Title, &title),
            (SearchField::Spec, &task.spec),
        ];
        if let Some((field, text)) = asked.into_iter().find(|(_, text)| self.query.matches(text)) {
            self.add(run, field, task.created_at, id, None, &title, text);
        }
        let result = task
            .result
            .as_deref()
            .filter(|result| self.query.matches(result))
            .map(result_text);
        if let Some((text, report)) = result.filter(|(text, _)| self.query.matches(text)) {
            self.add(
                run,
                SearchField::Result,
                task.completed_at,
                id,
                report.as_deref(),
                &title,
                &text,
            );
            self.reports.extend(report);
        }
    }

    /// Messages must come in the order they were sent.
    pub(super) fn in_message(&mut self, run: &RunRecords, message: Arc<MessageRow>) {
        let previous = self.last_message.replace(Arc::clone(&message));
        let is_copy =
            previous.is_some_and(|it| it.run_id == message.run_id && message.is_copy_of(&it));
        if is_copy || self.reports.contains(message.id.as_str()) {
            return;
        }
        if let Some(text) = [message.text(), message.heading()]
            .into_iter()
            .find(|text| self.query.matches(text))
        {
            let named = message.payload.task_id.as_ref();
            let task_id = named.filter(|id| {
                run.depth < Depth::Full || run.rows.tasks.iter().any(|task| task.id == **id)
            });
            self.add(
                run,
                SearchField::Message,
                message.created_at,
                task_id,
                Some(&message.name()),
                message.heading(),
                text,
            );
        }
    }

    #[expect(clippy::too_many_arguments, reason = "they are the parts of a hit")]
    fn add(
        &mut self,
        run: &RunRecords,
        field: SearchField,
        at: Option<Timestamp>,
        task_id: Option<&TaskId>,
        turn_id: Option<&str>,
        title: &str,
        text: &str,
    ) {
        self.total += 1;
        let run_id = run.head.id.clone();
        self.labels
            .entry(run_id.clone())
            .or_insert_with(|| label(run));
        let found = Found {
            run_id,
            task_id: task_id.cloned(),
            turn_id: turn_id.map(TurnId::from),
            title: title.to_owned(),
            text: text.to_owned(),
        };
        self.best
            .insert((field, Reverse(at), Reverse(self.total)), found);
        if self
            .query
            .limit
            .is_some_and(|limit| self.best.len() > limit)
        {
            self.best.pop_last();
        }
    }

    pub(crate) fn finish(self) -> SearchResults {
        let hits = self
            .best
            .into_iter()
            .map(|((field, Reverse(at), _), found)| {
                let snippet = self.query.snippet(&found.text);
                SearchHit {
                    run_label: self.labels.get(&found.run_id).cloned().unwrap_or_default(),
                    run_id: found.run_id,
                    field,
                    task_id: found.task_id,
                    title: excerpt(&found.title, 120),
                    turn_id: found.turn_id,
                    at,
                    before: snippet.before,
                    matched: snippet.matched,
                    after: snippet.after,
                }
            });
        SearchResults {
            hits: hits.collect(),
            total: self.total,
        }
    }
}
