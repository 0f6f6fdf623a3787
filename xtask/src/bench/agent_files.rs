//! What agents' own files cost: 2 GB of transcripts in 2,000 files, 20 of which grow.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use chrono::Utc;
use orca_fixtures::agents::{Hook, HookFile, Spent, Transcript, TranscriptHistory};
use orca_fixtures::{Fixture, History, LiveRun};
use serde_json::Value;

use super::median;
use super::report::{self, Verdict};
use crate::drive::{Events, Program, ProgramArgs, Server, percentile, time};
use crate::workspace::output;

const CCUSAGE: &str = "ccusage@20.0.24";
const GROWING: usize = 20;
const CPU_SECONDS: u64 = 30;

/// How often each program sums everything.
const SUMS: usize = 3;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    program: ProgramArgs,
}

/// A home with the transcripts, beside an Orca with the usual history.
struct Home {
    program: Program,
    orca: Fixture,
    live: LiveRun,
    /// One for each of the live run's workers, and then agents in no Run.
    growing: Vec<Transcript>,
    /// The tokens in all the other transcripts.
    spent_before: Spent,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let program = args.program.build()?;
    let tools = tempfile::tempdir()?;
    let ccusage = install_ccusage(tools.path())?;
    eprintln!("Writing the transcripts");
    let mut home = Home::write(program);
    eprintln!("Measuring");
    let rows = [home.commands()?, home.sums(&ccusage)?, home.serving()?].concat();
    report::print_verdicts(rows)
}

fn install_ccusage(directory: &Path) -> Result<PathBuf> {
    let install = [
        "install",
        "--no-audit",
        "--no-fund",
        "--ignore-scripts",
        CCUSAGE,
    ];
    output(
        Command::new("npm")
            .args(install)
            .arg("--prefix")
            .arg(directory),
    )?;
    Ok(directory.join("node_modules/.bin/ccusage"))
}

impl Home {
    fn write(program: Program) -> Self {
        let (orca, live) = History::USUAL.write(Utc::now());
        orca.mark_running();
        let mut sessions = (TranscriptHistory::BENCHMARK.write(orca.dir(), Utc::now())).sessions;
        let mut growing = sessions.split_off(sessions.len() - GROWING);
        let mut hooks = HookFile::new(orca.dir());
        for (number, agent) in growing.iter_mut().enumerate() {
            let worker = live.workers.get(number);
            agent.set_now(Utc::now());
            match worker {
                Some(worker) => agent.dispatch(&worker.task.id, &worker.id),
                None => agent.prompt("Carry on"),
            }
            let terminal = worker.map_or_else(|| orca.terminal(), |it| it.terminal);
            hooks.report(
                &terminal.pane.unwrap_or(terminal.handle),
                agent,
                Hook::Thinking,
            );
        }
        Self {
            program,
            orca,
            live,
            growing,
            spent_before: sessions
                .iter()
                .fold(Spent::default(), |sum, it| sum + it.spent()),
        }
    }

    fn inside(&self, mut command: Command) -> Command {
        command.env("HOME", self.orca.dir()).stdin(Stdio::null());
        for name in [
            "CLAUDE_CONFIG_DIR",
            "CODEX_HOME",
            "XDG_CONFIG_HOME",
            "XDG_DATA_HOME",
        ] {
            command.env_remove(name);
        }
        command
    }

    fn orca_viz(&self, args: &[&str]) -> Command {
        let mut command = self.inside(self.program.on(self.orca.path()));
        command.args(args);
        command
    }

    fn commands(&self) -> Result<Vec<Verdict>> {
        let limit = Duration::from_millis(100);
        let extra = |name, args: &[&str]| {
            let [with, without] = [args, &[args, &["--no-agent-files"]].concat()]
                .map(|args| median(|| time(|| output(&mut self.orca_viz(args)))));
            let (with, without) = (with?, without?);
            let figure = format!("{} against {}", ms(with), ms(without));
            let is_met = with <= without + limit;
            anyhow::Ok((name, figure, format!("{} more", ms(limit)), Some(is_met)))
        };
        Ok(vec![
            extra(
                "`attention`, with and without agents' files",
                &["attention", "--json"],
            )?,
            extra("`status --short`, likewise", &["status", "--short"])?,
        ])
    }

