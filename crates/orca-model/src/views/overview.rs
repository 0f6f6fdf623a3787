//! All runs at a glance: what needs a person, who is working where, and what finished lately.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::fmt;

use chrono::TimeDelta;
use serde::Serialize;

use crate::text::count;
use crate::{
    Agent, AgentName, AgentState, LiveActivity, Need, Run, RunId, RunKind, RunState, RunSummary,
    Severity, Snapshot, Span, TaskId, TaskStatus, Timestamp,
};

/// What the Now page and `orca-viz status` show.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Overview<'a> {
    /// The counts for a header.
    pub totals: Totals,
    /// What needs a person, the most pressing first.
    #[serde(rename = "findings")]
    pub needs: Vec<Need<'a>>,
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
    /// The agents of runs that are working.
    pub working: usize,
    /// Those that wait for an answer.
    pub waiting: usize,
    /// Those that have a task, but are quiet or out of contact.
    pub quiet: usize,
    /// The agents that belong to no run.
    pub unmanaged: usize,
    /// The things that need a person.
    pub needs_person: usize,
    /// Those of them where nothing moves until someone acts.
    pub blocked: usize,
}

/// The work in one project.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Project<'a> {
    /// Its name, which is [inferred](crate::Worktree::project). Work that records no worktree has
    /// none.
    pub name: Option<&'a str>,
    /// The open runs that are mostly in it, and any other with an agent at work in it.
    pub runs: Vec<&'a RunSummary>,
    /// The agents with a task in hand, run by run, each followed by its sub-workers.
    pub agents: Vec<ActiveAgent<'a>>,
    /// The agents in it that belong to no run.
    pub unmanaged: Vec<&'a LiveActivity>,
}

/// An agent with a task in hand.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ActiveAgent<'a> {
    /// The agent: its state, kind, requested model, task and last observation.
    #[serde(flatten)]
    pub agent: &'a Agent,
    /// Its run.
    pub run_id: &'a RunId,
    /// That run's label.
    pub run_label: &'a str,
    /// The title of its task.
    pub task_title: &'a str,
    /// When it was given that task.
    pub dispatched_at: Option<Timestamp>,
    /// How many of the agents listed before it lie between it and the coordinator.
    pub depth: usize,
    /// How many active agents it started itself or coordinates in a nested Run.
    pub sub_workers: usize,
}

/// A task that ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct FinishedTask<'a> {
    /// Its id.
    pub id: &'a TaskId,
    /// Its title.
    pub title: &'a str,
    /// Whether it completed or failed.
    pub status: &'a TaskStatus,
    /// Its run.
    pub run_id: &'a RunId,
    /// That run's label.
    pub run_label: &'a str,
    /// The agent of its latest attempt.
    pub agent: Option<&'a AgentName>,
    /// When it ended.
    pub finished_at: Timestamp,
    /// How long it took: see [`Task::span`](crate::Task::span).
    pub duration: Option<Span>,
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
        Self {
            totals: Totals::of(snapshot),
            needs: snapshot.needs(),
            projects: projects(snapshot),
            since,
            finished,
            dormant: dormant.collect(),
        }
    }
}

