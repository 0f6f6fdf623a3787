//! All runs at a glance: what needs a person, who is working where, and what finished lately.

use std::cmp::Reverse;
use std::fmt;
use std::sync::Arc;

use chrono::TimeDelta;
use serde::Serialize;

use super::catch_up::{FinishedTask, finished_since};
use super::projects::{Project, projects};
use crate::data::order::Order;
use crate::data::{
    AgentState, Finding, FindingKind, Run, RunKind, RunState, RunSummary, Session, Severity,
    Snapshot, Timestamp, Tone,
};
use crate::present::{AgentRow, FinishedAgent, Text, needs_you};
use crate::system::text::{count, dotted};

/// What Now and `orca-viz status` show.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Overview<'a> {
    /// What it is an overview of.
    pub snapshot: &'a Snapshot,
    /// The counts for a header.
    pub totals: Totals,
    /// What needs a person, the most pressing first.
    pub needs: Vec<&'a Finding>,
    /// The questions that were only just asked. They may well be answered unprompted, so they are
    /// not counted.
    pub just_asked: Vec<&'a Finding>,
    /// What a person has set aside. It is not counted either.
    pub snoozed: Vec<&'a Finding>,
    /// The agents whose context is nearly full. They are not counted either, unless that was
    /// [asked for](crate::Options::alert_on_context).
    pub warnings: Vec<&'a Finding>,
    /// Each project that has an open run or a live agent, by name.
    pub projects: Vec<Project<'a>>,
    /// Where `finished` begins.
    pub since: Timestamp,
    /// The tasks that finished since then, the latest first.
    pub finished: Vec<FinishedTask<'a>>,
    /// The agents in no Run that did, the latest first. Unless a time was asked for, one that still
    /// has its row is not repeated here.
    pub finished_agents: Vec<FinishedAgent>,
    /// The dormant runs, the most recently active first.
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
    /// The live agents that are in no run.
    #[serde(rename = "unmanaged")]
    pub in_no_run: usize,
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
        Self::since(snapshot, None, &snapshot.recent, &snapshot.sessions)
    }

    pub(super) fn since(
        snapshot: &'a Snapshot,
        asked: Option<Timestamp>,
        runs: &'a [Arc<Run>],
        sessions: &[Arc<Session>],
    ) -> Self {
        let lately = |now: Timestamp| {
            asked
                .or(now.checked_sub_signed(Self::LATELY))
                .unwrap_or_default()
        };
        let since = lately(snapshot.now());
        let mut finished: Vec<_> = runs
            .iter()
            .flat_map(|run| finished_since(run, since))
            .collect();
        finished.order_by(|task| Reverse(task.finished_at));
        let rowless = sessions
            .iter()
            .filter(|session| asked.is_some() || session.has_exited());
        let mut finished_agents: Vec<_> = rowless.filter_map(FinishedAgent::of).collect();
        finished_agents.retain(|agent| {
            agent.finished_at >= lately(snapshot.agents_now_on(agent.session.machine.as_deref()))
        });
        finished_agents.order_by(|agent| Reverse(agent.finished_at));
        let findings = snapshot.findings();
        let those = |is_kept: &dyn Fn(&&Finding) -> bool| {
            Vec::from_iter(findings.iter().copied().filter(is_kept))
        };
        let uncounted = |kinds: &[FindingKind]| {
            those(&|finding| {
                !finding.needs_person && !finding.snoozed && kinds.contains(&finding.kind)
            })
        };
        let runs = snapshot.runs.iter().map(AsRef::as_ref);
        Self {
            snapshot,
            totals: Totals::of(snapshot),
            needs: those(&|finding| finding.needs_person),
            just_asked: uncounted(&[FindingKind::QuestionUnanswered, FindingKind::AwaitingReply]),
            snoozed: those(&|finding| finding.snoozed),
            warnings: uncounted(&[FindingKind::ContextHigh]),
            projects: projects(snapshot),
            since,
            finished,
            finished_agents,
            dormant: runs.filter(|run| is_dormant(run)).collect(),
        }
    }
}

impl Totals {
    /// Counts a snapshot. Mail that fits no run is not counted as one.
    pub fn of(snapshot: &Snapshot) -> Self {
        let findings = snapshot.findings();
        let mut totals = Self {
            dormant_runs: snapshot.runs.iter().filter(|run| is_dormant(run)).count(),
            needs_person: findings
                .iter()
                .filter(|finding| finding.needs_person)
                .count(),
            blocked: findings.iter().filter(|finding| finding.blocks()).count(),
            snoozed: findings.iter().filter(|finding| finding.snoozed).count(),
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
        let attempts = snapshot
            .current_runs()
            .flat_map(|run| &run.tasks)
            .flat_map(|task| &task.attempts);
        let is_placed = |session: &Session| {
            session.attempt_id.as_ref().is_some_and(|id| {
                attempts
                    .clone()
                    .any(|attempt| attempt.id == *id && attempt.status.is_active())
            })
        };
        let alone = snapshot
            .sessions
            .iter()
            .filter(|session| session.run_id.is_none() && !session.has_exited());
        for session in alone.filter(|session| session.settled_at.is_none() && !is_placed(session)) {
            let row = AgentRow::alone(snapshot, session);
            totals.in_no_run += 1;
            totals.count(row.state, row.stale);
        }
        totals
    }

    /// The totals, and after them each smaller count that is not zero.
    pub fn headline(self) -> Text {
        let dormant = if self.dormant_runs == 1 {
            "dormant run"
        } else {
            "dormant runs"
        };
        let others = self.others().chain(counted(self.dormant_runs, dormant));
        let totals = Text::words(self.to_string()).toned(Tone::Strong);
        Text::dotted([totals].into_iter().chain(others.map(Text::muted)))
    }

    /// The counts of agents, and of snoozes, that are not zero: `7 working · 2 waiting`.
    pub fn of_agents(self) -> String {
        let working = counted(self.working, "working");
        dotted([working].into_iter().chain(self.others().map(Some)))
    }

    fn others(self) -> impl Iterator<Item = String> {
        let counts = [
            counted(self.waiting, "waiting"),
            counted(self.quiet, "quiet"),
            counted(self.unknown, "unknown"),
            counted(self.in_no_run, "in no run"),
            counted(self.snoozed, "snoozed"),
        ];
        counts.into_iter().flatten()
    }

    /// How badly the worst thing needs a person, if anything does.
    pub fn severity(self) -> Option<Severity> {
        match self.blocked {
            0 => (self.needs_person > 0).then_some(Severity::Suspect),
            _ => Some(Severity::Blocked),
        }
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
            some => write!(f, " · {}", needs_you(some)),
        }
    }
}

fn counted(number: usize, words: &str) -> Option<String> {
    (number > 0).then(|| format!("{number} {words}"))
}

fn is_dormant(run: &RunSummary) -> bool {
    run.dormant && run.kind != RunKind::Unplaced
}
