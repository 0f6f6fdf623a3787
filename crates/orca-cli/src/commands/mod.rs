//! The commands, one to a file: its flags, then what it does.

mod agents;
mod attention;
mod changes;
mod completions;
mod config;
mod doctor;
mod export;
mod ledger;
mod list_dbs;
mod log;
mod mcp;
mod notify;
mod peek;
mod prices;
mod remote_serve;
mod runs;
mod search;
mod serve;
mod service;
mod sessions;
mod show;
mod snooze;
mod status;
mod task;
mod tasks;
mod timeline;
mod top;
mod url;
mod usage;
mod wait;

use anyhow::Result;
use clap::builder::styling::{AnsiColor, Style, Styles};
use clap::{CommandFactory, Parser, Subcommand};

use crate::args::{GlobalArgs, PageArgs};
use crate::context::Context;
use crate::errors::Exit;
use crate::output::Output;
use crate::sources::Awaits;

const STYLES: Styles = Styles::plain()
    .header(Style::new().bold())
    .usage(Style::new().bold())
    .literal(AnsiColor::Cyan.on_default());

const EXAMPLES: &str = "\
Examples:
  orca-viz                 Open the live page in a browser
  orca-viz --demo          Look around without Orca
  orca-viz top             Watch in the terminal
  orca-viz sessions        List the agents, in Orca and outside it
  orca-viz attention       See what is stuck, and how to fix it
  orca-viz export latest   Keep the latest run as a file

Exit codes:
  0    Success
  1    Failure
  2    The command line is wrong
  3    `attention --check` found something blocked
  124  `wait` timed out";

/// See what Orca's agents are doing, and why a run has stopped
///
/// orca-viz reads Orca's database and the agents' own files, and never changes them. Without a
/// command it serves a live page on this machine and opens it in a browser.
///
/// A RUN is an id, the start of one, `latest`, or `mine` in one of Orca's terminals. A TASK or a
/// SESSION is an id or the start of one. The `run_` or `task_` in front may be left out, and NAME:ID picks one
/// machine's. Results go to standard output, and everything else to standard error.
#[derive(Debug, Parser)]
#[command(name = "orca-viz", version, styles = STYLES, max_term_width = 100)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Cli {
    #[command(subcommand)]
    command: Option<Command>,

    /// List every place a database could be, in order of choice, and exit
    ///
    /// Each is shown with whether its Orca is running, its schema version, its last write, and the
    /// reason if it cannot be used.
    #[arg(long)]
    list_dbs: bool,

    #[command(flatten)]
    page: PageArgs,

    #[command(flatten)]
    pub(crate) global: GlobalArgs,
}

#[derive(Debug, Subcommand)]
enum Command {
    Top(top::Args),
    #[command(flatten)]
    Query(Query),
    Ledger(ledger::Args),
    Mcp(mcp::Args),
    Doctor(doctor::Args),
    Prices(prices::Args),
    Url(url::Args),
    Config(config::Args),
    Service(service::Args),
    Notify(notify::Args),
    Completions(completions::Args),
    /// Answer the orca-viz that started this one through --remote
    #[command(hide = true)]
    RemoteServe,
}

// The commands that answer from a source as it is when they open it.
#[derive(Debug, Subcommand)]
enum Query {
    Status(status::Args),
    Attention(attention::Args),
    Snooze(snooze::Args),
    Wait(wait::Args),
    Sessions(sessions::Args),
    Runs(runs::Args),
    Show(show::Args),
    Task(task::Args),
    Peek(peek::Args),
    Log(log::Args),
    Tasks(tasks::Args),
    Agents(agents::Args),
    Usage(usage::Args),
    Changes(changes::Args),
    Timeline(timeline::Args),
    Search(search::Args),
    Export(export::Args),
}

