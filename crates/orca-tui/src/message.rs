//! What other threads tell the one that draws.

use std::io;
use std::sync::mpsc::Sender;

use crossterm::event::Event;

use crate::data::Response;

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
