//! What a transcript can record, in the same terms for every program.

use serde::{Deserialize, Serialize};

use crate::data::{Dollars, Prompt, PromptKind, Timestamp};
use crate::system::json::Json;

/// The events of one line or row.
#[derive(Debug, Default)]
pub(super) struct Record {
    /// Where reading has to start to meet it again.
    pub(super) position: u64,
    /// When it was written, if it shows the agent at work.
    pub(super) at: Option<Timestamp>,
    pub(super) events: Vec<AgentEvent>,
    /// Whether it may yet change, and so will be given again by the next read.
    pub(super) is_provisional: bool,
}

/// Something that a transcript records. Texts are redacted, but of any length.
#[derive(Debug)]
pub(super) enum AgentEvent {
    /// Where the session came from. A later one replaces an earlier one.
    SessionOrigin(SessionOrigin),
    Title(String),
    Approvals(Approvals),
    /// A person or Orca typed this.
    Prompt(String),
    /// A turn began, or goes on.
    Working,
    /// Part of a message. The text is empty unless it was asked for.
    Said(String),
    Called(Call),
    Returned {
        call: u64,
        outcome: CallOutcome,
    },
    /// Something that a call did, as the program recorded it on its own.
    Did {
        call: u64,
        action: CallKind,
        outcome: CallOutcome,
    },
    /// This call waits for an approval unless a rule gives it, and then returns within half a minute.
    NeedsApproval(u64),
    /// A prompt is showing that no open call describes.
    Asks(Prompt),
    /// A question that holds nothing up, and is left for the person if the turn ends first.
    AsksMeanwhile(Prompt),
    /// A call goes on after it has returned. It may be named by `alias` from now on.
    JobStarted {
        call: u64,
        alias: u64,
        kind: JobKind,
    },
    JobEnded(u64),
    /// This many jobs of a kind are running, whatever was seen to start and end.
    JobCount(JobKind, usize),
    Response(Response),
    /// The context holds this many tokens, by the program's own reckoning.
    Context(u32),
    /// The context holds this many tokens at most.
    Window(u64),
    /// The model was chosen with its long window, or without.
    LongWindow(bool),
    Compacted,
    Limit(LimitReading),
    TurnEnded(Ending),
    /// The program was closed in the ordinary way.
    Quit,
    /// The line should have been one of the above, and is not.
    Unreadable,
    /// The line was too long to read.
    TooLong,
}

