//! `--demo`. Its writer is this program again, in a process of its own so that it holds its own
//! locks. That process removes the database when this one ends, however it ends.

use std::env;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, anyhow};
use orca_fixtures::demo::Demo;

/// The writer's first argument. clap never sees it, and so keeps it out of help and completions.
const WRITER: &str = "__demo-writer";

pub(crate) fn start() -> Result<Demo> {
    let start = || {
        let mut writer = Command::new(env::current_exe()?);
        writer.arg(WRITER);
        Demo::start(writer)
    };
    start().map_err(|error| {
        anyhow!(
            "could not start the demo ({error}); check that the temporary directory is writable"
        )
    })
}

/// Writes the demo's database if this process was started as its writer.
pub(crate) fn run_writer_if_asked() -> Option<Result<()>> {
    let mut args = env::args_os().skip(1);
    args.next().filter(|first| first == WRITER)?;
    let played = orca_fixtures::demo::play(&PathBuf::from(args.next()?));
    Some(played.map_err(|error| anyhow!("the demo stopped ({error})")))
}
