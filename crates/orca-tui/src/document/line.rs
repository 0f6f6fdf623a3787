//! A line of a document, and where its links lead.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use orca_model::present::{Link, RowId};
use orca_model::{AgentName, AttemptId, Command, Finding, RunId, TaskId, TurnId, printable};
use ratatui_core::text::Span;

use crate::data::UsageChoice;
use crate::selection::Tab;
use crate::text::{self, Spans};

/// Names a passage within its document.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct PassageKey(u64);

impl PassageKey {
    pub(crate) fn of(name: impl Hash) -> Self {
        let mut hasher = DefaultHasher::new();
        name.hash(&mut hasher);
        Self(hasher.finish())
    }
}

#[derive(Clone, Default)]
pub(crate) struct Line {
    pub(crate) spans: Spans,
    /// The columns that can be chosen or clicked.
    pub(crate) links: Vec<(Range<usize>, Target)>,
}

impl Line {
    /// Adds a piece to its end, which may lead somewhere.
    pub(crate) fn push(&mut self, piece: Span<'static>, target: Option<Target>) {
        if let Some(target) = target {
            let start = text::width(&self.spans);
            let end = start + text::text_width(&piece.content);
            self.links.push((start..end, target));
        }
        self.spans.push(piece);
    }

    /// The columns in which it shows this text.
    pub(super) fn find(&self, wanted: &str) -> Option<Range<usize>> {
        let shown = String::from_iter(self.spans.iter().map(|span| &*span.content));
        // Spaces in inline code do not break.
        let shown = shown.replace('\u{a0}', " ");
        let start = text::text_width(&shown[..shown.find(wanted)?]);
        Some(start..start + text::text_width(wanted))
    }
}

/// What opening a link does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Target {
    Go(Location),
    Copy(String),
    /// Copies it, after asking for whatever it lacks or for confirmation.
    Command(Box<Command>),
    PickAgent(RunId, AgentName),
    /// Unfolds or folds the passage with this key.
    Fold(PassageKey),
    /// Opens or closes an attempt's saved output.
    Output(AttemptId),
    /// Opens an agent's screen.
    Agent(Link),
    /// Shows who edited one file, or every file.
    File(Option<String>),
    Usage(UsageChoice),
    /// Asks for how long, and snoozes the finding with this id.
    Snooze {
        id: String,
        summary: String,
    },
    Wake(String),
}

/// Somewhere to be: a row, one of its tabs and perhaps a turn in that.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Location {
    pub(crate) row: RowId,
    pub(crate) tab: Tab,
    pub(crate) turn: Option<TurnId>,
    /// The text to scroll to and mark, in that turn or else at the start of the tab.
    pub(crate) phrase: Option<String>,
    /// The row's run, unless it is on the machine of the selected row. A copied database has the
    /// same tasks on two machines.
    pub(crate) run: Option<RunId>,
}

impl Location {
    pub(crate) fn new(row: RowId, tab: Tab) -> Self {
        Self {
            row,
            tab,
            turn: None,
            phrase: None,
            run: None,
        }
    }
}

impl Target {
    /// What is copied is exactly what is shown.
    pub(crate) fn copy(line: &str) -> Self {
        Self::Copy(printable(line).into_owned())
    }

    pub(crate) fn task(run: &RunId, id: &TaskId) -> Self {
        Self::Go(Location {
            run: Some(run.clone()),
            ..Location::new(RowId::Task(id.clone()), Tab::Overview)
        })
    }

    /// A web address leads nowhere in a terminal.
    pub(crate) fn of(link: &Link) -> Option<Self> {
        Some(match link {
            Link::Run(run) => Self::run(run),
            Link::Task(run, task) => Self::task(run, task),
            Link::Agent(run, name) => Self::PickAgent(run.clone(), name.clone()),
            Link::Session(_) => Self::Agent(link.clone()),
            Link::File(path) => Self::File(Some(path.clone())),
            Link::Url(_) => return None,
        })
    }

    pub(crate) fn in_tab(self, tab: Tab) -> Self {
        match self {
            Self::Go(location) => Self::Go(Location { tab, ..location }),
            other => other,
        }
    }

    /// Snoozes a finding, or wakes it if it is snoozed.
    pub(crate) fn snooze(finding: &Finding) -> Self {
        let (id, summary) = (finding.id.clone(), finding.summary.clone());
        if finding.snoozed {
            Self::Wake(id)
        } else {
            Self::Snooze { id, summary }
        }
    }

    pub(crate) fn run(id: &RunId) -> Self {
        Self::row(RowId::Run(id.clone()), Tab::Overview)
    }

    pub(crate) fn row(row: RowId, tab: Tab) -> Self {
        Self::Go(Location::new(row, tab))
    }
}
