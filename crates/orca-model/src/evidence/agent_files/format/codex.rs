//! Codex's transcripts: `sessions/YYYY/MM/DD/rollout-<time>-<session>.jsonl`.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use super::{
    Call, Depth, Ending, Event, Format, Origin, Parser, Tokens, describe_input, holds, key_of,
};
use crate::discovery::Environment;
use crate::evidence::agent_files::file::{self, Stamp};
use crate::evidence::agent_files::json::Json;
use crate::text::pattern;
use crate::time::Timestamp;

/// A line's type and that of its payload are within this many bytes of its start.
const TYPE_BYTES: usize = 200;

pub(super) struct Codex;

impl Format for Codex {
    fn agent(&self) -> &'static str {
        "codex"
    }

    fn homes(&self, environment: &Environment, orca_data: &Path) -> Vec<PathBuf> {
        let own = [
            environment.path_variable("CODEX_HOME"),
            environment.in_home(".codex"),
            Some(orca_data.join("codex-runtime-home").join("home")),
        ];
        let accounts = file::subdirectories(&orca_data.join("codex-accounts"));
        let accounts = accounts.map(|account| account.join("home"));
        own.into_iter().flatten().chain(accounts).collect()
    }

    fn folders(&self) -> &'static [(&'static str, usize)] {
        &[("sessions", 3), ("archived_sessions", 0)]
    }

    fn is_transcript(&self) -> fn(&str) -> bool {
        |name| name.starts_with("rollout-") && name.ends_with(".jsonl")
    }

    fn session_id<'a>(&self, transcript: &'a Path) -> &'a str {
        let stem = file::name(transcript).trim_end_matches(".jsonl");
        let id = stem.get("rollout-2026-01-01T00-00-00-".len()..);
        id.filter(|id| !id.is_empty()).unwrap_or(stem)
    }

    /// A subagent's file is under the day on which it began, so this looks through the month.
    fn subagent_files(&self, transcript: &Path, running: &[String]) -> Vec<(PathBuf, Stamp)> {
        let month = transcript.ancestors().nth(2);
        let month = month.filter(|month| file::name(month).parse::<u8>().is_ok());
        let days = month.into_iter().flat_map(file::subdirectories);
        days.filter(|day| Some(day.as_path()) >= transcript.parent())
            .flat_map(|day| file::list(&day, 0, self.is_transcript()))
            .filter(|(path, _)| running.iter().any(|id| id == self.session_id(path)))
            .collect()
    }

    fn parser(&self, _transcript: &Path) -> Box<dyn Parser> {
        Box::<CodexParser>::default()
    }
}

#[derive(Default)]
struct CodexParser {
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
    fn may_have_figures(&self, line: &[u8]) -> bool {
        let start = &line[..line.len().min(TYPE_BYTES)];
        if holds!(start, "\"response_item\"") {
            self.has_inherited_totals || holds!(line, "\"user\"")
        } else {
            !holds!(start, "\"item_completed\"") && !holds!(start, "\"world_state\"")
        }
    }

    fn parse(
        &mut self,
        line: Json<'_>,
        _depth: Depth,
        events: &mut Vec<Event>,
    ) -> Option<Timestamp> {
        let [kind, timestamp, payload] = line.fields(["type", "timestamp", "payload"]);
        match kind.word() {
            "session_meta" if !self.has_origin => events.push(self.origin(payload)),
            "turn_context" => self.model = payload.get("model").name(),
            "token_usage_record" => {
                self.has_records = true;
                let [id, model, usage] = payload.fields(["response_id", "model", "usage"]);
                let tokens = tokens(usage);
                events.push(Event::Call(Call {
                    key: match id.word() {
                        "" => key_of((timestamp.word(), tokens)),
                        id => key_of((id, tokens)),
                    },
                    is_key_local: false,
                    is_main: true,
                    model: model.name().or_else(|| self.model.clone()),
                    tokens,
                }));
            }
            "compacted" => events.push(Event::Compacted),
            "response_item" => self.item(payload, events),
            "event_msg" => self.message(payload, events),
            _ => {}
        }
        timestamp.time()
    }
}

impl CodexParser {
    fn origin(&mut self, payload: Json<'_>) -> Event {
        let [cwd, parent, forked_from, source] =
            payload.fields(["cwd", "parent_thread_id", "forked_from_id", "source"]);
        let subagent = source.get("subagent");
        let spawned_by = subagent.get("thread_spawn").get("parent_thread_id");
        self.has_origin = true;
        self.has_inherited_totals = forked_from.is_present();
        Event::Origin(Origin {
            cwd: cwd.text().map(PathBuf::from),
            parent: [parent, spawned_by, forked_from]
                .into_iter()
                .find_map(Json::name),
            is_subagent: subagent.is_present() || parent.is_present(),
        })
    }

