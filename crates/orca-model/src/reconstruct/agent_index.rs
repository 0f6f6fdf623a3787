//! Who is who in a run. An agent is one pane or chat session, whatever handles it was given.

use foldhash::{HashMap, HashMapExt, HashSet};

use super::AttemptFacts;
use crate::data::order::Order;
use crate::data::{AgentName, AttemptStatus, Handle, MessageType, Timestamp};
use crate::orca::records::RunRecords;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Identity<'a> {
    Session(&'a str),
    Pane(&'a str),
    Handle(&'a str),
    /// A worker on a paired server, of which nothing else is known here.
    Attempt(&'a str),
}

impl<'a> Identity<'a> {
    fn of_address(handle: &'a Handle) -> Self {
        match (handle.attempt(), handle.session()) {
            (Some(attempt), _) => Self::Attempt(attempt),
            (_, Some(session)) => Self::Session(session),
            _ => Self::Handle(handle),
        }
    }
}

pub(super) struct AgentIndex<'a> {
    /// Each agent's attempts, oldest first.
    pub(super) attempts: Vec<Vec<usize>>,
    pub(super) names: Vec<AgentName>,
    by_identity: HashMap<Identity<'a>, usize>,
    coordinators: HashSet<Identity<'a>>,
}

impl<'a> AgentIndex<'a> {
    /// Also gives each attempt its agent.
    pub(super) fn new(
        records: &'a RunRecords,
        not_heartbeats: &[usize],
        attempts: &mut [AttemptFacts<'a>],
    ) -> Self {
        let mut index = Self {
            attempts: Vec::new(),
            names: Vec::new(),
            by_identity: HashMap::with_capacity(attempts.len() * 3),
            coordinators: HashSet::default(),
        };
        let mut in_order: Vec<_> = attempts.iter_mut().collect();
        in_order.order_by(|attempt| got_agent_at(attempt));
        for attempt in in_order {
            let row = attempt.row;
            let identities = [
                row.session().map(Identity::Session),
                row.assignee_pane_key
                    .as_ref()
                    .map(|pane| Identity::Pane(pane.leaf())),
                attempt.agent_handle().map(Identity::of_address),
            ];
            let identities = identities.into_iter().flatten();
            // A worker on another server can be at work without any handle being known here.
            let has_started = matches!(
                row.status,
                AttemptStatus::Dispatched | AttemptStatus::Completed
            );
            let is_elsewhere = row.paired.is_some() || attempt.remote.is_some() && has_started;
            if identities.clone().next().is_none() && !is_elsewhere {
                continue;
            }
            let known = identities
                .clone()
                .find_map(|identity| index.by_identity.get(&identity).copied());
            let agent = known.unwrap_or_else(|| {
                index.attempts.push(Vec::new());
                index
                    .names
                    .push(format!("A{}", index.attempts.len()).into());
                index.attempts.len() - 1
            });
            let mailbox = Identity::Attempt(&row.id);
            index.by_identity.extend(
                identities
                    .chain([mailbox])
                    .map(|identity| (identity, agent)),
            );
            index.attempts[agent].push(attempt.position);
            attempt.agent = Some(agent);
            attempt.agent_name = Some(index.names[agent].clone());
        }
        index.find_coordinators(records, not_heartbeats);
        index
    }

    fn find_coordinators(&mut self, records: &'a RunRecords, not_heartbeats: &[usize]) {
        let rows = &records.rows;
        let run = records.head.orca_run.as_deref();
        let recorded = rows
            .coordinators
            .iter()
            .map(|coordinator| &coordinator.terminal_handle);
        let recorded = recorded.chain(run.and_then(|run| run.coordinator_handle.as_ref()));
        self.coordinators.extend(recorded.map(Identity::of_address));
        self.coordinators
            .extend(run.and_then(|run| run.session()).map(Identity::Session));

        // Whoever creates tasks or is reported to also coordinates, unless they are a worker here.
        let creators = rows
            .tasks
            .iter()
            .filter_map(|task| task.created_by_terminal_handle.as_ref());
        let messages = not_heartbeats
            .iter()
            .map(|&position| &rows.messages[position]);
        let reports = messages.filter(|message| {
            message.kind == MessageType::WorkerDone || message.kind.is_question()
        });
        let reported_to = reports
            .map(|message| &message.to_handle)
            .filter(|_| !rows.tasks.is_empty());
        let acting = creators.chain(reported_to).map(Identity::of_address);
        self.coordinators
            .extend(acting.filter(|handle| !self.by_identity.contains_key(handle)));
    }

    pub(super) fn is_coordinator(&self, handle: &Handle) -> bool {
        handle.run().is_some() || self.coordinators.contains(&Identity::of_address(handle))
    }

    pub(super) fn agent_at(&self, handle: &Handle) -> Option<usize> {
        self.by_identity.get(&Identity::of_address(handle)).copied()
    }

    pub(super) fn agent_in_pane(&self, leaf: &str) -> Option<usize> {
        self.by_identity.get(&Identity::Pane(leaf)).copied()
    }
}

/// Workers that start together get their terminals in any order. Numbering them as they get one,
/// rather than as they were asked for, keeps a slow starter from renaming the others.
fn got_agent_at(attempt: &AttemptFacts<'_>) -> Option<Timestamp> {
    let own_terminal = attempt
        .terminal
        .filter(|terminal| terminal.origin_dispatch_id.as_ref() == Some(&attempt.row.id));
    own_terminal
        .and_then(|terminal| terminal.created_at)
        .max(attempt.row.began_at())
}
