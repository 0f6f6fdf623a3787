//! Mapping items on several threads.

use std::num::NonZero;
use std::panic::resume_unwind;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use parking_lot::Mutex;

/// Each thread may hold a whole file or run in memory.
const MOST_THREADS: usize = 8;

/// Maps items on every core, and keeps their order. This is for work that computes.
pub(crate) fn in_parallel<T: Sync, U: Send>(items: &[T], map: impl Fn(&T) -> U + Sync) -> Vec<U> {
    // On Linux, asking reads several files.
    static CORES: LazyLock<usize> =
        LazyLock::new(|| thread::available_parallelism().map_or(1, NonZero::get));
    on_threads(MOST_THREADS.min(*CORES), items, &map)
}

/// Maps each item on a thread of its own, and keeps their order. This is for work that waits.
pub(crate) fn side_by_side<T: Sync, U: Send>(items: &[T], map: impl Fn(&T) -> U + Sync) -> Vec<U> {
    on_threads(items.len(), items, &map)
}

/// Does two things at once, the first on the caller's thread.
pub(crate) fn both<T, U: Send>(
    one: impl FnOnce() -> T,
    other: impl FnOnce() -> U + Send,
) -> (T, U) {
    thread::scope(|scope| {
        let other = scope.spawn(other);
        (
            one(),
            other.join().unwrap_or_else(|panic| resume_unwind(panic)),
        )
    })
}

fn on_threads<T: Sync, U: Send>(
    threads: usize,
    items: &[T],
    map: &(dyn Fn(&T) -> U + Sync),
) -> Vec<U> {
    let results: Vec<_> = items.iter().map(|_| Mutex::new(None)).collect();
    share_out(threads, items.len(), &|position| {
        *results[position].lock() = Some(map(&items[position]));
    });
    results.into_iter().filter_map(Mutex::into_inner).collect()
}

/// Gives each position up to `count` to whichever thread is free, of which the caller's is one.
fn share_out(threads: usize, count: usize, work: &(dyn Fn(usize) + Sync)) {
    let next = AtomicUsize::new(0);
    let take_turns = || {
        let positions = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        positions
            .take_while(|&position| position < count)
            .for_each(work);
    };
    thread::scope(|scope| {
        for _ in 1..threads.min(count) {
            scope.spawn(take_turns);
        }
        take_turns();
    });
}
