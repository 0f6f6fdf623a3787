//! The graph cannot advance.

use std::collections::BTreeMap;

use crate::data::FindingKind::{AttemptDropped, DependencyDead};
use crate::data::{AttemptStatus, Command, Finding, TaskId, TaskStatus};
use crate::diagnose::context::{RuleContext, quote, title};
use crate::reconstruct::{AttemptFacts, TaskFacts};
use crate::system::text::count;

/// How many of the tasks behind a dead dependency get a command to go ahead without it.
const MOST_SKIPS: usize = 3;

pub(super) fn attempt_dropped(cx: &RuleContext<'_>, attempt: &AttemptFacts<'_>) -> Option<Finding> {
    let (row, task) = (attempt.row, cx.task_of(attempt));
    let is_left_lying = match task.row.status {
        TaskStatus::Ready | TaskStatus::Failed => true,
        TaskStatus::Blocked => !task.has_pending_gate(),
        _ => false,
    };
    if !row.status.is_failure() || !is_left_lying || !cx.is_latest(attempt) {
        return None;
    }
    // An older Orca records no time for a crash.
    let since = row.completed_at.or_else(|| Some(cx.last_seen(attempt)?.at));
    if cx.has_reported(attempt) || !cx.is_overdue(AttemptDropped, since) {
        return None;
    }

    let deliberate = deliberate_end(attempt, task);
    let ending = match (deliberate, attempt.start_stage()) {
        (Some(ending), _) => ending.to_owned(),
        _ if row.status == AttemptStatus::CircuitBroken => "was given up by Orca".to_owned(),
        (None, Some(stage)) if attempt.failed_to_start() => format!("failed to start {stage}"),
        _ if attempt.failed_to_start() => "could not be started".to_owned(),
        _ if attempt.stage() == Some("terminal_missing") => {
            "lost its worker when Orca restarted and found the terminal gone".to_owned()
        }
        _ => "lost its worker".to_owned(),
    };
    let summary = match task.attempts.len() {
        1 => format!("{} {ending}, and has not been retried", title(task)),
        number => format!("{} {ending}, on the last of {number} attempts", title(task)),
    };
    let mut finding = cx.about_attempt(attempt, AttemptDropped, &row.id, summary);
    if finding.waiting_count == 0 {
        finding.needs_person = deliberate.is_none();
        finding = finding.suspect();
    }
    let may_still_run = if attempt.failed_to_start() && attempt.is_setting_up() {
        Some(
            "Its setup script was still running when the wait ran out. Wait for the setup to finish before you retry.",
        )
    } else if cx.sent_after_end(attempt).is_some() && !attempt.is_known_dead() {
        Some(
            "It sent mail after Orca had written it off, so it was alive then and may still be running. Look before you retry.",
        )
    } else {
        attempt
            .may_still_run()
            .then_some("Its agent may still be running, so look before you retry.")
    };
    let failure = attempt.failure().filter(|_| deliberate.is_none());
    let dependants = &cx.graph.dependants[task.position];
    let finding = finding
        .began(since)
        .detail_if(failure.map(|failure| format!("Orca's reason: {}", quote(&failure))))
        .detail_if(how_its_process_ended(attempt))
        .detail_if(may_still_run)
        .attempt_row(attempt)
        .task_row(task)
        .command(cx.read_worker(attempt).filter(|_| attempt.may_still_run()))
        .command(cx.show_worker(attempt))
        .with_start(cx, task);
    Some(match task.row.status {
        TaskStatus::Failed => finding.with_commands(skips(cx, dependants)),
        _ => finding,
    })
}

fn how_its_process_ended(attempt: &AttemptFacts<'_>) -> Option<&'static str> {
    match attempt.row.termination_reason.as_deref()? {
        "exited" => Some("Its process exited."),
        "signaled" => Some("Its process was killed by a signal."),
        "unknown" => Some("Orca does not know how its process ended."),
        _ => None,
    }
}

/// How a person or the coordinator ended the attempt on purpose, if they did.
fn deliberate_end(attempt: &AttemptFacts<'_>, task: &TaskFacts<'_>) -> Option<&'static str> {
    let row = attempt.row;
    if row.termination_reason.as_deref() == Some("operator_close") {
        Some("had its terminal closed")
    } else if attempt.was_stopped() {
        Some("was stopped")
    } else if attempt.stage() == Some("terminal_missing") {
        // Orca itself abandons a worker whose terminal it cannot find.
        None
    } else if attempt.was_abandoned() {
        Some("was abandoned")
    } else {
        let has_no_cause = attempt.failure().is_none() && row.failure_count == 0;
        (task.row.status == TaskStatus::Failed && has_no_cause).then_some("was marked as failed")
    }
}

