//! Which sessions descend from which, and which of their responses are only copies.
//!
//! A fork begins with a copy of its parent's lines, and need not say whose they were.

use std::cmp::Reverse;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::digest::History;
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

/// For each scan, the places of the counted responses that another is a fuller copy of, or else the
/// original of.
pub(super) fn copies(scans: &[Arc<Scan>], kin: &[Kinship<'_>]) -> Vec<HashSet<usize>> {
    let sums_of = |index: usize| {
        let is_counted = !scans[index].history().origin.is_counted_by_parent;
        scans[index]
            .digest
            .responses
            .sums
            .iter()
            .filter(move |_| is_counted)
    };
    // Marks are random, so each half of them can be gone through alone.
    let halves = in_parallel(&[0, 1], |&half| {
        let (mut holders, mut met) = (HashMap::default(), Vec::new());
        let marks = (0..scans.len())
            .flat_map(sums_of)
            .map(|sum| sum.marks.len());
        holders.reserve(marks.sum::<usize>() / 2);
        for index in 0..scans.len() {
            for sum in sums_of(index) {
                for &mark in sum.marks.iter().filter(|mark| mark[0] % 2 == half) {
                    if let Some(other) = holders.insert(u32::from_ne_bytes(mark), index as u32) {
                        met.push((mark, [other as usize, index]));
                    }
                }
            }
        }
        met
    });
    let repeated: HashSet<_> = halves.iter().flatten().map(|(mark, _)| *mark).collect();
    let suspects: HashSet<_> = halves
        .iter()
        .flatten()
        .flat_map(|(_, scans)| *scans)
        .collect();

    let mut copies = vec![HashSet::default(); scans.len()];
    let mut best = HashMap::default();
    for index in suspects {
        let family = fingerprint(&[kin[index].family]);
        for (place, response) in scans[index]
            .digest
            .responses
            .counted()
            .into_iter()
            .enumerate()
        {
            if !repeated.contains(&response.mark()) {
                continue;
            }
            let family = (response.kind == ResponseKind::KeyedByFamily).then_some(family);
            let rank = (
                Reverse(response.tokens.total()),
                kin[index].generation,
                index,
                place,
            );
            let known = best.entry((response.key, family)).or_insert(rank);
            if *known != rank {
                let (.., index, place) = rank.max(*known);
                copies[index].insert(place);
                *known = rank.min(*known);
            }
        }
    }
    copies
}
