//! A type for each kind of identifier, so that one cannot stand in for another.

use std::borrow::Borrow;
use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::Arc;

use serde::de::Visitor;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

macro_rules! id_types {
    ($($(#[$doc:meta])* $vis:vis $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(Serialize)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        #[cfg_attr(feature = "schema", schemars(inline))]
        $vis struct $name(Arc<str>);

        impl $name {
            /// The identifier as text. Agents can choose it, so escape it like any other text.
            $vis fn as_str(&self) -> &str {
                &self.0
            }

            fn new(text: Arc<str>) -> Self {
                Self(text)
            }
        }

        text_traits!($name);
    )*};
}

/// serde's own way to an `Arc<str>` copies the text twice.
struct TextVisitor;

impl Visitor<'_> for TextVisitor {
    type Value = Arc<str>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_str<E: serde::de::Error>(self, text: &str) -> Result<Self::Value, E> {
        Ok(text.into())
    }
}

/// What makes an id usable as text.
macro_rules! text_traits {
    ($name:ident) => {
        impl From<&str> for $name {
            fn from(text: &str) -> Self {
                Self::new(text.into())
            }
        }

        impl From<String> for $name {
            fn from(text: String) -> Self {
                Self::new(text.into())
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                deserializer.deserialize_str(TextVisitor).map(Self::new)
            }
        }

        impl Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                self.as_str()
            }
        }

        impl Borrow<str> for $name {
            fn borrow(&self) -> &str {
                self.as_str()
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self.as_str())
            }
        }
    };
}

/// Names a run: Orca's own id or, for work from before Orca had Runs, `run_<creator's handle>`.
///
/// On a named machine its text is `NAME:ID`, so that equal ids on two machines stay apart. JSON
/// has only the `ID`, as Orca's commands take it, and gives the machine in a field of its own.
#[derive(Clone, Default)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "schema", schemars(inline, with = "String"))]
#[cfg_attr(
    feature = "schema",
    schemars(
        description = "Names a run: Orca's own id or, for work from before Orca had Runs, `run_<creator's handle>`."
    )
)]
pub struct RunId {
    text: Arc<str>,
    /// The length of `NAME:`.
    prefix: usize,
}

text_traits!(RunId);

impl RunId {
    /// The identifier as text. Agents can choose it, so escape it like any other text.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// The id without its machine, as the Orca that keeps the run knows it.
    pub fn local(&self) -> &str {
        &self.text[self.prefix..]
    }

    fn new(text: Arc<str>) -> Self {
        Self { text, prefix: 0 }
    }

    /// The machine that keeps the run, unless it is the default one.
    pub fn machine(&self) -> Option<&str> {
        self.text[..self.prefix].strip_suffix(':')
    }

    /// The same run, as one of this machine's.
    #[must_use]
    pub fn on(&self, machine: Option<&str>) -> Self {
        match machine {
            _ if machine == self.machine() => self.clone(),
            None => self.local().into(),
            Some(name) => Self {
                text: format!("{name}:{}", self.local()).into(),
                prefix: name.len() + 1,
            },
        }
    }
}

/// Only the text counts, so an id that was typed or taken from a link equals the one it names.
impl PartialEq for RunId {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl Eq for RunId {}

impl PartialOrd for RunId {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for RunId {
    fn cmp(&self, other: &Self) -> Ordering {
        self.text.cmp(&other.text)
    }
}

impl Hash for RunId {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.text.hash(state);
    }
}

impl fmt::Debug for RunId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("RunId").field(&self.text).finish()
    }
}

impl Serialize for RunId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.local())
    }
}

id_types! {
    /// Names a task. It is unique in the whole database.
    pub TaskId;
    /// Names one attempt at a task. Orca calls this a dispatch id.
    pub AttemptId;
    /// Names a question, by the id of the message that asked it, or a gate.
    pub QuestionId;
    /// Names a turn within its run. It stays the same as the conversation grows.
    pub TurnId;
    /// `A1`, `A2`…: the agents of one run, numbered by their first dispatch.
    pub AgentName;
    /// A mail address: a terminal (`term_…`), a chat or a mailbox (`run:…`, `dispatch:…`).
    /// A pane can be given a new handle, so one agent may have several.
    pub Handle;
    /// Names an agent's session, as its own program does.
    pub SessionId;
    /// Names a message.
    pub(crate) MessageId;
    /// `<tab>:<leaf>`, which outlives a pane's handles. Orca treats it as a credential.
    pub(crate) PaneKey;
}

impl SessionId {
    /// The id as commands and links take it: `MACHINE:ID` on a named machine.
    pub fn on(&self, machine: Option<&str>) -> String {
        machine.map_or_else(|| self.to_string(), |machine| format!("{machine}:{self}"))
    }
}

impl PaneKey {
    /// The stable half: the tab changes when a pane is moved.
    pub(crate) fn leaf(&self) -> &str {
        self.split_once(':').map_or(self, |(_, leaf)| leaf)
    }

    pub(crate) fn is_same_pane(&self, other: &Self) -> bool {
        PaneId::from(self) == PaneId::from(other)
    }
}

/// The part of a pane key that stays the same while its agent runs.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum PaneId {
    /// The leaf half, because the tab half changes when a pane is moved.
    Pane(String),
    /// A chat's session, because its leaf is made up each time.
    Chat(String),
}

/// Orca treats a pane key as a credential.
impl fmt::Debug for PaneId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PaneId").finish_non_exhaustive()
    }
}

impl From<&PaneKey> for PaneId {
    fn from(key: &PaneKey) -> Self {
        let chat = key.strip_prefix("structured-agent-session-");
        match chat.map(|rest| rest.rsplit_once(':').map_or(rest, |(session, _)| session)) {
            Some(session) => Self::Chat(session.to_owned()),
            None => Self::Pane(key.leaf().to_owned()),
        }
    }
}

impl Handle {
    pub(crate) fn is_terminal(&self) -> bool {
        self.starts_with("term_")
    }

    /// The attempt whose mailbox this is.
    pub(crate) fn attempt(&self) -> Option<&str> {
        self.strip_prefix("dispatch:")
    }

    /// The Run whose mailbox this is.
    pub(crate) fn run(&self) -> Option<&str> {
        self.strip_prefix("run:")
    }

    /// The chat session that this addresses, in either of the spellings Orca has used.
    pub(crate) fn session(&self) -> Option<&str> {
        self.strip_prefix("orca_session_id:")
            .or_else(|| self.strip_prefix("session:"))
    }

    /// Enough of the handle to tell it from its neighbours.
    pub(crate) fn short(&self) -> &str {
        match self.split_once('-') {
            Some((head, _)) if head.len() > 8 => head,
            _ => self,
        }
    }
}
