//! Grok Build. A session is a folder, `sessions/<directory>/<id>/`, whose `updates.jsonl` is the
//! transcript. What that lacks is in other files:
//!
//! - `summary.json` has the directory, the title and the parent, and `signals.json` the window.
//! - `events.jsonl` alone shows a permission prompt.
//! - The transcript has tokens only at a turn's end, and a worker's whole task is one turn. Until
//!   then they are taken from `logs/unified.jsonl`, which all sessions share.
//! - `active_sessions.json` names each running process.

mod transcript;

use std::io;
use std::path::{Path, PathBuf};

use self::transcript::GrokParser;
use super::event::{AgentEvent, Approvals, Record, Response, ResponseKind, SessionOrigin, Tokens};
use super::lines;
use super::program::{
    Cursor, Habits, ListedSession, ProcessPresence, Program, Transcript, Visit, WantedDetail,
};
use crate::data::{Prompt, PromptKind};
use crate::system::files::{self, Stamp, Watched};
use crate::system::json::{Json, finder, search, utf8};
use crate::system::running::Process;
use crate::system::{Environment, fingerprint};

const TRANSCRIPT: &str = "updates.jsonl";
const EVENTS: &str = "events.jsonl";

/// The real files are a few kilobytes.
const LARGEST_RECORD: u64 = 1 << 20;

/// A prompt that is still showing is among the last of the events.
const LAST_EVENTS_BYTES: u64 = 64 << 10;

pub(super) struct Grok;

impl Program for Grok {
    fn name(&self) -> &'static str {
        "grok"
    }

    fn homes(&self, environment: &Environment, _orca_data: &Path) -> Vec<PathBuf> {
        let homes = [
            environment.path_variable("GROK_HOME"),
            environment.in_home(".grok"),
        ];
        homes.into_iter().flatten().collect()
    }

    fn home_of<'a>(&self, transcript: &'a Path) -> Option<&'a Path> {
        let sessions = transcript.ancestors().nth(3)?;
        let is_own = files::name(sessions) == "sessions" && files::name(transcript) == TRANSCRIPT;
        sessions.parent().filter(|_| is_own)
    }

    fn list(&self, home: &Path, watched: &mut Watched) -> io::Result<Vec<ListedSession>> {
        let found = watched.list_folder(&home.join("sessions"), 2, |name| name == TRANSCRIPT)?;
        let listed = found.into_iter().filter_map(|(path, stamp)| {
            let id = files::name(path.parent()?).to_owned();
            let events = Stamp::of(&path.with_file_name(EVENTS));
            Some((id, path, stamp.and(events)))
        });
        Ok(listed.collect())
    }

    fn stamp(&self, transcript: &Transcript) -> Option<Stamp> {
        let events = Stamp::of(&transcript.path.with_file_name(EVENTS));
        Some(Stamp::of(&transcript.path)?.and(events))
    }

    fn read(
        &self,
        transcript: &Transcript,
        cursor: &mut Cursor,
        wanted: WantedDetail,
        visit: &mut Visit<'_>,
    ) -> io::Result<()> {
        let mut parser: GrokParser = serde_json::from_str(&cursor.memory).unwrap_or_default();
        if wanted != WantedDetail::Texts {
            let _ = visit(&mut facts(transcript, cursor.position), &[]);
        }
        lines::parse(&mut parser, &transcript.path, cursor, wanted, visit)?;
        if wanted == WantedDetail::Figures {
            self.read_log(transcript, &mut parser, visit);
            for mut record in prompt_and_mode(transcript, cursor.position) {
                let _ = visit(&mut record, &[]);
            }
        }
        cursor.memory = serde_json::to_string(&parser)?;
        Ok(())
    }

    fn title(&self, transcript: &Transcript) -> Option<String> {
        let summary = beside(transcript, "summary.json");
        let [title, summary] = Json::new(&summary).fields(["generated_title", "session_summary"]);
        title.or(summary).text()
    }

    fn processes(&self, home: &Path) -> Option<Vec<ProcessPresence>> {
        let bytes = files::read(&home.join("active_sessions.json"), LARGEST_RECORD).ok()?;
        let text = utf8(&bytes);
        let list = Some(Json::new(&text)).filter(|list| list.raw().ends_with(']'))?;
        let presences = list.items().filter_map(|entry| {
            let [session, pid, cwd, opened_at] =
                entry.fields(["session_id", "pid", "cwd", "opened_at"]);
            let process = Process {
                pid: pid.number()?,
                start_ticks: None,
                seen_at: opened_at.time(),
            };
            Some(ProcessPresence {
                session: session.name()?,
                alive: process.is_running(),
                pid: Some(process.pid),
                started_at: process.seen_at,
                cwd: cwd.text(),
                ..ProcessPresence::default()
            })
        });
        Some(presences.collect())
    }

    fn resume(&self, id: &str) -> Vec<String> {
        ["grok", "--resume", id].map(str::to_owned).into()
    }

    fn habits(&self) -> Habits {
        Habits {
            lists_subagents: true,
            ..Habits::default()
        }
    }
}

