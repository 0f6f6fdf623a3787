//! Claude Code's transcripts: `projects/<directory>/<session>.jsonl`, and subagents' files below.

use std::path::{Path, PathBuf};

use chrono::DateTime;

use super::{
    Call, Depth, Ending, Event, Format, Origin, Parser, Tokens, describe_input, holds, key_of,
};
use crate::discovery::Environment;
use crate::evidence::agent_files::file::{self, Stamp};
use crate::evidence::agent_files::json::Json;
use crate::time::Timestamp;

/// Claude Code cuts the name of a project's directory here, and adds a hash.
const MAX_DIRECTORY_CHARS: usize = 200;

pub(super) struct Claude;

impl Format for Claude {
    fn agent(&self) -> &'static str {
        "claude"
    }

    fn homes(&self, environment: &Environment, orca_data: &Path) -> Vec<PathBuf> {
        let own = [
            environment.path_variable("CLAUDE_CONFIG_DIR"),
            environment.in_home(".claude"),
            environment.in_home(".config/claude"),
        ];
        let profiles = file::subdirectories(&orca_data.join("claude-profiles"));
        let profiles = profiles.map(|profile| profile.join("home"));
        own.into_iter().flatten().chain(profiles).collect()
    }

    fn folders(&self) -> &'static [(&'static str, usize)] {
        &[("projects", 1)]
    }

    fn is_transcript(&self) -> fn(&str) -> bool {
        |name| name.ends_with(".jsonl") && !name.starts_with('.')
    }

    fn session_id<'a>(&self, transcript: &'a Path) -> &'a str {
        file::name(transcript).trim_end_matches(".jsonl")
    }

    fn may_have_run_in(&self, transcript: &Path, worktree: &Path) -> bool {
        // Only letters and digits are compared, since all else becomes one dash or two.
        let name = transcript.parent().map(file::name).unwrap_or_default();
        let kept = name.bytes().take(MAX_DIRECTORY_CHARS);
        let mut kept = kept.filter(u8::is_ascii_alphanumeric);
        let wanted = worktree.as_os_str().as_encoded_bytes().iter();
        wanted
            .filter(|byte| byte.is_ascii_alphanumeric())
            .all(|byte| match kept.next() {
                Some(own) => own.eq_ignore_ascii_case(byte),
                None => name.len() > MAX_DIRECTORY_CHARS,
            })
    }

    fn companions(&self, transcript: &Path) -> Vec<(PathBuf, Stamp)> {
        let session = transcript.with_extension("");
        let subagents = session.join("subagents");
        if !file::is_directory(&session) || !file::is_directory(&subagents) {
            return Vec::new();
        }
        file::list(&subagents, 3, |name| {
            name.ends_with(".jsonl") || name.ends_with(".jsonl.record")
        })
    }

    fn parser(&self, transcript: &Path) -> Box<dyn Parser> {
        let name = file::name(transcript);
        let mut directories = transcript.ancestors().skip(1).take(4).map(file::name);
        let is_subagent = name.starts_with("agent-") || directories.any(|it| it == "subagents");
        Box::new(ClaudeParser {
            session: self.session_id(transcript).to_owned(),
            origin: Origin {
                is_subagent,
                ..Origin::default()
            },
            has_answered: false,
            side_call_model: None,
        })
    }
}

struct ClaudeParser {
    session: String,
    origin: Origin,
    has_answered: bool,
    /// The model of a call outside the conversation, which its request names and its answer does not.
    side_call_model: Option<String>,
}

impl Parser for ClaudeParser {
    fn may_have_figures(&self, line: &[u8]) -> bool {
        holds!(line, "\"input_tokens\"")
            || !holds!(line, "\"tool_result\"")
                && (holds!(line, "\"user\"")
                    || holds!(line, "\"compact_boundary\"")
                    || holds!(line, "\"queued_command\"")
                    || holds!(line, "\"model_call\""))
    }

