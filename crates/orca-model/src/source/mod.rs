//! The public face of the engine: databases, machines and archives, opened as one.

mod agents;
mod archives;
mod batches;
mod open;
mod searching;
mod snoozing;
mod watcher;

use std::collections::HashMap;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

pub use self::open::Sources;
#[cfg(feature = "remote")]
pub use self::open::serve_remote;
pub use self::watcher::{Follow, Watcher};
use crate::backend::{Database, Sweep};
use crate::data::{Run, RunDetail, SavedOutput, Snapshot};
use crate::engine::{Engine, Feed};
use crate::error::Error;
use crate::id::{AttemptId, RunId};

/// Orca's database or archives of its runs, or [several](Sources) of those as one.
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
    engine: Engine,
    /// The databases on this machine. Only their Orcas may be asked anything.
    #[cfg_attr(
        not(feature = "live-context"),
        expect(dead_code, reason = "nothing else asks")
    )]
    databases: Vec<Arc<Database>>,
    /// The run whose tokens were last counted on request. It is followed, so that it keeps them.
    counted: Mutex<Option<RunId>>,
}

// A panic leaves nothing half done: a read that is cut short loses its state, and is made afresh.
impl std::panic::UnwindSafe for Shared {}
impl std::panic::RefUnwindSafe for Shared {}

impl Source {
    fn engine(&self) -> &Engine {
        &self.0.engine
    }

    /// Joins what Orca's CLI says, for each database on this machine, to the agents.
    #[cfg(feature = "live-context")]
    pub(crate) fn set_cli_answers(
        &self,
        answer_for: impl Fn(&std::path::Path) -> crate::evidence::CliAnswer,
    ) {
        for database in &self.0.databases {
            database.set_cli_answer(answer_for(database.path()));
        }
        self.engine().update_all(Sweep::Never);
    }

    /// What was last read. It never waits for the file.
    pub fn snapshot(&self) -> Arc<Snapshot> {
        self.engine().snapshot()
    }

    /// Reads whatever has changed. If that fails, the snapshot keeps what was last read and has a
    /// [`ReadFailed`](crate::NoticeKind::ReadFailed) notice. It does not wait for a remote machine.
    pub fn refresh(&self) -> Arc<Snapshot> {
        self.engine().update_all(Sweep::Now);
        self.snapshot()
    }

    /// Lists the history, and waits up to `limit` for each remote machine to answer or to fail. One
    /// that does neither is reported as unreachable. A program that does not
    /// [watch](Self::watch) calls this once, after [`Sources::open`].
    pub fn wait_for_machines(&self, limit: Duration) -> Arc<Snapshot> {
        let deadline = Instant::now() + limit.min(Duration::from_hours(24));
        let feeds = self.engine().feeds.iter().map(|feed| (feed, ()));
        on_each(feeds.collect(), |feed, ()| {
            feed.backend.wait_until_ready(deadline)
        });
        self.engine().update_all(Sweep::Never);
        self.snapshot()
    }

    /// A run with its specs, results and conversation. It reads the file unless the run is
    /// [followed](Self::follow). While a run is unchanged and its detail is kept, it gives the same
    /// `Arc` again.
    ///
    /// # Errors
    /// [`Error::UnknownId`] if there is no such run, or whatever kept it from being read.
    pub fn run(&self, id: &RunId) -> Result<Arc<RunDetail>, Error> {
        let route = self.engine().route(id);
        let followed = route.and_then(|(feed, id)| feed.followed_detail(&id));
        let detail = match followed {
            Some(detail) => Some(detail),
            None => {
                let (feed, id) = self.route_afresh(id)?;
                feed.details(&[id])?.pop()
            }
        };
        Ok(self.with_snoozes(detail.ok_or_else(|| self.unknown_run(id))?))
    }

    /// The feed that shows a run, after it has read its latest changes.
    fn route_afresh(&self, id: &RunId) -> Result<(&Feed, RunId), Error> {
        let engine = self.engine();
        match engine.route(id) {
            Some((feed, _)) => engine.update(feed, Sweep::Never),
            None => engine.update_all(Sweep::Never),
        }
        engine.route(id).ok_or_else(|| self.unknown_run(id))
    }

    fn unknown_run(&self, id: &RunId) -> Error {
        let snapshot = self.snapshot();
        let runs = snapshot.runs.iter();
        Error::UnknownId {
            noun: "run",
            typed: id.to_string(),
            candidates: runs
                .map(|it| (it.id.to_string(), it.label.clone()))
                .collect(),
        }
    }

    /// The tasks, agents and findings of every run, dormant ones too, the most recently active
    /// first. The cost follows the length of history, so prefer [`Snapshot::recent`]. While the
    /// answer is kept, another call reads only the runs that have changed.
    ///
    /// The dormant runs of a machine that cannot be reached are left out.
    ///
    /// # Errors
    /// If a file cannot be read.
    pub fn all_runs(&self) -> Result<Vec<Arc<Run>>, Error> {
        let snapshot = self.snapshot();
        let ids = snapshot.runs.iter().map(|run| &run.id);
        let mut runs = HashMap::new();
        for of_feed in on_each(self.engine().route_all(ids.clone()), |feed, ids| {
            feed.runs(&ids)
        }) {
            runs.extend(of_feed?.into_iter().map(|it| (it.summary.id.clone(), it)));
        }
        let mut runs: Vec<_> = ids.filter_map(|id| runs.remove(id)).collect();
        for run in &mut runs {
            self.engine().snoozer.apply_to_run(run);
        }
        Ok(runs)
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
        match self.engine().route(run) {
            Some((feed, id)) => feed.backend.saved_output(&feed.inner_id(&id), attempt),
            None => Ok(None),
        }
    }
}

/// Does some work for each feed at once, so that none waits for another.
fn on_each<T: Send, U: Send>(
    feeds: Vec<(&Feed, T)>,
    work: impl Fn(&Feed, T) -> U + Sync,
) -> Vec<U> {
    thread::scope(|scope| {
        let (work, mut feeds) = (&work, feeds.into_iter());
        let first = feeds.next();
        let others: Vec<_> = feeds
            .map(|(feed, it)| scope.spawn(move || work(feed, it)))
            .collect();
        let first = first.map(|(feed, it)| work(feed, it));
        let others = others.into_iter().map(|thread| thread.join());
        (first.into_iter())
            .chain(others.map(|it| it.unwrap_or_else(|panic| std::panic::resume_unwind(panic))))
            .collect()
    })
}
