//! The commands that keep watching while Orca writes.

use orca_fixtures::testing::assert_has;
use orca_fixtures::{Era, Fixture, Run, Worker};
use serde_json::Value;

use crate::support::{Running, User, each};

fn one_worker() -> (Fixture, Run, Worker) {
    let orca = Fixture::new(Era::Runs);
    let run = orca.run("Ship it");
    let worker = orca.worker(run, "Build");
    (orca, run, worker)
}

/// Starts a command, and returns once it has read the database.
fn watching(user: &User, line: &str) -> Running {
    let running = user.start(&format!("{line} --verbose"));
    running.stderr.until("Reading");
    running
}

#[test]
fn follow_prints_each_turn_once_as_a_line_of_json() {
    let (orca, run, worker) = one_worker();
    let other = orca.worker(run, "Document");
    let user = User::of(&orca);
    let log = user.start("log --follow --json --agent A1");
    let next = || {
        let turn = log.stdout.next_json();
        assert!(turn["format"] == 1 && turn["run_id"] == *run.id, "{turn}");
        orca.pass_seconds(5);
        turn
    };
    assert_eq!(next()["kind"], "dispatch");
    orca.heartbeat_in(worker, "reading");
    assert_eq!(next()["heartbeats"]["phase"], "reading");
    orca.heartbeat_in(worker, "reading");
    orca.status(other, "Not this agent", "");
    let question = orca.ask(worker, "Which region?", &[]);
    assert_eq!(next()["text"], "Which region?");
    orca.reply(question, "The nearest");
    assert_eq!(next()["text"], "The nearest");
    orca.heartbeat_in(worker, "writing");
    assert_eq!(next()["heartbeats"]["phase"], "writing");
}

#[test]
fn follow_ends_when_orca_deletes_the_run() {
    let (orca, run, worker) = one_worker();
    let user = User::of(&orca);
    let mut log = user.start("log --follow");
    log.stdout.until("dispatch");
    orca.status(worker, "Halfway", "The tests pass.");
    log.stdout.until("The tests pass.");
    orca.batch(|| orca.prune(run));
    assert_eq!(log.exit_code(), Some(1));
    log.stderr.until("no longer in the database");
}

#[test]
fn wait_returns_when_a_person_is_needed_and_not_for_progress() {
    let (orca, run, worker) = one_worker();
    let deploy = orca.task(run, "Deploy");
    let user = User::of(&orca);
    let mut wait = watching(&user, "wait");
    orca.succeed(worker);
    orca.gate(deploy, "On a Friday?", &[]);
    assert_eq!(wait.exit_code(), Some(0));
    wait.stdout.until("On a Friday?");

    let again = user.json("wait");
    assert_eq!(again["outcome"], "attention");
    assert_eq!(each(&again["findings"], "kind"), ["gate-pending"]);
}

#[test]
fn wait_can_pass_over_what_is_known() {
    let (orca, run, _) = one_worker();
    orca.gated(run, "Deploy", "On a Friday?");
    let user = User::of(&orca);
    let mut wait = watching(&user, "wait --new");
    orca.gated(run, "Announce", "On the blog?");
    assert_eq!(wait.exit_code(), Some(0));
    assert_has(&wait.stdout.until("blocked"), "On the blog?");
}

#[test]
fn wait_for_a_run_ignores_findings_and_other_runs() {
    let (orca, run, worker) = one_worker();
    let deploy = orca.task(run, "Deploy");
    let gate = orca.gate(deploy, "On a Friday?", &[]);
    let user = User::of(&orca);
    let mut wait = watching(&user, "wait --run latest --until finished");
    orca.pass_seconds(5);
    orca.succeed(orca.worker(orca.run("Something else"), "Quick"));
    orca.succeed(worker);
    orca.resolve(gate, "Yes");
    orca.fail(orca.start(deploy));
    assert_eq!(wait.exit_code(), Some(0));
    assert_eq!(
        wait.stdout.until(""),
        "Finished with failures: Ship it · 1 done, 1 failed"
    );
}

#[test]
fn wait_times_out_with_124() {
    let (orca, run, _) = one_worker();
    orca.gated(orca.run("Something else"), "Deploy", "On a Friday?");
    let outcome = User::of(&orca).run(&format!("wait --run {} --timeout 50ms --json", run.id));
    assert_eq!(outcome.code, 124);
    assert_eq!(outcome.json()["outcome"], "timed_out");
}

#[test]
fn nothing_waits_on_an_archive() {
    let (orca, ..) = one_worker();
    let user = User::of(&orca);
    user.run("export latest --out run.json").succeeded();
    user.run("log --follow --archive run.json").succeeded();
    assert_eq!(user.run("wait --archive run.json").code, 1);
}

#[test]
#[cfg(unix)]
fn the_hook_hears_of_each_new_finding_once_and_its_failure_stops_nothing() {
    let (orca, run, worker) = one_worker();
    orca.gated(run, "Old", "There at the start?");
    let user = User::of(&orca);
    user.install("hook", "cat >> heard; exit 9");
    let server = user.start("--port 0 --notify-command hook");
    server.url();

    for title in ["First", "Second"] {
        orca.heartbeat(worker);
        orca.batch(|| orca.gated(run, title, "New?"));
        server
            .stderr
            .until("--notify-command hook failed (exit status: 9)");
    }
    let heard = user.read("heard");
    let heard: Value = heard
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap())
        .collect();
    assert_eq!(each(&heard, "task_title"), ["First", "Second"]);
    assert_eq!(each(&heard, "kind"), ["gate-pending"; 2]);
}

#[test]
fn a_run_that_finished_with_failures_says_so() {
    let (orca, _, worker) = one_worker();
    orca.fail(worker);
    let user = User::of(&orca);
    let waited = "wait --run latest --until finished";
    let printed = user.run(waited).stdout;
    assert!(printed.starts_with("Finished with failures: Ship it"));
    assert_eq!(user.json(waited)["run"]["outcome"], "failed");
    assert_has(&user.run("runs").stdout, "finished with failures");
}
