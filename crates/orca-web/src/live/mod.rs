//! Keeping open pages up to date.
//!
//! A stream makes its next event only when the last has been taken, and makes it from the newest
//! state. So a client that reads slowly, or never, holds up nobody and has nothing queued for it.

mod attention;
mod open_page;
mod streams;
mod updates;

use axum::body::Bytes;
use serde::Serialize;

pub(crate) use self::streams::{change_events, page_events};
pub(crate) use self::updates::Updates;

/// One server-sent event. JSON has no raw line breaks, so nothing in the data can end it.
fn event(name: &str, data: &impl Serialize) -> Bytes {
    let data = serde_json::to_string(data).unwrap_or_default();
    format!("event: {name}\ndata: {data}\n\n").into()
}
