//! The commands that findings offer. Each works from a plain shell, and what could do harm is
//! withheld here, so that no rule can offer it by mistake.

mod cure;
mod line;
mod look;
pub(super) mod release;
mod sender;
mod start;