    fn parse(
        &mut self,
        line: Json<'_>,
        depth: Depth,
        events: &mut Vec<Event>,
    ) -> Option<Timestamp> {
        #[rustfmt::skip]
        let [
            kind, timestamp, message, request, uuid, attachment, cwd, session, first_session,
            is_sidechain, is_meta, is_summary, is_error,
        ] = line.fields([
            "type", "timestamp", "message", "requestId", "uuid", "attachment", "cwd", "sessionId",
            "session_id", "isSidechain", "isMeta", "isCompactSummary", "isApiErrorMessage",
        ]);
        let kind = kind.word();
        if !matches!(kind, "assistant" | "user" | "system" | "attachment") {
            return None;
        }
        self.note_origin(cwd, [session, first_session], events);
        // Older versions wrote a subagent's lines into its parent's file.
        let is_main = !is_sidechain.is_true();
        match kind {
            "assistant" if is_error.is_true() => {
                events.extend(is_main.then(|| Event::TurnEnded(error(line, message))));
            }
            "assistant" => {
                self.has_answered = true;
                let [id, model, usage, content, stop_reason] =
                    message.fields(["id", "model", "usage", "content", "stop_reason"]);
                let id = if id.is_present() { id } else { uuid };
                calls(
                    key_of((id.word(), request.word())),
                    model,
                    usage,
                    is_main,
                    events,
                );
                if is_main && depth == Depth::Everything {
                    response(content, stop_reason, events);
                }
            }
            "user" if is_main && !is_meta.is_true() && !is_summary.is_true() => {
                user(line, message.get("content"), events);
            }
            "system" if is_main => system(line, events),
            "attachment" => self.attachment(attachment, uuid, is_main, events),
            _ => {}
        }
        timestamp.time()
    }
}

impl ClaudeParser {
    /// A fork and the file after `/clear` name the earlier session on their first lines.
    fn note_origin(&mut self, cwd: Json<'_>, sessions: [Json<'_>; 2], events: &mut Vec<Event>) {
        if self.has_answered {
            return;
        }
        let before = self.origin.clone();
        if self.origin.cwd.is_none() {
            self.origin.cwd = cwd.text().map(PathBuf::from);
        }
        if self.origin.parent.is_none() {
            let mut named = sessions.into_iter().filter_map(Json::name);
            self.origin.parent = named.find(|session| *session != self.session);
        }
        if self.origin != before {
            events.push(Event::Origin(self.origin.clone()));
        }
    }

    fn attachment(
        &mut self,
        attachment: Json<'_>,
        uuid: Json<'_>,
        is_main: bool,
        events: &mut Vec<Event>,
    ) {
        let [kind, sent, came, prompt] = attachment.fields(["type", "sent", "came", "prompt"]);
        match kind.word() {
            "model_call" if sent.is_present() => self.side_call_model = sent.get("model").name(),
            "model_call" => {
                let [request, usage] = came.fields(["requestId", "usage"]);
                let id = if request.is_present() { request } else { uuid };
                let model = self.side_call_model.clone();
                events.extend(call(key_of(id.word()), model, usage, false));
            }
            // What is typed during a turn arrives this way.
            "queued_command" if is_main => typed(text_of(prompt), events),
            _ => {}
        }
    }
}

/// The response itself, and any calls that it made to an advising model.
fn calls(key: u64, model: Json<'_>, usage: Json<'_>, is_main: bool, events: &mut Vec<Event>) {
    events.extend(call(key, model.name(), usage, is_main));
    for (index, iteration) in usage.get("iterations").items().enumerate() {
        let [kind, model] = iteration.fields(["type", "model"]);
        if kind.word() == "advisor_message" {
            events.extend(call(key_of((key, index)), model.name(), iteration, false));
        }
    }
}

fn call(key: u64, model: Option<String>, usage: Json<'_>, is_main: bool) -> Option<Event> {
    let [input, output, cache_read, cache_write, by_lifetime] = usage.fields([
        "input_tokens",
        "output_tokens",
        "cache_read_input_tokens",
        "cache_creation_input_tokens",
        "cache_creation",
    ]);
    let count = |value: Json<'_>| value.number::<u32>().unwrap_or_default();
    let tokens = Tokens {
        input: count(input),
        output: count(output),
        cache_read: count(cache_read),
        cache_write: count(cache_write),
        cache_write_1h: count(by_lifetime.get("ephemeral_1h_input_tokens")).min(count(cache_write)),
    };
    // Claude Code makes up some responses itself, and gives them no tokens.
    (tokens.total() > 0).then_some(Event::Call(Call {
        key,
        is_key_local: false,
        is_main,
        model,
        tokens,
    }))
}

