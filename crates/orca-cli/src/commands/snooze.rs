//! `orca-viz snooze`.

use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use orca_model::present::{self, FindingView, Text, Tone, Within};
use orca_model::setup::StoreError;
use orca_model::snooze::SnoozeError;
use orca_model::{Error, json};
use serde_json::json;

use crate::args::values;
use crate::context::Context;
use crate::errors;
use crate::output::{Findings, Output};

/// Set a finding aside, for a time or until it changes
///
/// It stays listed on every screen, but is not counted and raises no alert. It comes back early if
/// it gets worse: it turns from suspect to blocked, more tasks wait on it, or it happens again.
/// Without an ID, this lists what is snoozed.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  orca-viz snooze worker-silent:ctx_3f9 --for 2h
  orca-viz snooze --undo worker-silent:ctx_3f9")]
pub(super) struct Args {
    /// The finding: the id that `attention` shows, or the start of it
    id: Option<String>,

    /// Snooze it for this long, such as 30m or 2d [default: until it changes]
    #[arg(long = "for", value_name = "DURATION", value_parser = values::duration)]
    #[arg(requires = "id")]
    duration: Option<Duration>,

    /// End its snooze
    #[arg(long, requires = "id", conflicts_with = "duration")]
    undo: bool,
}

pub(super) fn run(args: &Args, context: &Context, out: &mut Output) -> Result<()> {
    let id = args.id.as_ref().map(|typed| change(typed, args, context));
    let id = id.transpose()?;
    let snapshot = context.narrow(&context.source.snapshot());
    let mut findings = snapshot.findings();
    findings.retain(|finding| id.as_ref().map_or(finding.snoozed, |id| finding.id == *id));
    if context.json {
        let body = json!({ "findings": json::needs(&snapshot, &findings) });
        return out.json(&json::document(&snapshot, body));
    }
    match &id {
        None if findings.is_empty() => out.note("Nothing is snoozed.")?,
        None => out.blocks(
            present::findings(&snapshot, findings, Within::Everything),
            Findings::InBrief,
        )?,
        Some(id) => {
            let view = findings
                .first()
                .map(|finding| FindingView::new(&snapshot, finding, Within::Everything));
            confirm(id, view, out)?;
        }
    }
    if id.is_some() && snapshot.source().demo {
        out.note("The demo stores nothing, so this lasted only for this command.")?;
    }
    Ok(())
}

/// Makes or ends the snooze, and returns the finding's whole id.
fn change(typed: &str, args: &Args, context: &Context) -> Result<String> {
    ensure!(
        context.source.can_snooze(),
        "nothing can be snoozed in an archive, or without a home directory or ORCA_VIZ_HOME"
    );
    let id = match context.snapshot.find_finding(typed) {
        Ok(finding) => finding.id.clone(),
        // A snooze can outlast its finding.
        Err(Error::UnknownId { .. }) if args.undo => typed.to_owned(),
        Err(error) => return Err(error.into()),
    };
    let changed = if args.undo {
        context.source.unsnooze(&id)
    } else {
        context.source.snooze(&id, args.duration)
    };
    changed.map(|()| id).map_err(advise)
}

fn confirm(id: &str, view: Option<FindingView<'_>>, out: &mut Output) -> Result<()> {
    let state = match view.as_ref().and_then(FindingView::snooze_end) {
        Some(end) => Text::words("Snoozed ").then(end).then(Text::words(": ")),
        None => Text::words("No longer snoozed: "),
    };
    let subject = view.map_or(Text::name(id), |view| view.summary);
    out.wrapped(0, state.toned(Tone::Strong).then(subject))
}

fn advise(error: SnoozeError) -> anyhow::Error {
    let advice = match error {
        SnoozeError::BadDuration => return errors::usage(&error.to_string()),
        SnoozeError::NotSnoozed { .. } => "`orca-viz snooze` lists what is",
        SnoozeError::Store(StoreError::Damaged { .. }) => {
            "nothing was changed; deleting it only ends every snooze"
        }
        SnoozeError::Store(StoreError::UnknownVersion { .. }) => {
            "nothing was changed; use the orca-viz that wrote it"
        }
        _ => "nothing was changed",
    };
    anyhow!("{error}; {advice}")
}
