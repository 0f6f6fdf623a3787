//! Laying runs and their forests out as rows.

use std::sync::Arc;

use foldhash::HashMap;

use super::forest::{Forest, Node};
use super::row::{RowId, TreeRow, coordinating_task};
use crate::data::order::Order;
use crate::data::{
    AttemptId, Finding, Run, RunId, RunState, RunSummary, Snapshot, Task, TaskId, Timestamp,
};
use crate::present::filter::Filter;
use crate::present::run_list::{RunList, families, is_current};

pub(super) fn rows(snapshot: &Snapshot, history: &[Arc<Run>], filter: &Filter) -> Vec<TreeRow> {
    // The snapshot comes last because it is the newer, where both have a run.
    let known = history.iter().chain(&snapshot.recent);
    let mut builder = Builder {
        runs: known.map(|run| (&run.summary.id, run)).collect(),
        filter,
        rows: vec![TreeRow::new(RowId::Now, None, None)],
    };
    let (current, past) = builder.order(snapshot);
    for run in current {
        builder.push_run(&run.id, None);
    }
    builder.push_history(&past);
    builder.rows
}

struct Builder<'a> {
    runs: HashMap<&'a RunId, &'a Arc<Run>>,
    filter: &'a Filter,
    rows: Vec<TreeRow>,
}

/// What is needed to place the tasks of one run.
struct RunLayout<'a> {
    run: &'a Arc<Run>,
    forest: Forest<'a>,
    task_of_attempt: HashMap<&'a AttemptId, &'a TaskId>,
}

