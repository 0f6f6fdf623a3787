//! The library as its users call it, on real SQLite files.
#![cfg(test)]

mod discovery;
#[cfg(feature = "ledger")]
#[cfg(unix)]
mod ledger;
#[cfg(feature = "live-context")]
#[cfg(unix)]
mod live_context;
mod tree;
mod views;
