//! One address that somebody is looking at, and its latest rendering.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use axum::body::Bytes;
use serde_json::json;
use tokio::task::spawn_blocking;

use super::Hub;
use crate::address::Address;
use crate::cache::lock;
use crate::fragment::Digests;
use crate::view::{Page, Visit};

/// The table of all tasks costs as much as there is history, so after each rendering it rests this
/// many times as long as that took.
const TABLE_REST_FACTOR: u32 = 30;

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
    /// How long to wait before asking for another.
    pub(super) rest: Duration,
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
            let started = Instant::now();
            let page = hub.site.render(&address, &mut state.visit);
            let rests = matches!(address, Address::Tasks(_));
            let rendering = Rendering {
                digests: hub
                    .versions
                    .insert(page.version, page.frame.digests().clone()),
                rest: started.elapsed() * if rests { TABLE_REST_FACTOR } else { 0 },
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
