//! What agents' own files cost: 2 GB of transcripts in 2,000 files, 20 of which grow.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use chrono::Utc;
use orca_fixtures::agents::Program::Claude;
use orca_fixtures::agents::{Hook, HookFile, Spent, Transcript, TranscriptHistory};
use orca_fixtures::{Terminal, Worker};
use serde_json::Value;

use super::database::{Orca, Size};
use super::starting::{time_to_page, time_to_print};
use super::{Bench, Figure, median};
use crate::drive::{Events, Program, Server, peak_memory, percentile, sealed, wait_until};
use crate::workspace::output;

const CCUSAGE: &str = "ccusage@20.0.24";
const GROWING: usize = 20;
const CPU_SECONDS: u64 = 15;

/// How often everything is summed.
const SUMS: usize = 3;

/// A home with the transcripts, beside an Orca with the usual history.
struct Home {
    orca: Orca,
    /// Workers of the live run, and then old sessions in no Run that have been resumed.
    growing: Vec<Transcript>,
    /// The tokens in all the other transcripts.
    spent_before: Spent,
}

/// One run of a command that prints JSON.
struct Measured {
    took: Duration,
    peak_memory: u64,
    printed: Value,
}

pub(super) fn measure(bench: &Bench) -> Result<Vec<Vec<Figure>>> {
    let full = TranscriptHistory::BENCHMARK;
    let mut home = Home::write(TranscriptHistory {
        files: bench.scaled(full.files),
        bytes: bench.scaled(full.bytes as usize) as u64,
    });
    let ccusage = home.time_of_ccusage()?;
    let sums = bench.each(|program| home.sums(program, ccusage))?;
    let starts = bench.medians("Start to the Now page", |program| {
        time_to_page(&mut home.command(program, &[]), "/now", "At work")
    })?;
    let (mut sums, mut starts) = (sums.into_iter(), starts.into_iter());
    bench.each(|program| {
        let mut figures = sums.next().unwrap_or_default();
        figures.extend(starts.next());
        figures.extend(home.commands(program)?);
        figures.extend(home.serving(program)?);
        Ok(figures)
    })
}

impl Home {
    fn write(history: TranscriptHistory) -> Self {
        let orca = Orca::write(Size::Usual);
        let mut sessions = history.write(orca.fixture.dir(), Utc::now()).sessions;
        let (home, now) = (orca.fixture.dir(), Utc::now());
        let (mut growing, mut hooks) = (Vec::new(), HookFile::new(home));
        let mut follow = |agent: Transcript, terminal: Terminal| {
            let pane = terminal.pane.unwrap_or(terminal.handle);
            hooks.report(&pane, &agent, Hook::Thinking);
            growing.push(agent);
        };
        let workers = &orca.live.workers[..orca.live.workers.len().min(GROWING / 2)];
        for worker in workers {
            let worktree = worktree_of(&orca, worker);
            let mut agent = Transcript::start(Claude, home, &worktree, &worker.id, now);
            agent.dispatch(&worker.task.id, &worker.id);
            follow(agent, worker.terminal);
        }
        for mut agent in sessions.split_off(sessions.len() + workers.len() - GROWING) {
            agent.set_now(now);
            agent.prompt("Carry on");
            follow(agent, orca.fixture.terminal());
        }
        Self {
            orca,
            growing,
            spent_before: add_up(Spent::default(), &sessions),
        }
    }

    fn path(&self) -> &Path {
        self.orca.fixture.dir()
    }

    fn command(&self, program: &Program, args: &[&str]) -> Command {
        let mut command = self.orca.command(program);
        command.env("HOME", self.path()).args(args);
        command
    }

    fn time_of_ccusage(&self) -> Result<Duration> {
        let tools = tempfile::tempdir()?;
        let mut npm = Command::new("npm");
        npm.args(["install", "--no-audit", "--no-fund", "--ignore-scripts"]);
        output(npm.args([CCUSAGE, "--prefix"]).arg(tools.path()))?;
        let ccusage = tools.path().join("node_modules/.bin/ccusage");

        let mut times = Vec::new();
        for _ in 0..SUMS {
            let mut daily = sealed(&ccusage, self.path());
            let run = run_measured(daily.args(["daily", "--json", "--offline"]))?;
            let counted = run.printed["totals"]["outputTokens"].as_u64();
            ensure!(
                counted > Some(self.spent_before.output / 10 * 9),
                "ccusage did not read the files"
            );
            times.push(run.took);
        }
        Ok(percentile(times, 50))
    }

