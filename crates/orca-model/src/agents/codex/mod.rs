//! Codex. A session is `sessions/YYYY/MM/DD/rollout-<time>-<thread>.jsonl`, and the process that
//! has it holds a lock on `thread-writer-locks/<thread>.lock`.

mod transcript;

use std::io;
use std::path::{Path, PathBuf};

use self::transcript::CodexParser;
use super::lines;
use super::program::{
    Cursor, Habits, ListedSession, ProcessPresence, Program, Transcript, Visit, WantedDetail,
};
use crate::system::files::{self, Stamp, Watched};
use crate::system::json::{Json, utf8};
use crate::system::{Environment, running};

/// Each folder of transcripts, with the levels of directories between it and them.
const FOLDERS: [(&str, usize); 2] = [("sessions", 3), ("archived_sessions", 0)];

/// A title takes a line of about 150 bytes.
const LARGEST_INDEX: u64 = 64 << 20;

pub(super) struct Codex;

impl Program for Codex {
    fn name(&self) -> &'static str {
        "codex"
    }

    fn homes(&self, environment: &Environment, orca_data: &Path) -> Vec<PathBuf> {
        let own = [
            environment.path_variable("CODEX_HOME"),
            environment.in_home(".codex"),
            Some(orca_data.join("codex-runtime-home").join("home")),
        ];
        let accounts = files::subdirectories(&orca_data.join("codex-accounts"));
        let accounts = accounts.map(|account| account.join("home"));
        own.into_iter().flatten().chain(accounts).collect()
    }

    fn home_of<'a>(&self, transcript: &'a Path) -> Option<&'a Path> {
        thread_id(files::name(transcript))?;
        FOLDERS.iter().find_map(|&(name, depth)| {
            let folder = transcript.ancestors().nth(depth + 1)?;
            folder.parent().filter(|_| files::name(folder) == name)
        })
    }

    fn list(&self, home: &Path, watched: &mut Watched) -> io::Result<Vec<ListedSession>> {
        let mut listed = Vec::new();
        for (name, depth) in FOLDERS {
            let is_wanted = |name: &str| thread_id(name).is_some();
            for (path, stamp) in watched.list_folder(&home.join(name), depth, is_wanted)? {
                let id = thread_id(files::name(&path)).unwrap_or_default();
                listed.push((id.to_owned(), path, stamp));
            }
        }
        Ok(listed)
    }

    fn read(
        &self,
        transcript: &Transcript,
        cursor: &mut Cursor,
        wanted: WantedDetail,
        visit: &mut Visit<'_>,
    ) -> io::Result<()> {
        lines::read::<CodexParser>(&transcript.path, cursor, wanted, visit)
    }

    fn position_before_end(&self, transcript: &Transcript, bytes: u64) -> u64 {
        let stamp = Stamp::of(&transcript.path).filter(|_| !lines::is_compressed(&transcript.path));
        stamp.map_or(0, |stamp| stamp.len.saturating_sub(bytes))
    }

    /// The index gains a line each time that a thread is named.
    fn title(&self, transcript: &Transcript) -> Option<String> {
        let index = self.home_of(&transcript.path)?.join("session_index.jsonl");
        let bytes = files::read(&index, LARGEST_INDEX).ok()?;
        let found = memchr::memmem::rfind(&bytes, transcript.id.as_bytes())?;
        let start = memchr::memrchr(b'\n', &bytes[..found]).unwrap_or(0);
        let text = utf8(&bytes[start..]);
        let line = text.trim_start().lines().next()?;
        Json::new(line).get("thread_name").text()
    }

    fn processes(&self, home: &Path) -> Option<Vec<ProcessPresence>> {
        let folder = Some(home.join("thread-writer-locks")).filter(|folder| folder.is_dir())?;
        let is_of_thread = |name: &str| name.ends_with(".lock") && !name.starts_with('.');
        let locks = files::list(&folder, 0, is_of_thread);
        let paths: Vec<_> = locks.iter().map(|(path, _)| path.as_path()).collect();
        let presence = |((path, stamp), alive): (&(PathBuf, Stamp), _)| ProcessPresence {
            started_at: Some(stamp.modified()),
            session: files::name(path).trim_end_matches(".lock").to_owned(),
            alive,
            ..ProcessPresence::default()
        };
        let held = running::are_locked(&paths);
        Some(locks.iter().zip(held).map(presence).collect())
    }

    fn resume(&self, id: &str) -> Vec<String> {
        ["codex", "resume", id].map(str::to_owned).into()
    }

    fn habits(&self) -> Habits {
        Habits {
            hides_prompts: true,
            shares_hooks: true,
            marks_its_end: true,
            records_limits: true,
            lists_subagents: true,
            always_reports: false,
        }
    }
}

/// A thread that was reverted goes on in a file named `…<thread>_<rollout>`.
fn thread_id(file_name: &str) -> Option<&str> {
    let plain = file_name.strip_suffix(".zst").unwrap_or(file_name);
    let stem = plain.strip_prefix("rollout-")?.strip_suffix(".jsonl")?;
    let id = stem.get("2026-01-01T00-00-00-".len()..);
    id.filter(|id| !id.is_empty())
        .unwrap_or(stem)
        .split('_')
        .next()
}
