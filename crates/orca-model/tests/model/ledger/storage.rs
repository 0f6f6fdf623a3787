//! The ledger's file: what it outlives, what it refuses, and moving it.

use std::os::unix::fs::symlink;
use std::thread;

use orca_fixtures::testing::{assert_has, mode};
use orca_model::ledger::EntryState;
use serde_json::Value;

use super::*;
use crate::support::run_id;

/// Written by version 1, with every kind of event. It must stay readable, so never edit it.
const VERSION_1: &str = include_str!("../../samples/ledger-v1.json");

fn import(ledger: &Ledger, text: impl AsRef<[u8]>) -> Result<(usize, usize, usize), LedgerError> {
    let imported = ledger.import(Path::new("in.json"), text.as_ref())?;
    Ok((imported.added, imported.extended, imported.unchanged))
}

fn tasks_in(envelope: &str) -> Value {
    serde_json::from_str::<Value>(envelope).unwrap()["tasks"].take()
}

fn home(desk: &Desk) -> &Path {
    desk.ledger.path().parent().unwrap()
}

#[test]
fn the_first_command_creates_a_private_file_with_its_actor_and_time() {
    let desk = Desk::new();
    let task = desk.finished_remotely("Receipts");
    let started = chrono::Utc::now() - chrono::TimeDelta::seconds(1);
    let event = desk.add(task, note("Looks right")).events.remove(0);
    assert_eq!(event.actor, "kim");
    assert!((started..=chrono::Utc::now()).contains(&event.at));

    assert_eq!(mode(desk.ledger.path()), 0o600);
    assert_eq!(mode(home(&desk)), 0o700);
}

