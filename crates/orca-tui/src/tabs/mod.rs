//! What the detail pane can show of the selected row.

mod agent_rows;
mod agents;
mod attempts;
pub(crate) mod command;
mod context;
mod conversation;
mod findings;
mod graph;
pub(crate) mod help;
mod now;
pub(crate) mod phrases;
mod review;
mod run;
mod search;
mod source;
mod steps;
mod table;
mod task;
mod timeline;

use orca_model::{RunDetail, present};

use self::context::when_read;
pub(crate) use self::context::{Context, TabState};
use crate::document::Document;
use crate::selection::{Selection, Tab};

pub(crate) fn document<'a>(
    mut cx: Context<'a>,
    selection: Selection<'a>,
    tab: Tab,
    width: usize,
) -> Document<'a> {
    let mut document = Document::new(width);
    let doc = &mut document;
    let Some(run) = selection.run() else {
        match tab {
            Tab::Tasks => table::write(doc, cx),
            Tab::Search => search::write(doc, cx),
            Tab::Source => source::write(doc, cx),
            _ => now::write(doc, cx),
        }
        return document;
    };

    cx = cx.on(run.summary.machine.as_deref());
    let read = cx.data.detail.get(&run.summary.id);
    let detail: Option<&RunDetail> = read.and_then(|read| read.as_deref().ok());
    if let Some(detail) = detail {
        cx.clock.now = present::run_now(&cx.data.snapshot, detail);
    }
    match (tab, selection.task(), detail) {
        (Tab::Overview, None, _) => run::write(doc, cx, run, detail),
        (Tab::Overview, Some(task), _) => task::overview(doc, cx, run, task, detail),
        (Tab::Attempts, Some(task), _) => attempts::write(doc, cx, run, task),
        (Tab::Graph, Some(task), _) => graph::write(doc, cx, run, task),
        (Tab::Review, task, _) => review::write(doc, cx, run, task),
        (Tab::Steps, ..) => steps::write(doc, cx, selection.agent()),
        (Tab::Archive, ..) => source::archive(doc, cx, run),
        (Tab::Spec, Some(task), Some(detail)) => task::spec(doc, task, detail),
        (Tab::Result, Some(task), Some(detail)) => task::result(doc, cx, task, detail),
        (Tab::Conversation, task, Some(detail)) => conversation::write(doc, cx, detail, task),
        (Tab::Timeline, task, Some(detail)) => timeline::write(doc, cx, detail, task),
        (Tab::Agents, _, Some(detail)) => agents::write(doc, cx, detail),
        _ => drop(when_read(doc, read)),
    }
    document
}
