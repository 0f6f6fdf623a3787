//! Keeping every agent's activity up to date, at a cost that follows what changed.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use chrono::TimeDelta;

use super::claude_status::StatusFiles;
use super::file::Stamp;
use super::format::key_of;
use super::homes::{Homes, TranscriptPath};
use super::hook_file::{Entry, HookFile, HookState};
use super::models::Context;
use super::panes::{PaneMatch, PaneMatches};
use super::scan::Scan;
use super::search::Search;
use super::state::Observations;
use super::steps;
use super::tail::{Latest, Tail};
use crate::data::AgentKey;
use crate::data::{Activity, AgentStep, Host, Worktree};
use crate::discovery::Environment;
use crate::evidence::participant::{PaneId, Participant};
use crate::time::{self, Timestamp};

/// How often folders are listed, processes looked up, and the passing of time considered.
const SWEEP_INTERVAL: Duration = Duration::from_secs(1);

/// How many of one agent's subagents are followed for signs of life.
const MAX_SUBAGENT_FILES: usize = 4;

/// How far into a transcript its first dated line is looked for.
const MAX_START_BYTES: u64 = 1 << 20;

/// An agent whose state changes this long after its work was settled has been given something else.
const WIND_DOWN: TimeDelta = TimeDelta::minutes(1);

/// An entry outlives an agent that was killed while Orca was not running.
const STALE_AFTER: TimeDelta = TimeDelta::hours(6);

/// Follows the hook file and the ends of the transcripts that are in use.
pub(crate) struct ActivityReader {
    homes: Homes,
    hooks: HookFile,
    statuses: StatusFiles,
    search: Search,
    participants: Vec<Participant>,
    /// Whether `agents` has to be worked out again.
    is_stale: bool,
    swept_at: Option<Instant>,
    agents: BTreeMap<AgentKey, Followed>,
    tails: HashMap<PathBuf, Tail>,
    /// When the sessions in the panes of settled participants began.
    starts: HashMap<PathBuf, Timestamp>,
    observed: BTreeMap<AgentKey, Observed>,
}

/// What the files say of one agent.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Observed {
    pub(crate) activity: Result<Activity, Absence>,
    /// What the hook file alone says of an agent on an SSH host.
    pub(crate) remote_report: Option<Activity>,
    pub(crate) context: Context,
    /// The program, such as `claude`.
    pub(crate) agent: Option<String>,
    /// Its checkout and project, as the hook file gives them.
    pub(crate) worktree: Option<Worktree>,
    pub(crate) pane: Option<PaneId>,
    pub(crate) host: Option<Host>,
}

/// Why an agent has no activity. It displays as a sentence.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Absence {
    OtherHost(Host),
    /// The participant is settled, and its pane is closed or has other work.
    Settled,
    /// Orca records no pane for the coordinator.
    NoPane,
    /// Not every transcript that might be its own has been read yet.
    Searching,
    NotFound,
    UnknownState(String),
    /// It was at work at this time, and has given no sign for hours.
    Stale(Timestamp),
}

/// Where one agent's signs are to be found.
#[derive(Default)]
struct Followed {
    pane: Option<PaneId>,
    entry: Option<Entry>,
    /// Its entry, once that has gone.
    last_entry: Option<Entry>,
    transcript: Option<TranscriptPath>,
    subagent_files: Vec<TranscriptPath>,
    /// Whether Orca lists it in the hook file for as long as it runs.
    is_in_pane: bool,
    /// Set if it is not to be looked at.
    absence: Option<Absence>,
}

impl ActivityReader {
    /// Opens nothing yet. `orca_data` is the directory of Orca's database.
    pub(crate) fn new(environment: &Environment, orca_data: &Path) -> Self {
        Self {
            homes: Homes::new(environment, orca_data),
            hooks: HookFile::new(orca_data),
            statuses: StatusFiles::default(),
            search: Search::default(),
            participants: Vec::new(),
            is_stale: true,
            swept_at: None,
            agents: BTreeMap::new(),
            tails: HashMap::new(),
            starts: HashMap::new(),
            observed: BTreeMap::new(),
        }
    }

