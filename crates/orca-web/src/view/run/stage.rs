//! The middle of a run's page: the tabs, and the view that is chosen.

use maud::{Markup, html};
use orca_model::{Run, RunKind};

use super::context::RunContext;
use super::{agents, graph, review, timeline};
use crate::address::{self, View};
use crate::fragment::Slot;
use crate::view::parts;
use crate::view::renderer::PageMemory;

pub(super) fn views(page: &RunContext<'_>) -> impl Iterator<Item = View> {
    let review = page.renderer.ledger.as_ref().map(|_| View::Review);
    [View::Graph, View::Timeline, View::Agents]
        .into_iter()
        .chain(review)
}

pub(super) fn stage(
    page: &RunContext<'_>,
    view: View,
    fold: bool,
    memory: &mut PageMemory,
) -> Slot {
    let fold = fold && view == View::Graph;
    let name = ("stage", &page.run.summary.id, view, fold);
    let render = |id| {
        let (tools, body) = match view {
            _ if page.run.tasks.is_empty() && view != View::Review => {
                (html! {}, no_tasks(page.run))
            }
            View::Graph => graph::graph(page, fold),
            View::Timeline => timeline::timeline(page),
            View::Agents => (html! {}, agents::agents(page)),
            View::Review => (html! {}, review::review(page, memory)),
        };
        html! {
            .stage id=(id) {
                .toolbar {
                    nav.tabs aria-label="Views" {
                        @for (key, tab) in (1..).zip(views(page)) {
                            @let name = if tab == View::default() { "" } else { tab.name() };
                            a href=(address::select("view", name)) data-key=(key)
                                aria-current=[(tab == view).then_some("page")] {
                                (parts::sentence(tab.name()))
                            }
                        }
                    }
                    .tools { (tools) }
                }
                (body)
            }
        }
    };
    match view {
        // It also changes with Git and the ledger.
        View::Review => page.fragment(name, render),
        _ => page.fragments.add_or_reuse(
            name,
            (page.version, page.now, graph::is_moving(page)),
            render,
        ),
    }
}

fn no_tasks(run: &Run) -> Markup {
    if run.summary.kind == RunKind::Unplaced {
        return parts::empty(
            "Only mail",
            "These messages belong to no task that Orca still has. Read them in the conversation.",
        );
    }
    parts::empty(
        "No tasks yet",
        "Ask the run’s coordinator to break the work down. Its tasks will appear here.",
    )
}
