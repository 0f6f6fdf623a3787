//! What agents' files add to the rules.

use chrono::TimeDelta;
use orca_fixtures::agents::{Hook, Program, Transcript};
use orca_fixtures::testing::{assert_lacks, wait_until};
use orca_fixtures::{Era, Fixture, Host, Presence, Start, Worker};
use orca_model::AgentState;
use orca_model::alerts::Alerts;
use orca_model::present::Overview;
use orca_model::setup::ModelSettings;

use super::{BOTH, Hooks, Machine};
use crate::rules::{assert_says, fixes};

fn state(machine: &Machine) -> AgentState {
    machine.snapshot().recent[0].agents[0].state
}

#[test]
fn a_prompt_is_raised_at_once_and_nothing_is_typed_into_it() {
    for program in BOTH {
        let mut machine = Machine::new();
        let (_, mut agent) = machine.worker(program, machine.run, "Do it");
        machine.check(&[]);
        machine.act(&mut agent, Hook::Permission("npm test"), |_| {});
        let finding = &machine.finds("blocked permission-prompt", "npm test");
        assert_eq!(fixes(finding), ["terminal switch"]);
        assert_eq!(state(&machine), AgentState::Waiting);
        let without = machine
            .open_with(|options| options.without_agent_files())
            .snapshot();
        assert_eq!((without.findings().len(), without.sessions.len()), (0, 0));
    }
}

#[test]
fn a_turn_that_ends_without_a_report_is_raised_within_a_minute() {
    for program in BOTH {
        let mut machine = Machine::new();
        let (_, mut agent) = machine.worker(program, machine.run, "Do it");
        machine.finish(&mut agent, "All finished.");
        machine.check(&[]);
        machine.orca.pass_seconds(31);
        let finding = &machine.finds("blocked worker-stopped", "Its last words: All finished.");
        assert_eq!(fixes(finding), ["terminal send"]);
        assert_eq!(state(&machine), AgentState::Quiet);
    }
}

#[test]
fn an_idle_worker_that_reported_asked_or_escalated_has_not_stopped() {
    let check = |expected, action: fn(&Fixture, Worker)| {
        let mut machine = Machine::new();
        let (worker, mut agent) = machine.worker(Program::Claude, machine.run, "Do it");
        action(&machine.orca, worker);
        machine.finish(&mut agent, "Over to you.");
        machine.orca.pass_minutes(3);
        let findings = machine.check(expected);
        assert_lacks(&format!("{findings:?}"), "without reporting");
    };
    check(&[], |orca, worker| _ = orca.succeed(worker));
    check(&["blocked question-unanswered"], |orca, worker| {
        orca.ask(worker, "Which?", &[]);
    });
    check(&["blocked escalation-open"], |orca, worker| {
        orca.escalate(worker, "Stuck", "");
    });
}

#[test]
fn an_api_error_is_cured_by_a_prompt_and_an_exit_by_a_retry() {
    for program in BOTH {
        let mut machine = Machine::new();
        let (_, mut agent) = machine.worker(program, machine.run, "Do it");
        machine.act(&mut agent, Hook::Failed, Transcript::fail);
        let finding = &machine.finds("blocked worker-stopped", "was stopped by an API error");
        assert_eq!(fixes(finding), ["terminal send"]);

        agent.kill();
        machine.orca.pass_seconds(15);
        let finding = &machine.finds("blocked worker-stopped", "has exited");
        assert_eq!(fixes(finding), ["worker-stop", "worker-start"]);
    }
}

#[test]
fn a_worker_that_dies_while_it_asks_needs_a_person_at_once() {
    let mut machine = Machine::new();
    let (worker, mut agent) = machine.worker(Program::Claude, machine.run, "Do it");
    machine.orca.ask(worker, "Which?", &[]);
    agent.kill();
    machine.orca.pass_seconds(15);
    machine.finds("blocked question-unanswered", "has exited");
    assert_eq!(state(&machine), AgentState::Quiet);
}

#[test]
fn all_the_agents_at_one_limit_are_one_finding() {
    let mut machine = Machine::new();
    let (lifts, other_run) = (
        machine.orca.now() + TimeDelta::hours(2),
        machine.orca.run("Other"),
    );
    let mut agents = vec![machine.coordinator(), machine.in_no_run(Program::Claude)];
    for run in [machine.run, machine.run, other_run] {
        agents.push(machine.worker(Program::Claude, run, "Do it").1);
    }
    for (agent, jitter) in agents.iter_mut().zip(0..) {
        machine.act(agent, Hook::Failed, |agent| {
            agent.hit_limit(lifts + TimeDelta::seconds(jitter));
        });
    }
    machine.orca.pass_minutes(20);
    let finding = &machine.check(&["blocked usage-limit"])[0];
    assert_eq!(
        finding.summary,
        "5 claude agents are at their usage limit until 2026-08-20 11:00:00 UTC"
    );
    assert!(fixes(finding).iter().all(|fix| fix == "terminal send"));
    assert_eq!(machine.snapshot().needs().len(), 1);

    let (_, mut codex) = machine.worker(Program::Codex, machine.run, "Do it");
    machine.act(&mut codex, Hook::Failed, |agent| agent.hit_limit(lifts));
    machine.orca.pass_hours(2);
    for finding in machine.check(&["blocked usage-limit", "blocked usage-limit"]) {
        assert_says(&finding, "a usage limit that lifted at");
    }
}

