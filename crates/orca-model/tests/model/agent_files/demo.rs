//! What the demo shows as it opens.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;
use std::{env, thread};

use orca_fixtures::demo::{self, Demo};
use orca_model::present::Overview;
use orca_model::{Options, Source, UsageBy, UsageQuery};

use super::usage::rows;
use crate::support::kinds;

/// Tells a test that is run again that it is the simulation.
const SIMULATION_VARIABLE: &str = "ORCA_MODEL_DEMO_SIMULATION";

#[test]
fn the_demo_opens_with_something_of_everything() {
    if env::var_os(SIMULATION_VARIABLE).is_some() {
        return demo::play(Path::new(&env::args_os().next_back().unwrap())).unwrap();
    }
    let mut simulation = Command::new(env::current_exe().unwrap());
    simulation
        .args([thread::current().name().unwrap(), "--exact"])
        .env(SIMULATION_VARIABLE, "1");
    let demo = Demo::start(simulation).unwrap();
    let source = Source::open_with(demo.path(), Options::default().demo()).unwrap();
    let snapshot = source.count_usage(None);
    assert_eq!(snapshot.notices, []);

    let kinds = BTreeSet::from_iter(kinds(snapshot.findings()));
    for kind in [
        "awaiting-reply",
        "context-high",
        "plan-limit",
        "question-unanswered",
        "repeating",
    ] {
        assert!(kinds.contains(kind), "{kind} is not among {kinds:?}");
    }
    assert!(
        !kinds.contains("same-file") && !kinds.contains("worker-stopped"),
        "{kinds:?}"
    );
    assert!(snapshot.limits[0].full_at.is_some());
    let overview = Overview::new(&snapshot);
    let mut agents = overview.projects.iter().flat_map(|project| project.rows());
    assert!(agents.any(|row| row.doing().to_string().starts_with("done: ")));
    assert_eq!(overview.caveats(), [""; 0]);

    let mut sessions = snapshot.sessions.iter();
    let refactorer = sessions
        .find(|session| session.title.starts_with("Split the editor"))
        .unwrap();
    assert_eq!(source.session(refactorer, 0).unwrap().subagents.len(), 2);
    assert_eq!(refactorer.work.files().count(), 3);
    let labels = |by| -> Vec<_> {
        let rows = rows(&source, &UsageQuery::new(by));
        rows.into_iter().map(|(label, _)| label).collect()
    };
    assert_eq!(
        labels(UsageBy::Model),
        ["claude-opus-5-6", "claude-sonnet-5-6", "gpt-6.3-astra"]
    );
    assert_eq!(
        labels(UsageBy::Project),
        ["atlas", "beacon", "blog", "harbor", "quill"]
    );
    assert!(labels(UsageBy::Day).len() > 7);
}
