//! A source that is kept up to date comes to show what a fresh read would.

use std::sync::mpsc;
use std::time::Duration;

use chrono::{TimeDelta, Utc};
use orca_fixtures::testing::{assert_has, wait_until};
use orca_fixtures::{Era, Fixture, Worker, scenarios};
use orca_model::{FindingKind, Liveness, NoticeKind, Options, RunId, Source, TaskStatus};
use proptest::prelude::*;

use crate::support::{every_detail, notices, open, run_id};
use crate::writes::{Writer, config, long_history};

const INTERVAL: Duration = Duration::from_millis(2);

fn fresh(orca: &Fixture) -> Source {
    Source::open(orca.path()).unwrap()
}

/// With no machine to wait for, this is one quick read.
fn read_without_sweeping(source: &Source) {
    source.wait_for_machines(Duration::ZERO);
}

fn has_failed(source: &Source) -> bool {
    !notices(source, NoticeKind::ReadFailed).is_empty()
}

proptest! {
    #![proptest_config(config(12))]

    #[test]
    fn after_any_writes_a_watcher_equals_a_fresh_read((era, writes) in long_history()) {
        let orca = Fixture::new(era);
        let mut writer = Writer::new(&orca);
        orca.go_live();
        let (source, followed) = (fresh(&orca), RunId::from(&*writer.runs[0].id));
        let _guards = (source.watch(INTERVAL, drop), source.follow(&followed));
        for write in writes {
            writer.apply(write, &mut || {});
        }
        let truth = fresh(&orca);
        wait_until("the snapshots agree", || source.snapshot() == truth.snapshot());
        wait_until("the followed run agrees", || source.run(&followed).ok() == truth.run(&followed).ok());
    }

    /// The slow sweep would hide a fault in the quick read that follows each commit.
    #[test]
    fn a_followed_run_is_right_after_every_write_without_a_sweep((era, writes) in long_history()) {
        let orca = Fixture::new(era);
        let mut writer = Writer::new(&orca);
        let (source, followed) = (fresh(&orca), RunId::from(&*writer.runs[0].id));
        let _follow = source.follow(&followed);
        let mut compare = || {
            read_without_sweeping(&source);
            assert_eq!(source.run(&followed).ok(), fresh(&orca).run(&followed).ok());
        };
        for write in writes {
            writer.apply(write, &mut compare);
            compare();
        }
    }
}

#[test]
fn a_sweep_finds_an_edit_to_a_message_that_was_read_long_ago() {
    let orca = Fixture::new(Era::Old);
    let worker = orca.worker(orca.run("Ship it"), "Task");
    orca.batch(|| (0..70).for_each(|_| _ = orca.status(worker, "Note", "Going well")));
    orca.read_mail(worker.task.run);
    let (source, id) = (fresh(&orca), run_id(worker.task.run));
    let _guards = (source.watch(INTERVAL, drop), source.follow(&id));
    orca.sql("UPDATE messages SET subject = 'Edited' WHERE sequence = 1");
    wait_until("the edit is shown", || {
        let turns = &source.run(&id).unwrap().turns;
        turns
            .iter()
            .any(|turn| turn.subject.as_deref() == Some("Edited"))
    });
}

/// A watcher shows a commit before it sweeps, so the next snapshot is from the quick read.
#[test]
fn the_snapshot_after_a_heartbeat_equals_a_fresh_read() {
    for era in [Era::Old, Era::Runs, Era::Newest] {
        let orca = Fixture::new(era);
        let run = orca.run("Ship it");
        let workers = ["First", "Second"].map(|title| orca.worker(run, title));
        orca.go_live();
        let (sender, snapshots) = mpsc::channel();
        let _watcher = fresh(&orca).watch(INTERVAL, move |snapshot| _ = sender.send(snapshot));
        snapshots.recv().unwrap();
        for (worker, phase) in [(0, "reading"), (1, "reading"), (0, "testing")] {
            orca.heartbeat_in(workers[worker], phase);
            assert_eq!(snapshots.recv().unwrap(), fresh(&orca).snapshot());
        }
    }
}

#[test]
fn a_heartbeat_wakes_a_dormant_run_that_is_followed() {
    let orca = Fixture::new(Era::Runs);
    orca.set_now(Utc::now() - TimeDelta::days(30));
    let run = orca.run("Ship it");
    let worker = orca.worker(run, "Task");
    orca.go_live();
    orca.mark_running();
    let (source, (sender, snapshots)) = (fresh(&orca), mpsc::channel());
    let _follow = source.follow(&run_id(run));
    read_without_sweeping(&source);
    let _watcher = source.watch(INTERVAL, move |snapshot| _ = sender.send(snapshot));
    assert!(snapshots.recv().unwrap().runs[0].dormant);
    orca.set_now(Utc::now());
    orca.heartbeat(worker);
    assert!(!snapshots.recv().unwrap().runs[0].dormant);
}

