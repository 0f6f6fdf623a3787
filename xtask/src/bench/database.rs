//! Long histories in Orca's database, against a plain scan of the same file.

use std::fs;
use std::process::Command;
use std::time::Duration;

use anyhow::Result;
use chrono::Utc;
use orca_fixtures::{Fixture, History, LiveRun};

use super::{Bench, Figure, median, serving, starting};
use crate::drive::{Program, Server};
use crate::workspace::output;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Size {
    Usual,
    Busy,
    Large,
    Old,
}

/// One history, with a run of 500 tasks in progress.
pub(super) struct Orca {
    pub(super) fixture: Fixture,
    pub(super) live: LiveRun,
}

impl Orca {
    pub(super) fn write(size: Size) -> Self {
        let history = match size {
            Size::Usual | Size::Busy => History::USUAL,
            Size::Large => History::LARGE,
            Size::Old => History::LARGE_OLD,
        };
        let (fixture, live) = history.write(Utc::now());
        if size == Size::Busy {
            fixture.batch(|| (0..200).for_each(|number| add_active_run(&fixture, number)));
        }
        fixture.mark_running();
        Self { fixture, live }
    }

    /// As beside a real Orca, the writer keeps its connection open and has commits in the WAL.
    pub(super) fn while_running<T>(&self, measure: impl FnOnce() -> T) -> T {
        self.fixture.connected(|| {
            self.fixture.heartbeat(self.live.workers[0]);
            measure()
        })
    }

    pub(super) fn command(&self, program: &Program) -> Command {
        program.on(self.fixture.path())
    }

    pub(super) fn serve(&self, program: &Program) -> Result<Server> {
        Server::start(&mut self.command(program))
    }

    /// The path of the 500-task run's page.
    pub(super) fn page(&self) -> String {
        format!("/runs/{}", self.live.run.id)
    }
}

/// Ten tasks: four are done, three are being worked on, and three wait for those.
fn add_active_run(orca: &Fixture, number: usize) {
    let run = orca.run(&format!("Active run {number}"));
    let tasks = (0..7).map(|task| orca.task(run, format!("Step {task}")));
    let workers: Vec<_> = tasks.map(|task| orca.start(task)).collect();
    for (position, &worker) in workers.iter().enumerate() {
        for _ in 0..5 {
            orca.heartbeat(worker);
        }
        orca.status(
            worker,
            "Progress",
            "The tests pass, and the review is next.",
        );
        if position < 4 {
            orca.succeed(worker);
        } else {
            orca.task_after(run, "Follow-up", &[worker.task]);
        }
    }
    orca.read_mail(run);
}

pub(super) fn measure(bench: &Bench, size: Size) -> Result<Vec<Vec<Figure>>> {
    let scanner = bench.args.program.build_example("orca-fixtures", "scan")?;
    let orca = Orca::write(size);
    let path = orca.fixture.path();
    orca.while_running(|| {
        let mut starts = starting::measure(bench, &orca)?.into_iter();
        bench.each(|program| {
            let scan = median(|| {
                let seconds = output(Command::new(&scanner).arg(path))?;
                Ok(Duration::from_secs_f64(seconds.parse()?))
            })?;
            let mut figures = vec![
                Figure::megabytes("Size of the file", fs::metadata(path)?.len()),
                Figure::time("Scan", scan),
            ];
            // The scan of a small file is too short to be a measure of anything.
            let baseline = matches!(size, Size::Large | Size::Old).then_some(scan);
            figures.extend(starts.next().unwrap_or_default());
            figures.extend(serving::measure(&orca, program, baseline)?);
            Ok(figures)
        })
    })
}
