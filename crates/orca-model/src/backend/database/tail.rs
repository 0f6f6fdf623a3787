//! Keeping the contents of a database up to date: when to read it, and how much of it.

use std::time::{Duration, Instant};

use super::contents::Contents;
use crate::backend::{Interest, Sweep};
use crate::data::{Error, Notice, NoticeKind};
use crate::orca::read::DatabaseFile;
use crate::system::sqlite::{self, ChangeToken};

/// Sweeping may take one part in this many of the time: when commits have paused, and when not.
const IDLE_SWEEP_SHARE: u32 = 200;
const BUSY_SWEEP_SHARE: u32 = 1000;

/// How long commits must have let up to count as paused.
const PAUSE: Duration = Duration::from_secs(2);

/// How long a file that could not be read is left alone, unless it changes.
const RETRY_PAUSE: Duration = Duration::from_secs(2);

#[derive(Debug, Default)]
pub(super) struct Tail {
    /// A read that fails may have left them half changed, so it loses them.
    pub(super) contents: Option<Contents>,
    /// As they were at the last read that succeeded.
    pub(super) schema_version: Option<i64>,
    notices: Vec<Notice>,
    last_read: Option<Read>,
    last_sweep: Option<Read>,
    /// Whether other runs may have to be loaded, though the file has not changed.
    is_unfitted: bool,
    failure: Option<FailedRead>,
}

#[derive(Clone, Debug)]
struct Read {
    /// The state of the file that was read.
    token: ChangeToken,
    at: Instant,
    took: Duration,
}

#[derive(Debug)]
struct FailedRead {
    notice: Notice,
    token: Option<ChangeToken>,
    at: Instant,
}

impl Tail {
    /// Makes the next read check which runs should be loaded.
    pub(super) fn reconsider(&mut self) {
        self.is_unfitted = true;
    }

    pub(super) fn notices(&self) -> Vec<Notice> {
        let failure = self.failure.iter().map(|failure| &failure.notice);
        failure.chain(&self.notices).cloned().collect()
    }

    /// Reads whatever is owed, and says whether anything was.
    pub(super) fn read(
        &mut self,
        file: &DatabaseFile,
        interest: &Interest,
        is_stopped: bool,
        sweep: Sweep,
    ) -> Result<bool, Error> {
        let token = sqlite::change_token(&file.path);
        let tried = token.as_ref().ok().cloned();
        let is_same_failure =
            |failure: &FailedRead| failure.token == tried && failure.at.elapsed() < RETRY_PAUSE;
        if sweep == Sweep::WhenDue && self.failure.as_ref().is_some_and(is_same_failure) {
            return Ok(false);
        }
        let outcome =
            token.and_then(|token| self.read_if_owed(file, &token, interest, is_stopped, sweep));
        self.failure = outcome.as_ref().err().map(|error| FailedRead {
            notice: self.notice_of(error),
            token: tried,
            at: Instant::now(),
        });
        self.last_read.take_if(|_| outcome.is_err());
        outcome
    }

    fn read_if_owed(
        &mut self,
        file: &DatabaseFile,
        token: &ChangeToken,
        interest: &Interest,
        is_stopped: bool,
        sweep: Sweep,
    ) -> Result<bool, Error> {
        let owes_sweep = self.owes_sweep(token, sweep);
        self.contents.take_if(|contents| {
            owes_sweep || contents.interest.counts_rows != interest.counts_rows
        });
        let is_unfitted = std::mem::take(&mut self.is_unfitted);
        // Nearly every look ends here.
        if let Some(contents) = &self.contents
            && self
                .last_read
                .as_ref()
                .is_some_and(|last| last.token == *token)
            && (!is_unfitted || contents.wrongly_held(interest, is_stopped).is_empty())
        {
            return Ok(false);
        }

        let started = Instant::now();
        let ((contents, has_swept), token) = file.query(|reader| {
            let caught_up = self
                .contents
                .take()
                .map(|contents| contents.catch_up(reader, &interest.followed, sweep));
            let (mut contents, has_swept) = match caught_up.transpose()?.flatten() {
                Some(contents) => (contents, false),
                None => (Contents::list(reader, interest)?, true),
            };
            contents.fit(reader, interest, is_stopped)?;
            Ok((contents, has_swept))
        })?;
        let read = Read {
            token,
            at: started,
            took: started.elapsed(),
        };
        if has_swept {
            self.last_sweep = Some(read.clone());
        }
        (self.schema_version, self.notices) = (Some(contents.schema.version), contents.notices());
        (self.contents, self.last_read) = (Some(contents), Some(read));
        Ok(true)
    }

    fn owes_sweep(&self, token: &ChangeToken, sweep: Sweep) -> bool {
        let last_read = self
            .last_read
            .as_ref()
            .filter(|last| last.token.same_file(token));
        let Some((read, swept)) = last_read.zip(self.last_sweep.as_ref()) else {
            return true;
        };
        let has_waited = |share| swept.at.elapsed() >= swept.took * share;
        let is_due = match sweep {
            Sweep::Never => false,
            // A commit is shown first, unless they come too fast to leave a turn for the sweep.
            Sweep::WhenDue if read.token != *token => has_waited(2 * BUSY_SWEEP_SHARE),
            Sweep::WhenDue if read.at.elapsed() >= PAUSE => has_waited(IDLE_SWEEP_SHARE),
            Sweep::WhenDue => has_waited(BUSY_SWEEP_SHARE),
            Sweep::Now => true,
        };
        is_due && swept.token != *token
    }

    fn notice_of(&self, error: &Error) -> Notice {
        let text = match self.schema_version {
            Some(_) => format!(
                "Showing what was last read, because {error}. This mends itself once the file can be read."
            ),
            None => format!("Waiting for Orca's database: {error}."),
        };
        Notice::new(NoticeKind::ReadFailed, text)
    }
}
