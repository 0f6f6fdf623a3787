//! Applying the snoozes in force to what a source publishes.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use chrono::{SubsecRound, Utc};

use super::entry::Entry;
use super::error::SnoozeError;
use super::store::{self, Snoozes};
use crate::data::{Finding, Run, Snapshot};
use crate::notice::{Notice, NoticeKind};
use crate::time::Timestamp;

/// Nothing tells when a finding has gone for good, so the oldest snoozes make room for new ones.
const MOST_SNOOZES: usize = 1000;
const LONGEST_DAYS: u64 = 366;

/// One source's view of its snoozes.
#[derive(Debug)]
pub(crate) struct Snoozer {
    snoozes: Option<Snoozes>,
    fixed_now: Option<Timestamp>,
    state: Mutex<State>,
}

#[derive(Debug, Default)]
struct State {
    /// Those that have not expired.
    entries: Vec<Entry>,
    read_at: Option<FileStamp>,
    failure: Option<String>,
    /// The needs that were snoozed in the last snapshot, each with the end of its snooze.
    applied: BTreeMap<String, Option<Timestamp>>,
}

/// Changes whenever the file is replaced.
#[derive(Debug, Default, PartialEq, Eq)]
struct FileStamp {
    length: u64,
    modified: Option<SystemTime>,
    created: Option<SystemTime>,
}

impl FileStamp {
    fn of(path: &Path) -> Self {
        fs::metadata(path).map_or_else(
            |_| Self::default(),
            |file| Self {
                length: file.len(),
                modified: file.modified().ok(),
                created: file.created().ok(),
            },
        )
    }
}

impl Snoozer {
    /// Snoozes end by the clock even while Orca is stopped, unless `fixed_now` replaces it.
    pub(crate) fn new(snoozes: Option<Snoozes>, fixed_now: Option<Timestamp>) -> Self {
        let snoozer = Self {
            snoozes,
            fixed_now,
            state: Mutex::default(),
        };
        snoozer.poll();
        snoozer
    }

    pub(crate) fn is_available(&self) -> bool {
        self.snoozes.is_some()
    }

    /// Whether a snooze has been made, undone or has ended since the last call. If so, the
    /// snapshot has to be published again.
    pub(crate) fn poll(&self) -> bool {
        let mut state = self.state();
        let mut has_changed = false;
        if let Some(path) = self.path() {
            let stamp = Some(FileStamp::of(path));
            if stamp != state.read_at {
                let loaded = store::load(path);
                state.failure = loaded.as_ref().err().map(ToString::to_string);
                state.entries = loaded.unwrap_or_default();
                state.read_at = stamp;
                has_changed = true;
            }
        }
        let (now, before) = (self.now(), state.entries.len());
        state.entries.retain(|entry| !entry.has_expired(now));
        has_changed || state.entries.len() < before
    }

    /// Marks the snoozed needs of a snapshot that is about to be published.
    pub(crate) fn apply(&self, snapshot: &mut Snapshot) {
        let state = &mut *self.state();
        if let Some(failure) = &state.failure {
            let text = format!("Nothing is snoozed: {failure}.");
            (snapshot.notices).push(Notice::new(NoticeKind::UnreadableSnoozes, text));
        }
        state.applied = covered_needs(&state.entries, snapshot);
        if state.applied.is_empty() {
            return;
        }
        let mut summaries = HashMap::new();
        for run in &mut snapshot.recent {
            if let Some(fingerprint) = mark(run, &state.applied) {
                let id = &run.summary.id;
                if let Some(revision) = snapshot.revisions.get_mut(id) {
                    *revision ^= fingerprint;
                }
                summaries.insert(id.clone(), Arc::new(run.summary.clone()));
            }
        }
        for summary in &mut snapshot.runs {
            if let Some(marked) = summaries.remove(&summary.id) {
                *summary = marked;
            }
        }
        for finding in &mut snapshot.other_findings {
            if let Some(&until) = state.applied.get(&finding.id) {
                (finding.needs_person, finding.snoozed, finding.snoozed_until) =
                    (false, true, until);
            }
        }
        snapshot.live.snoozed = state.applied.clone();
    }

