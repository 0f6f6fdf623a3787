//! Files that Orca, Claude Code and Codex wrote, each held to its ground truth.

use std::fs;
use std::path::{Path, PathBuf};

use chrono::{TimeDelta, Utc};
use serde_json::{Value, json};

use super::{attempt, environment};
use crate::data::AgentKey;
use crate::data::{Activity, ActivityState, Awaited, Usage, Worktree};
use crate::evidence::agent_files::{ActivityReader, Scope, UsageReader, file};
use crate::evidence::participant::Participant;
use crate::time::{self, Timestamp};

fn corpus(name: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("ORCA_VIZ_CORPUS").expect("ORCA_VIZ_CORPUS names the corpus"))
        .join(name)
}

fn truth(folder: &str) -> Value {
    serde_json::from_str(&fs::read_to_string(corpus(folder).join("expected.json")).unwrap())
        .unwrap()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn moment(value: &Value) -> Timestamp {
    text(value).parse().unwrap()
}

fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to.parent().unwrap()).unwrap();
    fs::write(to, fs::read(from).unwrap()).unwrap();
}

fn copy_tree(from: &Path, to: &Path) {
    for (path, _) in file::list(from, 9, |_| true) {
        copy(&path, &to.join(path.strip_prefix(from).unwrap()));
    }
}

#[track_caller]
fn assert_tokens(usage: &Usage, expected: &Value, name: &Value) {
    let counted = json!(usage);
    for key in ["input", "output", "cache_read", "cache_write", "calls"] {
        if key != "calls" || expected.get(key).is_some() {
            assert_eq!(counted[key], expected[key], "{key} of {name}");
        }
    }
}

#[test]
#[ignore = "needs ORCA_VIZ_CORPUS"]
fn every_transcript_has_its_exact_tokens_and_state() {
    let home = tempfile::tempdir().unwrap();
    copy_tree(&corpus("transcripts"), home.path());
    let environment = environment(home.path())
        .with_variable("CLAUDE_CONFIG_DIR", home.path().join("claude"))
        .with_variable("CODEX_HOME", home.path().join("codex"));
    let truth = truth("transcripts");
    let cases = truth["scenarios"].as_array().unwrap();
    assert!(cases.len() >= 16, "the corpus is incomplete");
    for case in cases {
        let (name, now) = (&case["name"], moment(&case["copied_at"]));
        let dispatches = case["dispatches"].as_array().unwrap();
        let participant = |dispatch: &Value| Participant {
            worktree: Some(text(&case["cwd"]).into()),
            ..Participant::new(
                attempt(text(&dispatch["dispatch_id"])),
                now - TimeDelta::hours(1),
            )
        };
        let participants: Vec<_> = dispatches.iter().map(participant).collect();
        let totals = UsageReader::new(&environment, home.path()).read(
            &participants,
            Scope::Participants,
            None,
            &Utc,
            &|_| {},
        );
        let mut sum = Usage::default();
        for (participant, dispatch) in participants.iter().zip(dispatches) {
            let usage = totals.accounts[&participant.key].usage();
            assert_tokens(&usage, &dispatch["tokens_recorded"], name);
            sum.add(&usage);
        }
        assert_eq!(sum.compactions, case["compactions"], "{name}");
        assert!(
            case["subagent_model"]
                .as_str()
                .is_none_or(|it| sum.models.contains(&it.to_owned()))
        );

        let last = participants.last().unwrap().key.clone();
        let mut reader = ActivityReader::new(&environment, home.path());
        reader.set_participants(participants);
        reader.poll(now);
        let observed = &reader.observed()[&last];
        assert_eq!(observed.context, totals.accounts[&last].context, "{name}");
        assert_eq!(
            json!(observed.context.tokens),
            case["context_tokens"],
            "{name}"
        );
        assert_eq!(json!(observed.context.model), case["model"], "{name}");
        assert_eq!(
            json!(observed.context.window.map(|it| it.0)),
            case["context_window"],
            "{name}"
        );

        let (activity, state) = (observed.activity.as_ref().unwrap(), &case["state"]);
        let kind = if state["really"].is_string() {
            "permission"
        } else {
            text(&state["kind"])
        };
        assert_activity(activity, kind, state, name);
        assert!(
            state["command"]
                .as_str()
                .is_none_or(|it| activity.detail.as_deref() == Some(it))
        );
    }
}

#[track_caller]
fn assert_activity(activity: &Activity, kind: &str, expected: &Value, name: &Value) {
    let state = match kind {
        "finished" | "idle" | "reported" => ActivityState::Idle,
        "in-tool" | "asking" => ActivityState::Tool,
        "waiting-for-model" => ActivityState::Thinking,
        "permission" => ActivityState::Permission,
        "usage-limit" => ActivityState::UsageLimit,
        "api-error" => ActivityState::ApiError,
        "exited" => ActivityState::Exited,
        _ => panic!("{name} is in the unknown state {kind}"),
    };
    assert_eq!(activity.state, state, "{name}");
    assert_eq!(json!(activity.tool), expected["tool"], "{name}");
    assert_eq!(
        json!(activity.resets_at.map(|at| at.timestamp())),
        expected["resets_at"],
        "{name}"
    );
    assert_eq!(
        activity.waits_for,
        (kind == "asking").then_some(Awaited::Answer),
        "{name}"
    );
}

