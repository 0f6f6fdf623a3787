//! A whole page: the content that its address asks for, inside the shell.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::mem;
use std::sync::Arc;

use axum::http::StatusCode;
use maud::Markup;
use orca_model::Timestamp;
use serde::Serialize;

use super::content::Content;
use super::context::Context;
use super::renderer::{Delivery, PageMemory, Renderer, narrow};
use super::{help, now, run, runs, search, shell, tasks, time};
use crate::address::{self, Address, NowQuery, Route, RunQuery};
use crate::cache::digest;
use crate::fragment::{Fragments, Frame, Slot};
use crate::view::{changes, session, usage};

/// A page at one moment.
pub(crate) struct Page {
    pub(crate) frame: Frame,
    /// The list of keys.
    pub(crate) help: Markup,
    pub(crate) status: StatusCode,
    pub(crate) delivery: Delivery,
    /// Differs whenever anything on the page does.
    pub(crate) version: u64,
    pub(crate) state: ScriptState,
    /// For an archived run, everything else that its stage and dock can show.
    pub(crate) variants: BTreeMap<String, Slot>,
}

/// What the script is told about a page, besides its fragments.
#[derive(Serialize)]
pub(crate) struct ScriptState {
    pub(crate) title: String,
    version: String,
    /// The link to a page that was asked for as `/`, as `latest` or by a prefix, any of which could
    /// come to mean another.
    lasting: Option<String>,
    /// The fixed time that ages are judged from.
    as_of: Option<Timestamp>,
}

fn home(context: &Context<'_>) -> Route {
    if context.renderer.delivery != Delivery::Live {
        return Route::Run(RunQuery::default());
    }
    match context.snapshot.run_in_progress() {
        Some(run) => Route::Run(RunQuery {
            run: Some(run.id.to_string()),
            ..RunQuery::default()
        }),
        None => Route::Now(NowQuery::default()),
    }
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
        let scope = address.scope.within(&self.scope);
        let context = Context {
            renderer: self,
            snapshot: narrow(Arc::clone(&whole), &scope),
            whole,
            asked: &address.scope,
            scope,
            fragments: Fragments::new(earlier),
            open_run: OnceCell::new(),
            agent: RefCell::new(mem::take(&mut memory.agent)),
        };
        let route = match &address.route {
            Route::Home => home(&context),
            route => route.clone(),
        };
        let content = match &route {
            Route::Run(query) => run::page(&context, query, memory),
            Route::Runs(query) => runs::page(&context, query, memory),
            Route::Now(query) => Ok(now::page(&context, query, memory)),
            Route::Session(query) => session::page(&context, query),
            Route::Usage(query) => usage::page(&context, query, memory),
            Route::Changes(query) => changes::page(&context, query, memory),
            Route::Tasks(query) => tasks::page(&context, query, memory),
            Route::Search(query) => search::page(&context, query, memory),
            Route::Home | Route::Unknown => Ok(Content::not_found(&context)),
            Route::Invalid(reason) => Ok(Content::invalid(&context, reason)),
        };
        let content = content.unwrap_or_else(|error| Content::failure(&context, &error));
        let root = shell::shell(&context, &route, &content);
        memory.agent = context.agent.take();
        let as_of = time::fixed_now(&context.whole);
        let lasting = match &content.detail {
            Some(detail) => Some(address::run(&detail.run.summary.id)),
            None => matches!(route, Route::Now(_)).then(|| "/now".to_owned()),
        };
        let frame = context.fragments.finish(root);
        let version = digest((frame.digests(), as_of));
        let title = format!("{} · orca-viz", content.title);
        Page {
            frame,
            help: help::help(self),
            status: content.status,
            delivery: self.delivery,
            version,
            state: ScriptState {
                title,
                version: format!("{version:x}"),
                lasting,
                as_of,
            },
            variants: content.variants,
        }
    }
}
