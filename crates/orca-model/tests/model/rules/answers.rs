use orca_fixtures::{Era, Mail, Presence};

use super::{QUESTION, assert_says, check, wait, worker};
use crate::support::{kinds, notices};

#[test]
fn a_question_blocks_in_every_era_until_it_is_answered() {
    for era in Era::ALL {
        check(era, QUESTION, |orca, run| {
            orca.ask(worker(orca, run), "Which?", &[]);
            wait(orca, run, 30);
        });
        check(era, &[], |orca, run| {
            let question = orca.ask(worker(orca, run), "Which?", &[]);
            wait(orca, run, 30);
            orca.reply(question, "That one");
            wait(orca, run, 5);
        });
    }
}

#[test]
fn a_question_that_was_only_just_asked_is_listed_without_an_alert() {
    let quiet = ["(blocked question-unanswered)"];
    check(Era::Runs, &quiet, |orca, run| {
        orca.ask(worker(orca, run), "Which?", &[]);
        wait(orca, run, 1);
    });
}

#[test]
fn sending_mail_does_not_answer_a_question() {
    let found = check(Era::Runs, QUESTION, |orca, run| {
        let question = orca.ask(worker(orca, run), "Which?", &[]);
        orca.guide(question.worker, "That one", "");
        wait(orca, run, 3);
    });
    assert_says(&found[0], "only a reply answers");
}

#[test]
fn a_question_of_an_ended_attempt_or_a_closed_one_blocks_nobody() {
    check(Era::Runs, &[], |orca, run| {
        let question = orca.ask(worker(orca, run), "Which?", &[]);
        orca.update_task(question.worker.task, "completed", None);
        wait(orca, run, 3);
    });
    check(Era::Runs, &[], |orca, run| {
        orca.ask(worker(orca, run), "Which?", &[]);
        orca.sql("UPDATE question_threads SET status = 'closed'");
        wait(orca, run, 3);
    });
}

#[test]
fn in_a_newer_orca_a_finished_worker_can_still_ask() {
    check(Era::Newest, QUESTION, |orca, run| {
        let worker = worker(orca, run);
        orca.succeed(worker);
        orca.ask(worker, "Anything else?", &[]);
        wait(orca, run, 3);
    });
}

#[test]
fn each_question_of_one_worker_is_a_finding() {
    check(Era::Newest, &QUESTION.repeat(2), |orca, run| {
        let worker = worker(orca, run);
        orca.ask(worker, "Which?", &[]);
        orca.ask(worker, "And when?", &[]);
        wait(orca, run, 3);
    });
}

#[test]
fn a_gate_blocks_in_every_era_until_it_is_resolved() {
    for era in Era::ALL {
        check(era, &["blocked gate-pending"], |orca, run| {
            orca.gate(orca.task(run, "Deploy"), "Now?", &["yes", "no"]);
        });
        check(era, &[], |orca, run| {
            orca.resolve(orca.gated(run, "Deploy", "Now?"), "yes")
        });
    }
}

#[test]
fn a_gate_on_an_ended_task_is_no_finding_and_an_early_one_is_suspect() {
    check(Era::Runs, &[], |orca, run| {
        orca.update_task(orca.gated(run, "Deploy", "Now?").task, "completed", None);
    });
    let found = check(Era::Runs, &["suspect gate-pending"], |orca, run| {
        let deploy = orca.task_after(run, "Deploy", &[worker(orca, run).task]);
        orca.gate(deploy, "Now?", &[]);
    });
    assert_says(&found[0], "ready regardless");
}

#[test]
fn an_escalation_blocks_after_two_minutes_in_every_era() {
    for (minutes, expected) in [(1, &[][..]), (3, &["blocked escalation-open"])] {
        for era in Era::ALL {
            check(era, expected, |orca, run| {
                orca.escalate(worker(orca, run), "Blocked: no key", "");
                wait(orca, run, minutes);
            });
        }
    }
}

#[test]
fn an_escalation_is_over_once_anything_is_written_back() {
    check(Era::Runs, &[], |orca, run| {
        orca.reply_to(
            orca.escalate(worker(orca, run), "Blocked: no key", ""),
            "Here it is",
        );
        wait(orca, run, 3);
    });
    check(Era::Runs, &[], |orca, run| {
        let worker = worker(orca, run);
        orca.escalate(worker, "Blocked: no key", "");
        orca.send(
            Mail::new(&run.coordinator.handle, &worker.terminal.handle, "The key").in_run(run),
        );
        wait(orca, run, 3);
    });
}

#[test]
fn orcas_own_notice_of_a_crash_is_no_open_escalation() {
    check(Era::Runs, &[], |orca, run| {
        orca.crash(worker(orca, run));
        wait(orca, run, 3);
    });
}

#[test]
fn an_escalation_is_suspect_once_heartbeats_resume() {
    check(Era::Runs, &["suspect escalation-open"], |orca, run| {
        let worker = worker(orca, run);
        orca.escalate(worker, "Blocked: no key", "");
        wait(orca, run, 3);
        orca.heartbeat(worker);
    });
}

#[test]
fn a_permission_prompt_blocks_and_is_not_also_an_escalation() {
    let found = check(Era::Newest, &["blocked permission-prompt"], |orca, run| {
        orca.ask_permission(worker(orca, run), "rm -r build");
        wait(orca, run, 3);
    });
    assert_says(&found[0], "rm -r build");
    check(Era::Newest, &["blocked permission-prompt"], |orca, run| {
        orca.presence(worker(orca, run), Presence::Prompt)
    });
}

#[test]
fn a_prompt_that_was_settled_or_outlived_its_attempt_raises_nothing() {
    for state in ["answered", "expired"] {
        check(Era::Newest, &[], |orca, run| {
            let worker = worker(orca, run);
            orca.settle_permission(worker, orca.ask_permission(worker, "rm -r build"), state);
            wait(orca, run, 3);
        });
    }
    check(Era::Newest, &[], |orca, run| {
        let worker = worker(orca, run);
        orca.ask_permission(worker, "rm -r build");
        orca.succeed(worker);
    });
}

#[test]
fn the_host_of_a_remote_worker_sees_its_question_and_its_backlog() {
    let orca = orca_fixtures::Fixture::new(Era::Runs);
    let (asker, cut_off) = (orca.host_worker(), orca.host_worker());
    orca.ask_home(asker, "musl or glibc?");
    orca.ack_relay(asker);
    orca.relay(cut_off, "to_home", "worker_done", "Done");
    orca.pass_minutes(6);
    let source = crate::support::open(&orca);
    let snapshot = source.snapshot();
    let found = snapshot.findings();
    assert_says(found[0], "musl or glibc?");
    assert_eq!(kinds(found), ["question-unanswered", "relay-backlog"]);
    assert!(!notices(&source, orca_model::NoticeKind::WorkerHost).is_empty());
    assert!(
        snapshot
            .notices
            .iter()
            .any(|notice| notice.kind == orca_model::NoticeKind::WorkerHost)
    );
}
