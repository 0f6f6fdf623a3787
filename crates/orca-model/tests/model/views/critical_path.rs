use insta::assert_snapshot;
use orca_fixtures::{Era, Fixture, Task, scenarios};
use orca_model::RunDetail;
use orca_model::present::CriticalPath;

use super::{latest, open};
use crate::support::{every_detail, new_run};

fn describe(orca: &Fixture) -> String {
    let path = CriticalPath::new(&latest(orca), orca.now()).unwrap();
    let mut text = format!("{}\n", path.span.label());
    for step in &path.steps {
        for segment in &step.segments {
            let (span, phase) = (&segment.span, segment.phase.label());
            let minutes = span.seconds / 60;
            text += &format!("{} {minutes}m {phase}: {}\n", step.title, span.caption());
        }
    }
    text
}

fn complete(orca: &Fixture, task: Task, minutes: i64) {
    let worker = orca.start(task);
    orca.pass_minutes(minutes);
    orca.succeed(worker);
}

/// The steps adjoin and follow dependencies, and every second is in exactly one phase.
pub(super) fn assert_adds_up(path: &CriticalPath, detail: &RunDetail) {
    let label = &detail.run.summary.label;
    assert_eq!(
        path.seconds.iter().map(|(_, seconds)| seconds).sum::<i64>(),
        path.span.seconds,
        "{label}"
    );
    for pair in path.steps.windows(2) {
        assert_eq!(pair[0].span.to, pair[1].span.from, "{label}");
        let deps = &detail.run.task(&pair[1].task_id).unwrap().deps;
        assert!(deps.contains(&pair[0].task_id), "{label}");
    }
}

