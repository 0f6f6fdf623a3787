//! Putting a run together at each level of detail.

use std::sync::Arc;

use chrono::TimeDelta;

use super::{RunFacts, RunRelations, StoredResult, agents, conversation, tasks};
use crate::data::{
    AgentState, Command, Finding, Observation, Outcome, Run, RunDetail, RunState, RunSummary,
    SharedList, Task, TaskStatus, TaskText, Usage, Wave,
};
use crate::orca::records::{DataFaults, RunRecords, fault};
use crate::system::text::{excerpt, prose_excerpt};

/// How long a run can pause and still be in one wave.
pub(crate) const WAVE_GAP: TimeDelta = TimeDelta::hours(6);

/// What the rules made of a run, which [`outline`] joins to its facts.
pub(crate) struct Diagnosis {
    /// The most pressing first.
    pub(crate) findings: Vec<Finding>,
    /// For each task, why it has not finished.
    pub(crate) reasons: Vec<Option<String>>,
    /// For each attempt, the state of its agent and the evidence for that.
    pub(crate) states: Vec<(AgentState, Option<Observation>)>,
    pub(crate) leftover_terminals: SharedList<Command>,
    pub(crate) dormant: bool,
}

pub(crate) fn label(records: &RunRecords) -> String {
    let objective = records
        .head
        .own_row()
        .map(|run| prose_excerpt(&run.objective, 200));
    objective
        .filter(|objective| !objective.is_empty())
        .or_else(|| Some(records.rows.tasks.first()?.title()))
        .unwrap_or_else(|| match records.head.kind {
            crate::data::RunKind::Unplaced => "Unplaced".to_owned(),
            _ => excerpt(&records.head.id, 200),
        })
}

/// A run's row in a list, before any finding is counted.
pub(crate) fn summary(records: &RunRecords, relations: &RunRelations, dormant: bool) -> RunSummary {
    let status_counts = records.status_counts.clone();
    let state = match status_counts.keys().find(|status| !status.is_finished()) {
        Some(_) => RunState::Open,
        None if status_counts.is_empty() => RunState::Empty,
        None => RunState::Finished,
    };
    let has_failures = status_counts.contains_key(&TaskStatus::Failed);
    let outcome = if has_failures {
        Outcome::Failed
    } else {
        Outcome::Succeeded
    };
    RunSummary {
        id: records.head.id.clone(),
        orca_id: records.head.orca_run.as_ref().map(|run| run.id.clone()),
        machine: None,
        archived: false,
        stale: false,
        is_remote: false,
        label: label(records),
        kind: records.head.kind,
        state,
        outcome: (state == RunState::Finished).then_some(outcome),
        dormant,
        parent: relations.parent.clone(),
        task_count: status_counts.values().sum(),
        status_counts,
        attention_count: 0,
        attention: None,
        started_at: records.times.first,
        last_activity_at: records.times.last_as_shown(dormant),
    }
}

pub(crate) fn outline(facts: &RunFacts<'_>, mut summary: RunSummary, diagnosis: Diagnosis) -> Run {
    let agents = agents::agents(facts, &diagnosis);
    let reasons = facts.tasks.iter().zip(diagnosis.reasons);
    let tasks: Vec<Task> = reasons
        .map(|(task, why)| tasks::task(facts, task, why))
        .collect();
    let pressing = diagnosis
        .findings
        .iter()
        .filter(|finding| finding.needs_person);
    summary.attention_count = pressing.clone().count();
    summary.attention = pressing.map(|finding| finding.severity).min();
    let coordinator_agent = facts.relations.evidence.coordinator.clone();
    let participations = facts
        .attempts
        .iter()
        .filter_map(|attempt| attempt.evidence)
        .chain(&coordinator_agent);
    Run {
        summary,
        usage: Usage::sum(participations.filter_map(|agent| agent.usage.as_ref())),
        coordinator_agent,
        coordinator: facts.coordinator(),
        coordinator_pane: facts
            .records
            .head
            .orca_run
            .as_ref()
            .and_then(|run| run.coordinator_pane_key.clone()),
        project: facts.project(),
        waves: waves(&tasks),
        positions: tasks.iter().map(|task| task.id.clone()).zip(0..).collect(),
        tasks,
        agents,
        findings: diagnosis.findings,
        leftover_terminals: diagnosis.leftover_terminals,
    }
}

/// `faults` are those that the snapshot's notices do not already name.
pub(crate) fn detail(facts: &RunFacts<'_>, run: Arc<Run>, faults: &DataFaults) -> RunDetail {
    let rows = &facts.records.rows;
    let results: Vec<_> = facts
        .tasks
        .iter()
        .map(|task| StoredResult::of(facts, task))
        .collect();
    let turns = conversation::turns(facts, &results);
    let texts = facts.tasks.iter().zip(results).map(|(task, recorded)| {
        let text = TaskText {
            spec: task.row.spec.clone(),
            result: task.row.result.clone(),
            report: recorded.map(|recorded| recorded.report),
        };
        (task.row.id.clone(), text)
    });
    let question_ids = facts
        .questions
        .iter()
        .map(|asked| asked.question.id.clone());
    RunDetail {
        run,
        objective: facts
            .records
            .head
            .own_row()
            .map(|run| run.objective.clone()),
        questions: Vec::from_iter(facts.questions.iter().map(|asked| asked.question.clone()))
            .into(),
        thread_positions: conversation::threads(&turns).into(),
        turns: Vec::from_iter(turns.into_iter().map(Arc::new)).into(),
        message_count: rows.messages.iter().map(|message| message.count()).sum(),
        notices: fault::notices(faults),
        as_of: None,
        texts: Arc::new(texts.collect()),
        question_positions: Arc::new(question_ids.zip(0..).collect()),
    }
}

/// A time that cannot be read never starts a wave.
fn waves(tasks: &[Task]) -> Vec<Wave> {
    let mut waves: Vec<Wave> = Vec::new();
    let mut previous = None;
    for task in tasks {
        let pause = task
            .created_at
            .zip(previous)
            .map(|(at, previous)| at - previous);
        let pause = pause.filter(|pause: &TimeDelta| *pause > WAVE_GAP);
        match waves.last_mut() {
            Some(wave) if pause.is_none() => wave.task_ids.push(task.id.clone()),
            _ => waves.push(Wave {
                number: waves.len() + 1,
                task_ids: vec![task.id.clone()],
                started_at: task.created_at,
                idle_seconds_before: pause.map(|pause| pause.num_seconds()),
            }),
        }
        previous = task.created_at.or(previous);
    }
    waves
}
