//! The routes, and the kinds of answer that several of them give.

mod api;
mod guard;
mod pages;
mod peer;
mod snooze;

use std::convert::Infallible;
use std::sync::Arc;

use axum::Router;
use axum::body::{Body, Bytes};
use axum::extract::DefaultBodyLimit;
use axum::http::{StatusCode, header};
use axum::middleware::from_fn_with_state;
use axum::response::{IntoResponse, Response};
use axum::routing::{any, get, post};
use futures_util::{Stream, StreamExt};
use tokio::task::spawn_blocking;

pub(crate) use self::guard::Guard;
pub(crate) use self::peer::Peer;
use crate::live::Updates;

pub(crate) fn router(updates: Arc<Updates>, guard: Guard) -> Router {
    Router::new()
        .route("/api/runs", get(api::runs))
        .route("/api/runs/{run}", get(api::run))
        .route("/api/runs/{run}/archive", get(api::archive))
        .route("/api/attention", get(api::attention))
        .route("/api/sessions", get(api::sessions))
        .route("/api/usage", get(api::usage))
        .route("/api/events", get(api::events))
        .route("/api/{*rest}", any(api::unknown))
        .route("/live", get(pages::stream))
        .route(
            snooze::PATH,
            post(snooze::snooze).layer(DefaultBodyLimit::max(snooze::MAX_BODY_BYTES)),
        )
        .route("/favicon.ico", get(StatusCode::NO_CONTENT))
        .fallback(pages::page)
        .with_state(updates)
        .layer(from_fn_with_state(Arc::new(guard), guard::check))
}

fn event_stream(events: impl Stream<Item = Bytes> + Send + 'static) -> Response {
    // The second header keeps nginx from holding events back.
    let headers = [
        (header::CONTENT_TYPE.as_str(), "text/event-stream"),
        ("x-accel-buffering", "no"),
    ];
    (headers, Body::from_stream(events.map(Ok::<_, Infallible>))).into_response()
}

/// Answers from another thread, so that reading the file delays no stream.
async fn blocking<R: IntoResponse>(answer: impl FnOnce() -> R + Send + 'static) -> Response {
    // Boxed, so that tokio's task is compiled once and not for each route.
    let respond: Box<dyn FnOnce() -> Response + Send> = Box::new(|| answer().into_response());
    spawn_blocking(respond).await.unwrap_or_else(|_| failed())
}

fn failed() -> Response {
    let advice = "orca-viz failed to answer. Its terminal says why.\n";
    (StatusCode::INTERNAL_SERVER_ERROR, advice).into_response()
}
