//! The selections, orders and sums that the front-ends share.

mod alerts;
mod catch_up;
mod corpus;
mod critical_path;
mod filter;
mod overview;
mod present;
mod statistics;
mod table;
mod timeline;

use std::sync::Arc;

use orca_fixtures::Fixture;
use orca_model::RunDetail;

use crate::support::open;

/// The most recently active run.
fn latest(orca: &Fixture) -> Arc<RunDetail> {
    let source = open(orca);
    source.run(&source.snapshot().latest().unwrap().id).unwrap()
}
