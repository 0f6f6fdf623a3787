//! Server-sent events, each with the time that it arrived.

use std::io::{BufRead, BufReader, Read};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Instant;

use anyhow::{Context, Result};

use super::PATIENCE;

pub(crate) struct Events(Receiver<Event>);

pub(crate) struct Event {
    pub(crate) arrived: Instant,
    /// As it was sent, field names and all.
    pub(crate) text: String,
}

impl Events {
    /// Reads on a thread of its own, so that the times do not depend on the caller.
    pub(super) fn read(stream: impl Read + Send + 'static) -> Self {
        let (sender, receiver) = mpsc::channel();
        thread::spawn(move || {
            let (mut stream, mut text) = (BufReader::new(stream), String::new());
            while stream.read_line(&mut text).is_ok_and(|bytes| bytes > 0) {
                if text.ends_with("\n\n") {
                    let (arrived, text) = (Instant::now(), std::mem::take(&mut text));
                    if sender.send(Event { arrived, text }).is_err() {
                        break;
                    }
                }
            }
        });
        Self(receiver)
    }

    /// Skips to the next event that contains `text`.
    pub(crate) fn wait_for(&self, text: &str) -> Result<Event> {
        let deadline = Instant::now() + PATIENCE;
        loop {
            let left = deadline.saturating_duration_since(Instant::now());
            let event = self.0.recv_timeout(left);
            let event = event.with_context(|| format!("no event held {text:?}"))?;
            if event.text.contains(text) {
                return Ok(event);
            }
        }
    }

    /// Skips all that have arrived, and returns their size in bytes.
    pub(crate) fn drain(&self) -> usize {
        self.0.try_iter().map(|event| event.text.len()).sum()
    }
}
