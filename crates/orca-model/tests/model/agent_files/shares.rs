//! Whom each response of a session is counted for.

use orca_fixtures::agents::{Hook, Program, TranscriptHistory};
use orca_fixtures::{Start, Worker};
use orca_model::{UsageBy, UsageQuery};
use serde_json::json;

use super::usage::rows;
use super::{Agent, BOTH, EVERY_PROGRAM, Machine, WORKTREE};

const IN_NO_RUN: &str = "Agents in no run";

/// `expected` is in the order of its labels.
#[track_caller]
fn check(machine: &Machine, expected: &[(&str, u64)]) {
    let rows = rows(&machine.open(), &UsageQuery::new(UsageBy::Task));
    let rows: Vec<_> = rows
        .iter()
        .map(|(label, tokens)| (label.as_str(), *tokens))
        .collect();
    assert_eq!(rows, expected);
}

/// Hands a task to an agent that is already there, which does it. Also gives its tokens so far.
fn serve(machine: &mut Machine, agent: &mut Agent, start: Start, title: &str) -> (Worker, u64) {
    let worker = machine.hand_over(title, start);
    machine.act(agent, Hook::Thinking, |agent| {
        agent.dispatch(&worker.task.id, &worker.id);
        agent.run("make", "");
    });
    machine.orca.succeed(worker);
    machine.say(agent, "Reported.");
    (worker, agent.tokens())
}

#[test]
fn a_session_that_served_two_attempts_is_split_between_them() {
    for program in EVERY_PROGRAM {
        let mut machine = Machine::new();
        let terminal = machine.orca.terminal();
        let mut agent = machine.start(program, terminal, WORKTREE);
        machine.prompt(&mut agent, "Hello");
        machine.say(&mut agent, "Hello.");
        let before = agent.tokens();
        let mut serve = |start, title| serve(&mut machine, &mut agent, start, title);
        let (first, after_first) = serve(Start::default().reusing(terminal), "First");
        serve(Start::default().follow_up_of(first), "Second");
        let expected = [
            (IN_NO_RUN, before),
            ("First", after_first - before),
            ("Second", agent.tokens() - after_first),
        ];
        check(&machine, &expected);
        machine.hooks.remove(&agent.pane, machine.orca.now());
        check(&machine, &expected);
    }
}

#[test]
fn a_released_worker_is_found_days_later_with_its_subagents_and_compactions() {
    for program in EVERY_PROGRAM {
        let mut machine = Machine::new();
        let (worker, mut agent) = machine.worker(program, machine.run, "Do it");
        let mut of_subagent = 0;
        machine.write(&mut agent, |agent| {
            agent.output("", 0);
            let mut subagent = agent.spawn("subagent");
            subagent.finish("Looks right.");
            agent.join(&subagent);
            agent.compact();
            of_subagent = subagent.spent().tokens();
        });
        machine.orca.succeed(worker);
        machine.say(&mut agent, "Reported.");
        agent.quit();
        machine.hooks.remove(&agent.pane, machine.orca.now());
        machine.orca.pass_hours(72);
        let query = UsageQuery::new(UsageBy::Run).run((*machine.run.id).into());
        let total = super::usage::report(&machine.open(), &query).total;
        assert_eq!(total.tokens(), agent.tokens() + of_subagent, "{program:?}");
        assert_eq!(total.compactions, 1, "{program:?}");
    }
}

#[test]
fn the_forks_of_a_worker_add_to_its_attempt_only_what_is_new() {
    use Program::*;
    for program in [Claude, Codex, OldCodex, Pi] {
        let mut machine = Machine::new();
        let (_, mut agent) = machine.worker(program, machine.run, "Do it");
        machine.finish(&mut agent, "Done.");
        let (mut tokens, mut latest) = (agent.tokens(), agent.transcript.clone());
        for name in ["fork", "fork of the fork"] {
            latest = latest.fork(name);
            latest.prompt("Try another way");
            latest.finish("Done again.");
            tokens += latest.spent().tokens();
        }
        machine.orca.set_now(latest.now());
        check(&machine, &[("Do it", tokens)]);
    }
}

