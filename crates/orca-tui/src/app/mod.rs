//! What the person has chosen to see, and how input changes it. Drawing is in `view`.

mod actions;
mod copying;
mod input;
mod layout;
mod snoozing;
mod state;
mod tree_state;

pub(crate) use self::layout::Layout;
pub(crate) use self::snoozing::SnoozeChange;
pub(crate) use self::state::{App, Effect, Focus, Prompt, PromptKind};
