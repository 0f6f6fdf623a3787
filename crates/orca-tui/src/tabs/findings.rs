//! Findings with their commands, and the questions behind them.

use orca_model::{Need, Question, QuestionState};
use ratatui::text::Span;

use super::{Context, phrases};
use crate::document::{Document, Key, Page, Target};
use crate::text::{self, count, dotted, muted, plain, span};
use crate::theme::{self, CODE, MUTED, PLAIN, WARNING};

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
    doc.add(need.id().to_owned(), move |page| {
        page.item(glyph(&need), |page| {
            headline(page, cx, &need, scope);
            if let Some(place) = place(&need, scope) {
                page.line(vec![muted(place)]);
            }
            advice(page, cx, &need);
        });
        page.blank();
    });
}

/// Adds one of many findings across all runs, with its advice folded away.
pub(super) fn add_folded<'a>(doc: &mut Document<'a>, cx: Context<'a>, need: Need<'a>) {
    let key = Key::of(need.id());
    doc.add(need.id().to_owned(), move |page| {
        let folded = !cx.choices.unfolded.contains(&key);
        let commands = need.finding().map_or(0, |finding| finding.commands.len());
        let label = match commands {
            0 => format!("{} details", theme::fold(folded)),
            _ => format!("{} {}", theme::fold(folded), count(commands, "command")),
        };
        let place = place(&need, Scope::Everything).map(|place| muted(format!(" · {place}")));
        page.item(glyph(&need), |page| {
            headline(page, cx, &need, Scope::Everything);
            let line = [span(label, CODE)].into_iter().chain(place).collect();
            page.link(Target::Fold(key), |page| page.line(line));
            if !folded {
                advice(page, cx, &need);
                page.blank();
            }
        });
    });
}

fn glyph(need: &Need<'_>) -> Span<'static> {
    let (glyph, style) = theme::blockage(need.needs_person().then_some(need.severity()));
    span(glyph, style)
}

/// What is wrong. It leads to the task or run, unless that is what the pane is about.
fn headline(page: &mut Page, cx: Context<'_>, need: &Need<'_>, scope: Scope) {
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
            page.link(Target::task(id), |page| page.wrap(words));
        }
        (Scope::Everything, Some((id, _)), _) => {
            page.link(Target::run(id), |page| page.wrap(words))
        }
        _ => page.wrap(words),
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

fn advice(page: &mut Page, cx: Context<'_>, need: &Need<'_>) {
    if let Need::Prompt(prompt) = need {
        page.note(&phrases::live(prompt.live, cx.clock));
    }
    let Some(finding) = need.finding() else {
        return;
    };
    for sentence in &finding.details {
        page.text(sentence, PLAIN);
    }
    for command in &finding.commands {
        page.command(command);
    }
    phrases::task_links(
        page,
        cx,
        "holds up",
        finding.waiting.iter().take(NAMED_WAITERS),
    );
    if let Some(more @ 1..) = finding.waiting_count.checked_sub(NAMED_WAITERS) {
        page.labelled("", |page| {
            page.note(&format!("and {}", count(more, "other task")))
        });
    }
    page.labelled("evidence", |page| {
        for row in &finding.evidence {
            page.note(&format!("{} {}: {}", row.table, row.id, row.text));
        }
    });
}

/// Whether a question is answered and, if not, whether anyone still waits.
pub(super) fn question_state(question: &Question) -> Span<'static> {
    match question.state {
        _ if question.blocking => span("⚠ open, blocking", WARNING),
        state @ QuestionState::Open => span(format!("{}, not blocking", state.label()), MUTED),
        state => span(state.label(), MUTED),
    }
}
