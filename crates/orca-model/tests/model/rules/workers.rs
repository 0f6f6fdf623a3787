use orca_fixtures::testing::assert_lacks;
use orca_fixtures::{Era, Fixture, Host, Mail, Presence, Run, Start, Worker};

use super::{QUESTION, assert_says, check, command_lines, wait, worker};

fn starting(orca: &Fixture, run: Run) -> Worker {
    orca.begin_start(orca.task(run, "Do the work"), Start::default())
}

#[test]
fn a_rejected_report_blocks_even_if_it_names_no_attempt() {
    for era in [Era::OldWithPanes, Era::Runs, Era::Newest] {
        let found = check(era, &["blocked report-rejected"], |orca, run| {
            orca.rejected_report(worker(orca, run), "sender_not_assignee");
        });
        assert_says(&found[0], "sender_not_assignee");
        assert_says(&found[0], "--status completed");
    }
    check(Era::Runs, &["blocked report-rejected"], |orca, run| {
        orca.rejected_report(worker(orca, run), "missing_task_id");
        orca.sql("UPDATE messages SET payload = json_remove(payload, '$.taskId', '$.dispatchId')");
    });
}

#[test]
fn a_rejection_is_over_after_an_accepted_resend_or_a_newer_attempt() {
    check(Era::Runs, &[], |orca, run| {
        let worker = worker(orca, run);
        orca.rejected_report(worker, "dispatch_capability_invalid");
        orca.fail(worker);
    });
    check(Era::Runs, &[], |orca, run| {
        let worker = worker(orca, run);
        orca.rejected_report(worker, "dispatch_capability_invalid");
        orca.abandon(worker);
        orca.start(worker.task);
    });
}

#[test]
fn a_strangers_report_is_only_suspect_while_the_assignee_sends_heartbeats() {
    check(Era::Runs, &["suspect report-rejected"], |orca, run| {
        let worker = worker(orca, run);
        orca.rejected_report(worker, "sender_not_assignee");
        orca.heartbeat(worker);
    });
}

#[test]
fn a_subject_that_looks_rejected_is_not() {
    check(Era::Runs, &[], |orca, run| {
        let subject = "Rejected worker_done: no";
        orca.send(Mail::from_worker(worker(orca, run), "worker_done", subject));
    });
}

#[test]
fn a_written_off_worker_that_still_sends_mail_blocks_for_ten_minutes() {
    let written_off = |orca: &Fixture, run, seconds_later| {
        let worker = starting(orca, run);
        orca.fail_start(worker, "dispatch_input", "agent_prompt_stalled");
        orca.pass_seconds(seconds_later);
        orca.reject(orca.heartbeat(worker), "inactive_dispatch");
        worker
    };
    let found = check(Era::Runs, &["blocked failed-but-alive"], |orca, run| {
        written_off(orca, run, 360);
    });
    assert_says(&found[0], "Do not retry");
    let found = check(Era::Runs, &["blocked failed-but-alive"], |orca, run| {
        orca.start(written_off(orca, run, 360).task);
    });
    assert_says(&found[0], "two agents");
    check(Era::Runs, &["blocked failed-but-alive"], |orca, run| {
        written_off(orca, run, 30);
    });
    check(Era::Runs, &[], |orca, run| {
        let worker = worker(orca, run);
        orca.abandon(worker);
        orca.pass_seconds(30);
        orca.reject(orca.heartbeat(worker), "inactive_dispatch");
    });
    let found = check(Era::Runs, &["suspect attempt-dropped"], |orca, run| {
        written_off(orca, run, 360);
        orca.pass_minutes(11);
    });
    assert_says(&found[0], "may still be running");
}

#[test]
fn silence_is_suspect_after_ten_minutes_and_is_worded_by_what_came_before() {
    for era in [Era::Old, Era::Runs] {
        for (phase, words) in [
            (None, "has not been heard from"),
            (Some("implementing"), "gone quiet"),
            (Some("waiting"), "may be fine"),
        ] {
            for (minutes, expected) in [(9, &[][..]), (11, &["suspect worker-silent"])] {
                let found = check(era, expected, |orca, run| {
                    let worker = worker(orca, run);
                    phase.map(|phase| orca.heartbeat_in(worker, phase));
                    wait(orca, run, minutes);
                });
                found.iter().for_each(|finding| assert_says(finding, words));
            }
        }
    }
}

#[test]
fn any_message_from_a_worker_ends_its_silence() {
    check(Era::Runs, &[], |orca, run| {
        let worker = worker(orca, run);
        orca.pass_minutes(20);
        orca.status(worker, "Halfway", "");
    });
}

#[test]
fn a_worker_whose_own_run_is_moving_is_not_silent() {
    for (minutes, expected) in [(1, &[][..]), (11, &["suspect worker-silent"])] {
        check(Era::Runs, expected, |orca, run| {
            let child = orca.run_from(worker(orca, run).terminal, "Delegated");
            orca.pass_minutes(20);
            worker(orca, child);
            orca.pass_minutes(minutes);
        });
    }
}

