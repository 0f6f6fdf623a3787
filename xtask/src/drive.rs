//! Drives `orca-viz` from outside, as its users do: over HTTP, in a browser and in a terminal.

mod browser;
mod events;
mod program;
mod server;
mod terminal;

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{io, thread};

use anyhow::{Context, Result, bail, ensure};
use orca_fixtures::testing::{KillOnDrop, lines};

pub(crate) use self::browser::Browser;
pub(crate) use self::events::Events;
pub(crate) use self::program::{Program, ProgramArgs, sealed};
pub(crate) use self::server::{Server, peak_memory};
pub(crate) use self::terminal::Terminal;

/// How long anything may take before it counts as hung.
const PATIENCE: Duration = Duration::from_secs(60);

/// Starts a server, and reads its stdout until `recognise` finds something in a line.
fn start<T>(command: &mut Command, recognise: fn(&str) -> Option<T>) -> Result<(KillOnDrop, T)> {
    let name = command.get_program().display().to_string();
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    let child = command.spawn();
    let mut process = KillOnDrop(child.with_context(|| format!("cannot start {name}"))?);
    let pipes = process.0.stdout.take().zip(process.0.stderr.take());
    let (stdout, stderr) = pipes.context("both outputs are piped")?;
    let mut stdout = lines(stdout);
    let Some(found) = stdout.find_map(|line| recognise(&line)) else {
        bail!("{name} did not start:\n{}", io::read_to_string(stderr)?);
    };
    // Its notices would drown the results, but a panic must be seen.
    let panic = lines(stderr).skip_while(|line| !line.contains("panicked"));
    thread::spawn(move || panic.for_each(|line| eprintln!("{line}")));
    thread::spawn(move || stdout.for_each(drop));
    Ok((process, found))
}

/// An HTTP client for loopback, which no proxy should come between.
fn client() -> ureq::config::ConfigBuilder<ureq::typestate::AgentScope> {
    ureq::Agent::config_builder()
        .proxy(None)
        .timeout_recv_response(Some(PATIENCE))
}

/// How long `work` takes.
pub(crate) fn time<T>(work: impl FnOnce() -> Result<T>) -> Result<Duration> {
    let started = Instant::now();
    // Whatever it made is dropped after the clock has stopped.
    let _made = work()?;
    Ok(started.elapsed())
}

/// The value that `percent` of the samples do not exceed.
pub(crate) fn percentile(mut samples: Vec<Duration>, percent: usize) -> Duration {
    samples.sort();
    let rank = (samples.len() * percent).div_ceil(100);
    samples[rank.saturating_sub(1)]
}

/// Waits until `condition` holds.
pub(crate) fn wait_until(what: &str, mut condition: impl FnMut() -> Result<bool>) -> Result<()> {
    let started = Instant::now();
    while !condition()? {
        ensure!(started.elapsed() < PATIENCE, "gave up waiting for {what}");
        thread::sleep(Duration::from_millis(2));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_percentile_is_by_nearest_rank() {
        let samples = |count| (1..=count).rev().map(Duration::from_secs).collect();
        assert_eq!(percentile(samples(7), 50).as_secs(), 4);
        assert_eq!(percentile(samples(60), 95).as_secs(), 57);
        assert_eq!(percentile(samples(1), 95).as_secs(), 1);
    }
}
