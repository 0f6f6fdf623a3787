//! The dependencies among a run's tasks. They can dangle, repeat and form cycles.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

use crate::data::{TaskId, TaskStatus};
use crate::orca::records::TaskRow;

/// Each list is indexed by the position of a task.
#[derive(Clone, Debug)]
pub(crate) struct Graph {
    /// Every id that the task names, once, whether or not it is in this run.
    pub(crate) deps: Vec<Vec<TaskId>>,
    pub(crate) dependants: Vec<Vec<usize>>,
    /// The first task of the cycle that the task is in.
    pub(crate) cycle: Vec<Option<usize>>,
    /// The same, for a cycle of pending tasks. Any other can still come undone.
    pub(crate) deadlock: Vec<Option<usize>>,
}

impl Graph {
    pub(super) fn new(tasks: &[Arc<TaskRow>], positions: &HashMap<&str, usize>) -> Self {
        let deps: Vec<Vec<TaskId>> = tasks
            .iter()
            .map(|task| {
                let mut seen = HashSet::default();
                task.deps
                    .iter()
                    .flatten()
                    .filter(|id| seen.insert(*id))
                    .cloned()
                    .collect()
            })
            .collect();
        let mut dependants = vec![Vec::new(); tasks.len()];
        for (task, deps) in deps.iter().enumerate() {
            for &dep in deps.iter().filter_map(|id| positions.get(id.as_str())) {
                dependants[dep].push(task);
            }
        }
        let is_pending = |task: usize| tasks[task].status == TaskStatus::Pending;
        Self {
            cycle: cycles(&dependants, |_| true),
            deadlock: cycles(&dependants, is_pending),
            deps,
            dependants,
        }
    }

    /// What depends on any of `roots`, nearest first, passing only through tasks that `admits`.
    pub(crate) fn downstream(&self, roots: &[usize], admits: impl Fn(usize) -> bool) -> Vec<usize> {
        let mut seen: HashSet<usize> = roots.iter().copied().collect();
        let mut found = roots.to_vec();
        let mut next = 0;
        while let Some(&task) = found.get(next) {
            let dependants = self.dependants[task].iter().copied();
            found.extend(
                dependants.filter(|&dependant| admits(dependant) && seen.insert(dependant)),
            );
            next += 1;
        }
        found.split_off(roots.len())
    }
}

fn cycles(dependants: &[Vec<usize>], admits: impl Fn(usize) -> bool) -> Vec<Option<usize>> {
    let edges = dependants
        .iter()
        .enumerate()
        .filter(|(from, _)| admits(*from))
        .flat_map(|(from, all)| {
            all.iter()
                .map(move |&to| (NodeIndex::new(from), NodeIndex::new(to)))
        });
    let mut cycle = vec![None; dependants.len()];
    for members in kosaraju_scc(&DiGraph::<(), ()>::from_edges(edges)) {
        let first = members.iter().map(|member| member.index()).min();
        for member in members.iter().map(|member| member.index()) {
            if members.len() > 1 || admits(member) && dependants[member].contains(&member) {
                cycle[member] = first;
            }
        }
    }
    cycle
}
