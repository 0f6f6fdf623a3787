//! From the start of a process to its answer. Each answer is checked, so a fast error cannot pass.

use std::time::Duration;

use anyhow::{Result, ensure};
use orca_fixtures::History;

use super::{Setup, median};
use crate::drive::time;
use crate::workspace::output;

pub(super) struct Figures {
    pub(super) run_list: Duration,
    pub(super) page: Duration,
    pub(super) attention: Duration,
    pub(super) status: Duration,
    pub(super) search: Duration,
    pub(super) agents: Duration,
    pub(super) ledger: Duration,
}

pub(super) fn measure(setup: &Setup) -> Result<Figures> {
    let over_http = |path: &str, expected: &str| {
        median(|| {
            time(|| {
                let server = setup.serve()?;
                let answer = server.get(path)?;
                ensure!(answer.contains(expected), "{path} lacks {expected:?}");
                Ok(server)
            })
        })
    };
    let command = |args: &[&str], expected: &str| {
        median(|| {
            time(|| {
                let printed = output(setup.command().args(args))?;
                ensure!(printed.contains(expected), "{args:?} lacks {expected:?}");
                Ok(())
            })
        })
    };
    Ok(Figures {
        run_list: over_http("/api/runs", &setup.live.run.id)?,
        page: over_http(&setup.page(), "Task 499")?,
        attention: command(&["attention", "--json"], "\"findings\"")?,
        status: command(&["status"], "working")?,
        search: command(&["search", History::RARE_WORD], History::RARE_WORD)?,
        agents: command(&["agents", "--json"], "\"attempts\"")?,
        ledger: command(&["ledger", "--json"], "\"entries\"")?,
    })
}
