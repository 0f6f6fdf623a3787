//! Deciding whose work each moment of a session was.
//!
//! - An attempt has a session from the prompt that dispatched it until the next such prompt.
//! - Failing that, it has the session that Orca recorded for it, and last the one in its pane, if
//!   nothing contradicts that.
//! - A session that replaces or forks another goes on for the attempt that is still open there.
//! - A Run's coordinator has a session from the turn in which it bound the Run, until it binds
//!   another or is prompted after the Run's end. If no session bound the Run, the first to start a
//!   worker in it made it.
//! - A worker that coordinates a nested Run still works for its own attempt.
//! - A subagent works for whoever has its parent.
//! - Whatever is left is the session's own.

use std::path::Path;

use chrono::TimeDelta;
use foldhash::HashMap;

use super::participant::{Participant, ParticipantId};
use crate::agents::{History, Kinship, Owners, kinship};
use crate::data::order::Order;
use crate::data::{PaneId, Timestamp};

/// What is known of one session.
#[derive(Clone, Copy)]
pub(crate) struct KnownSession<'a> {
    pub(crate) id: &'a str,
    pub(crate) history: &'a History,
    /// The pane that Orca reports it in, unless that cannot be trusted.
    pub(crate) pane: Option<&'a PaneId>,
    pub(crate) alive: Option<bool>,
}

/// Answers for each of a list of sessions, which are named by their places in it.
pub(crate) struct Attribution<'a> {
    sessions: &'a [KnownSession<'a>],
    kin: Vec<Kinship<'a>>,
    attempts: Vec<Vec<Claim<'a>>>,
    coordinators: Vec<Vec<Claim<'a>>>,
}

/// From this time on the session works for this participant, or for none that is known.
type Claim<'a> = (Timestamp, Option<&'a Participant>);

impl<'a> Attribution<'a> {
    pub(crate) fn new(sessions: &'a [KnownSession<'a>], participants: &'a [Participant]) -> Self {
        let histories: Vec<_> = sessions
            .iter()
            .map(|session| (session.id, session.history))
            .collect();
        let kin = kinship(&histories);
        let mut families = HashMap::<_, Vec<_>>::default();
        for (index, kin) in kin
            .iter()
            .enumerate()
            .filter(|(index, kin)| kin.principal == *index)
        {
            families.entry(kin.family).or_default().push(index);
        }

        let ties = Ties::new(sessions, &kin, participants);
        let mut attempts = vec![Vec::new(); sessions.len()];
        let mut coordinators = attempts.clone();
        for members in families.into_values() {
            let of_runs = ties.coordinator_claims(&members);
            let own: Vec<_> = members
                .iter()
                .map(|&index| ties.attempt_claims(index))
                .collect();
            for (&index, claims) in members.iter().zip(&own) {
                let inherited = inherited_claim(sessions[index].history, own.iter().flatten());
                attempts[index] = inherited
                    .into_iter()
                    .chain(claims.iter().copied())
                    .collect();
                coordinators[index].clone_from(&of_runs);
            }
        }
        Self {
            sessions,
            kin,
            attempts,
            coordinators,
        }
    }

    /// The one participant that is charged for what a session did at a time.
    pub(crate) fn participant_at(
        &self,
        session: usize,
        time: Timestamp,
    ) -> Option<&'a Participant> {
        let [attempt, run] = self.claims_at(session, time).map(|claim| claim?.1);
        match (attempt, run) {
            (Some(attempt), Some(run)) if attempt.ended_before(run.begin) => Some(run),
            _ => attempt.or(run),
        }
    }

    /// Who is charged for a session from each time on.
    pub(crate) fn owners(&self, session: usize) -> Owners<Option<&'a ParticipantId>> {
        let principal = self.kin[session].principal;
        let claims = self.attempts[principal]
            .iter()
            .chain(&self.coordinators[principal]);
        let mut times: Vec<_> = claims.map(|(from, _)| *from).collect();
        times.push(Timestamp::MIN_UTC);
        times.order_by(|from| *from);
        let owner_at = |from| Some(&self.participant_at(session, from)?.key);
        times
            .into_iter()
            .map(|from| (from, owner_at(from)))
            .collect()
    }

    fn claims_at(&self, session: usize, time: Timestamp) -> [Option<Claim<'a>>; 2] {
        let principal = self.kin[session].principal;
        [&self.attempts[principal], &self.coordinators[principal]].map(|claims| {
            let begun = claims.partition_point(|(from, _)| *from <= time);
            claims[..begun].last().copied()
        })
    }

    /// The session in which each participant's work goes on, or ended.
    pub(crate) fn latest_sessions(&self) -> HashMap<&'a ParticipantId, (&'a Participant, usize)> {
        let mut claimed = Vec::new();
        for (index, session) in self.sessions.iter().enumerate() {
            let claims = self
                .claims_at(index, Timestamp::MAX_UTC)
                .into_iter()
                .flatten();
            for (from, participant) in claims.filter_map(|(from, claimed)| Some((from, claimed?))) {
                let is_in_pane =
                    session.pane.is_some() && session.pane == participant.pane.as_ref();
                // A Run is with whoever bound it last.
                let bound_at = (!participant.is_attempt()).then_some(from);
                let rank = (
                    is_in_pane,
                    bound_at,
                    session.alive == Some(true),
                    session.history.seen_at,
                );
                if !session.history.origin.is_subagent {
                    claimed.push((rank, participant, index));
                }
            }
        }
        claimed.order_by(|(rank, ..)| *rank);
        let claimed = claimed.into_iter();
        claimed
            .map(|(_, participant, index)| (&participant.key, (participant, index)))
            .collect()
    }
}

