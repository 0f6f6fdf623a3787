//! What an agent is doing, according to Orca's hook file and the agent's own files.

use serde::Serialize;

use crate::time::Timestamp;

/// What an agent is doing. Its texts are single lines, redacted and cut to a few hundred characters.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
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

/// The states that an agent's files can tell apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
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
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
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

/// What a blocking command of Orca's waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Awaited {
    /// It is in `orchestration ask`.
    Answer,
    /// It is in `orchestration check --wait`.
    Mail,
}

/// One thing that an agent said or did. A tool's output is never a step.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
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

/// The kinds of [`AgentStep`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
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
