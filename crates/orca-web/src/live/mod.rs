//! Keeping open pages up to date.
//!
//! A stream makes its next event only when the last has been taken, and makes it from the newest
//! state. So a client that reads slowly, or never, holds up nobody and has nothing queued for it.

mod attention;
mod event;
mod open_page;
mod streams;
mod updates;

pub(crate) use self::streams::{change_events, page_events};
pub(crate) use self::updates::Updates;
