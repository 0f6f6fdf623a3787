//! One backend, and what has been made of its runs.

use std::sync::Arc;

use parking_lot::{FairMutex, Mutex};

use super::merge::HostedWorkers;
use super::run_cache::RunCache;
use crate::archive::Archive;
use crate::backend::{Backend, Demand, RunInput, Sweep, in_parallel};
use crate::data::{Run, RunDetail};
use crate::error::Error;
use crate::id::RunId;
use crate::options::Options;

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
        mut demand: Demand,
        sweep: Sweep,
        hosted: &Arc<HostedWorkers>,
    ) -> bool {
        let _updating = self.updating.lock();
        let followed = self.cache.lock().own_ids(&demand.followed);
        demand.followed = followed.iter().map(|id| self.inner_id(id)).collect();
        let delta = self.backend.update(&demand, sweep);
        self.cache.lock().apply(delta, followed, hosted)
    }

    /// The detail that is kept up to date for a run that is followed.
    pub(crate) fn followed_detail(&self, id: &RunId) -> Option<Arc<RunDetail>> {
        self.cache.lock().runs.get(id)?.judgement.detail.clone()
    }

    /// Those of the runs that exist, with their texts.
    pub(crate) fn details(&self, ids: &[RunId]) -> Result<Vec<Arc<RunDetail>>, Error> {
        let (mut details, mut to_load) = (Vec::new(), Vec::new());
        for id in ids {
            match self.cache.lock().held_detail(id) {
                Some(detail) => details.push(detail),
                None => to_load.push(id.clone()),
            }
        }
        let (inputs, judge) = (self.load(&to_load)?, self.cache.lock().judge());
        let loaded = in_parallel(&inputs, |input| judge.detail(input));
        let mut cache = self.cache.lock();
        let loaded = loaded.into_iter().flatten();
        details.extend(loaded.inspect(|detail| cache.remember_detail(detail)));
        Ok(details)
    }

    /// The tasks, agents and findings of these runs, dormant ones too. A dormant run is read again
    /// only if it has changed, or if nobody has kept what was last given.
    pub(crate) fn runs(&self, ids: &[RunId]) -> Result<Vec<Arc<Run>>, Error> {
        let (mut runs, mut to_load) = (Vec::new(), Vec::new());
        let cache = self.cache.lock();
        for id in ids {
            match cache.held_run(id) {
                Some(run) => runs.push(run),
                None => to_load.push(id.clone()),
            }
        }
        let (judge, is_reachable) = (cache.judge(), cache.status.info.reachable);
        drop(cache);
        for batch in to_load.chunks(BATCH).filter(|_| is_reachable) {
            let loaded = in_parallel(&self.load(batch)?, |input| judge.run(input));
            let mut cache = self.cache.lock();
            runs.extend((loaded.into_iter().flatten()).inspect(|run| cache.remember_run(run)));
        }
        Ok(runs)
    }

    pub(crate) fn export(&self, ids: &[RunId]) -> Result<Vec<Archive>, Error> {
        let archives = self.backend.export(&self.inner_ids(ids))?;
        match &self.machine {
            Some(name) => archives.iter().map(|it| it.of_machine(name)).collect(),
            None => Ok(archives),
        }
    }

    fn load(&self, ids: &[RunId]) -> Result<Vec<RunInput>, Error> {
        match ids {
            [] => Ok(Vec::new()),
            ids => self.backend.load(&self.inner_ids(ids)),
        }
    }
}
