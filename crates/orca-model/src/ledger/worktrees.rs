//! Reading each worktree once, however many tasks share it, and several at a time.

use std::collections::{HashMap, HashSet};
use std::num::NonZero;
use std::{panic, thread};

use chrono::TimeDelta;

use super::GitState;
use super::case::Case;
use super::dossier::Dossier;
use super::git::Inspection;
use crate::Timestamp;

/// The agents need the machine too.
const MAX_THREADS: usize = 4;

/// How far behind the time of an unchanged reading may fall. Without this, a review that is being
/// watched would differ every time.
const SAME_READING: TimeDelta = TimeDelta::seconds(30);

/// What Git showed, and when. A worktree that was not looked for has no time.
#[derive(Clone, Debug)]
pub(super) struct Reading {
    pub(super) state: GitState,
    pub(super) at: Option<Timestamp>,
}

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
    pub(super) fn read(&mut self, dossiers: &[Dossier<'_>]) {
        let due = dossiers.iter().filter_map(|dossier| {
            let inspection = dossier.inspection().ok()?;
            let latest_event = dossier.events.last().map(|event| &event.at);
            (self.begun.get(&inspection) <= latest_event).then_some(inspection)
        });
        let due = Vec::from_iter(due.collect::<HashSet<_>>());
        let now = super::now();
        for (inspection, state) in due.iter().zip(run_all(&due)) {
            let unchanged = self
                .readings
                .get(inspection)
                .filter(|then| then.state == state);
            let recent = unchanged
                .and_then(|then| then.at)
                .filter(|&at| now - at < SAME_READING);
            let at = recent.or(Some(now));
            self.readings
                .insert(inspection.clone(), Reading { state, at });
            self.begun.insert(inspection.clone(), now);
        }
    }

    /// Sets a dossier beside the latest reading of its worktree, taking one if there is none.
    pub(super) fn examine<'a>(&mut self, dossier: Dossier<'a>) -> Case<'a> {
        let git = match dossier.inspection() {
            Ok(inspection) => (self.readings.entry(inspection))
                .or_insert_with_key(|inspection| Reading {
                    at: Some(super::now()),
                    state: inspection.run(),
                })
                .clone(),
            Err(state) => Reading { state, at: None },
        };
        Case { dossier, git }
    }
}

fn run_all(inspections: &[Inspection]) -> Vec<GitState> {
    let threads = thread::available_parallelism()
        .map_or(1, NonZero::get)
        .min(MAX_THREADS);
    let shares = inspections.chunks(inspections.len().div_ceil(threads).max(1));
    thread::scope(|scope| {
        let workers: Vec<_> = shares
            .map(|share| scope.spawn(|| share.iter().map(Inspection::run).collect::<Vec<_>>()))
            .collect();
        let results = workers.into_iter().map(|worker| worker.join());
        results
            .flat_map(|states| states.unwrap_or_else(|it| panic::resume_unwind(it)))
            .collect()
    })
}
