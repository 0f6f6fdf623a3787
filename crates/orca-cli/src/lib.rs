//! The `orca-viz` command line. It gathers flags, settings and the environment, then starts a front-end or
//! prints. What is true of a run is decided in `orca-model`, never here.

mod allocator;
mod args;
mod browser;
mod commands;
mod context;
mod demo;
mod directory;
mod errors;
mod http;
mod notify;
mod output;
mod parse;
mod prices;
mod print;
mod report;
mod service;
mod settings;
mod signals;
mod sources;
mod tailscale;
mod token;
mod updates;

use std::process::ExitCode;

use anyhow::{Result, anyhow};
use clap::CommandFactory;

use crate::commands::Cli;
use crate::errors::Exit;

/// The definition of every command and flag, from which the manual and completions are made.
pub fn command() -> clap::Command {
    Cli::command()
}

/// Runs `orca-viz` with this process's arguments.
pub fn run() -> ExitCode {
    let outcome = match demo::run_writer_if_asked() {
        Some(played) => played.map(|()| Exit::Success),
        None => run_command(),
    };
    ExitCode::from(outcome.unwrap_or_else(|error| errors::report(&error)) as u8)
}

fn run_command() -> Result<Exit> {
    let cli = parse::command_line()?;
    let _guard = signals::handle().map_err(|error| anyhow!("could not handle signals: {error}"))?;
    commands::run(cli)
}
