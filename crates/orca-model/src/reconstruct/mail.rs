//! Linking each message to the task and attempt that it is about.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::RunFacts;
use crate::data::{Handle, MessageType, Party, Timestamp};
use crate::orca::records::{Feature, MessageRow};

/// A message, with the positions of what it has to do with.
#[derive(Clone, Debug)]
pub(crate) struct MessageFacts {
    pub(crate) row: Arc<MessageRow>,
    pub(crate) task: Option<usize>,
    pub(crate) attempt: Option<usize>,
    /// Whether no id names its task, which was worked out from who had what at the time.
    pub(crate) is_inferred: bool,
    /// Whether the agent of that attempt sent it.
    pub(crate) is_from_worker: bool,
    /// Whether the worker wrote it, and not Orca in the worker's name.
    pub(crate) is_sign_of_life: bool,
    /// The attempt whose worker it is for.
    pub(crate) recipient: Option<usize>,
    /// Whether its recipient has yet to see it. Fetching mail does not mark it as read.
    pub(crate) is_unseen: bool,
    /// The message that began its thread, if that is another.
    pub(crate) reply_to: Option<usize>,
    sender: Option<usize>,
}

impl MessageFacts {
    pub(super) fn sender(&self, facts: &RunFacts<'_>) -> Party {
        match self.sender {
            Some(agent) => Party::Agent(facts.agents.names[agent].clone()),
            None if self.row.is_orcas_notice() => Party::Other("Orca".to_owned()),
            None => party(facts, &self.row.from_handle),
        }
    }
}

pub(super) fn party(facts: &RunFacts<'_>, handle: &Handle) -> Party {
    match facts.agents.agent_at(handle) {
        _ if facts.is_coordinator(handle) => Party::Coordinator,
        Some(agent) => Party::Agent(facts.agents.names[agent].clone()),
        None if handle.is_empty() => Party::Other("unknown".to_owned()),
        None => Party::Other(crate::system::text::excerpt(handle.short(), 40)),
    }
}

/// Links the messages that `facts` does not have yet. None may be on a thread with one that it has.
pub(super) fn link(facts: &mut RunFacts<'_>) {
    let rows = &facts.records.rows;
    let known = facts.messages.len();
    facts.messages.reserve(rows.messages.len() - known);
    let batches = rows.deliveries.iter();
    let fetched: HashSet<_> = batches.flat_map(|batch| &batch.message_ids).collect();
    let mut threads: HashMap<&str, usize> = HashMap::default();
    for (position, row) in rows.messages.iter().enumerate().skip(known) {
        let thread = row.thread_id.as_deref();
        let reply_to = thread.and_then(|thread| threads.get(thread).copied());
        if row.kind != MessageType::Heartbeat {
            for name in [row.id.as_str()].into_iter().chain(thread) {
                threads.entry(name).or_insert(position);
            }
        }
        let mut message = facts_of(facts, row, reply_to);
        let was_typed_in = row.delivered_at.is_some() && !facts.has(Feature::Runs);
        message.is_unseen = row.is_unread() && !was_typed_in && !fetched.contains(&row.id);
        if let Some(attempt) = message.attempt {
            facts.attempts[attempt].messages.push(position);
        }
        if let Some(attempt) = message.recipient {
            facts.attempts[attempt].received.push(position);
        }
        facts.messages.push(message);
    }
}

fn facts_of(facts: &RunFacts<'_>, row: &Arc<MessageRow>, reply_to: Option<usize>) -> MessageFacts {
    let addressee = facts.agents.agent_at(&row.to_handle);
    let recipient = attempt_behind(facts, &row.to_handle, addressee, row);
    let is_lifecycle = matches!(row.kind, MessageType::Heartbeat | MessageType::WorkerDone);
    let in_pane = || {
        facts
            .agents
            .agent_in_pane(row.sender_pane_key.as_ref()?.leaf())
    };
    let sender = facts.agents.agent_at(&row.from_handle).or_else(in_pane);
    // A coordinator may also give itself a task. Only its reports are then a worker's.
    let sender = sender.filter(|_| is_lifecycle || !facts.is_coordinator(&row.from_handle));

    let named_attempt = row
        .payload
        .attempt_id
        .as_deref()
        .and_then(|id| facts.attempt(id));
    let task_id = row.payload.task_id.as_deref();
    let named_task = task_id
        .filter(|_| named_attempt.is_none())
        .and_then(|id| facts.task(id));
    let (task, attempt, is_inferred) = match (named_attempt, named_task) {
        (Some(attempt), _) => (Some(attempt.task), Some(attempt.position), false),
        (None, Some(task)) => {
            let begun = || {
                facts
                    .attempts_at(task)
                    .filter(|attempt| attempt.row.began_at() <= row.created_at)
            };
            let senders = begun().rfind(|attempt| sender.is_some() && attempt.agent == sender);
            let attempt = senders.or_else(|| begun().next_back());
            (
                Some(task.position),
                attempt.map(|attempt| attempt.position),
                false,
            )
        }
        (None, None) => {
            let thread = reply_to.map(|first| &facts.messages[first]);
            let thread = thread.filter(|first| first.row.from_handle != row.from_handle);
            let by_thread = thread.and_then(|first| Some((first.attempt?, first.is_inferred)));
            let by_sender = || attempt_behind(facts, &row.from_handle, sender, row);
            match by_thread.or_else(by_sender).or(recipient) {
                Some((attempt, inferred)) => {
                    (Some(facts.attempts[attempt].task), Some(attempt), inferred)
                }
                None => (None, None, false),
            }
        }
    };
    let is_from_worker = attempt.is_some_and(|attempt| {
        let attempt = &facts.attempts[attempt];
        match sender {
            Some(_) => attempt.agent == sender,
            // An old Orca could reissue a handle and record no pane, and then checked only the ids.
            None => {
                is_lifecycle && row.rejection().is_none()
                    || row.from_handle.attempt() == Some(&attempt.row.id)
                    // The handle that it had before it was resumed is no longer recorded.
                    || attempt.was_resumed() && !is_inferred && !facts.is_coordinator(&row.from_handle)
            }
        }
    });
    let sender = sender.or_else(|| facts.attempts[attempt.filter(|_| is_from_worker)?].agent);
    let recipient = recipient.filter(|_| !facts.is_coordinator(&row.to_handle));
    MessageFacts {
        row: Arc::clone(row),
        task,
        attempt,
        is_inferred,
        is_from_worker,
        is_sign_of_life: is_from_worker && !row.is_orcas_notice(),
        recipient: recipient.map(|(attempt, _)| attempt),
        is_unseen: false,
        reply_to,
        sender,
    }
}

/// The attempt that an address stands for, and whether that is inferred: a mailbox names its
/// attempt, while a terminal stands for the one that its agent had at the time.
fn attempt_behind(
    facts: &RunFacts<'_>,
    handle: &Handle,
    agent: Option<usize>,
    row: &MessageRow,
) -> Option<(usize, bool)> {
    if let Some(id) = handle.attempt() {
        return Some((facts.attempt(id)?.position, false));
    }
    let at: Timestamp = row.created_at?;
    let attempts = facts.agents.attempts[agent?]
        .iter()
        .map(|&position| &facts.attempts[position]);
    let attempt = attempts
        .rev()
        .find(|attempt| attempt.row.began_at() <= Some(at))?;
    // What comes too late is still about the attempt that it is too late for.
    let had_it = attempt.row.completed_at.is_none_or(|end| at <= end)
        || row.kind == MessageType::WorkerDone
        || row.rejection().is_some();
    had_it.then_some((attempt.position, true))
}
