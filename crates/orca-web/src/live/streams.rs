//! The two event streams: one for the page, and one for other tools.

use std::sync::Arc;

use axum::body::Bytes;
use chrono::Utc;
use futures_util::{Stream, StreamExt, stream};
use orca_model::{Snapshot, json};
use serde_json::json;
use tokio::sync::watch;

use super::event;
use super::open_page::OpenPage;
use super::updates::{Revision, Updates};
use crate::address::Address;
use crate::assets;
use crate::fragment::Digests;

/// The events of a page: `hello`, then each `attention` and `update`. The first update starts from the
/// version that the page has, or from nothing if that is unknown, so nothing is ever missed.
pub(crate) fn page_events(
    updates: &Updates,
    address: Option<Address>,
    version: Option<&str>,
) -> impl Stream<Item = Bytes> + use<> {
    let version = version.and_then(|version| u64::from_str_radix(version, 16).ok());
    let page = PageStream {
        revisions: Revisions::new(updates),
        page: address.map(|address| updates.open(address)),
        shown: version.and_then(|version| Some((version, updates.versions.get(version)?))),
        attention: None,
    };
    let hello = event(
        "hello",
        &json!({ "build": *assets::BUILD, "clock": Utc::now() }),
    );
    let batches = stream::unfold(page, async |mut page| Some((page.next().await?, page)));
    stream::iter([hello]).chain(batches.flat_map(stream::iter))
}

struct PageStream {
    revisions: Revisions,
    page: Option<Arc<OpenPage>>,
    shown: Option<(u64, Arc<Digests>)>,
    /// The last that was sent, if anything has been.
    attention: Option<Bytes>,
}

impl PageStream {
    async fn next(&mut self) -> Option<Vec<Bytes>> {
        let (revision, ticked) = self.revisions.next().await?;
        let mut events = Vec::new();
        if let Some(page) = &self.page {
            let rendering = page.at(revision.number).await?;
            let version = rendering.page.version;
            // A page that has just connected waits for an update, even an empty one.
            if self.attention.is_none()
                || self
                    .shown
                    .as_ref()
                    .is_none_or(|(shown, _)| *shown != version)
            {
                events.push(rendering.update(self.shown.as_ref()));
            }
            self.shown = Some((version, Arc::clone(&rendering.digests)));
        }
        if self.attention.replace(revision.attention.clone()).as_ref() != Some(&revision.attention)
        {
            events.push(revision.attention);
        }
        // Unlike a comment, an event reaches the script, which takes silence for a lost connection.
        events.extend(ticked.then(|| event("alive", &())));
        Some(events)
    }
}

/// A `change` for each snapshot, naming the runs that differ. The first names every run.
pub(crate) fn change_events(updates: &Updates) -> impl Stream<Item = Bytes> + use<> {
    let start = (Revisions::new(updates), None::<Arc<Snapshot>>);
    stream::unfold(start, async |(mut revisions, earlier)| {
        loop {
            let (Revision { snapshot, .. }, ticked) = revisions.next().await?;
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
            return Some((bytes, (revisions, Some(snapshot))));
        }
    })
}

fn change(snapshot: &Snapshot, body: serde_json::Value) -> Bytes {
    event("change", &json::document(snapshot, body))
}

/// The present revision, and then each later one. Those that pass while nobody asks are skipped.
struct Revisions {
    receiver: watch::Receiver<Revision>,
    ticks: u64,
}

impl Revisions {
    fn new(updates: &Updates) -> Self {
        let mut receiver = updates.revisions.subscribe();
        receiver.mark_changed();
        let ticks = receiver.borrow().ticks;
        Self { receiver, ticks }
    }

    /// The next revision, and whether a tick has passed since the last.
    async fn next(&mut self) -> Option<(Revision, bool)> {
        self.receiver.changed().await.ok()?;
        let revision = self.receiver.borrow_and_update().clone();
        let ticked = std::mem::replace(&mut self.ticks, revision.ticks) != revision.ticks;
        Some((revision, ticked))
    }
}
