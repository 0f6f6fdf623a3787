//! Saying why a run is stuck. Everything here is a pure function of a run's story and the time.

mod agent_state;
mod case;
mod command;
mod draft;
mod precedence;
mod rules;
mod why;

use self::case::Case;
use crate::reconstruct::Story;
use crate::{AgentState, Command, Finding, Observation, Options, Timestamp, WorkerState};

pub(crate) struct Diagnosis {
    /// The most pressing first.
    pub(crate) findings: Vec<Finding>,
    /// For each task, why it has not finished.
    pub(crate) reasons: Vec<Option<String>>,
    /// For each attempt, the state of its agent and the evidence for that.
    pub(crate) states: Vec<(AgentState, Option<Observation>)>,
    pub(crate) leftover_terminals: Vec<Command>,
    /// When the passing of time alone can next change any of this.
    pub(crate) expires_at: Option<Timestamp>,
}

pub(crate) fn diagnose(
    story: &Story<'_>,
    options: &Options,
    now: Timestamp,
    dormant: bool,
) -> Diagnosis {
    let case = Case::new(story, options, now);
    // Switching a rule off silences it, but does not make a waiting agent a working one.
    let mut conditions = rules::apply_all(&case);
    let states = agent_state::of_each_attempt(&case, &conditions);
    let reasons = why::of_each_task(&case, &conditions);
    conditions.retain(|finding| options.applies(finding.kind));

    let mut findings = precedence::resolve(conditions);
    for finding in &mut findings {
        finding.needs_person &= !dormant;
        finding.commands.sort_by_key(|command| command.purpose);
    }
    findings.sort_by_key(Finding::rank);
    Diagnosis {
        findings,
        reasons,
        states,
        leftover_terminals: leftover_terminals(&case),
        expires_at: case.expires_at(),
    }
}

/// These block nothing, so they are counted rather than raised.
fn leftover_terminals(case: &Case<'_>) -> Vec<Command> {
    let leftover = case.attempts.iter().filter(|attempt| {
        let has_ended = matches!(
            attempt.worker_state(),
            Some(WorkerState::Succeeded | WorkerState::Failed)
        );
        let terminal = attempt
            .terminal
            .filter(|terminal| terminal.owner_dispatch_id == attempt.row.id);
        has_ended
            && terminal.is_some_and(|it| {
                it.ownership_state == "owned" && it.release_state == "not_requested"
            })
    });
    let release = |attempt| {
        let note = format!("Closes the terminal that {} left open.", case.who(attempt));
        case.on_worker("worker-release", attempt).fix(note)
    };
    leftover.map(release).collect()
}
