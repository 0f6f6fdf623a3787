//! Gathering hits: one for each thing that a person would see, however many rows hold its text.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use serde_json::Value;

use super::Search;
use super::query::Markup::{self, Line, Markdown, Plain};
use super::query::Query;
use super::results::{SearchField, SearchHit, SearchResults};
use crate::data::{AttemptId, Error, MessageType, RunId, Session, TaskId, Timestamp, TurnId};
use crate::orca::records::{
    AttemptRow, GateRow, MessageRow, RelayRow, RunHead, RunRecords, TaskRow,
};
use crate::reconstruct::{failure_text, is_workers_report, result_text};
use crate::system::text::prose_excerpt;
use crate::system::text::redact;

type Rank = ((bool, SearchField), Reverse<(Option<Timestamp>, usize)>);

#[derive(Clone)]
pub(crate) struct Hits<'a> {
    query: &'a Query,
    /// The best so far, up to the limit. Snippets are made at the end, for those that are left.
    best: BTreeMap<Rank, Found>,
    total: usize,
    /// The reports that have been found already, as results.
    reports: HashSet<String>,
    last_message: Option<Arc<MessageRow>>,
}

/// The text that matched, and what sort of text it is.
#[derive(Clone)]
struct Match {
    field: SearchField,
    text: String,
    markup: Markup,
}

/// Where a match is shown.
#[derive(Clone, Default)]
struct HitPlace {
    run_id: RunId,
    task_id: Option<TaskId>,
    attempt_id: Option<AttemptId>,
    turn_id: Option<TurnId>,
    /// Absent for the run itself, which goes by its label.
    title: Option<String>,
    at: Option<Timestamp>,
}

impl HitPlace {
    fn new(run: &RunId, task: Option<&TaskId>, title: &str, at: Option<Timestamp>) -> Self {
        Self {
            run_id: run.clone(),
            task_id: task.cloned(),
            title: Some(title.to_owned()),
            at,
            ..Self::default()
        }
    }
}

#[derive(Clone)]
struct Found(Match, HitPlace);

impl<'a> Hits<'a> {
    pub(crate) fn new(query: &'a Query) -> Self {
        Self {
            query,
            best: BTreeMap::new(),
            total: 0,
            reports: HashSet::default(),
            last_message: None,
        }
    }

