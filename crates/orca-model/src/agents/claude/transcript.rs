//! The lines of a Claude Code transcript.

use std::sync::LazyLock;

use chrono::DateTime;
use regex::Regex;
use serde::{Deserialize, Serialize};

use super::session_id;
use crate::agents::event::{
    AgentEvent, Approvals, Call, CallKind, CallOutcome, Ending, JobKind, Record, Response,
    SessionOrigin, Tokens, describe_input, questions, text_of,
};
use crate::agents::lines::{ParsedFile, Parser};
use crate::agents::program::WantedDetail;
use crate::data::{Prompt, PromptKind};
use crate::system::json::{Json, finder, search, utf8};
use crate::system::text::pattern;
use crate::system::{files, fingerprint};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct ClaudeParser {
    origin: SessionOrigin,
    has_answered: bool,
    /// A title that a person gave outranks those that the model goes on writing.
    has_own_title: bool,
    /// The model of a call outside the conversation, which its request names and its answer does not.
    side_call_model: Option<String>,
}

impl Parser for ClaudeParser {
    fn parse(&mut self, line: &[u8], file: &ParsedFile<'_>, record: &mut Record) {
        // Most bytes of a transcript are tools' results, which are searched and not parsed.
        if self.has_answered && results(line, record) {
            return;
        }
        let text = utf8(line);
        let line = Json::new(&text);
        #[rustfmt::skip]
        let ([
            message, kind, timestamp, request, uuid, attachment, cwd, session, first_session,
            is_sidechain, is_meta, is_summary, is_error, mode,
        ], parts @ [content, ..]) = line.fields_and_inner([
            "message", "type", "timestamp", "requestId", "uuid", "attachment", "cwd", "sessionId",
            "session_id", "isSidechain", "isMeta", "isCompactSummary", "isApiErrorMessage",
            "permissionMode",
        ], ["content", "id", "model", "usage", "stop_reason"]);
        if mode.is_present() {
            record.events.extend(approvals(mode));
        }
        if !matches!(kind.word(), "assistant" | "user" | "system" | "attachment") {
            let is_conversation = message.is_present() || !kind.is_present();
            record
                .events
                .extend(is_conversation.then_some(AgentEvent::Unreadable));
            return self.bookkeeping(kind.word(), line, &mut record.events);
        }
        record.at = timestamp.time();
        self.note_origin(file, cwd, [session, first_session], &mut record.events);

        // Older versions wrote a subagent's lines into its parent's file.
        let is_own = !is_sidechain.is_true() || self.origin.is_subagent;
        match kind.word() {
            "assistant" if is_error.is_true() && is_own => {
                record
                    .events
                    .push(AgentEvent::TurnEnded(error(line, content)));
            }
            "assistant" if !is_error.is_true() => {
                self.has_answered = true;
                let ids = [uuid, request];
                answer(parts, ids, is_own, file.wanted, &mut record.events);
            }
            "user" if !message.is_object() => record.events.push(AgentEvent::Unreadable),
            "user"
                if is_own
                    && !is_meta.is_true()
                    && !is_summary.is_true()
                    && !results(text.as_bytes(), record) =>
            {
                typed(text_of(content), &mut record.events);
            }
            "system" if is_own => system(line, &mut record.events),
            "attachment" => self.attachment(attachment, uuid, is_own, &mut record.events),
            _ => {}
        }
    }
}

