//! The conversation: turns from every source, merged and put in order.

use chrono::TimeDelta;
use foldhash::{HashMap, HashSet};

use super::mail::party;
use super::{MessageFacts, QuestionFacts, RunFacts, StoredResult, turns};
use crate::data::order::Order;
use crate::data::{MessageType, QuestionKind, Timestamp, Turn, TurnKind};
use crate::orca::records::MessageRow;

/// How far apart the copies of one broadcast can be written.
const BROADCAST_SPREAD: TimeDelta = TimeDelta::seconds(5);

/// Where a turn stands. Times tie within a second, so then the order of messages decides, and what
/// is not a message comes after them in the order of [`TieOrder`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct TurnPosition {
    second: i64,
    message: usize,
    step: TieOrder,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum TieOrder {
    Gate,
    Answer,
    Result,
    Dispatch,
    Message,
    /// The result of an attempt that was dispatched in the same second.
    QuickResult,
}

impl TurnPosition {
    fn new(at: Option<Timestamp>, step: TieOrder) -> Self {
        Self {
            second: at.map_or(i64::MAX, |at| at.timestamp()),
            message: usize::MAX,
            step,
        }
    }
}

/// The positions of each thread's first turn and of its replies.
pub(super) fn threads(turns: &[Turn]) -> Vec<(usize, Vec<usize>)> {
    let mut threads: Vec<(usize, Vec<usize>)> = Vec::new();
    let mut thread_of = HashMap::<_, usize>::default();
    for (position, turn) in turns.iter().enumerate() {
        let joined = turn
            .reply_to
            .as_ref()
            .and_then(|id| thread_of.get(id).copied());
        thread_of.insert(&turn.id, joined.unwrap_or(threads.len()));
        match joined {
            Some(thread) => threads[thread].1.push(position),
            None => threads.push((position, Vec::new())),
        }
    }
    threads
}

/// `results` is indexed by the position of a task.
pub(super) fn turns(facts: &RunFacts<'_>, results: &[Option<StoredResult>]) -> Vec<Turn> {
    let places = places_of_messages(facts);
    let mut placed = from_messages(facts, results, &places);
    for (task, recorded) in facts.tasks.iter().zip(results) {
        let mut dispatched = None;
        for (attempt, number) in facts.attempts_at(task).zip(1..) {
            let mut place = TurnPosition::new(attempt.row.began_at(), TieOrder::Dispatch);
            // It goes before its worker's first word, even if its own time cannot be read.
            if let Some(first) = attempt.messages.first().map(|&first| places[first]) {
                place = place.min(TurnPosition {
                    step: TieOrder::Dispatch,
                    ..first
                });
            }
            dispatched = Some(place.second);
            placed.push((place, turns::dispatch(facts, attempt, number)));
        }
        if let Some(recorded) = recorded
            .as_ref()
            .filter(|recorded| recorded.message.is_none())
        {
            let turn = turns::result(facts, task, &recorded.report);
            let is_quick = turn.at.map(|at| at.timestamp()) == dispatched;
            placed.push((
                TurnPosition::new(
                    turn.at,
                    if is_quick {
                        TieOrder::QuickResult
                    } else {
                        TieOrder::Result
                    },
                ),
                turn,
            ));
        }
    }
    for asked in facts
        .questions
        .iter()
        .filter(|asked| asked.answer_message.is_none())
    {
        let source = match asked.question.kind {
            QuestionKind::Gate => {
                placed.push((
                    TurnPosition::new(asked.question.asked_at, TieOrder::Gate),
                    turns::gate(asked),
                ));
                "decision_gates.resolution"
            }
            QuestionKind::Question => "question_threads.answer_body",
        };
        let answer = turns::stored_answer(asked, source);
        placed.extend(answer.map(|turn| {
            (
                TurnPosition::new(turn.at.or(asked.question.asked_at), TieOrder::Answer),
                turn,
            )
        }));
    }
    let relayed = facts
        .records
        .rows
        .relayed
        .iter()
        .filter_map(|item| turns::relayed(facts, item));
    placed.extend(relayed.map(|turn| (TurnPosition::new(turn.at, TieOrder::Message), turn)));
    placed.order_by(|(place, _)| *place);
    placed.into_iter().map(|(_, turn)| turn).collect()
}

/// A message whose time cannot be read stays after the one before it.
fn places_of_messages(facts: &RunFacts<'_>) -> Vec<TurnPosition> {
    let mut second = facts
        .records
        .times
        .first
        .map_or(0, |first| first.timestamp());
    facts
        .messages
        .iter()
        .enumerate()
        .map(|(message, mail)| {
            second = mail.row.created_at.map_or(second, |at| at.timestamp());
            TurnPosition {
                second,
                message,
                step: TieOrder::Message,
            }
        })
        .collect()
}

