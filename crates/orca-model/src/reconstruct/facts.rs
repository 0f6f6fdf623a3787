//! One run's rows, joined up: which attempts a task had, who had them, and what they said.

use std::sync::Arc;

use foldhash::HashMap;

use super::agent_index::AgentIndex;
use super::attempt_facts::attempts_of;
use super::graph::Graph;
use super::{AttemptFacts, MessageFacts, QuestionFacts, RunRelations, mail, questions};
use crate::data::{
    Activity, GateStatus, Handle, MessageType, Observation, Session, TaskId, TaskStatus, Worktree,
};
use crate::orca::records::*;

/// Tasks, attempts and messages refer to each other by their positions here.
pub(crate) struct RunFacts<'a> {
    pub(crate) records: &'a RunRecords,
    pub(crate) relations: &'a RunRelations,
    features: &'a Features,
    pub(crate) tasks: Vec<TaskFacts<'a>>,
    pub(crate) attempts: Vec<AttemptFacts<'a>>,
    pub(crate) messages: Vec<MessageFacts>,
    /// The positions of the messages that are not heartbeats, for the passes that need no others.
    not_heartbeats: Vec<usize>,
    pub(crate) questions: Vec<QuestionFacts>,
    pub(crate) graph: Graph,
    /// What is wrong or unknown in the rows: in their short cells, and in their long texts.
    pub(crate) faults: [DataFaults; 2],
    pub(super) agents: AgentIndex<'a>,
    task_positions: HashMap<&'a str, usize>,
    attempt_positions: HashMap<&'a str, usize>,
}

/// The facts that take longest to work out. They hold for as long as a run's records have
/// [only gained heartbeats](super::has_only_gained_heartbeats).
#[derive(Clone, Debug, Default)]
pub(crate) struct KeptFacts {
    titles: Vec<String>,
    attempts: Vec<KeptAttempt>,
    messages: Vec<MessageFacts>,
    not_heartbeats: Option<Vec<usize>>,
    graph: Option<Graph>,
    faults: Option<[DataFaults; 2]>,
}

#[derive(Clone, Debug)]
struct KeptAttempt {
    worktree: Option<Arc<Worktree>>,
    messages: Vec<usize>,
    received: Vec<usize>,
}

pub(crate) struct TaskFacts<'a> {
    pub(crate) position: usize,
    pub(crate) row: &'a TaskRow,
    pub(crate) title: String,
    /// Oldest first.
    pub(crate) attempts: Vec<usize>,
    pub(crate) gates: Vec<&'a GateRow>,
}

impl<'a> TaskFacts<'a> {
    /// Its latest gate that has been answered, and the answer.
    pub(crate) fn last_gate_answer(&self) -> Option<(&'a GateRow, &'a str)> {
        self.gates
            .iter()
            .rev()
            .find_map(|gate| Some((*gate, gate.resolution.as_deref()?)))
    }

    pub(crate) fn has_pending_gate(&self) -> bool {
        self.gates
            .iter()
            .any(|gate| gate.status == GateStatus::Pending)
    }
}

