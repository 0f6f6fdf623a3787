//! Choosing the transcripts that can concern some participants, and reading those.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::thread;

use chrono::TimeDelta;

use super::file::Stamp;
use super::homes::{Homes, TranscriptPath};
use super::scan::Scan;
use super::usage_reader::Progress;
use crate::evidence::participant::Participant;
use crate::time::Timestamp;

/// File times can be coarse, and those of a shared folder come from another clock.
const CLOCK_TOLERANCE: TimeDelta = TimeDelta::minutes(1);

/// Each may hold one line of the greatest length.
const MAX_THREADS: usize = 8;

/// What opening a file and reading its first lines is charged against a budget.
const START_BYTES: u64 = 64 << 10;

/// Every transcript that has been looked at, with as much of it as has been read.
#[derive(Default)]
pub(super) struct Index {
    scans: HashMap<PathBuf, Scan>,
}

/// The transcripts to read.
pub(super) struct Selection<'a> {
    /// Those that may have served any of these.
    pub(super) places: Places,
    /// These in any case.
    pub(super) named: &'a [TranscriptPath],
    /// Not these, unless another transcript continues one.
    pub(super) excluded: &'a HashSet<PathBuf>,
}

/// When agents of interest were at work in each worktree. `None` stands for any worktree.
#[derive(Default)]
pub(super) struct Places(BTreeMap<Option<PathBuf>, Vec<(Timestamp, Timestamp)>>);

/// How much reading one call may do.
pub(super) enum Budget<'a> {
    /// About this many bytes, on the calling thread.
    Bytes(u64),
    /// All of it, on several threads.
    All(&'a (dyn Fn(Progress) + Sync)),
}

impl Places {
    pub(super) fn of<'a>(participants: impl IntoIterator<Item = &'a Participant>) -> Self {
        let mut places = Self::default();
        for participant in participants {
            places.add(
                participant.worktree.clone(),
                participant.begin,
                participant.end,
            );
        }
        // An agent records where it is with links resolved.
        for (worktree, spans) in places.0.clone() {
            if let Some(real) = worktree.as_deref().and_then(resolved) {
                places.0.entry(Some(real)).or_default().extend(spans);
            }
        }
        places
    }

    pub(super) fn add(
        &mut self,
        worktree: Option<PathBuf>,
        begin: Timestamp,
        end: Option<Timestamp>,
    ) {
        let begin = begin.checked_sub_signed(CLOCK_TOLERANCE).unwrap_or(begin);
        let end = end.and_then(|end| end.checked_add_signed(CLOCK_TOLERANCE));
        let spans = self.0.entry(worktree).or_default();
        spans.push((begin, end.unwrap_or(Timestamp::MAX_UTC)));
    }

    /// Judges by as much as is known of the transcript, so more reading can only rule it out.
    fn may_include(&self, scan: &Scan) -> bool {
        let TranscriptPath { path, format } = &scan.transcript;
        let modified = scan.stamp.modified().unwrap_or(Timestamp::MAX_UTC);
        let started = scan.figures.started_at.unwrap_or(Timestamp::MIN_UTC);
        self.0.iter().any(|(worktree, spans)| {
            spans
                .iter()
                .any(|&(begin, end)| begin <= modified && started <= end)
                && worktree
                    .as_ref()
                    .is_none_or(|worktree| match &scan.figures.origin.cwd {
                        Some(cwd) => cwd.starts_with(worktree),
                        None => format.may_have_run_in(path, worktree),
                    })
        })
    }
}

/// Another spelling of a local `worktree`, if links lead to it.
pub(super) fn resolved(worktree: &Path) -> Option<PathBuf> {
    let real = cfg!(unix)
        .then(|| dunce::canonicalize(worktree).ok())
        .flatten();
    real.filter(|real| real != worktree)
}

impl Index {
    /// Brings the selected transcripts up to date, and their ancestors and subagents. Returns them,
    /// and whether the budget was enough.
    pub(super) fn read(
        &mut self,
        homes: &Homes,
        selection: &Selection<'_>,
        mut budget: Budget<'_>,
    ) -> (Vec<&Scan>, bool) {
        let mut earlier = std::mem::take(&mut self.scans);
        let named = (selection.named.iter())
            .filter_map(|transcript| Some((transcript.clone(), Stamp::of(&transcript.path)?)));
        for (transcript, stamp) in homes.transcripts().into_iter().chain(named) {
            self.enter(&mut earlier, transcript, stamp);
        }
        let is_wanted = |scan: &Scan| {
            !selection.excluded.contains(&scan.transcript.path)
                && selection.places.may_include(scan)
        };
        let unopened = self
            .scans
            .values_mut()
            .filter(|scan| !scan.has_start() && is_wanted(scan));
        let mut is_complete = budget.read_starts(unopened.collect());

        let wanted = self
            .scans
            .values()
            .filter(|scan| scan.has_start() && is_wanted(scan));
        let wanted = wanted.map(|scan| &scan.transcript).chain(selection.named);
        let mut next: BTreeSet<_> = wanted.map(|it| it.path.clone()).collect();
        let mut chosen = BTreeSet::new();
        while !next.is_empty() {
            for transcript in self.transcripts_at(&next) {
                for (path, stamp) in transcript.format.companions(&transcript.path) {
                    self.enter(&mut earlier, transcript.sibling(path.clone()), stamp);
                    next.insert(path);
                }
            }
            let unread = (self.scans.values_mut())
                .filter(|scan| !scan.is_finished() && next.contains(&scan.transcript.path));
            is_complete &= budget.read(unread.collect());
            chosen.append(&mut next);
            next = self.relatives(&chosen);
        }
        // Companions of sessions that were not asked for this time are kept for the next.
        earlier.retain(|path, scan| scan.figures.origin.is_subagent && Stamp::of(path).is_some());
        self.scans.extend(earlier);
        let scans = chosen.iter().filter_map(|path| self.scans.get(path));
        (scans.collect(), is_complete)
    }

