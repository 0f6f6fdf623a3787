//! One backend, and what has been made of its runs.

use std::sync::Arc;

use parking_lot::{FairMutex, Mutex};

use super::merge::HostedWorkers;
use super::run_cache::RunCache;
use crate::archive::Archive;
use crate::backend::{Backend, Interest, RunInput, Sweep};
use crate::data::{Error, Run, RunDetail, RunId};
use crate::diagnose::Options;
use crate::engine::Snoozer;
use crate::system::in_parallel;

/// How many dormant runs are held whole at once while many are gone through.
const BATCH: usize = 32;

#[derive(Debug)]
pub(crate) struct Feed {
    /// The name of its machine. A backend does not know it, and uses Orca's own ids.
    pub(crate) machine: Option<String>,
    pub(crate) is_archives: bool,
    pub(crate) backend: Arc<dyn Backend>,
    /// Held during an update, so that deltas are applied in the order they were made.
    updating: FairMutex<()>,
    pub(super) cache: Mutex<RunCache>,
}

impl Feed {
    pub(crate) fn of_machine(
        name: Option<String>,
        backend: Arc<dyn Backend>,
        options: &Options,
    ) -> Self {
        Self {
            cache: Mutex::new(RunCache::new(name.clone(), options.clone())),
            machine: name,
            is_archives: false,
            backend,
            updating: FairMutex::default(),
        }
    }

    pub(crate) fn of_archives(backend: impl Backend + 'static, options: &Options) -> Self {
        Self {
            is_archives: true,
            ..Self::of_machine(None, Arc::new(backend), options)
        }
    }

    /// A run's id as the backend knows it.
    pub(crate) fn inner_id(&self, id: &RunId) -> RunId {
        id.on(id.machine().filter(|_| self.machine.is_none()))
    }

    /// A run's id as everyone else knows it.
    pub(crate) fn outer_id(&self, id: &RunId) -> RunId {
        id.on(self.machine.as_deref().or(id.machine()))
    }

    pub(crate) fn inner_ids(&self, ids: &[RunId]) -> Vec<RunId> {
        ids.iter().map(|id| self.inner_id(id)).collect()
    }

    pub(crate) fn is_reachable(&self) -> bool {
        self.cache.lock().status.info.reachable
    }

    pub(crate) fn run_count(&self) -> usize {
        self.cache.lock().runs.len()
    }

    /// Says whether anything that it shows may have changed.
    pub(super) fn update(
        &self,
        mut interest: Interest,
        sweep: Sweep,
        hosted: &Arc<HostedWorkers>,
        snoozer: &Snoozer,
    ) -> bool {
        let _updating = self.updating.lock();
        let followed = self.cache.lock().own_ids(&interest.followed);
        interest.followed = followed.iter().map(|id| self.inner_id(id)).collect();
        let delta = self.backend.update(&interest, sweep);
        self.cache
            .lock()
            .apply(delta, followed, hosted, snoozer.in_force())
    }

    /// The detail that is kept up to date for a run that is followed.
    pub(crate) fn followed_detail(&self, id: &RunId) -> Option<Arc<RunDetail>> {
        self.cache.lock().runs.get(id)?.judgement.detail.clone()
    }

    /// Those of the runs that exist, with their texts.
    pub(crate) fn details(&self, ids: &[RunId]) -> Result<Vec<Arc<RunDetail>>, Error> {
        let (mut details, to_load) = self.held(ids, RunCache::held_detail);
        let judge = self.cache.lock().judge();
        let inputs = self.load(&to_load, <dyn Backend>::load)?;
        let loaded = in_parallel(&inputs, |input| judge.detail(input));
        let mut cache = self.cache.lock();
        let loaded = loaded.into_iter().flatten();
        details.extend(loaded.inspect(|detail| cache.remember_detail(detail)));
        Ok(details)
    }

    /// As [`details`](Self::details), but a dormant run that is over may lack its routine mail.
    pub(crate) fn details_in_brief(&self, ids: &[RunId]) -> Result<Vec<Arc<RunDetail>>, Error> {
        let (mut details, to_load) = self.held(ids, RunCache::held_detail);
        let judge = self.cache.lock().judge();
        let inputs = self.load(&to_load, <dyn Backend>::load_in_brief)?;
        details.extend(inputs.iter().filter_map(|input| judge.detail(input)));
        Ok(details)
    }

    /// The tasks, agents and findings of these runs, dormant ones too. A dormant run is read again
    /// only if it has changed, or if nobody has kept what was last given.
    pub(crate) fn runs(&self, ids: &[RunId]) -> Result<Vec<Arc<Run>>, Error> {
        let (mut runs, to_load) = self.held(ids, |cache, id| cache.held_run(id));
        let judge = self.cache.lock().judge();
        for batch in to_load.chunks(BATCH).filter(|_| self.is_reachable()) {
            let inputs = match self.load(batch, <dyn Backend>::load_in_brief) {
                // A machine that stops answering must not take the others' runs with it.
                Err(Error::Remote { .. }) => break,
                inputs => inputs?,
            };
            let loaded = in_parallel(&inputs, |input| judge.run(input));
            let mut cache = self.cache.lock();
            runs.extend(
                loaded
                    .into_iter()
                    .flatten()
                    .inspect(|run| cache.remember_run(run)),
            );
        }
        Ok(runs)
    }

    pub(crate) fn export(&self, ids: &[RunId]) -> Result<Vec<Archive>, Error> {
        let archives = self.backend.export(&self.inner_ids(ids))?;
        match &self.machine {
            Some(name) => archives
                .iter()
                .map(|archive| archive.of_machine(name))
                .collect(),
            None => Ok(archives),
        }
    }

    /// What the cache has of some runs, and the runs that it lacks.
    fn held<T>(
        &self,
        ids: &[RunId],
        get: impl Fn(&mut RunCache, &RunId) -> Option<T>,
    ) -> (Vec<T>, Vec<RunId>) {
        let (mut held, mut lacking) = (Vec::new(), Vec::new());
        for id in ids {
            match get(&mut self.cache.lock(), id) {
                Some(item) => held.push(item),
                None => lacking.push(id.clone()),
            }
        }
        (held, lacking)
    }

    fn load(
        &self,
        ids: &[RunId],
        load: impl Fn(&(dyn Backend + 'static), &[RunId]) -> Result<Vec<RunInput>, Error>,
    ) -> Result<Vec<RunInput>, Error> {
        match ids {
            [] => Ok(Vec::new()),
            ids => load(&*self.backend, &self.inner_ids(ids)),
        }
    }
}
