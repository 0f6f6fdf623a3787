//! What agents used and did, in the forms that are stored and sent: by agent for an archive, and
//! flat for sums.

use std::collections::BTreeMap;
use std::sync::Arc;

use chrono::{NaiveDate, NaiveDateTime};
use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use super::archived_state::ArchivedState;
use super::evidence::RunEvidence;
use super::participant::{Participant, ParticipantId, RunAgents};
use crate::agents::Account;
use crate::data::{AttemptId, Participation, RunId, SessionId, TaskId, Timestamp, Usage, Work};

type Days = BTreeMap<NaiveDate, BTreeMap<String, Usage>>;

/// What was known of a run's agents when it was exported. It holds no text from a transcript.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub(crate) struct RunUsage {
    /// Whether what its agents were doing was looked at. Without that, none is taken to be at work.
    pub(crate) has_states: bool,
    pub(crate) coordinator: Option<AgentUsage>,
    pub(crate) attempts: BTreeMap<AttemptId, AgentUsage>,
}

/// What one attempt or coordinator used.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub(crate) struct AgentUsage {
    /// The sum, with the context as of the last response.
    pub(crate) total: Usage,
    /// The part of each model on each day, in the time zone of the machine that counted.
    pub(crate) days: Days,
    /// The project that its session was started in.
    pub(crate) project: Option<String>,
    /// The part of each session. What is left of `days` was counted before sessions were told apart.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) sessions: BTreeMap<SessionId, SessionUsage>,
    /// What it was doing at the export, if its work was not over.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) state: Option<ArchivedState>,
}

/// What one session used and did for an attempt or a coordinator.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub(crate) struct SessionUsage {
    pub(crate) days: Days,
    pub(crate) work: Work,
    /// The time of its last response.
    pub(crate) last_at: Option<Timestamp>,
}

/// What sums are made from.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct UsageEntries {
    pub(crate) entries: Vec<UsageEntry>,
    /// A sentence for each thing that could not be counted.
    pub(crate) problems: Vec<String>,
    /// The kinds of agent that were at work, and whose tokens cannot be counted.
    pub(crate) uncounted_kinds: Vec<String>,
    pub(crate) prices_as_of: Option<NaiveDate>,
}

/// What one session used of one model in one period, for one participant or for none.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct UsageEntry {
    /// An older archive does not name it.
    pub(crate) session: Option<SessionId>,
    pub(crate) session_title: Option<String>,
    pub(crate) agent: Option<ParticipantId>,
    pub(crate) run_id: Option<RunId>,
    /// The machine of its run, or else the one that it ran on.
    #[serde(skip)]
    pub(crate) machine: Option<String>,
    /// Its task and that task's title.
    pub(crate) task: Option<(TaskId, String)>,
    pub(crate) has_failed: bool,
    pub(crate) project: Option<String>,
    /// The local day, or hour.
    pub(crate) period: NaiveDateTime,
    pub(crate) model: String,
    /// Whether it comes from an archive, where nothing finer than a day can be selected.
    pub(crate) is_archived: bool,
    pub(crate) usage: Usage,
}

impl UsageEntry {
    /// Makes it part of a participant's work.
    pub(crate) fn assign(&mut self, participant: &Participant) {
        self.agent = Some(participant.key.clone());
        self.run_id.clone_from(&participant.run);
        let task = participant.task.as_ref();
        self.task = task.map(|task| (task.id.clone(), task.title()));
        self.has_failed = participant.has_failed;
        self.project = participant.project.clone().or(self.project.take());
    }
}

impl UsageEntries {
    /// Joins what several sources counted. Two databases can share a home, and an archive can have
    /// what a transcript still has, so each session's work for an agent is taken from the source
    /// with most of its tokens. `runs` gives the run and task of an agent that its source did not
    /// know.
    pub(crate) fn merged(mut parts: Vec<Self>, runs: &[RunAgents], is_from_a_time: bool) -> Self {
        let mut merged = Self::default();
        for part in &mut parts {
            merged.problems.append(&mut part.problems);
            merged.uncounted_kinds.append(&mut part.uncounted_kinds);
            merged.prices_as_of = merged.prices_as_of.or(part.prices_as_of);
        }
        for list in [&mut merged.problems, &mut merged.uncounted_kinds] {
            list.sort();
            list.dedup();
        }
        merged.entries = match &mut parts[..] {
            [only] => std::mem::take(&mut only.entries),
            _ => without_doubles(parts, is_from_a_time),
        };

        // The first run to name an agent is written last.
        let participants = runs
            .iter()
            .rev()
            .flat_map(|run| run.participants.iter().map(move |one| (run, one)));
        let in_runs = participants.filter(|(_, participant)| !participant.is_hosted());
        let known: HashMap<_, _> = in_runs.map(|(run, one)| (&one.key, (run, one))).collect();
        for entry in &mut merged.entries {
            if let Some((run, participant)) = entry.agent.as_ref().and_then(|key| known.get(key)) {
                entry.assign(participant);
                entry.run_id = Some(run.id.clone());
                entry.machine = run.id.machine().map(str::to_owned);
            }
        }
        merged
    }
}

