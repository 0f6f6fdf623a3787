//! One run's rows, joined up: which attempts a task had, who had them, and what they said.

use std::sync::Arc;

use chrono::TimeDelta;
use foldhash::HashMap;

use super::agent_index::AgentIndex;
use super::graph::Graph;

use super::{MessageFacts, QuestionFacts, RunRelations, mail, questions};
use crate::data::{
    Activity, AgentName, GateStatus, Handle, MessageType, Observation, Participation, Presence,
    Session, TaskId, TaskStatus, Timestamp, WorkerState, Worktree,
};
use crate::orca::records::*;

/// An agent's files go on recording a call to Orca for a moment after Orca has recorded it.
const RECORDING_DELAY: TimeDelta = TimeDelta::seconds(3);

/// Tasks, attempts and messages refer to each other by their positions here.
pub(crate) struct RunFacts<'a> {
    pub(crate) records: &'a RunRecords,
    pub(crate) relations: &'a RunRelations,
    features: &'a Features,
    pub(crate) tasks: Vec<TaskFacts<'a>>,
    pub(crate) attempts: Vec<AttemptFacts<'a>>,
    pub(crate) messages: Vec<MessageFacts>,
    /// The positions of the messages that are not heartbeats, which in a long run are few.
    statements: Vec<usize>,
    pub(crate) questions: Vec<QuestionFacts>,
    pub(crate) graph: Graph,
    /// Those in cells, and those in texts.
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
    statements: Option<Vec<usize>>,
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

pub(crate) struct AttemptFacts<'a> {
    pub(crate) position: usize,
    pub(crate) row: &'a AttemptRow,
    pub(crate) task: usize,
    pub(crate) agent: Option<usize>,
    pub(crate) agent_name: Option<AgentName>,
    pub(crate) worker: Option<&'a WorkerRow>,
    pub(crate) terminal: Option<&'a TerminalRow>,
    pub(crate) remote: Option<&'a FederationRow>,
    pub(crate) presence: Option<&'a PresenceRow>,
    pub(crate) evidence: Option<&'a Arc<Participation>>,
    pub(crate) has_saved_output: bool,
    pub(super) worktree: Option<Arc<Worktree>>,
    /// The messages about it, whoever sent them.
    pub(super) messages: Vec<usize>,
    /// The messages to its worker.
    pub(super) received: Vec<usize>,
}

impl<'a> AttemptFacts<'a> {
    pub(crate) fn is_active(&self) -> bool {
        self.row.status.is_active()
    }

