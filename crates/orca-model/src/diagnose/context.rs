//! What every rule about a run is given: its facts, and what several rules need to know of them.

use std::cell::{Cell, OnceCell, RefCell};
use std::ops::Deref;
use std::time::Duration;

use foldhash::{HashMap, HashSet};

use crate::data::time::Timestamp;
use crate::data::{FindingKind, Question, TaskId, TaskStatus};
use crate::diagnose::Options;
use crate::diagnose::Setting;
use crate::reconstruct::{AttemptFacts, RunFacts, TaskFacts, label};
use crate::system::text::excerpt;

/// How much of a title, and of anything else that an agent wrote, a sentence quotes.
const TITLE_LENGTH: usize = 60;
const QUOTE_LENGTH: usize = 240;

/// How many waiting tasks one finding lists.
const MOST_WAITING: usize = 1000;

/// Once a run's findings have listed this many between them, each further one lists only a few.
/// Otherwise the output would grow as findings times tasks.
const MOST_WAITING_IN_A_RUN: usize = 20_000;
const FEW_WAITING: usize = 10;

pub(super) struct RuleContext<'a> {
    facts: &'a RunFacts<'a>,
    pub(super) setting: &'a Setting<'a>,
    pub(super) options: &'a Options,
    pub(super) label: String,
    pub(super) project: Option<String>,
    /// When Orca last started and found terminals gone, as it does after a reboot.
    pub(super) terminals_lost_at: Option<Timestamp>,
    pub(super) coordinator_is_gone: OnceCell<bool>,
    /// The attempts that wait for an answer, and those with a sub-worker that is still going.
    asking: HashSet<usize>,
    delegating: HashSet<usize>,
    groups: HashSet<&'a TaskId>,
    /// What waits behind each set of pending tasks. Many findings can hold up the same ones.
    waiting: RefCell<HashMap<Vec<usize>, Waiting>>,
    listed_as_waiting: Cell<usize>,
}

/// The tasks that wait on something.
#[derive(Clone, Default)]
pub(super) struct Waiting {
    pub(super) listed: Vec<TaskId>,
    pub(super) count: usize,
}

impl<'a> Deref for RuleContext<'a> {
    type Target = RunFacts<'a>;

    fn deref(&self) -> &RunFacts<'a> {
        self.facts
    }
}

impl<'a> RuleContext<'a> {
    pub(super) fn new(facts: &'a RunFacts<'a>, setting: &'a Setting<'a>) -> Self {
        let blocking = facts
            .questions
            .iter()
            .filter(|asked| asked.question.blocking);
        let active = facts.attempts.iter().filter(|attempt| attempt.is_active());
        let starters = active.filter_map(|attempt| facts.starter_of(attempt));
        let (rows, tasks) = (&facts.records.rows, facts.tasks.iter());
        let parents = tasks.filter_map(|task| task.row.parent_id.as_ref());
        Self {
            facts,
            setting,
            options: setting.options,
            label: label(facts.records),
            project: facts.project(),
            terminals_lost_at: rows
                .terminals_lost_at()
                .max(facts.relations.terminals_lost_at),
            coordinator_is_gone: OnceCell::new(),
            asking: blocking.filter_map(|asked| asked.attempt).collect(),
            delegating: starters.map(|starter| starter.position).collect(),
            groups: parents.collect(),
            waiting: RefCell::default(),
            listed_as_waiting: Cell::new(0),
        }
    }

    /// Whether a rule's threshold has passed. A time that was not recorded proves nothing.
    pub(super) fn is_overdue(&self, rule: FindingKind, since: Option<Timestamp>) -> bool {
        self.setting.is_overdue(rule, since)
    }

    pub(super) fn has_passed(&self, duration: Duration, since: Option<Timestamp>) -> bool {
        self.setting.has_passed(duration, since)
    }

