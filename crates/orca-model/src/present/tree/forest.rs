//! The tasks of one run under their parents, the most pressing first.

use std::collections::VecDeque;

use foldhash::HashMap;

use crate::data::order::Order;
use crate::data::{Finding, Run, Task, TaskStatus};

/// Tasks nest this deep and no deeper. The rest stay at this level and name their parent.
const DEEPEST: usize = 5;

/// A forest of bounded depth. Tasks go by their index in `nodes`.
pub(super) struct Forest<'a> {
    pub(super) nodes: Vec<Node<'a>>,
    pub(super) roots: Vec<usize>,
}

pub(super) struct Node<'a> {
    pub(super) task: &'a Task,
    pub(super) finding: Option<&'a Finding>,
    pub(super) children: Vec<usize>,
    /// The most pressing of the task and everything under it.
    urgency: Urgency,
}

/// What floats up, the most pressing first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Urgency {
    /// With the place of its finding among the run's.
    NeedsPerson(usize),
    Held,
    Working,
    Ready,
    Pending,
    Failed,
    Done,
}

impl<'a> Forest<'a> {
    /// Arranges some of a run's tasks. One whose parent is not among them becomes a root.
    pub(super) fn new(run: &'a Run, tasks: Vec<&'a Task>) -> Self {
        let findings = run.worst_findings();
        let node = |task: &'a Task| Node::new(task, findings.get(&task.id).copied());
        let mut nodes: Vec<_> = tasks.iter().copied().map(node).collect();
        let mut roots = Vec::new();
        for (index, under) in placements(&tasks).into_iter().rev() {
            match under {
                Some(parent) => {
                    nodes[parent].urgency = nodes[parent].urgency.min(nodes[index].urgency);
                    nodes[parent].children.push(index);
                }
                None => roots.push(index),
            }
        }
        let urgencies: Vec<_> = nodes.iter().map(|node| node.urgency).collect();
        let families = nodes.iter_mut().map(|node| &mut node.children);
        for siblings in families.chain([&mut roots]) {
            siblings.order_by(|&index| (urgencies[index], index));
        }
        Self { nodes, roots }
    }
}

impl<'a> Node<'a> {
    fn new(task: &'a Task, finding: Option<(usize, &'a Finding)>) -> Self {
        let urgency = match (finding, &task.status) {
            (Some((place, finding)), _) if finding.needs_person => Urgency::NeedsPerson(place),
            (Some(_), _) | (_, TaskStatus::Blocked) => Urgency::Held,
            (_, TaskStatus::Dispatched) => Urgency::Working,
            (_, TaskStatus::Ready) => Urgency::Ready,
            (_, TaskStatus::Pending | TaskStatus::Other(_)) => Urgency::Pending,
            (_, TaskStatus::Failed) => Urgency::Failed,
            (_, TaskStatus::Completed) => Urgency::Done,
        };
        Self {
            task,
            finding: finding.map(|(_, finding)| finding),
            children: Vec::new(),
            urgency,
        }
    }

    /// Whether it and everything under it is completed, with nothing wrong.
    pub(super) fn is_done(&self) -> bool {
        self.urgency == Urgency::Done
    }
}

/// Each task with the one that it goes under, parents before their children.
fn placements(tasks: &[&Task]) -> Vec<(usize, Option<usize>)> {
    let positions: HashMap<_, usize> = tasks.iter().map(|task| &task.id).zip(0..).collect();
    let mut offspring = vec![Vec::new(); tasks.len()];
    let mut orphans = Vec::new();
    for (index, task) in tasks.iter().enumerate() {
        let mut parents = task.parent_id.iter().chain(&task.started_by);
        match parents.find_map(|id| positions.get(id)) {
            Some(&parent) => offspring[parent].push(index),
            None => orphans.push(index),
        }
    }

    // A task that no orphan leads to is in a cycle of parents, and becomes a root itself.
    let mut placed = vec![false; tasks.len()];
    let mut placements = Vec::with_capacity(tasks.len());
    for root in orphans.into_iter().chain(0..tasks.len()) {
        let mut queue = VecDeque::from([(root, None, 1)]);
        while let Some((index, under, depth)) = queue.pop_front() {
            if std::mem::replace(&mut placed[index], true) {
                continue;
            }
            placements.push((index, under));
            let (under, depth) = match depth {
                DEEPEST.. => (under, depth),
                _ => (Some(index), depth + 1),
            };
            queue.extend(offspring[index].iter().map(|&child| (child, under, depth)));
        }
    }
    placements
}
