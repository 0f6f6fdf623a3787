//! Why the view could not start or had to stop.

use std::io;

/// Why [`run`](crate::run) failed. A failure to read the source is shown on screen instead.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Standard input or output is a pipe or a file.
    #[error("`top` needs a terminal; use `orca-viz status` for a summary that can be piped")]
    NoTerminal,
    /// The terminal could not be set up, read or written.
    #[error("the terminal failed")]
    Terminal(#[from] io::Error),
    /// Another thread panicked, and has printed why.
    #[error("stopped after an internal error")]
    Panicked,
}
