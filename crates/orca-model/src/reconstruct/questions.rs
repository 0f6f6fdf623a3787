//! Old asks, question threads and gates, as one type.

use foldhash::HashMap;

use super::{MessageFacts, RunFacts, TaskFacts};
use crate::data::order::Order;
use crate::data::{GateStatus, MessageType, Question, QuestionKind, QuestionState, ThreadStatus};
use crate::orca::records::{Feature, GateRow, MessageRow, ThreadRow};

/// A question, with the positions of what it was made from.
pub(crate) struct QuestionFacts {
    pub(crate) question: Question,
    pub(crate) task: Option<usize>,
    pub(crate) attempt: Option<usize>,
    pub(crate) message: Option<usize>,
    pub(super) answer_message: Option<usize>,
    /// Whether Orca has told the worker to go on without an answer.
    pub(super) was_given_up: bool,
}

/// Oldest first.
pub(super) fn gather(facts: &RunFacts<'_>) -> Vec<QuestionFacts> {
    let rows = &facts.records.rows;
    let mut threads: HashMap<&str, &ThreadRow> = rows
        .question_threads
        .iter()
        .map(|thread| (thread.message_id.as_str(), &**thread))
        .collect();
    let mut replies: HashMap<usize, Vec<usize>> = HashMap::default();
    for (position, message) in facts.messages_except_heartbeats() {
        if let Some(first) = message
            .reply_to
            .filter(|&first| is_answer(message, &facts.messages[first]))
        {
            replies.entry(first).or_default().push(position);
        }
    }

    let gates = facts
        .tasks
        .iter()
        .flat_map(|task| task.gates.iter().map(move |gate| from_gate(gate, task)));
    let mut all: Vec<QuestionFacts> = gates.collect();
    let gate_count = all.len();
    for (position, message) in facts
        .messages_except_heartbeats()
        .filter(|(_, message)| message.row.is_question())
    {
        // The old scheduler made a gate from such a message, and the gate then holds the answer.
        let same_gate = |gate: &&mut QuestionFacts| {
            gate.message.is_none()
                && gate.task == message.task
                && gate.question.text == text_of(&message.row)
        };
        let is_old = message.row.kind == MessageType::DecisionGate && !message.is_inferred;
        if let Some(gate) = all[..gate_count]
            .iter_mut()
            .filter(|_| is_old)
            .find(same_gate)
        {
            gate.message = Some(position);
            gate.question.sources.push("messages.payload");
            continue;
        }
        let thread = threads.remove(message.row.id.as_str());
        let replies = replies.get(&position).map_or(&[][..], Vec::as_slice);
        all.push(from_mail(facts, Some(position), thread, replies));
    }
    let without_message = rows
        .question_threads
        .iter()
        .filter(|thread| threads.contains_key(thread.message_id.as_str()));
    all.extend(without_message.map(|thread| from_mail(facts, None, Some(thread), &[])));
    all.order_by(|asked| asked.question.asked_at);
    all
}

fn is_answer(message: &MessageFacts, first: &MessageFacts) -> bool {
    let is_reply = !matches!(
        message.row.kind,
        MessageType::Heartbeat | MessageType::WorkerDone
    ) && !message.row.kind.is_question();
    first.row.is_question() && is_reply && message.row.from_handle != first.row.from_handle
}

/// A question that is sent by hand may have nothing but a subject.
fn text_of(message: &MessageRow) -> &str {
    let body = Some(message.text()).filter(|body| !body.trim().is_empty());
    message
        .details()
        .question
        .as_deref()
        .or(body)
        .unwrap_or(&message.subject)
}

fn from_gate(gate: &GateRow, task: &TaskFacts<'_>) -> QuestionFacts {
    let state = match gate.status {
        GateStatus::Timeout => QuestionState::Closed,
        GateStatus::Resolved => QuestionState::Answered,
        GateStatus::Other(_) if gate.resolution.is_some() => QuestionState::Answered,
        GateStatus::Pending | GateStatus::Other(_) => QuestionState::Open,
    };
    let question = Question {
        id: gate.id.clone(),
        kind: QuestionKind::Gate,
        state,
        blocking: gate.status == GateStatus::Pending && !task.row.status.is_finished(),
        text: gate.question.clone(),
        options: gate.options.clone().unwrap_or_default(),
        answer: gate.resolution.clone(),
        task_id: Some(gate.task_id.clone()),
        attempt_id: None,
        agent: None,
        asked_at: gate.created_at,
        answered_at: gate
            .resolved_at
            .filter(|_| state == QuestionState::Answered),
        closed_at: gate.resolved_at.filter(|_| state == QuestionState::Closed),
        sources: vec!["decision_gates.question", "decision_gates.status"],
    };
    QuestionFacts {
        question,
        task: Some(task.position),
        attempt: None,
        message: None,
        answer_message: None,
        was_given_up: false,
    }
}

