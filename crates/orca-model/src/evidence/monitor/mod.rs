//! Keeping one machine's evidence up to date. Only the runs that a change touches are made again.

mod files;
mod unmanaged;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fmt;
use std::path::Path;
use std::sync::Arc;

use self::files::AgentFiles;
use super::agent_files::ModelTable;
use super::cli::CliAnswer;
use super::counter::UsageCounter;
use super::machine::{AgentEvidence, MachineEvidence, RunEvidence, SharedLimit};
use super::participant::{Participant, RunAgents};
use crate::data::{AgentKey, AgentStep, LiveContext, ModelSettings};
use crate::discovery::Environment;
use crate::id::RunId;
use crate::records::RunRecords;
use crate::time::Timestamp;

/// Watches the agents of one database. Tell it the runs that are loaded, and poll it.
pub(crate) struct Monitor {
    files: Option<AgentFiles>,
    cli: CliAnswer,
    runs: BTreeMap<RunId, RunAgents>,
    /// The runs that were added, changed or removed since the last poll.
    stale_runs: BTreeSet<RunId>,
    has_new_cli_answer: bool,
    limits: Vec<SharedLimit>,
    evidence: Arc<MachineEvidence>,
}

impl Monitor {
    /// Opens nothing yet. Agents' files are read only if there is an environment to find them in.
    pub(crate) fn new(
        orca_data: &Path,
        environment: Option<&Environment>,
        settings: HashMap<String, ModelSettings>,
    ) -> Self {
        Self {
            files: environment.map(|it| AgentFiles::new(it, orca_data, ModelTable { settings })),
            cli: CliAnswer::default(),
            runs: BTreeMap::new(),
            stale_runs: BTreeSet::new(),
            has_new_cli_answer: false,
            limits: Vec::new(),
            evidence: Arc::default(),
        }
    }

    /// Adds a run or replaces it. A change that touches no agent, such as a heartbeat, ends here.
    pub(crate) fn set_run(&mut self, records: &RunRecords) {
        let run = RunAgents::of(records);
        if self.runs.get(&run.id) != Some(&run) {
            self.stale_runs.insert(run.id.clone());
            self.runs.insert(run.id.clone(), run);
        }
    }

    /// Forgets the other runs.
    pub(crate) fn retain_runs(&mut self, keep: impl Fn(&RunId) -> bool) {
        let removed = self.runs.extract_if(.., |id, _| !keep(id));
        self.stale_runs.extend(removed.map(|(id, _)| id));
    }

    #[cfg(feature = "live-context")]
    pub(crate) fn set_cli(&mut self, answer: CliAnswer) {
        self.has_new_cli_answer |= answer != self.cli;
        self.cli = answer;
    }

    /// From now on, polls keep the totals up to date from another thread.
    pub(crate) fn count_in_background(&mut self) {
        if let Some(files) = &mut self.files {
            files.counts_in_background = true;
        }
    }

    /// Catches up, and says whether the evidence changed. It is cheap enough to call at any rate.
    pub(crate) fn poll(&mut self, now: Timestamp) -> bool {
        self.update(|files| files.poll(now, false))
    }

    /// A poll that leaves nothing for later, apart from counting.
    pub(crate) fn refresh(&mut self, now: Timestamp) -> bool {
        self.update(|files| files.poll(now, true))
    }

    /// A poll that also counts the tokens of every agent, which can take seconds.
    pub(crate) fn count_now(&mut self, now: Timestamp) -> bool {
        self.update(|files| [files.poll(now, true), files.count_now()].concat())
    }

    pub(crate) fn evidence(&self) -> &Arc<MachineEvidence> {
        &self.evidence
    }

    /// `None` if agents' files are not read.
    pub(crate) fn counter(&self) -> Option<UsageCounter> {
        Some(self.files.as_ref()?.counter.clone())
    }

    /// An agent's last steps, oldest first, if its transcript is being followed.
    pub(crate) fn steps(&self, key: &AgentKey, limit: usize) -> Option<Vec<AgentStep>> {
        self.files.as_ref()?.steps(key, limit)
    }

    /// The run that an agent is in.
    pub(crate) fn run_of(&self, key: &AgentKey) -> Option<&RunAgents> {
        (self.runs.values()).find(|run| run.participants.iter().any(|it| it.key == *key))
    }

