//! What several of one machine's agents have in common: a usage limit, a crash, or a file.

use std::collections::BTreeMap;
use std::path::Path;

use chrono::TimeDelta;
use foldhash::HashMap;

use crate::data::order::Order;
use crate::data::{
    Activity, ActivityState, Clash, ExitCause, Role, Session, SharedStop, Timestamp,
    agents_own_folder,
};

/// Agents at one limit can be told slightly different times for its end.
const SAME_RESET: TimeDelta = TimeDelta::minutes(5);
/// While others live on, this many agents must be lost within this time to suggest one cause.
const LOST_TOGETHER: (usize, TimeDelta) = (3, TimeDelta::minutes(5));
/// Edits of one file that are further apart than this are taken to follow each other.
const CLOSE_EDITS: TimeDelta = TimeDelta::minutes(10);

/// Gives each session its `shared_stop` and its `clashes`.
pub(crate) fn find_shared_trouble(sessions: &mut [Session]) {
    for (id, members) in limits(sessions).into_iter().chain(crashes(sessions)) {
        let activities = members
            .iter()
            .filter_map(|&member| sessions[member].activity.as_ref());
        let times = activities.clone().map(|activity| activity.since);
        let stop = SharedStop {
            id,
            since: times.clone().min().unwrap_or_default(),
            latest: times.max().unwrap_or_default(),
            resets_at: activities.filter_map(|activity| activity.resets_at).min(),
            agents: members.len(),
        };
        for member in members {
            sessions[member].shared_stop = Some(stop.clone());
        }
    }
    for (later, clash) in clashes(sessions) {
        sessions[later].clashes.push(clash);
    }
}

/// The id of one cause, and the places of the sessions that it stopped.
type Group = (String, Vec<usize>);

fn in_state(sessions: &[Session], state: ActivityState) -> Vec<(usize, &Activity)> {
    let known = sessions
        .iter()
        .enumerate()
        .filter_map(|(place, session)| Some((place, session.activity.as_ref()?)));
    known
        .filter(|(_, activity)| activity.state == state)
        .collect()
}

/// An agent that was not told when its limit ends is taken to share that of its program.
fn limits(sessions: &[Session]) -> Vec<Group> {
    let mut stopped = in_state(sessions, ActivityState::UsageLimit);
    stopped.order_by(|(_, activity)| (activity.resets_at.is_none(), activity.resets_at));
    let mut limits: Vec<(&str, Option<Timestamp>, Vec<usize>)> = Vec::new();
    for (place, activity) in stopped {
        let kind = sessions[place].kind.as_str();
        let shared = limits.iter_mut().rfind(|(other_kind, resets_at, _)| {
            let resets = resets_at.zip(activity.resets_at);
            *other_kind == kind && resets.is_none_or(|(first, own)| own - first <= SAME_RESET)
        });
        match shared {
            Some((.., members)) => members.push(place),
            None => limits.push((kind, activity.resets_at, vec![place])),
        }
    }
    let id = |kind, resets_at: Option<Timestamp>| {
        format!("{kind}:{}", resets_at.map_or(0, |at| at.timestamp()))
    };
    limits
        .into_iter()
        .map(|(kind, resets_at, members)| (id(kind, resets_at), members))
        .collect()
}

/// Only the agents whose loss is a finding are counted: those in a turn, or with a place in a Run.
fn crashes(sessions: &[Session]) -> Vec<Group> {
    let mut lost = in_state(sessions, ActivityState::Exited);
    lost.retain(|&(place, activity)| {
        let session = &sessions[place];
        let was_needed = |in_turn| {
            if session.role.is_some() {
                session.settled_at.is_none()
            } else {
                in_turn
            }
        };
        activity
            .exit
            .is_some_and(|exit| exit.cause == ExitCause::Lost && was_needed(exit.in_turn))
    });
    lost.order_by(|(_, activity)| activity.since);
    let living = sessions
        .iter()
        .filter(|session| session.alive == Some(true));
    let oldest_survivor = living
        .filter_map(Session::running_since)
        .min()
        .unwrap_or(Timestamp::MAX_UTC);
    let (unsurvived, others) =
        lost.split_at(lost.partition_point(|(_, activity)| activity.since < oldest_survivor));
    let (least, within) = LOST_TOGETHER;
    let bursts = others.chunk_by(|(_, one), (_, next)| next.since - one.since <= within);
    let groups = bursts
        .filter(|burst| burst.len() >= least)
        .chain((unsurvived.len() > 1).then_some(unsurvived));
    let named = groups.filter_map(|group| {
        let id = format!("crash:{}", group.last()?.1.since.timestamp());
        Some((id, group.iter().map(|(place, _)| *place).collect()))
    });
    named.collect()
}

