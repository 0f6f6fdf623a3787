//! Kinds of answer that several routes give.

use std::convert::Infallible;

use axum::body::{Body, Bytes};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use futures_util::{Stream, StreamExt};
use tokio::task::spawn_blocking;

pub(super) fn event_stream(events: impl Stream<Item = Bytes> + Send + 'static) -> Response {
    // The second header keeps nginx from holding events back.
    let headers = [
        (header::CONTENT_TYPE.as_str(), "text/event-stream"),
        ("x-accel-buffering", "no"),
    ];
    (headers, Body::from_stream(events.map(Ok::<_, Infallible>))).into_response()
}

/// Answers from another thread, so that reading the file delays no stream.
pub(super) async fn blocking<R: IntoResponse>(
    answer: impl FnOnce() -> R + Send + 'static,
) -> Response {
    spawn_blocking(|| answer().into_response())
        .await
        .unwrap_or_else(|_| failed())
}

pub(super) fn failed() -> Response {
    let advice = "orca-viz failed to answer. Its terminal says why.\n";
    (StatusCode::INTERNAL_SERVER_ERROR, advice).into_response()
}
