//! The event loop's work, done step by step and without a terminal.

use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use crossterm::event::{Event, KeyCode, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use orca_fixtures::Fixture;
use orca_model::{Options, Platform, Source};
use ratatui_core::buffer::{Buffer, CellWidth};
use ratatui_core::layout::Size;

use crate::app::{App, Effect};
use crate::config::Config;
use crate::data::Response;
use crate::event_loop::Message;
use crate::reader::Reader;
use crate::view;

pub(super) const SMALL: Size = Size::new(60, 15);
pub(super) const USUAL: Size = Size::new(100, 32);
pub(super) const WIDE: Size = Size::new(170, 44);

pub(super) struct Viewer {
    pub(super) app: App,
    source: Source,
    reader: Reader,
    messages: Receiver<Message>,
    size: Size,
    /// What was last put on the clipboard.
    pub(super) copied: Option<String>,
}

pub(super) fn options(orca: &Fixture) -> Options {
    Options::default().now(orca.now()).platform(Platform::Linux)
}

impl Viewer {
    /// Views a fixture as of its own time, with Orca running.
    pub(super) fn of(orca: &Fixture) -> Self {
        Self::configured(orca, Config::default())
    }

    pub(super) fn configured(orca: &Fixture, config: Config) -> Self {
        orca.mark_running();
        Self::over(
            Source::open_with(orca.path(), options(orca)).unwrap(),
            config,
        )
    }

    pub(super) fn over(source: Source, config: Config) -> Self {
        let (screen, messages) = mpsc::channel();
        let mut viewer = Self {
            app: App::new(&source, &config, |at| at.naive_utc()),
            reader: Reader::new(source.clone(), config.ledger, screen),
            source,
            messages,
            size: USUAL,
            copied: None,
        };
        viewer.settle();
        viewer
    }

    pub(super) fn resize(&mut self, size: Size) -> &mut Self {
        self.size = size;
        self.settle()
    }

    /// Takes in what has been committed since.
    pub(super) fn refresh(&mut self) -> &mut Self {
        self.app.accept(Response::Snapshot(self.source.refresh()));
        self.settle()
    }

    /// Types text, in which `\n` is Enter, `\x1b` is Esc and `\x08` is Backspace.
    pub(super) fn keys(&mut self, keys: &str) -> &mut Self {
        for character in keys.chars() {
            let code = match character {
                '\n' => KeyCode::Enter,
                '\t' => KeyCode::Tab,
                '\x1b' => KeyCode::Esc,
                '\x08' => KeyCode::Backspace,
                _ => KeyCode::Char(character),
            };
            self.send(&Event::Key(code.into()));
        }
        self
    }

    /// Selects the first task that matches a pattern, and drops the filter again.
    pub(super) fn select(&mut self, pattern: &str) -> &mut Self {
        self.keys(&format!("/{pattern}\n\x1b"))
    }

    /// Clicks where some text first is on the screen.
    #[track_caller]
    pub(super) fn click(&mut self, text: &str) -> &mut Self {
        let screen = self.screen();
        let find = |(row, line): (u16, &str)| Some((line[..line.find(text)?].cell_width(), row));
        let found = (0..).zip(screen.lines()).find_map(find);
        let (column, row) = found.unwrap_or_else(|| panic!("no {text:?} in\n{screen}"));
        self.mouse(MouseEventKind::Down(MouseButton::Left), column, row)
    }

    pub(super) fn mouse(&mut self, kind: MouseEventKind, column: u16, row: u16) -> &mut Self {
        let modifiers = KeyModifiers::NONE;
        self.send(&Event::Mouse(MouseEvent {
            kind,
            column,
            row,
            modifiers,
        }))
    }

    pub(super) fn send(&mut self, event: &Event) -> &mut Self {
        match self.app.handle(event) {
            Some(Effect::Copy(text)) => self.copied = Some(text),
            Some(Effect::Snooze(change)) => {
                self.app.message = Some(change.apply(&self.source));
                self.refresh();
            }
            _ => {}
        }
        self.settle()
    }

    /// Waits for the review, which alone comes from another thread.
    pub(super) fn until(&mut self, text: &str) -> &mut Self {
        while !self.screen().contains(text) {
            match self.messages.recv_timeout(Duration::from_secs(60)) {
                Ok(Message::Read(response)) => self.app.accept(response),
                _ => panic!("{text:?} never came to\n{}", self.screen()),
            }
        }
        self
    }

    fn settle(&mut self) -> &mut Self {
        let mut served = None;
        while served != Some(self.app.request()) {
            self.reader.serve(served.insert(self.app.request()).clone());
            while let Ok(Message::Read(response)) = self.messages.try_recv() {
                self.app.accept(response);
            }
        }
        self.cells();
        self
    }

    pub(super) fn cells(&mut self) -> Buffer {
        view::draw(&mut self.app, self.size)
    }

    pub(super) fn screen(&mut self) -> String {
        let (cells, mut screen) = (self.cells(), String::new());
        for y in 0..self.size.height {
            let mut x = 0;
            while x < self.size.width {
                let symbol = cells[(x, y)].symbol();
                screen.push_str(symbol);
                x += symbol.cell_width().max(1);
            }
            screen.push('\n');
        }
        screen
    }

    /// The title of the selected row.
    pub(super) fn selection(&self) -> &str {
        self.app.selection().title()
    }

    #[track_caller]
    pub(super) fn shows(&mut self, text: &str) -> &mut Self {
        let screen = self.screen();
        assert!(screen.contains(text), "no {text:?} in\n{screen}");
        self
    }

    #[track_caller]
    pub(super) fn lacks(&mut self, text: &str) -> &mut Self {
        let screen = self.screen();
        assert!(!screen.contains(text), "{text:?} is in\n{screen}");
        self
    }
}
