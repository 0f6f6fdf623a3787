//! Drawing the state into cells.

mod cells;
mod detail;
mod footer;
mod frame;
mod task_row;
mod tree;

use ratatui_core::buffer::Buffer;
use ratatui_core::layout::{Position, Rect, Size};

use self::cells::put_lines;
use crate::app::{App, Layout};
use crate::text::{self, plain};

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
