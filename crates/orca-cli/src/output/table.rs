//! Tables that fit the terminal without cutting a cell.

use comfy_table::{Attribute, Cell, CellAlignment, Color, ColumnConstraint, ContentArrangement};
use textwrap::core::display_width;

use super::line::{Line, Tone};
use super::wrap::wrap;

const GUTTER: u16 = 2;
/// Optional columns go before a wrapping one is made narrower than this.
const COMFORTABLE_WIDTH: usize = 24;

#[derive(Clone, Debug)]
pub(crate) struct Column {
    heading: String,
    alignment: CellAlignment,
    wraps: bool,
    importance: Importance,
    /// The width of its widest cell, without the heading.
    width: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Importance {
    Spare,
    Optional,
    Required,
}

impl Column {
    pub(crate) fn new(heading: &str) -> Self {
        let heading = heading.to_uppercase();
        Self {
            heading,
            alignment: CellAlignment::Left,
            wraps: false,
            importance: Importance::Required,
            width: 0,
        }
    }

    pub(crate) fn right(self) -> Self {
        Self {
            alignment: CellAlignment::Right,
            ..self
        }
    }

    /// Lets its cells take several lines.
    pub(crate) fn wrapping(self) -> Self {
        Self {
            wraps: true,
            ..self
        }
    }

    /// Lets a narrow terminal leave it out. The rightmost goes first.
    pub(crate) fn optional(self) -> Self {
        Self {
            importance: Importance::Optional,
            ..self
        }
    }

    /// Has it left out before any optional column is.
    pub(crate) fn spare(self) -> Self {
        Self {
            importance: Importance::Spare,
            ..self
        }
    }

    fn least_width(&self) -> usize {
        let cells = if self.wraps {
            self.width.min(COMFORTABLE_WIDTH)
        } else {
            self.width
        };
        cells.max(self.heading.len())
    }
}

/// A column with nothing in it is not shown. A cell takes the tone of its first word.
#[derive(Debug)]
pub(crate) struct Table {
    columns: Vec<Column>,
    rows: Vec<Vec<(Tone, String)>>,
}

impl Table {
    pub(crate) fn new(columns: impl IntoIterator<Item = Column>) -> Self {
        Self {
            columns: columns.into_iter().collect(),
            rows: Vec::new(),
        }
    }

    /// Adds a row, which has a cell for every column.
    pub(crate) fn row(&mut self, cells: impl IntoIterator<Item = Line>) {
        let row: Vec<_> = cells.into_iter().map(Line::flatten).collect();
        for (column, (_, text)) in self.columns.iter_mut().zip(&row) {
            column.width = column.width.max(display_width(text));
        }
        self.rows.push(row);
    }

    /// The lines to print, and the headings of the columns that there was no room for.
    pub(super) fn render(self, width: Option<usize>) -> (Vec<String>, Vec<String>) {
        let filled = (0..self.columns.len()).filter(|&index| self.columns[index].width > 0);
        let mut filled: Vec<_> = filled.collect();
        let Some(width) = width else {
            return (self.draw(&filled, None), Vec::new());
        };
        let mut shown = self.fit(filled.clone(), width);
        let text = shown
            .iter()
            .copied()
            .rfind(|&index| self.columns[index].wraps);
        let lines = match text.filter(|_| self.least_width(&shown) > width) {
            None => self.draw(&shown, Some(width)),
            Some(text) => {
                filled.retain(|&index| index != text);
                let unwrapped = filled.iter().filter(|&&index| !self.columns[index].wraps);
                shown = self.fit(unwrapped.copied().collect(), width);
                self.draw_with_text_underneath(&shown, text, width)
            }
        };
        let left_out = filled.into_iter().filter(|index| !shown.contains(index));
        (
            lines,
            left_out
                .map(|index| self.columns[index].heading.clone())
                .collect(),
        )
    }

    /// Drops columns until the rest fit, or none can be spared.
    fn fit(&self, mut shown: Vec<usize>, width: usize) -> Vec<usize> {
        let importance = |index: usize| self.columns[index].importance;
        while self.least_width(&shown) > width
            && let Some(&least) = shown.iter().rev().min_by_key(|&&index| importance(index))
            && importance(least) != Importance::Required
        {
            shown.retain(|&index| index != least);
        }
        shown
    }

    fn least_width(&self, shown: &[usize]) -> usize {
        let columns = shown.iter().map(|&index| self.columns[index].least_width());
        columns.sum::<usize>() + shown.len().saturating_sub(1) * usize::from(GUTTER)
    }

    fn draw(&self, shown: &[usize], width: Option<usize>) -> Vec<String> {
        let columns = shown.iter().map(|&index| &self.columns[index]);
        let mut table = comfy_table::Table::new();
        table.load_style(comfy_table::presets::NOTHING);
        table.enforce_styling().style_text_only();
        table.set_header(columns.clone().map(|it| cell(Tone::Dim, &it.heading)));
        for row in &self.rows {
            table.add_row(shown.iter().map(|&index| cell(row[index].0, &row[index].1)));
        }
        for (place, (drawn, column)) in table.column_iter_mut().zip(columns).enumerate() {
            drawn.set_padding((if place == 0 { 0 } else { GUTTER }, 0));
            drawn.set_cell_alignment(column.alignment);
            if !column.wraps {
                drawn.set_constraint(ColumnConstraint::ContentWidth);
            }
        }
        if let Some(width) = width {
            table.set_content_arrangement(ContentArrangement::Dynamic);
            table.set_width(width.try_into().unwrap_or(u16::MAX));
        }
        table.lines().collect()
    }

    /// For a window in which a title would get only a word or two to a line.
    fn draw_with_text_underneath(&self, shown: &[usize], text: usize, width: usize) -> Vec<String> {
        let mut drawn = self.draw(shown, None).into_iter();
        let mut lines = Vec::from_iter(drawn.next());
        for (line, row) in drawn.zip(&self.rows) {
            let (tone, text) = &row[text];
            lines.push(line);
            lines.extend(wrap(
                Some(width),
                &"  ".into(),
                &Line::new().toned(*tone, text),
            ));
        }
        lines
    }
}

fn cell(tone: Tone, text: &str) -> Cell {
    // A dash keeps the columns countable for `awk` and the eye.
    let (tone, text) = if text.is_empty() {
        (Tone::Dim, "-")
    } else {
        (tone, text)
    };
    let cell = Cell::new(text);
    match tone {
        Tone::Plain => cell,
        Tone::Dim => cell.add_attribute(Attribute::Dim),
        Tone::Strong | Tone::Match => cell.add_attribute(Attribute::Bold),
        Tone::Good => cell.fg(Color::DarkGreen),
        Tone::Active => cell.fg(Color::DarkCyan),
        Tone::Warning => cell.fg(Color::DarkYellow),
        Tone::Bad => cell.fg(Color::DarkRed).add_attribute(Attribute::Bold),
    }
}