#[test]
fn in_a_newer_orca_silence_counts_only_after_a_heartbeat_and_without_presence() {
    for (beats, is_present, expected) in [
        (false, false, &[][..]),
        (true, true, &[]),
        (true, false, &["suspect worker-silent"]),
    ] {
        check(Era::Newest, expected, |orca, run| {
            let worker = worker(orca, run);
            beats.then(|| orca.heartbeat(worker));
            is_present.then(|| orca.presence(worker, Presence::Working));
            orca.pass_minutes(60);
        });
    }
}

#[test]
fn an_unknown_start_or_stop_blocks_at_once() {
    let found = check(Era::Runs, &["blocked worker-limbo"], |orca, run| {
        orca.lose_start(starting(orca, run))
    });
    assert_eq!(super::fixes(&found[0]), ["worker-abandon"]);
    let found = check(Era::Runs, &["blocked worker-limbo"], |orca, run| {
        orca.lose_stop(worker(orca, run))
    });
    assert_says(&found[0], "worker-abandon --dispatch");
    assert_lacks(&format!("{found:?}"), "stop_outcome_unknown");
}

#[test]
fn a_start_or_stop_blocks_five_minutes_after_its_time_limit() {
    for (minutes, expected) in [(5, &[][..]), (7, &["blocked worker-limbo"])] {
        check(Era::Runs, expected, |orca, run| {
            starting(orca, run);
            orca.pass_minutes(minutes);
        });
        let found = check(Era::Runs, expected, |orca, run| {
            orca.begin_stop(worker(orca, run));
            orca.pass_minutes(minutes);
        });
        assert_lacks(&command_lines(&found), "abandon");
    }
}

#[test]
fn a_long_setup_script_is_only_suspect() {
    check(Era::Runs, &["suspect worker-limbo"], |orca, run| {
        orca.set_setup_state(starting(orca, run), "running");
        orca.pass_minutes(30);
    });
}

#[test]
fn guidance_is_suspect_while_it_goes_unread() {
    let after = |expected, action: fn(&Fixture, Worker)| {
        check(Era::Newest, expected, |orca, run| {
            let worker = worker(orca, run);
            orca.guide(worker, "Change of plan", "");
            action(orca, worker);
            wait(orca, run, 11);
        });
    };
    after(&["suspect guidance-unread"], |_, _| {});
    after(&[], Fixture::read_guidance);
    after(&[], |orca, worker| _ = orca.succeed(worker));
    after(&[], |orca, worker| {
        let fetch = "
            INSERT INTO deliveries (id, run_id, mailbox_handle, message_ids, status, created_at)
            SELECT 'delivery_1', run_id, to_handle, json_array(id), 'outstanding', created_at
            FROM messages WHERE to_handle = ?";
        orca.sql_with(fetch, &[&worker.mailbox()]);
    });
}

#[test]
fn a_relay_backlog_is_suspect_until_it_is_acknowledged_or_the_attempt_ends() {
    let after = |expected, action: fn(&Fixture, Worker)| {
        check(Era::Runs, expected, |orca, run| {
            let remote = Start::default().host(Host::Federated("build-box"));
            let worker = orca.worker_with(run, "Build", remote);
            orca.guide(worker, "Use musl", "");
            action(orca, worker);
            orca.pass_minutes(6);
        })
    };
    let found = after(&["suspect relay-backlog"], |_, _| {});
    assert_says(&found[0], "build-box");
    after(&[], |orca, worker| orca.ack_relay(worker.id));
    after(&[], |orca, worker| {
        orca.update_task(worker.task, "completed", None)
    });
}

#[test]
fn a_worker_that_stopped_without_reporting_blocks() {
    check(Era::Newest, &["blocked worker-stopped"], |orca, run| {
        orca.stop_report(worker(orca, run), "finished", "All done, I think.");
        wait(orca, run, 3);
    });
    check(Era::Newest, &["blocked worker-stopped"], |orca, run| {
        orca.presence(worker(orca, run), Presence::Gone)
    });
}

#[test]
fn a_stop_does_not_count_once_the_worker_goes_on_or_while_it_waits_for_others() {
    let after = |expected, action: fn(&Fixture, Worker)| {
        check(Era::Newest, expected, |orca, run| {
            let worker = worker(orca, run);
            orca.stop_report(worker, "finished", "");
            action(orca, worker);
            wait(orca, run, 3);
        });
    };
    after(&[], |orca, worker| _ = orca.succeed(worker));
    after(&[], |orca, worker| orca.presence(worker, Presence::Working));
    after(QUESTION, |orca, worker| _ = orca.ask(worker, "Which?", &[]));
    after(&[], |orca, worker| {
        orca.worker_with(worker.task.run, "Help", Start::default().under(worker));
    });
}
