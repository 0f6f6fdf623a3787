//! Which part of a document is in view, and which of its links is chosen.

use std::ops::Range;

use super::Document;
use super::line::{Line, PassageKey, Target};
use crate::keys::Motion;

#[derive(Clone, Debug, Default)]
pub(crate) struct Viewport {
    anchor: Anchor,
    chosen: Option<(PassageKey, Target)>,
    /// What a search found, and the passage that has it unless that is the first.
    phrase: Option<(Option<PassageKey>, String)>,
}

/// How many lines are left above a phrase that was searched for.
const LINES_ABOVE_PHRASE: usize = 3;

#[derive(Clone, Copy, Debug, Default)]
enum Anchor {
    /// The start, or the end of a document that follows its end.
    #[default]
    Home,
    /// A line of the passage with this key. If that has gone, the passage now at its index stands in.
    At(PassageKey, Position),
    /// The phrase. Its document may not have been read yet, so it is looked for at each drawing.
    Phrase,
}

/// A line of a passage. The position after the last line is the first of a passage that is not there.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Position {
    passage: usize,
    line: usize,
}

/// What a viewport shows of a document.
pub(crate) struct View<'d> {
    pub(crate) lines: Vec<(PassageKey, &'d Line)>,
    /// The chosen link, if it is in view.
    pub(crate) chosen: Option<(PassageKey, &'d Target)>,
    /// The line and columns of the phrase that a search found, if it is in view.
    pub(crate) phrase: Option<(usize, Range<usize>)>,
    /// How far down the document the view is, from 0 to 1, unless it all fits.
    pub(crate) progress: Option<f64>,
}

impl Viewport {
    /// A viewport that opens at a phrase in the passage with this key, or else in the first.
    pub(crate) fn at_phrase(key: Option<PassageKey>, phrase: &str) -> Self {
        Self {
            anchor: Anchor::Phrase,
            chosen: None,
            phrase: Some((key, phrase.to_owned())),
        }
    }

    /// A phrase can be wrapped over two lines, so its last words are dropped until a line has it.
    fn find_phrase(&self, document: &Document<'_>) -> Option<(Position, Range<usize>)> {
        let (key, phrase) = self.phrase.as_ref()?;
        let passage = key.map_or(Some(0), |key| document.find(key))?;
        let mut starts = std::iter::successors(Some(phrase.as_str()), |words| {
            Some(words.rsplit_once(' ')?.0)
        });
        let found = starts.find_map(|start| {
            let mut lines = document.lines(passage).iter().enumerate();
            lines.find_map(|(line, text)| Some((line, text.find(start)?)))
        });
        let (line, columns) = found.unwrap_or_default();
        Some((Position { passage, line }, columns))
    }

    pub(crate) fn view<'d>(&self, document: &'d Document<'_>, height: usize) -> View<'d> {
        let (top, last_top) = (self.top(document, height), document.last_top(height));
        let lines = document.positions(top).take(height);
        let lines = lines.map(|at| {
            let key = document.passages[at.passage].key;
            (key, &document.lines(at.passage)[at.line])
        });
        let mut view = View {
            lines: lines.collect(),
            chosen: None,
            phrase: self.find_phrase(document).and_then(|(found, columns)| {
                let mut shown = document.positions(top).take(height);
                Some((shown.position(|at| at == found)?, columns))
            }),
            progress: (last_top > document.first())
                .then(|| document.depth(top) / document.depth(last_top)),
        };
        let chosen = self.chosen.as_ref().map(|(key, target)| (*key, target));
        view.chosen = view.links().into_iter().find(|link| Some(*link) == chosen);
        view
    }

    pub(crate) fn choose(&mut self, key: PassageKey, target: &Target) {
        self.chosen = Some((key, target.clone()));
    }

    /// Scrolls the passage of the chosen link to the top, to make room for what opens under it.
    pub(crate) fn lift_chosen(&mut self) {
        if let Some((key, _)) = self.chosen {
            self.anchor = Anchor::At(key, Position::default());
        }
    }

    /// A single step goes to the next link in view, and scrolls only when there is none.
    pub(crate) fn navigate(&mut self, document: &Document<'_>, height: usize, motion: Motion) {
        let page = height.saturating_sub(1).max(1).cast_signed();
        match motion {
            Motion::Steps(steps) => {
                if !self.choose_next(document, height, steps > 0) {
                    self.scroll(document, height, steps);
                    self.choose_next(document, height, steps > 0);
                }
            }
            Motion::Pages(pages) => self.scroll(document, height, pages * page),
            Motion::First => self.place(document, height, document.first()),
            Motion::Last => self.place(document, height, document.end()),
        }
    }

    pub(crate) fn scroll(&mut self, document: &Document<'_>, height: usize, lines: isize) {
        let top = self.top(document, height);
        let moved = if lines < 0 {
            document.back(top, lines.unsigned_abs())
        } else {
            let ahead = document.positions(top).nth(lines.unsigned_abs());
            ahead.unwrap_or(document.end())
        };
        self.place(document, height, moved);
    }

    /// Stops following the end, and brings the start of a passage into view, so that the passage can
    /// grow or shrink where the person is looking.
    pub(crate) fn hold(&mut self, document: &Document<'_>, height: usize, key: PassageKey) {
        let start = document
            .find(key)
            .map(|passage| Position { passage, line: 0 });
        let top = self.top(document, height);
        self.pin(document, start.map_or(top, |start| start.min(top)));
    }

    fn choose_next(&mut self, document: &Document<'_>, height: usize, down: bool) -> bool {
        let view = self.view(document, height);
        let mut links = view.links();
        if !down {
            links.reverse();
        }
        let current = links.iter().position(|link| Some(*link) == view.chosen);
        let next = links.get(current.map_or(0, |current| current + 1));
        next.inspect(|(key, target)| self.choose(*key, target))
            .is_some()
    }

    fn place(&mut self, document: &Document<'_>, height: usize, top: Position) {
        let last_top = document.last_top(height);
        let home = if document.follows {
            top >= last_top
        } else {
            top.min(last_top) <= document.first()
        };
        if home {
            self.anchor = Anchor::Home;
        } else {
            self.pin(document, top.min(last_top));
        }
    }

    fn pin(&mut self, document: &Document<'_>, top: Position) {
        if let Some(passage) = document.passages.get(top.passage) {
            self.anchor = Anchor::At(passage.key, top);
        }
    }

    fn top(&self, document: &Document<'_>, height: usize) -> Position {
        let wished = match self.anchor {
            Anchor::Home if document.follows => document.end(),
            Anchor::Home => Position::default(),
            Anchor::Phrase => {
                let (found, _) = self.find_phrase(document).unwrap_or_default();
                let line = found.line.saturating_sub(LINES_ABOVE_PHRASE);
                Position { line, ..found }
            }
            Anchor::At(key, Position { passage, line }) => {
                let passage = document.find(key).unwrap_or(passage);
                Position { passage, line }
            }
        };
        let top = document.positions(wished).next().unwrap_or(document.end());
        top.min(document.last_top(height))
    }
}

impl<'d> View<'d> {
    /// The links in reading order. One that takes several lines counts once.
    pub(crate) fn links(&self) -> Vec<(PassageKey, &'d Target)> {
        let mut links = Vec::new();
        for &(key, line) in &self.lines {
            for (_, target) in &line.links {
                if !links.contains(&(key, target)) {
                    links.push((key, target));
                }
            }
        }
        links
    }
}

impl Document<'_> {
    fn find(&self, key: PassageKey) -> Option<usize> {
        self.passages.iter().position(|passage| passage.key == key)
    }

    /// Every line from one on.
    fn positions(&self, from: Position) -> impl Iterator<Item = Position> {
        (from.passage..self.passages.len()).flat_map(move |passage| {
            let skipped = if passage == from.passage {
                from.line
            } else {
                0
            };
            (skipped..self.lines(passage).len()).map(move |line| Position { passage, line })
        })
    }

    fn first(&self) -> Position {
        let first = self.positions(Position::default()).next();
        first.unwrap_or(self.end())
    }

    fn end(&self) -> Position {
        let passage = self.passages.len();
        Position { passage, line: 0 }
    }

    /// The top line of the view that shows the end.
    fn last_top(&self, height: usize) -> Position {
        self.back(self.end(), height)
    }

    fn back(&self, Position { mut passage, line }: Position, lines: usize) -> Position {
        let (mut above, mut remaining) = (line, lines);
        while remaining > above {
            let Some(previous) = passage.checked_sub(1) else {
                return self.first();
            };
            remaining -= above;
            (passage, above) = (previous, self.lines(previous).len());
        }
        let line = above - remaining;
        Position { passage, line }
    }

    /// How many passages lie above a line. Counting lines would mean laying all of them out.
    fn depth(&self, at: Position) -> f64 {
        at.passage as f64 + at.line as f64 / self.lines(at.passage).len().max(1) as f64
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;
    use crate::text::plain;

    /// A passage of two lines for each number, of which the first is a link.
    fn numbered(numbers: impl IntoIterator<Item = usize>, written: &Cell<usize>) -> Document<'_> {
        let mut document = Document::new(20);
        for number in numbers {
            document.add(number, move |page| {
                written.set(written.get() + 1);
                page.command_line(&number.to_string());
                page.line(vec![plain("-")]);
            });
        }
        document
    }

    fn shown(viewport: &Viewport, document: &Document<'_>) -> String {
        let lines = viewport.view(document, 4).lines;
        let spans = lines.iter().filter_map(|(_, line)| line.spans.last());
        spans.map(|span| span.content.as_ref()).collect()
    }

    #[test]
    fn the_view_stays_on_its_passage_as_others_come_and_go() {
        let (mut viewport, written) = (Viewport::default(), Cell::default());
        viewport.scroll(&numbered(3..9, &written), 4, 3);
        assert_eq!(shown(&viewport, &numbered(3..9, &written)), "-5-6");
        assert_eq!(shown(&viewport, &numbered(0..20, &written)), "-5-6");
        assert_eq!(shown(&viewport, &numbered(0..2, &written)), "0-1-");
        assert_eq!(shown(&viewport, &numbered(0..0, &written)), "");
    }

    #[test]
    fn the_end_is_followed_only_from_the_end() {
        let (mut viewport, written) = (Viewport::default(), Cell::default());
        let growing = |count| {
            let mut document = numbered(0..count, &written);
            document.follow_end();
            document
        };
        assert_eq!(shown(&viewport, &growing(5)), "3-4-");
        viewport.scroll(&growing(6), 4, -2);
        assert_eq!(shown(&viewport, &growing(7)), "3-4-");
        viewport.navigate(&growing(7), 4, Motion::Last);
        assert_eq!(shown(&viewport, &growing(9)), "7-8-");
    }

    #[test]
    fn steps_go_through_the_links_in_view_before_they_scroll() {
        let (mut viewport, written) = (Viewport::default(), Cell::default());
        let document = numbered(0..5, &written);
        for (chosen, lines) in [("0", "0-1-"), ("1", "0-1-"), ("2", "-1-2"), ("2", "1-2-")] {
            viewport.navigate(&document, 4, Motion::Steps(1));
            let (_, target) = viewport.view(&document, 4).chosen.unwrap();
            assert_eq!(*target, Target::Copy(chosen.to_owned()));
            assert_eq!(shown(&viewport, &document), lines);
        }
    }

    #[test]
    fn only_the_view_and_the_last_page_are_laid_out() {
        let written = Cell::default();
        shown(&Viewport::default(), &numbered(0..10_000, &written));
        assert_eq!(written.get(), 4);
    }
}
