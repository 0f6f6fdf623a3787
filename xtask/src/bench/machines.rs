//! What other machines and a long history cost: ten remotes, and 5,000 archives.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use chrono::Utc;
use orca_fixtures::{Fixture, History};

use super::report::{self, Verdict};
use super::{Setup, median, serving};
use crate::drive::{Program, ProgramArgs, Server, time, wait_until};
use crate::workspace::output;

const REMOTES: usize = 10;
const ARCHIVES: usize = 5_000;
const IDLE_SECONDS: u64 = 15;

/// Stands in for `ssh`. It starts the far side on this machine a second after the one before, as
/// if each had a machine of its own, and keeps a copy of what travels.
const SSH: &str = r#"#!/bin/sh
while [ "$1" != -- ]; do shift; done
cd "$(dirname "$0")" && sleep "$2" && : >"connected-$2"
tee "up-$2" | REMOTE=$2 sh -c "$3" | tee "down-$2"
"#;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    program: ProgramArgs,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let program = args.program.build()?;
    let (orca, live) = History::USUAL.write(Utc::now());
    orca.mark_running();
    let setup = Setup {
        program: &program,
        orca: &orca,
        live: &live,
    };
    let rows = orca.connected(|| anyhow::Ok([remotes(&setup)?, history(&setup)?].concat()))?;
    report::print_verdicts(rows)
}

fn remotes(setup: &Setup) -> Result<Vec<Verdict>> {
    eprintln!("Measuring {REMOTES} remotes");
    let directory = tempfile::tempdir()?;
    let link = directory.path();
    let server = Server::start(&mut with_remotes(setup, link)?)?;
    let connected = link.join(format!("connected-{}", REMOTES - 1));
    wait_until("the last connection", || Ok(connected.exists()))?;
    let listed = time(|| wait_for_runs(&server, REMOTES * History::USUAL.runs))?;

    let traffic = || -> Result<u64> {
        Ok(fs::metadata(link.join("up-0"))?.len() + fs::metadata(link.join("down-0"))?.len())
    };
    let page = format!("/runs/0:{}", setup.live.run.id);
    server.get(&page)?;
    let events = server.page_events(&page)?;
    sleep(Duration::from_secs(3));
    let before = traffic()?;
    sleep(Duration::from_secs(IDLE_SECONDS));
    let idle = (traffic()? - before) / IDLE_SECONDS;
    let mut heartbeat = 0;
    for &worker in setup.live.workers.iter().take(5) {
        let before = traffic()?;
        setup.orca.set_now(Utc::now());
        setup.orca.heartbeat(worker);
        sleep(Duration::from_secs(1));
        heartbeat = heartbeat.max(traffic()? - before);
    }
    let commit = serving::commit_p95(setup, &events)?;
    let megabytes = server.peak_memory()? / 1_000_000;
    Ok(vec![
        within(
            "Remotes: all listed, after the last connection",
            listed,
            1000,
        ),
        within("Remotes: a commit to the page's event, p95", commit, 250),
        at_most(
            "Remotes: on the link for a heartbeat",
            heartbeat,
            2000,
            "bytes",
        ),
        at_most("Remotes: on the link when idle", idle, 100, "bytes/s"),
        at_most("Remotes: the viewer's peak memory", megabytes, 150, "MB"),
    ])
}

/// Remote 0 has the database that is written to, and the others have copies.
fn with_remotes(setup: &Setup, link: &Path) -> Result<Command> {
    let script = link.join("ssh");
    fs::write(&script, SSH)?;
    output(Command::new("chmod").arg("+x").arg(&script))?;
    setup.orca.checkpoint();
    output(
        Command::new("ln")
            .arg("-s")
            .arg(setup.orca.path())
            .arg(link.join("0.db")),
    )?;
    for number in 1..REMOTES {
        fs::copy(setup.orca.path(), link.join(format!("{number}.db")))?;
    }
    let mut command = setup.program.command();
    let path = format!("{}:{}", link.display(), std::env::var("PATH")?);
    command
        .env("PATH", path)
        .env("HOME", link)
        .env_remove("XDG_CONFIG_HOME");
    let far_side = format!(
        "'{}' --db $REMOTE.db",
        fs::canonicalize(setup.program.path())?.display()
    );
    command.args(["--remote-command", &far_side]);
    command.args((0..REMOTES).map(|number| format!("--remote={number}")));
    Ok(command)
}

