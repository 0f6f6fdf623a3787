//! A server that has nothing to do, beside 20,000 old transcripts.

use anyhow::Result;
use chrono::Utc;
use orca_fixtures::agents::TranscriptHistory;
use orca_fixtures::{Era, Fixture};

use super::starting::time_to_print;
use super::{Bench, Figure, median};
use crate::drive::Server;

const FILES: usize = 20_000;
const USUAL_BYTES: u64 = 10_000;
const IDLE_SECONDS: u64 = 30;

pub(super) fn measure(bench: &Bench) -> Result<Vec<Vec<Figure>>> {
    let orca = Fixture::new(Era::Runs);
    orca.set_now(Utc::now());
    orca.worker(orca.run("The only run"), "Keep going");
    orca.mark_running();
    let files = bench.scaled(FILES);
    let bytes = files as u64 * USUAL_BYTES;
    let written = TranscriptHistory { files, bytes }.write(orca.dir(), Utc::now());

    bench.each(|program| {
        let command = || {
            let mut command = program.on(orca.path());
            command.env("HOME", orca.dir());
            command
        };
        // Its first start is its hardest, because it fills the tally then.
        program.forget()?;
        let server = Server::start(&mut command())?;
        let _open_page = server.page_events("/now")?;
        let idle = server.idle_cpu_share(IDLE_SECONDS)?;
        let memory = server.peak_memory()?;
        drop(server);

        let total = format!("\"output\": {}", written.spent.output);
        let usage = time_to_print(command().args(["usage", "--json"]), &total)?;
        let status = median(|| time_to_print(command().arg("status"), "working"))?;
        Ok(vec![
            Figure::percent("CPU with Now open, idle", idle).at_most(0.5),
            Figure::megabytes("Peak memory", memory).at_most(80.0),
            Figure::time("`status`", status),
            Figure::time("`usage` over everything", usage),
        ])
    })
}
