//! The overview of a run.

use orca_model::{QuestionState, Run, RunDetail, RunKind, format_duration};

use super::findings::{self, Scope};
use super::{Context, phrases, source};
use crate::document::{Document, Page};
use crate::text::{count, dotted, muted, plain, spaces, span, unbroken};
use crate::theme::{self, PLAIN};

pub(super) fn write<'a>(
    doc: &mut Document<'a>,
    cx: Context<'a>,
    run: &'a Run,
    detail: Option<&'a RunDetail>,
) {
    for need in run.needs() {
        findings::add(doc, cx, need, Scope::Run);
    }
    doc.add("objective", move |page| {
        let objective = detail.and_then(|detail| detail.objective.as_ref());
        page.labelled("objective", |page| match objective {
            Some(objective) => page.markdown(objective),
            None => page.text(&run.summary.label, PLAIN),
        });
    });
    doc.add("facts", move |page| facts(page, cx, run, detail));
    if run.tasks.is_empty() && run.summary.kind != RunKind::Unplaced {
        doc.note("This run has no tasks. They appear here as its coordinator creates them.");
    }

    if run.waves.len() > 1 {
        doc.heading("Waves");
        doc.add("waves", move |page| waves(page, cx, run));
    }
    let questions = detail.into_iter().flat_map(|detail| &detail.questions);
    let mut open = questions
        .filter(|it| it.state == QuestionState::Open)
        .peekable();
    if open.peek().is_some() {
        doc.heading("Open questions");
    }
    for question in open {
        doc.add(&question.id, move |page| {
            let state = findings::question_state(question);
            let text = orca_model::excerpt(&question.text, 400);
            page.item(muted("?"), |page| {
                page.wrap(vec![plain(text), spaces(2), state]);
                phrases::task_links(page, cx, "task", &question.task_id);
            });
        });
    }
    if !run.leftover_terminals.is_empty() {
        doc.heading("Finished workers whose terminals are still open");
    }
    for command in &run.leftover_terminals {
        doc.add(&command.line, move |page| page.command(command));
    }
    source::notices(doc, detail.map_or(&[], |detail| &detail.notices));
}

fn facts(page: &mut Page, cx: Context<'_>, run: &Run, detail: Option<&RunDetail>) {
    let summary = &run.summary;
    page.field("grouping", summary.kind.note());
    let statuses = summary.status_counts.iter().flat_map(|(status, count)| {
        let (glyph, style) = theme::status(status);
        let words = unbroken(&format!(" {count} {}", status.label()));
        [span(glyph, style), plain(words), spaces(2)]
    });
    if !run.tasks.is_empty() {
        page.labelled("tasks", |page| page.wrap(statuses.collect()));
    }
    if let Some(parent) = &summary.parent {
        phrases::task_links(page, cx, "nested in", [&parent.task_id]);
        page.field(
            "",
            parent.inferred.then_some("inferred from its coordinator"),
        );
    }
    page.field(
        "project",
        run.project.as_ref().map(|it| format!("{it} (inferred)")),
    );
    page.field("coordinator", run.coordinator.as_deref());
    page.field("started", summary.started_at.map(|at| cx.clock.in_full(at)));
    page.field(
        "last active",
        summary.last_activity_at.map(|at| cx.clock.in_full(at)),
    );
    let messages = detail.map(|detail| count(detail.message_count, "message"));
    page.field(
        "size",
        Some(dotted([Some(count(run.agents.len(), "agent")), messages])),
    );
    page.field("id", Some(summary.id.as_str()));
}

fn waves(page: &mut Page, cx: Context<'_>, run: &Run) {
    for wave in &run.waves {
        let idle = wave
            .idle_seconds_before
            .and_then(chrono::TimeDelta::try_seconds);
        let words = dotted([
            Some(count(wave.task_ids.len(), "task")),
            wave.started_at
                .map(|at| format!("from {}", cx.clock.time(at))),
            idle.map(|idle| format!("after {} idle", format_duration(idle))),
        ]);
        page.field(&format!("wave {}", wave.number), Some(words));
    }
}
