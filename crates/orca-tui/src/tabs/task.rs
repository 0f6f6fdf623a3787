//! The overview of a task, its spec and its result.

use orca_model::present::{TaskResult, agent_fields, count, dotted, report_fields, spend};
use orca_model::{AgentKey, Host, Run, RunDetail, Task, Usage};

use super::context::Context;
use super::findings::{self, Level};
use super::{phrases, steps};
use crate::document::{BlockKey, BlockWriter, Document, Target};
use crate::text::{marked_label, muted, plain, spaces, span};
use crate::theme::{self, PLAIN, STRONG};

pub(super) fn overview<'a>(
    doc: &mut Document<'a>,
    cx: Context<'a>,
    run: &'a Run,
    task: &'a Task,
    detail: Option<&'a RunDetail>,
) {
    let mut needs = run.needs();
    needs.retain(|need| need.task().is_some_and(|(id, _)| *id == task.id));
    findings::add_all(doc, cx, needs, Level::Task);
    doc.add("state", move |out| {
        let (glyph, style) = theme::status(&task.status);
        let tries = dotted([
            (task.retries() > 0).then(|| count(task.attempts.len(), "attempt")),
            (task.failures() > 0).then(|| count(task.failures(), "failure")),
        ]);
        let status = span(format!("{glyph} {}", task.status.label()), style);
        out.labelled("status", |out| {
            out.wrap(vec![status, spaces(2), muted(tries)])
        });
        out.field("why", task.why.as_ref());
        if let Some(result) = detail.and_then(|detail| TaskResult::of(detail, task)) {
            let summary = orca_model::excerpt(&result.report.summary, 300);
            let heading = result.heading.to_lowercase();
            out.labelled_in(heading.len() + 1, &heading, |out| {
                out.wrap(vec![plain(summary)])
            });
        }
        out.field("failure", task.attempt().and_then(|it| it.failure.as_ref()));
        agent(out, cx, run, task);
    });
    doc.add("relations", move |out| relations(out, cx, run, task));
    doc.add("record", move |out| {
        if let Some(span) = task.span(cx.clock.now) {
            out.labelled("time", |out| out.wrap(phrases::duration(cx, &span)));
        }
        out.field("created", task.created_at.map(|at| cx.clock.in_full(at)));
        out.field(
            "finished",
            task.finished_at().map(|at| cx.clock.in_full(at)),
        );
        out.field("title", Some(&task.title));
        out.field("id", Some(task.id.as_str()));
    });
}

fn agent(out: &mut BlockWriter, cx: Context<'_>, run: &Run, task: &Task) {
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
        out.labelled("agent", |out| out.link(target, |out| out.line(words)));
    }
    let reason = attempt.no_activity_reason.as_deref();
    let fields = agent_fields(attempt.activity.as_ref(), reason, attempt.usage.as_ref());
    phrases::fields(out, cx, fields);
    if task.retries() > 0 {
        let total = Usage::sum(task.attempts.iter().filter_map(|it| it.usage.as_ref()));
        out.field("all tries", total.as_ref().and_then(spend));
    }
    out.labelled("steps", |out| {
        steps::latest(out, cx, &AgentKey::Attempt(attempt.id.clone()))
    });
    let live = agent
        .filter(|it| it.task_id == task.id)
        .and_then(|it| it.live.as_ref());
    out.field("live", live.map(|live| phrases::live(live, cx.clock)));
    out.field("phase", attempt.phase.as_ref());
    if let Some(seen) = attempt.last_seen {
        out.labelled("last seen", |out| out.wrap(phrases::seen(cx, seen)));
    }
    // Beside the name of a machine, `local` would seem to be another.
    let host =
        (attempt.host.as_ref()).filter(|it| **it != Host::Local || cx.machine_label().is_none());
    let host = host.map(ToString::to_string);
    let worktree = attempt.worktree.as_ref().map(phrases::worktree);
    out.field(
        "where",
        Some(dotted([cx.machine_label(), host.as_deref(), worktree])),
    );
}

fn relations(out: &mut BlockWriter, cx: Context<'_>, run: &Run, task: &Task) {
    let present = task
        .deps
        .iter()
        .filter(|id| !task.missing_deps.contains(id));
    phrases::task_links(out, cx, "depends on", present);
    for id in &task.missing_deps {
        out.field("missing", Some(id.as_str()));
    }
    phrases::task_links(out, cx, "needed by", &task.dependants);
    lineage(out, cx, run, task);
}

/// What groups or started a task, and what it groups or started.
pub(super) fn lineage(out: &mut BlockWriter, cx: Context<'_>, run: &Run, task: &Task) {
    phrases::task_links(out, cx, "part of", &task.parent_id);
    phrases::task_links(out, cx, "started by", &task.started_by);
    let is_it = |id: &Option<_>| id.as_ref() == Some(&task.id);
    let children = (run.tasks.iter()).filter(|it| is_it(&it.parent_id) || is_it(&it.started_by));
    phrases::task_links(out, cx, "children", children.map(|child| &child.id));
    out.labelled("coordinates", |out| {
        for nested in &cx.data.snapshot.runs {
            if nested
                .parent
                .as_ref()
                .is_some_and(|it| it.task_id == task.id && it.run_id == task.run_id)
            {
                out.link(Target::run(&nested.id), |out| {
                    out.line(vec![plain(&nested.label)])
                });
            }
        }
    });
}

pub(super) fn spec<'a>(doc: &mut Document<'a>, task: &Task, detail: &'a RunDetail) {
    match detail.text(&task.id).filter(|text| !text.spec.is_empty()) {
        Some(text) => doc.add("spec", |out| out.markdown(&text.spec)),
        None => doc.note("This task has no spec."),
    }
}

pub(super) fn result<'a>(
    doc: &mut Document<'a>,
    cx: Context<'a>,
    task: &Task,
    detail: &'a RunDetail,
) {
    let Some(result) = TaskResult::of(detail, task) else {
        return doc.note(match task.status.is_finished() {
            true => "Orca recorded no result.",
            false => "No result yet.",
        });
    };
    let stored = result.stored;
    doc.add("report", move |out| {
        let mut heading = vec![span(result.heading, STRONG), spaces(2)];
        heading.extend(result.outcome.clone().map(marked_label));
        out.line(heading);
        out.markdown(&result.report.summary);
        out.blank();
        phrases::fields(out, cx, report_fields(result.report));
    });
    let Some(stored) = stored else { return };
    let name = (task.id.clone(), "stored");
    let key = BlockKey::of(&name);
    doc.add(name, move |out| {
        let unfolded = cx.tab_state.unfolded.contains(&key);
        let label = format!("{} as stored in tasks.result", theme::fold(!unfolded));
        out.link(Target::Fold(key), |out| out.note(&label));
        if unfolded {
            out.text(stored, PLAIN);
        }
    });
}
