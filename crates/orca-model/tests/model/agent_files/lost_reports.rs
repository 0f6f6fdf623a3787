//! A report or a question that a worker sent, and that Orca never got.

use orca_fixtures::agents::{Hook, Program, Transcript};
use orca_fixtures::testing::assert_lacks;
use orca_fixtures::{Fixture, Worker};

use super::{Agent, BOTH, EVERY_PROGRAM, Hooks, Machine};
use crate::rules::{assert_says, fixes};
use crate::support::kinds;

const DONE: &str =
    "orca orchestration send --type worker_done --subject Done --body 'Receipts go out.'";
const ASK: &str = "orca orchestration ask --question 'Which template?'";
fn fails(agent: &mut Transcript) {
    agent.error("Could not connect to Orca");
}

fn succeeds(agent: &mut Transcript) {
    agent.output("", 0);
}

/// A worker runs `command`, which `ending` ends, and then it ends its turn.
fn send(
    machine: &mut Machine,
    program: Program,
    command: &str,
    ending: fn(&mut Transcript),
) -> (Worker, Agent) {
    let (worker, mut agent) = machine.worker(program, machine.run, "Receipts");
    machine.write(&mut agent, |agent| {
        agent.output("", 0);
        agent.call(command);
        ending(agent);
    });
    machine.say(&mut agent, "I have reported.");
    (worker, agent)
}

#[test]
fn a_lost_report_shows_what_it_said_and_is_sent_again() {
    for hooks in Hooks::ALL {
        for program in EVERY_PROGRAM {
            let mut machine = Machine::with(hooks);
            let _worker = send(&mut machine, program, DONE, fails);
            machine.orca.pass_seconds(45);
            machine.check(&[]);
            machine.orca.pass_seconds(20);
            let finding = &machine.finds("blocked report-lost", "It said: Done Receipts go out.");
            assert_says(finding, "The command failed");
            assert_says(finding, "Send it again now, and do not redo the work.");
            assert_eq!(fixes(finding), ["terminal send"]);
            assert_lacks(&format!("{finding:?}"), "without reporting");
        }
    }
}

#[test]
fn a_report_is_lost_even_if_its_command_did_not_fail() {
    let mut machine = Machine::new();
    let _worker = send(&mut machine, Program::Claude, DONE, succeeds);
    machine.orca.pass_minutes(2);
    machine.finds("blocked report-lost", "The command did not fail");
}

#[test]
fn no_retry_is_offered_even_after_the_worker_has_exited() {
    let mut machine = Machine::new();
    let (worker, mut agent) = send(&mut machine, Program::Claude, DONE, fails);
    agent.kill();
    machine.orca.pass_seconds(20);
    let offers_retry =
        |machine: &Machine| format!("{:?}", machine.snapshot().findings()).contains("--retry-of");
    assert!(!offers_retry(&machine));
    machine.orca.pass_minutes(2);
    for has_orca_noticed in [false, true] {
        if has_orca_noticed {
            machine.orca.crash(worker);
            machine.orca.read_mail(machine.run);
            machine.orca.pass_minutes(10);
        }
        let finding = &machine.finds("blocked report-lost", "claude --resume");
        assert!(!offers_retry(&machine));
        assert!(
            !fixes(finding).contains(&"terminal send".to_owned()),
            "it would be typed into a shell"
        );
    }
}

#[test]
fn a_lost_question_is_asked_again_unless_the_worker_went_on() {
    for program in BOTH {
        let mut machine = Machine::new();
        let (_, mut agent) = send(&mut machine, program, ASK, fails);
        machine.orca.pass_minutes(2);
        let finding = &machine.finds("blocked report-lost", "question on “Receipts” was lost");
        assert_says(finding, "It said: Which template?");
        machine.prompt(&mut agent, "Use the plain one");
        machine.check(&[]);
    }
}

#[test]
fn what_arrived_is_not_lost() {
    let check = |command, expected, arrival: fn(&Fixture, Worker)| {
        let mut machine = Machine::new();
        let (worker, _agent) = send(&mut machine, Program::Claude, command, succeeds);
        arrival(&machine.orca, worker);
        machine.orca.pass_minutes(3);
        machine.check(expected);
    };
    check(DONE, &[], |orca, worker| _ = orca.succeed(worker));
    check(DONE, &["blocked report-rejected"], |orca, worker| {
        orca.rejected_report(worker, "dispatch_capability_invalid");
    });
    check(ASK, &["blocked question-unanswered"], |orca, worker| {
        orca.ask(worker, "Which template?", &[]);
    });
    check(DONE, &[], |orca, worker| {
        orca.succeed(worker);
        orca.reset_messages();
    });
}

#[test]
fn a_pruned_or_reset_database_has_lost_no_report() {
    let cases: [fn(&Machine); 3] = [
        |machine| machine.orca.reset_messages(),
        |machine| machine.orca.reset_all(),
        |machine| machine.orca.prune(machine.run),
    ];
    for (number, removal) in cases.into_iter().enumerate() {
        let mut machine = Machine::new();
        let (worker, _agent) = send(&mut machine, Program::Claude, ASK, succeeds);
        machine.orca.ask(worker, "Which template?", &[]);
        removal(&machine);
        machine.orca.pass_minutes(3);
        let kinds = kinds(machine.snapshot().findings());
        assert!(!kinds.contains(&"report-lost"), "case {number}");
    }
}

#[test]
fn a_report_that_was_never_run_is_not_lost() {
    for program in BOTH {
        let mut machine = Machine::new();
        let _worker = send(&mut machine, program, DONE, Transcript::deny);
        machine.orca.pass_minutes(2);
        machine.check(&["blocked worker-stopped"]);

        let mut machine = Machine::new();
        let (_, mut agent) = machine.worker(program, machine.run, "Receipts");
        machine.act(&mut agent, Hook::Permission(DONE), |agent| {
            agent.output("", 0);
            agent.call(DONE);
        });
        machine.orca.pass_minutes(2);
        machine.check(&["blocked permission-prompt"]);
    }
}
