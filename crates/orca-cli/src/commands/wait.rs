//! `orca-viz wait`.

use std::time::{Duration, Instant};

use anyhow::Result;
use clap::ValueEnum;
use orca_model::alerts::{Outbox, Verdict, Wait, WaitOutcome};
use orca_model::present::{self, Label, Text, Within};
use orca_model::{Snapshot, json};

use crate::args::values;
use crate::context::Context;
use crate::errors::Exit;
use crate::output::{self, Findings, Output};
use crate::updates::Updates;

/// Block until something needs a person, a run ends, or an agent is at rest
///
/// It prints what happened and exits with 0, at once if that is already so. It exits with 124 if
/// the time runs out first, and with 1 if the agent that it waits for has exited.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  while orca-viz wait --new --remember desk; do say 'Orca needs you'; done
  orca-viz wait --run latest --until finished --timeout 2h
  orca-viz wait --session 3f9a1c0b --until idle")]
pub(super) struct Args {
    /// Watch only this run, and also stop when it finishes
    ///
    /// Give an id, the start of one, or `latest`, which is chosen once, at the start.
    #[arg(long, value_name = "RUN", required_if_eq("until", "finished"))]
    run: Option<String>,

    /// Watch only this agent, and also stop when it is at rest
    #[arg(
        long,
        value_name = "SESSION",
        required_if_eq("until", "idle"),
        conflicts_with = "run"
    )]
    session: Option<String>,

    /// What to wait for
    #[arg(long, value_name = "WHAT", value_enum, default_value_t = Until::Attention)]
    until: Until,

    /// Pass over what already needs a person at the start
    #[arg(long)]
    new: bool,

    /// With --new, pass over only what an earlier wait with this name has seen
    ///
    /// A loop then misses nothing that arises between two waits.
    #[arg(long, value_name = "NAME", requires = "new")]
    remember: Option<String>,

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
    /// The agent of --session is idle, with no prompt, subagent or background work
    Idle,
}

pub(super) fn run(args: &Args, context: &Context, out: &mut Output) -> Result<Exit> {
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
            WaitOutcome::Exited => Exit::Failure,
            _ => Exit::Success,
        };
        let printed = if context.json {
            out.json(&json::wait(&snapshot, &verdict))
        } else {
            text(&verdict, &snapshot, out)
        };
        return out.finish(printed, exit);
    }
}

fn conditions(args: &Args, context: &Context) -> Result<Wait> {
    let mut wait = Wait::default();
    if let Some(run) = &args.run {
        wait = wait.run(context.find_run(run)?);
    }
    if let Some(session) = &args.session {
        wait = wait.session(context.source.find_session(session)?);
    }
    if args.until != Until::Attention {
        wait = wait.until_finished();
    }
    if args.new {
        let directory = context
            .data_directory
            .as_deref()
            .filter(|_| args.remember.is_some());
        let name = format!("wait {}", args.remember.as_deref().unwrap_or_default());
        let mut outbox = Outbox::open(directory, &name, &context.snapshot);
        if let Some(problem) = outbox.take_problem() {
            output::warning(format_args!("this wait will not be remembered: {problem}"));
        }
        wait = wait.only_new(outbox);
    }
    Ok(wait)
}

fn text(verdict: &Verdict<'_>, snapshot: &Snapshot, out: &mut Output) -> Result<()> {
    let session = verdict.session.as_ref();
    let title = session.map(|session| Text::strong(&session.title));
    match (verdict.outcome, verdict.run) {
        (WaitOutcome::Finished, Some(run)) => {
            let Label { text, tone, .. } = run.into();
            let (first, rest) = text.split_at(1);
            let state = Text::quote(format!("{}{rest}: ", first.to_uppercase())).toned(tone);
            let counts = Text::joined(", ", present::status_counts(run));
            out.wrapped(
                0,
                state.then(Text::dotted([Text::strong(&run.label), counts])),
            )
        }
        (WaitOutcome::Idle, _) => out.wrapped(0, Text::words("At rest: ").then(title)),
        (WaitOutcome::Exited, _) => out.wrapped(0, Text::words("Exited: ").then(title)),
        (WaitOutcome::TimedOut, _) => out.note("Timed out."),
        _ => out.blocks(
            present::findings(snapshot, verdict.findings.clone(), Within::Everything),
            Findings::InFull,
        ),
    }
}
