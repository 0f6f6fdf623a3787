//! What a person did. These types are stored, so a change to them needs a new format version.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::git::DiffReference;
use crate::data::{AttemptId, Timestamp};

/// One thing that a person recorded about a task.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Event {
    /// When.
    pub at: Timestamp,
    /// Who, by the name they gave.
    pub actor: String,
    /// The task's latest attempt at the time.
    pub attempt_id: Option<AttemptId>,
    /// What.
    pub action: Action,
}

/// What an [`Event`] records. It displays as what its actor did: `put it on hold`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
pub enum Action {
    /// An acceptance criterion was added. Criteria are numbered from 1 in this order.
    AddCriterion {
        /// What must be true.
        text: String,
    },
    /// A criterion was made unmet again.
    ResetCriterion {
        /// Its number.
        number: usize,
    },
    /// A command was run in the worktree.
    Check(Check),
    /// A person vouched for criteria, or for work that no check can reach.
    Attest(Attestation),
    /// A remark.
    Note {
        /// The remark.
        text: String,
    },
    /// A person said where on this machine the work is, because Orca did not record it.
    Locate {
        /// The worktree.
        path: String,
    },
    /// The review was paused.
    Hold {
        /// Why.
        reason: Option<String>,
    },
    /// The review was taken up again.
    Resume {
        /// Why.
        reason: Option<String>,
    },
    /// The work was given up.
    Drop {
        /// Why.
        reason: Option<String>,
    },
    /// An acceptance or a drop was taken back.
    Reopen {
        /// Why.
        reason: Option<String>,
    },
    /// The work was accepted, on the latest check or attestation before this event.
    Accept {
        /// A remark.
        note: Option<String>,
    },
}

/// A command that was run in a worktree. Its output is not kept.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Check {
    /// The program and its arguments.
    pub command: Vec<String>,
    /// How it exited. A command that a signal killed has no code.
    pub exit_code: Option<i32>,
    /// The criteria that it decides.
    pub criteria: Vec<usize>,
    /// The tree as it was when the command started.
    pub diff: DiffReference,
}

impl Check {
    /// Whether it exited with 0.
    pub fn passed(&self) -> bool {
        self.exit_code == Some(0)
    }

    /// The command as one line to read. It is not quoted for any shell.
    pub fn command_line(&self) -> String {
        let word = |word: &String| {
            if word.is_empty() || word.contains(char::is_whitespace) {
                format!("\"{word}\"")
            } else {
                word.clone()
            }
        };
        self.command.iter().map(word).collect::<Vec<_>>().join(" ")
    }

    pub(super) fn outcome(&self) -> String {
        match self.exit_code {
            Some(0) => "passed".to_owned(),
            Some(code) => format!("failed with exit code {code}"),
            None => "was killed by a signal".to_owned(),
        }
    }
}

/// A person's word.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Attestation {
    /// What they saw.
    pub text: Option<String>,
    /// The criteria that they found met.
    pub criteria: Vec<usize>,
    /// What they reviewed, as they typed it: a commit, a range or a link. With this, the
    /// attestation takes the place of a check.
    pub diff: Option<String>,
}

impl Attestation {
    /// An attestation of these criteria and, if `diff` is given, of that work as a whole.
    pub fn new(text: Option<String>, criteria: Vec<usize>, diff: Option<String>) -> Self {
        Self {
            text,
            criteria,
            diff,
        }
    }
}

impl Action {
    /// Fits between "cannot" and a task's id.
    pub(super) fn verb(&self) -> &'static str {
        match self {
            Self::AddCriterion { .. } => "add a criterion to",
            Self::ResetCriterion { .. } => "reset a criterion of",
            Self::Check(_) => "check",
            Self::Attest(_) => "attest",
            Self::Note { .. } => "add a note to",
            Self::Locate { .. } => "locate",
            Self::Hold { .. } => "hold",
            Self::Resume { .. } => "resume",
            Self::Drop { .. } => "drop",
            Self::Reopen { .. } => "reopen",
            Self::Accept { .. } => "accept",
        }
    }

    /// Every piece of prose that a person typed.
    pub(super) fn texts_mut(&mut self) -> Vec<&mut String> {
        match self {
            Self::AddCriterion { text } | Self::Note { text } => vec![text],
            Self::Attest(Attestation { text, diff, .. }) => text.iter_mut().chain(diff).collect(),
            Self::Hold { reason }
            | Self::Resume { reason }
            | Self::Drop { reason }
            | Self::Reopen { reason }
            | Self::Accept { note: reason } => reason.iter_mut().collect(),
            Self::ResetCriterion { .. } | Self::Check(_) | Self::Locate { .. } => Vec::new(),
        }
    }
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (deed, words) = match self {
            Self::AddCriterion { text } => ("added a criterion".to_owned(), Some(text)),
            Self::ResetCriterion { number } => (format!("reset criterion {number}"), None),
            Self::Check(check) => {
                let (line, outcome) = (check.command_line(), check.outcome());
                let purpose = name_criteria(&check.criteria).map(|named| format!(" for {named}"));
                let (purpose, diff) = (purpose.unwrap_or_default(), &check.diff);
                return write!(f, "ran `{line}`{purpose}, which {outcome} on {diff}");
            }
            Self::Attest(Attestation {
                text,
                criteria,
                diff,
            }) => {
                let work = diff
                    .iter()
                    .map(|diff| format!("{diff} in place of a check"));
                let objects: Vec<_> = work.chain(name_criteria(criteria)).collect();
                (
                    format!("attested {}", objects.join(", and ")),
                    text.as_ref(),
                )
            }
            Self::Note { text } => ("noted".to_owned(), Some(text)),
            Self::Locate { path } => (format!("located the work in {path}"), None),
            Self::Hold { reason } => ("put it on hold".to_owned(), reason.as_ref()),
            Self::Resume { reason } => ("resumed it".to_owned(), reason.as_ref()),
            Self::Drop { reason } => ("dropped it".to_owned(), reason.as_ref()),
            Self::Reopen { reason } => ("reopened it".to_owned(), reason.as_ref()),
            Self::Accept { note } => ("accepted it".to_owned(), note.as_ref()),
        };
        f.write_str(&deed)?;
        words.map_or(Ok(()), |words| write!(f, ": {words}"))
    }
}

fn name_criteria(numbers: &[usize]) -> Option<String> {
    let noun = match numbers {
        [] => return None,
        [_] => "criterion",
        _ => "criteria",
    };
    let numbers: Vec<_> = numbers.iter().map(usize::to_string).collect();
    Some(format!("{noun} {}", numbers.join(", ")))
}
