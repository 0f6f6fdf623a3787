//! Fitting text to cells. Every string passes through here on its way to the screen, and loses
//! whatever a terminal would obey.

use orca_model::present::Label;
use orca_model::printable;
use ratatui_core::buffer::CellWidth;
use ratatui_core::style::Style;
use ratatui_core::text::Span;
use unicode_segmentation::UnicodeSegmentation;

use crate::theme::{self, MUTED, PLAIN};

/// No terminal shows more of one line than this many bytes.
const LINE_LIMIT: usize = 4096;

/// The most of one text that is laid out, in bytes. The commands print all of it.
pub(crate) const TEXT_LIMIT: usize = 128 * 1024;

/// The cells between two columns.
pub(crate) const GAP: usize = 2;

/// A run of differently styled pieces of text.
pub(crate) type Spans = Vec<Span<'static>>;

pub(crate) fn span(text: impl AsRef<str>, style: Style) -> Span<'static> {
    let text = head(text.as_ref(), TEXT_LIMIT);
    Span::styled(printable(text).replace('\t', "    "), style)
}

pub(crate) fn plain(text: impl AsRef<str>) -> Span<'static> {
    span(text, PLAIN)
}

pub(crate) fn muted(text: impl AsRef<str>) -> Span<'static> {
    span(text, MUTED)
}

/// A state's words in its colour.
pub(crate) fn label(state: impl Into<Label>) -> Span<'static> {
    let Label { text, tone, .. } = state.into();
    span(text, theme::style(tone))
}

/// The same, after the glyph of its tone.
pub(crate) fn marked_label(state: impl Into<Label>) -> Span<'static> {
    let Label { text, tone, .. } = state.into();
    span(format!("{} {text}", theme::glyph(tone)), theme::style(tone))
}

pub(crate) fn spaces(count: usize) -> Span<'static> {
    Span::raw(" ".repeat(count))
}

/// At most the first `limit` bytes.
pub(crate) fn head(text: &str, limit: usize) -> &str {
    &text[..text.floor_char_boundary(limit)]
}

/// The same words, which [`wrap`] keeps on one line.
pub(crate) fn unbroken(words: &str) -> String {
    words.replace(' ', "\u{a0}")
}

/// Each character as a person sees it, with the cells it takes. A line break takes one.
fn cells(text: &str) -> impl Iterator<Item = (&str, usize)> {
    text.graphemes(true).map(|grapheme| match grapheme {
        "\n" => (" ", 1),
        _ => (grapheme, usize::from(grapheme.cell_width())),
    })
}

pub(crate) fn text_width(text: &str) -> usize {
    if text.is_ascii() {
        return text.len();
    }
    cells(text).map(|(_, width)| width).sum()
}

pub(crate) fn width(spans: &[Span<'_>]) -> usize {
    spans.iter().map(|span| text_width(&span.content)).sum()
}

/// One line of at most `limit` cells, ending in `…` if it was cut.
pub(crate) fn clip(spans: Spans, limit: usize) -> Spans {
    let one_line = |span: Span<'_>| {
        let text = head(&span.content, LINE_LIMIT).replace('\n', " ");
        Span::styled(text, span.style)
    };
    let spans: Spans = spans.into_iter().map(one_line).collect();
    if width(&spans) <= limit {
        return spans;
    }
    let Some(mut room) = limit.checked_sub(1) else {
        return Vec::new();
    };
    let mut clipped = Vec::new();
    for span in spans {
        let fitting = cells(&span.content).map_while(|(grapheme, width)| {
            room = room.checked_sub(width)?;
            Some(grapheme)
        });
        let kept: String = fitting.collect();
        if kept.len() < span.content.len() {
            clipped.push(Span::styled(format!("{}…", kept.trim_end()), span.style));
            break;
        }
        clipped.push(span);
    }
    clipped
}

/// The same, starting in `…` if it was cut. The end of a path says the most.
pub(crate) fn clip_start(spans: Spans, limit: usize) -> Spans {
    if width(&spans) <= limit {
        return spans;
    }
    let whole = String::from_iter(spans.iter().map(|span| &*span.content));
    let mut excess = text_width(&whole) + 1 - limit;
    let kept = cells(&whole).skip_while(|(_, width)| {
        let is_cut = excess > 0;
        excess = excess.saturating_sub(*width);
        is_cut
    });
    let kept = String::from_iter(kept.map(|(grapheme, _)| grapheme));
    clip(
        vec![Span::styled(format!("…{kept}"), spans[0].style)],
        limit,
    )
}