    fn sums(&self, program: &Program, ccusage: Duration) -> Result<Vec<Figure>> {
        let spent = add_up(self.spent_before, &self.growing);
        let sum = || {
            let run = run_measured(&mut self.command(program, &["usage", "--by=day", "--json"]))?;
            let total = &run.printed["total"];
            ensure!(
                total["output"] == spent.output && total["cache_read"] == spent.cache_read,
                "`usage` counted {total}, and not {spent:?}"
            );
            Ok(run)
        };
        let (mut firsts, mut seconds, mut peak) = (Vec::new(), Vec::new(), 0);
        for _ in 0..SUMS {
            program.forget()?;
            let (first, second) = (sum()?, sum()?);
            firsts.push(first.took);
            seconds.push(second.took);
            peak = peak.max(first.peak_memory).max(second.peak_memory);
        }
        let usage = |name, times, target| {
            Figure::time(name, percentile(times, 50)).at_most_times(target, CCUSAGE, ccusage)
        };
        Ok(vec![
            Figure::time("ccusage over everything", ccusage),
            usage("`usage` over everything, the first time", firsts, 1.0),
            usage("The same, the second time", seconds, 0.05),
            Figure::megabytes("Its peak memory", peak).at_most(100.0),
        ])
    }

    fn commands(&self, program: &Program) -> Result<Vec<Figure>> {
        let added = |name, args: &[&str], expected| {
            let time = |flags: &[&str]| {
                median(|| time_to_print(self.command(program, args).args(flags), expected))
            };
            let more = time(&[])?.saturating_sub(time(&["--no-agent-files"])?);
            anyhow::Ok(Figure::time(name, more).at_most(100.0))
        };
        let (attention, status) = (["attention", "--json"], ["status", "--short"]);
        Ok(vec![
            added("What the files add to `attention`", &attention, "findings")?,
            added("What they add to `status --short`", &status, "working")?,
        ])
    }

    fn serving(&mut self, program: &Program) -> Result<Vec<Figure>> {
        let server = Server::start(&mut self.command(program, &[]))?;
        let events = server.page_events("/now")?;
        let idle = server.idle_cpu_share(CPU_SECONDS)?;
        let line = self.new_line_p95(&events)?;
        let busy = server.cpu_share(|| {
            for _ in 0..CPU_SECONDS {
                for agent in &mut self.growing {
                    agent.set_now(Utc::now());
                    agent.run("cargo test", "ok");
                }
                sleep(Duration::from_secs(1));
            }
        })?;
        wait_until("the new calls to be counted", || {
            let run = server.json(&format!("/api/runs/{}", self.orca.live.run.id))?;
            Ok(run["run"]["usage"]["calls"].as_u64() > Some(0))
        })?;
        Ok(vec![
            Figure::time("A new line to the page's event, p95", line).at_most(1000.0),
            Figure::percent("CPU while idle", idle).at_most(1.0),
            Figure::percent("CPU while each of the 20 makes a call a second", busy),
            Figure::megabytes("The server's peak memory", server.peak_memory()?),
        ])
    }

    fn new_line_p95(&mut self, events: &Events) -> Result<Duration> {
        let (mut random, mut delays) = (fastrand::Rng::with_seed(1), Vec::new());
        for number in 0..2 * GROWING {
            // At random, so that lines fall evenly between the viewer's polls.
            sleep(Duration::from_millis(random.u64(50..300)));
            let agent = &mut self.growing[number % GROWING];
            let command = format!("make step-{}", Utc::now().timestamp_micros());
            agent.set_now(Utc::now());
            agent.call(&command);
            let written = Instant::now();
            delays.push(events.wait_for(&command)?.arrived - written);
            agent.output("ok", 2_000);
        }
        Ok(percentile(delays, 95))
    }
}

/// A session counts for an attempt only if it was started there.
fn worktree_of(orca: &Orca, worker: &Worker) -> String {
    let path = orca.fixture.value(&format!(
        "SELECT substr(worktree_id, instr(worktree_id, '::') + 2) FROM worker_dispatches
         WHERE dispatch_id = '{}'",
        worker.id
    ));
    path.as_str().unwrap_or_default().to_owned()
}

fn add_up(start: Spent, agents: &[Transcript]) -> Spent {
    agents.iter().fold(start, |sum, agent| sum + agent.spent())
}

fn run_measured(command: &mut Command) -> Result<Measured> {
    let printed = tempfile::NamedTempFile::new()?;
    let started = Instant::now();
    let mut child = command.stdout(printed.reopen()?).spawn()?;
    let mut peak = 0;
    let status = loop {
        if let Some(status) = child.try_wait()? {
            break status;
        }
        // A process that has just ended has no memory to ask about.
        peak = peak_memory(child.id()).unwrap_or(peak);
        sleep(Duration::from_millis(2));
    };
    let took = started.elapsed();
    ensure!(status.success(), "{command:?}: {status}");
    let json = serde_json::from_str(&fs::read_to_string(printed.path())?);
    Ok(Measured {
        took,
        peak_memory: peak,
        printed: json.with_context(|| format!("{command:?} printed no JSON"))?,
    })
}
