use orca_fixtures::testing::assert_lacks;
use orca_fixtures::{Era, Fixture, NewTask, Start};

use super::{assert_says, check, command_lines, wait, worker};

#[test]
fn a_crash_is_dropped_after_five_minutes_in_every_era() {
    for (minutes, expected) in [(4, &[][..]), (6, &["suspect attempt-dropped"])] {
        for era in Era::ALL {
            let found = check(era, expected, |orca, run| {
                orca.crash(worker(orca, run));
                wait(orca, run, minutes);
            });
            assert_lacks(&command_lines(&found), "--retry-of");
        }
    }
}

#[test]
fn a_dropped_attempt_blocks_if_tasks_wait_on_it_and_takes_in_the_dead_dependency() {
    let found = check(Era::Runs, &["blocked attempt-dropped"], |orca, run| {
        let task = orca.task(run, "Do the work");
        orca.task_after(run, "Announce it", &[task]);
        let worker = orca.begin_start(task, Start::agent("codex").model("gpt-5.5"));
        orca.fail_start(worker, "agent_readiness", "timed out");
        wait(orca, run, 6);
    });
    assert_says(&found[0], "--agent codex --model gpt-5.5 --retry-of ctx_");
    assert_says(&found[0], "can never start");
}

#[test]
fn a_plain_dispatch_is_made_ready_before_it_is_retried() {
    let found = check(Era::Runs, &["blocked attempt-dropped"], |orca, run| {
        let task = orca.task(run, "Do the work");
        orca.stop(orca.dispatch(task));
        orca.task_after(run, "Announce it", &[task]);
        wait(orca, run, 6);
    });
    assert_eq!(super::fixes(&found[0]), ["task-update", "worker-start"]);
}

#[test]
fn a_reported_failure_or_a_retry_is_not_dropped_and_a_deliberate_stop_raises_no_alert() {
    check(Era::Runs, &[], |orca, run| {
        orca.fail(worker(orca, run));
        wait(orca, run, 6);
    });
    check(Era::Runs, &[], |orca, run| {
        let first = worker(orca, run);
        orca.crash(first);
        wait(orca, run, 6);
        orca.start(first.task);
    });
    for end in [Fixture::stop, Fixture::abandon, Fixture::close_terminal] {
        check(Era::Runs, &["(suspect attempt-dropped)"], |orca, run| {
            end(orca, worker(orca, run));
            wait(orca, run, 6);
        });
    }
}

#[test]
fn one_finding_lists_everything_that_a_failed_task_strands() {
    let found = check(Era::Runs, &["blocked dependency-dead"], |orca, run| {
        let worker = worker(orca, run);
        let direct =
            ["Package it", "Document it"].map(|title| orca.task_after(run, title, &[worker.task]));
        orca.task_after(run, "Announce it", &direct);
        orca.fail(worker);
    });
    assert_eq!(found[0].waiting.len(), 3);
    assert_says(&found[0], "Why it failed: ");
}

#[test]
fn a_missing_dependency_and_a_cycle_are_dead_too() {
    let found = check(Era::Old, &["blocked dependency-dead"], |orca, run| {
        orca.task(run, NewTask::titled("Orphan").after_id("task_gone"));
    });
    assert_says(&found[0], "task_gone does not exist");
    let found = check(Era::Old, &["blocked dependency-dead"], |orca, run| {
        let first = orca.task(run, NewTask::titled("Egg").after_id("later"));
        orca.set_deps(first, &[orca.task_after(run, "Hen", &[first])]);
    });
    assert_eq!(found[0].waiting.len(), 2);
}

#[test]
fn a_dependency_that_is_being_retried_or_is_in_another_run_is_not_dead() {
    check(Era::Runs, &[], |orca, run| {
        let worker = worker(orca, run);
        orca.task_after(run, "Announce it", &[worker.task]);
        orca.fail(worker);
        orca.start(worker.task);
    });
    check(Era::Old, &[], |orca, run| {
        let elsewhere = worker(orca, orca.run("Elsewhere"));
        orca.task_after(run, "Announce it", &[elsewhere.task]);
    });
}

#[test]
fn what_a_new_plan_left_behind_is_only_suspect() {
    check(Era::Runs, &["suspect dependency-dead"], |orca, run| {
        let first = worker(orca, run);
        orca.task_after(run, "Announce it", &[first.task]);
        orca.fail(first);
        wait(orca, run, 1);
        worker(orca, run);
    });
}

#[test]
fn each_contradiction_of_status_is_suspect_and_has_its_own_fix() {
    let mismatch = ["suspect state-mismatch"];
    let found = check(Era::Old, &mismatch, |orca, run| {
        let done = worker(orca, run);
        orca.succeed(done);
        orca.task_after(run, "Made too late", &[done.task]);
    });
    assert_says(&found[0], "--status ready");
    let found = check(Era::Runs, &mismatch, |orca, run| {
        orca.force_status(orca.task(run, "Lost"), "dispatched")
    });
    assert_says(&found[0], "no worker has it");
    for status in ["pending", "ready", "completed", "failed"] {
        let found = check(Era::Runs, &mismatch, |orca, run| {
            orca.force_status(worker(orca, run).task, status)
        });
        assert_says(&found[0], "worker-abandon");
    }
    let found = check(Era::Runs, &mismatch, |orca, run| {
        let done = worker(orca, run);
        orca.succeed(done);
        orca.force_status(done.task, "ready");
    });
    assert_says(&found[0], "--status completed");
}

#[test]
fn a_blocked_task_with_a_worker_and_one_on_a_paired_server_are_no_mismatch() {
    check(Era::Runs, &[], |orca, run| {
        orca.force_status(worker(orca, run).task, "blocked")
    });
    check(Era::Newest, &[], |orca, run| {
        let paired = Start::default().host(orca_fixtures::Host::Paired("build-box"));
        orca.worker_with(run, "Build", paired);
        orca.pass_minutes(30);
    });
}

#[test]
fn dependencies_that_cannot_be_read_are_not_taken_for_none() {
    check(Era::Runs, &[], |orca, run| {
        orca.task_after(run, "Announce it", &[worker(orca, run).task]);
        orca.sql("UPDATE tasks SET deps = '[broken'");
    });
}
