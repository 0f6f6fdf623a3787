//! Times, counts and states as pieces of a line.

use chrono::Local;
use orca_model::present::{self, Field, Label, Value};
use orca_model::{
    Activity, Liveness, Need, RunSummary, Snapshot, SourceInfo, Span, Timestamp, Usage, excerpt,
    format_age, format_duration,
};

use crate::output::{Line, Tone};

/// In a table. `peek` shows the rest.
const LONGEST_ACTIVITY: usize = 80;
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

/// A named value, with its times in the local zone.
pub(crate) fn field(field: Field<'_>, now: Timestamp) -> (&'static str, Line) {
    let value = match field.value {
        Value::Time(at) => moment(Some(at), now),
        Value::Seen(seen) => Line::from(ago(seen.at, now)).dim(format_args!(" ({})", seen.source)),
        Value::Span(span) => captioned_span(span),
        Value::Task(task) => named(&task.id, &task.title),
        value => Line::new().toned(field.tone.into(), value),
    };
    (field.name, value)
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
pub(crate) fn nesting_marks(depth: usize) -> String {
    "↳ ".repeat(depth.min(DEEPEST_INDENT))
}

/// `25 done, 1 failed, 14 pending`.
pub(crate) fn progress(run: &RunSummary) -> Line {
    Line::join(", ", present::status_counts(run))
}

/// `until 2026-08-22 16:30`, or `until it changes`.
pub(crate) fn snooze_end(need: &Need<'_>) -> String {
    let end = need.snoozed_until().map(local_time);
    format!("until {}", end.as_deref().unwrap_or("it changes"))
}

/// What an agent is doing, with the end of a usage limit.
pub(crate) fn doing(label: Label, activity: Option<&Activity>) -> Line {
    let end = activity.and_then(|it| it.resets_at).map(local_time);
    let end = end.map(|time| format!(" until {time}")).unwrap_or_default();
    Line::new().toned(
        label.tone.into(),
        excerpt(&label.text, LONGEST_ACTIVITY) + &end,
    )
}

/// `164k 82%`, or the tokens alone if the window is not known.
pub(crate) fn context(usage: Option<&Usage>) -> Line {
    let line = |context: present::ContextView| {
        let percent = context.percent.map(|it| format!(" {it:>2}%"));
        Line::new().toned(
            context.tone.into(),
            context.text + &percent.unwrap_or_default(),
        )
    };
    usage.and_then(present::context).map(line).into()
}

/// Where a run stands, with its machine and whether it is archived or stale.
pub(crate) fn run_state(snapshot: &Snapshot, run: &RunSummary) -> Line {
    Line::join(
        " · ",
        [run.into()]
            .into_iter()
            .chain(present::run_marks(snapshot, run)),
    )
}

/// What tells a source from the others, if there are any.
pub(crate) fn source_name<'a>(snapshot: &Snapshot, source: &'a SourceInfo) -> Option<&'a str> {
    match source.liveness {
        Liveness::Archived => (snapshot.sources.len() > 1).then_some("history"),
        _ => snapshot.machine_label(source.machine.as_deref()),
    }
}
