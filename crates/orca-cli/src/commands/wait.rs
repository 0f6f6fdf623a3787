//! `orca-viz wait`.

use std::io;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, bail};
use clap::ValueEnum;
use orca_model::{Alerts, Liveness, Need, RunId, RunState, RunSummary, Snapshot, json};
use serde::Serialize;

use crate::args::values;
use crate::context::Context;
use crate::exit::Exit;
use crate::output::{Line, Output, Tone};
use crate::print::{self, words};
use crate::updates::Updates;

/// Block until something needs a person, or a run ends
///
/// It prints what happened and exits with 0, at once if that is already so. It exits with 124 if
/// the time runs out first.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  orca-viz wait --new && say 'Orca needs you'
  orca-viz wait --run latest --until finished --timeout 2h")]
pub(crate) struct Args {
    /// Watch only this run, and also stop when it finishes
    ///
    /// Give an id, the start of one, or `latest`, which is chosen once, at the start.
    #[arg(long, value_name = "RUN", required_if_eq("until", "finished"))]
    run: Option<String>,

    /// What to wait for
    #[arg(long, value_name = "WHAT", value_enum, default_value_t = Until::Attention)]
    until: Until,

    /// Pass over what already needs a person at the start
    #[arg(long)]
    new: bool,

    /// Give up after this long: 90s, 15m, 2h, or a number of seconds
    #[arg(long, value_name = "DURATION", value_parser = values::duration)]
    timeout: Option<Duration>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
enum Until {
    /// Something needs a person
    Attention,
    /// Every task of --run has completed or failed
    Finished,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Outcome {
    Attention,
    Finished,
    TimedOut,
}

#[derive(Serialize)]
struct Ending<'a> {
    outcome: Outcome,
    run: Option<&'a RunSummary>,
    findings: Vec<Need<'a>>,
}

pub(super) fn run(args: &Args, context: &Context, out: &mut Output) -> Result<Exit> {
    context.announce();
    let deadline = args.timeout.map(|timeout| Instant::now() + timeout);
    let watched = args
        .run
        .as_ref()
        .map(|run| context.snapshot.find_run(run))
        .transpose()?;
    let watched = watched.map(|run| &run.id);
    let mut alerts = args.new.then(|| Alerts::new(&context.snapshot));

    let _live = context.watch_live_context();
    let mut updates = Updates::start(context);
    let mut snapshot = context.snapshot.clone();
    loop {
        let ending = judge(args.until, watched, alerts.as_mut(), &snapshot)?;
        if ending.outcome != Outcome::TimedOut {
            return end(&ending, &snapshot, context, out);
        }
        if snapshot.source.liveness == Liveness::Archived {
            bail!("that has not happened in this archive, and it never will; wait on a database");
        }
        let left = deadline.map_or(Duration::MAX, |at| {
            at.saturating_duration_since(Instant::now())
        });
        match updates.next_within(left) {
            Some(next) => snapshot = next,
            None => return end(&ending, &snapshot, context, out),
        }
    }
}

/// How the wait would end if it ended with this snapshot.
fn judge<'a>(
    until: Until,
    watched: Option<&RunId>,
    alerts: Option<&mut Alerts>,
    snapshot: &'a Snapshot,
) -> Result<Ending<'a>> {
    let gone = |id| anyhow!("{id} is no longer in the database; Orca has deleted it or was reset");
    let run = watched
        .map(|id| snapshot.summary(id).ok_or_else(|| gone(id)))
        .transpose()?;
    let mut findings = alerts.map_or_else(|| snapshot.needs(), |alerts| alerts.fresh(snapshot));
    if let Some(id) = watched {
        // A finding that several runs share is listed under only one of them.
        let run = snapshot.recent.iter().find(|run| run.summary.id == *id);
        let own = run.map_or(&[][..], |run| &run.findings);
        findings.retain(|need| own.iter().any(|finding| finding.id == need.id()));
    }
    let outcome = if until == Until::Attention && !findings.is_empty() {
        Outcome::Attention
    } else if run.is_some_and(|run| run.state == RunState::Finished) {
        Outcome::Finished
    } else {
        Outcome::TimedOut
    };
    Ok(Ending {
        outcome,
        run,
        findings,
    })
}

fn end(
    ending: &Ending<'_>,
    snapshot: &Snapshot,
    context: &Context,
    out: &mut Output,
) -> Result<Exit> {
    let printed = if context.json {
        out.json(&json::document(snapshot, ending))
    } else {
        text(ending, snapshot, out)
    };
    let timed_out = ending.outcome == Outcome::TimedOut;
    out.finish(
        printed,
        if timed_out {
            Exit::TimedOut
        } else {
            Exit::Success
        },
    )
}

fn text(ending: &Ending<'_>, snapshot: &Snapshot, out: &mut Output) -> io::Result<()> {
    match (ending.outcome, ending.run) {
        (Outcome::Finished, Some(run)) => {
            let finished = match run.outcome {
                Some(orca_model::Outcome::Failed) => {
                    Line::new().toned(Tone::Bad, "Finished with failures: ")
                }
                _ => Line::from("Finished: "),
            };
            let finished = finished.strong(&run.label);
            out.wrapped(0, Line::join(" · ", [finished, words::progress(run)]))
        }
        (Outcome::TimedOut, _) => out.aside("Timed out."),
        _ => {
            (ending.findings.iter()).try_for_each(|it| print::need_in_full(it, snapshot.now(), out))
        }
    }
}
