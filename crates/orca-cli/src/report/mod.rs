//! Documents for other programs to show. In each, text that agents wrote stays text.

mod csv;
mod inline;
mod markdown;
mod mermaid;

pub(crate) use self::csv::csv;
pub(crate) use self::markdown::markdown;
pub(crate) use self::mermaid::mermaid;
