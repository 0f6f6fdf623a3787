//! The agents that the database knows of, with what is needed to find their files.

use std::path::PathBuf;
use std::sync::Arc;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use crate::data::{
    AttemptId, Handle, Host, PaneId, PaneKey, RunId, TaskStatus, Timestamp, WorkerState, Worktree,
};
use crate::orca::records::{AttemptRow, HostedWorkerRow, Incarnation, Owned, RunRecords, TaskRow};

/// The workers and the coordinator of one run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct RunAgents {
    pub(crate) id: RunId,
    pub(crate) participants: Vec<Participant>,
    /// When Orca last started and found the terminals of some of them gone.
    pub(crate) terminals_lost_at: Option<Timestamp>,
}

impl RunAgents {
    /// The records must include the run's workers and terminals.
    pub(crate) fn of(records: &RunRecords) -> Self {
        let hosted = records
            .rows
            .hosted_workers
            .iter()
            .map(|worker| hosted(worker));
        let participants = workers(records).chain(hosted).chain(coordinator(records));
        Self {
            id: records.head.id.clone(),
            participants: participants.collect(),
            terminals_lost_at: records.rows.terminals_lost_at(),
        }
    }

    /// Its agents as another source is told of them, or just the workers on other servers.
    pub(crate) fn as_foreign(&self, only_placed: bool) -> impl Iterator<Item = ForeignAgent> {
        let is_told = move |participant: &&Participant| {
            !only_placed || matches!(participant.host, Some(Host::Server(_)))
        };
        self.participants
            .iter()
            .filter(is_told)
            .map(|participant| ForeignAgent {
                key: participant.key.clone(),
                begin: participant.begin,
                end: participant.end,
                sessions: participant.sessions.clone(),
            })
    }
}

fn workers(records: &RunRecords) -> impl Iterator<Item = Participant> {
    fn by_attempt<T: Owned>(rows: &[Arc<T>]) -> HashMap<&str, &T> {
        rows.iter()
            .filter_map(|row| Some((row.owner_id()?, &**row)))
            .collect()
    }
    let rows = &records.rows;
    let (workers, terminals) = (by_attempt(&rows.workers), by_attempt(&rows.terminals));
    let remotes = by_attempt(&rows.remote_workers);
    let tasks: HashMap<_, _> = rows.tasks.iter().map(|task| (&task.id, task)).collect();
    let participant = move |row: &Arc<AttemptRow>| {
        let (id, task) = (row.id.as_str(), tasks.get(&row.task_id)?);
        let (worker, terminal, remote) = (workers.get(id), terminals.get(id), remotes.get(id));
        let paired = || Some(row.paired.as_ref()?.server_name.clone().unwrap_or_default());
        let server = remote
            .map(|remote| remote.environment_name.clone())
            .or_else(paired);
        let scope = row
            .host_scope
            .as_ref()
            .or_else(|| terminal?.host_scope.as_ref());
        let worktree = remote
            .and_then(|remote| remote.remote_worktree_id.as_deref())
            .or_else(|| worker?.worktree_id.as_deref());
        let recorded = terminal.and_then(|terminal| terminal.resume_session.as_ref());
        let transcript = recorded.and_then(|session| session.transcript.as_ref());
        let asked_for = worker.and_then(|worker| worker.start_options.as_ref()?.agent.clone());
        let begin = row.created_at.or(row.dispatched_at).unwrap_or_default();
        let end = row.completed_at.or(row.last_heartbeat_at).unwrap_or(begin);
        let is_written_off = row.status.is_failure()
            && task.status != TaskStatus::Completed
            && row.assignee_handle.is_some();
        Some(Participant {
            task: Some(Arc::clone(task)),
            run: Some(records.head.id.clone()),
            kind: asked_for,
            pane: pane_of(row.session(), row.assignee_pane_key.as_ref()),
            handle: row.assignee_handle.clone(),
            incarnation: row.process_incarnation,
            sessions: Vec::from_iter(recorded.and_then(|session| session.id.clone())),
            host: server.map(Host::Server).or_else(|| Some(scope?.0.clone())),
            end: (!row.status.is_active()).then_some(end),
            may_go_on: is_written_off,
            has_failed: row.status.is_failure(),
            transcript: transcript.map(PathBuf::from),
            ..Participant::new(ParticipantId::Attempt(row.id.clone()), begin).in_worktree(worktree)
        })
    };
    rows.attempts.iter().filter_map(participant)
}

fn hosted(row: &HostedWorkerRow) -> Participant {
    let begin = row.created_at.unwrap_or_default();
    let is_active = matches!(row.state, WorkerState::Starting | WorkerState::Ready);
    let participant = Participant::new(ParticipantId::Attempt(row.dispatch_id.clone()), begin);
    Participant {
        pane: row.pane_key.as_ref().map(PaneId::from),
        handle: row.terminal_handle.clone(),
        end: (!is_active).then(|| row.updated_at.unwrap_or(begin)),
        ..participant.in_worktree(row.worktree_id.as_deref())
    }
}