#[test]
fn it_takes_the_slower_branch_and_splits_each_step() {
    let (orca, run) = new_run(Era::Runs);
    let (slow, quick) = (orca.task(run, "Slow"), orca.task(run, "Quick"));
    let join = orca.task_after(run, "Join", &[slow, quick]);
    orca.pass_minutes(1);
    let worker = orca.start(slow);
    complete(&orca, quick, 2);
    let question = orca.ask(worker, "Which target?", &[]);
    orca.pass_minutes(3);
    orca.reply(question, "Both");
    orca.pass_minutes(4);
    orca.succeed(worker);
    let crashed = orca.start(join);
    orca.pass_minutes(5);
    orca.crash(crashed);
    orca.pass_minutes(6);
    complete(&orca, join, 7);
    orca.pass_hours(1);
    assert_snapshot!(describe(&orca), @r"
    28m 00s
    Slow 1m waiting to be dispatched: tasks.created_at → dispatch_contexts.dispatched_at
    Slow 2m working: dispatch_contexts.dispatched_at → messages.created_at (the question)
    Slow 3m waiting for an answer: messages.created_at (the question) → messages.created_at (the answer)
    Slow 4m working: messages.created_at (the answer) → tasks.completed_at
    Join 5m working: dispatch_contexts.dispatched_at → dispatch_contexts.completed_at
    Join 6m waiting to be dispatched: dispatch_contexts.completed_at → dispatch_contexts.dispatched_at
    Join 7m working: dispatch_contexts.dispatched_at → tasks.completed_at
    ");
}

#[test]
fn an_open_gate_counts_up_to_now() {
    let (orca, run) = new_run(Era::Runs);
    let build = orca.task(run, "Build");
    let deploy = orca.task_after(run, "Deploy", &[build]);
    complete(&orca, build, 2);
    orca.gate(deploy, "Today?", &[]);
    orca.pass_minutes(9);
    assert_snapshot!(describe(&orca), @r"
    11m 00s so far
    Build 2m working: dispatch_contexts.dispatched_at → tasks.completed_at
    Deploy 9m waiting for an answer: decision_gates.created_at → now
    ");
}

#[test]
fn a_ready_task_that_nobody_starts_counts_up_to_now() {
    let (orca, run) = new_run(Era::Runs);
    let build = orca.task(run, "Build");
    orca.task_after(run, "Deploy", &[build]);
    complete(&orca, build, 2);
    orca.pass_minutes(40);
    assert_snapshot!(describe(&orca), @r"
    42m 00s so far
    Build 2m working: dispatch_contexts.dispatched_at → tasks.completed_at
    Deploy 40m waiting to be dispatched: tasks.completed_at → now
    ");
}

#[test]
fn time_that_the_records_do_not_explain_is_called_that() {
    let orca = Fixture::new(Era::Old);
    let build = orca.task(orca.run("Ship it"), "Build");
    let crashed = orca.dispatch(build);
    orca.pass_minutes(4);
    orca.crash(crashed);
    orca.pass_minutes(4);
    complete(&orca, build, 3);
    assert_snapshot!(describe(&orca), @r"
    11m 00s
    Build 8m not recorded: dispatch_contexts.dispatched_at → dispatch_contexts.dispatched_at
    Build 3m working: dispatch_contexts.dispatched_at → tasks.completed_at
    ");
}

#[test]
fn a_task_cannot_wait_before_it_exists() {
    let (orca, run) = new_run(Era::Runs);
    let build = orca.task(run, "Build");
    complete(&orca, build, 2);
    orca.pass_hours(3);
    let follow_up = orca.task_after(run, "Fix", &[build]);
    orca.pass_minutes(1);
    complete(&orca, follow_up, 4);
    assert_snapshot!(describe(&orca), @r"
    3h 07m
    Build 2m working: dispatch_contexts.dispatched_at → tasks.completed_at
    Fix 180m before the task existed: tasks.completed_at → tasks.created_at
    Fix 1m waiting to be dispatched: tasks.created_at → dispatch_contexts.dispatched_at
    Fix 4m working: dispatch_contexts.dispatched_at → tasks.completed_at
    ");
}

#[test]
fn a_gate_whose_answer_has_no_time_is_not_a_wait_for_dispatch() {
    let orca = Fixture::new(Era::Runs);
    let deploy = orca.task(orca.run("Ship it"), "Deploy");
    orca.pass_minutes(1);
    let gate = orca.gate(deploy, "Today?", &[]);
    orca.pass_minutes(9);
    orca.resolve(gate, "Yes");
    complete(&orca, deploy, 2);
    orca.sql("UPDATE decision_gates SET resolved_at = NULL");
    assert_snapshot!(describe(&orca), @r"
    12m 00s
    Deploy 1m waiting to be dispatched: tasks.created_at → decision_gates.created_at
    Deploy 9m not recorded: decision_gates.created_at → dispatch_contexts.dispatched_at
    Deploy 2m working: dispatch_contexts.dispatched_at → tasks.completed_at
    ");
}

#[test]
fn a_wait_for_another_run_is_not_a_wait_for_dispatch() {
    let orca = Fixture::new(Era::Runs);
    let library = orca.task(orca.run("Release the library"), "Publish");
    let upgrade = orca.task_after(orca.run("Upgrade"), "Upgrade", &[library]);
    complete(&orca, library, 30);
    complete(&orca, upgrade, 2);
    assert_snapshot!(describe(&orca), @r"
    32m 00s
    Upgrade 30m not recorded: tasks.created_at → dispatch_contexts.dispatched_at
    Upgrade 2m working: dispatch_contexts.dispatched_at → tasks.completed_at
    ");
}

#[test]
fn it_adds_up_in_every_untidy_run() {
    let mut paths = 0;
    for orca in [
        scenarios::old(),
        scenarios::upgraded(),
        scenarios::stuck(),
        scenarios::hostile(),
    ] {
        for detail in every_detail(&open(&orca)) {
            if let Some(path) = CriticalPath::new(&detail, orca.now()) {
                assert_adds_up(&path, &detail);
                paths += 1;
            }
        }
    }
    assert!(paths > 20, "{paths}");
}
