//! The lines of Grok's `updates.jsonl`.

use serde::{Deserialize, Serialize};

use crate::agents::event::{
    AgentEvent, Call, CallKind, CallOutcome, Ending, JobKind, Record, Response, ResponseKind,
    Tokens, describe_input, questions,
};
use crate::agents::lines::{ParsedFile, Parser};
use crate::agents::program::Cursor;
use crate::data::{Prompt, PromptKind};
use crate::system::fingerprint;
use crate::system::json::{Json, utf8};

/// Grok counts dollars in these.
const TICKS_IN_A_DOLLAR: f64 = 1e10;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct GrokParser {
    pub(super) model: Option<String>,
    /// The ids of its subagents' sessions, whose tokens are part of its own turns.
    pub(super) subagents: Vec<String>,
    /// How far the shared log has been read.
    pub(super) log: Cursor,
}

impl Parser for GrokParser {
    fn parse(&mut self, line: &[u8], _file: &ParsedFile<'_>, record: &mut Record) {
        let text = utf8(line);
        let [timestamp, params] = Json::new(&text).fields(["timestamp", "params"]);
        let [update, meta] = params.fields(["update", "_meta"]);
        let [kind, content, child, tasks, own_meta] = update.fields([
            "sessionUpdate",
            "content",
            "child_session_id",
            "tasks",
            "_meta",
        ]);
        let [exact_time, context] = meta.fields(["agentTimestampMs", "totalTokens"]);
        record.at = exact_time.epoch_millis().or(timestamp.epoch_seconds());

        let events = &mut record.events;
        events.extend(context.number().map(AgentEvent::Context));
        let words = || content.get("text").text().unwrap_or_default();
        let subagent = || fingerprint(&[child.word()]);
        match kind.word() {
            "user_message_chunk" => {
                self.model = own_meta.get("modelId").name().or(self.model.take());
                events.push(AgentEvent::Prompt(words()));
            }
            "agent_message_chunk" => events.push(AgentEvent::Said(words())),
            "agent_thought_chunk" | "retry_state" => events.push(AgentEvent::Working),
            "tool_call" => events.push(AgentEvent::Called(call(update))),
            "tool_call_update" => events.extend(returned(update)),
            "subagent_spawned" => {
                self.subagents.extend(child.name());
                events.push(AgentEvent::JobStarted {
                    call: subagent(),
                    alias: subagent(),
                    kind: JobKind::Subagent,
                });
            }
            "subagent_finished" => events.push(AgentEvent::JobEnded(subagent())),
            "background_tasks" => {
                let is_running =
                    |task: &Json<'_>| matches!(task.get("status").word(), "running" | "");
                let running = tasks.items().filter(is_running).count();
                events.push(AgentEvent::JobCount(JobKind::Shell, running));
            }
            "auto_compact_completed" => events.push(AgentEvent::Compacted),
            "turn_completed" => turn_end(update, events),
            "" => events.push(AgentEvent::Unreadable),
            _ => {}
        }
    }
}

fn call(update: Json<'_>) -> Call {
    let [id, name, input] = update.fields(["toolCallId", "title", "rawInput"]);
    let mut description = describe_input(input);
    let action = match name.word() {
        "run_terminal_command" => CallKind::Shell(description.clone()),
        "search_replace" | "write" => CallKind::Edit(vec![description.clone()]),
        "ask_user_question" if let Some(prompt) = questions(input) => {
            description.clone_from(&prompt.text);
            CallKind::Ask(prompt)
        }
        "exit_plan_mode" => CallKind::Ask(Prompt {
            kind: PromptKind::Plan,
            text: input.get("plan").text().unwrap_or_default(),
            options: Vec::new(),
        }),
        name => CallKind::Other(fingerprint(&[name, input.raw()])),
    };
    Call {
        id: fingerprint(&[id.word()]),
        tool: name.name().unwrap_or_default(),
        input: description,
        action,
    }
}

fn returned(update: Json<'_>) -> Option<AgentEvent> {
    let [id, status, output] = update.fields(["toolCallId", "status", "rawOutput"]);
    let [kind, code, applied] = output.fields(["type", "exit_code", "EditsApplied"]);
    let outcome = match (status.word(), kind.word()) {
        ("completed" | "failed", _) if code.is_present() => {
            CallOutcome::of_exit_code(code.number())
        }
        ("completed", "SearchReplace") if !applied.is_present() => CallOutcome::Failed,
        ("completed", "Bash" | "BackgroundTaskStarted") => CallOutcome::Unknown,
        ("completed", _) => CallOutcome::Succeeded,
        ("failed", _) => CallOutcome::NotRun,
        _ => return None,
    };
    let call = fingerprint(&[id.word()]);
    Some(AgentEvent::Returned { call, outcome })
}

fn turn_end(update: Json<'_>, events: &mut Vec<AgentEvent>) {
    let [prompt, reason, usage, lasted, result] = update.fields([
        "prompt_id",
        "stop_reason",
        "usage",
        "elapsed_ms",
        "agent_result",
    ]);
    for (model, usage) in usage.get("modelUsage").members() {
        let names = [
            "inputTokens",
            "outputTokens",
            "cachedReadTokens",
            "cacheCreationTokens",
        ];
        let tokens = Tokens::of(usage.fields(names)).less_cache();
        let [calls, ticks] = usage.fields(["modelCalls", "costUsdTicks"]);
        let sum = Response {
            kind: ResponseKind::TurnSum {
                calls: calls.number().unwrap_or(1),
                lasted_ms: lasted.number().unwrap_or(u32::MAX),
            },
            ..Response::new(fingerprint(&[prompt.word(), &model]), Some(model), tokens)
        };
        let dollars = ticks.number::<f64>().map(|ticks| ticks / TICKS_IN_A_DOLLAR);
        events.push(AgentEvent::Response(sum.on_the_side().costing(dollars)));
    }
    events.push(AgentEvent::TurnEnded(match reason.word() {
        "cancelled" => Ending::Interrupted,
        "rate_limit" => Ending::UsageLimit(result.text(), None),
        "error" => Ending::ApiError(result.text()),
        _ => Ending::Finished,
    }));
}
