//! `orca-viz timeline`.

use anyhow::Result;
use chrono::Local;
use orca_model::RunId;
use orca_model::present::{CriticalPath, TimeChart, Timeline};
use serde::Serialize;

use crate::context::Context;
use crate::output::{Findings, Output};

const WIDTH_IN_A_PIPE: usize = 100;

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
struct TimelineDocument<'a> {
    run_id: &'a RunId,
    timeline: Option<Timeline>,
    critical_path: Option<CriticalPath>,
}

pub(super) fn run(args: &Args, context: &Context, out: &mut Output) -> Result<()> {
    let detail = context.detail(&args.run)?;
    let (summary, now) = (&detail.run.summary, context.now_of(&detail));
    if context.json {
        let document = TimelineDocument {
            run_id: &summary.id,
            timeline: Timeline::new(&detail, now),
            critical_path: CriticalPath::new(&detail, now),
        };
        return context.print_json(document, out);
    }

    context.print_notices(&detail.notices);
    let chart = TimeChart {
        detail: &detail,
        now,
        width: out.width().unwrap_or(WIDTH_IN_A_PIPE),
        selected: None,
        clock: &|at, pattern| at.with_timezone(&Local).format(pattern).to_string(),
    };
    out.screen(&summary.label, chart.blocks(), Findings::InBrief)
}