    fn enter(
        &mut self,
        earlier: &mut HashMap<PathBuf, Scan>,
        transcript: TranscriptPath,
        stamp: Stamp,
    ) {
        let scan = self
            .scans
            .entry(transcript.path.clone())
            .or_insert_with(|| {
                let known = earlier.remove(&transcript.path);
                known.unwrap_or_else(|| Scan::new(transcript, stamp))
            });
        scan.stamp = stamp;
    }

    fn transcripts_at(&self, paths: &BTreeSet<PathBuf>) -> Vec<TranscriptPath> {
        let scans = paths.iter().filter_map(|path| self.scans.get(path));
        scans.map(|scan| scan.transcript.clone()).collect()
    }

    /// The parents and subagents of the chosen transcripts that are not chosen themselves. A
    /// parent is needed to tell what a fork copied, and whose work goes on after `/clear`.
    fn relatives(&self, chosen: &BTreeSet<PathBuf>) -> BTreeSet<PathBuf> {
        let (inside, outside): (Vec<_>, Vec<_>) =
            (self.scans.values()).partition(|scan| chosen.contains(&scan.transcript.path));
        let sessions: HashSet<_> = inside
            .iter()
            .map(|scan| scan.transcript.session_id())
            .collect();
        let parents: HashSet<_> = inside.iter().filter_map(|scan| scan.parent()).collect();
        let is_related = |scan: &&Scan| {
            parents.contains(scan.transcript.session_id())
                || scan.figures.origin.is_subagent
                    && scan.parent().is_some_and(|it| sessions.contains(it))
        };
        let related = outside.into_iter().filter(is_related);
        related.map(|scan| scan.transcript.path.clone()).collect()
    }
}

impl Budget<'_> {
    /// Says whether every scan now has its start.
    fn read_starts(&mut self, scans: Vec<&mut Scan>) -> bool {
        match self {
            Self::Bytes(left) => newest_first(scans).all(|scan| {
                let unread = scan.unread_bytes();
                if *left > 0 {
                    scan.read_start(*left);
                }
                let used = unread.saturating_sub(scan.unread_bytes());
                *left = left.saturating_sub(used.max(START_BYTES));
                scan.has_start()
            }),
            Self::All(_) => {
                in_parallel(scans, |scan| scan.read_start(u64::MAX));
                true
            }
        }
    }

    /// Says whether every scan was read to its end.
    fn read(&mut self, mut scans: Vec<&mut Scan>) -> bool {
        match self {
            Self::Bytes(left) => newest_first(scans).all(|scan| {
                let unread = scan.unread_bytes();
                if *left > 0 {
                    scan.read(*left);
                }
                *left = left.saturating_sub(unread);
                scan.is_finished()
            }),
            Self::All(report) => {
                let total_bytes = scans.iter().map(|scan| scan.unread_bytes()).sum();
                let progress = Mutex::new(Progress {
                    read_bytes: 0,
                    total_bytes,
                });
                // A large file that came last would leave the other threads idle.
                scans.sort_by_key(|scan| std::cmp::Reverse(scan.unread_bytes()));
                in_parallel(scans, |scan| {
                    let unread = scan.unread_bytes();
                    scan.read(u64::MAX);
                    let mut progress = progress.lock().unwrap_or_else(PoisonError::into_inner);
                    progress.read_bytes += unread;
                    report(*progress);
                });
                true
            }
        }
    }
}

fn newest_first(mut scans: Vec<&mut Scan>) -> impl Iterator<Item = &mut Scan> {
    scans.sort_by_key(|scan| std::cmp::Reverse(scan.stamp.modified()));
    scans.into_iter()
}

fn in_parallel(scans: Vec<&mut Scan>, read: impl Fn(&mut Scan) + Sync) {
    let cores = thread::available_parallelism().map_or(1, NonZeroUsize::get);
    let threads = cores.min(MAX_THREADS).min(scans.len());
    let queue = Mutex::new(scans.into_iter());
    let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
    let work = || std::iter::from_fn(next).for_each(&read);
    thread::scope(|scope| {
        for _ in 1..threads {
            scope.spawn(work);
        }
        work();
    });
}
