//! Someone owes an answer.

use crate::data::FindingKind::{EscalationOpen, GatePending, QuestionUnanswered};
use crate::data::{Command, Finding, MessageType, Question, QuestionKind};
use crate::diagnose::context::{RuleContext, quote, quote_prose, title};
use crate::orca::records::{GateRow, HostedQuestionRow, MessageRow, ThreadRow};
use crate::reconstruct::{AttemptFacts, QuestionFacts};
use crate::system::text::{excerpt, is_redacted};

/// With more options than this, only the command with a placeholder is given.
const MOST_OPTIONS: usize = 4;

const FINAL: &str = "An answer is final: Orca refuses a second.";

fn blocking<'a>(
    cx: &'a RuleContext<'_>,
    kind: QuestionKind,
) -> impl Iterator<Item = &'a QuestionFacts> {
    cx.questions
        .iter()
        .filter(move |asked| asked.question.blocking && asked.question.kind == kind)
}

/// A command for each answer that was offered, and one for any other. An option that holds a
/// credential has none, because it would send the mask.
fn answers(question: &Question, command: impl Fn(Option<&str>, &str) -> Command) -> Vec<Command> {
    let mut commands = Vec::new();
    if question.options.len() <= MOST_OPTIONS {
        for option in question.options.iter().filter(|text| !is_redacted(text)) {
            let note = format!("Answers “{}”.", excerpt(option, 60));
            commands.push(command(Some(option), &note));
        }
    }
    commands.push(command(None, "Gives an answer in your own words."));
    commands
}

fn options(question: &Question) -> Option<String> {
    (!question.options.is_empty())
        .then(|| format!("Options: {}", quote(&question.options.join(" · "))))
}

/// Once its `ask` has timed out or Orca has restarted, a worker is never told of the answer.
pub(super) fn nudge_to_resume(
    cx: &RuleContext<'_>,
    attempt: &AttemptFacts<'_>,
    question: &Question,
    note: &str,
) -> Option<Command> {
    let id = &question.id;
    let sentence = match cx.orca_run_id() {
        Some(_) => format!(
            "Your question has been answered. Get the answer by running your orchestration ask command with --resume {id} in place of --question."
        ),
        None => {
            "Your question has been answered. Read the answer with orchestration check.".to_owned()
        }
    };
    cx.nudge_worker(attempt, &sentence, note)
}

pub(super) fn question_unanswered(cx: &RuleContext<'_>) -> Vec<Finding> {
    let finding = |asked: &QuestionFacts| {
        let question = &asked.question;
        let attempt = asked.attempt.map(|position| &cx.attempts[position]);
        let message = asked.message.map(|position| &*cx.messages[position].row);
        let who = attempt.map_or_else(|| "a worker".to_owned(), |attempt| cx.who(attempt));
        let summary = match quote_prose(&question.text) {
            text if text.is_empty() => {
                format!("{who} waits for an answer to a question whose text is gone")
            }
            text => format!("{who} asks: {text}"),
        };
        let mut finding = match attempt {
            Some(attempt) => cx.about_attempt(attempt, QuestionUnanswered, &question.id, summary),
            None => cx.finding(QuestionUnanswered, &question.id, summary),
        };
        finding.needs_person =
            question.asked_at.is_none() || cx.is_overdue(QuestionUnanswered, question.asked_at);
        if question.sources.contains(&"question_threads.status") {
            finding = finding.row::<ThreadRow>(&question.id, "status pending");
        }
        let sent_instead = attempt.zip(message).is_some_and(|(attempt, asking)| {
            cx.received_by(attempt)
                .any(|later| later.rowid > asking.rowid && later.kind == MessageType::Status)
        });
        let sent_instead = sent_instead
            .then(|| format!("Mail has gone to {who} since, but only a reply answers a question."));
        let reply = |answer: Option<&str>, note: &str| {
            cx.orchestration("reply")
                .with("--id", &question.id)
                .with_or_ask("--body", answer, "answer")
                .in_run(cx)
                .sent_by_coordinator(cx)
                .choosing(true)
                .warning_if(answer.is_none().then_some(FINAL))
                .fix(note)
        };
        let wake = format!(
            "Then wakes {who}, if it does not go on by itself. Once its ask has timed out or Orca \
             has restarted, it is never told of the answer."
        );
        finding
            .began(question.asked_at)
            .message_rows(message)
            .quoting(&question.text)
            .detail_if(options(question))
            .detail_if(sent_instead)
            .command(attempt.and_then(|attempt| cx.read_worker(attempt)))
            .with_commands(answers(question, reply))
            .command(attempt.and_then(|attempt| nudge_to_resume(cx, attempt, question, &wake)))
    };
    blocking(cx, QuestionKind::Question).map(finding).collect()
}

