//! Durations that say which two times they lie between.

use chrono::TimeDelta;
use serde::Serialize;

use crate::data::time::format_duration;
use crate::data::{Attempt, Observation, Question, QuestionKind, Task, Timestamp};

/// The time between two recorded moments or, while it is open, between one and now.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[non_exhaustive]
pub struct Span {
    /// Where it starts.
    pub from: Observation,
    /// Where it ends. The source of an open span's end is `now`.
    pub to: Observation,
    /// Whether it is still growing.
    pub open: bool,
    /// Its length. It is never negative, even if the clock was set back in between.
    pub seconds: i64,
}

const NOW: &str = "now";

impl Span {
    pub(super) fn between(from: Observation, to: Observation) -> Self {
        // Orca records most times in whole seconds. Dropping the fractions of the others first
        // makes adjoining spans add up exactly.
        let seconds = (to.at.timestamp() - from.at.timestamp()).max(0);
        Self {
            from,
            to,
            open: to.is_present(),
            seconds,
        }
    }

    /// Its length.
    pub fn duration(&self) -> TimeDelta {
        TimeDelta::seconds(self.seconds)
    }

    /// Its length in words, with `so far` after it while it is open.
    pub fn label(&self) -> String {
        let length = format_duration(self.duration());
        if self.open {
            format!("{length} so far")
        } else {
            length
        }
    }

    /// Its length for a table, with `+` after it while it is open.
    pub fn short_label(&self) -> String {
        let growing = if self.open { "+" } else { "" };
        format_duration(self.duration()) + growing
    }

    /// The two columns that it spans, such as `tasks.created_at → now`.
    pub fn caption(&self) -> String {
        format!("{} → {}", self.from.source, self.to.source)
    }
}

/// The end of an open span.
pub(super) fn present(now: Timestamp) -> Observation {
    Observation {
        at: now,
        source: NOW,
    }
}

impl Observation {
    pub(super) fn is_present(&self) -> bool {
        self.source == NOW
    }
}

impl Attempt {
    /// From its dispatch to its end, or to `now` while it is active. An attempt that ended at an
    /// unrecorded time has none.
    pub fn span(&self, now: Timestamp) -> Option<Span> {
        Some(Span::between(self.start()?, self.end(now)?))
    }

    pub(super) fn start(&self) -> Option<Observation> {
        Observation::of(self.dispatched_at, self.beginning_column)
    }

    pub(super) fn end(&self, now: Timestamp) -> Option<Observation> {
        if self.status.is_active() {
            let exported = Observation::of(self.known_until, "the export");
            return Some(exported.unwrap_or(present(now)));
        }
        Observation::of(self.ended_at, "dispatch_contexts.completed_at")
    }
}

impl Task {
    /// From its first dispatch to its completion or else to the end of its latest attempt, which
    /// is `now` while that is active.
    pub fn span(&self, now: Timestamp) -> Option<Span> {
        let start = self.attempts.iter().find_map(Attempt::start)?;
        Some(Span::between(start, self.end(now)?))
    }

    /// When it finished, if it has and that was recorded.
    pub fn finished_at(&self) -> Option<Timestamp> {
        let ended_at = || self.attempt()?.ended_at;
        self.completed_at
            .or_else(ended_at)
            .filter(|_| self.status.is_finished())
    }

    pub(super) fn end(&self, now: Timestamp) -> Option<Observation> {
        let of_attempt = self.attempt().and_then(|attempt| attempt.end(now));
        if !self.status.is_finished() {
            return of_attempt;
        }
        Observation::of(self.completed_at, "tasks.completed_at")
            .or(of_attempt.filter(|end| !end.is_present()))
    }
}

impl Question {
    pub(super) fn asked(&self) -> Option<Observation> {
        let source = match self.kind {
            QuestionKind::Question => "messages.created_at (the question)",
            QuestionKind::Gate => "decision_gates.created_at",
        };
        Observation::of(self.asked_at, source)
    }

    pub(super) fn answered(&self) -> Option<Observation> {
        let source = match self.kind {
            QuestionKind::Question => "messages.created_at (the answer)",
            QuestionKind::Gate => "decision_gates.resolved_at",
        };
        Observation::of(self.answered_at, source)
    }

    /// How long someone waited on it. An ask that timed out leaves no trace, and so has no span.
    pub(super) fn span(&self, now: Timestamp) -> Option<Span> {
        let source = match self.kind {
            QuestionKind::Question => "question_threads.closed_at",
            QuestionKind::Gate => "decision_gates.resolved_at",
        };
        let ended = self.answered().or(Observation::of(self.closed_at, source));
        Some(Span::between(
            self.asked()?,
            ended.or(self.blocking.then(|| present(now)))?,
        ))
    }
}