/// One line of exactly `columns` cells.
pub(crate) fn fit(spans: Spans, columns: usize) -> Spans {
    let mut spans = clip(spans, columns);
    spans.push(spaces(columns.saturating_sub(width(&spans))));
    spans
}

/// The same for a cell of a row, which ends in the gap before the next.
pub(crate) fn cell(spans: Spans, columns: usize) -> Spans {
    fit(clip(spans, columns.saturating_sub(GAP)), columns)
}

/// The width of a column with its gap, where no cell gets more than `most`. An empty one takes none.
pub(crate) fn column_width(cells: impl Iterator<Item = Spans>, most: usize) -> usize {
    match cells.map(|cell| width(&cell)).max() {
        None | Some(0) => 0,
        Some(widest) => widest.min(most) + GAP,
    }
}

/// One line of exactly `columns` cells, with `right` at its end. `left` gives way first.
pub(crate) fn spread(left: Spans, right: Spans, columns: usize) -> Spans {
    let right = clip(right, columns);
    let mut line = fit(left, columns - width(&right).min(columns));
    line.extend(right);
    line
}

/// Breaks text into lines of at most `limit` cells: at line breaks, between words, and inside a
/// word only if it is longer than a line.
pub(crate) fn wrap(spans: &[Span<'_>], limit: usize) -> Vec<Spans> {
    let mut lines = Lines {
        limit,
        ..Lines::default()
    };
    let mut word = Vec::new();
    for span in spans {
        for piece in span.content.split_inclusive([' ', '\n']) {
            let letters = piece.trim_end_matches([' ', '\n']);
            word.push((letters, span.style));
            if letters.len() < piece.len() {
                lines.push_word(&std::mem::take(&mut word));
            }
            if piece.ends_with('\n') {
                lines.end_line();
            } else if piece.ends_with(' ') && lines.used < limit {
                lines.push(" ", 1, span.style);
            }
        }
    }
    lines.push_word(&word);
    lines.end_line();
    lines.done
}

#[derive(Default)]
struct Lines {
    limit: usize,
    done: Vec<Spans>,
    current: Spans,
    used: usize,
}

impl Lines {
    /// A word may change style part-way, as in `**bold**,`.
    fn push_word(&mut self, word: &[(&str, Style)]) {
        let needed: usize = word.iter().map(|(text, _)| text_width(text)).sum();
        if self.used + needed > self.limit && needed <= self.limit {
            self.end_line();
        }
        for (text, style) in word {
            if needed <= self.limit {
                self.push(text, text_width(text), *style);
                continue;
            }
            for (grapheme, width) in cells(text) {
                if self.used + width > self.limit && self.used > 0 {
                    self.end_line();
                }
                self.push(grapheme, width, *style);
            }
        }
    }

    fn push(&mut self, text: &str, width: usize, style: Style) {
        self.used += width;
        match self.current.last_mut() {
            Some(last) if last.style == style => last.content.to_mut().push_str(text),
            _ => self.current.push(Span::styled(text.to_owned(), style)),
        }
    }

    fn end_line(&mut self) {
        self.done.push(std::mem::take(&mut self.current));
        self.used = 0;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn flat(spans: &[Span<'_>]) -> String {
        spans.iter().map(|span| span.content.as_ref()).collect()
    }

    #[test]
    fn a_fitted_line_has_exactly_its_width() {
        for text in [
            "plain words",
            "決済フローを再構築",
            "ship 🚀👩‍👩‍👧 it",
            "e\u{301}\n\tx",
        ] {
            for columns in 0..24 {
                let fitted = fit(vec![muted("› "), plain(text)], columns);
                assert_eq!(width(&fitted), columns, "{text} in {columns}");
            }
        }
    }

    #[test]
    fn a_cut_is_marked_and_never_splits_a_character() {
        assert_eq!(flat(&fit(vec![plain("決済フロー")], 6)), "決済… ");
        assert_eq!(flat(&clip(vec![plain("ab"), muted("cd")], 3)), "ab…");
        assert_eq!(flat(&clip_start(vec![plain("/src/決済.rs")], 7)), "…済.rs");
    }

    #[test]
    fn lines_break_between_words_unless_one_is_too_long() {
        let spans = [
            plain("one two"),
            muted("fold\n  three 再構築する決済フロー"),
        ];
        let lines: Vec<_> = wrap(&spans, 10).iter().map(|line| flat(line)).collect();
        assert_eq!(
            lines,
            ["one ", "twofold", "  three 再", "構築する決", "済フロー"]
        );
    }
}
