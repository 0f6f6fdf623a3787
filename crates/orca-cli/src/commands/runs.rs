//! `orca-viz runs`.

use std::collections::HashSet;

use anyhow::Result;
use orca_model::{Snapshot, json};

use crate::args::{PatternArgs, PeriodArgs};
use crate::context::Context;
use crate::output::Output;
use crate::print::{self, ShortIds};

/// List the runs, the most recently active first
///
/// NEEDS counts the things in a run that need a person. A nested Run is listed under the run that
/// started it. With a filter, a run is listed if it has a task that the filter keeps. With
/// --since or --until, it is listed if it was going on at any time in between.
#[derive(Debug, clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    wanted: PatternArgs,

    #[command(flatten)]
    period: PeriodArgs,
}

pub(super) fn run(args: &Args, context: &Context, out: &mut Output) -> Result<()> {
    let mut snapshot = Snapshot::clone(&context.snapshot);
    let period = args.period.period(snapshot.now())?;
    snapshot.runs.retain(|run| period.includes_run(run));
    // Without a filter the summaries are enough, and dormant runs need not be read.
    let filter = args.wanted.filter(&snapshot);
    if !filter.is_empty() {
        let kept = context.runs(&filter, None)?;
        let kept: HashSet<_> = kept.iter().map(|run| &run.summary.id).collect();
        snapshot.runs.retain(|run| kept.contains(&run.id));
    }
    if context.json {
        out.json(&json::runs(&snapshot))
    } else if context.snapshot.runs.is_empty() {
        out.note(context.no_runs())
    } else if snapshot.runs.is_empty() {
        out.note("No run matches.")
    } else {
        let ids = ShortIds::new(&context.snapshot, out);
        out.table(print::run_table(&snapshot, &ids))
    }
}
