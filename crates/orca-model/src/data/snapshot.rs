//! Everything that is known about a source at one moment.

use std::collections::BTreeSet;
use std::sync::Arc;

use chrono::Utc;
use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use super::order::Order;
use super::{
    DEFAULT_MACHINE, Finding, LiveContext, Liveness, Notice, PlanLimit, Run, RunId, RunKind,
    RunState, RunSummary, Session, SessionId, SourceInfo, Timestamp, Usage,
};

/// An immutable view of every run and agent. It holds no spec or conversation: ask
/// [`Source::run`](crate::Source::run) for those.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Snapshot {
    /// Every database, remote machine and directory of archives. There is at least one.
    pub sources: Vec<SourceInfo>,
    /// What a reader should know about the source as a whole.
    pub notices: Vec<Notice>,
    /// Every run, the most recently active first.
    pub runs: Vec<Arc<RunSummary>>,
    /// The tasks, agents and findings of each run that is not dormant, in the same order.
    pub recent: Vec<Arc<Run>>,
    /// Every agent that is alive, or has ended lately.
    pub sessions: Vec<Arc<Session>>,
    /// The windows of plans that are known.
    pub limits: Vec<PlanLimit>,
    /// Whether Orca's command line is being asked about agents.
    pub live: LiveContext,
    /// The findings that no single run holds: about a machine, a plan, an agent in no Run, or one
    /// cause that has stopped agents in several places.
    pub(crate) other_findings: Vec<Finding>,
    /// What has been used since midnight, once that has been counted.
    pub(crate) today: Vec<UsedToday>,
    /// The kinds of agent that are seen, and whose tokens cannot be counted.
    pub(crate) uncounted_kinds: Vec<String>,
    pub(crate) has_several_machines: bool,
    pub(crate) revisions: Revisions,
}

/// What one project has used on one machine since midnight there.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct UsedToday {
    pub(crate) machine: Option<String>,
    pub(crate) project: Option<String>,
    pub(crate) usage: Usage,
}

/// For each run, a number that differs between two states of it that show something different.
#[derive(Clone, Debug, Default, Eq)]
pub(crate) struct Revisions(pub(crate) HashMap<RunId, u64>);

/// Two snapshots are equal if they show the same, however each came about.
impl PartialEq for Revisions {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Snapshot {
    /// The first of the [`sources`](Self::sources).
    pub fn source(&self) -> &SourceInfo {
        &self.sources[0]
    }

    /// The source of one machine. The default one has no name.
    pub fn machine(&self, name: Option<&str>) -> Option<&SourceInfo> {
        self.machines()
            .find(|source| source.machine.as_deref() == name)
    }

    /// The name of every machine that something is shown of. The default one is called `local`.
    pub fn machine_names(&self) -> BTreeSet<&str> {
        let of_runs = self.runs.iter().map(|run| run.machine.as_deref());
        let of_sources = self.machines().map(|source| source.machine.as_deref());
        let all = of_sources.chain(of_runs);
        all.map(|name| name.unwrap_or(DEFAULT_MACHINE)).collect()
    }

    /// The most recently active run that has work left and is not dormant.
    pub fn run_in_progress(&self) -> Option<&RunSummary> {
        self.current_runs()
            .map(|run| &run.summary)
            .find(|run| run.state == RunState::Open)
    }

    /// The listed agent with exactly this id.
    pub fn session(&self, machine: Option<&str>, id: &SessionId) -> Option<&Arc<Session>> {
        let mut sessions = self.sessions.iter();
        sessions.find(|session| session.id == *id && session.machine.as_deref() == machine)
    }
    /// The time to judge ages from: [`SourceInfo::as_of`], or else the clock. Where there are
    /// several machines, prefer [`now_on`](Self::now_on).
    pub fn now(&self) -> Timestamp {
        if self.machines().nth(1).is_none() {
            return self.source().now();
        }
        let times = self.machines().map(|source| source.as_of);
        let all_fixed: Option<Vec<_>> = times.collect();
        all_fixed
            .into_iter()
            .flatten()
            .max()
            .unwrap_or_else(Utc::now)
    }

