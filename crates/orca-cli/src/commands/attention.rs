//! `orca-viz attention`.

use anyhow::Result;
use orca_model::present::{self, Brief, Label, Totals, Within, section};
use orca_model::{Finding, Run, Snapshot, json};

use crate::context::Context;
use crate::errors::Exit;
use crate::output::{Findings, Output};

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

pub(super) fn run(args: &Args, context: &Context, out: &mut Output) -> Result<Exit> {
    let snapshot = &context.snapshot;
    let detail = args.run.as_ref().map(|run| context.detail(run));
    let detail = detail
        .transpose()?
        .map(|whole| context.scope.detail(&whole));
    let run = detail.as_ref().map(|detail| &*detail.run);
    let within = detail.as_ref().map_or(Within::Everything, |detail| {
        Within::Run(context.now_of(detail))
    });
    let (findings, verdict) = present::attention(snapshot, &context.scope, run);
    let is_blocked = args.check && findings.iter().any(|finding| finding.blocks());

    let printed = match (context.json, args.brief) {
        (true, true) => {
            let briefs = Vec::from_iter(findings.into_iter().map(Brief::for_json));
            out.json_line(&json::document(snapshot, json::field("findings", briefs)))
        }
        (true, false) => out.json(&json::attention(snapshot, run)),
        (false, true) if findings.is_empty() => out.wrapped(0, verdict),
        (false, true) => findings
            .iter()
            .try_for_each(|finding| out.document(&Brief::new(finding).to_string())),
        (false, false) => text(&findings, verdict, snapshot, run, within, out),
    };
    let exit = if is_blocked {
        Exit::Blocked
    } else {
        Exit::Success
    };
    out.finish(printed, exit)
}

fn text(
    findings: &[&Finding],
    verdict: Label,
    snapshot: &Snapshot,
    run: Option<&Run>,
    within: Within,
    out: &mut Output,
) -> Result<()> {
    let (snoozed, others): (Vec<_>, Vec<_>) = findings.iter().partition(|finding| finding.snoozed);

    let blocks = [
        present::findings(snapshot, others, within),
        section("Snoozed", present::findings(snapshot, snoozed, within)),
        run.map(present::leftover_terminals).unwrap_or_default(),
    ];
    out.blocks(blocks.concat(), Findings::InFull)?;
    out.gap()?;
    out.wrapped(0, verdict)?;
    if let (None, dormant @ 1..) = (run, Totals::of(snapshot).dormant_runs) {
        let dormant = present::count_as(dormant, "dormant run was", "dormant runs were");
        out.hint(format_args!(
            "{dormant} not checked; `orca-viz attention RUN` checks one."
        ))?;
    }
    Ok(())
}
