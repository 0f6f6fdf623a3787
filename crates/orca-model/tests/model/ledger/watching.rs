//! A review that is kept up to date.

use std::sync::mpsc::{self, RecvTimeoutError};

use orca_fixtures::testing::PATIENCE;
use orca_model::ledger::EntryState;

use super::*;
use crate::support::run_id;

#[test]
#[ignore = "needs git"]
fn a_watcher_follows_the_database_the_ledger_and_the_worktree_until_it_is_dropped() {
    let desk = Desk::new();
    let cart = desk.worktree("cart");
    let worker = desk.start("Cart totals", Host::Local, &cart.0);
    let source = desk.source();
    let (sender, reviews) = mpsc::channel();
    let run = run_id(desk.run);
    let watcher = desk
        .ledger
        .watch(&source, &run, move |review| _ = sender.send(review));
    let becomes =
        |state| while reviews.recv_timeout(PATIENCE).unwrap().entries[0].state != state {};

    becomes(EntryState::Working);
    desk.orca.succeed(worker);
    source.refresh();
    becomes(EntryState::AwaitingReview);
    desk.check(worker.task, &[], "true").unwrap();
    desk.add(worker.task, ACCEPT);
    becomes(EntryState::Accepted);
    cart.write("README", "edited");
    becomes(EntryState::AwaitingReview);

    drop(watcher);
    let end = std::iter::repeat_with(|| reviews.recv_timeout(PATIENCE)).find_map(Result::err);
    assert_eq!(end, Some(RecvTimeoutError::Disconnected));
}
