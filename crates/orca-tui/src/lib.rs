//! The terminal view of orca-viz: `orca-viz top`.

mod config;
mod error;

use std::io::{self, IsTerminal};

use orca_model::{Source, Totals};

pub use config::Config;
pub use error::Error;

/// Shows a source until the person quits or the process is asked to end.
///
/// # Errors
/// [`Error::NoTerminal`] in a pipe, or if the terminal fails.
pub fn run(source: Source, _config: Config) -> Result<(), Error> {
    if !io::stdin().is_terminal() || !io::stdout().is_terminal() {
        return Err(Error::NoTerminal);
    }
    println!("{}", Totals::of(&source.snapshot()));
    Ok(())
}
