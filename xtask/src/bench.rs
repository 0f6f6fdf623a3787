//! The benchmark: the release build on long histories, against a plain scan of the same file.

pub(crate) mod agent_files;
mod in_browser;
pub(crate) mod machines;
mod report;
mod serving;
mod starting;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{fs, iter};

use anyhow::Result;
use chrono::Utc;
use clap::ValueEnum;
use orca_fixtures::{Fixture, History, LiveRun};

use crate::drive::{Program, ProgramArgs, Server, percentile};
use crate::workspace::{self, cargo, output};

/// How many times each short measurement is taken.
const REPEATS: usize = 9;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Which histories to measure
    #[arg(value_enum, default_values_t = [Size::Usual, Size::Busy, Size::Large, Size::Old])]
    histories: Vec<Size>,
    /// Measure nothing, and save the histories in this directory, to profile them by hand
    #[arg(long, value_name = "DIR")]
    save: Option<PathBuf>,
    #[command(flatten)]
    program: ProgramArgs,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Size {
    /// 100 runs and 34,000 messages
    Usual,
    /// Usual, and 200 active runs of 10 tasks
    Busy,
    /// 1,000 runs and 300,000 messages
    Large,
    /// The same in the schema from before Runs
    Old,
}

impl Size {
    fn name(self) -> &'static str {
        match self {
            Self::Usual => "usual",
            Self::Busy => "busy",
            Self::Large => "large",
            Self::Old => "old",
        }
    }

    fn write(self) -> (Fixture, LiveRun) {
        eprintln!("Writing the {} history", self.name());
        let history = match self {
            Self::Usual | Self::Busy => History::USUAL,
            Self::Large => History::LARGE,
            Self::Old => History::LARGE_OLD,
        };
        let (orca, live) = history.write(Utc::now());
        if self == Self::Busy {
            orca.batch(|| (0..200).for_each(|number| add_active_run(&orca, number)));
        }
        (orca, live)
    }
}

/// Ten tasks: four are done, three are being worked on, and three wait for those.
fn add_active_run(orca: &Fixture, number: usize) {
    let run = orca.run(&format!("Active run {number}"));
    let tasks = (0..7).map(|task| orca.task(run, format!("Step {task}")));
    let workers: Vec<_> = tasks.map(|task| orca.start(task)).collect();
    for (position, &worker) in workers.iter().enumerate() {
        (0..5).for_each(|_| _ = orca.heartbeat(worker));
        orca.status(
            worker,
            "Progress",
            "The tests pass, and the review is next.",
        );
        match position {
            0..4 => _ = orca.succeed(worker),
            _ => _ = orca.task_after(run, "Follow-up", &[worker.task]),
        }
    }
    orca.read_mail(run);
}

/// Everything measured on one history.
struct Figures {
    file_bytes: u64,
    scan: Duration,
    starting: starting::Figures,
    serving: serving::Figures,
    in_browser: in_browser::Figures,
}

/// One history, and the program that reads it.
struct Setup<'a> {
    program: &'a Program,
    orca: &'a Fixture,
    live: &'a LiveRun,
}

impl Setup<'_> {
    fn command(&self) -> Command {
        self.program.on(self.orca.path())
    }

    fn serve(&self) -> Result<Server> {
        Server::start(&mut self.command())
    }

    /// The path of the 500-task run's page.
    fn page(&self) -> String {
        format!("/runs/{}", self.live.run.id)
    }
}

pub(crate) fn run(args: &Args) -> Result<()> {
    if let Some(directory) = &args.save {
        return save(&args.histories, directory);
    }
    let program = args.program.build()?;
    let scan = [
        "build",
        "--release",
        "--package=orca-fixtures",
        "--example=scan",
    ];
    let scan = workspace::build(cargo().args(scan))?;
    let mut columns = Vec::new();
    for &size in &args.histories {
        columns.push((size, measure(size, &program, &scan)?));
    }
    print!("{}", report::table(&columns));
    println!("\n{}", report::machine()?);
    Ok(())
}

fn save(histories: &[Size], directory: &Path) -> Result<()> {
    fs::create_dir_all(directory)?;
    for size in histories {
        let (orca, _) = size.write();
        fs::copy(orca.path(), directory.join(format!("{}.db", size.name())))?;
    }
    Ok(())
}

fn measure(size: Size, program: &Program, scan: &Path) -> Result<Figures> {
    let (orca, live) = size.write();
    let setup = Setup {
        program,
        orca: &orca,
        live: &live,
    };
    eprintln!("Measuring it");
    orca.mark_running();
    // As beside a real Orca, the writer keeps its connection open and has commits in the WAL.
    orca.connected(|| {
        orca.heartbeat(live.workers[0]);
        Ok(Figures {
            file_bytes: fs::metadata(orca.path())?.len(),
            scan: median(|| {
                let seconds = output(Command::new(scan).arg(orca.path()))?;
                Ok(Duration::from_secs_f64(seconds.parse()?))
            })?,
            starting: starting::measure(&setup)?,
            serving: serving::measure(&setup)?,
            in_browser: in_browser::measure(&setup)?,
        })
    })
}

fn median(sample: impl FnMut() -> Result<Duration>) -> Result<Duration> {
    let samples: Result<_> = iter::repeat_with(sample).take(REPEATS).collect();
    Ok(percentile(samples?, 50))
}
