//! `orca-viz log`.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use orca_model::alerts::WaitError;
use orca_model::present::{Filter, Thread, TurnLog, TurnUpdate};
use orca_model::{Liveness, Period, RunDetail, RunId, Snapshot, Turn, json};
use serde::Serialize;

use crate::args::{FilterArgs, PeriodArgs};
use crate::context::Context;
use crate::output::Output;
use crate::print;
use crate::updates::Updates;

/// Print a run's conversation, oldest first
///
/// Orca stores no message when it dispatches a task, so the conversation is rebuilt from specs,
/// messages, questions, gates and results. Each turn names the columns it comes from. An answer
/// follows its question, and the heartbeats of an attempt are one line.
#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// The run: an id, the start of one, or `latest`
    ///
    /// The default is the run of --task, or else `latest`.
    run: Option<String>,

    /// Keep printing turns as they arrive
    ///
    /// With --json, each turn is one line. A turn is printed again, under the same id, if its text,
    /// parties or notes change, or its heartbeats move on to another phase.
    #[arg(long, short)]
    follow: bool,

    /// Keep what was said about this task
    #[arg(long, value_name = "TASK", help_heading = "Filters")]
    task: Option<String>,

    #[command(flatten)]
    conditions: FilterArgs,

    #[command(flatten)]
    period: PeriodArgs,
}

#[derive(Serialize)]
struct Conversation<'a> {
    run_id: &'a RunId,
    turns: Vec<&'a Turn>,
}

#[derive(Serialize)]
struct LoggedTurn<'a> {
    run_id: &'a RunId,
    #[serde(flatten)]
    turn: &'a Turn,
}

pub(super) fn run(args: &Args, context: &Context, out: &mut Output) -> Result<()> {
    let (detail, filter) = choose(args, context)?;
    context.print_notices(&detail.notices);
    let period = args.period.period(context.now_of(&detail))?;
    if args.follow {
        return follow(&detail.run.summary.id, &filter, period, context, out);
    }
    let turns = turns(&detail, &filter, period);
    if context.json {
        let run_id = &detail.run.summary.id;
        return context.print_json(Conversation { run_id, turns }, out);
    }
    if !turns.is_empty() {
        turns
            .iter()
            .try_for_each(|turn| print::turn(&detail, turn, out))
    } else if filter.is_empty() && !args.period.is_given() {
        out.note("Nothing has been said in this run yet.")
    } else {
        out.note("Nothing that was said in this run matches.")
    }
}

fn turns<'a>(detail: &'a RunDetail, filter: &Filter, period: Period) -> Vec<&'a Turn> {
    let threads = filter.threads(detail);
    let turns = threads.iter().flat_map(Thread::turns);
    turns.filter(|turn| period.includes_turn(turn)).collect()
}

fn choose(args: &Args, context: &Context) -> Result<(Arc<RunDetail>, Filter)> {
    let filter = args.conditions.filter();
    let Some(task) = &args.task else {
        let run = args.run.as_deref().unwrap_or("latest");
        return Ok((context.detail(run)?, filter));
    };
    let (run_id, task_id) = context.source.find_task(task)?;
    if let Some(run) = &args.run {
        let named = context.find_run(run)?;
        ensure!(
            named == run_id,
            "{task_id} is in {run_id}, not {named}; leave the run out"
        );
    }
    Ok((context.source.run(&run_id)?, filter.task(task_id)))
}

fn follow(
    id: &RunId,
    filter: &Filter,
    period: Period,
    context: &Context,
    out: &mut Output,
) -> Result<()> {
    let mut log = TurnLog::default();
    let mut catch_up = |snapshot: &Snapshot, detail: &RunDetail, is_live: bool| {
        for turn in turns(detail, filter, period) {
            match log.update(turn) {
                None => {}
                Some(_) if context.json => {
                    out.json_line(&json::document(snapshot, LoggedTurn { run_id: id, turn }))?;
                }
                Some(TurnUpdate::Readdressed) => print::correction(detail, turn, out)?,
                Some(_) => {
                    // All mail is unread as it arrives, and a printed mark could not be taken back.
                    let mut turn = turn.clone();
                    turn.unread &= !is_live;
                    print::turn(detail, &turn, out)?;
                }
            }
        }
        out.flush()
    };

    let _following = context.source.follow(id);
    let mut previous = context.source.snapshot();
    catch_up(&previous, &*context.source.run(id)?, false)?;
    if previous.source().liveness == Liveness::Archived {
        return Ok(());
    }
    let mut updates = Updates::start(context);
    while let Some(snapshot) = updates.next_within(Duration::MAX) {
        if snapshot.summary(id).is_none() {
            return Err(WaitError::RunGone(id.clone()).into());
        }
        if snapshot.changed_since(&previous).contains(id) {
            catch_up(&snapshot, &*context.source.run(id)?, true)?;
        }
        previous = snapshot;
    }
    Ok(())
}
