//! Saving an archive over an earlier one.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::sync::Arc;

use orca_fixtures::testing::{assert_has, assert_lacks};
use orca_fixtures::{Era, Fixture, Start, scenarios};
use orca_model::SaveOutcome::{KeptEarlier, Unchanged, Written};
use orca_model::{Error, Options, RunDetail, Source, TaskStatus};
use proptest::prelude::*;
use serde_json::Value;

use crate::archives::{VERSION_2, changed, edited, node_archive, of_another_shape};
use crate::support::{describe, every_id, export, open, open_archive};
use crate::writes::{Writer, config, history};

const SHRINK_TO_POINTERS: &str =
    r#"UPDATE worker_terminal_archives SET content = '{"version":3,"agent":"claude"}'"#;

fn replay(path: &Path) -> (Source, Arc<RunDetail>) {
    let source = open_archive(path);
    let detail = source.run(&source.snapshot().runs[0].id).unwrap();
    (source, detail)
}

fn records(path: &Path) -> Value {
    serde_json::from_str::<Value>(&fs::read_to_string(path).unwrap()).unwrap()["records"].take()
}

#[test]
fn saving_again_masks_the_credentials_that_an_earlier_export_left_in() {
    const KEY: &str = "sk-ant-api03-Zx8Qp2Lm9Vt4Rb7Ns1Kd5Hw3";
    let (orca, directory) = (Fixture::new(Era::Runs), tempfile::tempdir().unwrap());
    let run = orca.run("Ship it");
    orca.status(orca.worker(run, "Task"), "The key", KEY);
    let (archive, path) = (export(&orca, run), directory.path().join("run.json"));
    let unmasked = archive.as_json().replace("[secret redacted]", KEY);
    assert_has(&unmasked, KEY);
    fs::write(&path, unmasked).unwrap();

    assert_eq!(archive.save(&path).unwrap().outcome, Written);
    assert_lacks(&fs::read_to_string(&path).unwrap(), KEY);
    assert_eq!(archive.save(&path).unwrap().outcome, Unchanged);

    // A byte order mark is no credential.
    fs::write(&path, format!("\u{feff}{}", archive.as_json())).unwrap();
    assert_eq!(archive.save(&path).unwrap().outcome, Unchanged);
}

#[test]
fn saving_again_skips_what_is_unchanged_and_keeps_what_orca_has_lost() {
    let (orca, directory) = (Fixture::new(Era::Runs), tempfile::tempdir().unwrap());
    let directory = directory.path().join("new");
    let run = orca.run("Ship it");
    let worker = orca.worker(run, "Task");
    let save = || export(&orca, run).save_in(&directory).unwrap();
    assert_eq!(save().outcome, Written);
    orca.pass_hours(1);
    assert_eq!(save().outcome, Unchanged);
    orca.succeed(worker);
    orca.release(worker, "All green");
    let saved = save();
    assert_eq!(saved.outcome, Written);
    #[cfg(unix)]
    assert_eq!(orca_fixtures::testing::mode(&saved.path), 0o600);

    orca.sql(SHRINK_TO_POINTERS);
    orca.reset_messages();
    assert_eq!(save().outcome, Unchanged);
    orca.batch(|| (0..50).for_each(|number| _ = orca.task(run, format!("New {number}"))));
    assert_eq!(save().outcome, Written);
    orca.prune(run);

    let (source, detail) = replay(&saved.path);
    assert_eq!((detail.run.tasks.len(), detail.message_count), (51, 1));
    let output = source.saved_output(&detail.run.summary.id, &(*worker.id).into());
    assert_eq!(output.unwrap().unwrap().text, "All green");
    assert_eq!(fs::read_dir(directory).unwrap().count(), 1);
}

#[test]
fn an_export_at_any_step_of_pruning_changes_nothing() {
    let (orca, directory) = (Fixture::new(Era::Newest), tempfile::tempdir().unwrap());
    let run = orca.run("Ship it");
    let worker = orca.worker_with(run, "Task", Start::default().chat());
    orca.reply(orca.ask(worker, "Which?", &[]), "Both");
    orca.succeed(worker);
    orca.release(worker, "All green");
    let path = export(&orca, run).save_in(&directory).unwrap().path;
    for table in orca.prune_in_steps(run).filter(|table| *table != "runs") {
        let saved = export(&orca, run).save(&path).unwrap();
        assert_eq!(saved.outcome, Unchanged, "after {table}");
    }
}

