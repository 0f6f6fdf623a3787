//! The rows of the tree.

use orca_model::present::{RowId, Totals, TreeRow, cost, count, format_age};
use orca_model::{RunKind, RunSummary};
use ratatui_core::buffer::Buffer;
use ratatui_core::layout::{Offset, Rect};
use ratatui_core::style::Style;
use ratatui_core::text::Span;

use super::task_row::{TaskColumns, TaskLine, lineage};
use super::{put_lines, put_thumb};
use crate::app::{App, Focus};
use crate::tabs::phrases;
use crate::text::{self, Spans, muted, spaces, span};
use crate::theme::{self, BAD, MUTED, PLAIN, RELATED, SELECTED, STRONG};

/// The cells that an age below a hundred days takes, with the space before it.
const AGE: usize = 4;
/// Columns are sized for this many rows on either side of those in view, so that they seldom move.
const SIZED_AROUND: usize = 100;

pub(super) fn draw(screen: &mut Buffer, app: &mut App, area: Rect) {
    let height = usize::from(area.height);
    if height == 0 {
        return;
    }
    let first = app.tree_state.scroll_into_view(height);
    let visible = app.tree_state.visible();
    let width = usize::from(area.width) - 1;
    let near = visible.iter().take(first + height + SIZED_AROUND);
    let near = near.skip(first.saturating_sub(SIZED_AROUND));
    let ages = near.clone().map(|&position| age(app, position).len() + 1);
    let age_width = ages.fold(AGE, usize::max);
    let rows = Rows {
        app,
        width,
        age_width,
    };
    let tasks: Vec<_> = near.filter_map(|&position| rows.task(position)).collect();
    let columns = TaskColumns::fitting(&tasks, width - age_width);

    for (line, &position) in area.rows().zip(&visible[first..]) {
        put_lines(screen, line, [rows.line(position, columns)]);
        if position == app.tree_state.cursor() {
            let style = if app.focus == Focus::Tree {
                SELECTED
            } else {
                STRONG
            };
            screen.set_style(line.offset(Offset::new(1, 0)).intersection(line), style);
        }
    }
    if let hidden @ 1.. = visible.len().saturating_sub(height) {
        put_thumb(screen, area, first as f64 / hidden as f64);
    }
}

fn age(app: &App, position: usize) -> String {
    let row = &app.tree_state.tree().rows()[position];
    let now = app.data.snapshot.now_on(row.machine());
    row.since.map(|at| format_age(now - at)).unwrap_or_default()
}

/// Rows go by their position in the tree.
struct Rows<'a> {
    app: &'a App,
    /// The cells after the mark of relation.
    width: usize,
    age_width: usize,
}

impl Rows<'_> {
    fn line(&self, position: usize, columns: TaskColumns) -> Spans {
        let tree_state = &self.app.tree_state;
        let row = &tree_state.tree().rows()[position];
        let mark = match tree_state.relation(position) {
            _ if position == tree_state.cursor() => span("›", STRONG),
            Some(relation) => span(theme::relation(relation), RELATED.bold()),
            None => spaces(1),
        };
        let style = self.style(position);
        let fold = |words: Spans| {
            let glyph = match (row.descendants, &row.id) {
                (0, RowId::Run(_)) => "·",
                _ => theme::fold(tree_state.is_folded(row)),
            };
            [vec![self.guides(position), muted(glyph), spaces(1)], words].concat()
        };
        let (left, mut right) = match (self.task(position), &row.id, &row.run) {
            (Some(task), ..) => (task.line(columns, self.width - self.age_width), Vec::new()),
            (_, RowId::Run(_), Some(run)) => {
                let name = [span(&run.summary.label, style.bold())].into_iter();
                (
                    fold(name.chain(lineage(row)).collect()),
                    self.progress(row, &run.summary),
                )
            }
            (_, RowId::Done(..), _) => {
                let label = format!("done ({})", row.gathered);
                (fold(vec![span(label, MUTED.patch(style))]), Vec::new())
            }
            (_, RowId::History, _) => (fold(self.history(row)), Vec::new()),
            _ => (self.now(), Vec::new()),
        };
        let (age, width) = (age(self.app, position), self.age_width);
        right.push(muted(format!("{age:>width$}")));
        [vec![mark], text::spread(left, right, self.width)].concat()
    }

    fn style(&self, position: usize) -> Style {
        let relation = self.app.tree_state.relation(position);
        relation.map_or(PLAIN, |_| RELATED)
    }

    fn task(&self, position: usize) -> Option<TaskLine> {
        let row = &self.app.tree_state.tree().rows()[position];
        let (task, folded) = (row.task()?, self.app.tree_state.is_folded(row));
        let (guides, style) = (self.guides(position), self.style(position));
        let clock = self.app.clock();
        Some(TaskLine::new(guides, row, task, folded, style, clock))
    }

    /// The lines that lead to a row from those that it is under.
    fn guides(&self, position: usize) -> Span<'static> {
        let tree_state = &self.app.tree_state;
        let (rows, visible) = (tree_state.tree().rows(), tree_state.visible());
        let has_later_sibling = |at: usize| {
            let next = visible.partition_point(|&other| other <= at + rows[at].descendants);
            visible
                .get(next)
                .is_some_and(|&next| rows[next].parent == rows[at].parent)
        };
        let path = std::iter::once(position).chain(tree_state.tree().ancestors(position));
        let nested = path.filter(|&at| rows[at].parent.is_some());
        let mut guides: Vec<_> = nested
            .map(|at| match (at == position, has_later_sibling(at)) {
                (true, true) => "├─ ",
                (true, false) => "└─ ",
                (false, true) => "│  ",
                (false, false) => "   ",
            })
            .collect();
        guides.push(" ");
        guides.reverse();
        muted(guides.concat())
    }

    fn now(&self) -> Spans {
        let nothing_kept = self.app.tree_state.tree().rows().len() == 1;
        let words = if nothing_kept && !self.app.filter.for_tasks().is_empty() {
            "Nothing matches the filter; Esc clears it".to_owned()
        } else {
            Totals::of(&self.app.data.snapshot).of_agents()
        };
        vec![span(" Now", STRONG), spaces(2), muted(words)]
    }

    fn history(&self, row: &TreeRow) -> Spans {
        let label = muted(format!("history ({})  ", count(row.gathered, "run")));
        let remark = match &self.app.data.whole_runs {
            Some(Err(error)) => span(error.to_string(), BAD),
            None if !self.app.tree_state.is_folded(row) => muted("reading…"),
            _ => muted("finished or dormant"),
        };
        vec![label, remark]
    }

    /// The right-hand side of a run's row.
    fn progress(&self, row: &TreeRow, run: &RunSummary) -> Spans {
        let (glyph, style) = theme::blockage(row.attention);
        let trouble = match (row.blockage, run.attention_count) {
            (Some(kind), _) => format!("  {glyph} {}", kind.label()),
            (None, 0) => String::new(),
            (None, count) => format!("  {glyph} {count}"),
        };
        let mut spans = phrases::run_marks(&self.app.data.snapshot, run);
        let usage = row.run.as_ref().and_then(|run| run.usage.as_ref());
        let cost = usage.filter(|_| self.width >= 90).and_then(cost);
        spans.extend(cost.map(|cost| muted(format!("  {cost}"))));
        spans.extend([span(trouble, style), spaces(2)]);
        if run.kind == RunKind::Unplaced {
            spans.push(muted("only mail"));
        } else {
            let width = if self.width < 70 { 6 } else { 10 };
            spans.extend(phrases::progress(run, width, 5));
        }
        spans
    }
}
