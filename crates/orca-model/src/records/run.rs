//! The records of one run, read to some depth.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Blemishes, Rows, RunRow, Table};
use crate::vocabulary::ThreadStatus;
use crate::{RunId, RunKind, TaskId, TaskStatus, Timestamp, WorkerState, time};

/// How much of a run has been read. Each depth includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Depth {
    /// Tasks, attempts, gates and question states: enough for a row in a list.
    Index,
    /// Workers and their places: enough to show a run in which nothing can be wrong.
    Outline,
    /// Messages, with only the bodies that a finding can quote.
    Mail,
    /// Every spec, result and body.
    Full,
}

/// Which run a set of records is.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct RunHead {
    pub(crate) id: RunId,
    #[serde(default)]
    pub(crate) kind: RunKind,
    /// The Run that Orca keeps the tasks in. After an upgrade, several runs share one.
    #[serde(default)]
    pub(crate) orca_run: Option<Arc<RunRow>>,
}

impl RunHead {
    /// Orca's row, if it describes this run alone.
    pub(crate) fn own_row(&self) -> Option<&RunRow> {
        self.orca_run.as_deref().filter(|run| run.id == self.id)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct RunRecords {
    pub(crate) head: RunHead,
    pub(crate) rows: Rows,
    pub(crate) depth: Depth,
    pub(crate) activity: Activity,
    /// The dependencies that name no task of this run.
    pub(crate) outside_deps: Vec<TaskId>,
}

impl RunRecords {
    pub(crate) fn new(head: RunHead, rows: Rows, depth: Depth, activity: Activity) -> Self {
        let own: HashSet<&TaskId> = rows.tasks.iter().map(|task| &task.id).collect();
        let deps = rows
            .tasks
            .iter()
            .flat_map(|task| task.deps.iter().flatten());
        let outside_deps = deps.filter(|id| !own.contains(id)).cloned().collect();
        Self {
            head,
            rows,
            depth,
            activity,
            outside_deps,
        }
    }

    /// The faults in the rows up to a depth.
    pub(crate) fn blemishes(&self, depth: Depth) -> Blemishes {
        let mut found = self.rows.blemishes(depth);
        if let Some(run) = &self.head.orca_run {
            run.blemishes(&mut |_, blemish| found.extend([blemish]));
        }
        found
    }

    /// For rows that include the run's messages.
    pub(crate) fn with_mail(head: RunHead, rows: Rows, depth: Depth) -> Self {
        let last_message = rows
            .messages
            .last()
            .map(|last| (last.rowid, last.created_at));
        let activity = Activity::of(&head, &rows, last_message);
        Self::new(head, rows, depth, activity)
    }
}

/// When a run was active and whether it can still be. It is the same at every depth.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Activity {
    pub(crate) first: Option<Timestamp>,
    pub(crate) last: Option<Timestamp>,
    /// The rowid of the newest message.
    pub(crate) last_message: Option<i64>,
    /// Everything is completed and nobody waits, so no message could raise a finding.
    pub(crate) settled: bool,
    /// Orca itself calls the run history.
    legacy: bool,
}

impl Activity {
    pub(crate) fn of(
        head: &RunHead,
        rows: &Rows,
        last_message: Option<(i64, Option<Timestamp>)>,
    ) -> Self {
        let own_row = head.own_row().filter(|_| head.kind == RunKind::Run);
        let times = (own_row
            .iter()
            .flat_map(|run| [run.created_at, run.updated_at]))
        .chain(
            rows.tasks
                .iter()
                .flat_map(|task| [task.created_at, task.completed_at]),
        )
        .chain(rows.attempts.iter().flat_map(|attempt| {
            [
                attempt.began_at(),
                attempt.completed_at,
                attempt.last_heartbeat_at,
            ]
        }))
        .chain(
            rows.gates
                .iter()
                .flat_map(|gate| [gate.created_at, gate.resolved_at]),
        )
        .chain(rows.hosted_workers.iter().map(|worker| worker.updated_at))
        .chain(rows.hosted_relayed.iter().map(|item| item.created_at))
        .chain(last_message.map(|(_, at)| at))
        .flatten();
        let (first, last) =
            times.fold((None, None), |(first, last): (Option<Timestamp>, _), at| {
                (
                    Some(first.map_or(at, |first| first.min(at))),
                    Some(at).max(last),
                )
            });
        Self {
            first,
            last,
            last_message: last_message.map(|(rowid, _)| rowid),
            settled: rows
                .tasks
                .iter()
                .all(|task| task.status == TaskStatus::Completed)
                && !rows
                    .attempts
                    .iter()
                    .any(|attempt| attempt.status.is_active())
                && !rows
                    .question_threads
                    .iter()
                    .any(|it| it.status == ThreadStatus::Pending)
                && !rows
                    .hosted_workers
                    .iter()
                    .any(|it| it.state == WorkerState::Ready),
            legacy: head.orca_run.as_ref().is_some_and(|run| run.legacy),
        }
    }

    /// When the run falls dormant. With no readable time, it cannot be called that.
    pub(crate) fn dormant_from(&self, quiet: Duration) -> Option<Timestamp> {
        if self.legacy {
            return Some(Timestamp::MIN_UTC);
        }
        time::after(self.last?, quiet)
    }

    pub(crate) fn is_dormant(&self, now: Timestamp, quiet: Duration) -> bool {
        self.dormant_from(quiet).is_some_and(|from| from <= now)
    }

    /// The depth at which the run's tasks, agents and findings are complete.
    pub(crate) fn depth_to_judge(&self) -> Depth {
        if self.settled {
            Depth::Outline
        } else {
            Depth::Mail
        }
    }
}
