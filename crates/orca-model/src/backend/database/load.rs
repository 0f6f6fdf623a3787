//! Reading every row of one run.

use std::sync::Arc;

use foldhash::HashSet;

use super::repeats;
use crate::data::RunId;
use crate::orca::read::{Extent, IN_LIST, Reader, list};
use crate::orca::records::*;

/// Says which rows are a run's own. Those that name a task or an attempt follow from these.
pub(super) enum RunSelection<'a> {
    /// One of Orca's Runs.
    Run(&'a RunId),
    /// A run that was inferred. It shares Orca's Runs, if there are any, with others.
    Inferred {
        tasks: Vec<i64>,
        messages: &'a [i64],
        run_ids: String,
        /// Whether it takes the workers that this server hosts for other Orcas.
        is_unplaced: bool,
    },
}

/// How many of a run's messages are read.
#[derive(Clone, Copy)]
pub(super) enum Mail {
    All,
    /// All, but old heartbeats that repeat others are only counted.
    Counted,
    /// Of each sender's heartbeats and status messages that have been read, only the last.
    Brief,
    /// None, nor any other long text: only what tells who took part.
    None,
}

const OF_PARTICIPANTS: [&str; 8] = [
    CoordinatorRow::NAME,
    TaskRow::NAME,
    AttemptRow::NAME,
    GateRow::NAME,
    WorkerRow::NAME,
    TerminalRow::NAME,
    FederationRow::NAME,
    HostedWorkerRow::NAME,
];

impl RunSelection<'_> {
    pub(super) fn read(&self, reader: &Reader<'_>, mail: Mail) -> rusqlite::Result<Rows> {
        let mut loader = Loader {
            reader,
            selection: self,
            mail,
            rows: Rows::default(),
        };
        Rows::each_table(&mut loader)?;
        Ok(loader.rows)
    }

    /// The bytes in its specs, results and messages, which SQLite knows without reading them.
    pub(super) fn text_bytes(&self, reader: &Reader<'_>) -> rusqlite::Result<u64> {
        Ok(self.bytes_in::<TaskRow>(reader, &["spec", "result"])?
            + self.bytes_in::<MessageRow>(reader, &["subject", "body", "payload"])?)
    }

    fn bytes_in<T: Owned>(&self, reader: &Reader<'_>, texts: &[&str]) -> rusqlite::Result<u64> {
        if !reader.schema.can_read::<T>() {
            return Ok(0);
        }
        let totals = texts
            .iter()
            .map(|column| format!("total(octet_length({column}))"));
        let (totals, view) = (Vec::from_iter(totals).join(" + "), reader.view::<T>());
        let (column, values) = self.own_rows::<T>();
        let sql = format!("SELECT {totals} FROM {view} WHERE {column} {IN_LIST}");
        let bytes: f64 = reader
            .connection
            .query_one(&sql, [values], |row| row.get(0))?;
        Ok(bytes as u64)
    }

    /// For a table whose rows name a Run: a column, and the values that this run's rows have in it.
    fn own_rows<T: Owned>(&self) -> (&'static str, String) {
        match self {
            Self::Run(id) => (T::OWNER_COLUMN, list([id])),
            Self::Inferred { tasks, .. } if T::NAME == TaskRow::NAME => ("rowid", list(tasks)),
            Self::Inferred { messages, .. } if T::NAME == MessageRow::NAME => {
                ("rowid", list(*messages))
            }
            Self::Inferred { run_ids, .. } => (T::OWNER_COLUMN, run_ids.clone()),
        }
    }
}

/// Loaded rows have their texts, except for saved output, which is read when it is shown.
pub(super) fn extent_of<T: OrcaTable>() -> Extent {
    if [TaskRow::NAME, MessageRow::NAME, ThreadRow::NAME].contains(&T::NAME) {
        Extent::Whole
    } else {
        Extent::Brief
    }
}

