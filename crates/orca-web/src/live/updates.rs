//! Follows the source, and shares each open page among the streams that show it.

use std::collections::HashMap;
use std::sync::{Arc, Weak};
use std::time::Duration;

use axum::body::Bytes;
use orca_model::{Snapshot, Watcher};
use parking_lot::Mutex;
use tokio::sync::{Semaphore, watch};

use super::attention::AttentionEvents;
use super::open_page::{OpenPage, Rendering};
use crate::address::Address;
use crate::cache::Cache;
use crate::fragment::Digests;
use crate::view::{Renderer, narrow};

/// How often pages are rendered when nothing changes, because open bars grow with the clock and a
/// failed read may now succeed. Each stream also writes this often, so that no proxy closes it.
const TICK: Duration = Duration::from_secs(10);

/// The memory for what pages were last sent. A page that has been forgotten is sent everything.
const VERSIONS_BYTES: usize = 512 * 1024;

/// How many pages may read the whole history at once. This bounds their memory, and leaves
/// threads for every other page.
const HISTORY_READERS: usize = 2;

/// What all requests share.
pub(crate) struct Updates {
    pub(crate) renderer: Arc<Renderer>,
    pub(super) revisions: watch::Sender<Revision>,
    /// The pages that are being watched, so that each is rendered once however many watch it.
    pages: Mutex<HashMap<Address, Weak<OpenPage>>>,
    /// The page that was loaded last. Its stream is about to ask for the same.
    loaded: Mutex<Option<Arc<OpenPage>>>,
    /// The digests of the versions that browsers may still be showing.
    pub(super) versions: Arc<Cache<Digests>>,
    history_readers: Arc<Semaphore>,
}

/// The newest state of everything that a page can show.
#[derive(Clone)]
pub(super) struct Revision {
    /// Grows whenever a page might look different.
    pub(super) number: u64,
    /// Grows with each [`TICK`].
    pub(super) ticks: u64,
    pub(super) snapshot: Arc<Snapshot>,
    pub(super) attention: Bytes,
}

impl Updates {
    /// Follows the source for as long as the watcher is kept. It must be called inside a runtime.
    pub(crate) fn start(mut renderer: Renderer, poll_interval: Duration) -> (Arc<Self>, Watcher) {
        let scope = renderer.scope.clone();
        let snapshot = narrow(renderer.source.snapshot(), &scope);
        let mut attention = AttentionEvents::new(&snapshot);
        let revisions = watch::Sender::new(Revision {
            number: 0,
            ticks: 0,
            attention: attention.event(&snapshot),
            snapshot,
        });

        let sender = revisions.clone();
        renderer.on_change = Arc::new(move || sender.send_modify(|revision| revision.number += 1));
        let sender = revisions.clone();
        let watcher = renderer.source.watch(poll_interval, move |snapshot| {
            let snapshot = narrow(snapshot, &scope);
            let attention = attention.event(&snapshot);
            sender.send_modify(|revision| {
                revision.number += 1;
                revision.snapshot = snapshot;
                revision.attention = attention;
            });
        });
        let updates = Arc::new(Self {
            renderer: Arc::new(renderer),
            revisions,
            pages: Mutex::default(),
            loaded: Mutex::default(),
            versions: Arc::new(Cache::new(VERSIONS_BYTES, Digests::bytes)),
            history_readers: Arc::new(Semaphore::new(HISTORY_READERS)),
        });
        tokio::spawn(Arc::clone(&updates).tick());
        (updates, watcher)
    }

    /// The newest snapshot, within the server's scope.
    pub(crate) fn snapshot(&self) -> Arc<Snapshot> {
        narrow(self.renderer.source.snapshot(), &self.renderer.scope)
    }

    /// Renders a page afresh. It gives nothing if rendering panicked.
    pub(crate) async fn load(&self, address: Address) -> Option<Arc<Rendering>> {
        self.pages.lock().remove(&address);
        let page = self.open(address);
        let revision = self.revisions.borrow().number;
        let rendering = page.at(revision).await;
        *self.loaded.lock() = Some(page);
        rendering
    }

    pub(super) fn open(&self, address: Address) -> Arc<OpenPage> {
        let mut pages = self.pages.lock();
        pages.retain(|_, page| page.strong_count() > 0);
        if let Some(page) = pages.get(&address).and_then(Weak::upgrade) {
            return page;
        }
        let page = Arc::new(OpenPage {
            renderer: Arc::clone(&self.renderer),
            versions: Arc::clone(&self.versions),
            limit: address
                .reads_history()
                .then(|| Arc::clone(&self.history_readers)),
            address: address.clone(),
            state: Arc::default(),
        });
        pages.insert(address, Arc::downgrade(&page));
        page
    }

    async fn tick(self: Arc<Self>) {
        loop {
            tokio::time::sleep(TICK).await;
            self.loaded.lock().take();
            self.revisions.send_modify(|revision| {
                revision.ticks += 1;
                revision.number += 1;
            });
        }
    }
}
