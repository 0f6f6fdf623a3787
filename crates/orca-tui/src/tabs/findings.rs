//! Findings with their commands, and the questions behind them.

use orca_model::{Finding, Need, Question, QuestionState};

use super::{Context, phrases};
use crate::document::{Document, Page, Target};
use crate::text::{count, dotted, muted, plain, span};
use crate::theme::{self, MUTED, PLAIN, STRONG, WARNING};

/// How many of the tasks that wait on a finding are named. The rest are counted.
const NAMED_WAITERS: usize = 5;

/// How much of a finding to write.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scope {
    /// Among those of all runs: where it is and its commands, but not its evidence.
    Everything,
    Run,
    Task,
}

/// Adds a finding, or a prompt that only the live context shows, and a blank line after it.
pub(super) fn add<'a>(doc: &mut Document<'a>, cx: Context<'a>, need: Need<'a>, scope: Scope) {
    doc.add(need.id().to_owned(), move |page| {
        let needs_person = need.needs_person();
        let (glyph, style) = theme::blockage(needs_person.then_some(need.severity()));
        page.item(span(glyph, style), |page| {
            let age = need.since().map(|since| cx.clock.age(since));
            let caption = dotted([None, Some(need.severity().label()), age.as_deref()]);
            page.wrap(vec![
                span(format!("{}: ", need.kind().label()), style.bold()),
                span(need.summary(), if needs_person { STRONG } else { PLAIN }),
                muted(format!("  {caption}")),
            ]);
            place(page, &need, scope);
            match &need {
                Need::Prompt(prompt) => page.note(&phrases::live(prompt.live, cx.clock)),
                _ => (need.finding().into_iter()).for_each(|it| advice(page, cx, it, scope)),
            }
        });
        page.blank();
    });
}

fn place(page: &mut Page, need: &Need<'_>, scope: Scope) {
    let (target, name) = match (scope, need.run(), need.task()) {
        (Scope::Everything, Some((_, run)), Some((id, task))) => (
            Target::task(id),
            vec![plain(task), muted(format!(" · {run}"))],
        ),
        (Scope::Everything, Some((id, run)), None) => (Target::run(id), vec![plain(run)]),
        (Scope::Run, _, Some((id, task))) => (Target::task(id), vec![plain(task)]),
        _ => return,
    };
    page.item(muted("→"), |page| {
        page.link(target, |page| page.line(name))
    });
}

fn advice(page: &mut Page, cx: Context<'_>, finding: &Finding, scope: Scope) {
    for sentence in &finding.details {
        page.text(sentence, PLAIN);
    }
    for command in &finding.commands {
        page.command(command);
    }
    if scope == Scope::Everything {
        return;
    }
    phrases::task_links(
        page,
        cx,
        "holds up",
        finding.waiting.iter().take(NAMED_WAITERS),
    );
    if let Some(more @ 1..) = finding.waiting.len().checked_sub(NAMED_WAITERS) {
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
pub(super) fn question_state(question: &Question) -> ratatui::text::Span<'static> {
    match question.state {
        _ if question.blocking => span("⚠ open, blocking", WARNING),
        state @ QuestionState::Open => span(format!("{}, not blocking", state.label()), MUTED),
        state => span(state.label(), MUTED),
    }
}
