//! One snapshot of all the feeds.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use chrono::TimeDelta;
use foldhash::{HashMap, HashSet};

use super::feed::Feed;
use super::judge::place_finding;
use super::run_cache::{CachedRun, RunCache};
use crate::data::{LiveActivity, LiveContext, Liveness, Run, RunState, Snapshot};
use crate::diagnose::outside_runs;
use crate::evidence::{AgentEvidence, MachineEvidence};
use crate::id::{AttemptId, RunId};
use crate::notice::Notice;
use crate::records::{DataFaults, fault};
use crate::snooze::Snoozer;

#[derive(Debug)]
pub(super) struct Merged {
    pub(super) snapshot: Arc<Snapshot>,
    /// The position of the feed that shows each run.
    pub(super) routes: HashMap<RunId, usize>,
    pub(super) hosted_workers: Arc<HostedWorkers>,
    /// Whether there are archives beside live runs.
    pub(super) has_history: bool,
}

/// The workers that each machine runs for another's Orca.
pub(super) type HostedWorkers = BTreeMap<AttemptId, HostedWorker>;

#[derive(Debug, PartialEq, Eq)]
pub(super) struct HostedWorker {
    evidence: AgentEvidence,
    clock_offset: TimeDelta,
}

impl HostedWorker {
    /// Its evidence, with the times as a clock with this offset would have them.
    pub(super) fn by_clock(&self, offset: TimeDelta) -> AgentEvidence {
        let (mut evidence, skew) = (self.evidence.clone(), offset - self.clock_offset);
        if let Some(activity) = &mut evidence.activity {
            for time in [&mut activity.since, &mut activity.seen_at] {
                *time = time.checked_add_signed(skew).unwrap_or(*time);
            }
        }
        evidence
    }
}

impl Merged {
    pub(super) fn of(feeds: &[Feed], snoozer: &Snoozer) -> Self {
        let caches: Vec<_> = feeds.iter().map(|feed| feed.cache.lock()).collect();
        let caches: Vec<&RunCache> = caches.iter().map(|cache| &**cache).collect();
        let shown = shown_runs(&caches);
        let summaries = shown.iter().map(|(_, run)| &run.judgement.summary);
        let active = shown
            .iter()
            .filter(|(_, run)| !run.judgement.summary.dormant);
        let recent: Vec<_> = active
            .filter_map(|(_, it)| it.judgement.run.clone())
            .collect();
        let sources: Vec<_> = caches.iter().map(|it| it.status.info.clone()).collect();

        let live_feeds = feeds.iter().filter(|feed| !feed.is_archives);
        let mut machines: HashSet<_> = live_feeds.map(|feed| feed.machine.as_deref()).collect();
        let has_live_feed = !machines.is_empty();
        machines.extend(summaries.clone().map(|run| run.id.machine()));
        let has_archives =
            |(feed, cache): (&Feed, &&RunCache)| feed.is_archives && !cache.runs.is_empty();
        let mut snapshot = Snapshot {
            source: sources[0].clone(),
            sources,
            notices: Vec::new(),
            runs: summaries.cloned().collect(),
            recent,
            other_findings: Vec::new(),
            live: LiveContext::default(),
            has_several_machines: machines.len() > 1,
            revisions: (shown.iter())
                .map(|(_, run)| (run.judgement.summary.id.clone(), run.revision))
                .collect(),
        };
        for (position, cache) in caches.iter().enumerate() {
            let own = shown.iter().filter(|(feed, _)| *feed == position);
            let faults = own.flat_map(|(_, run)| &run.judgement.faults).cloned();
            add_machine(&mut snapshot, cache, &faults.collect());
        }
        snoozer.apply(&mut snapshot);
        Self {
            snapshot: Arc::new(snapshot),
            routes: (shown.iter())
                .map(|(feed, run)| (run.judgement.summary.id.clone(), *feed))
                .collect(),
            hosted_workers: Arc::new(hosted_workers(&caches)),
            has_history: has_live_feed && feeds.iter().zip(&caches).any(has_archives),
        }
    }

    /// Keeps the earlier snapshot if nothing in it has changed, so that no watcher is woken.
    pub(super) fn share_with(&mut self, earlier: &Self) {
        let (own, other) = (&self.snapshot, &earlier.snapshot);
        if own.revisions == other.revisions && own == other {
            self.snapshot = Arc::clone(other);
        }
    }
}

/// Each run once, with the position of its feed, the most recently active first.
fn shown_runs<'a>(caches: &[&'a RunCache]) -> Vec<(usize, &'a CachedRun)> {
    let all = (caches.iter().enumerate())
        .flat_map(|(feed, cache)| cache.runs.values().map(move |run| (feed, run)));
    let (mut archived, mut live): (Vec<_>, Vec<_>) =
        all.partition(|(_, it)| it.input.archive.is_some());
    if !archived.is_empty() {
        drop_twins(&mut live, &mut archived);
    }
    live.append(&mut archived);
    live.sort_unstable_by_key(|(_, run)| {
        let run = &*run.judgement.summary;
        (Reverse((run.last_activity_at, run.started_at)), &run.id)
    });
    live
}