impl AgentEvent {
    pub(super) fn starts_subagent(&self) -> bool {
        match self {
            Self::JobStarted { kind, .. } => *kind == JobKind::Subagent,
            Self::Called(call) => {
                matches!(call.action, CallKind::Subagent) || call.tool == "spawn_agent"
            }
            _ => false,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct SessionOrigin {
    /// The directory that the session was started in.
    pub(crate) cwd: Option<String>,
    /// The session that this one is a subagent of, was forked from, or replaced.
    pub(crate) parent: Option<String>,
    pub(crate) is_subagent: bool,
    /// Whether its parent's figures include its own.
    pub(crate) is_counted_by_parent: bool,
}

impl SessionOrigin {
    pub(super) fn is_subagent_of(&self, session: &str) -> bool {
        self.is_subagent && self.parent.as_deref() == Some(session)
    }
}

/// Who decides whether a tool may run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Approvals {
    /// The program's own word for it.
    pub(super) mode: String,
    /// False if a model decides, or nobody is asked.
    pub(super) asks_person: bool,
}

#[derive(Debug)]
pub(super) struct Call {
    pub(super) id: u64,
    pub(super) tool: String,
    /// What it works on, in words.
    pub(super) input: String,
    pub(super) action: CallKind,
}

/// What a call is for.
#[derive(Debug)]
pub(super) enum CallKind {
    Shell(String),
    /// It runs these commands, whose outcomes are recorded apart.
    Script(String),
    /// It waits for more output of the last command.
    Poll,
    /// It changes these files. A path may be relative to the session's directory.
    Edit(Vec<String>),
    /// It shows a prompt, and returns the answer.
    Ask(Prompt),
    Subagent,
    /// Anything else, with a fingerprint of its whole input.
    Other(u64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum CallOutcome {
    Succeeded,
    Failed,
    /// It was denied or interrupted, and so says nothing of what it would have checked.
    NotRun,
    /// It still runs, or nothing says how it ended.
    Unknown,
}

impl CallOutcome {
    pub(super) fn of_exit_code(code: Option<i64>) -> Self {
        match code {
            Some(0) => Self::Succeeded,
            Some(_) => Self::Failed,
            None => Self::Unknown,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum JobKind {
    Subagent,
    Shell,
    Workflow,
}

/// One answer of a model, or the sum of a turn's.
#[derive(Debug)]
pub(super) struct Response {
    /// The same for every line that repeats or copies it.
    pub(super) key: u64,
    pub(super) model: Option<String>,
    pub(super) tokens: Tokens,
    /// The size of the agent's own context that it read. A call on the side has none.
    pub(super) context: Option<u32>,
    /// What the program says that it cost.
    pub(super) cost: Option<Dollars>,
    pub(super) kind: ResponseKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum ResponseKind {
    Plain,
    /// Its key is unique only among a session and its forks.
    KeyedByFamily,
    /// It counts until the sum of its turn replaces it.
    Interim,
    /// The sum of the calls in a turn that lasted this long.
    TurnSum {
        calls: u32,
        lasted_ms: u32,
    },
}

impl Response {
    /// An ordinary answer, whose whole input was the agent's context.
    pub(super) fn new(key: u64, model: Option<String>, tokens: Tokens) -> Self {
        Self {
            key,
            model,
            tokens,
            context: Some(tokens.prompt().try_into().unwrap_or(u32::MAX)),
            cost: None,
            kind: ResponseKind::Plain,
        }
    }

    /// With the dollars that the program recorded. Under a subscription it records none.
    pub(super) fn costing(self, dollars: Option<f64>) -> Self {
        let cost = dollars.filter(|&dollars| dollars > 0.0);
        Self {
            cost: cost.map(Dollars::from_f64),
            ..self
        }
    }

    /// As a call whose input was not the agent's context, such as a compaction.
    pub(super) fn on_the_side(self) -> Self {
        Self {
            context: None,
            ..self
        }
    }
}

/// The tokens of one response. `input` excludes the cache, and `output` includes reasoning.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Tokens {
    pub(super) input: u32,
    pub(super) output: u32,
    pub(super) cache_read: u32,
    pub(super) cache_write: u32,
    /// The part of `cache_write` that is kept for an hour, which costs more.
    pub(super) cache_write_1h: u32,
}

impl Tokens {
    /// Reads input, output, cache reads and cache writes.
    pub(super) fn of(counts: [Json<'_>; 4]) -> Self {
        let [input, output, cache_read, cache_write] =
            counts.map(|count| count.number().unwrap_or_default());
        Self {
            input,
            output,
            cache_read,
            cache_write,
            cache_write_1h: 0,
        }
    }

    /// For a provider that counts the cache as part of the input.
    pub(super) fn less_cache(self) -> Self {
        let cache = self.cache_read.saturating_add(self.cache_write);
        Self {
            input: self.input.saturating_sub(cache),
            ..self
        }
    }

    /// All that the model read.
    pub(super) fn prompt(self) -> u64 {
        u64::from(self.input) + u64::from(self.cache_read) + u64::from(self.cache_write)
    }

    pub(super) fn total(self) -> u64 {
        self.prompt() + u64::from(self.output)
    }
}

/// How much of one window of a plan was used at a time.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct LimitReading {
    pub(crate) at: Timestamp,
    pub(crate) window_minutes: u32,
    pub(crate) used_percent: f64,
    pub(crate) resets_at: Option<Timestamp>,
}

/// Why a turn ended, with the provider's words if it failed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Ending {
    Finished,
    Interrupted,
    UsageLimit(Option<String>, Option<Timestamp>),
    ApiError(Option<String>),
}

/// What a tool works on: the member of its input that says most, or else all of them in words.
pub(super) fn describe_input(input: Json<'_>) -> String {
    #[rustfmt::skip]
    let telling = input.fields([
        "command", "cmd", "file_path", "filePath", "notebook_path", "pattern", "url", "query",
        "description", "task_name", "path",
    ]);
    let telling = telling.into_iter().filter(|value| value.is_present());
    let words = telling.map(in_words).find(|words| !words.is_empty());
    words.unwrap_or_else(|| in_words(input))
}

/// JSON as a person would read it, without its brackets and quotes.
fn in_words(value: Json<'_>) -> String {
    fn write(value: Json<'_>, depth: usize) -> String {
        const DEEPEST: usize = 4;
        if depth > DEEPEST {
            return "…".to_owned();
        }
        if value.is_object() {
            let members = value.members().into_iter();
            let members = members.map(|(key, value)| format!("{key}: {}", write(value, depth + 1)));
            return members.collect::<Vec<_>>().join(", ");
        }
        if value.raw().starts_with('[') {
            let items = value.items().map(|item| write(item, depth + 1));
            return items.collect::<Vec<_>>().join(" ");
        }
        match value.raw() {
            "null" | "\"\"" => String::new(),
            _ => value.display(),
        }
    }
    write(value, 0)
}

/// The prompt of a tool that takes `questions`, each with its `options`. All the programs that
/// have such a tool give it this shape.
pub(crate) fn questions(input: Json<'_>) -> Option<Prompt> {
    let mut asked = input.get("questions").items().map(|question| {
        let [text, title, options] = question.fields(["question", "title", "options"]);
        let options = options.items();
        let options = options.filter_map(|option| option.get("label").or(option).name());
        (
            text.or(title).text().unwrap_or_default(),
            options.collect::<Vec<_>>(),
        )
    });
    let (mut text, options) = asked.next()?;
    for (further, options) in asked {
        text += &format!("\n{further} ({})", options.join(" · "));
    }
    Some(Prompt {
        kind: PromptKind::Question,
        text,
        options,
    })
}

/// The text of content that is a string or a list of blocks.
pub(super) fn text_of(content: Json<'_>) -> String {
    content.text().unwrap_or_else(|| {
        let texts = content.items().filter_map(|block| block.get("text").text());
        texts.collect::<Vec<_>>().join("\n")
    })
}

/// A provider's error as a sentence. Some programs record the whole answer, as JSON.
pub(super) fn error_text(text: String) -> String {
    let Some(start) = text.find('{') else {
        return text;
    };
    match Json::new(&text[start..]).get("error").get("message").text() {
        Some(message) => format!("{}{message}", &text[..start]),
        None => text,
    }
}
