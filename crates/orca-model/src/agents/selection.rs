//! Choosing the transcripts that can concern some work, and scanning those.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use parking_lot::Mutex;

use super::AgentFiles;
use super::catalog::{CatalogEntry, Homes};
use super::digest::History;
use super::program::Transcript;
use super::scan::{CLOCK_TOLERANCE, Scan};
use crate::data::Timestamp;
use crate::data::order::Order;
use crate::store::tally::Heading;
use crate::system::files::Stamp;
use crate::system::{fingerprint, in_parallel};

/// How many transcripts are scanned between two writes to the tally.
const BATCH: usize = 512;

/// How many rows of the tally one thread reads at a time.
const ROWS: usize = 64;

/// Is given the bytes that have been read and the bytes that there are to read, from any thread.
pub(crate) type OnProgress<'a> = &'a (dyn Fn(u64, u64) + Sync);

/// The sessions to scan. Their parents and subagents come with them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Selection {
    /// Those that may have been at work in any of these.
    pub(crate) places: Vec<SessionPlace>,
    /// These in any case.
    pub(crate) ids: Vec<String>,
}

/// A time, in one checkout or in any.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct SessionPlace {
    pub(crate) worktree: Option<PathBuf>,
    pub(crate) from: Timestamp,
    pub(crate) until: Option<Timestamp>,
}

impl SessionPlace {
    pub(crate) fn anywhere_since(from: Timestamp) -> Self {
        Self {
            worktree: None,
            from,
            until: None,
        }
    }

    pub(crate) fn between(from: Timestamp, until: Timestamp) -> Self {
        Self {
            until: Some(until),
            ..Self::anywhere_since(from)
        }
    }

    fn earliest(&self) -> Timestamp {
        self.from
            .checked_sub_signed(CLOCK_TOLERANCE)
            .unwrap_or(self.from)
    }

    /// `start` is called only if the time of the last write leaves the question open.
    fn may_include<'a>(&self, written_at: Timestamp, start: impl Fn() -> &'a History) -> bool {
        let has_begun = |until: Timestamp| {
            start()
                .started_at
                .is_none_or(|at| at - CLOCK_TOLERANCE <= until)
        };
        let is_inside = |worktree: &Path| {
            let cwd = start().origin.cwd.as_ref();
            cwd.is_none_or(|cwd| Path::new(cwd).starts_with(worktree))
        };
        self.earliest() <= written_at
            && self.until.is_none_or(has_begun)
            && self.worktree.as_deref().is_none_or(is_inside)
    }
}

impl Selection {
    pub(super) fn entries<'a>(&self, homes: &'a Homes) -> Vec<&'a CatalogEntry> {
        let since = self.places.iter().map(SessionPlace::earliest).min();
        let since_ns = since.map_or(i64::MAX, |since| {
            since.timestamp_nanos_opt().unwrap_or(i64::MIN)
        });
        let mut entries: Vec<_> = homes.written_since(since_ns).collect();
        entries.retain(|entry| {
            let written_at = entry.transcript.stamp.modified();
            self.places
                .iter()
                .any(|place| place.may_include(written_at, || entry.start()))
        });
        entries.extend(self.ids.iter().filter_map(|id| homes.find(id)));
        entries
    }
}

