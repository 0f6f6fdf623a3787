//! `orca-viz status`.

use std::io;

use anyhow::Result;
use chrono::Local;
use orca_model::present::{self, Label};
use orca_model::{
    AgentKey, AgentRole, AgentRow, FinishedTask, Liveness, Need, Overview, Project, ResultLines,
    Snapshot, Timestamp, Totals, When, format_age, json,
};
use serde::Serialize;

use crate::context::Context;
use crate::output::{Column, Line, Output, Table};
use crate::print::{self, words};

/// Say who works, who waits and what finished lately
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  orca-viz status --since 8h
  tmux set -g status-right '#(orca-viz status --short)'")]
pub(super) struct Args {
    /// List what finished in this long (8h), or since 22:00, yesterday or a date [default: 1h]
    ///
    /// Tasks are grouped by project and run, failures first, each with a line of its result.
    #[arg(long, value_name = "WHEN")]
    since: Option<When>,

    /// Print one plain line of counts, for a status bar
    #[arg(long, conflicts_with = "since")]
    pub(super) short: bool,
}

#[derive(Serialize)]
struct Short {
    totals: Totals,
}

pub(super) fn run(args: &Args, context: &Context, out: &mut Output) -> Result<()> {
    let (snapshot, now) = (&context.snapshot, context.snapshot.now());
    context.print_caveats();
    let since = (args.since).map_or(now - Overview::LATELY, |when| when.resolve(now, &Local));
    let runs = context
        .scope
        .runs(&context.source.runs_active_since(since)?);
    let mut overview = Overview::since(snapshot, since, runs.iter().map(AsRef::as_ref));
    ResultLines::default().fill(&mut overview, &context.source);
    context.source.count_older_usage(&mut overview)?;
    if context.json {
        out.json(&json::document(snapshot, &overview))?;
    } else if snapshot.runs.is_empty() && overview.projects.is_empty() && overview.needs.is_empty()
    {
        out.wrapped(0, context.no_runs())?;
    } else {
        text(&overview, snapshot, out)?;
    }
    Ok(())
}

/// The line holds no text from the database, which tmux would read as a format.
pub(super) fn short(context: &Context, out: &mut Output) -> io::Result<()> {
    let (snapshot, totals) = (&context.snapshot, Totals::of(&context.snapshot));
    if context.json {
        return out.json_line(&json::document(snapshot, Short { totals }));
    }
    let is_live = (snapshot.machines()).any(|it| it.liveness == Liveness::Running && !it.demo);
    let state = (!is_live).then(|| snapshot.source.label().to_owned());
    out.line(present::dotted([state, Some(totals.to_string())]))
}

fn text(overview: &Overview<'_>, snapshot: &Snapshot, out: &mut Output) -> io::Result<()> {
    let totals = overview.totals;
    out.wrapped(0, headline(totals))?;
    needs("Needs you", &overview.needs, snapshot, out)?;
    if !overview.needs.is_empty() {
        out.hint("`orca-viz attention` says how to fix them.")?;
    }
    needs("Just asked", &overview.just_asked, snapshot, out)?;
    needs("Nearly full", &overview.warnings, snapshot, out)?;
    print::snoozed(&overview.snoozed, out)?;
    if overview.projects.iter().any(|it| !it.rows.is_empty()) {
        out.heading("At work")?;
        out.table(at_work(&overview.projects, snapshot))?;
    }
    let since = words::local_time(overview.since);
    if overview.finished.is_empty() {
        out.gap()?;
        return out.wrapped(
            0,
            Line::new().dim(format_args!("Nothing has finished since {since}.")),
        );
    }
    out.heading(format_args!("Finished since {since}"))?;
    finished(overview, snapshot, out)
}

