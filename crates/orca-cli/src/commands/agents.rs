//! `orca-viz agents`.

use anyhow::Result;
use orca_model::json;
use orca_model::present::{AttemptCounts, Statistics};

use crate::args::PatternArgs;
use crate::context::Context;
use crate::output::Output;
use crate::print::{self, ShortIds};

/// List the agents, with what each one and each model did
///
/// An agent is one pane or chat session, named A1, A2 and so on within its run. Its model is the
/// one that answers it, if its transcript says, and otherwise the one that was asked for. These are
/// counts, not a score.
#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// Keep only this run: an id, the start of one, or `latest`
    #[arg(long, value_name = "RUN", help_heading = "Filters")]
    run: Option<String>,

    #[command(flatten)]
    wanted: PatternArgs,
}

pub(super) fn run(args: &Args, context: &Context, out: &mut Output) -> Result<()> {
    let snapshot = &context.snapshot;
    let filter = args.wanted.filter(snapshot);
    let mut statistics = Statistics::default();
    let mut run_now = None;
    // Choosing among runs would mean reading each of them twice, so they are narrowed as they come.
    let ids: Vec<_> = if let Some(run) = &args.run {
        let id = context.find_run(run)?;
        context.source.count_usage(Some(&id));
        vec![id]
    } else {
        let whole = context.source.snapshot();
        let runs = whole.runs.iter().filter(|run| {
            let can_be_read = !(run.stale && run.dormant);
            can_be_read && run.task_count > 0 && context.scope.keeps_machine(run.id.machine())
        });
        runs.map(|run| run.id.clone()).collect()
    };
    for detail in context.source.each_run_in_brief(&ids) {
        let detail = context.scope.detail(&detail?);
        statistics.add(&detail, &filter, context.now_of(&detail));
        // Ages in one table must be comparable, so only a single archive goes by its own time.
        if args.run.is_some() {
            run_now = Some(context.now_of(&detail));
        }
    }
    if context.json {
        return out.json(&json::statistics(snapshot, &statistics));
    }
    if statistics.kinds.is_empty() {
        return out.note(if filter.is_empty() {
            "No agent has had a task yet."
        } else {
            "No agent matches."
        });
    }

    let is_of_several_runs = statistics
        .agents
        .windows(2)
        .any(|pair| pair[0].run_id != pair[1].run_id);
    let ids = is_of_several_runs.then(|| ShortIds::new(snapshot, out));
    let now_on = |machine: Option<&str>| run_now.unwrap_or_else(|| snapshot.now_on(machine));
    out.table(print::agent_table(&statistics, ids, now_on))?;
    out.heading("By kind and requested model")?;
    out.table(print::kind_table(&statistics))?;
    out.hint(format_args!("TIME is {}.", AttemptCounts::TIME_CAPTION))?;
    out.hint(format_args!("{}.", AttemptCounts::FAILURES_CAPTION))
}
