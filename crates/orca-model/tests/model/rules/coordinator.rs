use orca_fixtures::{Era, Fixture, NewTask, Run};

use super::{UNREAD, assert_says, check, wait, worker};
use crate::support;
use crate::support::new_run;

/// A report that nobody has read, with work left behind it.
fn unread_report(orca: &Fixture, run: Run) {
    let worker = worker(orca, run);
    orca.task_after(run, "Announce it", &[worker.task]);
    orca.succeed(worker);
}

#[test]
fn an_unread_report_blocks_after_five_minutes_in_every_era() {
    for (minutes, expected) in [(4, &[][..]), (6, &["blocked coordinator-mail-unread"])] {
        for era in Era::ALL {
            check(era, expected, |orca, run| {
                unread_report(orca, run);
                orca.pass_minutes(minutes);
            });
        }
    }
}

#[test]
fn unread_heartbeats_and_progress_notes_do_not_matter() {
    check(Era::Runs, &[], |orca, run| {
        let worker = worker(orca, run);
        orca.heartbeat(worker);
        orca.status(worker, "Halfway", "");
        orca.pass_minutes(6);
    });
}

#[test]
fn unread_mail_is_only_suspect_while_workers_are_active_or_work_has_been_created_since() {
    check(Era::Runs, UNREAD, |orca, run| {
        worker(orca, run);
        unread_report(orca, run);
        orca.pass_minutes(6);
    });
    check(Era::Runs, UNREAD, |orca, run| {
        unread_report(orca, run);
        orca.pass_minutes(6);
        orca.task(run, "Something new");
    });
}

#[test]
fn mail_to_an_earlier_coordinators_terminal_counts_too() {
    let expected = ["blocked coordinator-mail-unread"];
    check(Era::Runs, &expected, |orca, run| {
        unread_report(orca, run);
        orca.bind(run, orca.terminal());
        let readdress = "UPDATE messages SET to_handle = ?";
        orca.sql_with(readdress, &[&run.coordinator.handle]);
        orca.pass_minutes(6);
    });
}

#[test]
fn an_unacknowledged_batch_blocks_only_the_mail_behind_it() {
    let found = check(Era::Runs, &["blocked delivery-unacked"], |orca, run| {
        unread_report(orca, run);
        orca.check(run);
        unread_report(orca, run);
        orca.pass_minutes(11);
    });
    assert_says(&found[0], "--ack delivery_");
    assert_says(&found[0], "Also: 2 tasks are ready");
    check(Era::Runs, &["suspect delivery-unacked"], |orca, run| {
        unread_report(orca, run);
        orca.check(run);
        orca.pass_minutes(11);
    });
}

#[test]
fn a_batch_that_is_young_acknowledged_fenced_or_the_last_of_a_finished_run_is_fine() {
    let endings: [fn(&Fixture, Run); 3] = [
        |_, _| {},
        |orca, run| orca.ack(run),
        |orca, _| orca.sql("UPDATE deliveries SET status = 'fenced'; UPDATE messages SET read = 1"),
    ];
    for (ending, minutes) in endings.into_iter().zip([9, 11, 11]) {
        check(Era::Runs, &[], |orca, run| {
            unread_report(orca, run);
            orca.check(run);
            ending(orca, run);
            orca.pass_minutes(minutes);
            orca.task(run, "Keeps the run from being idle");
        });
    }
    check(Era::Runs, &[], |orca, run| {
        orca.succeed(worker(orca, run));
        orca.check(run);
        orca.pass_minutes(30);
    });
}

#[test]
fn in_a_newer_orca_a_batch_with_nothing_unread_holds_up_nothing() {
    for (era, expected) in [
        (Era::Runs, "blocked delivery-unacked"),
        (Era::Newest, "blocked coordinator-mail-unread"),
    ] {
        check(era, &[expected], |orca, run| {
            unread_report(orca, run);
            orca.check(run);
            orca.sql("UPDATE messages SET read = 1");
            unread_report(orca, run);
            orca.pass_minutes(11);
        });
    }
}

#[test]
fn an_unbound_run_is_blocked_if_anything_is_due_and_otherwise_suspect() {
    let found = check(Era::Runs, &["blocked coordinator-unbound"], |orca, run| {
        orca.task(run, "Do the work");
        orca.run_from(run.coordinator, "Something else");
    });
    assert_says(&found[0], "now runs “Something else”");
    check(Era::Runs, &["suspect coordinator-unbound"], |orca, run| {
        worker(orca, run);
        orca.unbind(run);
    });
}

#[test]
fn a_run_that_is_empty_finished_rebound_or_led_by_a_chat_is_not_unbound() {
    check(Era::Runs, &[], |orca, run| orca.unbind(run));
    check(Era::Runs, &[], |orca, run| {
        orca.succeed(worker(orca, run));
        orca.unbind(run);
    });
    check(Era::Runs, &[], |orca, run| {
        let rebound = orca.bind(run, orca.terminal());
        worker(orca, orca.bind(rebound, orca.terminal()));
    });
    check(Era::Newest, &[], |orca, run| {
        worker(orca, orca.bind(run, orca.chat()));
    });
}

#[test]
fn a_chat_from_an_earlier_binding_no_longer_coordinates() {
    let expected = ["suspect coordinator-unbound"];
    check(Era::Newest, &expected, |orca, run| {
        worker(orca, orca.bind(run, orca.chat()));
        orca.sql("UPDATE runs SET consumer_generation = consumer_generation + 1");
    });
}

#[test]
fn adopted_work_with_an_old_worker_needs_a_legacy_takeover() {
    let (orca, run) = new_run(Era::Old);
    worker(&orca, run);
    orca.migrate(Era::Runs);
    let adopted = orca.adopted_run_id().unwrap();
    assert_says(
        &support::detail(&orca, run).run.findings[0],
        &format!("run-use --id {adopted} --from '<new-terminal>' --takeover-legacy"),
    );
}

#[test]
fn ready_work_with_nothing_running_is_idle_after_ten_minutes_in_every_era() {
    for (minutes, expected) in [(9, &[][..]), (11, &["blocked run-idle"])] {
        for era in Era::ALL {
            check(era, expected, |orca, run| {
                unread_report(orca, run);
                wait(orca, run, minutes);
            });
        }
    }
}

#[test]
fn a_queue_behind_a_worker_and_a_task_that_only_groups_others_are_not_idle() {
    check(Era::Runs, &[], |orca, run| {
        let worker = worker(orca, run);
        orca.task(run, "Queued");
        orca.pass_minutes(11);
        orca.heartbeat(worker);
    });
    check(Era::Runs, &[], |orca, run| {
        let group = orca.task(run, "Group");
        orca.succeed(orca.worker(run, NewTask::titled("Member").parent(group)));
        wait(orca, run, 11);
    });
}

#[test]
fn a_plan_that_was_never_started_is_only_suspect() {
    check(Era::Runs, &["suspect run-idle"], |orca, run| {
        orca.task(run, "Do the work");
        orca.pass_minutes(11);
    });
}
