//! The agents that a caller asks about.

use std::path::PathBuf;

use crate::data::Host;
use crate::id::{AttemptId, PaneKey, RunId};
use crate::time::Timestamp;

/// Whose activity or tokens something is.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum AgentKey {
    Attempt(AttemptId),
    Coordinator(RunId),
    /// An agent in no Run, by the id that it gives its session. One that gives none is named by a
    /// digest of its pane.
    Unmanaged(String),
}

/// An attempt or a Run's coordinator, as the database describes it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Participant {
    pub(crate) key: AgentKey,
    pub(crate) pane: Option<PaneKey>,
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
    /// A transcript that Orca recorded for it. The path is checked before it is opened.
    pub(crate) transcript: Option<PathBuf>,
}

impl Participant {
    /// An active participant of which nothing else is known.
    pub(crate) fn new(key: AgentKey, begin: Timestamp) -> Self {
        Self {
            key,
            pane: None,
            chat: None,
            worktree: None,
            host: None,
            begin,
            end: None,
            transcript: None,
        }
    }

    pub(super) fn is_attempt(&self) -> bool {
        matches!(self.key, AgentKey::Attempt(_))
    }

    /// Its host, if its files are not on this machine. Agents in WSL report to the local hook file.
    pub(super) fn other_host(&self) -> Option<&Host> {
        (self.host.as_ref()).filter(|host| !matches!(host, Host::Local | Host::Wsl(_)))
    }

    /// What its entry in the hook file is filed under.
    pub(super) fn pane_id(&self) -> Option<PaneId> {
        let chat = self.chat.clone().map(PaneId::Chat);
        chat.or_else(|| self.pane.as_ref().map(PaneId::of))
    }

    /// Whether it was settled before `time`. The database drops the fraction of a second.
    pub(super) fn ended_before(&self, time: Timestamp) -> bool {
        self.end
            .is_some_and(|end| end.timestamp() < time.timestamp())
    }
}

/// The part of a pane key that stays the same while its agent runs.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum PaneId {
    /// The leaf half, because the tab half changes when a pane is moved.
    Pane(String),
    /// A chat's session, because its leaf is made up each time.
    Chat(String),
}

impl PaneId {
    pub(super) fn of(pane: &PaneKey) -> Self {
        let chat = (pane.strip_prefix("structured-agent-session-"))
            .map(|rest| rest.rsplit_once(':').map_or(rest, |(session, _)| session));
        match chat {
            Some(session) => Self::Chat(session.to_owned()),
            None => Self::Pane(pane.leaf().to_owned()),
        }
    }
}
