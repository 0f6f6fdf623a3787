//! A whole page: the content that its address asks for, inside the shell.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::http::StatusCode;
use maud::{Markup, html};
use orca_model::Timestamp;
use serde::Serialize;

use super::content::Content;
use super::context::Context;
use super::renderer::{Delivery, PageMemory, Renderer, narrow};
use super::{help, now, parts, run, runs, search, shell, tasks, time};
use crate::address::{self, Address, Route};
use crate::cache::digest;
use crate::fragment::{Fragments, Frame, Slot};

/// A page at one moment.
pub(crate) struct Page {
    pub(crate) frame: Frame,
    /// The list of keys.
    pub(crate) help: Markup,
    pub(crate) status: StatusCode,
    pub(crate) delivery: Delivery,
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

impl Renderer {
    /// Renders the latest state. This may read the file, so it blocks. `earlier` is the
    /// previous rendering with the same `memory`.
    pub(crate) fn render(
        &self,
        address: &Address,
        memory: &mut PageMemory,
        earlier: Option<&Frame>,
    ) -> Page {
        let whole = self.source.snapshot();
        let served = narrow(Arc::clone(&whole), &self.scope, &[]);
        let context = Context {
            renderer: self,
            snapshot: narrow(served, &address.scope.scope(), &[]),
            whole,
            scope: &address.scope,
            fragments: Fragments::new(earlier),
        };
        let home = html! { p { a href="/" { "Go to the latest run" } } };
        let content = match &address.route {
            Route::Run(query) => run::page(&context, query, memory),
            Route::Runs(query) => runs::page(&context, query, memory),
            Route::Now(query) => now::page(&context, query, memory),
            Route::Tasks(query) => tasks::page(&context, query, memory),
            Route::Search(query) => search::page(&context, query, memory),
            Route::Unknown => {
                Content::message(&context, StatusCode::NOT_FOUND, "No such page", home)
            }
            Route::Invalid(reason) => {
                let advice = html! { p { (parts::sentence(reason)) } (home) };
                Content::message(
                    &context,
                    StatusCode::BAD_REQUEST,
                    "This address can’t be read",
                    advice,
                )
            }
        };
        let root = shell::shell(&context, &address.route, &content);
        let as_of = time::fixed_now(&context.whole);
        let run = content
            .detail()
            .map(|detail| address::run(&detail.run.summary.id));
        let frame = context.fragments.finish(root);
        let version = digest((frame.digests(), as_of));
        let title = format!("{} · orca-viz", content.title);
        Page {
            frame,
            help: help::help(self),
            status: content.status,
            delivery: self.delivery,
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
