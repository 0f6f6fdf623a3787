//! A database or an archive, opened.

mod agents;
mod archive_nesting;
mod archive_set;
mod batches;
mod database;
mod snoozing;
mod view;
mod view_cache;
mod watcher;

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

use self::archive_set::ArchiveSet;
use self::database::{Database, Effort};
pub(crate) use self::view::Subject;
use self::watcher::Interest;
pub use self::watcher::{Follow, Watcher};
use crate::search::{self, Query, Search};
use crate::snooze::Snoozer;
use crate::{
    Archive, AttemptId, Error, Options, Run, RunDetail, RunId, SavedOutput, SearchResults,
    Snapshot, TaskId, lookup,
};

/// Orca's database, or archives of its runs.
///
/// A source holds no file open between reads. It is cheap to clone, and clones share what has been
/// read.
///
/// ```no_run
/// use orca_model::Source;
///
/// let source = Source::open("orchestration.db")?;
/// let snapshot = source.snapshot();
/// for turn in &source.run(&snapshot.find_run("latest")?.id)?.turns {
///     println!("{}: {}", turn.from, turn.text);
/// }
/// # Ok::<(), orca_model::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Source(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    store: Store,
    snoozer: Snoozer,
    interest: Mutex<Interest>,
    published: Mutex<Arc<Snapshot>>,
    /// Wakes watchers, when there is a new snapshot or one of them is to stop.
    news: Condvar,
}

#[derive(Debug)]
enum Store {
    Database(Box<Mutex<Database>>),
    Archives(Box<ArchiveSet>),
}

