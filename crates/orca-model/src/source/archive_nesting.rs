//! Which archived run is nested in which. An archive names no other run, so the links are found
//! again from the rows, by the same rules as in a database.

use std::sync::Arc;

use foldhash::HashSet;

use crate::reconstruct::RunLinks;
use crate::reconstruct::survey;
use crate::records::{Rows, RunRecords};
use crate::{RunKind, RunParent};

/// A run's coordinators and attempts, without its texts.
pub(super) struct NestingRows(Arc<RunRecords>);

impl NestingRows {
    pub(super) fn of(records: &RunRecords) -> Self {
        // An archive does not store an attempt's `run_id`. Setting it also spares keeping the
        // tasks, by which an inferred run's attempts are otherwise found.
        let mut head = records.head.clone();
        head.kind = RunKind::Run;
        let mut rows = Rows {
            coordinators: records.rows.coordinators.clone(),
            attempts: records.rows.attempts.clone(),
            ..Rows::default()
        };
        for attempt in &mut rows.attempts {
            Arc::make_mut(attempt).run_id = head.id.clone();
        }
        let first = rows.attempts.first().filter(|_| head.own_row().is_some());
        Self(Arc::new(RunRecords {
            starter: first.and_then(|attempt| attempt.creator_dispatch_id.clone()),
            ..RunRecords::new(head, rows, records.depth, records.activity)
        }))
    }
}

/// The parent of each run, in order.
pub(super) fn parents<'a>(runs: impl Iterator<Item = &'a NestingRows>) -> Vec<Option<RunParent>> {
    let runs: Vec<_> = runs.map(|run| &run.0).collect();
    let names: HashSet<_> = (runs.iter())
        .flat_map(|run| run.coordinator_names().chain(run.starter.as_deref()))
        .collect();
    let attempts = runs.iter().flat_map(|run| &run.rows.attempts);
    let delegating = attempts.filter(|attempt| {
        (attempt.worker_names().chain([attempt.id.as_str()])).any(|name| names.contains(name))
    });
    let ties = RunLinks {
        delegating: delegating.cloned().collect(),
        ..RunLinks::default()
    };
    let surroundings = survey(&runs, &ties, &Arc::default(), &Default::default());
    surroundings.into_iter().map(|it| it.parent).collect()
}
