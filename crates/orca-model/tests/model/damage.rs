//! Schemas and cells that are not what they should be cost only what they must.

use std::collections::BTreeSet;

use orca_fixtures::testing::{assert_has, assert_lacks};
use orca_fixtures::{CAPABILITY_TOKEN, Era, Fixture, Host, SECRET, scenarios};
use orca_model::Search;
use orca_model::{Error, NoticeKind, Source, TaskStatus};

use crate::support::{detail, every_detail, every_id, everything_shown, notices, open, options};

/// A small file with a row in nearly every table.
fn sample() -> Fixture {
    let orca = Fixture::new(Era::Newest);
    orca.batch(|| {
        let run = orca.run("Ship it");
        let on = |host| orca_fixtures::Start::default().host(host);
        let done = orca.worker(run, "Done");
        orca.reply(orca.ask(done, "Which?", &["a"]), "a");
        orca.succeed(done);
        orca.release(done, "bye");
        orca.read_mail(run);
        let busy = orca.start(orca.task_after(run, "Busy", &[done.task]));
        orca.heartbeat(busy);
        orca.presence(busy, orca_fixtures::Presence::Working);
        orca.status(busy, "Halfway", "So far so good");
        orca.check(run);
        let remote = orca.worker_with(run, "Remote", on(Host::Federated("box")));
        orca.guide(remote, "Hurry", "Please");
        let paired = orca.worker_with(run, "Paired", on(Host::Paired("box")));
        orca.ask(paired, "May I?", &[]);
        orca.gate(orca.task(run, "Gated"), "Go?", &["yes"]);
        orca.task_after(run, "Later", &[busy.task]);
    });
    orca
}

fn finding_ids(source: &Source) -> BTreeSet<String> {
    let snapshot = source.snapshot();
    let findings = snapshot.findings();
    findings.iter().map(|finding| finding.id.clone()).collect()
}

#[test]
fn the_four_kinds_of_schema_notice_are_told_apart() {
    use NoticeKind::*;
    let kinds = |orca: &Fixture| {
        let snapshot = open(orca).snapshot();
        Vec::from_iter(snapshot.notices.iter().map(|notice| notice.kind))
    };
    assert_eq!(kinds(&sample()), []);
    assert_eq!(kinds(&Fixture::new(Era::Runs)), [OlderSchema]);
    for (change, kind) in [
        (
            "PRAGMA user_version = 54; ALTER TABLE tasks ADD COLUMN progress",
            NewerSchema,
        ),
        ("ALTER TABLE tasks DROP COLUMN result", MissingColumn),
        ("UPDATE tasks SET status = 'paused'", UnknownValue),
    ] {
        let orca = sample();
        orca.sql(change);
        assert_eq!(kinds(&orca), [kind], "{change}");
    }
}

#[test]
fn a_missing_column_is_named_with_the_feature_that_needs_it() {
    let orca = sample();
    orca.remove_column("tasks", "deps");
    let expected =
        "Schema 51 should have tasks.deps, but this file does not. Not available: dependencies.";
    assert_eq!(notices(&open(&orca), NoticeKind::MissingColumn), [expected]);
}

#[test]
fn an_unknown_status_keeps_its_name_and_raises_no_finding() {
    let orca = Fixture::new(Era::Newest);
    let worker = orca.worker(orca.run("Ship it"), "Task");
    orca.sql("UPDATE tasks SET status = 'paused'; UPDATE dispatch_contexts SET status = 'napping'");
    let run = &detail(&orca, worker.task.run).run;
    assert_eq!(run.tasks[0].status, TaskStatus::from("paused"));
    assert_eq!(run.tasks[0].attempts[0].status.as_str(), "napping");
    assert_eq!(run.findings, []);
    assert_has(
        &notices(&open(&orca), NoticeKind::UnknownValue)[0],
        "“paused” in tasks.status",
    );
}

