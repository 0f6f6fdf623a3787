//! How far a connection has got, and whether bytes are arriving on it, which tells a slow link from
//! a frozen one.

use std::io::{self, Read};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::ssh::LinkFailure;
use crate::system::text::RawText;

/// What has come on one connection.
#[derive(Debug, Default)]
pub(super) struct Traffic {
    /// Whether the far side's orca-viz has started.
    pub(super) has_greeted: bool,
    pub(super) bytes: u64,
    /// What `ssh` has written to standard error.
    pub(super) errors: Vec<u8>,
    /// Absent while this side is busy with what it has read, which is not the far side's silence.
    listening_since: Option<Instant>,
}

impl Traffic {
    pub(super) fn error_text(&self) -> String {
        RawText::from(self.errors.clone()).text()
    }

    /// What `ssh` has printed, if it is still logging in and that holds a web address.
    pub(super) fn browser_login(&self) -> Option<LinkFailure> {
        let errors = (!self.has_greeted).then(|| self.error_text())?;
        errors
            .contains("https://")
            .then_some(LinkFailure::BrowserLogin(errors))
    }

    /// Why there is still no list of runs after this long.
    pub(super) fn delay(&self, waited: Duration) -> LinkFailure {
        let seconds = waited.as_secs_f64().round() as u64;
        if self.has_greeted {
            LinkFailure::Unlisted { seconds }
        } else {
            self.browser_login()
                .unwrap_or(LinkFailure::Silent { seconds })
        }
    }

    /// How long this side has been listening in vain.
    pub(super) fn silence(&self) -> Duration {
        self.listening_since
            .map_or(Duration::ZERO, |since| since.elapsed())
    }

    /// Whether something large is on its way or being taken in, given an earlier count of bytes.
    /// Clocks alone, or a trickle, never add up to that.
    pub(super) fn has_flowed_since(&self, earlier: u64) -> bool {
        const LEAST_BYTES: u64 = 4096;
        self.has_greeted && (self.bytes >= earlier + LEAST_BYTES || self.listening_since.is_none())
    }
}

/// A reader that keeps a [`Traffic`] up to date.
pub(super) struct Metered<R> {
    pub(super) reader: R,
    pub(super) traffic: Arc<Mutex<Traffic>>,
}

impl<R: Read> Read for Metered<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.traffic.lock().listening_since = Some(Instant::now());
        let count = self.reader.read(buffer)?;
        let mut traffic = self.traffic.lock();
        (traffic.bytes, traffic.listening_since) = (traffic.bytes + count as u64, None);
        Ok(count)
    }
}
