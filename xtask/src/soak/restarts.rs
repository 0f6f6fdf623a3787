//! A writer in a process of its own lives thousands of short lives beside the viewer.
//!
//! Every snapshot must be a whole commit, every acknowledged commit must be shown, the writer must
//! meet no error, and the viewer must leave no file.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Read};
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, fs, thread};

use anyhow::{Context, Result, ensure};
use chrono::Utc;
use orca_fixtures::testing::KillOnDrop;
use orca_fixtures::{Era, Fixture};

use super::{Checks, writer};
use crate::drive::{Program, Server, time, wait_until};

/// Far oftener than the default, so that reads overlap the writer's starts and ends.
const POLL_INTERVAL: &str = "--poll-interval=2";

const ORCAS_FILES: [&str; 4] = [
    "orca-runtime.json",
    "orchestration.db",
    "orchestration.db-shm",
    "orchestration.db-wal",
];

#[derive(Default)]
struct Tally {
    kills: u64,
    snapshots: u64,
    /// The last commit that a writer has acknowledged.
    committed: u64,
    /// The last commit that the viewer has shown.
    shown: u64,
    slowest_commit: Duration,
    slowest_catch_up: Duration,
}

pub(super) fn run(program: &Program, lives: u64, checks: &mut Checks) -> Result<()> {
    eprintln!("Starting the writer {lives} times");
    let orca = Fixture::new(Era::Runs);
    orca.set_now(Utc::now());
    writer::commit(&orca, 0);
    orca.mark_running();
    let server = Server::start(program.on(orca.path()).arg(POLL_INTERVAL))?;
    let mut tally = Tally::default();
    for life in 1..=lives {
        // The fixture's own seed is 1.
        live_once(&orca, &server, life + 1, &mut tally).with_context(|| format!("life {life}"))?;
    }
    ensure!(
        orca.value("PRAGMA integrity_check") == "ok",
        "the file is corrupt"
    );

    let second = Duration::from_secs(1);
    checks.count("Writer: starts", lives);
    checks.count("Writer: ended by a kill", tally.kills);
    checks.count("Writer: commits, none missed or refused", tally.committed);
    checks.count("Writer: answers checked, none torn", tally.snapshots);
    checks.time("Writer: slowest commit", tally.slowest_commit, second);
    checks.time(
        "Writer: longest wait to see its last commit",
        tally.slowest_catch_up,
        second,
    );
    Ok(())
}

fn live_once(orca: &Fixture, server: &Server, seed: u64, tally: &mut Tally) -> Result<()> {
    let mut random = fastrand::Rng::with_seed(seed);
    let (commits, doomed) = (random.u64(1..12), random.u8(..4) > 0);
    let mut writer = KillOnDrop(
        Command::new(env::current_exe()?)
            .arg("writer")
            .arg(orca.path())
            .args([seed, commits].map(|number| number.to_string()))
            .stdout(Stdio::piped())
            .spawn()?,
    );
    let mut receipts = BufReader::new(writer.0.stdout.take().context("stdout is piped")?);
    let mut printed = String::new();

    if doomed {
        // While it opens the file, in a commit, in a checkpoint, or while it closes the file.
        for _ in 0..random.u64(..=commits) {
            receipts.read_line(&mut printed)?;
        }
        thread::sleep(Duration::from_micros(random.u64(..4_000)));
        writer.0.kill()?;
    }
    wait_until("the writer to end", || {
        tally.look(server)?;
        Ok(writer.0.try_wait()?.is_some())
    })?;
    let status = writer.0.wait()?;
    let killed = doomed && status.code().is_none();
    ensure!(status.success() || killed, "the writer failed: {status}");
    tally.kills += u64::from(killed);
    let left_behind = files(orca)?;

    receipts.read_to_string(&mut printed)?;
    for (number, micros) in printed.lines().filter_map(|line| line.split_once(' ')) {
        tally.committed = number.parse()?;
        let took = Duration::from_micros(micros.parse()?);
        tally.slowest_commit = tally.slowest_commit.max(took);
    }
    let catch_up = time(|| {
        wait_until("the last commit to be shown", || {
            tally.look(server)?;
            Ok(tally.shown >= tally.committed)
        })
    })?;
    tally.slowest_catch_up = tally.slowest_catch_up.max(catch_up);

    let present = files(orca)?;
    let all_orcas = present
        .iter()
        .all(|name| ORCAS_FILES.contains(&name.as_str()));
    ensure!(
        all_orcas && present == left_behind,
        "the writer left {left_behind:?}, and now there are {present:?}"
    );
    Ok(())
}

impl Tally {
    fn look(&mut self, server: &Server) -> Result<()> {
        let shown = writer::commit_shown(&server.json("/api/runs")?)?;
        ensure!(
            shown >= self.shown,
            "commit {shown} came after {}",
            self.shown
        );
        self.shown = shown;
        self.snapshots += 1;
        Ok(())
    }
}

fn files(orca: &Fixture) -> Result<BTreeSet<String>> {
    fs::read_dir(orca.dir())?
        .map(|entry| Ok(entry?.file_name().display().to_string()))
        .collect()
}
