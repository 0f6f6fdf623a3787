//! What it costs to keep the 500-task run's page up to date.

use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use chrono::Utc;

use super::Subject;
use crate::drive::{Events, Server, percentile};

const COMMITS: usize = 60;

/// Processor time is counted in steps of 10 ms, which over this long is 0.05%.
const CPU_SECONDS: usize = 20;

pub(super) struct Figures {
    pub(super) commit_p95: Duration,
    /// The most that any heartbeat caused.
    pub(super) heartbeat_bytes: usize,
    pub(super) idle_cpu_percent: f64,
    pub(super) busy_cpu_percent: f64,
    pub(super) peak_memory: u64,
    /// How far the peak rose when every other run's page was opened.
    pub(super) memory_growth: u64,
}

pub(super) fn measure(subject: &Subject) -> Result<Figures> {
    let server = subject.serve()?;
    server.get(&subject.page())?;
    let events = server.page_events(&subject.page())?;
    // Before any commit, because the read of everything that follows commits is part of their cost.
    let idle_cpu_percent = cpu_percent(&server, || {
        sleep(Duration::from_secs(CPU_SECONDS as u64));
    })?;
    let commit_p95 = commit_p95(subject, &events)?;
    let mut heartbeat_bytes = 0;
    let busy_cpu_percent = cpu_percent(&server, || {
        events.drain();
        for &worker in subject.live.workers.iter().cycle().take(CPU_SECONDS) {
            subject.orca.set_now(Utc::now());
            subject.orca.heartbeat(worker);
            sleep(Duration::from_secs(1));
            heartbeat_bytes = heartbeat_bytes.max(events.drain());
        }
    })?;
    ensure!(heartbeat_bytes > 0, "no heartbeat reached the page");

    let peak_memory = server.peak_memory()?;
    let runs = server.json("/api/runs")?;
    for run in runs["runs"].as_array().context("no runs")? {
        server.get(&format!("/runs/{}", run["id"].as_str().context("no id")?))?;
    }
    Ok(Figures {
        commit_p95,
        heartbeat_bytes,
        idle_cpu_percent,
        busy_cpu_percent,
        peak_memory,
        memory_growth: server.peak_memory()?.saturating_sub(peak_memory),
    })
}

/// From the commit of a message to the event that puts its text on the page.
fn commit_p95(subject: &Subject, events: &Events) -> Result<Duration> {
    let mut random = fastrand::Rng::with_seed(1);
    let mut delays = Vec::new();
    for (number, &worker) in (0..COMMITS).zip(subject.live.workers.iter().cycle()) {
        // At random, so that commits fall evenly between the viewer's polls.
        sleep(Duration::from_millis(random.u64(200..400)));
        let marker = format!("Commit {number} of the benchmark");
        subject.orca.set_now(Utc::now());
        subject.orca.status(worker, &marker, "");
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
