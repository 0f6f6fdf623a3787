//! Tables that fit the terminal without cutting a cell.

use comfy_table::{Attribute, Cell, CellAlignment, Color, ColumnConstraint, ContentArrangement};
use textwrap::core::display_width;

use super::{Line, Tone};

const GUTTER: u16 = 2;
/// Optional columns go before a wrapping one is made narrower than this.
const COMFORTABLE_WIDTH: usize = 26;

#[derive(Clone, Debug)]
pub(crate) struct Column {
    heading: String,
    alignment: CellAlignment,
    wraps: bool,
    optional: bool,
    /// The width of its widest cell, without the heading.
    width: usize,
}

impl Column {
    pub(crate) fn new(heading: &str) -> Self {
        let heading = heading.to_uppercase();
        Self {
            heading,
            alignment: CellAlignment::Left,
            wraps: false,
            optional: false,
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
            optional: true,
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

    pub(crate) fn row(&mut self, cells: impl IntoIterator<Item = Line>) {
        let row: Vec<_> = cells.into_iter().map(Line::flatten).collect();
        for (column, (_, text)) in self.columns.iter_mut().zip(&row) {
            column.width = column.width.max(display_width(text));
        }
        self.rows.push(row);
    }

    /// The lines to print, and the headings of the columns that there was no room for.
    pub(super) fn render(self, width: Option<usize>) -> (Vec<String>, Vec<String>) {
        let mut shown: Vec<_> = self
            .columns
            .iter()
            .enumerate()
            .filter(|(_, column)| column.width > 0)
            .collect();
        let mut hidden = Vec::new();
        let least_width = |shown: &[(usize, &Column)]| {
            let gutters = shown.len().saturating_sub(1) * usize::from(GUTTER);
            gutters
                + shown
                    .iter()
                    .map(|(_, column)| column.least_width())
                    .sum::<usize>()
        };
        while width.is_some_and(|width| least_width(&shown) > width)
            && let Some(last) = shown.iter().rposition(|(_, column)| column.optional)
        {
            hidden.insert(0, shown.remove(last).1.heading.clone());
        }

        let mut table = comfy_table::Table::new();
        table
            .load_style(comfy_table::presets::NOTHING)
            .enforce_styling()
            .style_text_only();
        table.set_header(
            shown
                .iter()
                .map(|(_, column)| cell(Tone::Dim, &column.heading)),
        );
        for row in &self.rows {
            let cells = shown.iter().filter_map(|(index, _)| row.get(*index));
            table.add_row(cells.map(|(tone, text)| cell(*tone, text)));
        }
        for (place, (drawn, (_, column))) in table.column_iter_mut().zip(&shown).enumerate() {
            drawn.set_padding((if place == 0 { 0 } else { GUTTER }, 0));
            drawn.set_cell_alignment(column.alignment);
            if !column.wraps {
                drawn.set_constraint(ColumnConstraint::ContentWidth);
            }
        }
        if let Some(width) = width {
            // Overflowing a tiny window reads better than a title with one letter to a line.
            let width = width.max(least_width(&shown).saturating_sub(COMFORTABLE_WIDTH / 2));
            table.set_content_arrangement(ContentArrangement::Dynamic);
            table.set_width(width.try_into().unwrap_or(u16::MAX));
        }
        (table.lines().collect(), hidden)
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
