//! The overview of a run.

use orca_model::present::{agent_fields, count, dotted, spend, status_counts, unpriced};
use orca_model::{AgentKey, QuestionState, Run, RunDetail, RunKind, format_duration};

use super::context::Context;
use super::findings::{self, Level};
use super::{phrases, source, steps};
use crate::document::{BlockWriter, Document};
use crate::text::{label, muted, plain, spaces, span, unbroken};
use crate::theme::{self, PLAIN};

pub(super) fn write<'a>(
    doc: &mut Document<'a>,
    cx: Context<'a>,
    run: &'a Run,
    detail: Option<&'a RunDetail>,
) {
    findings::add_all(doc, cx, run.needs(), Level::Run);
    doc.add("objective", move |out| {
        let objective = detail.and_then(|detail| detail.objective.as_ref());
        out.labelled("objective", |out| match objective {
            Some(objective) => out.markdown(objective),
            None => out.text(&run.summary.label, PLAIN),
        });
    });
    doc.add("facts", move |out| facts(out, cx, run, detail));
    if run.tasks.is_empty() && run.summary.kind != RunKind::Unplaced {
        doc.note("This run has no tasks. They appear here as its coordinator creates them.");
    }

    if let Some(agent) = &run.coordinator_agent {
        let reason = agent.no_activity_reason.as_deref();
        let fields = agent_fields(agent.activity.as_ref(), reason, agent.usage.as_ref());
        if !fields.is_empty() {
            doc.heading("Coordinator");
        }
        let key = AgentKey::Coordinator(run.summary.id.clone());
        doc.add("coordinator", move |out| {
            phrases::fields(out, cx, fields.clone());
            out.labelled("steps", |out| steps::latest(out, cx, &key));
        });
    }
    if run.waves.len() > 1 {
        doc.heading("Waves");
        doc.add("waves", move |out| waves(out, cx, run));
    }
    let questions = detail.into_iter().flat_map(|detail| &detail.questions);
    let mut open = questions
        .filter(|it| it.state == QuestionState::Open)
        .peekable();
    if open.peek().is_some() {
        doc.heading("Open questions");
    }
    for question in open {
        doc.add(&question.id, move |out| {
            let state = label(question);
            let text = orca_model::excerpt(&question.text, 400);
            out.item(muted("?"), |out| {
                out.wrap(vec![plain(text), spaces(2), state]);
                phrases::task_links(out, cx, "task", &question.task_id);
            });
        });
    }
    if !run.leftover_terminals.is_empty() {
        doc.heading("Finished workers whose terminals are still open");
    }
    for command in &run.leftover_terminals {
        doc.add(&command.line, move |out| out.command(command));
    }
    source::notices(doc, detail.map_or(&[], |detail| &detail.notices));
}

fn facts(out: &mut BlockWriter, cx: Context<'_>, run: &Run, detail: Option<&RunDetail>) {
    let summary = &run.summary;
    out.field("grouping", summary.kind.note());
    out.labelled("state", |out| {
        let marks = phrases::run_marks(&cx.data.snapshot, summary);
        out.line([vec![label(summary)], marks].concat());
    });
    let statuses = summary.status_counts.keys().zip(status_counts(summary));
    let statuses = statuses.flat_map(|(status, count)| {
        let (glyph, style) = theme::status(status);
        [
            span(glyph, style),
            plain(unbroken(&format!(" {count}"))),
            spaces(2),
        ]
    });
    if !run.tasks.is_empty() {
        out.labelled("tasks", |out| out.wrap(statuses.collect()));
    }
    if let Some(parent) = &summary.parent {
        phrases::task_links(out, cx, "nested in", [&parent.task_id]);
        out.field(
            "",
            parent.inferred.then_some("inferred from its coordinator"),
        );
    }
    out.field(
        "project",
        run.project.as_ref().map(|it| format!("{it} (inferred)")),
    );
    out.field("coordinator", run.coordinator.as_deref());
    out.field("started", summary.started_at.map(|at| cx.clock.in_full(at)));
    out.field(
        "last active",
        summary.last_activity_at.map(|at| cx.clock.in_full(at)),
    );
    let messages = detail.map(|detail| count(detail.message_count, "message"));
    out.field(
        "size",
        Some(dotted([Some(count(run.agents.len(), "agent")), messages])),
    );
    let spent = run
        .usage
        .as_ref()
        .map(|it| dotted([spend(it), unpriced(it)]));
    out.field("usage", spent);
    out.field("id", Some(summary.id.as_str()));
}

fn waves(out: &mut BlockWriter, cx: Context<'_>, run: &Run) {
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
        out.field(&format!("wave {}", wave.number), Some(words));
    }
}
