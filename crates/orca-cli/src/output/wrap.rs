//! Wrapping a line to the terminal.

use textwrap::core::display_width;
use textwrap::{Options, WordSplitter};

use super::line::Line;

/// Text is never squeezed into fewer columns than this, however narrow the terminal.
const LEAST_TEXT_WIDTH: usize = 20;

/// Lays `text` out after `lead` and then clear of it. Without a width it stays on one line.
pub(super) fn wrap(width: Option<usize>, lead: &Line, text: &Line) -> Vec<String> {
    let (lead, text) = (lead.to_string(), text.to_string());
    let Some(width) = width else {
        return vec![format!("{lead}{text}").trim_end().to_owned()];
    };
    let margin = " ".repeat(display_width(&lead));
    let options = Options::new(width.max(margin.len() + LEAST_TEXT_WIDTH))
        .initial_indent(&lead)
        .subsequent_indent(&margin)
        .word_splitter(WordSplitter::NoHyphenation);
    let lines = textwrap::wrap(&text, options);
    lines
        .iter()
        .map(|line| line.trim_end().to_owned())
        .collect()
}
