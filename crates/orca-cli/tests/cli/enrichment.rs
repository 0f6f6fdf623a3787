//! `--orca-enrichment`, with the model's stand-in for Orca's command line.

use std::fs;

use orca_fixtures::testing::{assert_has, assert_lacks};
use orca_fixtures::{CAPABILITY_TOKEN, Era, Fixture};
use serde_json::{Value, json};

use crate::support::{Outcome, User, each};

const STAND_IN: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../orca-model/tests/stand-in/orca-ide"
);

/// A running Orca whose command line lists these worktrees, and no terminals.
fn listing(worktrees: Value) -> Fixture {
    let orca = Fixture::new(Era::Runs);
    orca.mark_running();
    orca.answer_command("worktree", json!({"worktrees": worktrees}));
    orca.answer_command("terminal", json!({"terminals": []}));
    orca
}

/// Runs a command with the flag, and with this program for Orca's command line.
fn enriched(user: &User, program: &str, line: &str) -> Outcome {
    let args = Vec::from_iter(line.split(' ').chain(["--orca-enrichment"]));
    user.run_in(&[("ORCA_CLI_COMMAND", program)], &args)
}

#[test]
fn no_field_of_the_live_context_shows_a_token_whole_or_clipped() {
    for token in [CAPABILITY_TOKEN, &CAPABILITY_TOKEN[..12]] {
        let text = format!("orca send --capability {token}");
        let agent = json!({"paneKey": text, "state": "blocked", "agentType": text,
            "toolName": text, "toolInput": text});
        let worktree = json!({"repo": text, "path": text, "branch": text, "hostId": text,
            "agents": [agent]});
        let orca = listing(json!([worktree]));
        let user = User::of(&orca);
        for line in ["status", "status --json", "attention", "attention --json"] {
            let printed = enriched(&user, STAND_IN, line).stdout;
            assert_has(&printed, "[capability");
            assert_lacks(&printed, "dcap_");
        }
    }
}

#[test]
fn orca_is_asked_only_with_the_flag_and_never_through_another_server() {
    let agent = json!({"paneKey": "t:l", "state": "blocked", "agentType": "claude"});
    let orca = listing(json!([{"repo": "blog", "path": "/src/blog", "agents": [agent]}]));
    let user = User::of(&orca);
    let variables = [
        ("ORCA_CLI_COMMAND", STAND_IN),
        ("ORCA_ENVIRONMENT", "elsewhere"),
    ];
    user.run_in(&variables, &["attention", "--check"])
        .succeeded();
    assert!(!orca.dir().join("calls").exists());

    let asked = user.run_in(&variables, &["attention", "--check", "--orca-enrichment"]);
    assert_eq!(asked.code, 3);
    assert_has(&asked.stdout, "waits at a prompt");
    assert_has(&asked.stdout, "runs in /src/blog");
}

#[test]
fn a_failing_program_costs_a_warning_and_nothing_else() {
    let orca = Fixture::new(Era::Runs);
    orca.worker(orca.run("Ship it"), "Work");
    orca.mark_running();
    let user = User::of(&orca);
    let line = "status --now 2026-08-20T09:05:00Z";
    let outcome = enriched(&user, user.path("absent").to_str().unwrap(), line).succeeded();
    assert_eq!(outcome.stdout, user.run(line).stdout);
    assert_has(&outcome.stderr, "absent`, was not found");
}

#[test]
fn plan_limits_are_all_that_is_taken_from_the_accounts() {
    let orca = listing(json!([]));
    let now = chrono::Utc::now().timestamp_millis();
    let window = |used: u32, minutes: u32, resets_in_minutes: i64| json!({"usedPercent": used, "windowMinutes": minutes, "resetsAt": now + resets_in_minutes * 60_000});
    let limits = json!({
        "claude": {"session": window(96, 300, 90), "weekly": window(40, 10_080, 5000), "updatedAt": now},
        "gemini": {"session": window(99, 300, -5), "weekly": null, "updatedAt": now - 3_600_000},
        "codex": null,
    });
    let accounts = json!({"accounts": [{"email": "kim@example.org"}], "rateLimits": limits});
    orca.answer_command("account", accounts);

    let user = User::of(&orca);
    let run = |line| {
        let outcome = enriched(&user, STAND_IN, line).succeeded();
        assert_lacks(&outcome.to_string(), "kim@");
        outcome
    };
    let status = run("status --json").json();
    let keys = ["kind", "window_minutes", "used_percent"];
    let limits = status["limits"].as_array().unwrap().iter();
    let limits = Value::from_iter(limits.map(|limit| json!(keys.map(|key| &limit[key]))));
    assert_eq!(
        limits,
        json!([["claude", 300, 96.0], ["claude", 10_080, 40.0]])
    );
    assert_has(&run("status").stdout, "claude · 5 hours: 96%, resets");
    let attention = run("attention --json").json();
    assert_eq!(each(&attention["findings"], "kind"), ["plan-limit"]);
    run("doctor");
    let calls = fs::read_to_string(orca.dir().join("calls")).unwrap();
    assert_has(&calls, "account list --json\n");
    assert_eq!(user.json("status")["limits"], json!([]));
}