/// Whatever is dropped, either nothing shown changes or a notice names the loss; no task is lost;
/// and no finding is made up.
#[test]
fn dropping_any_column_or_table_costs_only_what_a_notice_names() {
    let orca = sample();
    let (whole, columns) = (std::fs::read(orca.path()).unwrap(), orca.columns());
    let (shown, findings) = (everything_shown(&open(&orca)), finding_ids(&open(&orca)));
    let tables: BTreeSet<_> = columns
        .iter()
        .map(|(table, _)| (table.clone(), String::new()))
        .collect();
    let mut faults = Vec::new();
    for (table, column) in tables.into_iter().chain(columns) {
        std::fs::write(orca.path(), &whole).unwrap();
        let lost = if column.is_empty() {
            orca.sql(&format!("DROP TABLE {table}"));
            format!("table {table}")
        } else {
            orca.remove_column(&table, &column);
            format!("{table}.{column}")
        };
        let source = match Source::open_with(orca.path(), options(&orca)) {
            Err(Error::NoTaskTable { .. }) if lost == "table tasks" || lost == "tasks.id" => {
                continue;
            }
            opened => opened.unwrap(),
        };
        let snapshot = source.snapshot();
        let missing = notices(&source, NoticeKind::MissingColumn);
        let is_named = missing.iter().any(|notice| notice.contains(&lost));
        let tasks: usize = snapshot.runs.iter().map(|run| run.task_count).sum();
        let made_up = &finding_ids(&source) - &findings;
        if tasks != 6 || !made_up.is_empty() || !is_named && everything_shown(&source) != shown {
            faults.push(format!(
                "{lost}: named {is_named}, {tasks} tasks, {made_up:?}"
            ));
        }
        if is_named {
            source.export(&snapshot.runs[0].id).unwrap();
            source.search(&Search::new("a")).unwrap();
        }
    }
    assert_eq!(faults, [""; 0]);
}

#[test]
fn a_wrong_type_in_any_cell_costs_at_most_its_row() {
    let wrong = [
        "NULL",
        "x'00ff'",
        "CAST(x'7b22ff28' AS TEXT)",
        "9223372036854775807",
    ];
    let orca = sample();
    let whole = std::fs::read(orca.path()).unwrap();
    for (table, column) in orca.columns() {
        std::fs::write(orca.path(), &whole).unwrap();
        let has_rows = orca.value(&format!("SELECT count(*) FROM {table}")) != 0;
        // SQLite itself allows nothing but a new integer there.
        let is_rowid = orca.value(&format!("SELECT pk AND type = 'INTEGER' FROM pragma_table_info('{table}') WHERE name = '{column}'")) == 1;
        for value in wrong.into_iter().filter(|_| has_rows && !is_rowid) {
            orca.sql(&format!("UPDATE {table} SET {column} = {value} WHERE rowid = (SELECT max(rowid) FROM {table})"));
            let source = open(&orca);
            let details = every_detail(&source);
            let tasks: usize = details.iter().map(|detail| detail.run.tasks.len()).sum();
            let may_lose_one = (table.as_str(), column.as_str()) == ("tasks", "id");
            assert!(
                tasks == 6 || may_lose_one && tasks == 5,
                "{table}.{column} = {value}"
            );
        }
        let source = open(&orca);
        source.export(&source.snapshot().runs[0].id).unwrap();
    }
}

#[test]
fn a_bad_cell_degrades_alone_and_is_named() {
    let orca = sample();
    orca.sql(
        "UPDATE tasks SET task_title = CAST(x'4f6bff' AS TEXT), created_at = 'yesterday', deps = '[' WHERE task_title = 'Later';
         UPDATE messages SET body = CAST('From a blob' AS BLOB), payload = '{' WHERE subject = 'Halfway';
         UPDATE tasks SET id = NULL WHERE task_title = 'Gated'",
    );
    assert_eq!(
        notices(&open(&orca), NoticeKind::UnreadableData),
        [
            "Some rows are left out, for want of a readable id: tasks.id.",
            "Some cells could not be read in full: messages.payload, tasks.created_at, tasks.deps, tasks.task_title.",
        ]
    );
    let detail = &every_detail(&open(&orca))[0];
    assert_eq!(detail.run.tasks.last().unwrap().title, "Ok\u{fffd}");
    assert!(detail.turns.iter().any(|turn| turn.text == "From a blob"));
    assert_eq!(
        detail.notices[0].text,
        "Some cells could not be read in full: messages.body."
    );
}

