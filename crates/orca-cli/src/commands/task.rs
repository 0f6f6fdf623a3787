//! `orca-viz task`.

use anyhow::{Context as _, Result};
use orca_model::present::{TaskScreen, Text, Tone};
use orca_model::{AttemptId, SavedOutput, json};
use serde::Serialize;

use crate::context::Context;
use crate::output::{Findings, Output};

/// Show one task: why it is not done, its spec, its attempts and its result
///
/// `orca-viz log --task TASK` shows what was said about it.
#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// The task: an id, or the start of one
    task: String,

    /// Also print what Orca saved of each worker's terminal or transcript
    #[arg(long)]
    output: bool,
}

#[derive(Serialize)]
struct TaskDocument<'a, T> {
    #[serde(flatten)]
    task: T,
    saved_outputs: Option<&'a [Saved<'a>]>,
}

#[derive(Serialize)]
struct Saved<'a> {
    attempt_id: &'a AttemptId,
    attempt_number: usize,
    #[serde(flatten)]
    output: SavedOutput,
}

pub(super) fn run(args: &Args, context: &Context, out: &mut Output) -> Result<()> {
    let (run_id, task_id) = context.source.find_task(&args.task)?;
    context.source.count_usage(Some(&run_id));
    let detail = context.source.run(&run_id)?;
    let (run, now) = (&*detail.run, context.now_of(&detail));
    let task = run
        .task(&task_id)
        .context("the task was deleted just now")?;
    let mut saved = Vec::new();
    for attempt in task.attempts.iter().filter(|_| args.output) {
        let (attempt_id, attempt_number) = (&attempt.id, attempt.number);
        let output = context.source.saved_output(&run_id, attempt_id)?;
        saved.extend(output.map(|output| Saved {
            attempt_id,
            attempt_number,
            output,
        }));
    }
    if context.json {
        let task = json::task(&context.snapshot, &detail, task);
        let saved_outputs = args.output.then_some(&saved[..]);
        return out.json(&TaskDocument {
            task,
            saved_outputs,
        });
    }

    context.print_notices(&detail.notices);
    let screen = TaskScreen::new(&context.snapshot, run, task, now);
    out.screen(&task.title, screen.all(&detail), Findings::InFull)?;
    saved
        .iter()
        .try_for_each(|saved| saved_output(saved, out))?;
    if args.output && saved.is_empty() {
        out.note("Orca saved no output for this task.")?;
    } else if !args.output && task.attempts.iter().any(|attempt| attempt.has_saved_output) {
        out.hint("Orca saved a worker's output; --output prints it.")?;
    }
    Ok(())
}

fn saved_output(saved: &Saved<'_>, out: &mut Output) -> Result<()> {
    let part = if saved.output.truncated {
        " (Orca kept only part of it)"
    } else {
        ""
    };
    out.heading(format!("Output of attempt {}{part}", saved.attempt_number))?;
    for warning in &saved.output.warnings {
        out.wrapped(2, Text::quote(warning).toned(Tone::Warning))?;
    }
    out.prose(2, &saved.output.text)
}
