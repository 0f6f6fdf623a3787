//! What every transcript format has to say, and the list of formats.
//!
//! To add a format, implement [`Format`] and [`Parser`] in a new file, and name it in [`FORMATS`].

mod claude;
mod codex;

use std::hash::{BuildHasher, Hash};
use std::path::{Path, PathBuf};

use super::file::Stamp;
use super::json::Json;
use crate::discovery::Environment;
use crate::time::Timestamp;

pub(super) const FORMATS: &[&dyn Format] = &[&claude::Claude, &codex::Codex];

/// Where one program keeps its transcripts.
pub(super) trait Format: Sync {
    /// The program, as Orca names it.
    fn agent(&self) -> &'static str;

    /// The directories that it may use as its home.
    fn homes(&self, environment: &Environment, orca_data: &Path) -> Vec<PathBuf>;

    /// The directories of a home that hold transcripts, each with the number of levels of
    /// directories between it and them.
    fn folders(&self) -> &'static [(&'static str, usize)];

    /// Tells the names of transcripts from other files in those directories.
    fn is_transcript(&self) -> fn(&str) -> bool;

    /// The id of the session that a transcript records.
    fn session_id<'a>(&self, transcript: &'a Path) -> &'a str;

    /// False if the path alone shows that the session was not started in `worktree`.
    fn may_have_run_in(&self, _transcript: &Path, _worktree: &Path) -> bool {
        true
    }

    /// Further files of a session, which are not found in [`Format::folders`].
    fn companions(&self, _transcript: &Path) -> Vec<(PathBuf, Stamp)> {
        Vec::new()
    }

    /// Files that may grow while the session's subagents work.
    fn subagent_files(&self, transcript: &Path, _running: &[String]) -> Vec<(PathBuf, Stamp)> {
        self.companions(transcript)
    }

    fn parser(&self, transcript: &Path) -> Box<dyn Parser>;
}

/// Turns the lines of one transcript into events. It may be started at any line.
pub(super) trait Parser: Send {
    /// False if the line cannot hold an event of [`Depth::Figures`]. Most bytes of a transcript
    /// are in such lines, so this has to be much faster than parsing.
    fn may_have_figures(&self, line: &[u8]) -> bool;

    /// Adds the line's events to `events`, and returns its time if it shows the agent at work.
    fn parse(&mut self, line: Json<'_>, depth: Depth, events: &mut Vec<Event>)
    -> Option<Timestamp>;
}

/// Which events are needed. A parser may give more.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Depth {
    /// `Origin`, `Prompt`, `Call`, `Window` and `Compacted`.
    Figures,
    Everything,
}

/// Something that a transcript records. Texts are redacted, but of any length.
#[derive(Debug)]
pub(super) enum Event {
    /// Where the session came from. A later one replaces an earlier one.
    Origin(Origin),
    /// A person or Orca typed this.
    Prompt(String),
    /// A model answered.
    Call(Call),
    /// The context holds this many tokens at most.
    Window(u64),
    Compacted,
    /// A turn began, or goes on.
    Working,
    Said(String),
    ToolCalled {
        id: String,
        name: String,
        input: String,
    },
    ToolReturned {
        id: String,
    },
    SubagentStarted(String),
    SubagentEnded(String),
    /// This many subagents are running in the background.
    BackgroundSubagents(usize),
    TurnEnded(Ending),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Origin {
    /// The directory that the session was started in.
    pub(super) cwd: Option<PathBuf>,
    /// The session that this one is a subagent of, was forked from, or replaced.
    pub(super) parent: Option<String>,
    pub(super) is_subagent: bool,
}

/// One response of a model.
#[derive(Debug)]
pub(super) struct Call {
    /// The same for every line that repeats or copies this response.
    pub(super) key: u64,
    /// Whether `key` is only unique among a session and its forks.
    pub(super) is_key_local: bool,
    /// Whether its input was the agent's own context.
    pub(super) is_main: bool,
    pub(super) model: Option<String>,
    pub(super) tokens: Tokens,
}

/// The tokens of one response. `input` excludes the cache.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Tokens {
    pub(super) input: u32,
    pub(super) output: u32,
    pub(super) cache_read: u32,
    pub(super) cache_write: u32,
    /// The part of `cache_write` that is kept for an hour, which costs more.
    pub(super) cache_write_1h: u32,
}

impl Tokens {
    pub(super) fn context(self) -> u64 {
        u64::from(self.input) + u64::from(self.cache_read) + u64::from(self.cache_write)
    }

    pub(super) fn total(self) -> u64 {
        self.context() + u64::from(self.output)
    }
}

/// Why a turn ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Ending {
    Finished,
    Interrupted,
    UsageLimit {
        message: Option<String>,
        resets_at: Option<Timestamp>,
    },
    ApiError {
        message: Option<String>,
    },
}

pub(super) fn key_of(value: impl Hash) -> u64 {
    foldhash::quality::FixedState::default().hash_one(value)
}

/// What a tool works on: the member of its input that says most, or else all of it.
fn describe_input(input: Json<'_>) -> String {
    let telling = input.fields([
        "command",
        "cmd",
        "file_path",
        "notebook_path",
        "pattern",
        "url",
        "query",
        "description",
        "task_name",
        "path",
    ]);
    let words = |value: Json<'_>| {
        let list: Vec<_> = value.items().filter_map(Json::text).collect();
        value.text().or((!list.is_empty()).then(|| list.join(" ")))
    };
    (telling.into_iter().find_map(words)).unwrap_or_else(|| input.source())
}

/// Whether `line` holds a string literal, searched for with a finder that is built once.
macro_rules! holds {
    ($line:expr, $needle:literal) => {{
        static FINDER: std::sync::LazyLock<memchr::memmem::Finder<'_>> =
            std::sync::LazyLock::new(|| memchr::memmem::Finder::new($needle));
        FINDER.find($line).is_some()
    }};
}
pub(super) use holds;