#[test]
fn what_is_committed_together_with_a_heartbeat_is_still_found() {
    for sql in [
        "UPDATE tasks SET status = 'ready' WHERE status = 'completed'",
        "UPDATE runs SET objective = 'Ship it twice'",
        "DELETE FROM messages WHERE type = 'worker_done'",
    ] {
        let orca = Fixture::new(Era::Runs);
        let run = orca.run("Ship it");
        orca.succeed(orca.worker(run, "First"));
        let worker = orca.worker(run, "Second");
        orca.read_mail(run);
        orca.go_live();
        let (source, id) = (fresh(&orca), run_id(run));
        let _guards = (source.watch(INTERVAL, drop), source.follow(&id));
        orca.batch(|| {
            orca.sql(sql);
            orca.heartbeat(worker);
        });
        let truth = fresh(&orca).run(&id).unwrap();
        wait_until(sql, || source.run(&id).unwrap() == truth);
    }
}

#[test]
fn repeated_heartbeats_are_all_counted_and_all_archived() {
    for era in Era::ALL {
        let orca = Fixture::new(era);
        let worker = orca.worker(orca.run("Ship it"), "Task");
        let beat = |times, phase| {
            for _ in 0..times {
                orca.pass_minutes(1);
                orca.heartbeat_in(worker, phase);
            }
            orca.read_mail(worker.task.run);
        };
        beat(40, "reading");
        beat(40, "testing");
        let (source, id) = (fresh(&orca), run_id(worker.task.run));
        let _follow = source.follow(&id);
        let shown = |source: &Source| {
            read_without_sweeping(source);
            let detail = source.run(&id).unwrap();
            let beats = detail.turns.iter().find_map(|turn| turn.heartbeats.clone());
            let beats = beats.unwrap();
            assert_eq!(beats.last_at, Some(orca.now()), "{era:?}");
            (beats.count, detail.message_count, beats.phase.unwrap())
        };
        assert_eq!(shown(&source), (80, 80, "testing".into()), "{era:?}");

        beat(5, "reading");
        assert_eq!(shown(&source), (85, 85, "reading".into()), "{era:?}");
        orca.sql("DELETE FROM messages WHERE sequence BETWEEN 10 AND 19");
        assert_eq!(shown(&source), (75, 75, "reading".into()), "{era:?}");

        let archive = source.export(&id).unwrap();
        let replay = archive.replay(Options::default());
        assert_eq!(shown(&replay), (75, 75, "reading".into()), "{era:?}");
    }
}

#[test]
fn new_rows_wake_a_dormant_run_without_a_sweep() {
    let actions: [fn(&Fixture, Worker); 3] = [
        |orca, worker| _ = orca.status(worker, "Still here", ""),
        |orca, worker| _ = orca.task(worker.task.run, "More"),
        |orca, worker| _ = orca.gate(worker.task, "Again?", &[]),
    ];
    for action in actions {
        let orca = Fixture::new(Era::Runs);
        let worker = orca.worker(orca.run("Old"), "Task");
        orca.succeed(worker);
        orca.pass_hours(100);
        orca.worker(orca.run("New"), "Task");
        let source = fresh(&orca);
        assert_eq!(source.snapshot().recent.len(), 1);
        action(&orca, worker);
        read_without_sweeping(&source);
        assert_eq!(source.snapshot().recent.len(), 2);
    }
}

#[test]
fn a_change_names_the_runs_that_it_touched_and_no_other() {
    let orca = Fixture::new(Era::Runs);
    let [busy, other] = ["Busy", "Other"].map(|objective| orca.worker(orca.run(objective), "Task"));
    let source = open(&orca);
    let before = source.snapshot();
    assert!(std::sync::Arc::ptr_eq(&before, &source.refresh()));
    orca.heartbeat(busy);
    let after = source.refresh();
    assert_eq!(after.changed_since(&before), [(*busy.task.run.id).into()]);
    orca.prune(other.task.run);
    assert_eq!(
        source.refresh().changed_since(&after),
        [(*other.task.run.id).into()]
    );
}

#[test]
fn a_watcher_speaks_at_the_start_and_on_a_commit_and_ends_when_dropped() {
    let orca = Fixture::new(Era::Runs);
    let worker = orca.worker(orca.run("Ship it"), "Task");
    orca.go_live();
    let (sender, snapshots) = mpsc::channel();
    let watcher = open(&orca).watch(INTERVAL, move |snapshot| _ = sender.send(snapshot));
    let next_count = |status| snapshots.recv().unwrap().runs[0].count(&status);
    assert_eq!(next_count(TaskStatus::Dispatched), 1);
    orca.succeed(worker);
    assert_eq!(next_count(TaskStatus::Completed), 1);
    drop(watcher);
    assert!(snapshots.recv().is_err());
}

