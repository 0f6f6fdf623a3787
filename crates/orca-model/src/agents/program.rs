//! What has to be known of an agent's program, and the list of those that are known.
//!
//! To add a program, implement [`Program`] in a folder of its own and name it in [`PROGRAMS`].

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::{fmt, io};

use serde::{Deserialize, Serialize};

use super::event::Record;
use super::{claude, codex, grok, opencode, pi};
use crate::data::{Timestamp, WindowSource};
use crate::system::Environment;
use crate::system::files::{Stamp, Watched};

pub(super) const PROGRAMS: &[&dyn Program] = &[
    &claude::Claude,
    &codex::Codex,
    &grok::Grok,
    &pi::PI,
    &pi::OMP,
    &opencode::OpenCode,
];

/// Where one program keeps its sessions, and how to read them.
pub(super) trait Program: Sync {
    /// Its name, as Orca has it.
    fn name(&self) -> &'static str;

    /// The directories that it may use as its home.
    fn homes(&self, environment: &Environment, orca_data: &Path) -> Vec<PathBuf>;

    /// The home of a transcript, if the path has the place and the name of one of this program's.
    fn home_of<'a>(&self, _transcript: &'a Path) -> Option<&'a Path> {
        None
    }

    /// Every session in a home: its id, its file, and a stamp that changes when it does.
    fn list(&self, home: &Path, watched: &mut Watched) -> io::Result<Vec<ListedSession>>;

    /// A session's stamp as it is now. `None` if it has gone.
    fn stamp(&self, transcript: &Transcript) -> Option<Stamp> {
        Stamp::of(&transcript.path)
    }

    /// Further transcripts of a session that [`Program::list`] does not give.
    fn companions(&self, _transcript: &Transcript) -> Vec<ListedSession> {
        Vec::new()
    }

    /// Gives `visit` the records from `cursor` on, and moves it past those that are final. It fails
    /// with [`io::ErrorKind::InvalidInput`] if the transcript no longer holds what was read.
    fn read(
        &self,
        transcript: &Transcript,
        cursor: &mut Cursor,
        wanted: WantedDetail,
        visit: &mut Visit<'_>,
    ) -> io::Result<()>;

    /// Where to start reading to get about the last `bytes` of a session.
    fn position_before_end(&self, transcript: &Transcript, bytes: u64) -> u64 {
        Stamp::of(&transcript.path).map_or(0, |stamp| stamp.len.saturating_sub(bytes))
    }

    /// A title that is kept outside the transcript.
    fn title(&self, _transcript: &Transcript) -> Option<String> {
        None
    }

    /// The processes that a home records. `None` if it records none, so that absence means nothing.
    fn processes(&self, _home: &Path) -> Option<Vec<ProcessPresence>> {
        None
    }

    /// The window that the agent compacts against, if that can be told.
    fn window(&self, context: &ContextFacts<'_>) -> Option<(u64, WindowSource)> {
        let recorded = context
            .recorded
            .map(|size| (size, WindowSource::Transcript));
        let listed = context.largest_input.filter(|&size| context.peak <= size);
        recorded.or(listed.map(|size| (size, WindowSource::ModelTable)))
    }

    /// The words that start it on a session again.
    fn resume(&self, id: &str) -> Vec<String>;

    fn habits(&self) -> Habits;
}

/// What a program's files can and cannot be trusted to show.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Habits {
    /// Its transcript looks the same at a permission prompt as in the tool after it.
    pub(super) hides_prompts: bool,
    /// Its terminals share one server, whose hooks all name the first one's pane.
    pub(crate) shares_hooks: bool,
    /// It ends its turn, or marks its transcript, before it quits.
    pub(super) marks_its_end: bool,
    /// Orca has an entry for it for as long as it runs in a pane.
    pub(crate) always_reports: bool,
    /// Its transcripts say how much of the plan is used.
    pub(super) records_limits: bool,
    /// Its subagents are listed like any session, and are not companions of their parent.
    pub(super) lists_subagents: bool,
}

/// A session's id, its file and its stamp.
pub(super) type ListedSession = (String, PathBuf, Stamp);

pub(super) type Visit<'a> = dyn FnMut(&mut Record, &[u8]) -> ControlFlow<()> + 'a;

/// What a read is for. A program may give more than is wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum WantedDetail {
    /// The origin, and the time of the first record.
    Start,
    /// Everything but the agent's own words, which need not be decoded.
    Figures,
    /// What was typed, said and called.
    Texts,
}

/// How far a transcript has been read.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Cursor {
    pub(super) position: u64,
    /// A fingerprint of what comes just before, to tell that the file has only grown.
    pub(super) check: Option<u64>,
    /// What the program's parser remembers, as JSON. It holds nothing that an agent wrote.
    pub(super) memory: String,
}

impl Cursor {
    /// A cursor at the first record that starts at or after `position`.
    pub(super) fn at(position: u64) -> Self {
        Self {
            position,
            ..Self::default()
        }
    }
}

/// One session's record, as it was last listed.
#[derive(Clone)]
pub(crate) struct Transcript {
    pub(super) program: &'static dyn Program,
    pub(crate) id: String,
    /// It has the place and the name of a transcript, and leads through no link below its folder.
    pub(super) path: PathBuf,
    pub(super) stamp: Stamp,
}

impl Transcript {
    pub(super) fn new(program: &'static dyn Program, (id, path, stamp): ListedSession) -> Self {
        Self {
            program,
            id,
            path,
            stamp,
        }
    }

    pub(crate) fn kind(&self) -> &'static str {
        self.program.name()
    }

    /// Names it among all transcripts. One file can hold many sessions.
    pub(super) fn key(&self) -> String {
        [&*self.path.to_string_lossy(), &self.id].join("\n")
    }
}

impl fmt::Debug for Transcript {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path.fmt(f)
    }
}

/// What a program records of the process that has a session.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct ProcessPresence {
    pub(super) session: String,
    /// The record outlives a process that is killed. This is `None` if it cannot be looked up.
    pub(super) alive: Option<bool>,
    pub(super) pid: Option<u32>,
    pub(super) started_at: Option<Timestamp>,
    pub(super) cwd: Option<String>,
    pub(super) title: Option<String>,
    /// What the process says that it is doing, and since when.
    pub(super) status: Option<(ProcessStatus, Timestamp)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ProcessStatus {
    Busy,
    Idle,
    /// Its turn has ended, and a shell that it started still runs.
    Shell,
    /// It shows a prompt that its turn cannot go on without.
    Prompt,
    /// It shows some other dialog, such as a menu that its person opened.
    Dialog,
}

/// What is known of an agent's context window.
pub(super) struct ContextFacts<'a> {
    pub(super) model: &'a str,
    /// The model's largest input, by the table of models.
    pub(super) largest_input: Option<u64>,
    /// The window that the transcript states.
    pub(super) recorded: Option<u64>,
    /// Whether the model was chosen with its long window, if the transcript says.
    pub(super) is_long: Option<bool>,
    /// The largest context that this model has read since the window was last stated.
    pub(super) peak: u64,
}
