//! Saying why a run is stuck. Everything here is a pure function of a run's facts and the time.

mod advice;
mod agent_state;
mod context;
mod draft;
mod outside_runs;
mod precedence;
mod rules;
mod signs;
mod why;

use self::context::RuleContext;
pub(crate) use self::outside_runs::outside_runs;
use crate::data::Finding;
use crate::options::Options;
use crate::reconstruct::{Diagnosis, RunFacts};
use crate::time::Timestamp;

pub(crate) fn diagnose(facts: &RunFacts<'_>, options: &Options, now: Timestamp) -> Diagnosis {
    let cx = RuleContext::new(facts, options, now);
    // Switching a rule off silences it, but does not make a waiting agent a working one.
    let mut conditions = rules::apply_all(&cx);
    let states = agent_state::of_each_attempt(&cx, &conditions);
    let reasons = why::of_each_task(&cx, &conditions);
    conditions.retain(|finding| options.applies(finding.kind));

    let mut findings = rules::merge_shared_limits(precedence::resolve(&cx, conditions));
    let dormant = cx.is_dormant(findings.iter().any(Finding::blocks));
    for finding in &mut findings {
        finding.needs_person &= !dormant && !cx.surroundings.orca.is_history;
        cx.put_in_order(&mut finding.commands);
    }
    findings.sort_by_cached_key(Finding::rank);
    Diagnosis {
        findings,
        reasons,
        states,
        leftover_terminals: cx.attempts.iter().filter_map(|it| cx.release(it)).collect(),
        dormant,
        expires_at: cx.expires_at(),
    }
}
