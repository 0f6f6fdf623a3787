//! All runs at a glance: what needs a person, who is doing what, and what finished lately.

use orca_model::present::{self, count, done_of_all, dotted};
use orca_model::{FinishedTask, Overview, Project, RunSummary};

use super::agent_rows::{self, Columns};
use super::context::Context;
use super::findings::{self, Level};
use super::phrases;
use crate::document::{BlockWriter, Document, Target};
use crate::text::{self, muted, plain, spaces, span};
use crate::theme::{GOOD, STRONG};

const NO_PROJECT: &str = "No recorded project";

pub(super) fn write<'a>(doc: &mut Document<'a>, cx: Context<'a>) {
    let snapshot = &cx.data.snapshot;
    let overview = Overview::new(snapshot);
    let is_empty = snapshot.runs.is_empty() && overview.projects.is_empty();
    if overview.needs.is_empty() && is_empty {
        doc.note(match cx.filter.scope().is_empty() {
            true => "No runs or agents yet. Start one in Orca and it will appear here.",
            false => "Nothing is going on here. Esc shows everything again.",
        });
    }
    write_needs(doc, cx, &overview, is_empty);

    let rows = overview.projects.iter().flat_map(|project| &project.rows);
    let columns = Columns::fitting(cx, rows, doc.width());
    for project in &overview.projects {
        write_project(doc, cx, project, columns);
    }
    write_finished(doc, cx, &overview);
    if let dormant @ 1.. = overview.totals.dormant_runs {
        doc.note(format!(
            "{} folded away under history.",
            count(dormant, "dormant run")
        ));
    }
}

fn write_needs<'a>(
    doc: &mut Document<'a>,
    cx: Context<'a>,
    overview: &Overview<'a>,
    is_empty: bool,
) {
    if overview.needs.is_empty() && !is_empty {
        doc.add("calm", |out| {
            out.line(vec![span("✓", GOOD), plain(" Nothing needs you.")])
        });
    }
    let listed = [&overview.needs, &overview.just_asked, &overview.warnings];
    let listed = Vec::from_iter(listed.into_iter().flatten().cloned());
    // A single finding has room to be shown whole, and ends with its own blank line.
    let is_whole = overview.needs.len() == 1 && listed.len() == 1;
    for need in listed {
        match is_whole {
            true => findings::add(doc, cx, need, Level::Everything),
            false => findings::add_folded(doc, cx, need),
        }
    }
    findings::add_snoozed(doc, cx, overview.snoozed.clone(), Level::Everything);
    if !is_whole && overview.snoozed.is_empty() {
        doc.add("after needs", BlockWriter::blank);
    }
}

fn write_project<'a>(
    doc: &mut Document<'a>,
    cx: Context<'a>,
    project: &Project<'a>,
    columns: Columns,
) {
    let (name, spend) = (
        project.name,
        project.usage.as_ref().and_then(present::spend),
    );
    doc.add(("project", name), move |out| {
        let name = vec![span(name.unwrap_or(NO_PROJECT), STRONG), spaces(1)];
        let spend = Vec::from_iter(spend.as_ref().map(|it| muted(format!(" {it}"))));
        let rule = out
            .width()
            .saturating_sub(text::width(&name) + text::width(&spend));
        out.line([name, vec![muted("─".repeat(rule))], spend].concat());
    });
    let add_rows = |doc: &mut Document<'a>, run| {
        for row in project.rows.iter().filter(|row| row.run_id == run).cloned() {
            let key = (name, row.key.clone(), row.title, row.machine);
            doc.add(key, move |out| agent_rows::write(out, cx, &row, columns));
        }
    };
    // Agents in no run come first, where they cannot be taken for those of the run above.
    add_rows(doc, None);
    for &run in &project.runs {
        doc.add((name, &run.id), move |out| write_run(out, cx, run));
        add_rows(doc, Some(&run.id));
    }
    doc.add(("after project", name), BlockWriter::blank);
}

fn write_run(out: &mut BlockWriter, cx: Context<'_>, run: &RunSummary) {
    let mut right = phrases::run_marks(&cx.data.snapshot, run);
    right.push(spaces(2));
    if run.task_count == 0 {
        right.push(muted("no tasks"));
    } else {
        right.extend(phrases::progress(run, 10));
        right.push(plain(format!(" {:>7}", done_of_all(run))));
    }
    out.link(Target::run(&run.id), |out| {
        out.spread(vec![plain(&run.label)], right)
    });
}

fn write_finished<'a>(doc: &mut Document<'a>, cx: Context<'a>, overview: &Overview<'a>) {
    if overview.finished.is_empty() {
        return;
    }
    doc.add("finished", |out| out.heading("Finished in the last hour"));
    for project in overview.catch_up() {
        for run in project.runs {
            let machine = cx.data.snapshot.machine_label(run.id.machine());
            doc.note(dotted([project.name, Some(run.label), machine]));
            for task in run.tasks {
                add_finished_task(doc, cx, task);
            }
        }
    }
    doc.add("after finished", BlockWriter::blank);
}

fn add_finished_task(doc: &mut Document<'_>, cx: Context<'_>, task: &FinishedTask<'_>) {
    let mut left = [vec![spaces(2)], phrases::titled(task.status, task.title)].concat();
    left.extend(
        cx.data
            .results
            .get(task.id)
            .map(|line| muted(format!("  {line}"))),
    );
    let right = dotted([
        task.agent.map(ToString::to_string),
        task.agent_kind.map(str::to_owned),
        (task.usage.as_ref().filter(|it| !it.pending)).and_then(present::cost),
        Some(cx.on(task.run_id.machine()).clock.ago(task.finished_at)),
    ]);
    let (right, target) = (
        vec![spaces(2), muted(right)],
        Target::task_in(task.run_id, task.id),
    );
    doc.add((task.run_id, task.id), move |out| {
        out.link(target.clone(), |out| {
            out.spread(left.clone(), right.clone())
        });
    });
}
