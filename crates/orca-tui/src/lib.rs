//! orca-tui.
