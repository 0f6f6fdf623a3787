//! `orca-viz status`.

use anyhow::Result;
use chrono::Local;
use orca_model::present::{self, CatchUp, Totals};
use orca_model::setup::When;
use orca_model::{Liveness, Notice, json};

use crate::context::Context;
use crate::output::{Findings, Output};

/// Say who works, who waits and what finished lately
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  orca-viz status --since 8h
  tmux set -g status-right '#(orca-viz status --short)'")]
pub(super) struct Args {
    /// List what finished in this long (8h), or since 22:00, yesterday or a date [default: 1h]
    ///
    /// Tasks are grouped by project and run, failures first. Agents in no run follow. Each has a line
    /// of its result.
    #[arg(long, value_name = "WHEN")]
    since: Option<When>,

    /// Print one plain line of counts, for a status bar
    #[arg(long, conflicts_with = "since")]
    pub(super) short: bool,
}

pub(super) fn run(args: &Args, context: &Context, out: &mut Output) -> Result<()> {
    let snapshot = &context.snapshot;
    let since = args.since.map(|when| when.resolve(snapshot.now(), &Local));
    let catch_up = CatchUp::read(&context.source, &context.scope, since)?;
    let overview = catch_up.overview(&context.source, snapshot)?;
    if context.json {
        return out.json(&json::status(&overview));
    }
    out.wrapped(0, overview.totals.headline())?;
    out.blocks(overview.blocks(&context.scope), Findings::InBrief)?;
    if !overview.needs.is_empty() {
        out.gap()?;
        out.hint("`orca-viz attention` says how to fix what needs you.")?;
    }
    Ok(())
}

/// The line holds no text from the database, which tmux would read as a format.
pub(super) fn short(context: &Context, out: &mut Output) -> Result<()> {
    let (snapshot, totals) = (&context.snapshot, Totals::of(&context.snapshot));
    if context.json {
        return out.json_line(&json::document(snapshot, json::field("totals", totals)));
    }
    let is_live = snapshot
        .machines()
        .any(|source| source.liveness == Liveness::Running && !source.demo);
    let state = (!is_live).then(|| snapshot.source().label().to_owned());
    let is_blind = snapshot.notices.iter().any(Notice::is_warning);
    let doubt = is_blind.then(|| "incomplete".to_owned());
    out.line(present::dotted([state, Some(totals.to_string()), doubt]))
}
