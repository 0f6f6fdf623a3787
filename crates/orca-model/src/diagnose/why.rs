//! Why each unfinished task has not finished, in one sentence that names the root cause.

use std::collections::VecDeque;

use foldhash::HashMap;

use super::context::{RuleContext, quote, quote_prose, title};
use crate::data::order::Order;
use crate::data::{
    AttemptId, AttemptStatus, Finding, FindingKind, Severity, TaskId, TaskStatus, WorkerState,
};
use crate::reconstruct::{AttemptFacts, TaskFacts};

/// How badly a task is held up. Among several roots, the worst is named.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Holdup {
    Hopeless,
    NeedsSomeone,
    NotStarted,
    UnderWay,
}

/// Something that pending tasks wait on, and that does not itself wait on a dependency.
struct Blocker {
    holdup: Holdup,
    name: String,
    /// What is the matter with it, as the rest of a sentence that it is the subject of.
    predicate: String,
    /// The pending tasks that depend on it directly.
    dependants: Vec<usize>,
}

pub(super) fn of_each_task(cx: &RuleContext<'_>, conditions: &[Finding]) -> Vec<Option<String>> {
    let mut causes: HashMap<&AttemptId, Vec<FindingKind>> = HashMap::default();
    for condition in conditions {
        if let (Some(attempt), Severity::Blocked) = (&condition.attempt_id, condition.severity) {
            causes.entry(attempt).or_default().push(condition.kind);
        }
    }
    let mut reasons = vec![None; cx.tasks.len()];
    let mut roots = Vec::new();
    for task in &cx.tasks {
        if let Some((holdup, predicate)) = own_trouble(cx, task, &causes) {
            reasons[task.position] =
                (!task.row.status.is_finished()).then(|| format!("It {predicate}."));
            let dependants = cx.graph.dependants[task.position].clone();
            roots.push(Blocker {
                holdup,
                name: title(task),
                predicate,
                dependants,
            });
        }
        if task.row.status == TaskStatus::Pending {
            let deps = cx.graph.deps[task.position].iter();
            let outside = deps.filter(|dep| cx.task(dep).is_none());
            roots.extend(outside.filter_map(|dep| outside_root(cx, dep, task.position)));
        }
    }
    roots.order_by(|root| root.holdup);
    for root in &roots {
        explain_downstream(cx, root, &mut reasons);
    }
    reasons
}

fn explain_downstream(cx: &RuleContext<'_>, root: &Blocker, reasons: &mut [Option<String>]) {
    let mut queue: VecDeque<_> = root.dependants.iter().map(|&task| (task, None)).collect();
    while let Some((position, through)) = queue.pop_front() {
        let task = &cx.tasks[position];
        if task.row.status != TaskStatus::Pending || reasons[position].is_some() {
            continue;
        }
        let through =
            through.map_or_else(String::new, |task| format!(", through {},", title(task)));
        let (name, predicate) = (&root.name, &root.predicate);
        reasons[position] = Some(format!("It waits{through} on {name}, which {predicate}."));
        let dependants = cx.graph.dependants[position].iter();
        queue.extend(dependants.map(|&next| (next, Some(task))));
    }
}

fn outside_root(cx: &RuleContext<'_>, id: &TaskId, dependant: usize) -> Option<Blocker> {
    let (holdup, predicate) = match cx.status_of(id) {
        None => (Holdup::Hopeless, "does not exist".to_owned()),
        Some(TaskStatus::Completed) => return None,
        Some(TaskStatus::Failed) => (
            Holdup::Hopeless,
            "is in another run and has failed".to_owned(),
        ),
        Some(status) => (
            Holdup::UnderWay,
            format!("is in another run and is {}", quote(status.as_str())),
        ),
    };
    Some(Blocker {
        holdup,
        name: quote(id),
        predicate,
        dependants: vec![dependant],
    })
}

