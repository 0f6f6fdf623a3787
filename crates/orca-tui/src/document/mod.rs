//! The contents of the detail pane: a list of blocks, each laid out only when it comes into view.
//!
//! A document is made afresh for every frame. Blocks have keys, so a [`Viewport`] keeps its place
//! however the blocks around it change.

mod blocks;
mod line;
mod viewport;
mod writer;

pub(crate) use self::blocks::Document;
pub(crate) use self::line::{BlockKey, Line, Location, Target};
pub(crate) use self::viewport::Viewport;
pub(crate) use self::writer::BlockWriter;
