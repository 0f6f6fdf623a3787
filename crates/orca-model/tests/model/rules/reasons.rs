//! Why a task is not running, and what an agent is doing.

use orca_fixtures::{Era, Fixture, Host, Presence, Start, Worker};
use orca_model::AgentState;

use super::worker;
use crate::support;
use crate::support::new_run;

#[test]
fn the_reason_names_the_worst_root_cause_however_far_upstream() {
    let (orca, run) = new_run(Era::Runs);
    let (busy, asking) = (orca.worker(run, "Busy"), orca.worker(run, "Asking"));
    orca.ask(asking, "Which?", &[]);
    let middle = orca.task_after(run, "Middle", &[asking.task]);
    orca.task_after(run, "Last", &[busy.task, middle]);
    let tasks = &support::detail(&orca, run).run.tasks;
    let reasons: Vec<_> = tasks.iter().map(|task| task.why.clone().unwrap()).collect();
    assert_eq!(
        reasons,
        [
            "It is with A1, who has not reported yet.",
            "It is held up until A2 gets an answer to its question.",
            "It waits on “Asking”, which is held up until A2 gets an answer to its question.",
            "It waits, through “Middle”, on “Asking”, which is held up until A2 gets an answer to its question.",
        ]
    );
}

#[test]
fn the_end_of_a_very_long_chain_still_has_its_reason() {
    let source = support::open(&orca_fixtures::scenarios::chain(10_000));
    for task in &source.all_runs().unwrap()[0].tasks {
        assert_ne!(task.why.is_some(), task.status.is_finished());
    }
}

#[test]
fn an_agents_state_follows_the_evidence_and_lost_contact_is_unknown() {
    use AgentState::*;
    const HEARTBEAT: &str = "dispatch_contexts.last_heartbeat_at";
    const START: &str = "dispatch_contexts.dispatched_at";
    const END: &str = "dispatch_contexts.completed_at";
    const MAIL: &str = "messages.created_at";
    const PRESENCE: &str = "worker_presence.updated_at";

    let after = |action| state_after(Era::Runs, action);
    assert_eq!(
        after(|orca, worker| _ = orca.heartbeat(worker)),
        (Working, HEARTBEAT)
    );
    assert_eq!(
        after(|orca, worker| _ = orca.ask(worker, "Which?", &[])),
        (Waiting, MAIL)
    );
    assert_eq!(after(|orca, _| orca.pass_minutes(10)), (Quiet, START));
    assert_eq!(after(|orca, worker| _ = orca.succeed(worker)), (Done, END));
    assert_eq!(after(|orca, worker| _ = orca.fail(worker)), (Failed, END));
    assert_eq!(after(Fixture::abandon), (Unknown, END));
    assert_eq!(after(Fixture::lose_stop), (Unknown, START));
    let reject = |orca: &Fixture, worker| _ = orca.rejected_report(worker, "stale_dispatch");
    assert_eq!(after(reject), (Unknown, MAIL));
    let gate = |orca: &Fixture, worker: Worker| _ = orca.gate(worker.task, "Go on?", &[]);
    assert_eq!(state_after(Era::Old, gate), (Unknown, END));
    let vanish = |orca: &Fixture, worker| orca.presence(worker, Presence::Gone);
    assert_eq!(state_after(Era::Newest, vanish), (Unknown, PRESENCE));
    let prompt = |orca: &Fixture, worker| orca.presence(worker, Presence::Prompt);
    assert_eq!(state_after(Era::Newest, prompt), (Waiting, PRESENCE));
}

/// A worker's state, and the column that it was last seen in.
fn state_after(era: Era, action: fn(&Fixture, Worker)) -> (AgentState, &'static str) {
    let (orca, run) = new_run(era);
    let worker = worker(&orca, run);
    orca.pass_minutes(1);
    action(&orca, worker);
    let agent = &support::detail(&orca, run).run.agents[0];
    (agent.state, agent.observed.unwrap().source)
}

#[test]
fn a_remote_worker_that_cannot_be_reached_is_unknown() {
    let (orca, run) = new_run(Era::Runs);
    let worker = orca.worker_with(
        run,
        "Build",
        Start::default().host(Host::Federated("build-box")),
    );
    orca.guide(worker, "Use musl", "");
    orca.pass_minutes(6);
    assert_eq!(
        support::detail(&orca, run).run.agents[0].state,
        AgentState::Unknown
    );
}
