//! `orca-viz show`.

use std::collections::HashSet;
use std::slice;
use std::sync::Arc;

use anyhow::Result;
use chrono::TimeDelta;
use orca_model::present::{
    CriticalPath, Filter, RunScreen, Statistics, TaskSort, TaskTable, Text, format_duration,
};
use orca_model::{Run, Timestamp, json};

use crate::context::Context;
use crate::output::{Findings, Output};
use crate::print::{self, ShortIds};

/// Show one run: what needs you, its tasks and its agents
///
/// With --json it prints the whole run, with every spec, result, attempt, question and turn.
#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// The run: an id, the start of one, or `latest`
    #[arg(default_value = "latest")]
    run: String,
}

pub(super) fn run(args: &Args, context: &Context, out: &mut Output) -> Result<()> {
    let id = context.find_run(&args.run)?;
    context.source.count_usage(Some(&id));
    let detail = context.detail(&id)?;
    if context.json {
        return out.json(&json::show(&context.snapshot, &detail));
    }
    context.print_notices(&detail.notices);
    let (snapshot, run, now) = (&*context.snapshot, &*detail.run, context.now_of(&detail));
    let ids = ShortIds::new(snapshot, out);
    let id = ids.of(&run.summary.id);
    let screen = RunScreen {
        snapshot,
        run,
        detail: Some(&detail),
        now,
    };
    out.screen(&run.summary.label, screen.all(), Findings::InBrief)?;
    tasks(&detail.run, now, out)?;

    let statistics = Statistics::new(&detail, now);
    if !statistics.agents.is_empty() {
        out.heading("Agents")?;
        out.table(print::agent_table(&statistics, None, |_| now))?;
    }
    if let Some(path) = CriticalPath::new(&detail, now) {
        out.blocks(path.totals(), Findings::InBrief)?;
        out.hint(format_args!("`orca-viz timeline {id}` shows each step."))?;
    }
    if !run.findings.is_empty() {
        out.hint(format_args!(
            "`orca-viz attention {id}` says how to fix what is wrong."
        ))?;
    }
    Ok(())
}

fn tasks(run: &Arc<Run>, now: Timestamp, out: &mut Output) -> Result<()> {
    if run.tasks.is_empty() {
        out.gap()?;
        return out.wrapped(0, "It has no tasks.");
    }
    let rows = TaskTable::new(slice::from_ref(run), &Filter::default(), now).rows;
    for wave in &run.waves {
        let idle = wave.idle_seconds_before.and_then(TimeDelta::try_seconds);
        out.heading(match idle.map(format_duration) {
            _ if run.waves.len() == 1 => "Tasks".to_owned(),
            Some(idle) => format!("Wave {} · {idle} later", wave.number),
            None => format!("Wave {}", wave.number),
        })?;
        let members: HashSet<_> = wave.task_ids.iter().collect();
        let rows = rows.iter().filter(|row| members.contains(row.id));
        out.table(print::task_table(rows, TaskSort::Run, None, |_| now))?;
    }
    let mut unfinished = rows
        .iter()
        .filter_map(|row| Some((row.title, row.why?)))
        .peekable();
    if unfinished.peek().is_some() {
        out.heading("Unfinished")?;
    }
    unfinished.try_for_each(|(title, why)| {
        out.hanging(
            "  - ",
            Text::quote(title).then(Text::quote(format!(": {why}")).dim()),
        )
    })
}
