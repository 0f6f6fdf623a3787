//! Which session is which worker or coordinator.

use orca_fixtures::agents::{Hook, Process, Program};
use orca_fixtures::testing::assert_lacks;
use orca_fixtures::{Era, Start};
use orca_model::Role;
use orca_model::present::Overview;
use serde_json::json;

use super::{EVERY_PROGRAM, Hooks, Machine, WORKTREE};
use crate::rules::assert_says;
use crate::support::change_database;

#[test]
fn the_prompt_that_dispatched_a_worker_ties_it_to_its_attempt() {
    for program in EVERY_PROGRAM {
        let mut machine = Machine::with(Hooks::Absent);
        let (worker, mut agent) = machine.worker(program, machine.run, "Receipts");
        machine.write(&mut agent, |agent| agent.output("", 0));
        let session = machine.session(&agent);
        assert_eq!(
            (session.role, session.attempt_id.as_deref(), &*session.title),
            (Some(Role::Worker), Some(&*worker.id), "Receipts"),
            "{program:?}"
        );
        assert_eq!(machine.tokens_of_run(), agent.tokens());
    }
}

#[test]
fn codexs_shared_server_reports_every_agent_under_one_pane() {
    for hooks in Hooks::PRESENT {
        let mut machine = Machine::with(hooks);
        let (first, first_agent) = machine.worker(Program::Codex, machine.run, "First");
        let (second, mut second_agent) =
            machine.start_worker(Program::Codex, machine.run, "Second");
        let mut outsider = machine.start(Program::Codex, machine.orca.terminal(), "/src/video");
        second_agent.pane.clone_from(&first_agent.pane);
        machine.act(&mut second_agent, Hook::Permission("make"), |agent| {
            agent.dispatch(&second.task.id, &second.id);
            agent.call("make");
        });
        machine.orca.pass_seconds(20);
        let finding = &machine.check(&["blocked permission-prompt"])[0];
        assert_eq!(finding.attempt_id.as_deref(), Some(&*second.id));
        assert_says(finding, &second.terminal.handle);

        machine.write(&mut second_agent, |agent| agent.output("", 0));
        machine.write(&mut outsider, |agent| {
            agent.prompt("Render it");
            agent.call("./render.sh");
        });
        outsider.pane.clone_from(&first_agent.pane);
        let (worktree, handle) = (format!("repo::{WORKTREE}"), first.terminal.handle);
        let changes = json!({"worktreeId": worktree, "terminalHandle": handle});
        machine.report(&outsider, Hook::Permission("./render.sh"), changes);
        machine.orca.pass_seconds(20);
        let finding = &machine.check(&["blocked permission-prompt"])[0];
        assert_eq!(finding.project.as_deref(), Some("video"));
        assert_eq!(finding.attempt_id, None);
        assert_says(finding, "is the codex session that runs in /src/video");
        assert_lacks(&format!("{finding:?}"), &first.terminal.handle);
        let session = machine.session(&first_agent);
        assert_eq!(session.alive, Some(true));
        assert_eq!(session.attempt_id.as_deref(), Some(&*first.id));
    }
}

#[test]
fn a_coordinator_that_never_created_its_run_is_the_first_to_start_a_worker_in_it() {
    for hooks in Hooks::ALL {
        let mut machine = Machine::with(hooks);
        let run = machine.run;
        let mut agent = machine.start(Program::Claude, run.coordinator, WORKTREE);
        machine.act(&mut agent, Hook::Thinking, |agent| {
            agent.prompt("Ship it");
            let receipt = json!({"result": {"runId": run.id}}).to_string();
            agent.run(
                "orca orchestration worker-start --spec 'Do it' --json",
                &receipt,
            );
        });
        let (_, worker) = machine.worker(Program::Codex, run, "Do it");
        assert_eq!(
            machine.session(&agent).role,
            Some(Role::Coordinator),
            "{hooks:?}"
        );
        assert_eq!(machine.tokens_of_run(), agent.tokens() + worker.tokens());
    }
}

#[test]

fn a_chat_is_found_from_orcas_record_and_lives_between_its_turns() {
    for name in ["agent-session-journal.db", "agent-session-domain.db"] {
        let mut machine = Machine::of(Era::Newest, Hooks::Database);
        let chat = machine.orca.chat();
        let run = machine.orca.run_from(chat, "From a chat");
        let _worker = machine.worker(Program::Codex, run, "Do it");
        let mut agent = machine.start(Program::Claude, chat, WORKTREE);
        machine.write(&mut agent, |agent| {
            agent.prompt("Ship it");
            agent.finish("A worker is on it.");
        });
        agent.quit();
        machine.orca.pass_seconds(20);

        let record = json!({
            "provider": "claude", "accountHome": {"path": machine.orca.dir().join(".claude")},
            "providerHandleChain": [{"handle": {"nativeId": agent.transcript.session()}}],
        });
        let session = chat.session.unwrap();
        let create = format!(
            "CREATE TABLE agent_session_records (session_id, record_json);
             INSERT INTO agent_session_records VALUES ('{session}', '{record}')"
        );
        change_database(&machine.orca.dir().join(name), &create);

        let session = machine.session(&agent);
        assert_eq!(session.role, Some(Role::Coordinator));
        assert_eq!(session.run_id.as_deref(), Some(&*run.id));
        assert!(session.is_at_rest());
        machine.check(&[]);
    }
}

#[test]
fn a_worker_goes_on_in_the_session_that_follows_a_clear() {
    let mut machine = Machine::new();
    let (worker, mut agent) = machine.worker(Program::Claude, machine.run, "Do it");
    machine.finish(&mut agent, "Half done.");
    let before = agent.tokens();
    agent.process.take().unwrap().quit();
    agent.transcript = agent.transcript.clear("after the clear");
    agent.process = Some(Process::start(&agent.transcript));
    machine.orca.pass_seconds(20);
    machine.act(&mut agent, Hook::InTool("make"), |agent| {
        agent.prompt("Do the rest");
        agent.call("make");
    });
    machine.orca.pass_seconds(40);
    machine.check(&[]);
    assert_eq!(
        machine.session(&agent).attempt_id.as_deref(),
        Some(&*worker.id)
    );
    assert_eq!(machine.tokens_of_run(), before + agent.tokens());
}

#[test]
fn the_session_that_a_clear_replaced_is_no_longer_live() {
    let mut machine = Machine::new();
    let mut agent = machine.prompted(Program::Claude);
    machine.say(&mut agent, "Done.");
    let replaced = agent.transcript.session().into();
    agent.process.take().unwrap().quit();
    agent.transcript = agent.transcript.clear("after the clear");
    agent.process = Some(Process::start(&agent.transcript));
    machine.call(&mut agent, "make");
    machine.orca.pass_seconds(40);
    let snapshot = machine.snapshot();
    assert!(snapshot.session(None, &replaced).unwrap().has_exited());
    let projects = Overview::new(&snapshot).projects;
    let listed = projects[0].rows().map(|row| row.doing().to_string());
    assert_eq!(Vec::from_iter(listed), ["Bash make"]);
}

#[test]
fn a_dispatch_id_that_was_pasted_elsewhere_makes_no_worker() {
    let mut machine = Machine::new();
    let worker = machine.hand_over("Do it", Start::agent("claude"));
    for cwd in [WORKTREE, "/src/video"] {
        let mut agent = machine.prompted_in(Program::Claude, cwd);
        machine.act(&mut agent, Hook::Thinking, |agent| {
            agent.prompt(&format!("Why did send --dispatch-id {} fail?", worker.id));
        });
        assert_eq!(machine.session(&agent).role, None, "{cwd}");
    }
}
