//! Reviews as text.

use anyhow::Result;
use chrono::Utc;
use orca_model::ledger::{Entry, Place, Review};
use orca_model::present::{Text, Tone};

use crate::output::Output;
use crate::print;

/// Room for the longest label, `Criterion`, so that every entry's values line up.
const LABEL_WIDTH: usize = 9;

pub(super) fn review(review: &Review, out: &mut Output) -> Result<()> {
    let id = Text::name(review.run_id.as_str()).dim();
    out.heading(Text::dotted([Text::quote(&review.run_label), id]))?;
    out.wrapped(0, review.summary())?;
    for place in review.places() {
        out.gap()?;
        heading(&place, out)?;
        for (index, entry) in place.entries.iter().enumerate() {
            if index > 0 {
                out.gap()?;
            }
            evidence(entry, out)?;
        }
    }
    Ok(())
}

pub(super) fn entry_in_place(entry: &Entry, out: &mut Output) -> Result<()> {
    heading(&entry.place(), out)?;
    evidence(entry, out)
}

pub(super) fn history(entry: &Entry, out: &mut Output) -> Result<()> {
    if !entry.events.is_empty() {
        out.heading("History")?;
    }
    entry.events.iter().try_for_each(|event| {
        let time = Text::muted(format!("  {}  ", print::local_time_to_the_second(event.at)));
        out.hanging(time, format!("{} {}", event.actor, event.action))
    })
}

fn heading(place: &Place<'_>, out: &mut Output) -> Result<()> {
    let parts = [
        place.host_label().into(),
        Text::strong(place.worktree_label()),
        place.branch.into(),
    ];
    out.wrapped(0, Text::dotted(parts))
}

fn evidence(entry: &Entry, out: &mut Output) -> Result<()> {
    let state = Text::words("  ").then(entry.label()).then("  ");
    let id = Text::name(entry.task_id.as_str()).dim();
    out.hanging(state, Text::dotted([Text::quote(&entry.title), id]))?;
    for fact in entry.facts() {
        // Ages follow the clock, as the ledger's times do, even when Orca's data stands still.
        let age = fact.at.map(|at| Text::ago(at, Utc::now()).dim());
        let words = Text::quote(fact.text).toned(fact.tone);
        out.hanging(label(fact.label), Text::dotted([words, age.into()]))?;
    }
    for (index, missing) in entry.missing.iter().enumerate() {
        let name = if index == 0 { "Missing" } else { "" };
        out.hanging(label(name), missing.as_str())?;
    }
    match entry.next_command() {
        Some(command) => out.line(label("Next").then(Text::quote(command).toned(Tone::Active))),
        None => Ok(()),
    }
}

fn label(text: &str) -> Text {
    Text::muted(format!("    {text:LABEL_WIDTH$}  "))
}