fn coordinator(records: &RunRecords) -> Option<Participant> {
    let (tasks, attempts) = (&records.rows.tasks, &records.rows.attempts);
    let run = records.head.own_row().filter(|run| !run.legacy);
    let creator = || tasks.first()?.created_by_terminal_handle.clone();
    let handle = run.map_or_else(creator, |run| run.coordinator_handle.clone());
    let is_finished = !tasks.is_empty()
        && tasks.iter().all(|task| task.status.is_finished())
        && !attempts.iter().any(|attempt| attempt.status.is_active());
    let begin = records.times.first.unwrap_or_default();
    let ends = tasks
        .iter()
        .map(|task| task.completed_at)
        .chain(attempts.iter().map(|attempt| attempt.completed_at));
    (run.is_some() || handle.is_some()).then(|| Participant {
        handle,
        run: Some(records.head.id.clone()),
        pane: run.and_then(|run| pane_of(run.session(), run.coordinator_pane_key.as_ref())),
        bound_at: run.and_then(|run| run.updated_at),
        end: is_finished.then(|| ends.flatten().max().unwrap_or(begin)),
        may_go_on: is_finished && !records.times.settled,
        ..Participant::new(ParticipantId::Coordinator(records.head.id.clone()), begin)
    })
}

fn pane_of(chat: Option<&str>, key: Option<&PaneKey>) -> Option<PaneId> {
    let chat = chat.map(|session| PaneId::Chat(session.to_owned()));
    chat.or_else(|| key.map(PaneId::from))
}

/// Names an attempt or a Run's coordinator.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) enum ParticipantId {
    Attempt(AttemptId),
    Coordinator(RunId),
}

/// An agent of a run that another source keeps. Knowing when it worked lets a machine tell its
/// tokens from those of agents in no run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct ForeignAgent {
    key: ParticipantId,
    begin: Timestamp,
    end: Option<Timestamp>,
    sessions: Vec<String>,
}

impl From<&ForeignAgent> for Participant {
    fn from(agent: &ForeignAgent) -> Self {
        Self {
            end: agent.end,
            sessions: agent.sessions.clone(),
            ..Self::new(agent.key.clone(), agent.begin)
        }
    }
}

/// An attempt or a Run's coordinator, as the database describes it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Participant {
    pub(crate) key: ParticipantId,
    /// A worker that is hosted for another Orca has neither a run nor a task here.
    pub(crate) run: Option<RunId>,
    pub(crate) task: Option<Arc<TaskRow>>,
    pub(crate) project: Option<String>,
    /// The program that was asked for.
    pub(crate) kind: Option<String>,
    /// Its terminal's pane, or its chat.
    pub(crate) pane: Option<PaneId>,
    pub(crate) handle: Option<Handle>,
    pub(crate) incarnation: Option<Incarnation>,
    /// The sessions that Orca has recorded for it.
    pub(crate) sessions: Vec<String>,
    /// The path of its checkout. Without it, every transcript of its time has to be searched.
    pub(crate) worktree: Option<PathBuf>,
    /// That path with its links resolved, as an agent records it, if that differs.
    pub(crate) real_worktree: Option<PathBuf>,
    /// `None` is treated as this machine.
    pub(crate) host: Option<Host>,
    /// When the attempt or the Run was created.
    pub(crate) begin: Timestamp,
    /// When a Run last changed hands.
    pub(crate) bound_at: Option<Timestamp>,
    /// When it was settled. It is active until then.
    pub(crate) end: Option<Timestamp>,
    /// Whether its work is unfinished although it is settled, so that its agent may still be at it.
    pub(crate) may_go_on: bool,
    pub(crate) has_failed: bool,
    /// A transcript that Orca recorded for it. The path is checked before it is opened.
    pub(crate) transcript: Option<PathBuf>,
}

impl Participant {
    /// An active participant of which nothing else is known.
    pub(crate) fn new(key: ParticipantId, begin: Timestamp) -> Self {
        Self {
            key,
            task: None,
            project: None,
            pane: None,
            handle: None,
            incarnation: None,
            may_go_on: false,
            has_failed: false,
            run: None,
            kind: None,
            sessions: Vec::new(),
            bound_at: None,
            worktree: None,
            real_worktree: None,
            host: None,
            begin,
            end: None,
            transcript: None,
        }
    }

    fn in_worktree(self, id: Option<&str>) -> Self {
        match id.map(Worktree::from_id) {
            Some(Worktree { path, project, .. }) => Self {
                worktree: path.map(PathBuf::from),
                project,
                ..self
            },
            None => self,
        }
    }

    /// Whether what its agent does now can still be work on it.
    pub(crate) fn is_current(&self) -> bool {
        self.end.is_none() || self.may_go_on
    }

    pub(crate) fn is_hosted(&self) -> bool {
        self.is_attempt() && self.task.is_none()
    }

    pub(crate) fn is_attempt(&self) -> bool {
        matches!(self.key, ParticipantId::Attempt(_))
    }

    /// Its host, if its files are not on this machine. Agents in WSL report to the local hook file.
    pub(crate) fn other_host(&self) -> Option<&Host> {
        self.host
            .as_ref()
            .filter(|host| !matches!(host, Host::Local | Host::Wsl(_)))
    }

    /// Orca's id for it, if it is a chat.
    pub(crate) fn chat(&self) -> Option<&str> {
        match &self.pane {
            Some(PaneId::Chat(id)) => Some(id),
            _ => None,
        }
    }

    /// Whether it was settled before `time`. The database drops the fraction of a second.
    pub(crate) fn ended_before(&self, time: Timestamp) -> bool {
        self.end
            .is_some_and(|end| end.timestamp() < time.timestamp())
    }
}
