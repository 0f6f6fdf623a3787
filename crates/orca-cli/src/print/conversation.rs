//! Turns, questions and reports.

use std::io;

use orca_model::present::{self, Label, TurnView};
use orca_model::{Question, QuestionKind, Report, RunDetail, Side, Timestamp, Turn};

use super::words;
use crate::output::{Line, Output, Tone};

pub(crate) fn turn(detail: &RunDetail, turn: &Turn, out: &mut Output) -> io::Result<()> {
    let indent = if turn.reply_to.is_some() { 6 } else { 2 };
    let view = TurnView::new(detail, turn);
    heading(turn, &view, out)?;
    if let Some(heartbeats) = view.heartbeats {
        out.wrapped(indent, heartbeats)?;
        return out.wrapped(indent, Line::new().dim(turn.caption()));
    }
    if let Some(rejection) = view.rejection {
        out.wrapped(indent, rejection)?;
    }
    if let Some(subject) = view.subject {
        out.wrapped(indent, Line::new().strong(subject))?;
    }
    match &turn.report {
        Some(parts) => report(indent, parts, view.outcome, out)?,
        None => out.prose(indent, view.text)?,
    }
    if let Some(question) = view.question {
        options(indent, question, out)?;
        if question.answer.is_none() {
            out.wrapped(indent, Line::label(question))?;
        }
    }
    out.wrapped(indent, Line::new().dim(turn.caption()))
}

/// The new heading and notes of a turn that has already been printed.
pub(crate) fn correction(detail: &RunDetail, turn: &Turn, out: &mut Output) -> io::Result<()> {
    heading(turn, &TurnView::new(detail, turn), out)?;
    let notes = turn.notes.iter().map(String::as_str);
    let notes = ["as above"]
        .into_iter()
        .chain(notes)
        .map(|note| Line::new().dim(note));
    out.wrapped(2, Line::join(" · ", notes))
}

fn heading(turn: &Turn, view: &TurnView<'_>, out: &mut Output) -> io::Result<()> {
    let lead = if turn.reply_to.is_some() {
        "  ↳ "
    } else {
        ""
    };
    let time = (turn.at).map(|at| format!("{}  ", words::local_time_to_the_second(at)));
    let parts = [parties(turn), view.kind.clone().into()].into_iter();
    let parts = (parts.chain(view.marks.iter().cloned().map(Line::from)))
        .chain(view.task.map(|task| task.title.as_str().into()));
    out.gap()?;
    out.hanging(
        Line::new().dim(lead).dim(time.unwrap_or_default()),
        Line::join(" · ", parts),
    )
}

fn parties(turn: &Turn) -> Line {
    let speaker = if turn.side() == Side::Coordinator {
        Tone::Strong
    } else {
        Tone::Active
    };
    let from = Line::new().toned(speaker, &turn.from);
    let to = Line::join(", ", turn.to.iter().map(ToString::to_string));
    Line::join(" → ", [from, to])
}

pub(crate) fn report(
    indent: usize,
    report: &Report,
    outcome: Option<Label>,
    out: &mut Output,
) -> io::Result<()> {
    out.prose(indent, &report.summary)?;
    let named = present::report_fields(report).into_iter();
    let named = named.map(|field| (field.name, field.value.to_string().into()));
    let outcome = ("Outcome", outcome.into());
    out.indented_fields(indent, [outcome].into_iter().chain(named))
}

pub(crate) fn question(question: &Question, now: Timestamp, out: &mut Output) -> io::Result<()> {
    let what = match (question.kind, &question.agent) {
        (QuestionKind::Gate, _) => "Gate".to_owned(),
        (_, Some(agent)) => format!("{agent} asked"),
        (_, None) => "Asked".to_owned(),
    };
    let when = question.asked_at.map(|at| words::ago(at, now));
    let asked = Line::join(" ", [Some(what), when]);
    out.wrapped(
        2,
        Line::join(
            " · ",
            [asked, Line::label(question), Line::new().dim(&question.id)],
        ),
    )?;
    out.prose(4, &question.text)?;
    options(4, question, out)?;
    match &question.answer {
        Some(answer) => out.prose(4, &format!("↳ {answer}")),
        None => Ok(()),
    }
}

fn options(indent: usize, question: &Question, out: &mut Output) -> io::Result<()> {
    let options = Line::join(" | ", question.options.iter().map(String::as_str));
    out.indented_fields(indent, [("Options", options)])
}
