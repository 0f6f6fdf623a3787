//! Drawing the state into cells.

mod detail;
mod footer;
mod frame;
mod task_row;
mod tree;

use ratatui_core::buffer::Buffer;
use ratatui_core::layout::{Position, Rect, Size};
use ratatui_core::text::Line;

use crate::app::{App, Layout};
use crate::text::{self, Spans, plain};

/// The whole screen. Drawing also settles what depends on the size, such as how far the tree is
/// scrolled.
pub(crate) fn draw(app: &mut App, size: Size) -> Buffer {
    app.size = size;
    let mut screen = Buffer::empty(Rect::from((Position::ORIGIN, size)));
    let area = screen.area;
    if let Some(layout) = Layout::of(app) {
        frame::draw(&mut screen, app, &layout);
        tree::draw(&mut screen, app, layout.tree);
        detail::draw(&mut screen, app, &layout);
    } else {
        let message = [plain(
            "The window is too small. Enlarge it, or press q to quit.",
        )];
        put_lines(&mut screen, area, text::wrap(&message, size.width.into()));
    }
    app.capabilities.reduce(&mut screen);
    screen
}

/// Writes lines from the top of an area. What does not fit is left out.
fn put_lines(screen: &mut Buffer, area: Rect, lines: impl IntoIterator<Item = Spans>) {
    for (row, spans) in area.rows().zip(lines) {
        screen.set_line(row.x, row.y, &Line::from(spans), row.width);
    }
}

/// Draws a thumb on the border to the right of an area, `progress` of the way down.
fn put_thumb(screen: &mut Buffer, area: Rect, progress: f64) {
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
