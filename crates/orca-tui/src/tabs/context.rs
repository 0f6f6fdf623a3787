//! What every tab is written from.

use std::collections::HashSet;

use orca_model::present::{Link, TaskSort, USAGE_PERIODS};
use orca_model::{AttemptId, Error, UsageBy};

use crate::clock::Clock;
use crate::data::{Data, UsageChoice};
use crate::document::{Document, PassageKey};
use crate::filter::FilterState;
use crate::theme::BAD;

/// What the person has chosen inside the tabs.
#[derive(Default)]
pub(crate) struct TabState {
    /// The passages that are not folded the way they start.
    pub(crate) unfolded: HashSet<PassageKey>,
    /// The attempt whose saved output is open.
    pub(crate) output: Option<AttemptId>,
    /// The agent whose screen was last opened.
    pub(crate) agent: Option<Link>,
    /// The one file whose edits are shown.
    pub(crate) file: Option<String>,
    pub(crate) usage: Option<UsageChoice>,
    pub(crate) search: Option<String>,
    pub(crate) sort: TaskSort,
    pub(crate) reverse: bool,
    /// Whether turns and times name the columns that they come from.
    pub(crate) show_sources: bool,
}

impl TabState {
    pub(crate) fn usage(&self) -> UsageChoice {
        self.usage.unwrap_or((USAGE_PERIODS[0].1, UsageBy::Project))
    }
}

/// Everything that a tab is written from.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub(crate) data: &'a Data,
    pub(crate) filter: &'a FilterState,
    pub(crate) tab_state: &'a TabState,
    pub(crate) clock: Clock,
    /// The machine of what is being written.
    pub(crate) machine: Option<&'a str>,
}

impl<'a> Context<'a> {
    /// For writing what is on one machine. Each has its own clock.
    pub(super) fn on(mut self, machine: Option<&'a str>) -> Self {
        self.clock.now = self.data.snapshot.now_on(machine);
        self.machine = machine;
        self
    }

    /// The name of that machine, unless there is only one.
    pub(super) fn machine_label(self) -> Option<&'a str> {
        self.data.snapshot.machine_label(self.machine)
    }
}

/// Gives what has been read, or else says that it is being read or why it could not be.
pub(super) fn when_read<'a, T>(
    doc: &mut Document<'a>,
    read: Option<&'a Result<T, Error>>,
) -> Option<&'a T> {
    match read {
        Some(Ok(value)) => return Some(value),
        Some(Err(error)) => doc.add("error", |out| out.text(&error.to_string(), BAD)),
        None => doc.note("Reading…"),
    }
    None
}
