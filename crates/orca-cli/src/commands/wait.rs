//! `orca-viz wait`.

use std::io;
use std::time::{Duration, Instant};

use anyhow::Result;
use clap::ValueEnum;
use orca_model::present::{self, Label, Verdict, Wait, WaitOutcome};
use orca_model::{Snapshot, json};

use crate::args::values;
use crate::context::Context;
use crate::exit::Exit;
use crate::output::{Line, Output};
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
pub(super) struct Args {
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

pub(super) fn run(args: &Args, context: &Context, out: &mut Output) -> Result<Exit> {
    context.print_caveats();
    let deadline = args.timeout.map(|timeout| Instant::now() + timeout);
    let mut wait = conditions(args, context)?;
    let _live = context.watch_live_context();
    let mut updates = Updates::start(context);
    let mut snapshot = context.snapshot.clone();
    loop {
        let verdict = wait.judge(&snapshot)?;
        let left = deadline.map_or(Duration::MAX, |at| {
            at.saturating_duration_since(Instant::now())
        });
        let exit = match verdict.outcome {
            WaitOutcome::TimedOut => match updates.next_within(left) {
                Some(next) => {
                    snapshot = next;
                    continue;
                }
                None => Exit::TimedOut,
            },
            _ => Exit::Success,
        };
        let printed = match context.json {
            true => out.json(&json::document(&snapshot, &verdict)),
            false => text(&verdict, &snapshot, out),
        };
        return out.finish(printed, exit);
    }
}

fn conditions(args: &Args, context: &Context) -> Result<Wait> {
    let mut wait = Wait::default();
    if let Some(run) = &args.run {
        wait = wait.run(context.find_run(run)?);
    }
    if args.until == Until::Finished {
        wait = wait.until_finished();
    }
    if args.new {
        wait = wait.new_since(&context.snapshot);
    }
    Ok(wait)
}

fn text(verdict: &Verdict<'_>, snapshot: &Snapshot, out: &mut Output) -> io::Result<()> {
    match (verdict.outcome, verdict.run) {
        (WaitOutcome::Finished, Some(run)) => {
            let Label { text, tone, .. } = run.into();
            let (first, rest) = text.split_at(1);
            let state = format!("{}{rest}: ", first.to_uppercase());
            let finished = Line::new().toned(tone.into(), state).strong(&run.label);
            out.wrapped(0, Line::join(" · ", [finished, words::progress(run)]))
        }
        (WaitOutcome::TimedOut, _) => out.note("Timed out."),
        _ => (verdict.findings.iter()).try_for_each(|need| {
            print::need_in_full(need, snapshot, present::need_now(snapshot, need), out)
        }),
    }
}