/// Of a run that is both live and archived, keeps the live one unless Orca has begun to delete it.
fn drop_twins(live: &mut Vec<(usize, &CachedRun)>, archived: &mut Vec<(usize, &CachedRun)>) {
    fn id(run: &CachedRun) -> &RunId {
        &run.judgement.summary.id
    }
    let by_id: HashMap<_, _> = live
        .iter()
        .map(|&(_, run)| (id(run).as_str(), run))
        .collect();
    // An archive that was exported on the machine itself has no name for it.
    let by_local_id: HashMap<_, _> = live
        .iter()
        .map(|&(_, run)| (id(run).local(), run))
        .collect();
    let (mut seen, mut replaced) = (HashSet::default(), HashSet::default());
    archived.retain(|&(_, archive)| {
        let text = id(archive).as_str();
        let twin = by_id.get(text).or_else(|| by_local_id.get(text));
        seen.insert(text)
            && twin.is_none_or(|twin| is_pruned(twin, archive) && replaced.insert(id(twin)))
    });
    live.retain(|(_, run)| !replaced.contains(id(run)));
}

fn is_pruned(live: &CachedRun, archive: &CachedRun) -> bool {
    let (records, kept) = (&live.input.records, &archive.input.records);
    let (summary, archived) = (&live.judgement.summary, &archive.judgement.summary);
    let counts = records.row_count.zip(kept.row_count);
    let has_fewer_rows = counts.is_some_and(|(live, kept)| live < kept);
    summary.state != RunState::Open
        && records.times.listed <= kept.times.listed
        && (has_fewer_rows || summary.task_count < archived.task_count)
}

/// Adds what a feed has beside its runs.
fn add_machine(snapshot: &mut Snapshot, cache: &RunCache, faults: &DataFaults) {
    let info = &cache.status.info;
    let evidence = without_placed_workers(&cache.evidence, &snapshot.recent);
    let notices = (cache.status.notices.iter().cloned())
        .chain(evidence.notices())
        .chain(fault::notices(faults));
    let label = snapshot.machine_label(info.machine.as_deref());
    let label = label.filter(|_| info.liveness != Liveness::Archived);
    snapshot.notices.extend(notices.map(|notice| match label {
        Some(label) => Notice::new(notice.kind, format!("{label}: {}", notice.text)),
        None => notice,
    }));
    let mut findings = outside_runs(info, &evidence, &cache.options);
    if let Some(machine) = &info.machine {
        (findings.iter_mut()).for_each(|finding| place_finding(finding, machine));
    }
    snapshot.other_findings.append(&mut findings);

    let mut live = evidence.live.clone();
    for agent in &mut live.unmanaged {
        agent.machine.clone_from(&info.machine);
    }
    snapshot.live.unmanaged.append(&mut live.unmanaged);
    if !info.remote && snapshot.live.status == LiveContext::default().status {
        (snapshot.live.status, snapshot.live.reason) = (live.status, live.reason);
    }
}

/// A hosted worker whose own run is shown is one of that run's agents, and not a second one.
fn without_placed_workers(
    evidence: &Arc<MachineEvidence>,
    runs: &[Arc<Run>],
) -> Arc<MachineEvidence> {
    let is_placed = |agent: &LiveActivity| {
        let tasks = runs.iter().flat_map(|run| &run.tasks);
        // One that its own Orca has written off is still at work here, and is not in its run's rows.
        let mut attempts =
            (tasks.flat_map(|task| &task.attempts)).filter(|it| it.status.is_active());
        (agent.hosted_attempt_id.as_ref()).is_some_and(|id| attempts.any(|it| it.id == *id))
    };
    let mut evidence = Arc::clone(evidence);
    if evidence.live.unmanaged.iter().any(is_placed) {
        (Arc::make_mut(&mut evidence).live.unmanaged).retain(|it| !is_placed(it));
    }
    evidence
}

fn hosted_workers(caches: &[&RunCache]) -> HostedWorkers {
    let mut workers = HostedWorkers::new();
    for cache in caches.iter().filter(|it| it.status.info.reachable) {
        let hosts = cache.runs.values().map(|run| &run.input.records);
        for host in hosts.filter(|run| !run.rows.hosted_workers.is_empty()) {
            for (id, evidence) in &cache.evidence.of_run(&host.head.id).attempts {
                let worker = HostedWorker {
                    evidence: evidence.clone(),
                    clock_offset: cache.status.info.clock_offset,
                };
                workers.insert(id.clone(), worker);
            }
        }
    }
    workers
}
