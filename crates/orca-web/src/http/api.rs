//! JSON for other tools. The documents are the model's, and the same as the commands print.

use std::sync::Arc;

use axum::Json;
use axum::extract::{Path, Query, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use orca_model::{Error, Snapshot, Source, json};
use serde::Deserialize;

use super::{blocking, event_stream};
use crate::live::{self, Hub};
use crate::{address, view};

pub(super) async fn runs(State(hub): State<Arc<Hub>>) -> Response {
    answer(hub, |_, snapshot| {
        Ok(Json(json::runs(snapshot)).into_response())
    })
    .await
}

pub(super) async fn run(State(hub): State<Arc<Hub>>, Path(run): Path<String>) -> Response {
    answer(hub, move |source, snapshot| {
        let detail = source.run(&snapshot.find_run(&run)?.id)?;
        Ok(Json(json::show(snapshot, &detail)).into_response())
    })
    .await
}

pub(super) async fn archive(State(hub): State<Arc<Hub>>, Path(run): Path<String>) -> Response {
    answer(hub, move |source, snapshot| {
        let archive = source.export(&snapshot.find_run(&run)?.id)?;
        let name = address::encode(&archive.file_stem());
        let headers = [
            (header::CONTENT_TYPE, "application/json".to_owned()),
            (
                header::CONTENT_DISPOSITION,
                format!("attachment; filename=\"{name}.json\""),
            ),
        ];
        Ok((headers, archive.as_json().to_owned()).into_response())
    })
    .await
}

#[derive(Deserialize)]
pub(super) struct AttentionQuery {
    run: Option<String>,
}

pub(super) async fn attention(
    State(hub): State<Arc<Hub>>,
    Query(query): Query<AttentionQuery>,
) -> Response {
    answer(hub, move |source, snapshot| {
        let detail = query
            .run
            .map(|run| source.run(&snapshot.find_run(&run)?.id))
            .transpose()?;
        let run = detail.as_ref().map(|detail| &*detail.run);
        Ok(Json(json::attention(snapshot, run)).into_response())
    })
    .await
}

pub(super) async fn events(State(hub): State<Arc<Hub>>) -> Response {
    event_stream(live::change_events(&hub))
}

pub(super) async fn unknown(State(hub): State<Arc<Hub>>) -> Response {
    let message = "no such route; there are /api/runs, /api/runs/RUN, /api/runs/RUN/archive, \
        /api/attention and /api/events";
    refusal(&hub.source().snapshot(), StatusCode::NOT_FOUND, message)
}

async fn answer(
    hub: Arc<Hub>,
    respond: impl FnOnce(&Source, &Snapshot) -> Result<Response, Error> + Send + 'static,
) -> Response {
    blocking(move || {
        let snapshot = hub.source().snapshot();
        respond(hub.source(), &snapshot)
            .unwrap_or_else(|error| refusal(&snapshot, view::status_of(&error), &error.to_string()))
    })
    .await
}

fn refusal(snapshot: &Snapshot, status: StatusCode, message: &str) -> Response {
    let body = serde_json::json!({ "error": message });
    (status, Json(json::document(snapshot, body))).into_response()
}
