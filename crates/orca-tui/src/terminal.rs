//! Taking over the terminal, writing to it only what changed, and always giving it back.

use std::io::{self, BufWriter, Stdout, stdout};
use std::sync::atomic::{AtomicBool, Ordering};

use crossterm::clipboard::CopyToClipboard;
use crossterm::event::{
    DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste, EnableMouseCapture,
};
use crossterm::terminal::{self, Clear, ClearType, EnterAlternateScreen, LeaveAlternateScreen};
use crossterm::{cursor, execute};
use ratatui_core::backend::Backend;
use ratatui_core::buffer::Buffer;
use ratatui_core::layout::Size;
use ratatui_crossterm::CrosstermBackend;

/// Whether the terminal is ours. Both a panic and the unwinding that follows try to give it back.
static TAKEN: AtomicBool = AtomicBool::new(false);

/// The terminal, for as long as the view has it.
pub(crate) struct Terminal {
    backend: CrosstermBackend<BufWriter<Stdout>>,
    /// What the terminal shows now, if that is known.
    shown: Option<Buffer>,
}

impl Terminal {
    /// After a panic on any thread, the terminal is restored before the message is printed, and
    /// `on_panic` is called after it.
    pub(crate) fn take(on_panic: impl Fn() + Send + Sync + 'static) -> io::Result<Self> {
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            restore();
            report(panic);
            on_panic();
        }));
        let terminal = Self {
            backend: CrosstermBackend::new(BufWriter::with_capacity(1 << 16, stdout())),
            shown: None,
        };
        enter()?;
        Ok(terminal)
    }

    pub(crate) fn size(&self) -> io::Result<Size> {
        self.backend.size()
    }

    /// Writes the cells that differ from those shown. If none does, not a byte is written, which
    /// is why this does not use ratatui's `Terminal`: that resets colours and cursor every frame.
    pub(crate) fn show(&mut self, screen: Buffer) -> io::Result<()> {
        if !TAKEN.load(Ordering::SeqCst) {
            return Ok(());
        }
        let shown = match self.shown.take() {
            Some(shown) if shown.area == screen.area => shown,
            _ => {
                crossterm::queue!(self.backend, Clear(ClearType::All))?;
                Buffer::empty(screen.area)
            }
        };
        if shown != screen {
            self.backend.draw(shown.diff(&screen).into_iter())?;
            Backend::flush(&mut self.backend)?;
        }
        self.shown = Some(screen);
        Ok(())
    }

    /// Makes the next [`show`](Self::show) write every cell.
    pub(crate) fn forget(&mut self) {
        self.shown = None;
    }

    /// Asks the terminal itself to set the clipboard (OSC 52), so that it works over SSH.
    pub(crate) fn copy(&mut self, text: &str) -> io::Result<()> {
        execute!(self.backend, CopyToClipboard::to_clipboard_from(text))
    }

    /// Does what Ctrl-Z does outside raw mode, and returns once the shell resumes the process.
    pub(crate) fn suspend(&mut self) -> io::Result<()> {
        #[cfg(unix)]
        {
            restore();
            orca_model::process::suspend()?;
            enter()?;
        }
        self.forget();
        Ok(())
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        restore();
    }
}

fn enter() -> io::Result<()> {
    terminal::enable_raw_mode()?;
    TAKEN.store(true, Ordering::SeqCst);
    execute!(
        stdout(),
        EnterAlternateScreen,
        EnableMouseCapture,
        cursor::Hide
    )?;
    // Older Windows consoles lack this, and pasted text then arrives as keys.
    let _ = execute!(stdout(), EnableBracketedPaste);
    Ok(())
}

/// Each step is tried whatever became of the last: the terminal may have gone altogether.
fn restore() {
    if TAKEN.swap(false, Ordering::SeqCst) {
        let _ = execute!(stdout(), DisableBracketedPaste);
        let _ = execute!(
            stdout(),
            DisableMouseCapture,
            LeaveAlternateScreen,
            cursor::Show
        );
        let _ = terminal::disable_raw_mode();
    }
}
