//! What ten remote machines cost, each with the usual history.

use std::path::Path;
use std::process::Command;
use std::thread::sleep;
use std::time::Duration;
use std::{env, fs};

use anyhow::Result;
use chrono::Utc;
use orca_fixtures::History;

use super::database::{Orca, Size};
use super::{Bench, Figure, serving};
use crate::drive::{Program, Server, percentile, time, wait_until};
use crate::workspace::output;

const REMOTES: usize = 10;
const IDLE_SECONDS: u64 = 9;

/// Stands in for `ssh`. It starts the far side on this machine a second after the one before, as
/// if each had a machine of its own, and keeps a copy of what travels.
const SSH: &str = r#"#!/bin/sh
while [ "$1" != -- ]; do shift; done
cd "$(dirname "$0")" && sleep "$2" && : >"connected-$2"
tee "up-$2" | REMOTE=$2 sh -c "$3" | tee "down-$2"
"#;

pub(super) fn measure(bench: &Bench) -> Result<Vec<Vec<Figure>>> {
    let orca = Orca::write(Size::Usual);
    let count = bench.scaled(REMOTES).max(2);
    orca.while_running(|| bench.each(|program| figures(&orca, program, count)))
}

fn figures(orca: &Orca, program: &Program, count: usize) -> Result<Vec<Figure>> {
    let directory = tempfile::tempdir()?;
    let link = directory.path();
    let server = Server::start(&mut with_remotes(orca, program, link, count)?)?;
    // The first connects while the viewer is still starting.
    let mut listed = Vec::new();
    for number in 1..count {
        let connected = link.join(format!("connected-{number}"));
        wait_until("a connection", || Ok(connected.exists()))?;
        listed.push(time(|| {
            server.wait_for_runs((number + 1) * History::USUAL.runs)
        })?);
    }

    let traffic = || -> Result<u64> {
        Ok(fs::metadata(link.join("up-0"))?.len() + fs::metadata(link.join("down-0"))?.len())
    };
    let page = format!("/runs/0:{}", orca.live.run.id);
    server.get(&page)?;
    let events = server.page_events(&page)?;
    sleep(Duration::from_secs(3));
    let before = traffic()?;
    sleep(Duration::from_secs(IDLE_SECONDS));
    let idle = (traffic()? - before) / IDLE_SECONDS;
    let mut heartbeat = 0;
    for &worker in orca.live.workers.iter().take(5) {
        let before = traffic()?;
        orca.fixture.set_now(Utc::now());
        orca.fixture.heartbeat(worker);
        sleep(Duration::from_secs(1));
        heartbeat = heartbeat.max(traffic()? - before);
    }
    let commit = serving::commit_p95(orca, &events)?;
    Ok(vec![
        Figure::time(
            "From a connection to its runs being listed",
            percentile(listed, 50),
        ),
        Figure::time("A commit to the page's event, p95", commit),
        Figure::kilobytes("On the link for a heartbeat", heartbeat),
        Figure::kilobytes("On the link in an idle second", idle),
        Figure::megabytes("The viewer's peak memory", server.peak_memory()?),
    ])
}

/// Remote 0 has the database that is written to, and the others have copies.
fn with_remotes(orca: &Orca, program: &Program, link: &Path, count: usize) -> Result<Command> {
    let script = link.join("ssh");
    fs::write(&script, SSH)?;
    output(Command::new("chmod").arg("+x").arg(&script))?;
    orca.fixture.checkpoint();
    let database = orca.fixture.path();
    let first = link.join("0.db");
    output(Command::new("ln").arg("-s").arg(database).arg(first))?;
    for number in 1..count {
        // Closing a copy's source in this process would drop the writer's locks.
        let copy = link.join(format!("{number}.db"));
        output(Command::new("cp").arg(database).arg(copy))?;
    }
    let mut command = program.command();
    command.env("PATH", format!("{}:{}", link.display(), env::var("PATH")?));
    let far_side = format!("'{}' --db $REMOTE.db", program.path().display());
    command.args(["--remote-command", &far_side]);
    command.args((0..count).map(|number| format!("--remote={number}")));
    Ok(command)
}
