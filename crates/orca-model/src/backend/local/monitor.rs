//! Keeping up with one machine's agents: reading what has changed, and when.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use chrono::TimeDelta;
use foldhash::{HashMap, HashSet};

use super::counting::{Counts, UsageCounter, places_of};
use super::seating::LISTED_FOR;
use crate::agents::{AgentFiles, Follower, LimitReading, PaneReport, Selection, SessionPlace};
use crate::data::{LiveContext, PaneId, PlanLimit, RunId, Timestamp};
use crate::diagnose::Options;
use crate::orca::chats::Chats;
use crate::orca::discovery;
use crate::orca::hooks::HookStatus;
use crate::orca::liveness::Runtime;
use crate::orca::records::RunRecords;
use crate::reconstruct::{
    MachineEvidence, Participant, ParticipantId, RunAgents, has_only_gained_mail,
};
use crate::system::Environment;

/// How often the followed transcripts are looked at, and how often the homes and the processes.
const POLL_INTERVAL: Duration = Duration::from_millis(250);
const SWEEP_INTERVAL: Duration = Duration::from_secs(1);
/// Counting rests this many times as long as it took, within these bounds.
const COUNT_REST: (u32, Duration, Duration) = (50, Duration::from_secs(1), Duration::from_secs(20));
/// How long after an attempt was made its agent's transcript can begin.
const LONGEST_START: TimeDelta = TimeDelta::minutes(30);

/// What Orca's command line last said.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct CliAnswer {
    pub(crate) context: LiveContext,
    pub(crate) reports: Vec<PaneReport>,
    /// Absent if they were not asked for this time.
    pub(crate) limits: Option<Vec<PlanLimit>>,
}

pub(super) struct Monitor {
    pub(super) orca_data: PathBuf,
    /// Absent if agents' files are not read.
    pub(super) files: Option<Arc<AgentFiles>>,
    /// Whether the database is this user's own, so that agents outside its runs belong beside it.
    pub(super) lists_all: bool,
    pub(super) is_demo: bool,
    pub(super) hooks: HookStatus,
    pub(super) chats: Chats,
    pub(super) cli: CliAnswer,
    /// What the command line has said of each plan's limits, by the program and the window's minutes.
    pub(super) cli_readings: BTreeMap<(String, u32), Vec<LimitReading>>,
    pub(super) follower: Follower,
    pub(super) runs: BTreeMap<RunId, RunAgents>,
    /// What each of those was made from.
    records: HashMap<RunId, Arc<RunRecords>>,
    /// Those of all the runs, with what is known of them outside the database.
    pub(super) participants: Arc<Vec<Participant>>,
    has_new_participants: bool,
    /// The participants whose transcripts have been looked for, and the sessions that were found.
    searched: HashSet<ParticipantId>,
    pub(super) seated: Vec<String>,
    pub(super) remembered: HashMap<String, PaneReport>,
    pub(super) sightings: foldhash::HashMap<String, (Option<PaneId>, Option<bool>)>,
    pub(super) counts: Option<Counts>,
    counting: Counting,
    polled_at: Option<Instant>,
    swept_at: Option<Instant>,
    pub(super) evidence: Arc<MachineEvidence>,
}

/// Counting on another thread, so that nothing on a screen waits for it.
#[derive(Default)]
struct Counting {
    job: Option<JoinHandle<(Counts, Duration)>>,
    not_before: Option<Instant>,
    /// What the last count was made from.
    basis: u64,
    has_completed_tally: bool,
}

impl Monitor {
    /// Opens nothing yet. A demo's files are all beside its database.
    pub(super) fn new(database: &Path, options: &Options, is_own: bool) -> Self {
        let orca_data = database.parent().unwrap_or(database);
        let of_demo = options
            .demo
            .then(|| Environment::new(options.platform).with_home(orca_data));
        let environment = of_demo.as_ref().or(options.environment.as_ref());
        let tally = options.tally_directory.as_deref().filter(|_| !options.demo);
        let files = environment.map(|environment| {
            AgentFiles::new(environment, orca_data, tally, options.models.clone())
        });
        Self {
            orca_data: orca_data.to_owned(),
            files: files.filter(|_| options.reads_agent_files).map(Arc::new),
            lists_all: is_own
                || options.demo
                || environment.is_some_and(|environment| discovery::is_own(database, environment)),
            is_demo: options.demo,
            hooks: HookStatus::new(orca_data),
            chats: Chats::new(orca_data),
            cli: CliAnswer::default(),
            cli_readings: BTreeMap::new(),
            follower: Follower::default(),
            runs: BTreeMap::new(),
            records: HashMap::default(),
            participants: Arc::default(),
            has_new_participants: false,
            searched: HashSet::default(),
            seated: Vec::new(),
            remembered: HashMap::default(),
            sightings: foldhash::HashMap::default(),
            counts: None,
            counting: Counting::default(),
            polled_at: None,
            swept_at: None,
            evidence: Arc::default(),
        }
    }

