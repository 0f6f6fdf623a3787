//! `orca-viz peek`.

use std::time::Duration;

use anyhow::Result;
use orca_model::present::{Link, Peek};
use orca_model::{AgentStep, Error, Liveness, json};

use crate::context::Context;
use crate::output::{Findings, Output};
use crate::updates::Updates;

/// A transcript can grow without changing a snapshot, so it is also read at this interval.
const LONGEST_PAUSE: Duration = Duration::from_millis(500);

/// How many steps can come between two reads without one being missed.
const STEPS_PER_READ: usize = 200;

/// Show what an agent is doing, and its latest steps
///
/// A step is something that it said, or a tool that it called, with the input. A tool's output is
/// never shown. For a session, this also prints what it was asked, its last message, its subagents
/// and its edits.
#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// A session; a task, for its latest worker; or a run, for its coordinator
    #[arg(value_name = "SESSION|TASK|RUN")]
    target: String,

    /// Keep printing steps as they come, until the task ends or the agent exits
    ///
    /// With --json, each step is one line.
    #[arg(long, short)]
    follow: bool,

    /// Start with this many steps
    #[arg(long, short = 'n', value_name = "N", default_value_t = 20)]
    #[arg(value_parser = clap::value_parser!(u16).range(..=STEPS_PER_READ as i64))]
    limit: u16,
}

pub(super) fn run(args: &Args, context: &Context, out: &mut Output) -> Result<()> {
    let target = context.find_anything(&args.target)?;
    let _following = target.run().map(|id| context.source.follow(id));
    let snapshot = context.source.count_usage(target.run());
    let mut peek = Peek::read(&context.source, &target, STEPS_PER_READ)?;
    let read = peek.steps().to_vec();
    if let Some(detail) = &mut peek.detail {
        detail
            .steps
            .drain(..read.len().saturating_sub(args.limit.into()));
    }

    match (context.json, args.follow) {
        (true, true) => print_steps(peek.steps(), context, out)?,
        (true, false) => out.json(&json::peek(&snapshot, &peek))?,
        (false, _) => out.screen(&peek.title, peek.blocks(&snapshot), Findings::InFull)?,
    }
    if args.follow && snapshot.source().liveness != Liveness::Archived {
        if !peek.is_over {
            follow(&target, read, context, out)?;
        }
        out.note(if matches!(target, Link::Task(..)) {
            "The task has ended."
        } else {
            "The agent has exited."
        })?;
    }
    Ok(())
}

fn follow(
    target: &Link,
    mut shown: Vec<AgentStep>,
    context: &Context,
    out: &mut Output,
) -> Result<()> {
    let mut updates = Updates::start(context);
    loop {
        out.flush()?;
        updates.next_within(LONGEST_PAUSE);
        let peek = match Peek::read(&context.source, target, STEPS_PER_READ) {
            // A machine that is out of reach for a while catches up when it is back.
            Err(Error::Remote { .. }) => continue,
            peek => peek?,
        };
        if !peek.steps().is_empty() {
            print_steps(AgentStep::after(&shown, peek.steps()), context, out)?;
            shown = peek.steps().to_vec();
        }
        if peek.is_over {
            return Ok(());
        }
    }
}

fn print_steps(steps: &[AgentStep], context: &Context, out: &mut Output) -> Result<()> {
    let snapshot = context.source.snapshot();
    steps.iter().try_for_each(|step| {
        if context.json {
            out.json_line(&json::document(&snapshot, step))
        } else {
            out.step(step)
        }
    })
}
