//! Sorting, with one copy of the algorithm.
//!
//! The standard library compiles its sort afresh for every call, and seventy copies of it were a
//! tenth of this crate's code. Here only the positions are sorted, and they always have one type.

use std::cmp::Ordering;

pub(crate) trait Order<T> {
    /// A stable sort, which works out each key once.
    fn order_by<K: Ord>(&mut self, key: impl FnMut(&T) -> K);
}

impl<T> Order<T> for [T] {
    fn order_by<K: Ord>(&mut self, key: impl FnMut(&T) -> K) {
        let keys: Vec<K> = self.iter().map(key).collect();
        let compare = |one: usize, other: usize| keys[one].cmp(&keys[other]);
        sort(keys.len(), &compare, &mut |one, other| {
            self.swap(one, other)
        });
    }
}

fn sort(
    length: usize,
    compare: &dyn Fn(usize, usize) -> Ordering,
    swap: &mut dyn FnMut(usize, usize),
) {
    // For each place, where the item that belongs there is at first.
    let mut sources: Vec<usize> = (0..length).collect();
    sources.sort_by(|&one, &other| compare(one, other));
    for start in 0..length {
        let mut place = start;
        while sources[place] != start {
            let source = std::mem::replace(&mut sources[place], place);
            swap(place, source);
            place = source;
        }
        sources[place] = place;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_the_standard_stable_sort_on_every_short_list() {
        for length in 0..=6 {
            for number in 0..4_usize.pow(length) {
                let digits = (0..length).map(|place| (number / 4_usize.pow(place) % 4, place));
                let mut ordered: Vec<_> = digits.collect();
                let mut expected = ordered.clone();
                expected.sort_by_key(|(digit, _)| *digit);
                ordered.order_by(|(digit, _)| *digit);
                assert_eq!(ordered, expected);
            }
        }
    }
}
