//! Who is at work where: the agents by project, and under whoever started them.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::{AgentRow, Table, Text, context, cost};
use crate::data::order::Order;
use crate::data::{DEFAULT_MACHINE, Run, RunState, Snapshot, Usage};
use crate::present::{Column, Value};

/// In a table. An agent's own screen has the rest.
pub(super) const LONGEST_ACTIVITY: usize = 80;

/// The work in one project.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Project<'a> {
    /// Its name, which is [inferred](crate::Worktree::project). Work that records no directory has
    /// none.
    pub name: Option<&'a str>,
    /// The open runs that are mostly in it, and any other with an agent at work in it. Each has its
    /// coordinator's row and then its workers', each followed by its sub-workers.
    pub runs: Vec<(&'a Run, Vec<AgentRow<'a>>)>,
    /// The agents that are listed under no run. They come after the runs.
    pub others: Vec<AgentRow<'a>>,
    /// What all its agents have used since midnight, including those that have ended.
    pub today: Option<Usage>,
}

impl<'a> Project<'a> {
    /// What to call it.
    pub fn label(&self) -> &'a str {
        self.name.unwrap_or("No known project")
    }

    /// Every row, in order.
    pub fn rows(&self) -> impl Iterator<Item = &AgentRow<'a>> + Clone {
        self.runs
            .iter()
            .flat_map(|(_, rows)| rows)
            .chain(&self.others)
    }

    /// `today ~$14.20`, once that has been counted.
    pub fn spend(&self) -> Text {
        self.today
            .as_ref()
            .and_then(cost)
            .map(|cost| Text::muted(format!("today {cost}")))
            .into()
    }

    /// The agents of some projects as one table, for a screen that is only text.
    pub fn table(projects: &[Self]) -> Table {
        let columns = [
            Column::new("project"),
            Column::new("machine"),
            Column::new("agent"),
            Column::new("model").optional(),
            Column::new("context").right().optional(),
            Column::new("cost").right().spare(),
            Column::new("for").right(),
            Column::new("on").wrapping(),
            Column::new("doing").wrapping(),
        ];
        let rows = projects
            .iter()
            .flat_map(|project| project.rows().map(|row| (project.name, row)));
        let has_machines = rows.clone().any(|(_, row)| row.machine.is_some());
        let cells = rows.map(|(project, row)| {
            let machine = has_machines.then(|| Text::name(row.machine.unwrap_or(DEFAULT_MACHINE)));
            let (name, title) = match (row.worker, row.run) {
                (Some(worker), _) => (Text::name(worker.name.as_str()), row.title),
                (None, Some(run)) => (Text::words("coordinator"), run.summary.label.as_str()),
                (None, None) => {
                    let id = row.session.map_or("", |session| &session.short_id);
                    (Text::name(id), row.title)
                }
            };
            [
                project.map(Text::name).into(),
                machine.into(),
                Text::nested(row.depth).then(name),
                row.short_model().map(Text::name).into(),
                row.usage.and_then(context).into(),
                Text::cost(row.usage),
                row.since.map(|since| Value::Age(since, row.now)).into(),
                Text::quote(title).linked(row.task_link().or(row.link())),
                row.doing().cut(LONGEST_ACTIVITY),
            ]
        });
        Table::new(columns, cells)
    }

    fn rows_of(&mut self, run: &'a Run) -> &mut Vec<AgentRow<'a>> {
        let known = self
            .runs
            .iter()
            .position(|(other, _)| other.summary.id == run.summary.id);
        let place = known.unwrap_or(self.runs.len());
        self.runs
            .extend(known.is_none().then_some((run, Vec::new())));
        &mut self.runs[place].1
    }
}

