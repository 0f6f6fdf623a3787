//! The turns of a conversation.

use anyhow::Result;
use orca_model::present::{self, Field, Label, Side, Text, Tone, TurnView};
use orca_model::{RunDetail, Turn};

use crate::output::Output;
use crate::print;

pub(crate) fn turn(detail: &RunDetail, turn: &Turn, out: &mut Output) -> Result<()> {
    let indent = if turn.reply_to.is_some() { 6 } else { 2 };
    let view = TurnView::new(detail, turn);
    heading(turn, &view, out)?;
    if let Some(heartbeats) = view.heartbeats {
        out.wrapped(indent, heartbeats)?;
        return out.wrapped(indent, Text::quote(turn.caption()).dim());
    }
    if let Some(rejection) = view.rejection {
        out.wrapped(indent, rejection)?;
    }
    if let Some(subject) = &view.subject {
        out.wrapped(indent, Text::strong(subject))?;
    }
    match &turn.report {
        Some(report) => {
            for block in present::report(report, view.outcome) {
                out.block(indent, block)?;
            }
        }
        None => out.prose(indent, view.text)?,
    }
    if let Some(question) = view.question {
        let options = Text::joined(" | ", question.options.iter().map(Text::quote));
        if !options.is_empty() {
            let (name, values) = ("Options", vec![options]);
            out.fields(indent, vec![Field { name, values }])?;
        }
        if question.answer.is_none() {
            out.wrapped(indent, Label::from(question))?;
        }
    }
    out.wrapped(indent, Text::quote(turn.caption()).dim())
}

/// The new heading and notes of a turn that has already been printed.
pub(crate) fn correction(detail: &RunDetail, turn: &Turn, out: &mut Output) -> Result<()> {
    heading(turn, &TurnView::new(detail, turn), out)?;
    let notes = turn.notes.iter().map(String::as_str);
    out.wrapped(2, Text::dotted(["as above"].into_iter().chain(notes)).dim())
}

fn heading(turn: &Turn, view: &TurnView<'_>, out: &mut Output) -> Result<()> {
    let arrow = turn.reply_to.as_ref().map(|_| "  ↳ ");
    let time = turn.at.map(|at| print::local_time_to_the_second(at) + "  ");
    let speaker = match turn.side() {
        Side::Coordinator => Tone::Strong,
        Side::Agent => Tone::Active,
    };
    let from = Text::name(turn.from.to_string()).toned(speaker);
    let to = Text::joined(", ", turn.recipients().iter().map(ToString::to_string));
    let parts = [
        Text::joined(" → ", [from, to]),
        view.kind.clone().into(),
        Text::dotted(view.marks.clone()),
        view.task.map(|task| task.title.as_str()).into(),
    ];
    out.gap()?;
    out.hanging(Text::from(arrow).then(time).dim(), Text::dotted(parts))
}