    /// Adds a run or replaces it. A change that touches no agent, such as a heartbeat, ends here.
    pub(super) fn set_run(&mut self, records: &Arc<RunRecords>) {
        let earlier = self
            .records
            .insert(records.head.id.clone(), Arc::clone(records));
        if earlier.is_some_and(|earlier| has_only_gained_mail(&earlier, records)) {
            return;
        }
        let run = RunAgents::of(records);
        if self.runs.get(&run.id) != Some(&run) {
            self.has_new_participants = true;
            self.runs.insert(run.id.clone(), run);
        }
    }

    pub(super) fn remove_run(&mut self, id: &RunId) {
        self.records.remove(id);
        self.has_new_participants |= self.runs.remove(id).is_some();
    }

    #[cfg(feature = "live-context")]
    pub(super) fn set_cli_answer(&mut self, mut answer: CliAnswer) {
        if answer.context.status == crate::data::LiveStatus::Off {
            self.cli_readings.clear();
        }
        if let Some(limits) = answer.limits.take() {
            self.add_cli_readings(&limits);
            self.has_new_participants = true;
        }
        self.has_new_participants |= answer != self.cli;
        self.cli = answer;
    }

    /// A window that is no longer named takes its earlier readings with it.
    #[cfg(feature = "live-context")]
    fn add_cli_readings(&mut self, limits: &[PlanLimit]) {
        /// Orca is asked about once a minute, and the pace of a week is that of a day and a half.
        const MOST_READINGS: usize = 2_048;

        let earlier = std::mem::take(&mut self.cli_readings);
        for limit in limits {
            let window = (limit.kind.clone(), limit.window_minutes);
            let mut readings = earlier.get(&window).cloned().unwrap_or_default();
            readings.push(LimitReading {
                at: limit.as_of,
                window_minutes: limit.window_minutes,
                used_percent: limit.used_percent,
                resets_at: limit.resets_at,
            });
            readings.dedup();
            readings.drain(..readings.len().saturating_sub(MOST_READINGS));
            self.cli_readings.insert(window, readings);
        }
    }

    /// Catches up, which is cheap enough to ask at any rate. If it is `thorough`, nothing but
    /// counting is left for later.
    pub(super) fn poll(&mut self, orca: &Runtime, now: Timestamp, thorough: bool) {
        let is_due = |last: Option<Instant>, interval| {
            thorough || last.is_none_or(|at| at.elapsed() >= interval)
        };
        let has_new_participants = std::mem::take(&mut self.has_new_participants);
        let sweeps = has_new_participants || is_due(self.swept_at, SWEEP_INTERVAL);
        if !sweeps && !is_due(self.polled_at, POLL_INTERVAL) {
            return;
        }
        self.polled_at = Some(Instant::now());
        self.swept_at = self.polled_at.filter(|_| sweeps).or(self.swept_at);
        if has_new_participants || sweeps && self.refresh_chats() {
            self.gather_participants();
        }
        let mut has_changed = sweeps | self.take_counts();
        if let Some(files) = self.files.clone() {
            let has_new_reports = self.hooks.refresh(sweeps);
            if sweeps || has_new_reports {
                let selection = self.selection(&files, now);
                self.follower.sweep(&files, &selection, now, thorough);
            }
            has_changed |= self.follower.catch_up(&files) | has_new_reports;
        }
        if has_changed {
            self.gather_evidence(orca, now);
        }
    }

    /// Says whether any chat's sessions have changed.
    fn refresh_chats(&mut self) -> bool {
        let participants = self.runs.values().flat_map(|run| &run.participants);
        let ids = participants
            .filter_map(Participant::chat)
            .filter(|_| self.files.is_some());
        let earlier = self.chats.known.clone();
        self.chats.refresh(ids.map(str::to_owned).collect());
        self.chats.known != earlier
    }

    fn gather_participants(&mut self) {
        self.refresh_chats();
        let participants = self
            .runs
            .values()
            .flat_map(|run| run.participants.iter().cloned());
        let mut participants: Vec<_> = participants.collect();
        self.complete(&mut participants, &self.chats);
        self.searched.retain(|key| {
            participants
                .iter()
                .any(|one| one.is_current() && one.key == *key)
        });
        self.participants = Arc::new(participants);
        self.counting.basis = 0;
    }