/// What these locks guard is replaced whole, so a panic elsewhere cannot have left it half done.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Source {
    /// Opens a database, or the `orchestration.db` in a directory.
    ///
    /// # Errors
    /// If the file cannot be read, or has no task table. Anything less is a [`Notice`](crate::Notice).
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::open_with(path, Options::default())
    }

    /// As [`open`](Self::open), with a choice of time, thresholds and rules.
    ///
    /// # Errors
    /// As for [`open`](Self::open).
    pub fn open_with(path: impl AsRef<Path>, options: Options) -> Result<Self, Error> {
        let snoozer = Snoozer::new(options.snoozes.clone(), options.now);
        let database = Database::open(path.as_ref(), options)?;
        Ok(Self::with_snoozer(
            snoozer,
            database.snapshot(),
            Store::Database(Box::new(Mutex::new(database))),
        ))
    }

    /// Replays an archive, or a directory of them. No database is opened and nothing is polled.
    ///
    /// # Errors
    /// [`Error::BadArchive`] if the file, or every file in the directory, is no readable archive.
    pub fn open_archive(path: impl AsRef<Path>, options: Options) -> Result<Self, Error> {
        let (archives, snapshot) = ArchiveSet::open(path.as_ref(), options)?;
        Ok(Self::new(snapshot, Store::Archives(Box::new(archives))))
    }

    pub(crate) fn replaying(archive: Archive, options: Options) -> Self {
        let (archives, snapshot) = ArchiveSet::holding(archive, None, options);
        Self::new(snapshot, Store::Archives(Box::new(archives)))
    }

    fn new(snapshot: Snapshot, store: Store) -> Self {
        Self::with_snoozer(Snoozer::new(None, None), snapshot, store)
    }

    fn with_snoozer(snoozer: Snoozer, mut snapshot: Snapshot, store: Store) -> Self {
        snoozer.apply(&mut snapshot);
        let published = Mutex::new(Arc::new(snapshot));
        Self(Arc::new(Shared {
            store,
            snoozer,
            interest: Mutex::default(),
            published,
            news: Condvar::new(),
        }))
    }

    /// What was last read. It never waits for the file.
    pub fn snapshot(&self) -> Arc<Snapshot> {
        Arc::clone(&lock(&self.0.published))
    }

    /// Reads whatever has changed. If that fails, the snapshot keeps what was last read and has a
    /// [`ReadFailed`](crate::NoticeKind::ReadFailed) notice.
    pub fn refresh(&self) -> Arc<Snapshot> {
        self.poll(Effort::Thorough);
        self.snapshot()
    }

    fn poll(&self, effort: Effort) {
        if let Store::Database(database) = &self.0.store {
            // A failure is in the snapshot's notices.
            let _ = self.update(&mut lock(database), effort);
        }
    }

    fn update(&self, database: &mut Database, effort: Effort) -> Result<(), Error> {
        let in_full = lock(&self.0.interest).runs();
        let (changed, outcome) = database.update(in_full, effort);
        if self.0.snoozer.poll() || changed {
            self.publish(database.snapshot());
        }
        outcome
    }

    fn republish(&self) {
        if let Store::Database(database) = &self.0.store {
            let database = lock(database);
            self.publish(database.snapshot());
        }
    }

    fn publish(&self, mut snapshot: Snapshot) {
        self.0.snoozer.apply(&mut snapshot);
        let mut published = lock(&self.0.published);
        if snapshot.revisions != published.revisions || snapshot != **published {
            *published = Arc::new(snapshot);
            self.0.news.notify_all();
        }
    }

    /// A run with its specs, results and conversation. It reads the file unless the run is
    /// [followed](Self::follow) or was the last to be opened.
    ///
    /// # Errors
    /// [`Error::UnknownId`] if there is no such run, or whatever kept the file from being read.
    pub fn run(&self, id: &RunId) -> Result<Arc<RunDetail>, Error> {
        let detail = match &self.0.store {
            Store::Database(database) => self.read_in_full(&mut lock(database), id)?,
            Store::Archives(archives) => archives.detail(id)?,
        };
        let detail = detail.ok_or_else(|| self.unknown_run(id))?;
        Ok(self.with_snoozes(detail))
    }

    fn read_in_full(
        &self,
        database: &mut Database,
        id: &RunId,
    ) -> Result<Option<Arc<RunDetail>>, Error> {
        lock(&self.0.interest).open(id);
        if database.detail(id).is_none() {
            self.update(database, Effort::Asked)?;
        }
        Ok(database.detail(id))
    }

    fn unknown_run(&self, id: &RunId) -> Error {
        let snapshot = self.snapshot();
        let runs = snapshot
            .runs
            .iter()
            .map(|run| (run.id.to_string(), run.label.clone()));
        Error::UnknownId {
            noun: "run",
            typed: id.to_string(),
            candidates: runs.collect(),
        }
    }

    /// The tasks, agents and findings of every run, dormant ones too, the most recently active
    /// first. The cost follows the length of history, so prefer [`Snapshot::recent`].
    ///
    /// # Errors
    /// If the file cannot be read.
    pub fn all_runs(&self) -> Result<Vec<Arc<Run>>, Error> {
        let runs = match &self.0.store {
            Store::Database(database) => lock(database).all_runs()?,
            Store::Archives(archives) => archives.runs(),
        };
        let mut runs: HashMap<_, _> = runs
            .into_iter()
            .map(|run| (run.summary.id.clone(), run))
            .collect();
        Ok(self
            .snapshot()
            .runs
            .iter()
            .filter_map(|summary| runs.remove(&summary.id))
            .map(|mut run| {
                self.0.snoozer.apply_to_run(&mut run);
                run
            })
            .collect())
    }

    /// Finds a task in any run by its id or a unique prefix of it, with or without `task_`.
    ///
    /// # Errors
    /// [`Error::UnknownId`] or [`Error::AmbiguousId`], with the candidates, or whatever kept the
    /// file from being read.
    pub fn find_task(&self, text: &str) -> Result<(RunId, TaskId), Error> {
        let tasks = match &self.0.store {
            Store::Database(database) => lock(database).task_titles()?,
            Store::Archives(archives) => archives.task_titles(),
        };
        let named = tasks
            .iter()
            .map(|(run, task, title)| (task.as_str(), title.as_str(), (run, task)));
        lookup::by_prefix("task", text, named).map(|(run, task)| (run.clone(), task.clone()))
    }

    /// What Orca kept of a worker's terminal or transcript when it released the worker.
    ///
    /// # Errors
    /// If the file cannot be read.
    pub fn saved_output(
        &self,
        run: &RunId,
        attempt: &AttemptId,
    ) -> Result<Option<SavedOutput>, Error> {
        let outputs = match &self.0.store {
            Store::Database(database) => lock(database).saved_outputs([attempt])?,
            Store::Archives(archives) => archives
                .archive(run)?
                .map(|it| it.saved_outputs().to_vec())
                .unwrap_or_default(),
        };
        Ok(outputs
            .iter()
            .find(|output| output.dispatch_id == *attempt)
            .and_then(|it| it.content.clone()))
    }

    /// Looks for a phrase, or part of an id, in every run: see [`Search`]. `limit` bounds the hits
    /// that are returned, not those that are counted.
    ///
    /// # Errors
    /// [`Error::QueryTooLong`], or whatever kept the file from being read.
    pub fn search(&self, text: &str, limit: Option<usize>) -> Result<SearchResults, Error> {
        self.search_with(&Search::new(text).limit(limit))
    }

    /// As [`search`](Self::search), but it can be narrowed to a period or to some runs.
    ///
    /// # Errors
    /// As for [`search`](Self::search).
    pub fn search_with(&self, search: &Search) -> Result<SearchResults, Error> {
        let Some(query) = Query::new(search)? else {
            return Ok(SearchResults::default());
        };
        match &self.0.store {
            Store::Database(database) => {
                let (file, contents) = lock(database).detach();
                Ok(file
                    .query(|reader| search::in_database(reader, &contents, &query))?
                    .0)
            }
            Store::Archives(archives) => archives.search(&query),
        }
    }

    /// Takes an archive of a run as it is now. For a replayed run, that is the archive itself.
    ///
    /// # Errors
    /// As for [`run`](Self::run), or [`Error::TooLargeToExport`].
    pub fn export(&self, id: &RunId) -> Result<Archive, Error> {
        let archive = match &self.0.store {
            Store::Database(database) => {
                lock(database).export(std::slice::from_ref(id))?.remove(id)
            }
            Store::Archives(archives) => archives.archive(id)?,
        };
        archive.ok_or_else(|| self.unknown_run(id))
    }

    /// Joins what Orca's CLI saw to the agents.
    #[cfg(feature = "live-context")]
    pub(crate) fn set_cli_answer(&self, panes: crate::evidence::CliAnswer) {
        if let Store::Database(database) = &self.0.store {
            let mut database = lock(database);
            database.monitor.set_cli(panes);
            database.with_monitor(crate::evidence::Monitor::poll);
            self.publish(database.snapshot());
        }
    }
}
