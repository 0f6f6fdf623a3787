//! What it costs to keep the 500-task run's page up to date.

use std::thread::{self, sleep};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use chrono::Utc;
use orca_fixtures::History;

use super::database::Orca;
use super::{Figure, median};
use crate::drive::{Events, Program, Server, percentile, time};

const COMMITS: usize = 40;
const HEARTBEATS: usize = 20;
const BETWEEN_HEARTBEATS: Duration = Duration::from_millis(500);

/// With a `scan`, a heartbeat has a target.
pub(super) fn measure(
    orca: &Orca,
    program: &Program,
    scan: Option<Duration>,
) -> Result<Vec<Figure>> {
    let server = orca.serve(program)?;
    server.get(&orca.page())?;
    let events = server.page_events(&orca.page())?;
    // Before any commit, because the read of everything that follows commits is part of their cost.
    let idle = server.idle_cpu_share(10)?;
    let commit = commit_p95(orca, &events)?;

    let mut most_sent = 0;
    events.drain();
    let busy = server.cpu_share(|| {
        for &worker in orca.live.workers.iter().cycle().take(HEARTBEATS) {
            orca.fixture.set_now(Utc::now());
            orca.fixture.heartbeat(worker);
            sleep(BETWEEN_HEARTBEATS);
            most_sent = most_sent.max(events.drain());
        }
    })?;
    ensure!(most_sent > 0, "no heartbeat reached the page");

    let cost = BETWEEN_HEARTBEATS.mul_f64((busy - idle).max(0.0));
    let mut heartbeat = Figure::time("CPU for one heartbeat", cost);
    if let Some(scan) = scan {
        heartbeat = heartbeat.at_most_times(0.15, "scan", scan);
    }

    Ok(vec![
        Figure::time("A commit to the page's event, p95", commit),
        heartbeat,
        Figure::kilobytes("Sent to the page for a heartbeat", most_sent as u64),
        Figure::percent("CPU with the page open, idle", idle),
        Figure::megabytes("Peak memory, serving that page", server.peak_memory()?),
        Figure::time("A request while a search runs", beside_search(&server)?),
    ])
}

/// The slowest request for a dormant run during a search. Each has to read the database, and so to
/// wait for whatever the search holds.
fn beside_search(server: &Server) -> Result<Duration> {
    let runs = server.json("/api/runs")?;
    let oldest = runs["runs"].as_array().context("no runs")?.iter().rev();
    let mut dormant = oldest.take(50).cycle();
    let search = || -> Result<()> {
        let page = server.get(&format!("/search?q={}", History::RARE_WORD))?;
        ensure!(page.contains("<mark"), "the search found nothing");
        Ok(())
    };
    median(|| {
        thread::scope(|scope| {
            let searching = scope.spawn(search);
            let mut slowest = Duration::ZERO;
            for run in &mut dormant {
                sleep(Duration::from_millis(10));
                let id = run["id"].as_str().context("a run has no id")?;
                slowest = slowest.max(time(|| server.get(&format!("/api/runs/{id}")))?);
                if searching.is_finished() {
                    break;
                }
            }
            searching.join().ok().context("the search panicked")??;
            Ok(slowest)
        })
    })
}

/// From the commit of a message to the event that puts its text on the page.
pub(super) fn commit_p95(orca: &Orca, events: &Events) -> Result<Duration> {
    let mut random = fastrand::Rng::with_seed(1);
    let mut delays = Vec::new();
    for &worker in orca.live.workers.iter().cycle().take(COMMITS) {
        // At random, so that commits fall evenly between the viewer's polls.
        sleep(Duration::from_millis(random.u64(100..200)));
        let marker = format!("Committed at {}", Utc::now().timestamp_micros());
        orca.fixture.set_now(Utc::now());
        orca.fixture.status(worker, &marker, "");
        let committed = Instant::now();
        delays.push(events.wait_for(&marker)?.arrived - committed);
    }
    Ok(percentile(delays, 95))
}
