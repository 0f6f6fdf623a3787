//! One turn from each kind of row.

use super::mail::party;
use super::{AttemptFacts, MessageFacts, QuestionFacts, RunFacts, TaskFacts, report};
use crate::data::{Heartbeats, MessageType, Party, Priority, Report, Timestamp, Turn, TurnKind};
use crate::orca::records::RelayRow;

fn blank(id: String, kind: TurnKind, at: Option<Timestamp>, sources: &[&'static str]) -> Turn {
    Turn {
        id: id.into(),
        kind,
        message_type: None,
        at,
        from: Party::Coordinator,
        to: Vec::new(),
        task_id: None,
        attempt_id: None,
        subject: None,
        text: String::new(),
        priority: None,
        question_id: None,
        reply_to: None,
        report: None,
        rejection: None,
        unread: false,
        heartbeats: None,
        sources: sources.to_vec(),
        notes: Vec::new(),
    }
}

fn worker(attempt: &AttemptFacts<'_>) -> Option<Party> {
    attempt.agent_name.clone().map(Party::Agent)
}

fn to_worker(attempt: &AttemptFacts<'_>, turn: Turn) -> Turn {
    Turn {
        to: worker(attempt).into_iter().collect(),
        task_id: Some(attempt.row.task_id.clone()),
        attempt_id: Some(attempt.row.id.clone()),
        ..turn
    }
}

/// Orca stores no message when it dispatches: the prompt is the spec, and the time the attempt's.
pub(super) fn dispatch(facts: &RunFacts<'_>, attempt: &AttemptFacts<'_>, number: usize) -> Turn {
    let (task, row) = (facts.task_of(attempt), attempt.row);
    let id = format!("dispatch:{}", row.id);
    let mut turn = to_worker(
        attempt,
        blank(
            id,
            TurnKind::Dispatch,
            row.began_at(),
            &["tasks.spec", row.beginning_column()],
        ),
    );
    turn.from = facts
        .starter_of(attempt)
        .and_then(worker)
        .unwrap_or(Party::Coordinator);
    turn.subject = Some(task.title.clone());
    turn.text.clone_from(&task.row.spec);
    if task.attempts.len() > 1 {
        turn.notes
            .push(format!("attempt {number} of {}", task.attempts.len()));
    }
    // A start that is still under way has no worker yet.
    if attempt.agent.is_none() && !attempt.is_active() {
        turn.notes
            .push("no worker is recorded as having received it".to_owned());
    }
    turn
}

/// A result that no report accounts for, such as one set with `task-update`.
pub(super) fn result(facts: &RunFacts<'_>, task: &TaskFacts<'_>, report: &Report) -> Turn {
    let latest = facts.attempts_at(task).next_back();
    let (at, time_source) = match task.row.completed_at {
        None => (
            latest.and_then(|attempt| attempt.row.completed_at),
            "dispatch_contexts.completed_at",
        ),
        at => (at, "tasks.completed_at"),
    };
    let sources = ["tasks.result", time_source];
    let sources = &sources[..if at.is_some() { 2 } else { 1 }];
    let mut turn = blank(
        format!("result:{}", task.row.id),
        TurnKind::Result,
        at,
        sources,
    );
    turn.task_id = Some(task.row.id.clone());
    turn.attempt_id = latest.map(|attempt| attempt.row.id.clone());
    turn.text.clone_from(&report.summary);
    turn.report = Some(report.clone());
    turn.notes.push(LATEST_COMPLETION.to_owned());
    if let Some(worker) = latest.and_then(worker) {
        (turn.from, turn.to) = (worker, vec![Party::Coordinator]);
        turn.notes
            .push("shown under the last assignee; its author is not recorded".to_owned());
    }
    turn
}

/// Completing a task again replaces its result and its time.
pub(super) const LATEST_COMPLETION: &str = "latest completion";

pub(super) fn gate(asked: &QuestionFacts) -> Turn {
    let question = &asked.question;
    let mut turn = blank(
        question.id.to_string(),
        TurnKind::Gate,
        question.asked_at,
        &question.sources,
    );
    turn.task_id.clone_from(&question.task_id);
    turn.question_id = Some(question.id.clone());
    turn.text.clone_from(&question.text);
    turn
}

/// An answer that has no message of its own.
pub(super) fn stored_answer(asked: &QuestionFacts, source: &'static str) -> Option<Turn> {
    let question = &asked.question;
    Some(Turn {
        to: question
            .agent
            .clone()
            .map(Party::Agent)
            .into_iter()
            .collect(),
        task_id: question.task_id.clone(),
        attempt_id: question.attempt_id.clone(),
        text: question.answer.clone()?,
        question_id: Some(question.id.clone()),
        reply_to: Some(question.id.as_str().into()),
        ..blank(
            format!("answer:{}", question.id),
            TurnKind::Answer,
            question.answered_at,
            &[source],
        )
    })
}

/// Mail to a remote worker is only ever a relay item.
pub(super) fn relayed(facts: &RunFacts<'_>, item: &RelayRow) -> Option<Turn> {
    let mail = item.payload.as_ref().filter(|_| item.kind != "reply")?;
    let turn = blank(
        item.message_id.to_string(),
        TurnKind::Message,
        item.created_at,
        &["federation_relay_items.payload"],
    );
    let mut turn = to_worker(facts.attempt(&item.dispatch_id)?, turn);
    turn.subject.clone_from(&mail.subject);
    turn.text = mail.body.clone().unwrap_or_default();
    turn.notes.extend(
        item.acked_at
            .is_none()
            .then(|| "not yet acknowledged by its server".to_owned()),
    );
    Some(turn)
}

fn envelope(facts: &RunFacts<'_>, message: &MessageFacts, turn: Turn) -> Turn {
    let inferred = message
        .is_inferred
        .then(|| "task inferred from who had it at the time".to_owned());
    Turn {
        message_type: Some(message.row.kind.clone()),
        from: message.sender(facts),
        to: vec![party(facts, &message.row.to_handle)],
        task_id: message.task.map(|task| facts.tasks[task].row.id.clone()),
        attempt_id: message
            .attempt
            .map(|attempt| facts.attempts[attempt].row.id.clone()),
        notes: inferred.into_iter().collect(),
        ..turn
    }
}

/// All the heartbeats of one attempt, of which there is at least one.
pub(super) fn heartbeats(facts: &RunFacts<'_>, beats: &[&MessageFacts]) -> Option<Turn> {
    let (first, last) = (beats.first()?, beats.last()?);
    let turn = blank(
        format!("beats:{}", first.row.name()),
        TurnKind::Heartbeats,
        first.row.created_at,
        &["messages.type", "messages.payload"],
    );
    let heartbeats = Heartbeats {
        count: beats.iter().map(|beat| beat.row.count()).sum(),
        rejected: beats
            .iter()
            .filter(|beat| beat.row.rejection().is_some())
            .count(),
        last_at: last.row.created_at,
        phase: last.row.payload.phase(),
    };
    let mut text = crate::system::text::count(heartbeats.count, "heartbeat");
    if heartbeats.rejected > 0 {
        text += &format!(", {} rejected", heartbeats.rejected);
    }
    if let Some(phase) = &heartbeats.phase {
        text += &format!("; last phase: {}", crate::system::text::excerpt(phase, 80));
    }
    Some(Turn {
        text,
        heartbeats: Some(heartbeats),
        ..envelope(facts, first, turn)
    })
}

pub(super) fn message(facts: &RunFacts<'_>, message: &MessageFacts) -> Turn {
    let row = &*message.row;
    let kind = match row.kind {
        _ if row.rejection().is_some() => TurnKind::Rejected,
        MessageType::WorkerDone => TurnKind::Report,
        MessageType::Escalation => TurnKind::Escalation,
        _ => TurnKind::Message,
    };
    let has_body = !row.text().trim().is_empty();
    let source = if has_body {
        "messages.body"
    } else {
        "messages.subject"
    };
    let mut turn = envelope(
        facts,
        message,
        blank(row.name(), kind, row.created_at, &[source]),
    );
    turn.subject = Some(row.heading().to_owned()).filter(|subject| has_body && !subject.is_empty());
    turn.text = if has_body { row.text() } else { row.heading() }.to_owned();
    turn.priority = row
        .priority
        .clone()
        .filter(|priority| *priority != Priority::Normal);
    turn.rejection = row.rejection().cloned();
    if row.kind == MessageType::WorkerDone {
        turn.report = Some(Report {
            summary: turn.text.clone(),
            ..report::of_message(row)
        });
    }
    if turn.report.is_some() || turn.rejection.is_some() {
        turn.sources.push("messages.payload");
    }
    if row.is_orcas_notice() {
        turn.notes
            .push("written by Orca in the worker's name".to_owned());
    }
    let recipient = row.to_handle.attempt().and_then(|id| facts.attempt(id));
    turn.unread = message.is_unseen;
    if turn.unread && recipient.is_some_and(|attempt| !attempt.is_active()) {
        turn.notes.push("never read".to_owned());
    }
    turn
}
