//! `orca-viz show`.

use std::io;

use anyhow::Result;
use chrono::TimeDelta;
use orca_model::{
    CriticalPath, QuestionState, Run, RunDetail, Snapshot, Statistics, Task, Timestamp,
    format_duration, json,
};

use crate::context::Context;
use crate::output::{Column, Line, Output, Table};
use crate::print::{self, ShortIds, words};

/// Show one run: what needs you, its tasks and its agents
///
/// With --json it prints the whole run, with every spec, result, attempt, question and turn.
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The run: an id, the start of one, or `latest`
    #[arg(default_value = "latest")]
    run: String,
}

pub(super) fn run(args: &Args, context: &Context, out: &mut Output) -> Result<()> {
    context.announce();
    let detail = context.detail(&args.run)?;
    if context.json {
        return Ok(out.json(&json::show(&context.snapshot, &detail))?);
    }
    context.notices(&detail.notices);
    let (run, now) = (&*detail.run, context.now_of(&detail));
    let ids = ShortIds::new(&context.snapshot, out);
    let id = ids.of(&run.summary.id);

    header(&context.snapshot, &detail, now, out)?;
    let needs = run.needs();
    if !needs.is_empty() {
        out.heading("Findings")?;
        needs
            .iter()
            .try_for_each(|need| print::need_in_brief(need, now, out))?;
        out.hint(format_args!(
            "`orca-viz attention {id}` says how to fix them."
        ))?;
    }
    open_questions(&detail, now, out)?;
    waves(run, now, out)?;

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
            Line::join(" · ", [words::run_state(summary), words::progress(summary)]),
        ),
        ("Project", project.into()),
        ("Coordinator", run.coordinator.as_deref().into()),
        ("Started", words::moment(summary.started_at, now)),
        ("Last active", words::moment(summary.last_activity_at, now)),
        ("Messages", detail.message_count.into()),
    ])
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

fn waves(run: &Run, now: Timestamp, out: &mut Output) -> io::Result<()> {
    if run.tasks.is_empty() {
        out.gap()?;
        return out.wrapped(
            0,
            "It has no tasks. `orca-viz log` shows any mail that it has.",
        );
    }
    for wave in &run.waves {
        let idle = wave.idle_seconds_before.and_then(TimeDelta::try_seconds);
        out.heading(match idle.map(format_duration) {
            _ if run.waves.len() == 1 => "Tasks".to_owned(),
            Some(idle) => format!("Wave {} · {idle} after the last", wave.number),
            None => format!("Wave {}", wave.number),
        })?;
        out.table(task_table(
            run,
            wave.task_ids.iter().filter_map(|id| run.task(id)),
            now,
        ))?;
    }
    Ok(())
}

fn task_table<'a>(run: &Run, tasks: impl Iterator<Item = &'a Task>, now: Timestamp) -> Table {
    let mut table = Table::new([
        Column::new("task"),
        Column::new("status"),
        Column::new("agent"),
        Column::new("time").right().optional(),
        Column::new("retries").right().optional(),
        Column::new("title").wrapping(),
        Column::new("why unfinished").wrapping().optional(),
    ]);
    for task in tasks {
        table.row([
            task.id.as_str().into(),
            words::task_status(
                &task.status,
                run.findings_of(&task.id).next().map(|it| it.kind),
            ),
            task.agent.as_deref().into(),
            task.span(now).map(words::span).into(),
            words::count(task.retries()),
            task.title.as_str().into(),
            task.why.as_deref().into(),
        ]);
    }
    table
}
