//! The pane beside the stage: a conversation, or the inspector of a task.

use maud::html;

use super::context::RunContext;
use super::conversation::{self, Selection, Window};
use super::inspector;
use crate::fragment::Slot;
use crate::view::icon::Icon;
use crate::view::{parts, time};

pub(super) fn dock(page: &RunContext<'_>, window: &Window<'_>) -> Slot {
    let selection = window.selection;
    let follows = !matches!(selection, Selection::Task(_));
    let name = ("dock", &page.run.summary.id, selection, window.first);
    page.fragment(name, |id| {
        let (head, body) = match selection {
            Selection::Task(task) => (
                inspector::head(page, task),
                inspector::body(page, task, window),
            ),
            Selection::Agent(agent) => (
                conversation::agent_head(page, agent),
                conversation::threads(page, window),
            ),
            Selection::Run => (
                conversation::run_head(page),
                conversation::threads(page, window),
            ),
        };
        html! {
            .dock id=(id) data-clock=[time::clock_of_run(page, page.detail)] {
                (head)
                .scroller.follows[follows].inspector[!follows] tabindex="0"
                    data-subject=(selection.name(None)) data-from=(window.first) { (body) }
                @if follows {
                    (parts::tool("newest", Icon::DOWN, "Go to the newest turn", Some("G")))
                }
            }
        }
    })
}