impl Grok {
    /// The log is for debugging, so it may be absent or rotated. Each turn's own sum then mends that.
    fn read_log(&self, transcript: &Transcript, parser: &mut GrokParser, visit: &mut Visit<'_>) {
        let Some(home) = self.home_of(&transcript.path) else {
            return;
        };
        let path = home.join("logs").join("unified.jsonl");
        let mut cursor = parser.log.clone();
        let mut has_ended_before_log = false;
        let mut read = |cursor: &mut Cursor| {
            lines::each_line(&path, cursor, |position, line| {
                let line = line.unwrap_or_default();
                if position == 0 && search!(line, "ts").time() > Some(transcript.stamp.modified()) {
                    has_ended_before_log = true;
                    return false;
                }
                if let Some(mut record) = logged_call(line, &transcript.id, parser) {
                    let _ = visit(&mut record, &[]);
                }
                true
            })
        };
        if read(&mut cursor).is_err() {
            cursor = Cursor::default();
            let _ = read(&mut cursor);
        }
        // The session may yet go on, and the line that was passed over may be its own.
        parser.log = if has_ended_before_log {
            Cursor::default()
        } else {
            cursor
        };
    }
}

fn logged_call(line: &[u8], session: &str, parser: &GrokParser) -> Option<Record> {
    finder!("shell.turn.inference_done").find(line)?;
    let caller = search!(line, "sid").word();
    let is_own = caller == session;
    if !is_own && !parser.subagents.iter().any(|id| id == caller) {
        return None;
    }
    let time = search!(line, "ts");
    let names = [
        "prompt_tokens",
        "completion_tokens",
        "cached_prompt_tokens",
        "",
    ];
    let tokens = Tokens::of(search!(line, "ctx").fields(names)).less_cache();
    let response = Response {
        kind: ResponseKind::Interim,
        ..Response::new(
            fingerprint(&[caller, time.word()]),
            parser.model.clone(),
            tokens,
        )
    };
    let response = if is_own {
        response
    } else {
        response.on_the_side()
    };
    Some(Record {
        at: time.time(),
        events: vec![AgentEvent::Response(response)],
        ..Record::default()
    })
}

/// A small file in a session's folder, or nothing.
fn beside(transcript: &Transcript, name: &str) -> String {
    let bytes = files::read(&transcript.path.with_file_name(name), LARGEST_RECORD);
    utf8(&bytes.unwrap_or_default()).into_owned()
}

fn facts(transcript: &Transcript, position: u64) -> Record {
    let summary = beside(transcript, "summary.json");
    let [info, kind, parent] =
        Json::new(&summary).fields(["info", "session_kind", "parent_session_id"]);
    let is_subagent = kind.word() == "subagent";
    // A subagent does not name its parent, which has a folder for it.
    let starter = || {
        let mut siblings = files::subdirectories(transcript.path.ancestors().nth(2)?);
        let starter = siblings.find(|other| other.join("subagents").join(&transcript.id).is_dir());
        Some(files::name(&starter?).to_owned())
    };
    let origin = AgentEvent::SessionOrigin(SessionOrigin {
        cwd: info.get("cwd").text(),
        parent: parent.name().or_else(|| is_subagent.then(starter)?),
        is_subagent,
        is_counted_by_parent: is_subagent,
    });
    let signals = beside(transcript, "signals.json");
    let window = Json::new(&signals).get("contextWindowTokens").number();
    Record {
        position,
        events: std::iter::once(origin)
            .chain(window.map(AgentEvent::Window))
            .collect(),
        ..Record::default()
    }
}

/// An allowed call is recorded as a request too, with its answer at once.
fn prompt_and_mode(transcript: &Transcript, position: u64) -> Vec<Record> {
    let path = transcript.path.with_file_name(EVENTS);
    let length = Stamp::of(&path).unwrap_or_default().len;
    let mut cursor = Cursor::at(length.saturating_sub(LAST_EVENTS_BYTES));
    let (mut asked_at, mut mode) = (Vec::new(), None);
    // Without the file there is no sign of a prompt.
    let _ = lines::each_line(&path, &mut cursor, |_, line| {
        let text = utf8(line.unwrap_or_default());
        let [kind, time, approves_all] = Json::new(&text).fields(["type", "ts", "yolo_mode"]);
        match kind.word() {
            "permission_requested" => asked_at.push(time.time()),
            "permission_resolved" => drop(asked_at.pop()),
            "turn_started" | "turn_ended" => asked_at.clear(),
            _ => {}
        }
        if approves_all.is_present() {
            mode = Some(if approves_all.is_true() {
                "always-approve"
            } else {
                "ask"
            });
        }
        true
    });

    let mode = mode.map(|mode| Record {
        position,
        events: vec![AgentEvent::Approvals(Approvals {
            mode: mode.to_owned(),
            asks_person: true,
        })],
        ..Record::default()
    });
    let prompt = asked_at.first().map(|&at| Record {
        position,
        at,
        events: vec![AgentEvent::Asks(Prompt {
            kind: PromptKind::Permission,
            text: String::new(),
            options: Vec::new(),
        })],
        is_provisional: true,
    });
    mode.into_iter().chain(prompt).collect()
}
