//! Homes that the real programs wrote, each checked against its ground truth.

use std::fs;
use std::path::Path;

use orca_model::present::Totals;
use orca_model::{Options, Source};
use serde_json::{Value, json};

use super::open_without_orca;
use super::usage::all_tokens;
use crate::corpus::{json_file, list, path, text};
use crate::support::{environment, kinds};

fn copy_tree(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let copy = to.join(entry.file_name());
        match entry.path() {
            folder if folder.is_dir() => copy_tree(&folder, &copy),
            file => fs::write(copy, fs::read(file).unwrap()).unwrap(),
        }
    }
}

fn as_of(time: &Value) -> Options {
    Options::default().now(text(time).parse().unwrap())
}

#[track_caller]
fn assert_usage(usage: &Value, expected: &Value) {
    for key in ["input", "output", "cache_read", "cache_write"] {
        assert_eq!(usage[key], expected["tokens"][key], "{key} of {expected}");
    }
    assert_eq!(
        usage["context_tokens"], expected["context_tokens"],
        "{expected}"
    );
}

#[test]
#[ignore = "needs the corpus"]
fn each_worker_has_its_finding_and_its_tokens() {
    let (home, truth) = (
        tempfile::tempdir().unwrap(),
        json_file("running/expected.json"),
    );
    copy_tree(&path("running/home"), home.path());
    let data = home.path().join(".config/orca");
    let hook_file = data.join("agent-hooks/last-status.json");
    let moved = format!("\"transcriptPath\":\"{}", home.path().display());
    let entries = fs::read_to_string(&hook_file).unwrap();
    fs::write(
        &hook_file,
        entries.replace("\"transcriptPath\":\"/home/dev", &moved),
    )
    .unwrap();
    let options = as_of(&truth["as_of"]).environment(environment(home.path()));
    let snapshot = Source::open_with(&data, options).unwrap().count_usage(None);

    let (run, workers) = (&snapshot.recent[0], list(&truth["workers"]));
    assert_usage(
        &json!(run.coordinator_agent.as_ref().unwrap().usage),
        &truth["coordinator"],
    );
    for worker in workers {
        let task = run.task(&text(&worker["task_id"]).into()).unwrap();
        assert_usage(&json!(task.attempt().unwrap().participation.usage), worker);
        let expected = match worker["truth"].as_str().unwrap() {
            "permission" => Some("permission-prompt"),
            "usage-limit" => Some("usage-limit"),
            "idle" | "api-error" | "exited" => Some("worker-stopped"),
            "asking" => Some("question-unanswered"),
            _ => None,
        };
        let raised = kinds(run.findings_of(&task.id));
        assert_eq!(raised, Vec::from_iter(expected), "{}", worker["name"]);
    }
    let working = workers
        .iter()
        .filter(|worker| worker["truth"] == "in-tool")
        .count();
    let totals = Totals::of(&snapshot);
    assert_eq!((totals.working, totals.in_no_run), (working, 0));
    for kind in kinds(snapshot.findings()) {
        assert!(!["same-file", "report-lost", "repeating"].contains(&kind));
    }
}

#[test]
#[ignore = "needs the corpus"]
fn claude_and_codex_have_their_states_tokens_and_edits() {
    let (home, truth) = (
        tempfile::tempdir().unwrap(),
        json_file("transcripts/expected.json"),
    );
    for (from, to) in [("claude/projects", ".claude/projects"), ("codex", ".codex")] {
        copy_tree(&path("transcripts").join(from), &home.path().join(to));
    }
    let cases = truth["scenarios"].as_array().unwrap();
    assert_eq!(cases.len(), 16);
    for case in cases {
        let source = open_without_orca(home.path(), as_of(&case["copied_at"]));
        source.count_usage(None);
        let session = source.find_session(text(&case["session_id"])).unwrap();
        let (name, usage) = (&case["name"], json!(session.usage));
        let dispatches = list(&case["dispatches"]);
        for key in ["input", "output", "cache_read", "cache_write", "calls"] {
            let recorded = dispatches
                .iter()
                .map(|dispatch| dispatch["tokens_recorded"][key].as_u64().unwrap());
            assert_eq!(usage[key], recorded.sum::<u64>(), "{key} of {name}");
        }
        for key in ["model", "context_tokens", "compactions"] {
            assert_eq!(usage[key], case[key], "{key} of {name}");
        }
        let mut edited = case["files_edited"].as_array().unwrap().clone();
        edited.sort_by_key(ToString::to_string);
        assert_eq!(
            Vec::from_iter(session.work.files().map(Value::from)),
            edited,
            "{name}"
        );

        let (activity, state) = (session.activity.as_ref().unwrap(), &case["state"]);
        let expected = match state["kind"].as_str().unwrap() {
            "finished" if session.has_exited() && case["program_running_when_copied"] == false => {
                "exited"
            }
            "finished" => "idle",
            "in-tool" => "tool",
            "waiting-for-model" => "thinking",
            kind => &kind.replace('-', "_"),
        };
        let resets_at = activity.resets_at.map(|at| at.timestamp());
        assert_eq!(
            json!([activity.state, activity.tool, resets_at]),
            json!([expected, state["tool"], state["resets_at"]]),
            "{name}"
        );
    }
}