    /// Says whom the next poll is about. An agent in a pane that no participant has is in no Run.
    pub(crate) fn set_participants(&mut self, participants: Vec<Participant>) {
        self.is_stale |= participants != self.participants;
        self.participants = participants;
    }

    /// Catches up with the files, and returns the agents who appeared, changed or went.
    pub(crate) fn poll(&mut self, now: Timestamp) -> Vec<AgentKey> {
        self.is_stale |= self.hooks.refresh() || self.search.is_due();
        let must_sweep = self.is_stale
            || self
                .swept_at
                .is_none_or(|at| at.elapsed() >= SWEEP_INTERVAL);
        if std::mem::take(&mut self.is_stale) {
            self.match_agents();
        }
        let has_grown = self.refresh_tails();
        if must_sweep {
            self.statuses.refresh(&self.homes);
            self.find_subagent_files();
            self.swept_at = Some(Instant::now());
        } else if !has_grown {
            return Vec::new();
        }
        let observed: BTreeMap<_, _> = (self.agents.iter())
            .map(|(key, agent)| (key.clone(), self.observe(agent, now)))
            .collect();
        let earlier = std::mem::replace(&mut self.observed, observed);
        let changed = (self.observed.iter())
            .filter(|(key, observed)| earlier.get(key) != Some(observed))
            .map(|(key, _)| key);
        let gone = earlier
            .keys()
            .filter(|key| !self.observed.contains_key(key));
        changed.chain(gone).cloned().collect()
    }

    /// A poll that also does the work that is otherwise done only now and then.
    pub(crate) fn refresh(&mut self, now: Timestamp) -> Vec<AgentKey> {
        self.search.hurry();
        self.poll(now)
    }

    /// Every participant that is current or still in its pane, and every agent in no Run.
    pub(crate) fn observed(&self) -> &BTreeMap<AgentKey, Observed> {
        &self.observed
    }

    /// Why the hook file cannot be read, if it is there and cannot.
    pub(crate) fn problem(&self) -> Option<&str> {
        self.hooks.problem.as_deref()
    }

    /// Reads an agent's last `limit` steps, oldest first. `None` if it has no readable transcript.
    pub(crate) fn steps(&self, key: &AgentKey, limit: usize) -> Option<Vec<AgentStep>> {
        let agent = self.agents.get(key).filter(|it| it.absence.is_none())?;
        let always = Timestamp::MIN_UTC..=Timestamp::MAX_UTC;
        steps::latest(agent.transcript.as_ref()?, always, limit).ok()
    }

