//! The messages of an OpenCode session, in both versions.

use crate::agents::event::{
    AgentEvent, Call, CallKind, CallOutcome, Ending, Record, Response, Tokens, describe_input,
    questions,
};
use crate::data::Timestamp;
use crate::system::fingerprint;
use crate::system::json::Json;

/// One row, with its parts if those are rows of their own.
pub(super) struct Message {
    pub(super) position: u64,
    pub(super) id: String,
    /// Version 1 has it in `data`, as the role.
    pub(super) kind: String,
    pub(super) data: String,
    pub(super) parts: Option<Vec<String>>,
}

/// A record, with the output of the tool that it is about.
type RecordAndOutput<'a> = (Record, &'a str);

impl Message {
    fn kind(&self) -> &str {
        match self.parts {
            Some(_) => Json::new(&self.data).get("role").word(),
            None => &self.kind,
        }
    }

    /// Whether a model writes it, a little at a time.
    pub(super) fn is_step(&self) -> bool {
        matches!(self.kind(), "assistant" | "compaction")
    }

    pub(super) fn is_complete(&self) -> bool {
        let [time, status] = Json::new(&self.data).fields(["time", "status"]);
        match self.kind() {
            "assistant" => time.get("completed").is_present(),
            "compaction" => status.word() != "running",
            _ => self.parts.is_none(),
        }
    }

    /// A fork copies its parent's messages under new ids and with their old times, so what is older
    /// than the session has been counted there.
    pub(super) fn records(&self, session_created_ms: i64) -> Vec<RecordAndOutput<'_>> {
        let data = Json::new(&self.data);
        let [time, text, content, outcome, error] =
            data.fields(["time", "text", "content", "outcome", "error"]);
        let [created, completed] = time
            .fields(["created", "completed"])
            .map(Json::epoch_millis);
        if created.is_some_and(|at| at.timestamp_millis() < session_created_ms) {
            return Vec::new();
        }
        let parts: Vec<_> = match &self.parts {
            Some(parts) => parts.iter().map(|part| Json::new(part)).collect(),
            None => content.items().collect(),
        };

        let events = match self.kind() {
            "user" => prompt(text, &parts).into_iter().collect(),
            "assistant" | "compaction" => return self.step(data, &parts, created, completed),
            "idle" => vec![AgentEvent::TurnEnded(match outcome.word() {
                "interrupted" => Ending::Interrupted,
                _ => failure(error).unwrap_or(Ending::Finished),
            })],
            _ if created.is_none() => vec![AgentEvent::Unreadable],
            _ => Vec::new(),
        };
        vec![self.record(created, events, "")]
    }

    fn step<'a>(
        &self,
        data: Json<'a>,
        parts: &[Json<'a>],
        created: Option<Timestamp>,
        completed: Option<Timestamp>,
    ) -> Vec<RecordAndOutput<'a>> {
        let [is_summary, finish, error] = data.fields(["summary", "finish", "error"]);
        let response = self.response(data);
        if is_summary.is_true() || self.kind() == "compaction" {
            let mut events = vec![AgentEvent::Response(response.on_the_side())];
            events.extend(self.is_complete().then_some(AgentEvent::Compacted));
            return vec![self.record(completed.or(created), events, "")];
        }

        let mut records = vec![self.record(created, vec![AgentEvent::Working], "")];
        let mut has_called = false;
        for part in parts {
            let [kind, text, state, time] = part.fields(["type", "text", "state", "time"]);
            if kind.word() == "text" {
                let said = AgentEvent::Said(text.text().unwrap_or_default());
                records.push(self.record(created, vec![said], ""));
            } else if kind.word() == "tool" {
                has_called = true;
                let time = time.or(state.get("time"));
                let [start, began, end, ended] = time
                    .fields(["start", "created", "end", "completed"])
                    .map(Json::epoch_millis);
                let call = call(*part, state);
                let returned = outcome(state).map(|outcome| AgentEvent::Returned {
                    call: call.id,
                    outcome,
                });
                let called = vec![AgentEvent::Called(call)];
                records.push(self.record(start.or(began).or(created), called, ""));
                let end = end.or(ended).or(completed);
                records.extend(returned.map(|event| self.record(end, vec![event], state.raw())));
            }
        }

        let mut events = vec![AgentEvent::Response(response)];
        // Version 2 ends a turn with a row of its own.
        if self.parts.is_some() && completed.is_some() {
            let is_last = !has_called && finish.word() != "tool-calls";
            let ending = failure(error).or(is_last.then_some(Ending::Finished));
            events.extend(ending.map(AgentEvent::TurnEnded));
        }
        records.push(self.record(completed, events, ""));
        records
    }

    fn response(&self, data: Json<'_>) -> Response {
        let [counts, cost, model_id, model] = data.fields(["tokens", "cost", "modelID", "model"]);
        let [input, output, reasoning, cache] =
            counts.fields(["input", "output", "reasoning", "cache"]);
        let [read, write] = cache.fields(["read", "write"]);
        let mut tokens = Tokens::of([input, output, read, write]);
        tokens.output = tokens
            .output
            .saturating_add(reasoning.number().unwrap_or(0));
        let model = model_id.or(model.get("id")).name();
        Response::new(fingerprint(&[&self.id]), model, tokens).costing(cost.number())
    }

    fn record<'a>(
        &self,
        at: Option<Timestamp>,
        events: Vec<AgentEvent>,
        output: &'a str,
    ) -> RecordAndOutput<'a> {
        let record = Record {
            position: self.position,
            at,
            events,
            is_provisional: false,
        };
        (record, output)
    }
}

