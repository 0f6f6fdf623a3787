//! Puts a run's page together from what its address selects.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::http::StatusCode;
use maud::html;
use orca_model::{Error, NoticeKind, RunDetail, ThreadIndex};

use super::context::RunContext;
use super::conversation::{Selection, Window};
use super::dock::dock;
use super::heading::heading;
use super::stage::stage;
use super::variants;
use crate::address::RunQuery;
use crate::view::content::{Content, RunParts};
use crate::view::context::Context;
use crate::view::renderer::{Delivery, PageMemory};
use crate::view::{findings, parts};

pub(in crate::view) fn page(
    context: &Context<'_>,
    query: &RunQuery,
    memory: &mut PageMemory,
) -> Content {
    if query.run.is_none() && context.snapshot.runs.is_empty() {
        return no_runs(context);
    }
    let detail = match open(context, query, memory) {
        Ok(detail) => detail,
        Err(error) => return Content::failure(context, &error),
    };
    let page = RunContext::new(context, &detail, memory.version_of(&detail));
    let main = context.fragment("run", |id| {
        html! {
            .run-page id=(id) {
                (findings::strip(context, &page.needs))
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
    let parts = RunParts {
        detail: Arc::clone(&detail),
        dock: dock(&page, &window),
        variants: match context.renderer.delivery {
            Delivery::Live => BTreeMap::new(),
            Delivery::Replay | Delivery::File => variants::all(&page, &threads, &window, memory),
        },
    };
    Content {
        run: Some(parts),
        ..Content::new(&detail.run.summary.label, main)
    }
}

fn open(
    context: &Context<'_>,
    query: &RunQuery,
    memory: &mut PageMemory,
) -> Result<Arc<RunDetail>, Error> {
    let source = &context.renderer.source;
    let id = &context
        .snapshot
        .find_run(query.run.as_deref().unwrap_or("latest"))?
        .id;
    if memory
        .followed
        .as_ref()
        .is_none_or(|(followed, _)| followed != id)
    {
        memory.followed = Some((id.clone(), source.follow(id)));
    }
    source.run(id)
}

fn no_runs(context: &Context<'_>) -> Content {
    let has = |kind| {
        context
            .snapshot
            .notices
            .iter()
            .any(|notice| notice.kind == kind)
    };
    let (title, advice) = if has(NoticeKind::ReadFailed) {
        let advice = html! {
            p {
                "Start Orca, or start orca-viz again with " code { "--db PATH" }
                ". This page fills in by itself once the file can be read."
            }
        };
        ("The database can’t be read", advice)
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
