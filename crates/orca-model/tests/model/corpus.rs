//! Databases that Orca's own code wrote, each checked against its ground truth.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use orca_fixtures::testing::files_in;
use orca_model::{
    FindingKind, Options, QuestionKind, QuestionState, RunDetail, RunKind, Source, TurnKind,
};
use serde_json::{Value, json};
use tempfile::NamedTempFile;

use crate::archives::assert_same_story;
use crate::support::{
    change_database, every_detail, everything_shown, exported_and_replayed, kinds,
};

pub(crate) fn path(name: impl AsRef<Path>) -> PathBuf {
    PathBuf::from(std::env::var_os("ORCA_VIZ_CORPUS").expect("ORCA_VIZ_CORPUS names the corpus"))
        .join(name)
}

pub(crate) fn json_file(name: impl AsRef<Path>) -> Value {
    serde_json::from_str(&std::fs::read_to_string(path(name)).unwrap()).unwrap()
}

/// Opens the file that some facts describe, at the time they give.
fn open(facts: &Value) -> Source {
    let options = Options::default().now(text(&facts["as_of"]).parse().unwrap());
    Source::open_with(path(text(&facts["file"])), options).unwrap()
}

pub(crate) fn every_file() -> Vec<Value> {
    let mut files = files_in(&path(""));
    files.retain(|file| file.to_string_lossy().ends_with(".facts.json"));
    let facts: Vec<_> = files.iter().map(json_file).collect();
    assert!(facts.len() >= 11, "the corpus is incomplete");
    facts
}

/// A copy of one of its databases, with these changes.
pub(crate) fn changed_copy(name: &str, sql: &str) -> NamedTempFile {
    let copy = NamedTempFile::new().unwrap();
    std::fs::write(&copy, std::fs::read(path(name)).unwrap()).unwrap();
    change_database(copy.path(), sql);
    copy
}

pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

pub(crate) fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

/// The groups that are shown as runs, each with the id that it goes by.
fn groups(facts: &Value) -> Vec<(String, &Value)> {
    let groups = list(&facts["runs"])
        .iter()
        .chain(list(&facts["pre_upgrade_groups"]));
    groups
        .filter_map(|group| match text(&group["kind"]) {
            "run" | "unbound" => Some((text(&group["id"]).to_owned(), group)),
            "creator" => Some((format!("run_{}", text(&group["handle"])), group)),
            "no_creator" | "all" => Some(("run_unattributed".to_owned(), group)),
            "adopted" | "legacy_placeholder" => None,
            other => panic!("a new kind of group: {other}"),
        })
        .collect()
}

#[test]
#[ignore = "needs the corpus"]
fn every_file_agrees_with_its_facts() {
    for facts in every_file() {
        let (source, file) = (open(&facts), text(&facts["file"]));
        let details = every_detail(&source);
        let shown = details
            .iter()
            .map(|detail| &detail.run.summary)
            .filter(|run| run.id.as_str() != "run_unplaced");
        let shown: BTreeSet<_> = shown.map(|run| run.id.to_string()).collect();
        assert_eq!(
            shown,
            groups(&facts).into_iter().map(|(id, _)| id).collect(),
            "{file}"
        );
        assert_eq!(
            source.snapshot().source().schema_version,
            facts["user_version"].as_i64()
        );

        let tasks = || details.iter().flat_map(|detail| &detail.run.tasks);
        let turns = details.iter().flat_map(|detail| &detail.turns);
        let questions = details.iter().flat_map(|detail| &detail.questions);
        let totals = json!({
            "tasks": tasks().count(),
            "attempts": tasks().map(|task| task.attempts.len()).sum::<usize>(),
            "messages": details.iter().map(|detail| detail.message_count).sum::<usize>(),
            "heartbeats": turns.filter_map(|turn| turn.heartbeats.as_ref()).map(|beats| beats.count).sum::<usize>(),
            "gates": questions.filter(|question| question.kind == QuestionKind::Gate).count(),
        });
        assert_eq!(totals, facts["totals"], "{file}");

        for (id, group) in groups(&facts) {
            let detail = source.run(&id.as_str().into()).unwrap();
            let place = format!("{file}, {id}");
            check_tasks(&detail, group, &place);
            check_talk(&detail, group, &place);
        }
    }
}

