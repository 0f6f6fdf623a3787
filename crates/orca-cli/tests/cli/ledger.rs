//! `orca-viz ledger`. The rules are tested in the model; this is the wiring, and real processes.

use std::collections::BTreeSet;
use std::process::{Command, Stdio};
use std::time::Instant;
use std::{fs, thread};

use orca_fixtures::{Era, Fixture, Host, Start, Task, scenarios};
use serde_json::{Value, json};

use crate::support::{User, each};

/// A run with one task, which its agent reports as done.
fn finished(start: Start) -> (Fixture, Task) {
    let orca = Fixture::new(Era::Runs);
    let task = orca.task(orca.run("Rebuild checkout"), "Receipts");
    orca.succeed(orca.start_with(task, start));
    (orca, task)
}

fn finished_remotely() -> (Fixture, Task) {
    finished(Start::default().host(Host::Ssh("box")))
}

fn entry(user: &User, line: &str) -> Value {
    user.json(&format!("ledger {line}"))["entries"][0].take()
}

fn notes(user: &User) -> Vec<String> {
    let events = entry(user, "show task_")["events"].take();
    let events = events.as_array().unwrap().iter();
    let texts = events.map(|event| event["action"]["text"].as_str());
    texts.map(|text| text.unwrap().to_owned()).collect()
}

fn note(user: &User, text: &str) -> Command {
    let mut command = user.command(["ledger", "note", "task_", text, "--actor", "kim"]);
    command.stdout(Stdio::null()).stderr(Stdio::null());
    command
}

#[test]
fn remote_work_is_reviewed_attested_and_accepted() {
    let (orca, _) = finished_remotely();
    let transcript = User::of(&orca).transcript(&[
        "ledger",
        "ledger check task_ --actor kim -- true",
        "ledger accept task_ --actor kim",
        "ledger attest task_ --diff main..4f2a9c1 Printed --actor kim",
        "ledger accept task_ --actor kim",
        "ledger show task_",
        "ledger run_nothing",
        "ledger latest export",
    ]);
    let lines = transcript.lines().filter(|line| {
        !line.starts_with("! ") || line.starts_with("! error") || line.starts_with("!  ")
    });
    let timeless = lines.map(|line| match line.rsplit_once(" · ") {
        Some((fact, age)) if age.ends_with(" ago") => format!("{fact} · [age]"),
        _ if line.starts_with("  20") => format!("  [time]{}", &line[21..]),
        _ => line.to_owned(),
    });
    insta::assert_snapshot!(timeless.collect::<Vec<_>>().join("\n"));
}

#[test]
fn each_command_records_its_action_and_prints_the_entry() {
    let (orca, task) = finished_remotely();
    let user = User::of(&orca);
    let check = |line: &str, state: &str, action: Value| {
        let entry = entry(&user, &format!("{line} --actor kim"));
        let event = entry["events"].as_array().unwrap().last().unwrap();
        assert_eq!(event["action"], action, "{line}");
        assert_eq!(entry["state"], state, "{line}");
    };
    let waiting = "awaiting_review";
    let added = json!({"kind": "add_criterion", "text": "Prints"});
    check("criterion add task_ Prints", waiting, added);
    let attested = json!({"kind": "attest", "text": null, "criteria": [1], "diff": null});
    check("attest task_ --criterion 1", waiting, attested);
    let reset = json!({"kind": "reset_criterion", "number": 1});
    check("criterion reset task_ 1", waiting, reset);
    let held = json!({"kind": "hold", "reason": "Later"});
    check("hold task_ Later", "on_hold", held);
    for (kind, state) in [
        ("resume", waiting),
        ("drop", "dropped"),
        ("reopen", waiting),
    ] {
        let action = json!({"kind": kind, "reason": null});
        check(&format!("{kind} task_"), state, action);
    }
    let entry = entry(&user, "latest");
    for (key, value) in [
        ("task_id", json!(task.id)),
        ("host", json!("ssh:box")),
        ("worktree", json!("/home/dev/orca/workspaces/harbor/main")),
        ("branch", json!(null)),
        ("agent_complete", json!(true)),
        ("human_accepted", json!(false)),
    ] {
        assert_eq!(entry.get(key), Some(&value));
    }
    assert!(entry["last_observed_at"].is_string());
    assert_eq!(entry["missing"][0], "Criterion 1 is not met: Prints");
}

#[test]
#[cfg(unix)]
#[ignore = "needs git"]
fn a_check_runs_in_the_worktree_with_no_shell_and_sets_the_exit_code() {
    let tree = crate::support::repository();
    let (orca, _) = finished(Start::default().worktree("shop", tree.path().to_str().unwrap()));
    fs::write(tree.path().join("$HOME;x"), "found\n").unwrap();
    let user = User::of(&orca);
    let path = std::env::var("PATH").unwrap();
    // As inside a Git hook. orca-viz must still read the task's own repository.
    let variables = [("PATH", &*path), ("USER", "kim"), ("GIT_DIR", "/nowhere")];
    let check = |file| {
        let args = ["ledger", "check", "task_", "--json", "--", "cat", file];
        user.run_in(&variables, &args)
    };
    let passed = check("$HOME;x").succeeded();
    assert_eq!(passed.json()["entries"][0]["state"], "awaiting_review");
    assert_eq!(passed.stderr, "found\n");
    let failed = check("absent");
    assert_eq!(failed.code, 1);
    assert_eq!(failed.json()["entries"][0]["state"], "checks_failed");

    let without_git = entry(&user, "latest");
    assert_eq!(
        without_git["git"],
        json!({"status": "unreadable", "detail": "git was not found"})
    );
}

