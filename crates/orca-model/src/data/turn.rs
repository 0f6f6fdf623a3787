//! The turns of a run's conversation.

use std::fmt;

use serde::Serialize;

use super::{
    AgentName, AttemptId, MessageType, Outcome, Priority, QuestionId, TaskId, Timestamp, TurnId,
};

/// One thing that was said. It may be rebuilt from several rows, which `sources` names.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Turn {
    /// Its id.
    pub id: TurnId,
    /// What sort of turn it is.
    pub kind: TurnKind,
    /// The type of the message behind it, if there is one.
    pub message_type: Option<MessageType>,
    /// When it was said.
    pub at: Option<Timestamp>,
    /// Who said it.
    pub from: Party,
    /// To whom. A broadcast has several recipients, and a gate has none.
    pub to: Vec<Party>,
    /// The task it is about.
    pub task_id: Option<TaskId>,
    /// The attempt it is about.
    pub attempt_id: Option<AttemptId>,
    /// A heading, where one adds to the text.
    pub subject: Option<String>,
    /// What was said, usually Markdown.
    pub text: String,
    /// The sender's priority, if it is not `normal`.
    pub priority: Option<Priority>,
    /// The question or gate that it raises or answers.
    pub question_id: Option<QuestionId>,
    /// The turn that it replies to.
    pub reply_to: Option<TurnId>,
    /// The parts of a report or result. A rejected report has them too.
    pub report: Option<Report>,
    /// Why Orca refused it. A rejected turn changed nothing, whatever it claims.
    pub rejection: Option<Rejection>,
    /// Whether a recipient has yet to fetch it.
    pub unread: bool,
    /// The heartbeats that it stands for.
    pub heartbeats: Option<Heartbeats>,
    /// The columns it was rebuilt from.
    pub sources: Vec<&'static str>,
    /// Remarks for its caption, such as `attempt 2 of 3`, or that its task was inferred.
    pub notes: Vec<String>,
}

impl Turn {
    /// Which side of the conversation it belongs on.
    pub fn side(&self) -> Side {
        match self.from {
            Party::Coordinator => Side::Coordinator,
            Party::Agent(_) | Party::Other(_) => Side::Agent,
        }
    }

    /// Its recipients as screens name them. Those of a broadcast that are not of this run come last,
    /// and only as their number.
    pub fn recipients(&self) -> Vec<Party> {
        let is_named =
            |party: &Party| self.kind != TurnKind::Broadcast || !matches!(party, Party::Other(_));
        let (mut named, others): (Vec<_>, Vec<_>) = self.to.iter().cloned().partition(is_named);
        named.extend(match others.len() {
            0 => None,
            1 => Some(Party::Other("1 other terminal".to_owned())),
            many => Some(Party::Other(format!("{many} other terminals"))),
        });
        named
    }

    /// The agents that sent or received it.
    pub fn agents(&self) -> impl Iterator<Item = &AgentName> {
        std::iter::once(&self.from)
            .chain(&self.to)
            .filter_map(|party| match party {
                Party::Agent(name) => Some(name),
                Party::Coordinator | Party::Other(_) => None,
            })
    }

    /// A word or two for what it is. A message of an unknown type goes by that type's raw name.
    pub fn label(&self) -> &str {
        match self.kind {
            TurnKind::Dispatch => "dispatch",
            TurnKind::Heartbeats => "heartbeats",
            TurnKind::Question => "question",
            TurnKind::Gate => "gate",
            TurnKind::Answer => "answer",
            TurnKind::Escalation => "escalation",
            TurnKind::Report => "report",
            TurnKind::Result => "result",
            TurnKind::Rejected if self.report.is_some() => "rejected report",
            TurnKind::Rejected => "rejected message",
            TurnKind::Broadcast => "broadcast",
            TurnKind::Message => self
                .message_type
                .as_ref()
                .map_or("message", MessageType::as_str),
        }
    }

    /// The small line under it: its source columns, then its notes.
    pub fn caption(&self) -> String {
        let notes = self.notes.iter().map(String::as_str);
        Vec::from_iter(self.sources.iter().copied().chain(notes)).join(" · ")
    }
}

/// What sort of thing a [`Turn`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum TurnKind {
    /// A task's spec, at the time an attempt was dispatched. Orca stores no message for this.
    Dispatch,
    /// All the heartbeats of one attempt.
    Heartbeats,
    /// A worker's question.
    Question,
    /// A gate that holds a task.
    Gate,
    /// The answer to a question or gate.
    Answer,
    /// A call for help.
    Escalation,
    /// A worker's report, with the result that Orca made from it.
    Report,
    /// A task's result that no report accounts for.
    Result,
    /// A report or other message that Orca refused.
    Rejected,
    /// One message that went to several recipients.
    Broadcast,
    /// Any other message.
    Message,
}

/// A sender or recipient. It displays and serialises as its name.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Party {
    /// The run's coordinator, past or present.
    Coordinator,
    /// One of the run's agents.
    Agent(AgentName),
    /// Anyone else, by a short form of their handle.
    Other(String),
}

impl fmt::Display for Party {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Coordinator => "coordinator",
            Self::Agent(name) => name,
            Self::Other(handle) => handle,
        })
    }
}

impl Serialize for Party {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// The two sides of a conversation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// The coordinator's.
    Coordinator,
    /// Everyone else's.
    Agent,
}

/// A report or result in parts. All of it is the agent's own word.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// Success or failure. Older versions of Orca do not ask for one.
    pub outcome: Option<Outcome>,
    /// The prose, usually Markdown.
    pub summary: String,
    /// The files it says were changed.
    pub files: Vec<String>,
    /// The file that holds a longer report.
    pub report_path: Option<String>,
    /// The `http` and `https` addresses that it names.
    pub links: Vec<String>,
    /// The branches that it names.
    pub branches: Vec<String>,
}

/// Why Orca refused a message.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Rejection {
    /// Orca's code, such as `sender_not_assignee`.
    pub code: String,
    /// Orca's explanation.
    pub reason: String,
}

/// The heartbeats of one attempt, as one line.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Heartbeats {
    /// How many there were.
    pub count: usize,
    /// How many of them Orca refused.
    pub rejected: usize,
    /// When the latest came.
    pub last_at: Option<Timestamp>,
    /// What the latest said the agent was doing.
    pub phase: Option<String>,
}

/// A turn with the replies to it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Thread<'a> {
    /// The turn that opens it.
    pub turn: &'a Turn,
    /// The replies, oldest first.
    pub replies: Vec<&'a Turn>,
}

impl<'a> Thread<'a> {
    /// The opening turn, then the replies.
    pub fn turns(&self) -> impl Iterator<Item = &'a Turn> {
        std::iter::once(self.turn).chain(self.replies.iter().copied())
    }
}
