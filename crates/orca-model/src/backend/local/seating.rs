//! Putting sessions in their places in Runs, and choosing those to list.

use std::sync::LazyLock;

use chrono::TimeDelta;
use foldhash::HashMap;

use crate::agents::{History, LOST_FOR, Observed};
use crate::data::order::Order;
use crate::data::{ExitCause, Liveness, PaneId, Role, Session, Timestamp};
use crate::orca::liveness::Runtime;
use crate::reconstruct::{Attribution, KnownSession, Participant, ParticipantId};

/// How long an agent stays listed after its last sign, unless it is known to live.
pub(crate) const LISTED_FOR: TimeDelta = TimeDelta::hours(1);
/// How long Orca's entry for a pane keeps an agent listed whose process cannot be looked up.
const REPORT_LASTS: TimeDelta = TimeDelta::days(7);
/// A prompt this soon after its work was settled still belongs to that work.
const AFTERWORD: TimeDelta = TimeDelta::minutes(1);

/// For each participant, the place among the sessions of the one in which its work goes on.
pub(super) struct Seating<'a> {
    seats: HashMap<&'a ParticipantId, (&'a Participant, usize)>,
    /// Sessions that worked for an attempt and were replaced there, as by `/clear`.
    replaced: Vec<(&'a Participant, usize)>,
    participants: &'a [Participant],
}

impl<'a> Seating<'a> {
    pub(super) fn new(observed: &[Observed], participants: &'a [Participant]) -> Self {
        static NO_HISTORY: LazyLock<History> = LazyLock::new(History::default);
        let candidates = observed.iter().map(|agent| KnownSession {
            id: &agent.id,
            history: agent.history().unwrap_or(&NO_HISTORY),
            pane: agent.pane(),
            alive: agent.is_alive(),
        });
        let candidates: Vec<_> = candidates.collect();
        let attribution = Attribution::new(&candidates, participants);
        let latest = attribution.latest_sessions();
        let replaced = (0..observed.len()).filter_map(|place| {
            let last = attribution.participant_at(place, Timestamp::MAX_UTC)?;
            let (_, successor) = *latest.get(&last.key)?;
            if !last.is_attempt() || successor == place {
                return None;
            }
            let attempt = participants.iter().find(|one| one.key == last.key)?;
            Some((attempt, place))
        });
        // Nobody coordinates a Run that has been left, whoever once did.
        let is_held = |participant: &&Participant| {
            participant.is_attempt() || participant.handle.is_some() || participant.pane.is_some()
        };
        let seats = participants
            .iter()
            .filter(is_held)
            .filter_map(|participant| {
                Some((
                    &participant.key,
                    (participant, latest.get(&participant.key)?.1),
                ))
            });
        Self {
            seats: seats.collect(),
            replaced: replaced.collect(),
            participants,
        }
    }

    pub(super) fn place_of(&self, participant: &Participant) -> Option<usize> {
        Some(self.seats.get(&participant.key)?.1)
    }

    /// The session of the latest participant that had this pane.
    pub(super) fn in_pane(&self, pane: &PaneId) -> Option<usize> {
        let there = self
            .seats
            .values()
            .filter(|(participant, _)| participant.pane.as_ref() == Some(pane));
        there
            .max_by_key(|(participant, _)| participant.begin)
            .map(|(_, place)| *place)
    }

    pub(super) fn current(&self) -> impl Iterator<Item = (&'a Participant, usize)> {
        self.seats
            .values()
            .copied()
            .filter(|(participant, _)| participant.is_current())
    }

    /// A session for each that was observed, with its role.
    pub(super) fn sessions(&self, observed: &[Observed], now: Timestamp) -> Vec<Session> {
        let mut sessions: Vec<_> = observed.iter().map(|agent| agent.session(now)).collect();
        for &(attempt, place) in &self.replaced {
            let session = &mut sessions[place];
            if session
                .exit()
                .is_some_and(|exit| exit.cause != ExitCause::Lost)
                && !has_moved_on(session, attempt)
            {
                seat(session, attempt);
                // Its part has ended, and the terminal is its successor's.
                (session.settled_at, session.handle) = (session.seen_at(), None);
            }
        }
        let mut seats: Vec<_> = self.seats.values().copied().collect();
        // Of a session's seats, the one that is given last stays.
        seats.order_by(|(participant, _)| {
            (
                participant.end.is_none(),
                participant.is_attempt(),
                participant.begin,
            )
        });
        for (participant, place) in seats {
            if !has_moved_on(&sessions[place], participant) {
                seat(&mut sessions[place], participant);
            }
        }
        let ends: HashMap<_, _> = self
            .participants
            .iter()
            .filter_map(|one| Some((&one.key, one.end?)))
            .collect();
        for (session, agent) in sessions.iter_mut().zip(observed) {
            let dispatches = agent
                .history()
                .into_iter()
                .flat_map(|history| &history.dispatches);
            let settled =
                dispatches.filter_map(|(_, id)| ends.get(&ParticipantId::Attempt(id.clone())));
            session.task_ends = settled.copied().chain(session.settled_at).collect();
        }
        sessions
    }
}

