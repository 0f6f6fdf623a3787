//! Exporting a run, saving it, and replaying it.

use std::path::Path;

use orca_fixtures::testing::{assert_has, assert_lacks};
use orca_fixtures::{Era, Fixture, SECRET, Start, scenarios};
use orca_model::{Error, Liveness, NoticeKind, Options, RunDetail, Source};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::support::{
    describe, every_detail, export, exported_and_replayed, new_run, open, open_archive, run_id,
};
use crate::writes::{Writer, config, history};

pub(crate) const VERSION_2: &str = include_str!("../samples/archive-2.json");

/// The same tasks, questions and turns, apart from the stand-ins.
#[track_caller]
pub(crate) fn assert_same_story(original: &RunDetail, replay: &RunDetail) {
    let credential =
        regex::Regex::new("structworker_[0-9a-f-]+|[0-9a-f-]{36}:[0-9a-f-]{36}").unwrap();
    let story = |detail: &RunDetail| {
        let (tasks, waves) = (&detail.run.tasks, &detail.run.waves);
        let texts: Vec<_> = tasks.iter().map(|task| detail.text(&task.id)).collect();
        let story = json!([tasks, texts, waves, *detail.questions, *detail.turns]);
        credential
            .replace_all(&format!("{story:#}"), "stand-in")
            .into_owned()
    };
    let (original, replay) = (story(original), story(replay));
    for (original, replay) in original.lines().zip(replay.lines()) {
        assert_eq!(original, replay);
    }
}

fn assert_round_trips(source: &Source) {
    let directory = tempfile::tempdir().unwrap();
    let originals = every_detail(source);
    for detail in &originals {
        let archive = source.export(&detail.run.summary.id).unwrap();
        archive.save_in(&directory).unwrap();
    }
    for original in &originals {
        let replay = open_archive(&directory);
        assert_same_story(original, &replay.run(&original.run.summary.id).unwrap());
    }
}

fn replay(bytes: impl AsRef<[u8]>) -> Result<Source, Error> {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("run.json");
    std::fs::write(&path, bytes).unwrap();
    Source::open_archive(path, Options::default())
}

pub(crate) fn edited(edit: impl FnOnce(&mut Value)) -> String {
    let mut archive = serde_json::from_str(VERSION_2).unwrap();
    edit(&mut archive);
    format!("{archive:#}")
}

/// The sample, with another value at a JSON pointer.
pub(crate) fn changed(pointer: &str, value: impl Into<Value>) -> String {
    edited(|archive| *archive.pointer_mut(pointer).unwrap() = value.into())
}

/// A later version, whose records are nothing like today's.
pub(crate) fn of_another_shape() -> String {
    edited(|archive| (archive["provenance"]["version"], archive["records"]) = (3.into(), 7.into()))
}

#[test]
fn every_scenario_survives_a_round_trip() {
    for orca in [
        scenarios::old(),
        scenarios::upgraded(),
        scenarios::runs(),
        scenarios::newest(),
        scenarios::hostile(),
    ] {
        assert_round_trips(&open(&orca));
    }
}

proptest! {
    #![proptest_config(config(24))]

    #[test]
    fn any_history_survives_a_round_trip((era, writes) in history()) {
        let orca = Fixture::new(era);
        orca.batch(|| {
            let mut writer = Writer::new(&orca);
            writes.into_iter().for_each(|write| writer.apply(write, &mut || {}));
        });
        assert_round_trips(&open(&orca));
    }
}

/// This sample is never rewritten: it stands for the archives that users have.
#[test]
fn a_version_2_archive_opens_whole() {
    let source = replay(VERSION_2).unwrap();
    assert_eq!(source.snapshot().source().liveness, Liveness::Archived);
    insta::assert_snapshot!(describe(&source));
}

#[test]
fn a_replay_is_judged_at_the_export_or_where_a_stopped_orca_left_off() {
    let (orca, run) = new_run(Era::Runs);
    orca.worker(run, "Task");
    let replayed_at = || {
        let replay = exported_and_replayed(&Source::open(orca.path()).unwrap(), &run_id(run));
        replay.snapshot().now()
    };
    assert_eq!(replayed_at(), orca.now());
    orca.mark_running();
    assert!(replayed_at() > orca.now());
}

