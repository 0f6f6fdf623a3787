//! Putting lines and scroll bars into the screen's cells.

use ratatui_core::buffer::Buffer;
use ratatui_core::layout::Rect;
use ratatui_core::text::Line;

use crate::text::Spans;

/// Writes lines from the top of an area. What does not fit is left out.
pub(super) fn put_lines(screen: &mut Buffer, area: Rect, lines: impl IntoIterator<Item = Spans>) {
    for (row, spans) in area.rows().zip(lines) {
        screen.set_line(row.x, row.y, &Line::from(spans), row.width);
    }
}

/// Draws a thumb on the border to the right of an area, `progress` of the way down.
pub(super) fn put_thumb(screen: &mut Buffer, area: Rect, progress: f64) {
    let last = area.height.saturating_sub(1);
    let line = match progress {
        ..=0.0 => 0,
        1.0.. => last,
        // Only the very ends put the thumb at an end, so that it shows whether there is more.
        _ => 1 + (progress * f64::from(last.saturating_sub(1))) as u16,
    };
    if let Some(cell) = screen.cell_mut((area.right() + 1, area.y + line.min(last))) {
        cell.reset();
        cell.set_symbol("┃");
    }
}