    pub(crate) fn query(&self) -> &'a Query {
        self.query
    }

    /// For records that were read in full.
    pub(crate) fn in_records(&mut self, records: &RunRecords) {
        let (run, rows) = (&records.head.id, &records.rows);
        let tasks: HashMap<_, _> = rows.tasks.iter().map(|task| (&task.id, task)).collect();
        self.in_run(&records.head);
        rows.tasks.iter().for_each(|task| self.in_task(run, task));
        rows.gates.iter().for_each(|gate| self.in_gate(run, gate));
        for attempt in &rows.attempts {
            if let Some(task) = tasks.get(&attempt.task_id) {
                self.in_attempt(run, task, attempt);
            }
        }
        for item in &rows.relayed {
            let mut attempts = rows.attempts.iter();
            if let Some(attempt) = attempts.find(|attempt| attempt.id == item.dispatch_id) {
                self.in_relayed(run, &attempt.task_id, item);
            }
        }
        for message in &rows.messages {
            let task = message.payload.task_id.as_ref();
            self.in_message(run, task.filter(|id| tasks.contains_key(id)), message);
        }
    }

    pub(crate) fn in_run(&mut self, run: &RunHead) {
        let row = run.own_row();
        let objective = row.map(|row| (row.objective.as_str(), Line));
        let found = self
            .id([run.id.as_str()])
            .or_else(|| self.text(SearchField::Objective, objective));
        self.add(found, || HitPlace {
            run_id: run.id.clone(),
            at: row.and_then(|row| row.created_at),
            ..HitPlace::default()
        });
    }

    pub(super) fn in_task(&mut self, run: &RunId, task: &TaskRow) {
        let title = task.title();
        let place = |at| HitPlace::new(run, Some(&task.id), &title, at);
        // It may be pasted from Orca, which shows its marks.
        let stored = task.task_title.as_deref().map(|stored| (stored, Markdown));
        let titles = [(title.as_str(), Plain)].into_iter().chain(stored);
        let found = self
            .id([task.id.as_str()])
            .or_else(|| self.text(SearchField::Title, titles))
            .or_else(|| self.text(SearchField::Spec, [(task.spec.as_str(), Markdown)]));
        self.add(found, || place(task.created_at));

        let result = task.result.as_deref();
        let Some(result) = result.filter(|result| self.query.may_match(result.as_bytes())) else {
            return;
        };
        let (text, report) = result_text(result);
        let strings = json_strings(&text);
        let texts = strings
            .iter()
            .chain([&text])
            .map(|string| (string.as_str(), Markdown));
        let found = self.text(SearchField::Result, texts);
        self.reports
            .extend(report.clone().filter(|_| found.is_some()));
        self.add(found, || HitPlace {
            turn_id: report.map(TurnId::from),
            ..place(task.completed_at)
        });
    }

    pub(super) fn in_attempt(&mut self, run: &RunId, task: &TaskRow, attempt: &AttemptRow) {
        let ids = [
            Some(attempt.id.as_str()),
            attempt.assignee_handle.as_deref(),
        ];
        // A worker's own report of its failure is found as that report.
        let failure = attempt.last_failure.as_deref();
        let failure = failure
            .filter(|failure| !is_workers_report(failure))
            .map(failure_text);
        let failure = failure.as_deref().map(|failure| (failure, Plain));
        let found = self
            .id(ids.into_iter().flatten())
            .or_else(|| self.text(SearchField::Failure, failure));
        let at = attempt.completed_at.or(attempt.began_at());
        self.add(found, || HitPlace {
            attempt_id: Some(attempt.id.clone()),
            ..HitPlace::new(run, Some(&task.id), &task.title(), at)
        });
    }

    pub(super) fn in_gate(&mut self, run: &RunId, gate: &GateRow) {
        let options = gate.options.iter().flatten();
        let asked = [(gate.question.as_str(), Markdown)]
            .into_iter()
            .chain(options.map(|option| (option.as_str(), Plain)));
        let place = |turn_id: String| HitPlace {
            turn_id: Some(turn_id.into()),
            ..HitPlace::new(run, Some(&gate.task_id), &gate.question, gate.created_at)
        };
        let found = self
            .id([gate.id.as_str()])
            .or_else(|| self.text(SearchField::Gate, asked));
        if found.is_some() {
            return self.add(found, || place(gate.id.to_string()));
        }
        let answer = gate.resolution.as_deref().map(|answer| (answer, Markdown));
        let found = self.text(SearchField::Gate, answer);
        self.add(found, || place(format!("answer:{}", gate.id)));
    }

    /// Mail to a worker on another server. An answer is also stored with its question.
    pub(super) fn in_relayed(&mut self, run: &RunId, task: &TaskId, item: &RelayRow) {
        let Some(mail) = item.payload.as_ref().filter(|_| item.kind != "reply") else {
            return;
        };
        let body = mail.body.as_deref().map(|body| (body, Markdown));
        let subject = mail.subject.as_deref().unwrap_or_default();
        let found = self.id([item.message_id.as_str()]).or_else(|| {
            self.text(
                SearchField::Message,
                body.into_iter().chain([(subject, Line)]),
            )
        });
        self.add(found, || HitPlace {
            turn_id: Some(item.message_id.as_str().into()),
            ..HitPlace::new(run, Some(task), subject, item.created_at)
        });
    }

    /// Messages must come in the order they were sent, and after the tasks.
    pub(super) fn in_message(
        &mut self,
        run: &RunId,
        task: Option<&TaskId>,
        message: &Arc<MessageRow>,
    ) {
        let is_heartbeat = message.kind == MessageType::Heartbeat;
        let found = if is_heartbeat {
            self.id(Some(message.id.as_str()).filter(|_| self.query.search.looks_like_id()))
        } else {
            let previous = self.last_message.replace(Arc::clone(message));
            let is_copy = previous.is_some_and(|previous| {
                previous.run_id == message.run_id && message.is_copy_of(&previous)
            });
            let is_new = !is_copy && !self.reports.contains(message.id.as_str());
            self.id([message.id.as_str()])
                .or_else(|| is_new.then(|| self.message_text(message))?)
        };
        self.add(found, || HitPlace {
            // The heartbeats of an attempt share one turn.
            turn_id: (!is_heartbeat).then(|| message.name().into()),
            ..HitPlace::new(run, task, message.heading(), message.created_at)
        });
    }

    fn message_text(&self, message: &MessageRow) -> Option<Match> {
        let details = message.details();
        let rejection = message
            .rejection()
            .map(|rejection| format!("{} ({})", rejection.reason, rejection.code));
        let question = details.question.as_deref();
        let files = details.files.iter().chain(&details.report_path);
        let others = details.options.iter().chain(&rejection).chain(files);
        let plain = others.map(|text| (text.as_str(), Plain));
        let texts = question
            .into_iter()
            .chain([message.text()])
            .map(|text| (text, Markdown))
            .chain([(message.heading(), Line)])
            .chain(plain);
        self.text(SearchField::Message, texts)
    }

    fn id<'t>(&self, ids: impl IntoIterator<Item = &'t str>) -> Option<Match> {
        let id = ids.into_iter().find(|id| self.query.matches_id(id))?;
        Some(Match {
            field: SearchField::Id,
            text: id.to_owned(),
            markup: Plain,
        })
    }

    /// The first of these texts that matches.
    fn text<'t>(
        &self,
        field: SearchField,
        texts: impl IntoIterator<Item = (&'t str, Markup)>,
    ) -> Option<Match> {
        let (text, markup) = texts
            .into_iter()
            .find(|(text, markup)| self.query.matches(text, *markup))?;
        Some(Match {
            field,
            text: text.to_owned(),
            markup,
        })
    }

    fn add(&mut self, found: Option<Match>, place: impl FnOnce() -> HitPlace) {
        let Some(found) = found else { return };
        let (search, place) = (&self.query.search, place());
        if !search.includes(&place.run_id) || !search.period.contains(place.at) {
            return;
        }
        self.total += 1;
        let rank = (search.rank(found.field), Reverse((place.at, self.total)));
        self.best.insert(rank, Found(found, place));
        if search.limit.is_some_and(|limit| self.best.len() > limit) {
            self.best.pop_last();
        }
    }

    pub(super) fn task_ids(&self) -> HashSet<&TaskId> {
        let places = self.best.values().map(|Found(_, place)| place);
        places.filter_map(|place| place.task_id.as_ref()).collect()
    }

    /// A message can name a task that is gone, or one of another run. Its hit then names none.
    pub(super) fn keep_task_ids(&mut self, is_in_run: impl Fn(&RunId, &TaskId) -> bool) {
        for Found(_, place) in self.best.values_mut() {
            place
                .task_id
                .take_if(|task| !is_in_run(&place.run_id, task));
        }
    }

    /// `label` gives the label of a run.
    pub(crate) fn finish(self, label: impl Fn(&RunId) -> String) -> SearchResults {
        let hits = self.best.into_values().map(|Found(found, place)| {
            let run_label = label(&place.run_id);
            SearchHit {
                title: prose_excerpt(place.title.as_ref().unwrap_or(&run_label), 120),
                machine: place.run_id.machine().map(str::to_owned),
                run_id: Some(place.run_id),
                run_label: Some(run_label),

                task_id: place.task_id,
                attempt_id: place.attempt_id,
                turn_id: place.turn_id,
                at: place.at,
                ..self.query.hit(found.field, &found.text, found.markup)
            }
        });
        SearchResults {
            hits: hits.collect(),
            total: self.total,
            unsearched: Vec::new(),
        }
    }
}

