//! A run's entries, and their grouping by host and worktree.

use std::collections::BTreeMap;

use super::entry::{Entry, EntryState};
use crate::data::{Host, RunId};
use crate::system::text::excerpt;

/// The evidence for every task of one run.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Review {
    /// The run.
    pub run_id: RunId,
    /// Its label, as one printable line.
    pub run_label: String,
    /// One for each task, in the order of [`places`](Self::places) and then of creation.
    pub entries: Vec<Entry>,
    /// A printable sentence on what the entries lack because the ledger or the run could not be
    /// read. It must be shown with them.
    pub problem: Option<String>,
}

/// One worktree on one host, with the tasks that were done there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Place<'a> {
    /// The host, if it was recorded.
    pub host: Option<&'a Host>,
    /// The path on that host, if it was recorded.
    pub worktree: Option<&'a str>,
    /// The branch that Git shows there, or showed last.
    pub branch: Option<&'a str>,
    /// Its tasks.
    pub entries: &'a [Entry],
}

impl Place<'_> {
    /// The host as a printable heading.
    pub fn host_label(&self) -> String {
        self.host.map_or("unknown host".to_owned(), |host| {
            excerpt(&host.to_string(), 200)
        })
    }

    /// The worktree as a printable heading.
    pub fn worktree_label(&self) -> String {
        excerpt(self.worktree.unwrap_or("no recorded worktree"), 1000)
    }
}

impl Entry {
    /// Its place, with no other task.
    pub fn place(&self) -> Place<'_> {
        Place {
            host: self.host.as_ref(),
            worktree: self.worktree.as_deref(),
            branch: self.branch.as_deref(),
            entries: std::slice::from_ref(self),
        }
    }
}

impl Review {
    pub(super) fn new(run_id: &RunId, label: &str, mut entries: Vec<Entry>) -> Self {
        entries.sort_by(|a, b| place_order(a).cmp(&place_order(b)));
        Self {
            run_id: run_id.clone(),
            run_label: excerpt(label, 200),
            entries,
            problem: None,
        }
    }

    /// The entries by place: this machine first, then other hosts, then what was not recorded.
    pub fn places(&self) -> Vec<Place<'_>> {
        let groups = self
            .entries
            .chunk_by(|a, b| place_order(a) == place_order(b));
        let places = groups.filter_map(|entries| {
            let mut newest_first = entries.iter().rev();
            Some(Place {
                branch: newest_first.find_map(|entry| entry.branch.as_deref()),
                entries,
                ..entries.first()?.place()
            })
        });
        places.collect()
    }

    /// How many entries are in each state, the most pressing first: `2 awaiting review · 1 working`.
    pub fn summary(&self) -> String {
        let mut counts = BTreeMap::<EntryState, usize>::new();
        for entry in &self.entries {
            *counts.entry(entry.state).or_default() += 1;
        }
        let counts = counts.iter();
        let parts = Vec::from_iter(counts.map(|(state, n)| format!("{n} {}", state.label())));
        if parts.is_empty() {
            return "no tasks".to_owned();
        }
        parts.join(" · ")
    }
}

fn place_order(entry: &Entry) -> impl Ord {
    let (host, worktree) = (entry.host.as_ref(), entry.worktree.as_deref());
    (host.is_none(), host, worktree.is_none(), worktree)
}
