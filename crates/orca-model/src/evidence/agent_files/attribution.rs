//! Deciding whose work each moment of a transcript was.
//!
//! - An attempt has a session from the prompt that dispatched it until the next such prompt.
//! - A session that replaces or forks another goes on for the attempt that is still open there.
//! - A Run's coordinator has a session from the turn in which it bound the Run, until it binds
//!   another or is prompted after the Run's end.
//! - A worker that coordinates a nested Run still works for its own attempt.
//! - A subagent works for whoever has its parent.
//! - Whatever is left is the session's own.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use chrono::TimeDelta;

use super::index::resolved;
use super::scan::Scan;
use crate::data::AgentKey;
use crate::evidence::participant::{PaneId, Participant};
use crate::time::Timestamp;

/// No real chain of forks is this long, but a file can name its own descendant as its parent.
const MAX_GENERATIONS: usize = 256;

/// What Orca says about who wrote which transcript.
#[derive(Default)]
pub(super) struct TranscriptOwners<'a> {
    /// The participants that the hook file or the database names for a transcript.
    pub(super) participants: HashMap<PathBuf, Vec<&'a Participant>>,
    /// The pane that a transcript is being written from.
    pub(super) pane_ids: HashMap<PathBuf, &'a PaneId>,
}

/// Answers for each of a list of scans, which are named by their places in it.
pub(super) struct Attribution<'a> {
    sessions: Vec<Session<'a>>,
}

struct Session<'a> {
    /// The scan whose claims apply: its own, or for a subagent that of the agent that started it.
    principal: usize,
    /// The id of its earliest ancestor, whose file may be gone.
    family: &'a str,
    generation: usize,
    attempts: Vec<Claim<'a>>,
    coordinators: Vec<Claim<'a>>,
}

/// From this time on the session works for this participant, or for none that is known.
type Claim<'a> = (Timestamp, Option<&'a Participant>);

impl<'a> Attribution<'a> {
    pub(super) fn new(
        scans: &[&'a Scan],
        participants: &'a [Participant],
        owners: &TranscriptOwners<'a>,
    ) -> Self {
        let known: HashMap<_, _> = participants.iter().map(|it| (&it.key, it)).collect();
        let mut sessions = lineage(scans);
        let mut families = HashMap::<_, Vec<_>>::new();
        for (index, session) in sessions.iter().enumerate() {
            if session.principal == index {
                families.entry(session.family).or_default().push(index);
            }
        }
        for members in families.into_values() {
            let family: Vec<_> = members.iter().map(|&index| scans[index]).collect();
            let coordinators = coordinator_claims(&family, &known, owners);
            let own: Vec<_> = family
                .iter()
                .map(|scan| attempt_claims(scan, &known, owners))
                .collect();
            for ((&index, scan), claims) in members.iter().zip(&family).zip(&own) {
                let inherited = inherited_claim(scan, own.iter().flatten());
                sessions[index].attempts = inherited.into_iter().chain(claims.clone()).collect();
                sessions[index].coordinators.clone_from(&coordinators);
            }
        }
        Self { sessions }
    }

    /// The one participant that is charged for what a scan did at a time.
    pub(super) fn participant_at(&self, scan: usize, time: Timestamp) -> Option<&'a Participant> {
        match self.roles_at(scan, time) {
            [Some(attempt), Some(run)] if attempt.ended_before(run.begin) => Some(run),
            [attempt, run] => attempt.or(run),
        }
    }

    /// The attempt and the coordinator that a scan was at a time.
    pub(super) fn roles_at(&self, scan: usize, time: Timestamp) -> [Option<&'a Participant>; 2] {
        let session = &self.sessions[self.principal(scan)];
        [&session.attempts, &session.coordinators].map(|claims| {
            let begun = claims.partition_point(|(from, _)| *from <= time);
            claims[..begun].last()?.1
        })
    }

    pub(super) fn principal(&self, scan: usize) -> usize {
        self.sessions[scan].principal
    }

    pub(super) fn family(&self, scan: usize) -> &'a str {
        self.sessions[scan].family
    }

    /// How many ancestors a scan has. Of two copies of a line, the original has fewer.
    pub(super) fn generation(&self, scan: usize) -> usize {
        self.sessions[scan].generation
    }
}

fn lineage<'a>(scans: &[&'a Scan]) -> Vec<Session<'a>> {
    let by_id: HashMap<_, _> = (scans.iter().enumerate())
        .map(|(index, scan)| (scan.transcript.session_id(), index))
        .collect();
    let session = |index: usize| {
        let parent_of = |&index: &usize| by_id.get(scans[index].parent()?).copied();
        let line = std::iter::successors(Some(index), parent_of).take(MAX_GENERATIONS);
        let line: Vec<_> = line.collect();
        let oldest = line.last().copied().unwrap_or(index);
        let principal = line
            .iter()
            .find(|&&it| !scans[it].figures.origin.is_subagent);
        Session {
            principal: principal.copied().unwrap_or(index),
            family: scans[oldest]
                .parent()
                .unwrap_or(scans[oldest].transcript.session_id()),
            generation: line.len(),
            attempts: Vec::new(),
            coordinators: Vec::new(),
        }
    };
    (0..scans.len()).map(session).collect()
}

