//! The chain of tasks that decided when a run ended, and what each was doing meanwhile.

use foldhash::{HashMap, HashMapExt, HashSet};
use serde::Serialize;

use super::span::{Span, present};
use crate::data::order::Order;
use crate::data::{
    AgentName, Attempt, Observation, Question, QuestionKind, Run, RunDetail, Task, TaskId,
    TaskStatus, Timestamp,
};

/// The task that ended last or is still going, the dependency that it waited for longest, and so
/// on back. Its steps adjoin, so their segments add up to its span.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct CriticalPath {
    /// From the creation of its first task to the end of its last.
    pub span: Span,
    /// The seconds in each phase, in the order to show them. [`Phase::NotYetCreated`] and
    /// [`Phase::Unrecorded`] are left out if there are none, except in JSON.
    #[serde(serialize_with = "as_map")]
    pub seconds: Vec<(Phase, i64)>,
    /// Its tasks, first to last. Each depends on the one before it.
    pub steps: Vec<Step>,
}

fn as_map<S: serde::Serializer>(seconds: &[(Phase, i64)], out: S) -> Result<S::Ok, S::Error> {
    let listed = |phase| seconds.iter().copied().find(|entry| entry.0 == phase);
    out.collect_map(Phase::ALL.map(|phase| listed(phase).unwrap_or((phase, 0))))
}

/// One task on the [`CriticalPath`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Step {
    /// The task.
    pub task_id: TaskId,
    /// Its title.
    pub title: String,
    /// The agent of its latest attempt.
    pub agent: Option<AgentName>,
    /// From the end of the step before it, or its own creation if it is the first, to its end.
    pub span: Span,
    /// That span in parts, in order.
    pub segments: Vec<Segment>,
}

/// A part of a [`Step`] that was spent in one way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Segment {
    /// How it was spent.
    pub phase: Phase,
    /// Between which two times.
    pub span: Span,
}

/// How time on the critical path was spent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Phase {
    /// An agent had the task.
    Working,
    /// A question or gate was open.
    WaitingForAnswer,
    /// Nothing held the task, and nobody had it.
    WaitingForDispatch,
    /// The records cannot say: the end of an attempt, a gate or a dependency is missing, or the
    /// task was finished by hand.
    Unrecorded,
    /// What the task depends on had ended, and the task did not exist yet.
    NotYetCreated,
}

impl Phase {
    /// Every phase.
    const ALL: [Self; 5] = [
        Self::Working,
        Self::WaitingForAnswer,
        Self::WaitingForDispatch,
        Self::NotYetCreated,
        Self::Unrecorded,
    ];

    /// Where several apply at once, the first of these counts. Where none does, the task waits to
    /// be dispatched.
    const PRECEDENCE: [Self; 4] = [
        Self::NotYetCreated,
        Self::WaitingForAnswer,
        Self::Working,
        Self::Unrecorded,
    ];

    /// The words that every screen uses for the phase.
    pub fn label(self) -> &'static str {
        match self {
            Self::Working => "working",
            Self::WaitingForAnswer => "waiting for an answer",
            Self::WaitingForDispatch => "waiting to be dispatched",
            Self::NotYetCreated => "before the task existed",
            Self::Unrecorded => "not recorded",
        }
    }
}

/// A task whose time is known at both ends.
struct Timed<'a> {
    task: &'a Task,
    waits: Vec<Span>,
    /// The gates that held it for a time that was not recorded.
    untimed_gates: Vec<&'a Question>,
    /// Its own first recorded time.
    start: Observation,
    end: Observation,
}

impl CriticalPath {
    /// The critical path of a run, up to `now` if it is still going. A run in which no task has
    /// started has none.
    pub fn new(detail: &RunDetail, now: Timestamp) -> Option<Self> {
        let timed = timed_tasks(detail, now);
        let ids: HashSet<_> = timed.iter().map(|timed| &timed.task.id).collect();
        let mut steps: Vec<Step> = Vec::new();
        for link in longest_wait(&timed) {
            let from = steps.last().map_or(link.start, |before| before.span.to);
            let span = Span::between(from, link.end);
            let are_deps_timed = link.task.deps.iter().all(|id| ids.contains(id));
            steps.push(Step {
                task_id: link.task.id.clone(),
                title: link.task.title.clone(),
                agent: link.task.agent.clone(),
                span,
                segments: segments(&covers(link, span, are_deps_timed, now), span),
            });
        }
        let spent = |phase| {
            let segments = steps.iter().flat_map(|step| &step.segments);
            let own = segments.filter(|segment| segment.phase == phase);
            (phase, own.map(|segment| segment.span.seconds).sum())
        };
        let mut seconds = Phase::ALL.map(spent).to_vec();
        seconds.retain(|&(phase, seconds)| {
            seconds > 0 || !matches!(phase, Phase::NotYetCreated | Phase::Unrecorded)
        });
        let span = Span::between(steps.first()?.span.from, steps.last()?.span.to);
        Some(Self {
            span,
            seconds,
            steps,
        })
    }

