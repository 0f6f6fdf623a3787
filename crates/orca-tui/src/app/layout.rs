//! Where the panes go.

use orca_model::SourceInfo;
use ratatui_core::layout::Rect;

use super::state::{App, Focus};

/// From this width, the detail pane stands beside the tree instead of under it.
const SIDE_BY_SIDE: u16 = 170;

/// The areas inside the frame. Each leaves a column of padding at its sides, except the tree,
/// whose first column marks related rows.
pub(crate) struct Layout {
    /// The banner and notices.
    pub(crate) strip: Rect,
    pub(crate) tree: Rect,
    /// The rule that holds the tabs, from border to border.
    pub(crate) tabs: Rect,
    pub(crate) detail: Rect,
    pub(crate) side_by_side: bool,
}

impl Layout {
    /// A terminal smaller than 40×10 has none.
    pub(crate) fn of(app: &App) -> Option<Self> {
        let (width, height) = (app.size.width, app.size.height);
        if width < 40 || height < 10 {
            return None;
        }
        let banner = usize::from(app.only_source().and_then(SourceInfo::banner).is_some());
        let most_notices = usize::from(height / 16).clamp(1, 3);
        let notices = app.notices().len().min(most_notices);
        let strip = Rect::new(2, 1, width - 4, (banner + notices) as u16);
        let (top, body) = (strip.bottom(), height - 1 - strip.bottom());

        // Someone who starts no Runs has only the row of Now, and its pane needs the room.
        let has_runs = !app.data.whole_snapshot.runs.is_empty();
        let side_by_side = has_runs && width >= SIDE_BY_SIDE && app.focus != Focus::Help;
        let (tree, tabs) = if side_by_side {
            let divider = (width / 2).max(100).min(width - 76);
            (
                Rect::new(1, top, divider - 2, body),
                Rect::new(divider, top + 1, width - divider, 1),
            )
        } else {
            let rows = u16::try_from(app.tree_state.visible().len()).unwrap_or(u16::MAX);
            let lines = match app.focus {
                Focus::Tree if !has_runs => 1,
                Focus::Tree => rows.max(body / 4).min(body / 2),
                Focus::Detail => rows.min(body / 6).max(1),
                Focus::Help => 0,
            };
            (
                Rect::new(1, top, width - 3, lines),
                Rect::new(0, top + lines, width, 1),
            )
        };
        let detail = Rect::new(
            tabs.x + 2,
            tabs.bottom(),
            tabs.width - 4,
            height - 1 - tabs.bottom(),
        );
        Some(Self {
            strip,
            tree,
            tabs,
            detail,
            side_by_side,
        })
    }
}