/// At least one of `message` and `thread` is given.
fn from_mail(
    facts: &RunFacts<'_>,
    message: Option<usize>,
    thread: Option<&ThreadRow>,
    replies: &[usize],
) -> QuestionFacts {
    let asking = message.map(|position| &facts.messages[position]);
    let row = asking.map(|message| &*message.row);
    let by_thread = thread.and_then(|thread| facts.attempt(thread.dispatch_id.as_deref()?));
    let attempt = by_thread.or_else(|| Some(&facts.attempts[asking?.attempt?]));
    let task = attempt.map(|attempt| attempt.task).or_else(|| asking?.task);

    // Where Orca keeps a question's state, other mail on its thread does not answer it.
    let recorded = thread.filter(|thread| !thread.paired || thread.status == ThreadStatus::Pending);
    let answer_message = replies.iter().copied().find(|&reply| {
        recorded.is_none_or(|thread| {
            thread.answer_message_id.as_ref() == Some(&facts.messages[reply].row.id)
        })
    });
    let reply = answer_message.map(|position| &*facts.messages[position].row);
    let status = thread.map(|thread| &thread.status);
    let state = match status {
        Some(ThreadStatus::Pending) => QuestionState::Open,
        Some(ThreadStatus::Answered) => QuestionState::Answered,
        _ if reply.is_some() => QuestionState::Answered,
        Some(ThreadStatus::Closed) => QuestionState::Closed,
        _ => QuestionState::Open,
    };
    let is_active = attempt.is_some_and(|attempt| attempt.is_active());
    let was_given_up =
        state == QuestionState::Open && thread.is_some_and(|thread| thread.told.is_some());
    let can_be_waiting = match status {
        _ if was_given_up => false,
        // A newer Orca lets a worker ask after it has finished, and closes the leftovers itself.
        Some(ThreadStatus::Pending) => is_active || facts.records_presence(),
        Some(_) => false,
        None => is_active && facts.has(Feature::Replies) && facts.has(Feature::Messages),
    };
    let state_source = match thread {
        Some(thread) if thread.paired => "remote_owned_questions.ended",
        Some(_) => "question_threads.status",
        None => "messages.thread_id",
    };
    let id = row
        .map(MessageRow::name)
        .or_else(|| Some(thread?.message_id.to_string()));
    let question = Question {
        id: id.unwrap_or_default().into(),
        kind: QuestionKind::Question,
        state,
        blocking: state == QuestionState::Open && can_be_waiting,
        text: row.map(text_of).unwrap_or_default().to_owned(),
        options: row
            .map(|row| row.details().options.clone())
            .unwrap_or_default(),
        answer: reply
            .map(|reply| reply.text().to_owned())
            .or_else(|| thread?.answer_body.clone()),
        task_id: task.map(|task| facts.tasks[task].row.id.clone()),
        attempt_id: attempt.map(|attempt| attempt.row.id.clone()),
        agent: attempt.and_then(|attempt| attempt.agent_name.clone()),
        asked_at: row
            .and_then(|row| row.created_at)
            .or_else(|| thread?.created_at),
        answered_at: reply
            .and_then(|reply| reply.created_at)
            .or_else(|| thread?.answered_at),
        closed_at: thread
            .and_then(|thread| thread.closed_at)
            .filter(|_| state == QuestionState::Closed),
        sources: row
            .map(|_| "messages.body")
            .into_iter()
            .chain([state_source])
            .collect(),
    };
    QuestionFacts {
        question,
        task,
        attempt: attempt.map(|attempt| attempt.position),
        message,
        answer_message,
        was_given_up,
    }
}