#[test]
fn a_corrupt_page_gives_what_can_be_read_or_a_clear_error() {
    let orca = sample();
    let bytes = std::fs::read(orca.path()).unwrap();
    let mut refused = 0;
    for page in 0..bytes.len() / 4096 {
        let mut damaged = bytes.clone();
        damaged[page * 4096..][..4096].fill(0xA5);
        std::fs::write(orca.path(), damaged).unwrap();
        let read = Source::open(orca.path())
            .and_then(|source| source.run(&source.snapshot().find_run("latest")?.id));
        match read {
            Ok(detail) => assert_eq!(detail.run.tasks.len(), 6, "page {page}"),
            Err(Error::Corrupt { .. } | Error::NotADatabase { .. }) => refused += 1,
            Err(other) => panic!("page {page}: {other}"),
        }
    }
    assert!(refused > 0);
}

#[test]
fn deep_json_and_a_cycle_of_parents_are_survived() {
    let orca = sample();
    let deep = format!(
        "{{\"options\":{}{}}}",
        "[".repeat(100_000),
        "]".repeat(100_000)
    );
    for (table, column) in [
        ("messages", "payload"),
        ("tasks", "result"),
        ("tasks", "deps"),
        ("worker_dispatches", "start_options"),
        ("worker_terminal_archives", "content"),
    ] {
        orca.sql_with(&format!("UPDATE {table} SET {column} = ?"), &[&deep]);
    }
    orca.sql("UPDATE tasks SET parent_id = (SELECT id FROM tasks AS next WHERE next.rowid = tasks.rowid % 6 + 1)");
    let source = open(&orca);
    let archive = source.export(&every_id(&source)[0]).unwrap();
    let replay = archive.replay(options(&orca));
    assert_eq!(every_detail(&replay)[0].run.tasks.len(), 6);
}

#[test]
fn no_secret_and_no_token_in_any_column_is_shown_exported_or_found() {
    let secret_part = CAPABILITY_TOKEN.trim_start_matches("dcap_");
    // A token in a status or an id hides the rows behind it, so those are spared at first.
    for spared in [&["id", "status", "state", "type", "direction"][..], &[]] {
        let orca = sample();
        orca.batch(|| {
            for (table, column) in orca.columns() {
                if !spared.iter().any(|suffix| column.ends_with(suffix)) {
                    // Inside JSON, it goes at the end of every string.
                    let tainted = format!("iif(json_valid({column}), replace({column}, '\",', ' ' || ?1 || '\",'), {column} || ' ' || ?1)");
                    orca.sql_with(&format!("UPDATE {table} SET {column} = {tainted} WHERE typeof({column}) = 'text'"), &[CAPABILITY_TOKEN]);
                }
            }
        });
        let source = open(&orca);
        let mut shown = everything_shown(&source);
        for run in &source.snapshot().runs {
            shown += source.export(&run.id).unwrap().as_json();
        }
        assert_has(&shown, "[capability redacted]");
        assert_lacks(&shown, secret_part);
        assert_lacks(&shown, SECRET);
        let found = source.search(&Search::new(&secret_part[..12])).unwrap();
        assert_eq!(found.total, 0);
    }
}

#[test]
fn hostile_text_in_every_column_leaks_no_token() {
    for era in Era::ALL {
        let shown = everything_shown(&open(&scenarios::hostile_in(era)));
        assert_has(&shown, "[capability redacted]");
        assert_lacks(&shown, CAPABILITY_TOKEN);
    }
}
