//! Turns, questions and reports.

use std::io;

use orca_model::{
    Outcome, Question, QuestionKind, QuestionState, Report, RunDetail, Side, Timestamp, Turn,
    TurnKind,
};

use super::words;
use crate::output::{Line, Output, Tone};

pub(crate) fn turn(detail: &RunDetail, turn: &Turn, out: &mut Output) -> io::Result<()> {
    let indent = if turn.reply_to.is_some() { 6 } else { 2 };
    first_line(detail, turn, out)?;
    let title = task_title(detail, turn);
    if let Some(rejection) = &turn.rejection {
        let text = format!(
            "Orca refused this ({}): {}",
            rejection.code, rejection.reason
        );
        out.wrapped(indent, Line::new().toned(Tone::Bad, text))?;
    }
    if let Some(subject) = turn.subject.as_deref().filter(|it| Some(*it) != title) {
        out.wrapped(indent, Line::new().strong(subject))?;
    }
    match &turn.report {
        Some(parts) => report(indent, parts, out)?,
        None => out.prose(indent, &turn.text)?,
    }
    let asked = turn
        .question_id
        .as_ref()
        .filter(|_| turn.kind != TurnKind::Answer);
    if let Some(question) = asked.and_then(|id| detail.question(id)) {
        options(indent, question, out)?;
        if question.answer.is_none() {
            out.wrapped(indent, state(question))?;
        }
    }
    out.wrapped(indent, Line::new().dim(turn.caption()))
}

/// Who a turn that has been printed is really between, and what is now to be noted of it.
pub(crate) fn correction(detail: &RunDetail, turn: &Turn, out: &mut Output) -> io::Result<()> {
    first_line(detail, turn, out)?;
    let notes = turn.notes.iter().map(String::as_str);
    let notes = ["as above"]
        .into_iter()
        .chain(notes)
        .map(|note| Line::new().dim(note));
    out.wrapped(2, Line::join(" · ", notes))
}

fn task_title<'a>(detail: &'a RunDetail, turn: &Turn) -> Option<&'a str> {
    Some(&detail.run.task(turn.task_id.as_ref()?)?.title)
}

fn first_line(detail: &RunDetail, turn: &Turn, out: &mut Output) -> io::Result<()> {
    let lead = if turn.reply_to.is_some() {
        "  ↳ "
    } else {
        ""
    };
    let time = (turn.at).map(|at| format!("{}  ", words::local_time_to_the_second(at)));
    out.gap()?;
    out.hanging(
        Line::new().dim(lead).dim(time.unwrap_or_default()),
        heading(turn, task_title(detail, turn)),
    )
}

fn heading(turn: &Turn, task_title: Option<&str>) -> Line {
    let speaker = if turn.side() == Side::Coordinator {
        Tone::Strong
    } else {
        Tone::Active
    };
    let mut parties = Line::new().toned(speaker, &turn.from);
    if !turn.to.is_empty() {
        parties = parties
            .dim(" → ")
            .then(Line::join(", ", turn.to.iter().map(ToString::to_string)));
    }
    let tone = match turn.kind {
        TurnKind::Question | TurnKind::Gate | TurnKind::Escalation => Tone::Warning,
        TurnKind::Rejected => Tone::Bad,
        _ => Tone::Plain,
    };
    let parts = [
        parties,
        Line::new().toned(tone, turn.label()),
        turn.priority
            .as_ref()
            .map(|priority| format!("{priority} priority"))
            .into(),
        turn.unread
            .then(|| Line::new().toned(Tone::Warning, "unread"))
            .into(),
        task_title.into(),
    ];
    Line::join(" · ", parts)
}

pub(crate) fn report(indent: usize, report: &Report, out: &mut Output) -> io::Result<()> {
    out.prose(indent, &report.summary)?;
    let outcome = report.outcome.as_ref().map(|outcome| match outcome {
        Outcome::Succeeded => Line::new().toned(Tone::Good, outcome),
        Outcome::Failed => Line::new().toned(Tone::Bad, outcome),
        _ => Line::new().plain(outcome),
    });
    let list = |items: &[String]| Line::join(", ", items.iter().map(String::as_str));
    out.indented_fields(
        indent,
        [
            ("Reported", outcome.into()),
            ("Files", list(&report.files)),
            ("Report", report.report_path.as_deref().into()),
            ("Branches", list(&report.branches)),
            (
                "Links",
                Line::join(" ", report.links.iter().map(String::as_str)),
            ),
        ],
    )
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
            [asked, state(question), Line::new().dim(&question.id)],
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

fn state(question: &Question) -> Line {
    if question.blocking {
        Line::new().toned(Tone::Warning, "waiting for an answer")
    } else if question.state == QuestionState::Open {
        Line::new().dim("open, but nobody is waiting")
    } else {
        Line::new().dim(question.state.label())
    }
}
