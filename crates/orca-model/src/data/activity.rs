//! What an agent is doing at this moment, and what it has said and done.

use serde::{Deserialize, Serialize};

use super::Timestamp;

/// What an agent is doing. Its texts are redacted. All but `message` and the prompt's are single
/// lines, cut to a few hundred characters.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Activity {
    /// What it is doing.
    pub state: ActivityState,
    /// When that began. For an agent that exited, this is its last sign of life.
    pub since: Timestamp,
    /// The tool that it is in, or asks permission for.
    pub tool: Option<String>,
    /// That tool's input, what runs in the background, the start of an idle agent's last message,
    /// or the text of the error that stopped it.
    pub detail: Option<String>,
    /// What it asks, in the state [`Permission`](ActivityState::Permission).
    pub prompt: Option<Prompt>,
    /// The message that ended its turn, whole and with its line breaks.
    pub message: Option<String>,
    /// When a usage limit lifts, if that is recorded.
    pub resets_at: Option<Timestamp>,
    /// How it ended, in the state [`Exited`](ActivityState::Exited).
    pub exit: Option<Exit>,
    /// What decided the state.
    pub source: ActivitySource,
    /// Its latest sign of life, or that of one of its subagents.
    pub seen_at: Timestamp,
    /// How many subagents it has running.
    pub subagents: usize,
    /// What it waits for, if its tool is one of Orca's own commands that block.
    pub waits_for: Option<Awaited>,
    /// Whether it could as well be at a prompt, because nothing that can be read would show one.
    pub may_be_at_prompt: bool,
}

impl Activity {
    pub(crate) fn new(state: ActivityState, since: Timestamp, source: ActivitySource) -> Self {
        Self {
            state,
            since,
            tool: None,
            detail: None,
            prompt: None,
            message: None,
            resets_at: None,
            exit: None,
            source,
            seen_at: since,
            subagents: 0,
            waits_for: None,
            may_be_at_prompt: false,
        }
    }

    /// Whether it is getting on with its work, and not just waiting in one of Orca's commands.
    pub(crate) fn is_busy(&self) -> bool {
        self.state.is_working() && self.waits_for.is_none()
    }

    /// Whether its turn has begun and not ended.
    pub(crate) fn is_in_turn(&self) -> bool {
        self.state.is_working() || self.state == ActivityState::Permission
    }

    /// Whether its turn has ended in the ordinary way, whatever still runs in the background.
    pub(crate) fn has_ended_turn(&self) -> bool {
        matches!(self.state, ActivityState::Idle | ActivityState::Background)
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
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ActivityState {
    /// It is in a tool, or waits for its subagents.
    Tool,
    /// It is in a turn, and waits for the model.
    Thinking,
    /// It waits for a person to answer a [`Prompt`].
    Permission,
    /// Its turn has ended, and a shell, monitor or workflow that it started still runs.
    Background,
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
            Self::Permission => "at a prompt",
            Self::Background => "waits for background work",
            Self::Idle => "idle",
            Self::UsageLimit => "at its usage limit",
            Self::ApiError => "stopped by an API error",
            Self::Exited => "exited",
        }
    }

    /// Whether the agent is in a turn that will go on without anyone's help.
    pub fn is_working(self) -> bool {
        matches!(self, Self::Tool | Self::Thinking)
    }
}

/// What an agent shows to its person, and waits at.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Prompt {
    /// What sort of answer it wants.
    pub kind: PromptKind,
    /// The question, the plan, or the command to allow. It is empty if nothing records it.
    pub text: String,
    /// The answers that it offers.
    pub options: Vec<String>,
}

/// The kinds of [`Prompt`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum PromptKind {
    /// May it use a tool?
    Permission,
    /// It asks something.
    Question,
    /// May it carry out a plan?
    Plan,
}

/// How an agent's process ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Exit {
    /// Whether that was meant.
    pub cause: ExitCause,
    /// Whether it was in the middle of a turn.
    pub in_turn: bool,
    /// Whether the exit is only inferred. No destructive command is offered for such an agent.
    pub inferred: bool,
}

/// Why an agent's process ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ExitCause {
    /// It was closed in the ordinary way.
    Quit,
    /// It went without tidying up, as after a kill or a crash.
    Lost,
    /// Orca put its terminal to sleep, and resumes it when the terminal is opened.
    Asleep,
}

/// Where an [`Activity`] was read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ActivitySource {
    /// Orca's hook status.
    HookFile,
    /// Orca's command line.
    OrcaCli,
    /// The agent's transcript.
    Transcript,
    /// The file or lock that the agent keeps for its process.
    StatusFile,
}

impl ActivitySource {
    /// The source, in words.
    pub fn label(self) -> &'static str {
        match self {
            Self::HookFile => "Orca's hook status",
            Self::OrcaCli => "Orca's command line",
            Self::Transcript => "the agent's transcript",
            Self::StatusFile => "the agent's record of its process",
        }
    }
}

/// What a blocking command of Orca's waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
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
