//! The border, with the totals and Orca's liveness in it, and the notices under them.

use orca_model::SourceInfo;
use orca_model::present::{Totals, dotted};
use ratatui_core::buffer::Buffer;
use ratatui_core::layout::Rect;

use super::{footer, put_lines};
use crate::app::{App, Layout};
use crate::text::{self, Spans, muted, plain, spaces, span};
use crate::theme::{self, MUTED, PLAIN, STRONG};

pub(super) fn draw(screen: &mut Buffer, app: &App, layout: &Layout) {
    let area = screen.area;
    let width = usize::from(area.width);
    let sides = vec![muted("│"), spaces(width - 2), muted("│")];
    let bottom = rule(["└", "┘"], footer::line(app, width - 4), Vec::new(), width);
    let lines = std::iter::once(header(app, width))
        .chain(std::iter::repeat_n(sides, usize::from(area.height) - 2))
        .chain([bottom]);
    put_lines(screen, area, lines);
    put_lines(screen, layout.strip, strip(app, layout.strip));
    if layout.side_by_side {
        let divider = Rect {
            x: layout.tabs.x,
            width: 1,
            ..layout.tree
        };
        put_lines(screen, divider, std::iter::repeat(vec![muted("│")]));
    }
}

/// A horizontal rule between two corners, with words at either end. `left` gives way first.
pub(super) fn rule([start, end]: [&str; 2], left: Spans, right: Spans, width: usize) -> Spans {
    let padded = |words: Spans, room: usize| match text::clip(words, room.saturating_sub(2)) {
        words if words.is_empty() => words,
        words => [vec![spaces(1)], words, vec![spaces(1)]].concat(),
    };
    let right = padded(right, width - 2);
    let room = width - 2 - text::width(&right);
    let left = padded(left, room);
    let fill = muted("─".repeat(room - text::width(&left)));
    [
        vec![muted(start)],
        left,
        vec![fill],
        right,
        vec![muted(end)],
    ]
    .concat()
}

fn header(app: &App, width: usize) -> Spans {
    let snapshot = &app.data.snapshot;
    let totals = Totals::of(snapshot);
    let style = totals
        .severity()
        .map_or(PLAIN, |worst| theme::style_of(worst).bold());
    let right = machines(app, width / 2);
    // Only the last part, which counts what needs a person, calls out.
    let totals = totals.to_string();
    let (calm, last) = totals.split_at(totals.rfind("· ").map_or(0, |at| at + "· ".len()));
    let mut left = vec![
        span("orca-viz", STRONG),
        muted(" · "),
        plain(calm),
        span(last, style),
    ];
    if text::width(&left) + text::width(&right) + 6 > width {
        left.drain(..2);
    }
    rule(["┌", "┐"], left, right, width)
}

/// Whether Orca runs. Several machines go by their names or, where those do not fit, are counted.
fn machines(app: &App, room: usize) -> Spans {
    let snapshot = &app.data.snapshot;
    let mark = |source: &SourceInfo, words: &str| {
        let (glyph, style) = theme::liveness(source);
        span(format!("{glyph} {words}"), style)
    };
    if let Some(source) = app.only_source() {
        let name = snapshot.machine_label(source.machine.as_deref());
        return vec![mark(source, &dotted([name, Some(source.label())]))];
    }
    let named = snapshot.machines().map(|source| {
        let name = snapshot.machine_label(source.machine.as_deref());
        vec![mark(source, name.unwrap_or_default())]
    });
    let named = Vec::from_iter(named).join(&spaces(2));
    if text::width(&named) <= room {
        return named;
    }
    let mut machines = Vec::from_iter(snapshot.machines());
    machines.sort_by_key(|source| source.label());
    let alike = machines.chunk_by(|a, b| a.label() == b.label());
    Vec::from_iter(alike.map(|group| vec![mark(group[0], &group.len().to_string())]))
        .join(&spaces(2))
}

fn strip(app: &App, area: Rect) -> Vec<Spans> {
    let (clock, width) = (app.clock(), usize::from(area.width));
    let mut lines = Vec::new();
    if let Some(source) = app.only_source()
        && let Some(banner) = source.banner_with(|at| clock.exact(at))
    {
        // Where the whole sentence does not fit, its time is the part that the header lacks.
        let brief = source.as_of.filter(|_| banner.len() > width);
        let brief = brief.map(|at| format!("Last-known state from {}", clock.exact(at)));
        lines.push(text::clip(vec![muted(brief.unwrap_or(banner))], width));
    }
    let notices = app.notices();
    let room = usize::from(area.height) - lines.len();
    for (number, &(is_warning, notice)) in (1..=room).zip(&notices) {
        let (glyph, style) = theme::notice(is_warning);
        let hint = match notices.len() - number {
            _ if number < room => String::new(),
            0 => "  x dismiss".to_owned(),
            more => format!("  +{more} · x dismiss"),
        };
        let notice = vec![span(format!("{glyph} {notice}"), style)];
        lines.push(text::spread(notice, vec![span(hint, MUTED)], width));
    }
    lines
}
