//! The signatures that the front-ends are written against.
#![allow(missing_docs, unused_variables)]

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;

use crate::id::PaneKey;
use crate::*;

#[derive(Clone, Debug)]
pub struct Source(());

impl Source {
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        unimplemented!()
    }
    pub fn open_with(path: impl AsRef<Path>, options: Options) -> Result<Self, Error> {
        unimplemented!()
    }
    /// One archive, or a directory of them. No database is opened and nothing is polled.
    pub fn open_archive(path: impl AsRef<Path>, options: Options) -> Result<Self, Error> {
        unimplemented!()
    }
    /// The latest snapshot. It never waits for a read.
    pub fn snapshot(&self) -> Arc<Snapshot> {
        unimplemented!()
    }
    /// Reads what changed. A failure keeps the last data, with a `ReadFailed` notice.
    pub fn refresh(&self) -> Arc<Snapshot> {
        unimplemented!()
    }
    /// Calls `on_change` on its own thread: once at the start, then for each new snapshot.
    pub fn watch(
        &self,
        interval: Duration,
        on_change: impl FnMut(Arc<Snapshot>) + Send + 'static,
    ) -> Watcher {
        unimplemented!()
    }
    /// A run in full. It may read the file, unless the run is followed or was just opened.
    pub fn run(&self, id: &RunId) -> Result<Arc<RunDetail>, Error> {
        unimplemented!()
    }
    /// Keeps a run in full and up to date on every commit, while the guard lives.
    pub fn follow(&self, id: &RunId) -> Follow {
        unimplemented!()
    }
    /// Every run's tasks, agents and findings, dormant ones too, most recently active first.
    pub fn all_runs(&self) -> Result<Vec<Arc<Run>>, Error> {
        unimplemented!()
    }
    pub fn find_task(&self, text: &str) -> Result<(RunId, TaskId), Error> {
        unimplemented!()
    }
    pub fn saved_output(
        &self,
        run: &RunId,
        attempt: &AttemptId,
    ) -> Result<Option<SavedOutput>, Error> {
        unimplemented!()
    }
    pub fn search(&self, text: &str, limit: Option<usize>) -> Result<SearchResults, Error> {
        unimplemented!()
    }
    pub fn export(&self, id: &RunId) -> Result<Archive, Error> {
        unimplemented!()
    }
    /// Joins what Orca's CLI saw to the agents, and publishes a snapshot if anything differs.
    pub(crate) fn set_sightings(&self, sightings: Sightings) {
        unimplemented!()
    }
}

/// One answer from Orca's CLI. Those that match no active attempt become `unmanaged`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Sightings {
    pub(crate) status: LiveStatus,
    pub(crate) reason: Option<String>,
    pub(crate) agents: Vec<Sighting>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Sighting {
    /// The handle of the terminal in the same pane, if `terminal list` has one.
    pub(crate) handle: Option<Handle>,
    pub(crate) pane_key: Option<PaneKey>,
    /// `<ptyId>:<incarnationId>` of that terminal.
    pub(crate) incarnation: Option<String>,
    /// Whether `worktree ps` reports an agent there. A bare terminal is never unmanaged.
    pub(crate) is_agent: bool,
    pub(crate) activity: LiveActivity,
}

#[derive(Debug)]
#[must_use]
pub struct Watcher(());
#[derive(Debug)]
#[must_use]
pub struct Follow(());

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SearchResults {
    pub hits: Vec<SearchHit>,
    pub total: usize,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SearchHit {
    pub run_id: RunId,
    pub run_label: String,
    pub field: SearchField,
    pub task_id: Option<TaskId>,
    /// The task's title, or a message's subject.
    pub title: String,
    pub turn_id: Option<TurnId>,
    pub at: Option<Timestamp>,
    pub before: String,
    pub matched: String,
    pub after: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum SearchField {
    Objective,
    Title,
    Spec,
    Result,
    Message,
    Gate,
}

impl SearchField {
    pub fn label(self) -> &'static str {
        unimplemented!()
    }
}

#[derive(Clone, Debug)]
pub struct Archive(());

impl Archive {
    /// The document. For a replayed run it is the file as it was written.
    pub fn as_json(&self) -> &str {
        unimplemented!()
    }
    pub fn run_id(&self) -> &RunId {
        unimplemented!()
    }
    /// A safe file name without an extension.
    pub fn file_stem(&self) -> String {
        unimplemented!()
    }
    /// A source over this one run, with stand-ins for credentials. Every export format starts here.
    pub fn replay(&self, options: Options) -> Source {
        unimplemented!()
    }
    /// Saves atomically, never over an archive of the run that holds rows this one has lost.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<Saved, Error> {
        unimplemented!()
    }
    pub fn save_in(&self, directory: impl AsRef<Path>) -> Result<Saved, Error> {
        unimplemented!()
    }
    pub fn json_schema() -> String {
        unimplemented!()
    }
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Saved {
    pub path: PathBuf,
    pub outcome: SaveOutcome,
    pub reason: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum SaveOutcome {
    Written,
    Unchanged,
    KeptEarlier,
}

/// Atomic, mode 0600, and refuses Orca's own files.
pub fn save_file(path: impl AsRef<Path>, bytes: &[u8]) -> Result<(), Error> {
    unimplemented!()
}

/// Each document has `format`, `source` and `notices`.
pub mod json {
    use super::*;

    pub fn runs(snapshot: &Snapshot) -> impl Serialize {}
    pub fn show(snapshot: &Snapshot, detail: &RunDetail) -> impl Serialize {}
    pub fn task(snapshot: &Snapshot, detail: &RunDetail, task: &Task) -> impl Serialize {}
    /// For every recent run, or for one run, dormant or not.
    pub fn attention(snapshot: &Snapshot, run: Option<&Run>) -> impl Serialize {}
    /// Wraps any struct or map in the same envelope.
    pub fn document(snapshot: &Snapshot, body: impl Serialize) -> impl Serialize {}
}
