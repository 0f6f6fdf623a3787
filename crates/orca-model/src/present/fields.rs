//! Lists of named values: which there are, what they are called and in what order they come.

use std::borrow::Cow;

use super::agent::agent_fields;
use super::field::{Field, Value};
use super::label::Tone;
use crate::data::{Attempt, Report, Run, Task};
use crate::id::AttemptId;
use crate::text::dotted;
use crate::time::Timestamp;
use crate::vocabulary::WorkerState;

/// What is known of one attempt at `task`, apart from its number and status, which head it.
pub fn attempt_fields<'a>(
    run: &'a Run,
    task: &'a Task,
    attempt: &'a Attempt,
    now: Timestamp,
) -> Vec<Field<'a>> {
    let find = |id: &Option<AttemptId>| find_attempt(run, task, attempt, id.as_ref()?);
    let retried = find(&attempt.retry_of).map(|(_, it)| format!("attempt {}", it.number));
    let task_of = |id: &'a Option<AttemptId>| match find(id) {
        Some((task, _)) => Some(Value::Task(task)),
        None => text(id.as_deref()),
    };
    let worktree = (attempt.worktree.as_ref()).map(|it| it.path.as_ref().unwrap_or(&it.name));
    let failure = field("Failure", text(attempt.failure.as_ref())).map(|field| Field {
        tone: Tone::Bad,
        ..field
    });
    let others = [
        field("Agent", attempt.agent.as_ref().map(Value::Agent)),
        field("Kind", text(attempt.agent_kind.as_ref())),
        field("Requested model", text(attempt.requested_model.as_ref())),
        field("Worker", text(worker(attempt))),
        field("Process", text(process(attempt))),
        field("Phase", text(attempt.phase.as_ref())),
        field("Last seen", attempt.last_seen.map(Value::Seen)),
        field("Host", text(attempt.host.as_ref().map(ToString::to_string))),
        field("Worktree", text(worktree)),
        field("Base branch", text(attempt.base_branch.as_ref())),
        field("Dispatched", attempt.dispatched_at.map(Value::Time)),
        field("Ended", attempt.ended_at.map(Value::Time)),
        field("Duration", attempt.span(now).map(Value::Span)),
        field(
            "Retry of",
            text(retried).or(text(attempt.retry_of.as_deref())),
        ),
        field("Follows", task_of(&attempt.follow_up_of)),
        field("Started by", task_of(&attempt.started_by)),
        field("Terminal", text(attempt.handle.as_deref())),
        field("Id", text(Some(attempt.id.as_str()))),
    ];
    failure
        .into_iter()
        .chain(agent_fields(
            attempt.activity.as_ref(),
            attempt.no_activity_reason.as_deref(),
            attempt.usage.as_ref(),
        ))
        .chain(others.into_iter().flatten())
        .collect()
}

/// What a report names, apart from its outcome and its summary.
pub fn report_fields(report: &Report) -> Vec<Field<'_>> {
    let listed = |items| Some(items).filter(|items: &&[String]| !items.is_empty());
    let fields = [
        field("Files", listed(&report.files).map(Value::List)),
        field("Full report", text(report.report_path.as_ref())),
        field("Branches", listed(&report.branches).map(Value::List)),
        field("Links", listed(&report.links).map(Value::Links)),
    ];
    fields.into_iter().flatten().collect()
}

fn field<'a>(name: &'static str, value: Option<Value<'a>>) -> Option<Field<'a>> {
    Some(Field {
        name,
        value: value?,
        tone: Tone::Neutral,
    })
}

fn text<'a>(text: Option<impl Into<Cow<'a, str>>>) -> Option<Value<'a>> {
    text.map(Into::into)
        .filter(|text| !text.is_empty())
        .map(Value::Text)
}

fn worker(attempt: &Attempt) -> Option<String> {
    let state = match attempt.worker_state.as_ref()? {
        WorkerState::StartUnknown => "start not confirmed",
        WorkerState::StopUnknown => "stop not confirmed",
        state => state.as_str(),
    };
    // These stages only repeat the state.
    let stage = (attempt.stage.as_ref()).filter(|stage| !stage.ends_with("_outcome_unknown"));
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

/// Looks backwards from `from`, because an attempt nearly always refers to one just before it.
fn find_attempt<'a>(
    run: &'a Run,
    task: &'a Task,
    from: &Attempt,
    id: &AttemptId,
) -> Option<(&'a Task, &'a Attempt)> {
    let position = run.positions.get(&task.id).copied().unwrap_or(0);
    let (before, after) = run.tasks.split_at_checked(position)?;
    let earlier = task.attempts.iter().take(from.number).rev();
    let others = (before.iter().rev().chain(after))
        .flat_map(|task| task.attempts.iter().map(move |attempt| (task, attempt)));
    (earlier.map(|attempt| (task, attempt)).chain(others)).find(|(_, attempt)| attempt.id == *id)
}
