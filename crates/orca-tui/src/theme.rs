//! Colours and glyphs, and what becomes of them on a terminal without colour or Unicode.

use orca_model::present::{AgentRow, Label, Relation, Tone};
use orca_model::{AgentState, Liveness, Severity, SourceInfo, TaskStatus};
use ratatui_core::buffer::Buffer;
use ratatui_core::style::{Color, Modifier, Style};

// The background is the terminal's own and cannot be known, so each colour is a middle tone of the
// 256-colour palette. The first sixteen will not do: yellow vanishes on white, and blue on black.
const GREY: Color = Color::Indexed(244);

pub(crate) const PLAIN: Style = Style::new();
pub(crate) const STRONG: Style = Style::new().bold();
pub(crate) const MUTED: Style = Style::new().fg(GREY);
pub(crate) const GOOD: Style = Style::new().fg(Color::Indexed(28));
pub(crate) const BAD: Style = Style::new().fg(Color::Indexed(167));
pub(crate) const WARNING: Style = Style::new().fg(Color::Indexed(130));
pub(crate) const ACTIVE: Style = Style::new().fg(Color::Indexed(32));
pub(crate) const CODE: Style = Style::new().fg(Color::Indexed(30));
pub(crate) const RELATED: Style = Style::new().fg(Color::Indexed(133));
pub(crate) const FOUND: Style = RELATED.bold().underlined();
pub(crate) const SELECTED: Style = Style::new().fg(Color::Reset).reversed();

/// Each symbol that is drawn, under the ASCII character that stands in for it.
const ASCII: &[(&str, &str)] = &[
    ("-", "─–—·•"),
    ("=", "━"),
    ("|", "│╷"),
    ("#", "█▓┃"),
    ("+", "┌┐┘├┤┬╭╮╰╯┏┓┗┛┠✓"),
    ("[", "┣"),
    ("]", "┫"),
    ("`", "└"),
    (">", "▶›→↳"),
    ("<", "‹←"),
    ("v", "▼↓"),
    ("^", "▲↑↖"),
    ("*", "●"),
    ("%", "◐"),
    ("o", "○"),
    ("O", "◎"),
    ("z", "◌"),
    ("@", "◆"),
    ("&", "◇"),
    ("x", "✗×▚"),
    ("!", "⚠"),
    (":", "▒┆"),
    (".", "░"),
    ("~", "…"),
    ("r", "↻"),
    ("\"", "“”"),
    ("'", "‘’"),
];

/// What the terminal can show. Everything is drawn in full, then reduced to this.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Capabilities {
    pub(crate) colour: bool,
    pub(crate) ascii: bool,
}

impl Capabilities {
    pub(crate) fn reduce(self, buffer: &mut Buffer) {
        for cell in &mut buffer.content {
            // It has done its work in wrapping, and would spoil text that is copied or searched.
            if cell.symbol() == "\u{a0}" {
                cell.set_symbol(" ");
            }
            if !self.colour && std::mem::take(&mut cell.fg) == GREY {
                cell.modifier.insert(Modifier::DIM);
            }
            if self.ascii
                && let Some(stand_in) = in_ascii(cell.symbol())
            {
                cell.set_symbol(stand_in);
            }
        }
    }
}

pub(crate) fn in_ascii(symbol: &str) -> Option<&'static str> {
    if symbol.is_ascii() {
        return None;
    }
    let (stand_in, _) = ASCII.iter().find(|(_, symbols)| symbols.contains(symbol))?;
    Some(stand_in)
}

pub(crate) fn style(tone: Tone) -> Style {
    match tone {
        Tone::Muted => MUTED,
        Tone::Active => ACTIVE,
        Tone::Good => GOOD,
        Tone::Warning => WARNING,
        Tone::Bad => BAD,
        Tone::Strong => STRONG,
        Tone::Found => FOUND,
        Tone::Neutral => PLAIN,
    }
}

