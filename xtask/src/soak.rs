//! Robustness that takes too long to test, or that is judged by time and memory.

mod growth;
mod oversized;
mod restarts;
mod streams;
mod writer;

use std::time::Duration;

use anyhow::{Result, ensure};
use clap::ValueEnum;

pub(crate) use self::writer::{WriterArgs, write};
use crate::drive::ProgramArgs;
use crate::table;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Which trials to run
    #[arg(value_enum, default_values_t = [Trial::Oversized, Trial::Growth, Trial::Streams, Trial::Restarts])]
    trials: Vec<Trial>,
    /// How many times the writer is started
    #[arg(long, default_value_t = 3_000)]
    lives: u64,
    #[command(flatten)]
    program: ProgramArgs,
}

#[derive(Clone, Copy, ValueEnum)]
enum Trial {
    /// Huge and deeply nested texts, cycles, and graphs that are hard to lay out
    Oversized,
    /// Inputs whose cost could grow with their square, at two sizes
    Growth,
    /// A hundred event streams, half of which are never read
    Streams,
    /// A writer that commits, checkpoints, quits and is killed beside the viewer
    Restarts,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let program = args.program.build()?;
    let mut checks = Checks::default();
    for trial in &args.trials {
        match trial {
            Trial::Oversized => oversized::run(&program, &mut checks)?,
            Trial::Growth => growth::run(&program, &mut checks)?,
            Trial::Streams => streams::run(&program, &mut checks)?,
            Trial::Restarts => restarts::run(&program, args.lives, &mut checks)?,
        }
    }
    let header = ["", "Measured", "Limit", "Result"];
    print!("{}", table::markdown(&header, checks.rows));
    ensure!(checks.exceeded == 0, "limits exceeded: {}", checks.exceeded);
    Ok(())
}

/// What was measured, beside its limit. A wrong answer is not a check but an error.
#[derive(Default)]
struct Checks {
    rows: Vec<Vec<String>>,
    exceeded: usize,
}

impl Checks {
    fn count(&mut self, what: &str, count: u64) {
        let (what, blank) = (what.to_owned(), String::new);
        self.rows
            .push(vec![what, count.to_string(), blank(), blank()]);
    }

    fn time(&mut self, what: &str, measured: Duration, limit: Duration) {
        self.check(what, measured.as_millis(), limit.as_millis(), "ms");
    }

    fn memory(&mut self, what: &str, bytes: u64, limit_mb: u64) {
        self.check(
            what,
            bytes.div_ceil(1_000_000).into(),
            limit_mb.into(),
            "MB",
        );
    }

    fn size(&mut self, what: &str, bytes: usize, limit: usize) {
        let kilobytes = |bytes: usize| bytes.div_ceil(1_000) as u128;
        self.check(what, kilobytes(bytes), kilobytes(limit), "KB");
    }

    fn check(&mut self, what: &str, measured: u128, limit: u128, unit: &str) {
        let exceeded = measured > limit;
        self.exceeded += usize::from(exceeded);
        self.rows.push(vec![
            what.to_owned(),
            format!("{measured} {unit}"),
            format!("{limit} {unit}"),
            if exceeded { "**exceeded**" } else { "within" }.to_owned(),
        ]);
    }
}
