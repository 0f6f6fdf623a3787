//! Rejected mail is evidence, whatever the statuses say.

use orca_fixtures::testing::assert_lacks;
use orca_fixtures::{Era, Fixture, Mail, Report, Run, Start, Worker};
use orca_model::AgentState;

use super::{assert_says, check, fixes, wait, worker};
use crate::support;
use crate::support::new_run;

const CODE: &str = "dispatch_capability_invalid";

/// A rejected heartbeat does not move the attempt's time.
fn rejected_heartbeat(orca: &Fixture, worker: Worker) {
    orca.reject(
        orca.send(Mail::from_worker(worker, "heartbeat", "alive")),
        CODE,
    );
}

fn rejected_failure(orca: &Fixture, run: Run) -> Worker {
    let worker = worker(orca, run);
    orca.reject(orca.send_report(worker, &Report::failed("It broke.")), CODE);
    worker
}

#[test]
fn a_rejected_success_is_first_sent_again_and_keeps_its_result_if_completed_by_hand() {
    let found = check(Era::Runs, &["blocked report-rejected"], |orca, run| {
        orca.reject(
            orca.send_report(worker(orca, run), &Report::succeeded("Merged.")),
            CODE,
        );
    });
    assert_eq!(
        fixes(&found[0]),
        ["terminal send", "worker-abandon", "task-update"]
    );
    assert_says(&found[0], "--result Merged.");
}

#[test]
fn a_rejected_failure_is_retried_and_never_completed() {
    let found = check(Era::Runs, &["blocked report-rejected"], |orca, run| {
        rejected_failure(orca, run);
    });
    assert_eq!(
        fixes(&found[0]),
        ["terminal send", "worker-abandon", "worker-start"]
    );
    assert_says(&found[0], "--retry-of");

    let found = check(Era::Runs, &["blocked report-rejected"], |orca, run| {
        orca.update_task(rejected_failure(orca, run).task, "completed", None);
    });
    assert_says(&found[0], "is marked as completed, but A1 reported failure");
    assert_says(&found[0], "It broke.");
}

#[test]
fn a_worker_whose_heartbeats_are_rejected_is_alive_and_not_plainly_working() {
    let (orca, run) = new_run(Era::Runs);
    let muted = worker(&orca, run);
    rejected_heartbeat(&orca, muted);
    let shown = &support::detail(&orca, run).run;
    assert_says(
        &shown.findings[0],
        "A1 is alive on “Do the work”, but cannot report",
    );
    assert_eq!(shown.agents[0].state, AgentState::Unknown);

    orca.heartbeat(muted);
    assert_eq!(support::detail(&orca, run).run.findings, []);
}

#[test]
fn a_muted_worker_that_was_told_to_stop_is_not_retried() {
    let found = check(Era::Runs, &["blocked report-rejected"], |orca, run| {
        let worker = worker(orca, run);
        orca.lose_stop(worker);
        orca.pass_minutes(20);
        rejected_heartbeat(orca, worker);
    });
    assert_says(&found[0], "Do not retry");
    assert_says(&found[0], "did not stop");
    assert_eq!(fixes(&found[0]), [""; 0]);
}

#[test]
fn mail_after_a_task_was_finished_counts_but_not_a_repeat_or_one_that_was_dealt_with() {
    let closed_early = |orca: &Fixture, run| {
        let worker = worker(orca, run);
        orca.update_task(worker.task, "completed", None);
        orca.pass_minutes(5);
        worker
    };
    check(Era::Runs, &["suspect failed-but-alive"], |orca, run| {
        rejected_heartbeat(orca, closed_early(orca, run));
    });
    check(Era::Runs, &["suspect report-rejected"], |orca, run| {
        orca.rejected_report(closed_early(orca, run), CODE);
    });
    check(Era::Runs, &[], |orca, run| {
        let worker = worker(orca, run);
        orca.succeed(worker);
        wait(orca, run, 3);
        orca.rejected_report(worker, "inactive_dispatch");
    });
    check(Era::Runs, &[], |orca, run| {
        let worker = worker(orca, run);
        orca.rejected_report(worker, CODE);
        wait(orca, run, 3);
        orca.update_task(worker.task, "completed", None);
    });
}

#[test]
fn a_report_from_a_worker_that_was_replaced_warns_of_two_agents() {
    let found = check(Era::Runs, &["blocked report-rejected"], |orca, run| {
        let first = worker(orca, run);
        orca.abandon(first);
        orca.start_with(first.task, Start::default().retry_of(first));
        orca.pass_minutes(2);
        orca.rejected_report(first, CODE);
    });
    assert_says(&found[0], "two agents");
    assert_eq!(fixes(&found[0]), [""; 0]);
}

#[test]
fn a_gate_that_cut_finished_work_short_follows_the_report_and_says_so() {
    let expected = ["blocked report-rejected", "suspect gate-pending"];
    let found = check(Era::Runs, &expected, |orca, run| {
        let worker = worker(orca, run);
        orca.gate(worker.task, "Go on?", &[]);
        orca.pass_minutes(10);
        orca.rejected_report(worker, CODE);
    });
    assert_says(&found[1], "this gate ended the attempt");
    assert_says(&found[1], "reopen finished work");
}

#[test]
fn a_report_that_outlived_its_task_is_still_told() {
    let found = check(Era::Runs, &["suspect report-rejected"], |orca, run| {
        let worker = worker(orca, run);
        orca.reset_tasks();
        orca.rejected_report(worker, "unknown_task");
    });
    assert_says(&found[0], "knows of no attempt");
}

#[test]
fn a_report_that_orca_did_not_act_on_is_not_silence() {
    for (era, report, status) in [
        (Era::Old, Report::succeeded("Done"), "--status completed"),
        (Era::Runs, Report::failed("No luck"), "--status failed"),
    ] {
        let found = check(era, &["blocked state-mismatch"], |orca, run| {
            orca.send_report(worker(orca, run), &report);
            wait(orca, run, 30);
        });
        assert_says(
            &found[0],
            "has reported on “Do the work”, but the task is still open",
        );
        assert_says(&found[0], status);
        assert_lacks(&found[0].details.join("\n"), "Also");
    }
}
