//! Counting tokens, which can take seconds and so is done without the monitor being locked.

use std::collections::HashSet;
use std::fmt;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use chrono::Local;

use super::agent_files::{Counted, ModelTable, Progress, Scope, Totals, UsageReader};
use super::participant::{Participant, RunAgents};
use super::run_usage::{AgentUsage, ForeignAgent, RunUsage, UsageEntries};
use crate::data::{AgentKey, AgentStep};
use crate::discovery::Environment;
use crate::time::Timestamp;

/// Clones share what has been read, so a second count reads only what was added.
#[derive(Clone)]
pub(crate) struct UsageCounter {
    reader: Arc<Mutex<UsageReader>>,
    models: Arc<ModelTable>,
}

impl UsageCounter {
    pub(super) fn new(
        environment: &Environment,
        orca_data: &Path,
        models: Arc<ModelTable>,
    ) -> Self {
        let mut reader = UsageReader::new(environment, orca_data);
        reader.models.clone_from(&models);
        Self {
            reader: Arc::new(Mutex::new(reader)),
            models,
        }
    }

    /// The figures of each run, in order, for its archive.
    pub(crate) fn of_runs(&self, runs: &[RunAgents]) -> Vec<RunUsage> {
        let mut totals = self.count(&participants(runs), Scope::Participants, None, &|_, _| {});
        runs.iter().map(|run| self.take(run, &mut totals)).collect()
    }

    /// The entries of `runs`, of `foreign` and, if `with_other_sessions`, of every other session in every home.
    /// `progress` is given the bytes read and the bytes to read.
    pub(crate) fn entries(
        &self,
        runs: &[RunAgents],
        foreign: &[ForeignAgent],
        with_other_sessions: bool,
        since: Option<Timestamp>,
        progress: &(dyn Fn(u64, u64) + Sync),
    ) -> UsageEntries {
        let scope = if with_other_sessions {
            Scope::Everything
        } else {
            Scope::Participants
        };
        let mut all = participants(runs);
        let own: HashSet<_> = all.iter().map(|it| it.key.clone()).collect();
        all.extend(
            foreign
                .iter()
                .filter(|it| !own.contains(&it.key))
                .map(|it| Participant {
                    end: it.end,
                    ..Participant::new(it.key.clone(), it.begin)
                }),
        );
        let mut totals = self.count(&all, scope, since, progress);
        let mut entries: Vec<_> = (runs.iter())
            .flat_map(|run| self.take(run, &mut totals).entries(run))
            .collect();
        for (key, counted) in totals.accounts {
            entries.extend(self.figures(counted).entries(&key));
        }
        UsageEntries {
            entries,
            problems: totals.problems,
        }
    }

    /// The last steps of one of `run`'s agents that is no longer followed.
    pub(crate) fn past_steps(
        &self,
        run: &RunAgents,
        key: &AgentKey,
        limit: usize,
    ) -> Option<Vec<AgentStep>> {
        let participant = run.participants.iter().find(|it| it.key == *key)?;
        let totals = self.count(
            std::slice::from_ref(participant),
            Scope::Participants,
            None,
            &|_, _| {},
        );
        totals.accounts.get(key)?.steps(limit)
    }

    pub(super) fn count(
        &self,
        participants: &[Participant],
        scope: Scope,
        since: Option<Timestamp>,
        progress: &(dyn Fn(u64, u64) + Sync),
    ) -> Totals {
        let report = |it: Progress| progress(it.read_bytes, it.total_bytes);
        let mut reader = self.reader.lock().unwrap_or_else(PoisonError::into_inner);
        reader.read(participants, scope, since, &Local, &report)
    }

    fn take(&self, run: &RunAgents, totals: &mut Totals) -> RunUsage {
        let mut usage = RunUsage::default();
        for Participant { key, .. } in &run.participants {
            match (key, totals.accounts.remove(key).map(|it| self.figures(it))) {
                (AgentKey::Attempt(id), figures) => {
                    usage.attempts.extend(figures.map(|it| (id.clone(), it)))
                }
                (_, figures) => usage.coordinator = figures,
            }
        }
        usage
    }

    fn figures(&self, counted: Counted) -> AgentUsage {
        let mut total = counted.usage();
        self.models.apply_window(&mut total);
        AgentUsage {
            total,
            days: counted.days,
            project: counted.worktree.and_then(|it| it.project),
        }
    }
}

impl fmt::Debug for UsageCounter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("UsageCounter").finish_non_exhaustive()
    }
}

fn participants(runs: &[RunAgents]) -> Vec<Participant> {
    runs.iter()
        .flat_map(|run| &run.participants)
        .cloned()
        .collect()
}
