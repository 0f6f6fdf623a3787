//! Someone owes an answer.

use std::collections::HashMap;

use crate::FindingKind::{EscalationOpen, GatePending, PermissionPrompt, QuestionUnanswered};
use crate::diagnose::case::{Case, quote, title};
use crate::reconstruct::{Asked, AttemptFacts};
use crate::records::{GateRow, HostedQuestionRow, MessageRow, PresenceRow, ThreadRow};
use crate::vocabulary::Presence;
use crate::{
    Command, CommandPurpose, Finding, LiveActivity, MessageType, Question, QuestionKind,
    TaskStatus, WorkerState,
};

/// With more options than this, one command with a blank stands for them all.
const MOST_OPTIONS: usize = 4;

fn blocking<'a>(case: &'a Case<'_>, kind: QuestionKind) -> impl Iterator<Item = &'a Asked> {
    case.questions
        .iter()
        .filter(move |asked| asked.question.blocking && asked.question.kind == kind)
}

/// A command for each answer that was offered, or one with a blank.
fn answers(question: &Question, command: impl Fn(&str, &str) -> Command) -> Vec<Command> {
    if question.options.is_empty() || question.options.len() > MOST_OPTIONS {
        return vec![command("<answer>", "Gives your answer.")];
    }
    let offered = question.options.iter();
    offered
        .map(|option| {
            command(
                option,
                &format!("Answers “{}”.", crate::excerpt(option, 60)),
            )
        })
        .collect()
}

fn options(question: &Question) -> Option<String> {
    (!question.options.is_empty())
        .then(|| format!("Options: {}", quote(&question.options.join(" · "))))
}

pub(super) fn question_unanswered(case: &Case<'_>) -> Vec<Finding> {
    let finding = |asked: &Asked| {
        let question = &asked.question;
        let attempt = asked.attempt.map(|position| &case.attempts[position]);
        let message = asked.letter.map(|position| case.letters[position].row);
        let who = attempt.map_or_else(|| "a worker".to_owned(), |attempt| case.who(attempt));
        let summary = match quote(&question.text) {
            text if text.is_empty() => {
                format!("{who} waits for an answer to a question whose text is gone")
            }
            text => format!("{who} asks: {text}"),
        };
        let mut finding = match attempt {
            Some(attempt) => case.about_attempt(attempt, QuestionUnanswered, &question.id, summary),
            None => case.finding(QuestionUnanswered, &question.id, summary),
        };
        finding.needs_person =
            question.asked_at.is_none() || case.is_overdue(QuestionUnanswered, question.asked_at);
        if question.sources.contains(&"question_threads.status") {
            finding = finding.row::<ThreadRow>(&question.id, "status pending".to_owned());
        }
        let sent_instead = attempt.zip(message).is_some_and(|(attempt, asking)| {
            case.received_by(attempt)
                .any(|later| later.rowid > asking.rowid && later.kind == MessageType::Status)
        });
        let reply = |answer: &str, note: &str| {
            let line = case
                .orchestration("reply")
                .with("--id", &question.id)
                .with("--body", answer);
            line.in_run().fix_as_coordinator(note)
        };
        (finding
            .began(question.asked_at)
            .message_rows(message)
            .detail(options(question)))
        .detail(
            sent_instead.then(|| {
                format!("Mail has gone to {who} since, but only a reply answers a question.")
            }),
        )
        .with_commands(answers(question, reply))
    };
    blocking(case, QuestionKind::Question)
        .map(finding)
        .collect()
}

/// The same, seen from the server that hosts the worker.
pub(super) fn hosted_question_unanswered(case: &Case<'_>) -> Vec<Finding> {
    let rows = &case.records.rows;
    let is_working = |id| {
        rows.hosted_workers
            .iter()
            .any(|it| it.dispatch_id == id && it.state == WorkerState::Ready)
    };
    let open = rows
        .hosted_questions
        .iter()
        .filter(|question| is_working(question.dispatch_id.clone()));
    open.map(|question| {
        let relayed = rows
            .hosted_relayed
            .iter()
            .find(|item| item.message_id == question.message_id);
        let text = relayed.and_then(|item| item.payload.as_ref()?.body.as_deref());
        let summary = match text {
            Some(text) => format!("A worker hosted here asks: {}", quote(text)),
            None => "A worker hosted here waits for an answer".to_owned(),
        };
        let reply = case
            .orchestration("reply")
            .with("--id", &question.message_id)
            .with("--body", "<answer>");
        let place = "Paste it in the coordinator's terminal, on the server that keeps the Run.";
        let mut finding = case.finding(QuestionUnanswered, &question.message_id, summary);
        finding.attempt_id = Some(question.dispatch_id.clone());
        finding.needs_person = case.is_overdue(QuestionUnanswered, question.created_at);
        (finding.began(question.created_at))
            .row::<HostedQuestionRow>(&question.message_id, "status pending".to_owned())
            .command(reply.finish(CommandPurpose::Fix, "Gives your answer.", place))
    })
    .collect()
}

pub(super) fn gate_pending(case: &Case<'_>) -> Vec<Finding> {
    let finding = |asked: &Asked| {
        let (gate, task) = (&asked.question, &case.tasks[asked.task?]);
        let summary = format!(
            "{} waits for a decision: {}",
            title(task),
            quote(&gate.text)
        );
        let mut deps = case.graph.deps[task.position].iter();
        let is_early = deps.any(|dep| case.status_of(dep) != Some(&TaskStatus::Completed));
        let resolve = |choice: &str, note: &str| {
            let line = case.orchestration("gate-resolve").with("--id", &gate.id);
            line.with("--resolution", choice).fix_as_coordinator(note)
        };
        let list = case
            .orchestration("gate-list")
            .in_run()
            .with("--status", "pending");
        let finding = (case.about_task(task, GatePending, &gate.id, summary).began(gate.asked_at))
            .row::<GateRow>(&gate.id, "status pending".to_owned())
            .detail(options(gate))
            .doubted(is_early, "Its dependencies have not all completed, and resolving the gate makes it ready regardless.")
            .command(list.look("Lists the gates that are pending."))
            .with_commands(answers(gate, resolve));
        Some(finding)
    };
    blocking(case, QuestionKind::Gate)
        .filter_map(finding)
        .collect()
}

