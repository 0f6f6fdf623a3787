//! One snapshot of all the feeds.

use std::cmp::Reverse;
use std::sync::Arc;

use chrono::TimeDelta;
use foldhash::{HashMap, HashSet};

use super::feed::Feed;
use super::run_cache::{CachedRun, RunCache};
use crate::data::order::Order;
use crate::data::{
    AttemptId, LiveContext, Liveness, Notice, Participation, Revisions, RunId, RunState, Snapshot,
};
use crate::engine::agents;
use crate::orca::records::{DataFaults, fault};
use crate::store::snooze::Snoozer;

#[derive(Debug)]
pub(super) struct Merged {
    pub(super) snapshot: Arc<Snapshot>,
    /// The position of the feed that shows each run.
    pub(super) routes: HashMap<RunId, usize>,
    pub(super) hosted_workers: Arc<HostedWorkers>,
    /// Whether there are archives beside live runs.
    pub(super) has_history: bool,
    pub(super) snooze_notice: Option<Notice>,
}

/// The workers that each machine runs for another's Orca.
pub(super) type HostedWorkers = HashMap<AttemptId, HostedWorker>;

#[derive(Debug, PartialEq, Eq)]
pub(super) struct HostedWorker {
    evidence: Arc<Participation>,
    clock_offset: TimeDelta,
}

impl HostedWorker {
    /// Its evidence, with the times as a clock with this offset would have them.
    pub(super) fn by_clock(&self, offset: TimeDelta) -> Arc<Participation> {
        let (mut evidence, skew) = (Arc::clone(&self.evidence), offset - self.clock_offset);
        if let Some(session) = Arc::make_mut(&mut evidence)
            .session
            .as_mut()
            .map(Arc::make_mut)
        {
            let times = session
                .activity
                .iter_mut()
                .flat_map(|activity| [&mut activity.since, &mut activity.seen_at]);
            for time in times.chain(&mut session.prompted_at) {
                *time = time.checked_add_signed(skew).unwrap_or(*time);
            }
        }
        evidence
    }
}

impl Merged {
    pub(super) fn of(feeds: &[Feed], snoozer: &Snoozer) -> Self {
        let mut locks: Vec<_> = feeds.iter().map(|feed| feed.cache.lock()).collect();
        let caches: Vec<&RunCache> = locks.iter().map(|cache| &**cache).collect();
        let shown = shown_runs(&caches);
        let summaries = shown.iter().map(|(_, run)| &run.judgement.summary);
        let active = shown
            .iter()
            .filter(|(_, run)| !run.judgement.summary.dormant);
        let recent: Vec<_> = active
            .filter_map(|(_, held)| held.judgement.run.clone())
            .collect();
        let sources: Vec<_> = caches
            .iter()
            .map(|cache| cache.status.info.clone())
            .collect();

        let live_feeds = feeds.iter().filter(|feed| !feed.is_archives);
        let mut machines: HashSet<_> = live_feeds.map(|feed| feed.machine.as_deref()).collect();
        let has_live_feed = !machines.is_empty();
        machines.extend(summaries.clone().map(|run| run.id.machine()));
        let has_archives =
            |(feed, cache): (&Feed, &&RunCache)| feed.is_archives && !cache.runs.is_empty();
        let mut snapshot = Snapshot {
            sessions: Vec::new(),
            limits: Vec::new(),
            today: Vec::new(),
            uncounted_kinds: Vec::new(),
            sources,
            notices: Vec::new(),
            runs: summaries.cloned().collect(),
            recent,
            other_findings: Vec::new(),
            live: LiveContext::default(),
            has_several_machines: machines.len() > 1,
            revisions: Revisions(
                shown
                    .iter()
                    .map(|(_, run)| (run.judgement.summary.id.clone(), run.revision))
                    .collect(),
            ),
        };
        for (position, cache) in caches.iter().enumerate() {
            let own = shown.iter().filter(|(feed, _)| *feed == position);
            let faults = own.flat_map(|(_, run)| &run.judgement.faults).cloned();
            add_notices(&mut snapshot, cache, &faults.collect());
        }
        let deadlines = agents::add_agents(&mut snapshot, &caches);
        let snooze_notice = snoozer.notice();
        snapshot.notices.extend(snooze_notice.clone());
        let merged = Self {
            snooze_notice,
            snapshot: Arc::new(snapshot),
            routes: shown
                .iter()
                .map(|(feed, run)| (run.judgement.summary.id.clone(), *feed))
                .collect(),
            hosted_workers: Arc::new(hosted_workers(&caches)),
            has_history: has_live_feed && feeds.iter().zip(&caches).any(has_archives),
        };
        for (cache, deadline) in locks.iter_mut().zip(deadlines) {
            cache.agents_expire_at = deadline;
        }
        merged
    }

    /// Keeps the earlier snapshot if nothing in it has changed, so that no watcher is woken.
    pub(super) fn share_with(&mut self, earlier: &Self) {
        let (own, other) = (&self.snapshot, &earlier.snapshot);
        if own.revisions.0 == other.revisions.0 && own == other {
            self.snapshot = Arc::clone(other);
        }
    }
}

/// Each run once, with the position of its feed, the most recently active first.
fn shown_runs<'a>(caches: &[&'a RunCache]) -> Vec<(usize, &'a CachedRun)> {
    let all = caches
        .iter()
        .enumerate()
        .flat_map(|(feed, cache)| cache.runs.values().map(move |run| (feed, run)));
    let (mut archived, mut live): (Vec<_>, Vec<_>) =
        all.partition(|(_, held)| held.input.archive.is_some());
    if !archived.is_empty() {
        drop_twins(&mut live, &mut archived);
    }
    live.append(&mut archived);
    live.order_by(|(_, run)| {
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
    // An archive can have another name for its machine or, if it was exported there, none.
    let by_local_id: HashMap<_, _> = live
        .iter()
        .map(|&(_, run)| (id(run).local(), run))
        .collect();
    let (mut seen, mut replaced) = (HashSet::default(), HashSet::default());
    archived.retain(|&(_, archive)| {
        let text = id(archive).as_str();
        let renamed = by_local_id.get(id(archive).local()).filter(|live| {
            let times = [live, &archive].map(|run| run.judgement.summary.started_at);
            id(archive).machine().is_none() || times[0].is_some() && times[0] == times[1]
        });
        let twin = by_id.get(text).or(renamed);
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

fn add_notices(snapshot: &mut Snapshot, cache: &RunCache, faults: &DataFaults) {
    let info = &cache.status.info;
    let notices = cache
        .status
        .notices
        .iter()
        .cloned()
        .chain(cache.evidence.notices.iter().cloned())
        .chain(fault::notices(faults));
    let label = snapshot.machine_label(info.machine.as_deref());
    let label = label.filter(|_| info.liveness != Liveness::Archived);
    snapshot.notices.extend(notices.map(|notice| match label {
        Some(label) => Notice::new(notice.kind, format!("{label}: {}", notice.text)),
        None => notice,
    }));
}

fn hosted_workers(caches: &[&RunCache]) -> HostedWorkers {
    let mut workers = HostedWorkers::default();
    for cache in caches.iter().filter(|cache| cache.status.info.reachable) {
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