/// They are ordered by name, so that none moves as its agents do.
pub(super) fn projects(snapshot: &Snapshot) -> Vec<Project<'_>> {
    // By start rather than by activity, which would shuffle the agents at every heartbeat.
    let mut runs: Vec<&Run> = snapshot.current_runs().collect();
    runs.order_by(|run| (run.summary.started_at, &run.summary.id));
    let (mut projects, mut workers) = (BTreeMap::<_, Project<'_>>::new(), Vec::new());
    for run in runs {
        let coordinator = AgentRow::coordinator(snapshot, run);
        if run.summary.state == RunState::Open || coordinator.is_some() {
            projects
                .entry(home(run))
                .or_default()
                .rows_of(run)
                .extend(coordinator);
        }
        for agent in run.agents.iter().filter(|agent| agent.active) {
            let worktree = agent.worktree.as_ref();
            let own = worktree.and_then(|worktree| worktree.project.as_deref());
            let row = AgentRow::worker(snapshot, run, agent);
            workers.push((own.or(home(run)), run, row));
        }
    }
    for (name, run, row) in nest(workers, snapshot) {
        projects.entry(name).or_default().rows_of(run).push(row);
    }
    let rows = projects.values().flat_map(Project::rows);
    let in_runs: HashSet<_> = rows
        .filter_map(|row| Some((&row.session?.machine, &row.session?.id)))
        .collect();
    for session in snapshot
        .sessions
        .iter()
        .filter(|session| !in_runs.contains(&(&session.machine, &session.id)))
    {
        // A worker that has reported and sits in its terminal is its run's to close.
        let is_left_over =
            session.is_worker() && session.settled_at.is_some() && session.is_at_rest();
        if !session.has_exited() && !is_left_over {
            let project = projects.entry(session.project.as_deref()).or_default();
            project.others.push(AgentRow::alone(snapshot, session));
        }
    }
    for (&name, project) in &mut projects {
        let today = snapshot.today.iter();
        let own = today.filter(|used| used.project.as_deref() == name);
        project.name = name;
        project.today = Usage::sum(own.map(|used| &used.usage));
    }
    let mut projects: Vec<_> = projects.into_values().collect();
    projects.order_by(|project| (project.name.is_none(), project.name.map(str::to_lowercase)));
    projects
}

/// The project that a run is listed under. Before it has workers, that is its coordinator's.
fn home(run: &Run) -> Option<&str> {
    run.project
        .as_deref()
        .or_else(|| run.coordinator_agent.as_ref()?.project.as_deref())
}

/// A worker's project, run and row.
type Member<'a> = (Option<&'a str>, &'a Run, AgentRow<'a>);

/// Puts each worker after the one that started it, where both are in one project.
fn nest<'a>(mut members: Vec<Member<'a>>, snapshot: &'a Snapshot) -> Vec<Member<'a>> {
    let runs: HashMap<_, _> = snapshot
        .recent
        .iter()
        .map(|run| (&run.summary.id, run))
        .collect();
    let names = members
        .iter()
        .map(|(_, run, row)| (&run.summary.id, row.worker.map(|worker| &worker.name)));
    let positions: HashMap<_, _> = names.zip(0_usize..).collect();
    let starter = |(_, run, row): &Member<'a>| {
        if let Some(name) = &row.worker?.started_by {
            return positions.get(&(&run.summary.id, Some(name))).copied();
        }
        let parent = run.summary.parent.as_ref()?;
        let mut attempts = runs
            .get(&parent.run_id)?
            .task(&parent.task_id)?
            .attempts
            .iter();
        let attempt = attempts.find(|attempt| attempt.id == parent.attempt_id)?;
        positions
            .get(&(&parent.run_id, attempt.agent.as_ref()))
            .copied()
    };
    let (mut children, mut roots) = (vec![Vec::new(); members.len()], Vec::new());
    for position in 0..members.len() {
        let starter =
            starter(&members[position]).inspect(|&starter| members[starter].2.sub_workers += 1);
        match starter.filter(|&starter| members[starter].0 == members[position].0) {
            Some(starter) => children[starter].push(position),
            None => roots.push(position),
        }
    }
    // Agents that started each other have no root, so every agent is tried as one in the end.
    let mut stack: Vec<_> = roots
        .into_iter()
        .chain(0..members.len())
        .rev()
        .map(|position| (position, 0))
        .collect();
    let mut unlisted: Vec<_> = members.into_iter().map(Some).collect();
    let mut nested = Vec::new();
    while let Some((position, depth)) = stack.pop() {
        if let Some((project, run, row)) = unlisted[position].take() {
            stack.extend(
                children[position]
                    .iter()
                    .rev()
                    .map(|&child| (child, depth + 1)),
            );
            nested.push((project, run, AgentRow { depth, ..row }));
        }
    }
    nested
}
