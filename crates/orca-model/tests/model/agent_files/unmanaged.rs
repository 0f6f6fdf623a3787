//! Agents in no Run, and the rows of Now.

use orca_fixtures::agents::{Hook, Program, Transcript};
use orca_fixtures::{Era, Fixture};
use orca_model::present::doing;
use orca_model::{AgentKey, AgentRole, AgentStep, Overview, Source, Totals};

use super::Machine;

fn rows(source: &Source) -> Vec<String> {
    let snapshot = source.snapshot();
    let projects = Overview::new(&snapshot).projects;
    let rows = projects
        .iter()
        .flat_map(|it| it.rows.iter().map(|row| (it.name.unwrap(), row)));
    rows.map(|(project, row)| format!("{project}: {:?} {}: {}", row.role, row.title, doing(row)))
        .collect()
}

#[test]
fn now_has_a_row_for_the_coordinator_each_worker_and_each_agent_in_no_run() {
    let mut machine = Machine::new();
    machine.coordinator();
    let other = machine.unmanaged(Program::Claude);
    let (_, mut agent) = machine.worker(Program::Codex, machine.run, "Receipts");
    machine.finish(&mut agent, "All finished.");
    let source = machine.open();
    let printed = serde_json::json!(Overview::new(&source.snapshot())).to_string();
    let (_, leaf) = other.pane.split_once(':').unwrap();
    assert!(
        [leaf, orca_fixtures::SECRET, "dcap_", ".jsonl"]
            .iter()
            .all(|it| !printed.contains(it))
    );
    assert_eq!(
        rows(&source),
        [
            "shop: Coordinator coordinator: waits for mail",
            "shop: Worker Receipts: ended its turn: “All finished.”",
            "shop: Unmanaged shop: Bash cargo test",
        ]
    );
    assert_eq!(
        Totals::of(&source.snapshot()).to_string(),
        "1 run · 1 working"
    );
}

#[test]
fn an_agent_in_no_run_needs_a_person_at_a_prompt_an_error_or_a_limit() {
    let mut machine = Machine::new();
    let mut agent = machine.unmanaged(Program::Claude);
    let needs = |machine: &Machine| {
        let snapshot = machine.open().snapshot();
        let needs = snapshot.needs();
        assert!(
            needs
                .iter()
                .all(|it| serde_json::json!(it)["run_id"].is_null() && it.run().is_none())
        );
        Vec::from_iter(needs.iter().map(|it| it.summary().to_owned()))
    };
    assert_eq!(needs(&machine), [""; 0]);
    machine.act(&mut agent, Hook::Permission("cargo test"), |_| {});
    assert_eq!(
        needs(&machine),
        ["An unmanaged claude agent waits at a prompt in shop: Bash cargo test"]
    );
    machine.act(&mut agent, Hook::Failed, Transcript::fail);
    assert_eq!(
        needs(&machine),
        ["An unmanaged claude agent in shop was stopped by an API error"]
    );
    let lifts = "2026-08-20T12:00:00Z".parse().unwrap();
    machine.act(&mut agent, Hook::Failed, |it| {
        it.prompt("Go on");
        it.hit_limit(lifts);
    });
    assert_eq!(
        needs(&machine),
        ["An unmanaged claude agent in shop is at its usage limit until 2026-08-20 12:00:00 UTC"]
    );
    machine.orca.pass_hours(25);
    assert_eq!(needs(&machine), [""; 0]);
}

#[test]
fn a_worker_that_is_given_other_work_is_in_no_run_and_is_not_released() {
    let mut machine = Machine::new();
    let (worker, mut agent) = machine.worker(Program::Claude, machine.run, "Receipts");
    machine.orca.succeed(worker);
    machine.finish(&mut agent, "Reported.");
    let leftovers =
        |machine: &Machine| machine.open().snapshot().recent[0].leftover_terminals.len();
    assert_eq!((rows(&machine.open()).len(), leftovers(&machine)), (0, 1));
    machine.orca.pass_minutes(5);
    machine.act(&mut agent, Hook::InTool("git push"), |it| {
        it.prompt("Now push it");
        it.call("git push");
    });
    assert_eq!(
        rows(&machine.open()),
        ["shop: Unmanaged shop: Bash git push"]
    );
    assert_eq!(leftovers(&machine), 0);
}

#[test]
fn a_server_counts_the_workers_that_it_hosts() {
    let orca = Fixture::new(Era::Runs);
    let id = orca.host_worker();
    let snapshot = crate::support::open(&orca).snapshot();
    let overview = Overview::new(&snapshot);
    let row = &overview.projects[0].rows[0];
    assert_eq!(overview.totals.working, 1);
    assert_eq!(
        (row.role, &row.key),
        (AgentRole::Hosted, &Some(AgentKey::Attempt((*id).into())))
    );
}

#[test]
fn steps_follow_an_agent_and_outlast_its_release() {
    let mut machine = Machine::new();
    let (worker, mut agent) = machine.worker(Program::Claude, machine.run, "Receipts");
    let key: AgentKey = format!("attempt:{}", worker.id).parse().unwrap();
    let texts = |steps: &[AgentStep]| Vec::from_iter(steps.iter().map(|it| it.text.clone()));
    let shown = machine.open().steps(&key, 5).unwrap();
    assert_eq!(shown.last().unwrap().text, "npm test");
    machine.orca.succeed(worker);
    machine.finish(&mut agent, "Reported.");
    let latest = machine.open().steps(&key, 5).unwrap();
    assert_eq!(texts(AgentStep::after(&shown, &latest)), ["Reported."]);
    assert_eq!(AgentStep::after(&latest, &latest), []);

    machine.kill(&agent);
    agent.transcript.dispatch("task_other", "ctx_other");
    agent.transcript.call("another task's command");
    assert_eq!(machine.open().steps(&key, 5).unwrap(), latest);
    assert!(!format!("{latest:?}").contains(orca_fixtures::SECRET));
}

#[test]
fn an_agent_in_no_run_on_an_ssh_host_has_its_state_but_no_activity() {
    let mut machine = Machine::new();
    let agent = machine.unmanaged(Program::Claude);
    let on_ssh = |entry: &mut serde_json::Value| entry["connectionId"] = "box".into();
    (machine.hooks).report_with(
        &agent.pane,
        &agent.transcript,
        Hook::Permission("make"),
        on_ssh,
    );
    let snapshot = machine.open().snapshot();
    let shown = &snapshot.live.unmanaged[0];
    assert_eq!(
        (&shown.activity, &shown.usage, snapshot.needs().len()),
        (&None, &None, 1)
    );
    assert!(
        shown
            .no_activity_reason
            .as_ref()
            .unwrap()
            .contains("ssh:box")
    );
}

#[test]
fn an_entry_that_was_left_behind_is_not_a_working_agent() {
    let mut machine = Machine::new();
    machine.unmanaged(Program::Codex);
    machine.orca.pass_hours(7);
    machine.unmanaged(Program::Claude);
    let totals = Totals::of(&machine.open().snapshot());
    assert_eq!((totals.working, totals.unknown), (1, 1));
}
