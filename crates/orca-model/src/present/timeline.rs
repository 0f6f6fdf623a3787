//! A run against time: a lane per agent, a bar per attempt, a mark per question and answer.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use serde::Serialize;

use super::critical_path::stands_idle;
use super::scale::Scale;
use super::span::{Span, present};
use crate::data::order::Order;
use crate::data::{
    AgentName, AttemptId, AttemptStatus, Observation, Question, QuestionId, QuestionKind, Run,
    RunDetail, TaskId, TaskStatus, Timestamp,
};
use crate::system::text::prose_excerpt;

/// Where a run's time went, from recorded times only. [`Scale::position`] places each of them.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Timeline {
    /// The time axis.
    pub scale: Scale,
    /// The coordinator's lane, then each agent's, then one for attempts that had no agent. A lane
    /// with nothing in it is left out.
    pub lanes: Vec<Lane>,
    /// How many attempts have no bar, because their start was not recorded.
    pub untimed_attempts: usize,
}

/// What one party did.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Lane {
    /// The agent's name, `coordinator` or `no agent`.
    pub label: String,
    /// The agent, if it is an agent's lane.
    pub agent: Option<AgentName>,
    /// How many rows keep its bars apart. It is 1 unless attempts overlap.
    pub rows: usize,
    /// Its attempts, by start.
    pub bars: Vec<Bar>,
    /// Its questions or gates and their answers, by time.
    pub marks: Vec<Mark>,
}

/// One attempt.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Bar {
    /// Its task.
    pub task_id: TaskId,
    /// That task's title.
    pub title: String,
    /// The attempt.
    pub attempt_id: AttemptId,
    /// Its place among the task's attempts, from 1.
    pub number: usize,
    /// Its status.
    pub status: AttemptStatus,
    /// When it was dispatched.
    pub start: Timestamp,
    /// How long it took, or has taken if the span is open. Without one the attempt ended at an
    /// unrecorded time, and only its start may be drawn.
    pub span: Option<Span>,
    /// Its row within the lane, from 0.
    pub row: usize,
}

/// A question or an answer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Mark {
    /// Which it is.
    pub kind: MarkKind,
    /// When it was said.
    pub at: Timestamp,
    /// The question or gate.
    pub question_id: QuestionId,
    /// The task it is about.
    pub task_id: Option<TaskId>,
    /// The start of what was said, as one line.
    pub text: String,
    /// Whether someone is still waiting for the answer.
    pub blocking: bool,
    /// The wait so far, if someone is.
    pub open_wait: Option<Span>,
}

/// What a [`Mark`] stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum MarkKind {
    /// A worker asked.
    Question,
    /// The coordinator set a gate.
    Gate,
    /// Either was answered.
    Answer,
}

impl MarkKind {
    /// The word that every screen uses for the mark.
    pub fn label(self) -> &'static str {
        match self {
            Self::Question => "question",
            Self::Gate => "gate",
            Self::Answer => "answer",
        }
    }
}

impl Bar {
    /// Where to stop drawing it. This is never before its start.
    pub fn end(&self) -> Timestamp {
        self.span
            .map_or(self.start, |span| span.to.at.max(self.start))
    }
}

/// Whose lane it is, in the order that lanes are shown.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum LaneOwner<'a> {
    Coordinator,
    Agent(usize, &'a AgentName),
    Nobody,
}

impl<'a> LaneOwner<'a> {
    fn agent(run: &'a Run, name: Option<&AgentName>) -> Option<Self> {
        run.agent(name?)
            .map(|agent| Self::Agent(agent.number, &agent.name))
    }
}

impl Timeline {
    /// The timeline of a run, with open bars and waits reaching to `now`. A run in which nothing has been
    /// dispatched or asked has none.
    pub fn new(detail: &RunDetail, now: Timestamp) -> Option<Self> {
        let run = &*detail.run;
        let mut lanes = BTreeMap::<LaneOwner<'_>, Lane>::new();
        let mut events = Vec::new();
        let mut untimed_attempts = 0;

        for task in &run.tasks {
            for attempt in &task.attempts {
                let Some(start) = attempt.start() else {
                    untimed_attempts += 1;
                    continue;
                };
                let span = attempt.span(now);
                match span.filter(|span| span.to.at > start.at) {
                    Some(span) => events.extend([(start, 1), (span.to, -1)]),
                    None => events.push((start, 0)),
                }
                let owner =
                    LaneOwner::agent(run, attempt.agent.as_ref()).unwrap_or(LaneOwner::Nobody);
                lanes.entry(owner).or_default().bars.push(Bar {
                    task_id: task.id.clone(),
                    title: task.title.clone(),
                    attempt_id: attempt.id.clone(),
                    number: attempt.number,
                    status: attempt.status.clone(),
                    start: start.at,
                    span,
                    row: 0,
                });
            }
        }

        let mut waits = Vec::new();
        for question in &detail.questions {
            let owner = match question.kind {
                QuestionKind::Gate => LaneOwner::Coordinator,
                QuestionKind::Question => {
                    LaneOwner::agent(run, question.agent.as_ref()).unwrap_or(LaneOwner::Nobody)
                }
            };
            let wait = question.span(now);
            events.extend(wait.map(|wait| (wait.to, 0)));
            waits.extend(wait);
            for (event, mark) in marks(question, wait.filter(|wait| wait.open)) {
                events.push((event, 0));
                lanes.entry(owner).or_default().marks.push(mark);
            }
        }

        // The critical path counts this wait up to now, so the axis must reach that far.
        if stands_idle(run)
            && run
                .tasks
                .iter()
                .any(|task| task.status == TaskStatus::Ready)
        {
            events.push((present(now), 0));
        }

        let lanes = lanes
            .into_iter()
            .map(|(owner, lane)| arrange(owner, lane))
            .collect();
        Some(Self {
            scale: Scale::new(events)?.with_waits(waits),
            lanes,
            untimed_attempts,
        })
    }
}

fn marks(
    question: &Question,
    open_wait: Option<Span>,
) -> impl Iterator<Item = (Observation, Mark)> {
    let opening = match question.kind {
        QuestionKind::Question => MarkKind::Question,
        QuestionKind::Gate => MarkKind::Gate,
    };
    let answer = question.answer.as_deref().unwrap_or_default();
    [
        (opening, question.asked(), &*question.text),
        (MarkKind::Answer, question.answered(), answer),
    ]
    .into_iter()
    .filter_map(move |(kind, event, text)| {
        let mark = Mark {
            kind,
            at: event?.at,
            question_id: question.id.clone(),
            task_id: question.task_id.clone(),
            text: prose_excerpt(text, 120),
            blocking: question.blocking,
            open_wait,
        };
        Some((event?, mark))
    })
}

fn arrange(owner: LaneOwner<'_>, mut lane: Lane) -> Lane {
    (lane.label, lane.agent) = match owner {
        LaneOwner::Coordinator => ("coordinator".to_owned(), None),
        LaneOwner::Agent(_, name) => (name.to_string(), Some(name.clone())),
        LaneOwner::Nobody => ("no agent".to_owned(), None),
    };
    lane.marks.order_by(|mark| mark.at);
    lane.bars.order_by(|bar| bar.start);

    let mut row_ends = BinaryHeap::new();
    for bar in &mut lane.bars {
        bar.row = match row_ends.peek() {
            Some(&Reverse((end, row))) if end <= bar.start => {
                row_ends.pop();
                row
            }
            _ => row_ends.len(),
        };
        row_ends.push(Reverse((bar.end(), bar.row)));
    }
    lane.rows = row_ends.len().max(1);
    lane
}
