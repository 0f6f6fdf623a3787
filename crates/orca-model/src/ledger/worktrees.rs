//! Reading each worktree once, however many tasks share it, and several at a time.

use std::path::Path;

use chrono::TimeDelta;
use foldhash::{HashMap, HashSet};

use super::assessment::Assessment;
use super::git::{Inspection, Reading};
use super::recorded_task::RecordedTask;
use crate::data::{Timestamp, time};
use crate::system::in_parallel;

/// How far behind the time of an unchanged reading may fall. Without this, a review that is being
/// watched would differ every time.
const SAME_READING: TimeDelta = TimeDelta::seconds(30);

/// The readings that have been taken so far.
#[derive(Default)]
pub(super) struct Worktrees {
    readings: HashMap<Inspection, Reading>,
    /// When each reading that still counts was begun.
    begun: HashMap<Inspection, Timestamp>,
}

impl Worktrees {
    /// Makes every worktree be read again when it is next needed.
    pub(super) fn forget(&mut self) {
        let begun = std::mem::take(&mut self.begun);
        self.readings
            .retain(|inspection, _| begun.contains_key(inspection));
    }

    /// Reads the worktrees of these tasks, unless they were read after the task's latest event: a
    /// new check must be compared with the tree as it is, not as it was.
    pub(super) fn read(&mut self, tasks: &[RecordedTask<'_>]) {
        let due = tasks.iter().filter_map(|recorded| {
            let inspection = recorded.inspection().ok()?;
            let latest_event = recorded.events.last().map(|event| &event.at);
            (self.begun.get(&inspection) <= latest_event).then_some(inspection)
        });
        let due = Vec::from_iter(due.collect::<HashSet<_>>());
        let now = time::now();
        let readings = run_all(&due);
        for (inspection, mut reading) in due.into_iter().zip(readings) {
            let earlier = self.readings.get(&inspection);
            let unchanged = earlier.filter(|then| then.state == reading.state);
            let recent = unchanged.and_then(|then| then.at.filter(|&at| now - at < SAME_READING));
            reading.at = recent.or(Some(now));
            self.readings.insert(inspection.clone(), reading);
            self.begun.insert(inspection, now);
        }
    }

    /// Sets a task beside the latest reading of its worktree, taking one if there is none.
    pub(super) fn assess<'a>(&mut self, task: RecordedTask<'a>) -> Assessment<'a> {
        let git = match task.inspection() {
            Ok(inspection) => self
                .readings
                .entry(inspection)
                .or_insert_with_key(Inspection::take_reading)
                .clone(),
            Err(state) => Reading {
                state,
                survivor: None,
                at: None,
            },
        };
        Assessment { task, git }
    }
}

fn run_all(inspections: &[Inspection]) -> Vec<Reading> {
    // The worktrees of old runs are gone. Learning that costs far less than starting a thread.
    let mut present = inspections
        .iter()
        .filter(|inspection| inspection.branch.is_some() || Path::new(&inspection.path).exists());
    if present.nth(1).is_none() {
        return inspections.iter().map(Inspection::take_reading).collect();
    }
    in_parallel(inspections, Inspection::take_reading)
}
