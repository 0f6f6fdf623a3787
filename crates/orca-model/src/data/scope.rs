//! Narrowing everything to one project or one machine.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use super::order::Order;
use super::{Agent, DEFAULT_MACHINE, Run, RunDetail, Session, Snapshot};

/// The part of the work that a person wants to see. The default is all of it.
///
/// Any view of a [narrowed](Self::narrow) snapshot is narrowed too: its totals, needs, projects and
/// runs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Scope {
    project: Option<String>,
    machine: Option<String>,
}

impl Scope {
    /// Keeps the project and the machine, of which either may be absent.
    pub fn new(project: Option<&str>, machine: Option<&str>) -> Self {
        let scope = project.into_iter().fold(Self::default(), Self::project);
        machine.into_iter().fold(scope, Self::machine)
    }

    /// Keeps the project with this name, ignoring case.
    #[must_use]
    pub fn project(mut self, name: &str) -> Self {
        self.project = Some(name.trim().to_lowercase());
        self
    }

    /// Keeps the machine with this name. The default database is called `local`.
    #[must_use]
    pub fn machine(mut self, name: &str) -> Self {
        self.machine = Some(name.trim().to_owned());
        self
    }

    /// The project that it keeps, in lower case, if it keeps only one.
    pub fn chosen_project(&self) -> Option<&str> {
        self.project.as_deref()
    }

    /// The machine that it keeps, if it keeps only one.
    pub fn chosen_machine(&self) -> Option<&str> {
        self.machine.as_deref()
    }

    /// Whether it keeps what is on this machine.
    pub fn keeps_machine(&self, machine: Option<&str>) -> bool {
        self.machine
            .as_deref()
            .is_none_or(|wanted| machine.unwrap_or(DEFAULT_MACHINE) == wanted)
    }

    /// Whether it keeps this agent.
    pub fn keeps_session(&self, session: &Session) -> bool {
        self.keeps(session.project.as_deref()) && self.keeps_machine(session.machine.as_deref())
    }

    /// Whether it keeps everything.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// The projects to choose from, by name: those of the snapshot's recent runs and of `older`.
    pub fn projects<'a>(snapshot: &'a Snapshot, older: &'a [Arc<Run>]) -> Vec<&'a str> {
        let mut names = BTreeSet::new();
        for run in snapshot.recent.iter().chain(older) {
            names.extend(run.project.as_deref());
            names.extend(run.tasks.iter().filter_map(|task| run.project_of(task)));
        }
        for session in &snapshot.sessions {
            names.extend(session.project.as_deref());
        }
        let mut names = Vec::from_iter(names);
        names.order_by(|name| name.to_lowercase());
        names
    }

    /// The machines that there are to choose from. There are none if there is only one.
    pub fn machines(snapshot: &Snapshot) -> Vec<&str> {
        let names = snapshot.machines().map(|source| source.machine.as_deref());
        Vec::from_iter(names.filter_map(|name| snapshot.machine_label(name)))
    }

    /// The snapshot without what is out of scope.
    ///
    /// A snapshot does not know the project of a dormant run. Pass
    /// [`Source::all_runs`](crate::Source::all_runs) as `older` to keep the project's dormant runs
    /// listed, or nothing to leave them all out.
    pub fn narrow(&self, snapshot: &Snapshot, older: &[Arc<Run>]) -> Snapshot {
        let mut narrowed = snapshot.clone();
        if self.is_empty() {
            return narrowed;
        }
        narrowed.recent = self.runs(&snapshot.recent);
        let older = older
            .iter()
            .filter(|run| run.summary.dormant && self.keeps_run(run));
        let older: HashSet<_> = older.map(|run| &run.summary.id).collect();
        let recent = narrowed.recent.iter().map(|run| (&run.summary.id, run));
        let recent: HashMap<_, _> = recent.collect();
        narrowed.runs.retain_mut(|run| {
            if let Some(part) = recent.get(&run.id) {
                *run = Arc::new(part.summary.clone());
                return true;
            }
            older.contains(&run.id)
                || self.project.is_none() && self.keeps_machine(run.machine.as_deref())
        });
        narrowed
            .sessions
            .retain(|session| self.keeps_session(session));
        narrowed
            .limits
            .retain(|limit| self.keeps_machine(limit.machine.as_deref()));
        narrowed.today.retain(|used| {
            self.keeps(used.project.as_deref()) && self.keeps_machine(used.machine.as_deref())
        });
        // A machine that cannot be reached may have work in any project.
        narrowed.other_findings.retain(|finding| {
            (finding.project.is_none() || self.keeps(finding.project.as_deref()))
                && self.keeps_machine(finding.machine.as_deref())
        });
        narrowed
    }

    /// The runs with work in scope. One that spans several projects keeps only the tasks, agents
    /// and findings of this one; its summary still counts all its tasks.
    pub fn runs(&self, runs: &[Arc<Run>]) -> Vec<Arc<Run>> {
        let kept = runs.iter().filter(|run| self.keeps_run(run));
        kept.map(|run| self.part_of(run)).collect()
    }

    /// A run with its texts, narrowed as by [`runs`](Self::runs). Its conversation stays whole.
    pub fn detail(&self, detail: &Arc<RunDetail>) -> Arc<RunDetail> {
        let run = self.part_of(&detail.run);
        if Arc::ptr_eq(&run, &detail.run) {
            return Arc::clone(detail);
        }
        Arc::new(RunDetail {
            run,
            ..RunDetail::clone(detail)
        })
    }

    pub(crate) fn keeps(&self, project: Option<&str>) -> bool {
        self.project
            .as_ref()
            .is_none_or(|wanted| project.is_some_and(|name| name.to_lowercase() == *wanted))
    }

    fn keeps_run(&self, run: &Run) -> bool {
        let mut of_tasks = run.tasks.iter().map(|task| run.project_of(task));
        let in_project = self.keeps(run.project.as_deref()) || of_tasks.any(|own| self.keeps(own));
        in_project && self.keeps_machine(run.summary.machine.as_deref())
    }

    fn part_of(&self, whole: &Arc<Run>) -> Arc<Run> {
        let keeps_task = |task: &_| self.keeps(whole.project_of(task));
        if whole.tasks.iter().all(keeps_task) {
            return Arc::clone(whole);
        }
        let keeps_agent = |agent: &Agent| whole.task(&agent.task_id).is_some_and(keeps_task);
        let mut run = Run::clone(whole);
        run.tasks.retain(keeps_task);
        run.agents.retain(keeps_agent);
        // What is wrong with the coordinator holds up every project in its run.
        run.findings.retain(|finding| {
            let task = finding.task_id.as_ref().and_then(|id| whole.task(id));
            task.is_none_or(keeps_task)
        });
        run.count_attention();
        let project = run.tasks.first().and_then(|task| whole.project_of(task));
        run.project = project.map(str::to_owned);
        let ids = run.tasks.iter().map(|task| task.id.clone());
        run.positions = ids.zip(0..).collect();
        for wave in &mut run.waves {
            wave.task_ids.retain(|id| run.positions.contains_key(id));
        }
        run.waves.retain(|wave| !wave.task_ids.is_empty());
        Arc::new(run)
    }
}