impl<'a> RunFacts<'a> {
    pub(crate) fn new(
        records: &'a RunRecords,
        relations: &'a RunRelations,
        features: &'a Features,
        kept: KeptFacts,
    ) -> Self {
        let rows = &records.rows;
        let mut titles = kept.titles.into_iter();
        let task_positions: HashMap<_, _> = rows
            .tasks
            .iter()
            .map(|task| task.id.as_str())
            .zip(0..)
            .collect();
        let mut tasks: Vec<_> = rows
            .tasks
            .iter()
            .enumerate()
            .map(|(position, row)| TaskFacts {
                position,
                row,
                title: titles.next().unwrap_or_else(|| row.title()),
                attempts: Vec::new(),
                gates: Vec::new(),
            })
            .collect();
        for gate in &rows.gates {
            if let Some(&task) = task_positions.get(gate.task_id.as_str()) {
                tasks[task].gates.push(gate);
            }
        }
        let mut attempts = attempts_of(rows, relations, &task_positions);
        let mut kept_attempts = kept.attempts.into_iter();
        for attempt in &mut attempts {
            if let Some(kept) = kept_attempts.next() {
                attempt.worktree = kept.worktree;
                attempt.messages = kept.messages;
                attempt.received = kept.received;
            } else {
                attempt.worktree = attempt.worktree_id().map(Worktree::from_id).map(Arc::new);
            }
            tasks[attempt.task].attempts.push(attempt.position);
        }
        let not_heartbeats = kept.not_heartbeats.unwrap_or_else(|| {
            let is_other = |&at: &usize| rows.messages[at].kind != MessageType::Heartbeat;
            (0..rows.messages.len()).filter(is_other).collect()
        });
        let faults = match kept.faults {
            Some(known) => {
                let new_rows = Rows {
                    messages: rows.messages[kept.messages.len()..].to_vec(),
                    ..Rows::default()
                };
                new_rows.add_faults(known)
            }
            None => rows.add_faults(Default::default()),
        };
        let mut facts = Self {
            records,
            relations,
            features,
            graph: kept
                .graph
                .unwrap_or_else(|| Graph::new(&rows.tasks, &task_positions)),
            agents: AgentIndex::new(records, &not_heartbeats, &mut attempts),
            attempt_positions: attempts
                .iter()
                .map(|attempt| (attempt.row.id.as_str(), attempt.position))
                .collect(),
            task_positions,
            tasks,
            attempts,
            messages: kept.messages,
            not_heartbeats,
            faults,
            questions: Vec::new(),
        };
        mail::link(&mut facts);
        facts.questions = questions::gather(&facts);
        facts
    }

    pub(crate) fn into_kept(self) -> KeptFacts {
        let attempts = self.attempts.into_iter().map(|attempt| KeptAttempt {
            worktree: attempt.worktree,
            messages: attempt.messages,
            received: attempt.received,
        });
        KeptFacts {
            titles: self.tasks.into_iter().map(|task| task.title).collect(),
            attempts: attempts.collect(),
            messages: self.messages,
            not_heartbeats: Some(self.not_heartbeats),
            graph: Some(self.graph),
            faults: Some(self.faults),
        }
    }

    pub(crate) fn has(&self, feature: Feature) -> bool {
        self.features.contains(&feature)
    }

    /// Whether this is an Orca whose workers rest between turns and send no heartbeats.
    pub(crate) fn records_presence(&self) -> bool {
        self.has(Feature::Presence)
    }

