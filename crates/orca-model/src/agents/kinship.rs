//! Which sessions descend from which, and which of their responses are only copies.
//!
//! A fork begins with a copy of its parent's lines, and need not say whose they were.

use std::cmp::Reverse;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::digest::{Counted, History};
use super::event::ResponseKind;
use super::scan::Scan;
use crate::system::{fingerprint, in_parallel};

/// No real chain of forks is this long, but a file can name its own descendant as its parent.
const MOST_GENERATIONS: usize = 256;

/// How one session stands to the others in a list, which are named by their places in it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Kinship<'a> {
    /// Itself or, for a subagent, the agent that started it.
    pub(crate) principal: usize,
    /// The id of its earliest ancestor, whose file may be gone.
    pub(crate) family: &'a str,
    /// How many ancestors it has. Of two copies of a line, the original has fewer.
    pub(super) generation: usize,
}

/// Takes each session's id and history.
pub(crate) fn kinship<'a>(sessions: &[(&'a str, &'a History)]) -> Vec<Kinship<'a>> {
    let by_id: HashMap<_, _> = sessions.iter().map(|(id, _)| *id).zip(0..).collect();
    let origin = |index: usize| &sessions[index].1.origin;
    let of = |index: usize| {
        let parent = |&index: &usize| by_id.get(origin(index).parent.as_deref()?).copied();
        let line: Vec<_> = std::iter::successors(Some(index), parent)
            .take(MOST_GENERATIONS)
            .collect();
        let oldest = line.last().copied().unwrap_or(index);
        let principal = line
            .iter()
            .copied()
            .find(|&member| !origin(member).is_subagent);
        Kinship {
            principal: principal.unwrap_or(index),
            family: origin(oldest)
                .parent
                .as_deref()
                .unwrap_or(sessions[oldest].0),
            generation: line.len(),
        }
    };
    (0..sessions.len()).map(of).collect()
}

/// Tells which of the copies of a response is counted: the fullest, or else the original.
pub(super) struct Originals<'a> {
    scans: &'a [Arc<Scan>],
    kin: &'a [Kinship<'a>],
    /// What makes the keys of each scan's family unique.
    salts: Vec<u64>,
    /// For each key that several responses have, the first of their ranks.
    best: HashMap<u64, Rank>,
}

/// A response's tokens, its session's generation and place, and its own place there.
type Rank = (Reverse<u64>, usize, usize, usize);

impl<'a> Originals<'a> {
    pub(super) fn among(scans: &'a [Arc<Scan>], kin: &'a [Kinship<'a>]) -> Self {
        let originals = Self {
            scans,
            kin,
            salts: kin.iter().map(|kin| fingerprint(&[kin.family])).collect(),

            best: HashMap::default(),
        };
        // Keys are hashes, so each half of them can be searched alone.
        let halves = in_parallel(&[0, 1], |&half| originals.repeated_keys(half));
        let repeated = HashSet::from_iter(halves.concat());

        let mut best = HashMap::default();
        for index in (0..scans.len()).filter(|_| !repeated.is_empty()) {
            for (place, response) in originals.all_of(index).enumerate() {
                let key = originals.key(index, response);
                if repeated.contains(&key) {
                    let rank = originals.rank(index, place, response);
                    let known = best.entry(key).or_insert(rank);
                    *known = rank.min(*known);
                }
            }
        }
        Self { best, ..originals }
    }

    fn repeated_keys(&self, half: u64) -> Vec<u64> {
        let lengths = self.scans.iter().map(|scan| scan.digest.responses.len());
        let (mut seen, mut repeated) = (HashSet::default(), Vec::new());
        seen.reserve(lengths.sum::<usize>() / 2);
        for index in 0..self.scans.len() {
            for response in self.all_of(index) {
                let key = self.key(index, response);
                if key % 2 == half && !seen.insert(key) {
                    repeated.push(key);
                }
            }
        }
        repeated
    }

    fn all_of(&self, index: usize) -> impl Iterator<Item = &'a Counted> + use<'a> {
        let scan = &self.scans[index];
        let is_counted = !scan.history().origin.is_counted_by_parent;
        scan.digest.counted().take_while(move |_| is_counted)
    }

    fn key(&self, index: usize, response: &Counted) -> u64 {
        let is_salted = response.kind == ResponseKind::KeyedByFamily;
        u64::from_be_bytes(response.key) ^ if is_salted { self.salts[index] } else { 0 }
    }

    fn rank(&self, index: usize, place: usize, response: &Counted) -> Rank {
        (
            Reverse(response.tokens.total()),
            self.kin[index].generation,
            index,
            place,
        )
    }

    /// The responses that count for a scan.
    pub(super) fn of(&self, index: usize) -> Vec<&'a Counted> {
        let mut own = Vec::with_capacity(self.scans[index].digest.responses.len());
        for (place, response) in self.all_of(index).enumerate() {
            let best = self.best.get(&self.key(index, response));
            if best.is_none_or(|best| *best == self.rank(index, place, response)) {
                own.push(response);
            }
        }
        own
    }
}