/// Whether its work is settled, and it has been prompted for something else since.
pub(super) fn has_moved_on(session: &Session, participant: &Participant) -> bool {
    let times = participant.end.zip(session.prompted_at);
    !participant.is_current() && times.is_some_and(|(end, prompt)| prompt - end > AFTERWORD)
}

fn seat(session: &mut Session, participant: &Participant) {
    (session.role, session.attempt_id) = match &participant.key {
        ParticipantId::Attempt(id) => (Some(Role::Worker), Some(id.clone())),
        ParticipantId::Coordinator(_) => (Some(Role::Coordinator), None),
    };
    session.task_id = participant.task.as_ref().map(|task| task.id.clone());
    if let Some(task) = &participant.task {
        session.title = task.title();
    }
    session.run_id.clone_from(&participant.run);
    session.settled_at = participant.end;
    session.handle = participant.handle.clone().or(session.handle.take());
    session.host = session.host.take().or_else(|| participant.host.clone());
    session.project = session
        .project
        .take()
        .or_else(|| participant.project.clone());
}

/// Whether an agent that no Run is waiting for is worth a line.
pub(super) fn is_listed(
    session: &Session,
    agent: &Observed,
    orca_runs: bool,
    now: Timestamp,
) -> bool {
    let seen_at = session.seen_at().or_else(|| agent.history()?.seen_at);
    let was_seen_within = |time| seen_at.is_some_and(|at| now - at < time);
    // A session that was opened and closed without a word did nothing, nor does a bare exit say what did.
    let has_begun = agent
        .history()
        .map_or(session.cwd.is_some(), |history| !history.prompts.is_empty());
    match session.exit() {
        _ if session.alive == Some(true) => true,
        Some(exit) if exit.cause == ExitCause::Lost && exit.in_turn => was_seen_within(LOST_FOR),
        Some(_) => has_begun && was_seen_within(LISTED_FOR),
        None if session.is_listed_by_cli => true,
        None if orca_runs && agent.pane().is_some() => {
            seen_at.is_none() || was_seen_within(REPORT_LASTS)
        }
        None => was_seen_within(LISTED_FOR),
    }
}

/// Marks the agents without a process of their own to look up that a crash seems to have ended.
pub(super) fn infer_crash(
    observed: &mut [Observed],
    terminals_lost_at: Option<Timestamp>,
    orca: &Runtime,
    now: Timestamp,
) {
    let in_orca = || {
        observed
            .iter()
            .filter(|agent| agent.report.as_ref().is_some_and(|report| report.is_here()))
    };
    let restarted_at = orca
        .started_at
        .filter(|_| orca.liveness == Liveness::Running);
    let has_survivor = in_orca().any(|agent| {
        agent.is_alive() == Some(true)
            && agent
                .process_started_at()
                .zip(restarted_at)
                .is_none_or(|(own, orca)| own < orca)
    });
    let lost = in_orca()
        .filter(|agent| agent.has_process() && agent.is_alive() == Some(false))
        .count();
    let by_others = (lost > 1).then(|| restarted_at.map_or(now, |at| at.min(now)));
    let Some(at) = terminals_lost_at.max(by_others).filter(|_| !has_survivor) else {
        return;
    };
    for agent in observed
        .iter_mut()
        .filter(|agent| agent.report.as_ref().is_some_and(|report| report.is_here()))
    {
        if agent
            .outlived_by
            .is_none_or(|(earlier, _)| agent.seen_at() > Some(earlier))
        {
            agent.outlived_by = Some((at, false));
        }
    }
}