    pub(crate) fn start_options(&self) -> Option<&'a StartOptions> {
        self.worker?.start_options.as_ref()
    }

    pub(crate) fn stage(&self) -> Option<&'a str> {
        self.worker?.stage.as_deref()
    }

    /// Whether Orca restarted its lost agent, and gave the attempt the new handle and pane.
    pub(crate) fn was_resumed(&self) -> bool {
        self.stage() == Some("restart_resumed")
    }

    pub(crate) fn worktree_id(&self) -> Option<&'a str> {
        let remote = self
            .remote
            .and_then(|remote| remote.remote_worktree_id.as_deref());
        remote
            .or_else(|| self.worker?.worktree_id.as_deref())
            .filter(|id| !id.is_empty())
    }

    pub(crate) fn project(&self) -> Option<String> {
        self.worktree.as_ref()?.project.clone()
    }

    pub(crate) fn worker_state(&self) -> Option<&'a WorkerState> {
        let paired = || self.row.paired.as_ref()?.worker_state.as_ref();
        self.worker.map(|worker| &worker.state).or_else(paired)
    }

    /// The assignee. A remote worker has none, nor has one that never took its task, but Orca may
    /// have recorded the terminal that it opened.
    pub(crate) fn handle(&self) -> Option<&'a Handle> {
        self.row
            .assignee_handle
            .as_ref()
            .or_else(|| self.remote?.remote_terminal_handle.as_ref())
            .or_else(|| self.worker?.agent_terminal_handle.as_ref())
    }

    /// The handle of its agent, once it has one. A local terminal is none until it takes the task.
    pub(crate) fn agent_handle(&self) -> Option<&'a Handle> {
        self.handle()
            .filter(|_| self.row.assignee_handle.is_some() || self.remote.is_some())
    }

    /// Whether it has been seen to take up work at or after this time.
    pub(crate) fn is_working_since(&self, at: Option<Timestamp>) -> bool {
        let is_later =
            |activity: &Activity| activity.seen_at.checked_sub_signed(RECORDING_DELAY) > at;
        self.presence.is_some_and(|presence| {
            presence.presence == Presence::Working && presence.updated_at >= at
        }) || self
            .activity()
            .is_some_and(|activity| activity.is_busy() && is_later(activity))
    }

    /// Orca's record of the worker's state, unless the worker has been at work since.
    pub(crate) fn presence_if(&self, state: &Presence) -> Option<&'a PresenceRow> {
        self.presence
            .filter(|row| row.presence == *state && !self.is_working_since(row.updated_at))
    }

    /// What its agent's files say.
    pub(crate) fn activity(&self) -> Option<&'a Activity> {
        self.evidence?.activity()
    }

    pub(crate) fn session(&self) -> Option<&'a Session> {
        self.evidence?.session.as_deref()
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
        let statements = kept.statements.unwrap_or_else(|| {
            let is_statement = |&at: &usize| rows.messages[at].kind != MessageType::Heartbeat;
            (0..rows.messages.len()).filter(is_statement).collect()
        });
        let faults = match kept.faults {
            Some(known) => {
                let messages = rows.messages[kept.messages.len()..].to_vec();
                Rows {
                    messages,
                    ..Rows::default()
                }
                .add_faults(known)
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
            agents: AgentIndex::new(records, &statements, &mut attempts),
            attempt_positions: attempts
                .iter()
                .map(|attempt| (attempt.row.id.as_str(), attempt.position))
                .collect(),
            task_positions,
            tasks,
            attempts,
            messages: kept.messages,
            statements,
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
            statements: Some(self.statements),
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
    pub(crate) fn statements(&self) -> impl Iterator<Item = (usize, &MessageFacts)> {
        self.statements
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

fn attempts_of<'a>(
    rows: &'a Rows,
    relations: &'a RunRelations,
    tasks: &HashMap<&str, usize>,
) -> Vec<AttemptFacts<'a>> {
    fn by_attempt<T: Owned>(rows: &[Arc<T>]) -> HashMap<&str, &T> {
        let owned = rows
            .iter()
            .map(|row| (row.owner_id().unwrap_or_default(), &**row));
        owned.collect()
    }
    let (workers, remotes) = (by_attempt(&rows.workers), by_attempt(&rows.remote_workers));
    let (presence, outputs) = (by_attempt(&rows.presence), by_attempt(&rows.saved_outputs));
    let mut terminals = by_attempt(&rows.terminals);
    for terminal in &rows.terminals {
        for earlier in terminal.prior_owner_dispatch_ids.iter().flatten() {
            terminals.entry(earlier).or_insert(terminal);
        }
    }
    let placed = rows
        .attempts
        .iter()
        .filter_map(|row| Some((row, *tasks.get(row.task_id.as_str())?)));
    placed
        .enumerate()
        .map(|(position, (row, task))| {
            let id = row.id.as_str();
            AttemptFacts {
                position,
                row,
                task,
                agent: None,
                agent_name: None,
                worker: workers.get(id).copied(),
                terminal: terminals.get(id).copied(),
                remote: remotes.get(id).copied(),
                presence: presence.get(id).copied(),
                evidence: relations.evidence.attempts.get(id),
                has_saved_output: outputs.contains_key(id),
                worktree: None,
                messages: Vec::new(),
                received: Vec::new(),
            }
        })
        .collect()
}
