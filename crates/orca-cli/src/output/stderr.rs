//! Standard error: whatever is not a result.

use std::fmt::Display;
use std::io::{self, Write};

use orca_model::present::{Text, Tone};
use orca_model::printable;

use super::style::{styled, wrap};

pub(crate) fn note(text: impl Display) {
    print_wrapped(&Text::default(), &Text::muted(text.to_string()));
}

pub(crate) fn warning(text: impl Display) {
    let lead = Text::words("warning: ").toned(Tone::Warning);
    print_wrapped(&lead, &text.to_string().into());
}

/// A command to copy, which is never wrapped.
pub(crate) fn command(line: &str) {
    print(&format!(
        "  {}",
        styled(&Text::quote(line).toned(Tone::Active))
    ));
}

/// An error keeps its own lines, since they may list paths or ids.
pub(crate) fn error(text: &str) {
    let lead = styled(&Text::words("error: ").toned(Tone::Bad));
    print(&format!("{lead}{}", printable(text)));
}

fn print_wrapped(lead: &Text, text: &Text) {
    let size = terminal_size::terminal_size_of(io::stderr());
    print(&wrap(size.map(|(width, _)| width.0.into()), lead, text).join("\n"));
}

fn print(text: &str) {
    // If standard error is closed there is nobody left to tell.
    let _ = writeln!(anstream::stderr(), "{text}");
}