impl AgentFiles {
    /// Scans the selected transcripts, and takes those that have been deleted from the tally. Any
    /// of `held` that is up to date is used as it is.
    pub(crate) fn scan(
        &self,
        selection: &Selection,
        held: &[Arc<Scan>],
        progress: OnProgress<'_>,
    ) -> Vec<Arc<Scan>> {
        let homes = self.homes(held.is_empty());
        let preloaded = self.preloaded.lock().take().into_iter().flatten();
        let is_current = |scan: &Scan| {
            let listed = homes.find(scan.id()).map(|entry| &entry.transcript);
            listed.is_some_and(|listed| {
                (&listed.path, listed.stamp) == (&scan.transcript.path, scan.transcript.stamp)
            })
        };
        let ready = preloaded
            .filter(is_current)
            .map(Arc::new)
            .chain(held.iter().cloned());
        let mut held: HashMap<_, _> = ready.map(|scan| (scan.transcript.key(), scan)).collect();
        let mut scans = BTreeMap::new();
        let entries = selection.entries(&homes).into_iter();
        let mut next: Vec<_> = entries.map(|entry| entry.transcript.clone()).collect();

        while !next.is_empty() {
            let companions: Vec<_> = next.iter().flat_map(Transcript::companions).collect();
            let keyed = next.drain(..).chain(companions).map(|one| (one.key(), one));
            let mut wanted: HashMap<_, _> =
                keyed.filter(|(key, _)| !scans.contains_key(key)).collect();
            let is_held = wanted.extract_if(|key, _| held.contains_key(key));
            let keys: Vec<_> = is_held.map(|(key, _)| key).collect();
            let mut found: Vec<_> = keys.iter().filter_map(|key| held.remove(key)).collect();
            found.extend(self.scan_each(wanted.into_values().collect(), progress));

            next.extend(found.iter().flat_map(|scan| homes.relatives(scan)));
            scans.extend(found.into_iter().map(|scan| (scan.transcript.key(), scan)));
            next.retain(|transcript| !scans.contains_key(&transcript.key()));
        }
        let mut deleted = self.deleted(selection, &homes, &scans);
        while let Some(scan) = deleted.pop().map(Arc::new) {
            let key = scan.transcript.key();
            // A place selects a subagent by itself, and an id selects only its parent.
            if scans.insert(key, Arc::clone(&scan)).is_none() && selection.places.is_empty() {
                deleted.extend(self.stored_subagents(&scan));
            }
        }
        scans.into_values().collect()
    }

    /// Reads the tally, the newest first, until the first [`scan`](Self::scan) begins.
    pub(crate) fn preload(&self) {
        let homes = self.homes(false);
        let keys: Vec<_> = homes
            .written_since(i64::MIN)
            .map(|entry| entry.transcript.key())
            .collect();
        for keys in keys.chunks(ROWS) {
            let saved = Scan::saved(keys, &self.tally);
            match &mut *self.preloaded.lock() {
                Some(preloaded) => preloaded.extend(saved.into_iter().flatten()),
                None => return,
            }
        }
    }

    pub(super) fn scan_each(
        &self,
        transcripts: Vec<Transcript>,
        progress: OnProgress<'_>,
    ) -> Vec<Arc<Scan>> {
        let groups: Vec<_> = transcripts.chunks(ROWS).collect();
        let saved = in_parallel(&groups, |group| {
            let keys: Vec<_> = group.iter().map(Transcript::key).collect();
            Scan::saved(&keys, &self.tally)
        });
        let (mut scans, mut outdated) = (Vec::new(), Vec::new());
        for (transcript, saved) in transcripts.iter().zip(saved.into_iter().flatten()) {
            match saved {
                Some(scan) if scan.transcript.stamp == transcript.stamp => scans.push(scan),
                saved => outdated.push((transcript, Mutex::new(saved))),
            }
        }

        // A large file that came last would leave the other threads idle.
        outdated.order_by(|(transcript, _)| Reverse(transcript.stamp.len));
        let lengths = outdated.iter().map(|(transcript, _)| transcript.stamp.len);
        let (total_bytes, read_bytes) = (lengths.sum(), Mutex::new(0));
        for batch in outdated.chunks(BATCH) {
            scans.extend(in_parallel(batch, |(transcript, saved)| {
                let scan = Scan::completed(saved.lock().take(), transcript, &self.tally);
                let mut read_bytes = read_bytes.lock();
                *read_bytes += transcript.stamp.len;
                progress(*read_bytes, total_bytes);
                scan
            }));
            self.tally.flush();
        }
        scans.into_iter().map(Arc::new).collect()
    }

    /// What the tally has under these headings.
    fn stored(&self, headings: Vec<Heading>) -> impl Iterator<Item = Scan> {
        let keys = headings.into_iter().map(|heading| heading.key);
        keys.filter_map(|key| Scan::saved(&[key], &self.tally).pop()?)
    }