    fn match_agents(&mut self) {
        let mut earlier = std::mem::take(&mut self.agents);
        let matches = PaneMatches::new(&self.hooks, &self.participants, &mut self.homes);
        for pane in &matches.panes {
            let mut is_replaced = |participant: &Participant| {
                let transcript = participant.end.and(pane.transcript.as_ref());
                let start = transcript.and_then(|it| session_start(&mut self.starts, it));
                start.is_some_and(|start| participant.ended_before(start))
                    || !participant.is_current()
                        && participant.ended_before(pane.entry.since - WIND_DOWN)
            };
            let participants = pane
                .participants
                .iter()
                .filter(|participant| !is_replaced(participant));
            let mut owners: Vec<_> = participants
                .map(|participant| participant.key.clone())
                .collect();
            if owners.is_empty() {
                owners.push(session_key(pane));
            }
            self.agents
                .extend(owners.into_iter().map(|key| (key, Followed::listed(pane))));
        }
        let recorded: HashMap<_, _> = (matches.recorded.iter())
            .map(|(participant, transcript)| (&participant.key, transcript))
            .collect();
        let mut sought = Vec::new();
        for participant in self.participants.iter().filter(|it| it.is_current()) {
            let agent = self
                .agents
                .entry(participant.key.clone())
                .or_insert_with(|| {
                    let earlier = earlier.remove(&participant.key).unwrap_or_default();
                    Followed::unlisted(
                        participant,
                        earlier,
                        recorded.get(&participant.key).copied(),
                    )
                });
            if let Some(host) = participant.other_host() {
                agent.absence = Some(Absence::OtherHost(host.clone()));
            }
            if agent.absence.is_none() && agent.entry.is_none() && agent.last_entry.is_none() {
                sought.push(participant);
            }
        }
        self.search
            .run(&sought, &self.participants, &matches, &self.homes);
        for participant in sought {
            if let Some(transcript) = self.search.found.get(&participant.key) {
                // A session that was resumed in another pane is still this participant's.
                let is_there = |it: &&PaneMatch<'_>| {
                    it.transcript
                        .as_ref()
                        .is_some_and(|it| it.path == transcript.path)
                };
                let pane = matches.panes.iter().find(is_there);
                // A worker that was written off may have been given another task in the same session.
                if participant.end.is_some() && pane.is_some_and(|it| !it.participants.is_empty()) {
                    continue;
                }
                if let Some(pane) = pane {
                    self.agents.remove(&session_key(pane));
                }
                let agent = self.agents.entry(participant.key.clone()).or_default();
                agent.entry = pane.map(|pane| pane.entry.clone());
                agent.transcript = Some(transcript.clone());
            }
        }
    }

    /// Says whether any transcript in use has changed.
    fn refresh_tails(&mut self) -> bool {
        let mut has_changed = false;
        for transcript in self.agents.values().flat_map(Followed::files) {
            if !self.tails.contains_key(&transcript.path) {
                self.tails
                    .insert(transcript.path.clone(), Tail::new(transcript.clone()));
            }
        }
        for tail in self.tails.values_mut() {
            has_changed |= tail.refresh();
        }
        has_changed
    }

    /// Also lets go of the transcripts that nobody uses any more.
    fn find_subagent_files(&mut self) {
        for agent in self.agents.values_mut() {
            agent.subagent_files.clear();
            let tail = agent
                .transcript
                .as_ref()
                .and_then(|it| self.tails.get(&it.path));
            if let Some(Tail {
                transcript, latest, ..
            }) = tail.filter(|it| it.latest.running_subagents() > 0)
            {
                let mut files = transcript
                    .format
                    .subagent_files(&transcript.path, &latest.subagents);
                files.sort_by_key(|(_, stamp)| stamp.modified());
                let newest = files.into_iter().rev().take(MAX_SUBAGENT_FILES);
                agent
                    .subagent_files
                    .extend(newest.map(|(path, _)| transcript.sibling(path)));
            }
        }
        let in_use: HashSet<_> = self
            .agents
            .values()
            .flat_map(Followed::files)
            .map(|it| &it.path)
            .collect();
        self.tails.retain(|path, _| in_use.contains(path));
        self.starts.retain(|path, _| in_use.contains(path));
        if in_use.len() > self.tails.len() {
            self.refresh_tails();
        }
    }

    fn observe(&self, agent: &Followed, now: Timestamp) -> Observed {
        let nothing = Latest::default();
        let latest_of = |it: &TranscriptPath| self.tails.get(&it.path).map(|tail| &tail.latest);
        let transcript = agent
            .transcript
            .as_ref()
            .filter(|_| agent.absence.is_none());
        let observations = Observations {
            entry: agent.entry.as_ref(),
            latest: transcript.and_then(latest_of).unwrap_or(&nothing),
            status: transcript.and_then(|it| self.statuses.of(it.session_id())),
            subagents_seen_at: agent
                .subagent_files
                .iter()
                .filter_map(|it| latest_of(it)?.seen_at)
                .max(),
            unlisted_at: self
                .hooks
                .written_at()
                .filter(|_| agent.is_in_pane && agent.entry.is_none()),
            last_listed_at: agent.last_entry.as_ref().map(|entry| entry.received_at),
        };
        let is_alive = observations
            .status
            .is_some_and(|it| it.is_alive == Some(true));
        let reported = match (
            observations.activity(now),
            observations.entry.map(|it| &it.state),
        ) {
            (Some(it), _)
                if it.state.is_working()
                    && !is_alive
                    && self.hooks.last_report_at() > Some(it.seen_at + STALE_AFTER) =>
            {
                Err(Absence::Stale(it.seen_at))
            }
            (Some(activity), _) => Ok(activity),
            (None, Some(HookState::Other(state))) => Err(Absence::UnknownState(state.clone())),
            (None, _) if self.search.is_unfinished => Err(Absence::Searching),
            (None, _) => Err(Absence::NotFound),
        };
        let (activity, remote_report) = match &agent.absence {
            Some(absence @ Absence::OtherHost(_)) => (Err(absence.clone()), reported.ok()),
            Some(absence) => (Err(absence.clone()), None),
            None => (reported, None),
        };
        let entry = agent.entry.as_ref().or(agent.last_entry.as_ref());
        let mut context = observations.latest.context();
        context.model = context.model.or_else(|| entry?.model.clone());
        Observed {
            activity,
            remote_report,
            context,
            agent: (entry.and_then(|entry| entry.agent.clone()))
                .or_else(|| Some(transcript?.format.agent().to_owned())),
            pane: agent.pane.clone(),
            host: entry.map(|it| it.connection.clone().map_or(Host::Local, Host::Ssh)),
            worktree: entry.and_then(|entry| entry.worktree.clone()),
        }
    }
}

