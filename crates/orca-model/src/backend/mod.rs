//! Where runs and sessions come from: this machine, archives, or another machine.
//!
//! A [`Backend`] is told the engine's [`Interest`], and answers with a [`Delta`] of what has changed.
//! It yields records and evidence, and knows nothing of rules or screens. So another machine runs
//! the same [`local`] backend and only sends its deltas, and every source is judged by one version.

mod archives;
mod database;
mod delta;
mod links;
mod local;
#[cfg(feature = "remote")]
mod remote;
pub(crate) mod search;

use std::collections::BTreeSet;
use std::fmt::Debug;
use std::sync::Arc;
use std::thread::Thread;
use std::time::Instant;

use serde::{Deserialize, Serialize};

pub(crate) use self::archives::Archives;
pub(crate) use self::database::Database;
pub(crate) use self::delta::{Delta, RunInput, Status};
#[cfg(feature = "live-context")]
pub(crate) use self::local::CliAnswer;
pub(crate) use self::local::{LISTED_FOR, Local};
#[cfg(feature = "remote")]
pub(crate) use self::remote::{Remote, Ssh, serve};
use crate::agents::OnProgress;
use crate::archive::Archive;
use crate::backend::search::{Search, SearchResults};
use crate::data::{
    AttemptId, Error, RunId, SavedOutput, Session, SessionDetail, SessionId, TaskId, Timestamp,
};
use crate::orca::records::QuietLimits;
use crate::reconstruct::{ForeignAgent, RunAgents, UsageEntries};

pub(crate) trait Backend: Debug + Send + Sync {
    /// What has changed since the last call. A failure is reported in the status, and the runs then
    /// stay as they were.
    fn update(&self, interest: &Interest, sweep: Sweep) -> Delta;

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
            .map(|input| RunAgents::of(&input.records))
            .collect())
    }

    fn usage(
        &self,
        request: &UsageRequest,
        progress: OnProgress<'_>,
    ) -> Result<UsageEntries, Error>;

    /// Its agents, whether or not they are still listed.
    fn sessions(&self, _query: &SessionQuery) -> Result<Vec<Arc<Session>>, Error> {
        Ok(Vec::new())
    }

    fn session(&self, _request: &SessionRequest) -> Result<Option<SessionDetail>, Error> {
        Ok(None)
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
pub(crate) struct Interest {
    /// The runs to keep loaded even if they are dormant.
    pub(crate) followed: BTreeSet<RunId>,
    /// The time to judge dormancy from, if it is fixed.
    pub(crate) now: Option<Timestamp>,
    pub(crate) quiet: QuietLimits,
    /// Whether summaries need their `row_count`, to be compared with archives.
    pub(crate) counts_rows: bool,
    /// Whether tokens are to be counted in the background.
    pub(crate) counts_usage: bool,
    pub(crate) reads_agent_files: bool,
    /// Whether Runs are loaded only for who took part in them.
    pub(crate) skips_mail: bool,
    /// False only for a viewer on another machine that is too old to be sent sessions.
    pub(crate) knows_sessions: bool,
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
    pub(crate) until: Option<Timestamp>,
    #[serde(default)]
    pub(crate) by_hour: bool,
    /// Whether each session's title is wanted, which takes a read of its transcript.
    #[serde(default)]
    pub(crate) with_titles: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum SessionQuery {
    /// Those that are alive, or were active at or after this time.
    Since(Timestamp),
    /// Those whose id starts so.
    StartingWith(String),
}

impl SessionQuery {
    fn includes(&self, session: &Session) -> bool {
        match self {
            Self::Since(since) => session.was_active_since(*since),
            Self::StartingWith(start) => session.id.starts_with(start),
        }
    }
}

/// One session, with its last `steps` within a time and for one attempt.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct SessionRequest {
    pub(crate) id: SessionId,
    pub(crate) steps: usize,
    pub(crate) attempt: Option<AttemptId>,
    pub(crate) since: Option<Timestamp>,
    pub(crate) until: Option<Timestamp>,
}
