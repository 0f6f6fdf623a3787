//! `orca-viz peek`.

use std::io;
use std::time::Duration;

use anyhow::{Context as _, Result};
use chrono::Local;
use orca_model::present::{self, Label};
use orca_model::{
    Activity, AgentKey, AgentRow, AgentStep, Error, Liveness, RunId, Snapshot, TaskId, Timestamp,
    Usage, json,
};
use serde::Serialize;

use crate::context::Context;
use crate::output::{Line, Output};
use crate::print::words;
use crate::updates::Updates;

/// A transcript can grow without changing a snapshot, so it is also read at this interval.
const LONGEST_PAUSE: Duration = Duration::from_millis(500);
/// How many steps can come between two reads without one being missed.
const STEPS_PER_READ: usize = 200;

/// Show what an agent is doing, and its latest steps
///
/// A step is something that it said, or a tool that it called, with the input. A tool's output is
/// never shown. Steps come from the transcripts of Claude Code and Codex.
#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// A task, for its latest worker; a run, for its coordinator; or the id of an agent in no run
    task: String,

    /// Keep printing steps as they come, until the task ends
    ///
    /// With --json, each step is one line.
    #[arg(long, short)]
    follow: bool,

    /// Start with this many steps
    #[arg(long, short = 'n', value_name = "N", default_value_t = 20)]
    #[arg(value_parser = clap::value_parser!(u16).range(..=STEPS_PER_READ as i64))]
    limit: u16,
}

/// What was named. The agent behind a task changes when it is retried.
enum Target {
    Task(RunId, TaskId),
    Coordinator(RunId),
    Unmanaged(String),
}

/// An agent as it is now.
#[derive(Serialize)]
struct Agent {
    #[serde(skip)]
    key: Option<AgentKey>,
    #[serde(skip)]
    is_over: bool,
    #[serde(skip)]
    now: Timestamp,
    title: String,
    activity: Option<Activity>,
    no_activity_reason: Option<String>,
    usage: Option<Usage>,
}

#[derive(Serialize)]
struct Document<'a> {
    run_id: Option<&'a RunId>,
    task_id: Option<&'a TaskId>,
    #[serde(flatten)]
    agent: &'a Agent,
    steps: &'a [AgentStep],
}

pub(super) fn run(args: &Args, context: &Context, out: &mut Output) -> Result<()> {
    context.print_caveats();
    let target = Target::find(&args.task, context)?;
    let _following = target.run().map(|id| context.source.follow(id));
    let snapshot = context.source.count_usage(target.run());
    let agent = target.agent(&snapshot, context)?;
    let all = agent.steps(context)?;
    let steps = &all[all.len().saturating_sub(args.limit.into())..];
    if context.json && !args.follow {
        let task_id = if let Target::Task(_, id) = &target {
            Some(id)
        } else {
            None
        };
        let document = Document {
            run_id: target.run(),
            task_id,
            agent: &agent,
            steps,
        };
        return Ok(out.json(&json::document(&snapshot, document))?);
    }
    if !context.json {
        agent.print(out)?;
        out.gap()?;
    }
    print_steps(steps, &snapshot, context, out)?;
    if args.follow && snapshot.source.liveness != Liveness::Archived {
        return follow(&target, agent, all, context, out);
    }
    match &agent.key {
        None if matches!(target, Target::Task(..)) => {
            out.note("No agent has had this task yet.")?
        }
        _ if all.is_empty() => out.note("No transcript of this agent was found.")?,
        _ => {}
    }
    Ok(())
}

fn follow(
    target: &Target,
    mut agent: Agent,
    mut shown: Vec<AgentStep>,
    context: &Context,
    out: &mut Output,
) -> Result<()> {
    let mut updates = Updates::start(context);
    while !agent.is_over {
        updates.next_within(LONGEST_PAUSE);
        let snapshot = context.source.snapshot();
        agent = target.agent(&snapshot, context)?;
        // A machine that is out of reach for a while catches up when it is back.
        let steps = agent.steps(context).unwrap_or_default();
        if !steps.is_empty() {
            print_steps(AgentStep::after(&shown, &steps), &snapshot, context, out)?;
            shown = steps;
        }
    }
    Ok(out.note("The task has ended.")?)
}

