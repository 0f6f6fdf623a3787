//! The blocks that screens are made of.

use super::{FindingView, Project, Text};
use crate::data::{AgentStep, Command, Timestamp};

/// One part of a screen. A screen is a list of them, from top to bottom.
#[derive(Clone, Debug)]
pub enum Block<'a> {
    /// Starts a section.
    Heading(Text),
    /// A line that may wrap.
    Line(Text),
    /// A line of a picture. It never wraps, and each of its pieces may have a link.
    Drawing(Text),
    /// What an agent or a person wrote, usually Markdown.
    Prose(&'a str),
    /// Named values.
    Fields(Vec<Field>),
    /// A table.
    Table(Table),
    /// A command to copy.
    Command(&'a Command),
    /// Something that is wrong.
    Finding(Box<FindingView<'a>>),
    /// Who is doing what, in columns that line up across the projects.
    Projects(Vec<Project<'a>>),
    /// What an agent said and ran, oldest first.
    Steps(&'a [AgentStep]),
}

/// A name and its value, or a list of values.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    /// A word or two, with a capital first.
    pub name: &'static str,
    /// There is at least one.
    pub values: Vec<Text>,
}

/// Rows under columns. A row leads to wherever its first link does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Table {
    /// From left to right.
    pub columns: Vec<Column>,
    /// Each has a cell for every column.
    pub rows: Vec<Vec<Text>>,
}

/// One column of a [`Table`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Column {
    /// A word or two, in lower case.
    pub name: &'static str,
    /// Whether it holds figures, which line up on the right.
    pub is_figure: bool,
    /// Whether it holds a title or a sentence, which may wrap or be cut.
    pub is_prose: bool,
    /// How soon a narrow screen leaves it out. It never does at 0.
    pub spareness: u8,
}

impl Column {
    /// A column of short words that is always shown.
    pub const fn new(name: &'static str) -> Self {
        Self {
            name,
            is_figure: false,
            is_prose: false,
            spareness: 0,
        }
    }

    /// The same, for figures.
    #[must_use]
    pub const fn right(self) -> Self {
        Self {
            is_figure: true,
            ..self
        }
    }

    /// The same, for a title or a sentence.
    #[must_use]
    pub const fn wrapping(self) -> Self {
        Self {
            is_prose: true,
            ..self
        }
    }

    /// Lets a narrow screen leave it out. The rightmost goes first.
    #[must_use]
    pub const fn optional(self) -> Self {
        Self {
            spareness: 1,
            ..self
        }
    }

    /// Has it left out before any optional column is.
    #[must_use]
    pub const fn spare(self) -> Self {
        Self {
            spareness: 2,
            ..self
        }
    }
}

impl Table {
    /// Leaves out each column that has nothing in it.
    pub fn new<const N: usize>(
        columns: [Column; N],
        rows: impl IntoIterator<Item = [Text; N]>,
    ) -> Self {
        let rows: Vec<_> = rows.into_iter().collect();
        let is_filled: [bool; N] =
            std::array::from_fn(|column| rows.iter().any(|row| !row[column].is_empty()));
        fn filled<T, const N: usize>(items: [T; N], is_filled: [bool; N]) -> Vec<T> {
            items
                .into_iter()
                .zip(is_filled)
                .filter_map(|(item, is_filled)| is_filled.then_some(item))
                .collect()
        }
        Self {
            columns: filled(columns, is_filled),
            rows: rows.into_iter().map(|row| filled(row, is_filled)).collect(),
        }
    }
}

/// Gathers fields, and leaves out those that have no value.
#[derive(Default)]
pub(super) struct Fields(pub(super) Vec<Field>);

impl Fields {
    pub(super) fn add(self, name: &'static str, value: impl Into<Text>) -> Self {
        self.list(name, [value.into()])
    }

    pub(super) fn name(self, name: &'static str, value: Option<impl Into<String>>) -> Self {
        self.add(name, value.map(Text::name))
    }

    pub(super) fn moment(self, name: &'static str, at: Option<Timestamp>, now: Timestamp) -> Self {
        self.add(name, at.map(|at| Text::moment(at, now)))
    }

    pub(super) fn list(
        mut self,
        name: &'static str,
        values: impl IntoIterator<Item = Text>,
    ) -> Self {
        let values: Vec<_> = values
            .into_iter()
            .filter(|value| !value.is_empty())
            .collect();
        self.0
            .extend((!values.is_empty()).then_some(Field { name, values }));
        self
    }

    pub(super) fn and(mut self, others: Self) -> Self {
        self.0.extend(others.0);
        self
    }

    pub(super) fn block<'a>(self) -> Option<Block<'a>> {
        (!self.0.is_empty()).then_some(Block::Fields(self.0))
    }
}

/// Blocks under a heading, unless there are none.
pub fn section<'a>(
    heading: &'static str,
    blocks: impl IntoIterator<Item = Block<'a>>,
) -> Vec<Block<'a>> {
    under(Text::words(heading), blocks)
}

pub(super) fn under<'a>(
    heading: Text,
    blocks: impl IntoIterator<Item = Block<'a>>,
) -> Vec<Block<'a>> {
    let mut blocks: Vec<_> = blocks.into_iter().collect();
    if !blocks.is_empty() {
        blocks.insert(0, Block::Heading(heading));
    }
    blocks
}

/// A quiet sentence of orca-viz's own.
pub(super) fn note<'a>(sentence: impl Into<std::borrow::Cow<'static, str>>) -> Block<'a> {
    Block::Line(Text::muted(sentence))
}
