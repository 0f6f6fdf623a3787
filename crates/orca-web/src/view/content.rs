//! The part of a page that differs from address to address.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::http::StatusCode;
use maud::{Markup, html};
use orca_model::{Error, RunDetail, excerpt};

use super::context::Context;
use super::parts;
use crate::fragment::Slot;

/// What a page puts inside the shell.
pub(super) struct Content {
    pub(super) title: String,
    pub(super) status: StatusCode,
    pub(super) main: Slot,
    pub(super) dock: Option<Slot>,
    /// The run that it shows.
    pub(super) detail: Option<Arc<RunDetail>>,
    pub(super) variants: BTreeMap<String, Slot>,
}

impl Content {
    pub(super) fn new(title: &str, main: Slot) -> Self {
        Self {
            title: excerpt(title, 80),
            status: StatusCode::OK,
            main,
            dock: None,
            detail: None,
            variants: BTreeMap::new(),
        }
    }

    /// A page that has only something to explain.
    pub(super) fn message(
        context: &Context<'_>,
        status: StatusCode,
        title: &str,
        advice: Markup,
    ) -> Self {
        let main = context.fragment(
            "message",
            |id| html! { .sheet id=(id) { (parts::empty(title, advice)) } },
        );
        Self {
            status,
            ..Self::new(title, main)
        }
    }

    pub(super) fn not_found(context: &Context<'_>) -> Self {
        Self::message(context, StatusCode::NOT_FOUND, "No such page", way_home())
    }

    pub(super) fn invalid(context: &Context<'_>, reason: &str) -> Self {
        let advice = html! { p { (parts::sentence(reason)) } (way_home()) };
        let title = "This address can’t be read";
        Self::message(context, StatusCode::BAD_REQUEST, title, advice)
    }

    pub(super) fn failure(context: &Context<'_>, error: &Error) -> Self {
        let status = status_of(error);
        let title = match error {
            Error::UnknownId { noun: "run", .. } => "No such run",
            Error::UnknownId { .. } => "No such agent",
            Error::AmbiguousId { noun: "run", .. } => "Which run?",
            Error::AmbiguousId { .. } => "Which agent?",
            Error::QueryTooLong { .. } => "Too long to search for",
            _ => "This can’t be read right now",
        };
        let advice = html! {
            p { (parts::sentence(&error.to_string())) }
            p {
                @match error {
                    Error::UnknownId { noun: "run", .. } => {
                        "Orca may have deleted it. Pick another, or " a href="/now" { "go to Now" } "."
                    }
                    Error::UnknownId { .. } => {
                        "Its transcript may have been deleted. " a href="/now" { "Go to Now" } "."
                    }
                    Error::AmbiguousId { .. } => "Give more of its id, or pick it from the list.",
                    Error::QueryTooLong { .. } => "A few words of it are enough.",
                    _ => "The page will fill in by itself when it can.",
                }
            }
        };
        Self::message(context, status, title, advice)
    }
}

fn way_home() -> Markup {
    html! { p { a href="/" { "Go to the first page" } } }
}

pub(crate) fn status_of(error: &Error) -> StatusCode {
    match error {
        Error::UnknownId { .. } => StatusCode::NOT_FOUND,
        Error::AmbiguousId { .. } | Error::QueryTooLong { .. } => StatusCode::BAD_REQUEST,
        _ => StatusCode::SERVICE_UNAVAILABLE,
    }
}
