//! One cause, one finding. Whatever else follows from that cause is listed under it.

use foldhash::HashMap;

use super::context::RuleContext;
use crate::data::FindingKind::{self, *};
use crate::data::order::Order;
use crate::data::{AttemptId, Finding, Severity, TaskId};

const FOR_AN_ATTEMPT: &[FindingKind] = &[
    ReportRejected,
    ReportLost,
    FailedButAlive,
    WorkerLimbo,
    UsageLimit,
    QuestionUnanswered,
    PermissionPrompt,
    WorkerStopped,
    EscalationOpen,
    RelayBacklog,
    StateMismatch,
    GuidanceUnread,
    AttemptDropped,
    WorkerSilent,
];

const FOR_THE_COORDINATOR: &[FindingKind] = &[
    CoordinatorUnbound,
    PermissionPrompt,
    UsageLimit,
    DeliveryUnacked,
    CoordinatorMailUnread,
    WorkerStopped,
    RunIdle,
];

/// These already say why a task failed, so the tasks that it strands are no second finding.
const EXPLAIN_A_FAILED_TASK: &[FindingKind] =
    &[ReportRejected, ReportLost, FailedButAlive, AttemptDropped];

/// A coordinator sees to these in the ordinary course of its work.
const LEFT_TO_THE_COORDINATOR: &[FindingKind] = &[
    AttemptDropped,
    DependencyDead,
    StateMismatch,
    GuidanceUnread,
    WorkerSilent,
];

/// How many of the findings under another are named. The rest are counted.
const MOST_NAMED: usize = 25;

/// What findings compete to explain.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Topic {
    Attempt(AttemptId),
    Coordinator,
    StrandedBy(TaskId),
}

pub(super) fn resolve(cx: &RuleContext<'_>, conditions: Vec<Finding>) -> Vec<Finding> {
    let mut findings = one_for_each_topic(conditions);
    let is_unbound = |finding: &Finding| finding.kind == CoordinatorUnbound;
    let Some(unbound) = findings.iter().position(is_unbound) else {
        return findings;
    };
    let mut unbound = findings.remove(unbound);
    let is_serious = |other: &Finding| other.severity == Severity::Blocked || other.needs_person;
    if findings.iter().any(is_serious) {
        unbound.severity = Severity::Blocked;
    }
    // Workers from before an upgrade can reach nobody until the Run is taken over.
    let is_from_before_runs = |finding: &Finding| {
        let attempt = finding.attempt_id.as_ref().and_then(|id| cx.attempt(id));
        attempt.is_some_and(|attempt| attempt.row.contract_version == Some(0))
    };
    let consequences = findings.extract_if(.., |finding| {
        LEFT_TO_THE_COORDINATOR.contains(&finding.kind) || is_from_before_runs(finding)
    });
    unbound.absorb(consequences.collect());
    if unbound.severity == Severity::Suspect {
        unbound = unbound.detail("Nothing needs a coordinator just yet.");
    }
    findings.insert(0, unbound);
    findings
}

fn one_for_each_topic(mut conditions: Vec<Finding>) -> Vec<Finding> {
    // What raises no alert must not hide what does.
    conditions.order_by(|condition| match precedence_of(condition) {
        Some((Topic::StrandedBy(_), _)) | None => (true, usize::MAX),
        Some((_, order)) => (
            !condition.needs_person && condition.kind != QuestionUnanswered,
            order,
        ),
    });
    let mut causes: Vec<(Finding, Vec<Finding>)> = Vec::new();
    let mut explained: HashMap<Topic, usize> = HashMap::default();
    for condition in conditions {
        let topic = precedence_of(&condition).map(|(topic, _)| topic);
        match topic.as_ref().and_then(|topic| explained.get(topic)) {
            // Two questions from one worker each need their own answer.
            Some(&cause) if causes[cause].0.kind != condition.kind => {
                causes[cause].1.push(condition)
            }
            _ => {
                let explains_failure = EXPLAIN_A_FAILED_TASK.contains(&condition.kind);
                let failed = condition.task_id.clone().filter(|_| explains_failure);
                for topic in topic.into_iter().chain(failed.map(Topic::StrandedBy)) {
                    explained.entry(topic).or_insert(causes.len());
                }
                causes.push((condition, Vec::new()));
            }
        }
    }
    let with_consequences = |(mut cause, consequences): (Finding, _)| {
        cause.absorb(consequences);
        cause
    };
    causes.into_iter().map(with_consequences).collect()
}

