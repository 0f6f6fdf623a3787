//! Counted tokens in the forms that are stored and sent: by agent for an archive, and flat for sums.

use std::collections::BTreeMap;

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};

use super::participant::RunAgents;
use crate::data::{AgentKey, Usage};
use crate::id::{AttemptId, RunId, TaskId};
use crate::time::Timestamp;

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
    /// The machine of its run, or else the one that it ran on.
    #[serde(skip)]
    pub(crate) machine: Option<String>,
    /// Its task and that task's title.
    pub(crate) task: Option<(TaskId, String)>,
    pub(crate) project: Option<String>,
    pub(crate) day: NaiveDate,
    pub(crate) model: String,
    /// Whether it comes from an archive, where nothing finer than a day can be selected.
    pub(crate) is_archived: bool,
    pub(crate) usage: Usage,
}

/// An agent of a run that another source keeps. Knowing when it worked lets a machine tell its
/// tokens from those of agents in no run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct ForeignAgent {
    pub(super) key: AgentKey,
    pub(super) begin: Timestamp,
    pub(super) end: Option<Timestamp>,
}

impl UsageEntries {
    /// Joins what several sources counted. Two databases can share a home, and an archive can have
    /// what a transcript still has, so each agent is taken from the source with most of its tokens.
    /// `runs` gives the run and task of an agent that its source did not know.
    pub(crate) fn merged(parts: Vec<Self>, runs: &[RunAgents], is_from_a_time: bool) -> Self {
        let (mut best, mut problems) = (BTreeMap::new(), Vec::new());
        for part in parts {
            let mut by_agent = BTreeMap::<_, Vec<_>>::new();
            for entry in part.entries {
                by_agent.entry(entry.agent.clone()).or_default().push(entry);
            }
            for (agent, entries) in by_agent {
                let rank = |entries: &Vec<UsageEntry>| {
                    let tokens = entries.iter().map(|it| it.usage.tokens());
                    // An archive cannot be cut within a day.
                    let is_exact = is_from_a_time && entries.iter().all(|it| !it.is_archived);
                    (is_exact, tokens.fold(0, u64::saturating_add))
                };
                if best
                    .get(&agent)
                    .is_none_or(|known| rank(known) < rank(&entries))
                {
                    best.insert(agent, entries);
                }
            }
            problems.extend(part.problems);
        }
        // The first run to name an agent is written last.
        for run in runs.iter().rev() {
            for participant in run.participants.iter().filter(|it| !it.is_hosted()) {
                for entry in best.get_mut(&participant.key).into_iter().flatten() {
                    entry.run_id = Some(run.id.clone());
                    entry.machine = run.id.machine().map(str::to_owned);
                    entry.task.clone_from(&participant.task);
                }
            }
        }
        problems.sort();
        problems.dedup();
        Self {
            entries: best.into_values().flatten().collect(),
            problems,
        }
    }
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
            machine: None,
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
