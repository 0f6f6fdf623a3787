//! What the detail pane is about, and the tabs that it has for that.

use std::sync::Arc;

use orca_model::{AgentKey, Run, Task};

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
    Steps,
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
            Self::Steps => "steps",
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
            Self::Run(_) => &[
                Overview,
                Conversation,
                Agents,
                Timeline,
                Review,
                Archive,
                Steps,
            ],
            Self::Task(..) => &[
                Overview,
                Conversation,
                Spec,
                Result,
                Attempts,
                Graph,
                Timeline,
                Review,
                Steps,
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

    /// The task's latest worker or the run's coordinator, if its own files were found.
    pub(crate) fn agent(self) -> Option<AgentKey> {
        match self {
            Self::Everything => None,
            Self::Run(run) => (run.coordinator_agent.as_ref())
                .filter(|it| it.usage.is_some())
                .map(|_| AgentKey::Coordinator(run.summary.id.clone())),
            Self::Task(_, task) => (task.attempt())
                .filter(|it| it.usage.is_some())
                .map(|it| AgentKey::Attempt(it.id.clone())),
        }
    }

    pub(crate) fn task(self) -> Option<&'a Task> {
        match self {
            Self::Task(_, task) => Some(task),
            _ => None,
        }
    }
}
