//! Who is at work where: the active agents, by project and under whoever started them.

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;

use super::active_agent::ActiveAgent;
use super::agent_row::AgentRow;
use crate::data::{Agent, LiveActivity, Run, RunState, RunSummary, Snapshot, Usage};
use crate::id::RunId;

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
    /// A row for each agent: every run's coordinator and then its workers, and last those in no run.
    #[serde(skip)]
    pub rows: Vec<AgentRow<'a>>,
    /// The sum over those of `runs` that are mostly in it, and its agents in no run.
    pub usage: Option<Usage>,
}

pub(super) fn projects(snapshot: &Snapshot) -> Vec<Project<'_>> {
    // By start rather than by activity, which would shuffle the agents at every heartbeat.
    let mut runs: Vec<&Run> = snapshot.current_runs().collect();
    runs.sort_by_key(|run| (run.summary.started_at, &run.summary.id));

    let mut projects = BTreeMap::<_, Project<'_>>::new();
    let mut members = Vec::new();
    for &run in &runs {
        let mut homes = Vec::new();
        if run.summary.state == RunState::Open || AgentRow::coordinator(run).is_some() {
            homes.push(home(run));
        }
        for agent in run.agents.iter().filter(|agent| agent.active) {
            let own = agent
                .worktree
                .as_ref()
                .and_then(|worktree| worktree.project.as_deref());
            let project = own.or(home(run));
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

    let by_id: HashMap<_, _> = runs.into_iter().map(|run| (&run.summary.id, run)).collect();
    let named = (projects.into_iter())
        .map(|(name, project)| Project { name, ..project }.with_rows(&by_id, snapshot));
    let mut projects: Vec<_> = named.collect();
    projects.sort_by_cached_key(|it| (it.name.is_none(), it.name.map(str::to_lowercase)));
    projects
}

/// The project that a run is listed under. Before it has workers, that is its coordinator's.
fn home(run: &Run) -> Option<&str> {
    (run.project.as_deref()).or_else(|| run.coordinator_agent.as_ref()?.project.as_deref())
}

impl<'a> Project<'a> {
    fn with_rows(mut self, runs: &HashMap<&RunId, &'a Run>, snapshot: &Snapshot) -> Self {
        let run_of = |id: &RunId| runs.get(id).copied();
        let own = self.runs.iter().filter_map(|it| run_of(&it.id));
        let own: Vec<_> = own.filter(|run| home(run) == self.name).collect();
        let mut coordinators: Vec<_> = own
            .iter()
            .filter_map(|run| AgentRow::coordinator(run))
            .collect();
        for agent in &self.agents {
            self.rows
                .extend(coordinators.extract_if(.., |it| it.run_id == Some(agent.run_id)));
            self.rows
                .extend(run_of(agent.run_id).map(|run| AgentRow::worker(run, agent)));
        }
        self.rows.extend(coordinators);
        let first_unmanaged = self.rows.len();
        self.rows.extend(
            self.unmanaged
                .iter()
                .map(|it| AgentRow::unmanaged(it, snapshot)),
        );
        self.rows[first_unmanaged..].sort_by_key(|row| row.title);

        let of_runs = own.iter().filter_map(|run| run.usage.as_ref());
        self.usage =
            Usage::sum(of_runs.chain(self.unmanaged.iter().filter_map(|it| it.usage.as_ref())));
        self
    }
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
