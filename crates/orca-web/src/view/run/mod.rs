//! A run's page: its heading and findings, a stage for one of four views, and the dock.

mod agents;
mod context;
mod conversation;
mod critical_path;
mod dock;
mod graph;
mod heading;
mod inspector;
mod lane;
mod node;
mod review;
mod stage;
mod timeline;
mod turn;
mod variants;

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::http::StatusCode;
use maud::html;
use orca_model::present::ThreadIndex;
use orca_model::{Error, NoticeKind, SourceInfo};

use self::context::RunContext;
use self::conversation::{Selection, Window};
use self::heading::heading;
use self::stage::stage;
use crate::address::RunQuery;
use crate::view::content::Content;
use crate::view::context::Context;
use crate::view::renderer::{Delivery, PageMemory};
use crate::view::{findings, parts, time};

pub(super) fn page(
    context: &Context<'_>,
    query: &RunQuery,
    memory: &mut PageMemory,
) -> Result<Content, Error> {
    if query.run.is_none() && context.snapshot.runs.is_empty() {
        return Ok(no_runs(context));
    }
    let detail = context.follow(query.run.as_deref().unwrap_or("latest"), memory)?;
    let summary = &detail.run.summary;
    context.open_run.get_or_init(|| summary.id.clone());
    let page = RunContext::new(context, &detail, memory.version_of(&detail));
    let main = context.fragment("run", |id| {
        html! {
            .run-page id=(id) data-clock=[time::clock_of_run(context, &detail)] {
                (findings::strip(context, &page.findings))
                (heading(&page))
                #stage { (stage(&page, query.view, query.fold, memory)) }
            }
        }
    });

    let selection = match (&query.task, &query.agent) {
        (Some(task), _) => Selection::Task(task),
        (None, Some(agent)) => Selection::Agent(agent),
        (None, None) => Selection::Run,
    };
    let threads = ThreadIndex::new(&detail);
    let from = query.from.or(memory.first_thread);
    let window = Window::new(&threads, selection, from, query.turn.as_ref());
    memory.first_thread = Some(window.first);
    let dock = dock::dock(&page, &window);
    Ok(Content {
        dock: Some(dock),
        detail: Some(Arc::clone(&detail)),
        variants: match context.renderer.delivery {
            Delivery::Live => BTreeMap::new(),
            Delivery::Replay | Delivery::File => variants::all(&page, &threads, &window, memory),
        },
        ..Content::new(&summary.label, main)
    })
}

fn no_runs(context: &Context<'_>) -> Content {
    let mut notices = context.snapshot.notices.iter();
    let has_failed = notices.any(|notice| notice.kind == NoticeKind::ReadFailed);
    let is_unread = |source: &SourceInfo| source.schema_version.is_none();
    let (title, advice) = if context.whole.machines().any(|source| !source.reachable) {
        let advice = html! {
            p { "Runs appear as each machine answers. " a href="/now" { "Now" } " says if one cannot." }
        };
        ("Waiting for a machine", advice)
    } else if has_failed && context.whole.machines().all(is_unread) {
        let advice = html! {
            p { "Start Orca, and this page fills in by itself. To look around meanwhile:" }
            (parts::command("orca-viz --demo --port 0"))
        };
        ("Waiting for Orca", advice)
    } else if has_failed {
        let advice = html! {
            p {
                "Start Orca, or start orca-viz again with " code { "--db PATH" }
                ". This page fills in by itself once the file can be read."
            }
        };
        ("The database can’t be read", advice)
    } else if !context.scope.is_empty() {
        let advice = html! { p { a href="/runs" { "Look among the dormant runs" } } };
        ("No recent runs here", advice)
    } else if !context.snapshot.sessions.is_empty() {
        let advice = html! {
            p { "Your agents work outside any run. " a href="/now" { "See them on Now" } "." }
        };
        ("No runs yet", advice)
    } else {
        let advice = html! {
            p {
                "Ask an agent in Orca to coordinate some work, and its run will appear here."
            }
            p { "To look around meanwhile:" }
            (parts::command("orca-viz --demo --port 0"))
        };
        ("No runs yet", advice)
    };
    Content::message(context, StatusCode::OK, title, advice)
}
