//! Orca's `agent-hooks/last-status.json`: the latest report of every agent in every pane.
//!
//! The hook server's token is in the same folder, so no other file there is opened.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::MAX_DETAIL_CHARS;
use super::file::{self, Stamp};
use super::json::{Json, utf8};
use crate::data::Worktree;
use crate::evidence::participant::PaneId;
use crate::id::PaneKey;
use crate::text::excerpt;
use crate::time::Timestamp;

const FILE_NAME: &str = "last-status.json";

/// An entry takes about 1.5 KB.
const MAX_FILE_BYTES: u64 = 16 << 20;

/// What the various agents call the event just before a tool runs, in lowercase letters.
const TOOL_STARTS: &[&str] = &[
    "beforemcpexecution",
    "beforeshellexecution",
    "beforetool",
    "pretoolcall",
    "pretooluse",
    "toolcall",
    "toolexecutionstart",
];

pub(super) struct HookFile {
    folder: PathBuf,
    path: PathBuf,
    stamp: Option<Stamp>,
    /// The entries of the last version that could be read.
    pub(super) entries: BTreeMap<PaneId, Entry>,
    /// Why the file that is there now cannot be read.
    pub(super) problem: Option<String>,
}

#[derive(Clone, Debug)]
pub(super) struct Entry {
    pub(super) state: HookState,
    pub(super) since: Timestamp,
    pub(super) received_at: Timestamp,
    pub(super) agent: Option<String>,
    pub(super) model: Option<String>,
    /// The latest tool, which may have returned since.
    pub(super) tool: Option<String>,
    pub(super) tool_input: Option<String>,
    pub(super) last_words: Option<String>,
    pub(super) session: Option<String>,
    /// Unchecked.
    pub(super) transcript: Option<PathBuf>,
    pub(super) worktree: Option<Worktree>,
    /// The SSH host that the agent and its files are on.
    pub(super) connection: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum HookState {
    InTool,
    Working,
    Waiting,
    Done,
    /// A usage limit or an API error ended the turn.
    Failed,
    Other(String),
}

impl HookFile {
    pub(super) fn new(orca_data: &Path) -> Self {
        let folder = orca_data.join("agent-hooks");
        Self {
            path: folder.join(FILE_NAME),
            folder,
            stamp: None,
            entries: BTreeMap::new(),
            problem: None,
        }
    }

    /// Reads the file again if it has changed, and says whether it had.
    pub(super) fn refresh(&mut self) -> bool {
        let stamp = Stamp::of(&self.path).or_else(|| self.locate());
        if stamp == self.stamp {
            return false;
        }
        self.stamp = stamp;
        match stamp.map_or(Ok(BTreeMap::new()), |_| read(&self.path)) {
            Ok(entries) => (self.entries, self.problem) = (entries, None),
            Err(cause) => self.problem = Some(format!("{}: {cause}", self.path.display())),
        }
        true
    }

    /// When Orca last wrote the file, if it is there and can be read.
    pub(super) fn written_at(&self) -> Option<Timestamp> {
        let modified = self.stamp.filter(|_| self.problem.is_none())?.modified();
        modified.max(self.last_report_at())
    }

    /// When any agent last reported. Unlike the file's own time, this survives a copy.
    pub(super) fn last_report_at(&self) -> Option<Timestamp> {
        self.entries.values().map(|entry| entry.received_at).max()
    }

    /// A development build of Orca keeps the file one folder down.
    fn locate(&mut self) -> Option<Stamp> {
        let files = file::list(&self.folder, 1, |name| name == FILE_NAME);
        let (path, stamp) = files
            .into_iter()
            .max_by_key(|(_, stamp)| stamp.modified())?;
        self.path = path;
        Some(stamp)
    }
}

fn read(path: &Path) -> Result<BTreeMap<PaneId, Entry>, String> {
    let bytes = file::read(path, MAX_FILE_BYTES).map_err(|error| error.to_string())?;
    let text = utf8(&bytes);
    let entries = Json::new(&text).get("entries");
    if !entries.is_object() {
        return Err("it is not JSON with an `entries` object".to_owned());
    }
    let mut entries: Vec<_> = (entries.members().into_iter())
        .map(|(key, entry)| (PaneId::of(&PaneKey::from(key)), Entry::parse(entry)))
        .collect();
    // A pane that was moved is there under both of its tabs, and the later entry is the one to keep.
    entries.sort_by_key(|(_, entry)| entry.received_at);
    Ok(entries.into_iter().collect())
}

impl Entry {
    /// An entry that is not understood still shows that its agent has not exited.
    fn parse(entry: Json<'_>) -> Self {
        #[rustfmt::skip]
        let [payload, event, session, worktree, connection, received_at, since] = entry.fields([
            "payload", "hookEventName", "providerSession", "worktreeId", "connectionId",
            "receivedAt", "stateStartedAt",
        ]);
        #[rustfmt::skip]
        let [state, agent, model, tool, tool_input, last_words, is_boundary] = payload.fields([
            "state", "agentType", "model", "toolName", "toolInput", "lastAssistantMessage",
            "sessionBoundary",
        ]);
        let [session, transcript] = session.fields(["id", "transcriptPath"]);
        let detail = |value: Json<'_>| value.text().map(|text| excerpt(&text, MAX_DETAIL_CHARS));
        let received_at = received_at.epoch_millis().or(since.epoch_millis());
        let event = event.word().chars().filter(char::is_ascii_alphabetic);
        let event = event.collect::<String>().to_ascii_lowercase();
        let state = match state.word() {
            _ if received_at.is_none() => HookState::Other("undated".to_owned()),
            "working" if TOOL_STARTS.contains(&event.as_str()) => HookState::InTool,
            "working" => HookState::Working,
            "waiting" | "blocked" => HookState::Waiting,
            "done" if event == "stopfailure" => HookState::Failed,
            "done" => HookState::Done,
            _ => HookState::Other(state.name().unwrap_or_else(|| "missing".to_owned())),
        };
        Self {
            // Orca fills this in with a tool's output while the agent works.
            last_words: detail(last_words)
                .filter(|_| state == HookState::Done && !is_boundary.is_true()),
            state,
            since: since.epoch_millis().or(received_at).unwrap_or_default(),
            received_at: received_at.unwrap_or_default(),
            agent: agent.name(),
            model: model.name(),
            tool: tool.name(),
            tool_input: detail(tool_input),
            session: session.name(),
            transcript: transcript.text().map(PathBuf::from),
            worktree: worktree.text().as_deref().map(Worktree::from_id),
            connection: connection.name(),
        }
    }
}
