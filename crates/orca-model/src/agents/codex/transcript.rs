//! The lines of a Codex transcript.

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::agents::event::{
    AgentEvent, Approvals, Call, CallKind, CallOutcome, Ending, JobKind, LimitReading, Record,
    Response, ResponseKind, SessionOrigin, Tokens, describe_input, error_text, questions, text_of,
};
use crate::agents::lines::{ParsedFile, Parser};
use crate::agents::program::WantedDetail;
use crate::data::{Prompt, PromptKind, Timestamp};
use crate::system::fingerprint;
use crate::system::json::{Json, finder, search, utf8};
use crate::system::text::pattern;

/// A line's time, its type and that of its payload are within this many bytes of its start.
const HEAD_BYTES: usize = 256;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct CodexParser {
    /// A subagent or a fork may repeat its parent's `session_meta` after its own.
    has_origin: bool,
    /// Whether the running totals are still those that a fork inherited.
    has_inherited_totals: bool,
    /// Whether this version of Codex writes a usage record for each response.
    has_records: bool,
    /// The key of the latest running totals.
    totals: Option<u64>,
    model: Option<String>,
    /// When the limits that are used up lift.
    resets_at: Option<Timestamp>,
}

impl Parser for CodexParser {
    fn parse(&mut self, line: &[u8], file: &ParsedFile<'_>, record: &mut Record) {
        // Most bytes of a transcript are tools' output, which is searched and not parsed.
        let head = &line[..line.len().min(HEAD_BYTES)];
        if finder!("_call_output\"").find(head).is_some() {
            record.at = search!(line, "timestamp").time();
            return record.events.push(returned(line));
        }
        let text = utf8(line);
        if finder!("\"item_completed\"").find(head).is_some() {
            record.at = search!(line, "timestamp").time();
            return record.events.extend(completed(&text));
        }

        let [kind, timestamp, payload] = Json::new(&text).fields(["type", "timestamp", "payload"]);
        record.at = timestamp.time();
        let events = &mut record.events;
        match kind.word() {
            "session_meta" if !self.has_origin => events.push(self.origin(payload)),
            "turn_context" => events.extend(self.settings(payload)),
            "token_usage_record" => events.push(self.usage_record(payload, timestamp)),
            "compacted" => events.push(AgentEvent::Compacted),
            "response_item" => self.item(payload, file.wanted, events),
            "event_msg" => self.message(payload, record),
            "world_state" => events.extend(terminals(payload)),
            "session_meta" | "retained_context" => {}
            _ => events.push(AgentEvent::Unreadable),
        }
    }
}

impl CodexParser {
    fn origin(&mut self, payload: Json<'_>) -> AgentEvent {
        let [cwd, parent, forked_from, source] =
            payload.fields(["cwd", "parent_thread_id", "forked_from_id", "source"]);
        let subagent = source.get("subagent");
        let spawned_by = subagent.get("thread_spawn").get("parent_thread_id");
        self.has_origin = true;
        self.has_inherited_totals = forked_from.is_present();
        AgentEvent::SessionOrigin(SessionOrigin {
            cwd: cwd.text(),
            parent: parent.or(spawned_by).or(forked_from).name(),
            is_subagent: subagent.is_present() || parent.is_present(),
            is_counted_by_parent: false,
        })
    }

    fn settings(&mut self, payload: Json<'_>) -> Option<AgentEvent> {
        let [model, policy, reviewer] =
            payload.fields(["model", "approval_policy", "approvals_reviewer"]);
        self.model = model.name();
        let is_automatic = matches!(reviewer.word(), "auto_review" | "guardian_subagent");
        Some(AgentEvent::Approvals(Approvals {
            mode: if is_automatic { reviewer } else { policy }.name()?,
            asks_person: !is_automatic && policy.word() != "never",
        }))
    }

