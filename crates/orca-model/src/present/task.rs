//! A task's screen: where it stands, what came of it, and each attempt.

use super::agent::work_fields;
use super::block::{Fields, section, under};
use super::session::{participation_fields, session_link};
use super::{Block, Field, Label, Link, TaskTableRow, Text, Tone, Within, findings, spend};
use crate::data::{
    Attempt, AttemptId, Observation, Outcome, Question, QuestionKind, Report, Run, RunDetail,
    Snapshot, Task, TaskId, TaskStatus, Timestamp, WorkerState,
};
use crate::system::text::{count, dotted};

/// The parts of a task's screen.
#[derive(Clone, Copy, Debug)]
pub struct TaskScreen<'a> {
    /// The snapshot that has its run.
    pub snapshot: &'a Snapshot,
    /// Its run.
    pub run: &'a Run,
    /// The task.
    pub task: &'a Task,
    /// The time that its ages are judged from.
    pub now: Timestamp,
}

impl<'a> TaskScreen<'a> {
    /// Presents a task of a run that is judged from `now`.
    pub fn new(snapshot: &'a Snapshot, run: &'a Run, task: &'a Task, now: Timestamp) -> Self {
        Self {
            snapshot,
            run,
            task,
            now,
        }
    }

    /// Every part, in order.
    pub fn all(self, detail: &'a RunDetail) -> Vec<Block<'a>> {
        let attempts = self
            .task
            .attempts
            .iter()
            .rev()
            .flat_map(|attempt| self.attempt(attempt));
        [
            self.findings(),
            self.facts(),
            self.result(detail),
            self.questions(detail),
            attempts.collect(),
            self.spec(detail),
        ]
        .concat()
    }

    /// What is wrong with it.
    pub fn findings(self) -> Vec<Block<'a>> {
        findings(
            self.snapshot,
            self.run.findings_of(&self.task.id),
            Within::Subject(self.now),
        )
    }

