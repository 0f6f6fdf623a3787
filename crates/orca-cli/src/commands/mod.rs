//! The commands, one to a file: its flags, then what it does.

mod agents;
mod attention;
mod completions;
mod export;
mod ledger;
mod list_dbs;
mod log;
mod runs;
mod search;
mod serve;
mod show;
mod status;
mod task;
mod tasks;
mod timeline;
mod top;
mod wait;

use anyhow::Result;
use clap::Subcommand;

pub(crate) use self::serve::Args as ServeArgs;
use crate::args::Cli;
use crate::context::Context;
use crate::exit::Exit;
use crate::output::Output;

#[derive(Debug, Subcommand)]
pub(crate) enum Command {
    Top(top::Args),
    Status(status::Args),
    Attention(attention::Args),
    Wait(wait::Args),
    Runs(runs::Args),
    Show(show::Args),
    Task(task::Args),
    Log(log::Args),
    Tasks(tasks::Args),
    Agents(agents::Args),
    Timeline(timeline::Args),
    Search(search::Args),
    Export(export::Args),
    Ledger(ledger::Args),
    Completions(completions::Args),
}

pub(crate) fn run(cli: Cli) -> Result<Exit> {
    let out = &mut Output::stdout();
    // A view starts at once and takes in the live context later. Anything else must wait for it.
    let open_view = || Context::open(&cli.global);
    let open = || open_view().map(Context::with_live_context);
    match &cli.command {
        None if cli.list_dbs => list_dbs::run(&cli.global, out)?,
        None => serve::run(&cli.serve, &open_view()?, out)?,
        Some(Command::Top(args)) => top::run(args, &open_view()?)?,
        Some(Command::Status(args)) => status::run(args, &open()?, out)?,
        Some(Command::Attention(args)) => return attention::run(args, &open()?, out),
        Some(Command::Wait(args)) => return wait::run(args, &open()?, out),
        Some(Command::Runs(args)) => runs::run(args, &open()?, out)?,
        Some(Command::Show(args)) => show::run(args, &open()?, out)?,
        Some(Command::Task(args)) => task::run(args, &open()?, out)?,
        Some(Command::Log(args)) => log::run(args, &open()?, out)?,
        Some(Command::Tasks(args)) => tasks::run(args, &open()?, out)?,
        Some(Command::Agents(args)) => agents::run(args, &open()?, out)?,
        Some(Command::Timeline(args)) => timeline::run(args, &open()?, out)?,
        Some(Command::Search(args)) => search::run(args, &open()?, out)?,
        Some(Command::Export(args)) => return export::run(args, &open()?, out),
        Some(Command::Ledger(args)) => return ledger::run(args, &cli.global, out),
        Some(Command::Completions(args)) => completions::run(args, out)?,
    }
    out.finish(Ok(()), Exit::Success)
}