impl Search {
    /// One hit for each agent whose title, last prompt, last message or id has the text.
    pub(crate) fn in_sessions(&self, sessions: &[Arc<Session>]) -> Result<SearchResults, Error> {
        let Some(query) = Query::new(self)? else {
            return Ok(SearchResults::default());
        };
        let matcher = Hits::new(&query);
        let wanted = sessions.iter().filter(|session| {
            self.scope.keeps(session.project.as_deref()) && self.period.contains(session.seen_at())
        });
        let hits = wanted.filter_map(|session| {
            // A worker's title and prompt are its task's, which is found as that.
            let asked = [Some(&*session.title), session.last_prompt.as_deref()]
                .into_iter()
                .flatten()
                .filter(|_| !session.is_worker());
            let texts = asked.chain(session.message()).map(|text| (text, Markdown));
            let found = matcher
                .id([session.id.as_str()])
                .or_else(|| matcher.text(SearchField::Agent, texts))?;
            Some(SearchHit {
                session_id: Some(session.id.clone()),
                title: session.title.clone(),
                at: session.seen_at(),
                ..query.hit(found.field, &found.text, found.markup)
            })
        });
        let hits: Vec<_> = hits.collect();
        Ok(SearchResults {
            total: hits.len(),
            hits,
            unsearched: Vec::new(),
        })
    }
}

/// The decoded strings in a text that is JSON, redacted again because an escape can hide a token.
fn json_strings(text: &str) -> Vec<String> {
    let mut values = Vec::from_iter(serde_json::from_str::<Value>(text));
    let mut strings = Vec::new();
    while let Some(value) = values.pop() {
        match value {
            Value::String(string) => strings.push(redact(&string).into_owned()),
            Value::Array(items) => values.extend(items.into_iter().rev()),
            Value::Object(fields) => values.extend(fields.into_values().rev()),
            _ => {}
        }
    }
    strings
}
