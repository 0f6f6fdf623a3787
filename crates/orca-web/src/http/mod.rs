//! The routes.

mod api;
mod guard;

use std::convert::Infallible;
use std::sync::Arc;

use axum::Router;
use axum::body::{Body, Bytes};
use axum::extract::{Query, State};
use axum::http::{StatusCode, Uri, header};
use axum::middleware::from_fn_with_state;
use axum::response::{IntoResponse, Response};
use axum::routing::{any, get};
use futures_util::{Stream, StreamExt};
use serde::Deserialize;
use tokio::task::spawn_blocking;

pub(crate) use self::guard::Guard;
use crate::address::Address;
use crate::document;
use crate::live::{self, Hub};

pub(crate) fn router(hub: Arc<Hub>, guard: Guard) -> Router {
    Router::new()
        .route("/api/runs", get(api::runs))
        .route("/api/runs/{run}", get(api::run))
        .route("/api/runs/{run}/archive", get(api::archive))
        .route("/api/attention", get(api::attention))
        .route("/api/events", get(api::events))
        .route("/api/{*rest}", any(api::unknown))
        .route("/live", get(updates))
        .route("/favicon.ico", get(StatusCode::NO_CONTENT))
        .fallback(page)
        .with_state(hub)
        .layer(from_fn_with_state(Arc::new(guard), guard::check))
}

async fn page(State(hub): State<Arc<Hub>>, uri: Uri) -> Response {
    let address = Address::parse(uri.path_and_query().map_or("/", |target| target.as_str()));
    let Some(rendering) = hub.load(address).await else {
        return failed();
    };
    blocking(move || (rendering.page.status, document::render(&rendering.page))).await
}

#[derive(Deserialize)]
struct UpdatesQuery {
    /// The path and query of the page. A hidden tab names none, and is sent only the pulse.
    at: Option<String>,
    /// The version of what the page shows.
    have: Option<String>,
}

async fn updates(State(hub): State<Arc<Hub>>, Query(query): Query<UpdatesQuery>) -> Response {
    let address = query.at.as_deref().map(Address::parse);
    event_stream(live::page_events(hub, address, query.have.as_deref()))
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
    spawn_blocking(|| answer().into_response())
        .await
        .unwrap_or_else(|_| failed())
}

fn failed() -> Response {
    let advice = "orca-viz failed to answer. Its terminal says why.\n";
    (StatusCode::INTERNAL_SERVER_ERROR, advice).into_response()
}