fn attempt_claims<'a>(
    scan: &Scan,
    known: &HashMap<&AgentKey, &'a Participant>,
    owners: &TranscriptOwners<'a>,
) -> Vec<Claim<'a>> {
    let named = named_participants(scan, owners);
    let mut claims = Vec::new();
    for (at, id) in &scan.figures.dispatches {
        match known.get(&AgentKey::Attempt(id.clone())) {
            Some(&attempt) if named.contains(&attempt) || could_serve(scan, attempt, owners) => {
                claims.push((*at, Some(attempt)));
            }
            // Someone pasted another agent's command here.
            Some(_) => {}
            None => claims.push((*at, None)),
        }
    }
    // Codex records nothing that ties the session after `/clear` to the one before.
    for attempt in named
        .into_iter()
        .filter(|participant| participant.is_attempt())
    {
        if !claims.iter().any(|(_, claimed)| *claimed == Some(attempt)) {
            claims.push((attempt.begin, Some(attempt)));
        }
    }
    claims.sort_by_key(|(from, _)| *from);
    claims
}

fn could_serve(scan: &Scan, attempt: &Participant, owners: &TranscriptOwners<'_>) -> bool {
    let is_in = |worktree: &Path| {
        (scan.figures.origin.cwd.as_ref()).is_none_or(|cwd| cwd.starts_with(worktree))
    };
    let is_in_worktree = (attempt.worktree.as_deref())
        .is_none_or(|worktree| is_in(worktree) || resolved(worktree).is_some_and(|it| is_in(&it)));
    // A session that begins with the prompt is the attempt's, even if it was resumed in a new pane.
    let first_dispatch = scan.figures.dispatches.first().map(|(at, _)| at);
    let had_other_work = scan.figures.prompts.first() < first_dispatch;
    let pane_ids = owners
        .pane_ids
        .get(&scan.transcript.path)
        .zip(attempt.pane_id());
    let is_in_other_pane = pane_ids.is_some_and(|(id, own)| **id != own);
    is_in_worktree && !(is_in_other_pane && had_other_work)
}

/// The participants that are named for a transcript, unless they were over before it began.
fn named_participants<'a>(scan: &Scan, owners: &TranscriptOwners<'a>) -> Vec<&'a Participant> {
    let named = owners
        .participants
        .get(&scan.transcript.path)
        .into_iter()
        .flatten();
    let was_over = |participant: &Participant| {
        scan.figures
            .started_at
            .is_some_and(|at| participant.ended_before(at))
    };
    named
        .copied()
        .filter(|participant| !was_over(participant))
        .collect()
}

fn inherited_claim<'a: 'b, 'b>(
    scan: &Scan,
    family: impl Iterator<Item = &'b Claim<'a>>,
) -> Option<Claim<'a>> {
    let started_at = scan.parent().and(scan.figures.started_at)?;
    let earlier = family.filter(|(from, _)| *from < started_at);
    let attempt = earlier.max_by_key(|(from, _)| *from)?.1?;
    (!attempt.ended_before(started_at)).then_some((Timestamp::MIN_UTC, Some(attempt)))
}

fn coordinator_claims<'a>(
    family: &[&Scan],
    known: &HashMap<&AgentKey, &'a Participant>,
    owners: &TranscriptOwners<'a>,
) -> Vec<Claim<'a>> {
    let recorded = family.iter().flat_map(|scan| &scan.figures.runs);
    let mut bindings: Vec<Claim<'a>> = recorded
        .map(|(at, run)| (*at, known.get(&AgentKey::Coordinator(run.clone())).copied()))
        .collect();
    for run in family
        .iter()
        .flat_map(|scan| named_participants(scan, owners))
    {
        if !run.is_attempt() && !bindings.iter().any(|(_, bound)| *bound == Some(run)) {
            // The database drops the fraction of a second.
            bindings.push((run.begin + TimeDelta::milliseconds(999), Some(run)));
        }
    }
    bindings.sort_by_key(|(at, _)| *at);
    bindings.dedup();

    let prompts = || {
        family
            .iter()
            .flat_map(|scan| &scan.figures.prompts)
            .copied()
    };
    let mut claims: Vec<Claim<'a>> = Vec::new();
    let mut previous = None;
    for (at, run) in bindings {
        let turn = prompts().filter(|prompt| *prompt <= at).max();
        let from = turn.filter(|turn| Some(*turn) > previous).unwrap_or(at);
        claims.retain(|(earlier, _)| *earlier < from);
        claims.push((from, run));
        let after_end =
            prompts().filter(|it| *it > at && run.is_some_and(|run| run.ended_before(*it)));
        claims.extend(after_end.min().map(|until| (until, None)));
        previous = Some(at);
    }
    claims
}
