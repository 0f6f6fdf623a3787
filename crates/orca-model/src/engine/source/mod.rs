//! The public face of the engine: databases, machines and archives, opened as one.

mod archives;
mod batches;
mod caller;
#[cfg(feature = "live-context")]
mod live_context;
mod open;
mod searching;
mod sessions;
mod snoozing;
mod usage;
mod usage_report;
mod watcher;

use std::sync::Arc;
use std::time::{Duration, Instant};

use foldhash::HashMap;
use parking_lot::Mutex;

pub use self::caller::Caller;
#[cfg(feature = "live-context")]
pub use self::live_context::LiveWatcher;
pub use self::open::Sources;
#[cfg(feature = "remote")]
pub use self::open::serve_remote;
pub use self::usage_report::{RunShares, UsageBar, UsageBy, UsageQuery, UsageReport, UsageRow};
pub use self::watcher::{Follow, Watcher};
use crate::backend::{Local, Sweep};
use crate::data::{AttemptId, Error, Run, RunDetail, RunId, SavedOutput, Snapshot};
use crate::engine::{Engine, Feed};
use crate::system::side_by_side;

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
    /// What is read on this machine. Only these Orcas may be asked anything.
    locals: Vec<Arc<Local>>,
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
        side_by_side(&self.engine().feeds, |feed| {
            feed.backend.wait_until_ready(deadline)
        });
        self.engine().update_all(Sweep::Never);
        self.snapshot()
    }

    /// A run of the [snapshot](Self::snapshot), with its specs, results and conversation. Only a
    /// dormant run has to be read. While a run is unchanged and its detail is kept, it gives the
    /// same `Arc` again.
    ///
    /// # Errors
    /// [`Error::UnknownId`] if there is no such run, or whatever kept it from being read.
    pub fn run(&self, id: &RunId) -> Result<Arc<RunDetail>, Error> {
        let (feed, id) = self.route(id)?;
        let detail = match feed.followed_detail(&id) {
            Some(detail) => Some(detail),
            None => feed.details(std::slice::from_ref(&id))?.pop(),
        };
        detail.ok_or_else(|| self.unknown_run(&id))
    }

    /// The feed that shows a run.
    fn route(&self, id: &RunId) -> Result<(&Feed, RunId), Error> {
        self.engine().route(id).ok_or_else(|| self.unknown_run(id))
    }

    fn unknown_run(&self, id: &RunId) -> Error {
        let snapshot = self.snapshot();
        if let Some(error) = snapshot.unreachable_home_of(id) {
            return error;
        }
        let runs = snapshot.runs.iter();
        Error::UnknownId {
            noun: "run",
            typed: id.to_string(),
            candidates: runs
                .map(|run| (run.id.to_string(), run.label.clone()))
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
        let mut runs = HashMap::default();
        for of_feed in side_by_side(&self.engine().route_all(ids.clone()), |(feed, ids)| {
            feed.runs(ids)
        }) {
            runs.extend(
                of_feed?
                    .into_iter()
                    .map(|run| (run.summary.id.clone(), run)),
            );
        }
        Ok(ids.filter_map(|id| runs.remove(id)).collect())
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
