//! Colours and glyphs, and what becomes of them on a terminal without colour or Unicode.

use orca_model::ledger::Tone;
use orca_model::{
    AgentState, AttemptStatus, Liveness, Outcome, Phase, Relation, Severity, TaskStatus, TurnKind,
};
use ratatui::buffer::Buffer;
use ratatui::style::{Color, Modifier, Style};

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
pub(crate) const SELECTED: Style = Style::new().fg(Color::Reset).reversed();

/// Each symbol that is drawn, under the ASCII character that stands in for it.
const ASCII: &[(&str, &str)] = &[
    ("-", "─–—·•"),
    ("=", "━"),
    ("|", "│╷"),
    ("#", "█┃"),
    ("+", "┌┐┘├┤┬╭╮╰╯┏┓┗┛┠✓"),
    ("[", "┣"),
    ("]", "┫"),
    ("`", "└"),
    (">", "▶›→"),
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

pub(crate) fn status(status: &TaskStatus) -> (&'static str, Style) {
    match status {
        TaskStatus::Completed => ("✓", GOOD),
        TaskStatus::Failed => ("✗", BAD),
        TaskStatus::Blocked => ("◐", WARNING),
        TaskStatus::Dispatched => ("●", ACTIVE),
        TaskStatus::Ready => ("◎", PLAIN),
        TaskStatus::Pending => ("○", MUTED),
        _ => ("?", MUTED),
    }
}

pub(crate) fn attempt(status: &AttemptStatus) -> (&'static str, Style) {
    match status {
        AttemptStatus::Completed => ("✓", GOOD),
        _ if status.is_failure() => ("✗", BAD),
        _ if status.is_active() => ("●", ACTIVE),
        _ => ("?", MUTED),
    }
}

pub(crate) fn agent(state: AgentState) -> (&'static str, Style) {
    match state {
        AgentState::Working => ("●", ACTIVE),
        AgentState::Waiting => ("◐", WARNING),
        AgentState::Quiet => ("◌", WARNING),
        AgentState::Failed => ("✗", BAD),
        AgentState::Done => ("✓", GOOD),
        _ => ("?", MUTED),
    }
}

/// A blockage that needs nobody yet is shown, but does not call out.
pub(crate) fn blockage(attention: Option<Severity>) -> (&'static str, Style) {
    match attention {
        Some(Severity::Blocked) => ("⚠", BAD),
        Some(_) => ("⚠", WARNING),
        None => ("•", MUTED),
    }
}

pub(crate) fn notice(is_warning: bool) -> (&'static str, Style) {
    blockage(is_warning.then_some(Severity::Suspect))
}

pub(crate) fn outcome(outcome: &Outcome) -> (&'static str, Style) {
    match outcome {
        Outcome::Succeeded => ("✓", GOOD),
        Outcome::Failed => ("✗", BAD),
        _ => ("?", MUTED),
    }
}

pub(crate) fn tone(tone: Tone) -> (&'static str, Style) {
    match tone {
        Tone::Good => ("✓", GOOD),
        Tone::Warning => ("◐", WARNING),
        Tone::Bad => ("✗", BAD),
        _ => ("○", PLAIN),
    }
}

pub(crate) fn turn(kind: TurnKind) -> Style {
    match kind {
        TurnKind::Question | TurnKind::Gate | TurnKind::Escalation => WARNING,
        TurnKind::Rejected => BAD,
        _ => PLAIN,
    }
}

pub(crate) fn phase(phase: Phase) -> Style {
    match phase {
        Phase::Working => ACTIVE,
        Phase::WaitingForAnswer => WARNING,
        Phase::WaitingForDispatch => PLAIN,
        _ => MUTED,
    }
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

pub(crate) fn liveness(liveness: Liveness) -> (&'static str, Style) {
    match liveness {
        Liveness::Running => ("●", GOOD),
        Liveness::Stopped => ("○", WARNING),
        Liveness::Archived => ("◇", PLAIN),
        _ => ("?", WARNING),
    }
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
