//! Findings with their commands, and the questions behind them.

use orca_model::Need;
use orca_model::present::{count, dotted};
use ratatui::text::Span;

use super::context::Context;
use super::phrases;
use crate::document::{BlockKey, BlockWriter, Document, Target};
use crate::text::{self, muted, plain, span};
use crate::theme::{self, CODE, PLAIN};

/// How many of the tasks that wait on a finding are named. The rest are counted.
const NAMED_WAITERS: usize = 5;

/// Where a finding is shown, which decides how much it must say of its place.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scope {
    Everything,
    Run,
    Task,
}

/// Adds a finding, or a prompt that only the live context shows, and a blank line after it.
pub(super) fn add<'a>(doc: &mut Document<'a>, cx: Context<'a>, need: Need<'a>, scope: Scope) {
    doc.add(need.id().to_owned(), move |out| {
        out.item(glyph(&need), |out| {
            headline(out, cx, &need, scope);
            if let Some(place) = place(&need, scope) {
                out.line(vec![muted(place)]);
            }
            advice(out, cx, &need);
        });
        out.blank();
    });
}

/// Adds one of many findings across all runs, with its advice folded away.
pub(super) fn add_folded<'a>(doc: &mut Document<'a>, cx: Context<'a>, need: Need<'a>) {
    let key = BlockKey::of(need.id());
    doc.add(need.id().to_owned(), move |out| {
        let folded = !cx.tab_state.unfolded.contains(&key);
        let commands = need.finding().map_or(0, |finding| finding.commands.len());
        let label = match commands {
            0 => format!("{} details", theme::fold(folded)),
            _ => format!("{} {}", theme::fold(folded), count(commands, "command")),
        };
        let place = place(&need, Scope::Everything).map(|place| muted(format!(" · {place}")));
        out.item(glyph(&need), |out| {
            headline(out, cx, &need, Scope::Everything);
            let line = [span(label, CODE)].into_iter().chain(place).collect();
            out.link(Target::Fold(key), |out| out.line(line));
            if !folded {
                advice(out, cx, &need);
                out.blank();
            }
        });
    });
}

fn glyph(need: &Need<'_>) -> Span<'static> {
    let (glyph, style) = theme::blockage(need.needs_person().then_some(need.severity()));
    span(glyph, style)
}

/// What is wrong. It leads to the task or run, unless that is what the pane is about.
fn headline(out: &mut BlockWriter, cx: Context<'_>, need: &Need<'_>, scope: Scope) {
    let age = need.since().map(|since| cx.clock.age(since));
    let caption = dotted([Some(need.severity().label()), age.as_deref()]);
    let words = vec![
        span(
            format!("{}: ", need.kind().label()),
            glyph(need).style.bold(),
        ),
        plain(need.summary()),
        muted(format!("  {}", text::unbroken(&caption))),
    ];
    match (scope, need.run(), need.task()) {
        (Scope::Everything | Scope::Run, _, Some((id, _))) => {
            out.link(Target::task(id), |out| out.wrap(words));
        }
        (Scope::Everything, Some((id, _)), _) => out.link(Target::run(id), |out| out.wrap(words)),
        _ => out.wrap(words),
    }
}

fn place(need: &Need<'_>, scope: Scope) -> Option<String> {
    let place = match scope {
        Scope::Everything => dotted(need.place().into_iter().map(Some)),
        Scope::Run => dotted([need.task().map(|(_, title)| title)]),
        Scope::Task => return None,
    };
    (!place.is_empty()).then_some(place)
}

fn advice(out: &mut BlockWriter, cx: Context<'_>, need: &Need<'_>) {
    if let Need::Prompt(prompt) = need {
        out.note(&phrases::live(prompt.live, cx.clock));
    }
    let Some(finding) = need.finding() else {
        return;
    };
    for sentence in &finding.details {
        out.text(sentence, PLAIN);
    }
    for command in &finding.commands {
        out.command(command);
    }
    phrases::task_links(
        out,
        cx,
        "holds up",
        finding.waiting.iter().take(NAMED_WAITERS),
    );
    if let Some(more @ 1..) = finding.waiting_count.checked_sub(NAMED_WAITERS) {
        out.labelled("", |out| {
            out.note(&format!("and {}", count(more, "other task")))
        });
    }
    out.labelled("evidence", |out| {
        for row in &finding.evidence {
            out.note(&format!("{} {}: {}", row.table, row.id, row.text));
        }
    });
}
