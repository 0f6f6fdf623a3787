//! `orca-viz attention`.

use std::io;

use anyhow::Result;
use orca_model::{Need, Run, Snapshot, Timestamp, Totals, json, present};

use crate::context::Context;
use crate::exit::Exit;
use crate::output::{Line, Output, Tone};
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
}

pub(super) fn run(args: &Args, context: &Context, out: &mut Output) -> Result<Exit> {
    context.print_caveats();
    let snapshot = &context.snapshot;
    let detail = args
        .run
        .as_ref()
        .map(|run| context.detail(run))
        .transpose()?;
    let run = detail.as_ref().map(|detail| &*detail.run);
    let now = detail
        .as_ref()
        .map_or(snapshot.now(), |detail| context.now_of(detail));
    let needs = run.map_or_else(|| snapshot.every_need(), Run::needs);

    let blocked = args.check && needs.iter().any(Need::blocks);
    let printed = if context.json {
        out.json(&json::attention(snapshot, run))
    } else {
        text(&needs, snapshot, run, now, out)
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
    now: Timestamp,
    out: &mut Output,
) -> io::Result<()> {
    needs
        .iter()
        .try_for_each(|need| print::need_in_full(need, now, out))?;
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
    let needy = needs.iter().filter(|need| need.needs_person()).count();
    let blocked = needs.iter().filter(|need| need.blocks()).count();
    let things = present::count_as(needy, "thing needs", "things need");
    match (blocked, needy - blocked) {
        (0, 0) if run.is_some_and(|run| run.summary.dormant) => {
            "This run is dormant, so it raises no alert.".into()
        }
        (0, 0) => Line::new().toned(Tone::Good, "Nothing needs you."),
        (0, _) => Line::new().strong(format_args!("{things} you, but nothing is blocked.")),
        (_, 0) => Line::new().strong(format_args!("{things} you.")),
        (_, suspect) => Line::new().strong(format_args!(
            "{things} you: {blocked} blocked, {suspect} suspect."
        )),
    }
}
