//! Times, counts and states as pieces of a line.

use chrono::Local;
use orca_model::{
    AgentState, Observation, Outcome, Phase, RunState, RunSummary, Severity, Span, TaskStatus,
    Timestamp, format_age, format_duration,
};

use crate::output::{Line, Tone};

pub(crate) const NO_RUNS: &str =
    "There are no runs yet. Start an orchestration in Orca, or look around with --demo.";

/// Deeper nesting is not indented further, so that a long chain leaves room for its text.
const DEEPEST_INDENT: usize = 4;

pub(crate) fn local_time(at: Timestamp) -> String {
    at.with_timezone(&Local).format("%F %R").to_string()
}

pub(crate) fn local_time_to_the_second(at: Timestamp) -> String {
    at.with_timezone(&Local).format("%F %T").to_string()
}

pub(crate) fn local_time_with_zone(at: Timestamp) -> String {
    at.with_timezone(&Local).format("%F %T %:z").to_string()
}

pub(crate) fn ago(at: Timestamp, now: Timestamp) -> String {
    format!("{} ago", format_age(now - at))
}

/// `2026-08-22 14:30 (5m ago)`.
pub(crate) fn moment(at: Option<Timestamp>, now: Timestamp) -> Line {
    at.map(|at| Line::from(local_time(at)).dim(format_args!(" ({})", ago(at, now))))
        .into()
}

pub(crate) fn observation(seen: Observation, now: Timestamp) -> Line {
    Line::from(ago(seen.at, now)).dim(format_args!(" ({})", seen.source))
}

/// A duration for a table, with `+` after it while it is still growing.
pub(crate) fn span(span: Span) -> String {
    format!(
        "{}{}",
        format_duration(span.duration()),
        if span.open { "+" } else { "" }
    )
}

pub(crate) fn captioned_span(span: Span) -> Line {
    Line::from(span.label()).dim(format_args!(" ({})", span.caption()))
}

/// `1 task`, `2 tasks`.
pub(crate) fn counted(number: usize, one: &str, many: &str) -> String {
    format!("{number} {}", if number == 1 { one } else { many })
}

/// A count for a table, where a zero is left out so that the others stand out.
pub(crate) fn count(number: usize) -> Line {
    unless_zero(Tone::Plain, number)
}

pub(crate) fn unless_zero(tone: Tone, number: usize) -> Line {
    (number > 0).then(|| Line::new().toned(tone, number)).into()
}

/// A name, with its id after it.
pub(crate) fn named(id: &str, name: &str) -> Line {
    Line::join(" · ", [Line::from(name), Line::new().dim(id)])
}

/// What goes in front of something that is nested this deep.
pub(crate) fn branch(depth: usize) -> String {
    "↳ ".repeat(depth.min(DEEPEST_INDENT))
}

pub(crate) fn run_state(run: &RunSummary) -> Line {
    let tone = match run.state {
        RunState::Open if !run.dormant => Tone::Active,
        RunState::Finished if run.outcome == Some(Outcome::Failed) => Tone::Bad,
        RunState::Finished => Tone::Plain,
        _ => Tone::Dim,
    };
    Line::new().toned(tone, run.state_label())
}

/// `25 done, 1 failed, 14 pending`.
pub(crate) fn progress(run: &RunSummary) -> Line {
    let part = |(status, count): (&TaskStatus, &usize)| {
        Line::new().toned(
            status_tone(status),
            format_args!("{count} {}", status.label()),
        )
    };
    Line::join(", ", run.status_counts.iter().map(part))
}

pub(crate) fn task_status(status: &TaskStatus) -> Line {
    Line::new().toned(status_tone(status), status.label())
}

fn status_tone(status: &TaskStatus) -> Tone {
    match status {
        TaskStatus::Completed => Tone::Good,
        TaskStatus::Failed => Tone::Bad,
        TaskStatus::Blocked => Tone::Warning,
        TaskStatus::Dispatched => Tone::Active,
        TaskStatus::Pending => Tone::Dim,
        _ => Tone::Plain,
    }
}

pub(crate) fn agent_state(state: AgentState) -> Line {
    let tone = match state {
        AgentState::Working => Tone::Active,
        AgentState::Waiting | AgentState::Quiet => Tone::Warning,
        AgentState::Failed => Tone::Bad,
        AgentState::Done => Tone::Good,
        _ => Tone::Plain,
    };
    Line::new().toned(tone, state.label())
}

pub(crate) fn severity_tone(severity: Severity) -> Tone {
    if severity == Severity::Blocked {
        Tone::Bad
    } else {
        Tone::Warning
    }
}

pub(crate) fn phase(phase: Phase) -> Line {
    let tone = match phase {
        Phase::Working => Tone::Active,
        Phase::WaitingForAnswer => Tone::Warning,
        Phase::WaitingForDispatch => Tone::Plain,
        _ => Tone::Dim,
    };
    Line::new().toned(tone, phase.label())
}
