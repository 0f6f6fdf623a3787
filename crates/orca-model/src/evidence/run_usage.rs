//! Counted tokens in the forms that are stored and sent: by agent for an archive, and flat for sums.

use std::collections::BTreeMap;

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};

use super::participant::RunAgents;
use crate::data::{AgentKey, Usage};
use crate::id::{AttemptId, RunId, TaskId};

/// What a run's agents had used when it was exported. It holds no text from a transcript.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub(crate) struct RunUsage {
    pub(crate) coordinator: Option<AgentUsage>,
    pub(crate) attempts: BTreeMap<AttemptId, AgentUsage>,
}

/// What one attempt, coordinator or session used.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub(crate) struct AgentUsage {
    /// The sum, with the context as of the last response.
    pub(crate) total: Usage,
    /// The part of each model on each day, in the time zone of the machine that counted.
    pub(crate) days: BTreeMap<NaiveDate, BTreeMap<String, Usage>>,
    /// The project that its session was started in.
    pub(crate) project: Option<String>,
}

/// What sums are made from.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct UsageEntries {
    pub(crate) entries: Vec<UsageEntry>,
    /// A sentence for each file that could not be read in full.
    pub(crate) problems: Vec<String>,
}

/// What one agent used of one model on one day.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct UsageEntry {
    pub(crate) agent: AgentKey,
    pub(crate) run_id: Option<RunId>,
    /// Its task and that task's title.
    pub(crate) task: Option<(TaskId, String)>,
    pub(crate) project: Option<String>,
    pub(crate) day: NaiveDate,
    pub(crate) model: String,
    /// Whether it comes from an archive, where nothing finer than a day can be selected.
    pub(crate) is_archived: bool,
    pub(crate) usage: Usage,
}

impl RunUsage {
    pub(crate) fn is_empty(&self) -> bool {
        self.coordinator.is_none() && self.attempts.is_empty()
    }

    /// Takes each agent's figures from `newer`, unless that has fewer: agents delete old transcripts.
    pub(crate) fn merge(&mut self, newer: Self) {
        let calls = |usage: Option<&AgentUsage>| usage.map(|it| it.total.calls);
        if calls(newer.coordinator.as_ref()) >= calls(self.coordinator.as_ref()) {
            self.coordinator = newer.coordinator;
        }
        for (id, usage) in newer.attempts {
            if Some(usage.total.calls) >= calls(self.attempts.get(&id)) {
                self.attempts.insert(id, usage);
            }
        }
    }

    /// The entries of an archive's figures, given the run that they are of.
    pub(crate) fn archived_entries(&self, run: &RunAgents) -> Vec<UsageEntry> {
        let mut entries = self.entries(run);
        entries.iter_mut().for_each(|it| it.is_archived = true);
        entries
    }

    pub(super) fn entries(&self, run: &RunAgents) -> Vec<UsageEntry> {
        let of_each = run.participants.iter().filter_map(|participant| {
            let usage = match &participant.key {
                AgentKey::Attempt(id) => self.attempts.get(id),
                _ => self.coordinator.as_ref(),
            };
            let entries = usage?.entries(&participant.key).map(|entry| UsageEntry {
                run_id: (!participant.is_hosted()).then(|| run.id.clone()),
                task: participant.task.clone(),
                project: participant.project.clone().or(entry.project),
                ..entry
            });
            Some(entries)
        });
        of_each.flatten().collect()
    }
}

impl AgentUsage {
    /// Its entries, as if it were in no run. Compactions are not dated, and go with the first.
    pub(super) fn entries(&self, agent: &AgentKey) -> impl Iterator<Item = UsageEntry> {
        let parts = (self.days.iter()).flat_map(|(day, it)| it.iter().map(move |it| (day, it)));
        let mut compactions = self.total.compactions;
        parts.map(move |(&day, (model, usage))| UsageEntry {
            agent: agent.clone(),
            run_id: None,
            task: None,
            project: self.project.clone(),
            day,
            model: model.clone(),
            is_archived: false,
            usage: Usage {
                compactions: std::mem::take(&mut compactions),
                ..usage.clone()
            },
        })
    }
}
