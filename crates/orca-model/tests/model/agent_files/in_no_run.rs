//! Agents in no Run, and the rows of Now.

use orca_fixtures::agents::{Hook, Program, Transcript};
use orca_fixtures::testing::assert_lacks;
use orca_fixtures::{Era, Fixture};
use orca_model::present::{Overview, Totals};
use orca_model::{ActivityState, AgentStep, Search, Source};
use serde_json::json;

use super::usage::all_tokens;
use super::{BOTH, Hooks, Machine, open_without_orca, tokens};
use crate::rules::{assert_says, fixes};

fn rows(source: &Source) -> Vec<String> {
    let snapshot = source.snapshot();
    let projects = Overview::new(&snapshot).projects;
    let rows = projects
        .iter()
        .flat_map(|project| project.rows().map(|row| (project.label(), row)));
    rows.map(|(project, row)| format!("{project}: {}: {}", row.title, row.doing()))
        .collect()
}

#[test]
fn now_has_a_row_for_the_coordinator_each_worker_and_each_agent_in_no_run() {
    let mut machine = Machine::new();
    machine.coordinator();
    let other = machine.in_no_run(Program::Claude);
    let (_, mut agent) = machine.worker(Program::Codex, machine.run, "Receipts");
    machine.finish(&mut agent, "All finished.");
    let source = machine.open();
    let printed = json!(source.snapshot().sessions).to_string();
    let (_, leaf) = other.pane.split_once(':').unwrap();
    for private in [leaf, orca_fixtures::SECRET, "dcap_", ".jsonl"] {
        assert_lacks(&printed, private);
    }
    assert_eq!(
        rows(&source),
        [
            "shop: coordinator: waits for mail",
            "shop: Receipts: ended its turn: “All finished.”",
            "shop: Fix the build: Bash cargo test",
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
    let mut agent = machine.in_no_run(Program::Claude);
    let needs = |machine: &Machine| {
        let snapshot = machine.snapshot();
        let needs = snapshot.needs();
        for need in &needs {
            assert!(need.run_id.is_none() && need.project.as_deref() == Some("shop"));
        }
        Vec::from_iter(needs.iter().map(|need| need.summary.clone()))
    };
    assert_eq!(needs(&machine), [""; 0]);
    machine.act(&mut agent, Hook::Permission("cargo test"), |_| {});
    assert_eq!(
        needs(&machine),
        ["“Fix the build” waits at a prompt: Bash cargo test"]
    );
    machine.act(&mut agent, Hook::Failed, Transcript::fail);
    assert_eq!(
        needs(&machine),
        ["“Fix the build” was stopped by an API error"]
    );
    let lifts = "2026-08-20T12:00:00Z".parse().unwrap();
    machine.act(&mut agent, Hook::Failed, |agent| {
        agent.prompt("Go on");
        agent.hit_limit(lifts);
    });
    assert_eq!(
        needs(&machine),
        ["“Fix the build” is at its usage limit until 2026-08-20 12:00:00 UTC"]
    );
    agent.quit();
    assert_eq!(needs(&machine), [""; 0]);
}

#[test]
fn a_finding_opens_its_agents_terminal_or_else_says_where_it_runs() {
    let mut machine = Machine::new();
    let mut agent = machine.in_no_run(Program::Claude);
    machine.act(&mut agent, Hook::Permission("cargo test"), |_| {});
    let finding = &machine.check(&["blocked permission-prompt"])[0];
    let pid = std::process::id();
    assert_says(
        finding,
        &format!("runs in /src/shop, in one of Orca's panes, as process {pid}."),
    );
    assert_says(
        finding,
        &format!("orca-viz peek {}", agent.transcript.session()),
    );

    let changes = json!({"terminalHandle": "term_1"});
    machine.report(&agent, Hook::Permission("cargo test"), changes);
    let finding = &machine.check(&["blocked permission-prompt"])[0];
    assert_eq!(fixes(finding), ["terminal switch"]);
}

#[test]
fn agents_are_listed_and_judged_without_any_orca() {
    let mut machine = Machine::with(Hooks::Absent);
    let mut agents = BOTH.map(|program| machine.prompted(program));
    machine.say(&mut agents[1], "Shall I push it?");
    machine.orca.pass_minutes(3);
    machine.orca.mark_stopped();
    std::fs::remove_file(machine.orca.path()).unwrap();
    let source = open_without_orca(machine.orca.dir(), machine.options());
    assert_eq!(
        rows(&source),
        [
            "shop: Fix the build: thinking",
            "shop: Fix the build: asks: Shall I push it?"
        ]
    );
    assert_eq!(source.snapshot().needs().len(), 1);
    assert_eq!(all_tokens(&source), agents[1].tokens());
}

#[test]
fn agents_that_began_in_the_same_minute_have_different_short_ids() {
    let mut machine = Machine::new();
    let agent = machine.in_no_run(Program::Codex);
    let (path, id) = (agent.transcript.path(), agent.transcript.session());
    let ids = [
        "01a2cbc7-ae60-7000-8000-000000000001",
        "01a2cbc7-b1b6-7000-8000-000000000002",
        "01a2cbc7-b1b6-7abc-8000-000000000003",
    ];
    let name = path.file_name().unwrap().to_str().unwrap();
    for twin in ids {
        std::fs::copy(path, path.with_file_name(name.replace(id, twin))).unwrap();
    }
    let source = machine.open();
    let sessions = source.sessions(None).unwrap();
    assert_eq!(sessions.len(), 4);
    for session in sessions {
        assert_eq!(
            source.find_session(&session.short_id).unwrap().id,
            session.id
        );
    }
    assert!(source.find_session("01a2cbc7").is_err());
}

#[test]
fn an_agent_is_found_by_its_words_and_stays_readable_after_it_has_ended() {
    let mut machine = Machine::new();
    let mut agent = machine.in_no_run(Program::Claude);
    machine.write(&mut agent, |agent| agent.title("Linker flags"));
    machine.finish(&mut agent, "A flag was missing.");
    let source = machine.open();
    for words in ["linker", "fix the build", "was missing"] {
        let hits = source.search(&Search::new(words)).unwrap().hits;
        assert_eq!(
            hits[0].session_id.as_deref(),
            Some(agent.transcript.session()),
            "{words}"
        );
    }

    agent.quit();
    machine.orca.pass_hours(72);
    let source = machine.open();
    assert_eq!(source.sessions(None).unwrap(), []);
    let session = source
        .find_session(&agent.transcript.session()[..8])
        .unwrap();
    let detail = source.session(&session, 10).unwrap();
    assert!(session.has_exited());
    assert_eq!(detail.message.as_deref(), Some("A flag was missing."));
    assert_eq!(tokens(&session.usage), agent.tokens());
}

#[test]
fn a_worker_that_is_given_other_work_is_in_no_run_and_is_not_released() {
    let mut machine = Machine::new();
    let (worker, mut agent) = machine.worker(Program::Claude, machine.run, "Receipts");
    machine.orca.succeed(worker);
    machine.finish(&mut agent, "Reported.");
    let leftovers = |machine: &Machine| machine.snapshot().recent[0].leftover_terminals.len();
    assert_eq!((rows(&machine.open()).len(), leftovers(&machine)), (0, 1));
    machine.orca.pass_minutes(5);
    machine.act(&mut agent, Hook::InTool("git push"), |agent| {
        agent.prompt("Now push it");
        agent.call("git push");
    });
    assert_eq!(rows(&machine.open()), ["shop: Receipts: Bash git push"]);
    assert_eq!(leftovers(&machine), 0);
}

#[test]
fn a_server_lists_a_worker_that_it_hosts_even_if_only_its_database_knows_of_it() {
    let orca = Fixture::new(Era::Runs);
    let id = orca.host_worker();
    let snapshot = crate::support::open(&orca).snapshot();
    let overview = Overview::new(&snapshot);
    let row = overview.projects[0].rows().next().unwrap();
    assert_eq!((overview.totals.working, overview.totals.unknown), (0, 1));
    assert_eq!(row.session.unwrap().attempt_id.as_deref(), Some(&*id));
}

#[test]
fn steps_follow_an_agent_and_outlast_its_release() {
    let mut machine = Machine::new();
    let (worker, mut agent) = machine.worker(Program::Claude, machine.run, "Receipts");
    let steps = |machine: &Machine| {
        let source = machine.open();
        let attempt = &source.count_usage(None).recent[0].tasks[0].attempts[0];
        source.session_of(attempt, 5).unwrap().unwrap().steps
    };
    let texts = |steps: &[AgentStep]| Vec::from_iter(steps.iter().map(|step| step.text.clone()));
    let shown = steps(&machine);
    assert_eq!(shown.last().unwrap().text, "npm test");
    machine.orca.succeed(worker);
    machine.finish(&mut agent, "Reported.");
    let latest = steps(&machine);
    assert_eq!(texts(AgentStep::after(&shown, &latest)), ["Reported."]);
    assert_eq!(AgentStep::after(&latest, &latest), []);

    machine.hooks.remove(&agent.pane, machine.orca.now());
    machine.write(&mut agent, |agent| {
        agent.dispatch("task_other", "ctx_other");
        agent.call("another task's command");
    });
    assert_eq!(steps(&machine), latest);
    assert_lacks(&format!("{latest:?}"), orca_fixtures::SECRET);
}

#[test]
fn an_agent_on_an_ssh_host_has_its_state_from_the_hook_and_no_tokens() {
    let (mut machine, host) = (Machine::new(), tempfile::tempdir().unwrap());
    let mut agent = machine.transcript_in(host.path(), Program::Claude, "far");
    agent.prompt("Fix the build");
    agent.call("make");
    let (hook, far) = (Hook::Permission("make"), json!({"connectionId": "box"}));
    machine.hooks.report_with("tab:leaf", &agent, hook, far);
    let shown = &machine.open().count_usage(None).sessions[0];
    assert_eq!(shown.state(), Some(ActivityState::Permission));
    assert_eq!(shown.usage, None);
    machine.finds("blocked permission-prompt", "on ssh:box");
}

#[test]
fn an_entry_that_was_left_behind_is_not_a_working_agent() {
    let mut machine = Machine::new();
    machine.in_no_run(Program::Pi);
    machine.orca.pass_hours(7);
    machine.in_no_run(Program::Claude);
    let totals = Totals::of(&machine.snapshot());
    assert_eq!((totals.working, totals.unknown), (1, 1));
}
