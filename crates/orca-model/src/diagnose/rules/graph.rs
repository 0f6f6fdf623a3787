//! The graph cannot advance.

use std::collections::BTreeMap;

use crate::FindingKind::{AttemptDropped, DependencyDead};
use crate::diagnose::case::{Case, quote, title};
use crate::reconstruct::{AttemptFacts, TaskFacts, is_workers_report};
use crate::text::count;
use crate::{AttemptStatus, Command, Finding, MessageType, TaskId, TaskStatus, WorkerState};

/// How many of the tasks behind a dead dependency get a command to go ahead without it.
const MOST_SKIPS: usize = 3;

pub(super) fn attempt_dropped(case: &Case<'_>, attempt: &AttemptFacts<'_>) -> Option<Finding> {
    let (row, task) = (attempt.row, case.task_of(attempt));
    let is_left_lying = match task.row.status {
        TaskStatus::Ready | TaskStatus::Failed => true,
        TaskStatus::Blocked => !task.has_pending_gate(),
        _ => false,
    };
    if !row.status.is_failure() || !is_left_lying || !case.is_latest(attempt) {
        return None;
    }
    let was_reported = row.last_failure.as_deref().is_some_and(is_workers_report)
        || case
            .last_accepted(attempt, &MessageType::WorkerDone)
            .is_some_and(|it| it.details().outcome.is_some());
    // An older Orca records no time for a crash.
    let since = row
        .completed_at
        .or_else(|| Some(case.last_seen(attempt)?.at));
    if was_reported || !case.is_overdue(AttemptDropped, since) {
        return None;
    }

    let failure = attempt.failure();
    let deliberate = deliberate_end(attempt, task);
    let ending = deliberate.unwrap_or(match row.status {
        AttemptStatus::CircuitBroken => "failed three times, so Orca gave up on it",
        _ if attempt.agent.is_none() => "could not be started",
        _ => "lost its worker",
    });
    let retried = if row.status == AttemptStatus::CircuitBroken {
        ""
    } else {
        " and has not been retried"
    };
    let failures = case
        .attempts_at(task)
        .filter(|it| it.row.status.is_failure())
        .count();
    let may_still_run = failure
        .as_deref()
        .is_some_and(|failure| failure.contains("agent_prompt_stalled"))
        || attempt.worker_state() == Some(&WorkerState::Abandoned);
    let mut finding = case.about_attempt(
        attempt,
        AttemptDropped,
        &row.id,
        format!("{} {ending}{retried}", title(task)),
    );
    if finding.waiting.is_empty() {
        finding.needs_person = deliberate.is_none();
        finding = finding.suspect();
    }
    let finding = (finding.began(since))
        .detail(
            failure
                .filter(|_| deliberate.is_none())
                .map(|failure| format!("Orca's reason: {}", quote(&failure))),
        )
        .detail(
            row.termination_reason
                .as_ref()
                .map(|reason| format!("How its process ended: {}.", quote(reason))),
        )
        .detail((failures > 1).then(|| format!("{failures} attempts at it have failed.")))
        .detail(
            may_still_run
                .then(|| "Its agent may still be running, so look before you retry.".to_owned()),
        )
        .attempt_row(attempt)
        .task_row(task)
        .command(case.show_worker(attempt))
        .with_commands(case.start(task))
        .with_commands(if task.row.status == TaskStatus::Failed {
            skips(case, &case.graph.dependants[task.position])
        } else {
            Vec::new()
        });
    Some(finding)
}

/// How a person or the coordinator ended the attempt on purpose, if they did.
fn deliberate_end(attempt: &AttemptFacts<'_>, task: &TaskFacts<'_>) -> Option<&'static str> {
    let row = attempt.row;
    match (attempt.worker_state(), row.last_failure.as_deref()) {
        _ if row.termination_reason.as_deref() == Some("operator_close") => {
            Some("had its terminal closed")
        }
        (Some(WorkerState::Stopped), _) | (_, Some("stopped")) => Some("was stopped"),
        (Some(WorkerState::Abandoned), _) | (_, Some("abandoned")) => Some("was abandoned"),
        _ if task.row.status == TaskStatus::Failed
            && attempt.failure().is_none()
            && row.failure_count == 0 =>
        {
            Some("was marked as failed")
        }
        _ => None,
    }
}

