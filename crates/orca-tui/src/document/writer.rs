//! Writing the lines of one passage.

use orca_model::{Command, Risk};
use ratatui_core::style::Style;
use ratatui_core::text::Span;

use super::line::{Line, Target};
use crate::markdown;
use crate::text::{self, Spans, TEXT_LIMIT, muted, plain, spaces, span};
use crate::theme::{BAD, CODE, STRONG, WARNING};

/// The cells that the label of a [field](PassageWriter::field) takes.
const LABEL_WIDTH: usize = 12;

/// Lines that never exceed a width.
pub(crate) struct PassageWriter {
    width: usize,
    lines: Vec<Line>,
}

impl PassageWriter {
    pub(super) fn new(width: usize) -> Self {
        let lines = Vec::new();
        Self { width, lines }
    }

    pub(super) fn into_lines(self) -> Vec<Line> {
        self.lines
    }

    pub(crate) fn width(&self) -> usize {
        self.width
    }

    /// Adds a line that is already laid out, and cuts it if it is too long.
    pub(crate) fn push_clipped(&mut self, Line { spans, links }: Line) {
        let spans = text::clip(spans, self.width);
        self.push(Line { spans, links });
    }

    pub(crate) fn push(&mut self, line: Line) {
        self.lines.push(line);
    }

    pub(crate) fn blank(&mut self) {
        self.push(Line::default());
    }

    /// One line, cut if it is too long.
    pub(crate) fn line(&mut self, spans: Spans) {
        let links = Vec::new();
        self.push_clipped(Line { spans, links });
    }

    /// One line with `right` at its end.
    pub(crate) fn spread(&mut self, left: Spans, right: Spans) {
        self.line(text::spread(left, right, self.width));
    }

    /// As many lines as the text needs.
    pub(crate) fn wrap(&mut self, spans: Spans) {
        self.extend(text::wrap(&spans, self.width));
    }

    pub(crate) fn extend(&mut self, lines: impl IntoIterator<Item = Spans>) {
        lines.into_iter().for_each(|line| self.line(line));
    }

    pub(crate) fn text(&mut self, text: &str, style: Style) {
        self.wrap(vec![span(text, style)]);
        self.note_if_cut(text);
    }

    pub(crate) fn note(&mut self, text: &str) {
        self.wrap(vec![muted(text)]);
    }

    pub(crate) fn heading(&mut self, title: &[Span<'static>]) {
        let strong = title.iter().map(|piece| piece.clone().patch_style(STRONG));
        self.wrap(strong.collect());
    }

    pub(crate) fn markdown(&mut self, source: &str) {
        self.extend(markdown::render(text::head(source, TEXT_LIMIT), self.width));
        self.note_if_cut(source);
    }

    fn note_if_cut(&mut self, text: &str) {
        if text.len() > TEXT_LIMIT {
            let (shown, all) = (TEXT_LIMIT / 1024, text.len().div_ceil(1024));
            let note = format!(
                "… cut after {shown} of {all} KB; `orca-viz task`, `log` and `export` give it all"
            );
            self.wrap(vec![span(note, WARNING)]);
        }
    }

    /// Writes after `lead`, and then clear of it.
    pub(crate) fn after(&mut self, lead: Spans, write: impl FnOnce(&mut Self)) {
        self.beside(lead, Vec::new(), write);
    }

    /// Writes beside a margin that every line has.
    pub(crate) fn quoted(&mut self, margin: Span<'static>, write: impl FnOnce(&mut Self)) {
        self.beside(vec![margin.clone()], vec![margin], write);
    }

    fn beside(&mut self, first: Spans, rest: Spans, write: impl FnOnce(&mut Self)) {
        let margin = text::width(&first).min(self.width.saturating_sub(2));
        let mut inner = Self::new(self.width - margin);
        write(&mut inner);
        for (number, mut line) in inner.lines.into_iter().enumerate() {
            let start = if number == 0 { &first } else { &rest };
            line.spans.splice(..0, text::fit(start.clone(), margin));
            for (columns, _) in &mut line.links {
                *columns = columns.start + margin..columns.end + margin;
            }
            self.push(line);
        }
    }

    pub(crate) fn indented(&mut self, cells: usize, write: impl FnOnce(&mut Self)) {
        self.after(vec![spaces(cells)], write);
    }

    /// Writes beside a glyph, as in a list.
    pub(crate) fn item(&mut self, glyph: Span<'static>, write: impl FnOnce(&mut Self)) {
        self.after(vec![glyph, spaces(1)], write);
    }

    /// Writes beside a label. If nothing is written, the label is left out too.
    pub(crate) fn labelled(&mut self, label: &str, write: impl FnOnce(&mut Self)) {
        self.labelled_in(LABEL_WIDTH, label, write);
    }

    /// The same, in a column that is at least `cells` wide.
    pub(crate) fn labelled_in(&mut self, cells: usize, label: &str, write: impl FnOnce(&mut Self)) {
        self.after(text::fit(vec![muted(label)], cells.max(LABEL_WIDTH)), write);
    }

    /// A label and its value, if there is one.
    pub(crate) fn field(&mut self, label: &str, value: Option<impl AsRef<str>>) {
        if let Some(value) = value.filter(|value| !value.as_ref().is_empty()) {
            self.labelled(label, |out| out.wrap(vec![plain(value)]));
        }
    }

    /// Makes whatever is written into one link, if it has a target.
    pub(crate) fn link(
        &mut self,
        target: impl Into<Option<Target>>,
        write: impl FnOnce(&mut Self),
    ) {
        let start = self.lines.len();
        write(self);
        if let Some(target) = target.into() {
            for line in &mut self.lines[start..] {
                line.links = vec![(0..text::width(&line.spans), target.clone())];
            }
        }
    }

    pub(crate) fn command_line(&mut self, line: &str) {
        self.after_dollar(Target::copy(line), line);
    }

    pub(crate) fn command(&mut self, command: &Command) {
        self.after_dollar(Target::Command(Box::new(command.clone())), &command.line);
        self.indented(2, |out| {
            out.note(&format!("{}: {}", command.purpose.label(), command.note));
            if let Some(warning) = &command.warning {
                let style = match command.risk {
                    Risk::Destructive => BAD,
                    _ => WARNING,
                };
                out.item(span("⚠", style), |out| out.text(warning, style));
            }
        });
    }

    fn after_dollar(&mut self, target: Target, line: &str) {
        self.item(muted("$"), |out| {
            out.link(target, |out| out.wrap(vec![span(line, CODE)]));
        });
    }
}