#[test]
fn an_archive_holds_no_other_run_no_path_and_no_credential() {
    let orca = Fixture::new(Era::Newest);
    let (run, other) = (orca.run("Mine"), orca.run("Somebody else's"));
    let (terminal, chat) = (
        orca.worker(run, "One"),
        orca.worker_with(run, "Two", Start::default().chat()),
    );
    orca.status(orca.worker(other, "Theirs"), "Private", "");
    let (pane, chat_pane) = (terminal.terminal.pane.unwrap(), chat.terminal.pane.unwrap());
    let leaf = pane.split_once(':').unwrap().1;
    let handle = chat.terminal.handle;
    let pasted = format!("I am {handle}, in {chat_pane}, beside {leaf}");
    orca.status(chat, "Pasted", &pasted);
    orca.succeed(terminal);
    orca.release_with_transcript(terminal, &[("assistant", &pane)]);

    let export = || export(&orca, run).as_json().to_owned();
    let (json, path) = (export(), orca.dir().to_string_lossy());
    for absent in [
        &*other.id,
        "Theirs",
        "Private",
        &path,
        SECRET,
        leaf,
        &chat_pane,
        &chat.terminal.handle,
        &run.coordinator.pane.unwrap(),
    ] {
        assert_lacks(&json, absent);
    }
    assert_eq!(json, export(), "stand-ins are stable");
    let attempts = &serde_json::from_str::<Value>(&json).unwrap()["records"]["attempts"];
    let shape = |text: &str| text.replace(|c: char| c.is_ascii_hexdigit(), "x");
    assert_eq!(
        shape(attempts[0]["assignee_pane_key"].as_str().unwrap()),
        shape(&pane)
    );
    assert_eq!(
        shape(attempts[1]["assignee_handle"].as_str().unwrap()),
        shape(&chat.terminal.handle)
    );
}

#[test]
fn a_hostile_run_id_makes_a_plain_file_name() {
    let stem = |id: &str| {
        let source = replay(changed("/run/id", id)).unwrap();
        source.export(&id.into()).unwrap().file_stem()
    };
    assert_eq!(stem("run_1a"), "orca-viz-run_1a");
    assert_eq!(Path::new(&stem("../../etc/x")).components().count(), 1);
    assert_ne!(stem("Run").to_lowercase(), stem("rUn").to_lowercase());
}

#[test]
fn saving_it_as_editors_and_windows_do_changes_nothing() {
    let value: Value = serde_json::from_str(VERSION_2).unwrap();
    let utf16 = |to_bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{VERSION_2}")
            .encode_utf16()
            .flat_map(to_bytes)
            .collect()
    };
    let escaped = VERSION_2
        .encode_utf16()
        .map(|unit| match u8::try_from(unit) {
            Ok(byte @ ..128) if byte != b'/' => char::from(byte).to_string(),
            _ => format!("\\u{unit:04X}"),
        });
    let variants: [Vec<u8>; 7] = [
        format!("\u{feff}{VERSION_2}").into(),
        VERSION_2.replace('\n', "\r\n").into(),
        value.to_string().into(),
        format!("\n{}\n\n", VERSION_2.replace("\n  ", "\n\t")).into(),
        escaped.collect::<String>().into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ];
    let expected = every_detail(&replay(VERSION_2).unwrap());
    for (number, variant) in variants.iter().enumerate() {
        let source = replay(variant).unwrap();
        assert_eq!(every_detail(&source), expected.clone(), "variant {number}");
        assert_eq!(source.snapshot().notices, vec![], "variant {number}");
    }
}

#[test]
fn a_newer_archive_opens_under_a_warning_and_keeps_what_is_not_understood() {
    let json = edited(|archive| {
        archive["provenance"]["version"] = 3.into();
        archive["costs"] = json!({"tokens": 12});
        archive["records"]["tasks"][0]["progress"] = 0.5.into();
    });
    let source = replay(&json).unwrap();
    let snapshot = source.snapshot();
    assert_eq!(snapshot.notices[0].kind, NoticeKind::NewerArchive);
    let unknown = "Not understood: costs, records.tasks.progress.";
    assert_has(&snapshot.notices[0].text, unknown);
    assert_eq!(source.export(&snapshot.runs[0].id).unwrap().as_json(), json);
}

#[test]
fn a_field_is_unknown_only_if_this_version_would_lose_it() {
    let warnings = |json: String| {
        let notices = replay(json).unwrap().snapshot().notices.clone();
        Vec::from_iter(notices.into_iter().map(|notice| notice.text))
    };
    let spelled_out = edited(|archive| {
        archive["provenance"]["source"]["machine"] = Value::Null;
        archive["records"]["messages"][0]["repeats"] = 0.into();
        archive["surroundings"]["usage"] = json!({"has_states": false, "attempts": {}});
    });
    assert_eq!(warnings(spelled_out), [""; 0]);

    let with_more = edited(|archive| {
        archive["records"]["tasks"][1]["due"] = Value::Null;
        archive["records"]["tasks"][1]["state"] = "late".into();
        archive["records"]["tasks"][1]["usage"] = Value::Null;
        archive["surroundings"]["usage"] =
            json!({"coordinator": {"state": null, "sessions": {}, "total": {"watts": 0}}});
    });
    let expected = "This archive has fields that this orca-viz does not know. Not understood: \
                    records.tasks.due, records.tasks.state, records.tasks.usage, \
                    surroundings.usage.coordinator.total.watts. \
                    Exporting the run gives the file as it was written.";
    assert_eq!(warnings(with_more), [expected]);
}