#[test]
#[ignore = "needs the corpus"]
fn transcripts_from_older_versions_have_their_tokens() {
    let tokens_of = |name, place| {
        let home = tempfile::tempdir().unwrap();
        let copy = home.path().join(place);
        fs::create_dir_all(copy.parent().unwrap()).unwrap();
        fs::copy(path("transcripts/older").join(name), copy).unwrap();
        all_tokens(&open_without_orca(home.path(), Options::default()))
    };
    let claude = tokens_of("claude_code.jsonl", ".claude/projects/old/session.jsonl");
    let codex = tokens_of("codex.jsonl", ".codex/archived_sessions/rollout-old.jsonl");
    assert_eq!((claude, codex), (1_196_531, 283_081));
}

#[test]
#[ignore = "needs the corpus"]
fn grok_pi_and_opencode_have_their_states_tokens_and_edits() {
    let truth = json_file("other-agents/expected.json");
    let cases = truth["cases"].as_array().unwrap();
    assert_eq!(cases.len(), 48);
    let mut mismatches = Vec::new();
    for case in cases {
        let text = |key: &str| case[key].as_str().unwrap();
        let home = tempfile::tempdir().unwrap();
        copy_tree(&path("other-agents").join(text("agent")), home.path());
        // The process ids are from another machine. Only whether a session is listed means anything.
        let processes = home.path().join(".grok/active_sessions.json");
        if let Ok(listed) = fs::read_to_string(&processes) {
            let mut listed: Vec<Value> = serde_json::from_str(&listed).unwrap();
            for entry in &mut listed {
                entry["pid"] = std::process::id().into();
                entry["opened_at"] = json!(chrono::Utc::now());
            }
            fs::write(processes, json!(listed).to_string()).unwrap();
        }
        let as_of: orca_model::Timestamp = text("as_of").parse().unwrap();
        let options = Options::default().now(as_of + chrono::TimeDelta::seconds(15));
        let source = open_without_orca(home.path(), options);
        source.count_usage(None);
        let session = source.find_session(text("session_id")).unwrap();
        let usage = json!(session.usage);

        let mut compare = |what: &str, found: Value, expected: &Value| {
            if found != *expected {
                let (agent, name) = (text("agent"), text("name"));
                mismatches.push(format!("{agent} {name}: {what} is {found}, not {expected}"));
            }
        };
        // Grok's log also has the responses of a turn that has not ended.
        let tokens = case
            .get("tokens_in_unified_log")
            .unwrap_or(&case["tokens_recorded"]);
        for (key, expected) in tokens.as_object().unwrap() {
            compare(key, usage[key].clone(), expected);
        }
        let files = Vec::from_iter(session.work.files());
        compare("files", json!(files), &case["files_edited"]);
        if case["state_knowable_from_files"] == true {
            let tool = &session.activity.as_ref().unwrap().tool;
            compare("state", json!(session.state()), &case["state"]);
            compare("tool", json!(tool), &case["tool"]);
        }
        if case["state"] == "idle" {
            let context = &case["context_tokens_without_output"];
            compare("model", usage["model"].clone(), &case["model"]);
            compare("context", usage["context_tokens"].clone(), context);
        }
    }
    assert_eq!(mismatches, [""; 0]);
}
