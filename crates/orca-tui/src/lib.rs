//! The terminal view of orca-viz: `orca-viz top`.
//!
//! [`run`] shows a [`Source`](orca_model::Source) as a tree of runs and tasks, with a detail pane
//! for the selected row. It only displays, and it infers nothing: every order, count and label
//! comes from `orca-model`.
//!
//! - `event_loop` waits for input and for data, and `reader` reads on a thread of its own.
//! - `app` holds what the person has chosen, and turns keys and clicks into changes of it.
//! - `tabs` write the detail pane as a `document`, of which only the part in view is laid out.
//! - `view` draws all of that into cells, and `terminal` writes the cells that changed.

mod app;
mod clock;
mod config;
mod data;
mod document;
mod event_loop;
mod filter;
mod keys;
mod markdown;
mod reader;
mod selection;
mod tabs;
mod terminal;
#[cfg(test)]
mod tests;
mod text;
mod theme;
mod view;

pub use config::Config;
pub use event_loop::{Error, run};
