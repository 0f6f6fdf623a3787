//! Why each unfinished task has not finished, in one sentence that names the root cause.
//!
//! A sentence rests on what is recorded and never on how long ago, so a replay gives the same one.

use std::collections::{HashMap, VecDeque};

use super::case::{Case, quote, title};
use crate::reconstruct::{AttemptFacts, TaskFacts};
use crate::{
    AttemptId, AttemptStatus, Finding, FindingKind, Severity, TaskId, TaskStatus, WorkerState,
};

/// What holds a task up. Among several roots, the worst is named.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Gravity {
    Hopeless,
    NeedsSomeone,
    NotStarted,
    UnderWay,
}

/// Something that pending tasks wait on, and that does not itself wait on a dependency.
struct Root {
    gravity: Gravity,
    name: String,
    /// What is the matter with it, as the rest of a sentence that it is the subject of.
    predicate: String,
    /// The pending tasks that depend on it directly.
    dependants: Vec<usize>,
}

pub(super) fn of_each_task(case: &Case<'_>, conditions: &[Finding]) -> Vec<Option<String>> {
    let certain = conditions
        .iter()
        .filter(|it| it.severity == Severity::Blocked);
    let mut causes: HashMap<&AttemptId, Vec<FindingKind>> = HashMap::new();
    for (attempt, kind) in certain.filter_map(|it| Some((it.attempt_id.as_ref()?, it.kind))) {
        causes.entry(attempt).or_default().push(kind);
    }

    let mut reasons = vec![None; case.tasks.len()];
    let mut roots = Vec::new();
    for task in &case.tasks {
        if let Some((gravity, predicate)) = own_trouble(case, task, &causes) {
            reasons[task.position] =
                (!task.row.status.is_finished()).then(|| format!("It {predicate}."));
            let dependants = case.graph.dependants[task.position].clone();
            roots.push(Root {
                gravity,
                name: title(task),
                predicate,
                dependants,
            });
        }
        let is_pending = task.row.status == TaskStatus::Pending;
        let outside = case.graph.deps[task.position]
            .iter()
            .filter(|dep| is_pending && case.task(dep).is_none());
        roots.extend(outside.filter_map(|dep| outside_root(case, dep, task.position)));
    }
    roots.sort_by_key(|root| root.gravity);
    for root in &roots {
        explain_downstream(case, root, &mut reasons);
    }
    reasons
}

fn explain_downstream(case: &Case<'_>, root: &Root, reasons: &mut [Option<String>]) {
    let mut queue: VecDeque<_> = root.dependants.iter().map(|&task| (task, None)).collect();
    while let Some((position, through)) = queue.pop_front() {
        let task = &case.tasks[position];
        if task.row.status != TaskStatus::Pending || reasons[position].is_some() {
            continue;
        }
        let through = through.map_or_else(String::new, |it| format!(", through {},", title(it)));
        reasons[position] = Some(format!(
            "It waits{through} on {}, which {}.",
            root.name, root.predicate
        ));
        queue.extend(
            case.graph.dependants[position]
                .iter()
                .map(|&next| (next, Some(task))),
        );
    }
}

fn outside_root(case: &Case<'_>, id: &TaskId, dependant: usize) -> Option<Root> {
    let (gravity, predicate) = match case.status_of(id) {
        None => (Gravity::Hopeless, "does not exist".to_owned()),
        Some(TaskStatus::Completed) => return None,
        Some(TaskStatus::Failed) => (
            Gravity::Hopeless,
            "is in another run and has failed".to_owned(),
        ),
        Some(status) => (
            Gravity::UnderWay,
            format!("is in another run and is {}", quote(status.as_str())),
        ),
    };
    Some(Root {
        gravity,
        name: quote(id),
        predicate,
        dependants: vec![dependant],
    })
}

