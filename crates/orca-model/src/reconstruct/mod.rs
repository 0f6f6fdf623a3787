//! Rebuilding runs from records. Everything here is a pure function of its arguments.

mod agent_index;
mod agents;
mod conversation;
mod facts;
mod graph;
mod mail;
mod nesting;
mod questions;
mod report;
mod run;
mod surroundings;
mod tasks;
mod turns;

pub(crate) use facts::{AttemptFacts, RunFacts, TaskFacts};
pub(crate) use mail::MessageFacts;
pub(crate) use questions::QuestionFacts;
pub(crate) use report::{StoredResult, failure_text, is_workers_report, result_text};
pub(crate) use run::{Diagnosis, WAVE_GAP, detail, label, outline, summary};

pub(crate) use surroundings::{OrcaInstance, Surroundings};
