//! Rebuilding runs from records. Everything here is a pure function of its arguments.

mod agents;
mod cast;
mod conversation;
mod graph;
mod loose;
mod mail;
mod nesting;
mod questions;
mod report;
mod run;
mod story;
mod surroundings;
mod tasks;
mod turns;

pub(crate) use loose::split_loose;
pub(crate) use mail::Letter;
pub(crate) use nesting::nest;
pub(crate) use questions::Asked;
pub(crate) use report::{Recorded, failure_text, is_workers_report, result_text};
pub(crate) use run::{detail, label, outline, summary};
pub(crate) use story::{AttemptFacts, Story, TaskFacts};

pub(crate) use surroundings::{OrcaInstance, Sighting, Sightings, Surroundings, survey};
