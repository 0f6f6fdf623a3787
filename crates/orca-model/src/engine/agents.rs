//! Every machine's agents in one snapshot, with the findings that no run answers for.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::run_cache::RunCache;
use crate::data::order::Order;
use crate::data::{
    ActivityState, Finding, LiveStatus, Liveness, PlanLimit, Session, Snapshot, Timestamp,
};
use crate::diagnose::{diagnose_machine, join_shared};

/// Gives, for each feed, when the passing of time can next change one of those findings.
pub(super) fn add_agents(snapshot: &mut Snapshot, caches: &[&RunCache]) -> Vec<Option<Timestamp>> {
    let shown = shown_sessions(caches);
    let in_runs = snapshot.current_runs().flat_map(|run| {
        let attempts = run.tasks.iter().flat_map(|task| &task.attempts);
        let workers = attempts
            .filter(|attempt| attempt.status.is_active())
            .map(|attempt| &attempt.participation);
        let coordinator = run
            .coordinator_agent
            .iter()
            .filter(|agent| agent.session.as_ref().is_some_and(|own| !own.is_worker()));
        workers
            .chain(coordinator)
            .filter_map(|agent| Some(agent.session.as_ref()?.full_id()))
    });
    let in_runs: HashSet<_> = in_runs.collect();
    let (mut deadlines, mut has_own_machine) = (Vec::new(), false);
    for (cache, sessions) in caches.iter().zip(&shown) {
        let (judge, info, evidence) = (cache.judge(), &cache.status.info, &cache.evidence);
        // Databases on this machine share its agents' homes, which are counted once.
        let is_repeat = !info.remote
            && info.liveness != Liveness::Archived
            && std::mem::replace(&mut has_own_machine, true);
        let limits = if is_repeat { &[][..] } else { &evidence.limits };
        let alone = sessions
            .iter()
            .map(Arc::as_ref)
            .filter(|session| !in_runs.contains(&session.full_id()));
        let setting = judge.setting();
        let ahead = limits
            .iter()
            .filter(|limit| !has_stopped_any(limit, sessions));
        snapshot
            .other_findings
            .extend(diagnose_machine(info, alone, ahead, &setting));
        deadlines.push(setting.next_deadline.get());
        snapshot.limits.extend_from_slice(limits);
        let is_first = !is_repeat
            || caches.iter().all(|other| {
                std::ptr::eq(*other, *cache)
                    || other.status.info.remote
                    || other.evidence.today.is_empty()
            });
        snapshot
            .today
            .extend(evidence.today.iter().filter(|_| is_first).cloned());
        snapshot
            .uncounted_kinds
            .extend(evidence.uncounted_kinds.iter().cloned());
        if !info.remote && snapshot.live.status == LiveStatus::Off {
            snapshot.live = evidence.live.clone();
        }
    }
    snapshot.uncounted_kinds.sort();
    snapshot.uncounted_kinds.dedup();
    snapshot.sessions = shown.into_iter().flatten().collect();
    snapshot
        .sessions
        .order_by(|session| (session.started_at, session.full_id()));
    tell_apart(&mut snapshot.sessions);
    join_with_runs(snapshot);
    deadlines
}

/// Each feed's sessions. One that two databases of this machine list is kept where it has a role,
/// or else where Orca reports it.
fn shown_sessions(caches: &[&RunCache]) -> Vec<Vec<Arc<Session>>> {
    let mut best = HashMap::default();
    for (feed, cache) in caches
        .iter()
        .enumerate()
        .rev()
        .filter(|(_, cache)| !cache.status.info.remote)
    {
        for session in cache.evidence.sessions.values() {
            let rank = (session.role.is_some(), session.host.is_some());
            let known = best.entry(&session.id).or_insert((rank, feed));
            if rank >= known.0 {
                *known = (rank, feed);
            }
        }
    }
    let of_feed = |(feed, cache): (usize, &&RunCache)| {
        let is_kept = |session: &&Arc<Session>| {
            cache.status.info.remote || session.role.is_some() || best[&session.id].1 == feed
        };
        cache
            .evidence
            .sessions
            .values()
            .filter(is_kept)
            .cloned()
            .collect()
    };
    caches.iter().enumerate().map(of_feed).collect()
}

/// Lengthens each short id until no other session's id starts with it.
pub(crate) fn tell_apart(sessions: &mut [Arc<Session>]) {
    let mut ids: Vec<_> = sessions.iter().map(|session| session.id.clone()).collect();
    ids.order_by(|id| id.clone());
    for session in sessions {
        let (id, first) = (
            &session.id,
            ids.partition_point(|other| *other < session.id),
        );
        let after = ids.partition_point(|other| other <= id);
        let neighbours = ids[..first].last().into_iter().chain(ids.get(after));
        let shared = neighbours.map(|other| {
            other
                .chars()
                .zip(id.chars())
                .take_while(|(one, own)| one == own)
                .count()
        });
        let length = shared
            .map(|length| length + 1)
            .fold(session.short_id.chars().count(), usize::max);
        let mut short: String = id.chars().take(length).collect();
        // The same session can be on two machines, as after a copy of a home.
        if after - first > 1 {
            short = format!(
                "{}:{short}",
                session
                    .machine
                    .as_deref()
                    .unwrap_or(crate::data::DEFAULT_MACHINE)
            );
        }
        if short != session.short_id {
            Arc::make_mut(session).short_id = short;
        }
    }
}

/// One limit or crash can have stopped agents in several runs and outside them. It is listed once,
/// with what each of them says.
fn join_with_runs(snapshot: &mut Snapshot) {
    let of_runs = snapshot.current_runs().flat_map(|run| &run.findings);
    let shared: Vec<&Finding> = of_runs
        .filter(|finding| finding.occurrence.is_shared)
        .collect();
    let is_elsewhere_too = |finding: &&Finding| {
        shared
            .iter()
            .copied()
            .chain(&snapshot.other_findings)
            .filter(|other| other.id == finding.id)
            .count()
            > 1
    };
    let mut findings: Vec<_> = shared
        .iter()
        .copied()
        .filter(is_elsewhere_too)
        .cloned()
        .collect();
    findings.append(&mut snapshot.other_findings);
    snapshot.other_findings = join_shared(findings);
}

/// A limit that has stopped an agent is that agent's finding, and no longer a warning.
fn has_stopped_any(limit: &PlanLimit, sessions: &[Arc<Session>]) -> bool {
    let is_stopped = |session: &Arc<Session>| {
        session.kind == limit.kind && session.state() == Some(ActivityState::UsageLimit)
    };
    limit.used_percent >= 100.0 && sessions.iter().any(is_stopped)
}