    pub(super) fn is_dormant(&self, is_blocked: bool) -> bool {
        let limits = self.options.quiet_limits();
        self.setting
            .has_reached(self.records.times.dormant_from(limits, is_blocked))
    }

    pub(super) fn is_open(&self) -> bool {
        self.tasks.iter().any(|task| !task.row.status.is_finished())
    }

    pub(super) fn tasks_that_are(&self, status: TaskStatus) -> Vec<&TaskFacts<'a>> {
        Vec::from_iter(self.tasks.iter().filter(|task| task.row.status == status))
    }

    pub(super) fn is_completed(&self, task: &TaskId) -> bool {
        self.status_of(task) == Some(&TaskStatus::Completed)
    }

    pub(super) fn last_attempt(&self, task: &TaskFacts<'_>) -> Option<&AttemptFacts<'a>> {
        self.attempts_at(task).next_back()
    }

    pub(super) fn active_attempts(&self) -> impl Iterator<Item = &AttemptFacts<'a>> + Clone {
        self.attempts.iter().filter(|attempt| attempt.is_active())
    }

    /// What an attempt's worker has asked, oldest first.
    pub(super) fn questions_of(
        &self,
        attempt: &AttemptFacts<'_>,
    ) -> impl Iterator<Item = &Question> {
        let own = self
            .questions
            .iter()
            .filter(|asked| asked.attempt == Some(attempt.position));
        own.map(|asked| &asked.question)
    }

    pub(super) fn has_active_attempt(&self) -> bool {
        self.attempts.iter().any(AttemptFacts::is_active)
    }

    /// Whether an attempt's worker can still be waiting for an answer.
    pub(super) fn is_asking(&self, attempt: &AttemptFacts<'_>) -> bool {
        self.asking.contains(&attempt.position)
    }

    /// Whether a worker that this one started is still going.
    pub(super) fn has_active_sub_workers(&self, attempt: &AttemptFacts<'_>) -> bool {
        self.delegating.contains(&attempt.position)
    }

    /// Whether other tasks name this one as their parent.
    pub(super) fn is_group(&self, task: &TaskFacts<'_>) -> bool {
        self.groups.contains(&task.row.id)
    }

    /// Those of these tasks that are pending, and the pending tasks that wait on those.
    pub(super) fn waiting_from(&self, tasks: &[usize]) -> Waiting {
        let is_pending = |task: usize| self.tasks[task].row.status == TaskStatus::Pending;
        let direct = tasks.iter().copied().filter(|&task| is_pending(task));
        let mut known = self.waiting.borrow_mut();
        let waiting = known.entry(direct.collect()).or_insert_with_key(|direct| {
            let further = self.graph.downstream(direct, is_pending);
            self.waiting_among(direct.iter().chain(&further).map(|&task| &self.tasks[task]))
        });
        if self.listed_as_waiting.get() >= MOST_WAITING_IN_A_RUN {
            waiting.listed.truncate(FEW_WAITING);
            waiting.listed.shrink_to_fit();
        }
        self.listed_as_waiting
            .update(|sum| sum + waiting.listed.len());
        waiting.clone()
    }

    pub(super) fn waiting_among<'t>(
        &self,
        mut tasks: impl Iterator<Item = &'t TaskFacts<'t>>,
    ) -> Waiting {
        let listed = tasks.by_ref().take(MOST_WAITING);
        let listed: Vec<_> = listed.map(|task| task.row.id.clone()).collect();
        let count = listed.len() + tasks.count();
        Waiting { listed, count }
    }

    /// An attempt's agent by name, for use inside a sentence.
    pub(super) fn who(&self, attempt: &AttemptFacts<'_>) -> String {
        attempt
            .agent_name
            .as_ref()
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

/// As [`quote`], for what someone said or wrote.
pub(super) fn quote_prose(markdown: &str) -> String {
    crate::system::text::prose_excerpt(markdown, QUOTE_LENGTH)
}

pub(super) fn quote(text: &str) -> String {
    excerpt(text, QUOTE_LENGTH)
}
