//! What the detail pane is about, and the tabs that it has for that.

use std::sync::Arc;

use orca_model::{Run, Task};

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

/// What the selected row stands for.
#[derive(Clone, Copy)]
pub(crate) enum Selection<'a> {
    Everything,
    Run(&'a Arc<Run>),
    Task(&'a Arc<Run>, &'a Task),
}

impl<'a> Selection<'a> {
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
