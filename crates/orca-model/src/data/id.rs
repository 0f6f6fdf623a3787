//! A type for each kind of identifier, so that one cannot stand in for another.

use std::borrow::Borrow;
use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

macro_rules! id_types {
    ($($(#[$doc:meta])* $vis:vis $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(Serialize, Deserialize, JsonSchema)]
        #[schemars(inline)]
        $vis struct $name(Arc<str>);

        impl $name {
            /// The identifier as text. Agents can choose it, so escape it like any other text.
            $vis fn as_str(&self) -> &str {
                &self.0
            }

            #[allow(dead_code, reason = "not every kind of id is read from a column")]
            pub(crate) fn from_shared(text: Arc<str>) -> Self {
                Self(text)
            }
        }

        impl From<&str> for $name {
            fn from(text: &str) -> Self {
                Self(text.into())
            }
        }

        impl From<String> for $name {
            fn from(text: String) -> Self {
                Self(text.into())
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
    )*};
}

id_types! {
    /// Names a run: Orca's own id or, for work from before Orca had Runs, `run_<creator's handle>`.
    pub RunId;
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
    /// Names a message.
    pub(crate) MessageId;
    /// `<tab>:<leaf>`, which outlives a pane's handles. Orca treats it as a credential.
    pub(crate) PaneKey;
}

impl PaneKey {
    /// The stable half: the tab changes when a pane is moved.
    pub(crate) fn leaf(&self) -> &str {
        self.split_once(':').map_or(self, |(_, leaf)| leaf)
    }

    /// A chat has no pane, and its leaf is made up each time. Its tab names its session instead.
    pub(crate) fn chat_session(&self) -> Option<&str> {
        let (tab, _) = self.split_once(':')?;
        tab.strip_prefix("structured-agent-session-")
    }

    pub(crate) fn is_same_pane(&self, other: &Self) -> bool {
        let chat = self.chat_session();
        chat.is_some() && chat == other.chat_session() || self.leaf() == other.leaf()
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