#[test]
fn codex_after_a_clear_is_tied_to_its_attempt_by_its_pane() {
    let mut machine = Machine::new();
    let (_, mut agent) = machine.worker(Program::Codex, machine.run, "Do it");
    machine.finish(&mut agent, "Half done.");
    let before = agent.tokens();
    agent.quit();
    agent.transcript = agent.transcript.clear("after the clear");
    agent.process = Some(orca_fixtures::agents::Process::start(&agent.transcript));
    machine.act(&mut agent, Hook::Thinking, |agent| {
        agent.prompt("Do the rest");
        agent.run("make", "");
    });
    check(&machine, &[("Do it", before + agent.tokens())]);
}

#[test]
fn a_session_that_coordinates_several_runs_is_split_between_them() {
    for program in BOTH {
        let mut machine = Machine::new();
        let terminal = machine.orca.terminal();
        let mut agent = machine.start(program, terminal, WORKTREE);
        let mut shares = Vec::new();
        for objective in [None, Some("First"), Some("Second")] {
            let before = agent.tokens();
            machine.act(&mut agent, Hook::Thinking, |agent| {
                agent.prompt("Have a look");
                agent.run("ls", "");
            });
            if let Some(objective) = objective {
                let run = machine.orca.run_from(terminal, objective);
                machine.write(&mut agent, |agent| agent.create_run(&run.id));
            }
            machine.say(&mut agent, "Done.");
            shares.push(agent.tokens() - before);
        }
        let labels = [
            IN_NO_RUN,
            "Coordinator of “First”",
            "Coordinator of “Second”",
        ];
        check(&machine, &Vec::from_iter(labels.into_iter().zip(shares)));
    }
}

#[test]
fn a_worker_that_coordinates_a_nested_run_is_counted_as_a_worker() {
    let mut machine = Machine::new();
    let (worker, mut agent) = machine.worker(Program::Claude, machine.run, "Do it");
    let nested = machine.orca.run_from(worker.terminal, "Nested");
    machine.write(&mut agent, |agent| agent.create_run(&nested.id));
    machine.say(&mut agent, "Done.");
    check(&machine, &[("Do it", agent.tokens())]);
}

#[test]
fn a_dispatch_that_is_typed_during_a_turn_counts_from_then() {
    let mut machine = Machine::new();
    let (first, mut agent) = machine.worker(Program::Claude, machine.run, "First");
    let of_first = agent.tokens();
    machine.orca.succeed(first);
    machine.orca.pass_seconds(1);
    let second = machine.hand_over("Second", Start::default().follow_up_of(first));
    let prompt = format!("Report with --dispatch-id {}", second.id);
    let queued = json!({"type": "queued_command", "prompt": prompt});
    machine.append(&agent, json!({"type": "attachment", "attachment": queued}));
    machine.finish(&mut agent, "Done.");
    check(
        &machine,
        &[("First", of_first), ("Second", agent.tokens() - of_first)],
    );
}

#[test]
fn a_whole_history_is_counted_with_its_progress() {
    let machine = Machine::new();
    let history = TranscriptHistory {
        files: 12,
        bytes: 3_000_000,
    };
    let written = history.write(machine.orca.dir(), machine.orca.now());
    let steps = parking_lot::Mutex::new(Vec::new());
    let note = |read, total| steps.lock().push((read, total));
    let report = machine
        .open()
        .usage(&UsageQuery::new(UsageBy::Day), note)
        .unwrap();
    assert_eq!(report.total.tokens(), written.spent.tokens());
    assert_eq!(report.total.calls, written.spent.calls);
    let steps = steps.into_inner();
    assert!(steps.len() > 1 && steps.is_sorted());
    assert!(steps.last().is_some_and(|(read, total)| read == total));
}
