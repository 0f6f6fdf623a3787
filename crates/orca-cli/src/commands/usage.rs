//! `orca-viz usage`.

use anyhow::Result;
use chrono::Local;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use orca_model::{Snapshot, Usage, UsageBy, UsageQuery, UsageReport, When, json, present};

use crate::context::Context;
use crate::output::{self, Column, Line, Output, Progress, Table};

/// Sum the tokens that agents have used, and estimate their cost
///
/// It reads the transcripts of Claude Code and Codex, with their subagents, whether or not Orca
/// started them. INPUT leaves out what was read from the cache or written to it. Costs are at list
/// prices, not what a subscription charges; config.toml can add or change a model's.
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

    /// Count only responses that are no older than this: 8h, 22:00, yesterday or 2026-08-22
    #[arg(long, value_name = "WHEN")]
    since: Option<When>,
}

fn by_parser() -> impl TypedValueParser<Value = UsageBy> {
    PossibleValuesParser::new(UsageBy::ALL.iter().map(|by| by.name()))
        .try_map(|it| it.parse::<UsageBy>())
}

pub(super) fn run(args: &Args, context: &Context, out: &mut Output) -> Result<()> {
    context.print_caveats();
    let query = query(args, context)?;
    let progress = Progress::new("Reading transcripts");
    let report = (context.source).usage(&query, |read, total| progress.bytes(read, total))?;
    drop(progress);
    if context.json {
        return Ok(out.json(&json::document(&context.snapshot, &report))?);
    }
    report.problems.iter().for_each(output::warning);
    if report.rows.is_empty() {
        return Ok(out.note("No transcript has any tokens to count here.")?);
    }
    out.table(table(&report, &context.snapshot))?;
    let basis = format!(
        "Costs are estimates, at list prices of {}.",
        report.prices_as_of
    );
    let notes = [Some(basis), present::unpriced(&report.total)];
    Ok(out.hint(Vec::from_iter(notes.into_iter().flatten()).join(" "))?)
}

fn query(args: &Args, context: &Context) -> Result<UsageQuery> {
    let usual = if args.run.is_some() {
        UsageBy::Task
    } else {
        UsageBy::Run
    };
    let mut query = UsageQuery::new(args.by.unwrap_or(usual));
    if let Some(run) = &args.run {
        query = query.run(context.find_run(run)?);
    }
    if let Some(since) = args.since {
        query = query.since(since.resolve(context.snapshot.now(), &Local));
    }
    if let Some(project) = context.scope.chosen_project() {
        query = query.project(project);
    }
    if let Some(machine) = context.scope.chosen_machine() {
        query = query.machine(machine);
    }
    Ok(query)
}

fn table(report: &UsageReport, snapshot: &Snapshot) -> Table {
    let has_ids = matches!(report.by, UsageBy::Attempt | UsageBy::Task | UsageBy::Run);
    let figure = |heading| Column::new(heading).right();
    let mut table = Table::new([
        Column::new(report.by.name()),
        Column::new("machine"),
        figure("tokens"),
        figure("cost"),
        figure("input").optional(),
        figure("output").optional(),
        figure("cache read").optional(),
        figure("cache write").optional(),
        figure("calls").spare(),
        Column::new("title").wrapping(),
    ]);
    for row in &report.rows {
        let machine = row
            .run_id
            .as_ref()
            .and_then(|_| snapshot.machine_label(row.machine.as_deref()));
        let (key, title) = match has_ids {
            true => (row.key.as_deref(), Some(row.label.as_str())),
            false => (Some(row.label.as_str()), None),
        };
        let cells = [key.into(), machine.into()].into_iter();
        table.row(
            cells
                .chain(figures(&row.usage).map(Line::from))
                .chain([title.into()]),
        );
    }
    let total = ["total".to_owned(), String::new()]
        .into_iter()
        .chain(figures(&report.total));
    table.row(
        total
            .chain([String::new()])
            .map(|it| Line::new().strong(it)),
    );
    table
}

fn figures(usage: &Usage) -> [String; 7] {
    [
        present::tokens(usage.tokens()),
        present::cost(usage).unwrap_or_default(),
        present::tokens(usage.input),
        present::tokens(usage.output),
        present::tokens(usage.cache_read),
        present::tokens(usage.cache_write),
        usage.calls.to_string(),
    ]
}
