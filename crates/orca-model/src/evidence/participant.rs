//! The agents that the database knows of, with what is needed to find their files.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use foldhash::HashMap;

use super::run_usage::ForeignAgent;
use crate::data::{AgentKey, Host, Worktree};
use crate::id::{Handle, PaneKey, RunId, TaskId};
use crate::records::{AttemptRow, HostedWorkerRow, Incarnation, Owned, RunRecords};
use crate::time::Timestamp;
use crate::vocabulary::{TaskStatus, WorkerState};

/// The workers and the coordinator of one run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct RunAgents {
    pub(crate) id: RunId,
    pub(super) participants: Vec<Participant>,
}

impl RunAgents {
    /// The records must include the run's workers and terminals.
    pub(crate) fn of(records: &RunRecords) -> Self {
        let hosted = records.rows.hosted_workers.iter().map(|it| hosted(it));
        let participants = workers(records).chain(hosted).chain(coordinator(records));
        Self {
            id: records.head.id.clone(),
            participants: participants.collect(),
        }
    }

    /// Its agents as another source is told of them, or just the workers on other servers.
    pub(crate) fn as_foreign(&self, only_placed: bool) -> impl Iterator<Item = ForeignAgent> {
        let is_told =
            move |it: &&Participant| !only_placed || matches!(it.host, Some(Host::Server(_)));
        self.participants
            .iter()
            .filter(is_told)
            .map(|it| ForeignAgent {
                key: it.key.clone(),
                begin: it.begin,
                end: it.end,
            })
    }
}

fn workers(records: &RunRecords) -> impl Iterator<Item = Participant> {
    fn by_attempt<T: Owned>(rows: &[Arc<T>]) -> HashMap<&str, &T> {
        (rows
            .iter()
            .filter_map(|row| Some((row.owner_id()?, &**row))))
        .collect()
    }
    let rows = &records.rows;
    let (workers, terminals) = (by_attempt(&rows.workers), by_attempt(&rows.terminals));
    let remotes = by_attempt(&rows.remote_workers);
    let tasks: HashMap<_, _> = rows.tasks.iter().map(|it| (&it.id, it)).collect();
    let participant = move |row: &Arc<AttemptRow>| {
        let (id, task) = (row.id.as_str(), tasks.get(&row.task_id)?);
        let (worker, terminal, remote) = (workers.get(id), terminals.get(id), remotes.get(id));
        let paired = || Some(row.paired.as_ref()?.server_name.clone().unwrap_or_default());
        let server = remote.map(|it| it.environment_name.clone()).or_else(paired);
        let scope = (row.host_scope.as_ref()).or_else(|| terminal?.host_scope.as_ref());
        let worktree = (remote.and_then(|it| it.remote_worktree_id.as_deref()))
            .or_else(|| worker?.worktree_id.as_deref());
        let transcript = terminal.and_then(|it| it.resume_session.as_ref()?.transcript.as_ref());
        let begin = row.created_at.or(row.dispatched_at).unwrap_or_default();
        let end = row.completed_at.or(row.last_heartbeat_at).unwrap_or(begin);
        let is_written_off = row.status.is_failure()
            && task.status != TaskStatus::Completed
            && row.assignee_handle.is_some();
        Some(Participant {
            task: Some((task.id.clone(), task.title())),
            pane: row.assignee_pane_key.clone(),
            handle: row.assignee_handle.clone(),
            incarnation: row.process_incarnation,
            chat: row.session().map(str::to_owned),
            host: server.map(Host::Server).or_else(|| Some(scope?.0.clone())),
            end: (!row.status.is_active()).then_some(end),
            may_go_on: is_written_off,
            transcript: transcript.map(PathBuf::from),
            ..Participant::new(AgentKey::Attempt(row.id.clone()), begin).in_worktree(worktree)
        })
    };
    rows.attempts.iter().filter_map(participant)
}