fn without_doubles(parts: Vec<UsageEntries>, is_from_a_time: bool) -> Vec<UsageEntry> {
    let all = parts.iter().flat_map(|part| &part.entries);
    let unnamed = all.filter(|entry| entry.session.is_none());
    let undivided: HashSet<_> = unnamed.map(|entry| entry.agent.clone()).collect();
    let rank = |entries: &Vec<UsageEntry>| {
        let tokens = entries.iter().map(|entry| entry.usage.tokens());
        // An archive cannot be cut within a day.
        let is_exact = is_from_a_time && entries.iter().all(|entry| !entry.is_archived);
        (is_exact, tokens.fold(0, u64::saturating_add))
    };

    let mut best = BTreeMap::new();
    for part in parts {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for entry in part.entries {
            let session = entry
                .session
                .clone()
                .filter(|_| !undivided.contains(&entry.agent));
            groups
                .entry((entry.agent.clone(), session))
                .or_default()
                .push(entry);
        }
        for (key, entries) in groups {
            if best
                .get(&key)
                .is_none_or(|known| rank(known) < rank(&entries))
            {
                best.insert(key, entries);
            }
        }
    }
    best.into_values().flatten().collect()
}

impl RunUsage {
    pub(crate) fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub(crate) fn of(&self, key: &ParticipantId) -> Option<&AgentUsage> {
        match key {
            ParticipantId::Attempt(id) => self.attempts.get(id),
            ParticipantId::Coordinator(_) => self.coordinator.as_ref(),
        }
    }

    pub(crate) fn entry(&mut self, key: &ParticipantId) -> &mut AgentUsage {
        match key {
            ParticipantId::Attempt(id) => self.attempts.entry(id.clone()).or_default(),
            ParticipantId::Coordinator(_) => self.coordinator.get_or_insert_default(),
        }
    }

    /// Keeps every figure that either has, and only the states of `newer`.
    pub(crate) fn merge(&mut self, newer: Self) {
        for agent in self.attempts.values_mut().chain(&mut self.coordinator) {
            agent.state = None;
        }
        self.has_states = newer.has_states;
        if let Some(usage) = newer.coordinator {
            self.coordinator.get_or_insert_default().merge(usage);
        }
        for (id, usage) in newer.attempts {
            self.attempts.entry(id).or_default().merge(usage);
        }
    }

    /// The entries of an archive's figures, given the run that they are of.
    pub(crate) fn entries(&self, run: &RunAgents) -> Vec<UsageEntry> {
        let mut entries = Vec::new();
        for participant in &run.participants {
            let first = entries.len();
            entries.extend(
                self.of(&participant.key)
                    .into_iter()
                    .flat_map(AgentUsage::entries),
            );
            entries[first..]
                .iter_mut()
                .for_each(|entry| entry.assign(participant));
        }
        entries
    }

    /// What the rules and the screens are to know of the run's agents.
    pub(crate) fn evidence(&self, machine: Option<&str>) -> RunEvidence {
        let of = |agent: &AgentUsage| Arc::new(agent.evidence(machine));
        let mut evidence = RunEvidence {
            coordinator: self.coordinator.as_ref().map(of),
            ..RunEvidence::default()
        };
        for (id, agent) in &self.attempts {
            evidence.attempts.insert(id.clone(), of(agent));
        }
        evidence
    }
}

