//! The overview of a task, its spec and its result.

use orca_model::{Run, RunDetail, Task, TaskText};

use super::findings::{self, Scope};
use super::{Context, phrases};
use crate::document::{Document, Key, Page, Target};
use crate::text::{count, dotted, muted, plain, spaces, span};
use crate::theme::{self, PLAIN};

pub(super) fn overview<'a>(
    doc: &mut Document<'a>,
    cx: Context<'a>,
    run: &'a Run,
    task: &'a Task,
    detail: Option<&'a RunDetail>,
) {
    for need in run.needs() {
        if need.task().is_some_and(|(id, _)| *id == task.id) {
            findings::add(doc, cx, need, Scope::Task);
        }
    }
    doc.add("state", move |page| {
        let (glyph, style) = theme::status(&task.status);
        let tries = dotted([
            (task.retries() > 0).then(|| count(task.attempts.len(), "attempt")),
            (task.failures() > 0).then(|| count(task.failures(), "failure")),
        ]);
        let status = span(format!("{glyph} {}", task.status.label()), style);
        page.labelled("status", |page| {
            page.wrap(vec![status, spaces(2), muted(tries)])
        });
        page.field("why", task.why.as_ref());
        let report = detail.and_then(|detail| detail.text(&task.id)?.report.as_ref());
        page.field(
            "reported",
            report.map(|it| orca_model::excerpt(&it.summary, 300)),
        );
        page.field("failure", task.attempt().and_then(|it| it.failure.as_ref()));
        agent(page, cx, run, task);
    });
    doc.add("relations", move |page| relations(page, cx, run, task));
    doc.add("record", move |page| {
        if let Some(span) = task.span(cx.clock.now) {
            let caption = muted(format!(" · {}", span.caption()));
            page.labelled("time", |page| page.wrap(vec![plain(span.label()), caption]));
        }
        page.field("created", task.created_at.map(|at| cx.clock.in_full(at)));
        page.field(
            "finished",
            task.finished_at().map(|at| cx.clock.in_full(at)),
        );
        page.field("title", Some(&task.title));
        page.field("id", Some(task.id.as_str()));
    });
}

fn agent(page: &mut Page, cx: Context<'_>, run: &Run, task: &Task) {
    let Some(attempt) = task.attempt() else {
        return;
    };
    let agent = task.agent.as_ref().and_then(|name| run.agent(name));
    if let Some(agent) = agent {
        // An agent that has gone on to another task is in a state that says nothing of this one.
        let mut words = match agent.task_id == task.id {
            true => phrases::agent(agent),
            false => vec![plain(agent.name.as_str())],
        };
        let (kind, model) = phrases::requested(run, task);
        let program = phrases::program(kind, model);
        words.extend([spaces(2), muted(program)]);
        let target = Target::PickAgent(run.summary.id.clone(), agent.name.clone());
        page.labelled("agent", |page| page.link(target, |page| page.line(words)));
    }
    let live = agent
        .filter(|it| it.task_id == task.id)
        .and_then(|it| it.live.as_ref());
    page.field("live", live.map(|live| phrases::live(live, cx.clock)));
    page.field("phase", attempt.phase.as_ref());
    if let Some(seen) = attempt.last_seen {
        page.labelled("last seen", |page| page.wrap(phrases::seen(seen, cx.clock)));
    }
    let host = attempt.host.as_ref().map(ToString::to_string);
    let worktree = attempt.worktree.as_ref().map(phrases::worktree);
    page.field("where", Some(dotted([host.as_deref(), worktree])));
}

fn relations(page: &mut Page, cx: Context<'_>, run: &Run, task: &Task) {
    let present = task
        .deps
        .iter()
        .filter(|id| !task.missing_deps.contains(id));
    phrases::task_links(page, cx, "depends on", present);
    for id in &task.missing_deps {
        page.field("missing", Some(id.as_str()));
    }
    phrases::task_links(page, cx, "needed by", &task.dependants);
    lineage(page, cx, run, task);
}

/// What groups or started a task, and what it groups or started.
pub(super) fn lineage(page: &mut Page, cx: Context<'_>, run: &Run, task: &Task) {
    phrases::task_links(page, cx, "part of", &task.parent_id);
    phrases::task_links(page, cx, "started by", &task.started_by);
    let is_it = |id: &Option<_>| id.as_ref() == Some(&task.id);
    let children = (run.tasks.iter()).filter(|it| is_it(&it.parent_id) || is_it(&it.started_by));
    phrases::task_links(page, cx, "children", children.map(|child| &child.id));
    page.labelled("coordinates", |page| {
        for nested in &cx.data.snapshot.runs {
            if nested
                .parent
                .as_ref()
                .is_some_and(|it| it.task_id == task.id)
            {
                page.link(Target::run(&nested.id), |page| {
                    page.line(vec![plain(&nested.label)])
                });
            }
        }
    });
}

pub(super) fn spec<'a>(doc: &mut Document<'a>, task: &Task, detail: &'a RunDetail) {
    match detail.text(&task.id).filter(|text| !text.spec.is_empty()) {
        Some(text) => doc.add("spec", |page| page.markdown(&text.spec)),
        None => doc.note("This task has no spec."),
    }
}

pub(super) fn result<'a>(
    doc: &mut Document<'a>,
    cx: Context<'a>,
    task: &Task,
    detail: &'a RunDetail,
) {
    let Some(TaskText { result, report, .. }) = detail.text(&task.id) else {
        return doc.note("Reading…");
    };
    if let Some(report) = report {
        doc.add("report", move |page| {
            if let Some(outcome) = &report.outcome {
                let (glyph, style) = theme::outcome(outcome);
                let claim = span(format!("{glyph} {outcome}"), style);
                page.line(vec![claim, muted(" · in the agent's own words")]);
            }
            page.markdown(&report.summary);
            page.blank();
            phrases::report_fields(page, report);
        });
    }
    match (result, report) {
        (Some(stored), None) => doc.add("stored", |page| page.markdown(stored)),
        (Some(stored), Some(report)) if *stored != report.summary => {
            let name = (task.id.clone(), "stored");
            let key = Key::of(&name);
            doc.add(name, move |page| {
                let unfolded = cx.choices.unfolded.contains(&key);
                let label = format!("{} as stored in tasks.result", theme::fold(!unfolded));
                page.link(Target::Fold(key), |page| page.note(&label));
                if unfolded {
                    page.text(stored, PLAIN);
                }
            });
        }
        (None, None) if task.status.is_finished() => doc.note("Orca recorded no result."),
        (None, None) => doc.note("No result yet."),
        _ => {}
    }
}
