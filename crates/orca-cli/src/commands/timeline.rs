//! `orca-viz timeline`.

use std::io;

use anyhow::Result;
use chrono::Local;
use orca_model::{CriticalPath, Observation, RunId, Segment, Timeline, json};
use serde::Serialize;

use crate::context::Context;
use crate::output::{Line, Output};
use crate::print::{self, words};

/// Show where a run's time went
///
/// It draws a lane for each agent and a bar for each attempt, with long idle gaps squeezed. Then
/// comes the critical path: the task that ended last, the dependency that it waited for longest,
/// and so on back. Only recorded times are used, and each duration names the two it lies between.
#[derive(Debug, clap::Args)]
pub(super) struct Args {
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
    context.print_caveats();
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

    context.print_notices(&detail.notices);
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
    let local = |event: Observation| event.at.with_timezone(&Local);
    let within_a_day = local(path.span.from).date_naive() == local(path.span.to).date_naive();
    let time = |event| local(event).format(if within_a_day { "%T" } else { "%m-%d %T" });
    for step in &path.steps {
        out.gap()?;
        out.wrapped(
            2,
            Line::join(
                " · ",
                [
                    Line::new().strong(&step.title),
                    step.agent.as_deref().into(),
                ],
            ),
        )?;
        for &Segment { phase, span, .. } in &step.segments {
            let between = format!("    {} → {}", time(span.from), time(span.to));
            let lead = Line::new()
                .dim(between)
                .plain(format_args!(" {:>9}  ", words::span(span)));
            out.hanging(lead, Line::label(phase))?;
            out.wrapped(6, Line::new().dim(span.caption()))?;
        }
    }
    Ok(())
}
