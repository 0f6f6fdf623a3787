//! Text as a terminal will only display it: styled, wrapped, and without what it would act on.

use anstyle::{AnsiColor, Style};
use orca_model::present::{Text, Tone};
use orca_model::printable;
use textwrap::core::display_width;
use textwrap::{Options, WordSplitter};

use crate::print::local_time;

/// Text is never squeezed into fewer columns than this, however narrow the terminal.
const LEAST_TEXT_WIDTH: usize = 20;

/// These are the terminal's own colours, so they suit its theme.
fn style(tone: Tone) -> Style {
    match tone {
        Tone::Neutral => Style::new(),
        Tone::Muted => Style::new().dimmed(),
        Tone::Strong => Style::new().bold(),
        Tone::Good => AnsiColor::Green.on_default(),
        Tone::Active => AnsiColor::Cyan.on_default(),
        Tone::Warning => AnsiColor::Yellow.on_default(),
        Tone::Bad => AnsiColor::Red.on_default().bold(),
        Tone::Found => Style::new().bold().underline(),
    }
}

/// The pieces of a line without their escapes, controls and line breaks.
pub(super) fn pieces(text: &Text) -> impl Iterator<Item = (Tone, String)> {
    text.0.iter().filter_map(|piece| {
        let words = printable(&piece.value.words(local_time)).replace(['\n', '\t'], " ");
        (!words.is_empty()).then_some((piece.tone, words))
    })
}

pub(super) fn styled(text: &Text) -> String {
    let styled = pieces(text).map(|(tone, words)| format!("{0}{words}{0:#}", style(tone)));
    styled.collect()
}

/// Lays `text` out after `lead` and then clear of it. Without a width it stays on one line.
pub(super) fn wrap(width: Option<usize>, lead: &Text, text: &Text) -> Vec<String> {
    let (lead, text) = (styled(lead), styled(text));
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
