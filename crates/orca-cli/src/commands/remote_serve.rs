//! `orca-viz remote-serve`: the far side of `--remote`.

use std::io;

use anyhow::Result;
use orca_model::setup::serve_remote;
use orca_model::{Error, discover};

use crate::args::GlobalArgs;
use crate::demo;

/// It serves this machine's agents and one database, and never this machine's own remotes or history.
pub(super) fn run(global: &GlobalArgs) -> Result<()> {
    let demo = global.source.demo.then(demo::start).transpose()?;
    let (database, options) = match (&demo, discover(&global.source.environment())) {
        (Some(demo), _) => (Some(demo.path().to_owned()), global.options().demo()),
        (None, Err(Error::NothingFound { .. })) => (None, global.options()),
        (None, found) => (Some(found?), global.options()),
    };
    Ok(serve_remote(
        database.as_deref(),
        options,
        io::stdin().lock(),
        io::stdout(),
    )?)
}
