//! What the MCP tools answer, asked in bare JSON-RPC.

use std::process::Stdio;

use orca_fixtures::agents::Program;
use orca_fixtures::testing::{assert_has, assert_lacks};
use orca_fixtures::{Era, Fixture};
use serde_json::{Value, json};

use crate::agents::AtWork;
use crate::support::{Running, User};

pub(crate) struct Client(Running);

impl Client {
    pub(crate) fn connect(user: &User) -> Self {
        let mut command = user.command(["mcp"]);
        command.stdin(Stdio::piped());
        let mut server = Running::start(command);
        let client = json!({"name": "test", "version": "1"});
        let hello =
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
        server.send(json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}));
        server.stdout.until("orca-viz");
        server.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        Self(server)
    }

    fn begin(&mut self, name: &str, arguments: Value) {
        let call = json!({"name": name, "arguments": arguments});
        self.0
            .send(json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": call}));
    }

    fn result(&self) -> String {
        let content = &self.0.stdout.next_json()["result"]["content"];
        content[0]["text"].as_str().unwrap().to_owned()
    }

    pub(crate) fn call(&mut self, name: &str, arguments: Value) -> String {
        self.begin(name, arguments);
        self.result()
    }
}

#[test]
fn the_server_ends_when_its_client_leaves_during_a_wait() {
    let orca = Fixture::new(Era::Runs);
    let user = User::of(&orca);
    let mut client = Client::connect(&user);
    client.begin("wait", json!({"timeout_seconds": 3600}));
    client.0.close_input();
    assert_eq!(client.0.exit_code(), Some(0));
}

#[test]
fn a_loop_of_waits_for_news_misses_nothing_between_two_calls() {
    let orca = Fixture::new(Era::Runs);
    let run = orca.run("Ship it");
    orca.gated(run, "Old", "Known already?");
    let user = User::of(&orca);
    let mut client = Client::connect(&user);
    let mut wait = || client.call("wait", json!({"only_new": true, "timeout_seconds": 0}));
    assert_has(&wait(), "timed_out");
    orca.gated(run, "Deploy", "In between?");
    let news = wait();
    assert_has(&news, "In between?");
    assert_lacks(&news, "Known already?");
    assert_has(&wait(), "timed_out");

    // Calling again would not give the rest, because it is no longer new.
    orca.batch(|| (0..30).for_each(|_| _ = orca.gated(run, "Deploy", "At once?")));
    let news = wait();
    assert!(
        news.ends_with("more: the `attention` tool lists them."),
        "{news}"
    );
}

#[test]
fn a_task_has_its_cost_and_its_edits_and_its_agent_is_listed() {
    let mut at_work = AtWork::new();
    at_work.transcript.error("1 failing");
    at_work.transcript.edit("src/card.ts");
    at_work.user.configure(crate::agents::PRICES);
    let mut client = Client::connect(&at_work.user);
    let calls = [
        ("task", json!({"task": at_work.worker.task.id.as_str()})),
        ("sessions", json!({})),
        ("sessions", json!({"session": at_work.transcript.session()})),
        ("usage", json!({"run": "latest"})),
        ("sessions", json!({"session": "none"})),
    ];
    let transcript = calls.map(|(name, arguments)| {
        let answer = client.call(name, arguments.clone());
        format!("> {name} {arguments}\n{answer}\n")
    });
    let process = format!("process {}", std::process::id());
    let transcript = at_work.user.without_paths(&transcript.join("\n"));
    insta::assert_snapshot!(transcript.replace(&process, "process N"));
}

#[test]
fn without_orca_a_supervisor_lists_agents_and_waits_for_one_to_rest() {
    let user = User::new();
    let (mut agent, _process) = user.agent(Program::Codex, "atlas", "Tidy the tiles");
    agent.call("ls tiles");
    let mut client = Client::connect(&user);
    for tool in ["sessions", "status"] {
        let listed = client.call(tool, json!({}));
        assert_has(&listed, "«Tidy the tiles»");
        assert_lacks(&listed, "at rest");
    }
    let attention = client.call("attention", json!({}));
    assert!(attention.ends_with("Nothing needs you."));
    assert_has(&client.call("usage", json!({"since": "1d"})), "atlas");

    client.begin(
        "wait",
        json!({"session": agent.session(), "timeout_seconds": 3600}),
    );
    agent.output("a b", 0);
    agent.finish("Tidied.");
    assert_has(&client.result(), "idle: the agent is at rest.");
    assert_has(&client.call("sessions", json!({})), "at rest");
}
