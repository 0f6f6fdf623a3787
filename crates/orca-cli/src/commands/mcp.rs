//! `orca-viz mcp`.

use std::time::Duration;

use anyhow::Result;
use orca_mcp::Config;
use orca_model::setup::Caller;

use crate::context::Context;

/// Answer a coordinating agent, as an MCP server on standard input and output
///
/// Its tools only read: attention, status, sessions, run, task, usage, search and wait. An answer is under 4 KB
/// unless more is asked for, and marks what agents wrote as untrusted. In one of Orca's terminals,
/// the run `mine` is the caller's own.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  claude mcp add --scope user orca-viz -- orca-viz mcp
  codex mcp add orca-viz -- orca-viz mcp")]
pub(super) struct Args {}

pub(super) fn run(context: &Context, remote_wait: Duration) -> Result<()> {
    let _live = context.watch_live_context();
    let config = Config {
        caller: Caller::current(),
        scope: context.scope.clone(),
        poll_interval: context.interval,
        remote_wait,
    };
    Ok(orca_mcp::serve(context.source.clone(), config)?)
}