/// Makes one finding of those about the same usage limit or crash.
pub(crate) fn join_shared(mut findings: Vec<Finding>) -> Vec<Finding> {
    let mut joined: Vec<Finding> = Vec::new();
    for other in findings.extract_if(.., |finding| finding.occurrence.is_shared) {
        match joined.iter_mut().find(|known| known.id == other.id) {
            Some(known) => known.join(other),
            None => joined.push(other),
        }
    }
    findings.append(&mut joined);
    findings
}

/// What a finding competes for, and its place in that contest.
fn precedence_of(finding: &Finding) -> Option<(Topic, usize)> {
    let place_in = |order: &[FindingKind]| order.iter().position(|kind| *kind == finding.kind);
    match (&finding.attempt_id, &finding.task_id) {
        (Some(attempt), _) => Some((Topic::Attempt(attempt.clone()), place_in(FOR_AN_ATTEMPT)?)),
        (None, None) => Some((Topic::Coordinator, place_in(FOR_THE_COORDINATOR)?)),
        (None, Some(task)) => {
            (finding.kind == DependencyDead).then(|| (Topic::StrandedBy(task.clone()), usize::MAX))
        }
    }
}

impl Finding {
    fn absorb(&mut self, mut others: Vec<Self>) {
        // Mail from the worker disproves that it was lost or never started.
        if matches!(self.kind, ReportRejected | ReportLost | FailedButAlive) {
            others.retain(|other| other.kind != AttemptDropped);
        }
        // Its worker did report, so it has neither stopped without a report nor gone silent.
        if self.kind == ReportLost {
            others.retain(|other| !matches!(other.kind, WorkerStopped | WorkerSilent));
        }
        let named = others.iter().take(MOST_NAMED);
        self.details
            .extend(named.map(|other| format!("Also: {}", other.summary)));
        if let Some(more @ 1..) = others.len().checked_sub(MOST_NAMED) {
            self.details.push(format!("And {more} more of the kind."));
        }
        for other in others {
            for row in other.evidence {
                self.add_evidence(row);
            }
            // A question still needs its answer, a prompt its look and a stopped agent its restart,
            // whatever else is wrong.
            let is_stopped_too = other.kind == WorkerStopped
                && (self.kind == QuestionUnanswered || other.attempt_id.is_none());
            if is_stopped_too {
                self.severity = self.severity.min(other.severity);
            }
            if is_stopped_too || matches!(other.kind, QuestionUnanswered | PermissionPrompt) {
                self.needs_person |= other.needs_person;
                self.commands.extend(other.commands);
            }
        }
    }
    fn join(&mut self, other: Self) {
        (self.task_id, self.task_title, self.attempt_id) = (None, None, None);
        (self.agent, self.session_id) = (None, None);
        self.project
            .take_if(|own| Some(&*own) != other.project.as_ref());
        if self.run_id.is_some() && other.run_id.is_some() && self.run_id != other.run_id {
            (self.run_id, self.run_label) = (None, None);
        }
        self.severity = self.severity.min(other.severity);
        self.needs_person |= other.needs_person;
        self.snoozed &= other.snoozed;
        add_new(&mut self.details, other.details);
        add_new(&mut self.commands, other.commands);
        self.commands.order_by(|command| command.purpose);
        add_new(&mut self.waiting, other.waiting);
        self.waiting_count = self
            .waiting_count
            .max(other.waiting_count)
            .max(self.waiting.len());
        for row in other.evidence {
            self.add_evidence(row);
        }
    }
}

fn add_new<T: PartialEq>(list: &mut Vec<T>, items: Vec<T>) {
    for item in items {
        if !list.contains(&item) {
            list.push(item);
        }
    }
}
