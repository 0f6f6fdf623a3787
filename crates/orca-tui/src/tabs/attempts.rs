//! Every attempt at a task, with the output that Orca saved.

use orca_model::{Attempt, AttemptId, Run, SavedOutput, Task};

use super::{Context, phrases, when_read};
use crate::document::{Document, Page, Target};
use crate::text::{TEXT_LIMIT, dotted, muted, plain, spaces, span};
use crate::theme::{self, BAD, PLAIN, STRONG, WARNING};

pub(super) fn write<'a>(doc: &mut Document<'a>, cx: Context<'a>, run: &'a Run, task: &'a Task) {
    if task.attempts.is_empty() {
        doc.note("No agent has been given this task.");
    }
    // The latest comes first, as it is the one that is usually wanted.
    for attempt in task.attempts.iter().rev() {
        let opened = cx.choices.output.as_ref() == Some(&attempt.id);
        doc.add(&attempt.id, move |page| {
            heading(page, cx, task, attempt);
            page.indented(2, |page| facts(page, cx, run, attempt));
        });
        if attempt.has_saved_output {
            doc.add((&attempt.id, "link"), move |page| {
                let label = format!("{} saved output", theme::fold(!opened));
                let target = Target::Output(attempt.id.clone());
                page.indented(2, |page| page.link(target, |page| page.text(&label, PLAIN)));
            });
        }
        if opened && let Some(output) = when_read(doc, cx.data.output.get(&attempt.id)) {
            doc.add((&attempt.id, "output"), move |page| {
                let margin = vec![muted("  │ ")];
                page.beside(margin.clone(), margin, |page| saved(page, output.as_ref()));
            });
        }
        if attempt.number > 1 {
            doc.add((&attempt.id, "end"), Page::blank);
        }
    }
}

fn heading(page: &mut Page, cx: Context<'_>, task: &Task, attempt: &Attempt) {
    let (glyph, style) = theme::attempt(&attempt.status);
    let name = format!(" Attempt {} of {}  ", attempt.number, task.attempts.len());
    let left = vec![
        span(glyph, style),
        span(name, STRONG),
        span(attempt.status.as_str(), style),
    ];
    let took = attempt.span(cx.clock.now).map(|span| span.label());
    page.spread(left, vec![spaces(2), plain(took.unwrap_or_default())]);
}

fn facts(page: &mut Page, cx: Context<'_>, run: &Run, attempt: &Attempt) {
    if let Some(failure) = &attempt.failure {
        page.labelled("failure", |page| page.text(failure, BAD));
    }
    let model = attempt
        .requested_model
        .as_ref()
        .map(|it| format!("{it} requested"));
    let agent = [
        attempt.agent.as_deref(),
        attempt.agent_kind.as_deref(),
        model.as_deref(),
    ];
    page.field("agent", Some(dotted(agent)));
    let state = attempt.worker_state.as_ref().map(|state| state.as_str());
    let stage = attempt.stage.as_ref().map(|stage| format!("stage {stage}"));
    page.field("worker", Some(dotted([state, stage.as_deref()])));
    page.field("ended by", attempt.termination_reason.as_ref());
    page.field("phase", attempt.phase.as_ref());
    if let Some(seen) = attempt.last_seen {
        page.labelled("last seen", |page| page.wrap(phrases::seen(seen, cx.clock)));
    }
    page.field("host", attempt.host.as_ref().map(ToString::to_string));
    page.field("worktree", attempt.worktree.as_ref().map(phrases::worktree));
    page.field("base branch", attempt.base_branch.as_ref());
    page.field(
        "dispatched",
        attempt.dispatched_at.map(|at| cx.clock.in_full(at)),
    );
    page.field("ended", attempt.ended_at.map(|at| cx.clock.in_full(at)));
    if let Some(span) = attempt.span(cx.clock.now) {
        page.labelled("timed", |page| page.note(&span.caption()));
    }
    let retried = attempt.retry_of.as_ref().and_then(|id| find(run, id));
    page.field(
        "retries",
        retried.map(|(_, it)| format!("attempt {}", it.number)),
    );
    for (label, id) in [
        ("follows", &attempt.follow_up_of),
        ("started by", &attempt.started_by),
    ] {
        let task = id.as_ref().and_then(|id| find(run, id));
        phrases::task_links(page, cx, label, task.map(|(task, _)| &task.id));
    }
    page.field("terminal", attempt.handle.as_deref());
    page.field("id", Some(attempt.id.as_str()));
}

fn find<'a>(run: &'a Run, id: &AttemptId) -> Option<(&'a Task, &'a Attempt)> {
    let of_task = |task: &'a Task| Some((task, task.attempts.iter().find(|it| it.id == *id)?));
    run.tasks.iter().find_map(of_task)
}

fn saved(page: &mut Page, output: Option<&SavedOutput>) {
    let Some(output) = output else {
        return page.note("Orca no longer has it.");
    };
    for warning in &output.warnings {
        page.text(warning, WARNING);
    }
    if output.truncated {
        page.text("Orca kept only part of it.", WARNING);
    }
    // Of output that is too long to lay out, the end says most about how the work ended.
    let text = output.text.trim_end();
    let start = text.ceil_char_boundary(text.len().saturating_sub(TEXT_LIMIT));
    if start > 0 {
        let note = format!("… the first {} KB are left out", start.div_ceil(1024));
        page.text(&note, WARNING);
    }
    page.text(&text[start..], PLAIN);
}
