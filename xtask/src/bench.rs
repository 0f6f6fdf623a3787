//! The benchmark. Each part writes its data once, and measures every program on it in turn, so that
//! two builds can be compared on a machine whose speed changes from one run to the next.

mod agent_files;
mod archives;
mod browser;
mod database;
mod figure;
mod long_transcript;
mod old_transcripts;
mod opencode;
mod remotes;
mod serving;
mod starting;

use std::iter;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use clap::ValueEnum;

use self::database::Size;
use self::figure::Figure;
use crate::drive::{Program, ProgramArgs, percentile};

/// How many times each short measurement is taken.
const REPEATS: usize = 5;

/// A quick start varies most, so it is taken this many times, or until [`ENOUGH_TIME`] is spent.
const MOST_REPEATS: usize = 25;
const ENOUGH_TIME: Duration = Duration::from_secs(4);

#[derive(clap::Args)]
pub(crate) struct Args {
    /// What to measure; the default is every part that has a target
    #[arg(value_enum, default_values_t = Part::WITH_TARGETS)]
    parts: Vec<Part>,
    /// Measure every part
    #[arg(long, conflicts_with = "parts")]
    all: bool,
    #[command(flatten)]
    program: ProgramArgs,
    /// Measure this other orca-viz on the same data, such as the last release
    #[arg(long, value_name = "PATH")]
    against: Option<PathBuf>,
    /// Divide agents' files, archives and remotes by this, to try the benchmark itself
    #[arg(long, value_name = "N", default_value_t = 1)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=50))]
    shrink: u16,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Part {
    /// A database of 100 runs and 34,000 messages
    Usual,
    /// The same, and 200 active runs of 10 tasks
    Busy,
    /// A database of 1,000 runs and 300,000 messages
    Large,
    /// The same in the schema from before Runs
    Old,
    /// A run of 500 tasks in Chromium (needs chromedriver)
    Browser,
    /// 2 GB of transcripts in 2,000 files, 20 of which grow (needs npm)
    Agents,
    /// One live agent with a transcript of 500 MB
    LongTranscript,
    /// An idle server beside 20,000 old transcripts
    OldTranscripts,
    /// An OpenCode database of 2 GB
    Opencode,
    /// Ten remote machines
    Remotes,
    /// A history of 5,000 archives
    Archives,
}

impl Part {
    const WITH_TARGETS: [Self; 5] = [
        Self::Large,
        Self::Agents,
        Self::LongTranscript,
        Self::OldTranscripts,
        Self::Opencode,
    ];
}

/// What every part is given.
struct Bench<'a> {
    args: &'a Args,
    programs: Vec<Program>,
}

impl Bench<'_> {
    /// Each program's figures.
    fn each(
        &self,
        measure: impl FnMut(&Program) -> Result<Vec<Figure>>,
    ) -> Result<Vec<Vec<Figure>>> {
        self.programs.iter().map(measure).collect()
    }

    /// Each program's median. They take turns, so that a slow spell of the machine falls on all.
    fn medians(
        &self,
        name: &'static str,
        sample: impl Fn(&Program) -> Result<Duration>,
    ) -> Result<Vec<Figure>> {
        let mut samples = vec![Vec::new(); self.programs.len()];
        let started = Instant::now();
        for round in 0..self.scaled(MOST_REPEATS).max(REPEATS) {
            if round >= REPEATS && started.elapsed() > ENOUGH_TIME {
                break;
            }
            for (program, samples) in self.programs.iter().zip(&mut samples) {
                samples.push(sample(program)?);
            }
        }
        let medians = samples.into_iter().map(|samples| percentile(samples, 50));
        Ok(medians.map(|time| Figure::time(name, time)).collect())
    }

    fn scaled(&self, size: usize) -> usize {
        size / usize::from(self.args.shrink)
    }

    fn measure(&self, part: Part) -> Result<Vec<Vec<Figure>>> {
        match part {
            Part::Usual => database::measure(self, Size::Usual),
            Part::Busy => database::measure(self, Size::Busy),
            Part::Large => database::measure(self, Size::Large),
            Part::Old => database::measure(self, Size::Old),
            Part::Browser => browser::measure(self),
            Part::Agents => agent_files::measure(self),
            Part::LongTranscript => long_transcript::measure(self),
            Part::OldTranscripts => old_transcripts::measure(self),
            Part::Opencode => opencode::measure(self),
            Part::Remotes => remotes::measure(self),
            Part::Archives => archives::measure(self),
        }
    }
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let mut programs = vec![args.program.build()?];
    programs.extend(args.against.as_deref().map(Program::at).transpose()?);
    let bench = Bench { args, programs };
    let parts = if args.all {
        Part::value_variants()
    } else {
        &args.parts
    };
    for &part in parts {
        eprintln!("Measuring {part:?}");
        // The tally of an earlier part's agents would be read and searched in this one.
        bench.programs.iter().try_for_each(Program::forget)?;
        let started = Instant::now();
        let table = figure::table(&format!("{part:?}"), &bench.measure(part)?);
        println!("{table}");
        eprintln!("That took {:.0?}", started.elapsed());
    }
    println!("{}", figure::machine()?);
    if args.shrink > 1 {
        println!("The data was shrunk, so these figures mean nothing.");
    }
    Ok(())
}

/// Turns a list for each figure into a list for each program.
fn by_program(figures: Vec<Vec<Figure>>) -> Vec<Vec<Figure>> {
    let mut programs: Vec<Vec<Figure>> = Vec::new();
    for of_each in figures {
        programs.resize_with(of_each.len(), Vec::new);
        for (program, figure) in programs.iter_mut().zip(of_each) {
            program.push(figure);
        }
    }
    programs
}

fn median(sample: impl FnMut() -> Result<Duration>) -> Result<Duration> {
    let samples: Result<_> = iter::repeat_with(sample).take(REPEATS).collect();
    Ok(percentile(samples?, 50))
}
