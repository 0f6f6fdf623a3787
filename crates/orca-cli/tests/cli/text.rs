//! What each command prints for a person.

use insta::assert_snapshot;
use orca_fixtures::testing::assert_has;
use orca_fixtures::{Fixture, scenarios};

use crate::support::User;

const PAYMENTS: &str = "Ship the payments service";

fn transcript(orca: &Fixture, lines: &[impl AsRef<str>]) -> String {
    User::of(orca).transcript(lines)
}

#[test]
fn runs() {
    let lines = [
        "runs",
        "runs --needs-me",
        "runs --agent gemini",
        "runs nothing-like-it",
    ];
    assert_snapshot!(transcript(&scenarios::newest(), &lines));
}

#[test]
fn before_orca_had_runs() {
    assert_snapshot!(transcript(
        &scenarios::old(),
        &["runs", "show", "agents latest"]
    ));
}

#[test]
fn before_anything_has_run() {
    let lines = [
        "runs",
        "status",
        "attention --check",
        "tasks",
        "agents",
        "show",
        "export --all --out kept",
    ];
    assert_snapshot!(transcript(&scenarios::empty(), &lines));
}

#[test]
fn show() {
    let orca = scenarios::runs();
    let runs = [
        PAYMENTS,
        "Audit the dependencies",
        "Split the webhook work",
        "Plan the next quarter",
    ];
    let lines = runs.map(|objective| format!("show {}", orca.run_id(objective)));
    assert_snapshot!(transcript(&orca, &lines));
}

#[test]
fn task() {
    let orca = scenarios::runs();
    let tasks = [
        "Design the payment API",
        "Card adapter",
        "Refunds",
        "Purge the CDN",
        "Audit on Windows",
    ];
    let lines = tasks.map(|title| format!("task {} --output", orca.task_id(title)));
    assert_snapshot!(transcript(&orca, &lines));
}

#[test]
fn log() {
    let orca = scenarios::runs();
    let run = orca.run_id(PAYMENTS);
    let lines = [
        format!("log {run}"),
        format!("log {run} --agent A3"),
        format!("log --task {}", orca.task_id("Refunds")),
        format!("log {run} --agent A99"),
    ];
    assert_snapshot!(transcript(&orca, &lines));
}

#[test]
fn tasks() {
    let lines = [
        "tasks",
        "tasks payments/*adapter --agent codex",
        "tasks payments --status done,blocked",
        "tasks --needs-me",
        "tasks --sort duration --limit 3 --page 2",
        "tasks audit --csv",
    ];
    assert_snapshot!(transcript(&scenarios::runs(), &lines));
}

#[test]
fn agents() {
    assert_snapshot!(transcript(
        &scenarios::newest(),
        &["agents", "agents --run latest --agent opencode"]
    ));
}

#[test]
fn timeline() {
    let orca = scenarios::runs();
    let runs = [PAYMENTS, "Audit the dependencies", "Plan the next quarter"];
    let lines = runs.map(|objective| format!("timeline {}", orca.run_id(objective)));
    assert_snapshot!(transcript(&orca, &lines));
}

#[test]
fn search() {
    let lines = [
        "search PAYMENT api",
        "search audit --limit 2",
        "search zebra",
    ];
    assert_snapshot!(transcript(&scenarios::runs(), &lines));
}

#[test]
fn status() {
    let lines = ["status --since 20m", "status --short"];
    assert_snapshot!(transcript(&scenarios::control_room(), &lines));
}

/// The commands that findings suggest name Orca's program, and are quoted, as the platform has it.
#[test]
#[cfg(target_os = "linux")]
fn attention() {
    let orca = scenarios::control_room();
    let dormant = format!("attention --check {}", orca.run_id("Try a monorepo"));
    assert_snapshot!(transcript(&orca, &["attention --check", &dormant]));
}

#[test]
fn colour_is_for_terminals_and_those_who_ask() {
    let orca = scenarios::runs();
    let user = User::of(&orca);
    let is_coloured =
        |variables: &[(&str, &str)]| user.run_in(variables, &["runs"]).stdout.contains('\x1b');
    assert!(!is_coloured(&[]));
    assert!(is_coloured(&[("CLICOLOR_FORCE", "1")]));
    assert!(!is_coloured(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")]));
}

#[test]
fn completions_offer_commands_flags_and_rules() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let script = User::new().output(&format!("completions {shell}"));
        assert_has(&script, "attention");
        assert_has(&script, "needs-me");
        assert!(!script.contains("demo-writer"), "{shell}");
    }
}
