//! `orca-viz timeline`.

use std::io;

use anyhow::Result;
use orca_model::{CriticalPath, RunId, Timeline, json};
use serde::Serialize;

use crate::context::Context;
use crate::output::{Column, Line, Output, Table};
use crate::print::{self, words};

/// Show where a run's time went
///
/// It draws a lane for each agent and a bar for each attempt, with long idle gaps squeezed. Then
/// comes the critical path: the task that ended last, the dependency that it waited for longest,
/// and so on back. Only recorded times are used, and each duration names the two it lies between.
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The run: an id, the start of one, or `latest`
    #[arg(default_value = "latest")]
    run: String,
}

#[derive(Serialize)]
struct Document<'a> {
    run_id: &'a RunId,
    timeline: Option<Timeline>,
    critical_path: Option<CriticalPath>,
}

pub(super) fn run(args: &Args, context: &Context, out: &mut Output) -> Result<()> {
    context.announce();
    let detail = context.detail(&args.run)?;
    let (summary, now) = (&detail.run.summary, context.now_of(&detail));
    let (timeline, critical_path) = (Timeline::new(&detail, now), CriticalPath::new(&detail, now));
    if context.json {
        let document = Document {
            run_id: &summary.id,
            timeline,
            critical_path,
        };
        return Ok(out.json(&json::document(&context.snapshot, document))?);
    }

    context.notices(&detail.notices);
    out.heading(&summary.label)?;
    match &timeline {
        Some(timeline) => print::lanes(timeline, critical_path.as_ref(), out)?,
        None => out.wrapped(0, "Nothing has been dispatched yet.")?,
    }
    if let Some(path) = &critical_path {
        print::critical_path_totals(path, out)?;
        steps(path, out)?;
    }
    Ok(())
}

fn steps(path: &CriticalPath, out: &mut Output) -> io::Result<()> {
    let mut table = Table::new([
        Column::new("task").wrapping(),
        Column::new("agent"),
        Column::new("spent"),
        Column::new("time").right(),
        Column::new("from").optional(),
        Column::new("between").optional(),
    ]);
    for step in &path.steps {
        let row = |spent: Line, span: orca_model::Span| {
            [
                step.title.as_str().into(),
                step.agent.as_deref().into(),
                spent,
                words::span(span).into(),
                words::local_time_to_the_second(span.from.at).into(),
                Line::new().dim(span.caption()),
            ]
        };
        for segment in &step.segments {
            table.row(row(words::phase(segment.phase), segment.span));
        }
        if step.segments.is_empty() {
            table.row(row(Line::new(), step.span));
        }
    }
    out.gap()?;
    out.table(table)
}
