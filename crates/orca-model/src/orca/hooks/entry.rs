//! One entry of Orca's hook status.

use std::path::PathBuf;

use crate::agents::{PaneReport, detail, questions, whole};
use crate::data::{
    Activity, ActivitySource, ActivityState, Exit, ExitCause, Host, PaneId, Platform, Prompt,
    PromptKind, Timestamp, Worktree,
};
use crate::system::json::Json;
use crate::system::running::Process;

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

pub(super) struct HookEntry {
    pub(super) report: PaneReport,
    process: Option<Process>,
}

impl HookEntry {
    pub(super) fn parse(pane: PaneId, entry: Json<'_>) -> Self {
        #[rustfmt::skip]
        let [
            payload, event, session, worktree, connection, received_at, since, handle,
            is_for_resuming, presence, sleep,
        ] = entry.fields([
            "payload", "hookEventName", "providerSession", "worktreeId", "connectionId",
            "receivedAt", "stateStartedAt", "terminalHandle", "providerSessionOnly",
            "agentPresence", "paneSleep",
        ]);
        let [kind, model, prompt, is_boundary] =
            payload.fields(["agentType", "model", "prompt", "sessionBoundary"]);
        let [session, transcript] = session.fields(["id", "transcriptPath"]);
        let [process, has_ended] = presence.fields(["process", "ended"]);
        let received_at = received_at.or(since).epoch_millis();
        let since = since.epoch_millis().or(received_at);

        let is_asleep = sleep.is_present() && sleep.raw() != "false";
        let exit = if is_asleep {
            Some((ExitCause::Asleep, false))
        } else if has_ended.is_true() {
            Some((ExitCause::Quit, false))
        } else {
            is_for_resuming.is_true().then_some((ExitCause::Quit, true))
        };
        let activity = match (since.zip(received_at), exit) {
            (None, _) => Err("Orca's hook status gives no time for it.".to_owned()),
            // Such a row keeps the state that it last had.
            (Some((_, at)), Some(_)) => Ok(new(ActivityState::Idle, at)),
            (Some((since, at)), None) => activity(payload, event, since, at),
        };
        let report = PaneReport {
            handle: handle.name().map(Into::into),
            kind: kind.name(),
            session: session.name(),
            transcript: transcript.text().map(PathBuf::from),
            worktree: worktree.text().and_then(|id| Worktree::from_id(&id).path),
            host: connection.name().map_or(Host::Local, Host::Ssh),
            model: model.name(),
            prompt: prompt.text(),
            prompted_at: received_at.filter(|_| !is_boundary.is_true()),
            activity,
            exit: exit
                .map(|(cause, inferred)| ended(cause, inferred))
                .zip(received_at),
            ..PaneReport::new(pane)
        };
        let process = recorded_process(process, received_at).filter(|_| report.is_here());
        Self { report, process }
    }

    /// For a pane whose entry went with its agent.
    pub(super) fn of_exit(pane: PaneId, kind: Json<'_>, at: Timestamp) -> Self {
        let report = PaneReport {
            kind: kind.name(),
            prompted_at: Some(at),
            activity: Ok(new(ActivityState::Idle, at)),
            ..PaneReport::new(pane)
        };
        let process = None;
        Self { report, process }
    }

    /// An exit from before its report was another agent's, in the same pane.
    pub(super) fn record_exit(&mut self, at: Timestamp) {
        let report = &mut self.report;
        if report.received_at() <= Some(at) {
            let cause = report.exit.map_or(ExitCause::Quit, |(exit, _)| exit.cause);
            report.exit = Some((ended(cause, false), at));
            report.activity = Ok(new(ActivityState::Idle, at));
        }
    }

    pub(super) fn look_up_process(&mut self) {
        if let Some(process) = &self.process
            && self.report.alive != Some(false)
        {
            (self.report.alive, self.report.pid) = (process.is_running(), Some(process.pid));
        }
    }
}

fn new(state: ActivityState, since: Timestamp) -> Activity {
    Activity::new(state, since, ActivitySource::HookFile)
}

fn ended(cause: ExitCause, inferred: bool) -> Exit {
    Exit {
        cause,
        in_turn: false,
        inferred,
    }
}

