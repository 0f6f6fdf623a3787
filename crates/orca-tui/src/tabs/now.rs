//! All runs at a glance: what needs a person, who works where, and what finished lately.

use orca_model::{ActiveAgent, FinishedTask, LiveActivity, Overview, Project};

use super::findings::{self, Scope};
use super::{Context, phrases};
use crate::document::{Document, Page, Target};
use crate::text::{self, count, dotted, muted, plain, spaces, span};
use crate::theme::{self, GOOD};

/// Sub-workers are indented no further than this many levels.
const DEEPEST: usize = 4;

pub(super) fn write<'a>(doc: &mut Document<'a>, cx: Context<'a>) {
    let snapshot = &cx.data.snapshot;
    let overview = Overview::new(snapshot);
    if snapshot.runs.is_empty() {
        doc.note("No runs yet. Start an orchestration in Orca and it will appear here.");
    } else if overview.needs.is_empty() {
        doc.add("calm", |page| {
            page.line(vec![span("✓", GOOD), plain(" Nothing needs you.")]);
            page.blank();
        });
    }
    let needs = [overview.needs, overview.just_asked].concat();
    if let [only] = &needs[..] {
        findings::add(doc, cx, only.clone(), Scope::Everything);
    } else if !needs.is_empty() {
        for need in needs {
            findings::add_folded(doc, cx, need);
        }
        doc.add("after needs", Page::blank);
    }
    for project in overview.projects {
        doc.add(("project", project.name), move |page| {
            write_project(page, cx, &project);
            page.blank();
        });
    }
    if !overview.finished.is_empty() {
        doc.add("finished", |page| page.heading("Finished in the last hour"));
    }
    for task in overview.finished {
        doc.add(task.id, move |page| finished(page, cx, &task));
    }
    if let dormant @ 1.. = overview.totals.dormant_runs {
        doc.note(format!(
            "{} folded away under history.",
            count(dormant, "dormant run")
        ));
    }
}

fn write_project(page: &mut Page, cx: Context<'_>, project: &Project<'_>) {
    page.heading(project.name.unwrap_or("No recorded project"));
    for run in &project.runs {
        let mut bar = vec![spaces(2)];
        bar.extend(phrases::progress(run, 10));
        bar.push(plain(format!(" {:>7}", phrases::done_of_all(run))));
        page.link(Target::run(&run.id), |page| {
            page.spread(vec![plain(&run.label)], bar)
        });
        for agent in project.agents.iter().filter(|it| *it.run_id == run.id) {
            page.indented(2 + 2 * agent.depth.min(DEEPEST), |page| {
                active(page, cx, agent)
            });
        }
    }
    for live in &project.unmanaged {
        unmanaged(page, cx, live);
    }
}

fn active(page: &mut Page, cx: Context<'_>, active: &ActiveAgent<'_>) {
    let agent = active.agent;
    let mut left = text::fit(phrases::agent(agent), 15);
    left.push(plain(active.task_title));
    let sub_workers = (active.sub_workers > 0).then(|| count(active.sub_workers, "sub-worker"));
    let program = phrases::program(&agent.kind, &agent.requested_model);
    let age = active.dispatched_at.map(|at| cx.clock.age(at));
    let right = muted(format!("  {}", dotted([sub_workers, Some(program), age])));
    page.link(Target::task(&agent.task_id), |page| {
        let right = text::clip(vec![right], page.width() / 2);
        page.spread(left, right);
    });
    if let Some(live) = &agent.live {
        page.indented(2, |page| {
            page.line(vec![muted(phrases::live(live, cx.clock))])
        });
    }
}

fn unmanaged(page: &mut Page, cx: Context<'_>, live: &LiveActivity) {
    let (glyph, style) = match live.needs_person {
        true => theme::blockage(Some(orca_model::Severity::Blocked)),
        false => ("◇", theme::MUTED),
    };
    let name = dotted([Some("unmanaged"), live.agent_kind.as_deref()]);
    page.item(span(glyph, style), |page| {
        page.wrap(vec![
            plain(name),
            spaces(2),
            muted(phrases::live(live, cx.clock)),
        ]);
    });
}

fn finished(page: &mut Page, cx: Context<'_>, task: &FinishedTask<'_>) {
    let mut left = phrases::titled(task.status, task.title);
    left.push(muted(format!(" · {}", task.run_label)));
    let agent = task.agent.map(ToString::to_string);
    let took = task.duration.map(|span| format!("took {}", span.label()));
    let right = dotted([agent, took, Some(cx.clock.ago(task.finished_at))]);
    page.link(Target::task(task.id), |page| {
        page.spread(left, vec![spaces(2), muted(right)]);
    });
}
