//! One address that somebody is looking at, and its latest rendering.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use axum::body::Bytes;
use serde_json::json;
use tokio::task::spawn_blocking;

use super::Hub;
use crate::address::Address;
use crate::cache::lock;
use crate::fragment::Digests;
use crate::view::{Page, Visit};

pub(super) struct Screen {
    address: Address,
    state: Arc<tokio::sync::Mutex<State>>,
}

#[derive(Default)]
struct State {
    visit: Visit,
    latest: Option<Arc<Rendering>>,
}

/// A page at one moment.
pub(crate) struct Rendering {
    pub(crate) page: Page,
    pub(super) digests: Arc<Digests>,
    moment: u64,
    /// The events made so far, by the version they start from. Streams share the bytes.
    updates: Mutex<HashMap<Option<u64>, Bytes>>,
}

impl Screen {
    pub(super) fn new(address: Address) -> Self {
        Self {
            address,
            state: Arc::default(),
        }
    }

    /// The page as it is now. It gives nothing if rendering panicked.
    pub(super) async fn current(&self, hub: &Arc<Hub>) -> Option<Arc<Rendering>> {
        let mut state = Arc::clone(&self.state).lock_owned().await;
        let moment = hub.moments.borrow().number;
        if let Some(latest) = state
            .latest
            .as_ref()
            .filter(|latest| latest.moment == moment)
        {
            return Some(Arc::clone(latest));
        }
        let (hub, address) = (Arc::clone(hub), self.address.clone());
        let render = move || {
            let page = hub.site.render(&address, &mut state.visit);
            let rendering = Rendering {
                digests: hub
                    .versions
                    .insert(page.version, page.frame.digests().clone()),
                page,
                moment,
                updates: Mutex::default(),
            };
            Arc::clone(state.latest.insert(Arc::new(rendering)))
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
            super::event(
                "update",
                &json!({ "state": self.page.state, "fragments": fragments }),
            )
        };
        let version = earlier.map(|(version, _)| *version);
        lock(&self.updates)
            .entry(version)
            .or_insert_with(make)
            .clone()
    }
}
