//! Snoozes: what they hide, when they end, and their file.

use std::time::Duration;
use std::{fs, thread};

use orca_fixtures::{Era, Fixture, Run, Task, scenarios};
use orca_model::alerts::Alerts;
use orca_model::present::{Overview, Totals};
use orca_model::snooze::{SnoozeError, Snoozes};
use orca_model::{NoticeKind, Source};
use tempfile::TempDir;

use crate::support::{notices, options};

const HOUR: Option<Duration> = Some(Duration::from_hours(1));

fn open(orca: &Fixture, home: &TempDir) -> Source {
    let snoozes = Snoozes::in_directory(home.path());
    Source::open_with(orca.path(), options(orca).snoozes(snoozes)).unwrap()
}

fn needed(source: &Source) -> Vec<String> {
    let snapshot = source.refresh();
    let needs = snapshot.needs();
    needs.iter().map(|need| need.id.to_owned()).collect()
}

/// A run whose only finding is a gate.
fn gated() -> (Fixture, Run, Task, TempDir) {
    let orca = Fixture::new(Era::Newest);
    let run = orca.run("Release");
    let task = orca.task(run, "Deploy");
    orca.gate(task, "Deploy on a Friday?", &["yes", "no"]);
    (orca, run, task, TempDir::new().unwrap())
}

#[test]
fn a_snoozed_finding_is_listed_but_not_counted_by_every_source() {
    let (orca, run, _, home) = gated();
    let (one, other) = (open(&orca, &home), open(&orca, &home));
    let before = other.snapshot();
    let id = &needed(&one)[0];
    one.snooze(id, HOUR).unwrap();

    let run = (*run.id).into();
    for (source, snapshot) in [(&one, one.snapshot()), (&other, other.refresh())] {
        let totals = Totals::of(&snapshot);
        assert_eq!(totals.needs_person, 0);
        assert_eq!(totals.blocked, 0);
        assert_eq!(totals.snoozed, 1);
        let snoozed = &Overview::new(&snapshot).snoozed[0];
        assert_eq!(snoozed.snoozed_until, Some(orca.now() + HOUR.unwrap()));
        assert_eq!(snapshot.summary(&run).unwrap().attention, None);
        assert!(source.run(&run).unwrap().run.findings[0].snoozed);
        assert!(source.all_runs().unwrap()[0].findings[0].snoozed);
    }
    assert_eq!(other.snapshot().changed_since(&before), [run]);

    let mut alerts = Alerts::new(&one.snapshot());
    other.unsnooze(id).unwrap();
    assert_eq!(alerts.fresh(&one.refresh())[0].id, *id);
    assert!(matches!(
        one.unsnooze(id),
        Err(SnoozeError::NotSnoozed { .. })
    ));
}

#[test]
fn a_snooze_ends_on_time_unless_it_has_no_end() {
    for (duration, needed_later) in [(HOUR, 1), (None, 0)] {
        let (orca, _, _, home) = gated();
        let source = open(&orca, &home);
        source.snooze(&needed(&source)[0], duration).unwrap();
        orca.pass_minutes(59);
        assert_eq!(needed(&open(&orca, &home)).len(), 0);
        orca.pass_minutes(1);
        assert_eq!(needed(&open(&orca, &home)).len(), needed_later);
    }
}

#[test]
fn a_finding_comes_back_when_more_waits_on_it() {
    for duration in [HOUR, None] {
        let (orca, run, task, home) = gated();
        let source = open(&orca, &home);
        let ids = needed(&source);
        source.snooze(&ids[0], duration).unwrap();
        orca.task_after(run, "Announce it", &[task]);
        assert_eq!(needed(&source), ids);
    }
}

#[test]
fn only_a_snooze_without_an_end_is_ended_by_a_change() {
    for (duration, needed_later) in [(Some(Duration::from_hours(9)), 0), (None, 1)] {
        let (orca, home) = (Fixture::new(Era::Newest), TempDir::new().unwrap());
        let worker = orca.worker(orca.run("Release"), "Build");
        let fall_silent = || {
            orca.heartbeat(worker);
            orca.pass_minutes(20);
            open(&orca, &home)
        };
        let source = fall_silent();
        source.snooze(&needed(&source)[0], duration).unwrap();
        assert_eq!(needed(&fall_silent()).len(), needed_later);
    }
}

#[test]
fn snoozes_that_are_made_at_once_are_all_kept() {
    let (orca, home) = (scenarios::stuck(), TempDir::new().unwrap());
    let source = open(&orca, &home);
    let ids = needed(&source);
    thread::scope(|scope| {
        for ids in ids.chunks(10) {
            let source = open(&orca, &home);
            scope.spawn(move || ids.iter().for_each(|id| source.snooze(id, None).unwrap()));
        }
    });
    assert_eq!(Totals::of(&source.refresh()).snoozed, ids.len());
    #[cfg(unix)]
    assert_eq!(
        orca_fixtures::testing::mode(&home.path().join("snoozes.json")),
        0o600
    );
}

#[test]
fn a_file_that_cannot_be_read_hides_nothing_and_is_never_replaced() {
    let (orca, _, _, home) = gated();
    let path = home.path().join("snoozes.json");
    for text in [
        "",
        "{\"format\": \"orca",
        r#"{"format": "orca-viz.snoozes", "version": 2}"#,
    ] {
        fs::write(&path, text).unwrap();
        let source = open(&orca, &home);
        assert!(!notices(&source, NoticeKind::UnreadableSnoozes).is_empty());
        assert!(source.snooze(&needed(&source)[0], None).is_err());
        assert_eq!(fs::read_to_string(&path).unwrap(), text);
    }
}

#[test]
fn version_1_of_the_file_is_read() {
    let (orca, _, _, home) = gated();
    let id = &needed(&open(&orca, &home))[0];
    let sample = include_str!("../samples/snoozes-v1.json").replace("gate-pending:gate_1", id);
    fs::write(home.path().join("snoozes.json"), sample).unwrap();
    assert_eq!(Totals::of(&open(&orca, &home).snapshot()).snoozed, 1);
}

#[test]
fn snoozes_in_memory_stay_with_their_source_and_bad_requests_are_refused() {
    let (orca, ..) = gated();
    let options = options(&orca).snoozes(Snoozes::in_memory());
    let open = || Source::open_with(orca.path(), options.clone()).unwrap();
    let source = open();
    let id = &needed(&source)[0];
    for duration in [Duration::ZERO, Duration::MAX] {
        let refused = source.snooze(id, Some(duration));
        assert!(matches!(refused, Err(SnoozeError::BadDuration)));
    }
    let refused = source.snooze("gate-pending:none", None);
    assert!(matches!(refused, Err(SnoozeError::UnknownFinding { .. })));
    source.snooze(id, None).unwrap();
    assert_eq!((needed(&source).len(), needed(&open()).len()), (0, 1));
    assert!(!Source::open(orca.path()).unwrap().can_snooze());
}
