//! One cause for each attempt and one for the coordinator. What else is wrong supports that one.

use std::collections::HashMap;

use crate::FindingKind::{self, *};
use crate::{AttemptId, Finding, TaskId};

const FOR_AN_ATTEMPT: &[FindingKind] = &[
    ReportRejected,
    FailedButAlive,
    WorkerLimbo,
    QuestionUnanswered,
    PermissionPrompt,
    WorkerStopped,
    EscalationOpen,
    RelayBacklog,
    GuidanceUnread,
    AttemptDropped,
    WorkerSilent,
    StateMismatch,
];

const FOR_THE_COORDINATOR: &[FindingKind] = &[
    CoordinatorUnbound,
    PermissionPrompt,
    DeliveryUnacked,
    CoordinatorMailUnread,
    RunIdle,
];

/// These already say why a task failed, so the tasks that it strands are no second finding.
const EXPLAIN_A_FAILED_TASK: &[FindingKind] = &[ReportRejected, FailedButAlive, AttemptDropped];

#[derive(Clone, PartialEq, Eq, Hash)]
enum Subject {
    Attempt(AttemptId),
    Coordinator,
    Stranding(TaskId),
}

pub(super) fn resolve(mut conditions: Vec<Finding>) -> Vec<Finding> {
    conditions
        .sort_by_cached_key(|finding| standing(finding).map_or(usize::MAX, |(_, order)| order));
    let mut findings: Vec<Finding> = Vec::new();
    let mut causes: HashMap<Subject, usize> = HashMap::new();
    for condition in conditions {
        let subject = standing(&condition).map(|(subject, _)| subject);
        match subject.as_ref().and_then(|subject| causes.get(subject)) {
            // Two questions from one worker each need their own answer.
            Some(&cause) if findings[cause].kind != condition.kind => {
                findings[cause].absorb(condition)
            }
            _ => {
                let explained = condition
                    .task_id
                    .clone()
                    .filter(|_| EXPLAIN_A_FAILED_TASK.contains(&condition.kind));
                for subject in subject.into_iter().chain(explained.map(Subject::Stranding)) {
                    causes.entry(subject).or_insert(findings.len());
                }
                findings.push(condition);
            }
        }
    }
    findings
}

/// What a finding competes for, and its place in that contest.
fn standing(finding: &Finding) -> Option<(Subject, usize)> {
    let place_in = |order: &[FindingKind]| order.iter().position(|kind| *kind == finding.kind);
    match (&finding.attempt_id, &finding.task_id) {
        (Some(attempt), _) => Some((Subject::Attempt(attempt.clone()), place_in(FOR_AN_ATTEMPT)?)),
        (None, None) => Some((Subject::Coordinator, place_in(FOR_THE_COORDINATOR)?)),
        (None, Some(task)) => {
            (finding.kind == DependencyDead).then(|| (Subject::Stranding(task.clone()), usize::MAX))
        }
    }
}

impl Finding {
    fn absorb(&mut self, other: Self) {
        self.details.push(format!("Also: {}", other.summary));
        let is_new = |row: &&crate::Evidence| {
            !self
                .evidence
                .iter()
                .any(|own| (own.table, &own.id) == (row.table, &row.id))
        };
        let evidence: Vec<_> = other.evidence.iter().filter(is_new).cloned().collect();
        self.evidence.extend(evidence);
        // A question still needs its answer, whatever else is wrong with the worker.
        if other.kind == QuestionUnanswered {
            self.commands.extend(other.commands);
        }
    }
}
