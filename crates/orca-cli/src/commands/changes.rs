//! `orca-viz changes`.

use anyhow::Result;
use orca_model::json;
use orca_model::present::{Changes, Link};

use crate::context::Context;
use crate::output::{Findings, Output};

/// List the files that agents have edited, and who edited each
///
/// Edits are read from transcripts. Those made through a shell cannot be seen, so there may be more.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  orca-viz changes latest
  orca-viz changes --file src/cart.rs")]
pub(super) struct Args {
    /// Only this run, task or agent [default: the recent runs and the listed agents]
    #[arg(value_name = "RUN|TASK|SESSION")]
    target: Option<String>,

    /// Keep the files whose path is this, or ends in it
    #[arg(long, value_name = "PATH", help_heading = "Filters")]
    file: Option<String>,
}

pub(super) fn run(args: &Args, context: &Context, out: &mut Output) -> Result<()> {
    let target = args.target.as_ref().map(|text| context.find_anything(text));
    let target = target.transpose()?;
    let run = target.as_ref().and_then(Link::run);
    let snapshot = context.narrow(&context.source.count_usage(run));
    let detail = run.map(|id| context.source.run(id)).transpose()?;
    let session;
    let mut changes = match (&target, &detail) {
        (Some(Link::Task(_, id)), Some(detail)) => detail
            .run
            .task(id)
            .into_iter()
            .fold(Changes::default(), Changes::with_task),
        (_, Some(detail)) => Changes::default().with_run(&detail.run),
        (Some(Link::Session(id)), _) => {
            session = context.source.find_session(id)?;
            Changes::default().with_session(&session)
        }
        _ => Changes::of_all(&snapshot),
    };
    if let Some(path) = &args.file {
        changes = changes.of_file(path.trim_start_matches("./"));
    }
    if context.json {
        return out.json(&json::document(&snapshot, json::field("files", changes)));
    }
    out.blocks(changes.blocks(&snapshot), Findings::InBrief)
}
