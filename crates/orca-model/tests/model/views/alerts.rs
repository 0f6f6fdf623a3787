use orca_fixtures::{Era, Fixture};
use orca_model::Alerts;

use super::open;

fn fresh(alerts: &mut Alerts, orca: &Fixture) -> Vec<String> {
    let snapshot = open(orca).snapshot();
    let needs = alerts.fresh(&snapshot);
    needs
        .iter()
        .map(|need| format!("{}: {}", need.kind(), need.task().unwrap().1))
        .collect()
}

#[test]
fn each_new_finding_alerts_once_and_nothing_else_does() {
    let orca = Fixture::new(Era::Runs);
    let run = orca.run("Ship it");
    let worker = orca.start(orca.task(run, "Build"));
    orca.gate(orca.task(run, "Known"), "Go?", &[]);
    let mut alerts = Alerts::new(&open(&orca).snapshot());

    orca.heartbeat(worker);
    orca.succeed(orca.start(orca.task(run, "Progress")));
    orca.ask(worker, "Which region?", &[]);
    orca.read_mail(run);
    assert_eq!(
        fresh(&mut alerts, &orca),
        [""; 0],
        "the coordinator may still answer"
    );

    orca.pass_minutes(3);
    assert_eq!(fresh(&mut alerts, &orca), ["question-unanswered: Build"]);
    orca.pass_minutes(1);
    assert_eq!(fresh(&mut alerts, &orca), [""; 0]);
}

#[test]
fn a_run_that_wakes_alerts_only_for_what_is_new() {
    let orca = Fixture::new(Era::Runs);
    let run = orca.run("Ship it");
    orca.gate(orca.task(run, "Known"), "Go?", &[]);
    orca.pass_hours(48);
    let mut alerts = Alerts::new(&open(&orca).snapshot());

    orca.pass_minutes(1);
    orca.gate(orca.task(run, "New"), "Go?", &[]);
    assert_eq!(fresh(&mut alerts, &orca), ["gate-pending: New"]);
}
