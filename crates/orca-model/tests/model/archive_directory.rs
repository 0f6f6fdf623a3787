//! Replaying a directory of archives.

use chrono::{TimeDelta, Utc};
use orca_fixtures::testing::assert_has;
use orca_fixtures::{Era, Fixture, Start};
use orca_model::{NoticeKind, Options, Source};
use tempfile::TempDir;

use crate::archives::{VERSION_2, changed, edited, node_archive};
use crate::support::{open, open_archive};

fn export_all(orca: &Fixture) -> TempDir {
    let (source, directory) = (open(orca), tempfile::tempdir().unwrap());
    for run in &source.snapshot().runs {
        source.export(&run.id).unwrap().save_in(&directory).unwrap();
    }
    directory
}

#[test]
fn a_directory_shows_the_latest_archive_of_each_run_and_says_what_it_passed_over() {
    let directory = tempfile::tempdir().unwrap();
    let open = || Source::open_archive(&directory, Options::default());
    assert_has(&open().unwrap_err().to_string(), "no .json file");
    let later = edited(|archive| {
        archive["provenance"]["exportedAt"] = "2030-01-01T00:00:00Z".into();
        archive["run"]["orca_run"]["objective"] = "Later".into();
    });
    for (name, text) in [
        ("a.json", later.as_str()),
        ("b.json", VERSION_2),
        ("c.json", "{"),
        ("notes.txt", ""),
    ] {
        std::fs::write(directory.path().join(name), text).unwrap();
    }
    let snapshot = open().unwrap().snapshot();
    let labels = snapshot.runs.iter().map(|run| &run.label);
    assert_eq!(Vec::from_iter(labels), ["Later"]);
    assert_has(&snapshot.notices[0].text, "c.json");
    assert_has(&snapshot.notices[1].text, "1 archive");
}

#[test]
fn a_nested_run_keeps_its_parent() {
    for era in [Era::Runs, Era::Newest] {
        let orca = Fixture::new(era);
        let worker = orca.worker(orca.run("Outer"), "Delegate");
        let inner = orca.run_from(worker.terminal, "Inner");
        let start = match era {
            Era::Newest => Start::default().under(worker),
            _ => Start::default(),
        };
        orca.worker_with(inner, "Part", start);
        let (directory, id) = (export_all(&orca), (*inner.id).into());

        let parent = open(&orca).snapshot().summary(&id).unwrap().parent.clone();
        assert_eq!(parent.as_ref().unwrap().inferred, era == Era::Runs);
        let replay = open_archive(&directory);
        assert_eq!(replay.snapshot().summary(&id).unwrap().parent, parent);
        assert_eq!(replay.run(&id).unwrap().run.summary.parent, parent);
    }
}

#[test]
fn a_notice_about_one_archive_is_shown_only_with_its_run() {
    let directory = tempfile::tempdir().unwrap();
    let write = |name, text: &str| std::fs::write(directory.path().join(name), text).unwrap();
    write("node.json", &node_archive(&"open".into()).to_string());
    write("own.json", VERSION_2);
    let source = open_archive(&directory);
    assert_eq!(source.snapshot().notices, []);
    for run in &source.snapshot().runs {
        let notices = &source.run(&run.id).unwrap().notices;
        let says_node = notices.iter().any(|notice| notice.text.contains("Node"));
        assert_eq!(says_node, run.id.as_str() == "run_term_boss");
    }

    write("own.json", &changed("/provenance/version", 3));
    let source = open_archive(&directory);
    assert_eq!(source.snapshot().notices[0].kind, NoticeKind::NewerArchive);
}

#[test]
fn an_old_archive_is_listed_as_old_and_opens_as_it_stood() {
    let orca = Fixture::new(Era::Runs);
    orca.set_now(Utc::now() - TimeDelta::days(120));
    orca.worker(orca.run("Ship it"), "Task");
    orca.pass_seconds(12);
    let directory = export_all(&orca);

    let source = open_archive(&directory);
    let (snapshot, run) = (source.snapshot(), source.all_runs().unwrap().remove(0));
    let age = snapshot.now() - run.summary.last_activity_at.unwrap();
    assert_eq!((age.num_days(), run.summary.dormant), (120, true));
    assert_eq!(snapshot.recent, []);
    assert_eq!(run.tasks[0].span(snapshot.now()).unwrap().label(), "12s");

    let detail = source.run(&run.summary.id).unwrap();
    let span = detail.run.tasks[0].span(detail.as_of.unwrap()).unwrap();
    assert_eq!(span.label(), "12s so far");
    assert!(!detail.run.summary.dormant);
}
