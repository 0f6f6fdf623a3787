//! An agent with a task in hand, in its place among those who started it.

use serde::Serialize;

use crate::data::Agent;
use crate::id::RunId;
use crate::time::Timestamp;

/// An agent with a task in hand.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ActiveAgent<'a> {
    /// The agent: its state, kind, requested model, task and last observation.
    #[serde(flatten)]
    pub agent: &'a Agent,
    /// Its run.
    pub run_id: &'a RunId,
    /// That run's label.
    pub run_label: &'a str,
    /// The title of its task.
    pub task_title: &'a str,
    /// When it was given that task.
    pub dispatched_at: Option<Timestamp>,
    /// How many of the agents listed before it lie between it and the coordinator.
    pub depth: usize,
    /// How many active agents it started itself or coordinates in a nested Run.
    pub sub_workers: usize,
}
