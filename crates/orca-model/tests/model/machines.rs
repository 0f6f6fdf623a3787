//! Several databases as one source.

use std::collections::HashSet;

use orca_fixtures::testing::assert_lacks;
use orca_fixtures::{Era, Fixture};
use orca_model::Search;
use orca_model::present::Totals;
use orca_model::{Error, Options, Source, Sources};

use crate::rules::command_lines;
use crate::{corpus, support};

fn with_a_gate() -> Fixture {
    let orca = Fixture::new(Era::Runs);
    orca.gated(orca.run("Ship it"), "Deploy", "Now?");
    orca
}

fn both(first: &Fixture, second: &Fixture) -> Source {
    let sources = Sources::new()
        .database(None, first.path())
        .database(Some("copy"), second.path());
    sources.open(support::options(first)).unwrap()
}

#[test]
fn equal_ids_on_two_machines_stay_apart() {
    let (first, second) = (with_a_gate(), with_a_gate());
    let source = both(&first, &second);
    let snapshot = source.snapshot();
    let needs = snapshot.needs();
    let ids: HashSet<_> = needs.iter().map(|need| &need.id).collect();
    let machines: HashSet<_> = needs.iter().map(|need| need.machine.as_deref()).collect();
    assert_eq!(ids.len(), 2);
    assert_eq!(machines, HashSet::from([None, Some("copy")]));
    for need in &needs {
        let (run, task) = need.run_id.as_ref().zip(need.task_id.as_ref()).unwrap();
        assert_eq!(
            source.run(run).unwrap().run.summary.machine.as_deref(),
            need.machine.as_deref()
        );
        assert_lacks(&command_lines([*need]), "copy:");
        let name = need.machine.as_deref().unwrap_or("local");
        assert_eq!(source.find_task(&format!("{name}:{task}")).unwrap().0, *run);
        let found = snapshot.find_run(&format!("{name}:{}", run.local()));
        assert_eq!(found.unwrap().id, *run);
    }
    let hits = source.search(&Search::new("Deploy")).unwrap().hits;
    let runs: HashSet<_> = hits.iter().map(|hit| &hit.run_id).collect();
    assert_eq!(runs.len(), 2);
}

#[test]
fn a_change_on_one_machine_names_only_its_run() {
    let (first, second) = (with_a_gate(), with_a_gate());
    let source = both(&first, &second);
    let before = source.snapshot();
    second.sql("UPDATE tasks SET task_title = 'Release'");
    let changed = source.refresh().changed_since(&before);
    assert_eq!(
        Vec::from_iter(changed.iter().map(|id| id.machine())),
        [Some("copy")]
    );
}

#[test]
fn two_machines_cannot_have_one_name() {
    let orca = with_a_gate();
    let twice = Sources::new()
        .database(Some("a"), orca.path())
        .database(Some("a"), orca.path());
    assert!(matches!(
        twice.open(Options::default()),
        Err(Error::BadMachineName { .. })
    ));
}

/// In the files the worker has finished, so both are put back to while it was at work.
#[test]
#[ignore = "needs the corpus"]
fn a_real_worker_on_another_server_is_counted_there_and_only_once_with_its_run() {
    let server = corpus::changed_copy(
        "v29-worker-host.db",
        "UPDATE remote_dispatch_attachments SET state = 'ready'",
    );
    let home = corpus::changed_copy(
        "v29.db",
        "CREATE TEMP VIEW remote AS SELECT dispatch_id FROM federated_dispatches;
         UPDATE worker_dispatches SET state = 'ready' WHERE dispatch_id IN remote;
         UPDATE dispatch_contexts SET status = 'dispatched', completed_at = NULL WHERE id IN remote;
         UPDATE tasks SET status = 'dispatched' WHERE id IN (SELECT task_id FROM dispatch_contexts WHERE id IN remote);
         DELETE FROM messages WHERE type = 'worker_done' AND payload ->> 'dispatchId' IN remote",
    );
    let agents = |sources: Sources| {
        let options = Options::default().now("2026-08-20T14:56:00Z".parse().unwrap());
        let totals = Totals::of(&sources.open(options).unwrap().snapshot());
        (
            totals.working + totals.waiting + totals.quiet + totals.unknown,
            totals.in_no_run,
        )
    };
    let alone = Sources::new().database(None, &home);
    assert_eq!(agents(Sources::new().database(None, &server)), (1, 1));
    assert_eq!(
        agents(alone.clone().database(Some("server"), &server)),
        agents(alone)
    );
}