fn response(content: Json<'_>, stop_reason: Json<'_>, events: &mut Vec<Event>) {
    events.push(Event::Working);
    let mut has_spoken = false;
    for block in content.items() {
        let [kind, text, id, name, input] = block.fields(["type", "text", "id", "name", "input"]);
        match kind.word() {
            "text" => {
                has_spoken = true;
                events.extend(text.text().map(Event::Said));
            }
            "tool_use" => {
                let (id, name) = (
                    id.name().unwrap_or_default(),
                    name.name().unwrap_or_default(),
                );
                if matches!(name.as_str(), "Agent" | "Task") {
                    events.push(Event::SubagentStarted(id.clone()));
                }
                let input = describe_input(input);
                events.push(Event::ToolCalled { id, name, input });
            }
            _ => {}
        }
    }
    // Every line of a response has its reason for stopping, even one with only its thinking.
    if has_spoken && matches!(stop_reason.word(), "end_turn" | "stop_sequence" | "refusal") {
        events.push(Event::TurnEnded(Ending::Finished));
    }
}

fn user(line: Json<'_>, content: Json<'_>, events: &mut Vec<Event>) {
    let mut results = (content.items())
        .filter_map(|block| block.get("tool_use_id").name())
        .peekable();
    if results.peek().is_none() {
        return typed(text_of(content), events);
    }
    let goes_on = line.get("toolUseResult").get("isAsync").is_true();
    for id in results {
        events.extend((!goes_on).then(|| Event::SubagentEnded(id.clone())));
        events.push(Event::ToolReturned { id });
    }
}

/// Tells a prompt from the other things that Claude Code writes in the user's name.
fn typed(text: String, events: &mut Vec<Event>) {
    let starts_with = |prefix| text.trim_start().starts_with(prefix);
    if starts_with("[Request interrupted by user") {
        events.push(Event::TurnEnded(Ending::Interrupted));
    } else if starts_with("<task-notification>") {
        for rest in text.split("<tool-use-id>").skip(1) {
            let id = rest.split('<').next().unwrap_or_default();
            events.push(Event::SubagentEnded(id.to_owned()));
        }
        events.push(Event::Working);
    } else if !["<command-name>", "<local-command-", "<bash-"]
        .into_iter()
        .any(starts_with)
    {
        events.push(Event::Prompt(text));
    }
}

fn system(line: Json<'_>, events: &mut Vec<Event>) {
    let [subtype, pending] = line.fields(["subtype", "pendingBackgroundAgentCount"]);
    match subtype.word() {
        "compact_boundary" => events.push(Event::Compacted),
        "turn_duration" => events.extend([
            Event::TurnEnded(Ending::Finished),
            Event::BackgroundSubagents(pending.number().unwrap_or_default()),
        ]),
        _ => {}
    }
}

fn error(line: Json<'_>, message: Json<'_>) -> Ending {
    let [kind, quota] = line.fields(["error", "quotaLimits"]);
    let text = text_of(message.get("content"));
    // Older versions name no kind, and the oldest end the text with `|<epoch seconds>`.
    let is_limit = match kind.word() {
        "" => text.contains("limit reached") || text.contains("hit your"),
        kind => kind == "rate_limit",
    };
    let in_text =
        || DateTime::from_timestamp(text.rsplit_once('|')?.1.parse::<u32>().ok()?.into(), 0);
    let resets_at = quota.get("resetsAt").epoch_seconds().or_else(in_text);
    let message = Some(text).filter(|text| !text.is_empty());
    if is_limit {
        Ending::UsageLimit { message, resets_at }
    } else {
        Ending::ApiError { message }
    }
}

/// Content is a string or a list of blocks.
fn text_of(content: Json<'_>) -> String {
    content.text().unwrap_or_else(|| {
        let texts = content.items().filter_map(|block| block.get("text").text());
        texts.collect::<Vec<_>>().join("\n")
    })
}
