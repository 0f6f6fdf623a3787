//! What the screen asks to have read, and what has been read.

use std::sync::Arc;

use orca_model::ledger::Review;
use orca_model::{
    Archive, AttemptId, Error, Run, RunDetail, RunId, SavedOutput, SearchResults, Snapshot, Task,
    TaskId,
};

/// What the screen needs besides the snapshot. Nothing else is read, followed or watched.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Request {
    /// The run in the detail pane.
    pub(crate) run: Option<RunId>,
    pub(crate) history: bool,
    pub(crate) review: bool,
    pub(crate) archive: bool,
    /// The attempt in that run whose saved output is open.
    pub(crate) output: Option<AttemptId>,
    pub(crate) search: Option<String>,
}

/// One thing that was read, with what it answers.
pub(crate) enum Response {
    Snapshot(Arc<Snapshot>),
    History(Result<Vec<Arc<Run>>, Error>),
    Detail(RunId, Result<Arc<RunDetail>, Error>),
    Review(Arc<Review>),
    Archive(RunId, Result<Archive, Error>),
    Output(AttemptId, Result<Option<SavedOutput>, Error>),
    Search(String, Result<SearchResults, Error>),
}

/// The latest answer to one kind of request. It counts only for the key that it was read for.
pub(crate) struct Latest<K, T>(Option<(K, Result<T, Error>)>);

impl<K: PartialEq, T> Latest<K, T> {
    pub(crate) fn get(&self, key: &K) -> Option<&Result<T, Error>> {
        let (read_for, answer) = self.0.as_ref()?;
        (read_for == key).then_some(answer)
    }
}

/// Everything that the screen is drawn from.
pub(crate) struct Data {
    pub(crate) snapshot: Arc<Snapshot>,
    pub(crate) history: Option<Result<Vec<Arc<Run>>, Error>>,
    pub(crate) detail: Latest<RunId, Arc<RunDetail>>,
    pub(crate) review: Option<Arc<Review>>,
    pub(crate) archive: Latest<RunId, Archive>,
    pub(crate) output: Latest<AttemptId, Option<SavedOutput>>,
    pub(crate) search: Latest<String, SearchResults>,
}

impl Data {
    pub(crate) fn new(snapshot: Arc<Snapshot>) -> Self {
        Self {
            snapshot,
            history: None,
            detail: Latest(None),
            review: None,
            archive: Latest(None),
            output: Latest(None),
            search: Latest(None),
        }
    }

    pub(crate) fn accept(&mut self, response: Response) {
        match response {
            Response::Snapshot(snapshot) => self.snapshot = snapshot,
            Response::History(runs) => self.history = Some(runs),
            Response::Detail(id, detail) => self.detail = Latest(Some((id, detail))),
            Response::Review(review) => self.review = Some(review),
            Response::Archive(id, archive) => self.archive = Latest(Some((id, archive))),
            Response::Output(id, output) => self.output = Latest(Some((id, output))),
            Response::Search(text, results) => self.search = Latest(Some((text, results))),
        }
        // History is read again only when a dormant run changes. The snapshot has the others.
        if let Some(Ok(runs)) = &mut self.history {
            runs.retain(|run| run.summary.dormant);
            runs.splice(..0, self.snapshot.recent.iter().cloned());
        }
    }

    /// Every run that has been read: the recent ones and, once history is wanted, the dormant.
    pub(crate) fn all_runs(&self) -> &[Arc<Run>] {
        match &self.history {
            Some(Ok(runs)) => runs,
            _ => &self.snapshot.recent,
        }
    }

    /// Looks for a task in every run that has been read.
    pub(crate) fn task(&self, id: &TaskId) -> Option<&Task> {
        self.all_runs().iter().find_map(|run| run.task(id))
    }
}