    fn participants(&self) -> impl Iterator<Item = &Participant> {
        self.runs.values().flat_map(|run| &run.participants)
    }

    fn update(&mut self, read: impl FnOnce(&mut AgentFiles) -> Vec<AgentKey>) -> bool {
        let stale_runs = std::mem::take(&mut self.stale_runs);
        let mut changed = HashSet::new();
        if let Some(files) = &mut self.files {
            if !stale_runs.is_empty() {
                let participants = self.runs.values().flat_map(|run| &run.participants);
                files.set_participants(participants.cloned().collect());
            }
            changed.extend(read(files));
        }
        let problems = self
            .files
            .as_ref()
            .map(AgentFiles::problems)
            .unwrap_or_default();
        let mut is_all_stale = std::mem::take(&mut self.has_new_cli_answer);
        if !is_all_stale
            && stale_runs.is_empty()
            && changed.is_empty()
            && problems == self.evidence.problems
        {
            return false;
        }
        let limits = self.shared_limits();
        is_all_stale |= limits != self.limits;
        self.limits = limits;

        let runs = self.runs.iter().map(|(id, run)| {
            let is_stale = is_all_stale
                || stale_runs.contains(id)
                || run.participants.iter().any(|it| changed.contains(&it.key));
            let earlier = self.evidence.of_run(id);
            let fresh = is_stale.then(|| self.evidence_of_run(run));
            (
                id.clone(),
                fresh.filter(|it| *it != *earlier).map_or(earlier, Arc::new),
            )
        });
        let evidence = MachineEvidence {
            runs: runs
                .filter(|(_, it)| **it != RunEvidence::default())
                .collect(),
            live: LiveContext {
                status: self.cli.status,
                reason: self.cli.reason.clone(),
                unmanaged: self.unmanaged(),
                ..LiveContext::default()
            },
            limits: self.limits.clone(),
            problems,
        };
        let has_changed = evidence != *self.evidence;
        if has_changed {
            self.evidence = Arc::new(evidence);
        }
        has_changed
    }

    /// An agent is counted once, although it may be both a worker and a coordinator.
    fn shared_limits(&self) -> Vec<SharedLimit> {
        let settled = self.participants().filter(|it| it.end.is_some());
        let settled: HashSet<_> = settled.map(|it| &it.key).collect();
        let mut panes = HashSet::new();
        let agents = (self.files.iter().flat_map(AgentFiles::observed))
            .filter(|(key, _)| !settled.contains(key))
            .filter(|(_, it)| it.pane.as_ref().is_none_or(|pane| panes.insert(pane)))
            .filter_map(|(_, it)| Some((it.agent.as_deref(), it.activity.as_ref().ok()?)));
        SharedLimit::among(agents)
    }

    fn evidence_of_run(&self, run: &RunAgents) -> RunEvidence {
        let mut evidence = RunEvidence::default();
        for participant in &run.participants {
            let agent =
                Some(self.evidence_of(participant)).filter(|it| *it != AgentEvidence::default());
            match &participant.key {
                AgentKey::Attempt(id) => evidence.attempts.extend(agent.map(|it| (id.clone(), it))),
                _ => evidence.coordinator = agent,
            }
        }
        evidence
    }

    fn evidence_of(&self, participant: &Participant) -> AgentEvidence {
        let from_files = self.files.as_ref().map(|it| it.evidence(&participant.key));
        let mut evidence = from_files.unwrap_or_default();
        let pane = self
            .cli
            .agents
            .iter()
            .rfind(|pane| pane.serves(participant));
        evidence.live = pane.map(|pane| Box::new(pane.activity.clone()));
        evidence.has_moved_on = !participant.is_current()
            && (self.files.as_ref().zip(participant.pane_id()))
                .is_some_and(|(files, pane)| files.has_unmanaged_agent_in(&pane));
        evidence.limit = evidence.activity.as_ref().and_then(|activity| {
            let mut limits = self.limits.iter();
            limits
                .rfind(|it| it.covers(evidence.kind.as_deref(), activity))
                .cloned()
        });
        evidence
    }
}

impl fmt::Debug for Monitor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (f.debug_struct("Monitor").field("evidence", &self.evidence)).finish_non_exhaustive()
    }
}
