//! The contents of the detail pane: a list of blocks, each laid out only when it comes into view.
//!
//! A document is made afresh for every frame. Blocks have keys, so a [`Viewport`] keeps its place
//! however the blocks around it change.

mod page;
mod viewport;

use std::cell::OnceCell;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use orca_model::{AgentName, AttemptId, Command, RowId, RunId, TaskId, TurnId, printable};

pub(crate) use self::page::Page;
pub(crate) use self::viewport::Viewport;
use crate::tabs::Tab;
use crate::text::Spans;

pub(crate) struct Document<'a> {
    width: usize,
    blocks: Vec<Block<'a>>,
    /// Whether it opens at its end, and stays there as it grows.
    follows: bool,
}

struct Block<'a> {
    key: Key,
    write: Box<dyn Fn(&mut Page) + 'a>,
    lines: OnceCell<Vec<Line>>,
}

/// Names a block within its document.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Key(u64);

impl Key {
    pub(crate) fn of(name: impl Hash) -> Self {
        let mut hasher = DefaultHasher::new();
        name.hash(&mut hasher);
        Self(hasher.finish())
    }
}

#[derive(Clone, Default)]
pub(crate) struct Line {
    pub(crate) spans: Spans,
    /// The columns that can be chosen or clicked.
    pub(crate) links: Vec<(Range<usize>, Target)>,
}

/// What opening a link does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Target {
    Go(Place),
    Copy(String),
    /// Copies it, after asking for whatever it lacks or for leave to.
    Command(Box<Command>),
    PickAgent(RunId, AgentName),
    /// Unfolds or folds the block with this key.
    Fold(Key),
    /// Opens or closes an attempt's saved output.
    Output(AttemptId),
}

/// Somewhere to be: a row, one of its tabs and perhaps a turn in that.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Place {
    pub(crate) row: RowId,
    pub(crate) tab: Tab,
    pub(crate) turn: Option<TurnId>,
}

impl Target {
    /// What is copied is exactly what is shown.
    pub(crate) fn copy(line: &str) -> Self {
        Self::Copy(printable(line).into_owned())
    }

    pub(crate) fn task(id: &TaskId) -> Self {
        Self::row(RowId::Task(id.clone()), Tab::Overview)
    }

    pub(crate) fn run(id: &RunId) -> Self {
        Self::row(RowId::Run(id.clone()), Tab::Overview)
    }

    pub(crate) fn row(row: RowId, tab: Tab) -> Self {
        let turn = None;
        Self::Go(Place { row, tab, turn })
    }
}

impl<'a> Document<'a> {
    pub(crate) fn new(width: usize) -> Self {
        Self {
            width,
            blocks: Vec::new(),
            follows: false,
        }
    }

    pub(crate) fn width(&self) -> usize {
        self.width
    }

    pub(crate) fn follow_end(&mut self) {
        self.follows = true;
    }

    /// Adds a block. `write` is called only if its lines are needed.
    pub(crate) fn add(&mut self, name: impl Hash, write: impl Fn(&mut Page) + 'a) {
        self.blocks.push(Block {
            key: Key::of(name),
            write: Box::new(write),
            lines: OnceCell::new(),
        });
    }

    /// Adds a heading, after a blank line unless it comes first.
    pub(crate) fn heading(&mut self, title: impl Into<String>) {
        let (title, first) = (title.into(), self.blocks.is_empty());
        self.add(title.clone(), move |page| {
            if !first {
                page.blank();
            }
            page.heading(&title);
        });
    }

    /// Adds a quiet sentence, such as why there is nothing to show.
    pub(crate) fn note(&mut self, text: impl Into<String>) {
        let text = text.into();
        self.add(text.clone(), move |page| page.note(&text));
    }

    fn lines(&self, block: usize) -> &[Line] {
        self.blocks.get(block).map_or(&[], |block| {
            block.lines.get_or_init(|| {
                let mut page = Page::new(self.width);
                (block.write)(&mut page);
                page.into_lines()
            })
        })
    }
}
