//! Following a source as it changes.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use super::database::Effort;
use super::{Source, Store, lock};
use crate::{RunId, Snapshot};

/// How long the run that was last opened stays in memory. A page asks for its run some time before
/// it starts to follow it.
const LINGER: Duration = Duration::from_secs(30);

/// Keeps a [`Source::watch`] going. Dropping it stops the watching.
#[derive(Debug)]
#[must_use = "the watching stops when this is dropped"]
pub struct Watcher {
    source: Source,
    stopped: Arc<AtomicBool>,
}

/// Keeps a run [followed](Source::follow). Dropping it lets the run's texts go.
#[derive(Debug)]
#[must_use = "the run is followed only until this is dropped"]
pub struct Follow {
    source: Source,
    run: RunId,
}

impl Source {
    /// Looks for a change at each `interval`, on a thread of its own. It calls `on_change` there:
    /// once at the start, and then whenever the snapshot differs, be it through a commit, through
    /// Orca starting or stopping, or through a threshold passing.
    ///
    /// A change to a run that is active or [followed](Self::follow) is seen within one interval. An
    /// edit in place to any other can take about a minute in a very large file.
    ///
    /// ```no_run
    /// # use std::time::Duration;
    /// # fn show(source: &orca_model::Source) {
    /// let _watcher = source.watch(Duration::from_millis(100), |snapshot| {
    ///     println!("{} findings", snapshot.findings().len());
    /// });
    /// # }
    /// ```
    pub fn watch(
        &self,
        interval: Duration,
        mut on_change: impl FnMut(Arc<Snapshot>) + Send + 'static,
    ) -> Watcher {
        let watcher = Watcher {
            source: self.clone(),
            stopped: Arc::default(),
        };
        let (source, stopped) = (self.clone(), Arc::clone(&watcher.stopped));
        let interval = match &self.0.store {
            Store::Database(database) => {
                lock(database).monitor.count_in_background();
                interval
            }
            Store::Archives(_) => Duration::MAX,
        };
        thread::spawn(move || {
            let is_stopped = || stopped.load(Ordering::Relaxed);
            let mut shown = source.snapshot();
            on_change(Arc::clone(&shown));
            let mut polled = Instant::now();
            while !is_stopped() {
                let no_news =
                    |published: &mut Arc<Snapshot>| Arc::ptr_eq(published, &shown) && !is_stopped();
                let rest = interval.saturating_sub(polled.elapsed());
                let waited =
                    source
                        .0
                        .news
                        .wait_timeout_while(lock(&source.0.published), rest, no_news);
                drop(waited.unwrap_or_else(PoisonError::into_inner));
                if polled.elapsed() >= interval {
                    polled = Instant::now();
                    source.poll(Effort::Paced);
                }
                let latest = source.snapshot();
                if !Arc::ptr_eq(&latest, &shown) && !is_stopped() {
                    shown = Arc::clone(&latest);
                    on_change(latest);
                }
            }
        });
        watcher
    }

    /// Keeps a run's conversation in memory and up to date, so that [`run`](Self::run) answers at
    /// once and [`Snapshot::changed_since`] also notices an edit to any of its messages.
    pub fn follow(&self, id: &RunId) -> Follow {
        *lock(&self.0.interest)
            .followers
            .entry(id.clone())
            .or_default() += 1;
        Follow {
            source: self.clone(),
            run: id.clone(),
        }
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        // Under the lock, so that the thread cannot be between its check and its wait.
        let _published = lock(&self.source.0.published);
        self.stopped.store(true, Ordering::Relaxed);
        self.source.0.news.notify_all();
    }
}

impl Drop for Follow {
    fn drop(&mut self) {
        lock(&self.source.0.interest)
            .followers
            .retain(|run, followers| {
                *followers -= usize::from(*run == self.run);
                *followers > 0
            });
    }
}

/// The runs that someone is looking at.
#[derive(Debug, Default)]
pub(super) struct Interest {
    followers: BTreeMap<RunId, usize>,
    opened: Option<(RunId, Instant)>,
}

impl Interest {
    pub(super) fn open(&mut self, id: &RunId) {
        // A followed run is asked for on every change, and must not push out one that is not.
        let other_lingers = self.lingering().is_some_and(|other| other != id);
        if !(other_lingers && self.followers.contains_key(id)) {
            self.opened = Some((id.clone(), Instant::now()));
        }
    }

    fn lingering(&self) -> Option<&RunId> {
        self.opened
            .as_ref()
            .filter(|(_, at)| at.elapsed() < LINGER)
            .map(|(id, _)| id)
    }

    pub(super) fn runs(&self) -> BTreeSet<RunId> {
        self.followers
            .keys()
            .chain(self.lingering())
            .cloned()
            .collect()
    }
}
