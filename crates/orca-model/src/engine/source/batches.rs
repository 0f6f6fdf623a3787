//! Going through many runs, a batch at a time.

use std::convert::identity;
use std::sync::Arc;

use foldhash::HashMap;

use super::Source;
use crate::archive::Archive;

use crate::data::{Error, RunDetail, RunId};
use crate::engine::Feed;
use crate::system::in_parallel;

/// How many runs are read together, with all their texts, and how many are held at once. A core
/// stands idle at the start and the end of each group that is held.
struct Pace {
    batch: usize,
    held: usize,
}

const WHOLE: Pace = Pace {
    batch: 16,
    held: 64,
};

/// For runs of which only something small is kept.
#[cfg(feature = "ledger")]
const MAPPED: Pace = Pace {
    batch: 32,
    held: 1024,
};

type ReadBatch<T> = fn(&Feed, &[RunId]) -> Result<Vec<T>, Error>;

impl Source {
    /// What [`run`](Self::run) gives for each of many runs, in their order and far sooner. None is
    /// kept afterwards. A run that is listed, and has since gone or proved unreadable, is left out.
    pub fn each_run(&self, ids: &[RunId]) -> impl Iterator<Item = Result<Arc<RunDetail>, Error>> {
        self.details_in_batches(ids, WHOLE, Feed::details, identity)
    }

    /// As [`each_run`](Self::each_run), and several times faster, for a caller that needs no
    /// conversation. A dormant run whose tasks are all completed keeps its reports and questions,
    /// but may have only the last of each agent's heartbeats and status messages.
    pub fn each_run_in_brief(
        &self,
        ids: &[RunId],
    ) -> impl Iterator<Item = Result<Arc<RunDetail>, Error>> {
        self.details_in_batches(ids, WHOLE, Feed::details_in_brief, identity)
    }

    /// `map` makes something small of a run on one core, while the next are read on another.
    #[cfg(feature = "ledger")]
    pub(crate) fn map_runs_in_brief<T: Send>(
        &self,
        ids: &[RunId],
        map: fn(Arc<RunDetail>) -> T,
    ) -> impl Iterator<Item = Result<T, Error>> {
        self.details_in_batches(ids, MAPPED, Feed::details_in_brief, map)
    }

    fn details_in_batches<T: Send>(
        &self,
        ids: &[RunId],
        pace: Pace,
        together: ReadBatch<Arc<RunDetail>>,
        map: fn(Arc<RunDetail>) -> T,
    ) -> impl Iterator<Item = Result<T, Error>> {
        let listed = self.snapshot();
        let details = self.in_batches(
            ids,
            pace,
            together,
            |detail| &detail.run.summary.id,
            Self::run,
            map,
        );
        details
            .zip(ids)
            .filter_map(move |(detail, id)| match detail {
                Err(Error::UnknownId { .. }) if listed.summary(id).is_some() => None,
                detail => Some(detail),
            })
    }

    /// What [`export`](Self::export) gives for each of many runs, in their order and far sooner.
    pub fn export_each(&self, ids: &[RunId]) -> impl Iterator<Item = Result<Archive, Error>> {
        self.in_batches(
            ids,
            WHOLE,
            Feed::export,
            Archive::run_id,
            Self::export,
            identity,
        )
    }

    fn in_batches<T, U: Send>(
        &self,
        ids: &[RunId],
        pace: Pace,
        together: ReadBatch<T>,
        id_of: fn(&T) -> &RunId,
        alone: fn(&Self, &RunId) -> Result<T, Error>,
        map: fn(T) -> U,
    ) -> impl Iterator<Item = Result<U, Error>> {
        let read_batch = move |batch: &&[RunId]| {
            let mut feeds = self.engine().route_all(*batch);
            feeds.retain(|(_, ids)| !ids.is_empty());
            let read = feeds
                .iter()
                .flat_map(|(feed, ids)| together(feed, ids).unwrap_or_default());
            Vec::from_iter(read.map(|item| (id_of(&item).clone(), map(item))))
        };
        ids.chunks(pace.held).flat_map(move |held| {
            let batches: Vec<_> = held.chunks(pace.batch).collect();
            let mut read: HashMap<_, _> = in_parallel(&batches, read_batch)
                .into_iter()
                .flatten()
                .collect();
            // What a batch fails to bring is asked for alone, so a bad run costs only itself.
            held.iter()
                .map(move |id| read.remove(id).map_or_else(|| alone(self, id).map(map), Ok))
        })
    }
}
