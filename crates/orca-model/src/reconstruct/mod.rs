//! Rebuilding runs from records.

mod nesting;

pub(crate) use nesting::nest;