/// A process of another platform is one in WSL, whose id means nothing here.
fn recorded_process(process: Json<'_>, seen_at: Option<Timestamp>) -> Option<Process> {
    let [pid, platform, start] = process.fields(["pid", "platform", "startTime"]);
    let own = match Platform::current() {
        Platform::Linux => "linux",
        Platform::MacOs => "darwin",
        Platform::Windows => "win32",
    };
    let ticks = start.word().rsplit(':').next();
    Some(Process {
        pid: pid.number().filter(|_| platform.word() == own)?,
        start_ticks: ticks.and_then(|ticks| ticks.parse().ok()),
        seen_at,
    })
}

fn activity(
    payload: Json<'_>,
    event: Json<'_>,
    since: Timestamp,
    received_at: Timestamp,
) -> Result<Activity, String> {
    #[rustfmt::skip]
    let [
        state, tool, input, interactive, words, are_output, is_boundary, mode, commands,
        completed_at, lead,
    ] = payload.fields([
        "state", "toolName", "toolInput", "interactivePrompt", "lastAssistantMessage",
        "lastAssistantMessageIsToolOutput", "sessionBoundary", "workingMode", "backgroundCommands",
        "turnCompletedAt", "mainAgent",
    ]);
    let letters = event.word().chars().filter(char::is_ascii_alphabetic);
    let event = String::from_iter(letters).to_ascii_lowercase();
    let [failure, lead_since] = lead.fields(["failure", "stateStartedAt"]);
    let call = tool.name().zip(Some(input.text().unwrap_or_default()));
    // Orca fills this in with a tool's output, and keeps it until the agent has said something.
    let is_own = !are_output.is_true() && !is_boundary.is_true() && !event.contains("tool");
    let message = || words.text().filter(|_| is_own).as_deref().and_then(whole);

    let mut activity = new(ActivityState::Thinking, since);
    match state.word() {
        "working" | "done" if failure.is_present() || event == "stopfailure" => {
            let [error, text] = failure.fields(["error", "message"]);
            let unknown = "An API error or a usage limit; nothing says which";
            let words = text.or(error).text();
            activity.detail = Some(words.as_deref().map_or(unknown.into(), detail));
            activity.state = match error.word() {
                "rate_limit" => ActivityState::UsageLimit,
                _ => ActivityState::ApiError,
            };
        }
        "working"
            if mode.word() == "monitoring" || event == "stop" && completed_at.is_present() =>
        {
            activity.state = ActivityState::Background;
            let ended_at = completed_at.or(lead_since).epoch_millis();
            activity.since = ended_at.unwrap_or(received_at);
            activity.detail =
                Some(detail(&commands.texts().join("; "))).filter(|text| !text.is_empty());
            activity.message = message();
        }
        "working" if TOOL_STARTS.contains(&event.as_str()) => {
            (activity.state, activity.since) = (ActivityState::Tool, received_at);
            (activity.tool, activity.detail) = (tool.name(), input.text().as_deref().map(detail));
        }
        "working" => activity.since = received_at,
        "waiting" | "blocked" => {
            let interactive = interactive.text().unwrap_or_default();
            match prompt(Json::new(&interactive), tool.word()) {
                Some(prompt) => {
                    activity.tool = tool.name();
                    activity.show(prompt);
                }
                None => activity.ask_permission(call),
            }
        }
        "done" => {
            activity.state = ActivityState::Idle;
            activity.message = message();
            activity.detail = activity.message.as_deref().map(detail);
        }
        _ => {
            let state = state.name().unwrap_or_else(|| "none".to_owned());
            return Err(format!(
                "Orca's hook status gives an unknown state: {state}."
            ));
        }
    }
    activity.seen_at = received_at;
    Ok(activity)
}

/// Orca may have clipped the JSON of a question, which then leaves only its kind.
fn prompt(interactive: Json<'_>, tool: &str) -> Option<Prompt> {
    let kind = match tool {
        "ExitPlanMode" => PromptKind::Plan,
        "AskUserQuestion" | "request_user_input" => PromptKind::Question,
        _ => return questions(interactive),
    };
    questions(interactive).or(Some(Prompt {
        kind,
        text: String::new(),
        options: Vec::new(),
    }))
}