/// All that ties sessions to participants.
struct Ties<'a> {
    sessions: &'a [KnownSession<'a>],
    known: HashMap<&'a ParticipantId, &'a Participant>,
    /// For each session, the participants that Orca names for it.
    named: Vec<Vec<&'a Participant>>,
    /// Each Run that no session bound, with the session that made it by starting a worker.
    makers: HashMap<ParticipantId, (Timestamp, usize)>,
}

impl<'a> Ties<'a> {
    fn new(
        sessions: &'a [KnownSession<'a>],
        kin: &[Kinship<'_>],
        participants: &'a [Participant],
    ) -> Self {
        // Most participants have long finished, and have neither a session nor a pane among these.
        let ids = sessions.iter().map(|session| (session.id, Vec::new()));
        let panes = sessions
            .iter()
            .filter_map(|session| Some((session.pane?, Vec::new())));
        let (mut by_session, mut by_pane) = (HashMap::from_iter(ids), HashMap::from_iter(panes));
        for participant in participants {
            for id in &participant.sessions {
                if let Some(named) = by_session.get_mut(id.as_str()) {
                    named.push(participant);
                }
            }
            if let Some(in_pane) = participant
                .pane
                .as_ref()
                .and_then(|pane| by_pane.get_mut(pane))
            {
                in_pane.push(participant);
            }
        }
        // The sessions whose own transcripts show them to be each participant.
        let mut holders = HashMap::<_, Vec<_>>::default();
        for (index, session) in sessions
            .iter()
            .enumerate()
            .filter(|(index, _)| kin[*index].principal == *index)
        {
            let attempts = session
                .history
                .dispatches
                .iter()
                .map(|(_, id)| ParticipantId::Attempt(id.clone()));
            let runs = session
                .history
                .bindings
                .iter()
                .map(|(_, id)| ParticipantId::Coordinator(id.clone()));
            attempts
                .chain(runs)
                .for_each(|key| holders.entry(key).or_default().push(index));
        }

        let named = sessions.iter().enumerate().map(|(index, session)| {
            let in_pane = session
                .pane
                .and_then(|pane| by_pane.get(pane))
                .into_iter()
                .flatten()
                .copied();
            let (attempts, mut named): (Vec<_>, Vec<_>) = in_pane.partition(|one| one.is_attempt());
            named.extend(
                attempts
                    .into_iter()
                    .max_by_key(|attempt| (attempt.end.is_none(), attempt.begin)),
            );
            named.retain(|participant| {
                let others = holders.get(&participant.key).into_iter().flatten();
                let mut others = others.filter(|&&other| kin[other].family != kin[index].family);
                let goes_on = |&other: &usize| {
                    let seen_at = sessions[other].history.seen_at;
                    sessions[other].alive == Some(true) || seen_at > session.history.started_at
                };
                is_in_worktree(session.history, participant)
                    && !(participant.is_attempt() && others.any(goes_on))
            });
            named.extend(by_session.get(session.id).into_iter().flatten());
            let started_at = session.history.started_at;
            named.retain(|participant| !started_at.is_some_and(|at| participant.ended_before(at)));
            named
        });
        let named = named.collect();

        let mut makers = HashMap::default();
        for (index, session) in sessions.iter().enumerate() {
            for (at, run) in &session.history.worker_starts {
                let key = ParticipantId::Coordinator(run.clone());
                if !holders.contains_key(&key) {
                    let first = makers.entry(key).or_insert((*at, index));
                    *first = (*at, index).min(*first);
                }
            }
        }
        Self {
            sessions,
            known: participants
                .iter()
                .map(|participant| (&participant.key, participant))
                .collect(),
            named,
            makers,
        }
    }