/// What is the matter with a task, unless it has completed or only waits on its dependencies.
fn own_trouble(
    cx: &RuleContext<'_>,
    task: &TaskFacts<'_>,
    causes: &HashMap<&AttemptId, Vec<FindingKind>>,
) -> Option<(Holdup, String)> {
    let latest = cx.last_attempt(task);
    let causes = latest
        .and_then(|attempt| causes.get(&attempt.row.id))
        .map_or(&[][..], Vec::as_slice);
    let needs_someone = |predicate: &str| (Holdup::NeedsSomeone, predicate.to_owned());

    Some(match &task.row.status {
        TaskStatus::Completed => return None,
        TaskStatus::Failed => (Holdup::Hopeless, "has failed".to_owned()),
        TaskStatus::Pending if cx.graph.deadlock[task.position].is_some() => (
            Holdup::Hopeless,
            "is in a cycle of dependencies, and so can never start".to_owned(),
        ),
        TaskStatus::Pending => match &task.row.deps {
            None => needs_someone("is pending on dependencies that cannot be read"),
            Some(deps) if deps.iter().all(|dep| cx.is_completed(dep)) => {
                needs_someone("is still pending, although it has nothing left to wait for")
            }
            Some(_) => return None,
        },
        _ if causes.contains(&FindingKind::ReportRejected) => needs_someone(
            match latest.and_then(|attempt| cx.rejected_report(attempt)) {
                Some(_) => "was reported on, but Orca rejected the report",
                None => "is with a worker that cannot report, because Orca rejects what it sends",
            },
        ),
        _ if causes.contains(&FindingKind::ReportLost) => {
            needs_someone("is with a worker whose last message never reached Orca")
        }
        _ if task.has_pending_gate() => needs_someone("is held at a gate until someone decides"),
        _ if causes.contains(&FindingKind::StateMismatch) => {
            needs_someone("was reported on, but Orca did not act on the report")
        }
        _ if causes.contains(&FindingKind::FailedButAlive) => {
            needs_someone("is still being worked on, by a worker that can no longer report")
        }
        TaskStatus::Ready => (Holdup::NotStarted, why_not_dispatched(cx, task)),
        TaskStatus::Blocked => match latest {
            Some(attempt) if attempt.is_active() && cx.has_started_unconfirmed(attempt) => {
                in_hand(cx, attempt, causes)
            }
            _ => needs_someone(&why_blocked(cx, task)),
        },
        TaskStatus::Dispatched => match cx.attempts_at(task).rfind(|attempt| attempt.is_active()) {
            Some(attempt) => in_hand(cx, attempt, causes),
            None => {
                needs_someone("is marked as dispatched, but no worker is recorded as having it")
            }
        },
        TaskStatus::Other(raw) => needs_someone(&format!(
            "has the status “{}”, which orca-viz does not know",
            quote(raw)
        )),
    })
}

fn why_not_dispatched(cx: &RuleContext<'_>, task: &TaskFacts<'_>) -> String {
    let latest = cx.last_attempt(task);
    if latest.is_some_and(|attempt| attempt.row.status.is_failure()) {
        "is ready again after a failed attempt, for the coordinator to retry".to_owned()
    } else if cx.is_group(task) {
        "groups other tasks, and has not been dispatched itself".to_owned()
    } else if let Some((_, answer)) = task.last_gate_answer() {
        let answer = quote_prose(answer);
        format!(
            "is ready, now that its gate has been answered “{answer}”, and has not been dispatched"
        )
    } else {
        "is ready, but the coordinator has not dispatched it yet".to_owned()
    }
}

fn why_blocked(cx: &RuleContext<'_>, task: &TaskFacts<'_>) -> String {
    let latest = cx.last_attempt(task);
    let cause = match latest.and_then(AttemptFacts::worker_state) {
        Some(WorkerState::StartUnknown) => "Orca does not know whether its worker started",
        Some(WorkerState::StopUnknown) => "Orca does not know whether its worker stopped",
        Some(WorkerState::Stopping) => "its worker is being stopped",
        _ if latest.is_some_and(AttemptFacts::was_stopped) => "its worker was stopped",
        _ if latest.is_some_and(AttemptFacts::was_abandoned) => "its worker was abandoned",
        _ => {
            return match cx.why_it_failed(task) {
                Some(reason) => format!("is blocked after its last attempt failed ({reason})"),
                None => "is marked as blocked, and no reason is recorded".to_owned(),
            };
        }
    };
    format!("is blocked because {cause}")
}

fn in_hand(
    cx: &RuleContext<'_>,
    attempt: &AttemptFacts<'_>,
    causes: &[FindingKind],
) -> (Holdup, String) {
    let who = cx.who(attempt);
    let predicate = if causes.contains(&FindingKind::QuestionUnanswered) {
        format!("is held up until {who} gets an answer to its question")
    } else if causes.contains(&FindingKind::PermissionPrompt) {
        format!("is held up while {who} waits at a prompt")
    } else if causes.contains(&FindingKind::UsageLimit) {
        format!("is held up while {who} is at its usage limit")
    } else if causes.contains(&FindingKind::WorkerStopped) {
        format!("is with {who}, who stopped without reporting")
    } else if attempt.row.status == AttemptStatus::Pending && !cx.has_started_unconfirmed(attempt) {
        return (
            Holdup::UnderWay,
            "is waiting for its worker to start".to_owned(),
        );
    } else {
        return (
            Holdup::UnderWay,
            format!("is with {who}, who has not reported yet"),
        );
    };
    (Holdup::NeedsSomeone, predicate)
}
