//! From the start of a process to its answer. Each answer is checked, so a fast error cannot pass.

use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};
use orca_fixtures::History;

use super::database::Orca;
use super::{Bench, Figure, by_program};
use crate::drive::{Server, time};
use crate::workspace::output;

pub(super) fn measure(bench: &Bench, orca: &Orca) -> Result<Vec<Vec<Figure>>> {
    let served = |name, path: &str, expected: &str| {
        bench.medians(name, |program| {
            time_to_page(&mut orca.command(program), path, expected)
        })
    };
    let printed = |name, args: &[&str], expected| {
        bench.medians(name, |program| {
            time_to_print(orca.command(program).args(args), expected)
        })
    };
    let word = History::RARE_WORD;
    Ok(by_program(vec![
        served("Start to the run list", "/api/runs", &orca.live.run.id)?,
        served("Start to the 500-task run's page", &orca.page(), "Task 499")?,
        printed("`attention --json`", &["attention", "--json"], "findings")?,
        printed("`status`", &["status"], "working")?,
        printed("`search`", &["search", word], word)?,
        printed("`agents --json`", &["agents", "--json"], "attempts")?,
        printed("`ledger --json`", &["ledger", "--json"], "entries")?,
    ]))
}

pub(super) fn time_to_page(command: &mut Command, path: &str, expected: &str) -> Result<Duration> {
    time(|| {
        let server = Server::start(command)?;
        let page = server.get(path)?;
        ensure!(page.contains(expected), "{path} lacks {expected:?}");
        Ok(server)
    })
}

pub(super) fn time_to_print(command: &mut Command, expected: &str) -> Result<Duration> {
    time(|| {
        let printed = output(command)?;
        ensure!(printed.contains(expected), "{command:?} lacks {expected:?}");
        Ok(())
    })
}
