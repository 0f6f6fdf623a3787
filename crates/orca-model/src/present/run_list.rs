//! The order of runs in a list that stays on screen.

use std::cmp::Reverse;

use crate::data::order::Order;
use crate::data::{RunKind, RunState, RunSummary, Snapshot};

/// Every run once, with its depth. A nested Run follows the run that started it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RunList<'a> {
    /// The runs that are going on or need a person, with the rest of their families. The one that
    /// began last comes first: in the order of activity they would trade places at every heartbeat.
    pub current: Vec<(usize, &'a RunSummary)>,
    /// The others, the most recently active first.
    pub earlier: Vec<(usize, &'a RunSummary)>,
}

impl<'a> RunList<'a> {
    /// Orders the runs of a snapshot.
    pub fn new(snapshot: &'a Snapshot) -> Self {
        let nested = snapshot.nested_runs();
        let (mut current, earlier): (Vec<_>, Vec<_>) =
            families(&nested).partition(|family| family.iter().any(|(_, run)| is_current(run)));
        current.order_by(|family| {
            family.first().map(|(_, run)| {
                let (unplaced, empty) = (run.kind == RunKind::Unplaced, run.task_count == 0);
                (unplaced, empty, Reverse(run.started_at), &run.id)
            })
        });
        Self {
            current: current.concat(),
            earlier: earlier.concat(),
        }
    }
}

/// Each top-level run with those nested in it.
pub(super) fn families<T>(nested: &[(usize, T)]) -> impl Iterator<Item = &[(usize, T)]> {
    nested.chunk_by(|_, (depth, _)| *depth > 0)
}

pub(super) fn is_current(run: &RunSummary) -> bool {
    !run.dormant && (run.state != RunState::Finished || run.attention.is_some())
}
