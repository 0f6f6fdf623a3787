//! A failed start has a stage and a history, and a retry repeats what was asked for.

use orca_fixtures::{Era, Fixture, Start, Task, Worker};
use orca_model::present::{TurnLog, TurnUpdate};
use orca_model::{AgentState, Risk};

use super::{assert_says, check, findings, fixes, wait, worker};
use crate::support;
use crate::support::new_run;

fn fail_start(orca: &Fixture, task: Task, stage: &str) -> Worker {
    let worker = orca.begin_start(task, Start::agent("codex").model("gpt-5.5"));
    orca.fail_start(worker, stage, "timeout");
    worker
}

#[test]
fn a_retry_repeats_everything_that_the_first_start_asked_for() {
    let asked = "UPDATE worker_dispatches SET start_options = json_set(start_options,
        '$.launch.requested.effort', 'high', '$.baseBranch', 'v2', '$.repo', 'shop',
        '$.setup', 'skip', '$.timeoutMs', 90000)";
    let agent = "--agent codex --model gpt-5.5 --effort high --timeout-ms 90000 --retry-of ctx_";
    for (worktree, expected) in [
        (
            "NULL",
            "--worktree new-child --name main --repo shop --base-branch v2 --setup skip",
        ),
        ("'r::/w'", "--worktree id:r::/w"),
    ] {
        let found = check(Era::Runs, &["suspect attempt-dropped"], |orca, run| {
            fail_start(orca, orca.task(run, "Build"), "worktree_create");
            orca.sql(&format!("{asked}, worktree_id = {worktree}"));
            wait(orca, run, 6);
        });
        assert_says(
            &found[0],
            "failed to start while its worktree was being created",
        );
        assert_says(&found[0], &format!("{expected} {agent}"));
    }
}

#[test]
fn a_start_that_outran_its_setup_says_to_wait() {
    let found = findings(Era::Runs, |orca, run| {
        orca.set_setup_state(
            fail_start(orca, orca.task(run, "Build"), "agent_readiness"),
            "running",
        );
        wait(orca, run, 6);
    });
    assert_says(&found[0], "setup script was still running");
    assert_says(&found[0], "Wait for the setup");
}

#[test]
fn a_start_that_keeps_failing_is_one_finding_and_is_not_offered_again() {
    let same_task =
        |orca: &Fixture, task| (0..2).for_each(|_| _ = fail_start(orca, task, "agent_readiness"));
    let crash_loop = |orca: &Fixture, task| (0..3).for_each(|_| orca.crash(orca.start(task)));
    for fail in [same_task, crash_loop] {
        let found = check(Era::Runs, &["suspect attempt-dropped"], |orca, run| {
            fail(orca, orca.task(run, "Build"));
            orca.pass_minutes(30);
        });
        assert_says(&found[0], "on the last of");
        assert_says(&found[0], "Find the cause first");
        assert!(!fixes(&found[0]).contains(&"worker-start".to_owned()));
    }
}

#[test]
fn a_retry_beside_an_agent_that_may_still_run_is_destructive() {
    let found = findings(Era::Runs, |orca, run| {
        orca.abandon(worker(orca, run));
        wait(orca, run, 6);
    });
    assert_eq!(found[0].commands.last().unwrap().risk, Risk::Destructive);
}

#[test]
fn the_answer_to_a_gate_is_shown_where_its_task_is_offered_a_worker() {
    let found = check(Era::Runs, &["suspect run-idle"], |orca, run| {
        orca.resolve(orca.gated(run, "Deploy", "Now?"), "no");
        wait(orca, run, 11);
    });
    assert_says(&found[0], "was answered “no”");
    let start = found[0].commands.last().unwrap();
    assert!(start.chooses && start.warning.as_ref().unwrap().contains("“no”"));
}

#[test]
fn an_unconfirmed_start_gets_a_look_and_enter_until_the_worker_is_heard_from() {
    let (orca, run) = new_run(Era::Runs);
    let worker = worker(&orca, run);
    orca.lose_start(worker);
    orca.sql(
        "UPDATE worker_dispatches SET stage = 'turn_start_unobserved';
        UPDATE dispatch_contexts SET status = 'pending'",
    );
    let doubted = &support::detail(&orca, run).run.findings[0];
    assert_says(doubted, "after the task was typed in");
    assert_eq!(fixes(doubted), ["terminal send", "worker-abandon"]);

    orca.heartbeat(worker);
    let run = &support::detail(&orca, run).run;
    assert_says(&run.findings[0], "A1 has started");
    assert!(!run.findings[0].needs_person && fixes(&run.findings[0]).is_empty());
    assert_eq!(run.agents[0].state, AgentState::Working);
}

#[test]
fn a_start_that_is_held_at_a_screen_says_so_and_is_not_offered_a_stop() {
    let found = check(Era::Newest, &["blocked worker-stopped"], |orca, run| {
        orca.stop_report(worker(orca, run), "start-blocked", "Trust this folder?");
        orca.sql("UPDATE worker_dispatches SET state = 'starting', stage = 'awaiting_agent'");
        wait(orca, run, 30);
    });
    assert_says(&found[0], "trust, sign-in or update screen");
    assert_eq!(fixes(&found[0]), ["terminal switch"]);
}

#[test]
fn a_start_under_way_is_not_said_to_have_reached_nobody() {
    let (orca, run) = new_run(Era::Runs);
    let worker = orca.begin_start(orca.task(run, "Build"), Start::default());
    let dispatch = || support::detail(&orca, run).turns[0].clone();
    let mut log = TurnLog::default();
    assert_eq!(dispatch().notes, [""; 0]);
    assert_eq!(log.update(&dispatch()), Some(TurnUpdate::New));
    orca.finish_start(worker);
    assert_eq!(log.update(&dispatch()), Some(TurnUpdate::Readdressed));
    assert_eq!(log.update(&dispatch()), None);
}
