//! What the detail pane can show of the selected row.

mod agents;
mod attempts;
mod blocks;

mod context;
mod conversation;
mod findings;
mod graph;
pub(crate) mod help;
pub(crate) mod phrases;
mod projects;
mod review;
mod screens;
mod search;
mod source;
mod table;

use orca_model::RunDetail;
use orca_model::present::{self, TaskScreen};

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
            Tab::Usage => screens::usage(doc, cx),
            Tab::Changes => screens::changes(doc, cx, None),
            Tab::Agent => screens::agent(doc, cx),
            _ => screens::now(doc, cx),
        }
        return document;
    };

    cx = cx.on(run.summary.machine.as_deref());
    let read = cx.data.detail.get(&run.summary.id);
    let detail: Option<&RunDetail> = read.and_then(|read| read.as_deref().ok());
    if let Some(detail) = detail {
        cx.clock.now = present::run_now(&cx.data.snapshot, detail);
    }
    let (snapshot, task) = (&cx.data.snapshot, selection.task());
    let screen = task.map(|task| TaskScreen::new(snapshot, run, task, cx.clock.now));
    match (tab, screen, detail) {
        (Tab::Overview, None, _) => screens::run(doc, cx, run, detail),
        (Tab::Overview, Some(screen), _) => screens::task(doc, cx, screen, detail),
        (Tab::Attempts, Some(screen), _) => attempts::write(doc, cx, screen),
        (Tab::Graph, Some(screen), _) => graph::write(doc, cx, screen),
        (Tab::Review, ..) => review::write(doc, cx, run, task),
        (Tab::Steps, ..) => screens::steps(doc, cx, selection.agent()),
        (Tab::Changes, ..) => screens::changes(doc, cx, Some(run)),
        (Tab::Archive, ..) => source::archive(doc, cx, run),
        (Tab::Spec, Some(screen), Some(detail)) => screens::spec(doc, screen.task, detail),
        (Tab::Result, Some(screen), Some(detail)) => screens::result(doc, cx, screen, detail),
        (Tab::Conversation, _, Some(detail)) => conversation::write(doc, cx, detail, task),
        (Tab::Timeline, _, Some(detail)) => screens::timeline(doc, cx, detail, task),
        (Tab::Agents, _, Some(detail)) => agents::write(doc, cx, detail),
        _ => drop(when_read(doc, read)),
    }
    document
}
