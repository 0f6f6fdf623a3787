//! Credentials in agents' commands and mail reach no channel. Their shapes are tested in the model.

use std::fs;

use orca_fixtures::agents::{Process, Program, Status};
use orca_fixtures::testing::{assert_has, assert_lacks, eventually};
use orca_fixtures::{Era, Fixture, Run};
use serde_json::json;

use crate::endpoint::Endpoint;
use crate::mcp_tools::Client;
use crate::serving::get;
use crate::support::{User, each};

/// The part of each credential that no output may hold.
const HIDDEN: &str = "Zq7Xk2Vb9Lm4";
const MASK: &str = "[secret redacted]";

fn credentials() -> String {
    let key = format!("sk-ant-api03-{}", HIDDEN.repeat(4));
    let token = format!("ghp_{}", HIDDEN.repeat(3));
    format!("{key} {token} postgres://kim:{HIDDEN}@db/shop")
}

/// Someone whose Orca is their own, so that agents in no run are shown beside it.
fn user_with_orca() -> (User, Fixture, Run) {
    let user = User::new();
    let orca = user.own_orca(Era::Runs);
    let run = orca.run("Release");
    (user, orca, run)
}

/// A gate, a message and an agent's prompt, each with the credentials.
fn leak(user: &User, orca: &Fixture, run: Run) -> Process {
    let text = credentials();
    orca.batch(|| {
        orca.status(orca.worker(run, "Build"), "Keys", &text);
        orca.gate(
            orca.task(run, "Deploy"),
            &format!("Use {text}?"),
            &[&text, "no"],
        );
    });
    let (mut agent, mut process) = user.agent(Program::Claude, "shop", &format!("Try {text}"));
    agent.call(&format!("deploy {text}"));
    process.set_status(Status::Waiting, agent.now());
    process
}

/// Someone who already has all of those.
fn user_with_leaks() -> (User, Fixture, Process) {
    let (user, orca, run) = user_with_orca();
    let process = leak(&user, &orca, run);
    (user, orca, process)
}

#[track_caller]
fn assert_masked(text: &str, origin: &str) {
    assert!(!text.contains(&HIDDEN[..8]), "{origin}: {text}");
    assert!(text.contains("secret redacted"), "{origin}: {text}");
}

#[test]
fn alerts_and_the_page_are_masked() {
    let (user, orca, run) = user_with_orca();
    let endpoint = Endpoint::answering(&[]);
    user.install("hook", "cat >> heard");
    let flags = format!("--notify-command hook --notify-url {}", endpoint.url);
    let server = user.start(&format!("--port 0 {flags}"));
    let url = server.url();
    let _process = leak(&user, &orca, run);

    let is_whole = |text: &str| text.contains("gate-pending") && text.contains("permission-prompt");
    let mut posted = String::new();
    while !is_whole(&posted) {
        posted += &endpoint.next().body;
    }
    assert_masked(&posted, "the webhook");
    let heard = eventually(|| Some(user.read("heard")).filter(|text| is_whole(text)));
    assert_masked(&heard, "the hook");
    for route in [
        "now",
        "api/attention",
        "api/sessions",
        &format!("runs/{}", run.id),
    ] {
        assert_masked(&get(&format!("{url}{route}"), &[]).1, route);
    }
    for record in user.path("viz/sent-alerts").read_dir().unwrap() {
        let stored = fs::read_to_string(record.unwrap().path()).unwrap_or_default();
        assert_lacks(&stored, "deploy");
        assert_lacks(&stored, HIDDEN);
    }
}

#[test]
fn mcp_is_masked() {
    let (user, orca, _process) = user_with_leaks();
    let session = user.json("sessions")["sessions"][0]["id"].take();
    let mut client = Client::connect(&user);
    for (tool, arguments) in [
        ("attention", json!({})),
        ("status", json!({})),
        ("sessions", json!({})),
        ("sessions", json!({"session": session})),
        ("run", json!({})),
        ("task", json!({"task": orca.task_id("Deploy")})),
        ("search", json!({"query": "postgres"})),
        ("wait", json!({})),
    ] {
        assert_masked(&client.call(tool, arguments), tool);
    }
}

#[test]
fn commands_and_exports_are_masked_unless_the_flag_is_given() {
    let (user, _orca, _process) = user_with_leaks();
    for line in [
        "attention",
        "attention --json",
        "sessions --json",
        "log",
        "search postgres",
        "export latest --out - --format json",
        "export latest --out - --format html",
        "export latest --out - --format markdown",
    ] {
        assert_masked(&user.output(line), line);
        let shown = user.run(&format!("{line} --show-secrets")).succeeded();
        assert_has(&shown.stdout, HIDDEN);
        // Nothing that was stored meanwhile may bring them back.
        assert_masked(&user.run(line).stdout, line);
    }
    user.run("export latest --out run.json --show-secrets")
        .succeeded();
    assert_masked(
        &user.run("log --archive run.json").stdout,
        "an unmasked archive",
    );
}

#[test]
fn what_serves_others_does_not_take_the_flag() {
    let user = User::new();
    user.install("hook", "true");
    for line in [
        "--port 0",
        "mcp",
        "notify test",
        "service",
        "top --notify-command hook",
    ] {
        user.run(&format!("{line} --show-secrets"))
            .failed(2, "--show-secrets");
    }
    user.configure("show-secrets = true");
    assert_eq!(user.run("status").code, 1);
}

#[test]
fn a_search_cannot_confirm_a_masked_value() {
    let (user, _orca, _process) = user_with_leaks();
    for guess in [HIDDEN, "kim:Z", "api03-Z", "ghp_Zq"] {
        let total = |flag| user.json(&format!("search {guess} {flag}"))["total"].take();
        assert_eq!(total(""), 0, "{guess}");
        assert_ne!(total("--show-secrets"), 0, "{guess}");
    }
}

#[test]
fn no_printed_command_answers_with_the_mask() {
    let (user, _orca, _process) = user_with_leaks();
    let findings = user.json("attention latest")["findings"].take();
    let lines = each(&findings[0]["commands"], "line");
    assert!(
        lines.iter().any(|line| line.contains("--resolution no")),
        "{lines:#?}"
    );
    assert_lacks(&lines.concat(), MASK);
}

#[test]
fn a_remote_machine_sends_them_only_for_the_flag() {
    let (far, _orca, _process) = user_with_leaks();
    let user = crate::links::viewer(&far, "FAR | tee wire");
    assert_masked(&user.run("attention --remote vps").stdout, "a remote");
    assert_masked(&user.read("wire"), "the wire");
    assert_has(
        &user.run("attention --remote vps --show-secrets").stdout,
        HIDDEN,
    );
}
