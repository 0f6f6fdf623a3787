//! Lists the runs, then prints the conversation of the latest.
//!
//! `cargo run -p orca-model --example conversation [DATABASE]`

use orca_model::{Environment, Source, discover, excerpt};

fn main() -> Result<(), orca_model::Error> {
    let source = match std::env::args_os().nth(1) {
        Some(path) => Source::open(path)?,
        None => Source::open(discover(&Environment::current())?)?,
    };
    let snapshot = source.snapshot();
    for run in &snapshot.runs {
        println!("{:>4} tasks  {}", run.task_count, run.label);
    }
    println!();
    for turn in &source.run(&snapshot.find_run("latest")?.id)?.turns {
        println!("{:>11}  {}", turn.from, excerpt(&turn.text, 100));
    }
    Ok(())
}
