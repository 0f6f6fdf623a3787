//! The detail pane and its tabs.

use std::ops::Range;

use ratatui_core::buffer::Buffer;
use ratatui_core::layout::Rect;

use super::{frame, put_lines, put_thumb};
use crate::app::{App, Focus, Layout};
use crate::selection::Tab;
use crate::text::{self, Spans, muted, spaces, span};
use crate::theme::{FOUND, MUTED, SELECTED, STRONG};

/// The least room that is worth giving to the title of the selected row.
const SHORTEST_TITLE: usize = 12;

pub(super) fn draw(screen: &mut Buffer, app: &mut App, layout: &Layout) {
    draw_tabs(screen, app, layout);
    let area = layout.detail;
    let document = app.document(area.width.into());
    let view = app.viewport().view(&document, area.height.into());
    let lines = view.lines.iter().map(|(_, line)| line.spans.clone());
    put_lines(screen, area, lines);
    if let Some(progress) = view.progress {
        put_thumb(screen, area, progress);
    }

    let mut mark = |line: usize, columns: &Range<usize>, style| {
        let (x, y) = (area.x + columns.start as u16, area.y + line as u16);
        let cells = Rect::new(x, y, columns.len() as u16, 1);
        screen.set_style(cells.intersection(area), style);
    };
    if let Some((line, columns)) = &view.phrase {
        mark(*line, columns, FOUND);
    }
    let chosen = view.chosen.filter(|_| app.focus == Focus::Detail);
    for (number, (key, line)) in view.lines.iter().enumerate() {
        for (columns, target) in &line.links {
            if Some((*key, target)) == chosen {
                mark(number, columns, SELECTED);
            }
        }
    }
}

fn draw_tabs(screen: &mut Buffer, app: &mut App, layout: &Layout) {
    let width = usize::from(layout.tabs.width);
    app.tab_columns.clear();
    if app.focus == Focus::Help {
        let rule = frame::rule(["├", "┤"], vec![span("Help", STRONG)], Vec::new(), width);
        return put_lines(screen, layout.tabs, [rule]);
    }

    let (tabs, columns) = tab_bar(app, width - 4);
    app.tab_columns = columns;
    let mut title = vec![span(app.selection().title(), STRONG)];
    let room = (width - 8).saturating_sub(text::width(&tabs));
    if layout.side_by_side {
        let above = Rect {
            y: layout.tree.y,
            height: 1,
            ..layout.detail
        };
        let title = text::clip(std::mem::take(&mut title), above.width.into());
        put_lines(screen, above, [title]);
    } else if room < SHORTEST_TITLE.min(text::width(&title)) {
        title.clear();
    }
    let rule = frame::rule(["├", "┤"], tabs, text::clip(title, room), width);
    put_lines(screen, layout.tabs, [rule]);
}

/// The tabs that fit, always with the current one among them, and the columns of each.
fn tab_bar(app: &App, room: usize) -> (Spans, Vec<(Range<usize>, Tab)>) {
    let (tabs, current) = (app.tabs(), app.tab());
    let needed = |shown: &Range<usize>| {
        let labels = tabs[shown.clone()].iter().map(|tab| tab.label().len() + 2);
        let arrows = usize::from(shown.start > 0) + usize::from(shown.end < tabs.len());
        labels.sum::<usize>() + 2 * arrows - 2
    };
    let index = tabs.iter().position(|tab| *tab == current).unwrap_or(0);
    let mut shown = 0..tabs.len();
    while needed(&shown) > room && shown.len() > 1 {
        if shown.end > index + 2 || shown.start == index {
            shown.end -= 1;
        } else {
            shown.start += 1;
        }
    }

    let (mut bar, mut columns) = (Vec::new(), Vec::new());
    bar.extend((shown.start > 0).then(|| muted("‹ ")));
    for &tab in &tabs[shown.clone()] {
        let style = match app.focus {
            _ if tab != current => MUTED,
            Focus::Detail => SELECTED.bold(),
            _ => STRONG.underlined(),
        };
        // The bar follows the rule's corner and a space.
        let start = 2 + text::width(&bar);
        columns.push((start..start + tab.label().len(), tab));
        bar.extend([span(tab.label(), style), spaces(2)]);
    }
    bar.pop();
    bar.extend((shown.end < tabs.len()).then(|| muted(" ›")));
    (bar, columns)
}
