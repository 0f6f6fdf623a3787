//! Where runs come from: a database, archives, or another machine.
//!
//! A backend yields records and evidence, and knows nothing of rules or screens.

mod archives;
mod database;
mod delta;
mod links;
#[cfg(feature = "remote")]
mod remote;

use std::collections::BTreeSet;
use std::fmt::Debug;
use std::num::NonZero;
use std::thread::{self, Thread};
use std::time::Instant;

use serde::{Deserialize, Serialize};

pub(crate) use self::archives::Archives;
pub(crate) use self::database::Database;
pub(crate) use self::delta::{Delta, RunInput, Status};
#[cfg(feature = "remote")]
pub(crate) use self::remote::{Remote, Ssh, serve};
use crate::archive::Archive;
use crate::data::{AgentKey, AgentStep, SavedOutput};
use crate::error::Error;
use crate::evidence::{ForeignAgent, RunAgents, UsageEntries};
use crate::id::{AttemptId, RunId, TaskId};
use crate::records::QuietLimits;
use crate::search::{Search, SearchResults};
use crate::time::Timestamp;

pub(crate) trait Backend: Debug + Send + Sync {
    /// What has changed since the last call. A failure is reported in the status, and the runs then
    /// stay as they were.
    fn update(&self, demand: &Demand, sweep: Sweep) -> Delta;

    /// Reads runs whole, without keeping them. One that does not exist is left out.
    fn load(&self, ids: &[RunId]) -> Result<Vec<RunInput>, Error>;

    /// As [`load`](Self::load), but a run that is over may lack its routine mail.
    fn load_in_brief(&self, ids: &[RunId]) -> Result<Vec<RunInput>, Error> {
        self.load(ids)
    }

    fn export(&self, ids: &[RunId]) -> Result<Vec<Archive>, Error>;

    fn saved_output(&self, run: &RunId, attempt: &AttemptId) -> Result<Option<SavedOutput>, Error>;

    /// The newest first.
    fn task_titles(&self) -> Result<Vec<TaskTitle>, Error>;

    fn search(&self, search: &Search) -> Result<SearchResults, Error>;

    /// The workers and coordinators of these runs, under the ids that this backend has for them.
    fn agents(&self, ids: &[RunId]) -> Result<Vec<RunAgents>, Error> {
        Ok(self
            .load(ids)?
            .iter()
            .map(|it| RunAgents::of(&it.records))
            .collect())
    }

    fn usage(&self, request: &UsageRequest, progress: Progress<'_>) -> Result<UsageEntries, Error>;

    /// An agent's last steps. There are none if its transcript is not on this machine.
    fn steps(&self, _agent: &AgentKey, _limit: usize) -> Result<Vec<AgentStep>, Error> {
        Ok(Vec::new())
    }

    /// Counts the tokens of the loaded runs, so that the next update has them.
    fn count_usage(&self) {}

    /// Unparks this thread whenever an update would have something to say.
    fn wake_on_change(&self, _thread: Thread) {}

    /// Waits until an update can list the runs, or say why not.
    fn wait_until_ready(&self, _deadline: Instant) {}
}

/// What the engine wants of a backend.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Demand {
    /// The runs to keep loaded even if they are dormant.
    pub(crate) followed: BTreeSet<RunId>,
    /// The time to judge dormancy from, if it is fixed.
    pub(crate) now: Option<Timestamp>,
    pub(crate) quiet: QuietLimits,
    /// Whether summaries need their `row_count`, to be compared with archives.
    pub(crate) counts_rows: bool,
    /// Whether tokens are to be counted in the background.
    pub(crate) counts_usage: bool,
}

/// Whether an update may read everything afresh, which finds the edits that a quick read cannot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sweep {
    /// Someone is waiting for the answer.
    Never,
    WhenDue,
    Now,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct TaskTitle {
    pub(crate) run_id: RunId,
    pub(crate) id: TaskId,
    pub(crate) title: String,
}

/// Whose tokens to count.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct UsageRequest {
    pub(crate) runs: Vec<RunId>,
    /// Agents that may have worked on this machine for runs that another source shows.
    #[serde(default)]
    pub(crate) foreign: Vec<ForeignAgent>,
    /// Whether the agents in no run are counted too.
    pub(crate) with_others: bool,
    pub(crate) since: Option<Timestamp>,
}

/// Is given the bytes that have been read and the bytes that there are to read.
pub(crate) type Progress<'a> = &'a (dyn Fn(u64, u64) + Sync);

/// Maps items on every core, and keeps their order.
pub(crate) fn in_parallel<T: Sync, U: Send>(items: &[T], map: impl Fn(&T) -> U + Sync) -> Vec<U> {
    let cores = thread::available_parallelism().map_or(1, NonZero::get);
    if cores == 1 || items.len() < 2 {
        return items.iter().map(map).collect();
    }
    thread::scope(|scope| {
        let chunks = items.chunks(items.len().div_ceil(cores));
        let threads: Vec<_> = chunks
            .map(|chunk| scope.spawn(|| Vec::from_iter(chunk.iter().map(&map))))
            .collect();
        (threads.into_iter())
            .flat_map(|it| {
                it.join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            })
            .collect()
    })
}
