//! `orca-viz status`.

use std::io;

use anyhow::Result;
use orca_model::{
    ActiveAgent, FinishedTask, LiveActivity, Liveness, Overview, Project, Snapshot, Timestamp,
    Totals, json,
};
use serde::Serialize;

use crate::args::values::Since;
use crate::context::Context;
use crate::output::{Column, Line, Output, Table, Tone};
use crate::print::{self, words};

/// Say who works, who waits and what finished lately
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  orca-viz status --since 8h
  tmux set -g status-right '#(orca-viz status --short)'")]
pub(super) struct Args {
    /// List what finished in this long (8h), or since this RFC 3339 time [default: 1h]
    #[arg(long, value_name = "WHEN", value_parser = Since::parse)]
    since: Option<Since>,

    /// Print one plain line of counts, for a status bar
    #[arg(long, conflicts_with = "since")]
    short: bool,
}

#[derive(Serialize)]
struct Short {
    totals: Totals,
}

pub(super) fn run(args: &Args, context: &Context, out: &mut Output) -> Result<()> {
    let (snapshot, now) = (&context.snapshot, context.snapshot.now());
    if args.short {
        let totals = Totals::of(snapshot);
        if context.json {
            return Ok(out.json_line(&json::document(snapshot, Short { totals }))?);
        }
        return Ok(out.line(short(snapshot, totals))?);
    }

    context.print_caveats();
    let since = args
        .since
        .unwrap_or(Since::Age(Overview::LATELY))
        .resolve(now);
    let mut dormant = snapshot.runs.iter().filter(|run| run.dormant);
    let runs = if dormant.any(|run| run.last_activity_at >= Some(since)) {
        context.source.all_runs()?
    } else {
        snapshot.recent.clone()
    };
    let overview = Overview::since(snapshot, since, runs.iter().map(AsRef::as_ref));
    if context.json {
        out.json(&json::document(snapshot, &overview))?;
    } else if snapshot.runs.is_empty() && overview.projects.is_empty() {
        out.wrapped(0, words::NO_RUNS)?;
    } else {
        text(&overview, now, out)?;
    }
    Ok(())
}

/// It holds no text from the database, which tmux would read as a format.
fn short(snapshot: &Snapshot, totals: Totals) -> String {
    if snapshot.source.liveness == Liveness::Running && !snapshot.source.demo {
        totals.to_string()
    } else {
        format!("{} · {totals}", snapshot.source.label())
    }
}

fn text(overview: &Overview<'_>, now: Timestamp, out: &mut Output) -> io::Result<()> {
    let totals = overview.totals;
    out.wrapped(0, headline(totals))?;
    for (heading, needs) in [
        ("Needs you", &overview.needs),
        ("Just asked", &overview.just_asked),
    ] {
        if !needs.is_empty() {
            out.heading(heading)?;
        }
        (needs.iter()).try_for_each(|need| print::need_in_brief(need, true, now, out))?;
    }
    if !overview.needs.is_empty() {
        out.hint("`orca-viz attention` says how to fix them.")?;
    }
    if overview
        .projects
        .iter()
        .any(|it| !it.agents.is_empty() || !it.unmanaged.is_empty())
    {
        out.heading("At work")?;
        out.table(at_work(&overview.projects, now))?;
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
    out.table(finished(&overview.finished, now))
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
        (totals.dormant_runs, dormant),
    ];
    let others = others.into_iter().filter(|(count, _)| *count > 0);
    others.fold(Line::new().strong(totals), |line, (count, word)| {
        line.dim(format_args!(" · {count} {word}"))
    })
}

fn at_work(projects: &[Project<'_>], now: Timestamp) -> Table {
    let mut table = Table::new([
        Column::new("project"),
        Column::new("agent"),
        Column::new("state"),
        Column::new("seen").right(),
        Column::new("kind").optional(),
        Column::new("model").optional(),
        Column::new("task").wrapping(),
        Column::new("doing").wrapping().optional(),
        Column::new("run").wrapping().optional(),
    ]);
    for project in projects {
        for ActiveAgent {
            agent,
            depth,
            task_title,
            run_label,
            ..
        } in &project.agents
        {
            table.row([
                project.name.into(),
                Line::from(words::nesting_marks(*depth)).plain(&agent.name),
                Line::label(agent.state),
                agent.observed.map(|seen| words::ago(seen.at, now)).into(),
                agent.kind.as_deref().into(),
                agent.requested_model.as_deref().into(),
                (*task_title).into(),
                agent.live.as_ref().map(doing).into(),
                Line::new().dim(run_label),
            ]);
        }
        for live in &project.unmanaged {
            let tone = if live.needs_person {
                Tone::Warning
            } else {
                Tone::Plain
            };
            table.row([
                project.name.into(),
                Line::new().dim("unmanaged"),
                live.state
                    .as_ref()
                    .map(|state| Line::new().toned(tone, state))
                    .into(),
                live.updated_at.map(|at| words::ago(at, now)).into(),
                live.agent_kind.as_deref().into(),
                Line::new(),
                Line::new(),
                doing(live),
                Line::new(),
            ]);
        }
    }
    table
}

fn doing(live: &LiveActivity) -> Line {
    let call = Line::join(" ", [live.tool_name.as_deref(), live.tool_input.as_deref()]);
    Line::join(" · ", [call, live.branch.as_deref().into()])
}

fn finished(tasks: &[FinishedTask<'_>], now: Timestamp) -> Table {
    let mut table = Table::new([
        Column::new("ended").right(),
        Column::new("status"),
        Column::new("agent"),
        Column::new("time").right().optional(),
        Column::new("task").wrapping(),
        Column::new("run").wrapping().optional(),
    ]);
    for task in tasks {
        table.row([
            words::ago(task.finished_at, now).into(),
            Line::label(task.status),
            task.agent.map(|name| name.as_str()).into(),
            task.duration.map(words::span).into(),
            task.title.into(),
            Line::new().dim(task.run_label),
        ]);
    }
    table
}