    fn attempt_claims(&self, index: usize) -> Vec<Claim<'a>> {
        let (session, named) = (&self.sessions[index], &self.named[index]);
        let mut claims = Vec::new();
        for (at, id) in &session.history.dispatches {
            match self.known.get(&ParticipantId::Attempt(id.clone())) {
                Some(&attempt) if named.contains(&attempt) || could_serve(session, attempt) => {
                    claims.push((*at, Some(attempt)));
                }
                // Someone pasted another agent's command here.
                Some(_) => {}
                None => claims.push((*at, None)),
            }
        }
        // Its task may not have been submitted yet, or may be in the session before a `/clear`.
        for &attempt in named.iter().filter(|participant| participant.is_attempt()) {
            if !claims.iter().any(|(_, claimed)| *claimed == Some(attempt)) {
                claims.push((attempt.begin, Some(attempt)));
            }
        }
        claims.order_by(|(from, _)| *from);
        claims
    }

    fn coordinator_claims(&self, family: &[usize]) -> Vec<Claim<'a>> {
        let histories = || family.iter().map(|&index| self.sessions[index].history);
        let find = |key: &ParticipantId| self.known.get(key).copied();
        let recorded = histories().flat_map(|history| &history.bindings);
        let mut bindings: Vec<Claim<'a>> = recorded
            .map(|(at, run)| (*at, find(&ParticipantId::Coordinator(run.clone()))))
            .collect();
        for (key, &(at, _)) in self
            .makers
            .iter()
            .filter(|(_, (_, maker))| family.contains(maker))
        {
            // A worker that starts a helper in its own Run does so long after the Run began.
            let is_new = |run: &&Participant| at - run.begin < LONGEST_START;
            bindings.extend(find(key).filter(is_new).map(|run| (at, Some(run))));
        }
        for &run in family.iter().flat_map(|&index| &self.named[index]) {
            if !run.is_attempt() && !bindings.iter().any(|(_, bound)| *bound == Some(run)) {
                // The database drops the fraction of a second.
                bindings.push((run.begin + TimeDelta::milliseconds(999), Some(run)));
            }
        }
        bindings.order_by(|(at, _)| *at);
        bindings.dedup();

        let prompts = || histories().flat_map(|history| &history.prompts).copied();
        let (mut claims, mut previous): (Vec<Claim<'a>>, _) = (Vec::new(), None);
        for (at, run) in bindings {
            let turn = prompts().filter(|prompt| *prompt <= at).max();
            let from = turn.filter(|turn| Some(*turn) > previous).unwrap_or(at);
            claims.retain(|(earlier, _)| *earlier < from);
            claims.push((from, run));
            let is_after_end = |prompt: &Timestamp| {
                *prompt > at && run.is_some_and(|run| run.ended_before(*prompt))
            };
            claims.extend(
                prompts()
                    .filter(is_after_end)
                    .min()
                    .map(|until| (until, None)),
            );
            previous = Some(at);
        }
        claims
    }
}

/// How long after a Run was made the `worker-start` that made it can return.
const LONGEST_START: TimeDelta = TimeDelta::minutes(5);

fn is_in_worktree(history: &History, participant: &Participant) -> bool {
    let (cwd, worktree) = (
        history.origin.cwd.as_deref(),
        participant.worktree.as_deref(),
    );
    cwd.zip(worktree).is_none_or(|(cwd, worktree)| {
        let real = participant.real_worktree.as_deref().unwrap_or(worktree);
        Path::new(cwd).starts_with(worktree) || Path::new(cwd).starts_with(real)
    })
}

fn could_serve(session: &KnownSession<'_>, attempt: &Participant) -> bool {
    // A session that begins with the prompt is the attempt's, even if it was resumed in a new pane.
    let first_dispatch = session.history.dispatches.first().map(|(at, _)| at);
    let had_other_work = session.history.prompts.first() < first_dispatch;
    let panes = session.pane.zip(attempt.pane.as_ref());
    let is_in_other_pane = panes.is_some_and(|(own, other)| own != other);
    is_in_worktree(session.history, attempt) && !(is_in_other_pane && had_other_work)
}

fn inherited_claim<'a: 'b, 'b>(
    history: &History,
    family: impl Iterator<Item = &'b Claim<'a>>,
) -> Option<Claim<'a>> {
    let started_at = history.origin.parent.as_ref().and(history.started_at)?;
    let earlier = family.filter(|(from, _)| *from < started_at);
    let attempt = earlier.max_by_key(|(from, _)| *from)?.1?;
    (!attempt.ended_before(started_at)).then_some((Timestamp::MIN_UTC, Some(attempt)))
}
