//! What can be wrong with a whole machine: it cannot be reached, or its plan is running out.

use crate::data::FindingKind::{self, MachineUnreachable};
use crate::data::{Command, CommandPurpose, Finding, PlanLimit, Platform, Risk, SourceInfo, time};
use crate::diagnose::context::quote;
use crate::diagnose::setting::Setting;

const NEARLY_FULL: f64 = 90.0;
/// A pace is not worth an interruption while less than this is used.
const LEAST_FOR_FORECAST: f64 = 50.0;
/// Being full "well before" the reset means by one part in this many of the window.
const WELL_BEFORE: i32 = 10;

pub(in crate::diagnose) fn machine_unreachable(source: &SourceInfo) -> Option<Finding> {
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
        platform: Platform::current(),
    };
    let reason = quote(&outage.reason);
    let summary = format!("The machine {machine} cannot be reached: {reason}");
    let finding = Finding::new(MachineUnreachable, machine, summary)
        .began(Some(outage.since))
        .detail(outage.next_step.clone())
        .detail("Its agents may need you. Whatever is shown of it is what was last heard.")
        .command(check);
    Some(finding)
}

pub(in crate::diagnose) fn plan_limit(setting: &Setting<'_>, limit: &PlanLimit) -> Option<Finding> {
    let ends = limit.full_at.zip(limit.resets_at);
    let runs_out = ends.is_some_and(|(full, reset)| reset - full >= limit.window() / WELL_BEFORE);
    let is_pressing =
        limit.used_percent >= NEARLY_FULL || runs_out && limit.used_percent >= LEAST_FOR_FORECAST;
    if !is_pressing || setting.has_reached(limit.resets_at) {
        return None;
    }
    // Readings of one window differ by seconds on its end, and another account's by more.
    let end = limit
        .resets_at
        .map_or(0, |at| (at.timestamp() + 450) / 900 * 900);
    let subject = format!("{}:{}:{end}", limit.kind, limit.window_minutes);
    let (kind, used, window) = (&limit.kind, limit.used_percent, limit.window_in_words());
    let summary = format!("The {kind} plan has used {used:.0}% of its limit for {window}");
    let [full_at, resets_at] = [limit.full_at, limit.resets_at].map(|at| at.map(time::in_words));
    let mut finding = Finding::new(FindingKind::PlanLimit, &subject, summary)
        .suspect()
        .began(Some(limit.as_of))
        .detail_if(full_at.map(|at| format!("At this pace it is full at {at}.")))
        .detail_if(resets_at.map(|at| format!("It resets at {at}.")))
        .detail(format!(
            "Every {kind} agent on this account stops when it is full."
        ));
    // One more percent is no news.
    finding.occurrence.changed_at = Some(limit.resets_at.unwrap_or(limit.as_of) - limit.window());
    Some(finding)
}
