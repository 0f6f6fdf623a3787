//! A turn of a conversation: the parts that a screen shows, and when a pipe has to print it again.

use foldhash::HashMap;

use super::label::Label;
use crate::data::{Heartbeats, Party, Question, RunDetail, Task, Tone, Turn, TurnId, TurnKind};
use crate::system::text::{count, dotted, excerpt, prose_excerpt};

/// The longest phase in a line of heartbeats, in characters.
const LONGEST_PHASE: usize = 200;
const LONGEST_SUBJECT: usize = 500;

/// What to show of a turn, beside its time and its parties. The fields are in reading order.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TurnView<'a> {
    /// What it is, such as `question` or `rejected report`.
    pub kind: Label,
    /// What else its heading says: `high priority`, `unread`.
    pub marks: Vec<Label>,
    /// The task that it is about.
    pub task: Option<&'a Task>,
    /// For heartbeats, the one line that stands in place of all that follows.
    pub heartbeats: Option<String>,
    /// That Orca rejected it, and why.
    pub rejection: Option<Label>,
    /// Its subject, unless that only repeats the title of its task.
    pub subject: Option<String>,
    /// What a report says of the work. A rejected one only claims it.
    pub outcome: Option<Label>,
    /// What was said, usually Markdown. For a report this is its summary, which its
    /// [fields](super::report_fields) follow.
    pub text: &'a str,
    /// The question that it asks, whose options and state end it.
    pub question: Option<&'a Question>,
}

impl<'a> TurnView<'a> {
    /// Presents a turn of this run.
    pub fn new(detail: &'a RunDetail, turn: &'a Turn) -> Self {
        let task = turn.task_id.as_ref().and_then(|id| detail.run.task(id));
        let asked = turn
            .question_id
            .as_ref()
            .filter(|_| turn.kind != TurnKind::Answer);
        let question = asked.and_then(|id| detail.question(id));
        let tone = match turn.kind {
            TurnKind::Rejected => Tone::Bad,
            TurnKind::Escalation => Tone::Warning,
            _ if question.is_some_and(|question| question.blocking) => Tone::Warning,
            _ => Tone::Neutral,
        };
        let marks = [
            turn.priority
                .as_ref()
                .map(|priority| Label::new(format!("{priority} priority"), Tone::Neutral)),
            turn.unread.then(|| Label::new("unread", Tone::Warning)),
        ];
        let report = turn.report.as_ref();
        let outcome = report.and_then(|report| report.outcome.as_ref());
        Self {
            kind: Label::new(turn.label().to_owned(), tone),
            marks: marks.into_iter().flatten().collect(),
            task,
            heartbeats: turn.heartbeats.as_ref().map(heartbeats),
            rejection: turn.rejection.as_ref().map(|rejection| {
                let (reason, code) = (&rejection.reason, &rejection.code);
                let text = format!("Orca rejected this, so it changed nothing. {reason} ({code})");
                Label::new(text, Tone::Bad)
            }),
            subject: turn
                .subject
                .as_deref()
                .map(|subject| prose_excerpt(subject, LONGEST_SUBJECT))
                .filter(|subject| task.is_none_or(|task| task.title != *subject)),
            outcome: outcome.map(|outcome| match turn.rejection {
                Some(_) => Label::new(format!("claimed: {outcome}"), Tone::Muted),
                None => outcome.into(),
            }),
            text: report.map_or(&turn.text, |report| &report.summary),
            question,
        }
    }
}

fn heartbeats(beats: &Heartbeats) -> String {
    dotted([
        Some(count(beats.count, "heartbeat")),
        (beats.rejected > 0).then(|| format!("{} rejected", beats.rejected)),
        beats
            .phase
            .as_ref()
            .map(|phase| excerpt(phase, LONGEST_PHASE)),
    ])
}

/// Remembers what has been printed of a conversation, to say what has to be printed next.
#[derive(Clone, Debug, Default)]
pub struct TurnLog {
    printed: HashMap<TurnId, Printed>,
}

/// Why a turn has to be printed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TurnUpdate {
    /// It has not been printed.
    New,
    /// Its text has changed, Orca has rejected it, or its heartbeats have moved to another phase.
    Rewritten,
    /// Only its parties or its notes have changed, as when a dispatch gets its worker.
    Readdressed,
}

#[derive(Clone, Debug)]
struct Printed {
    content: (TurnKind, String, bool),
    envelope: (Party, Vec<Party>, Vec<String>),
}

impl TurnLog {
    /// Notes a turn as printed, and says why it has to be, if it does.
    pub fn update(&mut self, turn: &Turn) -> Option<TurnUpdate> {
        // One more heartbeat is not worth a line, nor is the count of attempts going up.
        let (text, is_rejected) = match &turn.heartbeats {
            Some(beats) => (
                beats.phase.as_deref().unwrap_or_default(),
                beats.rejected > 0,
            ),
            None => (turn.text.as_str(), turn.rejection.is_some()),
        };
        let notes = turn
            .notes
            .iter()
            .filter(|note| !note.starts_with("attempt "));
        let now = Printed {
            content: (turn.kind, text.to_owned(), is_rejected),
            envelope: (turn.from.clone(), turn.to.clone(), notes.cloned().collect()),
        };
        let update = match self.printed.get(&turn.id) {
            None => TurnUpdate::New,
            Some(before) if before.content != now.content => TurnUpdate::Rewritten,
            Some(before) if before.envelope != now.envelope => TurnUpdate::Readdressed,
            Some(_) => return None,
        };
        self.printed.insert(turn.id.clone(), now);
        Some(update)
    }
}
