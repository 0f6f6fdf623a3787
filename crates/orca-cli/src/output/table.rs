//! Tables that fit the terminal without cutting a cell.

use comfy_table::{Attribute, Cell, CellAlignment, Color, ColumnConstraint, ContentArrangement};
use orca_model::present::{Column, Table, Text, Tone};
use textwrap::core::display_width;

use super::style::{pieces, wrap};

const GUTTER: u16 = 2;

/// Optional columns go before a wrapping one is made narrower than this.
const COMFORTABLE_WIDTH: usize = 24;

/// A table's cells as plain words. Each takes the tone of its first word.
pub(super) struct Grid {
    columns: Vec<Column>,
    /// The width of each column's widest cell, without the heading.
    widths: Vec<usize>,
    rows: Vec<Vec<(Tone, String)>>,
}

impl Grid {
    pub(super) fn new(Table { columns, rows }: Table) -> Self {
        let flat = |cell: Text| pieces(&cell).reduce(|(tone, words), more| (tone, words + &more.1));
        let row = |cells: Vec<Text>| {
            let cells = cells.into_iter().map(flat);
            Vec::from_iter(cells.map(|cell| cell.unwrap_or((Tone::Neutral, String::new()))))
        };
        let rows = Vec::from_iter(rows.into_iter().map(row));
        let widest = |index: usize| rows.iter().map(|row| display_width(&row[index].1)).max();
        Self {
            widths: Vec::from_iter((0..columns.len()).map(|index| widest(index).unwrap_or(0))),
            columns,
            rows,
        }
    }

    /// The lines to print, and the headings of the columns that there was no room for. A column
    /// with nothing in it is not shown.
    pub(super) fn render(self, width: Option<usize>) -> (Vec<String>, Vec<String>) {
        let filled = (0..self.columns.len()).filter(|&index| self.widths[index] > 0);
        let mut filled: Vec<_> = filled.collect();
        let Some(width) = width else {
            return (self.draw(&filled, None), Vec::new());
        };
        let is_prose = |index: &usize| self.columns[*index].is_prose;
        let mut shown = self.fit(filled.clone(), width);
        let lines = match shown.iter().copied().rfind(is_prose) {
            Some(text) if self.least_width(&shown) > width => {
                filled.retain(|&index| index != text);
                let unwrapped = filled.iter().copied().filter(|index| !is_prose(index));
                shown = self.fit(unwrapped.collect(), width);
                self.draw_with_text_underneath(&shown, text, width)
            }
            _ => self.draw(&shown, Some(width)),
        };
        let left_out = filled.into_iter().filter(|index| !shown.contains(index));
        let headings = left_out.map(|index| self.columns[index].name.to_uppercase());
        (lines, headings.collect())
    }

    /// Drops columns until the rest fit, or none can be spared.
    fn fit(&self, mut shown: Vec<usize>, width: usize) -> Vec<usize> {
        let spareness = |index: usize| self.columns[index].spareness;
        while self.least_width(&shown) > width
            && let Some(&sparest) = shown.iter().max_by_key(|&&index| spareness(index))
            && spareness(sparest) > 0
        {
            shown.retain(|&index| index != sparest);
        }
        shown
    }

    fn least_width(&self, shown: &[usize]) -> usize {
        let columns = shown.iter().map(|&index| {
            let (column, width) = (self.columns[index], self.widths[index]);
            let cells = if column.is_prose {
                width.min(COMFORTABLE_WIDTH)
            } else {
                width
            };
            cells.max(column.name.len())
        });
        columns.sum::<usize>() + shown.len().saturating_sub(1) * usize::from(GUTTER)
    }

    fn draw(&self, shown: &[usize], width: Option<usize>) -> Vec<String> {
        let columns = shown.iter().map(|&index| &self.columns[index]);
        let mut table = comfy_table::Table::new();
        table.load_style(comfy_table::presets::NOTHING);
        table.enforce_styling().style_text_only();
        let heading = |column: &Column| cell(Tone::Muted, &column.name.to_uppercase());
        table.set_header(columns.clone().map(heading));
        for row in &self.rows {
            table.add_row(shown.iter().map(|&index| cell(row[index].0, &row[index].1)));
        }
        for (place, (drawn, column)) in table.column_iter_mut().zip(columns).enumerate() {
            drawn.set_padding((if place == 0 { 0 } else { GUTTER }, 0));
            if column.is_figure {
                drawn.set_cell_alignment(CellAlignment::Right);
            }
            if !column.is_prose {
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
            let text = Text::quote(&row[text].1).toned(row[text].0);
            lines.push(line);
            lines.extend(wrap(Some(width), &"  ".into(), &text));
        }
        lines
    }
}

fn cell(tone: Tone, text: &str) -> Cell {
    // A dash keeps the columns countable for `awk` and the eye.
    if text.is_empty() {
        return cell(Tone::Muted, "-");
    }
    let cell = Cell::new(text);
    match tone {
        Tone::Neutral => cell,
        Tone::Muted => cell.add_attribute(Attribute::Dim),
        Tone::Strong | Tone::Found => cell.add_attribute(Attribute::Bold),
        Tone::Good => cell.fg(Color::DarkGreen),
        Tone::Active => cell.fg(Color::DarkCyan),
        Tone::Warning => cell.fg(Color::DarkYellow),
        Tone::Bad => cell.fg(Color::DarkRed).add_attribute(Attribute::Bold),
    }
}