    /// Where it stands, and how it stands to other tasks.
    pub fn facts(self) -> Vec<Block<'a>> {
        let Self { run, task, now, .. } = self;
        let tries = dotted([
            (task.retries() > 0).then(|| count(task.attempts.len(), "attempt")),
            (task.failures() > 0).then(|| count(task.failures(), "failure")),
        ]);
        let status = [Label::from(&task.status).into(), Text::muted(tries)];
        let fields = Fields::default()
            .add("Status", Text::dotted(status))
            .add("Why", task.why.as_deref())
            .add(
                "Used",
                task.usage().as_ref().and_then(spend).map(Text::words),
            )
            .and(Fields(self.relations()))
            .add("Time", task.span(now).map(Text::span))
            .moment("Created", task.created_at, now)
            .moment("Finished", task.finished_at(), now)
            .add("Run", Text::run(&run.summary.label, &run.summary.id))
            .add("Task", Text::name(task.id.as_str()));
        Vec::from_iter(fields.block())
    }

    /// What it depends on and what depends on it, and then its [`lineage`](Self::lineage).
    pub fn relations(self) -> Vec<Field> {
        let related = |ids: &'a [TaskId]| ids.iter().map(move |id| self.related(id));
        let fields = Fields::default()
            .list("Depends on", related(&self.task.deps))
            .list("Needed by", related(&self.task.dependants));
        fields.and(Fields(self.lineage())).0
    }

    /// What groups or started it, and what it groups, started or coordinates.
    pub fn lineage(self) -> Vec<Field> {
        let Self { run, task, .. } = self;
        let id = Some(&task.id);
        let children = run
            .tasks
            .iter()
            .filter(|other| other.parent_id.as_ref() == id || other.started_by.as_ref() == id);
        let nested = self.snapshot.runs.iter().filter(|nested| {
            nested
                .parent
                .as_ref()
                .is_some_and(|parent| parent.task_id == task.id && parent.run_id == task.run_id)
        });
        let related = |id| self.related(id);
        let fields = Fields::default()
            .add("Part of", task.parent_id.as_ref().map(related))
            .add("Started by", task.started_by.as_ref().map(related))
            .list("Children", children.map(|child| related(&child.id)))
            .list(
                "Coordinates",
                nested.map(|run| Text::run(&run.label, &run.id)),
            );
        fields.0
    }

    fn related(self, id: &TaskId) -> Text {
        let recent = self.snapshot.recent.iter().map(AsRef::as_ref);
        let mut runs = [self.run].into_iter().chain(recent);
        let machine = &self.run.summary.machine;
        match runs.find_map(|run| run.task(id).filter(|_| run.summary.machine == *machine)) {
            Some(task) => Text::dotted([Label::from(&task.status).into(), Text::task(task)]),
            None => Text::dotted([Text::name(id.as_str()), absent_task(self.task, id).into()]),
        }
    }

    /// What it was asked to do.
    pub fn spec(self, detail: &'a RunDetail) -> Vec<Block<'a>> {
        let spec = detail.text(&self.task.id).map(|text| text.spec.as_str());
        section(
            "Spec",
            spec.filter(|spec| !spec.trim().is_empty())
                .map(Block::Prose),
        )
    }

    /// What came of it.
    pub fn result(self, detail: &'a RunDetail) -> Vec<Block<'a>> {
        let result = TaskResult::of(detail, self.task);
        result
            .map(|result| section(result.heading, report(result.report, result.outcome)))
            .unwrap_or_default()
    }

    /// What was asked about it, and answered.
    pub fn questions(self, detail: &'a RunDetail) -> Vec<Block<'a>> {
        let own = detail
            .questions
            .iter()
            .filter(|question| question.task_id.as_ref() == Some(&self.task.id));
        section("Questions", own.flat_map(|asked| question(asked, self.now)))
    }

    /// One attempt, under its heading.
    pub fn attempt(self, attempt: &'a Attempt) -> Vec<Block<'a>> {
        let heading = format!("Attempt {} of {}", attempt.number, self.task.attempts.len());
        let heading = Text::dotted([Text::words(heading), Label::from(&attempt.status).into()]);
        under(heading, Fields(self.attempt_fields(attempt)).block())
    }

    /// What the latest attempt's agent is doing, and has used.
    pub fn agent_fields(self, attempt: &'a Attempt) -> Vec<Field> {
        let name = attempt.agent.as_ref().map(|name| {
            Text::name(name.as_str()).linked(Link::Agent(self.run.summary.id.clone(), name.clone()))
        });
        // An attempt that reuses a terminal asks for neither a kind nor a model.
        let agent = attempt.agent.as_ref().and_then(|name| self.run.agent(name));
        let kind = attempt.agent_kind.as_ref().or_else(|| agent?.kind.as_ref());
        let failure = Text::from(attempt.failure.as_deref()).toned(Tone::Bad);
        let seen = |seen: Observation| Text::ago(seen.at, self.now).then(Text::source(seen.source));
        let machine = self.run.summary.machine.as_deref();
        let fields = Fields::default()
            .add("Failure", failure)
            .add("Agent", Text::dotted([name, kind.map(Text::name)]))
            .and(participation_fields(&attempt.participation, true, self.now))
            .add("Phase", attempt.phase.as_deref())
            .add("Last seen", attempt.last_seen.map(seen))
            .add("Session", session_link(&attempt.participation, machine));
        fields.0
    }

    /// All that is known of one attempt, apart from its number and status.
    pub fn attempt_fields(self, attempt: &'a Attempt) -> Vec<Field> {
        let other = |id: &Option<AttemptId>, name: fn(&Task, &Attempt) -> Text| {
            let id = id.as_ref()?;
            Some(
                self.find_attempt(attempt, id)
                    .map_or(Text::name(id.as_str()), |(task, found)| name(task, found)),
            )
        };
        let worktree = attempt
            .worktree
            .as_ref()
            .map(|worktree| worktree.path.as_deref().unwrap_or(&worktree.name));
        let retried = other(&attempt.retry_of, |_, earlier| {
            Text::words(format!("attempt {}", earlier.number))
        });
        let task_of = |id| other(id, |task, _| Text::task(task));
        let fields = Fields(self.agent_fields(attempt))
            .and(work_fields(&attempt.participation.work(), worktree))
            .name("Requested model", attempt.requested_model.as_ref())
            .add("Worker", worker(attempt))
            .add("Process", process(attempt))
            .name("Host", attempt.host.as_ref().map(ToString::to_string))
            .name("Worktree", worktree)
            .name("Base branch", attempt.base_branch.as_ref())
            .moment("Dispatched", attempt.dispatched_at, self.now)
            .moment("Ended", attempt.ended_at, self.now)
            .add("Duration", attempt.span(self.now).map(Text::span))
            .add("Retry of", retried)
            .add("Follows", task_of(&attempt.follow_up_of))
            .add("Started by", task_of(&attempt.started_by))
            .name("Terminal", attempt.handle.as_deref())
            .add("Id", Text::name(attempt.id.as_str()));
        fields.0
    }

    /// Looks backwards from `from`, because an attempt nearly always refers to one just before it.
    fn find_attempt(self, from: &Attempt, id: &AttemptId) -> Option<(&'a Task, &'a Attempt)> {
        let Self { run, task, .. } = self;
        let (before, after) = run
            .tasks
            .split_at_checked(run.positions.get(&task.id).copied().unwrap_or(0))?;
        let earlier = task
            .attempts
            .iter()
            .take(from.number)
            .rev()
            .map(|attempt| (task, attempt));
        let others = before
            .iter()
            .rev()
            .chain(after)
            .flat_map(|task| task.attempts.iter().map(move |attempt| (task, attempt)));
        earlier.chain(others).find(|(_, attempt)| attempt.id == *id)
    }
}

fn worker(attempt: &Attempt) -> Option<String> {
    let state = match attempt.worker_state.as_ref()? {
        WorkerState::StartUnknown => "start not confirmed",
        WorkerState::StopUnknown => "stop not confirmed",
        state => state.as_str(),
    };
    // These stages only repeat the state.
    let stage = attempt
        .stage
        .as_ref()
        .filter(|stage| !stage.ends_with("_outcome_unknown"));
    let stage = stage.map(|stage| format!("stage {}", stage.replace('_', " ")));
    Some(dotted([Some(state), stage.as_deref()]))
}

fn process(attempt: &Attempt) -> Option<&str> {
    Some(match attempt.termination_reason.as_deref()? {
        "signaled" => "killed by a signal",
        "operator_close" => "its terminal was closed",
        "unknown" => "ended for an unknown reason",
        other => other,
    })
}

/// A report's summary, and then its outcome and what it names.
pub fn report(report: &Report, outcome: Option<Label>) -> Vec<Block<'_>> {
    let fields = Fields::default()
        .add("Outcome", outcome)
        .and(Fields(report_fields(report)));
    [Block::Prose(&report.summary)]
        .into_iter()
        .chain(fields.block())
        .collect()
}

/// What a report names, apart from its outcome and its summary.
pub fn report_fields(report: &Report) -> Vec<Field> {
    let link = |url: &String| Text::name(url).linked(Link::Url(url.clone()));
    let fields = Fields::default()
        .list("Files", report.files.iter().map(Text::name))
        .name("Full report", report.report_path.as_ref())
        .list("Branches", report.branches.iter().map(Text::name))
        .list("Links", report.links.iter().map(link));
    fields.0
}

/// Who asked what, with its options and its answer.
pub(super) fn question(question: &Question, now: Timestamp) -> Vec<Block<'_>> {
    let what = match (question.kind, &question.agent) {
        (QuestionKind::Gate, _) => "Gate".to_owned(),
        (_, Some(agent)) => format!("{agent} asked"),
        (_, None) => "Asked".to_owned(),
    };
    let age = question.asked_at.map(|at| Text::ago(at, now));
    let heading = Text::dotted([
        Text::joined(" ", [Some(Text::words(what)), age]),
        Label::from(question).into(),
        Text::name(question.id.as_str()).dim(),
    ]);
    let options = question.options.iter().map(Text::quote);
    let fields = Fields::default()
        .add("Options", Text::joined(" | ", options))
        .add("Answer", question.answer.as_deref());
    [Block::Line(heading), Block::Prose(&question.text)]
        .into_iter()
        .chain(fields.block())
        .collect()
}

/// What a task's result says, and whether it still stands.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TaskResult<'a> {
    /// `Result`, or `Earlier result` if the task has moved on since.
    pub heading: &'static str,
    /// What the agent said of its work. That of an earlier result is muted.
    pub outcome: Option<Label>,
    /// Its summary, and what it [names](super::report_fields).
    pub report: &'a Report,
    /// The result as Orca stores it, if that is not just the summary.
    pub stored: Option<&'a str>,
}

