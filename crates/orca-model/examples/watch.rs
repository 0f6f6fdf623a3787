//! Prints each finding as it appears, with the commands for it, until it is interrupted.
//!
//! `cargo run -p orca-model --example watch [DATABASE]`

use std::collections::HashSet;
use std::sync::mpsc;
use std::time::Duration;

use orca_model::{Environment, Source, discover};

fn main() -> Result<(), orca_model::Error> {
    let source = match std::env::args_os().nth(1) {
        Some(path) => Source::open(path)?,
        None => Source::open(discover(&Environment::current())?)?,
    };
    let (sender, snapshots) = mpsc::channel();
    let _watcher = source.watch(Duration::from_millis(100), move |snapshot| {
        _ = sender.send(snapshot)
    });
    let mut seen = HashSet::new();
    for snapshot in snapshots {
        for finding in snapshot.findings() {
            if seen.insert(finding.id.clone()) {
                println!("{}: {}", finding.severity.label(), finding.summary);
                finding
                    .commands
                    .iter()
                    .for_each(|command| println!("    {}", command.line));
            }
        }
    }
    Ok(())
}
