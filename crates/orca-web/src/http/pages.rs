//! The pages, and the stream that each updates itself from.

use std::pin::pin;
use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::ws::rejection::WebSocketUpgradeRejection;
use axum::extract::ws::{Message, WebSocket, WebSocketUpgrade};
use axum::extract::{Query, State};
use axum::http::Uri;
use axum::response::Response;
use futures_util::{Stream, StreamExt};
use serde::Deserialize;

use super::guard::SameOrigin;
use super::{blocking, event_stream, failed};
use crate::address::Address;
use crate::document;
use crate::live::{self, Updates};

/// A page sends nothing on its socket but the frame that closes it.
const MAX_INCOMING_BYTES: usize = 1024;

pub(super) async fn page(State(updates): State<Arc<Updates>>, uri: Uri) -> Response {
    let address = Address::parse(uri.path_and_query().map_or("/", |target| target.as_str()));
    let Some(rendering) = updates.load(address).await else {
        return failed();
    };
    blocking(move || (rendering.page.status, document::render(&rendering.page))).await
}

#[derive(Deserialize)]
pub(super) struct StreamQuery {
    /// The path and query of the page. A hidden tab names none, and is only told what needs a
    /// person.
    at: Option<String>,
    /// The version of what the page shows.
    have: Option<String>,
}

/// Sends a page's events over a WebSocket, which does not count towards a browser's six
/// connections to a site, or as server-sent events where a proxy passes no WebSocket.
pub(super) async fn stream(
    _: SameOrigin,
    State(updates): State<Arc<Updates>>,
    Query(query): Query<StreamQuery>,
    socket: Result<WebSocketUpgrade, WebSocketUpgradeRejection>,
) -> Response {
    let address = query.at.as_deref().map(Address::parse);
    let events = live::page_events(&updates, address, query.have.as_deref());
    match socket {
        Ok(socket) => socket
            .read_buffer_size(MAX_INCOMING_BYTES)
            .max_frame_size(MAX_INCOMING_BYTES)
            .max_message_size(MAX_INCOMING_BYTES)
            .on_upgrade(|socket| forward(events, socket)),
        Err(_) => event_stream(events),
    }
}

async fn forward(events: impl Stream<Item = Bytes>, mut socket: WebSocket) {
    let mut events = pin!(events);
    loop {
        let event = tokio::select! {
            event = events.next() => event,
            // Reading also answers pings, and the frame that closes the socket.
            incoming = socket.recv() => match incoming {
                Some(Ok(_)) => continue,
                _ => return,
            },
        };
        let Some(Ok(text)) = event.map(TryInto::try_into) else {
            return;
        };
        if socket.send(Message::Text(text)).await.is_err() {
            return;
        }
    }
}