/// The same, seen from the server that hosts the worker.
pub(super) fn hosted_question_unanswered(cx: &RuleContext<'_>) -> Vec<Finding> {
    let rows = &cx.records.rows;
    let open = rows.hosted_questions.iter().filter(|question| {
        cx.hosted_at_work()
            .any(|worker| worker.dispatch_id == question.dispatch_id)
    });
    open.map(|question| {
        let mut queue = rows.hosted_relayed.iter();
        let relayed = queue.find(|item| item.message_id == question.message_id);
        let text = relayed.and_then(|item| item.payload.as_ref()?.body.as_deref());
        let summary = match text {
            Some(text) => format!("A worker hosted here asks: {}", quote_prose(text)),
            None => "A worker hosted here waits for an answer".to_owned(),
        };
        let reply = cx
            .orchestration("reply")
            .on_another_server()
            .with("--id", &question.message_id)
            .ask("--body", "answer")
            .ask("--from", "coordinator")
            .warning(FINAL)
            .fix("Gives your answer. Run it on the server that keeps the Run.");
        let mut finding = cx.finding(QuestionUnanswered, &question.message_id, summary);
        finding.attempt_id = Some(question.dispatch_id.clone());
        finding.needs_person = cx.is_overdue(QuestionUnanswered, question.created_at);
        finding
            .began(question.created_at)
            .quoting(text.unwrap_or_default())
            .row::<HostedQuestionRow>(&question.message_id, "status pending")
            .command(reply)
    })
    .collect()
}

pub(super) fn gate_pending(cx: &RuleContext<'_>) -> Vec<Finding> {
    let finding = |asked: &QuestionFacts| {
        let (gate, task) = (&asked.question, &cx.tasks[asked.task?]);
        let (title, text) = (title(task), quote_prose(&gate.text));
        let summary = format!("{title} waits for a decision: {text}");
        let mut deps = cx.graph.deps[task.position].iter();
        let is_early = deps.any(|dep| !cx.is_completed(dep));
        let ended = cx
            .last_attempt(task)
            .filter(|last| cx.was_ended_by_gate(last));
        let is_done = ended
            .and_then(|attempt| cx.rejected_report(attempt))
            .is_some_and(|report| !report.claims_failure());
        let reopens = "The work has been reported as done since, and resolving the gate would \
                       reopen finished work: it makes the task ready again.";
        let resolve = |choice: Option<&str>, note: &str| {
            cx.orchestration("gate-resolve")
                .with("--id", &gate.id)
                .with_or_ask("--resolution", choice, "answer")
                .sent_by_coordinator_of_run(cx)
                .choosing(true)
                .warning_if(is_done.then_some("It would reopen finished work."))
                .fix(note)
        };
        let list = cx
            .orchestration("gate-list")
            .in_run(cx)
            .with("--status", "pending");
        let finding = cx.about_task(task, GatePending, &gate.id, summary).began(gate.asked_at)
            .quoting(&gate.text)
            .row::<GateRow>(&gate.id, "status pending")
            .detail_if(options(gate))
            .detail("Any answer makes the task ready, even a no.")
            .detail_if(ended.map(|attempt| {
                let who = cx.who(attempt);
                format!("Setting this gate ended the attempt of {who}, so Orca takes no report from it.")
            }))
            .doubted(is_done, reopens)
            .doubted(is_early, "Its dependencies have not all completed, and resolving the gate makes it ready regardless.")
            .command(list.look("Lists the gates that are pending."))
            .with_commands(answers(gate, resolve));
        Some(finding)
    };
    blocking(cx, QuestionKind::Gate)
        .filter_map(finding)
        .collect()
}

pub(super) fn escalation_open(cx: &RuleContext<'_>, attempt: &AttemptFacts<'_>) -> Option<Finding> {
    if !attempt.is_active() {
        return None;
    }
    // Orca's notices of a prompt or a stop have rules of their own, which know when they are over.
    let escalation = cx
        .sent_by(attempt)
        .rfind(|message| message.is_accepted(&MessageType::Escalation))?;
    let is_later = |message: &MessageRow| message.rowid > escalation.rowid;
    let thread = escalation.thread_id.as_ref().unwrap_or(&escalation.id);
    let newest_first = cx.messages.iter().rev().map(|message| &*message.row);
    let later = newest_first.take_while(|message| is_later(message));
    let mut replies = later.filter(|message| message.from_handle != escalation.from_handle);
    let is_answered = cx.received_by(attempt).any(is_later)
        || replies.any(|message| message.thread_id.as_ref() == Some(thread));
    if is_answered || !cx.is_overdue(EscalationOpen, escalation.created_at) {
        return None;
    }
    let heartbeat = cx.last_accepted(attempt, &MessageType::Heartbeat);
    let has_resumed =
        heartbeat.is_some_and(is_later) || attempt.is_working_since(escalation.created_at);
    let (who, subject) = (cx.who(attempt), quote_prose(&escalation.subject));
    let summary = format!("{who} asked for help and has had no reply: {subject}");
    let finding = cx.about_attempt(attempt, EscalationOpen, &escalation.id, summary);
    let finding = finding
        .began(escalation.created_at)
        .message_row(escalation)
        .quoting(escalation.text())
        .detail_if(Some(quote_prose(escalation.text())).filter(|text| !text.is_empty()))
        .doubted(
            has_resumed,
            "It has been at work since, so someone may have answered in its terminal.",
        )
        .command(cx.read_worker(attempt))
        .with_commands(cx.write_to(attempt));
    Some(finding)
}
