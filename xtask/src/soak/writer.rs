//! One life of the soak's writer, and what the file must hold after each of its commits.
//!
//! The number of the last commit determines the whole file, so any snapshot can be checked
//! without knowing when it was read.

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use orca_fixtures::Fixture;
use serde_json::{Value, json};

/// Every this many commits begin by deleting everything.
const RESET_EVERY: u64 = 20;
const SIDES: [&str; 2] = ["left", "right"];

#[derive(clap::Args)]
pub(crate) struct WriterArgs {
    database: PathBuf,
    seed: u64,
    commits: u64,
}

/// After each commit, prints its number and the microseconds that it took.
pub(crate) fn write(args: &WriterArgs) -> Result<()> {
    let orca = Fixture::reopen_in_child(&args.database, args.seed);
    let mut random = fastrand::Rng::with_seed(!args.seed);
    orca.connected(|| {
        let last = orca.value("SELECT max(CAST(objective AS INTEGER)) FROM runs");
        for number in (last.as_u64().unwrap_or_default() + 1..).take(args.commits as usize) {
            let started = Instant::now();
            commit(&orca, number);
            match random.u8(..8) {
                0 => orca.checkpoint(),
                1 => orca.sql("PRAGMA wal_checkpoint(PASSIVE)"),
                _ => {}
            }
            println!("{number} {}", started.elapsed().as_micros());
        }
    });
    Ok(())
}

/// Completes the earlier runs' tasks in place, and adds two runs with a worker each.
pub(super) fn commit(orca: &Fixture, number: u64) {
    orca.batch(|| {
        if number.is_multiple_of(RESET_EVERY) {
            orca.reset_all();
        }
        orca.sql(
            "UPDATE tasks SET status = 'completed';
             UPDATE dispatch_contexts SET status = 'completed'",
        );
        for side in SIDES {
            let run = orca.run(&format!("{number} {side}"));
            orca.heartbeat(orca.worker(run, "Keep writing"));
        }
    });
}

/// The number of the commit that a `runs` document shows. Fails if it mixes several.
pub(super) fn commit_shown(document: &Value) -> Result<u64> {
    let mut shown = Vec::new();
    for run in document["runs"].as_array().context("no runs")? {
        let label = run["label"]
            .as_str()
            .and_then(|label| label.split_once(' '));
        let (number, side) = label.with_context(|| format!("a strange run: {run}"))?;
        let mut counts = run["status_counts"]
            .as_object()
            .cloned()
            .unwrap_or_default();
        counts.retain(|_, count| *count != 0);
        shown.push((number.parse::<u64>()?, side, Value::from(counts)));
    }
    shown.sort_by_key(|&(number, side, _)| (number, side));

    let &(last, ..) = shown.last().context("a torn snapshot, with no runs")?;
    let expected = (last - last % RESET_EVERY..=last).flat_map(|number| {
        let status = if number == last {
            "dispatched"
        } else {
            "completed"
        };
        SIDES.map(|side| (number, side, json!({status: 1})))
    });
    ensure!(expected.eq(shown.clone()), "a torn snapshot: {shown:?}");
    Ok(last)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(runs: &[(&str, &str)]) -> Option<u64> {
        let run =
            |&(label, status): &(&str, &str)| json!({"label": label, "status_counts": {status: 1}});
        commit_shown(&json!({"runs": runs.iter().map(run).collect::<Vec<_>>()})).ok()
    }

    #[test]
    fn only_a_whole_commit_is_accepted() {
        let whole = [
            ("21 right", "dispatched"),
            ("21 left", "dispatched"),
            ("20 left", "completed"),
            ("20 right", "completed"),
        ];
        assert_eq!(shown(&whole), Some(21));
        assert_eq!(shown(&whole[1..]), None, "half of the inserts");
        assert_eq!(shown(&whole[2..]), None, "updates without inserts");
        assert_eq!(shown(&whole[..2]), None, "rows lost");
    }
}
