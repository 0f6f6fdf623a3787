//! What an agent is doing, according to Orca's hook file and the agent's own files.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::id::{AttemptId, RunId};
use super::time::Timestamp;

/// What an agent is doing. Its texts are single lines, redacted and cut to a few hundred characters.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Activity {
    /// What it is doing.
    pub state: ActivityState,
    /// When that began. For an agent that exited, this is its last sign of life.
    pub since: Timestamp,
    /// The tool that it is in, or asks permission for.
    pub tool: Option<String>,
    /// That tool's input, an idle agent's last words, or the text of the error that stopped it.
    pub detail: Option<String>,
    /// When a usage limit lifts, if that is recorded.
    pub resets_at: Option<Timestamp>,
    /// The file that decided the state.
    pub source: ActivitySource,
    /// Its latest sign of life, or that of one of its subagents.
    pub seen_at: Timestamp,
    /// How many subagents it has running.
    pub subagents: usize,
    /// What it waits for, if its tool is one of Orca's own commands that block.
    pub waits_for: Option<Awaited>,
}

impl Activity {
    /// Whether it is getting on with its work, and not just waiting in one of Orca's commands.
    pub(crate) fn is_busy(&self) -> bool {
        self.state.is_working() && self.waits_for.is_none()
    }

    /// Its tool with that tool's input.
    pub(crate) fn call(&self) -> Option<String> {
        match (&self.tool, &self.detail) {
            (Some(tool), Some(input)) => Some(format!("{tool} {input}")),
            (tool, input) => tool.clone().or_else(|| input.clone()),
        }
    }
}

/// The states that an agent's files can tell apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ActivityState {
    /// It is in a tool, or waits for its subagents.
    Tool,
    /// It is in a turn, and waits for the model.
    Thinking,
    /// It waits for a person to answer a prompt.
    Permission,
    /// Its turn has ended, or none has begun.
    Idle,
    /// Its provider's usage limit ended its turn.
    UsageLimit,
    /// An error from its provider ended its turn.
    ApiError,
    /// Its process is gone.
    Exited,
}

impl ActivityState {
    /// The words that every screen uses for the state.
    pub fn label(self) -> &'static str {
        match self {
            Self::Tool => "in a tool",
            Self::Thinking => "thinking",
            Self::Permission => "at a permission prompt",
            Self::Idle => "idle",
            Self::UsageLimit => "at its usage limit",
            Self::ApiError => "stopped by an API error",
            Self::Exited => "exited",
        }
    }

    /// Whether the agent will go on without anyone's help.
    pub fn is_working(self) -> bool {
        matches!(self, Self::Tool | Self::Thinking)
    }
}

/// Where an [`Activity`] was read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ActivitySource {
    /// Orca's hook status file. An exit is inferred from a missing entry.
    HookFile,
    /// The agent's transcript.
    Transcript,
    /// The status file that the agent keeps for its process.
    StatusFile,
}

impl ActivitySource {
    /// The file, in words.
    pub fn label(self) -> &'static str {
        match self {
            Self::HookFile => "Orca's hook file",
            Self::Transcript => "the agent's transcript",
            Self::StatusFile => "the agent's status file",
        }
    }
}

/// What a blocking command of Orca's waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Awaited {
    /// It is in `orchestration ask`.
    Answer,
    /// It is in `orchestration check --wait`.
    Mail,
}

/// One thing that an agent said or did. A tool's output is never a step.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct AgentStep {
    /// When it was recorded.
    pub at: Timestamp,
    /// What kind of step it is.
    pub kind: AgentStepKind,
    /// The tool that was called.
    pub tool: Option<String>,
    /// The words, the tool's input or the error, as one redacted line.
    pub text: String,
}

impl AgentStep {
    /// The steps of `latest` that follow those in `shown`, where both are an agent's last steps as
    /// read at two moments.
    pub fn after<'a>(shown: &[Self], latest: &'a [Self]) -> &'a [Self] {
        let overlaps = |&end: &usize| {
            let length = end.min(shown.len());
            length > 0 && shown.ends_with(&latest[end - length..end])
        };
        &latest[(1..=latest.len()).rev().find(overlaps).unwrap_or(0)..]
    }
}

/// The kinds of [`AgentStep`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum AgentStepKind {
    /// The agent said something.
    Said,
    /// It called a tool.
    Tool,
    /// Its context was compacted.
    Compacted,
    /// A usage limit or an API error ended its turn.
    Error,
}

/// Names an agent to [`Source::steps`](crate::Source::steps). It displays, parses and serialises as
/// `attempt:ID`, `coordinator:RUN` or `agent:ID`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
#[non_exhaustive]
pub enum AgentKey {
    /// The worker of an attempt.
    Attempt(AttemptId),
    /// The coordinator of a Run.
    Coordinator(RunId),
    /// An agent in no Run, by the id of its session, or else by a digest of its pane.
    Unmanaged(String),
}

impl fmt::Display for AgentKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Attempt(id) => write!(f, "attempt:{id}"),
            Self::Coordinator(id) => write!(f, "coordinator:{id}"),
            Self::Unmanaged(id) => write!(f, "agent:{id}"),
        }
    }
}

impl FromStr for AgentKey {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.split_once(':').filter(|(_, id)| !id.is_empty()) {
            Some(("attempt", id)) => Ok(Self::Attempt(id.into())),
            Some(("coordinator", id)) => Ok(Self::Coordinator(id.into())),
            Some(("agent", id)) => Ok(Self::Unmanaged(id.to_owned())),
            _ => Err(format!(
                "{text:?} is not attempt:ID, coordinator:RUN or agent:ID"
            )),
        }
    }
}

impl TryFrom<String> for AgentKey {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<AgentKey> for String {
    fn from(key: AgentKey) -> Self {
        key.to_string()
    }
}
