//! Claude Code. A session is `projects/<directory>/<session>.jsonl`, with its subagents' files in
//! a folder beside it, and each running process has `sessions/<pid>.json`.
//!
//! The home also holds credentials, and key files lie beside those of the processes. Neither is
//! ever opened.

mod transcript;

use std::io;
use std::path::{Path, PathBuf};

use self::transcript::ClaudeParser;
use super::lines;
use super::program::{
    ContextFacts, Cursor, Habits, ListedSession, ProcessPresence, ProcessStatus, Program,
    Transcript, Visit, WantedDetail,
};
use crate::data::WindowSource;
use crate::system::Environment;
use crate::system::files::{self, Watched};
use crate::system::json::{Json, utf8};
use crate::system::running::Process;

/// The real files of a process and of a subagent are under a kilobyte.
const LARGEST_RECORD: u64 = 64 << 10;

const SHORT_WINDOW: u64 = 200_000;
const AUTOMATIC_WINDOW: u64 = 400_000;
const LONG_WINDOW: u64 = 1_000_000;

/// The models that compact against the automatic window unless they are told otherwise.
const ON_AUTOMATIC_WINDOW: &[&str] = &["claude-opus-5-5", "claude-opus-5-6"];

/// The models that always have the long window.
const ON_LONG_WINDOW: &[&str] = &[
    "opus-4-7",
    "opus-4-8",
    "opus-5",
    "sonnet-5",
    "sonnet-5-5",
    "sonnet-5-6",
    "haiku-5-5",
];

/// The models that have the short window unless they are chosen with `[1m]`.
const SHORT_UNLESS_CHOSEN: &[&str] = &["claude-sonnet-4", "claude-opus-4-6"];

pub(super) struct Claude;

impl Program for Claude {
    fn name(&self) -> &'static str {
        "claude"
    }

    fn homes(&self, environment: &Environment, orca_data: &Path) -> Vec<PathBuf> {
        let own = [
            environment.path_variable("CLAUDE_CONFIG_DIR"),
            environment.in_home(".claude"),
            environment.in_home(".config/claude"),
        ];
        let profiles = files::subdirectories(&orca_data.join("claude-profiles"));
        let profiles = profiles.map(|profile| profile.join("home"));
        own.into_iter().flatten().chain(profiles).collect()
    }

    fn home_of<'a>(&self, transcript: &'a Path) -> Option<&'a Path> {
        let projects = transcript.ancestors().nth(2)?;
        let is_own = files::name(projects) == "projects" && is_transcript(files::name(transcript));
        projects.parent().filter(|_| is_own)
    }

    fn list(&self, home: &Path, watched: &mut Watched) -> io::Result<Vec<ListedSession>> {
        let found = watched.list_folder(&home.join("projects"), 1, is_transcript)?;
        let found = found.into_iter();
        Ok(found
            .map(|(path, stamp)| (session_id(&path).to_owned(), path, stamp))
            .collect())
    }

    /// Subagents, a workflow's agents, and the record of the calls that compact the context.
    fn companions(&self, transcript: &Transcript) -> Vec<ListedSession> {
        let session = transcript.path.with_extension("");
        let subagents = session.join("subagents");
        if !files::is_directory(&session) || !files::is_directory(&subagents) {
            return Vec::new();
        }
        let is_wanted = |name: &str| {
            name.ends_with(".jsonl") && name != "journal.jsonl" || name.ends_with(".jsonl.record")
        };
        let found = files::list(&subagents, 3, is_wanted).into_iter();
        found
            .map(|(path, stamp)| {
                (
                    format!("{}/{}", transcript.id, session_id(&path)),
                    path,
                    stamp,
                )
            })
            .collect()
    }

    fn read(
        &self,
        transcript: &Transcript,
        cursor: &mut Cursor,
        wanted: WantedDetail,
        visit: &mut Visit<'_>,
    ) -> io::Result<()> {
        lines::read::<ClaudeParser>(&transcript.path, cursor, wanted, visit)
    }

    /// What a subagent was started for.
    fn title(&self, transcript: &Transcript) -> Option<String> {
        let path = transcript.path.with_extension("meta.json");
        let bytes = files::read(&path, LARGEST_RECORD).ok()?;
        Json::new(&utf8(&bytes)).get("description").text()
    }

    fn processes(&self, home: &Path) -> Option<Vec<ProcessPresence>> {
        let folder = Some(home.join("sessions")).filter(|folder| folder.is_dir())?;
        let is_record = |name: &str| {
            let pid = name.strip_suffix(".json");
            pid.is_some_and(|pid| pid.parse::<u32>().is_ok())
        };
        let domain = own_pid_domain();
        let records = files::list(&folder, 0, is_record).into_iter();
        let presences = records.filter_map(|(path, _)| presence(&path, domain.as_deref()));
        Some(presences.collect())
    }

    /// Claude Code seldom records its window, which is often less than the model's largest input.
    fn window(&self, context: &ContextFacts<'_>) -> Option<(u64, WindowSource)> {
        use WindowSource::{ModelTable, Transcript};

        let is_among = |models: &[&str]| models.iter().any(|name| context.model.contains(name));
        let (size, source) = match (context.recorded, context.is_long) {
            (Some(size), _) => (size, Transcript),
            _ if is_among(ON_AUTOMATIC_WINDOW) => (AUTOMATIC_WINDOW, ModelTable),
            _ if ON_LONG_WINDOW
                .iter()
                .any(|name| context.model.ends_with(name)) =>
            {
                (LONG_WINDOW, ModelTable)
            }
            (_, Some(true)) => (LONG_WINDOW, Transcript),
            _ if context.largest_input == Some(SHORT_WINDOW) => (SHORT_WINDOW, ModelTable),
            (_, Some(false)) if is_among(SHORT_UNLESS_CHOSEN) => (SHORT_WINDOW, Transcript),
            // Two windows are possible, and only a context that has outgrown one tells which.
            _ if is_among(SHORT_UNLESS_CHOSEN) && context.peak > SHORT_WINDOW => {
                (LONG_WINDOW, Transcript)
            }
            _ if context.peak > AUTOMATIC_WINDOW => (LONG_WINDOW, Transcript),
            _ => return None,
        };
        // A session that has grown past its window had it raised.
        match context.peak {
            peak if peak <= size => Some((size, source)),
            peak => (peak <= LONG_WINDOW).then_some((LONG_WINDOW, Transcript)),
        }
    }

    fn resume(&self, id: &str) -> Vec<String> {
        ["claude", "--resume", id].map(str::to_owned).into()
    }

    fn habits(&self) -> Habits {
        Habits {
            hides_prompts: true,
            marks_its_end: true,
            always_reports: true,
            ..Habits::default()
        }
    }
}

