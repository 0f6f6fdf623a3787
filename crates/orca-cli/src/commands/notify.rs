//! `orca-viz notify`.

use anyhow::{Context as _, Result, ensure};
use clap::Subcommand;
use orca_model::present::{Text, Tone};
use orca_model::{Options, Source};
use serde_json::json;

use crate::args::{GlobalArgs, NotifyArgs};
use crate::demo;
use crate::errors::Exit;
use crate::notify::Channels;
use crate::output::{self, Output};

/// Check that alerts reach you
///
/// Alerts are sent by the page's server and by `top`, for as long as they run.
#[derive(Debug, clap::Args)]
pub(super) struct Args {
    #[command(subcommand)]
    command: NotifyCommand,
}

#[derive(Debug, Subcommand)]
enum NotifyCommand {
    /// Send a sample alert through every channel
    ///
    /// The sample is a finding from the demo. Each channel is tried once, and the exit code is 1 if
    /// any of them fails.
    Test(NotifyArgs),
}

pub(super) fn run(args: &Args, global: &GlobalArgs, out: &mut Output) -> Result<Exit> {
    let NotifyCommand::Test(channels) = &args.command;
    let channels = Channels::new(channels)?;
    ensure!(
        !channels.is_empty(),
        "there is nowhere to send an alert; give --notify-url or --notify-command, \
         or keep one in config.toml"
    );
    let demo = demo::start()?;
    let snapshot = Source::open_with(demo.path(), Options::default().demo())?.snapshot();
    let needs = snapshot.needs();
    let results = channels.test(&snapshot, needs.first().context("the demo has no finding")?);

    let is_delivered = results.iter().all(|(_, failure)| failure.is_none());
    let printed = if global.json {
        let channels = results.iter().map(|(channel, failure)| {
            json!({"channel": channel, "delivered": failure.is_none(), "error": failure})
        });
        out.json_without_source(json!({"channels": Vec::from_iter(channels)}))
    } else {
        results
            .into_iter()
            .try_for_each(|(channel, failure)| match failure {
                None => out.line(Text::words("sent  ").toned(Tone::Good).then(channel)),
                Some(failure) => out
                    .flush()
                    .map(|()| output::error(&format!("{channel} {failure}"))),
            })
    };
    let exit = if is_delivered {
        Exit::Success
    } else {
        Exit::Failure
    };
    out.finish(printed, exit)
}