impl<'a> TaskResult<'a> {
    pub(crate) fn stands(&self) -> bool {
        self.heading == "Result"
    }

    /// The result of a task of this run, if it has one.
    pub fn of(detail: &'a RunDetail, task: &Task) -> Option<Self> {
        let text = detail.text(&task.id)?;
        let report = text.report.as_ref()?;
        // Orca keeps the result when a task is reopened, and when it then ends without a report.
        let stands = match (&task.status, &report.outcome) {
            (TaskStatus::Failed, Some(Outcome::Succeeded))
            | (TaskStatus::Completed, Some(Outcome::Failed)) => false,
            (status, _) => status.is_finished(),
        };
        Some(Self {
            heading: if stands { "Result" } else { "Earlier result" },
            outcome: report.outcome.as_ref().map(|outcome| {
                if stands {
                    outcome.into()
                } else {
                    Label::new(format!("{outcome} at the time"), Tone::Muted)
                }
            }),
            report,
            stored: text
                .result
                .as_deref()
                .filter(|stored| *stored != report.summary),
        })
    }
}

/// Why a task that `task` names is not in its run.
pub fn absent_task(task: &Task, named: &TaskId) -> Label {
    if task.missing_deps.contains(named) {
        Label::new("no such task", Tone::Bad)
    } else {
        Label::new("not in this run", Tone::Muted)
    }
}

impl TaskTableRow<'_> {
    /// `attempt 1 of 3 failed`, if the row shows an attempt that is not the task's latest.
    pub fn attempt_note(&self) -> Option<Label> {
        let number = self
            .attempt_number
            .filter(|number| *number < self.attempt_count)?;
        let Label { text, tone } = self.attempt_status?.into();
        let note = format!("attempt {number} of {} {text}", self.attempt_count);
        Some(Label::new(note, tone))
    }
}
