//! A running `orca-viz` server, and what Linux says that it costs.

use std::fs;
use std::io::Write;
use std::net::TcpStream;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::Value;

use super::{Events, Process, client, wait_until};
use crate::workspace::output;

/// The unit of the times in `/proc`.
const CLOCK_TICK: Duration = Duration::from_millis(10);

pub(crate) struct Server {
    process: Process,
    /// `127.0.0.1:port`.
    address: String,
    client: ureq::Agent,
}

impl Server {
    /// Serves on a free port of loopback.
    pub(crate) fn start(command: &mut Command) -> Result<Self> {
        let (process, address) = Process::start(command.args(["--port=0", "--no-open"]), |line| {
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

    /// The most memory that has been resident at once, in bytes.
    pub(crate) fn peak_memory(&self) -> Result<u64> {
        let status = self.proc_file("status")?;
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
        let kibibytes = peak.context("no VmHWM")?.trim_end_matches("kB").trim();
        Ok(kibibytes.parse::<u64>()? * 1024)
    }

    /// The processor time used so far, by all threads.
    pub(crate) fn cpu_time(&self) -> Result<Duration> {
        let stat = self.proc_file("stat")?;
        let (_, after_name) = stat.rsplit_once(") ").context("no name in stat")?;
        let user_and_system = after_name.split(' ').skip(11).take(2);
        let ticks: Result<u32, _> = user_and_system.map(str::parse::<u32>).sum();
        Ok(CLOCK_TICK * ticks?)
    }

    fn proc_file(&self, name: &str) -> Result<String> {
        let path = format!("/proc/{}/{name}", self.process.0.id());
        fs::read_to_string(&path).with_context(|| format!("cannot read {path}: this needs Linux"))
    }
}

fn page_stream(page: &str) -> String {
    format!("/live?at={page}")
}