    pub(crate) fn task(&self, id: &str) -> Option<&TaskFacts<'a>> {
        self.task_positions
            .get(id)
            .map(|&position| &self.tasks[position])
    }

    /// The status of a task of any run, if there is such a task.
    pub(crate) fn status_of(&self, id: &TaskId) -> Option<&'a TaskStatus> {
        let own = self.task(id).map(|task| &task.row.status);
        own.or_else(|| self.relations.outside_tasks.get(id))
    }

    pub(crate) fn attempt(&self, id: &str) -> Option<&AttemptFacts<'a>> {
        self.attempt_positions
            .get(id)
            .map(|&position| &self.attempts[position])
    }

    pub(crate) fn task_of(&self, attempt: &AttemptFacts<'_>) -> &TaskFacts<'a> {
        &self.tasks[attempt.task]
    }

    pub(crate) fn attempts_at(
        &self,
        task: &TaskFacts<'_>,
    ) -> impl DoubleEndedIterator<Item = &AttemptFacts<'a>> {
        task.attempts
            .iter()
            .map(|&position| &self.attempts[position])
    }

    pub(crate) fn is_latest(&self, attempt: &AttemptFacts<'_>) -> bool {
        self.task_of(attempt).attempts.last() == Some(&attempt.position)
    }

    /// Every message but the heartbeats, oldest first, with its position.
    pub(crate) fn messages_except_heartbeats(
        &self,
    ) -> impl Iterator<Item = (usize, &MessageFacts)> {
        self.not_heartbeats
            .iter()
            .map(|&position| (position, &self.messages[position]))
    }

    /// The messages about an attempt, oldest first.
    pub(crate) fn messages_about(
        &self,
        attempt: &AttemptFacts<'_>,
    ) -> impl DoubleEndedIterator<Item = &MessageFacts> {
        attempt
            .messages
            .iter()
            .map(|&position| &self.messages[position])
    }

    /// The messages to an attempt's worker, oldest first.
    pub(crate) fn messages_to(
        &self,
        attempt: &AttemptFacts<'_>,
    ) -> impl DoubleEndedIterator<Item = &MessageFacts> {
        attempt
            .received
            .iter()
            .map(|&position| &self.messages[position])
    }

    /// The messages to an attempt's worker, oldest first.
    pub(crate) fn received_by(
        &self,
        attempt: &AttemptFacts<'_>,
    ) -> impl DoubleEndedIterator<Item = &MessageRow> {
        self.messages_to(attempt).map(|message| &*message.row)
    }

    /// Every attempt by this one's agent, itself included, oldest first.
    pub(crate) fn attempts_by_same_agent(
        &self,
        attempt: &AttemptFacts<'_>,
    ) -> impl Iterator<Item = &AttemptFacts<'a>> + use<'_, 'a> {
        let positions = attempt.agent.map(|agent| &self.agents.attempts[agent]);
        positions
            .into_iter()
            .flatten()
            .map(|&position| &self.attempts[position])
    }

    /// The project that most of the attempts are in.
    pub(crate) fn project(&self) -> Option<String> {
        let mut counts = HashMap::<_, usize>::default();
        let worktrees = self.attempts.iter().flat_map(|attempt| &attempt.worktree);
        for project in worktrees.flat_map(|worktree| &worktree.project) {
            *counts.entry(project).or_default() += 1;
        }
        let commonest = counts
            .into_iter()
            .map(|(project, count)| (count, project))
            .max();
        commonest.map(|(_, project)| project.clone())
    }

    /// The latest message of a type that an attempt's worker sent and Orca accepted.
    pub(crate) fn last_accepted(
        &self,
        attempt: &AttemptFacts<'_>,
        kind: &MessageType,
    ) -> Option<&MessageRow> {
        let mut sent = self
            .messages_about(attempt)
            .filter(|message| message.is_from_worker);
        sent.rfind(|message| message.row.is_accepted(kind))
            .map(|message| &*message.row)
    }

    /// The attempt whose worker started this one, if it is in this run. A worker that gives itself
    /// a task has not started a sub-worker.
    pub(crate) fn starter_of(&self, attempt: &AttemptFacts<'_>) -> Option<&AttemptFacts<'a>> {
        let starter = self.attempt(attempt.row.creator_dispatch_id.as_deref()?)?;
        (starter.agent != attempt.agent).then_some(starter)
    }

    /// The latest sign of an attempt's worker.
    pub(crate) fn last_seen(&self, attempt: &AttemptFacts<'_>) -> Option<Observation> {
        let row = attempt.row;
        let spoke = self
            .messages_about(attempt)
            .rfind(|message| message.is_sign_of_life);
        let seen = [
            Observation::of(row.created_at, "dispatch_contexts.created_at")
                .filter(|_| row.paired.is_none()),
            Observation::of(row.dispatched_at, "dispatch_contexts.dispatched_at"),
            Observation::of(
                spoke.and_then(|message| message.row.created_at),
                "messages.created_at",
            ),
            Observation::of(row.last_heartbeat_at, "dispatch_contexts.last_heartbeat_at"),
            Observation::of(
                attempt.presence.and_then(|presence| presence.updated_at),
                "worker_presence.updated_at",
            ),
            Observation::of(
                row.paired.as_ref().and_then(|paired| paired.updated_at),
                "remote_dispatches.updated_at",
            ),
            Observation::of(
                attempt.activity().map(|activity| activity.seen_at),
                "agent files",
            ),
        ];
        seen.into_iter()
            .flatten()
            .max_by_key(|observation| observation.at)
    }

    /// Who coordinates the run now or, before Runs, who created its tasks.
    pub(crate) fn coordinator(&self) -> Option<Handle> {
        let head = &self.records.head;
        let creator = || self.tasks.first()?.row.created_by_terminal_handle.clone();
        match head.orca_run.as_deref().filter(|run| !run.legacy) {
            Some(run) => run.coordinator(),
            None => creator(),
        }
    }

    pub(crate) fn coordinator_session(&self) -> Option<&'a Session> {
        self.relations
            .evidence
            .coordinator
            .as_ref()?
            .session
            .as_deref()
    }

    pub(crate) fn coordinator_activity(&self) -> Option<&'a Activity> {
        self.coordinator_session()?.activity.as_ref()
    }

    /// Whether mail to this address is for the run's coordinator.
    pub(crate) fn is_coordinator(&self, handle: &Handle) -> bool {
        self.agents.is_coordinator(handle)
    }
}