fn needs(
    heading: &str,
    needs: &[Need<'_>],
    snapshot: &Snapshot,
    out: &mut Output,
) -> io::Result<()> {
    if !needs.is_empty() {
        out.heading(heading)?;
    }
    (needs.iter()).try_for_each(|need| print::need_among_runs(need, snapshot, out))
}

fn headline(totals: Totals) -> Line {
    let dormant = if totals.dormant_runs == 1 {
        "dormant run"
    } else {
        "dormant runs"
    };
    let others = [
        (totals.waiting, "waiting"),
        (totals.quiet, "quiet"),
        (totals.unknown, "unknown"),
        (totals.unmanaged, "unmanaged"),
        (totals.snoozed, "snoozed"),
        (totals.dormant_runs, dormant),
    ];
    let others = others.into_iter().filter(|(count, _)| *count > 0);
    others.fold(Line::new().strong(totals), |line, (count, word)| {
        line.dim(format_args!(" · {count} {word}"))
    })
}

fn at_work(projects: &[Project<'_>], snapshot: &Snapshot) -> Table {
    let mut table = Table::new([
        Column::new("project"),
        Column::new("machine"),
        Column::new("agent"),
        Column::new("model").optional(),
        Column::new("context").right().optional(),
        Column::new("cost").right().spare(),
        Column::new("for").right(),
        Column::new("task").wrapping(),
        Column::new("doing").wrapping(),
    ]);
    for project in projects {
        for row in &project.rows {
            let now = snapshot.now_on(row.machine);
            let machine = snapshot.machine_label(row.machine);
            let stale = if row.stale { " (stale)" } else { "" };
            table.row([
                project.name.into(),
                machine.map(|name| format!("{name}{stale}")).into(),
                Line::from(words::nesting_marks(row.depth)).then(name(row)),
                row.model
                    .map(present::short_model)
                    .map(|it| it.to_string())
                    .or(row.kind.map(str::to_owned))
                    .into(),
                words::context(row.usage),
                row.usage.and_then(present::cost).into(),
                row.since.map(|since| format_age(now - since)).into(),
                title(row, snapshot).into(),
                words::doing(present::doing(row), row.activity),
            ]);
        }
    }
    table
}

/// An agent in no run goes by the start of its id, which `peek` takes.
fn name(row: &AgentRow<'_>) -> Line {
    match (row.name, &row.key) {
        (Some(name), _) => name.as_str().into(),
        _ if row.role == AgentRole::Coordinator => row.title.into(),
        (_, Some(AgentKey::Unmanaged(id))) => Line::new().dim(&id[..id.floor_char_boundary(8)]),
        _ => Line::new().dim("unmanaged"),
    }
}

fn title<'a>(row: &AgentRow<'a>, snapshot: &'a Snapshot) -> &'a str {
    let run = row.run_id.filter(|_| row.role == AgentRole::Coordinator);
    run.and_then(|id| snapshot.summary(id))
        .map_or(row.title, |run| &run.label)
}

fn finished(overview: &Overview<'_>, snapshot: &Snapshot, out: &mut Output) -> io::Result<()> {
    for project in overview.catch_up() {
        for run in &project.runs {
            let now = snapshot.now_on(run.id.machine());
            let name = project.name.map(|name| Line::new().strong(name));
            let place = [name.into(), words::named(run.id, run.label)];
            out.wrapped(2, Line::join(" · ", place))?;
            (run.tasks.iter()).try_for_each(|task| finished_task(task, now, out))?;
        }
    }
    Ok(())
}

fn finished_task(task: &FinishedTask<'_>, now: Timestamp, out: &mut Output) -> io::Result<()> {
    let status = Label::from(task.status);
    let lead = Line::new().toned(status.tone.into(), format_args!("    {status:6}  "));
    let agent = [task.agent.map(|name| name.as_str()), task.agent_kind];
    let facts = [
        Some(agent.into_iter().flatten().collect::<Vec<_>>().join(" ")),
        task.duration.map(words::span),
        task.usage.as_ref().and_then(present::cost),
        Some(words::ago(task.finished_at, now)),
    ];
    let facts = Line::new().dim(present::dotted(facts));
    out.hanging(lead, Line::join(" · ", [task.title.into(), facts]))?;
    (task.result.iter()).try_for_each(|result| out.wrapped(12, Line::new().dim(result)))
}