fn skips(cx: &RuleContext<'_>, dependants: &[usize]) -> Vec<Command> {
    let pending = dependants
        .iter()
        .map(|&task| &cx.tasks[task])
        .filter(|descendant| descendant.row.status == TaskStatus::Pending);
    let skip = |task| {
        let note = format!("Or lets {} go ahead without what it waits on.", title(task));
        cx.set_status(task, &TaskStatus::Ready, &note)
    };
    pending.take(MOST_SKIPS).map(skip).collect()
}

/// What can never complete.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum DeadEnd<'a> {
    Failed(&'a TaskId),
    Missing(&'a TaskId),
    /// Named by its first task.
    Cycle(usize),
}

pub(super) fn dependency_dead(cx: &RuleContext<'_>) -> Vec<Finding> {
    let mut roots: BTreeMap<DeadEnd<'_>, Vec<usize>> = BTreeMap::new();
    for task in cx.tasks_that_are(TaskStatus::Pending) {
        let deps = cx.graph.deps[task.position].iter();
        let dead = deps.filter_map(|dep| match cx.status_of(dep) {
            Some(TaskStatus::Failed) => Some(DeadEnd::Failed(dep)),
            Some(_) => None,
            None => Some(DeadEnd::Missing(dep)),
        });
        for root in dead.chain(cx.graph.deadlock[task.position].map(DeadEnd::Cycle)) {
            roots.entry(root).or_default().push(task.position);
        }
    }
    roots
        .iter()
        .map(|(root, dependants)| stranded_by(cx, root, dependants))
        .collect()
}

fn stranded_by(cx: &RuleContext<'_>, root: &DeadEnd<'_>, dependants: &[usize]) -> Finding {
    let first = &cx.tasks[dependants[0]];
    let waiting = cx.waiting_from(dependants);
    let stranded = match waiting.count {
        1 => title(first),
        number => count(number, "task"),
    };
    let failed = match root {
        DeadEnd::Failed(id) => cx.task(id),
        DeadEnd::Missing(_) | DeadEnd::Cycle(_) => None,
    };
    let (subject, cause) = match (root, failed) {
        (DeadEnd::Failed(id), Some(task)) => (*id, format!("{} failed", title(task))),
        (DeadEnd::Failed(id), None) => (*id, format!("task {} of another run failed", quote(id))),
        (DeadEnd::Missing(id), _) => (*id, format!("the dependency {} does not exist", quote(id))),
        (DeadEnd::Cycle(_), _) => {
            let title = title(first);
            let cause = format!("{title} depends on itself, directly or through others");
            (&first.row.id, cause)
        }
    };
    let last_ended = |task| cx.last_attempt(task)?.row.completed_at;
    let failed_at = failed.and_then(|task| task.row.completed_at.or(last_ended(task)));
    let reason = failed.and_then(|task| cx.why_it_failed(task));
    let since = failed_at.or(first.row.created_at);
    let mut active = cx.active_attempts();
    let is_replanned = active.any(|attempt| cx.task_of(attempt).row.created_at > since);
    let summary = format!("{cause}, so {stranded} can never start");
    let finding = cx.about_task(failed.unwrap_or(first), DependencyDead, subject, summary);
    let finding = failed
        .into_iter()
        .chain([first])
        .fold(finding, Finding::task_row)
        .holding_up(waiting)
        .began(since)
        .detail_if(reason.map(|reason| format!("Why it failed: {reason}")))
        .doubted(
            is_replanned,
            "Newer tasks are moving, so these may be left over from an earlier plan.",
        )
        .command(failed.map(|task| cx.show_dispatch(task)));
    failed
        .into_iter()
        .fold(finding, |finding, task| finding.with_start(cx, task))
        .with_commands(skips(cx, dependants))
}
