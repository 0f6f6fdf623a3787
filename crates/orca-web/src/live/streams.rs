//! The two event streams: one for the page, and one for other tools.

use std::sync::Arc;

use axum::body::Bytes;
use chrono::Utc;
use futures_util::{Stream, StreamExt, stream};
use orca_model::{Snapshot, json};
use serde_json::json;
use tokio::sync::watch;

use super::screen::Screen;
use super::{Hub, Moment, event};
use crate::address::Address;
use crate::assets;
use crate::fragment::Digests;

/// The events of a page: `hello`, then each `pulse` and `update`. The first update starts from the
/// version that the page has, or from nothing if that is unknown, so nothing is ever missed.
pub(crate) fn page_events(
    hub: Arc<Hub>,
    address: Option<Address>,
    version: Option<&str>,
) -> impl Stream<Item = Bytes> + use<> {
    let version = version.and_then(|version| u64::from_str_radix(version, 16).ok());
    let viewer = Viewer {
        moments: Moments::new(&hub),
        screen: address.map(|address| hub.screen(address)),
        shown: version.and_then(|version| Some((version, hub.versions.get(version)?))),
        pulse: None,
        hub,
    };
    let hello = event(
        "hello",
        &json!({ "build": *assets::BUILD, "clock": Utc::now() }),
    );
    let batches = stream::unfold(viewer, async |mut viewer| {
        Some((viewer.next().await?, viewer))
    });
    stream::iter([hello]).chain(batches.flat_map(stream::iter))
}

struct Viewer {
    hub: Arc<Hub>,
    moments: Moments,
    screen: Option<Arc<Screen>>,
    shown: Option<(u64, Arc<Digests>)>,
    /// The last that was sent, if anything has been.
    pulse: Option<Bytes>,
}

impl Viewer {
    async fn next(&mut self) -> Option<Vec<Bytes>> {
        let (moment, ticked) = self.moments.next().await?;
        let mut events = Vec::new();
        if let Some(screen) = &self.screen {
            let rendering = screen.current(&self.hub).await?;
            let version = rendering.page.version;
            // A page that has just connected waits for an update, even an empty one.
            if self.pulse.is_none()
                || self
                    .shown
                    .as_ref()
                    .is_none_or(|(shown, _)| *shown != version)
            {
                events.push(rendering.update(self.shown.as_ref()));
            }
            self.shown = Some((version, Arc::clone(&rendering.digests)));
        }
        if self.pulse.replace(moment.pulse.clone()).as_ref() != Some(&moment.pulse) {
            events.push(moment.pulse);
        }
        // Unlike a comment, an event reaches the script, which takes silence for a lost connection.
        events.extend(ticked.then(|| event("alive", &())));
        Some(events)
    }
}

/// A `change` for each snapshot, naming the runs that differ. The first names every run.
pub(crate) fn change_events(hub: &Hub) -> impl Stream<Item = Bytes> + use<> {
    let start = (Moments::new(hub), None::<Arc<Snapshot>>);
    stream::unfold(start, async |(mut moments, earlier)| {
        loop {
            let (Moment { snapshot, .. }, ticked) = moments.next().await?;
            let bytes = match &earlier {
                Some(earlier) if !Arc::ptr_eq(earlier, &snapshot) => change(
                    &snapshot,
                    json!({ "all": false, "runs": snapshot.changed_since(earlier) }),
                ),
                Some(_) if ticked => Bytes::from_static(b": keep-alive\n\n"),
                Some(_) => continue,
                None => {
                    let runs: Vec<_> = snapshot.runs.iter().map(|run| &run.id).collect();
                    change(&snapshot, json!({ "all": true, "runs": runs }))
                }
            };
            return Some((bytes, (moments, Some(snapshot))));
        }
    })
}

fn change(snapshot: &Snapshot, body: serde_json::Value) -> Bytes {
    event("change", &json::document(snapshot, body))
}

/// The present moment, and then each later one. Those that pass while nobody asks are skipped.
struct Moments {
    receiver: watch::Receiver<Moment>,
    ticks: u64,
}

impl Moments {
    fn new(hub: &Hub) -> Self {
        let mut receiver = hub.moments.subscribe();
        receiver.mark_changed();
        let ticks = receiver.borrow().ticks;
        Self { receiver, ticks }
    }

    /// The next moment, and whether a tick has passed since the last.
    async fn next(&mut self) -> Option<(Moment, bool)> {
        self.receiver.changed().await.ok()?;
        let moment = self.receiver.borrow_and_update().clone();
        let ticked = std::mem::replace(&mut self.ticks, moment.ticks) != moment.ticks;
        Some((moment, ticked))
    }
}
