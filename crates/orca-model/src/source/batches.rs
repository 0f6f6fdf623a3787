//! Going through many runs, a batch at a time.

use std::collections::HashMap;
use std::sync::Arc;

use super::Source;
use crate::archive::Archive;
use crate::backend::Sweep;
use crate::data::RunDetail;
use crate::engine::Feed;
use crate::error::Error;
use crate::id::RunId;

/// How many runs are held in memory at once, with all their texts.
const BATCH: usize = 32;

impl Source {
    /// What [`run`](Self::run) gives for each of many runs, in their order and far sooner. None is
    /// kept afterwards.
    pub fn each_run(&self, ids: &[RunId]) -> impl Iterator<Item = Result<Arc<RunDetail>, Error>> {
        let details = self.in_batches(ids, Feed::details, |it| &it.run.summary.id, Self::run);
        details.map(|detail| Ok(self.with_snoozes(detail?)))
    }

    /// What [`export`](Self::export) gives for each of many runs, in their order and far sooner.
    pub fn export_each(&self, ids: &[RunId]) -> impl Iterator<Item = Result<Archive, Error>> {
        self.engine().update_all(Sweep::Never);
        self.in_batches(ids, Feed::export, Archive::run_id, Self::export)
    }

    fn in_batches<T>(
        &self,
        ids: &[RunId],
        together: impl Fn(&Feed, &[RunId]) -> Result<Vec<T>, Error>,
        id_of: fn(&T) -> &RunId,
        alone: fn(&Self, &RunId) -> Result<T, Error>,
    ) -> impl Iterator<Item = Result<T, Error>> {
        ids.chunks(BATCH).flat_map(move |batch| {
            // What a batch fails to bring is asked for alone, so a bad run costs only itself.
            let feeds = self.engine().route_all(batch).into_iter();
            let mut read: HashMap<_, _> = (feeds.filter(|(_, ids)| !ids.is_empty()))
                .flat_map(|(feed, ids)| together(feed, &ids).unwrap_or_default())
                .map(|item| (id_of(&item).clone(), item))
                .collect();
            (batch.iter()).map(move |id| read.remove(id).map_or_else(|| alone(self, id), Ok))
        })
    }
}