pub(crate) fn run(cli: Cli) -> Result<Exit> {
    let (global, out) = (&cli.global, &mut Output::stdout());
    let view = |awaits| Context::open_view(global, awaits);
    if global.source.show_secrets {
        orca_model::setup::show_secrets();
    }
    match cli.command {
        None if cli.list_dbs => list_dbs::run(global, out)?,
        None => {
            // Archives are parsed on many threads at once, and those would queue for a shared heap.
            if global.source.history.is_empty() && global.source.archive.is_none() {
                crate::allocator::share_one_heap();
            }
            let awaits = if cli.page.wait_for_db {
                Awaits::AnyDatabase
            } else {
                Awaits::Discovery
            };
            serve::run(&cli.page, &view(awaits)?, out)?;
        }
        Some(Command::Top(args)) => top::run(&args, &view(Awaits::Discovery)?)?,
        Some(Command::Query(query)) => {
            let context = query.open(global)?;
            let outcome = query.answer(&context, out);
            context.warn_of_damaged_history();
            return outcome;
        }
        Some(Command::Ledger(args)) => return ledger::run(args, global, out),
        Some(Command::Mcp(_)) => mcp::run(&view(Awaits::Discovery)?, global.source.remote_wait)?,
        Some(Command::Doctor(_)) => doctor::run(global, out)?,
        Some(Command::Prices(args)) => prices::run(&args, global, out)?,
        Some(Command::Url(args)) => url::run(&args, global, out)?,
        Some(Command::RemoteServe) => remote_serve::run(global)?,
        Some(Command::Config(_)) => config::run(global, out)?,
        Some(Command::Service(args)) => service::run(&args, global, out)?,
        Some(Command::Notify(args)) => return notify::run(&args, global, out),
        Some(Command::Completions(args)) => completions::run(&args, Cli::command(), out)?,
    }
    out.finish(Ok(()), Exit::Success)
}

impl Query {
    /// Opens the source, waits for what the command needs of it, and says what is missing.
    fn open(&self, global: &GlobalArgs) -> Result<Context> {
        use Query::{Agents, Export, Log, Runs, Sessions, Show, Status, Task, Tasks, Timeline};
        // Agents are shown without Orca, but a command about runs says that it found no database.
        let awaits = match self {
            Runs(_) | Show(_) | Task(_) | Log(_) => Awaits::Nothing,
            Tasks(_) | Agents(_) | Timeline(_) | Export(_) => Awaits::Nothing,
            _ => Awaits::Discovery,
        };
        let options = match self {
            Self::Usage(_) | Self::Search(_) => global.options().without_mail(),
            _ => global.options(),
        };
        let mut context = Context::open_with(global, options, awaits)?;
        if !matches!(self, Self::Usage(_)) {
            context.read_live_context();
        }
        match self {
            // A status bar has room for neither costs nor caveats.
            Status(args) if args.short => return Ok(context),
            // It checks its flags before it says anything else.
            Export(_) => return Ok(context),
            Status(_) | Sessions(_) | Agents(_) => context.count_usage(),
            _ => {}
        }
        context.print_caveats();
        Ok(context)
    }

    fn answer(&self, context: &Context, out: &mut Output) -> Result<Exit> {
        match self {
            Self::Status(args) if args.short => status::short(context, out)?,
            Self::Status(args) => status::run(args, context, out)?,
            Self::Attention(args) => return attention::run(args, context, out),
            Self::Snooze(args) => snooze::run(args, context, out)?,
            Self::Wait(args) => return wait::run(args, context, out),
            Self::Sessions(args) => sessions::run(args, context, out)?,
            Self::Runs(args) => runs::run(args, context, out)?,
            Self::Show(args) => show::run(args, context, out)?,
            Self::Task(args) => task::run(args, context, out)?,
            Self::Peek(args) => peek::run(args, context, out)?,
            Self::Log(args) => log::run(args, context, out)?,
            Self::Tasks(args) => tasks::run(args, context, out)?,
            Self::Agents(args) => agents::run(args, context, out)?,
            Self::Usage(args) => usage::run(args, context, out)?,
            Self::Changes(args) => changes::run(args, context, out)?,
            Self::Timeline(args) => timeline::run(args, context, out)?,
            Self::Search(args) => search::run(args, context, out)?,
            Self::Export(args) => return export::run(args, context, out),
        }
        out.finish(Ok(()), Exit::Success)
    }
}
