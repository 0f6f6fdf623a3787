//! `--orca-enrichment`, with the model's stand-in for Orca's command line.

use std::fs;

use orca_fixtures::{CAPABILITY_TOKEN, Era, Fixture};
use serde_json::{Value, json};

use crate::support::User;

const STAND_IN: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../orca-model/tests/stand-in/orca-ide"
);

/// Has the stand-in list these worktrees and no terminals, unless it is sent to another server.
fn list_worktrees(orca: &Fixture, worktrees: Value) {
    let runtime = fs::read(orca.dir().join("orca-runtime.json")).unwrap();
    let runtime: Value = serde_json::from_slice(&runtime).unwrap();
    for (command, rows) in [("worktree", worktrees), ("terminal", json!([]))] {
        let meta = json!({"runtimeId": runtime["runtimeId"]});
        let answer = json!({"ok": true, "_meta": meta, "result": {format!("{command}s"): rows}});
        let script = format!("[ -z \"$ORCA_ENVIRONMENT\" ] && echo '{answer}'");
        fs::write(orca.dir().join(format!("{command}.sh")), script).unwrap();
    }
}

#[test]
fn no_field_of_the_live_context_shows_a_token_whole_or_clipped() {
    let orca = Fixture::new(Era::Runs);
    orca.mark_running();
    let user = User::of(&orca);
    for token in [CAPABILITY_TOKEN, &CAPABILITY_TOKEN[..12]] {
        let text = format!("orca send --capability {token}");
        let agent = json!({"paneKey": text, "state": "blocked", "agentType": text,
            "toolName": text, "toolInput": text});
        let worktree = json!({"repo": text, "path": text, "branch": text, "hostId": text,
            "agents": [agent]});
        list_worktrees(&orca, json!([worktree]));
        for line in ["status", "status --json", "attention", "attention --json"] {
            let mut command = user.command(line.split(' ').chain(["--orca-enrichment"]));
            let output = command.env("ORCA_CLI_COMMAND", STAND_IN).output().unwrap();
            let printed = String::from_utf8(output.stdout).unwrap();
            assert!(
                printed.contains("[capability") && !printed.contains("dcap_"),
                "{line}: {printed}"
            );
        }
    }
}

#[test]
fn orca_is_asked_only_with_the_flag_and_never_through_another_server() {
    let orca = Fixture::new(Era::Runs);
    orca.mark_running();
    let agent = json!({"paneKey": "t:l", "state": "blocked", "agentType": "claude"});
    let worktrees = json!([{"repo": "blog", "path": "/src/blog", "agents": [agent]}]);
    list_worktrees(&orca, worktrees);
    let user = User::of(&orca);
    let check = |flags: &[&str]| {
        let mut command = user.command(["attention", "--check"]);
        command.args(flags).env("ORCA_CLI_COMMAND", STAND_IN);
        let output = command
            .env("ORCA_ENVIRONMENT", "elsewhere")
            .output()
            .unwrap();
        (
            output.status.code(),
            String::from_utf8(output.stdout).unwrap(),
        )
    };

    assert_eq!(check(&[]).0, Some(0));
    assert!(!orca.dir().join("calls").exists());

    let (code, printed) = check(&["--orca-enrichment"]);
    assert_eq!(code, Some(3));
    assert!(
        printed.contains("An unmanaged claude agent waits at a prompt in /src/blog"),
        "{printed}"
    );
}

#[test]
fn a_failing_program_costs_a_warning_and_nothing_else() {
    let orca = Fixture::new(Era::Runs);
    orca.start(orca.task(orca.run("Ship it"), "Work"));
    orca.mark_running();
    let user = User::of(&orca);
    let line = "status --now 2026-08-20T09:05:00Z";
    let mut command = user.command(line.split(' ').chain(["--orca-enrichment"]));
    let output = command
        .env("ORCA_CLI_COMMAND", user.path("absent"))
        .output()
        .unwrap();
    assert!(output.status.success());
    assert_eq!(output.stdout, user.run(line).stdout.as_bytes());
    assert!(
        String::from_utf8(output.stderr)
            .unwrap()
            .contains("absent`, was not found")
    );
}
