//! A home in which Orca, Claude Code and Codex were running together.

use std::fs;
use std::path::Path;

use orca_model::{Environment, Options, Platform, Source, Totals};
use serde_json::{Value, json};

use crate::corpus::{json_file, path};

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
    let options = Options::default()
        .environment(Environment::new(Platform::Linux).with_home(home.path()))
        .now(truth["as_of"].as_str().unwrap().parse().unwrap());
    let snapshot = Source::open_with(&data, options).unwrap().count_usage(None);

    let (run, workers) = (&snapshot.recent[0], truth["workers"].as_array().unwrap());
    assert_usage(
        &json!(run.coordinator_agent)["usage"],
        &truth["coordinator"],
    );
    for worker in workers {
        let task = run
            .task(&worker["task_id"].as_str().unwrap().into())
            .unwrap();
        assert_usage(&json!(task.attempt())["usage"], worker);
        let expected = match worker["truth"].as_str().unwrap() {
            "permission" => Some("permission-prompt"),
            "usage-limit" => Some("usage-limit"),
            "idle" | "api-error" | "exited" => Some("worker-stopped"),
            "asking" => Some("question-unanswered"),
            _ => None,
        };
        let raised: Vec<_> = run.findings_of(&task.id).map(|it| it.kind.name()).collect();
        assert_eq!(raised, Vec::from_iter(expected), "{}", worker["name"]);
    }
    let working = workers.iter().filter(|it| it["truth"] == "in-tool").count();
    let totals = Totals::of(&snapshot);
    assert_eq!((totals.working, totals.unmanaged), (working, 0));
}
