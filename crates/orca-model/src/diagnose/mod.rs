//! Saying why a run or an agent is stuck, and what to do about it.
//!
//! Each of the [`rules`] is a small function that looks for one condition. Several often hold at
//! once, so [`precedence`] keeps the cause and lists the rest under it. [`advice`] writes the
//! commands, and withholds any that could do harm, so that no rule can offer one by mistake. Rules
//! about agents see a [`subject`], and are the same for a worker, a coordinator and an agent in no
//! Run.
//!
//! Everything is a pure function of runs, sessions, snoozes and a time. The [`Setting`] notes each
//! threshold that has not passed yet, so the engine knows when to ask again.

mod advice;
mod agent_state;
mod context;
mod draft;
mod options;
mod precedence;
mod rules;
mod setting;
mod signs;
mod subject;
mod why;

pub(crate) use self::advice::release::Releases;
use self::context::RuleContext;
pub use self::options::Options;
pub(crate) use self::precedence::join_shared;
pub(crate) use self::setting::Setting;
use self::subject::{Seat, Subject};
use crate::data::{Finding, FindingKind, PlanLimit, Session, SourceInfo};
use crate::reconstruct::{Diagnosis, RunFacts};

pub(crate) fn diagnose(
    facts: &RunFacts<'_>,
    setting: &Setting<'_>,
    releases: &mut Releases,
) -> Diagnosis {
    let cx = RuleContext::new(facts, setting);
    // Switching a rule off silences it, but does not make a waiting agent a working one.
    let mut conditions = rules::apply_all(&cx);
    let states = agent_state::of_each_attempt(&cx, &conditions);
    let reasons = why::of_each_task(&cx, &conditions);
    conditions.retain(|finding| setting.options.applies(finding.kind));
    let mut findings = join_shared(precedence::resolve(&cx, conditions));
    let dormant = cx.is_dormant(findings.iter().any(Finding::blocks));
    for finding in &mut findings {
        finding.needs_person &= !dormant && !setting.orca.is_history;
        cx.put_in_order(&mut finding.commands);
    }
    setting.conclude(&mut findings);
    Diagnosis {
        findings,
        reasons,
        states,
        leftover_terminals: releases.update(&cx),
        dormant,
    }
}

/// The findings of a machine that no run has. `sessions` are those that no run answers for.
pub(crate) fn diagnose_machine<'a>(
    source: &SourceInfo,
    sessions: impl Iterator<Item = &'a Session>,
    limits: impl Iterator<Item = &'a PlanLimit>,
    setting: &Setting<'_>,
) -> Vec<Finding> {
    let alone = |session| Subject {
        setting,
        session,
        seat: Seat::Alone,
    };
    let mut findings: Vec<_> = sessions
        .flat_map(|session| rules::about_agent(&alone(session)))
        .collect();
    // A terminal can be left open for days after it was last used.
    findings.retain(|finding| {
        let quiet = setting.options.quiet_limits();
        let limit = if finding.kind == FindingKind::PermissionPrompt {
            quiet.blocked
        } else {
            quiet.idle
        };
        !setting.has_passed(limit, finding.occurrence.changed_at)
    });
    findings.extend(limits.filter_map(|limit| rules::plan_limit(setting, limit)));
    findings.extend(rules::machine_unreachable(source));
    findings.retain(|finding| setting.options.applies(finding.kind));
    let mut findings = join_shared(findings);
    setting.conclude(&mut findings);
    findings
}
