//! Archives beside a live database.

use std::path::Path;
use std::time::Duration;

use orca_fixtures::testing::{assert_has, wait_until};
use orca_fixtures::{Era, Fixture, Run};
use orca_model::Search;
use orca_model::alerts::Alerts;
use orca_model::present::Overview;
use orca_model::{NoticeKind, Source, Sources};

use crate::support;
use crate::support::{notices, run_id};

fn finished_run(orca: &Fixture, objective: &str) -> Run {
    let run = orca.run(objective);
    for title in ["Paint the shed", "Oil the hinges"] {
        let worker = orca.worker(run, title);
        orca.pass_minutes(1);
        orca.status(worker, "Half way", "The walls are vermilion.");
        orca.succeed(worker);
        orca.release(worker, "Done.");
    }
    orca.read_mail(run);
    run
}

fn save(orca: &Fixture, run: Run, history: &Path) {
    support::export(orca, run).save_in(history).unwrap();
}

fn open(orca: &Fixture, history: &Path) -> Source {
    let sources = Sources::new().database(None, orca.path()).history(history);
    let source = sources.open(support::options(orca)).unwrap();
    source.wait_for_machines(Duration::ZERO);
    source
}

fn listed(source: &Source) -> Vec<(String, bool)> {
    let runs = &source.snapshot().runs;
    Vec::from_iter(runs.iter().map(|run| (run.label.clone(), run.archived)))
}

#[test]
fn a_run_stays_whole_and_is_shown_once_at_every_step_of_its_pruning() {
    let (orca, history) = (Fixture::new(Era::Newest), tempfile::tempdir().unwrap());
    let run = finished_run(&orca, "Old");
    save(&orca, run, history.path());
    let followed = open(&orca, history.path());
    assert_eq!(listed(&followed), [("Old".to_owned(), false)]);
    let whole = followed.run(&run_id(run)).unwrap();
    for (step, _) in orca.prune_in_steps(run).enumerate() {
        followed.refresh();
        for source in [&followed, &open(&orca, history.path())] {
            let shown = source.run(&run_id(run)).unwrap();
            assert_eq!(listed(source).len(), 1, "step {step}");
            assert_eq!(shown.turns, whole.turns, "step {step}");
            assert_eq!(shown.run.tasks, whole.run.tasks, "step {step}");
            let hits = source.search(&Search::new("vermilion")).unwrap().hits;
            assert_eq!(hits.len(), 2, "step {step}");
            assert_eq!(
                source.find_task(&whole.run.tasks[0].id).unwrap().0,
                run_id(run)
            );
        }
    }
    assert_eq!(listed(&followed), [("Old".to_owned(), true)]);
}

#[test]
fn a_run_that_has_gone_on_since_its_archive_is_shown_live() {
    let (orca, history) = (Fixture::new(Era::Newest), tempfile::tempdir().unwrap());
    let run = finished_run(&orca, "Old");
    save(&orca, run, history.path());
    orca.task(run, "One more thing");
    let source = open(&orca, history.path());
    assert_eq!(listed(&source), [("Old".to_owned(), false)]);
    assert_eq!(source.snapshot().runs[0].task_count, 3);
}

#[test]
fn history_is_listed_and_searched_without_the_credentials_that_an_export_left_in() {
    const KEY: &str = "sk-ant-api03-Zx8Qp2Lm9Vt4Rb7Ns1Kd5Hw3";
    let (orca, history) = (Fixture::new(Era::Newest), tempfile::tempdir().unwrap());
    let run = finished_run(&orca, "Paint it vermilion");
    let archive = support::export(&orca, run);
    let unmasked = archive
        .as_json()
        .replace("vermilion", &format!("vermilion {KEY}"));
    std::fs::write(history.path().join("run.json"), unmasked).unwrap();
    orca.prune(run);

    let source = open(&orca, history.path());
    let label = "Paint it vermilion [secret redacted]".to_owned();
    assert_eq!(listed(&source), [(label, true)]);
    let total = |text| source.search(&Search::new(text)).unwrap().total;
    assert_eq!((total("vermilion"), total(&KEY[13..])), (3, 0));
}

#[test]
fn an_archived_run_needs_nobody_and_has_no_working_agent() {
    let (orca, history) = (Fixture::new(Era::Newest), tempfile::tempdir().unwrap());
    let run = orca.run("Stuck");
    orca.worker(run, "Build");
    orca.gated(run, "Deploy", "Now?");
    save(&orca, run, history.path());
    orca.prune(run);
    let mut alerts = Alerts::new(&support::open(&orca).snapshot());
    let source = open(&orca, history.path());
    let _followed = source.follow(&run_id(run));
    let (detail, snapshot) = (source.run(&run_id(run)).unwrap(), source.refresh());
    let overview = Overview::new(&snapshot);
    assert_eq!(alerts.fresh(&snapshot).len(), 0);
    assert_eq!(overview.totals.working, 0);
    assert_eq!(overview.projects.len(), 0);
    assert_eq!(snapshot.runs[0].attention_count, 0);
    let findings = &detail.run.findings;
    assert!(findings.len() == 1 && !findings[0].needs_person);
}

#[test]
fn files_come_and_go_without_a_restart_and_a_bad_one_costs_only_itself() {
    let (orca, parent) = (Fixture::new(Era::Newest), tempfile::tempdir().unwrap());
    let (history, aside) = (parent.path().join("history"), parent.path().join("aside"));
    let run = finished_run(&orca, "Old");
    save(&orca, run, &aside);
    std::fs::write(aside.join("broken.json"), "{\"provenance\":").unwrap();
    orca.prune(run);
    let source = open(&orca, &history);
    assert_eq!(listed(&source), []);

    let _watcher = source.watch(Duration::from_millis(10), drop);
    std::fs::rename(&aside, &history).unwrap();
    wait_until("the archive is listed", || listed(&source).len() == 1);
    let notices = notices(&source, NoticeKind::Archive);
    assert_has(&notices.concat(), "broken.json");
    std::fs::rename(&history, &aside).unwrap();
    wait_until("the archive has gone", || listed(&source).is_empty());
}