    /// An item of the conversation that the model sees.
    fn item(&mut self, payload: Json<'_>, events: &mut Vec<Event>) {
        let [kind, role, content, id, name, input, arguments] = payload.fields([
            "type",
            "role",
            "content",
            "call_id",
            "name",
            "input",
            "arguments",
        ]);
        let text = || {
            let texts = content.items().filter_map(|part| part.get("text").text());
            texts.collect::<Vec<_>>().join("\n")
        };
        let id = id.name().unwrap_or_default();
        let name = name.name().unwrap_or_default();
        let event = match (kind.word(), role.word()) {
            ("message", "user") => {
                let text = text();
                return events.extend((!is_written_by_codex(&text)).then_some(Event::Prompt(text)));
            }
            ("message", "assistant") => Event::Said(text()),
            ("reasoning", _) => Event::Working,
            ("custom_tool_call", _) => {
                let input = describe_script(input.text().unwrap_or_default());
                Event::ToolCalled { id, name, input }
            }
            ("function_call", _) => {
                let input = describe_input(Json::new(&arguments.text().unwrap_or_default()));
                Event::ToolCalled { id, name, input }
            }
            ("custom_tool_call_output" | "function_call_output", _) => Event::ToolReturned { id },
            _ => return,
        };
        self.has_inherited_totals = false;
        events.push(event);
    }

    /// A message that was meant for the screen.
    fn message(&mut self, payload: Json<'_>, events: &mut Vec<Event>) {
        let [kind, window, info, limits, error, item] = payload.fields([
            "type",
            "model_context_window",
            "info",
            "rate_limits",
            "error",
            "item",
        ]);
        match kind.word() {
            "task_started" => {
                events.push(Event::Working);
                events.extend(window.number().map(Event::Window));
            }
            "token_count" => {
                self.running_totals(info, events);
                let spent = limits.fields(["primary", "secondary"]).map(|limit| {
                    let [used, resets_at] = limit.fields(["used_percent", "resets_at"]);
                    resets_at
                        .epoch_seconds()
                        .filter(|_| used.number() >= Some(100.0))
                });
                self.resets_at = spent.into_iter().flatten().max();
            }
            "task_complete" => events.push(Event::TurnEnded(self.ending(error))),
            "turn_aborted" => events.push(Event::TurnEnded(Ending::Interrupted)),
            "item_completed" => {
                let [kind, change, thread] = item.fields(["type", "kind", "agent_thread_id"]);
                if let ("SubAgentActivity", Some(thread)) = (kind.word(), thread.name()) {
                    events.push(match change.word() {
                        "started" => Event::SubagentStarted(thread),
                        "interacted" => return,
                        _ => Event::SubagentEnded(thread),
                    });
                }
            }
            _ => {}
        }
    }

    /// Older versions record only running totals, which they repeat, and which a fork replays.
    fn running_totals(&mut self, info: Json<'_>, events: &mut Vec<Event>) {
        let [totals, last, window] = info.fields([
            "total_token_usage",
            "last_token_usage",
            "model_context_window",
        ]);
        events.extend(window.number().map(Event::Window));
        if self.has_records || !totals.is_present() {
            return;
        }
        let sums = totals.fields(["input_tokens", "cached_input_tokens", "output_tokens"]);
        let key = key_of(sums.map(Json::number::<u64>));
        let (is_new, tokens) = (self.totals.replace(key) != Some(key), tokens(last));
        if is_new && !self.has_inherited_totals && tokens.total() > 0 {
            events.push(Event::Call(Call {
                key,
                is_key_local: true,
                is_main: true,
                model: self.model.clone(),
                tokens,
            }));
        }
    }

    fn ending(&self, error: Json<'_>) -> Ending {
        let [message, kind] = error.fields(["message", "codex_error_info"]);
        // For some errors the message is the provider's whole answer.
        let inner = |text: &str| Json::new(text).get("error").get("message").text();
        let message = message.text().map(|text| inner(&text).unwrap_or(text));
        let resets_at = self.resets_at;
        match kind.word() {
            _ if !error.is_present() => Ending::Finished,
            "usage_limit_exceeded" => Ending::UsageLimit { message, resets_at },
            _ => Ending::ApiError { message },
        }
    }
}

/// Codex counts the cache as part of the input.
fn tokens(usage: Json<'_>) -> Tokens {
    let names = [
        "input_tokens",
        "output_tokens",
        "cached_input_tokens",
        "cache_write_input_tokens",
    ];
    let [input, output, cache_read, cache_write] = usage
        .fields(names)
        .map(|value| value.number::<u32>().unwrap_or_default());
    Tokens {
        input: input.saturating_sub(cache_read).saturating_sub(cache_write),
        output,
        cache_read,
        cache_write,
        cache_write_1h: 0,
    }
}

fn is_written_by_codex(text: &str) -> bool {
    [
        "<environment_context>",
        "<user_instructions>",
        "<turn_aborted>",
        "<subagent_notification>",
        "<user_shell_command>",
        "# AGENTS.md instructions",
    ]
    .iter()
    .any(|prefix| text.trim_start().starts_with(prefix))
}

/// The `exec` tool takes JavaScript, which nearly always runs commands or applies a patch.
fn describe_script(script: String) -> String {
    static TARGET: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r#"(?x) \bcmd"? \s*:\s* ( "(?:[^"\\]|\\.)*" )
                | \*\*\*\ ( (?:Add|Update|Delete)\ File:\ [^\\\n"]+ )"#,
        )
    });
    let targets = TARGET
        .captures_iter(&script)
        .filter_map(|found| match found.get(1) {
            Some(command) => Json::new(command.as_str()).text(),
            None => Some(found.get(2)?.as_str().to_owned()),
        });
    let targets: Vec<_> = targets.collect();
    if targets.is_empty() {
        script
    } else {
        targets.join("; ")
    }
}
