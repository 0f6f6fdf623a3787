//! Going through many runs. Part of the cost of every read grows with the number of runs in the
//! file, so reading each by itself would take quadratic time.

use std::collections::HashMap;
use std::sync::Arc;

use super::database::Database;
use super::{Source, Store, lock};
use crate::{Archive, Error, RunDetail, RunId};

/// How many runs are held in memory at once, with all their texts.
const BATCH: usize = 32;

impl Source {
    /// What [`run`](Self::run) gives for each of many runs, in their order and far sooner. None is
    /// kept afterwards.
    pub fn each_run(&self, ids: &[RunId]) -> impl Iterator<Item = Result<Arc<RunDetail>, Error>> {
        (self.in_batches(ids, Database::details, Self::run)).map(|it| Ok(self.with_snoozes(it?)))
    }

    /// What [`export`](Self::export) gives for each of many runs, in their order and far sooner.
    pub fn export_each(&self, ids: &[RunId]) -> impl Iterator<Item = Result<Archive, Error>> {
        self.in_batches(ids, Database::export, Self::export)
    }

    fn in_batches<T>(
        &self,
        ids: &[RunId],
        together: impl Fn(&Database, &[RunId]) -> Result<HashMap<RunId, T>, Error>,
        alone: fn(&Self, &RunId) -> Result<T, Error>,
    ) -> impl Iterator<Item = Result<T, Error>> {
        ids.chunks(BATCH).flat_map(move |batch| {
            // What a batch fails to bring is asked for alone, so a bad run costs only itself.
            let mut read = match &self.0.store {
                Store::Database(database) => together(&lock(database), batch).unwrap_or_default(),
                Store::Archives(_) => HashMap::new(),
            };
            (batch.iter()).map(move |id| read.remove(id).map_or_else(|| alone(self, id), Ok))
        })
    }
}
