//! A named value, in a form that each screen can draw in its own way.

use std::borrow::Cow;
use std::fmt;

use super::label::Tone;
use crate::data::{Observation, Task};
use crate::id::AgentName;
use crate::time::{self, Timestamp};
use crate::views::Span;

/// One named value.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Field<'a> {
    /// A word or two, with a capital first.
    pub name: &'static str,
    /// The value.
    pub value: Value<'a>,
    /// How to colour the value.
    pub tone: Tone,
}

/// The value of a [`Field`]. It displays as one plain line with times in UTC, for the kinds that
/// a front-end has no better way to show.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Value<'a> {
    /// Words, a name or a path.
    Text(Cow<'a, str>),
    /// Names or paths.
    List(&'a [String]),
    /// Web addresses.
    Links(&'a [String]),
    /// A moment.
    Time(Timestamp),
    /// A moment whose age matters, with where it was recorded.
    Seen(Observation),
    /// A duration.
    Span(Span),
    /// An agent of the same run.
    Agent(&'a AgentName),
    /// A task of the same run.
    Task(&'a Task),
}

impl fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) => f.write_str(text),
            Self::List(items) => f.write_str(&items.join(", ")),
            Self::Links(links) => f.write_str(&links.join(" ")),
            Self::Time(at) | Self::Seen(Observation { at, .. }) => time::in_words(*at).fmt(f),
            Self::Span(span) => f.write_str(&span.label()),
            Self::Agent(name) => f.write_str(name),
            Self::Task(task) => f.write_str(&task.title),
        }
    }
}
