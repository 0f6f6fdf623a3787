//! Findings that are in no run: a machine that cannot be reached, and agents in no Run.
//!
//! A prompt outside any run is no finding, but a [`PromptNeed`](crate::PromptNeed).

use super::context::quote;
use super::rules::{CONTEXT_ADVICE, LIMIT_ADVICE, context_summary};
use crate::data::FindingKind::{ContextHigh, MachineUnreachable, UsageLimit, WorkerStopped};
use crate::data::{
    ActivityState, Command, CommandPurpose, Finding, LiveActivity, Risk, SourceInfo,
};
use crate::evidence::MachineEvidence;
use crate::options::Options;
use crate::text::{excerpt, series};
use crate::time::{self, Timestamp};

/// The findings of one source that are in none of its runs.
pub(crate) fn outside_runs(
    source: &SourceInfo,
    evidence: &MachineEvidence,
    options: &Options,
) -> Vec<Finding> {
    let (now, agents) = (source.now(), &evidence.live.unmanaged);
    let mut findings = Vec::from_iter(machine_unreachable(source, options));
    findings.extend(usage_limits(evidence, now));
    findings.extend(agents.iter().filter_map(api_error));
    findings.extend(agents.iter().filter_map(|it| context_high(it, options)));
    // A terminal can be left open for days after it was last used.
    let is_old =
        |since| time::after(since, options.quiet_limits().idle).is_some_and(|it| it <= now);
    findings.retain(|it| {
        options.applies(it.kind) && (it.kind == MachineUnreachable || !it.since.is_some_and(is_old))
    });
    findings
}

fn machine_unreachable(source: &SourceInfo, options: &Options) -> Option<Finding> {
    let (machine, outage) = source.machine.as_ref().zip(source.outage.as_ref())?;
    let check = Command {
        purpose: CommandPurpose::Look,
        risk: Risk::None,
        line: outage.check.clone(),
        machine: None,
        note: "Tries the connection from this machine.".to_owned(),
        warning: None,
        chooses: false,
        placeholders: Vec::new(),
        platform: options.platform,
    };
    let summary = format!(
        "The machine {machine} cannot be reached: {}",
        quote(&outage.reason)
    );
    let finding = (Finding::new(MachineUnreachable, machine, summary).began(Some(outage.since)))
        .detail(outage.next_step.clone())
        .detail(
            "Its agents may need you. Whatever is shown of it is what was last heard.".to_owned(),
        )
        .command(check);
    Some(finding)
}

/// A run that has an agent at the same limit has a finding with the same id, which is shown instead.
fn usage_limits(evidence: &MachineEvidence, now: Timestamp) -> impl Iterator<Item = Finding> {
    evidence.limits.iter().filter_map(move |limit| {
        let is_at_it = |agent: &&LiveActivity| {
            (agent.activity.as_ref())
                .is_some_and(|it| limit.covers(agent.agent_kind.as_deref(), it))
        };
        let agents: Vec<_> = evidence.live.unmanaged.iter().filter(is_at_it).collect();
        let first = agents.first()?;
        let has_lifted = limit.resets_at.is_some_and(|at| at <= now);
        let places: Vec<_> = agents.iter().map(|it| place(it)).collect();
        let finding = Finding {
            project: first
                .project
                .clone()
                .filter(|_| agents.iter().all(|it| it.project == first.project)),
            ..Finding::new(
                UsageLimit,
                &limit.id(),
                limit.summary(&who(first), has_lifted),
            )
        };
        let places =
            (agents.len() > 1).then(|| format!("They are in {}.", quote(&series(&places, "and"))));
        Some(
            finding
                .began(Some(limit.since))
                .detail(places)
                .detail(LIMIT_ADVICE.to_owned()),
        )
    })
}

fn api_error(agent: &LiveActivity) -> Option<Finding> {
    let activity = (agent.activity.as_ref()).filter(|it| it.state == ActivityState::ApiError)?;
    let summary = format!("{} was stopped by an API error", who(agent));
    let finding = Finding {
        project: agent.project.clone(),
        ..Finding::new(WorkerStopped, &agent.key()?.to_string(), summary)
    };
    let finding = (finding.began(Some(activity.since)))
        .detail(activity.detail.as_deref().map(quote))
        .detail("Tell it to carry on, in its own window.".to_owned())
        .seen_in(activity);
    Some(finding)
}

fn context_high(agent: &LiveActivity, options: &Options) -> Option<Finding> {
    let summary = context_summary(&who(agent), agent.usage.as_ref()?)?;
    let finding = Finding {
        project: agent.project.clone(),
        needs_person: options.alerts_on_context,
        ..Finding::new(ContextHigh, &agent.key()?.to_string(), summary)
    };
    Some(
        finding
            .suspect()
            .began(agent.updated_at)
            .detail(CONTEXT_ADVICE.to_owned()),
    )
}

fn who(agent: &LiveActivity) -> String {
    let kind = agent
        .agent_kind
        .as_ref()
        .map_or_else(String::new, |kind| format!("{kind} "));
    match agent.hosted_attempt_id {
        Some(_) => format!("a {kind}worker hosted in {}", place(agent)),
        None => format!("an unmanaged {kind}agent in {}", place(agent)),
    }
}

fn place(agent: &LiveActivity) -> String {
    let place = agent.checkout_name().or(agent.project.as_deref());
    excerpt(place.unwrap_or("an unknown folder"), 120)
}
