use orca_fixtures::{Era, Fixture};
use orca_model::alerts::{Alert, Alerts};
use orca_model::present::Overview;

use super::open;
use crate::support::new_run;

fn fresh(alerts: &mut Alerts, orca: &Fixture) -> Vec<String> {
    let snapshot = open(orca).snapshot();
    let needs = alerts.fresh(&snapshot);
    needs
        .iter()
        .map(|need| format!("{}: {}", need.kind, need.task_title.as_ref().unwrap()))
        .collect()
}

#[test]
fn each_new_finding_alerts_once_and_nothing_else_does() {
    let (orca, run) = new_run(Era::Runs);
    let worker = orca.worker(run, "Build");
    orca.gated(run, "Known", "Go?");
    let mut alerts = Alerts::new(&open(&orca).snapshot());

    orca.heartbeat(worker);
    orca.succeed(orca.worker(run, "Progress"));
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
    let (orca, run) = new_run(Era::Runs);
    orca.gated(run, "Known", "Go?");
    orca.pass_hours(200);
    let mut alerts = Alerts::new(&open(&orca).snapshot());

    orca.pass_minutes(1);
    orca.gated(run, "New", "Go?");
    assert_eq!(fresh(&mut alerts, &orca), ["gate-pending: New"]);
}

fn changes(alerts: &mut Alerts, orca: &Fixture) -> Vec<&'static str> {
    let word = |alert: &Alert<'_>| match alert {
        Alert::Raised(_) => "raised",
        Alert::Escalated(_) => "escalated",
        Alert::Returned(_) => "returned",
        _ => "resolved",
    };
    let snapshot = open(orca).snapshot();
    alerts.changes(&snapshot).iter().map(word).collect()
}

#[test]
fn each_prompt_on_one_attempt_alerts() {
    let orca = Fixture::new(Era::Newest);
    let worker = orca.worker(orca.run("Ship it"), "Build");
    let mut alerts = Alerts::new(&open(&orca).snapshot());
    for sees_the_answer in [true, false, true] {
        let prompt = orca.ask_permission(worker, "make");
        assert_eq!(changes(&mut alerts, &orca), ["raised"]);
        orca.settle_permission(worker, prompt, "answered");
        if sees_the_answer {
            assert_eq!(changes(&mut alerts, &orca), ["resolved"]);
        }
    }
}

#[test]
fn a_finding_alerts_when_it_gets_worse_or_comes_back_but_not_when_it_flaps() {
    let (orca, run) = new_run(Era::Runs);
    let first = orca.worker(run, "Build");
    let mut alerts = Alerts::new(&open(&orca).snapshot());
    orca.gate(orca.task_after(run, "Deploy", &[first.task]), "Go?", &[]);
    assert_eq!(changes(&mut alerts, &orca), ["raised"]);
    orca.succeed(first);
    assert_eq!(changes(&mut alerts, &orca), ["escalated"]);
    for (seconds, expected) in [(2, "returned"), (60, "raised")] {
        orca.sql("UPDATE decision_gates SET status = 'resolved'");
        assert_eq!(changes(&mut alerts, &orca), ["resolved"]);
        orca.pass_seconds(seconds);
        orca.sql("UPDATE decision_gates SET status = 'pending'");
        assert_eq!(changes(&mut alerts, &orca), [expected]);
    }
}

#[test]
fn a_new_question_is_listed_uncounted_with_its_project_and_task() {
    let orca = Fixture::new(Era::Runs);
    orca.ask(orca.worker(orca.run("Ship it"), "Build"), "Which?", &[]);
    let snapshot = open(&orca).snapshot();
    let overview = Overview::new(&snapshot);
    assert_eq!((overview.totals.needs_person, overview.needs.len()), (0, 0));
    assert_eq!(
        orca_model::present::place_of(overview.just_asked[0]),
        ["harbor", "Build", "Ship it"]
    );
}
