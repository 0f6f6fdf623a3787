//! The whole view on real SQLite files: keys in, screens out.

mod behaviour;
#[cfg(unix)]
mod panic;
mod robustness;
mod screens;
mod session;
