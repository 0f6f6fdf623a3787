//! Command lines for a person to paste.

use std::ops::Range;

use serde::Serialize;

use super::Platform;

/// A command line for a person to paste into a plain shell.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Command {
    /// Whether it is for seeing more or for putting something right.
    pub purpose: CommandPurpose,
    /// What running it can cost.
    pub risk: Risk,
    /// One line, quoted for the platform's shell. A `'<placeholder>'` is to be
    /// [filled](Self::fill).
    pub line: String,
    /// The remote machine to run it on, which `note` names too. Otherwise it is for this one.
    pub machine: Option<String>,
    /// What it does.
    pub note: String,
    /// What to know before running it. Every destructive command has one.
    pub warning: Option<String>,
    /// Whether it decides something that is the person's to decide, such as which answer to give.
    pub chooses: bool,
    /// The values that the person has to supply, in the order in which they stand in the line.
    pub placeholders: Vec<Placeholder>,
    /// The platform whose shell it is quoted for.
    #[serde(skip)]
    pub platform: Platform,
}

/// A value that a [`Command`] lacks.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Placeholder {
    /// A word for the value, such as `answer`.
    pub name: &'static str,
    /// The flag that takes it, such as `--body`.
    pub flag: &'static str,
    /// The bytes of the line that hold the flag and the placeholder.
    #[serde(skip)]
    pub range: Range<usize>,
}

impl Command {
    /// Whether it may be copied without a further question: it is complete, is not destructive and
    /// chooses nothing.
    pub fn is_safe_to_copy(&self) -> bool {
        self.risk != Risk::Destructive && !self.chooses && self.placeholders.is_empty()
    }
}

/// What a [`Command`] is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum CommandPurpose {
    /// To see more.
    Look,
    /// To put it right.
    Fix,
}

impl CommandPurpose {
    /// The word that every screen uses for the purpose.
    pub fn label(self) -> &'static str {
        match self {
            Self::Look => "look",
            Self::Fix => "fix",
        }
    }
}

/// What running a [`Command`] can cost. The mildest sorts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Risk {
    /// It only reads.
    None,
    /// It is the ordinary cure.
    Changes,
    /// It can end an agent, discard work, take over a Run or mark unchecked work as complete.
    Destructive,
}