fn skips(case: &Case<'_>, dependants: &[usize]) -> Vec<Command> {
    let pending = dependants
        .iter()
        .map(|&task| &case.tasks[task])
        .filter(|it| it.row.status == TaskStatus::Pending);
    let skip = |task| {
        case.set_status(
            task,
            &TaskStatus::Ready,
            &format!("Lets {} go ahead without what it waits on.", title(task)),
        )
    };
    pending.take(MOST_SKIPS).map(skip).collect()
}

/// What can never complete.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Root<'a> {
    Failed(&'a TaskId),
    Missing(&'a TaskId),
    /// Named by its first task.
    Cycle(usize),
}

pub(super) fn dependency_dead(case: &Case<'_>) -> Vec<Finding> {
    let mut roots: BTreeMap<Root<'_>, Vec<usize>> = BTreeMap::new();
    for task in case
        .tasks
        .iter()
        .filter(|task| task.row.status == TaskStatus::Pending)
    {
        let dead =
            case.graph.deps[task.position]
                .iter()
                .filter_map(|dep| match case.status_of(dep) {
                    Some(TaskStatus::Failed) => Some(Root::Failed(dep)),
                    Some(_) => None,
                    None => Some(Root::Missing(dep)),
                });
        for root in dead.chain(case.graph.deadlock[task.position].map(Root::Cycle)) {
            roots.entry(root).or_default().push(task.position);
        }
    }
    roots
        .iter()
        .map(|(root, dependants)| stranded_by(case, root, dependants))
        .collect()
}

fn stranded_by(case: &Case<'_>, root: &Root<'_>, dependants: &[usize]) -> Finding {
    let first = &case.tasks[dependants[0]];
    let direct = dependants
        .iter()
        .map(|&task| case.tasks[task].row.id.clone());
    let waiting: Vec<_> = direct.chain(case.waiting_on(dependants)).collect();
    let stranded = if waiting.len() == 1 {
        title(first)
    } else {
        count(waiting.len(), "task")
    };
    let failed = match root {
        Root::Failed(id) => case.task(id),
        Root::Missing(_) | Root::Cycle(_) => None,
    };
    let (subject, cause) = match root {
        Root::Failed(id) => (
            *id,
            format!(
                "{} failed",
                failed.map_or_else(|| format!("task {} of another run", quote(id)), title)
            ),
        ),
        Root::Missing(id) => (*id, format!("the dependency {} does not exist", quote(id))),
        Root::Cycle(_) => (
            &first.row.id,
            format!(
                "{} depends on itself, directly or through others",
                title(first)
            ),
        ),
    };
    let failed_at = failed.and_then(|task| {
        task.row
            .completed_at
            .or_else(|| case.attempts_at(task).next_back()?.row.completed_at)
    });
    let since = failed_at.or(first.row.created_at);
    let is_replanned = case
        .attempts
        .iter()
        .any(|it| it.is_active() && case.task_of(it).row.created_at > since);
    let summary = format!("{cause}, so {stranded} can never start");
    let finding = Finding {
        waiting,
        ..case.about_task(failed.unwrap_or(first), DependencyDead, subject, summary)
    };
    (failed
        .into_iter()
        .chain([first])
        .fold(finding, Finding::task_row)
        .began(since))
    .doubted(
        is_replanned,
        "Newer tasks are moving, so these may be left over from an earlier plan.",
    )
    .with_commands(failed.into_iter().flat_map(|task| case.start(task)))
    .with_commands(skips(case, dependants))
}
