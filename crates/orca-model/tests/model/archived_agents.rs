//! What an archive keeps of agents: their states and their tokens, and none of their words.

use std::fs;
use std::path::Path;
use std::time::Duration;

use orca_fixtures::agents::{Program, Transcript};
use orca_fixtures::testing::{assert_has, assert_lacks, files_in};
use orca_fixtures::{Era, Fixture, Run, Start, Worker};
use orca_model::{AgentState, NoticeKind, Options, Search, Source, Sources, UsageBy, UsageQuery};
use proptest::prelude::*;
use serde_json::Value;

use crate::support::{environment, every_id, notices, open_archive, options};
use crate::writes::config;

fn with_agent_files(orca: &Fixture) -> Options {
    options(orca).environment(environment(orca.dir()))
}

fn start(orca: &Fixture, run: Run, title: &str) -> (Worker, Transcript) {
    let start = Start::agent("claude").worktree("shop", "/src/shop");
    let worker = orca.worker_with(run, title, start);
    let mut agent = Transcript::start(Program::Claude, orca.dir(), "/src/shop", title, orca.now());
    agent.dispatch(&worker.task.id, &worker.id);
    (worker, agent)
}

fn export(orca: &Fixture, machine: Option<&str>, history: &Path) {
    let sources = Sources::new().database(machine, orca.path());
    let source = sources.open(with_agent_files(orca)).unwrap();
    let archive = source.export(&source.snapshot().runs[0].id).unwrap();
    archive.save_in(history).unwrap();
}

fn output_tokens(source: &Source) -> u64 {
    let report = source.usage(&UsageQuery::new(UsageBy::Run), |_, _| {});
    report.unwrap().total.output
}

#[test]
fn states_and_their_findings_are_kept_without_the_agents_words() {
    let (orca, history) = (Fixture::new(Era::Runs), tempfile::tempdir().unwrap());
    orca.mark_running();
    let run = orca.run("Ship it");
    let [mut idle, mut failed, mut busy] =
        ["Idle", "Failed", "Busy"].map(|title| start(&orca, run, title).1);
    idle.finish("The walls are vermilion.");
    failed.fail();
    busy.call("paint --vermilion");
    orca.pass_minutes(2);
    export(&orca, None, history.path());

    let shown = |source: &Source| {
        let snapshot = source.snapshot();
        let run = source.run(&snapshot.runs[0].id).unwrap().run.clone();
        let findings = run.findings.iter().map(|finding| finding.id.clone());
        let states = run.agents.iter().map(|agent| agent.state);
        (Vec::from_iter(findings), Vec::from_iter(states))
    };
    let live = shown(&Source::open_with(orca.path(), with_agent_files(&orca)).unwrap());
    assert_eq!((live.0.len(), live.1[2]), (2, AgentState::Working));
    assert_eq!(shown(&open_archive(history.path())), live);
    let saved = fs::read_to_string(&files_in(history.path())[0]).unwrap();
    assert_lacks(&saved, "vermilion");
}

#[test]
fn a_machine_that_is_renamed_has_its_runs_and_tokens_once() {
    let (orca, history) = (Fixture::new(Era::Runs), tempfile::tempdir().unwrap());
    let (worker, mut agent) = start(&orca, orca.run("Ship it"), "Build");
    agent.finish("Done.");
    orca.set_now(agent.now());
    orca.succeed(worker);
    for name in ["far", "vps"] {
        orca.pass_minutes(1);
        export(&orca, Some(name), history.path());
    }
    let beside = Sources::new()
        .database(Some("later"), orca.path())
        .history(&history);
    let beside = beside.open(with_agent_files(&orca)).unwrap();
    beside.wait_for_machines(Duration::ZERO);
    for source in [open_archive(history.path()), beside] {
        assert_eq!(source.snapshot().runs.len(), 1);
        assert_eq!(output_tokens(&source), agent.spent().output);
    }
}

#[test]
fn an_archive_with_a_bad_message_costs_only_itself() {
    let (orca, history) = (Fixture::new(Era::Runs), tempfile::tempdir().unwrap());
    let old = orca.run("Old");
    let (worker, _) = start(&orca, old, "Paint the shed");
    orca.status(worker, "Paint", "It is wet.");
    // A listing decodes the last message, so the damage to the first is found only later.
    orca.status(worker, "Paint", "It is dry.");
    export(&orca, None, history.path());
    orca.prune(old);
    orca.task(orca.run("New"), "Paint the gate");
    let path = files_in(history.path()).remove(0);
    let mut archive: Value = serde_json::from_str(&fs::read_to_string(&path).unwrap()).unwrap();
    archive["records"]["messages"][0]["subject"] = 7.into();
    fs::write(&path, archive.to_string()).unwrap();

    let sources = Sources::new().database(None, orca.path()).history(&history);
    let source = sources.open(options(&orca)).unwrap();
    source.wait_for_machines(Duration::ZERO);
    let runs = source.all_runs().unwrap();
    assert!(runs.iter().any(|run| run.summary.label == "New"));
    let hits = source.search(&Search::new("paint")).unwrap().hits;
    assert!(hits.iter().any(|hit| hit.run_label == Some("New".into())));
    source.refresh();
    let ids = every_id(&source);
    assert!(source.each_run(&ids).all(|detail| detail.is_ok()));
    let name = path.file_name().unwrap().to_str().unwrap();
    assert_has(&notices(&source, NoticeKind::Archive).concat(), name);
}

proptest! {
    #![proptest_config(config(16))]

    /// One attempt goes through several sessions, whose transcripts are deleted as they age.
    #[test]
    fn an_archive_keeps_the_tokens_of_every_session_that_any_export_saw(
        steps in prop::collection::vec(0..4_u8, 4..16),
    ) {
        let (orca, history) = (Fixture::new(Era::Runs), tempfile::tempdir().unwrap());
        let (worker, mut agent) = start(&orca, orca.run("Ship it"), "Build");
        let (mut earlier, mut on_disk) = (0, Vec::new());
        for (number, step) in steps.into_iter().enumerate() {
            agent.run("make", "ok");
            if step == 0 {
                let next = agent.clear(&format!("Session {number}"));
                earlier += agent.spent().output;
                on_disk.push(std::mem::replace(&mut agent, next).path().to_owned());
                agent.dispatch(&worker.task.id, &worker.id);
            }
            orca.set_now(agent.now());
            if step >= 2 {
                export(&orca, None, history.path());
                let archived = output_tokens(&open_archive(history.path()));
                prop_assert_eq!(archived, earlier + agent.spent().output);
            }
            if step == 3 {
                on_disk.drain(..).for_each(|path| fs::remove_file(path).unwrap());
            }
        }
    }
}
