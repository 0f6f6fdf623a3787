//! All runs at a glance: what needs a person, who is working where, and what finished lately.

use std::cmp::Reverse;
use std::fmt;

use chrono::TimeDelta;
use serde::Serialize;

use super::catch_up::{FinishedProject, FinishedTask, by_project, finished_since};
use super::need::Need;
use super::projects::{Project, projects};
use crate::data::{
    AgentState, FindingKind, Run, RunKind, RunState, RunSummary, Severity, Snapshot,
};
use crate::text::count;
use crate::time::Timestamp;

/// What the Now page and `orca-viz status` show.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Overview<'a> {
    /// The counts for a header.
    pub totals: Totals,
    /// What needs a person, the most pressing first.
    #[serde(rename = "findings")]
    pub needs: Vec<Need<'a>>,
    /// The questions that were only just asked. The coordinator may yet answer them, so they are
    /// not counted.
    pub just_asked: Vec<Need<'a>>,
    /// What a person has set aside. It is not counted either.
    pub snoozed: Vec<Need<'a>>,
    /// The agents whose context is nearly full. They are not counted either, unless that was
    /// [asked for](crate::Options::alert_on_context).
    pub warnings: Vec<Need<'a>>,
    /// Each project that has an open run or an agent at work. They are ordered by name, so that
    /// none moves as its agents do, and work in no known project comes last.
    pub projects: Vec<Project<'a>>,
    /// Where `finished` begins.
    pub since: Timestamp,
    /// The tasks that finished since then, the latest first.
    pub finished: Vec<FinishedTask<'a>>,
    /// The dormant runs, the most recently active first. JSON has only their count, in `totals`.
    #[serde(skip)]
    pub dormant: Vec<&'a RunSummary>,
}

/// The counts for a header or a status bar. It displays as `3 runs · 7 working · 2 need you`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Totals {
    /// The runs that are not dormant.
    pub runs: usize,
    /// Those of them with work left.
    pub open_runs: usize,
    /// The dormant runs.
    pub dormant_runs: usize,
    /// The workers, and the agents in no run, that are working. Coordinators are not counted.
    pub working: usize,
    /// Those that wait for an answer.
    pub waiting: usize,
    /// Those that have a task, but have not been heard from for a while.
    pub quiet: usize,
    /// Those that have a task, but of which the records cannot say.
    pub unknown: usize,
    /// The agents that belong to no run.
    pub unmanaged: usize,
    /// The things that need a person.
    pub needs_person: usize,
    /// Those of them where nothing moves until someone acts.
    pub blocked: usize,
    /// The things that are snoozed.
    pub snoozed: usize,
}

impl<'a> Overview<'a> {
    /// How far back [`new`](Self::new) looks for finished tasks.
    pub const LATELY: TimeDelta = TimeDelta::hours(1);

    /// The overview of a snapshot, with what finished [lately](Self::LATELY).
    pub fn new(snapshot: &'a Snapshot) -> Self {
        let since = snapshot.now().checked_sub_signed(Self::LATELY);
        let recent = snapshot.recent.iter().map(AsRef::as_ref);
        Self::since(snapshot, since.unwrap_or_default(), recent)
    }

    /// The overview of a snapshot, with the tasks of `runs` that finished at or after `since`.
    /// To reach into dormant runs, pass [`Source::all_runs`](crate::Source::all_runs).
    pub fn since(
        snapshot: &'a Snapshot,
        since: Timestamp,
        runs: impl IntoIterator<Item = &'a Run>,
    ) -> Self {
        let mut finished: Vec<_> = runs
            .into_iter()
            .flat_map(|run| finished_since(run, since))
            .collect();
        finished.sort_by_key(|task| Reverse(task.finished_at));
        let dormant = snapshot
            .runs
            .iter()
            .map(AsRef::as_ref)
            .filter(|run| is_dormant(run));
        let (needs, uncounted): (Vec<_>, Vec<_>) = snapshot
            .every_need()
            .into_iter()
            .partition(Need::needs_person);
        let (snoozed, mut just_asked): (Vec<_>, Vec<_>) =
            uncounted.into_iter().partition(Need::is_snoozed);
        let warnings = just_asked
            .extract_if(.., |need| need.kind() == FindingKind::ContextHigh)
            .collect();
        just_asked.retain(|need| need.kind() == FindingKind::QuestionUnanswered);
        Self {
            totals: Totals::of(snapshot),
            needs,
            just_asked,
            snoozed,
            warnings,
            projects: projects(snapshot),
            since,
            finished,
            dormant: dormant.collect(),
        }
    }

    /// What [finished](Self::finished), by project and run, with failures first at each level.
    pub fn catch_up(&self) -> Vec<FinishedProject<'_>> {
        by_project(&self.finished)
    }
}

impl Totals {
    /// Counts a snapshot. Mail that fits no run is not counted as one.
    pub fn of(snapshot: &Snapshot) -> Self {
        let (needs, uncounted): (Vec<_>, Vec<_>) =
            (snapshot.every_need().into_iter()).partition(Need::needs_person);
        let mut totals = Self {
            snoozed: uncounted.iter().filter(|need| need.is_snoozed()).count(),
            dormant_runs: snapshot.runs.iter().filter(|run| is_dormant(run)).count(),
            unmanaged: snapshot.live.unmanaged.len(),
            needs_person: needs.len(),
            blocked: needs
                .iter()
                .filter(|need| need.severity() == Severity::Blocked)
                .count(),
            ..Self::default()
        };
        for run in snapshot
            .current_runs()
            .filter(|run| run.summary.kind != RunKind::Unplaced)
        {
            totals.runs += 1;
            totals.open_runs += usize::from(run.summary.state == RunState::Open);
            for agent in run.agents.iter().filter(|agent| agent.active) {
                totals.count(agent.state, run.summary.stale);
            }
        }
        for agent in &snapshot.live.unmanaged {
            totals.count(
                agent.agent_state(),
                snapshot.is_stale(agent.machine.as_deref()),
            );
        }
        totals
    }

    fn count(&mut self, state: AgentState, is_stale: bool) {
        match state {
            AgentState::Failed | AgentState::Done => {}
            _ if is_stale => self.unknown += 1,
            AgentState::Working => self.working += 1,
            AgentState::Waiting => self.waiting += 1,
            AgentState::Quiet => self.quiet += 1,
            AgentState::Unknown => self.unknown += 1,
        }
    }
}

impl fmt::Display for Totals {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} · {} working", count(self.runs, "run"), self.working)?;
        match self.needs_person {
            0 => Ok(()),
            1 => write!(f, " · 1 needs you"),
            many => write!(f, " · {many} need you"),
        }
    }
}

fn is_dormant(run: &RunSummary) -> bool {
    run.dormant && run.kind != RunKind::Unplaced
}
