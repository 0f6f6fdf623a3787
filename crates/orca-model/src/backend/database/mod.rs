//! Orca's database on this machine.
//!
//! Each run is held as a summary, or loaded if it is active or followed. After a commit only the
//! rows that [changed](changes) are read. A slow sweep of everything is the backstop.

mod apply;
mod before_runs;
mod changes;
mod contents;
mod held_runs;
mod listing;
mod load;
mod mail_sorter;
mod missing_history;
mod repeats;
mod search;
mod table_sizes;
mod tail;

use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use chrono::TimeDelta;
use parking_lot::FairMutex;

use self::contents::{Contents, outside_statuses};
use self::load::Mail;
use self::tail::Tail;
use super::delta::{Delta, Reported, RunInput};
use super::{Interest, Sweep, TaskTitle};
use crate::archive::Archive;
use crate::backend::search::{Search, SearchResults};
use crate::data::order::Order;
use crate::data::{AttemptId, Error, Liveness, Notice, RunId, SavedOutput, SourceInfo, Timestamp};
use crate::diagnose::Options;
use crate::orca::discovery;
use crate::orca::discovery::{candidates, discover};
use crate::orca::liveness::{
    Runtime, {self},
};
use crate::orca::read::{DatabaseFile, Reader};
use crate::orca::records::{RunRecords, TaskRow};
use crate::reconstruct::{OrcaInstance, RunAgents};
use crate::system::Environment;
use crate::system::sqlite;

/// How many runs are read in one transaction, so that no other reader waits long.
const BATCH: usize = 16;

/// How often a watcher asks whether Orca runs. That costs far more than a look for a commit.
const LIVENESS_INTERVAL: Duration = Duration::from_millis(500);

#[derive(Debug)]
pub(crate) struct Database {
    expected: DatabaseFile,
    /// For a database that did not exist at first: where to look for it, and what was found.
    awaited: Option<(Environment, OnceLock<DatabaseFile>)>,
    options: Options,
    state: FairMutex<DatabaseState>,
}

#[derive(Debug)]
struct DatabaseState {
    tail: Tail,
    interest: Interest,
    runtime: Option<Runtime>,
    observed_at: Option<Instant>,
    orca: Arc<OrcaInstance>,
    /// The newest time in the database, while Orca is stopped.
    newest: Option<Timestamp>,
    reported: Reported,
    /// Whether the next update must report the runs, though it reads nothing new.
    has_unreported_runs: bool,
    /// When a database that is awaited was last looked for.
    looked_at: Option<Instant>,
}

impl Database {
    /// Finds a database, or the `orchestration.db` in a directory, and reads nothing yet.
    pub(crate) fn at(path: &Path, options: &Options) -> Result<Self, Error> {
        Ok(Self::unread(&sqlite::locate(path)?, options))
    }

    /// Reads it for the first time. A later failure is only a notice.
    pub(super) fn read(&self, interest: &Interest) -> Result<(), Error> {
        let state = &mut *self.state.lock();
        self.observe_orca(state, Sweep::Now);
        let is_stopped = state.is_stopped();
        state
            .tail
            .read(self.file(), interest, is_stopped, Sweep::Now)?;
        Ok(())
    }

    fn unread(path: &Path, options: &Options) -> Self {
        let state = DatabaseState {
            tail: Tail::default(),
            interest: Interest::default(),
            runtime: None,
            observed_at: None,
            orca: Arc::default(),
            newest: None,
            reported: Reported::default(),
            has_unreported_runs: true,
            looked_at: None,
        };
        Self {
            expected: DatabaseFile::new(path),
            awaited: None,
            options: options.clone(),
            state: FairMutex::new(state),
        }
    }

    /// Reads nothing yet, and takes the first database to be discovered in this environment.
    pub(crate) fn awaiting(environment: &Environment, options: &Options) -> Result<Self, Error> {
        let looked = candidates(environment);
        let Some(likeliest) = looked.first() else {
            return Err(Error::NothingFound { looked });
        };
        Ok(Self {
            awaited: Some((environment.clone(), OnceLock::new())),
            ..Self::unread(&likeliest.path, options)
        })
    }

