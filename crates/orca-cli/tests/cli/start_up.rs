//! Mistakes: each gets its cause, the next step and the right exit code.

use std::{fs, io};

use insta::assert_snapshot;
use orca_fixtures::testing::assert_has;
use orca_fixtures::{Era, Fixture, scenarios};

use crate::support::User;

#[test]
#[cfg(target_os = "linux")]
fn without_orca() {
    assert_snapshot!(User::new().transcript(&["status", "--list-dbs"]));
}

#[test]
#[cfg(unix)]
fn files_that_cannot_be_read() {
    let orca = scenarios::runs();
    let user = User::of(&orca);
    let whole = fs::read(orca.path()).unwrap();
    let other = Fixture::new(Era::Runs);
    other.sql("DROP TABLE tasks");
    fs::copy(other.path(), user.path("other.db")).unwrap();
    for (name, bytes) in [
        ("empty.db", &b""[..]),
        (
            "notes.txt",
            b"Not a database, but long enough to have held the header of one.",
        ),
        ("cut.db", &whole[..whole.len() / 2]),
        ("broken.json", b"{\"provenance\": {\n"),
    ] {
        user.write(name, bytes);
    }
    assert_snapshot!(user.transcript(&[
        "--port 0 --db missing.db",
        "--port 0 --db tmp",
        "--port 0 --db empty.db",
        "--port 0 --db notes.txt",
        "--port 0 --db cut.db",
        "--port 0 --db other.db",
        "runs --archive missing.json",
        "runs --archive broken.json",
        "runs --archive other.db",
        "runs --archive tmp",
    ]));
}

#[test]
fn ids_that_name_nothing_or_too_much() {
    let orca = scenarios::runs();
    let elsewhere = format!(
        "log {} --task {}",
        orca.run_id("Audit the dependencies"),
        orca.task_id("Refunds")
    );
    let lines = [
        "show run_nope",
        "show run_",
        "task task_",
        "task nope --json",
        &elsewhere,
    ];
    assert_snapshot!(User::of(&orca).transcript(&lines));
}

#[test]
fn wrong_command_lines() {
    let orca = scenarios::empty();
    let user = User::of(&orca);
    let first_line = |line| {
        let outcome = user.run(line);
        assert_eq!(outcome.code, 2, "{outcome}");
        assert_eq!(outcome.stdout.as_str(), "", "{outcome}");
        let reason = outcome.stderr.split("\n\n").next().unwrap().to_owned();
        format!("$ orca-viz {line}\n{reason}\n")
    };
    assert_snapshot!(
        [
            "--db a --archive b",
            "--db a runs --archive b",
            "--archive a --list-dbs",
            "--archive a --watch",
            "runs --archive a --poll-interval 100",
            "--archive a status --orca-enrichment",
            "--demo runs --db a",
            "--port 0 runs",
            "--list-dbs runs",
            "--notify-command say top",
            "top --json",
            "--json tasks --csv",
            "--poll-interval 0",
            "--host example.org",
            "runs --now yesterday",
            "runs --threshold worker-silent",
            "runs --threshold gate-pending=1m",
            "runs --ignore-rule silent",
            "status --since lately",
            "wait --until finished",
            "wait --timeout soon",
            "export",
            "export --all",
            "export --all --out -",
            "tasks --page 2",
        ]
        .map(first_line)
        .join("\n")
    );
}

#[test]
fn help_and_version_are_results() {
    let user = User::new();
    assert_eq!(
        user.output("--version"),
        format!("orca-viz {}\n", env!("CARGO_PKG_VERSION"))
    );
    assert_has(&user.output("--help"), "Exit codes");
}

#[test]
fn top_in_a_pipe_points_to_status() {
    let outcome = User::of(&scenarios::runs()).run("top");
    assert_eq!(outcome.failed(1, "orca-viz status").stdout, "");
}

#[test]
fn a_closed_pipe_ends_quietly_and_keeps_the_exit_code() {
    let orca = scenarios::stuck();
    let user = User::of(&orca);
    for (line, code) in [
        ("--help", 0),
        ("completions zsh", 0),
        ("tasks", 0),
        ("show --json", 0),
        ("log --follow", 0),
        ("export latest --out -", 0),
        ("attention --check", 3),
        ("attention --check --json", 3),
    ] {
        let (reader, writer) = io::pipe().unwrap();
        drop(reader);
        let mut command = user.command(line.split(' '));
        let output = command.stdout(writer).output().unwrap();
        let said = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(code), "{line}: {said}");
        assert!(!said.contains("error"), "{line}: {said}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_an_error() {
    let orca = scenarios::runs();
    let full = fs::File::create("/dev/full").unwrap();
    let output = User::of(&orca)
        .command(["runs", "--json"])
        .stdout(full)
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert_snapshot!(String::from_utf8(output.stderr).unwrap(), @"error: could not print: No space left on device (os error 28)");
}