    fn usage_record(&mut self, payload: Json<'_>, timestamp: Json<'_>) -> AgentEvent {
        self.has_records = true;
        let [id, model, usage] = payload.fields(["response_id", "model", "usage"]);
        let tokens = tokens(usage);
        let total = tokens.total().to_string();
        let key = fingerprint(&[id.or(timestamp).word(), &total]);
        let model = model.name().or_else(|| self.model.clone());
        AgentEvent::Response(Response::new(key, model, tokens))
    }

    /// An item of the conversation that the model sees.
    fn item(&mut self, payload: Json<'_>, wanted: WantedDetail, events: &mut Vec<AgentEvent>) {
        let [kind, role, content, id, name, input, arguments] = payload.fields([
            "type",
            "role",
            "content",
            "call_id",
            "name",
            "input",
            "arguments",
        ]);
        let call = |(input, action)| {
            AgentEvent::Called(Call {
                id: fingerprint(&[id.word()]),
                tool: name.name().unwrap_or_default(),
                input,
                action,
            })
        };
        let request = input.or(arguments).raw();
        if request.contains("require_escalated") && !request.contains("write_stdin") {
            events.push(AgentEvent::NeedsApproval(fingerprint(&[id.word()])));
        }
        let event = match (kind.word(), role.word()) {
            ("message", "user") => {
                let text = text_of(content);
                return events
                    .extend((!is_written_by_codex(&text)).then_some(AgentEvent::Prompt(text)));
            }
            ("message", "assistant") if wanted == WantedDetail::Figures => {
                AgentEvent::Said(String::new())
            }
            ("message", "assistant") => {
                let text = text_of(content).replace("</proposed_plan>", "");
                AgentEvent::Said(text.replace("<proposed_plan>", ""))
            }
            ("reasoning", _) => AgentEvent::Working,
            ("custom_tool_call", _) => call(script(&input.text().unwrap_or_default())),
            ("function_call", _) => {
                let arguments = arguments.text().unwrap_or_default();
                call(function(name.word(), Json::new(&arguments)))
            }
            ("custom_tool_call_output" | "function_call_output", _) => {
                returned(payload.raw().as_bytes())
            }
            ("", _) => AgentEvent::Unreadable,
            _ => return,
        };
        self.has_inherited_totals = false;
        events.push(event);
    }

    /// A message that was meant for the screen.
    fn message(&mut self, payload: Json<'_>, record: &mut Record) {
        let [kind, window, info, limits, error] = payload.fields([
            "type",
            "model_context_window",
            "info",
            "rate_limits",
            "error",
        ]);
        let events = &mut record.events;
        match kind.word() {
            "task_started" => {
                events.push(AgentEvent::Working);
                events.extend(window.number().map(AgentEvent::Window));
            }
            "token_count" => {
                self.running_totals(info, events);
                self.limits(limits, record);
            }
            "task_complete" => events.push(AgentEvent::TurnEnded(self.ending(error))),
            "turn_aborted" => events.push(AgentEvent::TurnEnded(Ending::Interrupted)),
            "exec_command_end" => {
                let names = ["call_id", "process_id", "command", "exit_code", "status"];
                events.extend(ran(payload.fields(names)));
            }
            "patch_apply_end" => events.push(patched(payload, "call_id")),
            "item_completed" => events.extend(completed(payload.raw())),
            "" => events.push(AgentEvent::Unreadable),
            _ => {}
        }
    }

    /// Older versions record only running totals, which they repeat, and which a fork replays.
    fn running_totals(&mut self, info: Json<'_>, events: &mut Vec<AgentEvent>) {
        let [totals, last, window] = info.fields([
            "total_token_usage",
            "last_token_usage",
            "model_context_window",
        ]);
        events.extend(window.number().map(AgentEvent::Window));
        if self.has_records || !totals.is_present() {
            return;
        }
        let sums = totals.fields(["input_tokens", "cached_input_tokens", "output_tokens"]);
        let key = fingerprint(&sums.map(Json::raw));
        if self.totals.replace(key) != Some(key) && !self.has_inherited_totals {
            events.push(AgentEvent::Response(Response {
                kind: ResponseKind::KeyedByFamily,
                ..Response::new(key, self.model.clone(), tokens(last))
            }));
        }
    }