fn check_tasks(detail: &RunDetail, group: &Value, place: &str) {
    let run = &detail.run;
    assert_eq!(run.tasks.len(), list(&group["tasks"]).len(), "{place}");
    for expected in list(&group["tasks"]) {
        let task = run.task(&text(&expected["id"]).into()).unwrap();
        assert_eq!(
            json!([task.status, task.parent_id]),
            json!([expected["status"], expected["parent_id"]]),
            "{place}"
        );
        assert_eq!(task.why.is_none(), task.status.is_finished(), "{place}");
        assert_eq!(
            task.attempts.len(),
            list(&expected["attempts"]).len(),
            "{place}"
        );
        for (attempt, expected) in task.attempts.iter().zip(list(&expected["attempts"])) {
            let worktree = attempt.worktree.as_ref().map(|worktree| &worktree.id);
            let shown = json!([
                attempt.id,
                attempt.status,
                attempt.failure_count,
                attempt.worker_state,
                worktree,
                attempt.agent_kind,
                attempt.requested_model,
                attempt.has_saved_output,
            ]);
            let keys = [
                "id",
                "status",
                "failure_count",
                "worker_state",
                "worktree_id",
                "agent",
                "model",
            ];
            let mut truth = keys.map(|key| expected[key].clone()).to_vec();
            truth.push(json!(!expected["archive"].is_null()));
            assert_eq!(shown, json!(truth), "{place}");
        }
    }
    let edges = run.tasks.iter().flat_map(|task| {
        task.deps
            .iter()
            .map(|dep| json!([dep, task.id]).to_string())
    });
    assert_eq!(
        edges.collect::<BTreeSet<_>>(),
        list(&group["edges"]).iter().map(Value::to_string).collect(),
        "{place}"
    );
    let handles: BTreeSet<_> = run
        .agents
        .iter()
        .flat_map(|agent| &agent.handles)
        .map(|handle| handle.as_str())
        .collect();
    assert!(
        list(&group["assignees"])
            .iter()
            .all(|assignee| handles.contains(text(assignee))),
        "{place}"
    );
    assert_eq!(
        json!(run.summary.parent.as_ref().map(|parent| &parent.attempt_id)),
        group["parent_dispatch_id"],
        "{place}"
    );
    let objective = match run.summary.kind {
        RunKind::Creator => &Value::Null,
        _ => &group["objective"],
    };
    assert_eq!(&json!(detail.objective), objective, "{place}");
}

fn check_talk(detail: &RunDetail, group: &Value, place: &str) {
    use QuestionKind::{Gate, Question};
    use QuestionState::{Answered, Closed, Open};
    for (kind, state, expected) in [
        (Question, Open, &group["questions"]["open"]),
        (Question, Answered, &group["questions"]["answered"]),
        (Question, Closed, &group["questions"]["closed"]),
        (Gate, Open, &group["gates"]["open"]),
        (Gate, Answered, &group["gates"]["resolved"]),
    ] {
        let shown: BTreeSet<_> = detail
            .questions
            .iter()
            .filter(|asked| (asked.kind, asked.state) == (kind, state))
            .map(|asked| json!([asked.id, asked.task_id, asked.text, asked.answer]).to_string())
            .collect();
        let keys = ["id", "task_id", "question", "answer"];
        let expected = list(expected).iter();
        let expected = expected.map(|asked| json!(keys.map(|key| &asked[key])).to_string());
        assert_eq!(shown, expected.collect(), "{place}: {kind:?} {state:?}");
    }
    let rejected = detail
        .turns
        .iter()
        .filter(|turn| turn.kind == TurnKind::Rejected)
        .map(|turn| &turn.id);
    assert_eq!(
        json!(rejected.collect::<Vec<_>>()),
        group["rejected_message_ids"],
        "{place}"
    );
    assert_eq!(
        json!(detail.message_count),
        group["message_count"],
        "{place}"
    );
}

#[test]
#[ignore = "needs the corpus"]
fn each_stuck_run_raises_its_finding_and_healthy_ones_none() {
    let expected = json_file("stuck.expected.json");
    let source = open(&expected);
    assert_eq!(list(&expected["runs"]).len(), 20);
    for run in list(&expected["runs"]) {
        let detail = source.run(&text(&run["id"]).into()).unwrap();
        let raised = BTreeSet::from_iter(kinds(&detail.run.findings));
        let expected = BTreeSet::from_iter(run["finding"].as_str());
        assert_eq!(raised, expected, "{}", run["objective"]);
        assert_eq!(
            raised,
            run["finding"].as_str().into_iter().collect(),
            "{}",
            run["objective"]
        );
    }
}

