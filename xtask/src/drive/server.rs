//! A running `orca-viz` server, and what Linux says that it costs.

use std::fs;
use std::io::Write;
use std::net::TcpStream;
use std::process::Command;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use orca_fixtures::testing::KillOnDrop;
use serde_json::Value;

use super::{Events, client, start, wait_until};
use crate::workspace::output;

/// A server that uses more of a core than this is still reading or counting.
const SETTLED_SHARE: f64 = 0.05;

pub(crate) struct Server {
    process: KillOnDrop,
    /// `127.0.0.1:port`.
    address: String,
    client: ureq::Agent,
}

impl Server {
    /// Serves on a free port of loopback.
    pub(crate) fn start(command: &mut Command) -> Result<Self> {
        let (process, address) = start(command.args(["--port=0", "--no-open"]), |line| {
            let (_, url) = line.split_once("http://")?;
            url.split(['/', ' ']).next().map(str::to_owned)
        })?;
        Ok(Self {
            process,
            address,
            client: client().build().into(),
        })
    }

    pub(crate) fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.address)
    }

    pub(crate) fn get(&self, path: &str) -> Result<String> {
        let response = self.client.get(self.url(path)).call();
        let mut response = response.with_context(|| format!("GET {path}"))?;
        Ok(response.body_mut().with_config().read_to_string()?)
    }

    pub(crate) fn json(&self, path: &str) -> Result<Value> {
        Ok(serde_json::from_str(&self.get(path)?)?)
    }

    pub(crate) fn wait_for_runs(&self, count: usize) -> Result<()> {
        wait_until("every run to be listed", || {
            // Asking more often would take a core from the work that is being timed. A fixed pause
            // would round every time up to the same step.
            sleep(Duration::from_millis(fastrand::u64(5..45)));
            Ok(self.get("/api/runs")?.matches("\"task_count\"").count() >= count)
        })
    }

    /// The stream that the page at `path` listens to, from after its first update.
    pub(crate) fn page_events(&self, path: &str) -> Result<Events> {
        let stream = self.client.get(self.url(&page_stream(path))).call()?;
        let events = Events::read(stream.into_body().into_reader());
        events.wait_for("event: update")?;
        Ok(events)
    }

    /// Asks for that stream, or for the one for tools, and never reads the answer.
    pub(crate) fn stalled_stream(&self, page: Option<&str>) -> Result<TcpStream> {
        let path = page.map_or("/api/events".to_owned(), page_stream);
        let mut socket = TcpStream::connect(&self.address)?;
        let host = &self.address;
        write!(socket, "GET {path} HTTP/1.1\r\nHost: {host}\r\n\r\n")?;
        Ok(socket)
    }

    /// Sends Ctrl-C, and waits for the end.
    pub(crate) fn interrupt(&mut self) -> Result<()> {
        let child = &mut self.process.0;
        output(Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]))?;
        wait_until("the server to exit", || Ok(child.try_wait()?.is_some()))
    }

    pub(crate) fn peak_memory(&self) -> Result<u64> {
        peak_memory(self.process.0.id())
    }

    /// The share of one core that it uses while `work` goes on.
    pub(crate) fn cpu_share(&self, work: impl FnOnce()) -> Result<f64> {
        let process = self.process.0.id();
        let (started, before) = (Instant::now(), cpu_time(process)?);
        work();
        Ok((cpu_time(process)? - before).div_duration_f64(started.elapsed()))
    }

    /// The same for some seconds in which nothing happens, once the work of its start is over.
    pub(crate) fn idle_cpu_share(&self, seconds: u64) -> Result<f64> {
        let over = |seconds| self.cpu_share(|| sleep(Duration::from_secs(seconds)));
        wait_until("the server to settle", || Ok(over(2)? < SETTLED_SHARE))?;
        over(seconds)
    }
}

/// The processor time that all of a process's threads have used. `/proc` has it only in steps of
/// 10 ms, which is as much as an idle server uses in five seconds.
#[cfg(target_os = "linux")]
#[expect(
    unsafe_code,
    reason = "there is no safe way to read another process's clock"
)]
fn cpu_time(process: u32) -> Result<Duration> {
    let (process, mut clock) = (process.try_into()?, 0);
    let mut time = libc::timespec::default();
    // SAFETY: each call writes only to the variable that it is lent.
    let is_read = unsafe {
        libc::clock_getcpuclockid(process, &mut clock) == 0
            && libc::clock_gettime(clock, &mut time) == 0
    };
    anyhow::ensure!(is_read, "cannot read the processor time of {process}");
    Ok(Duration::new(
        time.tv_sec.try_into()?,
        time.tv_nsec.try_into()?,
    ))
}

#[cfg(not(target_os = "linux"))]
fn cpu_time(_process: u32) -> Result<Duration> {
    anyhow::bail!("measuring processor time needs Linux")
}

/// The most memory that a process has had resident at once, in bytes.
pub(crate) fn peak_memory(process: u32) -> Result<u64> {
    let path = format!("/proc/{process}/status");
    let status = fs::read_to_string(&path)
        .with_context(|| format!("cannot read {path}: this needs Linux"))?;
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
    let kibibytes = peak.context("no VmHWM")?.trim_end_matches("kB").trim();
    Ok(kibibytes.parse::<u64>()? * 1024)
}

fn page_stream(page: &str) -> String {
    format!("/live?at={page}")
}
