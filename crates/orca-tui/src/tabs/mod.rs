//! What the detail pane can show of the selected row.

mod agents;
mod attempts;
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
mod table;
mod task;
mod timeline;

use std::collections::HashSet;
use std::sync::Arc;

use orca_model::{AttemptId, Error, Run, RunDetail, Task, TaskSort};

use crate::app::Narrowing;
use crate::clock::Clock;
use crate::data::Data;
use crate::document::{Document, Key};
use crate::theme::BAD;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Tab {
    #[default]
    Overview,
    Conversation,
    Spec,
    Result,
    Attempts,
    Graph,
    Agents,
    Timeline,
    Review,
    Archive,
    Tasks,
    Search,
    Source,
}

impl Tab {
    pub(crate) fn label(self) -> &'static str {
        match self {
            Self::Overview => "overview",
            Self::Conversation => "conversation",
            Self::Spec => "spec",
            Self::Result => "result",
            Self::Attempts => "attempts",
            Self::Graph => "graph",
            Self::Agents => "agents",
            Self::Timeline => "timeline",
            Self::Review => "review",
            Self::Archive => "archive",
            Self::Tasks => "tasks",
            Self::Search => "search",
            Self::Source => "source",
        }
    }
}

/// What the detail pane is about.
#[derive(Clone, Copy)]
pub(crate) enum Subject<'a> {
    Everything,
    Run(&'a Arc<Run>),
    Task(&'a Arc<Run>, &'a Task),
}

impl<'a> Subject<'a> {
    pub(crate) fn tabs(self) -> &'static [Tab] {
        use Tab::*;
        match self {
            Self::Everything => &[Overview, Tasks, Search, Source],
            Self::Run(_) => &[Overview, Conversation, Agents, Timeline, Review, Archive],
            Self::Task(..) => &[
                Overview,
                Conversation,
                Spec,
                Result,
                Attempts,
                Graph,
                Timeline,
                Review,
            ],
        }
    }

    pub(crate) fn title(self) -> &'a str {
        match self {
            Self::Everything => "Now",
            Self::Run(run) => &run.summary.label,
            Self::Task(_, task) => &task.title,
        }
    }

    pub(crate) fn run(self) -> Option<&'a Arc<Run>> {
        match self {
            Self::Everything => None,
            Self::Run(run) | Self::Task(run, _) => Some(run),
        }
    }

    pub(crate) fn task(self) -> Option<&'a Task> {
        match self {
            Self::Task(_, task) => Some(task),
            _ => None,
        }
    }
}

/// What the person has chosen inside the tabs.
#[derive(Default)]
pub(crate) struct Choices {
    /// The blocks that are unfolded.
    pub(crate) unfolded: HashSet<Key>,
    /// The attempt whose saved output is open.
    pub(crate) output: Option<AttemptId>,
    pub(crate) search: Option<String>,
    pub(crate) sort: TaskSort,
    pub(crate) reverse: bool,
}

/// Everything that a tab is written from.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub(crate) data: &'a Data,
    pub(crate) narrowing: &'a Narrowing,
    pub(crate) choices: &'a Choices,
    pub(crate) clock: Clock,
}

pub(crate) fn document<'a>(
    mut cx: Context<'a>,
    subject: Subject<'a>,
    tab: Tab,
    width: usize,
) -> Document<'a> {
    let mut document = Document::new(width);
    let doc = &mut document;
    let Some(run) = subject.run() else {
        match tab {
            Tab::Tasks => table::write(doc, cx),
            Tab::Search => search::write(doc, cx),
            Tab::Source => source::write(doc, cx),
            _ => now::write(doc, cx),
        }
        return document;
    };

    let read = cx.data.detail.get(&run.summary.id);
    let detail: Option<&RunDetail> = read.and_then(|read| read.as_deref().ok());
    cx.clock.now = detail.and_then(|it| it.as_of).unwrap_or(cx.clock.now);
    match (tab, subject.task(), detail) {
        (Tab::Overview, None, _) => run::write(doc, cx, run, detail),
        (Tab::Overview, Some(task), _) => task::overview(doc, cx, run, task, detail),
        (Tab::Attempts, Some(task), _) => attempts::write(doc, cx, run, task),
        (Tab::Graph, Some(task), _) => graph::write(doc, cx, run, task),
        (Tab::Review, task, _) => review::write(doc, cx, run, task),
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

/// Gives what has been read, or else says that it is being read or why it could not be.
fn when_read<'a, T>(doc: &mut Document<'a>, read: Option<&'a Result<T, Error>>) -> Option<&'a T> {
    match read {
        Some(Ok(value)) => return Some(value),
        Some(Err(error)) => doc.add("error", |page| page.text(&error.to_string(), BAD)),
        None => doc.note("Reading…"),
    }
    None
}
