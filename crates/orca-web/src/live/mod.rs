//! Keeping open pages up to date.
//!
//! A stream makes its next event only when the last has been taken, and makes it from the newest
//! state. So a client that reads slowly, or never, holds up nobody and has nothing queued for it.

mod pulse;
mod screen;
mod streams;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use axum::body::Bytes;
use orca_model::{Snapshot, Source, Watcher};
use serde::Serialize;
use tokio::sync::watch;

use self::pulse::Pulse;
use self::screen::{Rendering, Screen};
pub(crate) use self::streams::{change_events, page_events};
use crate::address::Address;
use crate::cache::{Cache, lock};
use crate::fragment::Digests;
use crate::view::Site;

/// How often pages are rendered when nothing changes, because open bars grow with the clock and a
/// failed read may now succeed. Each stream also writes this often, so that no proxy closes it.
const TICK: Duration = Duration::from_secs(10);

/// The memory for what pages were last sent. A page that has been forgotten is sent everything.
const VERSIONS_BYTES: usize = 512 * 1024;

/// What all requests share.
pub(crate) struct Hub {
    site: Site,
    moments: watch::Sender<Moment>,
    /// What is being watched, so that it is rendered once however many watch it.
    screens: Mutex<HashMap<Address, Weak<Screen>>>,
    /// The page that was loaded last. Its stream is about to ask for the same.
    loaded: Mutex<Option<Arc<Screen>>>,
    versions: Cache<Digests>,
}

/// The newest state of everything that a page can show.
#[derive(Clone)]
struct Moment {
    /// Grows whenever a page might look different.
    number: u64,
    /// Grows with each [`TICK`].
    ticks: u64,
    snapshot: Arc<Snapshot>,
    pulse: Bytes,
}

impl Hub {
    /// Follows the source for as long as the watcher is kept. It must be called inside a runtime.
    pub(crate) fn start(mut site: Site, poll_interval: Duration) -> (Arc<Self>, Watcher) {
        let snapshot = site.source.snapshot();
        let mut pulse = Pulse::new(&snapshot);
        let first = Moment {
            number: 0,
            ticks: 0,
            pulse: pulse.event(&snapshot),
            snapshot,
        };
        let moments = watch::Sender::new(first);

        let sender = moments.clone();
        site.on_review(move || sender.send_modify(|moment| moment.number += 1));
        let sender = moments.clone();
        let watcher = site.source.watch(poll_interval, move |snapshot| {
            let pulse = pulse.event(&snapshot);
            sender.send_modify(|moment| {
                *moment = Moment {
                    number: moment.number + 1,
                    snapshot,
                    pulse,
                    ..*moment
                };
            });
        });
        let hub = Arc::new(Self {
            site,
            moments,
            screens: Mutex::default(),
            loaded: Mutex::default(),
            versions: Cache::new(VERSIONS_BYTES, Digests::bytes),
        });
        tokio::spawn(Arc::clone(&hub).tick());
        (hub, watcher)
    }

    pub(crate) fn source(&self) -> &Source {
        &self.site.source
    }

    /// Renders a page afresh. It gives nothing if rendering panicked.
    pub(crate) async fn load(self: &Arc<Self>, address: Address) -> Option<Arc<Rendering>> {
        lock(&self.screens).remove(&address);
        let screen = self.screen(address);
        let rendering = screen.current(self).await;
        *lock(&self.loaded) = Some(screen);
        rendering
    }

    fn screen(&self, address: Address) -> Arc<Screen> {
        let mut screens = lock(&self.screens);
        screens.retain(|_, screen| screen.strong_count() > 0);
        screens
            .get(&address)
            .and_then(Weak::upgrade)
            .unwrap_or_else(|| {
                let screen = Arc::new(Screen::new(address.clone()));
                screens.insert(address, Arc::downgrade(&screen));
                screen
            })
    }

    async fn tick(self: Arc<Self>) {
        loop {
            tokio::time::sleep(TICK).await;
            lock(&self.loaded).take();
            self.moments.send_modify(|moment| {
                moment.ticks += 1;
                moment.number += 1;
            });
        }
    }
}

/// One server-sent event. JSON has no raw line breaks, so nothing in the data can end it.
fn event(name: &str, data: &impl Serialize) -> Bytes {
    let data = serde_json::to_string(data).unwrap_or_default();
    format!("event: {name}\ndata: {data}\n\n").into()
}