impl Followed {
    fn listed(pane: &PaneMatch<'_>) -> Self {
        let host = pane.entry.connection.clone().map(Host::Ssh);
        Self {
            pane: Some(pane.id.clone()),
            entry: Some(pane.entry.clone()),
            transcript: pane.transcript.clone(),
            absence: host.map(Absence::OtherHost),
            ..Self::default()
        }
    }

    fn unlisted(
        participant: &Participant,
        earlier: Self,
        recorded: Option<&TranscriptPath>,
    ) -> Self {
        Self {
            last_entry: earlier.entry.or(earlier.last_entry),
            transcript: earlier.transcript.or_else(|| recorded.cloned()),
            is_in_pane: matches!(participant.pane_id(), Some(PaneId::Pane(_))),
            absence: match participant.pane_id() {
                _ if participant.is_attempt() => None,
                None => Some(Absence::NoPane),
                Some(_) => participant.end.map(|_| Absence::Settled),
            },
            ..Self::default()
        }
    }

    fn files(&self) -> impl Iterator<Item = &TranscriptPath> {
        let own = self.transcript.iter().filter(|_| self.absence.is_none());
        own.chain(&self.subagent_files)
    }
}

/// Orca treats a pane key as a credential, so only a digest of one may name an agent.
fn session_key(pane: &PaneMatch<'_>) -> AgentKey {
    let session = pane
        .transcript
        .as_ref()
        .map(|it| it.session_id().to_owned());
    let session = session.or_else(|| pane.entry.session.clone());
    AgentKey::Unmanaged(session.unwrap_or_else(|| format!("pane-{:08x}", key_of(pane.id) >> 32)))
}

fn session_start(
    known: &mut HashMap<PathBuf, Timestamp>,
    transcript: &TranscriptPath,
) -> Option<Timestamp> {
    if !known.contains_key(&transcript.path) {
        let mut scan = Scan::new(transcript.clone(), Stamp::of(&transcript.path)?);
        scan.read_start(MAX_START_BYTES);
        known.insert(transcript.path.clone(), scan.figures.started_at?);
    }
    known.get(&transcript.path).copied()
}

impl fmt::Display for Absence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::OtherHost(host) => write!(f, "It runs on {host}, and its files are there."),
            Self::Settled => {
                f.write_str("Its work is over, and its pane is closed or has other work.")
            }
            Self::NoPane => f.write_str("Orca records no pane or chat for it."),
            Self::Stale(at) => write!(
                f,
                "It was at work at {}, and has given no sign since.",
                time::in_words(*at)
            ),
            Self::Searching => f.write_str("Its transcript is still being looked for."),
            Self::NotFound => {
                f.write_str("It has no entry in Orca's hook file, and no transcript was found.")
            }
            Self::UnknownState(state) => {
                write!(f, "Orca's hook file gives an unknown state: {state}.")
            }
        }
    }
}