    fn deleted(
        &self,
        selection: &Selection,
        homes: &Homes,
        existing: &BTreeMap<String, Arc<Scan>>,
    ) -> Vec<Scan> {
        let lacks_named = selection.ids.iter().any(|id| homes.find(id).is_none());
        let since = selection.places.iter().map(SessionPlace::earliest).min();
        let Some(since) = since.or(lacks_named.then_some(Timestamp::MIN_UTC)) else {
            return Vec::new();
        };
        let mut headings = self.tally.headings_since(since.timestamp_millis());
        headings.retain(|heading| !existing.contains_key(&heading.key));
        headings.retain(|heading| {
            let (path, id) = heading.key.rsplit_once('\n').unwrap_or_default();
            let is_listed = homes
                .find(id)
                .is_some_and(|entry| entry.transcript.path == Path::new(path));
            let is_named = selection.ids.iter().any(|named| id.starts_with(named));
            // A session that shares its file with others can go while the file stays.
            !is_listed
                && (is_named || !selection.places.is_empty())
                && (heading.stamp.len == 0 || !Path::new(path).exists())
        });
        let is_wanted = |scan: &Scan| {
            let mut places = selection.places.iter();
            scan.history().seen_at.is_some_and(|seen_at| {
                selection.places.is_empty()
                    || places.any(|place| place.may_include(seen_at, || scan.history()))
            })
        };
        self.stored(headings).filter(is_wanted).collect()
    }

    fn stored_subagents(&self, parent: &Scan) -> Vec<Scan> {
        let Some(written) = parent.subagents_written() else {
            return Vec::new();
        };
        let mut headings = self.tally.headings_since(written.start.timestamp_millis());
        headings.retain(|heading| {
            heading.kind == parent.transcript.kind() && written.contains(&heading.stamp.modified())
        });
        let is_own = |scan: &Scan| scan.history().origin.is_subagent_of(parent.id());
        self.stored(headings).filter(is_own).collect()
    }

    /// Counts what the tally lacks of every transcript, before its program can delete it. It keeps
    /// nothing in memory, and ends early once `is_wanted` says no.
    pub(crate) fn complete_tally(&self, is_wanted: impl Fn() -> bool) {
        if self.tally.path().is_none() {
            return;
        }
        // The keys of many thousand transcripts would take megabytes.
        let mark = |key: String, stamp: Stamp| (fingerprint(&[key]), stamp.modified_ns);
        let headings = self.tally.headings_since(i64::MIN).into_iter();
        let known: HashSet<_> = headings
            .map(|heading| mark(heading.key, heading.stamp))
            .collect();
        let homes = self.homes(false);
        let all = homes.written_since(i64::MIN).map(|entry| &entry.transcript);
        let lacking = all.filter(|one| !known.contains(&mark(one.key(), one.stamp)));
        for batch in lacking.collect::<Vec<_>>().chunks(BATCH) {
            for &session in batch.iter().take_while(|_| is_wanted()) {
                for transcript in session.companions().chain([session.clone()]) {
                    match Scan::saved(&[transcript.key()], &self.tally)
                        .pop()
                        .flatten()
                    {
                        Some(scan) if scan.transcript.stamp == transcript.stamp => {}
                        saved => drop(Scan::completed(saved, &transcript, &self.tally)),
                    }
                }
            }
            self.tally.flush();
        }
    }

    /// The ids of the sessions that start with this text.
    pub(crate) fn ids_starting_with(&self, start: &str) -> Vec<String> {
        let homes = self.homes(false);
        let listed = homes
            .written_since(i64::MIN)
            .map(|entry| entry.transcript.id.clone());
        let headings = self.tally.headings_since(i64::MIN).into_iter();
        let counted =
            headings.filter_map(|heading| Some(heading.key.rsplit_once('\n')?.1.to_owned()));
        let mut ids: Vec<_> = listed
            .chain(counted)
            .filter(|id| id.starts_with(start) && !id.contains('/'))
            .collect();
        ids.sort();
        ids.dedup();
        ids
    }
}

impl Transcript {
    pub(super) fn companions(&self) -> impl Iterator<Item = Self> + use<> {
        let program = self.program;
        let companions = program.companions(self).into_iter();
        companions.map(move |listed| Self::new(program, listed))
    }
}
