//! `orca-viz remote-serve`: the far side of `--remote`.

use std::io;

use anyhow::Result;
use orca_model::{discover, serve_remote};

use crate::args::GlobalArgs;
use crate::demo;

/// It serves one database, and never this machine's own remotes or history.
pub(super) fn run(global: &GlobalArgs) -> Result<()> {
    let demo = global.source.demo.then(demo::start).transpose()?;
    let (database, options) = match &demo {
        Some(demo) => (demo.path().to_owned(), global.options().demo()),
        None => (discover(&global.source.environment())?, global.options()),
    };
    Ok(serve_remote(
        database,
        options,
        io::stdin().lock(),
        io::stdout(),
    )?)
}
