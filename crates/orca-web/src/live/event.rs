//! The form in which everything is sent to a stream.

use axum::body::Bytes;
use serde::Serialize;

/// One server-sent event. JSON has no raw line breaks, so nothing in the data can end it.
pub(super) fn event(name: &str, data: &impl Serialize) -> Bytes {
    let data = serde_json::to_string(data).unwrap_or_default();
    format!("event: {name}\ndata: {data}\n\n").into()
}
