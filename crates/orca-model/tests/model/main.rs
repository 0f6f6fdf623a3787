//! The library as its users call it, on real SQLite files.
#![cfg(test)]

mod discovery;
