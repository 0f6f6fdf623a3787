//! `orca-viz ledger`.

mod print;
mod record;
mod transfer;

use std::io;

use anyhow::{Result, anyhow};
use clap::Subcommand;
use clap::error::ErrorKind;
use orca_model::ledger::{Entry, Ledger, LedgerError};
use orca_model::{Error, Source, json};
use serde::Serialize;

use crate::args::GlobalArgs;
use crate::context::Context;
use crate::exit::Exit;
use crate::output::{self, Output};

/// See whether work is really done, and record checks and acceptances
///
/// For each task this shows what its agent reported, what Git shows in its worktree, what people
/// have checked, and what evidence is still missing. Git is only read.
///
/// The commands below write to orca-viz's own ledger, in ORCA_VIZ_HOME or your data directory,
/// where it outlives Orca's deletion of a run. None of them tells Orca or an agent anything.
#[derive(Debug, clap::Args)]
#[command(
    override_usage = "orca-viz ledger [OPTIONS] [RUN]\n       orca-viz ledger [OPTIONS] <COMMAND>"
)]
#[command(after_help = "\
Examples:
  orca-viz ledger latest
  orca-viz ledger criterion add task_3f9 \"Refunds round to the cent\"
  orca-viz ledger check task_3f9 --criterion 1 -- cargo test
  orca-viz ledger accept task_3f9")]
pub(crate) struct Args {
    /// The run: an id, the start of one, or `latest` [default: every run]
    run: Option<String>,

    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Debug, Subcommand)]
enum Command {
    /// Print one task's evidence, with everything that was recorded about it
    Show {
        /// The task: an id or the start of one
        task: String,
    },
    #[command(flatten)]
    Record(record::Command),
    Export(transfer::ExportArgs),
    Import(transfer::ImportArgs),
}

/// The ledger, beside Orca's database if there is one.
struct LedgerContext {
    ledger: Ledger,
    orca: Option<Context>,
    json: bool,
}

pub(super) fn run(args: &Args, global: &GlobalArgs, out: &mut Output) -> Result<Exit> {
    dispatch(args, global, out).map_err(|error| error.downcast().map_or_else(|it| it, advise))
}

fn dispatch(args: &Args, global: &GlobalArgs, out: &mut Output) -> Result<Exit> {
    // clap's own check for this would also refuse `--db` in front of the command.
    if let (Some(run), Some(_)) = (&args.run, &args.command) {
        let message = format!("a ledger command takes no run, so leave out '{run}'");
        return Err(clap::Error::raw(ErrorKind::ArgumentConflict, message).into());
    }
    let context = LedgerContext {
        ledger: Ledger::locate(&global.source.environment())?,
        orca: None,
        json: global.json,
    };
    match &args.command {
        None => list(args.run.as_deref(), &context.with_orca(global)?, out),
        Some(Command::Show { task }) => show(task, &context.with_orca(global)?, out),
        Some(Command::Record(command)) => record::run(command, &context.with_orca(global)?, out),
        Some(Command::Export(args)) => transfer::export(args, &context, out),
        Some(Command::Import(args)) => transfer::import(args, &context, out),
    }
}

fn list(run: Option<&str>, context: &LedgerContext, out: &mut Output) -> Result<Exit> {
    let reviews = match run {
        Some(run) => vec![context.ledger.review_run(context.source(), run)?],
        None => context.ledger.review_all(context.source())?,
    };
    let printed = if context.json {
        context.print_entries(reviews.iter().flat_map(|review| &review.entries), out)
    } else if reviews.is_empty() {
        out.aside("There are no tasks to review yet.")
    } else {
        reviews
            .iter()
            .try_for_each(|review| print::review(review, out))
    };
    out.finish(printed, Exit::Success)
}

fn show(task: &str, context: &LedgerContext, out: &mut Output) -> Result<Exit> {
    let entry = context.ledger.task(context.source(), task)?.entry()?;
    let printed = match context.json {
        true => context.print_entries([&entry], out),
        false => print::entry_in_place(&entry, out).and_then(|()| print::history(&entry, out)),
    };
    out.finish(printed, Exit::Success)
}

impl LedgerContext {
    /// Opens the source. A ledger can be read without one, unless it was named.
    fn with_orca(self, global: &GlobalArgs) -> Result<Self> {
        let orca = match Context::open(global) {
            Ok(context) => Some(context),
            Err(error)
                if matches!(error.downcast_ref(), Some(Error::NothingFound { .. }))
                    && self.ledger.path().exists() =>
            {
                None
            }
            Err(error) => return Err(error),
        };
        match &orca {
            Some(context) => context.announce(),
            None if self.json => {}
            None => output::note("Found no Orca database; showing only what the ledger has kept"),
        }
        Ok(Self { orca, ..self })
    }

    fn source(&self) -> Option<&Source> {
        self.orca.as_ref().map(|context| &context.source)
    }

    fn print_entries<'a>(
        &self,
        entries: impl IntoIterator<Item = &'a Entry>,
        out: &mut Output,
    ) -> io::Result<()> {
        #[derive(Serialize)]
        struct Body<'a> {
            entries: Vec<&'a Entry>,
        }

        let entries = entries.into_iter().collect();
        self.print_json(Body { entries }, out)
    }

    fn print_json(&self, body: impl Serialize, out: &mut Output) -> io::Result<()> {
        match &self.orca {
            Some(context) => out.json(&json::document(&context.snapshot, body)),
            None => out.json_without_source(body),
        }
    }
}

/// Joins the ledger's cause to what a person can do about it.
fn advise(error: LedgerError) -> anyhow::Error {
    let advice = match error {
        LedgerError::Source(error) => return error.into(),
        LedgerError::NoDirectory => "set ORCA_VIZ_HOME",
        LedgerError::Damaged { .. } => {
            "nothing was changed, so repair that file or use a copy of it"
        }
        LedgerError::UnknownVersion { .. } => "nothing was changed; use the orca-viz that wrote it",
        LedgerError::TooLarge { .. } => {
            "nothing was changed; ORCA_VIZ_HOME can start another ledger"
        }
        LedgerError::Locked { .. } => "nothing was changed; try again once it has ended",
        LedgerError::Conflict { .. } => {
            "nothing was imported; take those tasks out of the file to import the rest"
        }
        _ => return error.into(),
    };
    anyhow!("{error}; {advice}")
}