impl Builder<'_> {
    /// The runs that are going on, with the families that need a person first; and the rest.
    fn order<'s>(&self, snapshot: &'s Snapshot) -> (Vec<&'s RunSummary>, Vec<&'s RunSummary>) {
        let list = RunList::new(snapshot);
        let mut families: Vec<_> = families(&list.current).collect();
        families.order_by(|family| {
            let runs = family.iter().filter_map(|(_, run)| self.runs.get(&run.id));
            let firsts =
                runs.filter_map(|run| run.findings.first().filter(|finding| finding.needs_person));
            let worst = firsts.map(Finding::rank).min();
            (worst.is_none(), worst)
        });
        let runs = families.into_iter().flatten().chain(&list.earlier);
        runs.map(|&(_, run)| run).partition(|run| is_current(run))
    }

    /// Adds a row, then whatever `fill` puts under it, and returns the row.
    fn nest(&mut self, row: TreeRow, fill: impl FnOnce(&mut Self, usize)) -> &mut TreeRow {
        let position = self.rows.len();
        self.rows.push(row);
        fill(self, position);
        self.rows[position].descendants = self.rows.len() - position - 1;
        &mut self.rows[position]
    }

    fn push_history(&mut self, past: &[&RunSummary]) {
        let (unfiltered, alone) = (self.filter.is_empty(), self.rows.len() == 1);
        let mut shown = 0;
        let row = self.nest(TreeRow::new(RowId::History, None, None), |this, history| {
            let pushed = past.iter().map(|run| this.push_run(&run.id, Some(history)));
            shown = pushed.flatten().count();
        });
        row.gathered = if unfiltered { past.len() } else { shown };
        row.folded = unfiltered && !alone;
        if row.gathered == 0 {
            self.rows.pop();
        }
        // With nothing going on, as in a replay, the latest run is what there is to look at.
        if alone && let [_now, _history, latest, ..] = &mut self.rows[..] {
            latest.folded = false;
        }
    }

    /// Adds a run, if it is known and the filter keeps it.
    fn push_run(&mut self, id: &RunId, history: Option<usize>) -> Option<()> {
        let run = *self.runs.get(id)?;
        if !self.filter.keeps_run(run) {
            return None;
        }
        let about_coordinator = run
            .findings
            .iter()
            .find(|finding| finding.task_id.is_none());
        let row = TreeRow {
            folded: history.is_some() && self.filter.is_empty(),
            lineage: self.origin_of_run(run),
            blockage: about_coordinator.map(|finding| finding.kind),
            attention: run.summary.attention,
            since: run.summary.last_activity_at,
            ..TreeRow::new(RowId::Run(id.clone()), Some(run), history)
        };
        let layout = RunLayout {
            run,
            forest: Forest::new(run, self.filter.tasks(run)),
            task_of_attempt: run
                .tasks
                .iter()
                .flat_map(|task| task.attempts.iter().map(|attempt| (&attempt.id, &task.id)))
                .collect(),
        };
        self.nest(row, |this, position| {
            this.push_siblings(&layout, None, position);
        });
        Some(())
    }

    /// Adds the children of a task, or else the roots, and gathers those that are done.
    fn push_siblings(&mut self, layout: &RunLayout<'_>, parent: Option<&Node<'_>>, under: usize) {
        let RunLayout { run, forest, .. } = layout;
        let siblings = parent.map_or(&forest.roots, |parent| &parent.children);
        let (done, open): (Vec<_>, Vec<_>) = siblings
            .iter()
            .map(|&index| &forest.nodes[index])
            .partition(|node| node.is_done());
        let parent_id = parent.map(|parent| &parent.task.id);
        let push_all = |this: &mut Self, nodes: &[&Node<'_>], under| {
            for node in nodes {
                this.push_task(layout, node, parent_id, under);
            }
        };
        push_all(self, &open, under);

        // One task takes no more room than its fold, and finished work needs no second fold.
        let finished = parent.map_or(run.summary.state == RunState::Finished, Node::is_done);
        if done.len() < 2 || (finished && open.is_empty()) || !self.filter.is_empty() {
            return push_all(self, &done, under);
        }
        let id = RowId::Done(run.summary.id.clone(), parent_id.cloned());
        let fold = self.nest(TreeRow::new(id, Some(run), Some(under)), |this, fold| {
            push_all(this, &done, fold);
        });
        fold.gathered = fold.descendants;
        fold.folded = true;
    }

    fn push_task(
        &mut self,
        layout: &RunLayout<'_>,
        node: &Node<'_>,
        parent: Option<&TaskId>,
        under: usize,
    ) {
        let (run, task) = (layout.run, node.task);
        let earlier = task
            .attempt()
            .and_then(|attempt| attempt.follow_up_of.as_ref());
        let followed = earlier.and_then(|id| layout.task_of_attempt.get(id).copied());
        let origins = task
            .parent_id
            .iter()
            .chain(&task.started_by)
            .chain(followed);
        let evident = [parent, Some(&task.id), coordinating_task(run)];
        let mut unshown = origins.filter(|id| !evident.contains(&Some(*id)));
        let row = TreeRow {
            lineage: unshown.find_map(|id| self.describe(run, id)),
            blockage: node.finding.map(|finding| finding.kind),
            attention: node
                .finding
                .filter(|finding| finding.needs_person)
                .map(|finding| finding.severity),
            since: node
                .finding
                .and_then(|finding| finding.since)
                .or(since(task)),
            ..TreeRow::new(RowId::Task(task.id.clone()), Some(run), Some(under))
        };
        self.nest(row, |this, position| {
            this.push_siblings(layout, Some(node), position);
        });
    }

    fn origin_of_run(&self, run: &Run) -> Option<String> {
        let parent = run.summary.parent.as_ref()?;
        let origin = qualified(self.runs.get(&parent.run_id)?, &parent.task_id)?;
        Some(origin + if parent.inferred { " (inferred)" } else { "" })
    }

    /// Names a task as seen from a run.
    fn describe(&self, from: &Run, id: &TaskId) -> Option<String> {
        let near = from.task(id).map(|task| task.title.clone());
        near.or_else(|| self.runs.values().find_map(|run| qualified(run, id)))
    }
}

fn qualified(run: &Run, id: &TaskId) -> Option<String> {
    let title = &run.task(id)?.title;
    Some(format!("{} / {title}", run.summary.label))
}

fn since(task: &Task) -> Option<Timestamp> {
    if task.status.is_finished() {
        return task.finished_at();
    }
    let active = task.attempt().filter(|attempt| attempt.status.is_active());
    active.map_or(task.created_at, |attempt| attempt.dispatched_at)
}
