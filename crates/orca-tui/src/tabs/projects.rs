//! The agents on Now, one line each: on what, doing what, for how long and how full.

use orca_model::RunSummary;
use orca_model::present::{AgentRow, Project, count, format_age};

use super::blocks::spans;
use super::{Context, phrases};
use crate::document::{Document, PassageWriter, Target};
use crate::text::{self, GAP, Spans, cell, muted, plain, spaces, span};
use crate::theme::{self, STRONG};

/// The cells for an age, with the space before it.
const AGE: usize = 5;

/// Other columns give way until this much is left for what the agent is doing.
const READABLE_ACTIVITY: usize = 26;

/// Sub-workers are indented no further than this many levels.
const DEEPEST: usize = 4;

pub(super) fn add<'a>(doc: &mut Document<'a>, cx: Context<'a>, projects: Vec<Project<'a>>) {
    let rows = Vec::from_iter(projects.iter().flat_map(Project::rows));
    let columns = AgentColumns::fitting(cx, &rows, doc.width());
    for project in projects {
        let (name, spend) = (project.label(), project.spend());
        doc.add(("project", name), move |out| {
            let name = vec![span(name, STRONG), spaces(1)];
            let mut spend = spans(cx, &spend);
            spend.insert(0, spaces(usize::from(!spend.is_empty())));
            let rule = out
                .width()
                .saturating_sub(text::width(&name) + text::width(&spend));
            out.line([name, vec![muted("─".repeat(rule))], spend].concat());
        });
        let add_rows = |doc: &mut Document<'a>, rows: Vec<AgentRow<'a>>, indent| {
            for row in rows {
                doc.add((name, row.link(), row.title), move |out| {
                    write_row(out, cx, &row, columns, indent)
                });
            }
        };
        for (run, rows) in project.runs {
            doc.add((name, &run.summary.id), move |out| {
                write_run(out, cx, &run.summary)
            });
            add_rows(doc, rows, IN_RUN);
        }
        add_rows(doc, project.others, 0);
    }
}

/// Only a run's own agents are indented, so the others cannot be taken for them.
const IN_RUN: usize = 2;

fn write_run(out: &mut PassageWriter, cx: Context<'_>, run: &RunSummary) {
    let mut right = phrases::run_marks(&cx.data.snapshot, run);
    right.push(spaces(2));
    right.extend(phrases::progress(run, 10, 7));
    out.link(Target::run(&run.id), |out| {
        out.spread(vec![plain(&run.label)], right)
    });
}

/// The widths of the columns, which all rows share. What the agent is doing takes the rest.
#[derive(Clone, Copy)]
struct AgentColumns {
    title: usize,
    machine: usize,
    model: usize,
    context: usize,
    has_bars: bool,
}

impl AgentColumns {
    fn fitting(cx: Context<'_>, rows: &[&AgentRow<'_>], width: usize) -> Self {
        let widest = |cell: &dyn Fn(&AgentRow<'_>) -> Spans| {
            text::column_width(rows.iter().map(|row| cell(row)), usize::MAX)
        };
        let whole_title = widest(&|row| title(row, IN_RUN));
        let full = Self {
            title: whole_title.min(width * 3 / 10 + GAP),
            machine: widest(&|row| machine(cx, row)).min(12),
            model: widest(&model).min(18),
            context: widest(&|row| phrases::context(row.usage, true)),
            has_bars: true,
        };
        let without_bars = Self {
            context: widest(&|row| phrases::context(row.usage, false)),
            has_bars: false,
            ..full
        };
        let roomy = [full, without_bars]
            .into_iter()
            .find(|choice| choice.taken() + READABLE_ACTIVITY <= width);
        let mut chosen = roomy.unwrap_or(Self {
            model: 0,
            ..without_bars
        });
        let spare = width.saturating_sub(chosen.taken() + widest(&|row| doing(cx, row)));
        chosen.title = whole_title.min(chosen.title + spare);
        chosen
    }

    fn taken(self) -> usize {
        self.title + self.machine + self.model + self.context + AGE
    }
}

/// A worker leads to its task, and any other agent to its own screen.
fn write_row(
    out: &mut PassageWriter,
    cx: Context<'_>,
    row: &AgentRow<'_>,
    columns: AgentColumns,
    indent: usize,
) {
    let age = row
        .since
        .map_or(String::new(), |since| format_age(row.now - since));
    let context = phrases::context(row.usage, columns.has_bars);
    let line = [
        cell(title(row, indent), columns.title),
        cell(machine(cx, row), columns.machine),
        cell(model(row), columns.model),
        text::fit(doing(cx, row), out.width().saturating_sub(columns.taken())),
        text::spread(Vec::new(), context, columns.context),
        vec![muted(format!("{age:>AGE$}"))],
    ];
    let link = row.task_link().or(row.link());
    out.link(link.as_ref().and_then(Target::of), |out| {
        out.line(line.concat())
    });
}

fn title(row: &AgentRow<'_>, indent: usize) -> Spans {
    let (glyph, style) = theme::agent_row(row);
    let mut title = vec![
        spaces(indent + 2 * row.depth.min(DEEPEST)),
        span(glyph, style),
        spaces(1),
    ];
    title.extend(
        row.worker
            .map(|worker| muted(format!("{:<3} ", worker.name))),
    );
    title.push(plain(row.title));
    title
}

fn machine(cx: Context<'_>, row: &AgentRow<'_>) -> Spans {
    Vec::from_iter(cx.data.snapshot.machine_label(row.machine).map(muted))
}

fn model(row: &AgentRow<'_>) -> Spans {
    Vec::from_iter(row.short_model().map(muted))
}

fn doing(cx: Context<'_>, row: &AgentRow<'_>) -> Spans {
    let subagents = row
        .activity()
        .filter(|activity| activity.detail.is_some())
        .map_or(0, |activity| activity.subagents);
    let compactions = row.usage.map_or(0, |usage| usage.compactions as usize);
    let extras = [(subagents, "subagent"), (compactions, "compaction")]
        .into_iter()
        .filter(|(number, _)| *number > 0);
    let mut words = spans(cx, &row.doing());
    words.extend(extras.map(|(number, noun)| muted(format!(" · {}", count(number, noun)))));
    words
}