fn is_transcript(name: &str) -> bool {
    name.ends_with(".jsonl") && !name.starts_with('.')
}

fn session_id(transcript: &Path) -> &str {
    files::name(transcript).trim_end_matches(".jsonl")
}

fn presence(path: &Path, own_domain: Option<&str>) -> Option<ProcessPresence> {
    let bytes = files::read(path, LARGEST_RECORD).ok()?;
    let text = utf8(&bytes);
    #[rustfmt::skip]
    let [session, cwd, name, status, waiting_for, since, pid, started_at, ticks, domain] =
        Json::new(&text).fields([
            "sessionId", "cwd", "name", "status", "waitingFor", "statusUpdatedAt", "pid",
            "startedAt", "procStart", "pidDomain",
        ]);
    let status = match (status.word(), waiting_for.word()) {
        ("busy", _) => Some(ProcessStatus::Busy),
        ("idle", _) => Some(ProcessStatus::Idle),
        ("shell", _) => Some(ProcessStatus::Shell),
        ("waiting", "dialog open") => Some(ProcessStatus::Dialog),
        ("waiting", _) => Some(ProcessStatus::Prompt),
        _ => None,
    };

    // A process id means something only in its own table, and a home can be shared with a
    // container or with WSL.
    let is_here = match (domain.word(), own_domain) {
        ("", _) => true,
        (domain, Some(own)) => domain == own,
        (domain, None) => !domain.starts_with("linux:"),
    };
    let process = Process {
        pid: pid.number().unwrap_or_default(),
        start_ticks: ticks.word().parse().ok(),
        seen_at: started_at.epoch_millis(),
    };
    Some(ProcessPresence {
        session: session.name()?,
        alive: is_here.then(|| process.is_running()).flatten(),
        pid: Some(process.pid),
        started_at: process.seen_at,
        cwd: cwd.text(),
        title: name.text(),
        status: status.zip(since.epoch_millis()),
    })
}

/// Claude Code's name for this process table. Only Linux has the files that it is made from.
fn own_pid_domain() -> Option<String> {
    let namespace = std::fs::read_link("/proc/self/ns/pid").ok()?;
    let machine = std::fs::read_to_string("/etc/machine-id").unwrap_or_default();
    Some(format!("linux:{}:{}", machine.trim(), namespace.display()))
}