impl ClaudeParser {
    /// A fork and the file after `/clear` name the earlier session on their first lines.
    fn note_origin(
        &mut self,
        file: &ParsedFile<'_>,
        cwd: Json<'_>,
        sessions: [Json<'_>; 2],
        events: &mut Vec<AgentEvent>,
    ) {
        if self.has_answered {
            return;
        }
        let mut directories = file.path.ancestors().skip(1).take(4).map(files::name);
        let mut named = sessions.into_iter().filter_map(Json::name);
        let earlier = || named.find(|session| session != session_id(file.path));
        let origin = SessionOrigin {
            cwd: self.origin.cwd.clone().or_else(|| cwd.text()),
            parent: self.origin.parent.clone().or_else(earlier),
            is_subagent: files::name(file.path).starts_with("agent-")
                || directories.any(|name| name == "subagents"),
            is_counted_by_parent: false,
        };
        if origin != self.origin {
            self.origin = origin.clone();
            events.push(AgentEvent::SessionOrigin(origin));
        }
    }

    fn bookkeeping(&mut self, kind: &str, line: Json<'_>, events: &mut Vec<AgentEvent>) {
        match kind {
            "custom-title" => {
                self.has_own_title = true;
                events.extend(line.get("customTitle").text().map(AgentEvent::Title));
            }
            "ai-title" if !self.has_own_title => {
                events.extend(line.get("aiTitle").text().map(AgentEvent::Title));
            }
            "cost-state" => events.push(AgentEvent::Quit),
            _ => {}
        }
    }

    fn attachment(
        &mut self,
        attachment: Json<'_>,
        uuid: Json<'_>,
        is_own: bool,
        events: &mut Vec<AgentEvent>,
    ) {
        let [kind, sent, came, prompt, identity] =
            attachment.fields(["type", "sent", "came", "prompt", "identity"]);
        match kind.word() {
            "model_call" if sent.is_present() => self.side_call_model = sent.get("model").name(),
            "model_call" => {
                let [request, usage] = came.fields(["requestId", "usage"]);
                let key = fingerprint(&[request.or(uuid).word()]);
                let call = Response::new(key, self.side_call_model.clone(), tokens(usage).0);
                events.push(AgentEvent::Response(call.on_the_side()));
            }
            // Only here does a model's name keep the suffix that it was chosen with.
            "model" if is_own => {
                let is_long = identity.get("modelId").word().ends_with("[1m]");
                events.push(AgentEvent::LongWindow(is_long));
            }
            // What is typed during a turn arrives this way.
            "queued_command" if is_own => typed(text_of(prompt), events),
            _ => {}
        }
    }
}

fn approvals(mode: Json<'_>) -> Option<AgentEvent> {
    // Even where nothing needs permission, a question or a plan is put to the person.
    Some(AgentEvent::Approvals(Approvals {
        mode: mode.name()?,
        asks_person: true,
    }))
}

fn answer(
    [content, id, model, usage, stop_reason]: [Json<'_>; 5],
    [uuid, request]: [Json<'_>; 2],
    is_own: bool,
    wanted: WantedDetail,
    events: &mut Vec<AgentEvent>,
) {
    if !usage.is_object() || !content.is_present() {
        events.push(AgentEvent::Unreadable);
    }
    let key = fingerprint(&[id.or(uuid).word(), request.word()]);
    let (counts, iterations) = tokens(usage);
    let mut response = Response::new(key, model.name(), counts);

    // The counts are the sum of every pass over the context. An advisor's are not among them.
    for (index, iteration) in (1..).zip(iterations.items()) {
        let [kind, model] = iteration.fields(["type", "model"]);
        let pass = Response::new(key.wrapping_add(index), model.name(), tokens(iteration).0);
        match kind.word() {
            "message" => response.context = pass.context,
            "advisor_message" => events.push(AgentEvent::Response(pass.on_the_side())),
            _ => {}
        }
    }
    if !is_own {
        return events.push(AgentEvent::Response(response.on_the_side()));
    }
    events.push(AgentEvent::Response(response));

    let mut has_spoken = false;
    for block in content.items() {
        let [kind, text, id, name, input] = block.fields(["type", "text", "id", "name", "input"]);
        has_spoken |= kind.word() == "text";
        events.push(match kind.word() {
            "text" if wanted == WantedDetail::Texts => {
                AgentEvent::Said(text.text().unwrap_or_default())
            }
            "text" => AgentEvent::Said(String::new()),
            "tool_use" => AgentEvent::Called(call(id, name, input)),
            _ => AgentEvent::Working,
        });
        if matches!(name.word(), "TaskStop" | "KillShell" | "KillBash") {
            let [task, shell] = input.fields(["task_id", "shell_id"]);
            events.push(AgentEvent::JobEnded(fingerprint(&[task.or(shell).word()])));
        }
    }
    // Every line of a response has its reason for stopping, even one with only its thinking.
    if has_spoken && matches!(stop_reason.word(), "end_turn" | "stop_sequence" | "refusal") {
        events.push(AgentEvent::TurnEnded(Ending::Finished));
    }
}

/// The counts of a response, and its passes.
fn tokens(usage: Json<'_>) -> (Tokens, Json<'_>) {
    let names = [
        "cache_creation",
        "iterations",
        "input_tokens",
        "output_tokens",
        "cache_read_input_tokens",
        "cache_creation_input_tokens",
    ];
    let ([_, iterations, counts @ ..], [for_an_hour]) =
        usage.fields_and_inner(names, ["ephemeral_1h_input_tokens"]);
    let mut tokens = Tokens::of(counts);
    tokens.cache_write_1h = for_an_hour.number().unwrap_or(0).min(tokens.cache_write);
    (tokens, iterations)
}

fn call(id: Json<'_>, name: Json<'_>, input: Json<'_>) -> Call {
    let mut description = describe_input(input);
    let action = match name.word() {
        "Bash" | "PowerShell" => CallKind::Shell(description.clone()),
        "Edit" | "MultiEdit" | "Write" | "NotebookEdit" => {
            CallKind::Edit(vec![description.clone()])
        }
        "Agent" | "Task" => CallKind::Subagent,
        "AskUserQuestion" if let Some(prompt) = questions(input) => CallKind::Ask(prompt),
        "ExitPlanMode" => CallKind::Ask(Prompt {
            kind: PromptKind::Plan,
            text: input.get("plan").text().unwrap_or_default(),
            options: Vec::new(),
        }),
        name => CallKind::Other(fingerprint(&[name, input.raw()])),
    };
    if let CallKind::Ask(prompt) = &action {
        description.clone_from(&prompt.text);
    }
    Call {
        id: fingerprint(&[id.word()]),
        tool: name.name().unwrap_or_default(),
        input: description,
        action,
    }
}

/// Adds the results of tools that a line holds, and says whether it holds any.
fn results(line: &[u8], record: &mut Record) -> bool {
    let mut starts = finder!("\"tool_use_id\"").find_iter(line).peekable();
    // The result of a tool that runs at the provider is part of the model's own answer.
    if starts.peek().is_none() || search!(line, "role").word() != "user" {
        return false;
    }
    let ids: Vec<_> = starts
        .map(|start| fingerprint(&[search!(&line[start..], "tool_use_id").word()]))
        .collect();
    record.at = search!(line, "timestamp").time();
    if let [call] = ids[..] {
        let outcome = outcome(line);
        let job = job(line, call).filter(|_| outcome == CallOutcome::Succeeded);
        let outcome = job.as_ref().map_or(outcome, |_| CallOutcome::Unknown);
        record.events.extend(job);
        record.events.push(AgentEvent::Returned { call, outcome });
        return true;
    }
    for block in search!(line, "content").items() {
        record.events.push(AgentEvent::Returned {
            call: fingerprint(&[block.get("tool_use_id").word()]),
            outcome: outcome(block.raw().as_bytes()),
        });
    }
    true
}

fn outcome(result: &[u8]) -> CallOutcome {
    if !search!(result, "is_error").is_true() {
        CallOutcome::Succeeded
    } else if finder!("Exit code ").find(result).is_some() {
        CallOutcome::Failed
    } else {
        CallOutcome::NotRun
    }
}

/// What a call has left running.
fn job(line: &[u8], call: u64) -> Option<AgentEvent> {
    let (kind, id) = match search!(line, "backgroundTaskId") {
        id if id.is_present() => (JobKind::Shell, id),
        _ if search!(line, "isAsync").is_true() => (JobKind::Subagent, search!(line, "agentId")),
        _ => {
            let id = Some(search!(line, "taskId")).filter(|id| id.is_present())?;
            if search!(line, "status").word() == "async_launched" {
                (JobKind::Workflow, id)
            } else {
                // A monitor is the only other task that has a time limit.
                search!(line, "timeoutMs").number::<u64>()?;
                (JobKind::Shell, id)
            }
        }
    };
    let alias = fingerprint(&[id.word()]);
    Some(AgentEvent::JobStarted { call, alias, kind })
}

/// Tells a prompt from the other things that Claude Code writes in the user's name.
fn typed(text: String, events: &mut Vec<AgentEvent>) {
    static JOB: LazyLock<Regex> = LazyLock::new(|| pattern("<(?:tool-use|task)-id>([^<]+)<"));
    static PASTE: LazyLock<Regex> = LazyLock::new(|| pattern("</?pasted_content[^>]*>"));
    static COMMAND: LazyLock<Regex> = LazyLock::new(|| pattern("<command-(?:name|args)>([^<]*)<"));
    let inner = |tags: &Regex| -> Vec<String> {
        let found = tags.captures_iter(&text);
        found.map(|found| found[1].to_owned()).collect()
    };

    let starts_with = |prefix| text.trim_start().starts_with(prefix);
    if starts_with("[Request interrupted by user") {
        events.push(AgentEvent::TurnEnded(Ending::Interrupted));
    } else if starts_with("<task-notification>") {
        // A monitor sends many of these while it runs, and only the last has a status.
        let ended = inner(&JOB)
            .into_iter()
            .filter(|_| !text.contains("<event>"));
        events.extend(ended.map(|id| AgentEvent::JobEnded(fingerprint(&[id]))));
        events.push(AgentEvent::Working);
    } else if starts_with("<command-message>") {
        // A skill or a command of the user's own, which the model answers.
        events.push(AgentEvent::Prompt(inner(&COMMAND).join(" ")));
    } else if starts_with("<command-name>") {
        let words = inner(&COMMAND);
        if let [name, size] = &words[..]
            && name == "/autocompact"
        {
            events.extend(window_in(size).map(AgentEvent::Window));
        }
    } else if !starts_with("<local-command-") && !starts_with("<bash-") {
        let text = PASTE.replace_all(&text, "");
        events.push(AgentEvent::Prompt(text.trim().to_owned()));
    }
}

fn system(line: Json<'_>, events: &mut Vec<AgentEvent>) {
    #[rustfmt::skip]
    let [subtype, subagents, workflows, tag, content, command] = line.fields([
        "subtype", "pendingBackgroundAgentCount", "pendingWorkflowCount", "tag", "content",
        "commandRun",
    ]);
    let [command, arguments] = command.fields(["command", "args"]);
    match subtype.word() {
        "compact_boundary" => events.push(AgentEvent::Compacted),
        "turn_duration" => events.extend([
            AgentEvent::TurnEnded(Ending::Finished),
            AgentEvent::JobCount(JobKind::Subagent, subagents.number().unwrap_or(0)),
            AgentEvent::JobCount(JobKind::Workflow, workflows.number().unwrap_or(0)),
        ]),
        _ if tag.word() == "auto_compact_window" => {
            events.extend(window_in(content.word()).map(AgentEvent::Window));
        }
        _ if command.word() == "autocompact" => {
            events.extend(window_in(arguments.word()).map(AgentEvent::Window));
        }
        _ => {}
    }
}

/// The first size in a text, such as `400k`, `1m` or `500000`.
fn window_in(text: &str) -> Option<u64> {
    static SIZE: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"\b(?:([0-9]{1,4})([kKmM])|([0-9]{6,7}))\b"));
    let found = SIZE.captures(text)?;
    let number: u64 = found.get(1).or(found.get(3))?.as_str().parse().ok()?;
    Some(match found.get(2).map(|unit| unit.as_str()) {
        Some("k" | "K") => number * 1_000,
        Some(_) => number * 1_000_000,
        None => number,
    })
}

fn error(line: Json<'_>, content: Json<'_>) -> Ending {
    let [kind, quota] = line.fields(["error", "quotaLimits"]);
    let text = text_of(content);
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
        Ending::UsageLimit(message, resets_at)
    } else {
        Ending::ApiError(message)
    }
}