    /// Marks a run that was read apart from the snapshot, as the last [`apply`](Self::apply) did.
    /// It says whether anything in the run is snoozed.
    pub(crate) fn apply_to_run(&self, run: &mut Arc<Run>) -> bool {
        mark(run, &self.state().applied).is_some()
    }

    /// Snoozes a need of this snapshot, in place of any earlier snooze of it.
    pub(crate) fn add(
        &self,
        snapshot: &Snapshot,
        id: &str,
        duration: Option<Duration>,
    ) -> Result<(), SnoozeError> {
        let allowed = Duration::from_secs(1)..=Duration::from_hours(LONGEST_DAYS * 24);
        if duration.is_some_and(|duration| !allowed.contains(&duration)) {
            let longest_days = LONGEST_DAYS;
            return Err(SnoozeError::BadDuration { longest_days });
        }
        let needs = snapshot.every_need();
        let need = (needs.iter().find(|need| need.id() == id))
            .ok_or_else(|| SnoozeError::UnknownFinding { id: id.to_owned() })?;
        let now = self.now();
        let entry = Entry::new(need, now, duration.map(|duration| now + duration));
        // A time that was given for this source alone must not end the snoozes of others.
        let passed = now.min(Utc::now());
        self.update(|entries| {
            entries.retain(|other| other.id != id && !other.has_expired(passed));
            entries.push(entry);
            entries.drain(..entries.len().saturating_sub(MOST_SNOOZES));
            Ok(())
        })
    }

    pub(crate) fn remove(&self, id: &str) -> Result<(), SnoozeError> {
        self.update(|entries| {
            let position = (entries.iter().position(|entry| entry.id == id))
                .ok_or_else(|| SnoozeError::NotSnoozed { id: id.to_owned() })?;
            entries.remove(position);
            Ok(())
        })
    }

    fn update(
        &self,
        change: impl FnOnce(&mut Vec<Entry>) -> Result<(), SnoozeError>,
    ) -> Result<(), SnoozeError> {
        match self.snoozes.as_ref().map(Snoozes::path) {
            None => return Err(SnoozeError::Unavailable),
            Some(None) => change(&mut self.state().entries)?,
            Some(Some(path)) => {
                store::update(path, change)?;
                self.state().read_at = None;
            }
        }
        self.poll();
        Ok(())
    }

    fn path(&self) -> Option<&Path> {
        self.snoozes.as_ref()?.path()
    }

    fn now(&self) -> Timestamp {
        (self.fixed_now).unwrap_or_else(|| Utc::now().trunc_subsecs(3))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A finding that several runs share is judged once, as it is listed.
fn covered_needs(entries: &[Entry], snapshot: &Snapshot) -> BTreeMap<String, Option<Timestamp>> {
    if entries.is_empty() {
        return BTreeMap::new();
    }
    let entries: HashMap<_, _> = entries.iter().map(|it| (it.id.as_str(), it)).collect();
    (snapshot.every_need().iter())
        .filter_map(|need| entries.get(need.id()).filter(|entry| entry.covers(need)))
        .map(|entry| (entry.id.clone(), entry.until))
        .collect()
}

/// Marks a run's snoozed findings, if it has any, and returns a hash of what was marked.
fn mark(run: &mut Arc<Run>, snoozed: &BTreeMap<String, Option<Timestamp>>) -> Option<u64> {
    if !run.findings.iter().any(|it| snoozed.contains_key(&it.id)) {
        return None;
    }
    let run = Arc::make_mut(run);
    let mut hasher = DefaultHasher::new();
    for finding in &mut run.findings {
        if let Some(&until) = snoozed.get(&finding.id) {
            finding.needs_person = false;
            finding.snoozed = true;
            finding.snoozed_until = until;
            (&finding.id, until).hash(&mut hasher);
        }
    }
    run.findings.sort_by_cached_key(Finding::rank);
    run.count_attention();
    Some(hasher.finish())
}
