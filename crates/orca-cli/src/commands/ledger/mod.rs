//! `orca-viz ledger`.

mod context;
mod print;
mod record;
mod transfer;

use anyhow::{Result, anyhow};
use clap::Subcommand;
use orca_model::ledger::LedgerError;
use orca_model::setup::StoreError;

use self::context::LedgerContext;
use crate::args::GlobalArgs;
use crate::errors::{self, Exit};
use crate::output::Output;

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
pub(super) struct Args {
    /// The run: an id, the start of one, or `latest` [default: every run]
    run: Option<String>,

    #[command(subcommand)]
    command: Option<LedgerCommand>,
}

#[derive(Debug, Subcommand)]
enum LedgerCommand {
    /// Print one task's evidence, with everything that was recorded about it
    Show {
        /// The task: an id or the start of one
        task: String,
    },
    #[command(flatten)]
    Record(record::RecordCommand),
    Export(transfer::ExportArgs),
    Import(transfer::ImportArgs),
}

pub(super) fn run(args: Args, global: &GlobalArgs, out: &mut Output) -> Result<Exit> {
    dispatch(args, global, out).map_err(|error| error.downcast().map_or_else(|other| other, advise))
}

fn dispatch(args: Args, global: &GlobalArgs, out: &mut Output) -> Result<Exit> {
    // clap's own check for this would also refuse `--db` in front of the command.
    if let (Some(run), Some(_)) = (&args.run, &args.command) {
        let message = format!("a ledger command takes no run, so leave out '{run}'");
        return Err(errors::usage(&message));
    }
    let is_transfer = matches!(
        args.command,
        Some(LedgerCommand::Export(_) | LedgerCommand::Import(_))
    );
    let context = &LedgerContext::open(global, !is_transfer)?;
    let mut exit = Exit::Success;
    let printed = match args.command {
        None => list(args.run.as_deref(), context, out),
        Some(LedgerCommand::Show { task }) => show(&task, context, out),
        Some(LedgerCommand::Record(command)) => {
            record::run(command, context, out).map(|own| exit = own)
        }
        Some(LedgerCommand::Export(args)) => transfer::export(&args, context, out),
        Some(LedgerCommand::Import(args)) => transfer::import(&args, context, out),
    };
    if let Some(orca) = &context.orca {
        orca.warn_of_damaged_history();
    }
    out.finish(printed, exit)
}

fn list(run: Option<&str>, context: &LedgerContext, out: &mut Output) -> Result<()> {
    let (ledger, source) = (&context.ledger, context.source());
    let mut reviews = match run {
        Some(run) => vec![ledger.review_run(source, &context.run_name(run)?)?],
        None => ledger.review_all(source)?,
    };
    reviews.retain(|review| context.is_in_scope(&review.run_id));
    if context.json {
        let entries = reviews.iter().flat_map(|review| &review.entries);
        context.print_entries(&Vec::from_iter(entries), out)
    } else if reviews.is_empty() {
        out.note("There are no tasks to review yet.")
    } else {
        reviews
            .iter()
            .try_for_each(|review| print::review(review, out))
    }
}

fn show(task: &str, context: &LedgerContext, out: &mut Output) -> Result<()> {
    let entry = context.ledger.task(context.source(), task)?.entry()?;
    if context.json {
        return context.print_entries(&[&entry], out);
    }
    print::entry_in_place(&entry, out)?;
    print::history(&entry, out)
}

/// Joins the ledger's cause to what a person can do about it.
fn advise(error: LedgerError) -> anyhow::Error {
    let advice = match error {
        LedgerError::Source(error) => return error.into(),
        LedgerError::NoDirectory => "set ORCA_VIZ_HOME",
        LedgerError::Store(StoreError::Damaged { .. }) => {
            "nothing was changed, so repair that file or use a copy of it"
        }
        LedgerError::Store(StoreError::UnknownVersion { .. }) => {
            "nothing was changed; use the orca-viz that wrote it"
        }
        LedgerError::Store(StoreError::TooLarge { .. }) => {
            "nothing was changed; ORCA_VIZ_HOME can start another ledger"
        }
        LedgerError::Store(_) => "nothing was changed",
        LedgerError::Conflict { .. } => {
            "nothing was imported; take those tasks out of the file to import the rest"
        }
        _ => return error.into(),
    };
    anyhow!("{error}; {advice}")
}