impl Totals {
    /// Counts a snapshot. Mail that fits no run is not counted as one.
    pub fn of(snapshot: &Snapshot) -> Self {
        let needs = snapshot.needs();
        let mut totals = Self {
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
            .recent
            .iter()
            .filter(|run| run.summary.kind != RunKind::Unplaced)
        {
            totals.runs += 1;
            totals.open_runs += usize::from(run.summary.state == RunState::Open);
            for agent in run.agents.iter().filter(|agent| agent.active) {
                match agent.state {
                    AgentState::Working => totals.working += 1,
                    AgentState::Waiting => totals.waiting += 1,
                    AgentState::Quiet | AgentState::Unknown => totals.quiet += 1,
                    AgentState::Failed | AgentState::Done => {}
                }
            }
        }
        totals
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

fn finished_since(run: &Run, since: Timestamp) -> impl Iterator<Item = FinishedTask<'_>> {
    run.tasks.iter().filter_map(move |task| {
        let finished_at = task.finished_at().filter(|at| *at >= since)?;
        Some(FinishedTask {
            id: &task.id,
            title: &task.title,
            status: &task.status,
            run_id: &run.summary.id,
            run_label: &run.summary.label,
            agent: task.agent.as_ref(),
            finished_at,
            duration: task.span(finished_at),
        })
    })
}

fn projects(snapshot: &Snapshot) -> Vec<Project<'_>> {
    // By start rather than by activity, which would shuffle the agents at every heartbeat.
    let mut runs: Vec<&Run> = snapshot.recent.iter().map(AsRef::as_ref).collect();
    runs.sort_by_key(|run| (run.summary.started_at, &run.summary.id));

    let mut projects = BTreeMap::<_, Project<'_>>::new();
    let mut members = Vec::new();
    for run in runs {
        let mut homes = Vec::new();
        if run.summary.state == RunState::Open {
            homes.push(run.project.as_deref());
        }
        for agent in run.agents.iter().filter(|agent| agent.active) {
            let own = agent
                .worktree
                .as_ref()
                .and_then(|worktree| worktree.project.as_deref());
            let project = own.or(run.project.as_deref());
            homes.push(project);
            members.push(Member {
                run,
                agent,
                project,
            });
        }
        homes.sort_unstable();
        homes.dedup();
        for name in homes {
            projects.entry(name).or_default().runs.push(&run.summary);
        }
    }
    for (name, agent) in nest(&members, snapshot) {
        projects.entry(name).or_default().agents.push(agent);
    }
    for live in &snapshot.live.unmanaged {
        projects
            .entry(live.project.as_deref())
            .or_default()
            .unmanaged
            .push(live);
    }

    let named = projects
        .into_iter()
        .map(|(name, project)| Project { name, ..project });
    let mut projects: Vec<_> = named.collect();
    projects.sort_by_cached_key(|it| (it.name.is_none(), it.name.map(str::to_lowercase)));
    projects
}

struct Member<'a> {
    run: &'a Run,
    agent: &'a Agent,
    project: Option<&'a str>,
}

/// Puts each agent after the one that started it, where both are in one project.
fn nest<'a>(
    members: &[Member<'a>],
    snapshot: &'a Snapshot,
) -> Vec<(Option<&'a str>, ActiveAgent<'a>)> {
    let runs: HashMap<_, _> = snapshot
        .recent
        .iter()
        .map(|run| (&run.summary.id, run))
        .collect();
    let positions: HashMap<_, _> = (members.iter().enumerate())
        .map(|(position, member)| ((&member.run.summary.id, &member.agent.name), position))
        .collect();
    let starter = |Member { run, agent, .. }: &Member<'a>| {
        if let Some(name) = &agent.started_by {
            return positions.get(&(&run.summary.id, name)).copied();
        }
        let parent = run.summary.parent.as_ref()?;
        let attempts = &runs.get(&parent.run_id)?.task(&parent.task_id)?.attempts;
        let attempt = attempts
            .iter()
            .find(|attempt| attempt.id == parent.attempt_id)?;
        positions
            .get(&(&parent.run_id, attempt.agent.as_ref()?))
            .copied()
    };

    let mut sub_workers = vec![0; members.len()];
    let mut children = vec![Vec::new(); members.len()];
    let mut roots = Vec::new();
    for (position, member) in members.iter().enumerate() {
        let starter = starter(member).inspect(|&starter| sub_workers[starter] += 1);
        match starter.filter(|&starter| members[starter].project == member.project) {
            Some(starter) => children[starter].push(position),
            None => roots.push(position),
        }
    }

    // Agents that started each other have no root, so every agent is tried as one in the end.
    let starts = roots.into_iter().chain(0..members.len());
    let mut stack: Vec<_> = starts.rev().map(|position| (position, 0)).collect();
    let mut listed = vec![false; members.len()];
    let mut nested = Vec::with_capacity(members.len());
    while let Some((position, depth)) = stack.pop() {
        if std::mem::replace(&mut listed[position], true) {
            continue;
        }
        stack.extend(
            children[position]
                .iter()
                .rev()
                .map(|&child| (child, depth + 1)),
        );
        let Member {
            run,
            agent,
            project,
        } = members[position];
        let task = run.task(&agent.task_id);
        let mut attempts = task.into_iter().flat_map(|task| &task.attempts);
        let attempt = attempts.rfind(|attempt| attempt.agent.as_ref() == Some(&agent.name));
        let agent = ActiveAgent {
            agent,
            run_id: &run.summary.id,
            run_label: &run.summary.label,
            task_title: task.map_or("", |task| &task.title),
            dispatched_at: attempt.and_then(|attempt| attempt.dispatched_at),
            depth,
            sub_workers: sub_workers[position],
        };
        nested.push((project, agent));
    }
    nested
}
