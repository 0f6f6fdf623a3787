//! The rows of the tree.

use orca_model::{RowId, Run, RunKind, Task, Totals, TreeRow};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Span;

use super::{put_lines, put_thumb};
use crate::app::{App, Focus};
use crate::tabs::phrases;
use crate::text::{self, Spans, count, dotted, muted, plain, spaces, span};
use crate::theme::{self, BAD, MUTED, PLAIN, RELATED, SELECTED, STRONG};

const AGE: usize = 4;
/// Columns are sized for this many rows on either side of those in view, so that they seldom move.
const SIZED_AROUND: usize = 200;

pub(super) fn draw(screen: &mut Buffer, app: &mut App, area: Rect) {
    let height = usize::from(area.height);
    if height == 0 {
        return;
    }
    let first = app.outline.scroll_into_view(height);
    let visible = app.outline.visible();
    let sized =
        first.saturating_sub(SIZED_AROUND)..visible.len().min(first + height + SIZED_AROUND);
    let rows = Rows::new(app, usize::from(area.width), &visible[sized]);
    put_lines(
        screen,
        area,
        (first..visible.len()).map(|line| rows.line(line)),
    );

    let cursor = visible[first..]
        .iter()
        .position(|at| *at == app.outline.cursor());
    if let Some(row) = cursor.and_then(|line| area.rows().nth(line)) {
        let style = if app.focus == Focus::Tree {
            SELECTED
        } else {
            STRONG
        };
        screen.set_style(
            Rect {
                x: row.x + 1,
                width: row.width - 1,
                ..row
            },
            style,
        );
    }
    if let hidden @ 1.. = visible.len().saturating_sub(height) {
        put_thumb(screen, area, first as f64 / hidden as f64);
    }
}

struct Rows<'a> {
    app: &'a App,
    /// The cells after the mark of relation.
    width: usize,
    columns: Columns,
}

/// The widths of a task's columns, each with the gap after it. The note takes what is left.
#[derive(Clone, Copy, Default)]
struct Columns {
    title: usize,
    state: usize,
    agent: usize,
    program: usize,
    /// Whether a blockage takes the place of the status word, rather than following it.
    terse: bool,
}

impl<'a> Rows<'a> {
    fn new(app: &'a App, width: usize, positions: &[usize]) -> Self {
        let (width, tree) = (width - 1, app.outline.tree());
        let (mut columns, mut terse_state, mut kind) = (Columns::default(), 0, 0);
        let widen = |column: &mut usize, spans: &[_], most: usize| {
            let needed = text::width(spans);
            *column = (needed + if needed > 0 { 2 } else { 0 }).clamp(*column, most.max(*column));
        };
        for &position in positions {
            let row = &tree.rows()[position];
            let Some(task) = row.task() else { continue };
            let indent = spaces(3 * tree.ancestors(position).count() + 1);
            widen(
                &mut columns.title,
                &[vec![indent], title(row, task, PLAIN)].concat(),
                width,
            );
            widen(&mut columns.state, &state(row, task, false), 32);
            widen(&mut terse_state, &state(row, task, true), 20);
            widen(
                &mut columns.agent,
                &[plain(task.agent.as_deref().unwrap_or_default())],
                7,
            );
            widen(&mut columns.program, &[plain(program(task, true))], 28);
            widen(&mut kind, &[plain(program(task, false))], 10);
        }
        // On a narrow screen the details give way, one by one, until titles can be read.
        let room = |it: Columns| width.saturating_sub(it.state + it.agent + it.program + AGE);
        let readable = columns.title.min(26.max(width * 2 / 5));
        let terse = Columns {
            state: terse_state,
            terse: true,
            ..columns
        };
        let choices = [
            columns,
            terse,
            Columns {
                program: kind,
                ..terse
            },
        ];
        let fitting = choices.into_iter().find(|it| room(*it) >= readable);
        let mut columns = fitting.unwrap_or(Columns {
            program: 0,
            ..terse
        });
        columns.title = columns.title.min(room(columns));
        Self {
            app,
            width,
            columns,
        }
    }