    fn file(&self) -> &DatabaseFile {
        let found = self.awaited.as_ref().and_then(|(_, found)| found.get());
        found.unwrap_or(&self.expected)
    }

    fn look_for_file(&self, state: &mut DatabaseState, sweep: Sweep) {
        // Many people have no Orca, and would have every place searched at every poll.
        const PAUSE: Duration = Duration::from_secs(1);
        let is_due = sweep == Sweep::Now || state.looked_at.is_none_or(|at| at.elapsed() >= PAUSE);
        let Some((environment, slot)) = self
            .awaited
            .as_ref()
            .filter(|(_, slot)| is_due && slot.get().is_none())
        else {
            return;
        };
        state.looked_at = Some(Instant::now());
        if let Ok(path) = discover(environment) {
            let found = Self::unread(&path, &self.options);
            *state = found.state.into_inner();
            slot.get_or_init(|| found.expected);
        }
    }

    pub(super) fn path(&self) -> &Path {
        &self.file().path
    }

    /// Whether it was to be found in the usual places, and not named.
    pub(super) fn is_discovered(&self) -> bool {
        self.awaited
            .as_ref()
            .is_some_and(|(environment, _)| !discovery::names_database(environment))
    }

    pub(super) fn runtime(&self) -> Runtime {
        let known = self.state.lock().runtime.clone();
        known.unwrap_or_else(|| liveness::observe(self.path()))
    }

    /// Says whether Orca has started or stopped.
    fn observe_orca(&self, state: &mut DatabaseState, sweep: Sweep) -> bool {
        let is_recent = |at: Instant| at.elapsed() < LIVENESS_INTERVAL;
        if sweep == Sweep::WhenDue && state.observed_at.is_some_and(is_recent) {
            return false;
        }
        state.observed_at = Some(Instant::now());
        let runtime = liveness::observe(self.path());
        let before = state
            .runtime
            .replace(runtime.clone())
            .map(|earlier| earlier.liveness);
        if before == Some(runtime.liveness) {
            return false;
        }
        let has_quit = runtime.liveness == Liveness::Stopped
            && (before == Some(Liveness::Running) || state.orca.is_down);
        let (directory, environment) = (&runtime.directory, self.options.environment.as_ref());
        // A file under another name is a copy, and its Orca is most likely the default one.
        let is_in_place = self.file().path.ends_with(sqlite::DATABASE_NAME) && !self.options.demo;
        let is_default =
            environment.is_none_or(|environment| environment.is_default_data_directory(directory));
        let lossy = |path: &Path| path.to_string_lossy().into_owned();
        state.orca = Arc::new(OrcaInstance {
            program: environment.map(|environment| lossy(&environment.orca_program(directory))),
            data_directory: (is_in_place && !is_default).then(|| lossy(directory)),
            is_down: runtime.has_died || has_quit,
            ..OrcaInstance::default()
        });
        true
    }

    /// Whether there is none, and none was asked for. Agents are shown without it.
    fn is_absent(&self, state: &DatabaseState) -> bool {
        self.is_discovered() && state.tail.schema_version.is_none() && !self.path().exists()
    }

    /// Its `as_of` is the newest time in the database, while Orca is stopped.
    pub(super) fn status(&self) -> (SourceInfo, Vec<Notice>) {
        let state = self.state.lock();
        let liveness = state
            .runtime
            .as_ref()
            .map_or(Liveness::Unknown, |runtime| runtime.liveness);
        if self.is_absent(&state) {
            return (SourceInfo::new(None, liveness), Vec::new());
        }
        let info = SourceInfo {
            schema_version: state.tail.schema_version,
            as_of: state.newest,
            ..SourceInfo::new(Some(self.path().to_owned()), liveness)
        };
        (info, state.tail.notices())
    }

    pub(super) fn orca(&self) -> Arc<OrcaInstance> {
        Arc::clone(&self.state.lock().orca)
    }