#[test]
#[cfg(unix)]
fn with_no_name_in_the_environment_the_actor_is_the_accounts_login_name() {
    let (orca, _) = finished_remotely();
    let login = Command::new("id").arg("-un").output().unwrap().stdout;
    let entry = entry(&User::of(&orca), "note task_ Nightly");
    assert_eq!(
        entry["events"][0]["actor"],
        str::from_utf8(&login).unwrap().trim()
    );
}

#[test]
fn a_ledger_moves_to_a_machine_without_orca_and_is_read_there() {
    let (orca, task) = finished_remotely();
    let (here, there) = (User::of(&orca), User::new());
    assert!(note(&here, "Seen").status().unwrap().success());
    let file = there.path("copy.json");
    here.run_with(&["ledger", "export", "--out", file.to_str().unwrap()])
        .succeeded();
    assert_eq!(
        there.json("ledger import copy.json")["imported"]["added"],
        1
    );

    fs::write(&file, here.output("ledger export")).unwrap();
    let mut again = there.command(["ledger", "import", "-"]);
    let again = again.stdin(fs::File::open(file).unwrap()).output().unwrap();
    assert_eq!(again.stdout, b"Tasks: 0 added, 0 extended, 1 unchanged\n");

    let (with_orca, without) = (here.json("ledger"), there.json("ledger"));
    assert_eq!(without["format"], with_orca["format"]);
    assert_eq!(without["source"], Value::Null);
    assert_eq!(each(&without["entries"], "task_id"), [&*task.id]);
}

#[test]
fn the_ledger_is_never_written_over() {
    let (orca, _) = finished_remotely();
    let user = User::of(&orca);
    let path = user.path("mine/ledger.json");
    let run = |line: &str| {
        user.run_in(
            &[("ORCA_VIZ_HOME", "mine")],
            &Vec::from_iter(line.split(' ')),
        )
    };
    let check_refused = |line, reason| {
        let before = fs::read(&path).unwrap();
        run(line).failed(1, reason);
        assert_eq!(fs::read(&path).unwrap(), before);
    };
    run("ledger note task_ Seen --actor kim").succeeded();
    check_refused(
        "ledger export --out mine/ledger.json",
        "is the ledger itself",
    );
    fs::write(&path, "{\"format\": \"orca-viz.le").unwrap();
    for line in [
        "ledger",
        "ledger export",
        "ledger note task_ Again --actor kim",
    ] {
        check_refused(line, "ledger.json is not a readable ledger");
    }
}

#[test]
fn concurrent_writers_and_kill_9_lose_nothing_that_was_acknowledged() {
    const NOTES: u32 = 12;

    let (orca, _) = finished_remotely();
    let user = User::of(&orca);
    let write = |name: &str, is_killed: bool| {
        let started = Instant::now();
        assert!(note(&user, name).status().unwrap().success());
        let lifetime = started.elapsed();
        let mut acknowledged = vec![name.to_owned()];
        for number in 0..NOTES {
            let text = format!("{name} {number}");
            let mut child = note(&user, &text).spawn().unwrap();
            if is_killed {
                // The kills are spread over the whole life of a command.
                thread::sleep(lifetime * number / NOTES);
                child.kill().unwrap();
            }
            let succeeded = child.wait().unwrap().success();
            assert!(succeeded || is_killed);
            acknowledged.extend(succeeded.then_some(text));
        }
        acknowledged
    };
    let acknowledged = thread::scope(|scope| {
        let writers = [("a", false), ("b", false), ("c", true), ("d", true)];
        let writers = writers.map(|(name, is_killed)| scope.spawn(move || write(name, is_killed)));
        writers.map(|writer| writer.join().unwrap()).concat()
    });
    assert!(
        acknowledged.len() < 4 * (NOTES as usize + 1),
        "some were killed in time"
    );
    let kept = notes(&user);
    assert_eq!(kept.iter().collect::<BTreeSet<_>>().len(), kept.len());
    assert!(
        acknowledged.iter().all(|text| kept.contains(text)),
        "{kept:?}"
    );
}

#[test]
fn text_from_agents_and_people_reaches_the_terminal_as_text() {
    let (remote, _) = finished_remotely();
    let (writer, hostile) = (User::of(&remote), scenarios::hostile());
    let escapes = "a\x1b]0;title\x07\u{9b}2J\u{202e}b";
    assert!(note(&writer, escapes).status().unwrap().success());
    let reader = User::of(&hostile);
    for (user, line) in [
        (&writer, "show task_"),
        (&writer, "export"),
        (&reader, ""),
        (&reader, "--json"),
    ] {
        let printed = user.output(&format!("ledger {line}"));
        assert_eq!(orca_model::printable(&printed), printed);
    }
}
