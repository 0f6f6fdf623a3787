//! `orca-viz top`.

use std::env;
use std::sync::mpsc;

use anyhow::Result;
use orca_model::ledger::Ledger;
use orca_tui::{Config, Extras};

use crate::args::{NotifyArgs, PatternArgs};
use crate::context::Context;
use crate::notify::Channels;
use crate::signals;

/// Watch every run live, in the terminal
///
/// A tree of runs and tasks, with what needs a person at the top, over a pane with the selected
/// task's findings, conversation, spec, result and attempts. It only displays. Press ? for the
/// keys and q to quit. Set NO_COLOR to do without colour.
#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// Start with finished and dormant work unfolded
    #[arg(long)]
    all: bool,

    /// Draw with ASCII characters only
    #[arg(long)]
    ascii: bool,

    #[command(flatten)]
    notify: NotifyArgs,

    #[command(flatten)]
    wanted: PatternArgs,
}

pub(super) fn run(args: &Args, context: &Context) -> Result<()> {
    let conditions = &args.wanted.conditions;
    let config = Config {
        pattern: args.wanted.pattern(&context.snapshot),
        statuses: conditions.status.clone(),
        agent: conditions.agent.clone(),
        needs_me: conditions.needs_me,
        all: args.all,
        ascii: args.ascii,
        colour: wants_colour(),
        poll_interval: context.interval,
        ledger: Ledger::locate(&context.environment).ok(),
    };
    context.print_caveats();
    let _live = context.watch_live_context();

    let (warn, warnings) = mpsc::channel();
    let _notifier = Channels::new(&args.notify)?.start(context, move |it| drop(warn.send(it)));
    // The view hears these signals itself, and restores the terminal before it returns.
    signals::stop_with(|| {});
    let mut extras = Extras::default();
    extras.scope = context.scope.clone();
    extras.warnings = Some(warnings);
    Ok(orca_tui::run_with(context.source.clone(), config, extras)?)
}

fn wants_colour() -> bool {
    env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
        && env::var_os("TERM").is_none_or(|name| name != "dumb")
}