/// What is the matter with a task, unless it has completed or only waits on its dependencies.
fn own_trouble(
    case: &Case<'_>,
    task: &TaskFacts<'_>,
    causes: &HashMap<&AttemptId, Vec<FindingKind>>,
) -> Option<(Gravity, String)> {
    let latest = case.attempts_at(task).next_back();
    let causes = latest
        .and_then(|attempt| causes.get(&attempt.row.id))
        .map_or(&[][..], Vec::as_slice);
    let needs_someone = |predicate: &str| (Gravity::NeedsSomeone, predicate.to_owned());
    let is_complete = |dep| case.status_of(dep) == Some(&TaskStatus::Completed);
    let is_group = || {
        case.tasks
            .iter()
            .any(|other| other.row.parent_id.as_ref() == Some(&task.row.id))
    };
    Some(match &task.row.status {
        TaskStatus::Completed => return None,
        TaskStatus::Failed => (Gravity::Hopeless, "has failed".to_owned()),
        TaskStatus::Pending if case.graph.deadlock[task.position].is_some() => (
            Gravity::Hopeless,
            "is in a cycle of dependencies, and so can never start".to_owned(),
        ),
        TaskStatus::Pending => match &task.row.deps {
            None => needs_someone("is pending on dependencies that cannot be read"),
            Some(deps) if deps.iter().all(is_complete) => {
                needs_someone("is still pending, although it has nothing left to wait for")
            }
            Some(_) => return None,
        },
        _ if task.has_pending_gate() => needs_someone("is held at a gate until someone decides"),
        _ if causes.contains(&FindingKind::ReportRejected) => {
            needs_someone("was reported on, but Orca rejected the report")
        }
        TaskStatus::Ready => match latest.filter(|attempt| attempt.row.status.is_failure()) {
            Some(_) => (
                Gravity::NotStarted,
                "is ready again after a failed attempt, for the coordinator to retry".to_owned(),
            ),
            None if is_group() => (
                Gravity::NotStarted,
                "groups other tasks, and has not been dispatched itself".to_owned(),
            ),
            None => (
                Gravity::NotStarted,
                "is ready, but the coordinator has not dispatched it yet".to_owned(),
            ),
        },
        TaskStatus::Blocked => needs_someone(
            match latest.map(|it| (it.worker_state(), it.row.last_failure.as_deref())) {
                Some((Some(WorkerState::StartUnknown), _)) => {
                    "is blocked because Orca does not know whether its worker started"
                }
                Some((Some(WorkerState::StopUnknown), _)) => {
                    "is blocked because Orca does not know whether its worker stopped"
                }
                Some((Some(WorkerState::Stopping), _)) => {
                    "is blocked while its worker is being stopped"
                }
                Some((Some(WorkerState::Stopped), _) | (_, Some("stopped"))) => {
                    "is blocked because its worker was stopped"
                }
                Some((Some(WorkerState::Abandoned), _) | (_, Some("abandoned"))) => {
                    "is blocked because its worker was abandoned"
                }
                _ => "is marked as blocked, and no reason is recorded",
            },
        ),
        TaskStatus::Dispatched => match case.attempts_at(task).rfind(|attempt| attempt.is_active())
        {
            Some(attempt) => in_hand(case, attempt, causes),
            None => {
                needs_someone("is marked as dispatched, but no worker is recorded as having it")
            }
        },
        TaskStatus::Other(raw) => (
            Gravity::NeedsSomeone,
            format!(
                "has the status “{}”, which orca-viz does not know",
                quote(raw)
            ),
        ),
    })
}

fn in_hand(
    case: &Case<'_>,
    attempt: &AttemptFacts<'_>,
    causes: &[FindingKind],
) -> (Gravity, String) {
    let who = case.who(attempt);
    let holdups = [
        (
            FindingKind::QuestionUnanswered,
            format!("is held up until {who} gets an answer to its question"),
        ),
        (
            FindingKind::PermissionPrompt,
            format!("is held up while {who} waits at a prompt"),
        ),
        (
            FindingKind::WorkerStopped,
            format!("is with {who}, who stopped without reporting"),
        ),
    ];
    match holdups.into_iter().find(|(kind, _)| causes.contains(kind)) {
        Some((_, predicate)) => (Gravity::NeedsSomeone, predicate),
        None if attempt.row.status == AttemptStatus::Pending => (
            Gravity::UnderWay,
            "is waiting for its worker to start".to_owned(),
        ),
        None => (
            Gravity::UnderWay,
            format!("is with {who}, who has not reported yet"),
        ),
    }
}