    /// The runs that were going on at any of these times.
    pub(super) fn runs_at(&self, mut times: Vec<Timestamp>) -> Vec<RunId> {
        // A run's times are whole seconds, and those of its first and last rows.
        const SLACK: TimeDelta = TimeDelta::minutes(5);
        times.order_by(|at| *at);
        let state = self.state.lock();
        let runs = state
            .tail
            .contents
            .iter()
            .flat_map(Contents::shown)
            .filter(|run| {
                let first = times.partition_point(|&at| Some(at + SLACK) < run.times.first);
                times
                    .get(first)
                    .is_some_and(|&at| Some(at - SLACK) <= run.times.last.max(run.times.rebound))
            });
        runs.map(|run| run.head.id.clone()).collect()
    }

    /// Runs a query that needs to know the runs.
    fn query<T: Default>(
        &self,
        read: impl Fn(&Reader<'_>, &Contents) -> rusqlite::Result<T>,
    ) -> Result<T, Error> {
        let state = &mut *self.state.lock();
        if self.is_absent(state) {
            return Ok(T::default());
        }
        let contents = match &mut state.tail.contents {
            Some(contents) => contents,
            // The last read failed, and this will most likely say why.
            lost => lost.insert(
                self.file()
                    .query(|reader| Contents::list(reader, &state.interest))?
                    .0,
            ),
        };
        Ok(self.file().query(|reader| read(reader, contents))?.0)
    }

    /// `read` is given the summary of each run that exists.
    fn each_run<T>(
        &self,
        ids: &[RunId],
        at_once: usize,
        read: impl Fn(&Reader<'_>, &Contents, &RunRecords) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>, Error> {
        let mut all = Vec::new();
        for batch in ids.chunks(at_once) {
            all.extend(self.query(|reader, contents| {
                let runs = batch.iter().filter_map(|id| contents.runs.get(id));
                Result::<Vec<_>, _>::from_iter(runs.map(|run| read(reader, contents, run)))
            })?);
        }
        Ok(all)
    }

    fn load_with(
        &self,
        ids: &[RunId],
        read: impl Fn(&Reader<'_>, &Contents, &RunRecords) -> rusqlite::Result<RunRecords>,
    ) -> Result<Vec<RunInput>, Error> {
        let loaded = self.each_run(ids, BATCH, |reader, contents, summary| {
            let run = read(reader, contents, summary)?;
            let statuses = outside_statuses(reader, [&run].into_iter())?.remove(&run.head.id);
            Ok((run, statuses.unwrap_or_default()))
        })?;
        let state = self.state.lock();
        let inputs = loaded.into_iter().filter_map(|(records, outside_tasks)| {
            let mut input = state.reported.run(&records.head.id)?.clone();
            input.records = Arc::new(records);
            input.relations.outside_tasks = outside_tasks;
            Some(input)
        });
        Ok(inputs.collect())
    }
}

impl DatabaseState {
    fn is_stopped(&self) -> bool {
        self.runtime
            .as_ref()
            .is_some_and(|runtime| runtime.liveness == Liveness::Stopped)
    }

    fn report_runs(&mut self, delta: &mut Delta) {
        let Some(contents) = &self.tail.contents else {
            return;
        };
        let is_stopped = self.is_stopped();
        if self.orca.has_lost_mail != contents.missing_history.is_some() {
            Arc::make_mut(&mut self.orca).has_lost_mail = contents.missing_history.is_some();
        }
        self.newest = is_stopped
            .then(|| contents.newest_time(self.interest.quiet))
            .flatten();
        let runs: Vec<_> = contents.shown().map(Arc::as_ref).collect();
        let relations = contents.links.survey(&runs, &self.orca);
        let inputs = contents
            .shown()
            .zip(relations)
            .map(|(records, relations)| RunInput {
                id: records.head.id.clone(),
                records: Arc::clone(records),
                relations,
                features: Arc::clone(&contents.schema.features),
                archive: None,
            });
        self.reported.set_runs(inputs, delta);
    }
}

impl Database {
    /// The runs that have changed since the last call.
    pub(super) fn update(&self, interest: &Interest, sweep: Sweep) -> Delta {
        let state = &mut *self.state.lock();
        self.look_for_file(state, sweep);
        let orca_changed = self.observe_orca(state, sweep);
        let is_stopped = state.is_stopped();
        if orca_changed || state.interest != *interest {
            state.interest = interest.clone();
            state.tail.reconsider();
        }
        // A failure is among the tail's notices.
        let has_read = state.tail.read(self.file(), interest, is_stopped, sweep);
        let runs_changed = std::mem::take(&mut state.has_unreported_runs)
            || orca_changed
            || has_read.unwrap_or(true);

        let mut delta = Delta::default();
        if runs_changed {
            state.report_runs(&mut delta);
        }
        delta
    }

    pub(super) fn load(&self, ids: &[RunId]) -> Result<Vec<RunInput>, Error> {
        self.load_with(ids, |reader, contents, run| {
            contents.load(reader, run, Mail::Counted)
        })
    }

    pub(super) fn load_in_brief(&self, ids: &[RunId]) -> Result<Vec<RunInput>, Error> {
        self.load_with(ids, |reader, contents, run| {
            // Otherwise any message could be part of a finding.
            let is_over = run.times.settled;
            contents.load(
                reader,
                run,
                if is_over { Mail::Brief } else { Mail::Counted },
            )
        })
    }

    pub(super) fn load_for_export(&self, ids: &[RunId]) -> Result<Vec<RunInput>, Error> {
        let sizes = self.each_run(ids, BATCH, |reader, contents, run| {
            let bytes = contents.selection(run).text_bytes(reader)?;
            Ok(Archive::check_size(&run.head.id, bytes))
        })?;
        sizes.into_iter().collect::<Result<(), _>>()?;
        self.load_with(ids, |reader, contents, run| {
            let mut run = contents.load(reader, run, Mail::All)?;
            let attempts = run.rows.attempts.iter().map(|attempt| &attempt.id);
            run.rows.saved_outputs = reader.saved_outputs(attempts)?;
            Ok(run)
        })
    }

    pub(super) fn saved_output(&self, attempt: &AttemptId) -> Result<Option<SavedOutput>, Error> {
        let (outputs, _) = self
            .file()
            .query(|reader| reader.saved_outputs([attempt]))?;
        Ok(outputs.first().and_then(|output| output.content.clone()))
    }

    pub(super) fn task_titles(&self) -> Result<Vec<TaskTitle>, Error> {
        self.query(|reader, contents| {
            let tasks = reader.all::<TaskRow>()?;
            // No query finds rows by a run id that had to be redacted, so its Run is listed as empty.
            let is_empty = |id| {
                contents
                    .runs
                    .get(id)
                    .is_none_or(|run| run.status_counts.is_empty())
            };
            let titles = tasks.iter().rev().map(|task| TaskTitle {
                run_id: if contents.without_run.includes(&task.run_id) || is_empty(&task.run_id) {
                    before_runs::run_id_of(task)
                } else {
                    task.run_id.clone()
                },
                id: task.id.clone(),
                title: task.title(),
            });
            Ok(titles.collect())
        })
    }

    pub(super) fn search(&self, search: &Search) -> Result<SearchResults, Error> {
        match self.query(|_, contents| Ok(Some(search::RunIndex::of(contents))))? {
            Some(runs) => runs.search(self.file(), search),
            None => Ok(SearchResults::default()),
        }
    }

    pub(super) fn agents(&self, ids: &[RunId]) -> Result<Vec<RunAgents>, Error> {
        // Without its mail and texts, a run is read several times as fast.
        self.each_run(ids, 4 * BATCH, |reader, contents, run| {
            if run.is_loaded {
                return Ok(RunAgents::of(run));
            }
            let rows = contents.selection(run).read(reader, Mail::None)?;
            Ok(RunAgents::of(&run.loaded_with(rows)))
        })
    }
}