#[track_caller]
fn assert_refused(bytes: impl AsRef<[u8]>, reason: &str) {
    let error = replay(bytes).unwrap_err();
    assert_has(&error.to_string(), reason);
    assert!(matches!(error, Error::BadArchive { newer: false, .. }));
}

#[test]
fn an_unreadable_archive_fails_with_the_reason_and_the_place() {
    assert_refused("", "it is empty");
    assert_refused(&VERSION_2[..200], "EOF while parsing a string at line");
    assert_refused(VERSION_2.repeat(2), "trailing characters at line");
    assert_refused("[1, 2]", "not one object");
    let latin_1 = b"{\"provenance\": {\"format\": \"caf\xe9\"}}";
    assert_refused(latin_1, "not valid UTF-8");
    let deep = format!("{{\"provenance\":\n{}", "[".repeat(1_000_000));
    assert_refused(deep, "deeper than the limit of 100 levels at line 2");
    for (pointer, value, reason) in [
        ("/provenance/format", "other", "`provenance.format` is not"),
        ("/provenance/version", "2", "`provenance.version` is not"),
    ] {
        assert_refused(changed(pointer, value), reason);
    }
    assert_refused(changed("/records/tasks", 7), "expected a sequence at line");
    let nameless = changed("/records/tasks/1", json!({}));
    assert_refused(nameless, "entry 1 of `tasks` has no id");
    let database = std::fs::read(scenarios::empty().path()).unwrap();
    assert_refused(database, "it is a SQLite database");
    let newer = replay(of_another_shape());
    assert!(matches!(newer, Err(Error::BadArchive { newer: true, .. })));
}

#[test]
fn an_oversized_archive_is_refused_unread() {
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len((256 << 20) + 1).unwrap();
    let error = Source::open_archive(file.path(), Options::default()).unwrap_err();
    assert_has(&error.to_string(), "limit of 256 MiB");
}

/// `gate` is how each of the Node viewer's two shapes writes a gate that is still open.
pub(crate) fn node_archive(gate: &Value) -> Value {
    let message = |id, kind, parties: [&str; 2], body: &str, payload: Value, thread: Value| {
        json!({
            "id": id, "sequence": 1, "type": kind, "fromHandle": parties[0], "toHandle": parties[1], "subject": "Question",
            "body": body, "priority": "normal", "threadId": thread, "payload": payload, "createdAt": "2026-07-06T13:10:00.000Z",
        })
    };
    json!({
        "provenance": {"format": "orca-viz.run-archive", "version": 1, "exportedAt": "2026-07-06T14:00:00.000Z",
            "tool": "orca-viz 0.7.0", "source": {"schemaVersion": 5, "schemaSupport": "supported", "degraded": []}},
        "run": {"id": "run_term_boss", "handle": "term_boss", "label": "Parse", "cast": [], "waves": []},
        "tasks": [
            {"id": "task_1", "title": "Parse", "status": "completed", "deps": [], "createdAt": "2026-07-06T13:00:00.000Z", "completedAt": "2026-07-06T13:30:00.000Z"},
            {"id": "task_2", "status": "blocked", "deps": ["task_1", "task_far"], "createdAt": "not a time"},
        ],
        "attempts": {"task_1": [{"id": "ctx_1", "assigneeHandle": "term_a", "status": "completed", "failureCount": 0,
            "lastFailure": null, "dispatchedAt": "2026-07-06T13:01:00.000Z", "completedAt": "2026-07-06T13:30:00.000Z"}]},
        "gates": [
            {"id": "msg_1", "messageId": "msg_1", "taskId": null, "question": "Tabs?", "status": "resolved", "resolution": "Yes"},
            {"id": "gate_1", "messageId": null, "taskId": "task_2", "question": "Ship?", "options": ["yes"], "status": gate, "createdAt": "2026-07-06T13:40:00.000Z"},
        ],
        "turns": [], "coordinatorRuns": [],
        "linkedTasks": [{"id": "task_far", "status": "completed", "deps": []}],
        "bodies": {"task_1": {"spec": "Parse it", "result": "Parsed"}, "task_2": {"spec": "Ship it", "result": null}},
        "messages": [
            message("msg_1", "decision_gate", ["term_a", "term_boss"], "Tabs?", json!({"question": "Tabs?"}), Value::Null),
            message("msg_2", "status", ["term_boss", "term_a"], &format!("Yes {}", orca_fixtures::CAPABILITY_TOKEN), "{broken".into(), "msg_1".into()),
        ],
    })
}

#[test]
fn both_shapes_of_the_node_viewers_archives_open() {
    let [later, earlier] = ["pending", "open"]
        .map(|gate| describe(&replay(node_archive(&gate.into()).to_string()).unwrap()));
    assert_eq!(later, earlier);
    insta::assert_snapshot!(later);
}