pub(super) fn escalation_open(case: &Case<'_>, attempt: &AttemptFacts<'_>) -> Option<Finding> {
    let escalation = case
        .last_accepted(attempt, &MessageType::Escalation)
        .filter(|_| attempt.is_active())?;
    // Orca's reports of a prompt or a stop have rules of their own, which know when they are over.
    if escalation.details().approval.is_some() || escalation.details().stop_reason.is_some() {
        return None;
    }
    let is_later = |message: &MessageRow| message.rowid > escalation.rowid;
    let thread = escalation.thread_id.as_ref().unwrap_or(&escalation.id);
    let later = case
        .letters
        .iter()
        .rev()
        .map(|letter| letter.row)
        .take_while(|message| is_later(message));
    let mut replies = later.filter(|message| message.from_handle != escalation.from_handle);
    let is_answered = replies.any(|it| it.thread_id.as_ref() == Some(thread))
        || case.received_by(attempt).any(is_later);
    if is_answered || !case.is_overdue(EscalationOpen, escalation.created_at) {
        return None;
    }
    let has_resumed = case
        .last_accepted(attempt, &MessageType::Heartbeat)
        .is_some_and(is_later)
        || attempt.is_working_since(escalation.created_at);
    let who = case.who(attempt);
    let summary = format!(
        "{who} asked for help and has had no reply: {}",
        quote(&escalation.subject)
    );
    let send = case
        .orchestration("send")
        .with("--to", &case.address_of(attempt));
    let finding = (case
        .about_attempt(attempt, EscalationOpen, &escalation.id, summary)
        .began(escalation.created_at))
    .message_rows([escalation])
    .detail(Some(quote(escalation.text())).filter(|text| !text.is_empty()))
    .doubted(
        has_resumed,
        "It has been at work since, so someone may have answered in its terminal.",
    )
    .command(
        send.with("--subject", "<subject>")
            .with("--body", "<text>")
            .fix(format!("Writes to {who}.")),
    );
    Some(finding)
}

pub(super) fn permission_prompt(case: &Case<'_>, attempt: &AttemptFacts<'_>) -> Option<Finding> {
    if !attempt.is_active() {
        return None;
    }
    let mut newest_of_each = HashMap::new();
    for message in case.letters_about(attempt).map(|letter| letter.row) {
        newest_of_each.extend(
            message
                .details()
                .approval
                .as_ref()
                .map(|it| (&it.id, (message, it))),
        );
    }
    let open = newest_of_each
        .into_values()
        .filter(|(_, approval)| approval.open);
    let open = open.filter(|(message, _)| !attempt.is_working_since(message.created_at));
    let open = open.max_by_key(|(message, _)| message.rowid);
    let presence = attempt
        .presence
        .filter(|it| it.presence == Presence::Prompt);
    let live = attempt.live.filter(|live| live.needs_person);
    if open.is_none() && presence.is_none() && live.is_none() {
        return None;
    }

    let request = open
        .and_then(|(_, approval)| approval.request.clone())
        .or_else(|| latest_tool(live?));
    let request = request.map_or_else(String::new, |request| format!(": {}", quote(&request)));
    let summary = format!("{} waits at a prompt{request}", case.who(attempt));
    let since = open
        .and_then(|(message, _)| message.created_at)
        .or_else(|| presence?.updated_at)
        .or_else(|| live?.since);
    let mut finding = (case
        .about_attempt(attempt, PermissionPrompt, &attempt.row.id, summary)
        .began(since))
    .message_rows(open.map(|(message, _)| message))
    .detail("Answer it in that agent's own window.".to_owned())
    .detail(live.map(|_| SEEN_LIVE.to_owned()))
    .command(case.show_worker(attempt))
    .command(case.open_terminal(
        attempt.row.assignee_handle.as_ref(),
        "Opens the agent's terminal, to answer there.",
    ));
    if presence.is_some() {
        finding = finding.row::<PresenceRow>(&attempt.row.id, "presence prompt".to_owned());
    }
    Some(finding)
}

const SEEN_LIVE: &str = "Orca's CLI shows it waiting.";

/// Only live context can show this: Orca records nothing of a coordinator's prompts.
pub(super) fn coordinator_at_prompt(case: &Case<'_>) -> Option<Finding> {
    let live = case
        .surroundings
        .live_coordinator
        .as_ref()
        .filter(|live| live.needs_person)?;
    let request = latest_tool(live).map_or_else(String::new, |tool| format!(": {}", quote(&tool)));
    let summary = format!("The coordinator waits at a prompt{request}");
    let finding = (case
        .finding(PermissionPrompt, &case.records.head.id, summary)
        .began(live.since))
    .detail(SEEN_LIVE.to_owned())
    .command(case.open_terminal(
        case.coordinator().as_ref(),
        "Opens the coordinator's terminal, to answer there.",
    ));
    Some(finding)
}

fn latest_tool(live: &LiveActivity) -> Option<String> {
    let input = live.tool_input.as_deref().unwrap_or_default();
    Some(format!(
        "its latest tool call is {} {input}",
        live.tool_name.as_ref()?
    ))
}