    fn sums(&self, ccusage: &Path) -> Result<Vec<Verdict>> {
        let spent = (self.growing.iter()).fold(self.spent_before, |sum, it| sum + it.spent());
        let (mut own, mut other, mut peak) = (Vec::new(), Vec::new(), 0);
        for _ in 0..SUMS {
            let mut usage = self.orca_viz(&["usage", "--by=day", "--json"]);
            let (took, memory, printed) = run_measured(&mut usage)?;
            let total = &printed["total"];
            ensure!(
                total["output"] == spent.output && total["cache_read"] == spent.cache_read,
                "`usage` counted {total}, and not {spent:?}"
            );
            own.push(took);
            peak = peak.max(memory);

            let mut daily = self.inside(Command::new(ccusage));
            let (took, _, printed) = run_measured(daily.args(["daily", "--json", "--offline"]))?;
            let counted = printed["totals"]["outputTokens"].as_u64();
            ensure!(
                counted > Some(spent.output / 10 * 9),
                "ccusage did not read the files"
            );
            other.push(took);
        }
        let (own, other) = (percentile(own, 50), percentile(other, 50));
        let megabytes = peak / 1_000_000;
        Ok(vec![
            (
                "`usage` over everything",
                ms(own),
                format!("{} ({CCUSAGE})", ms(other)),
                Some(own <= other),
            ),
            (
                "Its peak memory",
                format!("{megabytes} MB"),
                "100 MB".to_owned(),
                Some(megabytes < 100),
            ),
        ])
    }

    fn serving(&mut self) -> Result<Vec<Verdict>> {
        let first_page = |args| {
            median(|| {
                time(|| {
                    let server = Server::start(&mut self.orca_viz(args))?;
                    server.get("/")?;
                    Ok(server)
                })
            })
        };
        let (with, without) = (first_page(&[])?, first_page(&["--no-agent-files"])?);
        let server = Server::start(&mut self.orca_viz(&[]))?;
        let events = server.page_events("/")?;
        let line = self.new_line_p95(&events)?;
        // The last lines are counted within this time.
        sleep(Duration::from_secs(25));
        let idle = cpu_percent(&server, || {})?;
        let busy = cpu_percent(&server, || {
            for agent in &mut self.growing {
                agent.set_now(Utc::now());
                agent.run("cargo test", "ok");
            }
        })?;
        let run = server.json(&format!("/api/runs/{}", self.live.run.id))?;
        ensure!(
            run["run"]["usage"]["calls"].as_u64() > Some(0),
            "the server counted nothing"
        );
        let (second, percent) = (Duration::from_secs(1), |share| format!("{share:.2}%"));
        Ok(vec![
            (
                "Start to the first page, with and without",
                format!("{} against {}", ms(with), ms(without)),
                String::new(),
                None,
            ),
            (
                "A new line to the page's event, p95",
                ms(line),
                ms(second),
                Some(line <= second),
            ),
            (
                "CPU while idle",
                percent(idle),
                "1%".to_owned(),
                Some(idle < 1.0),
            ),
            (
                "CPU while each of the 20 makes a call a second",
                percent(busy),
                String::new(),
                None,
            ),
            (
                "The server's peak memory",
                format!("{} MB", server.peak_memory()? / 1_000_000),
                String::new(),
                None,
            ),
        ])
    }

    fn new_line_p95(&mut self, events: &Events) -> Result<Duration> {
        let (mut random, mut delays) = (fastrand::Rng::with_seed(1), Vec::new());
        for number in 0..2 * GROWING {
            // At random, so that lines fall evenly between the viewer's polls.
            sleep(Duration::from_millis(random.u64(100..400)));
            let (agent, command) = (
                &mut self.growing[number % GROWING],
                format!("make step-{number}-now"),
            );
            agent.set_now(Utc::now());
            agent.call(&command);
            let written = Instant::now();
            delays.push(events.wait_for(&command)?.arrived - written);
            agent.output("ok", 2_000);
        }
        Ok(percentile(delays, 95))
    }
}

/// The share of one core that the server uses while `each_second` goes on.
fn cpu_percent(server: &Server, mut each_second: impl FnMut()) -> Result<f64> {
    let (started, before) = (Instant::now(), server.cpu_time()?);
    for _ in 0..CPU_SECONDS {
        each_second();
        sleep(Duration::from_secs(1));
    }
    Ok(100.0 * (server.cpu_time()? - before).div_duration_f64(started.elapsed()))
}

/// Runs a command that prints JSON, and gives its time and its peak memory in bytes too.
fn run_measured(command: &mut Command) -> Result<(Duration, u64, Value)> {
    let printed = tempfile::NamedTempFile::new()?;
    let started = Instant::now();
    let mut child = command.stdout(printed.reopen()?).spawn()?;
    let mut peak = 0;
    let status = loop {
        if let Some(status) = child.try_wait()? {
            break status;
        }
        peak = peak_memory(child.id()).unwrap_or(peak);
        sleep(Duration::from_millis(2));
    };
    let took = started.elapsed();
    ensure!(status.success(), "{command:?}: {status}");
    let json = serde_json::from_str(&fs::read_to_string(printed.path())?);
    Ok((
        took,
        peak,
        json.with_context(|| format!("{command:?} printed no JSON"))?,
    ))
}

fn peak_memory(process: u32) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let peak = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(peak.trim_end_matches("kB").trim().parse::<u64>().ok()? * 1024)
}

fn ms(duration: Duration) -> String {
    format!("{} ms", duration.as_millis())
}
