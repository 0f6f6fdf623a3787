//! Following agents' files: their activity at every poll, and their tokens now and then.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use crate::data::{AgentKey, AgentStep, Usage};
use crate::discovery::Environment;
use crate::evidence::agent_files::{ActivityReader, ModelTable, Observed, Scope, Totals};
use crate::evidence::counter::UsageCounter;
use crate::evidence::machine::AgentEvidence;
use crate::evidence::participant::{PaneId, Participant};
use crate::time::Timestamp;

/// Orca writes the hook file at most this often.
const POLL_INTERVAL: Duration = Duration::from_millis(250);

/// Counting in the background may take one part in this many of the time.
const COUNT_SHARE: u32 = 200;
const SHORTEST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(20);

pub(super) struct AgentFiles {
    activity: ActivityReader,
    pub(super) counter: UsageCounter,
    models: Arc<ModelTable>,
    participants: Vec<Participant>,
    polled_at: Option<Instant>,
    count: Count,
    pub(super) counts_in_background: bool,
    running_count: Option<JoinHandle<Count>>,
    /// Whether a transcript has changed since the last count began.
    has_uncounted_lines: bool,
    next_count: Instant,
}

/// The result of counting.
#[derive(Default)]
struct Count {
    totals: Totals,
    /// The agents that were asked about, whether or not they had used anything.
    agents: HashSet<AgentKey>,
    took: Duration,
}

impl AgentFiles {
    pub(super) fn new(environment: &Environment, orca_data: &Path, models: ModelTable) -> Self {
        let models = Arc::new(models);
        Self {
            activity: ActivityReader::new(environment, orca_data),
            counter: UsageCounter::new(environment, orca_data, Arc::clone(&models)),
            models,
            participants: Vec::new(),
            polled_at: None,
            count: Count::default(),
            counts_in_background: false,
            running_count: None,
            has_uncounted_lines: true,
            next_count: Instant::now(),
        }
    }

    pub(super) fn set_participants(&mut self, participants: Vec<Participant>) {
        self.activity.set_participants(participants.clone());
        // A run that has just been opened should not wait for the pause to end.
        if (participants.iter()).any(|it| it.end.is_some() && !self.count.agents.contains(&it.key))
        {
            self.next_count = Instant::now();
        }
        self.participants = participants;
        (self.polled_at, self.has_uncounted_lines) = (None, true);
    }

    /// Returns the agents of which something else is now known. Unless it is `thorough`, it does
    /// nothing so soon after the last poll that nothing can be new.
    pub(super) fn poll(&mut self, now: Timestamp, thorough: bool) -> Vec<AgentKey> {
        let mut changed = match self.polled_at {
            _ if thorough => self.activity.refresh(now),
            Some(at) if at.elapsed() < POLL_INTERVAL => return Vec::new(),
            _ => self.activity.poll(now),
        };
        self.polled_at = Some(Instant::now());
        self.has_uncounted_lines |= !changed.is_empty();
        if let Some(thread) = self.running_count.take_if(|it| it.is_finished()) {
            changed.extend(thread.join().map(|it| self.accept(it)).unwrap_or_default());
        }
        let is_due = self.has_uncounted_lines && self.next_count <= Instant::now();
        if is_due && self.counts_in_background && self.running_count.is_none() {
            self.running_count = Some(thread::spawn(self.start_count()));
        }
        changed
    }

    /// Counts on this thread, and returns the agents whose figures changed.
    pub(super) fn count_now(&mut self) -> Vec<AgentKey> {
        // Its result would be older than this one.
        self.running_count = None;
        let count = self.start_count()();
        self.accept(count)
    }

    fn start_count(&mut self) -> impl FnOnce() -> Count + use<> {
        self.has_uncounted_lines = false;
        let (counter, participants) = (self.counter.clone(), self.participants.clone());
        let keys = participants.iter().map(|it| &it.key);
        let agents = keys.chain(self.observed().keys()).cloned().collect();
        move || {
            let started = Instant::now();
            let totals = counter.count(&participants, Scope::OpenSessions, None, &|_, _| {});
            let took = started.elapsed();
            Count {
                totals,
                agents,
                took,
            }
        }
    }

    fn accept(&mut self, count: Count) -> Vec<AgentKey> {
        let earlier = std::mem::replace(&mut self.count, count);
        let pause = (self.count.took * COUNT_SHARE).clamp(SHORTEST_PAUSE, LONGEST_PAUSE);
        let is_behind = (self.participants.iter())
            .any(|it| it.end.is_some() && !self.count.agents.contains(&it.key));
        self.next_count = Instant::now() + if is_behind { Duration::ZERO } else { pause };
        let has_changed = |key: &&AgentKey| {
            !earlier.agents.contains(key)
                || earlier.totals.accounts.get(key) != self.count.totals.accounts.get(key)
        };
        self.count
            .agents
            .iter()
            .filter(has_changed)
            .cloned()
            .collect()
    }

    pub(super) fn observed(&self) -> &BTreeMap<AgentKey, Observed> {
        self.activity.observed()
    }

    pub(super) fn has_unmanaged_agent_in(&self, pane: &PaneId) -> bool {
        let mut unmanaged = self.observed().range(AgentKey::Unmanaged(String::new())..);
        unmanaged.any(|(_, it)| it.pane.as_ref() == Some(pane))
    }

    pub(super) fn steps(&self, key: &AgentKey, limit: usize) -> Option<Vec<AgentStep>> {
        self.activity.steps(key, limit)
    }

    pub(super) fn problems(&self) -> Vec<String> {
        let of_hook_file = self.activity.problem().map(str::to_owned);
        of_hook_file
            .into_iter()
            .chain(self.count.totals.problems.clone())
            .collect()
    }

    /// Joins an agent's activity to its figures.
    pub(super) fn evidence(&self, key: &AgentKey) -> AgentEvidence {
        let (observed, counted) = (
            self.observed().get(key),
            self.count.totals.accounts.get(key),
        );
        let mut usage = counted.map(|it| it.usage());
        // The end of the transcript is newer than the last count.
        if let Some(context) = observed.map(|it| &it.context)
            && (context.tokens.is_some() || usage.is_some() && context.model.is_some())
        {
            context.write_into(usage.get_or_insert_with(|| Usage {
                pending: !self.count.agents.contains(key),
                ..Usage::default()
            }));
        }
        usage.iter_mut().for_each(|it| self.models.apply_window(it));
        let worktree =
            (observed.and_then(|it| it.worktree.as_ref())).or_else(|| counted?.worktree.as_ref());
        AgentEvidence {
            activity: observed.and_then(|it| it.activity.clone().ok()),
            no_activity_reason: observed
                .and_then(|it| Some(it.activity.as_ref().err()?.to_string())),
            usage,
            kind: (observed.and_then(|it| it.agent.clone()))
                .or_else(|| Some(counted?.agent.to_owned())),
            project: worktree.and_then(|it| it.project.clone()),
            ..AgentEvidence::default()
        }
    }
}
