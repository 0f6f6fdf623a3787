//! One address that somebody is looking at, and its latest rendering.

use std::collections::HashMap;
use std::sync::Arc;

use axum::body::Bytes;
use parking_lot::Mutex;
use serde_json::json;
use tokio::sync::Semaphore;
use tokio::task::spawn_blocking;

use super::event;
use crate::address::Address;
use crate::cache::Cache;
use crate::fragment::Digests;
use crate::view::{Page, PageMemory, Renderer};

pub(super) struct OpenPage {
    pub(super) address: Address,
    pub(super) renderer: Arc<Renderer>,
    /// Where each rendering's digests are left, for a browser that reconnects.
    pub(super) versions: Arc<Cache<Digests>>,
    /// What it waits for before it is rendered, if it is slow.
    pub(super) limit: Option<Arc<Semaphore>>,
    pub(super) state: Arc<tokio::sync::Mutex<PageState>>,
}

#[derive(Default)]
pub(super) struct PageState {
    memory: PageMemory,
    latest: Option<Arc<Rendering>>,
}

/// A page at one moment.
pub(crate) struct Rendering {
    pub(crate) page: Page,
    pub(super) digests: Arc<Digests>,
    revision: u64,
    /// The events made so far, by the version they start from. Streams share the bytes.
    updates: Mutex<HashMap<Option<u64>, Bytes>>,
}

impl OpenPage {
    /// The page at this revision or a later one. It gives nothing if rendering panicked.
    pub(super) async fn at(self: &Arc<Self>, revision: u64) -> Option<Arc<Rendering>> {
        let mut state = Arc::clone(&self.state).lock_owned().await;
        if let Some(latest) = state
            .latest
            .as_ref()
            .filter(|latest| latest.revision >= revision)
        {
            return Some(Arc::clone(latest));
        }
        let permit = match &self.limit {
            Some(limit) => Some(Arc::clone(limit).acquire_owned().await.ok()?),
            None => None,
        };
        let this = Arc::clone(self);
        let render = move || {
            let _permit = permit;
            let PageState { memory, latest } = &mut *state;
            let earlier = latest.as_ref().map(|latest| &latest.page.frame);
            let page = this.renderer.render(&this.address, memory, earlier);
            let rendering = Rendering {
                digests: this
                    .versions
                    .insert(page.version, page.frame.digests().clone()),
                page,
                revision,
                updates: Mutex::default(),
            };
            Arc::clone(latest.insert(Arc::new(rendering)))
        };
        spawn_blocking(render).await.ok()
    }
}

impl Rendering {
    /// The event that turns an earlier version, or nothing, into this one.
    pub(super) fn update(&self, earlier: Option<&(u64, Arc<Digests>)>) -> Bytes {
        let make = || {
            let nothing = Digests::default();
            let digests = earlier.map_or(&nothing, |(_, digests)| digests);
            let fragments = self.page.frame.changed_since(digests);
            event(
                "update",
                &json!({ "state": self.page.state, "fragments": fragments }),
            )
        };
        let version = earlier.map(|(version, _)| *version);
        self.updates
            .lock()
            .entry(version)
            .or_insert_with(make)
            .clone()
    }
}