#[test]
#[ignore = "needs ORCA_VIZ_CORPUS"]
fn transcripts_from_older_versions_have_their_tokens() {
    let count = |name: &str, place: &str| {
        let home = tempfile::tempdir().unwrap();
        copy(
            &corpus("transcripts/older").join(name),
            &home.path().join(place),
        );
        let mut reader = UsageReader::new(&environment(home.path()), home.path());
        let totals = reader.read(&[], Scope::Everything, None, &Utc, &|_| {});
        assert_eq!(totals.accounts.len(), 1);
        totals.accounts.values().next().unwrap().usage()
    };
    let claude = count("claude_code.jsonl", ".claude/projects/old/session.jsonl");
    assert_eq!(
        [
            claude.input,
            claude.output,
            claude.cache_read,
            claude.cache_write
        ],
        [158, 3860, 1_093_509, 99_004]
    );
    assert_eq!(
        count("codex.jsonl", ".codex/archived_sessions/rollout-old.jsonl").tokens(),
        283_081
    );
}

/// The attempts and the coordinator, straight from the database.
fn participants(database: &Path) -> Vec<Participant> {
    let query = "SELECT id, assignee_pane_key, d.created_at, completed_at, worktree_id
                 FROM dispatch_contexts d JOIN worker_dispatches ON dispatch_id = id
                 UNION ALL SELECT id, coordinator_pane_key, created_at, NULL, NULL FROM runs WHERE NOT legacy";
    let participant = |row: &rusqlite::Row<'_>| {
        let cell = |index: usize| row.get::<_, Option<String>>(index).unwrap();
        let id = cell(0).unwrap();
        let key = if id.starts_with("run_") {
            AgentKey::Coordinator(id.into())
        } else {
            attempt(&id)
        };
        Ok(Participant {
            pane: cell(1).map(Into::into),
            end: cell(3).and_then(|it| time::parse(&it)),
            worktree: cell(4)
                .and_then(|id| Worktree::from_id(&id).path)
                .map(Into::into),
            ..Participant::new(key, time::parse(&cell(2).unwrap()).unwrap())
        })
    };
    let read = crate::access::read(database, |connection| {
        let mut statement = connection.prepare(query).unwrap();
        Ok(statement
            .query_map([], participant)
            .unwrap()
            .map(Result::unwrap)
            .collect())
    });
    read.unwrap().0
}

#[test]
#[ignore = "needs ORCA_VIZ_CORPUS"]
fn every_agent_of_a_running_orca_has_its_state_and_tokens() {
    let (home, truth) = (tempfile::tempdir().unwrap(), truth("running"));
    copy_tree(&corpus("running/home"), home.path());
    let data = home.path().join(".config/orca");
    let hook_file = data.join("agent-hooks/last-status.json");
    let moved = format!("\"transcriptPath\":\"{}", home.path().display());
    let entries = fs::read_to_string(&hook_file)
        .unwrap()
        .replace("\"transcriptPath\":\"/home/dev", &moved);
    fs::write(&hook_file, entries).unwrap();

    let participants = participants(&data.join("orchestration.db"));
    let mut reader = ActivityReader::new(&environment(home.path()), &data);
    reader.set_participants(participants.clone());
    let agents = reader.poll(moment(&truth["as_of"]));
    assert!(!agents.iter().any(|it| matches!(it, AgentKey::Unmanaged(_))));
    let coordinator = AgentKey::Coordinator(text(&truth["run_id"]).into());
    let observed = &reader.observed()[&coordinator];
    assert_eq!(
        observed.activity.as_ref().unwrap().waits_for,
        Some(Awaited::Mail)
    );
    assert_eq!(
        json!(observed.context.tokens),
        truth["coordinator"]["context_tokens"]
    );

    let workers = truth["workers"].as_array().unwrap();
    assert!(workers.len() >= 12, "the corpus is incomplete");
    for worker in workers {
        let (name, key) = (&worker["name"], attempt(text(&worker["dispatch_id"])));
        if worker["truth"] == "reported" && worker["hook_state"].is_null() {
            assert_eq!(reader.observed().get(&key), None, "{name}");
            continue;
        }
        let observed = &reader.observed()[&key];
        assert_activity(
            observed.activity.as_ref().unwrap(),
            text(&worker["truth"]),
            worker,
            name,
        );
        assert_eq!(
            json!(observed.context.tokens),
            worker["context_tokens"],
            "{name}"
        );
        let steps = reader.steps(&key, 100).unwrap();
        assert!(
            !steps.is_empty() && !format!("{steps:?}{observed:?}").contains("dcap_"),
            "{name}"
        );
    }

    // The tokens are the same once every terminal has been released.
    for is_released in [false, true] {
        if is_released {
            fs::remove_file(&hook_file).unwrap();
        }
        let mut reader = UsageReader::new(&environment(home.path()), &data);
        let accounts = reader
            .read(&participants, Scope::Everything, None, &Utc, &|_| {})
            .accounts;
        assert_eq!(accounts.len(), participants.len());
        assert_tokens(
            &accounts[&coordinator].usage(),
            &truth["coordinator"]["tokens"],
            &truth["run_id"],
        );
        for worker in workers {
            let usage = accounts[&attempt(text(&worker["dispatch_id"]))].usage();
            assert_tokens(&usage, &worker["tokens"], &worker["name"]);
            for key in ["context_tokens", "context_window", "model"] {
                assert_eq!(
                    json!(usage)[key],
                    worker[key],
                    "{key} of {}",
                    worker["name"]
                );
            }
        }
    }
}
