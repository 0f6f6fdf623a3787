//! Old heartbeats are counted instead of being held, and nothing that is shown tells the difference.

use orca_fixtures::{Era, Fixture, Mail, Run};
use orca_model::Source;
use serde_json::{Value, json};

use crate::support::{export, options, run_id};

const ROUNDS: usize = 1_100;

/// Two workers report in turn. One changes its phase. The other is rejected for a while, and some
/// of its heartbeats name an attempt that does not exist.
fn beat_for_hours(orca: &Fixture, run: Run) {
    let [steady, troubled] = ["Build", "Test"].map(|title| orca.worker(run, title));
    for round in 0..ROUNDS {
        orca.pass_seconds(10);
        orca.heartbeat_in(steady, ["reading", "writing"][round / 100 % 2]);
        match round {
            10..20 => orca.reject(orca.heartbeat(troubled), "stale_dispatch"),
            20..30 => {
                let mail = Mail::from_worker(troubled, "heartbeat", "alive");
                orca.send(mail.payload(json!({"dispatchId": "ctx_gone"})));
            }
            30 => _ = orca.status(troubled, "Back again", ""),
            _ => _ = orca.heartbeat(troubled),
        }
    }
    orca.read_mail(run);
}

#[test]
fn a_fresh_read_shows_the_same_as_one_that_saw_every_heartbeat_arrive() {
    for era in [Era::Old, Era::Runs, Era::Newest] {
        let orca = Fixture::new(era);
        let run = orca.run("Long");
        orca.task(run, "Plan");
        let options = options(&orca).now(orca.now() + chrono::TimeDelta::hours(4));
        let open = || Source::open_with(orca.path(), options.clone()).unwrap();
        let (witness, id) = (open(), run_id(run));
        orca.batch(|| beat_for_hours(&orca, run));

        let detail = open().run(&id).unwrap();
        witness.refresh();
        assert_eq!(detail, witness.run(&id).unwrap(), "{era:?}");
        assert_eq!(detail.message_count, 2 * ROUNDS);
        let beats = detail
            .turns
            .iter()
            .filter_map(|turn| turn.heartbeats.as_ref());
        let counts: Vec<_> = beats.map(|beats| (beats.count, beats.rejected)).collect();
        assert_eq!(counts, [(ROUNDS, 0), (ROUNDS - 1, 10)], "{era:?}");
    }
}

#[test]
fn a_late_heartbeat_withdraws_the_command_that_would_close_its_terminal() {
    let orca = Fixture::new(Era::Newest);
    let run = orca.run("Long");
    let [quiet, late, _busy] = ["Build", "Test", "Ship"].map(|title| orca.worker(run, title));
    orca.succeed(quiet);
    orca.succeed(late);
    let options = options(&orca).now(orca.now() + chrono::TimeDelta::minutes(6));
    let source = Source::open_with(orca.path(), options).unwrap();
    let leftovers = || {
        let run = &source.snapshot().recent[0];
        Vec::from_iter(
            run.leftover_terminals
                .iter()
                .map(|command| command.line.clone()),
        )
    };
    let before = leftovers();
    assert_eq!(before.len(), 2);

    orca.pass_seconds(300);
    orca.reject(orca.heartbeat(late), "stale_dispatch");
    source.refresh();
    assert_eq!(leftovers(), before[..1]);
}

#[test]
fn an_unknown_value_in_a_new_heartbeat_raises_a_notice() {
    let orca = Fixture::new(Era::Runs);
    let worker = orca.worker(orca.run("Long"), "Build");
    orca.heartbeat(worker);
    let source = Source::open_with(orca.path(), options(&orca).now(orca.now())).unwrap();
    let is_noticed = || {
        let notices = &source.snapshot().notices;
        notices
            .iter()
            .any(|notice| notice.text.contains("whenever"))
    };
    assert!(!is_noticed());

    orca.heartbeat(worker);
    orca.sql(
        "PRAGMA ignore_check_constraints = ON;
        UPDATE messages SET priority = 'whenever' WHERE rowid = (SELECT max(rowid) FROM messages)",
    );
    source.refresh();
    assert!(is_noticed());
}

#[test]
fn an_archive_has_every_heartbeat() {
    let orca = Fixture::new(Era::Runs);
    let run = orca.run("Long");
    orca.batch(|| beat_for_hours(&orca, run));
    let archive: Value = serde_json::from_str(export(&orca, run).as_json()).unwrap();
    let messages = archive["records"]["messages"].as_array().unwrap();
    assert_eq!(messages.len(), 2 * ROUNDS);
}

#[test]
fn a_heartbeat_is_counted_without_rebuilding_the_conversation() {
    for era in [Era::Old, Era::Runs, Era::Newest] {
        let orca = Fixture::new(era);
        let run = orca.run("Long");
        let worker = orca.worker(run, "Build");
        orca.heartbeat(worker);
        let options = options(&orca).now(orca.now() + chrono::TimeDelta::minutes(1));
        let open = || Source::open_with(orca.path(), options.clone()).unwrap();
        let (source, id) = (open(), run_id(run));
        // A page asks for the run at once, before any read has taken note that it is followed.
        let _followed = source.follow(&id);
        let before = source.run(&id).unwrap();

        orca.pass_seconds(10);
        orca.heartbeat_in(worker, "testing");
        source.refresh();
        let after = source.run(&id).unwrap();
        assert_eq!(after, open().run(&id).unwrap(), "{era:?}");
        assert_eq!(after.message_count, before.message_count + 1);
        // Texts are made with the conversation, so it was kept if they were.
        let task = &after.run.tasks[0].id;
        assert!(
            std::ptr::eq(before.text(task).unwrap(), after.text(task).unwrap()),
            "{era:?}"
        );
    }
}
