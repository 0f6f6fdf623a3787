//! Keeping one run's review up to date, on a thread of its own.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use super::Ledger;
use super::review::Review;
use super::reviewer::review_readable;

use super::worktrees::Worktrees;
use crate::data::RunId;
use crate::engine::Source;
use crate::system::files::Stamp;

/// How often the ledger's file and the source's latest snapshot are looked at.
const INTERVAL: Duration = Duration::from_millis(250);

/// The shortest rest between two readings of the worktrees.
const GIT_INTERVAL: Duration = Duration::from_secs(3);

/// The rest is at least this many times as long as the reading, however large the repositories.
const GIT_REST_FACTOR: u32 = 20;

/// Keeps a review fresh until it is dropped. See [`Ledger::watch`].
#[derive(Debug)]
#[must_use = "dropping it stops the watching"]
pub struct ReviewWatcher {
    _stop: Sender<Infallible>,
}

impl Ledger {
    /// Calls `on_change` from a new thread with the run's review, and again whenever it differs:
    /// after a ledger command, a change in a worktree, or a change that [`Source::watch`] or
    /// [`Source::refresh`] has read.
    ///
    /// This runs Git every few seconds, so keep a watcher only while its review is on screen.
    /// Dropping it never waits, so one last call may follow.
    ///
    /// ```no_run
    /// # use orca_model::{RunId, Source, ledger::Ledger};
    /// # fn show(ledger: &Ledger, source: &Source, run: &RunId) {
    /// let _watcher = ledger.watch(source, run, |review| println!("{}", review.summary()));
    /// # }
    /// ```
    pub fn watch(
        &self,
        source: &Source,
        run: &RunId,
        on_change: impl FnMut(Arc<Review>) + Send + 'static,
    ) -> ReviewWatcher {
        let (stop, stopped) = mpsc::channel();
        let (ledger, source, run) = (self.clone(), source.clone(), run.clone());
        thread::spawn(move || ledger.keep_reviewing(&source, &run, &stopped, on_change));
        ReviewWatcher { _stop: stop }
    }

    fn keep_reviewing(
        &self,
        source: &Source,
        run: &RunId,
        stopped: &Receiver<Infallible>,
        mut on_change: impl FnMut(Arc<Review>),
    ) {
        let _follow = source.follow(run);
        let mut worktrees = Worktrees::default();
        let mut published: Option<Arc<Review>> = None;
        let (mut snapshot, mut stamp, mut git_due) = (source.snapshot(), None, Instant::now());
        loop {
            let (started, new_snapshot) = (Instant::now(), source.snapshot());
            let new_stamp = Stamp::of_target(&self.path);
            let read_git = started >= git_due;
            let ledger_changed = new_stamp != stamp;
            let run_changed = !Arc::ptr_eq(&new_snapshot, &snapshot)
                && new_snapshot.changed_since(&snapshot).contains(run);
            (snapshot, stamp) = (new_snapshot, new_stamp);
            if read_git {
                worktrees.forget();
            }
            if read_git || ledger_changed || run_changed {
                let review = Arc::new(review_readable(&mut worktrees, source, run, &self.path));
                if read_git {
                    git_due =
                        Instant::now() + GIT_INTERVAL.max(started.elapsed() * GIT_REST_FACTOR);
                }
                if published.as_ref() != Some(&review) {
                    published = Some(Arc::clone(&review));
                    on_change(review);
                }
            }
            if stopped.recv_timeout(INTERVAL) != Err(RecvTimeoutError::Timeout) {
                return;
            }
        }
    }
}
