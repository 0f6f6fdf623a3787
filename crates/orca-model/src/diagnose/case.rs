//! What every rule is given: a run's story, the thresholds, and a clock that remembers deadlines.

use std::cell::Cell;
use std::ops::Deref;
use std::time::Duration;

use crate::reconstruct::{Asked, AttemptFacts, Story, TaskFacts};
use crate::{FindingKind, Options, TaskId, TaskStatus, Timestamp, excerpt, time};

/// How much of a title, and of anything else that an agent wrote, a sentence quotes.
const TITLE_LENGTH: usize = 60;
const QUOTE_LENGTH: usize = 240;

pub(super) struct Case<'a> {
    story: &'a Story<'a>,
    pub(super) options: &'a Options,
    now: Timestamp,
    next_deadline: Cell<Option<Timestamp>>,
}

impl<'a> Deref for Case<'a> {
    type Target = Story<'a>;

    fn deref(&self) -> &Story<'a> {
        self.story
    }
}

impl<'a> Case<'a> {
    pub(super) fn new(story: &'a Story<'a>, options: &'a Options, now: Timestamp) -> Self {
        Self {
            story,
            options,
            now,
            next_deadline: Cell::new(None),
        }
    }

    /// Whether a rule's threshold has passed. A time that was not recorded proves nothing.
    pub(super) fn is_overdue(&self, rule: FindingKind, since: Option<Timestamp>) -> bool {
        self.has_passed(self.options.threshold_of(rule), since)
    }

    pub(super) fn has_passed(&self, duration: Duration, since: Option<Timestamp>) -> bool {
        let Some(deadline) = since.and_then(|since| time::after(since, duration)) else {
            return false;
        };
        if deadline > self.now {
            let earliest = self
                .next_deadline
                .get()
                .map_or(deadline, |next| next.min(deadline));
            self.next_deadline.set(Some(earliest));
        }
        deadline <= self.now
    }

    pub(super) fn expires_at(&self) -> Option<Timestamp> {
        self.next_deadline.get()
    }

    pub(super) fn is_open(&self) -> bool {
        self.tasks.iter().any(|task| !task.row.status.is_finished())
    }

    pub(super) fn has_active_attempt(&self) -> bool {
        self.attempts.iter().any(AttemptFacts::is_active)
    }

    /// The question that an attempt's worker can still be waiting on.
    pub(super) fn open_question(&self, attempt: &AttemptFacts<'_>) -> Option<&Asked> {
        let mut blocking = self
            .questions
            .iter()
            .filter(|asked| asked.question.blocking);
        blocking.find(|asked| asked.attempt == Some(attempt.position))
    }

    /// Whether a worker that this one started is still going.
    pub(super) fn has_active_sub_workers(&self, attempt: &AttemptFacts<'_>) -> bool {
        let mut active = self.attempts.iter().filter(|other| other.is_active());
        active.any(|other| {
            self.starter_of(other)
                .is_some_and(|starter| starter.position == attempt.position)
        })
    }

    /// The pending tasks that cannot start until these have completed.
    pub(super) fn waiting_on(&self, tasks: &[usize]) -> Vec<TaskId> {
        let waiting = self.graph.downstream(tasks, |task| {
            self.tasks[task].row.status == TaskStatus::Pending
        });
        waiting
            .into_iter()
            .map(|task| self.tasks[task].row.id.clone())
            .collect()
    }

    /// An attempt's agent by name, for use inside a sentence.
    pub(super) fn who(&self, attempt: &AttemptFacts<'_>) -> String {
        attempt
            .agent_name()
            .map_or_else(|| "the worker".to_owned(), |name| name.to_string())
    }

    /// The title of an attempt's task, in quotes.
    pub(super) fn what(&self, attempt: &AttemptFacts<'_>) -> String {
        title(self.task_of(attempt))
    }
}

pub(super) fn title(task: &TaskFacts<'_>) -> String {
    format!("“{}”", excerpt(&task.title, TITLE_LENGTH))
}

pub(super) fn quote(text: &str) -> String {
    excerpt(text, QUOTE_LENGTH)
}
