//! The one loop: wait for something, update the state, draw.

use std::io::{self, IsTerminal};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::Duration;

use crossterm::event::{self, Event, MouseEventKind};
use orca_model::{Liveness, Source};

use crate::app::{App, Effect, SnoozeChange};
use crate::config::Config;
use crate::data::{Request, Response};
use crate::reader::Reader;
use crate::terminal::Terminal;
use crate::{clock, view};

/// How often ages are brought up to date.
const TICK: Duration = Duration::from_secs(1);

/// How long drawing waits for a read that has just been asked for. Most take less, and so the
/// screen does not flicker through `Reading…`.
const READ_WAIT: Duration = Duration::from_millis(40);

/// Shows a source until the person quits or the process is asked to end, and then restores the
/// terminal. It takes over the process's input and signals, so the process should exit afterwards.
///
/// `warnings` are shown in the status line, since nothing else may print while the view is open.
///
/// # Errors
/// [`Error::NoTerminal`] in a pipe, or if the terminal fails.
pub fn run(source: Source, config: Config, warnings: Receiver<String>) -> Result<(), Error> {
    if !io::stdin().is_terminal() || !io::stdout().is_terminal() {
        return Err(Error::NoTerminal);
    }
    let (screen, messages) = mpsc::channel();
    #[cfg(unix)]
    forward_signals(screen.clone())?;
    let mut terminal = Terminal::take({
        let screen = screen.clone();
        move || Message::Panicked.send(&screen)
    })?;
    forward_input(screen.clone())?;
    forward_warnings(warnings, screen.clone());

    let mut app = App::new(&source, &config, clock::local);
    let is_replay =
        matches!(&app.data.snapshot.sources[..], [only] if only.liveness == Liveness::Archived);
    let _watcher = (!is_replay).then(|| {
        let screen = screen.clone();
        source.watch(config.poll_interval, move |snapshot| {
            Message::Read(Response::Snapshot(snapshot)).send(&screen);
        })
    });
    let (requests, queued) = mpsc::channel();
    let reader = Reader::new(source.clone(), config.ledger, screen.clone());
    thread::spawn(move || reader.serve_all(&queued));

    let snooze = |change: SnoozeChange| {
        let (source, screen) = (source.clone(), screen.clone());
        thread::spawn(move || Message::Outcome(change.apply(&source)).send(&screen));
    };
    show(&mut app, &mut terminal, &messages, &requests, snooze)
}

fn show(
    app: &mut App,
    terminal: &mut Terminal,
    messages: &Receiver<Message>,
    requests: &Sender<Request>,
    snooze: impl Fn(SnoozeChange),
) -> Result<(), Error> {
    let (mut asked, mut waited) = (Request::default(), false);
    app.size = terminal.size()?;
    loop {
        // The same request is sent again each time, because what it asks for may have changed.
        let request = app.request();
        requests
            .send(request.clone())
            .map_err(|_| Error::Panicked)?;
        // It never waits twice in a row, or a key that is held down could stop the drawing.
        waited = request != asked && !waited;
        asked = request;
        let first = if waited {
            messages.recv_timeout(READ_WAIT).ok()
        } else {
            terminal.show(view::draw(app, terminal.size()?))?;
            let sources = &app.data.snapshot.sources;
            if sources.iter().all(|source| source.agents_as_of.is_some()) {
                messages.recv().ok()
            } else {
                messages.recv_timeout(TICK).ok()
            }
        };
        for message in first.into_iter().chain(messages.try_iter()) {
            match message {
                Message::Read(response) => app.accept(response),
                Message::Outcome(outcome) => app.message = Some(outcome),
                Message::Warning(warning) => app.warn(warning),
                Message::Input(event) => match app.handle(&event?) {
                    Some(Effect::Copy(text)) => terminal.copy(&text)?,
                    Some(Effect::Snooze(change)) => snooze(change),
                    Some(Effect::Redraw) => terminal.forget(),
                    Some(Effect::Suspend) => terminal.suspend()?,
                    Some(Effect::Quit) => return Ok(()),
                    None => {}
                },
                #[cfg(unix)]
                Message::Signalled => return Ok(()),
                Message::Panicked => return Err(Error::Panicked),
            }
        }
    }
}

fn forward_input(screen: Sender<Message>) -> io::Result<()> {
    // The first poll starts listening for resizes, which must come before the size is first read.
    event::poll(Duration::ZERO)?;
    thread::spawn(move || {
        loop {
            let event = event::read();
            if matches!(&event, Ok(Event::Mouse(mouse)) if mouse.kind == MouseEventKind::Moved) {
                continue;
            }
            let failed = event.is_err();
            if screen.send(Message::Input(event)).is_err() || failed {
                return;
            }
        }
    });
    Ok(())
}

fn forward_warnings(warnings: Receiver<String>, screen: Sender<Message>) {
    thread::spawn(move || {
        for warning in warnings {
            Message::Warning(warning).send(&screen);
        }
    });
}

#[cfg(unix)]
fn forward_signals(screen: Sender<Message>) -> io::Result<()> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};

    let mut signals = signal_hook::iterator::Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM])?;
    thread::spawn(move || {
        signals
            .forever()
            .for_each(|_| Message::Signalled.send(&screen))
    });
    Ok(())
}

/// Why [`run`](crate::run) failed. A failure to read the source is shown on screen instead.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Standard input or output is a pipe or a file.
    #[error("`top` needs a terminal; use `orca-viz status` for a summary that can be piped")]
    NoTerminal,
    /// The terminal could not be set up, read or written.
    #[error("the terminal failed")]
    Terminal(#[from] io::Error),
    /// Another thread panicked, and has printed why.
    #[error("stopped after an internal error")]
    Panicked,
}

/// Whatever wakes the loop.
pub(crate) enum Message {
    Input(io::Result<Event>),
    Read(Response),
    /// How a change that a key asked for went.
    Outcome(String),
    /// A problem of the caller's.
    Warning(String),
    #[cfg(unix)]
    Signalled,
    Panicked,
}

impl Message {
    /// Once the loop has ended nobody is waiting for the message, so failing to send it is fine.
    pub(crate) fn send(self, screen: &Sender<Self>) {
        let _ = screen.send(self);
    }
}
