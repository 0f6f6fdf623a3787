//! `orca-viz attention`.

use std::io;

use anyhow::Result;
use orca_model::{Brief, Need, Run, Snapshot, Timestamp, Totals, json, present};
use serde::Serialize;

use crate::context::Context;
use crate::exit::Exit;
use crate::output::{Line, Output};
use crate::print;

/// Say what needs a person, why, and how to fix it
///
/// Each finding says what is wrong, since when, what waits on it and which rows show it, with
/// commands to look and to fix. orca-viz never runs them. `blocked` means that nothing moves until
/// someone acts, and `suspect` that it could be healthy.
#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// Only this run, even if it is dormant: an id, the start of one, or `latest`
    run: Option<String>,

    /// Exit with 3 if something is blocked
    ///
    /// A suspect finding does not count. Nor does one in a dormant run, or a question that was
    /// only just asked.
    #[arg(long)]
    check: bool,

    /// Print two short lines for each finding: its ids and summary, and its best command
    ///
    /// A finding takes at most 400 bytes, which suits a coordinating agent. The command is never a
    /// destructive one.
    #[arg(long)]
    brief: bool,
}

#[derive(Serialize)]
struct Briefs {
    findings: Vec<Brief>,
}

pub(super) fn run(args: &Args, context: &Context, out: &mut Output) -> Result<Exit> {
    context.print_caveats();
    let snapshot = &context.snapshot;
    let detail = args
        .run
        .as_ref()
        .map(|run| context.detail(run).map(|it| context.scope.detail(&it)))
        .transpose()?;
    let run = detail.as_ref().map(|detail| &*detail.run);
    let run_now = detail.as_ref().map(|detail| context.now_of(detail));
    let needs = run.map_or_else(|| snapshot.every_need(), Run::needs);

    let blocked = args.check && needs.iter().any(Need::blocks);
    let printed = match (context.json, args.brief) {
        (true, true) => {
            let findings = needs.iter().map(Brief::for_json).collect();
            out.json_line(&json::document(snapshot, Briefs { findings }))
        }
        (true, false) => out.json(&json::attention(snapshot, run)),
        (false, true) if needs.is_empty() => out.wrapped(0, verdict(&needs, run)),
        (false, true) => {
            (needs.iter()).try_for_each(|it| out.document(&Brief::new(it).to_string()))
        }
        (false, false) => text(&needs, snapshot, run, run_now, out),
    };
    out.finish(
        printed,
        if blocked {
            Exit::Blocked
        } else {
            Exit::Success
        },
    )
}

fn text(
    needs: &[Need<'_>],
    snapshot: &Snapshot,
    run: Option<&Run>,
    run_now: Option<Timestamp>,
    out: &mut Output,
) -> io::Result<()> {
    let (snoozed, others): (Vec<_>, Vec<_>) = needs.iter().cloned().partition(Need::is_snoozed);
    for need in &others {
        let now = run_now.unwrap_or_else(|| present::need_now(snapshot, need));
        print::need_in_full(need, snapshot, now, out)?;
    }
    print::snoozed(&snoozed, out)?;
    if let Some(run) = run.filter(|run| !run.leftover_terminals.is_empty()) {
        out.heading("Finished workers whose terminals are still open")?;
        run.leftover_terminals
            .iter()
            .try_for_each(|command| print::command(command, out))?;
    }

    out.gap()?;
    out.wrapped(0, verdict(needs, run))?;
    if let (None, dormant @ 1..) = (run, Totals::of(snapshot).dormant_runs) {
        let dormant = present::count_as(dormant, "dormant run was", "dormant runs were");
        out.hint(format_args!(
            "{dormant} not checked; `orca-viz attention RUN` checks one."
        ))?;
    }
    Ok(())
}

fn verdict(needs: &[Need<'_>], run: Option<&Run>) -> Line {
    present::attention_verdict(needs, run.map(|run| &run.summary)).into()
}
