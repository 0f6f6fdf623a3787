//! A hundred event streams at once. Those that are never read must delay nobody and cost nothing.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use chrono::Utc;
use orca_fixtures::{Era, Fixture, Run};

use super::Checks;
use crate::drive::{Events, Program, Server, percentile, time};

const READ_STREAMS: usize = 50;
const STALLED_STREAMS: usize = 50;

/// A page is sent this much in each half of the trial. Linux buffers about 4 MB for a socket, so in
/// the second half nothing more can be written to a stalled one.
const BYTES_PER_HALF: usize = 5_000_000;
const MAX_COMMITS_PER_HALF: usize = 2_000;

pub(super) fn run(program: &Program, checks: &mut Checks) -> Result<()> {
    eprintln!("Opening {} streams", READ_STREAMS + STALLED_STREAMS);
    let orca = Fixture::new(Era::Runs);
    orca.set_now(Utc::now());
    let run = orca.run("Talk a lot");
    orca.mark_running();
    let mut server = Server::start(program.on(orca.path()).arg("--poll-interval=5"))?;

    let page = format!("/runs/{}", run.id);
    let _stalled = (0..STALLED_STREAMS)
        .map(|index| server.stalled_stream((index % 5 != 0).then_some(&page)))
        .collect::<Result<Vec<_>>>()?;
    let readers = (0..READ_STREAMS)
        .map(|_| server.page_events(&page))
        .collect::<Result<Vec<_>>>()?;

    let (delays, growth) = orca.connected(|| {
        talk(&orca, run, &readers)?;
        let peak_once_stalled = server.peak_memory()?;
        let delays = talk(&orca, run, &readers)?;
        anyhow::Ok((
            delays,
            server.peak_memory()?.saturating_sub(peak_once_stalled),
        ))
    })?;
    let (delay, limit) = (percentile(delays, 95), Duration::from_millis(200));
    checks.time(
        "Streams: commit to the last of 50 readers, p95",
        delay,
        limit,
    );
    checks.memory("Streams: peak memory", server.peak_memory()?, 80);
    checks.memory("Streams: its growth while 50 are stalled", growth, 5);
    let exit = time(|| server.interrupt())?;
    checks.time("Streams: Ctrl-C to exit", exit, Duration::from_secs(1));
    Ok(())
}

/// Returns how long each commit took to reach every reader.
fn talk(orca: &Fixture, run: Run, readers: &[Events]) -> Result<Vec<Duration>> {
    let (mut delays, mut sent) = (Vec::new(), 0);
    while sent < BYTES_PER_HALF {
        ensure!(
            delays.len() < MAX_COMMITS_PER_HALF,
            "only {sent} bytes were sent"
        );
        // The run is replaced, not added to, so that any growth is the streams' own.
        let marker = orca.batch(|| {
            orca.reset_tasks();
            orca.reset_messages();
            let worker = orca.worker(run, "Talk");
            let marker = format!("Said by {}", worker.id);
            for _ in 0..10 {
                orca.status(worker, &marker, &"Much to say. ".repeat(200));
            }
            marker
        });
        let committed = Instant::now();
        let events = readers.iter().map(|reader| reader.wait_for(&marker));
        let events = events.collect::<Result<Vec<_>>>()?;
        let last = events.iter().max_by_key(|event| event.arrived);
        let last = last.context("there are no readers")?;
        delays.push(last.arrived - committed);
        sent += last.text.len();
    }
    Ok(delays)
}
