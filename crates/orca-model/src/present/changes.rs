//! Who edited which file, as far as transcripts show.

use std::collections::BTreeMap;

use serde::Serialize;

use super::block::note;
use super::{Block, Column, EDITS_CAVEAT, Link, Table, Text, Tone};
use crate::data::order::Order;
use crate::data::{
    Participation, Run, RunId, Session, SessionId, Snapshot, Task, TaskId, Timestamp,
};
use crate::system::text::count;

/// The edited files of some runs, tasks or agents.
#[derive(Clone, Debug, Default)]
pub struct Changes<'a> {
    /// By path and machine.
    files: BTreeMap<(&'a str, Option<&'a str>), Edits<'a>>,
}

/// The edits of one file by time and session, so that none is counted twice.
type Edits<'a> = BTreeMap<(Timestamp, &'a SessionId), Edit<'a>>;

/// One edit of a file.
#[derive(Clone, Debug, Serialize)]
struct Edit<'a> {
    session_id: &'a SessionId,
    task_id: Option<&'a TaskId>,
    run_id: Option<&'a RunId>,
    at: Timestamp,
    #[serde(skip)]
    title: &'a str,
}

impl<'a> Changes<'a> {
    /// Those of the recent runs, and of the agents that are listed.
    pub fn of_all(snapshot: &'a Snapshot) -> Self {
        let runs = snapshot.recent.iter().map(AsRef::as_ref);
        let sessions = snapshot.sessions.iter().map(AsRef::as_ref);
        let changes = runs.fold(Self::default(), Self::with_run);
        sessions.fold(changes, Self::with_session)
    }

    /// Adds those of a run's attempts and of its coordinator.
    #[must_use]
    pub fn with_run(mut self, run: &'a Run) -> Self {
        if let Some(coordinator) = &run.coordinator_agent {
            self.add(coordinator, &run.summary.id, None);
        }
        run.tasks.iter().fold(self, Self::with_task)
    }

    /// Adds those of a task's attempts.
    #[must_use]
    pub fn with_task(mut self, task: &'a Task) -> Self {
        task.attempts
            .iter()
            .for_each(|attempt| self.add(&attempt.participation, &task.run_id, Some(task)));
        self
    }

    /// Adds those of an agent and its subagents, unless they are there already.
    #[must_use]
    pub fn with_session(mut self, session: &'a Session) -> Self {
        for (path, times) in &session.work.edits {
            let edits = self
                .files
                .entry((path, session.machine.as_deref()))
                .or_default();
            for &at in times {
                // A session can have served other tasks before its present one.
                let is_for_task = session
                    .task_ends
                    .iter()
                    .all(|&end| end < at || Some(end) == session.settled_at);
                edits.entry((at, &session.id)).or_insert(Edit {
                    session_id: &session.id,
                    task_id: session.task_id.as_ref().filter(|_| is_for_task),
                    run_id: session.run_id.as_ref().filter(|_| is_for_task),
                    at,
                    title: &session.title,
                });
            }
        }
        self
    }

    fn add(&mut self, agent: &'a Participation, run: &'a RunId, task: Option<&'a Task>) {
        let machine = agent
            .session
            .as_ref()
            .map_or(run.machine(), |session| session.machine.as_deref());
        for (session_id, work) in &agent.work_by_session {
            for (path, times) in &work.edits {
                let edits = self.files.entry((path, machine)).or_default();
                for &at in times {
                    let edit = Edit {
                        session_id,
                        task_id: task.map(|task| &task.id),
                        run_id: Some(run),
                        at,
                        title: task.map_or("coordinator", |task| &task.title),
                    };
                    edits.insert((at, session_id), edit);
                }
            }
        }
    }

    /// Keeps the files whose path is this, or ends in it.
    #[must_use]
    pub fn of_file(mut self, path: &str) -> Self {
        self.files
            .retain(|(whole, _), _| std::path::Path::new(whole).ends_with(path));
        self
    }

    /// A row for each file and each task or agent that edited it, in the order of their last edits.
    pub fn blocks(&self, snapshot: &Snapshot) -> Vec<Block<'static>> {
        if self.files.is_empty() {
            return vec![note("No edit was seen."), note(EDITS_CAVEAT)];
        }
        let mut rows = Vec::new();
        for (&(path, machine), edits) in &self.files {
            let mut editors = BTreeMap::<_, (usize, &Edit<'_>)>::new();
            for edit in edits.values() {
                let known = editors
                    .entry((edit.session_id, edit.task_id))
                    .or_insert((0, edit));
                *known = (known.0 + 1, edit);
            }
            let mut editors: Vec<_> = editors.into_values().collect();
            editors.order_by(|(_, last)| last.at);
            let tone = if editors.len() > 1 {
                Tone::Warning
            } else {
                Tone::Neutral
            };
            rows.extend(editors.into_iter().map(|(times, last)| {
                let task = last
                    .run_id
                    .zip(last.task_id)
                    .map(|(run, task)| Link::Task(run.clone(), task.clone()));
                let id = last.task_id.map_or(last.session_id.as_str(), |id| id);
                [
                    Text::name(path).toned(tone),
                    Text::machine(snapshot, machine),
                    Text::words(times.to_string()),
                    Text::ago(last.at, snapshot.agents_now_on(machine)),
                    Text::name(id).dim(),
                    Text::quote(last.title)
                        .linked(task.unwrap_or_else(|| Link::Session(last.session_id.on(machine)))),
                ]
            }));
        }
        let columns = [
            Column::new("file").wrapping(),
            Column::new("machine"),
            Column::new("edits").right().optional(),
            Column::new("last").right(),
            Column::new("id").spare(),
            Column::new("by").wrapping(),
        ];
        let total = format!(
            "At least {}. {EDITS_CAVEAT}",
            count(self.files.len(), "file")
        );
        vec![Block::Table(Table::new(columns, rows)), note(total)]
    }
}

/// As a list of `{path, machine, edits}`.
impl Serialize for Changes<'_> {
    fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_seq(self.files.iter().map(|((path, machine), edits)| {
            serde_json::json!({ "path": path, "machine": machine, "edits": Vec::from_iter(edits.values()) })
        }))
    }
}
