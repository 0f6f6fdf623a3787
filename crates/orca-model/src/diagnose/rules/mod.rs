//! The conditions that the database can show. Each is one small function, named after its finding.

mod answers;
mod coordinator;
mod graph;
mod misreported;
mod relay;
mod stalled;

use super::case::Case;
use crate::Finding;
use crate::reconstruct::{AttemptFacts, TaskFacts};
use crate::records::Feature::{self, *};

/// What a rule is asked about.
enum Rule {
    Run(fn(&Case<'_>) -> Option<Finding>),
    Task(fn(&Case<'_>, &TaskFacts<'_>) -> Option<Finding>),
    Attempt(fn(&Case<'_>, &AttemptFacts<'_>) -> Option<Finding>),
    Many(fn(&Case<'_>) -> Vec<Finding>),
}

/// Each rule, with the features whose absence it would mistake for trouble.
const RULES: &[(Rule, &[Feature])] = &[
    (Rule::Many(answers::question_unanswered), &[]),
    (Rule::Many(answers::hosted_question_unanswered), &[]),
    (Rule::Many(answers::gate_pending), &[TaskStatuses]),
    (
        Rule::Attempt(answers::escalation_open),
        &[Messages, Replies, Payloads],
    ),
    (Rule::Attempt(answers::permission_prompt), &[]),
    (Rule::Run(answers::coordinator_at_prompt), &[]),
    (
        Rule::Run(coordinator::mail_unread),
        &[TaskStatuses, Attempts],
    ),
    (
        Rule::Run(coordinator::delivery_unacked),
        &[TaskStatuses, Deliveries, Messages],
    ),
    (
        Rule::Run(coordinator::unbound),
        &[TaskStatuses, Coordinators, Objectives],
    ),
    (
        Rule::Run(coordinator::run_idle),
        &[Attempts, AttemptTimes, TaskTimes, Parents],
    ),
    (Rule::Attempt(misreported::report_rejected), &[TaskStatuses]),
    (
        Rule::Attempt(misreported::failed_but_alive),
        &[TaskStatuses, Payloads],
    ),
    (Rule::Task(misreported::state_mismatch), &[Attempts]),
    (
        Rule::Attempt(stalled::worker_silent),
        &[Heartbeats, Messages, MessageTimes, Payloads, Assignees],
    ),
    (Rule::Attempt(stalled::worker_limbo), &[TaskStatuses]),
    (Rule::Attempt(stalled::worker_stopped), &[]),
    (Rule::Attempt(stalled::guidance_unread), &[]),
    (Rule::Attempt(graph::attempt_dropped), &[Failures, Gates]),
    (Rule::Many(graph::dependency_dead), &[]),
    (Rule::Attempt(relay::relay_backlog), &[Relay]),
    (Rule::Many(relay::hosted_relay_backlog), &[Relay]),
];

/// Every condition that holds, before any has taken precedence over another.
pub(super) fn apply_all(case: &Case<'_>) -> Vec<Finding> {
    let mut conditions = Vec::new();
    for (rule, _) in RULES
        .iter()
        .filter(|(_, needs)| needs.iter().all(|&feature| case.has(feature)))
    {
        match rule {
            Rule::Run(rule) => conditions.extend(rule(case)),
            Rule::Task(rule) => {
                conditions.extend(case.tasks.iter().filter_map(|task| rule(case, task)))
            }
            Rule::Attempt(rule) => {
                conditions.extend(case.attempts.iter().filter_map(|it| rule(case, it)))
            }
            Rule::Many(rule) => conditions.extend(rule(case)),
        }
    }
    conditions
}
