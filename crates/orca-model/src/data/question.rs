//! Questions that workers ask, and gates that coordinators set.

use serde::Serialize;

use super::{AgentName, AttemptId, QuestionId, TaskId, Timestamp};

/// Something that waits, or waited, for an answer. Every version of Orca's asks and gates
/// becomes this one type.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Question {
    /// Its id.
    pub id: QuestionId,
    /// Whether a worker asked it or a coordinator set it.
    pub kind: QuestionKind,
    /// Whether it has been answered.
    pub state: QuestionState,
    /// Whether someone can still be waiting. An open question of an ended attempt blocks nobody.
    pub blocking: bool,
    /// What was asked.
    pub text: String,
    /// The answers that were offered. The answer need not be one of them.
    pub options: Vec<String>,
    /// The answer.
    pub answer: Option<String>,
    /// The task it is about.
    pub task_id: Option<TaskId>,
    /// The attempt that asked.
    pub attempt_id: Option<AttemptId>,
    /// The agent that asked.
    pub agent: Option<AgentName>,
    /// When it was asked.
    pub asked_at: Option<Timestamp>,
    /// When it was answered.
    pub answered_at: Option<Timestamp>,
    /// When it was closed without an answer.
    pub closed_at: Option<Timestamp>,
    /// The columns it was rebuilt from.
    pub sources: Vec<&'static str>,
}

/// Who raised a [`Question`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum QuestionKind {
    /// A worker asked.
    Question,
    /// A coordinator held a task for a decision.
    Gate,
}

/// Whether a [`Question`] has been answered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum QuestionState {
    /// Neither answered nor closed.
    Open,
    /// Answered.
    Answered,
    /// Closed without an answer.
    Closed,
}

impl QuestionState {
    /// The word that every screen uses for the state.
    pub fn label(self) -> &'static str {
        match self {
            Self::Open => "open",
            Self::Answered => "answered",
            Self::Closed => "closed",
        }
    }
}