#[test]
fn a_file_that_vanishes_keeps_what_was_read_and_recovers_when_one_is_created() {
    let orca = scenarios::runs();
    let source = fresh(&orca);
    let before = source.snapshot();
    let opened = source.run(&before.runs[0].id).unwrap();
    std::fs::remove_file(orca.path()).unwrap();
    assert_eq!(source.refresh().runs, before.runs);
    assert!(has_failed(&source));
    assert_eq!(source.run(&before.runs[0].id).unwrap(), opened);

    std::fs::write(orca.path(), "").unwrap();
    assert_eq!(source.refresh().runs, before.runs);
    std::fs::copy(scenarios::old().path(), orca.path()).unwrap();
    let _watcher = source.watch(INTERVAL, drop);
    wait_until("the new file is shown", || {
        source.snapshot() == fresh(&orca).snapshot()
    });
    assert!(!has_failed(&source));
}

#[test]
fn a_replaced_file_is_read_afresh_although_its_ids_are_the_same() {
    let [orca, twin] = ["Before", "After"].map(|body| {
        let orca = Fixture::new(Era::Runs);
        let worker = orca.worker(orca.run("Ship it"), "Task");
        orca.batch(|| (0..100).for_each(|_| _ = orca.status(worker, "Note", body)));
        orca
    });
    let source = fresh(&orca);
    every_detail(&source);
    std::fs::rename(twin.path(), orca.path()).unwrap();
    source.refresh();
    assert_eq!(every_detail(&source), every_detail(&fresh(&orca)));
}

#[test]
fn a_copy_does_not_age_and_a_running_orca_does() {
    let orca = Fixture::new(Era::Runs);
    orca.worker(orca.run("Ship it"), "Task");
    let source = fresh(&orca);
    let stopped = source.snapshot();
    assert_eq!(stopped.source().liveness, Liveness::Stopped);
    assert_eq!(stopped.now(), orca.now());
    assert!(!stopped.runs[0].dormant);
    assert_eq!(
        stopped.source().banner().unwrap(),
        "Orca isn't running; showing last-known state from 2026-08-20 09:00:00 UTC"
    );
    orca.mark_running();
    let running = source.refresh();
    assert_eq!(running.source().liveness, Liveness::Running);
    assert_eq!(running.source().as_of, None);
    assert!(running.runs[0].dormant);
    orca.mark_stopped();
    let again = source.refresh();
    assert_eq!(again.source(), stopped.source());
    assert!(!again.runs[0].dormant);
}

#[test]
fn one_absurd_time_does_not_make_every_other_run_dormant() {
    let orca = Fixture::new(Era::Runs);
    orca.task(orca.run("Sane"), "Task");
    orca.task(orca.run("Absurd"), "Far off");
    orca.sql("UPDATE tasks SET created_at = '9999-01-01 00:00:00' WHERE task_title = 'Far off'");
    assert_eq!(fresh(&orca).snapshot().recent.len(), 2);
}

#[test]
fn a_finding_appears_when_its_threshold_passes_without_any_write() {
    let orca = Fixture::new(Era::Runs);
    orca.set_now(chrono::Utc::now());
    orca.worker(orca.run("Ship it"), "Task");
    orca.mark_running();
    let options = Options::default().threshold(FindingKind::WorkerSilent, Duration::from_secs(2));
    let source = Source::open_with(orca.path(), options).unwrap();
    let _watcher = source.watch(INTERVAL, drop);
    wait_until("the worker is called silent", || {
        source.snapshot().findings().len() == 1
    });
}

#[test]
fn a_reset_is_claimed_only_on_evidence() {
    let history = |era, action: fn(&Fixture)| {
        let orca = Fixture::new(era);
        orca.succeed(orca.worker(orca.run("Ship it"), "Task"));
        action(&orca);
        notices(&fresh(&orca), NoticeKind::MissingHistory)
    };
    assert_eq!(history(Era::Runs, |_| {}), [""; 0]);
    for reset in [Fixture::reset_tasks, Fixture::reset_messages] {
        assert!(history(Era::Runs, reset)[0].ends_with("looks like a reset."));
    }
    let of_newest = history(Era::Newest, Fixture::reset_all);
    assert_has(&of_newest[0], "may delete a Run");
}

#[test]
fn a_run_in_brief_has_the_same_tasks_agents_and_questions() {
    for era in Era::ALL {
        let orca = Fixture::new(era);
        let worker = orca.worker(orca.run("Old"), "Task");
        for phase in ["reading", "reading", "testing", "testing"] {
            orca.pass_minutes(1);
            orca.heartbeat_in(worker, phase);
            orca.status(worker, "Note", "Going well");
        }
        orca.reply(orca.ask(worker, "Which?", &["a", "b"]), "a");
        orca.succeed(worker);
        orca.sql("UPDATE messages SET read = 1");
        orca.pass_hours(30);
        orca.task(orca.run("New"), "Task");

        let (source, ids) = (fresh(&orca), [run_id(worker.task.run)]);
        let brief = source.each_run_in_brief(&ids).next().unwrap().unwrap();
        let whole = source.run(&ids[0]).unwrap();
        assert_eq!(brief.run, whole.run);
        assert_eq!(brief.questions, whole.questions);
        assert_eq!(whole.message_count - brief.message_count, 5, "{era:?}");
    }
}