    /// Adds what Orca's chats, its command line and the filesystem say of some participants.
    pub(super) fn complete(&self, participants: &mut [Participant], chats: &Chats) {
        let mut real_paths = HashMap::default();
        for participant in participants {
            let mut listed = self.cli.reports.iter();
            let terminal = listed.find(|report| {
                Some(&report.pane) == participant.pane.as_ref()
                    || report.handle.is_some() && report.handle == participant.handle
            });
            if let Some(report) = terminal {
                let processes = participant.incarnation.zip(report.incarnation.as_deref());
                let has_other_process =
                    processes.is_some_and(|(own, listed)| own.differs_from(listed));
                participant.pane = (!has_other_process).then(|| report.pane.clone());
            }
            let Some(files) = self
                .files
                .as_ref()
                .filter(|_| participant.other_host().is_none())
            else {
                continue;
            };
            if let Some(chat) = participant.chat().and_then(|id| chats.known.get(id)) {
                participant.sessions.extend(chat.sessions.iter().cloned());
                chat.home
                    .iter()
                    .for_each(|(kind, home)| files.admit_home(kind, home));
            }
            participant
                .transcript
                .iter()
                .for_each(|path| files.admit(path));
            // Windows signs in to whichever server a path names.
            if let Some(path) = participant.worktree.clone().filter(|_| cfg!(unix)) {
                let real = real_paths.entry(path).or_insert_with_key(|path| {
                    dunce::canonicalize(path).ok().filter(|real| real != path)
                });
                participant.real_worktree.clone_from(real);
            }
        }
    }

    /// The sessions to follow, beside those that have a process.
    fn selection(&mut self, files: &AgentFiles, now: Timestamp) -> Selection {
        let mut selection = Selection {
            places: vec![SessionPlace::between(now - LISTED_FOR, now)],
            ids: self.seated.clone(),
        };
        for report in self.hooks.reports().filter(|report| report.is_here()) {
            report.transcript.iter().for_each(|path| files.admit(path));
            selection.ids.extend(report.session.clone());
        }
        let current = self
            .participants
            .iter()
            .filter(|one| one.is_current() && one.other_host().is_none());
        for participant in current {
            selection.ids.extend(participant.sessions.iter().cloned());
            // One that has been still for long is found only by looking at the time when it began.
            if self.searched.insert(participant.key.clone()) {
                for from in [participant.begin].into_iter().chain(participant.bound_at) {
                    selection.places.extend(places_of(
                        participant,
                        from,
                        from.checked_add_signed(LONGEST_START),
                    ));
                }
            }
        }
        selection
    }

    pub(super) fn counter(&self) -> Option<UsageCounter> {
        Some(UsageCounter {
            files: self.files.clone()?,
            held: self.follower.scans(),
            sightings: self.sightings.clone(),
            lists_all: self.lists_all,
        })
    }

    /// Starts a count, unless the last one still holds or is too recent.
    pub(super) fn count_in_background(&mut self, now: Timestamp) {
        let counting = &self.counting;
        let is_resting = counting.not_before.is_some_and(|at| Instant::now() < at);
        // The hour is part of it, so that the day's sums start afresh at midnight.
        let basis = self.evidence_basis(now);
        if counting.job.is_some() || is_resting || counting.basis == basis {
            return;
        }
        let Some(counter) = self.counter() else {
            return;
        };
        let participants = Arc::clone(&self.participants);
        self.counting.basis = basis;
        self.counting.job = Some(thread::spawn(move || {
            let started = Instant::now();
            (counter.counts(&participants, now), started.elapsed())
        }));
    }

    fn evidence_basis(&self, now: Timestamp) -> u64 {
        use std::hash::BuildHasher;
        let prices = self.files.as_ref().map(|files| files.prices_stamp());
        let quarter_hour = now.timestamp() / 900;
        foldhash::fast::FixedState::default().hash_one((
            self.follower.revision(),
            quarter_hour,
            prices,
        ))
    }

    /// Says whether a count has ended.
    fn take_counts(&mut self) -> bool {
        let job = self.counting.job.take_if(|job| job.is_finished());
        let Some((counts, took)) = job.and_then(|job| job.join().ok()) else {
            return false;
        };
        let (factor, shortest, longest) = COUNT_REST;
        self.counting.not_before = Some(Instant::now() + (took * factor).clamp(shortest, longest));
        self.counts = Some(counts);
        if !std::mem::replace(&mut self.counting.has_completed_tally, true)
            && let Some(files) = self.files.clone()
        {
            // It ends early once the monitor, which has the only other handle, has gone.
            thread::spawn(move || files.complete_tally(|| Arc::strong_count(&files) > 1));
        }
        true
    }
}

impl std::fmt::Debug for Monitor {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Monitor").finish_non_exhaustive()
    }
}
