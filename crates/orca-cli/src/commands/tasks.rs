//! `orca-viz tasks`.

use std::num::NonZeroUsize;

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use orca_model::present::{TaskSort, TaskTable};

use crate::args::PatternArgs;
use crate::context::Context;
use crate::output::Output;
use crate::print::{self, ShortIds};
use crate::{errors, report};

/// List the tasks of every run
///
/// A task's time runs from its first dispatch to its end. A + after it means that it is still
/// growing.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  orca-viz tasks latest --status failed,blocked
  orca-viz tasks 'checkout/*test*' --agent codex
  orca-viz tasks --sort duration --limit 10
  orca-viz tasks --csv > tasks.csv")]
pub(super) struct Args {
    /// Order by this column: names ascending, and times and counts descending
    #[arg(long, value_name = "COLUMN", default_value = "run", value_parser = sort_parser())]
    sort: TaskSort,

    /// Reverse the order
    #[arg(long, short)]
    reverse: bool,

    /// Print at most this many tasks
    #[arg(long, short = 'n', value_name = "N")]
    limit: Option<NonZeroUsize>,

    /// Print this page of --limit tasks, counted from 1
    #[arg(long, value_name = "N", requires = "limit")]
    page: Option<NonZeroUsize>,

    /// Print CSV that is safe to open in a spreadsheet
    ///
    /// Text that a spreadsheet would take for a formula gets an apostrophe in front. Times are UTC.
    #[arg(long)]
    csv: bool,

    /// Keep only this run: an id, the start of one, or `latest`
    #[arg(long, value_name = "RUN", help_heading = "Filters")]
    run: Option<String>,

    #[command(flatten)]
    wanted: PatternArgs,
}

fn sort_parser() -> impl TypedValueParser<Value = TaskSort> {
    PossibleValuesParser::new(TaskSort::ALL.iter().map(|column| column.name()))
        .try_map(|name| TaskSort::from_name(&name).ok_or("no such column"))
}

pub(super) fn run(args: &Args, context: &Context, out: &mut Output) -> Result<()> {
    if args.csv && context.json {
        return Err(errors::usage("--csv cannot be used with --json"));
    }
    let (snapshot, now) = (&context.snapshot, context.snapshot.now());
    let filter = args.wanted.filter(snapshot);
    let runs = context.runs(&filter, args.run.as_deref())?;
    let mut tasks = TaskTable::new(&runs, &filter, now).sorted(args.sort, args.reverse);
    if let Some(limit) = args.limit {
        tasks = tasks.page(args.page.unwrap_or(NonZeroUsize::MIN), limit);
    }

    if context.json {
        return context.print_json(&tasks, out);
    } else if args.csv {
        out.document(&report::csv(&tasks)?)?;
    } else if !tasks.rows.is_empty() {
        let ids = (runs.len() > 1).then(|| ShortIds::new(snapshot, out));
        let now_on = |machine: Option<&str>| snapshot.now_on(machine);
        out.table(print::task_table(&tasks.rows, args.sort, ids, now_on))?;
    }
    if !tasks.same_name_agents.is_empty() {
        let count = tasks.same_name_agents.len();
        let example = &tasks.same_name_agents[0].filter;
        out.note(format_args!(
            "Agents in {count} runs have that name; choose one as in --agent {example}."
        ))?;
    }
    let (shown, total, page, pages) = (tasks.rows.len(), tasks.total, tasks.page, tasks.pages);
    match total {
        0 if filter.is_empty() => out.note("There are no tasks yet."),
        0 => out.note("No task matches."),
        _ if shown == total => Ok(()),
        _ => out.note(format!("{shown} of {total} tasks; page {page} of {pages}.")),
    }
}