impl AgentUsage {
    /// Adds what one of its sessions was counted to have used.
    pub(crate) fn add(&mut self, session: &str, account: &Account) {
        let last_at = account.times.map(|(_, last)| last);
        if self.sessions.values().all(|known| known.last_at <= last_at) {
            let compactions = self.total.compactions;
            self.total = Usage {
                compactions,
                ..account.context.clone()
            };
        }
        self.total.compactions += account.context.compactions;

        let own = self.sessions.entry(session.into()).or_default();
        own.last_at = own.last_at.max(last_at);
        own.work.add(&account.work);
        for ((period, model), usage) in &account.periods {
            let day = own.days.entry(period.date()).or_default();
            day.entry(model.clone()).or_default().add(usage);
        }
        self.sum_up();
    }

    /// Agents delete old transcripts, so of each session the larger count is kept.
    fn merge(&mut self, newer: Self) {
        let calls = |days: &Days| {
            days.values()
                .flat_map(BTreeMap::values)
                .map(|usage| usage.calls)
                .fold(0, u64::saturating_add)
        };
        let last_at = |agent: &Self| {
            agent
                .sessions
                .values()
                .filter_map(|session| session.last_at)
                .max()
        };
        let compactions = self.total.compactions.max(newer.total.compactions);
        if last_at(&newer) >= last_at(self) && newer.total.calls > 0 {
            self.total = newer.total;
        }
        self.total.compactions = compactions;
        self.project = newer.project.or(self.project.take());
        self.state = newer.state;
        for (id, session) in newer.sessions {
            if self
                .sessions
                .get(&id)
                .is_none_or(|known| calls(&known.days) <= calls(&session.days))
            {
                self.sessions.insert(id, session);
            }
        }
        keep_larger(&mut self.days, newer.days);
        self.sum_up();
    }

    fn days_of_sessions(&self) -> Days {
        let mut days = Days::new();
        for (day, models) in self.sessions.values().flat_map(|session| &session.days) {
            for (model, usage) in models {
                days.entry(*day)
                    .or_default()
                    .entry(model.clone())
                    .or_default()
                    .add(usage);
            }
        }
        days
    }

    fn sum_up(&mut self) {
        let of_sessions = self.days_of_sessions();
        keep_larger(&mut self.days, of_sessions);
        self.total = self.total.context_only();
        for usage in self.days.values().flat_map(BTreeMap::values) {
            self.total.add(usage);
        }
    }

    fn last_session(&self) -> Option<&SessionId> {
        let sessions = self.sessions.iter();
        sessions
            .max_by_key(|(_, session)| session.last_at)
            .map(|(id, _)| id)
    }

    /// Compactions are not dated, and go with the first.
    fn entries(&self) -> Vec<UsageEntry> {
        let is_divided = self.days_of_sessions() == self.days;
        let divided = self
            .sessions
            .iter()
            .filter(|_| is_divided)
            .map(|(id, session)| (Some(id), &session.days));
        let mut entries = Vec::new();
        for (session, days) in divided.chain((!is_divided).then_some((None, &self.days))) {
            for (day, (model, usage)) in days
                .iter()
                .flat_map(|(day, models)| models.iter().map(move |model| (day, model)))
            {
                entries.push(UsageEntry {
                    session: session.cloned(),
                    project: self.project.clone(),
                    period: (*day).into(),
                    model: model.clone(),
                    is_archived: true,
                    usage: usage.clone(),
                    ..UsageEntry::default()
                });
            }
        }
        if let Some(first) = entries.first_mut() {
            first.usage.compactions = self.total.compactions;
        }
        entries
    }

    pub(crate) fn evidence(&self, machine: Option<&str>) -> Participation {
        let usage = Some(self.total.clone()).filter(|total| *total != Usage::default());
        let session = self
            .state
            .as_ref()
            .map(|state| state.session(usage.clone(), self.project.clone(), machine));
        let mut work_by_session = BTreeMap::new();
        for (id, session) in &self.sessions {
            if !session.work.is_empty() {
                work_by_session.insert(id.clone(), session.work.clone());
            }
        }
        Participation {
            session_id: self.last_session().cloned(),
            is_present: session.is_some(),
            kind: session.as_ref().map(|session| session.kind.clone()),
            session: session.map(Arc::new),
            project: self.project.clone(),
            usage,
            work_by_session,
            ..Participation::default()
        }
    }
}

fn keep_larger(days: &mut Days, other: Days) {
    for (day, models) in other {
        for (model, usage) in models {
            let known = days.entry(day).or_default().entry(model).or_default();
            if known.calls <= usage.calls {
                *known = usage;
            }
        }
    }
}
