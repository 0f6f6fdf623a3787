//! JSON for other tools. The documents are the model's, and the same as the commands print.

use std::sync::Arc;

use axum::Json;
use axum::extract::{Path, Query, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use orca_model::{Error, Snapshot, Source, json};
use serde::Deserialize;

use super::{blocking, event_stream};
use crate::address::{self, ScopeQuery, UsageParameters};
use crate::live::{self, Updates};
use crate::view;

pub(super) async fn runs(State(updates): State<Arc<Updates>>) -> Response {
    answer(updates, |_, snapshot| {
        Ok(Json(json::runs(snapshot)).into_response())
    })
    .await
}

pub(super) async fn run(State(updates): State<Arc<Updates>>, Path(run): Path<String>) -> Response {
    answer(updates, move |source, snapshot| {
        let detail = source.run(&snapshot.find_run(&run)?.id)?;
        Ok(Json(json::show(snapshot, &detail)).into_response())
    })
    .await
}

pub(super) async fn archive(
    State(updates): State<Arc<Updates>>,
    Path(run): Path<String>,
) -> Response {
    answer(updates, move |source, snapshot| {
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
    State(updates): State<Arc<Updates>>,
    Query(query): Query<AttentionQuery>,
) -> Response {
    answer(updates, move |source, snapshot| {
        let detail = query
            .run
            .map(|run| source.run(&snapshot.find_run(&run)?.id))
            .transpose()?;
        let run = detail.as_ref().map(|detail| &*detail.run);
        Ok(Json(json::attention(snapshot, run)).into_response())
    })
    .await
}

#[derive(Deserialize)]
pub(super) struct SessionsQuery {
    since: Option<String>,
}

pub(super) async fn sessions(
    State(updates): State<Arc<Updates>>,
    Query(scope): Query<ScopeQuery>,
    Query(query): Query<SessionsQuery>,
) -> Response {
    let scope = scope.within(&updates.renderer.scope);
    answer(updates, move |source, snapshot| {
        let since = match address::period(query.since.as_deref(), None, snapshot) {
            Ok(period) => period.since,
            Err(reason) => return Ok(refusal(snapshot, StatusCode::BAD_REQUEST, &reason)),
        };
        let mut sessions = source.sessions(since)?;
        sessions.retain(|session| scope.keeps_session(session));
        Ok(Json(json::sessions(snapshot, &sessions)).into_response())
    })
    .await
}

pub(super) async fn usage(
    State(updates): State<Arc<Updates>>,
    Query(scope): Query<ScopeQuery>,
    Query(asked): Query<UsageParameters>,
) -> Response {
    let scope = scope.within(&updates.renderer.scope);
    answer(updates, move |source, snapshot| {
        if let Some(run) = &asked.run {
            snapshot.find_run(run)?;
        }
        Ok(match asked.query(snapshot, scope) {
            Ok(query) => {
                Json(json::document(snapshot, source.usage(&query, |_, _| {})?)).into_response()
            }
            Err(reason) => refusal(snapshot, StatusCode::BAD_REQUEST, &reason),
        })
    })
    .await
}

pub(super) async fn events(State(updates): State<Arc<Updates>>) -> Response {
    event_stream(live::change_events(&updates))
}

pub(super) async fn unknown(State(updates): State<Arc<Updates>>) -> Response {
    let message = "no such route; there are /api/runs, /api/runs/RUN, /api/runs/RUN/archive, \
        /api/attention, /api/sessions, /api/usage and /api/events";
    refusal(
        &updates.renderer.source.snapshot(),
        StatusCode::NOT_FOUND,
        message,
    )
}

async fn answer(
    updates: Arc<Updates>,
    respond: impl FnOnce(&Source, &Snapshot) -> Result<Response, Error> + Send + 'static,
) -> Response {
    blocking(move || {
        let snapshot = updates.snapshot();
        respond(&updates.renderer.source, &snapshot)
            .unwrap_or_else(|error| refusal(&snapshot, view::status_of(&error), &error.to_string()))
    })
    .await
}

fn refusal(snapshot: &Snapshot, status: StatusCode, message: &str) -> Response {
    let body = serde_json::json!({ "error": message });
    (status, Json(json::document(snapshot, body))).into_response()
}
