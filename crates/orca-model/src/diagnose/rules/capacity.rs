//! An agent has run out of usage, or is running out of context.

use crate::data::FindingKind::{ContextHigh, UsageLimit};
use crate::data::{ActivityState, Finding, Usage, WindowSource};
use crate::diagnose::context::{RuleContext, quote};
use crate::evidence::AgentEvidence;
use crate::reconstruct::AttemptFacts;

pub(in crate::diagnose) const LIMIT_ADVICE: &str = "Wait for the limit to lift or change the account, \
    then tell each agent to carry on. A new agent would meet the same limit, without the work so far.";

pub(in crate::diagnose) const CONTEXT_ADVICE: &str =
    "When it is full, the agent compacts its context and can forget details of its instructions.";

const CARRY_ON: &str = "Your usage limit has lifted. Carry on with your task.";

pub(super) fn usage_limit(cx: &RuleContext<'_>, attempt: &AttemptFacts<'_>) -> Option<Finding> {
    let agent = attempt.evidence.filter(|_| attempt.is_active())?;
    let (limit, who) = (agent.limit.as_ref()?, cx.who(attempt));
    let summary = limit.summary(&who, cx.has_reached(limit.resets_at));
    let note = format!("Once the limit has lifted, tells {who} to carry on.");
    let finding = (cx.about_attempt(attempt, UsageLimit, &limit.id(), summary))
        .began(Some(limit.since))
        .detail(LIMIT_ADVICE.to_owned())
        .detail(format!(
            "{who} on {}{}",
            cx.what(attempt),
            provider_says(agent)
        ))
        .attempt_row(attempt)
        .command(cx.read_worker(attempt))
        .command(cx.nudge_worker(attempt, CARRY_ON, &note));
    Some(finding)
}

pub(super) fn coordinator_at_limit(cx: &RuleContext<'_>) -> Option<Finding> {
    let agent = cx.coordinator_evidence().filter(|_| cx.is_open())?;
    let limit = agent.limit.as_ref()?;
    let summary = limit.summary("the coordinator", cx.has_reached(limit.resets_at));
    let note = "Once the limit has lifted, tells the coordinator to carry on.";
    let finding = (cx.about_coordinator(UsageLimit, &limit.id(), summary))
        .began(Some(limit.since))
        .detail(LIMIT_ADVICE.to_owned())
        .detail(format!("The coordinator{}", provider_says(agent)))
        .command(cx.tell_coordinator(CARRY_ON, note));
    Some(finding)
}

fn provider_says(agent: &AgentEvidence) -> String {
    match agent.activity.as_ref().and_then(|it| it.detail.as_deref()) {
        Some(message) => format!(" was told: {}", quote(message)),
        None => " is stopped.".to_owned(),
    }
}

/// Makes one finding of those about the same limit.
pub(in crate::diagnose) fn merge_shared_limits(findings: Vec<Finding>) -> Vec<Finding> {
    let (limits, mut merged): (Vec<_>, Vec<_>) =
        findings.into_iter().partition(|it| it.kind == UsageLimit);
    let first_limit = merged.len();
    for other in limits {
        let Some(shared) = merged[first_limit..]
            .iter_mut()
            .find(|it| it.id == other.id)
        else {
            merged.push(other);
            continue;
        };
        (shared.task_id, shared.attempt_id, shared.agent) = (None, None, None);
        shared
            .project
            .take_if(|own| Some(&*own) != other.project.as_ref());
        shared
            .details
            .extend(other.details.into_iter().filter(|it| it != LIMIT_ADVICE));
        shared.commands.extend(other.commands);
        other
            .evidence
            .into_iter()
            .for_each(|row| shared.add_evidence(row));
        for task in other.waiting {
            if !shared.waiting.contains(&task) {
                shared.waiting.push(task);
            }
        }
        shared.waiting_count =
            (shared.waiting_count.max(other.waiting_count)).max(shared.waiting.len());
    }
    merged
}

pub(super) fn context_high(cx: &RuleContext<'_>, attempt: &AttemptFacts<'_>) -> Option<Finding> {
    let agent = attempt
        .evidence
        .filter(|it| attempt.is_active() && is_running(it))?;
    let summary = context_summary(&cx.who(attempt), agent.usage.as_ref()?)?;
    let finding = cx.about_attempt(attempt, ContextHigh, &attempt.row.id, summary);
    Some(as_warning(cx, finding).command(cx.read_worker(attempt)))
}

pub(super) fn coordinator_context_high(cx: &RuleContext<'_>) -> Option<Finding> {
    let agent = cx
        .coordinator_evidence()
        .filter(|it| is_running(it) && cx.is_open())?;
    let summary = context_summary("the coordinator", agent.usage.as_ref()?)?;
    Some(as_warning(
        cx,
        cx.finding(ContextHigh, &cx.records.head.id, summary),
    ))
}

fn is_running(agent: &AgentEvidence) -> bool {
    (agent.activity.as_ref()).is_some_and(|it| it.state != ActivityState::Exited)
}

/// A full context holds nothing up.
fn as_warning(cx: &RuleContext<'_>, finding: Finding) -> Finding {
    let finding = Finding {
        needs_person: cx.options.alerts_on_context,
        ..finding.suspect().holding_up(Default::default())
    };
    finding.detail(CONTEXT_ADVICE.to_owned())
}

/// `None` unless the context is high.
pub(in crate::diagnose) fn context_summary(who: &str, usage: &Usage) -> Option<String> {
    let percent = usage.high_context_percent()?;
    let basis = match usage.context_window_source? {
        WindowSource::Transcript => "",
        WindowSource::ModelTable => ", going by the table of models",
        WindowSource::Settings => ", going by your settings",
    };
    Some(format!(
        "{who} has used {percent}% of its context window{basis}"
    ))
}
