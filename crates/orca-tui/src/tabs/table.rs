//! The tasks of all runs as one table.

use orca_model::present::{TaskSort, TaskTable, TaskTableRow, count};

use super::context::{Context, when_read};
use crate::document::{Document, PassageWriter, Target};
use crate::text::{self, Spans, label, muted, plain, spaces, span};
use crate::theme::{self, MUTED, PLAIN};

/// Below this width, the run is left out.
const ROOMY: usize = 72;

pub(super) fn write<'a>(doc: &mut Document<'a>, cx: Context<'a>) {
    if when_read(doc, cx.data.whole_runs.as_ref()).is_none() {
        return;
    }
    let (sort, reverse) = (cx.tab_state.sort, cx.tab_state.reverse);
    let table = TaskTable::new(cx.data.runs(), &cx.filter.for_tasks(), cx.clock.now);
    let table = table.sorted(sort, reverse);
    let arrow = if sort.descends() != reverse {
        "↓"
    } else {
        "↑"
    };
    let (total, order) = (count(table.total, "task"), sort.name());
    doc.note(format!(
        "{total} by {order} {arrow} · o changes the order, O reverses it"
    ));
    doc.add("heading", move |out| {
        let last = time_column(sort).name();
        let cells = [
            "task", "run", "status", "agent", "tries", "fail", "took", last,
        ];
        let line = columns(out, cells.map(|title| vec![muted(title)]));
        out.line(line);
    });
    for row in table.rows {
        doc.add((row.run_id, row.id), move |out| {
            write_row(out, cx.on(row.machine), &row)
        });
    }
}

/// The time that the last column shows: the one that the table is ordered by, if it is by one.
fn time_column(sort: TaskSort) -> TaskSort {
    match sort {
        TaskSort::Dispatched | TaskSort::Finished => sort,
        _ => TaskSort::Created,
    }
}

fn write_row(out: &mut PassageWriter, cx: Context<'_>, row: &TaskTableRow<'_>) {
    let at = row.time(time_column(cx.tab_state.sort));
    let (glyph, style) = theme::status(row.status);
    let took = row.duration.map(|span| span.short_label());
    let number = |number: usize| span(number.to_string(), if number > 0 { PLAIN } else { MUTED });
    let mut title = vec![span(glyph, style), spaces(1)];
    title.extend(cx.machine_label().map(|name| muted(format!("{name}: "))));
    title.push(plain(row.title));
    if let Some(note) = row.attempt_note() {
        title.extend([spaces(2), label(note)]);
    }
    let cells = [
        title,
        vec![muted(row.run_label)],
        vec![span(row.status.label(), style)],
        vec![plain(row.agent.map_or("", |name| name))],
        vec![number(row.attempt_count)],
        vec![number(row.failure_count)],
        vec![plain(took.unwrap_or_default())],
        vec![muted(at.map(|at| cx.clock.ago(at)).unwrap_or_default())],
    ];
    let line = columns(out, cells);
    out.link(Target::task(row.run_id, row.id), |out| out.line(line));
}

fn columns(out: &PassageWriter, cells: [Spans; 8]) -> Spans {
    let roomy = out.width() >= ROOMY;
    let (tries, fail) = if roomy { (5, 4) } else { (0, 0) };
    let fixed = [10, 5, tries, fail, 8, 8];
    let taken: usize = fixed
        .iter()
        .filter(|width| **width > 0)
        .map(|width| width + 1)
        .sum();
    let free = out.width().saturating_sub(taken);
    let run = if out.width() >= ROOMY + 20 {
        free * 2 / 5
    } else {
        0
    };
    let widths = [free - run, run.saturating_sub(1)].into_iter().chain(fixed);
    let shown = cells
        .into_iter()
        .zip(widths)
        .filter(|(_, width)| *width > 0);
    let fitted: Vec<_> = shown.map(|(cell, width)| text::fit(cell, width)).collect();
    fitted.join(&spaces(1))
}
