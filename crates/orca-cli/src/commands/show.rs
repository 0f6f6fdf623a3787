//! `orca-viz show`.

use std::collections::HashSet;
use std::sync::Arc;
use std::{io, slice};

use anyhow::Result;
use chrono::TimeDelta;
use orca_model::{
    CriticalPath, Filter, QuestionState, Run, RunDetail, Snapshot, Statistics, TaskSort, TaskTable,
    Timestamp, format_duration, json, present,
};

use crate::context::Context;
use crate::output::{Line, Output};
use crate::print::{self, ShortIds, words};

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
    context.print_caveats();
    let id = context.find_run(&args.run)?;
    context.source.count_usage(Some(&id));
    let detail = context.detail(&id)?;
    if context.json {
        return Ok(out.json(&json::show(&context.snapshot, &detail))?);
    }
    context.print_notices(&detail.notices);
    let (run, now) = (&*detail.run, context.now_of(&detail));
    let ids = ShortIds::new(&context.snapshot, out);
    let id = ids.of(&run.summary.id);

    header(&context.snapshot, &detail, now, out)?;
    let needs = run.needs();
    if !needs.is_empty() {
        out.heading("Findings")?;
        needs
            .iter()
            .try_for_each(|need| print::need_in_run(need, now, out))?;
        out.hint(format_args!(
            "`orca-viz attention {id}` says how to fix them."
        ))?;
    }
    open_questions(&detail, now, out)?;
    tasks(&detail.run, now, out)?;

    let statistics = Statistics::new(&detail, now);
    if !statistics.agents.is_empty() {
        out.heading("Agents")?;
        out.table(print::agent_table(&statistics, None, |_| now))?;
    }
    if let Some(path) = CriticalPath::new(&detail, now) {
        print::critical_path_totals(&path, out)?;
        out.hint(format_args!("`orca-viz timeline {id}` shows each step."))?;
    }
    Ok(())
}

fn header(
    snapshot: &Snapshot,
    detail: &RunDetail,
    now: Timestamp,
    out: &mut Output,
) -> io::Result<()> {
    let (run, summary) = (&detail.run, &detail.run.summary);
    out.heading(&summary.label)?;
    if let Some(objective) = detail
        .objective
        .as_ref()
        .filter(|it| it.trim() != summary.label)
    {
        out.prose(2, objective)?;
        out.gap()?;
    }
    let parent = summary.parent.as_ref().map(|parent| {
        let label = snapshot
            .summary(&parent.run_id)
            .map(|run| run.label.as_str());
        Line::join(" · ", [label, Some(&parent.run_id), Some(&parent.task_id)])
            .dim(if parent.inferred { " (inferred)" } else { "" })
    });
    let usage = run.usage.as_ref();
    let project = run
        .project
        .as_deref()
        .map(|it| Line::from(it).dim(" (inferred from paths)"));
    out.fields([
        ("Run", summary.id.as_str().into()),
        ("Grouping", summary.kind.note().into()),
        ("Started by", parent.into()),
        (
            "State",
            Line::join(
                " · ",
                [
                    words::run_state(snapshot, summary),
                    words::progress(summary),
                ],
            ),
        ),
        ("Project", project.into()),
        ("Coordinator", run.coordinator.as_deref().into()),
        ("Started", words::moment(summary.started_at, now)),
        ("Last active", words::moment(summary.last_activity_at, now)),
        ("Messages", detail.message_count.into()),
        (
            "Used",
            Line::join(
                " · ",
                [
                    usage.and_then(present::spend),
                    usage.and_then(present::unpriced),
                ],
            ),
        ),
    ])?;
    let known =
        (run.coordinator_agent.as_ref()).filter(|it| it.activity.is_some() || it.usage.is_some());
    let Some(agent) = known else {
        return Ok(());
    };
    let reason = agent.no_activity_reason.as_deref();
    let fields = present::agent_fields(agent.activity.as_ref(), reason, agent.usage.as_ref());
    out.heading("Coordinator")?;
    out.fields(fields.into_iter().map(|field| words::field(field, now)))
}

fn open_questions(detail: &RunDetail, now: Timestamp, out: &mut Output) -> io::Result<()> {
    let open: Vec<_> = detail
        .questions
        .iter()
        .filter(|it| it.state == QuestionState::Open)
        .collect();
    if !open.is_empty() {
        out.heading("Open questions")?;
    }
    open.into_iter()
        .try_for_each(|question| print::question(question, now, out))
}

fn tasks(run: &Arc<Run>, now: Timestamp, out: &mut Output) -> io::Result<()> {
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
    unfinished
        .try_for_each(|(title, why)| out.hanging("  - ", Line::from(title).dim(": ").dim(why)))
}