#[test]
#[ignore = "needs the corpus"]
fn newer_workers_are_not_blamed_for_sending_no_heartbeats() {
    let facts = json_file("v51.facts.json");
    let id = text(&facts["after_v29"]["run_id"]).into();
    let run = &open(&facts).run(&id).unwrap().run;
    let raised: BTreeSet<_> = run
        .findings
        .iter()
        .map(|finding| (finding.attempt_id.as_deref().unwrap(), finding.kind.name()))
        .collect();
    assert_eq!(
        raised,
        BTreeSet::from([
            ("ctx_4a7b2b5b07a7", "permission-prompt"),
            ("ctx_6c838a91ed5d", "question-unanswered"),
            ("ctx_9a209157bb14", "worker-stopped"),
            ("ctx_9ff8821c8314", "question-unanswered"),
            ("ctx_c72af547516b", "question-unanswered"),
        ])
    );
}

#[test]
#[ignore = "needs the corpus"]
fn only_attempts_that_orca_would_call_stale_are_called_silent() {
    for facts in every_file() {
        let snapshot = open(&facts).snapshot();
        for finding in snapshot.findings() {
            let is_stale = list(&facts["stale_dispatch_ids"]).contains(&json!(finding.attempt_id));
            let is_called_silent = finding.kind == FindingKind::WorkerSilent;
            assert!(is_stale || !is_called_silent, "{finding:?}");
        }
    }
}

#[test]
#[ignore = "needs the corpus"]
fn mail_from_before_a_reset_is_unplaced_and_the_reset_is_noticed() {
    for facts in every_file() {
        let (source, orphans) = (open(&facts), list(&facts["orphan_message_ids"]));
        let notices = &source.snapshot().notices;
        let noticed = format!("{notices:?}").contains("looks like a reset");
        assert_eq!(noticed, !orphans.is_empty(), "{}", facts["file"]);
        if noticed {
            assert_eq!(
                source.run(&"run_unplaced".into()).unwrap().message_count,
                orphans.len()
            );
        }
    }
}

#[test]
#[ignore = "needs the corpus"]
fn a_pasted_token_is_redacted() {
    let shown = everything_shown(&open(&json_file("v29.facts.json")));
    assert!(shown.contains("[capability redacted]") && !shown.contains("dcap_"));
}

#[test]
#[ignore = "needs the corpus"]
fn every_run_survives_a_round_trip() {
    for facts in every_file()
        .into_iter()
        .chain([json_file("stuck.expected.json")])
    {
        let source = open(&facts);
        for detail in every_detail(&source) {
            let id = &detail.run.summary.id;
            let replay = exported_and_replayed(&source, id);
            assert_same_story(&detail, &replay.run(id).unwrap());
        }
    }
}

#[test]
#[ignore = "needs the corpus"]
fn archives_from_the_node_viewer_tell_the_story_of_their_database() {
    let database = open(&json_file("v5.facts.json"));
    for name in ["node-archive-gates.json", "node-archive-waves.json"] {
        let replay =
            &every_detail(&Source::open_archive(path(name), Options::default()).unwrap())[0];
        let original = database.run(&replay.run.summary.id).unwrap();
        assert_eq!(replay.run.tasks, original.run.tasks, "{name}");
        assert_eq!(replay.run.waves, original.run.waves, "{name}");
        let questions = |detail: &RunDetail| {
            let questions = detail.questions.iter();
            Vec::from_iter(questions.map(|asked| {
                json!([
                    asked.id,
                    asked.kind,
                    asked.state,
                    asked.blocking,
                    asked.answer
                ])
            }))
        };
        assert_eq!(questions(replay), questions(&original), "{name}");
        // It kept only one copy of a broadcast, so the ids and recipients can differ.
        let turns = |detail: &RunDetail| {
            let turns = detail.turns.iter();
            BTreeSet::from_iter(turns.map(|turn| (turn.from.to_string(), turn.text.clone())))
        };
        assert_eq!(turns(replay), turns(&original), "{name}");
    }
}
