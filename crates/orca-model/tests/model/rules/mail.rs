//! Unread mail matters wherever it lies, and mail that was fetched has been seen.

use orca_fixtures::{Era, Fixture, Mail, Run};

use super::{UNREAD, assert_says, check, fixes, wait, worker};
use crate::support;
use crate::support::new_run;

#[test]
fn mail_in_a_finished_run_that_its_coordinator_left_is_found_and_marked() {
    let (orca, run) = new_run(Era::Runs);
    let worker = worker(&orca, run);
    orca.run_from(run.coordinator, "Something else");
    orca.ask(worker, "Which?", &[]);
    orca.succeed(worker);
    orca.pass_minutes(6);
    let snapshot = support::open(&orca).snapshot();
    let found = snapshot.findings()[0];
    assert_says(
        found,
        "1 report and 1 question in a Run that its coordinator has left",
    );
    assert_says(found, &format!("inbox --terminal run:{}", run.id));
    let turns = &support::detail(&orca, run).turns;
    assert_eq!(
        Vec::from_iter(turns.iter().map(|turn| turn.unread)),
        [false, true, true]
    );
}

#[test]
fn mail_that_was_fetched_or_typed_in_has_been_seen() {
    let fenced = |orca: &Fixture, run: Run| {
        orca.check(run);
        orca.run_from(run.coordinator, "Something else");
    };
    let typed_in = |orca: &Fixture, _| orca.sql("UPDATE messages SET delivered_at = created_at");
    for (era, see, expected) in [
        (Era::Runs, fenced as fn(&Fixture, Run), &[][..]),
        (Era::Old, typed_in, &[]),
        // With Runs, that time records only a nudge.
        (Era::Runs, typed_in, UNREAD),
    ] {
        check(era, expected, |orca, run| {
            orca.succeed(worker(orca, run));
            see(orca, run);
            orca.pass_minutes(30);
        });
    }
}

#[test]
fn any_mail_in_a_run_without_tasks_counts_and_the_coordinator_is_prompted() {
    let found = check(Era::Runs, UNREAD, |orca, run| {
        orca.send(Mail::new(&orca.terminal().handle, &run.mailbox(), "Review this").in_run(run));
        orca.pass_minutes(6);
    });
    assert_eq!(fixes(&found[0]), ["terminal send"]);
}

#[test]
fn a_report_in_a_mailbox_that_nobody_checks_is_found() {
    let found = check(Era::Newest, UNREAD, |orca, run| {
        let lead = worker(orca, run);
        let helper = orca.worker_with(run, "Help", orca_fixtures::Start::default().under(lead));
        orca.succeed(lead);
        orca.read_mail(run);
        orca.succeed(helper);
        orca.pass_minutes(6);
    });
    assert_says(&found[0], "does not read");
    assert_says(&found[0], "inbox --terminal dispatch:");
}

#[test]
fn guidance_for_a_worker_with_a_run_of_its_own_says_why_it_is_missed() {
    let found = check(Era::Runs, &["suspect guidance-unread"], |orca, run| {
        let lead = worker(orca, run);
        orca.run_from(lead.terminal, "Delegated");
        orca.guide(lead, "Use v3", "");
        orca.pass_minutes(11);
    });
    assert_says(
        &found[0],
        "its plain check reads that Run and not this mail",
    );
}

#[test]
fn a_question_that_is_also_unread_is_one_finding() {
    let found = check(Era::Runs, &["blocked question-unanswered"], |orca, run| {
        orca.ask(worker(orca, run), "Which?", &[]);
        orca.pass_minutes(6);
    });
    assert_says(&found[0], "has not read the mail about this");
}

#[test]
fn a_question_that_orca_gave_up_on_hides_no_prompt() {
    check(Era::Newest, &["blocked permission-prompt"], |orca, run| {
        let worker = worker(orca, run);
        orca.ask(worker, "Which?", &[]);
        orca.sql("UPDATE question_threads SET told = 'unanswered'");
        orca.ask_permission(worker, "rm -r build");
        wait(orca, run, 3);
    });
}

#[test]
fn a_failed_model_request_is_a_stop_that_mail_to_the_worker_does_not_clear() {
    let found = check(Era::Newest, &["blocked worker-stopped"], |orca, run| {
        let worker = worker(orca, run);
        orca.stop_report(worker, "errored", "Usage limit reached.");
        orca.sql("UPDATE messages SET payload = json_remove(payload, '$.stopReason')");
        orca.guide(worker, "Carry on", "");
        wait(orca, run, 3);
    });
    assert_says(&found[0], "Its last output: Usage limit reached.");
    assert_eq!(fixes(&found[0]), ["send", "terminal send"]);
}
