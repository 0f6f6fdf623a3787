//! This machine: Orca's database and the agents' own files, side by side.
//!
//! Either can be missing. The database tells the [`monitor`] who takes part in its runs, and the
//! monitor follows the agents. It gives each session Orca's [`reports`] of it and its place in a
//! Run ([`seating`]), and makes [`evidence`] of that. Tokens take longer, so [`counting`] has a
//! thread of its own, and whatever is asked about the [`past`] is read on the caller's.

mod counting;
mod doctor;
mod evidence;
mod monitor;
mod past;
mod reports;
mod seating;

use std::sync::Arc;
use std::thread;

use chrono::Utc;
use parking_lot::FairMutex;

#[cfg(feature = "live-context")]
pub(crate) use self::monitor::CliAnswer;
use self::monitor::Monitor;
pub(crate) use self::seating::LISTED_FOR;
use super::database::Database;
use super::delta::Reported;
use super::{
    Backend, Delta, Interest, RunInput, SessionQuery, SessionRequest, Status, Sweep, TaskTitle,
    UsageRequest,
};
use crate::agents::OnProgress;
use crate::archive::Archive;
use crate::backend::search::{Search, SearchResults};
use crate::data::{
    AttemptId, Error, Liveness, RunId, SavedOutput, Session, SessionDetail, SourceInfo, Timestamp,
};
use crate::diagnose::Options;
use crate::orca::chats::Chats;
use crate::reconstruct::{ArchivedState, MachineEvidence, Participant, RunAgents, UsageEntries};

#[derive(Debug)]
pub(crate) struct Local {
    database: Database,
    options: Options,
    state: FairMutex<LocalState>,
}

#[derive(Debug)]
struct LocalState {
    monitor: Monitor,
    interest: Interest,
    reported: Reported,
    reported_evidence: Option<Arc<MachineEvidence>>,
}

impl LocalState {
    fn now(&self) -> Timestamp {
        self.interest.now.unwrap_or_else(Utc::now)
    }
}

impl Local {
    pub(crate) fn new(database: Database, options: &Options) -> Self {
        let state = LocalState {
            monitor: Monitor::new(database.path(), options, database.is_discovered()),
            interest: Interest::default(),
            reported: Reported::default(),
            reported_evidence: None,
        };
        Self {
            database,
            options: options.clone(),
            state: FairMutex::new(state),
        }
    }

    /// Reads the database for the first time.
    pub(crate) fn read(self, interest: &Interest) -> Result<Self, Error> {
        self.database.read(interest)?;
        Ok(self)
    }

    /// Starts to list the agents' homes, so that it goes on while the database is being read. If it
    /// is opened for usage or a search, the tally follows.
    pub(crate) fn listing_homes(self) -> Self {
        if let Some(files) = self.state.lock().monitor.files.clone() {
            if self.options.skips_mail {
                thread::spawn(move || files.preload());
            } else {
                thread::spawn(move || files.home_count());
            }
        }
        self
    }

    #[cfg(feature = "live-context")]
    pub(crate) fn database_path(&self) -> &std::path::Path {
        self.database.path()
    }

    #[cfg(feature = "live-context")]
    pub(crate) fn set_cli_answer(&self, answer: CliAnswer) {
        self.state.lock().monitor.set_cli_answer(answer);
    }

    fn status(&self, state: &LocalState) -> Status {
        let (mut info, notices) = self.database.status();
        // Agents can outlive Orca, and the runs of an Orca that has stopped do not age.
        let newest = if info.liveness == Liveness::Stopped {
            let of_agents = state.monitor.evidence.newest();
            info.as_of.max(of_agents.map(|at| at.min(Utc::now())))
        } else {
            None
        };
        info.as_of = state.interest.now.or(newest);
        info.agents_as_of = if state.monitor.lists_all {
            state.interest.now
        } else {
            info.as_of
        };
        info.demo = self.options.demo;
        Status {
            info,
            notices,
            orca: self.database.orca(),
            platform: None,
        }
    }

    /// These runs' participants, with all that is known of them.
    fn participants_of(&self, runs: &[RunAgents]) -> Vec<Participant> {
        let mut participants: Vec<_> = runs
            .iter()
            .flat_map(|run| run.participants.iter().cloned())
            .collect();
        let monitor = &self.state.lock().monitor;

        let mut chats = Chats::new(&monitor.orca_data);
        chats.refresh(
            participants
                .iter()
                .filter_map(Participant::chat)
                .map(str::to_owned)
                .collect(),
        );
        monitor.complete(&mut participants, &chats);
        participants
    }

    /// Gives runs that are about to be archived what their agents have used, and are doing.
    fn add_agents(&self, runs: &mut [RunInput]) {
        let agents: Vec<_> = runs.iter().map(|run| RunAgents::of(&run.records)).collect();
        let counter = self.state.lock().monitor.counter();
        let counted = counter.map(|counter| {
            let participants = self.participants_of(&agents);
            counter.counts_of(
                &counter.scan(&counter.selection_for(&participants)),
                &participants,
            )
        });
        let mut counted = counted.unwrap_or_default().participants;
        let evidence = Arc::clone(&self.state.lock().monitor.evidence);
        for (run, agents) in runs.iter_mut().zip(agents) {
            let usage = Arc::make_mut(&mut run.relations.usage);
            let present = evidence.of_run(&agents.id);
            usage.has_states = true;
            for participant in &agents.participants {
                let session = present
                    .of(&participant.key)
                    .and_then(|agent| agent.session.as_deref());
                let state = session
                    .filter(|_| participant.is_current())
                    .and_then(ArchivedState::of);
                let counted = counted.remove(&participant.key);
                if counted.is_some() || state.is_some() {
                    let agent = usage.entry(&participant.key);
                    *agent = counted.unwrap_or_default();
                    agent.state = state;
                }
            }
        }
    }
}

