//! The commands that findings offer. Each works from a plain shell, and what could do harm is
//! withheld here, so that no rule can offer it by mistake.

mod cure;
mod line;
mod look;
mod sender;
mod start;
