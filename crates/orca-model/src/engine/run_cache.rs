//! The judged runs of one feed. A run is judged again only when its input, its evidence or the
//! time calls for it.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};

use foldhash::HashMap;

use super::judge::{Judge, Judgement, Purpose, Reusable};
use super::merge::HostedWorkers;
use crate::backend::{Delta, RunInput, Status};
use crate::data::{Liveness, Run, RunDetail, RunId, Snooze, SourceInfo, Timestamp};
use crate::diagnose::Options;
use crate::reconstruct::{MachineEvidence, has_only_gained_heartbeats};

#[derive(Debug)]
pub(super) struct RunCache {
    pub(super) status: Arc<Status>,
    pub(super) options: Arc<Options>,
    pub(super) evidence: Arc<MachineEvidence>,
    pub(super) runs: HashMap<RunId, CachedRun>,
    hosted: Arc<HostedWorkers>,
    snoozes: Arc<Vec<Snooze>>,
    followed: BTreeSet<RunId>,
    /// When the passing of time can next change a finding that is in none of its runs.
    pub(super) agents_expire_at: Option<Timestamp>,
    /// When the runs were judged, and when the passing of time can next change one.
    judged_at: Timestamp,
    expires_at: Option<Timestamp>,
}

#[derive(Debug)]
pub(super) struct CachedRun {
    pub(super) input: RunInput,
    /// It has a detail only while the run is followed.
    pub(super) judgement: Judgement,
    /// Differs between two states of a run that show something different.
    pub(super) revision: u64,
    /// What was made of it on demand, for as long as a caller keeps that.
    run: Weak<Run>,
    detail: Weak<RunDetail>,
}

impl RunCache {
    pub(super) fn new(machine: Option<String>, options: Options) -> Self {
        let status = Status {
            info: SourceInfo {
                machine,
                ..SourceInfo::new(None, Liveness::Unknown)
            },
            notices: Vec::new(),
            orca: Arc::default(),
            platform: None,
        };
        Self {
            status: Arc::new(status),
            options: Arc::new(options),
            evidence: Arc::default(),
            runs: HashMap::default(),
            hosted: Arc::default(),
            snoozes: Arc::default(),
            agents_expire_at: None,
            followed: BTreeSet::new(),
            judged_at: Timestamp::MIN_UTC,
            expires_at: None,
        }
    }

    pub(super) fn judge(&self) -> Judge {
        Judge {
            status: Arc::clone(&self.status),
            options: Arc::clone(&self.options),
            evidence: Arc::clone(&self.evidence),
            hosted: Arc::clone(&self.hosted),
            snoozes: Arc::clone(&self.snoozes),
            now: self.status.info.now(),
        }
    }

    /// Those of the ids that are of this feed's runs.
    pub(super) fn own_ids(&self, ids: &BTreeSet<RunId>) -> BTreeSet<RunId> {
        let own = ids.iter().filter_map(|id| self.runs.get_key_value(id));
        own.map(|(id, _)| id.clone()).collect()
    }

    /// Says whether anything may have changed.
    pub(super) fn apply(
        &mut self,
        delta: Delta,
        followed: BTreeSet<RunId>,
        hosted: &Arc<HostedWorkers>,
        snoozes: Arc<Vec<Snooze>>,
    ) -> bool {
        for id in std::mem::replace(&mut self.followed, followed).difference(&self.followed) {
            if let Some(run) = self.runs.get_mut(id) {
                run.judgement.detail = None;
            }
        }
        let evidence_changed = delta.evidence.is_some() || self.hosted != *hosted;
        let snoozes_changed = std::mem::replace(&mut self.snoozes, snoozes) != self.snoozes;
        if delta.is_empty()
            && !evidence_changed
            && !snoozes_changed
            && self.holds_at(self.status.info.now())
        {
            return self
                .agents_expire_at
                .is_some_and(|at| at <= self.status.info.agents_now());
        }
        let status_changed = delta.status.is_some_and(|status| self.set_status(status));
        match (delta.evidence, &self.status.info.machine) {
            (Some(evidence), Some(machine)) => {
                self.evidence = Arc::new(Arc::unwrap_or_clone(evidence).on(machine))
            }
            (Some(evidence), None) => self.evidence = evidence,
            (None, _) => {}
        }
        self.hosted = Arc::clone(hosted);

        let judge = self.judge();
        let machine = self.status.info.machine.as_deref();
        for id in delta.removed {
            self.runs.remove(&id.on(machine.or(id.machine())));
        }
        // Time goes back when Orca stops.
        let all_outdated = status_changed || judge.now < self.judged_at;
        let is_outdated = |run: &&CachedRun| {
            let Judgement {
                evidence,
                expires_at,
                ..
            } = &run.judgement;
            let records = &run.input.records;
            all_outdated
                || expires_at.is_some_and(|at| at <= judge.now)
                || records.is_loaded
                    && (snoozes_changed
                        || evidence_changed && *evidence != judge.evidence_of(&run.input))
        };
        let outdated = self
            .runs
            .values()
            .filter(is_outdated)
            .map(|held| held.input.clone());
        let inputs = outdated
            .chain(delta.runs)
            .map(|input| (judge.id_of(&input), input));
        for (id, input) in inputs.collect::<HashMap<_, _>>() {
            let mut earlier = self.runs.remove(&id);
            let is_shown = self.followed.contains(&id) && input.archive.is_none();
            let purpose = if is_shown {
                Purpose::Screen
            } else {
                Purpose::List
            };
            let reusable = earlier.as_mut().and_then(|held| held.reusable_for(&input));
            let judgement = judge.judgement(&input, purpose, reusable.unwrap_or_default());
            let run = CachedRun::after(earlier, input, judgement);
            self.runs.insert(id, run);
        }
        self.judged_at = judge.now;
        self.expires_at = self
            .runs
            .values()
            .filter_map(|held| held.judgement.expires_at)
            .min();
        true
    }