impl Backend for Local {
    fn update(&self, interest: &Interest, sweep: Sweep) -> Delta {
        let state = &mut *self.state.lock();
        let mut delta = self.database.update(interest, sweep);
        let path = self.database.path();
        if path
            .parent()
            .is_some_and(|directory| directory != state.monitor.orca_data)
        {
            state.monitor = Monitor::new(path, &self.options, self.database.is_discovered());
        }
        state.interest.clone_from(interest);
        let now = state.now();
        let monitor = &mut state.monitor;
        // The viewer on another machine may not want agents' files read.
        monitor.files.take_if(|_| !interest.reads_agent_files);
        delta.removed.iter().for_each(|id| monitor.remove_run(id));
        for run in &delta.runs {
            if run.records.is_loaded {
                monitor.set_run(&run.records);
            } else {
                monitor.remove_run(&run.id);
            }
        }
        monitor.poll(&self.database.runtime(), now, sweep == Sweep::Now);
        if interest.counts_usage {
            monitor.count_in_background(now);
        }
        let evidence = &monitor.evidence;
        if !state
            .reported_evidence
            .as_ref()
            .is_some_and(|reported| Arc::ptr_eq(reported, evidence))
        {
            delta.evidence = Some(Arc::clone(evidence));
            state.reported_evidence.clone_from(&delta.evidence);
        }
        let status = self.status(state);
        state.reported.set_status(status, &mut delta);
        delta
    }

    fn load(&self, ids: &[RunId]) -> Result<Vec<RunInput>, Error> {
        self.database.load(ids)
    }

    fn load_in_brief(&self, ids: &[RunId]) -> Result<Vec<RunInput>, Error> {
        self.database.load_in_brief(ids)
    }

    fn export(&self, ids: &[RunId]) -> Result<Vec<Archive>, Error> {
        let mut runs = self.database.load_for_export(ids)?;
        self.add_agents(&mut runs);
        let state = self.state.lock();
        let (info, exported_at): (SourceInfo, _) = (self.status(&state).info, state.now());
        drop(state);
        let take = |run: &RunInput| {
            Archive::take(
                &run.records,
                &run.relations,
                &run.features,
                &info,
                exported_at,
            )
        };
        runs.iter().map(take).collect()
    }

    fn saved_output(&self, _: &RunId, attempt: &AttemptId) -> Result<Option<SavedOutput>, Error> {
        self.database.saved_output(attempt)
    }

    fn task_titles(&self) -> Result<Vec<TaskTitle>, Error> {
        self.database.task_titles()
    }

    fn search(&self, search: &Search) -> Result<SearchResults, Error> {
        let in_runs = self.database.search(search)?;
        if !search.with_agents {
            return Ok(in_runs);
        }
        let since = search.period.since.unwrap_or(Timestamp::MIN_UTC);
        let in_sessions = search.in_sessions(&self.sessions(&SessionQuery::Since(since))?)?;
        Ok(SearchResults::merged([in_runs, in_sessions], search))
    }

    fn agents(&self, ids: &[RunId]) -> Result<Vec<RunAgents>, Error> {
        self.database.agents(ids)
    }

    fn usage(
        &self,
        request: &UsageRequest,
        progress: OnProgress<'_>,
    ) -> Result<UsageEntries, Error> {
        let Some(counter) = self.state.lock().monitor.counter() else {
            let problems = vec!["Agents' own files are not read on this machine".to_owned()];
            return Ok(UsageEntries {
                problems,
                ..UsageEntries::default()
            });
        };
        let participants = || Ok(self.participants_of(&self.database.agents(&request.runs)?));
        let (scans, mut participants) = counter.scan_for(request, progress, participants)?;
        let is_in_period =
            |one: &&Participant| one.end.is_none_or(|end| Some(end) >= request.since);
        let kinds = participants
            .iter()
            .filter(is_in_period)
            .filter_map(|participant| participant.kind.clone());
        let mut uncounted: Vec<_> = kinds
            .filter(|kind| !crate::agents::AgentFiles::reads(kind))
            .collect();
        if request.with_others {
            uncounted.extend(
                self.state
                    .lock()
                    .monitor
                    .evidence
                    .uncounted_kinds
                    .iter()
                    .cloned(),
            );
        }
        participants.extend(request.foreign.iter().map(Participant::from));
        let entries = counter.entries(&scans, &participants, request);
        // Freeing thousands of these takes milliseconds, and nobody need wait for it.
        thread::spawn(move || drop((scans, participants)));
        Ok(UsageEntries {
            uncounted_kinds: uncounted,
            ..entries
        })
    }

    fn sessions(&self, query: &SessionQuery) -> Result<Vec<Arc<Session>>, Error> {
        self.find_sessions(query)
    }

    fn session(&self, request: &SessionRequest) -> Result<Option<SessionDetail>, Error> {
        self.read_session(request)
    }

    fn count_usage(&self) {
        let state = &mut *self.state.lock();
        let (now, monitor) = (state.now(), &mut state.monitor);
        monitor.counts = monitor
            .counter()
            .map(|counter| counter.counts(&monitor.participants, now));
        monitor.gather_evidence(&self.database.runtime(), now);
    }
}
