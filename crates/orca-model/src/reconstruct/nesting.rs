//! Which run sits inside which.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use crate::data::{RunId, RunSummary, Snapshot};

/// Orders runs, given most recently active first, so that each follows its parent.
fn nest(runs: &[Arc<RunSummary>]) -> Vec<(usize, &RunSummary)> {
    if runs.iter().all(|run| run.parent.is_none()) {
        return runs.iter().map(|run| (0, &**run)).collect();
    }
    let by_id: HashMap<&RunId, &RunSummary> = runs.iter().map(|run| (&run.id, &**run)).collect();
    let parent_of = |run: &RunSummary| by_id.get(&run.parent.as_ref()?.run_id).copied();
    let mut children: HashMap<&RunId, Vec<&RunSummary>> = HashMap::default();
    for run in runs {
        if let Some(parent) = parent_of(run) {
            children.entry(&parent.id).or_default().push(run);
        }
    }

    let mut placed = HashSet::default();
    let mut nested = Vec::with_capacity(runs.len());
    for run in runs {
        if placed.contains(&run.id) {
            continue;
        }
        // Parents can form a cycle, which then hangs from the last run before it closes.
        let mut climbed = HashSet::from_iter([&run.id]);
        let mut root = &**run;
        while let Some(parent) = parent_of(root).filter(|parent| climbed.insert(&parent.id)) {
            root = parent;
        }
        let mut pending = vec![(0, root)];
        while let Some((depth, run)) = pending.pop() {
            if placed.insert(&run.id) {
                nested.push((depth, run));
                let below = children.get(&run.id).into_iter().flatten().rev();
                pending.extend(below.map(|&child| (depth + 1, child)));
            }
        }
    }
    nested
}

impl Snapshot {
    /// Every run once, with its depth: nested Runs follow their parent, and a family stands where
    /// its most recently active member would.
    pub fn nested_runs(&self) -> Vec<(usize, &RunSummary)> {
        nest(&self.runs)
    }
}
