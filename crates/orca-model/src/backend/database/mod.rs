//! Orca's database on this machine, with the evidence that its agents leave beside it.
//!
//! Each run is held as a summary, or loaded if it is active or followed. After a commit only the
//! rows that [changed](changes) are read. A slow sweep of everything is the backstop.

mod apply;
mod changes;
mod contents;
mod held_runs;
mod listing;
mod load;
mod loose;
mod mail_sorter;
mod missing_history;
mod repeats;
mod search;
mod table_sizes;
mod tail;

use std::path::Path;
use std::sync::{Arc, OnceLock};

use chrono::Utc;
use parking_lot::FairMutex;

use self::contents::{Contents, outside_statuses};
use self::load::Mail;
use self::tail::Tail;
use super::delta::{Delta, Reported, RunInput, Status};
use super::{Backend, Demand, Progress, Sweep, TaskTitle, UsageRequest};
use crate::access;
use crate::archive::Archive;
use crate::data::{AgentKey, AgentStep, Liveness, SavedOutput, SourceInfo};
use crate::discovery::{Environment, candidates, discover};
use crate::error::Error;
use crate::evidence::{Monitor, RunAgents, UsageEntries};
use crate::id::{AttemptId, RunId};
use crate::liveness::{self};
use crate::options::Options;
use crate::read::{DatabaseFile, Reader};
use crate::reconstruct::OrcaInstance;
use crate::records::{RunRecords, TaskRow};
use crate::search::{Search, SearchResults};
use crate::time::Timestamp;

/// How many runs are read in one transaction, so that no other reader waits long.
const BATCH: usize = 16;

#[derive(Debug)]
pub(crate) struct Database {
    expected: DatabaseFile,
    /// For a database that did not exist at first: where to look for it, and what was found.
    awaited: Option<(Environment, OnceLock<DatabaseFile>)>,
    options: Options,
    state: FairMutex<State>,
}

#[derive(Debug)]
struct State {
    tail: Tail,
    monitor: Monitor,
    demand: Demand,
    liveness: Option<Liveness>,
    orca: Arc<OrcaInstance>,
    /// The newest time in the database, while Orca is stopped.
    newest: Option<Timestamp>,
    reported: Reported,
    /// Whether the next update must report the runs or the evidence, though it reads nothing new.
    has_unreported_runs: bool,
    has_unreported_evidence: bool,
}

impl Database {
    /// Opens a database, or the `orchestration.db` in a directory, and reads it.
    pub(crate) fn open(path: &Path, options: &Options, demand: &Demand) -> Result<Self, Error> {
        let database = Self::unread(&access::locate(path)?, options);
        let mut state = database.state.lock();
        database.observe_orca(&mut state);
        let is_stopped = state.liveness == Some(Liveness::Stopped);
        (state.tail).read(database.file(), demand, is_stopped, Sweep::Now)?;
        drop(state);
        Ok(database)
    }