    fn holds_at(&self, now: Timestamp) -> bool {
        self.judged_at <= now && self.expires_at.is_none_or(|expiry| now < expiry)
    }

    /// Says whether that changes what every run shows.
    fn set_status(&mut self, mut status: Status) -> bool {
        status.info.machine.clone_from(&self.status.info.machine);
        if let Some(platform) = status.platform {
            Arc::make_mut(&mut self.options).platform = platform;
        }
        let earlier = std::mem::replace(&mut self.status, Arc::new(status));
        (earlier.info.reachable, earlier.platform)
            != (self.status.info.reachable, self.status.platform)
    }

    pub(super) fn held_run(&self, id: &RunId) -> Option<Arc<Run>> {
        let cached = self.runs.get(id)?;
        cached
            .judgement
            .run
            .clone()
            .or_else(|| cached.run.upgrade())
    }

    pub(super) fn held_detail(&mut self, id: &RunId) -> Option<Arc<RunDetail>> {
        let cached = self.runs.get(id)?;
        let detail = cached.kept_detail().or_else(|| {
            let reusable = Reusable {
                kept: cached.judgement.kept.clone(),
                detail: None,
            };
            let judge = self.judge();
            judge
                .judgement(&cached.input, Purpose::Screen, reusable)
                .detail
        })?;
        self.remember_detail(&detail);
        Some(detail)
    }

    pub(super) fn remember_run(&mut self, run: &Arc<Run>) {
        if let Some(cached) = self.runs.get_mut(&run.summary.id) {
            cached.run = Arc::downgrade(run);
        }
    }

    pub(super) fn remember_detail(&mut self, detail: &Arc<RunDetail>) {
        let id = &detail.run.summary.id;
        if let Some(cached) = self.runs.get_mut(id) {
            cached.detail = Arc::downgrade(detail);
            cached.judgement.detail = self.followed.contains(id).then(|| Arc::clone(detail));
        }
    }
}

impl CachedRun {
    fn kept_detail(&self) -> Option<Arc<RunDetail>> {
        let followed = self.judgement.detail.clone();
        followed.or_else(|| self.detail.upgrade())
    }

    fn reusable_for(&mut self, input: &RunInput) -> Option<Reusable> {
        let records = &self.input.records;
        let holds = self.input.features == input.features
            && has_only_gained_heartbeats(records, &input.records);
        holds.then(|| Reusable {
            kept: std::mem::take(&mut self.judgement.kept),
            detail: self
                .kept_detail()
                .zip(Some(Arc::clone(&self.input.records))),
        })
    }

    /// Keeps whatever is the same as before, so that a front-end can tell that by its address.
    fn after(earlier: Option<Self>, input: RunInput, mut judgement: Judgement) -> Self {
        static LAST_REVISION: AtomicU64 = AtomicU64::new(0);

        match earlier.filter(|earlier| earlier.shows_the_same_as(&input, &judgement)) {
            Some(earlier) => {
                let before = earlier.judgement;
                let stays_loaded = before.run.is_some() == judgement.run.is_some();
                judgement.summary = before.summary;
                judgement.run = judgement.run.map(|run| before.run.unwrap_or(run));
                judgement.detail = before.detail.filter(|_| stays_loaded).or(judgement.detail);
                Self {
                    input,
                    judgement,
                    detail: if stays_loaded {
                        earlier.detail
                    } else {
                        Weak::new()
                    },
                    ..earlier
                }
            }
            None => Self {
                input,
                judgement,
                revision: LAST_REVISION.fetch_add(1, Ordering::Relaxed),
                run: Weak::new(),
                detail: Weak::new(),
            },
        }
    }

    /// Compares only what both have: loading a run is no change to it.
    fn shows_the_same_as(&self, input: &RunInput, judgement: &Judgement) -> bool {
        let (before, after) = (&self.input.records, &input.records);
        let same_records = if before.is_loaded == after.is_loaded {
            before == after && self.input.archive == input.archive
        } else {
            before.times.last_message == after.times.last_message
        };
        let runs = self.judgement.run.as_ref().zip(judgement.run.as_ref());
        same_records
            && self.judgement.summary == judgement.summary
            && runs.is_none_or(|(before, after)| before == after)
    }
}