/// A row that repeats an id is dropped: everything else assumes that there is one.
pub(super) fn drop_repeated_ids(rows: &mut Rows) {
    let mut seen = HashSet::default();
    rows.tasks.retain(|task| seen.insert(task.id.clone()));
    let mut seen = HashSet::default();
    rows.attempts
        .retain(|attempt| seen.insert(attempt.id.clone()));
}

struct Loader<'a> {
    reader: &'a Reader<'a>,
    selection: &'a RunSelection<'a>,
    mail: Mail,
    rows: Rows,
}

impl TableVisitor for Loader<'_> {
    fn visit<T: RunTable>(&mut self) -> rusqlite::Result<()> {
        if T::NAME == MessageRow::NAME {
            self.rows.messages = self.messages()?;
        } else if !matches!(self.mail, Mail::None) || OF_PARTICIPANTS.contains(&T::NAME) {
            *T::of_mut(&mut self.rows) = self.select()?;
        }
        if T::NAME == ThreadRow::NAME {
            // That was the last of the tables that the rest depend on.
            drop_repeated_ids(&mut self.rows);
            self.fold_in_paired_work()?;
        }
        Ok(())
    }
}

impl Loader<'_> {
    fn select<T: Owned>(&self) -> rusqlite::Result<Vec<Arc<T>>> {
        if !self.reader.has_rows(&T::DECLARED)? {
            return Ok(Vec::new());
        }
        let Rows {
            tasks, attempts, ..
        } = &self.rows;
        let (column, values) = match (T::OWNER, self.selection) {
            (Owner::Run, selection) => selection.own_rows::<T>(),
            (Owner::Task, _) => (T::OWNER_COLUMN, list(tasks.iter().map(|task| &task.id))),
            (Owner::Attempt, _) => (
                T::OWNER_COLUMN,
                list(attempts.iter().map(|attempt| &attempt.id)),
            ),
            (Owner::Elsewhere, RunSelection::Inferred { is_unplaced, .. }) if *is_unplaced => {
                return self.reader.all();
            }
            (Owner::Elsewhere, _) => return Ok(Vec::new()),
        };
        let extent = match self.mail {
            Mail::None => Extent::Brief,
            _ => extent_of::<T>(),
        };
        self.reader
            .select(extent, &format!("{column} {IN_LIST}"), &[&values])
    }

    fn messages(&self) -> rusqlite::Result<Vec<Arc<MessageRow>>> {
        let (column, values) = self.selection.own_rows::<MessageRow>();
        let (reader, condition) = (self.reader, format!("{column} {IN_LIST}"));
        match self.mail {
            _ if !reader.schema.can_read::<MessageRow>() => Ok(Vec::new()),
            Mail::All => self.select(),
            Mail::Counted => {
                repeats::counting_heartbeats(reader, &condition, &values, &self.rows.attempts)
            }
            Mail::Brief => repeats::in_brief(reader, &condition, &values),
            Mail::None => Ok(Vec::new()),
        }
    }

    fn fold_in_paired_work(&mut self) -> rusqlite::Result<()> {
        let paired = self.select::<PairedAttemptRow>()?;
        let servers = match paired[..] {
            [] => Vec::new(),
            _ => self.reader.all::<PairedServerRow>()?,
        };
        for paired in paired {
            let server = servers
                .iter()
                .find(|server| server.conversation_id == paired.conversation_id);
            let attempts = &mut self.rows.attempts;
            let is_later = |other: &Arc<AttemptRow>| {
                other.task_id == paired.task_id && other.began_at() > paired.created_at
            };
            let position = attempts.iter().position(is_later).unwrap_or(attempts.len());
            let attempt = paired.to_attempt(server.map(Arc::as_ref));
            attempts.insert(position, Arc::new(attempt));
        }
        let questions = self.select::<PairedQuestionRow>()?;
        self.rows.question_threads.extend(
            questions
                .iter()
                .map(|question| Arc::new(question.to_thread())),
        );
        Ok(())
    }
}