    fn line(&self, line: usize) -> Spans {
        let outline = &self.app.outline;
        let position = outline.visible()[line];
        let row = &outline.tree().rows()[position];
        let relation = outline.relation(position);
        let mark = match relation {
            _ if position == outline.cursor() => span("›", STRONG),
            Some(relation) => span(theme::relation(relation), RELATED.bold()),
            None => spaces(1),
        };
        let style = if relation.is_some() { RELATED } else { PLAIN };
        let start = vec![muted(self.guides(position))];
        let fold = |words: Spans| {
            let glyph = theme::fold(outline.is_folded(row));
            [start.clone(), vec![muted(glyph), spaces(1)], words].concat()
        };
        let cells = match (&row.id, row.run.as_deref(), row.task()) {
            (_, _, Some(task)) => self.task(start, row, task, style),
            (RowId::Run(_), Some(run), _) => self.run(start, row, run, style),
            (RowId::Done(..), ..) => fold(vec![span(
                format!("done ({})", row.gathered),
                MUTED.patch(style),
            )]),
            (RowId::History, ..) => fold(self.history(row, MUTED.patch(style))),
            _ => self.now(),
        };
        [vec![mark], text::clip(cells, self.width)].concat()
    }

    /// The lines that lead to a row from those that it is under.
    fn guides(&self, position: usize) -> String {
        let outline = &self.app.outline;
        let (rows, visible) = (outline.tree().rows(), outline.visible());
        let has_later_sibling = |at: usize| {
            let next = visible.partition_point(|&other| other <= at + rows[at].descendants);
            visible
                .get(next)
                .is_some_and(|&next| rows[next].parent == rows[at].parent)
        };
        let path = std::iter::once(position).chain(outline.tree().ancestors(position));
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
        guides.concat()
    }

    fn now(&self) -> Spans {
        let totals = Totals::of(&self.app.data.snapshot);
        let some = |number: usize, word: &str| (number > 0).then(|| format!("{number} {word}"));
        let others = dotted([
            some(totals.working, "working"),
            some(totals.waiting, "waiting"),
            some(totals.quiet, "quiet"),
            some(totals.unmanaged, "unmanaged"),
        ]);
        let nothing_kept = self.app.outline.tree().rows().len() == 1;
        let words = match self.app.narrowing.describe() {
            Some(_) if nothing_kept => "Nothing matches the filter; Esc clears it".to_owned(),
            _ => others,
        };
        vec![span(" Now", STRONG), spaces(2), muted(words)]
    }

    fn history(&self, row: &TreeRow, style: Style) -> Spans {
        let mut words = vec![span(
            format!("history ({})", count(row.gathered, "run")),
            style,
        )];
        match &self.app.data.history {
            Some(Err(error)) => words.push(span(format!("  {error}"), BAD)),
            None if !self.app.outline.is_folded(row) => words.push(muted("  reading…")),
            _ => words.push(muted("  finished or dormant")),
        }
        words
    }

    fn run(&self, mut left: Spans, row: &TreeRow, run: &Run, style: Style) -> Spans {
        let summary = &run.summary;
        let glyph = match row.descendants {
            0 => "·",
            _ => theme::fold(self.app.outline.is_folded(row)),
        };
        left.extend([muted(glyph), spaces(1), span(&summary.label, style.bold())]);
        left.extend(lineage(row));

        let (glyph, style) = theme::blockage(row.attention);
        let trouble = match (row.blockage, summary.attention_count) {
            (Some(kind), _) => format!("  {glyph} {}", kind.label()),
            (None, 0) if row.attention.is_some() => format!("  {glyph}"),
            (None, 0) => String::new(),
            (None, count) => format!("  {glyph} {count}"),
        };
        let mut right = vec![span(trouble, style), spaces(2)];
        if summary.task_count == 0 {
            let unplaced = summary
                .kind
                .note()
                .filter(|_| summary.kind == RunKind::Unplaced);
            right.push(muted(
                unplaced.map_or("no tasks".to_owned(), str::to_lowercase),
            ));
        } else {
            right.extend(phrases::progress(
                summary,
                if self.width < 70 { 6 } else { 10 },
            ));
            right.push(plain(format!(" {:>5}", phrases::done_of_all(summary))));
        }
        right.push(self.age(row));
        text::spread(left, right, self.width)
    }