/// One for each pair of agents, with the place of the one that edited last.
fn clashes(sessions: &[Session]) -> Vec<(usize, Clash)> {
    let mut edits = HashMap::<_, Vec<_>>::default();
    for (place, session) in sessions
        .iter()
        .enumerate()
        .filter(|(_, session)| !session.has_exited())
    {
        for (path, times) in &session.work.edits {
            edits
                .entry(path)
                .or_default()
                .extend(times.iter().map(|&at| (at, place)));
        }
    }
    let mut met = Vec::new();
    for (path, mut edits) in edits {
        edits.order_by(|edit| *edit);
        // A fork has a copy of each of its parent's edits.
        let originals = edits
            .chunk_by(|one, next| one.0 == next.0)
            .filter(|same| same.len() == 1);
        let edits: Vec<_> = originals.flatten().copied().collect();
        for (&(first_at, first), &(at, second)) in edits.iter().zip(edits.iter().skip(1)) {
            if first != second
                && is_clash(path, (&sessions[first], first_at), (&sessions[second], at))
            {
                met.push((at, first_at, path, first, second));
            }
        }
    }
    met.order_by(|meeting| *meeting);
    let mut pairs = BTreeMap::<_, (usize, Clash)>::new();
    for (at, first_at, path, first, second) in met {
        let pair = (first.min(second), first.max(second));
        let earlier = pairs
            .remove(&pair)
            .map(|(_, clash)| [clash.other_paths, vec![clash.path]].concat());
        let clash = Clash {
            other: sessions[first].id.clone(),
            other_kind: sessions[first].kind.clone(),
            other_title: Some(sessions[first].title.clone()),
            path: path.clone(),
            times: [first_at, at],
            other_paths: earlier
                .into_iter()
                .flatten()
                .filter(|other| other != path)
                .collect(),
        };
        pairs.insert(pair, (second, clash));
    }
    pairs.into_values().collect()
}

fn is_clash(
    path: &str,
    (first, first_at): (&Session, Timestamp),
    (second, at): (&Session, Timestamp),
) -> bool {
    let is_inside = |session: &Session| {
        session
            .cwd
            .as_ref()
            .is_some_and(|cwd| Path::new(path).starts_with(cwd))
    };
    // Agents can also be asked to work in such a folder.
    let is_own_file = agents_own_folder(path).is_some_and(|folder| {
        let is_worked_in = |session: &Session| {
            let cwd = session.cwd.as_ref().map(|cwd| format!("{cwd}/"));
            cwd.is_some_and(|cwd| agents_own_folder(&cwd) == Some(folder))
        };
        !(is_worked_in(first) && is_worked_in(second))
    });
    // The database drops the fraction of a second.
    let between = first_at.timestamp()..=at.timestamp();
    let follows_finished_work = first
        .task_ends
        .iter()
        .any(|end| between.contains(&end.timestamp()));
    // A coordinator prepares a file for its worker, or goes over it after the report.
    let was_handed_over = (first.role, second.role)
        == (Some(Role::Coordinator), Some(Role::Worker))
        && second
            .prompted_at
            .is_some_and(|prompt| (first_at..=at).contains(&prompt));
    at - first_at <= CLOSE_EDITS
        && (is_inside(first) || is_inside(second))
        && !is_own_file
        && !follows_finished_work
        && !was_handed_over
}