/// The colour of any state that the model has a label for.
pub(crate) fn style_of(state: impl Into<Label>) -> Style {
    style(state.into().tone)
}

/// The glyph of a state that has none of its own.
pub(crate) fn glyph(tone: Tone) -> &'static str {
    match tone {
        Tone::Active => "●",
        Tone::Good => "✓",
        Tone::Warning => "◐",
        Tone::Bad => "✗",
        _ => "○",
    }
}

pub(crate) fn status(status: &TaskStatus) -> (&'static str, Style) {
    let tone = Label::from(status).tone;
    let glyph = match status {
        TaskStatus::Ready => "◎",
        TaskStatus::Other(_) => "?",
        _ => glyph(tone),
    };
    (glyph, style(tone))
}

pub(crate) fn agent(state: AgentState) -> (&'static str, Style) {
    let tone = Label::from(state).tone;
    let glyph = match state {
        AgentState::Quiet => "◌",
        AgentState::Unknown => "?",
        _ => glyph(tone),
    };
    (glyph, style(tone))
}

pub(crate) fn agent_row(row: &AgentRow<'_>) -> (&'static str, Style) {
    let tone = row.mark().tone;
    let glyph = match row.state {
        _ if row.is_coordinator() => "◆",
        AgentState::Done => glyph(tone),
        state => agent(state).0,
    };
    (glyph, style(tone))
}

/// A finding that needs nobody yet is shown, but does not call out.
pub(crate) fn blockage(attention: Option<Severity>) -> (&'static str, Style) {
    attention.map_or(("•", MUTED), |severity| ("⚠", style_of(severity)))
}

pub(crate) fn notice(is_warning: bool) -> (&'static str, Style) {
    blockage(is_warning.then_some(Severity::Suspect))
}

/// A cell of a progress bar. The shades tell the statuses apart without colour.
pub(crate) fn shade(status: &TaskStatus) -> &'static str {
    match status {
        TaskStatus::Completed => "█",
        TaskStatus::Failed => "▚",
        TaskStatus::Blocked | TaskStatus::Dispatched => "▒",
        _ => "░",
    }
}

pub(crate) fn fold(folded: bool) -> &'static str {
    if folded { "▶" } else { "▼" }
}

pub(crate) fn liveness(source: &SourceInfo) -> (&'static str, Style) {
    let glyph = match source.liveness {
        _ if source.outage.is_some() => "✗",
        _ if !source.reachable => "◌",
        Liveness::Running => "●",
        Liveness::Stopped => "○",
        Liveness::Archived => "◇",
        _ => "?",
    };
    (glyph, style_of(source))
}

pub(crate) fn relation(relation: Relation) -> &'static str {
    match relation {
        Relation::Upstream => "↑",
        Relation::Downstream => "↓",
        Relation::Parent => "◆",
        _ => "◇",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// WCAG's relative luminance of a colour in the palette's cube or its ramp of greys.
    fn luminance(index: u8) -> f64 {
        let level = |step: u8| if step == 0 { 0 } else { 55 + 40 * step };
        let channels = match index {
            232.. => [8 + 10 * (index - 232); 3],
            _ => [36, 6, 1].map(|place| level((index - 16) / place % 6)),
        };
        let linear = channels.map(|value| ((f64::from(value) / 255.0 + 0.055) / 1.055).powf(2.4));
        0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]
    }

    #[test]
    fn every_colour_reads_on_black_and_on_white() {
        for style in [MUTED, GOOD, BAD, WARNING, ACTIVE, CODE, RELATED] {
            let Some(Color::Indexed(index)) = style.fg else {
                panic!("{style:?} is outside the palette");
            };
            let lightness = luminance(index) + 0.05;
            let (on_black, on_white) = (lightness / 0.05, 1.05 / lightness);
            assert!(
                on_black.min(on_white) > 3.5,
                "{index}: {on_black} {on_white}"
            );
        }
    }
}
