//! The model as HTML.
//!
//! Two habits keep updates small. Whatever changes often is a fragment of its own. And no fragment
//! holds an age: it holds the time, which the script words and keeps current.

mod command;
mod findings;
mod help;
mod icon;
mod now;
mod parts;
mod rail;
mod run;
mod runs;
mod search;
mod shell;
mod site;
mod tasks;
mod time;

use std::collections::BTreeMap;
use std::hash::Hash;
use std::sync::Arc;

use axum::http::StatusCode;
use maud::{Markup, html};
use orca_model::{Error, RunDetail, Snapshot, Timestamp, excerpt};
use serde::Serialize;

pub(crate) use self::findings::link_to;
pub(crate) use self::help::help;
pub(crate) use self::site::{Medium, Site, Visit};
use crate::address::{self, Address};
use crate::cache::digest;
use crate::fragment::{Fragments, Frame, Key, Slot};

/// A page at one moment.
pub(crate) struct Page {
    pub(crate) frame: Frame,
    pub(crate) status: StatusCode,
    pub(crate) medium: Medium,
    /// Differs whenever anything on the page does.
    pub(crate) version: u64,
    pub(crate) state: State,
    /// For an archived run, everything else that its stage and dock can show.
    pub(crate) variants: BTreeMap<String, Slot>,
}

/// What the script is told about a page, besides its fragments.
#[derive(Serialize)]
pub(crate) struct State {
    pub(crate) title: String,
    version: String,
    /// The lasting link to the run, which may have been asked for as `latest` or by a prefix.
    run: Option<String>,
    /// The fixed time that ages are judged from.
    as_of: Option<Timestamp>,
}

/// What every part of one rendering needs.
struct Scene<'a> {
    site: &'a Site,
    snapshot: Arc<Snapshot>,
    fragments: Fragments,
}

impl Scene<'_> {
    /// See [`Fragments::add`].
    fn fragment(&self, name: impl Hash, render: impl FnOnce(Key) -> Markup) -> Slot {
        self.fragments.add(name, render)
    }

    /// Whether links to other pages lead anywhere.
    fn is_served(&self) -> bool {
        self.site.medium != Medium::File
    }
}

/// What a page puts inside the shell.
struct Content {
    title: String,
    status: StatusCode,
    main: Slot,
    run: Option<run::Parts>,
}

impl Content {
    fn new(title: &str, main: Slot) -> Self {
        Self {
            title: excerpt(title, 80),
            status: StatusCode::OK,
            main,
            run: None,
        }
    }

    /// A page that has only something to explain.
    fn message(scene: &Scene<'_>, status: StatusCode, title: &str, advice: Markup) -> Self {
        let main = scene.fragment(
            "message",
            |id| html! { .sheet id=(id) { (parts::empty(title, advice)) } },
        );
        Self {
            status,
            ..Self::new(title, main)
        }
    }

    fn failure(scene: &Scene<'_>, error: &Error) -> Self {
        let status = status_of(error);
        let title = match error {
            Error::UnknownId { .. } => "No such run",
            Error::AmbiguousId { .. } => "Which run?",
            Error::QueryTooLong { .. } => "Too long to search for",
            _ => "This can’t be read right now",
        };
        let advice = html! {
            p.cause { (parts::text(&error.to_string())) }
            p {
                @match error {
                    Error::UnknownId { .. } => {
                        "Orca may have deleted it. Pick another, or "
                        a href="/" { "go to the latest run" } "."
                    }
                    Error::AmbiguousId { .. } => "Give more of its id, or pick it from the list.",
                    Error::QueryTooLong { .. } => "A few words of it are enough.",
                    _ => "The page will fill in by itself when it can.",
                }
            }
        };
        Self::message(scene, status, title, advice)
    }

    fn detail(&self) -> Option<&RunDetail> {
        self.run.as_ref().map(|run| &*run.detail)
    }
}

pub(crate) fn status_of(error: &Error) -> StatusCode {
    match error {
        Error::UnknownId { .. } => StatusCode::NOT_FOUND,
        Error::AmbiguousId { .. } | Error::QueryTooLong { .. } => StatusCode::BAD_REQUEST,
        _ => StatusCode::SERVICE_UNAVAILABLE,
    }
}

impl Site {
    /// Renders the latest state. This may read the file, so it blocks.
    pub(crate) fn render(&self, address: &Address, visit: &mut Visit) -> Page {
        let scene = Scene {
            site: self,
            snapshot: self.source.snapshot(),
            fragments: Fragments::default(),
        };
        let home = html! { p { a href="/" { "Go to the latest run" } } };
        let content = match address {
            Address::Run(query) => run::page(&scene, query, visit),
            Address::Runs(query) => runs::page(&scene, query),
            Address::Now(query) => now::page(&scene, query),
            Address::Tasks(query) => tasks::page(&scene, query, visit),
            Address::Search(query) => search::page(&scene, query, visit),
            Address::Unknown => {
                Content::message(&scene, StatusCode::NOT_FOUND, "No such page", home)
            }
            Address::Invalid(reason) => {
                let advice = html! { p.cause { (parts::text(reason)) } (home) };
                Content::message(
                    &scene,
                    StatusCode::BAD_REQUEST,
                    "This address can’t be read",
                    advice,
                )
            }
        };
        let root = shell::shell(&scene, address, &content);
        let as_of = content
            .detail()
            .and_then(|detail| detail.as_of)
            .or(scene.snapshot.source.as_of);
        let run = content
            .detail()
            .map(|detail| address::run(&detail.run.summary.id));
        let frame = scene.fragments.finish(root);
        let version = digest((frame.digests(), as_of));
        let title = format!("{} · orca-viz", content.title);
        Page {
            frame,
            status: content.status,
            medium: self.medium,
            version,
            state: State {
                title,
                version: format!("{version:x}"),
                run,
                as_of,
            },
            variants: content.run.map(|run| run.variants).unwrap_or_default(),
        }
    }
}