#[test]
fn a_merged_archive_replays_as_one_export_would() {
    let (orca, directory) = (Fixture::new(Era::Runs), tempfile::tempdir().unwrap());
    let run = orca.run("Ship it");
    let first = orca.worker(run, "First");
    orca.succeed(first);
    orca.check(run).unwrap();
    let path = export(&orca, run).save_in(&directory).unwrap().path;

    // The delivery is no longer read, and the terminal's row names another owner.
    orca.ack(run);
    let reusing = Start::default().reusing(first.terminal);
    orca.worker_with(run, "Second", reusing);
    orca.pass_hours(1);
    let latest = export(&orca, run);
    latest.save(&path).unwrap();

    let (source, detail) = replay(&path);
    let alone = latest.replay(Options::default());
    assert_eq!(describe(&source), describe(&alone));
    assert_eq!(detail, alone.run(latest.run_id()).unwrap());
    assert_eq!(records(&path)["deliveries"][0]["status"], "unknown");
}

#[test]
fn an_export_of_a_backup_undoes_nothing() {
    let (orca, directory) = (Fixture::new(Era::Runs), tempfile::tempdir().unwrap());
    let run = orca.run("Ship it");
    let worker = orca.worker(run, "Task");
    orca.status(worker, "Only in the backup", "");
    let backup = directory.path().join("backup.db");
    fs::copy(orca.path(), &backup).unwrap();
    orca.reset_messages();
    orca.pass_minutes(5);
    orca.succeed(worker);

    let path = export(&orca, run).save_in(&directory).unwrap().path;
    let old = Source::open(backup).unwrap().export(&(*run.id).into());
    assert_eq!(old.unwrap().save(&path).unwrap().outcome, Written);
    let (_, detail) = replay(&path);
    assert_eq!(detail.run.tasks[0].status, TaskStatus::Completed);
    assert_eq!(
        records(&path)["messages"][0]["subject"],
        "Only in the backup"
    );
    assert_eq!(detail.message_count, 2);
}

#[test]
fn an_archive_of_the_node_viewer_is_merged_too() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("run.json");
    fs::write(&path, node_archive(&"open".into()).to_string()).unwrap();
    let other = directory.path().join("other.json");
    fs::write(&other, changed("/run/id", "run_term_boss")).unwrap();
    let (source, detail) = replay(&other);
    let archive = source.export(&detail.run.summary.id).unwrap();
    assert_eq!(archive.save(&path).unwrap().outcome, Written);
    assert_eq!(replay(&path).1.run.tasks.len(), detail.run.tasks.len() + 2);
}

#[test]
fn only_a_file_that_is_no_archive_is_replaced() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("run.json");
    fs::write(&path, VERSION_2).unwrap();
    let (source, detail) = replay(&path);
    let archive = source.export(&detail.run.summary.id).unwrap();
    let saved_over = |text: &str| {
        fs::write(&path, text).unwrap();
        (
            archive.save(&path).unwrap(),
            fs::read_to_string(&path).unwrap(),
        )
    };
    let (newer, unreadable) = ("a newer orca-viz", "cannot be read");
    for (text, reason) in [
        (changed("/provenance/version", 3), newer),
        (edited(|document| document["costs"] = 12.into()), newer),
        (of_another_shape(), newer),
        (changed("/provenance/version", "3.1"), unreadable),
        (VERSION_2[..2000].to_owned(), unreadable),
        (changed("/run/id", "run_other"), "another run"),
        (format!("// Kept for Kim\n{VERSION_2}"), unreadable),
    ] {
        let (saved, after) = saved_over(&text);
        assert_eq!((saved.outcome, after), (KeptEarlier, text));
        assert_has(&saved.reason.unwrap(), reason);
    }
    for text in ["", "{\"notes\": []}"] {
        let (saved, after) = saved_over(text);
        assert_eq!((saved.outcome, &*after), (Written, archive.as_json()));
    }
}

