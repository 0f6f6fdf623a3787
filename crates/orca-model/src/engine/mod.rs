//! Turning the deltas of several backends into one snapshot.
//!
//! Each backend is a [`Feed`], with a cache of its judged runs. An update judges again only the
//! runs that its delta names, and then publishes a snapshot of all the feeds. Updating one feed
//! never waits for another's file or network.

mod agents;
mod feed;
mod judge;
mod merge;
mod run_cache;
mod source;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use foldhash::HashMap;
use parking_lot::{Condvar, Mutex};

use self::agents::tell_apart;
use self::feed::Feed;
use self::merge::{HostedWorkers, Merged};
pub use self::source::*;
use crate::backend::{Interest, Sweep};
use crate::data::{Finding, RunId, Snapshot};
use crate::diagnose::Options;
use crate::store::snooze::Snoozer;

#[derive(Debug)]
struct Engine {
    pub(crate) feeds: Vec<Feed>,
    pub(crate) options: Options,
    pub(crate) snoozer: Snoozer,
    /// How many handles follow each run.
    followers: Mutex<HashMap<RunId, usize>>,
    counts_usage: AtomicBool,
    /// Held while a snapshot is made, so that an older one cannot replace a newer.
    publishing: Mutex<()>,
    published: Mutex<Arc<Merged>>,
    /// Wakes watchers, when there is a new snapshot or one of them is to stop.
    news: Condvar,
}

impl Engine {
    /// There must be at least one feed.
    pub(crate) fn new(feeds: Vec<Feed>, options: Options) -> Self {
        let has_live_feed = feeds.iter().any(|feed| !feed.is_archives);
        let snoozes = options.snoozes.clone().filter(|_| has_live_feed);
        let snoozer = Snoozer::new(snoozes, options.now);
        for feed in &feeds {
            let hosted = Arc::<HostedWorkers>::default();
            feed.update(first_interest(&options), Sweep::Never, &hosted, &snoozer);
        }
        Self {
            published: Mutex::new(Arc::new(Merged::of(&feeds, &snoozer))),
            feeds,
            options,
            snoozer,
            followers: Mutex::default(),
            counts_usage: AtomicBool::new(false),
            publishing: Mutex::default(),
            news: Condvar::new(),
        }
    }

    pub(crate) fn snapshot(&self) -> Arc<Snapshot> {
        Arc::clone(&self.published.lock().snapshot)
    }

    /// The feed that shows a run, and the run's id with its machine.
    pub(crate) fn route(&self, id: &str) -> Option<(&Feed, RunId)> {
        let published = self.published.lock();
        let (id, feed) = published.routes.get_key_value(id)?;
        Some((self.feeds.get(*feed)?, id.clone()))
    }

    /// Each feed, with those of these runs that it shows.
    pub(crate) fn route_all<'a>(
        &self,
        ids: impl IntoIterator<Item = &'a RunId>,
    ) -> Vec<(&Feed, Vec<RunId>)> {
        let published = Arc::clone(&self.published.lock());
        let mut routed: Vec<_> = self.feeds.iter().map(|feed| (feed, Vec::new())).collect();
        for (id, feed) in ids
            .into_iter()
            .filter_map(|id| published.routes.get_key_value(id))
        {
            routed[*feed].1.push(id.clone());
        }
        routed
    }

    pub(crate) fn update(&self, feed: &Feed, sweep: Sweep) {
        let published = Arc::clone(&self.published.lock());
        let interest = Interest {
            followed: self.followers.lock().keys().cloned().collect(),
            counts_rows: published.has_history,
            counts_usage: self.counts_usage.load(Ordering::Relaxed),
            ..first_interest(&self.options)
        };
        let has_changed = feed.update(interest, sweep, &published.hosted_workers, &self.snoozer);
        if has_changed || self.snoozer.notice() != published.snooze_notice {
            self.end_snooze_of_outage(feed);
            self.publish();
        }
    }

    /// A machine that answers again has changed, so its next outage is news.
    fn end_snooze_of_outage(&self, feed: &Feed) {
        let Some(machine) = feed.machine.as_ref().filter(|_| feed.is_reachable()) else {
            return;
        };
        let id = Finding::id_of_outage(machine);
        if self
            .snoozer
            .in_force()
            .iter()
            .any(|snooze| snooze.id == id && snooze.until.is_none())
        {
            // If the file cannot be changed, the snooze stays, and can be seen and undone.
            let _ = self.snoozer.remove(&id, None);
        }
    }

    pub(crate) fn update_all(&self, sweep: Sweep) {
        self.feeds.iter().for_each(|feed| self.update(feed, sweep));
        // One feed can change what another shows: by hosting its worker, or archiving its run.
        if self.feeds.len() > 1 {
            self.feeds
                .iter()
                .for_each(|feed| self.update(feed, Sweep::Never));
        }
    }

    fn publish(&self) {
        let _publishing = self.publishing.lock();
        let mut merged = Merged::of(&self.feeds, &self.snoozer);
        let earlier = Arc::clone(&self.published.lock());
        merged.share_with(&earlier);
        *self.published.lock() = Arc::new(merged);
        self.news.notify_all();
    }

    /// Waits for a snapshot other than `shown`. It gives `None` once `stopped` is set.
    pub(crate) fn next_snapshot(
        &self,
        shown: &Arc<Snapshot>,
        stopped: &AtomicBool,
    ) -> Option<Arc<Snapshot>> {
        let is_stopped = || stopped.load(Ordering::Relaxed);
        let mut published = self.published.lock();
        self.news.wait_while(&mut published, |published| {
            Arc::ptr_eq(&published.snapshot, shown) && !is_stopped()
        });
        (!is_stopped()).then(|| Arc::clone(&published.snapshot))
    }

    pub(crate) fn stop_waiting(&self, stopped: &AtomicBool) {
        // Under the lock, so that the waiter cannot be between its check and its wait.
        let _published = self.published.lock();
        stopped.store(true, Ordering::Relaxed);
        self.news.notify_all();
    }

    pub(crate) fn count_usage_in_background(&self) {
        self.counts_usage.store(true, Ordering::Relaxed);
    }

    pub(crate) fn follow(&self, id: &RunId) {
        *self.followers.lock().entry(id.clone()).or_default() += 1;
    }

    pub(crate) fn unfollow(&self, id: &RunId) {
        self.followers.lock().retain(|run, followers| {
            *followers -= usize::from(run == id);
            *followers > 0
        });
    }
}

/// What is wanted of a backend before anything is followed.
pub(crate) fn first_interest(options: &Options) -> Interest {
    Interest {
        now: options.now,
        quiet: options.quiet_limits(),
        reads_agent_files: options.reads_agent_files,
        skips_mail: options.skips_mail,
        knows_sessions: true,
        ..Interest::default()
    }
}
