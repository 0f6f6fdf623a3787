//! Turning keys, pasted text and the mouse into actions.

use crossterm::event::{
    Event, KeyCode, KeyEvent, KeyModifiers, MouseButton, MouseEvent, MouseEventKind,
};
use orca_model::excerpt;
use orca_model::present::RowId;
use ratatui_core::layout::{Position, Rect};
use tui_input::InputRequest;
use tui_input::backend::crossterm::EventHandler;

use super::layout::Layout;
use super::state::{App, Effect, Focus, Prompt, PromptKind};
use crate::keys::{self, Action, Motion};
use crate::selection::Tab;

/// The most characters that one paste adds to a prompt.
const PASTE_LIMIT: usize = 500;

/// The lines of text that one notch of the wheel scrolls.
const WHEEL_LINES: isize = 3;

impl App {
    pub(crate) fn handle(&mut self, event: &Event) -> Option<Effect> {
        match event {
            Event::Key(key) if !key.is_release() => self.key(*key),
            Event::Mouse(mouse) => self.mouse(*mouse),
            Event::Paste(text) => {
                let input = &mut self.prompt.as_mut()?.input;
                for character in excerpt(text, PASTE_LIMIT).chars() {
                    input.handle(InputRequest::InsertChar(character));
                }
                self.apply_pattern();
                None
            }
            // A terminal may have moved its contents about, even if it is back at the same size.
            Event::Resize(..) => Some(Effect::Redraw),
            _ => None,
        }
    }

    fn key(&mut self, key: KeyEvent) -> Option<Effect> {
        self.message = None;
        match (key.modifiers, key.code) {
            // Esc and the key after it arrive as one when a slow link delivers them together.
            (modifiers, code) if modifiers - KeyModifiers::SHIFT == KeyModifiers::ALT => {
                self.key(KeyCode::Esc.into());
                return self.key(code.into());
            }
            // A line feed, as a script would send it.
            (KeyModifiers::CONTROL, KeyCode::Char('j')) => return self.key(KeyCode::Enter.into()),
            _ => {}
        }
        if let Some(action) = keys::control_action(key) {
            return self.act(action);
        }
        let Some(prompt) = &mut self.prompt else {
            return self.act(keys::action(key)?);
        };
        match key.code {
            KeyCode::Enter => return self.submit_prompt(),
            KeyCode::Esc => self.cancel_prompt(),
            KeyCode::Up | KeyCode::Down => return self.act(keys::action(key)?),
            _ => {
                prompt.input.handle_event(&Event::Key(key));
                self.apply_pattern();
            }
        }
        None
    }

    fn apply_pattern(&mut self) {
        if let Some(Prompt { input, kind }) = &self.prompt
            && matches!(kind, PromptKind::Filter { .. })
            && input.value() != self.filter.pattern
        {
            let pattern = input.value().to_owned();
            self.change_filter(|filter| filter.pattern = pattern);
        }
    }

    fn submit_prompt(&mut self) -> Option<Effect> {
        let Prompt { input, kind } = self.prompt.take()?;
        let typed = input.value().trim();
        match kind {
            PromptKind::Command { command, values } => {
                return self.continue_command(command, values, typed);
            }
            PromptKind::Snooze { id, summary } => return self.submit_snooze(id, summary, input),
            PromptKind::Search if !typed.is_empty() => {
                self.tab_state.search = Some(typed.to_owned());
                self.open_on_now(Tab::Search);
                self.focus = Focus::Detail;
            }
            PromptKind::Search | PromptKind::Filter { .. } => {}
        }
        None
    }

    fn cancel_prompt(&mut self) {
        let asked = self.prompt.take().map(|prompt| prompt.kind);
        if let Some(PromptKind::Filter { pattern, origin }) = asked {
            self.change_filter(|filter| filter.pattern = pattern);
            self.select(*origin);
        }
    }

    fn mouse(&mut self, mouse: MouseEvent) -> Option<Effect> {
        let layout = Layout::of(self)?;
        let point = Position::new(mouse.column, mouse.row);
        let inside = |area: Rect| {
            let offset = || (usize::from(point.x - area.x), usize::from(point.y - area.y));
            area.contains(point).then(offset)
        };
        let notches = match mouse.kind {
            MouseEventKind::ScrollUp => -1,
            MouseEventKind::ScrollDown => 1,
            MouseEventKind::Down(MouseButton::Left) => 0,
            _ => return None,
        };
        // A click must not answer a prompt's question, or change what it is about.
        if notches == 0 && self.command_in_prompt().is_some() {
            return None;
        }
        self.message = None;
        match (notches, inside(layout.tree)) {
            (0, Some((column, line))) => self.click_tree(column, line, layout.tree),
            (0, None) => {
                if let Some((column, _)) = inside(layout.tabs) {
                    let (_, tab) = self
                        .tab_columns
                        .iter()
                        .find(|(at, _)| at.contains(&column))?;
                    self.preferred_tab = *tab;
                }
                let (column, line) = inside(layout.detail)?;
                return self.click_detail(column, line);
            }
            (_, Some(_)) => self.tree_state.navigate(Motion::Steps(notches), 1),
            (_, None) => return self.act(Action::ScrollDetail(notches * WHEEL_LINES)),
        }
        None
    }

    /// A click selects a row. One on its fold mark, or on the row that is selected, folds it.
    fn click_tree(&mut self, column: usize, line: usize, area: Rect) {
        let first = self.tree_state.scroll_into_view(area.height.into());
        let Some(&position) = self.tree_state.visible().get(first + line) else {
            return;
        };
        let again = self.focus == Focus::Tree && position == self.tree_state.cursor();
        let on_mark = column <= 3 * (self.tree_state.tree().ancestors(position).count() + 1);
        self.focus = Focus::Tree;
        self.tree_state.select_at(position);
        let gathers = matches!(
            self.tree_state.selected().id,
            RowId::Done(..) | RowId::History
        );
        if again || on_mark || gathers {
            self.tree_state.toggle_fold();
        }
    }

    fn click_detail(&mut self, column: usize, line: usize) -> Option<Effect> {
        let clicked = self.with_viewport(|viewport, document, height| {
            let view = viewport.view(document, height);
            let (key, line) = view.lines.get(line)?;
            let (_, target) = line.links.iter().rfind(|(at, _)| at.contains(&column))?;
            viewport.choose(*key, target);
            Some(target.clone())
        })?;
        if clicked.is_none() && self.focus == Focus::Tree {
            self.focus = Focus::Detail;
        }
        self.open(clicked?)
    }
}