#[test]
fn a_moving_transcript_is_not_silence_and_a_long_tool_is_only_suspect() {
    let mut machine = Machine::new();
    let (_, mut agent) = machine.worker(Program::Claude, machine.run, "Do it");
    machine.orca.pass_minutes(11);
    let finding = &machine.finds("suspect worker-silent", "Bash npm test");
    assert_eq!(fixes(finding), ["terminal switch"]);
    assert_eq!(state(&machine), AgentState::Working);
    agent
        .transcript
        .set_now(machine.orca.now() - TimeDelta::seconds(5));
    agent.transcript.output("", 0);
    machine.check(&[]);
}

#[test]
fn a_worker_that_was_written_off_is_not_retried_while_it_works() {
    for is_listed in [true, false] {
        let mut machine = Machine::new();
        let (worker, mut agent) = machine.worker(Program::Claude, machine.run, "Do it");
        machine.orca.abandon(worker);
        machine.orca.pass_minutes(6);
        machine.act(&mut agent, Hook::Thinking, |agent| agent.output("", 0));
        if !is_listed {
            machine.hooks.remove(&agent.pane, machine.orca.now());
        }
        machine.orca.pass_seconds(20);
        let finding = &machine.finds("blocked failed-but-alive", "Do not retry");
        assert!(!fixes(finding).contains(&"worker-start".to_owned()));
    }
}

#[test]
fn a_later_sign_of_work_overrules_orcas_record_of_a_prompt() {
    let mut machine = Machine::of(Era::Newest, Hooks::Database);
    let (worker, mut agent) = machine.worker(Program::Claude, machine.run, "Do it");
    machine.orca.ask_permission(worker, "npm test");
    machine.orca.presence(worker, Presence::Prompt);
    machine.check(&["blocked permission-prompt"]);
    machine.orca.pass_seconds(20);
    machine.act(&mut agent, Hook::Thinking, |agent| agent.output("", 0));
    machine.check(&[]);
    assert_eq!(state(&machine), AgentState::Working);
}

#[test]
fn a_busy_an_idle_and_a_dead_coordinator_are_told_apart() {
    let mut machine = Machine::new();
    let mut coordinator = machine.coordinator();
    let (worker, mut agent) = machine.worker(Program::Claude, machine.run, "First");
    machine
        .orca
        .task_after(machine.run, "Second", &[worker.task]);
    machine.orca.succeed(worker);
    machine.finish(&mut agent, "Reported.");
    machine.orca.pass_minutes(1);
    machine.check(&[]);
    machine.orca.pass_minutes(5);
    machine.finds(
        "suspect coordinator-mail-unread",
        "is busy, and has not read 1 report",
    );

    machine.finish(&mut coordinator, "Waiting.");
    let finding = &machine.finds(
        "blocked coordinator-mail-unread",
        "is idle, and has not read 1 report",
    );
    assert_eq!(fixes(finding), ["terminal send"]);

    coordinator.kill();
    machine.orca.pass_seconds(15);
    let finding = &machine.finds(
        "blocked coordinator-mail-unread",
        "has exited, and has not read 1 report",
    );
    assert!(fixes(finding).contains(&"run-use".to_owned()));
    assert!(!fixes(finding).contains(&"terminal send".to_owned()));
    machine.orca.read_mail(machine.run);
    machine.finds("blocked worker-stopped", "The coordinator has exited");
}

#[test]
fn a_high_context_is_listed_and_alerts_only_if_asked_to() {
    let mut machine = Machine::new();
    let (_, mut agent) = machine.worker(Program::Claude, machine.run, "Do it");
    let mut alerts = Alerts::new(&machine.snapshot());
    machine.act(&mut agent, Hook::InTool("ls"), |agent| {
        agent.set_model("a-new-model");
        agent.set_context(170_000);
        agent.output("", 0);
        agent.call("ls");
    });
    machine.check(&[]);

    let mut model = ModelSettings::default();
    model.context_window = Some(200_000);
    let listed = machine
        .open_with(|options| options.model("a-new-model", model))
        .snapshot();
    assert_says(listed.findings()[0], "going by your settings");
    assert_eq!(Overview::new(&listed).warnings.len(), 1);
    assert_eq!(alerts.fresh(&listed).len(), 0);
    let asked = machine.open_with(|options| options.model("a-new-model", model).alert_on_context());
    assert_eq!(alerts.fresh(&asked.snapshot()).len(), 1);
}

#[test]
fn a_worker_on_another_host_has_no_activity_and_says_why() {
    let machine = Machine::of(Era::Newest, Hooks::Database);
    let remote = Start::default().host(Host::Ssh("box"));
    machine.orca.worker_with(machine.run, "Do it", remote);
    let agent = machine.snapshot().recent[0].agents[0].clone();
    assert_eq!(agent.participation.activity(), None);
    assert_eq!(
        agent.participation.no_activity_reason(),
        Some("It runs on ssh:box, and its files are not on this machine.")
    );
}

#[test]
fn a_watcher_sees_a_new_line_and_then_the_totals() {
    let mut machine = Machine::new();
    let (_, mut agent) = machine.worker(Program::Claude, machine.run, "Do it");
    let source = machine.open();
    let shown = || source.snapshot().recent[0].agents[0].clone();
    assert!(shown().usage.unwrap().pending);
    let _watcher = source.watch(std::time::Duration::from_millis(10), drop);
    agent.transcript.output("", 0);
    agent.transcript.finish("Done.");
    wait_until("the turn ends", || {
        source.snapshot().sessions[0].is_at_rest()
    });
    wait_until("both calls are counted", || {
        shown().usage.unwrap().calls == 2
    });
    assert!(!shown().usage.unwrap().pending);
}
