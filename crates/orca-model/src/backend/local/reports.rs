//! Giving each session what Orca reports of it.
//!
//! A report belongs to the session whose id it has. Only one that has no id goes by its pane, and
//! one that fits no session stands for an agent whose files are not read.

use std::collections::BTreeMap;
use std::path::Path;

use foldhash::HashMap;

use super::seating::Seating;
use crate::agents::{AgentFiles, Observed, PaneReport};
use crate::data::PaneId;
use crate::data::order::Order;
use crate::reconstruct::Participant;

/// One report for each pane, from the hook status and from Orca's command line.
pub(super) fn by_pane<'a>(
    hooks: impl Iterator<Item = &'a PaneReport>,
    cli: &[PaneReport],
) -> Vec<PaneReport> {
    let mut reports = BTreeMap::new();
    reports.extend(hooks.map(|report| (report.pane.clone(), report.clone())));
    for listed in cli.iter().cloned() {
        let merged = match reports.remove(&listed.pane) {
            Some(saved) => PaneReport {
                // Orca saves a report up to minutes after its command line has it.
                activity: if listed.received_at() > saved.received_at() {
                    listed.activity
                } else {
                    saved.activity
                },
                exit: saved.exit.or(listed.exit),
                kind: saved.kind.or(listed.kind),
                handle: listed.handle.or(saved.handle),
                worktree: listed.worktree.or(saved.worktree),
                incarnation: listed.incarnation,
                project: listed.project,
                branch: listed.branch,
                host: listed.host,
                is_listed_by_cli: true,
                ..saved
            },
            None => listed,
        };
        reports.insert(merged.pane.clone(), merged);
    }
    reports.into_values().collect()
}

/// `remembered` has the last report of each session whose entry another can overwrite.
pub(super) fn attach(
    observed: &mut Vec<Observed>,
    mut reports: Vec<PaneReport>,
    remembered: &mut HashMap<String, PaneReport>,
    participants: &[Participant],
) {
    // A session that was resumed in another pane has an entry in both.
    reports.order_by(|report| (report.exit.is_none(), report.received_at()));
    let (named, nameless): (Vec<_>, Vec<_>) = reports
        .into_iter()
        .partition(|report| report.session.is_some());
    for report in named {
        match observed
            .iter_mut()
            .find(|agent| Some(&agent.id) == report.session.as_ref())
        {
            Some(agent) => agent.report = Some(report),
            None => observed.push(Observed::reported(report)),
        }
    }
    doubt_shared_panes(observed);
    let mut earlier = std::mem::take(remembered);
    for agent in observed
        .iter_mut()
        .filter(|agent| agent.habits().shares_hooks)
    {
        agent.report = agent.report.take().or_else(|| earlier.remove(&agent.id));
        remembered.extend(
            agent
                .report
                .clone()
                .map(|report| (agent.id.clone(), report)),
        );
    }
    attach_nameless(observed, nameless, participants);
    attach_chats(observed, participants);
    add_unseen_hosted_workers(observed, participants);
}

/// A worker that is hosted for another Orca has no run here to list it, so it needs a session even
/// if only the database knows of it.
fn add_unseen_hosted_workers(observed: &mut Vec<Observed>, participants: &[Participant]) {
    let is_hosted = |one: &&Participant| one.is_attempt() && one.run.is_none() && one.is_current();
    let hosted: Vec<_> = participants.iter().filter(is_hosted).collect();
    if hosted.is_empty() {
        return;
    }
    let seating = Seating::new(observed, participants);
    for worker in hosted
        .into_iter()
        .filter(|one| seating.place_of(one).is_none())
    {
        observed.extend(
            worker
                .pane
                .clone()
                .map(PaneReport::new)
                .map(Observed::reported),
        );
    }
}

/// A shared server reports every agent under the first one's pane. So the pane is believed only if
/// the agent is in its worktree, and no other agent there could be the one that has it.
fn doubt_shared_panes(observed: &mut [Observed]) {
    let is_doubtful = |agent: &Observed| {
        let Some(report) = agent
            .report
            .as_ref()
            .filter(|_| agent.habits().shares_hooks)
        else {
            return false;
        };
        let is_rival = |other: &Observed| {
            other.kind() == agent.kind()
                && other.report.is_none()
                && other.is_alive() != Some(false)
                && other.has_process()
        };
        !is_in_worktree(agent, report)
            || observed
                .iter()
                .any(|other| is_rival(other) && is_in_worktree(other, report))
    };
    let doubtful: Vec<_> = observed.iter().map(is_doubtful).collect();
    for (agent, _) in observed
        .iter_mut()
        .zip(doubtful)
        .filter(|(_, is_doubtful)| *is_doubtful)
    {
        agent
            .report
            .iter_mut()
            .for_each(|report| report.is_own_pane = false);
    }
}

fn is_in_worktree(agent: &Observed, report: &PaneReport) -> bool {
    agent
        .cwd()
        .zip(report.worktree.as_ref())
        .is_none_or(|(cwd, worktree)| Path::new(cwd).starts_with(worktree))
}

fn attach_nameless(
    observed: &mut Vec<Observed>,
    reports: Vec<PaneReport>,
    participants: &[Participant],
) {
    if reports.is_empty() {
        return;
    }
    let seating = Seating::new(observed, participants);
    for report in reports {
        let may_be_meant = |agent: &Observed| {
            let is_free = agent.report.as_ref().is_none_or(|own| !own.is_own_pane);
            is_free
                && report.is_here()
                && report
                    .kind
                    .as_deref()
                    .is_none_or(|kind| agent.kind() == Some(kind))
        };
        let in_pane = seating
            .in_pane(&report.pane)
            .filter(|&place| may_be_meant(&observed[place]));
        let nearby = observed.iter().enumerate().filter(|(_, agent)| {
            may_be_meant(agent)
                && report.exit.is_none()
                && agent.is_alive() == Some(true)
                && is_in_worktree(agent, &report)
        });
        let nearby: Vec<_> = nearby.map(|(place, _)| place).collect();
        let is_read = report.kind.as_deref().is_some_and(AgentFiles::reads);
        match (in_pane, &nearby[..]) {
            (Some(place), _) => observed[place].report = Some(report),
            (None, &[place]) if is_read => observed[place].report = Some(report),
            // It is one of those, and is listed as that.
            (None, [_, ..]) if is_read => {}
            _ => observed.push(Observed::reported(report)),
        }
    }
}

/// A chat is never in the hook status, but has a place in Orca like any pane.
fn attach_chats(observed: &mut [Observed], participants: &[Participant]) {
    for participant in participants
        .iter()
        .filter(|participant| participant.is_current())
    {
        if let Some(pane @ PaneId::Chat(_)) = &participant.pane
            && let Some(agent) = observed
                .iter_mut()
                .find(|agent| participant.sessions.last() == Some(&agent.id))
        {
            agent
                .report
                .get_or_insert_with(|| PaneReport::new(pane.clone()));
        }
    }
}