/// A message that only asks for a compaction, or that OpenCode wrote itself, is no prompt.
fn prompt(text: Json<'_>, parts: &[Json<'_>]) -> Option<AgentEvent> {
    let typed = parts.iter().filter_map(|part| {
        let [kind, text, is_synthetic] = part.fields(["type", "text", "synthetic"]);
        text.text()
            .filter(|_| kind.word() == "text" && !is_synthetic.is_true())
    });
    let texts: Vec<_> = text.text().into_iter().chain(typed).collect();
    (!texts.is_empty()).then(|| AgentEvent::Prompt(texts.join("\n")))
}

fn call(part: Json<'_>, state: Json<'_>) -> Call {
    let [call_id, id, tool, name] = part.fields(["callID", "id", "tool", "name"]);
    let [input, metadata] = state.fields(["input", "metadata"]);
    let mut description = describe_input(input);
    let action = match tool.or(name).word() {
        "bash" | "shell" => CallKind::Shell(description.clone()),
        "edit" | "write" | "multiedit" => CallKind::Edit(vec![description.clone()]),
        "apply_patch" | "patch" => {
            let files = metadata.get("files").items().filter_map(|file| {
                let [absolute, relative] = file.fields(["filePath", "file"]);
                absolute.or(relative).text()
            });
            CallKind::Edit(files.collect())
        }
        "task" | "subagent" => CallKind::Subagent,
        "question" if let Some(prompt) = questions(input) => {
            description.clone_from(&prompt.text);
            CallKind::Ask(prompt)
        }
        name => CallKind::Other(fingerprint(&[name, input.raw()])),
    };
    Call {
        id: fingerprint(&[call_id.or(id).word()]),
        tool: tool.or(name).name().unwrap_or_default(),
        input: description,
        action,
    }
}

fn outcome(state: Json<'_>) -> Option<CallOutcome> {
    let [status, metadata] = state.fields(["status", "metadata"]);
    match (status.word(), metadata.get("exit")) {
        ("completed", code) if code.raw().is_empty() => Some(CallOutcome::Succeeded),
        ("completed", code) => Some(CallOutcome::of_exit_code(code.number())),
        ("error", _) => Some(CallOutcome::NotRun),
        _ => None,
    }
}

fn failure(error: Json<'_>) -> Option<Ending> {
    let [name, data, status, message] = error.fields(["name", "data", "status", "message"]);
    let [status_code, text] = data.fields(["statusCode", "message"]);
    let message = message.or(text).text();
    error
        .is_present()
        .then(|| match status.or(status_code).number() {
            _ if name.word() == "MessageAbortedError" => Ending::Interrupted,
            Some(429) => Ending::UsageLimit(message, None),
            _ => Ending::ApiError(message),
        })
}
