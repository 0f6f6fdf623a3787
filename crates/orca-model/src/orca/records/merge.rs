//! Merging two reads of one table.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::Identified;

/// Every row of either list, with a row that both have taken from `newer`. The order of both lists
/// is kept. Where that leaves a choice, rows that only `older` has come first.
pub(super) fn merge_rows<T: Identified>(older: &[Arc<T>], newer: &[Arc<T>]) -> Vec<Arc<T>> {
    let rows = [older, newer].concat();
    let mut identities: Vec<_> = rows.iter().map(|row| row.identity()).collect();
    let of_newer = identities.split_off(older.len());
    let order = merged_order(identities, of_newer).into_iter();
    order.map(|position| Arc::clone(&rows[position])).collect()
}

/// The rows to take, by their positions in `older` followed by `newer`.
fn merged_order(older: Vec<String>, newer: Vec<String>) -> Vec<usize> {
    let count = older.len();
    let positions: HashMap<_, usize> = keys(older).zip(0..).collect();
    let in_older: Vec<_> = keys(newer).map(|key| positions.get(&key)).collect();
    let shared: HashSet<_> = in_older.iter().flatten().copied().collect();
    let mut only_older = (0..count).filter(|row| !shared.contains(row)).peekable();

    let (mut merged, mut pending) = (Vec::new(), Vec::new());
    for (row, position) in (count..).zip(in_older) {
        pending.push(row);
        if let Some(position) = position {
            while let Some(earlier) = only_older.next_if(|older| older < position) {
                merged.push(earlier);
            }
            merged.append(&mut pending);
        }
    }
    merged.extend(only_older.chain(pending));
    merged
}

/// Each identity with a number, because a damaged file can repeat one.
fn keys(identities: Vec<String>) -> impl Iterator<Item = (String, usize)> {
    let mut counts = HashMap::<_, usize>::default();
    identities.into_iter().map(move |identity| {
        let count = counts.entry(identity.clone()).or_default();
        *count += 1;
        (identity, *count)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A row is a letter, and its case tells the versions apart.
    impl Identified for char {
        fn identity(&self) -> String {
            self.to_ascii_lowercase().into()
        }
    }

    #[test]
    fn every_row_is_kept_once_and_in_order() {
        let rows = |text: &str| Vec::from_iter(text.chars().map(Arc::new));
        for (older, newer, expected) in [
            ("abc", "", "abc"),
            ("abc", "DE", "abcDE"),
            ("abcd", "BE", "aBcdE"),
            ("ad", "ABCD", "ABCD"),
            ("abd", "CD", "abCD"),
            ("abc", "CA", "bCA"),
            ("aab", "A", "Aab"),
        ] {
            assert_eq!(merge_rows(&rows(older), &rows(newer)), rows(expected));
        }
    }
}
