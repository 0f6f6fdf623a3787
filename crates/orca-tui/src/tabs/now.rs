//! All runs at a glance: what needs a person, who works where, and what finished lately.

use orca_model::present::{count, done_of_all, dotted};
use orca_model::{ActiveAgent, FinishedTask, LiveActivity, Overview, Project};

use super::context::Context;
use super::findings::{self, Scope};
use super::phrases;
use crate::document::{BlockWriter, Document, Target};
use crate::text::{self, muted, plain, spaces, span};
use crate::theme::{self, GOOD};

/// Sub-workers are indented no further than this many levels.
const DEEPEST: usize = 4;

pub(super) fn write<'a>(doc: &mut Document<'a>, cx: Context<'a>) {
    let snapshot = &cx.data.snapshot;
    let overview = Overview::new(snapshot);
    if snapshot.runs.is_empty() {
        doc.note("No runs yet. Start an orchestration in Orca and it will appear here.");
    } else if overview.needs.is_empty() {
        doc.add("calm", |out| {
            out.line(vec![span("✓", GOOD), plain(" Nothing needs you.")]);
            out.blank();
        });
    }
    let needs = [overview.needs, overview.just_asked].concat();
    if let [only] = &needs[..] {
        findings::add(doc, cx, only.clone(), Scope::Everything);
    } else if !needs.is_empty() {
        for need in needs {
            findings::add_folded(doc, cx, need);
        }
        doc.add("after needs", BlockWriter::blank);
    }
    for project in overview.projects {
        doc.add(("project", project.name), move |out| {
            write_project(out, cx, &project);
            out.blank();
        });
    }
    if !overview.finished.is_empty() {
        doc.add("finished", |out| out.heading("Finished in the last hour"));
    }
    for task in overview.finished {
        doc.add(task.id, move |out| finished(out, cx, &task));
    }
    if let dormant @ 1.. = overview.totals.dormant_runs {
        doc.note(format!(
            "{} folded away under history.",
            count(dormant, "dormant run")
        ));
    }
}

fn write_project(out: &mut BlockWriter, cx: Context<'_>, project: &Project<'_>) {
    out.heading(project.name.unwrap_or("No recorded project"));
    for run in &project.runs {
        let mut bar = vec![spaces(2)];
        bar.extend(phrases::progress(run, 10));
        bar.push(plain(format!(" {:>7}", done_of_all(run))));
        out.link(Target::run(&run.id), |out| {
            out.spread(vec![plain(&run.label)], bar)
        });
        for agent in project.agents.iter().filter(|it| *it.run_id == run.id) {
            out.indented(2 + 2 * agent.depth.min(DEEPEST), |out| {
                active(out, cx, agent)
            });
        }
    }
    for live in &project.unmanaged {
        unmanaged(out, cx, live);
    }
}

fn active(out: &mut BlockWriter, cx: Context<'_>, active: &ActiveAgent<'_>) {
    let agent = active.agent;
    let mut left = text::fit(phrases::agent(agent), 15);
    left.push(plain(active.task_title));
    let sub_workers = (active.sub_workers > 0).then(|| count(active.sub_workers, "sub-worker"));
    let program = phrases::program(&agent.kind, &agent.requested_model);
    let age = active.dispatched_at.map(|at| cx.clock.age(at));
    let right = muted(format!("  {}", dotted([sub_workers, Some(program), age])));
    out.link(Target::task(&agent.task_id), |out| {
        let right = text::clip(vec![right], out.width() / 2);
        out.spread(left, right);
    });
    if let Some(live) = &agent.live {
        out.indented(2, |out| {
            out.line(vec![muted(phrases::live(live, cx.clock))])
        });
    }
}

fn unmanaged(out: &mut BlockWriter, cx: Context<'_>, live: &LiveActivity) {
    let (glyph, style) = match live.needs_person {
        true => theme::blockage(Some(orca_model::Severity::Blocked)),
        false => ("◇", theme::MUTED),
    };
    let name = dotted([Some("unmanaged"), live.agent_kind.as_deref()]);
    out.item(span(glyph, style), |out| {
        out.wrap(vec![
            plain(name),
            spaces(2),
            muted(phrases::live(live, cx.clock)),
        ]);
    });
}

fn finished(out: &mut BlockWriter, cx: Context<'_>, task: &FinishedTask<'_>) {
    let mut left = phrases::titled(task.status, task.title);
    left.push(muted(format!(" · {}", task.run_label)));
    let agent = task.agent.map(ToString::to_string);
    let took = task.duration.map(|span| format!("took {}", span.label()));
    let right = dotted([agent, took, Some(cx.clock.ago(task.finished_at))]);
    out.link(Target::task(task.id), |out| {
        out.spread(left, vec![spaces(2), muted(right)]);
    });
}
