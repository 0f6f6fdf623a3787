//! Whose turn it is: an agent that asks, one that is done, and waiting for one to come to rest.

use orca_fixtures::agents::{Hook, Program, Status};
use orca_model::alerts::{Alerts, Wait, WaitOutcome};
use orca_model::present::Overview;

use super::{Agent, EVERY_PROGRAM, Hooks, Machine};

const QUESTION: &str = "Shall I deploy to production, or wait for your review?";

#[test]
fn a_closing_question_is_quoted_and_alerts_after_two_minutes() {
    let message = format!("{}\n\n{QUESTION}", "The migration is done. ".repeat(40));
    for hooks in Hooks::ALL {
        for program in EVERY_PROGRAM {
            let mut machine = Machine::with(hooks);
            let mut agent = machine.prompted(program);
            machine.say(&mut agent, &message);
            machine.check(&["(blocked awaiting-reply)"]);
            machine.orca.pass_minutes(3);
            let finding = &machine.check(&["blocked awaiting-reply"])[0];
            assert_eq!(finding.summary, format!("“Fix the build” asks: {QUESTION}"));
            assert!(finding.is_about(&machine.session(&agent)));
            machine.prompt(&mut agent, "Deploy it");
            machine.check(&[]);
        }
    }
}

#[test]
fn an_agent_that_quit_after_its_question_awaits_nothing() {
    let mut machine = Machine::new();
    let mut agent = machine.prompted(Program::Claude);
    machine.say(&mut agent, QUESTION);
    agent.quit();
    machine.orca.pass_minutes(3);
    machine.check(&[]);
}

#[test]
fn a_workers_closing_question_is_a_stop_without_a_report() {
    let mut machine = Machine::new();
    let (_, mut agent) = machine.worker(Program::Claude, machine.run, "Do it");
    machine.finish(&mut agent, QUESTION);
    machine.orca.pass_minutes(3);
    machine.check(&["blocked worker-stopped"]);
}

#[test]
fn an_agent_that_is_done_is_listed_with_its_result_and_alerts_only_if_asked_to() {
    let mut machine = Machine::new();
    let mut agent = machine.prompted(Program::Claude);
    let mut alerts = Alerts::new(&machine.snapshot());
    machine.say(
        &mut agent,
        "Why did it fail? A lock file was stale. It builds now.",
    );
    machine.orca.pass_minutes(3);
    let snapshot = machine.snapshot();
    assert_eq!(alerts.fresh(&snapshot).len(), 0);
    assert_eq!(
        machine.doings(),
        ["done: “Why did it fail? A lock file was stale. It builds now.”"]
    );

    let asked = machine
        .open_with(|options| options.alert_on_done())
        .snapshot();
    let fresh = alerts.fresh(&asked).into_iter().map(super::kind_in_words);
    assert_eq!(Vec::from_iter(fresh), ["suspect agent-done"]);

    agent.quit();
    let snapshot = machine.snapshot();
    let finished = Overview::new(&snapshot).finished_agents;
    assert!(finished[0].result.ends_with("It builds now."));
}

#[track_caller]
fn check_wait(expected: WaitOutcome, story: fn(&mut Machine, &mut Agent)) {
    let mut machine = Machine::new();
    let mut bystander = machine.in_no_run(Program::Claude);
    machine.act(&mut bystander, Hook::Permission("cargo test"), |_| {});
    let mut agent = machine.prompted(Program::Claude);
    let mut wait = Wait::default().session(machine.session(&agent));
    story(&mut machine, &mut agent);
    assert_eq!(wait.judge(&machine.snapshot()).unwrap().outcome, expected);
    let is_at_rest = machine.session(&agent).is_at_rest();
    assert_eq!(is_at_rest, expected == WaitOutcome::Idle);
}

#[test]
fn a_wait_for_an_agent_ends_when_it_is_at_rest_needs_a_person_or_exits() {
    use WaitOutcome::*;
    check_wait(Idle, |machine, agent| machine.say(agent, "Done."));
    check_wait(TimedOut, |machine, agent| machine.call(agent, "make"));
    check_wait(TimedOut, |machine, agent| {
        machine.write(agent, |agent| _ = agent.spawn("reviewer"));
        machine.say(agent, "A review is under way.");
    });
    check_wait(TimedOut, |machine, agent| {
        machine.write(agent, |agent| _ = agent.start_shell("make"));
        machine.say(agent, "It is building.");
        machine.set_status(agent, Status::Shell);
    });
    check_wait(Attention, |machine, agent| {
        machine.act(agent, Hook::Permission("make"), |agent| agent.call("make"));
    });
    check_wait(Exited, |_, agent| agent.quit());
}
