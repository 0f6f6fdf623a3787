//! What another tool might do with `orca-model`. `cargo xtask package` builds it against the
//! packaged crate, outside the workspace.

use std::env;
use std::error::Error;

use orca_model::Source;

fn main() -> Result<(), Box<dyn Error>> {
    let source = Source::open(env::args_os().nth(1).ok_or("usage: consumer DATABASE")?)?;
    for run in &source.snapshot().runs {
        println!("run: {}", run.label);
        let detail = source.run(&run.id)?;
        for finding in &detail.run.findings {
            println!("finding: {}", finding.kind.name());
        }
        for turn in &detail.turns {
            println!("said: {}", turn.text);
        }
    }
    Ok(())
}