    fn task(&self, mut name: Spans, row: &TreeRow, task: &Task, style: Style) -> Spans {
        let columns = self.columns;
        name.extend(title(row, task, style));
        if self.app.outline.is_folded(row) {
            name.insert(4, muted(format!(" ▶ {}", row.descendants)));
        }
        let cell = |spans: Spans, width: usize| {
            text::fit(text::clip(spans, width.saturating_sub(2)), width)
        };
        let mut left = cell(name, columns.title);
        let waits_on: Vec<_> = row.waits_on().take(8).map(|it| it.title.as_str()).collect();
        if row.blockage.is_none() && task.agent.is_none() && !waits_on.is_empty() {
            left.push(muted(format!("waits on {}", waits_on.join(", "))));
        } else {
            left.extend(cell(state(row, task, columns.terse), columns.state));
            left.extend(cell(
                vec![plain(task.agent.as_deref().unwrap_or_default())],
                columns.agent,
            ));
            let mut program = vec![muted(program(task, true))];
            if text::width(&program) + 2 > columns.program {
                program = vec![muted(self::program(task, false))];
            }
            left.extend(cell(program, columns.program));
            let room = self.width.saturating_sub(text::width(&left) + AGE);
            left.extend(note(row, task).filter(|_| room >= 13).map(muted));
        }
        text::spread(left, vec![self.age(row)], self.width)
    }

    fn age(&self, row: &TreeRow) -> Span<'static> {
        let age = row.since.map(|at| self.app.clock().age(at));
        muted(format!(
            " {:>width$}",
            age.unwrap_or_default(),
            width = AGE - 1
        ))
    }
}

/// The glyph and word for what a task's agent is doing while it has one, or else for its status.
fn standing<'a>(row: &TreeRow, task: &'a Task) -> (&'static str, &'a str, Style) {
    let ((glyph, style), word) = match row.worker() {
        Some(agent) => (theme::agent(agent.state), agent.state.label()),
        None => (theme::status(&task.status), task.status.label()),
    };
    (glyph, word, style)
}

fn title(row: &TreeRow, task: &Task, style: Style) -> Spans {
    let (glyph, _, colour) = standing(row, task);
    let mut title = vec![span(glyph, colour), spaces(1), span(&task.title, style)];
    title.extend((task.retries() > 0).then(|| muted(format!(" ↻{}", task.retries()))));
    title.extend(lineage(row));
    title
}

fn lineage(row: &TreeRow) -> Option<Span<'static>> {
    row.lineage
        .as_ref()
        .map(|origin| muted(format!("  ↖ {origin}")))
}

fn state(row: &TreeRow, task: &Task, terse: bool) -> Spans {
    let (_, word, style) = standing(row, task);
    let Some(kind) = row.blockage else {
        return vec![span(word, style)];
    };
    let (glyph, urgency) = theme::blockage(row.attention);
    let blockage = span(format!("{glyph} {}", kind.label()), urgency);
    match terse {
        true => vec![blockage],
        false => vec![span(word, style), spaces(1), blockage],
    }
}

fn program(task: &Task, with_model: bool) -> String {
    task.attempt().map_or_else(String::new, |attempt| {
        let model = if with_model {
            &attempt.requested_model
        } else {
            &None
        };
        phrases::program(&attempt.agent_kind, model)
    })
}

/// What the agent is doing right now, as far as anything says.
fn note(row: &TreeRow, task: &Task) -> Option<String> {
    let live = row.worker()?.live.as_ref();
    live.and_then(phrases::tool_call)
        .or_else(|| task.attempt()?.phase.clone())
}
