//! Agents that more than one source knows of.

use std::time::Duration;

use orca_fixtures::agents::{Hook, Program};
use orca_fixtures::{Host, Start, Terminal};
use orca_model::present::{Overview, Project, Scope};
use orca_model::{ActivityState, FindingKind, Source, Sources, UsageBy, UsageQuery};

use super::usage::rows;
use super::{Machine, WORKTREE};
use crate::support::{kinds, run_id};

fn open(machine: &Machine, more: impl FnOnce(Sources) -> Sources) -> Source {
    let sources = more(Sources::new().database(None, machine.orca.path()));
    let tally = machine.tally_directory();
    let source = sources.open(machine.options().tally_in(tally)).unwrap();
    source.wait_for_machines(Duration::ZERO);
    source
}

fn by_run(source: &Source) -> Vec<(String, u64)> {
    rows(source, &UsageQuery::new(UsageBy::Run))
}

#[test]
fn a_run_is_summed_once_whichever_of_its_rows_transcripts_and_archive_are_left() {
    for case in 0..8 {
        let [is_pruned, is_deleted, is_in_tally] = [1, 2, 4].map(|bit| case & bit != 0);
        let mut machine = Machine::new();
        let (coordinator, other) = (machine.coordinator(), machine.in_no_run(Program::Codex));
        let (worker, mut agent) = machine.worker(Program::Claude, machine.run, "Receipts");
        machine.orca.succeed(worker);
        machine.finish(&mut agent, "Reported.");
        let (run, history) = (run_id(machine.run), tempfile::tempdir().unwrap());
        let archive = machine.open().export(&run).unwrap();
        archive.save_in(history.path()).unwrap();
        if is_in_tally {
            by_run(&open(&machine, |sources| sources));
        }
        if is_pruned {
            machine.orca.prune(machine.run);
        }
        if is_deleted {
            std::fs::remove_file(agent.transcript.path()).unwrap();
        }
        let source = open(&machine, |sources| sources.history(history.path()));
        let of_run = ("Ship it".to_owned(), coordinator.tokens() + agent.tokens());
        let others = ("Agents in no run".to_owned(), other.tokens());
        assert_eq!(
            by_run(&source),
            [others, of_run.clone()],
            "{is_pruned} {is_deleted} {is_in_tally}"
        );
        assert_eq!(
            rows(&source, &UsageQuery::new(UsageBy::Run).run(run)),
            [of_run]
        );
    }
}

#[test]
fn two_databases_that_share_a_home_count_each_token_once() {
    let mut machine = Machine::new();
    let (_, first) = machine.worker(Program::Claude, machine.run, "First");
    let copy = tempfile::tempdir().unwrap();
    std::fs::copy(machine.orca.path(), copy.path().join("orchestration.db")).unwrap();
    let (_, later) = machine.worker(Program::Codex, machine.orca.run("Later"), "Second");
    let other = machine.in_no_run(Program::Claude);
    let source = open(&machine, |sources| {
        sources.database(Some("copy"), copy.path())
    });
    let expected = [
        ("Agents in no run", &other),
        ("Later", &later),
        ("Ship it", &first),
    ];
    assert_eq!(
        by_run(&source),
        expected.map(|(label, agent)| (label.to_owned(), agent.tokens()))
    );
    let of_copy = UsageQuery::new(UsageBy::Run).run(format!("copy:{}", machine.run.id).into());
    assert_eq!(
        rows(&source, &of_copy),
        [("Ship it".to_owned(), first.tokens())]
    );
    let of_local = UsageQuery::new(UsageBy::Run).scope(Scope::default().machine("local"));
    assert_eq!(rows(&source, &of_local).len(), 3);
}

#[test]
fn one_agent_that_two_databases_list_does_not_clash_with_itself() {
    let mut machine = Machine::new();
    let (_, mut agent) = machine.worker(Program::Claude, machine.run, "First");
    machine.write(&mut agent, |agent| agent.edit("cart.py"));
    let copy = tempfile::tempdir().unwrap();
    std::fs::copy(machine.orca.path(), copy.path().join("orchestration.db")).unwrap();
    let with_copy = |sources: Sources| sources.database(Some("copy"), copy.path());
    let snapshot = open(&machine, with_copy).snapshot();
    assert!(!kinds(snapshot.findings()).contains(&"same-file"));
    assert!(
        snapshot
            .findings()
            .iter()
            .all(|finding| finding.kind != FindingKind::SameFile)
    );
}

#[test]
fn a_worker_on_another_server_is_one_agent_with_its_activity_and_tokens_from_there() {
    let (home, mut server) = (Machine::new(), Machine::new());
    let task = home.orca.task(home.run, "Build it");
    let worker = home
        .orca
        .start_with(task, Start::default().host(Host::Federated("vps")));
    server.orca.host_worker();
    let terminal = Terminal {
        pane: Some(server.orca.terminal().handle),
        ..server.orca.terminal()
    };
    server.orca.sql_with(
        "UPDATE remote_dispatch_attachments SET dispatch_id = ?, pane_key = ?, worktree_id = 'r::/src/shop'",
        &[&worker.id, &terminal.pane.unwrap()],
    );
    let mut agent = server.start(Program::Claude, terminal, WORKTREE);
    server.act(&mut agent, Hook::Permission("make"), |agent| {
        agent.dispatch(&task.id, &worker.id);
        agent.call("make");
    });
    let both = |home: &Machine| {
        open(home, |sources| {
            sources.database(Some("vps"), server.orca.path())
        })
    };

    let source = both(&home);
    let snapshot = source.count_usage(None);
    let overview = Overview::new(&snapshot);
    let rows_of_now: Vec<_> = overview.projects.iter().flat_map(Project::rows).collect();
    assert_eq!(rows_of_now.len(), 1);
    assert_eq!(
        rows_of_now[0].activity().unwrap().state,
        ActivityState::Permission
    );
    assert_eq!(rows_of_now[0].usage.unwrap().tokens(), agent.tokens());
    assert_eq!(kinds(snapshot.findings()), ["permission-prompt"]);
    assert_eq!(overview.totals.waiting, 1);
    let attempt = rows_of_now[0].attempt().unwrap();
    let steps = source.session_of(attempt, 1).unwrap().unwrap().steps;
    assert_eq!(steps[0].text, "make");
    let query = UsageQuery::new(UsageBy::Task);
    for query in [query.clone(), query.run((*home.run.id).into())] {
        assert_eq!(
            rows(&source, &query),
            [("Build it".to_owned(), agent.tokens())]
        );
    }

    home.orca.ask(worker, "Which?", &[]);
    server.orca.ask_home(worker.id, "Which?");
    let snapshot = both(&home).snapshot();
    assert_eq!(kinds(snapshot.findings()), ["question-unanswered"]);
}
