//! One task's evidence, as plain data.

use serde::{Serialize, Serializer};

use super::{AgentReport, Discrepancy, Event, GitState};
use crate::data::{Host, RunId, TaskId, TaskStatus, Timestamp, Tone};
use crate::present::Label;

/// Everything that speaks for or against a task being done.
///
/// [`facts`](Self::facts) and [`missing`](Self::missing) say the same in words. Any other string
/// may hold control characters.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Entry {
    /// The task.
    pub task_id: TaskId,
    /// Its run.
    pub run_id: RunId,
    /// The machine that keeps that run. The default local database has none.
    pub machine: Option<String>,
    /// Its title.
    pub title: String,
    /// Whether Orca still has the task. If not, its side is as of the last ledger command.
    pub in_orca: bool,
    /// The machine of its latest attempt, if that was recorded. JSON has it as text: `ssh:box`.
    #[serde(serialize_with = "host_as_text")]
    pub host: Option<Host>,
    /// The path of its worktree on that machine.
    pub worktree: Option<String>,
    /// The branch that Git shows, or showed last.
    pub branch: Option<String>,
    /// The start of its spec, as one line.
    pub expected_output: String,
    /// Where its review stands.
    pub state: EntryState,
    /// Its status in Orca.
    pub task_status: TaskStatus,
    /// Whether Orca has it as completed, which is only the agent's word.
    pub agent_complete: bool,
    /// What the agent reported.
    pub report: Option<AgentReport>,
    /// The latest time that Orca recorded for its agent.
    pub agent_observed_at: Option<Timestamp>,
    /// What Git shows.
    pub git: GitState,
    /// When this machine was looked at for that.
    pub git_observed_at: Option<Timestamp>,
    /// The files that its agents edited, by their transcripts. There may be more.
    pub files_edited: Vec<String>,
    /// The files that only other tasks of its run edited in the same checkout.
    pub files_edited_by_others: Vec<String>,
    /// What in the transcript does not fit a reported success. It decides nothing.
    pub discrepancies: Vec<Discrepancy>,
    /// Its acceptance criteria.
    pub criteria: Vec<Criterion>,
    /// The latest check, or the attestation in its place.
    pub verification: Option<Verification>,
    /// Whether a person accepted the work as it is now.
    pub human_accepted: bool,
    /// The acceptance, even an outdated one.
    pub acceptance: Option<Acceptance>,
    /// The latest time that the agent or a person was heard from. Reading Git does not count, or
    /// a lost agent would always seem recent.
    pub last_observed_at: Option<Timestamp>,
    /// A printable sentence for each piece of evidence that is still missing.
    pub missing: Vec<String>,
    /// Everything that people recorded, oldest first.
    pub events: Vec<Event>,
}

impl Entry {
    /// Its state in words. An acceptance that rests on a person's word says so.
    pub fn label(&self) -> Label {
        let words = match &self.acceptance {
            Some(how) if self.human_accepted && how.attested => "accepted on an attestation",
            _ => self.state.label(),
        };
        Label::new(words, self.state.tone())
    }

    /// Whether a list of entries shows only its heading, because nothing in it needs a look.
    pub fn is_folded(&self) -> bool {
        match self.state {
            EntryState::Accepted | EntryState::Dropped => true,
            EntryState::Unknown => self.events.is_empty(),
            _ => false,
        }
    }
}

/// Where a task's review stands. The most pressing sorts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum EntryState {
    /// The latest check of the latest attempt failed.
    ChecksFailed,
    /// The agent has finished, and no acceptance covers the work as it is now.
    AwaitingReview,
    /// The agent is silent or out of contact. This is neither success nor failure.
    Disconnected,
    /// A person accepted the work, and there is no way left to tell whether it changed afterwards.
    Unverifiable,
    /// An agent has the task.
    Working,
    /// A person paused the review.
    OnHold,
    /// No agent has started, or the last one left no result.
    Unknown,
    /// A person accepted the work, and it has not changed since.
    Accepted,
    /// A person gave the work up.
    Dropped,
}

impl EntryState {
    /// The words that every screen uses for the state.
    pub fn label(self) -> &'static str {
        match self {
            Self::ChecksFailed => "checks failed",
            Self::AwaitingReview => "awaiting review",
            Self::Disconnected => "disconnected",
            Self::Working => "working",
            Self::OnHold => "on hold",
            Self::Unknown => "unknown",
            Self::Accepted => "accepted",
            Self::Dropped => "dropped",
            Self::Unverifiable => "unverifiable",
        }
    }

    /// How to colour it.
    pub fn tone(self) -> Tone {
        match self {
            Self::ChecksFailed => Tone::Bad,
            Self::AwaitingReview | Self::Disconnected | Self::Unverifiable => Tone::Warning,
            Self::Accepted => Tone::Good,
            Self::Working | Self::OnHold | Self::Unknown | Self::Dropped => Tone::Neutral,
        }
    }
}

/// Something that must be true before a task is accepted.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Criterion {
    /// Its number, from 1.
    pub number: usize,
    /// What must be true.
    pub text: String,
    /// Whether a check or an attestation shows it for the work as it is now.
    pub met: bool,
    /// The latest check or attestation that named it, unless it was reset since.
    pub decided_by: Option<Event>,
}

/// A check, or an attestation in the place of one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Verification {
    /// Whether it is a person's word rather than a command that was run.
    pub attested: bool,
    /// Whether it speaks for the work.
    pub passed: bool,
    /// Whether it is known to be about the work as it is now.
    pub current: bool,
    /// The check or attestation.
    pub event: Event,
}

/// A person's acceptance of a task.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Acceptance {
    /// Who.
    pub actor: String,
    /// When.
    pub at: Timestamp,
    /// Whether it rested on an attestation rather than a check.
    pub attested: bool,
    /// What has changed since, as a clause, if the acceptance no longer covers the work.
    pub outdated: Option<String>,
    /// Why a change would no longer show, as a clause. An outdated acceptance has none.
    pub unverifiable: Option<String>,
}

fn host_as_text<S: Serializer>(host: &Option<Host>, serializer: S) -> Result<S::Ok, S::Error> {
    host.as_ref().map(Host::to_string).serialize(serializer)
}
