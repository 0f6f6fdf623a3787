//! Taking a run along, and replaying it.

use std::fs;

use insta::assert_snapshot;
use orca_fixtures::testing::assert_has;
use orca_fixtures::{Era, Fixture, Mail, Run, scenarios};

use crate::support::{User, each};

fn exported(orca: &Fixture, objective: &str, format: &str) -> String {
    let run = orca.run_id(objective);
    let line = format!("export {run} --format {format} --out -");
    User::of(orca).output(&line)
}

#[test]
fn markdown() {
    let orca = scenarios::runs();
    assert_snapshot!(exported(&orca, "Ship the payments service", "markdown"));
}

/// History is listed with only its last message, so damage to another shows once it is read whole.
#[test]
fn an_archive_that_proves_damaged_late_is_named_once() {
    let orca = Fixture::new(Era::Runs);
    let old = orca.run("Old");
    let worker = orca.start(orca.task(old, "Paint"));
    orca.heartbeat(worker);
    orca.succeed(worker);
    let user = User::of(&orca);
    user.run("export --all --out kept").succeeded();
    orca.batch(|| orca.prune(old));
    orca.task(orca.run("New"), "Build");

    let file = user
        .path("kept")
        .read_dir()
        .unwrap()
        .next()
        .unwrap()
        .unwrap();
    let mut archive: serde_json::Value =
        serde_json::from_slice(&fs::read(file.path()).unwrap()).unwrap();
    archive["records"]["messages"][0]["subject"] = 7.into();
    fs::write(file.path(), archive.to_string()).unwrap();

    for command in ["tasks", "tasks --json", "ledger"] {
        let outcome = user.run(&format!("{command} --history kept")).succeeded();
        let name = file.file_name();
        let warnings = outcome.stderr.lines().filter(|line| {
            line.starts_with("warning: Passed over 1 file") && line.contains(name.to_str().unwrap())
        });
        assert_eq!(warnings.count(), 1, "{outcome}");
        assert!(outcome.stdout.contains("Build"), "{outcome}");
    }
}

#[test]
fn mermaid() {
    let orca = scenarios::runs();
    let runs = [
        "Audit the dependencies",
        "Replace the image resizer",
        "Plan the next quarter",
    ];
    assert_snapshot!(
        runs.map(|objective| exported(&orca, objective, "mermaid"))
            .join("\n")
    );
}

#[test]
fn the_name_of_the_file_chooses_the_format_unless_the_flag_does() {
    let orca = scenarios::runs();
    let user = User::of(&orca);
    for (flags, name, start) in [
        ("", "run", "{"),
        ("", "run.json", "{"),
        ("", "run.HTML", "<!doctype html>"),
        ("", "run.md", "## "),
        ("", "run.mmd", "flowchart"),
        ("--format mermaid", "graph.md", "flowchart"),
    ] {
        user.run(&format!("export latest --out {name} {flags}"))
            .succeeded();
        let text = fs::read_to_string(user.path(name)).unwrap();
        assert!(text.to_lowercase().starts_with(start), "{name}");
        #[cfg(unix)]
        assert_eq!(orca_fixtures::testing::mode(&user.path(name)), 0o600);
    }
}

#[test]
fn exporting_everything_again_writes_only_what_has_grown() {
    let orca = Fixture::new(Era::Runs);
    let [_, grows, shrinks] = ["Same", "Grows", "Shrinks"].map(|objective| {
        let worker = orca.worker(orca.run(objective), "Work");
        orca.pass_minutes(1);
        orca.status(worker, "Begun", objective);
        worker
    });
    let user = User::of(&orca);
    let mut transcript = user.transcript(&["export --all --out kept/runs"]);
    orca.succeed(grows);
    orca.sql("DELETE FROM messages WHERE body = 'Shrinks'");
    orca.task(shrinks.task.run, "More");
    let single = format!("export {} --out kept/runs", shrinks.task.run.id);
    transcript += "\n";
    transcript += &user.transcript(&["export --all --out kept/runs", &single]);
    assert_snapshot!(transcript);

    let kept = user.json("search begun --archive kept/runs");
    assert_eq!(kept["total"], 3);
}

#[test]
fn exporting_everything_saves_unplaced_mail_and_fails_if_a_run_is_not_saved() {
    let orca = Fixture::new(Era::Runs);
    orca.run("Ship it");
    orca.send(Mail::new("term_one", "term_other", "Stray"));
    let user = User::of(&orca);
    let first = user.json("export --all --out kept");
    assert_eq!(user.json("search stray --archive kept")["total"], 1);

    let path = user.path(each(&first["exports"], "path")[0]);
    fs::write(&path, "{").unwrap();
    user.run("export --all --out kept")
        .failed(1, "did not save");
    assert_eq!(fs::read(path).unwrap(), b"{");
}

#[test]
fn an_archive_gives_way_to_another_export_only_while_orca_still_has_all_of_it() {
    let orca = Fixture::new(Era::Runs);
    let [pruned, other] = ["Pruned", "Other"].map(|objective| orca.run(objective));
    orca.task(pruned, "Work");
    let user = User::of(&orca);
    let export = |run: Run, format| {
        let line = format!("export {} --out run.json --format {format}", run.id);
        user.run(&line).code
    };
    assert_eq!([export(other, "json"), export(other, "markdown")], [0, 0]);
    assert_eq!([export(other, "json"), export(pruned, "json")], [0, 0]);
    orca.prune(pruned);
    assert_eq!([export(other, "json"), export(other, "markdown")], [1, 1]);
    let runs = user.json("runs --archive run.json");
    assert_eq!(each(&runs["runs"], "label"), ["Pruned"]);
}

#[test]
fn a_file_that_cannot_be_written_fails_and_spares_the_others() {
    let orca = scenarios::runs();
    let user = User::of(&orca);
    let first = user.json("export --all --format markdown --out notes");
    let paths = each(&first["exports"], "path");
    fs::remove_dir_all(user.path("notes")).unwrap();
    fs::create_dir_all(user.path(paths[0])).unwrap();

    user.run("export --all --format markdown --out notes")
        .failed(1, "could not write");
    assert!(paths[1..].iter().all(|path| user.path(path).is_file()));
}

#[test]
fn a_replay_prints_what_the_database_did() {
    let orca = scenarios::runs();
    let user = User::of(&orca);
    let now = format!("--now {}", orca.now().to_rfc3339());
    user.run(&format!("export --all --out kept {now}"))
        .succeeded();
    let (run, task) = (
        orca.run_id("Ship the payments service"),
        orca.task_id("Card adapter"),
    );
    for line in [
        format!("show {run}"),
        format!("log {run}"),
        format!("timeline {run}"),
        format!("task {task}"),
        format!("attention {run}"),
        format!("export {run} --format markdown --out -"),
        "tasks".to_owned(),
        "agents".to_owned(),
        "search payment".to_owned(),
    ] {
        let replayed = user
            .run(&format!("{line} --archive kept {now}"))
            .succeeded();
        assert_has(&replayed.stderr, "archived");
        // An archive leaves out where Orca keeps its data, and why an agent could not be found.
        let live = user.run(&format!("{line} {now} --no-agent-files")).stdout;
        let live = live.replace("ORCA_USER_DATA_PATH=$ORCA ", "");
        assert_eq!(replayed.stdout, live, "{line}");
    }
    let totals = |source| user.json(&format!("status {source} {now}"))["totals"].take();
    assert_eq!(totals("--archive kept"), totals(""));
}
