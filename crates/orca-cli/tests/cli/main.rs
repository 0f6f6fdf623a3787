//! The real binary, on real SQLite files, in an environment that can reach no real Orca.
#![cfg(test)]

mod export;
mod json;
mod live;
mod safety;
mod serving;
mod start_up;
mod support;
mod text;