fn from_messages(
    facts: &RunFacts<'_>,
    results: &[Option<StoredResult>],
    places: &[TurnPosition],
) -> Vec<(TurnPosition, Turn)> {
    let mut questions: HashMap<usize, &QuestionFacts> = HashMap::default();
    for asked in &facts.questions {
        questions.extend(
            [asked.message, asked.answer_message]
                .into_iter()
                .flatten()
                .map(|position| (position, asked)),
        );
    }
    let made_results: HashSet<usize> = results
        .iter()
        .flatten()
        .filter_map(|result| result.message)
        .collect();

    let mut placed: Vec<(TurnPosition, Turn)> =
        Vec::with_capacity(facts.messages.len() + facts.attempts.len());
    let mut heartbeats = HashMap::<_, (TurnPosition, Vec<&MessageFacts>)>::default();
    let mut previous: Option<&MessageRow> = None;
    for ((position, message), &place) in facts.messages.iter().enumerate().zip(places) {
        let (row, asked) = (&*message.row, questions.get(&position));
        if row.kind == MessageType::Heartbeat {
            let attempt = message.attempt.ok_or(
                row.payload
                    .attempt_id
                    .as_deref()
                    .unwrap_or(&row.from_handle),
            );
            heartbeats
                .entry(attempt)
                .or_insert((place, Vec::new()))
                .1
                .push(message);
            continue;
        }
        if asked.is_some_and(|asked| asked.question.kind == QuestionKind::Gate) {
            continue;
        }
        let is_copy = previous
            .replace(row)
            .is_some_and(|previous| row.is_copy_of(previous));
        if let Some((_, turn)) = placed.last_mut().filter(|_| is_copy && asked.is_none()) {
            widen_to_broadcast(facts, turn, row);
            turn.unread |= message.is_unseen;
            continue;
        }
        let mut turn = turns::message(facts, message);
        turn.reply_to = message
            .reply_to
            .map(|first| facts.messages[first].row.name().into());
        if let Some(asked) = asked {
            join_question(&mut turn, asked, position);
        } else if made_results.contains(&position) {
            turn.sources.extend(["tasks.result", "tasks.completed_at"]);
            turn.notes.push(turns::LATEST_COMPLETION.to_owned());
        } else if turn.kind == TurnKind::Report
            && message
                .attempt
                .is_some_and(|attempt| facts.attempts[attempt].is_active())
        {
            turn.notes
                .push("Orca did not end the attempt on this report".to_owned());
        }
        placed.push((place, turn));
    }
    let beats = heartbeats.into_values();
    placed.extend(
        beats.filter_map(|(place, beats)| Some((place, turns::heartbeats(facts, &beats)?))),
    );
    placed
}

fn join_question(turn: &mut Turn, asked: &QuestionFacts, message: usize) {
    let question = &asked.question;
    turn.question_id = Some(question.id.clone());
    turn.subject
        .take_if(|subject| matches!(subject.as_str(), "Question" | "Re: Question"));
    if asked.message == Some(message) {
        turn.kind = TurnKind::Question;
        turn.text.clone_from(&question.text);
        // Whoever answered it has seen it.
        turn.unread &= question.answer.is_none();
        if asked.was_given_up {
            turn.notes
                .push("Orca told the worker to decide alone".to_owned());
        }
        turn.sources.clone_from(&question.sources);
    } else {
        turn.kind = TurnKind::Answer;
        turn.sources.push("messages.thread_id");
    }
}

fn widen_to_broadcast(facts: &RunFacts<'_>, turn: &mut Turn, copy: &MessageRow) {
    if turn.kind != TurnKind::Broadcast {
        turn.kind = TurnKind::Broadcast;
        turn.sources.push("messages.thread_id");
        turn.notes.clear();
        // The first copy's recipient says nothing of what the whole is about.
        if copy.payload.task_id.is_none() {
            (turn.task_id, turn.attempt_id) = (None, None);
        }
    }
    let recipient = party(facts, &copy.to_handle);
    if !turn.to.contains(&recipient) {
        turn.to.push(recipient);
    }
}

impl MessageRow {
    /// Orca stores a broadcast as one row for each recipient, all on one thread.
    pub(crate) fn is_copy_of(&self, previous: &Self) -> bool {
        let times = self.created_at.zip(previous.created_at);
        self.thread_id.is_some()
            && (
                &self.thread_id,
                &self.from_handle,
                &self.subject,
                &self.body,
            ) == (
                &previous.thread_id,
                &previous.from_handle,
                &previous.subject,
                &previous.body,
            )
            && self.to_handle != previous.to_handle
            && times.is_none_or(|(own, previous)| own - previous <= BROADCAST_SPREAD)
    }
}
