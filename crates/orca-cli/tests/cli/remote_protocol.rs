//! What travels between two orca-viz, and what this side makes of a far side that lies.

use std::process::Stdio;

use orca_fixtures::testing::{assert_has, assert_lacks};
use orca_fixtures::{CAPABILITY_TOKEN, SECRET, scenarios};
use serde_json::{Value, json};

use crate::support::{Running, User, each};

/// The start of a connection, as version 0.1.0 sent it.
const SAMPLE: &str = include_str!("../samples/remote-v1.jsonl");

/// Someone whose `ssh` prints this text, and then stays connected.
fn hearing(text: &str) -> User {
    let user = User::new();
    user.write("frames", text);
    user.install("ssh", "cat frames; exec cat > /dev/null");
    user
}

/// Gives what a plain value is to be replaced with, if anything.
type Change = fn(&Value) -> Option<Value>;

fn change_values(value: &mut Value, change: Change) {
    let inner: Vec<_> = match value {
        Value::Array(items) => items.iter_mut().collect(),
        Value::Object(fields) => fields.values_mut().collect(),
        plain => {
            *plain = change(plain).unwrap_or_else(|| plain.take());
            return;
        }
    };
    for value in inner {
        change_values(value, change);
    }
}

fn is_time(value: &Value) -> bool {
    value
        .as_str()
        .is_some_and(|text| chrono::DateTime::parse_from_rfc3339(text).is_ok())
}

#[test]
fn version_1_is_still_understood() {
    let outcome = hearing(SAMPLE)
        .run("attention --brief --remote vps")
        .succeeded();
    assert_has(&outcome.stderr, "upgrade the one on that machine");
    insta::assert_snapshot!(outcome.stdout);
}

#[test]
fn a_viewer_of_version_0_1_0_gets_the_runs_and_is_told_to_upgrade() {
    let orca = scenarios::runs();
    let user = User::of(&orca);
    let mut command = user.command(["remote-serve"]);
    command.stdin(Stdio::piped());
    let mut far = Running::start(command);
    far.send(include_str!("../samples/remote-v1-request.jsonl").trim_end());
    let update = far.stdout.until("\"update\"");
    assert_has(&update, "Ship the payments service");
    assert_has(&update, "upgrade the one on the machine that you view from");
}

#[test]
fn an_idle_far_side_sends_spaces_and_its_lines_stay_json() {
    let orca = scenarios::runs();
    let user = User::of(&orca);
    let mut command = user.command(["remote-serve"]);
    command.stdin(Stdio::piped());
    let far = Running::start(command);
    far.stdout.until("\"clock\"");
    let second = far.stdout.until("\"clock\"");
    assert!(second.starts_with(' '), "{second:?}");
    assert!(serde_json::from_str::<Value>(&second).unwrap()["clock"].is_string());
}

#[test]
fn a_clock_that_is_a_year_out_raises_no_finding() {
    let shifted = |years: i32| {
        let (_, clock) = SAMPLE.split_once("{\"clock\":\"").unwrap();
        let year: i32 = clock[..4].parse().unwrap();
        let frames = SAMPLE.replace(&format!("\"{year}-"), &format!("\"{}-", year + years));
        let document = hearing(&frames).json("attention --remote vps");
        each(&document["findings"], "kind").join(" ")
    };
    assert_eq!([shifted(-1), shifted(1)], [shifted(0), shifted(0)]);
}

#[test]
fn no_secret_leaves_the_far_side() {
    let orca = scenarios::hostile();
    let user = User::new();
    let (program, database) = (env!("CARGO_BIN_EXE_orca-viz"), orca.path().display());
    user.install(
        "ssh",
        &format!("'{program}' --db '{database}' remote-serve | tee -a wire"),
    );
    for line in ["tasks", "log", "search dcap_", "export --all --out kept"] {
        user.run(&format!("{line} --remote vps")).succeeded();
    }
    let wire = user.read("wire");
    assert!(wire.contains("\"answer\"") && wire.contains("capability redacted"));
    let pane = orca.run("Another").coordinator.pane.unwrap();
    user.run("runs --remote vps").succeeded();
    let wire = user.read("wire");
    for secret in [SECRET, CAPABILITY_TOKEN, &pane] {
        assert_lacks(&wire, secret);
    }
}

#[test]
fn extreme_or_hostile_values_never_crash_it_nor_reach_the_terminal() {
    let changes: [Change; 4] = [
        |value| is_time(value).then(|| json!("+262142-12-31T23:59:59Z")),
        |value| is_time(value).then(|| json!("-262143-01-01T00:00:00Z")),
        |value| value.is_number().then(|| json!(i64::MAX)),
        |value| {
            let text = value.as_str().filter(|text| text.contains([' ', '/']))?;
            Some(json!(format!("{text}\x1b]0;x\x07\n$(touch ran)")))
        },
    ];
    for change in changes {
        let lines = SAMPLE.lines().map(|line| match serde_json::from_str(line) {
            Ok(mut frame) => {
                change_values(&mut frame, change);
                format!("{frame}\n")
            }
            Err(_) => format!("{line}\n"),
        });
        let user = hearing(&lines.collect::<String>());
        for line in [
            "attention",
            "runs",
            "tasks",
            "status --short",
            "timeline",
            "log",
            "ledger",
        ] {
            let outcome = user.run(&format!("{line} --remote vps"));
            assert!(
                outcome.code <= 1 && !outcome.stderr.contains("panicked"),
                "{outcome}"
            );
            assert!(!outcome.to_string().contains('\x1b'), "{outcome}");
        }
        assert!(!user.path("ran").exists());
    }
}

#[test]
fn what_is_not_the_protocol_is_an_outage() {
    let greeting = "orca-viz-remote 1 0.1.0\n";
    for frames in [
        format!("{greeting}not json\n"),
        format!("{greeting}{{\"run\":\"touch ran\"}}\n"),
        format!(
            "{greeting}{{\"update\":{{\"evidence\":{}\n",
            "[".repeat(100_000)
        ),
        "banner\n".repeat(100_000),
    ] {
        let findings = hearing(&frames).json("attention --remote vps")["findings"].take();
        assert_eq!(each(&findings, "kind"), ["machine-unreachable"]);
        assert_has(&findings.to_string(), "was refused");
    }
}