    fn limits(&mut self, limits: Json<'_>, record: &mut Record) {
        let [id, primary, secondary] = limits.fields(["limit_id", "primary", "secondary"]);
        let readings = [primary, secondary].map(|window| {
            let [used, minutes, resets_at] =
                window.fields(["used_percent", "window_minutes", "resets_at"]);
            Some(LimitReading {
                at: record.at?,
                window_minutes: minutes.number().unwrap_or_default(),
                used_percent: used.number()?,
                resets_at: resets_at.epoch_seconds(),
            })
        });
        let readings = readings.into_iter().flatten();
        let spent = readings
            .clone()
            .filter(|reading| reading.used_percent >= 100.0);
        self.resets_at = spent.filter_map(|reading| reading.resets_at).max();
        // Some models have a smaller limit of their own, under another id.
        if matches!(id.word(), "" | "codex") {
            let known = readings.filter(|reading| reading.window_minutes > 0);
            record.events.extend(known.map(AgentEvent::Limit));
        }
    }

    fn ending(&self, error: Json<'_>) -> Ending {
        let [message, kind] = error.fields(["message", "codex_error_info"]);
        let message = message.text().map(error_text);
        match kind.word() {
            _ if !error.is_present() => Ending::Finished,
            "usage_limit_exceeded" => Ending::UsageLimit(message, self.resets_at),
            _ => Ending::ApiError(message),
        }
    }
}

fn tokens(usage: Json<'_>) -> Tokens {
    let names = [
        "input_tokens",
        "output_tokens",
        "cached_input_tokens",
        "cache_write_input_tokens",
    ];
    Tokens::of(usage.fields(names)).less_cache()
}

fn is_written_by_codex(text: &str) -> bool {
    let prefixes = [
        "<environment_context>",
        "<user_instructions>",
        "<turn_aborted>",
        "<subagent_notification>",
        "<user_shell_command>",
        "<skill>",
        "# AGENTS.md instructions",
    ];
    let mut prefixes = prefixes.iter();
    prefixes.any(|prefix| text.trim_start().starts_with(prefix))
}

/// The `exec` tool takes JavaScript, which nearly always runs commands or applies a patch.
fn script(script: &str) -> (String, CallKind) {
    static TARGET: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r#"(?x) \bcmd"? \s*:\s* ( "(?:[^"\\]|\\.)*" )
                | \*\*\*\ ( (?:Add|Update|Delete)\ File:\ [^\\\n"]+ )"#,
        )
    });
    let targets = TARGET
        .captures_iter(script)
        .filter_map(|found| match found.get(1) {
            Some(command) => Json::new(command.as_str()).text(),
            None => Some(found[2].to_owned()),
        });
    let targets = targets.collect::<Vec<_>>().join("; ");
    if targets.is_empty() && script.contains("tools.write_stdin") {
        (STILL_RUNNING.to_owned(), CallKind::Poll)
    } else if targets.is_empty() {
        (script.to_owned(), CallKind::Script(String::new()))
    } else {
        (targets.clone(), CallKind::Script(targets))
    }
}

/// A long command's call returns after half a minute, and Codex then goes on asking for its output.
const STILL_RUNNING: &str = "(a command that is still running)";

fn function(name: &str, arguments: Json<'_>) -> (String, CallKind) {
    match name {
        "request_user_input" if let Some(prompt) = questions(arguments) => {
            (prompt.text.clone(), CallKind::Ask(prompt))
        }
        "exec_command" | "shell" | "shell_command" => {
            let [command, words] = arguments.fields(["cmd", "command"]);
            let command = command_line(command.or(words));
            (command.clone(), CallKind::Shell(command))
        }
        "write_stdin" => (STILL_RUNNING.to_owned(), CallKind::Poll),
        _ => {
            let signature = fingerprint(&[name, arguments.raw()]);
            (describe_input(arguments), CallKind::Other(signature))
        }
    }
}

