//! Pi, and its fork OMP. A session is `sessions/<directory>/<time>_<id>.jsonl`. Neither records
//! its process, so whether one lives is known only to Orca.

use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::event::{
    AgentEvent, Call, CallKind, CallOutcome, Ending, Record, Response, SessionOrigin, Tokens,
    describe_input, error_text, questions, text_of,
};
use super::lines::{self, ParsedFile, Parser};
use super::program::{Cursor, Habits, ListedSession, Program, Transcript, Visit, WantedDetail};
use crate::system::files::{self, Watched};
use crate::system::json::{Json, utf8};
use crate::system::{Environment, fingerprint};

pub(super) const PI: Pi = Pi {
    name: "pi",
    resume_flag: "--session",
};

pub(super) const OMP: Pi = Pi {
    name: "omp",
    resume_flag: "--resume",
};

pub(super) struct Pi {
    name: &'static str,
    resume_flag: &'static str,
}

impl Program for Pi {
    fn name(&self) -> &'static str {
        self.name
    }

    /// Its home is the folder of sessions, which can be moved apart from the rest.
    fn homes(&self, environment: &Environment, _orca_data: &Path) -> Vec<PathBuf> {
        let usual = environment.in_home(&format!(".{}/agent/sessions", self.name));
        // OMP obeys these too, but nothing tells whose they are.
        let variable = |name| {
            environment
                .path_variable(name)
                .filter(|_| self.name == "pi")
        };
        let moved = variable("PI_CODING_AGENT_DIR").map(|agent| agent.join("sessions"));
        let data = environment
            .path_variable("XDG_DATA_HOME")
            .filter(|_| self.name == "omp");
        let in_data = data.map(|data| data.join("omp").join("sessions"));
        let homes = [
            variable("PI_CODING_AGENT_SESSION_DIR"),
            moved,
            usual,
            in_data,
        ];
        homes.into_iter().flatten().collect()
    }

    fn home_of<'a>(&self, transcript: &'a Path) -> Option<&'a Path> {
        session_id(files::name(transcript))?;
        let sessions = transcript.ancestors().nth(2)?;
        let is_omp = sessions.ends_with(".omp/agent/sessions");
        let is_own = files::name(sessions) == "sessions" && is_omp == (self.name == "omp");
        is_own.then_some(sessions)
    }

    fn list(&self, home: &Path, watched: &mut Watched) -> io::Result<Vec<ListedSession>> {
        let found = watched.list_folder(home, 1, |name| session_id(name).is_some())?;
        let listed = found.into_iter().filter_map(|(path, stamp)| {
            Some((session_id(files::name(&path))?.to_owned(), path, stamp))
        });
        Ok(listed.collect())
    }

    /// OMP keeps its subagents in a folder that has the session's name.
    fn companions(&self, transcript: &Transcript) -> Vec<ListedSession> {
        let folder =
            Some(transcript.path.with_extension("")).filter(|path| files::is_directory(path));
        let found = folder.map(|folder| files::list(&folder, 3, |name| name.ends_with(".jsonl")));
        let found = found.into_iter().flatten();
        found
            .map(|(path, stamp)| {
                (
                    format!("{}/{}", transcript.id, files::name(&path)),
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
        lines::read::<PiParser>(&transcript.path, cursor, wanted, visit)
    }

    fn resume(&self, id: &str) -> Vec<String> {
        [self.name, self.resume_flag, id].map(str::to_owned).into()
    }

    fn habits(&self) -> Habits {
        Habits::default()
    }
}

fn session_id(file_name: &str) -> Option<&str> {
    let (time, id) = file_name.strip_suffix(".jsonl")?.split_once('_')?;
    time.ends_with('Z').then_some(id)
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct PiParser {
    model: Option<String>,
    /// The line of the error that has just ended the turn, unless it is retried.
    error: Option<u64>,
}

impl Parser for PiParser {
    fn parse(&mut self, line: &[u8], file: &ParsedFile<'_>, record: &mut Record) {
        let text = utf8(line);
        #[rustfmt::skip]
        let [kind, timestamp, id, message, usage, cwd, parent, target, title, name, model, custom] =
            Json::new(&text).fields([
                "type", "timestamp", "id", "message", "usage", "cwd", "parentSession", "targetId",
                "title", "name", "model", "customType",
            ]);
        record.at = timestamp.time();
        // A fork copies its parent's lines, with their ids and times.
        let key = fingerprint(&[id.word(), timestamp.word()]);
        let events = &mut record.events;
        match kind.word() {
            "session" => events.push(origin(file.path, cwd, parent)),
            "title" | "title_change" | "session_info" => {
                events.extend(title.or(name).text().map(AgentEvent::Title));
            }
            "message" => self.message(message, key, id, events),
            "compaction" => {
                let call = response(key, self.model.clone(), usage).on_the_side();
                events.extend([AgentEvent::Response(call), AgentEvent::Compacted]);
            }
            "model_usage" => {
                events.push(AgentEvent::Response(
                    response(key, model.name(), usage).on_the_side(),
                ));
            }
            "custom" if custom.word() == "session_exit" => events.push(AgentEvent::Quit),
            "context_edit" if self.error == Some(fingerprint(&[target.word()])) => {
                events.push(AgentEvent::Working);
            }
            kind if kind.is_empty() || message.is_object() => events.push(AgentEvent::Unreadable),
            _ => {}
        }
    }
}

impl PiParser {
    fn message(
        &mut self,
        message: Json<'_>,
        key: u64,
        line_id: Json<'_>,
        events: &mut Vec<AgentEvent>,
    ) {
        #[rustfmt::skip]
        let [role, content, model, usage, stop_reason, error, call, is_error, tool, details] =
            message.fields([
                "role", "content", "model", "usage", "stopReason", "errorMessage", "toolCallId",
                "isError", "toolName", "details",
            ]);
        self.error = None;
        match role.word() {
            "user" => events.push(AgentEvent::Prompt(text_of(content))),
            "toolResult" => {
                let call = fingerprint(&[call.word()]);
                let outcome = if is_error.is_true() {
                    CallOutcome::Failed
                } else {
                    CallOutcome::Succeeded
                };
                // OMP's edit takes a patch, and only its result names the file.
                let edited = details.get("path").text().filter(|_| tool.word() == "edit");
                events.extend(edited.map(|path| AgentEvent::Did {
                    call,
                    action: CallKind::Edit(vec![path]),
                    outcome,
                }));
                events.push(AgentEvent::Returned { call, outcome });
            }
            "assistant" => {
                self.model = model.name();
                events.push(AgentEvent::Response(response(key, model.name(), usage)));
                events.extend(content.items().map(block));
                let ending = ending(stop_reason, error);
                if stop_reason.word() == "error" {
                    self.error = Some(fingerprint(&[line_id.word()]));
                }
                events.extend(ending.map(AgentEvent::TurnEnded));
            }
            "" => events.push(AgentEvent::Unreadable),
            _ => {}
        }
    }
}

fn origin(path: &Path, cwd: Json<'_>, forked_from: Json<'_>) -> AgentEvent {
    let id_in = |name: &str| Some(session_id(&format!("{name}.jsonl"))?.to_owned());
    let mut folders = path.ancestors().skip(1).take(4);
    let starter = folders.find_map(|folder| id_in(files::name(folder)));
    // Pi names the parent by its path, and OMP by its id.
    let forked_from = forked_from.text().map(|parent| {
        let name = parent.rsplit(['/', '\\']).next().unwrap_or_default();
        session_id(name).unwrap_or(name).to_owned()
    });
    AgentEvent::SessionOrigin(SessionOrigin {
        cwd: cwd.text(),
        is_subagent: starter.is_some(),
        parent: starter.or(forked_from),
        is_counted_by_parent: false,
    })
}

fn response(key: u64, model: Option<String>, usage: Json<'_>) -> Response {
    let mut tokens = Tokens::of(usage.fields(["input", "output", "cacheRead", "cacheWrite"]));
    let [for_an_hour, cost] = usage.fields(["cacheWrite1h", "cost"]);
    tokens.cache_write_1h = for_an_hour.number().unwrap_or(0).min(tokens.cache_write);
    Response::new(key, model, tokens).costing(cost.get("total").number())
}

fn block(block: Json<'_>) -> AgentEvent {
    let [kind, text, id, name, input] = block.fields(["type", "text", "id", "name", "arguments"]);
    match kind.word() {
        "text" => AgentEvent::Said(text.text().unwrap_or_default()),
        "toolCall" => {
            let mut description = describe_input(input);
            let action = match name.word() {
                "bash" => CallKind::Shell(description.clone()),
                "edit" | "write" => CallKind::Edit(input.get("path").text().into_iter().collect()),
                "task" => CallKind::Subagent,
                "ask" if let Some(prompt) = questions(input) => {
                    description.clone_from(&prompt.text);
                    CallKind::Ask(prompt)
                }
                name => CallKind::Other(fingerprint(&[name, input.raw()])),
            };
            AgentEvent::Called(Call {
                id: fingerprint(&[id.word()]),
                tool: name.name().unwrap_or_default(),
                input: description,
                action,
            })
        }
        _ => AgentEvent::Working,
    }
}

/// An error's text starts with its HTTP status.
fn ending(stop_reason: Json<'_>, error: Json<'_>) -> Option<Ending> {
    let error = error.text().map(error_text);
    Some(match stop_reason.word() {
        "toolUse" => return None,
        "aborted" => Ending::Interrupted,
        "error" if error.as_ref().is_some_and(|text| is_limit(text)) => {
            Ending::UsageLimit(error, None)
        }
        "error" => Ending::ApiError(error),
        _ => Ending::Finished,
    })
}

fn is_limit(error: &str) -> bool {
    error.starts_with("429") || error.contains("usage limit")
}