fn print_steps(
    steps: &[AgentStep],
    snapshot: &Snapshot,
    context: &Context,
    out: &mut Output,
) -> io::Result<()> {
    for step in steps {
        if context.json {
            out.json_line(&json::document(snapshot, step))?;
            continue;
        }
        let (time, kind) = (
            step.at.with_timezone(&Local).format("%T"),
            Label::from(step),
        );
        let lead = Line::new().dim(format_args!("{time}  "));
        out.hanging(
            lead.toned(kind.tone.into(), format_args!("{kind:9} ")),
            step.text.as_str(),
        )?;
    }
    out.flush()
}

impl Target {
    fn find(text: &str, context: &Context) -> Result<Self> {
        let error = match context.source.find_task(text) {
            Ok((run, task)) => return Ok(Self::Task(run, task)),
            Err(error @ Error::UnknownId { .. }) => error,
            Err(error) => return Err(error.into()),
        };
        if let Ok(run) = context.find_run(text) {
            return Ok(Self::Coordinator(run));
        }
        let ids = context
            .snapshot
            .live
            .unmanaged
            .iter()
            .filter_map(|it| it.id.as_ref());
        match ids.filter(|id| id.starts_with(text)).collect::<Vec<_>>()[..] {
            [id] if !text.is_empty() => Ok(Self::Unmanaged(id.clone())),
            _ => Err(error.into()),
        }
    }

    fn run(&self) -> Option<&RunId> {
        match self {
            Self::Task(run, _) | Self::Coordinator(run) => Some(run),
            Self::Unmanaged(_) => None,
        }
    }

    fn agent(&self, snapshot: &Snapshot, context: &Context) -> Result<Agent> {
        Ok(match self {
            Self::Task(run, task) => {
                let detail = context.source.run(run)?;
                let task = detail.run.task(task).context("Orca has deleted the task")?;
                let attempt = task.attempt();
                Agent {
                    key: attempt.map(|it| AgentKey::Attempt(it.id.clone())),
                    is_over: task.status.is_finished(),
                    now: present::run_now(snapshot, &detail),
                    title: task.title.clone(),
                    activity: attempt.and_then(|it| it.activity.clone()),
                    no_activity_reason: attempt.and_then(|it| it.no_activity_reason.clone()),
                    usage: attempt.and_then(|it| it.usage.clone()),
                }
            }
            Self::Coordinator(run) => {
                let detail = context.source.run(run)?;
                let agent = detail.run.coordinator_agent.as_ref();
                Agent {
                    key: Some(AgentKey::Coordinator(run.clone())),
                    is_over: false,
                    now: present::run_now(snapshot, &detail),
                    title: format!("Coordinator of “{}”", detail.run.summary.label),
                    activity: agent.and_then(|it| it.activity.clone()),
                    no_activity_reason: agent.and_then(|it| it.no_activity_reason.clone()),
                    usage: agent.and_then(|it| it.usage.clone()),
                }
            }
            Self::Unmanaged(id) => {
                let mut agents = snapshot.live.unmanaged.iter();
                let agent = agents.find(|it| it.id.as_ref() == Some(id));
                let row = AgentRow::unmanaged(agent.context("the agent has gone")?, snapshot);
                Agent {
                    key: row.key,
                    is_over: false,
                    now: snapshot.now_on(row.machine),
                    title: row.title.to_owned(),
                    activity: row.activity.cloned(),
                    no_activity_reason: row.no_activity_reason.map(str::to_owned),
                    usage: row.usage.cloned(),
                }
            }
        })
    }
}

impl Agent {
    fn steps(&self, context: &Context) -> Result<Vec<AgentStep>, Error> {
        (self.key.as_ref()).map_or(Ok(Vec::new()), |key| {
            context.source.steps(key, STEPS_PER_READ)
        })
    }

    fn print(&self, out: &mut Output) -> io::Result<()> {
        let reason = self.no_activity_reason.as_deref();
        let fields = present::agent_fields(self.activity.as_ref(), reason, self.usage.as_ref());
        out.heading(&self.title)?;
        out.fields(
            fields
                .into_iter()
                .map(|field| words::field(field, self.now)),
        )
    }
}