/// A command is a string, or the words that hand one to a shell.
fn command_line(command: Json<'_>) -> String {
    command
        .text()
        .unwrap_or_else(|| match &command.texts()[..] {
            [_shell, flag, line] if flag.starts_with('-') => line.clone(),
            words => words.join(" "),
        })
}

fn returned(line: &[u8]) -> AgentEvent {
    static EXIT: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r#"(?:Process exited with code|Exit code:|exit_code\\":) ?(-?[0-9]+)"#)
    });
    // The code comes before the command's own output, which could hold the same words.
    let head = utf8(&line[..line.len().min(4 * HEAD_BYTES)]);
    let code = EXIT.captures(&head);
    AgentEvent::Returned {
        call: fingerprint(&[search!(line, "call_id").word()]),
        outcome: CallOutcome::of_exit_code(code.and_then(|found| found[1].parse().ok())),
    }
}

/// An item that was finished, which may be part of what a script did.
fn completed(line: &str) -> Vec<AgentEvent> {
    // An item can hold a command's whole output, so no pass is spent on finding where it ends.
    let (_, rest) = line.split_once("\"item\":").unwrap_or_default();
    let item = Json::new(rest);
    #[rustfmt::skip]
    let [kind, change, thread, text, execution @ ..] = item.fields([
        "type", "kind", "agent_thread_id", "text",
        "id", "process_id", "command", "exit_code", "status",
    ]);
    let thread = || fingerprint(&[thread.word()]);
    vec![match (kind.word(), change.word()) {
        ("CommandExecution", _) => return ran(execution).into(),
        ("FileChange", _) => patched(item, "id"),
        ("Plan", _) => AgentEvent::Asks(Prompt {
            kind: PromptKind::Plan,
            text: text.text().unwrap_or_default(),
            options: Vec::new(),
        }),
        ("AgentMessage", _) if let Some(prompt) = questions(item) => {
            AgentEvent::AsksMeanwhile(prompt)
        }
        ("SubAgentActivity", "started") => AgentEvent::JobStarted {
            call: thread(),
            alias: thread(),
            kind: JobKind::Subagent,
        },
        ("SubAgentActivity", change) if change != "interacted" => AgentEvent::JobEnded(thread()),
        _ => return Vec::new(),
    }]
}

fn ran([id, process, command, code, status]: [Json<'_>; 5]) -> [AgentEvent; 2] {
    let did = AgentEvent::Did {
        call: fingerprint(&[id.word()]),
        action: CallKind::Shell(command_line(command)),
        outcome: match status.word() {
            "declined" => CallOutcome::NotRun,
            _ => CallOutcome::of_exit_code(code.number()),
        },
    };
    [did, AgentEvent::JobEnded(fingerprint(&[process.display()]))]
}

fn patched(item: Json<'_>, id: &str) -> AgentEvent {
    let [id, changes, status, success] = item.fields([id, "changes", "status", "success"]);
    let paths = changes.members().into_iter().flat_map(|(path, change)| {
        let moved_to = change.get("move_path").text();
        std::iter::once(path).chain(moved_to)
    });
    AgentEvent::Did {
        call: fingerprint(&[id.word()]),
        action: CallKind::Edit(paths.collect()),
        outcome: if status.word() == "completed" || success.is_true() {
            CallOutcome::Succeeded
        } else {
            CallOutcome::Failed
        },
    }
}

/// The commands that outlasted their calls, as Codex tells the model of them.
fn terminals(payload: Json<'_>) -> Vec<AgentEvent> {
    let sessions = payload.get("state").get("command_sessions").get("sessions");
    let event = |(id, session): (String, Json<'_>)| {
        let id = fingerprint(&[id]);
        match session.get("status").word() {
            "Running" => Some(AgentEvent::JobStarted {
                call: id,
                alias: id,
                kind: JobKind::Shell,
            }),
            // A change to something else about it leaves its status out.
            "" if session.is_present() => None,
            _ => Some(AgentEvent::JobEnded(id)),
        }
    };
    sessions.members().into_iter().filter_map(event).collect()
}
