//! What it costs to keep the 500-task run's page up to date.

use std::thread::{self, sleep};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use chrono::Utc;
use orca_fixtures::History;

use super::Setup;
use crate::drive::{Events, Server, percentile, time};

const COMMITS: usize = 60;

/// Processor time is counted in steps of 10 ms, which over this long is 0.05%.
const CPU_SECONDS: usize = 20;

pub(super) struct Figures {
    pub(super) commit_p95: Duration,
    /// The most that any heartbeat caused.
    pub(super) heartbeat_bytes: usize,
    pub(super) idle_cpu_percent: f64,
    /// What one heartbeat adds to the idle cost.
    pub(super) heartbeat_cpu: Duration,
    /// The slowest request for a dormant run while searches are running.
    pub(super) beside_search: Duration,
    pub(super) peak_memory: u64,
    /// How far the peak rose when every other run's page was opened.
    pub(super) memory_growth: u64,
}

pub(super) fn measure(setup: &Setup) -> Result<Figures> {
    let server = setup.serve()?;
    server.get(&setup.page())?;
    let events = server.page_events(&setup.page())?;
    // Before any commit, because the read of everything that follows commits is part of their cost.
    let idle_cpu_percent = cpu_percent(&server, || {
        sleep(Duration::from_secs(CPU_SECONDS as u64));
    })?;
    let commit_p95 = commit_p95(setup, &events)?;
    let mut heartbeat_bytes = 0;
    let busy_cpu_percent = cpu_percent(&server, || {
        events.drain();
        for &worker in setup.live.workers.iter().cycle().take(CPU_SECONDS) {
            setup.orca.set_now(Utc::now());
            setup.orca.heartbeat(worker);
            sleep(Duration::from_secs(1));
            heartbeat_bytes = heartbeat_bytes.max(events.drain());
        }
    })?;
    ensure!(heartbeat_bytes > 0, "no heartbeat reached the page");

    let peak_memory = server.peak_memory()?;
    let runs = server.json("/api/runs")?;
    let runs = runs["runs"].as_array().context("no runs")?.iter();
    let ids: Option<Vec<_>> = runs.map(|run| run["id"].as_str()).collect();
    let ids = ids.context("a run has no id")?;
    for id in &ids {
        server.get(&format!("/runs/{id}"))?;
    }
    let memory_growth = server.peak_memory()?.saturating_sub(peak_memory);
    let busy_share = (busy_cpu_percent - idle_cpu_percent).max(0.0) / 100.0;
    Ok(Figures {
        commit_p95,
        heartbeat_bytes,
        idle_cpu_percent,
        peak_memory,
        memory_growth,
        heartbeat_cpu: Duration::from_secs_f64(busy_share),
        beside_search: beside_search(&server, &ids)?,
    })
}

/// Each request has to read the database, and so to wait for whatever the search holds.
fn beside_search(server: &Server, ids: &[&str]) -> Result<Duration> {
    thread::scope(|scope| {
        let searches = scope.spawn(|| -> Result<()> {
            for number in 0..5 {
                let page = server.get(&format!("/search?q={}&n={number}", History::RARE_WORD))?;
                ensure!(page.contains("<mark"), "the search found nothing");
            }
            Ok(())
        });
        let mut slowest = Duration::ZERO;
        for id in ids.iter().rev().take(50).cycle() {
            slowest = slowest.max(time(|| server.get(&format!("/api/runs/{id}")))?);
            if searches.is_finished() {
                break;
            }
            sleep(Duration::from_millis(10));
        }
        searches.join().ok().context("the search panicked")??;
        Ok(slowest)
    })
}

/// From the commit of a message to the event that puts its text on the page.
pub(super) fn commit_p95(setup: &Setup, events: &Events) -> Result<Duration> {
    let mut random = fastrand::Rng::with_seed(1);
    let mut delays = Vec::new();
    for (number, &worker) in (0..COMMITS).zip(setup.live.workers.iter().cycle()) {
        // At random, so that commits fall evenly between the viewer's polls.
        sleep(Duration::from_millis(random.u64(200..400)));
        let marker = format!("Commit {number} of the benchmark");
        setup.orca.set_now(Utc::now());
        setup.orca.status(worker, &marker, "");
        let committed = Instant::now();
        delays.push(events.wait_for(&marker)?.arrived - committed);
    }
    Ok(percentile(delays, 95))
}

/// The share of one core that the server uses while `work` goes on.
fn cpu_percent(server: &Server, work: impl FnOnce()) -> Result<f64> {
    let (started, before) = (Instant::now(), server.cpu_time()?);
    work();
    Ok(100.0 * (server.cpu_time()? - before).div_duration_f64(started.elapsed()))
}
