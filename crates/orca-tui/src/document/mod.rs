//! The contents of the detail pane: a list of passages, each laid out only when it comes into view.
//!
//! A document is made afresh for every frame. Passages have keys, so a [`Viewport`] keeps its place
//! however the passages around it change.

mod line;
mod viewport;
mod writer;

use std::cell::OnceCell;
use std::hash::Hash;

pub(crate) use self::line::{Line, Location, PassageKey, Target};
pub(crate) use self::viewport::Viewport;
pub(crate) use self::writer::PassageWriter;
use crate::text::{Spans, plain};

pub(crate) struct Document<'a> {
    width: usize,
    passages: Vec<Passage<'a>>,
    /// Whether it opens at its end, and stays there as it grows.
    follows: bool,
}

struct Passage<'a> {
    key: PassageKey,
    write: Box<dyn Fn(&mut PassageWriter) + 'a>,
    lines: OnceCell<Vec<Line>>,
}

impl<'a> Document<'a> {
    pub(crate) fn new(width: usize) -> Self {
        Self {
            width,
            passages: Vec::new(),
            follows: false,
        }
    }

    pub(crate) fn width(&self) -> usize {
        self.width
    }

    pub(crate) fn follow_end(&mut self) {
        self.follows = true;
    }

    /// Adds a passage. `write` is called only if its lines are needed.
    pub(crate) fn add(&mut self, name: impl Hash, write: impl Fn(&mut PassageWriter) + 'a) {
        self.passages.push(Passage {
            key: PassageKey::of(name),
            write: Box::new(write),
            lines: OnceCell::new(),
        });
    }

    /// Adds a heading, after a blank line unless it comes first.
    pub(crate) fn heading(&mut self, title: &str) {
        self.styled_heading(title, vec![plain(title)]);
    }

    pub(crate) fn styled_heading(&mut self, name: &str, title: Spans) {
        let is_first = self.passages.is_empty();
        self.add(name, move |out| {
            if !is_first {
                out.blank();
            }
            out.heading(&title);
        });
    }

    /// Adds a quiet sentence, such as why there is nothing to show.
    pub(crate) fn note(&mut self, text: impl Into<String>) {
        let text = text.into();
        self.add(text.clone(), move |out| out.note(&text));
    }

    fn lines(&self, passage: usize) -> &[Line] {
        self.passages.get(passage).map_or(&[], |passage| {
            passage.lines.get_or_init(|| {
                let mut out = PassageWriter::new(self.width);
                (passage.write)(&mut out);
                out.into_lines()
            })
        })
    }
}