    /// The time to judge one machine's ages from. Each has its own clock, and a stopped Orca or an
    /// unreachable machine has a fixed time.
    pub fn now_on(&self, machine: Option<&str>) -> Timestamp {
        self.machine(machine)
            .map_or_else(|| self.now(), SourceInfo::now)
    }

    /// The time to judge the ages of one machine's agents from, outside any run.
    pub fn agents_now_on(&self, machine: Option<&str>) -> Timestamp {
        self.machine(machine)
            .map_or_else(|| self.now(), SourceInfo::agents_now)
    }

    /// The sources that are not archives.
    pub fn machines(&self) -> impl Iterator<Item = &SourceInfo> {
        self.sources
            .iter()
            .filter(|source| source.liveness != Liveness::Archived)
    }

    /// The name to show beside something that is on this machine. There is none while everything
    /// is on one.
    pub fn machine_label<'a>(&self, machine: Option<&'a str>) -> Option<&'a str> {
        self.has_several_machines
            .then(|| machine.unwrap_or(DEFAULT_MACHINE))
    }

    /// The run with exactly this id.
    pub fn summary(&self, id: &RunId) -> Option<&RunSummary> {
        self.runs.iter().map(Arc::as_ref).find(|run| run.id == *id)
    }

    /// The most recently active run. Mail that fits no run is chosen only if there is nothing else.
    pub fn latest(&self) -> Option<&RunSummary> {
        let real = self.runs.iter().find(|run| run.kind != RunKind::Unplaced);
        real.or(self.runs.first()).map(Arc::as_ref)
    }

    /// Whether a machine cannot be reached, so that what is shown of it is old.
    pub(crate) fn is_stale(&self, machine: Option<&str>) -> bool {
        self.machines()
            .any(|source| source.machine.as_deref() == machine && !source.reachable)
    }

    /// The recent runs, without those that are shown from an archive beside a live source.
    pub(crate) fn current_runs(&self) -> impl Iterator<Item = &Run> + Clone {
        let is_replay = self.machines().next().is_none();
        self.recent
            .iter()
            .map(Arc::as_ref)
            .filter(move |run| is_replay || !run.summary.archived)
    }

    /// Every finding outside the dormant runs, the most pressing first. One that several runs
    /// share, such as that Orca has stopped, is given once.
    pub fn findings(&self) -> Vec<&Finding> {
        let others = &self.other_findings;
        let joined: HashSet<_> = others.iter().map(|finding| &finding.id).collect();
        let of_runs = self
            .of_runs()
            .filter(|finding| !joined.contains(&finding.id));
        let mut findings: Vec<_> = of_runs.chain(others).collect();
        findings.order_by(|finding| finding.rank());
        let mut seen = HashSet::default();
        findings.retain(|finding| !self.is_known_at_home(finding) && seen.insert(&finding.id));
        findings
    }

    /// The findings that [need a person](Finding::needs_person), the most pressing first.
    pub fn needs(&self) -> Vec<&Finding> {
        let mut findings = self.findings();
        findings.retain(|finding| finding.needs_person);
        findings
    }

    /// Whether it is what a server sees of a worker that it hosts, and the worker's run says the same.
    fn is_known_at_home(&self, finding: &Finding) -> bool {
        let is_the_same = |other: &Finding| {
            other.task_id.is_some()
                && (other.kind, &other.attempt_id) == (finding.kind, &finding.attempt_id)
        };
        finding.task_id.is_none() && finding.attempt_id.is_some() && self.of_runs().any(is_the_same)
    }

    fn of_runs(&self) -> impl Iterator<Item = &Finding> {
        self.current_runs().flat_map(|run| &run.findings)
    }

    /// The runs that were added, changed or removed since an earlier snapshot of the same source.
    pub fn changed_since(&self, earlier: &Self) -> Vec<RunId> {
        let differs = |id: &&RunId| self.revisions.0.get(*id) != earlier.revisions.0.get(*id);
        let removed = |id: &&RunId| !self.revisions.0.contains_key(*id);
        let present = self.runs.iter().map(|run| &run.id).filter(differs);
        let gone = earlier.runs.iter().map(|run| &run.id).filter(removed);
        present.chain(gone).cloned().collect()
    }
}
