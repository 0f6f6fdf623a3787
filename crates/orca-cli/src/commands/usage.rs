//! `orca-viz usage`.

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use orca_model::{UsageBy, UsageQuery, present};

use crate::args::PeriodArgs;
use crate::context::Context;
use crate::output::{Findings, Output, Progress};

/// Sum the tokens that agents have used, and estimate their cost
///
/// It counts every agent whose files are read, with its subagents, whether or not Orca started it.
/// INPUT leaves out what was read from the cache or written to it. Costs are at list prices, not
/// what a subscription charges; config.toml can add or change a model's.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  orca-viz usage latest
  orca-viz usage --by day --since 7d
  orca-viz usage --by model --project shop")]
pub(super) struct Args {
    /// Only this run: an id, the start of one, or `latest`
    run: Option<String>,

    /// What each row stands for [default: run, or task within a RUN]
    #[arg(long, value_name = "WHAT", value_parser = by_parser())]
    by: Option<UsageBy>,

    /// Count only the model with exactly this name
    #[arg(long, value_name = "NAME", help_heading = "Filters")]
    model: Option<String>,

    #[command(flatten)]
    period: PeriodArgs,
}

fn by_parser() -> impl TypedValueParser<Value = UsageBy> {
    PossibleValuesParser::new(UsageBy::ALL.iter().map(|by| by.name()))
        .try_map(|name| name.parse::<UsageBy>())
}

pub(super) fn run(args: &Args, context: &Context, out: &mut Output) -> Result<()> {
    let query = query(args, context)?;
    let progress = Progress::new("Reading transcripts");
    let report = context
        .source
        .usage(&query, |read, total| progress.bytes(read, total))?;
    drop(progress);
    if context.json {
        return context.print_json(&report, out);
    }
    let blocks = present::usage(&context.snapshot, &report);
    out.blocks(blocks, Findings::InBrief)
}

fn query(args: &Args, context: &Context) -> Result<UsageQuery> {
    let usual = if args.run.is_some() {
        UsageBy::Task
    } else {
        UsageBy::Run
    };
    let period = args.period.period(context.snapshot.agents_now_on(None))?;
    let mut query = UsageQuery::new(args.by.unwrap_or(usual))
        .period(period)
        .scope(context.scope.clone());
    if let Some(run) = &args.run {
        query = query.run(context.find_run(run)?);
    }
    if let Some(model) = &args.model {
        query = query.model(model);
    }
    Ok(query)
}
