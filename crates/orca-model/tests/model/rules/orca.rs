//! Causes that reach beyond one attempt: Orca has stopped, or nobody coordinates.

use orca_fixtures::{Era, Fixture};
use orca_model::AgentState;
use orca_model::alerts::Alerts;
use orca_model::present::Totals;

use super::{assert_says, worker};
use crate::support;
use crate::support::kinds;

fn two_busy_runs() -> Fixture {
    let orca = Fixture::new(Era::Runs);
    for objective in ["One", "Two"] {
        worker(&orca, orca.run(objective));
    }
    orca
}

fn needs(orca: &Fixture) -> Vec<&'static str> {
    kinds(support::open(orca).snapshot().needs())
}

#[test]
fn orca_quitting_while_watched_is_one_finding_and_one_alert() {
    let orca = two_busy_runs();
    orca.mark_running();
    let source = support::open(&orca);
    let mut alerts = Alerts::new(&source.snapshot());
    orca.mark_stopped();
    let snapshot = source.refresh();
    assert_eq!(kinds(snapshot.needs()), ["orca-stopped"]);
    assert_eq!(alerts.fresh(&snapshot).len(), 1);
    let agent = &snapshot.recent[0].agents[0];
    assert_eq!((agent.state, agent.observed), (AgentState::Unknown, None));
    assert_eq!(Totals::of(&snapshot).working, 0);

    orca.mark_running();
    assert_eq!(kinds(source.refresh().needs()), [""; 0]);
}

#[test]
fn a_runtime_file_left_behind_shows_a_death_and_a_copy_shows_none() {
    let orca = two_busy_runs();
    assert_eq!(needs(&orca), [""; 0]);
    // This process began long after that, so the pid has been reused.
    let runtime = format!(r#"{{"pid": {}, "startedAt": 1000}}"#, std::process::id());
    std::fs::write(orca.dir().join("orca-runtime.json"), runtime).unwrap();
    assert_eq!(needs(&orca), ["orca-stopped"]);

    orca.sql(
        "UPDATE tasks SET status = 'completed'; UPDATE dispatch_contexts SET status = 'completed'",
    );
    assert_eq!(needs(&orca), [""; 0]);
}

#[test]
fn an_adopted_run_has_one_finding_with_its_old_attempts_under_it_and_opens_by_its_id() {
    let orca = Fixture::new(Era::Old);
    for run in [orca.run("One"), orca.run("Two")] {
        (0..3).for_each(|_| _ = worker(&orca, run));
    }
    orca.pass_hours(72);
    orca.migrate(Era::Runs);
    let snapshot = support::open(&orca).snapshot();
    assert_eq!(kinds(snapshot.needs()), ["coordinator-unbound"]);
    assert_says(snapshot.findings()[0], "Also: A3 has not been heard from");
    let opened = snapshot.find_run(&orca.adopted_run_id().unwrap()).unwrap();
    assert_eq!((opened.attention_count, opened.dormant), (1, false));
}