    /// The tasks that are on it.
    pub fn task_ids(&self) -> impl Iterator<Item = &TaskId> {
        self.steps.iter().map(|step| &step.task_id)
    }
}

/// Orders times as [`Span`] measures them.
fn second(event: Observation) -> i64 {
    event.at.timestamp()
}

/// The tasks that have an end, which may be `now`, ordered by it.
fn timed_tasks(detail: &RunDetail, now: Timestamp) -> Vec<Timed<'_>> {
    let mut questions = HashMap::<_, Vec<&Question>>::default();
    for question in &detail.questions {
        questions
            .entry(question.task_id.as_ref())
            .or_default()
            .push(question);
    }
    let stands_idle = stands_idle(&detail.run);
    let timed = detail.run.tasks.iter().filter_map(|task| {
        let questions = questions.get(&Some(&task.id)).into_iter().flatten();
        let waits: Vec<_> = questions
            .clone()
            .filter_map(|question| wait_on(question, task, now))
            .collect();
        let untimed_gates = questions
            .copied()
            .filter(|question| question.kind == QuestionKind::Gate && question.span(now).is_none())
            .collect();
        // A gate ends the attempt that it holds up, but the task's time goes on.
        let held = waits
            .iter()
            .find(|wait| wait.open && !task.status.is_finished());
        let idle = (stands_idle && task.status == TaskStatus::Ready).then(|| present(now));
        let end = held.map(|wait| wait.to).or(idle).or(task.end(now))?;
        let start = Observation::of(task.created_at, "tasks.created_at")
            .or(task.attempts.iter().find_map(|attempt| attempt.start()))?;
        (second(start) <= second(end)).then_some(Timed {
            task,
            waits,
            untimed_gates,
            start,
            end,
        })
    });
    let mut timed: Vec<_> = timed.collect();
    timed.order_by(|timed| second(timed.end));
    timed
}

/// Whether work has begun, none is in hand, and somebody may yet dispatch what is ready.
pub(super) fn stands_idle(run: &Run) -> bool {
    let mut attempts = run.tasks.iter().flat_map(|task| &task.attempts).peekable();
    !run.summary.dormant
        && attempts.peek().is_some()
        && attempts.all(|attempt| !attempt.status.is_active())
}

/// How long a task waited on a question. A worker's wait cannot outlast its attempt.
fn wait_on(question: &Question, task: &Task, now: Timestamp) -> Option<Span> {
    let wait = question.span(now)?;
    let asker = task
        .attempts
        .iter()
        .find(|attempt| Some(&attempt.id) == question.attempt_id.as_ref());
    match asker.and_then(|attempt| attempt.end(now)) {
        Some(end) if question.kind == QuestionKind::Question && end.at < wait.to.at => {
            Some(Span::between(wait.from, end))
        }
        _ => Some(wait),
    }
}

/// The chain behind the task that ended last. Of several that are still going, it is the one that
/// reaches back furthest.
fn longest_wait<'a>(timed: &'a [Timed<'a>]) -> Vec<&'a Timed<'a>> {
    // A task is linked only to one before it in `timed`, so even cyclic dependencies give a chain.
    let mut positions = HashMap::with_capacity(timed.len());
    let mut previous: Vec<Option<usize>> = Vec::with_capacity(timed.len());
    let mut origins: Vec<i64> = Vec::with_capacity(timed.len());
    for (position, link) in timed.iter().enumerate() {
        let task = link.task;
        // A dependency that ended after the task's latest dispatch did not hold it up.
        let dispatched = task.attempt().and_then(|attempt| attempt.start());
        let released = second(dispatched.unwrap_or(link.end));
        let dependency = task
            .deps
            .iter()
            .filter_map(|id| positions.get(id).copied())
            .filter(|&dep: &usize| !timed[dep].end.is_present())
            .filter(|&dep| second(timed[dep].end) <= released)
            .max();
        origins.push(dependency.map_or(second(link.start), |dep| origins[dep]));
        previous.push(dependency);
        positions.insert(&task.id, position);
    }
    let last =
        (0..timed.len()).max_by_key(|&position| (second(timed[position].end), -origins[position]));
    let mut chain: Vec<_> = std::iter::successors(last, |&position| previous[position])
        .map(|position| &timed[position])
        .collect();
    chain.reverse();
    chain
}

