//! The tools of orca-viz for a coordinating agent, over the Model Context Protocol.
//!
//! Every tool only reads. An answer is plain text in pages of bounded size, in which whatever an
//! agent wrote is marked as untrusted. What is true of a run is decided in `orca-model`.

mod answer;
mod blocks;
mod server;
mod tools;
mod untrusted;
mod view;
mod wait;

pub use server::{Config, Error, serve};