    fn unread(path: &Path, options: &Options) -> Self {
        let state = State {
            tail: Tail::default(),
            monitor: options.monitor(path),
            demand: Demand::default(),
            liveness: None,
            orca: Arc::default(),
            newest: None,
            reported: Reported::default(),
            has_unreported_runs: true,
            has_unreported_evidence: true,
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

    fn look_for_file(&self, state: &mut State) {
        if let Some((environment, slot)) = &self.awaited
            && slot.get().is_none()
            && let Ok(path) = discover(environment)
        {
            let found = Self::unread(&path, &self.options);
            *state = found.state.into_inner();
            slot.get_or_init(|| found.expected);
        }
    }

    #[cfg(feature = "live-context")]
    pub(crate) fn path(&self) -> &Path {
        &self.file().path
    }

    /// Joins what Orca's CLI saw to the agents.
    #[cfg(feature = "live-context")]
    pub(crate) fn set_cli_answer(&self, answer: crate::evidence::CliAnswer) {
        self.state.lock().monitor.set_cli(answer);
    }

    /// Says whether Orca has started or stopped.
    fn observe_orca(&self, state: &mut State) -> bool {
        let runtime = liveness::observe(&self.file().path);
        let before = state.liveness.replace(runtime.liveness);
        if before == state.liveness {
            return false;
        }
        let has_quit = runtime.liveness == Liveness::Stopped
            && (before == Some(Liveness::Running) || state.orca.is_down);
        let (directory, environment) = (&runtime.directory, self.options.environment.as_ref());
        // A file under another name is a copy, and its Orca is most likely the default one.
        let is_in_place = self.file().path.ends_with(access::DATABASE_NAME) && !self.options.demo;
        let is_default = environment.is_none_or(|it| it.is_default_data_directory(directory));
        let lossy = |path: &Path| path.to_string_lossy().into_owned();
        state.orca = Arc::new(OrcaInstance {
            program: environment.map(|it| lossy(&it.orca_program(directory))),
            data_directory: (is_in_place && !is_default).then(|| lossy(directory)),
            is_down: runtime.has_died || has_quit,
            ..OrcaInstance::default()
        });
        true
    }

    fn info(&self, state: &State) -> SourceInfo {
        let liveness = state.liveness.unwrap_or(Liveness::Unknown);
        // Agents can outlive Orca.
        let of_agents = state.monitor.evidence().newest();
        let newest = state.newest.max(of_agents.map(|at| at.min(Utc::now())));
        SourceInfo {
            schema_version: state.tail.schema_version,
            demo: self.options.demo,
            as_of: (state.demand.now).or(newest.filter(|_| liveness == Liveness::Stopped)),
            ..SourceInfo::new(Some(self.file().path.clone()), liveness)
        }
    }

    /// Runs a query that needs to know the runs.
    fn query<T>(
        &self,
        read: impl Fn(&Reader<'_>, &Contents) -> rusqlite::Result<T>,
    ) -> Result<T, Error> {
        let state = &mut *self.state.lock();
        let contents = match &mut state.tail.contents {
            Some(contents) => contents,
            // The last read failed, and this will most likely say why.
            lost => lost.insert(self.file().query(|it| Contents::list(it, &state.demand))?.0),
        };
        Ok(self.file().query(|reader| read(reader, contents))?.0)
    }

    /// `read` is given the summary of each run that exists.
    fn each_run<T>(
        &self,
        ids: &[RunId],
        read: impl Fn(&Reader<'_>, &Contents, &RunRecords) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>, Error> {
        let mut all = Vec::new();
        for batch in ids.chunks(BATCH) {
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
        let loaded = self.each_run(ids, |reader, contents, summary| {
            let run = read(reader, contents, summary)?;
            let statuses = outside_statuses(reader, [&run].into_iter())?.pop_first();
            Ok((run, statuses.unwrap_or_default().1))
        })?;
        let state = self.state.lock();
        let inputs = loaded.into_iter().filter_map(|(records, outside_tasks)| {
            let mut input = state.reported.run(&records.head.id)?.clone();
            input.records = Arc::new(records);
            input.surroundings.outside_tasks = outside_tasks;
            Some(input)
        });
        Ok(inputs.collect())
    }
}

impl State {
    fn report_runs(&mut self, delta: &mut Delta) {
        let Some(contents) = &self.tail.contents else {
            return;
        };
        let is_stopped = self.liveness == Some(Liveness::Stopped);
        self.newest = is_stopped
            .then(|| contents.newest_time(self.demand.quiet))
            .flatten();
        let runs: Vec<_> = contents.shown().map(Arc::as_ref).collect();
        let surroundings = contents.links.survey(&runs, &self.orca);
        let inputs = (contents.shown().zip(surroundings)).map(|(records, surroundings)| RunInput {
            id: records.head.id.clone(),
            records: Arc::clone(records),
            surroundings,
            features: Arc::clone(&contents.schema.features),
            archive: None,
        });
        self.reported.set_runs(inputs, delta);

        let is_loaded = |id: &RunId| contents.runs.get(id).is_some_and(|run| run.is_loaded);
        self.monitor.retain_runs(is_loaded);
        for run in delta.runs.iter().filter(|run| run.records.is_loaded) {
            self.monitor.set_run(&run.records);
        }
    }
}

impl Backend for Database {
    fn update(&self, demand: &Demand, sweep: Sweep) -> Delta {
        let state = &mut *self.state.lock();
        self.look_for_file(state);
        let orca_changed = self.observe_orca(state);
        let is_stopped = state.liveness == Some(Liveness::Stopped);
        if demand.counts_usage && !state.demand.counts_usage {
            state.monitor.count_in_background();
        }
        if orca_changed || state.demand != *demand {
            state.demand = demand.clone();
            state.tail.reconsider();
        }
        // A failure is among the tail's notices.
        let has_read = state.tail.read(self.file(), demand, is_stopped, sweep);
        let runs_changed = std::mem::take(&mut state.has_unreported_runs)
            || orca_changed
            || has_read.unwrap_or(true);

        let mut delta = Delta::default();
        if runs_changed {
            state.report_runs(&mut delta);
        }
        let now = demand.now.unwrap_or_else(Utc::now);
        let evidence_changed = match sweep {
            Sweep::Now => state.monitor.refresh(now),
            Sweep::Never | Sweep::WhenDue => state.monitor.poll(now),
        };
        if std::mem::take(&mut state.has_unreported_evidence) || evidence_changed {
            delta.evidence = Some(Arc::clone(state.monitor.evidence()));
        }
        if runs_changed || delta.evidence.is_some() {
            let status = Status {
                info: self.info(state),
                notices: state.tail.notices(),
                platform: None,
            };
            state.reported.set_status(status, &mut delta);
        }
        delta
    }

    fn load(&self, ids: &[RunId]) -> Result<Vec<RunInput>, Error> {
        self.load_with(ids, |reader, contents, run| {
            contents.load(reader, run, Mail::Counted)
        })
    }

    fn load_in_brief(&self, ids: &[RunId]) -> Result<Vec<RunInput>, Error> {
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

    fn export(&self, ids: &[RunId]) -> Result<Vec<Archive>, Error> {
        let sizes = self.each_run(ids, |reader, contents, run| {
            let bytes = contents.selection(run).text_bytes(reader)?;
            Ok(Archive::check_size(&run.head.id, bytes))
        })?;
        sizes.into_iter().collect::<Result<(), _>>()?;
        let mut runs = self.load_with(ids, |reader, contents, run| {
            let mut run = contents.load(reader, run, Mail::All)?;
            let attempts = run.rows.attempts.iter().map(|attempt| &attempt.id);
            run.rows.saved_outputs = reader.saved_outputs(attempts)?;
            Ok(run)
        })?;

        let state = self.state.lock();
        let (info, counter) = (self.info(&state), state.monitor.counter());
        let exported_at = state.demand.now.unwrap_or_else(Utc::now);
        drop(state);
        if let Some(counter) = counter {
            let agents: Vec<_> = runs.iter().map(|it| RunAgents::of(&it.records)).collect();
            for (run, usage) in runs.iter_mut().zip(counter.of_runs(&agents)) {
                run.surroundings.usage = usage;
            }
        }
        let take = |run: &RunInput| {
            Archive::take(
                &run.records,
                &run.surroundings,
                &run.features,
                &info,
                exported_at,
            )
        };
        runs.iter().map(take).collect()
    }

    fn saved_output(&self, _: &RunId, attempt: &AttemptId) -> Result<Option<SavedOutput>, Error> {
        let (outputs, _) = self
            .file()
            .query(|reader| reader.saved_outputs([attempt]))?;
        Ok(outputs.first().and_then(|output| output.content.clone()))
    }

    fn task_titles(&self) -> Result<Vec<TaskTitle>, Error> {
        self.query(|reader, contents| {
            let tasks = reader.all::<TaskRow>()?;
            // No query finds rows by a run id that had to be redacted, so its Run is listed as empty.
            let is_empty =
                |id| (contents.runs.get(id)).is_none_or(|it| it.status_counts.is_empty());
            let titles = tasks.iter().rev().map(|task| TaskTitle {
                run_id: match contents.loose.includes(&task.run_id) || is_empty(&task.run_id) {
                    true => loose::run_id_of(task),
                    false => task.run_id.clone(),
                },
                id: task.id.clone(),
                title: task.title(),
            });
            Ok(titles.collect())
        })
    }

    fn search(&self, search: &Search) -> Result<SearchResults, Error> {
        let runs = self.query(|_, contents| Ok(search::RunIndex::of(contents)))?;
        runs.search(self.file(), search)
    }

    fn agents(&self, ids: &[RunId]) -> Result<Vec<RunAgents>, Error> {
        self.each_run(ids, |reader, contents, run| {
            let rows = contents.selection(run).read(reader, Mail::None)?;
            Ok(RunAgents::of(&run.loaded_with(rows)))
        })
    }

    fn usage(&self, request: &UsageRequest, progress: Progress<'_>) -> Result<UsageEntries, Error> {
        let Some(counter) = self.state.lock().monitor.counter() else {
            return Ok(UsageEntries::default());
        };
        let (runs, foreign) = (self.agents(&request.runs)?, &request.foreign);
        Ok(counter.entries(
            &runs,
            foreign,
            request.with_others,
            request.since,
            &progress,
        ))
    }

    fn steps(&self, agent: &AgentKey, limit: usize) -> Result<Vec<AgentStep>, Error> {
        let state = self.state.lock();
        if let Some(steps) = state.monitor.steps(agent, limit) {
            return Ok(steps);
        }
        let past = (state.monitor.counter()).zip(state.monitor.run_of(agent).cloned());
        drop(state);
        let steps = past.and_then(|(counter, run)| counter.past_steps(&run, agent, limit));
        Ok(steps.unwrap_or_default())
    }

    fn count_usage(&self) {
        let state = &mut *self.state.lock();
        let now = state.demand.now.unwrap_or_else(Utc::now);
        state.has_unreported_evidence |= state.monitor.count_now(now);
    }
}
