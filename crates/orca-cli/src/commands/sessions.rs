//! `orca-viz sessions`.

use anyhow::Result;
use chrono::Local;
use orca_model::setup::When;
use orca_model::{json, present};

use crate::context::Context;
use crate::output::{Findings, Output};

/// List the agents that are alive or have ended lately, in Orca and outside it
///
/// An agent is at rest when it is idle, with no prompt, subagent or background work. `peek` and
/// `wait --session` take its id. COST is that of its whole session, with its subagents.
#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// Also list those that were active in this long (8h), or since a time or a date [default: 1h]
    #[arg(long, value_name = "WHEN")]
    since: Option<When>,
}

pub(super) fn run(args: &Args, context: &Context, out: &mut Output) -> Result<()> {
    let snapshot = &context.snapshot;
    let since = args
        .since
        .map(|when| when.resolve(snapshot.agents_now_on(None), &Local));
    let mut sessions = context.source.sessions(since)?;
    sessions.retain(|session| context.scope.keeps_session(session));
    if context.json {
        return out.json(&json::sessions(snapshot, &sessions));
    }
    let blocks = present::session_list(snapshot, &sessions);
    out.blocks(blocks, Findings::InBrief)
}
