//! What a search gives back.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use super::request::Search;
use crate::data::order::Order;
use crate::data::{AttemptId, RunId, SessionId, TaskId, Timestamp, TurnId};
use crate::system::text::count_as;

/// What a search found.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SearchResults {
    /// In the order of [`SearchField`], and the newest first within each. If the text looks like
    /// an id, the ids come first.
    pub hits: Vec<SearchHit>,
    /// How many there are, counting those past the limit.
    pub total: usize,
    /// The machines that did not answer, and so may have more.
    #[serde(default)]
    pub unsearched: Vec<String>,
}

/// One place where the text occurs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SearchHit {
    /// The run that it is in, unless it is in an agent's words.
    pub run_id: Option<RunId>,
    /// That agent.
    pub session_id: Option<SessionId>,
    /// The machine that keeps that run. The default local database has none.
    pub machine: Option<String>,
    /// That run's label.
    pub run_label: Option<String>,
    /// What sort of text it is in.
    pub field: SearchField,
    /// The task that the text belongs to or names.
    pub task_id: Option<TaskId>,
    /// The attempt whose id, terminal or failure holds the text.
    pub attempt_id: Option<AttemptId>,
    /// The task's title, the message's subject, or the run's label.
    pub title: String,
    /// The turn of the conversation that shows the text.
    pub turn_id: Option<TurnId>,
    /// When the text was written.
    pub at: Option<Timestamp>,
    /// A little of what comes before the first match, as one line.
    pub before: String,
    /// The match as a screen shows it: with its own case and accents, and without Markdown's
    /// marks. Each run of white space is one space.
    pub matched: String,
    /// A little of what comes after it.
    pub after: String,
}

/// What sort of text a [`SearchHit`] is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum SearchField {
    /// A Run's objective.
    Objective,
    /// A task's title.
    Title,
    /// An agent's title, last prompt or last message.
    Agent,
    /// A task's spec.
    Spec,
    /// A task's result.
    Result,
    /// A gate's question, options or answer.
    Gate,
    /// A message's subject, body, options or files, or why Orca rejected it. The text of a
    /// heartbeat is not searched.
    Message,
    /// Why an attempt failed.
    Failure,
    /// The id of a run, task, attempt, gate or message, or the handle of an attempt's terminal.
    Id,
}

impl Search {
    /// The hits in fields of lower rank are listed first.
    pub(super) fn rank(&self, field: SearchField) -> (bool, SearchField) {
        (field != SearchField::Id || !self.looks_like_id(), field)
    }
}

impl SearchField {
    /// The word that every screen uses for the field.
    pub fn label(self) -> &'static str {
        match self {
            Self::Objective => "objective",
            Self::Title => "title",
            Self::Agent => "agent",
            Self::Spec => "spec",
            Self::Result => "result",
            Self::Gate => "gate",
            Self::Message => "message",
            Self::Failure => "failure",
            Self::Id => "id",
        }
    }
}

impl SearchResults {
    /// How many matches there are, and how many of them are listed: `The first 20 of 31 matches`.
    pub fn count_label(&self) -> String {
        let all = count_as(self.total, "match", "matches");
        match self.hits.len() {
            listed if listed < self.total => format!("The first {listed} of {all}"),
            _ => all,
        }
    }

    /// Says which machines were not searched, if any.
    pub fn warning(&self) -> Option<String> {
        let machines = self.unsearched.join(", ");
        (!machines.is_empty())
            .then(|| format!("No answer came from {machines}, so there may be more."))
    }
    /// Joins the results of one search over several sources, in the usual order and to its limit.
    pub(crate) fn merged(parts: impl IntoIterator<Item = Self>, search: &Search) -> Self {
        let mut all = Self::default();
        for part in parts {
            all.total = all.total.saturating_add(part.total);
            all.unsearched.extend(part.unsearched);
            all.hits.extend(part.hits);
        }
        all.hits
            .order_by(|hit| (search.rank(hit.field), Reverse(hit.at)));
        all.hits.truncate(search.limit.unwrap_or(usize::MAX));
        all
    }
}
