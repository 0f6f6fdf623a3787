//! Findings with their commands, and the questions behind them.

use orca_model::present::{count, dotted, need_now};
use orca_model::{Need, excerpt};
use ratatui::text::Span;

use super::context::Context;
use super::phrases;
use crate::document::{BlockKey, BlockWriter, Document, Target};
use crate::text::{self, Spans, muted, plain, spaces, span};
use crate::theme::{self, CODE, PLAIN};

/// How many of the tasks that wait on a finding are named. The rest are counted.
const NAMED_WAITERS: usize = 5;

/// The most characters of a task's title or a run's label that say where a finding is.
const LONGEST_PLACE: usize = 36;

/// Where a finding is shown, which decides how much it must say of its place.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Level {
    Everything,
    Run,
    Task,
}

/// Adds the findings of a run or a task, with those that are snoozed in a fold.
pub(super) fn add_all<'a>(
    doc: &mut Document<'a>,
    cx: Context<'a>,
    needs: Vec<Need<'a>>,
    level: Level,
) {
    let (snoozed, awake): (Vec<_>, Vec<_>) = needs.into_iter().partition(Need::is_snoozed);
    for need in awake {
        add(doc, cx, need, level);
    }
    add_snoozed(doc, cx, snoozed, level);
}

/// Adds the fold of snoozed findings and a blank line after it, if there are any.
pub(super) fn add_snoozed<'a>(
    doc: &mut Document<'a>,
    cx: Context<'a>,
    needs: Vec<Need<'a>>,
    level: Level,
) {
    if needs.is_empty() {
        return;
    }
    let (key, number) = (BlockKey::of("snoozed"), needs.len());
    let folded = !cx.tab_state.unfolded.contains(&key);
    doc.add("snoozed", move |out| {
        let label = format!("{} {number} snoozed", theme::fold(folded));
        out.link(Target::Fold(key), |out| out.note(&label));
        if folded {
            out.blank();
        }
    });
    for need in needs.into_iter().filter(|_| !folded) {
        add(doc, cx, need, level);
    }
}

/// Adds a finding, or the prompt of an agent in no run, and a blank line after it.
pub(super) fn add<'a>(doc: &mut Document<'a>, cx: Context<'a>, need: Need<'a>, level: Level) {
    let cx = on_its_machine(cx, &need, level);
    doc.add(need.id().to_owned(), move |out| {
        out.item(glyph(&need), |out| {
            headline(out, cx, &need, level);
            if let Some(place) = place(cx, &need, level) {
                out.line(vec![muted(place)]);
            }
            advice(out, cx, &need);
        });
        out.blank();
    });
}

/// Adds one of many findings across all runs, as one sentence that unfolds to its advice.
pub(super) fn add_folded<'a>(doc: &mut Document<'a>, cx: Context<'a>, need: Need<'a>) {
    let level = Level::Everything;
    let (key, cx) = (BlockKey::of(need.id()), on_its_machine(cx, &need, level));
    doc.add(need.id().to_owned(), move |out| {
        let folded = !cx.tab_state.unfolded.contains(&key);
        let margin = vec![
            muted(theme::fold(folded)),
            spaces(1),
            glyph(&need),
            spaces(1),
        ];
        out.beside(margin, Vec::new(), |out| {
            let place = place(cx, &need, level);
            let words = words(cx, &need, place.as_deref().filter(|_| folded));
            out.link(Target::Fold(key), |out| out.wrap(words));
            if folded {
                return;
            }
            match (target(&need, level), place) {
                (Some(target), Some(place)) => {
                    out.link(target, |out| out.text(&format!("→ {place}"), CODE));
                }
                (None, Some(place)) => out.note(&place),
                (_, None) => {}
            }
            advice(out, cx, &need);
            out.blank();
        });
    });
}

/// The pane of a run has that run's clock already, which in an archive is its own.
fn on_its_machine<'a>(cx: Context<'a>, need: &Need<'a>, level: Level) -> Context<'a> {
    match level {
        Level::Everything => {
            let mut cx = cx.on(need.machine());
            cx.clock.now = need_now(&cx.data.snapshot, need);
            cx
        }
        Level::Run | Level::Task => cx,
    }
}

fn glyph(need: &Need<'_>) -> Span<'static> {
    let (glyph, style) = theme::blockage(need.needs_person().then_some(need.severity()));
    span(glyph, style)
}

fn headline(out: &mut BlockWriter, cx: Context<'_>, need: &Need<'_>, level: Level) {
    let words = words(cx, need, None);
    match target(need, level) {
        Some(target) => out.link(target, |out| out.wrap(words)),
        None => out.wrap(words),
    }
}

/// What is wrong, and then where, how badly and since when.
fn words(cx: Context<'_>, need: &Need<'_>, place: Option<&str>) -> Spans {
    let age = need.since().map(|since| cx.clock.age(since));
    let state = text::unbroken(&dotted([Some(need.severity().label()), age.as_deref()]));
    vec![
        span(
            format!("{}: ", need.kind().label()),
            glyph(need).style.bold(),
        ),
        plain(need.summary()),
        muted(format!("  {}", dotted([place, Some(&state)]))),
    ]
}

/// Its task or run, unless that is what the pane is about.
fn target(need: &Need<'_>, level: Level) -> Option<Target> {
    let (run, _) = need.run()?;
    match (level, need.task()) {
        (Level::Everything | Level::Run, Some((task, _))) => Some(Target::task_in(run, task)),
        (Level::Everything, None) => Some(Target::run(run)),
        _ => None,
    }
}

fn place(cx: Context<'_>, need: &Need<'_>, level: Level) -> Option<String> {
    let place = match level {
        Level::Everything => {
            let parts = need.place().into_iter().chain(cx.machine_label());
            dotted(parts.map(|part| Some(excerpt(part, LONGEST_PLACE))))
        }
        Level::Run => dotted([need.task().map(|(_, title)| title)]),
        Level::Task => return None,
    };
    (!place.is_empty()).then_some(place)
}

fn advice(out: &mut BlockWriter, cx: Context<'_>, need: &Need<'_>) {
    if need.is_snoozed() {
        let until = need.snoozed_until().map(|at| cx.clock.time(at));
        let words = format!(
            "Snoozed until {}; wake it",
            until.as_deref().unwrap_or("it changes")
        );
        out.link(Target::snooze(need), |out| out.text(&words, CODE));
    }
    if let Need::Prompt(prompt) = need {
        out.note(&phrases::live(prompt.live, cx.clock));
    }
    let Some(finding) = need.finding() else {
        return;
    };
    if let Some(quote) = &finding.quote {
        let margin = vec![muted("│ ")];
        out.beside(margin.clone(), margin, |out| out.markdown(quote));
    }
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