fn history(setup: &Setup) -> Result<Vec<Verdict>> {
    eprintln!("Measuring {ARCHIVES} archives");
    let directory = tempfile::tempdir()?;
    let files = write_archives(setup.program, setup.orca, directory.path())?;
    let with_history = || Server::start(setup.command().arg("--history").arg(directory.path()));
    let until_served = |start: &dyn Fn() -> Result<Server>| {
        median(|| {
            time(|| {
                let server = start()?;
                ensure!(
                    server.get("/")?.contains(&*setup.live.run.id),
                    "no live run"
                );
                Ok(server)
            })
        })
    };
    let (without, with) = (
        until_served(&|| setup.serve())?,
        until_served(&with_history)?,
    );
    let started = Instant::now();
    let server = with_history()?;
    wait_for_runs(&server, ARCHIVES + History::USUAL.runs)?;
    let listed = started.elapsed();

    let read = median(|| time(|| Ok(files.iter().try_for_each(|it| fs::read(it).map(drop))?)))?;
    let search = median(|| {
        time(|| {
            let page = server.get(&format!("/search?q={}", History::RARE_WORD))?;
            ensure!(page.contains("<mark"), "the search found nothing");
            Ok(())
        })
    })?;
    let bytes: u64 = files
        .iter()
        .filter_map(|it| Some(fs::metadata(it).ok()?.len()))
        .sum();
    let plain = |name, figure| (name, figure, String::new(), None);
    let milliseconds = |time: Duration| time.as_millis() as u64;
    Ok(vec![
        plain(
            "History: size of the archives",
            format!("{} MB", bytes / 1_000_000),
        ),
        within(
            "History: start to the live runs, against without plus 5%",
            with,
            // Two medians of the same thing differ by that much.
            milliseconds(without.mul_f64(1.05)),
        ),
        within("History: start to all listed", listed, 2000),
        plain(
            "History: one plain read of the files",
            format!("{} ms", read.as_millis()),
        ),
        within("History: a search", search, 3 * milliseconds(read)),
    ])
}

/// Copies of the usual history's finished runs, each under an id of its own.
fn write_archives(program: &Program, orca: &Fixture, directory: &Path) -> Result<Vec<PathBuf>> {
    let exported = tempfile::tempdir()?;
    output(
        program
            .on(orca.path())
            .args(["export", "--all", "--out"])
            .arg(exported.path()),
    )?;
    let mut originals = Vec::new();
    for entry in fs::read_dir(exported.path())? {
        let text = fs::read_to_string(entry?.path())?;
        let archive: serde_json::Value = serde_json::from_str(&text)?;
        let id = archive["run"]["id"].as_str().context("no id")?.to_owned();
        let is_finished = archive["records"]["tasks"]
            .as_array()
            .is_some_and(|it| it.len() < 100);
        originals.extend(is_finished.then_some((id, text)));
    }
    let copies = (0..ARCHIVES).zip(originals.iter().cycle());
    copies
        .map(|(number, (id, text))| {
            let path = directory.join(format!("{number}.json"));
            fs::write(&path, text.replace(id, &format!("run_{number:012x}")))?;
            Ok(path)
        })
        .collect()
}

fn wait_for_runs(server: &Server, count: usize) -> Result<()> {
    wait_until("every run to be listed", || {
        // Asking more often would take a core from the work that is being timed.
        sleep(Duration::from_millis(25));
        Ok(server.get("/api/runs")?.matches("\"task_count\"").count() >= count)
    })
}

fn within(name: &'static str, time: Duration, limit: u64) -> Verdict {
    at_most(name, time.as_millis() as u64, limit, "ms")
}

fn at_most(name: &'static str, figure: u64, limit: u64, unit: &str) -> Verdict {
    let is_met = Some(figure <= limit);
    (
        name,
        format!("{figure} {unit}"),
        format!("{limit} {unit}"),
        is_met,
    )
}