fn hosted(row: &HostedWorkerRow) -> Participant {
    let begin = row.created_at.unwrap_or_default();
    let is_active = matches!(row.state, WorkerState::Starting | WorkerState::Ready);
    let participant = Participant::new(AgentKey::Attempt(row.dispatch_id.clone()), begin);
    Participant {
        pane: row.pane_key.clone(),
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
        && !attempts.iter().any(|it| it.status.is_active());
    let begin = records.times.first.unwrap_or_default();
    let ends =
        (tasks.iter().map(|it| it.completed_at)).chain(attempts.iter().map(|it| it.completed_at));
    (run.is_some() || handle.is_some()).then(|| Participant {
        handle,
        pane: run.and_then(|run| run.coordinator_pane_key.clone()),
        chat: run.and_then(|run| run.session()).map(str::to_owned),
        end: is_finished.then(|| ends.flatten().max().unwrap_or(begin)),
        may_go_on: is_finished && !records.times.settled,
        ..Participant::new(AgentKey::Coordinator(records.head.id.clone()), begin)
    })
}

/// An attempt or a Run's coordinator, as the database describes it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Participant {
    pub(crate) key: AgentKey,
    /// Its task and that task's title. A worker that is hosted for another Orca has none.
    pub(crate) task: Option<(TaskId, String)>,
    pub(crate) project: Option<String>,
    pub(crate) pane: Option<PaneKey>,
    pub(crate) handle: Option<Handle>,
    pub(crate) incarnation: Option<Incarnation>,
    /// Orca's id for the chat, if the agent is one.
    pub(crate) chat: Option<String>,
    /// The path of its checkout. Without it, every transcript of its time has to be searched.
    pub(crate) worktree: Option<PathBuf>,
    /// `None` is treated as this machine.
    pub(crate) host: Option<Host>,
    /// When the attempt or the Run was created.
    pub(crate) begin: Timestamp,
    /// When it was settled. It is active until then.
    pub(crate) end: Option<Timestamp>,
    /// Whether its work is unfinished although it is settled, so that its agent may still be at it.
    pub(crate) may_go_on: bool,
    /// A transcript that Orca recorded for it. The path is checked before it is opened.
    pub(crate) transcript: Option<PathBuf>,
}

impl Participant {
    /// An active participant of which nothing else is known.
    pub(crate) fn new(key: AgentKey, begin: Timestamp) -> Self {
        Self {
            key,
            task: None,
            project: None,
            pane: None,
            handle: None,
            incarnation: None,
            may_go_on: false,
            chat: None,
            worktree: None,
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
        matches!(self.key, AgentKey::Attempt(_))
    }

    /// Its host, if its files are not on this machine. Agents in WSL report to the local hook file.
    pub(crate) fn other_host(&self) -> Option<&Host> {
        (self.host.as_ref()).filter(|host| !matches!(host, Host::Local | Host::Wsl(_)))
    }

    /// What its entry in the hook file is filed under.
    pub(crate) fn pane_id(&self) -> Option<PaneId> {
        let chat = self.chat.clone().map(PaneId::Chat);
        chat.or_else(|| self.pane.as_ref().map(PaneId::of))
    }

    /// Whether it was settled before `time`. The database drops the fraction of a second.
    pub(crate) fn ended_before(&self, time: Timestamp) -> bool {
        self.end
            .is_some_and(|end| end.timestamp() < time.timestamp())
    }
}

/// The part of a pane key that stays the same while its agent runs.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum PaneId {
    /// The leaf half, because the tab half changes when a pane is moved.
    Pane(String),
    /// A chat's session, because its leaf is made up each time.
    Chat(String),
}

/// Orca treats a pane key as a credential.
impl fmt::Debug for PaneId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PaneId").finish_non_exhaustive()
    }
}

impl PaneId {
    pub(crate) fn of(pane: &PaneKey) -> Self {
        let chat = (pane.strip_prefix("structured-agent-session-"))
            .map(|rest| rest.rsplit_once(':').map_or(rest, |(session, _)| session));
        match chat {
            Some(session) => Self::Chat(session.to_owned()),
            None => Self::Pane(pane.leaf().to_owned()),
        }
    }
}