/// The stretches of a step about which something is known. They may overlap, and reach beyond it.
fn covers(
    timed: &Timed<'_>,
    step: Span,
    are_deps_timed: bool,
    now: Timestamp,
) -> Vec<(Phase, Span)> {
    let Timed { task, waits, .. } = timed;
    let mut covers: Vec<_> = waits
        .iter()
        .map(|&wait| (Phase::WaitingForAnswer, wait))
        .collect();
    let starts = Vec::from_iter(task.attempts.iter().map(Attempt::start));
    let next_dispatch = |after: Observation| {
        let mut later = starts
            .iter()
            .flatten()
            .filter(|start| second(**start) > second(after));
        later.next().copied().unwrap_or(step.to)
    };

    let before_start = match task.created_at {
        Some(_) => Phase::NotYetCreated,
        None => Phase::Unrecorded,
    };
    covers.push((before_start, Span::between(step.from, timed.start)));
    // A dependency in another run, or with no recorded end, may have held it until its dispatch.
    if !are_deps_timed {
        let dispatched = starts.iter().flatten().next().unwrap_or(&step.to);
        covers.push((Phase::Unrecorded, Span::between(step.from, *dispatched)));
    }
    // Such a gate was answered at some time before the next dispatch.
    for gate in &timed.untimed_gates {
        let from = gate.asked().unwrap_or(step.from);
        let to = gate.answered().unwrap_or_else(|| next_dispatch(from));
        covers.push((Phase::Unrecorded, Span::between(from, to)));
    }
    // Nothing says what happened after the last attempt, if the task went on to finish without one.
    let mut known_until = step.from;
    for (index, attempt) in task.attempts.iter().enumerate() {
        if let Some(span) = attempt.span(now) {
            covers.push((Phase::Working, span));
            known_until = span.to;
        } else {
            let from = attempt.start().unwrap_or(known_until);
            let next = starts.get(index + 1).copied().flatten();
            covers.push((
                Phase::Unrecorded,
                Span::between(from, next.unwrap_or(step.to)),
            ));
        }
    }
    if task.status.is_finished() {
        covers.push((Phase::Unrecorded, Span::between(known_until, step.to)));
    }
    covers
}

/// Cuts a step wherever one of the covers starts or ends.
fn segments(covers: &[(Phase, Span)], step: Span) -> Vec<Segment> {
    let mut cuts: Vec<_> = covers
        .iter()
        .filter(|(_, span)| span.seconds > 0)
        .flat_map(|&(phase, span)| [(span.from, phase, 1), (span.to, phase, -1)])
        .filter(|&(cut, ..)| second(cut) < second(step.to))
        .collect();
    cuts.order_by(|&(cut, ..)| second(cut));
    cuts.push((step.to, Phase::Unrecorded, 0));

    let mut segments: Vec<Segment> = Vec::new();
    let mut in_force = HashMap::<Phase, i64>::default();
    let mut from = step.from;
    for (cut, changed, change) in cuts {
        if second(cut) > second(from) {
            let phase = Phase::PRECEDENCE
                .into_iter()
                .find(|phase| in_force.get(phase).is_some_and(|covers| *covers > 0))
                .unwrap_or(Phase::WaitingForDispatch);
            let continued = segments.pop_if(|last| last.phase == phase);
            let start = continued.map_or(from, |segment| segment.span.from);
            segments.push(Segment {
                phase,
                span: Span::between(start, cut),
            });
            from = cut;
        } else if change > 0 && second(cut) == second(from) {
            // Of several events in one second, the one that starts a phase is the one to name.
            from = cut;
        }
        *in_force.entry(changed).or_default() += change;
    }
    segments
}
