//! The `orca-viz` binary.

fn main() {}
