//! `orca-viz task`.

use std::io;

use anyhow::{Context as _, Result};
use orca_model::present::{self, TaskResult};
use orca_model::{Attempt, AttemptId, Run, RunDetail, SavedOutput, Task, TaskId, Timestamp, json};
use serde::Serialize;

use crate::context::Context;
use crate::output::{Line, Output, Tone};
use crate::print::{self, words};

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
struct Document<'a, T> {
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
    context.print_caveats();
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
        return Ok(out.json(&Document {
            task,
            saved_outputs: args.output.then_some(&saved),
        })?);
    }

    context.print_notices(&detail.notices);
    header(run, task, now, out)?;
    for need in run
        .needs()
        .iter()
        .filter(|it| it.task().is_some_and(|(id, _)| *id == task.id))
    {
        print::need_in_full(need, &context.snapshot, now, out)?;
    }
    related("Depends on", run, task, &task.deps, out)?;
    related("Needed by", run, task, &task.dependants, out)?;
    history(&detail, task, now, out)?;
    saved
        .iter()
        .try_for_each(|saved| saved_output(saved, out))?;
    if args.output && saved.is_empty() {
        out.note("Orca saved no output for this task.")?;
    }
    Ok(())
}

fn header(run: &Run, task: &Task, now: Timestamp, out: &mut Output) -> io::Result<()> {
    let named = |id: &TaskId| words::named(id, run.task(id).map_or("", |task| &task.title));
    out.heading(&task.title)?;
    out.fields([
        ("Task", task.id.as_str().into()),
        ("Run", words::named(&run.summary.id, &run.summary.label)),
        ("Part of", task.parent_id.as_ref().map(named).into()),
        ("Started by", task.started_by.as_ref().map(named).into()),
        ("Status", Line::label(&task.status)),
        ("Why", task.why.as_deref().into()),
        ("Created", words::moment(task.created_at, now)),
        ("Finished", words::moment(task.finished_at(), now)),
        ("Time", task.span(now).map(words::captioned_span).into()),
    ])
}

fn related(
    heading: &str,
    run: &Run,
    task: &Task,
    ids: &[TaskId],
    out: &mut Output,
) -> io::Result<()> {
    if !ids.is_empty() {
        out.heading(heading)?;
    }
    for id in ids {
        let about = match run.task(id) {
            Some(other) => Line::join(
                " · ",
                [other.title.as_str().into(), Line::label(&other.status)],
            ),
            None => present::absent_task(task, id).into(),
        };
        out.hanging(Line::new().dim(format_args!("  {id}  ")), about)?;
    }
    Ok(())
}

/// What was asked for and what came of it, in the order it happened.
fn history(detail: &RunDetail, task: &Task, now: Timestamp, out: &mut Output) -> io::Result<()> {
    let text = detail.text(&task.id);
    if let Some(text) = text.filter(|text| !text.spec.trim().is_empty()) {
        out.heading("Spec")?;
        out.prose(2, &text.spec)?;
    }
    (task.attempts.iter()).try_for_each(|it| attempt(&detail.run, task, it, now, out))?;
    let about_task = |id: &Option<TaskId>| id.as_ref() == Some(&task.id);
    let questions: Vec<_> = detail
        .questions
        .iter()
        .filter(|it| about_task(&it.task_id))
        .collect();
    if !questions.is_empty() {
        out.heading("Questions")?;
    }
    questions
        .into_iter()
        .try_for_each(|question| print::question(question, now, out))?;
    let Some(result) = TaskResult::of(detail, task) else {
        return Ok(());
    };
    out.heading(result.heading)?;
    print::report(2, result.report, result.outcome, out)
}

fn attempt(
    run: &Run,
    task: &Task,
    attempt: &Attempt,
    now: Timestamp,
    out: &mut Output,
) -> io::Result<()> {
    let (number, count) = (attempt.number, task.attempts.len());
    out.heading(format_args!("Attempt {number} of {count}"))?;
    let fields = present::attempt_fields(run, task, attempt, now).into_iter();
    let saved = (attempt.has_saved_output).then_some("saved; --output prints it");
    out.fields(
        [("Status", Line::label(&attempt.status))]
            .into_iter()
            .chain(fields.map(|field| words::field(field, now)))
            .chain([("Output", saved.into())]),
    )
}

fn saved_output(saved: &Saved<'_>, out: &mut Output) -> io::Result<()> {
    let part = if saved.output.truncated {
        " (Orca kept only part of it)"
    } else {
        ""
    };
    out.heading(format_args!(
        "Output of attempt {}{part}",
        saved.attempt_number
    ))?;
    for warning in &saved.output.warnings {
        out.wrapped(2, Line::new().toned(Tone::Warning, warning))?;
    }
    out.prose(2, &saved.output.text)
}
