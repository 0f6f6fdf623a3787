//! What rendering draws on and keeps: for as long as the server runs, and while a page is open.

use std::collections::HashMap;
use std::sync::{Arc, Weak};
use std::time::Duration;

use maud::{Markup, PreEscaped};
use orca_model::ledger::{Ledger, Review, ReviewWatcher};
use orca_model::present::Scope;
use orca_model::{
    Follow, Run, RunDetail, RunId, SearchResults, Session, SessionDetail, Snapshot, Source,
    UsageReport,
};
use parking_lot::{Condvar, Mutex};
use serde::Serialize;

use super::results::Results;
use crate::cache::{Cache, Recent};
use crate::layout::Layout;
use crate::markdown;

/// Each is room for a few pages of a 500-task run.
const LAYOUTS_BYTES: usize = 512 * 1024;
const TEXTS_BYTES: usize = 768 * 1024;

/// How long a page waits for Git before it is sent without the review, which then follows.
const REVIEW_PATIENCE: Duration = Duration::from_millis(500);

/// How a page reaches its reader.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Delivery {
    /// Served, and updated over a stream.
    Live,
    /// Served from an archive, whole and once.
    Replay,
    /// Saved. There are no other pages to link to.
    File,
}

pub(crate) struct Renderer {
    pub(crate) source: Source,
    /// What the whole server is narrowed to.
    pub(crate) scope: Scope,
    pub(super) delivery: Delivery,
    pub(super) ledger: Option<Ledger>,
    pub(super) layouts: Cache<Layout>,
    pub(super) texts: Cache<String>,
    reviews: Mutex<HashMap<RunId, Weak<ReviewFeed>>>,
    /// Called whenever something arrives that is not in a snapshot, such as a review.
    pub(crate) on_change: Arc<dyn Fn() + Send + Sync>,
}

/// What one page holds on to while it is open.
#[derive(Default)]
pub(crate) struct PageMemory {
    pub(super) followed: Option<(RunId, Follow)>,
    /// The run as it was last rendered.
    detail: Option<Arc<RunDetail>>,
    detail_changes: u64,
    /// Where the conversation began at first. Moving on would take away what is being read.
    pub(super) first_thread: Option<usize>,
    /// A search reads everything, so it is not repeated at each commit.
    pub(super) search: Option<SearchResults>,
    review: Option<Arc<ReviewFeed>>,
    pub(super) results: Results,
    pub(super) agent: RecentAgent,
    pub(super) usage: Recent<(), UsageReport>,
    /// Every run, for a page that lists history. The model need not read again what is held.
    pub(super) runs: Vec<Arc<Run>>,
}

/// What was last read of a transcript, by the request and the agent's row at that time.
pub(super) type RecentAgent = Recent<(u64, Option<Arc<Session>>), Option<SessionDetail>>;

impl PageMemory {
    /// A number that differs from the last rendering's if the run does.
    pub(super) fn version_of(&mut self, detail: &Arc<RunDetail>) -> u64 {
        let earlier = self.detail.replace(Arc::clone(detail));
        self.detail_changes +=
            u64::from(!earlier.is_some_and(|earlier| Arc::ptr_eq(&earlier, detail)));
        self.detail_changes
    }
}

/// The latest review of one run, shared by the pages that show it.
struct ReviewFeed {
    latest: Arc<(Mutex<Option<Arc<Review>>>, Condvar)>,
    _watcher: ReviewWatcher,
}

impl Renderer {
    pub(crate) fn new(source: Source, ledger: Option<Ledger>, scope: Scope) -> Self {
        let archived = source.snapshot().machines().next().is_none();
        Self {
            source,
            scope,
            delivery: if archived {
                Delivery::Replay
            } else {
                Delivery::Live
            },
            ledger,
            layouts: Cache::new(LAYOUTS_BYTES, Layout::bytes),
            texts: Cache::new(TEXTS_BYTES, String::capacity),
            reviews: Mutex::default(),
            on_change: Arc::new(|| {}),
        }
    }

    pub(crate) fn for_file(source: Source) -> Self {
        Self {
            delivery: Delivery::File,
            ..Self::new(source, None, Scope::default())
        }
    }

    pub(super) fn markdown(&self, text: &str) -> Markup {
        let render = || markdown::render(text).0;
        let html = self.texts.get_or_make(markdown::shown(text), render);
        PreEscaped(html.to_string())
    }

    /// The review of a run, unless Git is still being read for the first time.
    pub(super) fn review(&self, run: &RunId, memory: &mut PageMemory) -> Option<Arc<Review>> {
        let ledger = self.ledger.as_ref()?;
        if self.delivery != Delivery::Live {
            return Some(Arc::new(ledger.review(&self.source, run)));
        }
        let patience = if memory.review.is_some() {
            Duration::ZERO
        } else {
            REVIEW_PATIENCE
        };
        let (latest, arrived) = &*memory.review.insert(self.review_feed(ledger, run)).latest;
        let mut review = latest.lock();
        arrived.wait_while_for(&mut review, |review| review.is_none(), patience);
        review.clone()
    }

    fn review_feed(&self, ledger: &Ledger, run: &RunId) -> Arc<ReviewFeed> {
        let mut feeds = self.reviews.lock();
        feeds.retain(|_, feed| feed.strong_count() > 0);
        feeds.get(run).and_then(Weak::upgrade).unwrap_or_else(|| {
            let latest = Arc::new((Mutex::default(), Condvar::new()));
            let (shared, notify) = (Arc::clone(&latest), Arc::clone(&self.on_change));
            let _watcher = ledger.watch(&self.source, run, move |review| {
                *shared.0.lock() = Some(review);
                shared.1.notify_all();
                notify();
            });
            let feed = Arc::new(ReviewFeed { latest, _watcher });
            feeds.insert(run.clone(), Arc::downgrade(&feed));
            feed
        })
    }
}

/// A snapshot without what is out of scope. See [`Scope::narrow`].
pub(crate) fn narrow(snapshot: Arc<Snapshot>, scope: &Scope) -> Arc<Snapshot> {
    if scope.is_empty() {
        snapshot
    } else {
        Arc::new(scope.narrow(&snapshot, &[]))
    }
}