#[test]
fn exports_at_the_same_time_keep_each_others_rows() {
    let (orca, directory) = (Fixture::new(Era::Runs), tempfile::tempdir().unwrap());
    let run = orca.run("Ship it");
    let archives = [1, 2, 3, 4].map(|number| {
        orca.reset_tasks();
        orca.task(run, format!("Task {number}"));
        export(&orca, run)
    });
    std::thread::scope(|scope| {
        for archive in &archives {
            scope.spawn(|| archive.save_in(&directory).unwrap());
        }
    });
    assert_eq!(replay(directory.path()).1.run.tasks.len(), 4);
}

#[test]
fn a_run_past_the_limit_is_refused_as_such() {
    for era in [Era::Old, Era::Runs] {
        let orca = Fixture::new(era);
        let worker = orca.dispatch(orca.task(orca.run("Ship it"), "Task"));
        orca.status(worker, "Log", "");
        let source = open(&orca);
        orca.sql("UPDATE messages SET body = zeroblob(257 << 20)");
        let error = source.export(&source.snapshot().runs[0].id).unwrap_err();
        assert!(
            matches!(error, Error::TooLargeToExport { limit_mib: 256, .. }),
            "{error}"
        );
    }
}

#[test]
fn an_export_is_never_written_over_orcas_files() {
    let orca = scenarios::runs();
    let copy = orca.dir().join("copy.sqlite");
    std::fs::copy(orca.path(), &copy).unwrap();
    let (source, before) = (open(&orca), orca_fixtures::fingerprint(orca.dir()));
    let archive = source.export(&source.snapshot().runs[0].id).unwrap();
    for name in [
        "orchestration.db",
        "orchestration.db-wal",
        "orca-runtime.json",
        "copy.sqlite",
        "copy.sqlite-shm",
        ".",
    ] {
        let saved = archive.save(orca.dir().join(name));
        assert!(matches!(saved, Err(Error::Write { .. })), "{name}");
    }
    assert_eq!(orca_fixtures::fingerprint(orca.dir()), before);
}

/// Every row of an archive, by its run, its table and the first field here that it has.
fn rows_of(json: &str) -> BTreeMap<[String; 3], Value> {
    const IDS: [&str; 5] = [
        "id",
        "message_id",
        "origin_dispatch_id",
        "dispatch_id",
        "terminal_handle",
    ];
    let archive: Value = serde_json::from_str(json).unwrap();
    let mut rows = BTreeMap::new();
    for (table, list) in archive["records"].as_object().unwrap() {
        for row in list.as_array().unwrap() {
            let id = IDS.iter().find_map(|name| row.get(name)).unwrap();
            let run = archive["run"]["id"].to_string();
            let key = [run, table.clone(), id.to_string()];
            assert_eq!(rows.insert(key, row.clone()), None, "a row is there twice");
        }
    }
    rows
}

proptest! {
    #![proptest_config(config(24))]

    #[test]
    fn the_archives_hold_the_last_version_of_every_row_that_any_export_saw(
        (era, writes) in history(),
    ) {
        let (orca, directory) = (Fixture::new(era), tempfile::tempdir().unwrap());
        let mut seen = BTreeMap::new();
        let mut export_all = || {
            let source = open(&orca);
            let ids = every_id(&source);
            for archive in source.export_each(&ids).map(Result::unwrap) {
                assert_ne!(archive.save_in(&directory).unwrap().outcome, KeptEarlier);
                for (key, row) in rows_of(archive.as_json()) {
                    if row["content"]["text"] != "" || !seen.contains_key(&key) {
                        seen.insert(key, row);
                    }
                }
            }
        };
        let mut writer = Writer::new(&orca);
        for (action, pick) in writes {
            writer.apply((action, pick), &mut || if pick % 2 == 0 { export_all() });
            match pick % 8 {
                0 | 1 => export_all(),
                2 if orca.era() >= Era::Runs => orca.sql(SHRINK_TO_POINTERS),
                _ => {}
            }
        }
        export_all();

        let files = fs::read_dir(&directory).unwrap();
        let mut kept: BTreeMap<_, _> = files
            .flat_map(|file| rows_of(&fs::read_to_string(file.unwrap().path()).unwrap()))
            .collect();
        for (key, mut row) in seen {
            let kept_row = kept.remove(&key).unwrap_or_default();
            if key[1] == "deliveries" && kept_row["status"] == "unknown" {
                row["status"] = "unknown".into();
            }
            prop_assert_eq!(kept_row, row, "{:?}", key);
        }
        prop_assert_eq!(kept, BTreeMap::new());
    }
}
