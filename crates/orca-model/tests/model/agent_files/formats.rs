//! What only one program writes.

use std::fs;

use chrono::TimeDelta;
use orca_fixtures::agents::{Hook, Program};
use orca_model::ActivityState;
use serde_json::{Value, json};

use super::usage::all_tokens;
use super::{Agent, Hooks, Machine};
use crate::support::change_database;

/// Codex calls its `exec` tool with a script.
fn exec(machine: &Machine, agent: &Agent, id: &str, script: &str) {
    let call = json!({"type": "custom_tool_call", "call_id": id, "name": "exec", "input": script});
    machine.append(agent, json!({"type": "response_item", "payload": call}));
}

fn exec_returns(machine: &Machine, agent: &Agent, id: &str) {
    let output = json!({"type": "custom_tool_call_output", "call_id": id, "output": ""});
    machine.append(agent, json!({"type": "response_item", "payload": output}));
}

const POLL: &str = "tools.write_stdin({session_id:7})";

#[test]
fn codex_polling_a_long_command_is_still_in_that_command() {
    let mut machine = Machine::with(Hooks::Absent);
    let agent = machine.prompted(Program::Codex);
    let script = r#"tools.exec_command({cmd:"orca orchestration check --wait"})"#;
    exec(&machine, &agent, "first", script);
    machine.orca.pass_seconds(30);
    exec_returns(&machine, &agent, "first");
    exec(&machine, &agent, "poll", POLL);
    assert_eq!(machine.doings(), ["waits for mail"]);
}

#[test]
fn a_call_of_codex_that_leaves_its_sandbox_and_does_not_return_waits_for_approval() {
    let mut machine = Machine::with(Hooks::Absent);
    let agent = machine.prompted(Program::Codex);
    let script =
        r#"tools.exec_command({"cmd":"./build.sh","sandbox_permissions":"require_escalated"})"#;
    exec(&machine, &agent, "first", script);
    machine.orca.pass_seconds(30);
    machine.check(&[]);
    machine.orca.pass_seconds(10);
    machine.finds("blocked permission-prompt", "./build.sh");
    exec_returns(&machine, &agent, "first");
    exec(&machine, &agent, "poll", POLL);
    machine.orca.pass_seconds(40);
    machine.check(&[]);
}

#[test]
fn a_thread_of_codex_that_was_reverted_goes_on_in_another_file() {
    let mut machine = Machine::new();
    let mut agent = machine.in_no_run(Program::Codex);
    let (path, before) = (agent.transcript.path().to_owned(), agent.transcript.clone());
    let earlier_bytes = fs::read(&path).unwrap();
    machine.finish(&mut agent, "Done.");
    let stem = path.file_stem().unwrap().to_str().unwrap();
    fs::rename(&path, path.with_file_name(format!("{stem}_second.jsonl"))).unwrap();
    before.append(&earlier_bytes);
    assert_eq!(machine.doings(), ["done: “Done.”"]);
    assert_eq!(all_tokens(&machine.open()), agent.tokens());
}

#[test]
fn a_process_id_of_claudes_means_nothing_outside_its_own_table() {
    let mut machine = Machine::new();
    let mut agent = machine.in_no_run(Program::Claude);
    agent.kill();
    let records = fs::read_dir(machine.orca.dir().join(".claude/sessions")).unwrap();
    let mut records = records.map(|entry| entry.unwrap().path());
    let path = records
        .find(|path| path.extension().unwrap() == "json")
        .unwrap();
    let mut record: Value = serde_json::from_str(&fs::read_to_string(&path).unwrap()).unwrap();
    record["pidDomain"] = "linux:a-container:pid:[1]".into();
    fs::write(path, record.to_string()).unwrap();
    machine.orca.pass_minutes(1);
    let session = machine.session(&agent);
    assert_eq!(session.alive, None);
    assert_eq!(session.state(), Some(ActivityState::Tool));
}

#[test]
fn a_limit_that_only_a_workflows_agent_met_has_stopped_claude() {
    let mut machine = Machine::new();
    let mut agent = machine.prompted(Program::Claude);
    let mut member = agent.transcript.spawn("member");
    machine.orca.set_now(member.now());
    machine.say(&mut agent, "It is running.");
    machine.append(
        &agent,
        json!({"type": "system", "subtype": "turn_duration", "pendingWorkflowCount": 1}),
    );
    machine.check(&[]);
    machine.orca.pass_minutes(1);
    member.set_now(machine.orca.now());
    member.hit_limit(member.now() + TimeDelta::hours(1));
    machine.check(&["blocked usage-limit"]);
}

#[test]
fn a_prompt_of_claudes_subagent_names_its_call() {
    let mut machine = Machine::new();
    let mut agent = machine.prompted(Program::Claude);
    let mut subagent = agent.transcript.spawn("subagent");
    machine.orca.set_now(subagent.now());
    machine.say(&mut agent, "A review is under way.");
    subagent.set_now(machine.orca.now());
    subagent.call("rm -rf build");
    machine.orca.set_now(subagent.now());
    machine.act(&mut agent, Hook::Permission("rm -rf build"), |_| {});
    machine.finds("blocked permission-prompt", "Bash rm -rf build");
}

#[test]
fn an_error_that_pi_retries_has_not_stopped_it() {
    let mut machine = Machine::new();
    let agent = machine.prompted(Program::Pi);
    let message =
        json!({"role": "assistant", "stopReason": "error", "errorMessage": "529 Overloaded"});
    machine.append(
        &agent,
        json!({"type": "message", "id": "failed", "message": message}),
    );
    machine.check(&["blocked worker-stopped"]);
    machine.append(
        &agent,
        json!({"type": "context_edit", "targetId": "failed"}),
    );
    machine.check(&[]);
}

#[test]
fn a_long_session_of_opencode_is_read_to_its_end_and_then_from_there() {
    for program in [Program::OpenCode, Program::OldOpenCode] {
        let mut machine = Machine::with(Hooks::Absent);
        let mut agent = machine.prompted(program);
        machine.write(&mut agent, |agent| {
            (0..210).for_each(|_| agent.finish("More."))
        });

        assert_eq!(all_tokens(&machine.open_with_tally()), agent.tokens());

        // The loss of the rows that were read would show only if they were read again.
        change_database(
            agent.transcript.path(),
            "UPDATE message SET data = '{}'; UPDATE session_message SET data = '{}'",
        );
        machine.write(&mut agent, |agent| agent.finish("Done."));
        let total = all_tokens(&machine.open_with_tally());
        assert_eq!(total, agent.tokens(), "{program:?}");
    }
}

#[test]
fn a_session_that_opencodes_upgrade_copied_is_counted_once() {
    let (mut old, mut new) = (Machine::new(), Machine::new());
    let mut before = old.in_no_run(Program::OldOpenCode);
    old.finish(&mut before, "Done.");
    let mut after = new.in_no_run(Program::OpenCode);
    new.finish(&mut after, "Done.");
    new.write(&mut after, |agent| agent.prompt("Go on"));
    new.say(&mut after, "Done again.");
    let total = || all_tokens(&old.open_with_tally());
    assert_eq!(total(), before.tokens());

    let upgrade = format!(
        "ATTACH '{}' AS new; CREATE TABLE session_v2 AS SELECT * FROM new.session_v2;
         INSERT INTO session_message SELECT * FROM new.session_message",
        after.transcript.path().display()
    );
    change_database(before.transcript.path(), &upgrade);
    assert_eq!(total(), after.tokens());
}
