//! The real binary, on real SQLite files, in an environment that can reach no real Orca.
#![cfg(test)]

#[cfg(unix)]
mod agreement;
#[cfg(unix)]
mod enrichment;
mod export;
mod json;
mod ledger;
mod live;
mod safety;
mod serving;
#[cfg(unix)]
mod signals;
mod start_up;
mod support;
mod text;
#[cfg(unix)]
mod top;
