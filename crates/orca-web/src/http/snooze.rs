//! Snoozing a finding, which is the only thing that a page can change.

use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use orca_model::snooze::SnoozeError;
use serde::Deserialize;

use super::blocking;
use super::guard::SameOrigin;
use crate::live::Updates;

pub(super) const PATH: &str = "/snooze";

/// Room for the longest id of a finding, many times over.
pub(super) const MAX_BODY_BYTES: usize = 16 * 1024;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Request {
    id: String,
    /// Without it, the snooze lasts until the finding changes.
    seconds: Option<u64>,
    #[serde(default)]
    undo: bool,
}

pub(super) async fn snooze(
    _: SameOrigin,
    State(updates): State<Arc<Updates>>,
    Json(Request { id, seconds, undo }): Json<Request>,
) -> Response {
    blocking(move || {
        let source = &updates.renderer.source;
        let outcome = if undo {
            source.unsnooze(&id)
        } else {
            source.snooze(&id, seconds.map(Duration::from_secs))
        };
        match outcome {
            Ok(()) => StatusCode::NO_CONTENT.into_response(),
            Err(error) => (status_of(&error), format!("{error}\n")).into_response(),
        }
    })
    .await
}

fn status_of(error: &SnoozeError) -> StatusCode {
    match error {
        SnoozeError::UnknownFinding { .. } | SnoozeError::NotSnoozed { .. } => {
            StatusCode::NOT_FOUND
        }
        SnoozeError::BadDuration => StatusCode::BAD_REQUEST,
        SnoozeError::Unavailable => StatusCode::FORBIDDEN,
        _ => StatusCode::SERVICE_UNAVAILABLE,
    }
}