#[test]
fn evidence_outlives_the_run_and_the_database() {
    let desk = Desk::new();
    let task = desk.finished_remotely("Receipts");
    desk.add(task, attest(&[], Some("4f2a9c1")));
    for () in desk.orca.prune_in_steps(desk.run).map(drop) {
        assert_eq!(desk.review().entries[0].events.len(), 1);
    }
    desk.add(task, ACCEPT);
    insta::assert_snapshot!(desk.shown(), @r"
    ssh:box /srv/shop (no branch)
      Receipts: accepted
        Expected: Spec of Receipts.
        Agent: reported success (as last recorded; Orca no longer has the task): Finished, and the tests pass.
        Git: the worktree is remote and cannot be inspected from here
        Attested: kim attested 4f2a9c1 in place of a check
        Accepted: by kim, on an attestation, not a check
    ");

    let source = desk.source();
    for source in [Some(&source), None] {
        let review = desk.ledger.review_run(source, &desk.run.id[..7]).unwrap();
        assert_eq!(review.run_label, "Rebuild checkout");
        assert_eq!(desk.ledger.review_all(source).unwrap(), [review]);
    }
}

#[test]
fn an_acceptance_stands_at_every_step_of_orcas_pruning() {
    let desk = Desk::new();
    let task = desk.finished_remotely("Receipts");
    desk.add(task, attest(&[], Some("4f2a9c1")));
    desk.add(task, ACCEPT);
    for () in desk.orca.prune_in_steps(desk.run).map(drop) {
        let entry = desk.add(task, note("Still here"));
        assert_eq!(entry.state, EntryState::Accepted);
        assert_eq!(entry.worktree.as_deref(), Some("/srv/shop"));
    }
}

#[test]
fn concurrent_writers_lose_nothing_and_only_one_wins_a_transition() {
    let desk = Desk::new();
    let task = desk.find(desk.finished_remotely("Receipts"));
    let write = || {
        let held = task.record("kim", Action::Hold { reason: None }).is_ok();
        for _ in 0..5 {
            task.record("kim", note("Seen")).unwrap();
        }
        usize::from(held)
    };
    let holds: usize = thread::scope(|scope| {
        let writers = [(); 6].map(|()| scope.spawn(write));
        writers.map(|writer| writer.join().unwrap()).iter().sum()
    });
    assert_eq!((holds, task.entry().unwrap().events.len()), (1, 31));
}

#[test]
fn a_ledger_behind_a_link_stays_there() {
    let (desk, elsewhere) = (Desk::new(), Desk::new());
    import(&elsewhere.ledger, VERSION_1).unwrap();
    fs::create_dir(home(&desk)).unwrap();
    symlink(elsewhere.ledger.path(), desk.ledger.path()).unwrap();
    desk.add(desk.finished_remotely("Receipts"), note("Through the link"));
    assert_has(&elsewhere.ledger.export().unwrap(), "Through the link");
}

#[test]
fn a_damaged_file_is_reported_never_overwritten_and_never_imported() {
    let (desk, other) = (Desk::new(), Desk::new());
    let task = desk.find(desk.finished_remotely("Receipts"));
    fs::create_dir(home(&desk)).unwrap();
    let edited = |from, to| VERSION_1.replacen(from, to, 1).into_bytes();
    let mut twice: Value = serde_json::from_str(VERSION_1).unwrap();
    twice["tasks"][1] = twice["tasks"][0].clone();
    let causes = [
        Vec::new(),
        VERSION_1.as_bytes()[..300].to_vec(),
        VERSION_1.chars().map(|latin_1| latin_1 as u8).collect(),
        b"[".repeat(100_000),
        b"{\"format\": 1, \"entries\": []}".to_vec(),
        edited("orca-viz.ledger", "other"),
        edited("\"version\": 1", "\"version\": 2"),
        edited("\"tool\"", "\"mine\": 1, \"tool\""),
        edited("\"kind\": \"hold\"", "\"kind\": \"resume\""),
        twice.to_string().into_bytes(),
        vec![b' '; (64 << 20) + 1],
    ]
    .map(|content| {
        fs::write(desk.ledger.path(), &content).unwrap();
        let error = task.record("kim", note("Hello")).unwrap_err().to_string();
        assert!(import(&desk.ledger, VERSION_1).is_err() && desk.ledger.export().is_err());
        assert!(fs::read(desk.ledger.path()).unwrap() == content);

        let review = desk.review();
        assert!(review.problem.unwrap().ends_with(&error) && review.entries.len() == 1);

        let refusal = import(&other.ledger, &content).unwrap_err().to_string();
        assert!(!home(&other).exists());
        refusal
    });
    insta::assert_snapshot!(causes.join("\n"), @r#"
    in.json is not a readable ledger: it is empty
    in.json is not a readable ledger: EOF while parsing a string at line 12 column 25
    in.json is not a readable ledger: it is not valid UTF-8
    in.json is not a readable ledger: invalid type: sequence, expected a string at line 1 column 1
    in.json is not a readable ledger: invalid type: integer `1`, expected a string at line 1 column 12
    in.json is not a readable ledger: its format is "other"
    in.json has version 2, which this orca-viz cannot read
    in.json is not a readable ledger: unknown field `mine`, expected one of `format`, `version`, `written_at`, `tool`, `tasks` at line 5 column 8
    in.json is not a readable ledger: event 2 of task_9c5ea31d2cda is impossible: it is not on hold
    in.json is not a readable ledger: it lists task_6886f4a5fbf4 twice
    in.json is over the limit of 64 MiB
    "#);
}

#[test]
fn version_1_reads_as_a_ledger_and_as_an_export_and_is_written_back_the_same() {
    let (kept, imported) = (Desk::new(), Desk::new());
    fs::create_dir(home(&kept)).unwrap();
    fs::write(kept.ledger.path(), VERSION_1).unwrap();
    assert_eq!(import(&imported.ledger, VERSION_1).unwrap(), (3, 0, 0));
    for ledger in [&kept.ledger, &imported.ledger] {
        assert_eq!(tasks_in(&ledger.export().unwrap()), tasks_in(VERSION_1));
        let [review] = &ledger.review_all(None).unwrap()[..] else {
            panic!("the sample has one run");
        };
        // One acceptance rests on a check of a worktree that this machine does not have.
        assert_eq!(review.summary(), "1 unverifiable · 1 on hold · 1 accepted");
    }
}

#[test]
fn importing_the_same_state_again_changes_nothing_however_it_was_saved() {
    let desk = Desk::new();
    import(&desk.ledger, VERSION_1).unwrap();
    let before = fingerprint(home(&desk));
    let sorted_on_one_line = serde_json::from_str::<Value>(VERSION_1)
        .unwrap()
        .to_string();
    let as_powershell_redirects = format!("\u{feff}{VERSION_1}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect::<Vec<_>>();
    assert_eq!(
        import(&desk.ledger, as_powershell_redirects).unwrap(),
        (0, 0, 3)
    );
    for text in [
        desk.ledger.export().unwrap(),
        format!("\u{feff}{}", VERSION_1.replace('\n', "\r\n")),
        VERSION_1
            .replace("  ", "\t")
            .replace('/', "\\/")
            .replace('é', "\\u00e9"),
        VERSION_1.replace("Z\"", "+00:00\""),
        sorted_on_one_line,
    ] {
        assert_eq!(import(&desk.ledger, text).unwrap(), (0, 0, 3));
        assert_eq!(fingerprint(home(&desk)), before);
    }
}

#[test]
fn an_import_continues_a_history_and_refuses_whole_where_two_have_parted() {
    let (laptop, desktop) = (Desk::new(), Desk::new());
    let [task, _] = [&laptop, &desktop].map(|desk| desk.finished_remotely("Receipts"));
    let send = |from: &Desk, to: &Desk| import(&to.ledger, from.ledger.export().unwrap());
    laptop.record(task, note("First")).unwrap();
    assert_eq!(send(&laptop, &desktop).unwrap(), (1, 0, 0));
    desktop.record(task, note("Second")).unwrap();
    assert_eq!(send(&laptop, &desktop).unwrap(), (0, 0, 1));
    assert_eq!(send(&desktop, &laptop).unwrap(), (0, 1, 0));

    laptop.record(task, note("Mine")).unwrap();
    laptop
        .record(laptop.finished_remotely("Unrelated"), note("New"))
        .unwrap();
    desktop.record(task, note("Theirs")).unwrap();
    let before = fingerprint(home(&desktop));
    let conflict = send(&laptop, &desktop);
    assert!(
        matches!(conflict, Err(LedgerError::Conflict { task_ids }) if *task_ids[0] == *task.id)
    );
    assert_eq!(fingerprint(home(&desktop)), before);
}

#[test]
fn an_export_has_the_stand_ins_of_an_archive_and_still_imports() {
    let desk = Desk::new();
    let start = Start::default().chat();
    let worker = desk.orca.worker_with(desk.run, "Chat", start);
    let (handle, pane) = (worker.terminal.handle, desk.run.coordinator.pane.unwrap());
    let leaf = pane.split_once(':').unwrap().1;
    let report = orca_fixtures::Report::succeeded(&format!("I am {handle}, beside {leaf}"));
    desk.orca.report(worker, report);
    let link = "https://ci.example/0b7e6f0c-52a1-4b0e-9d53-1f6c2a7d9e41";
    desk.add(
        worker.task,
        note(&format!("Ask {handle} in {pane}; see {link}")),
    );

    let export = desk.ledger.export().unwrap();
    assert!(!export.contains(&*handle) && !export.contains(leaf) && export.contains(link));
    let value: serde_json::Value = serde_json::from_str(&export).unwrap();
    let summary = value["tasks"][0]["task"]["report"]["summary"].as_str();
    let archive = desk.source().export(&run_id(desk.run)).unwrap();
    assert_has(archive.as_json(), summary.unwrap());

    let import = |ledger: &Ledger, text: &str| ledger.import(Path::new("export"), text.as_bytes());
    assert_eq!(import(&desk.ledger, &export).unwrap().unchanged, 1);
    let elsewhere = Ledger::in_directory(desk.code.join("elsewhere"));
    import(&elsewhere, &export).unwrap();
    let task = elsewhere.task(None, &worker.task.id).unwrap();
    task.record("lee", note("Seen")).unwrap();
    let back = import(&desk.ledger, &elsewhere.export().unwrap());
    assert_eq!(back.unwrap().extended, 1);
    let events = desk.entry(worker.task).events;
    assert!(events.len() == 2 && events[0].action.to_string().contains(&*handle));
}
