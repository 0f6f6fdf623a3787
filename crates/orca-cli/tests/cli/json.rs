//! The documents that scripts depend on.

use std::collections::BTreeMap;

use orca_fixtures::scenarios;
use orca_fixtures::testing::assert_has;
use serde_json::Value;

use crate::support::{User, each, every_command};

/// The types that were seen at each path, and how often anything was.
type Shape = BTreeMap<String, BTreeMap<&'static str, usize>>;

fn measure(path: &str, value: &Value, shape: &mut Shape) {
    let kind = match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(items) => {
            items
                .iter()
                .for_each(|item| measure(&format!("{path}[]"), item, shape));
            "array"
        }
        Value::Object(fields) => {
            for (key, field) in fields {
                let key = if path.ends_with("status_counts") {
                    "STATUS"
                } else {
                    key
                };
                measure(&format!("{path}.{key}"), field, shape);
            }
            "object"
        }
    };
    let kinds = shape.entry(path.to_owned()).or_default();
    *kinds.entry(kind).or_default() += 1;
}

/// A key may be added to this snapshot. Changing or removing one breaks someone's script.
#[test]
fn keys_and_their_types_stay_as_they_are() {
    let orca = scenarios::newest();
    let user = User::of(&orca);
    let mut shape = Shape::new();
    let mut commands = every_command(&user);
    commands.push(["export", "latest"].map(String::from).into());
    for args in commands {
        let mut document = user.json(&args.join(" "));
        assert_eq!(document["format"], 1, "{args:?}");
        for key in ["format", "source", "sources", "notices"] {
            let common = document.as_object_mut().unwrap().remove(key).unwrap();
            measure(&format!("*.{key}"), &common, &mut shape);
        }
        let is_short = args.iter().any(|arg| arg == "--short");
        let name = if is_short { "status --short" } else { &args[0] };
        measure(name, &document, &mut shape);
    }
    insta::assert_snapshot!(outline(&shape));
}

/// A line for each object, with the type of each key. `?` marks one that may be `null`.
fn outline(shape: &Shape) -> String {
    let mut objects = BTreeMap::<&str, Vec<String>>::new();
    for (path, kinds) in shape.iter().filter(|(path, _)| !path.ends_with("[]")) {
        let Some((object, key)) = path.rsplit_once('.') else {
            continue;
        };
        if object != "*" && key != "STATUS" {
            let times = kinds.values().sum::<usize>();
            assert_eq!(
                times, shape[object]["object"],
                "{path} is sometimes left out"
            );
        }
        let kinds = kinds
            .keys()
            .map(|&kind| if kind == "null" { "?" } else { kind });
        objects
            .entry(object)
            .or_default()
            .push(format!("{key}:{}", kinds.collect::<String>()));
    }
    let lines = objects
        .iter()
        .map(|(object, keys)| format!("{object} {{{}}}\n", keys.join(" ")));
    lines.collect()
}

#[test]
fn source_flags_work_on_either_side_of_the_command() {
    let orca = scenarios::runs();
    let flags = format!(
        "--db {} --now 2026-09-01T02:00:00+02:00",
        orca.dir().display()
    );
    let user = User::new();
    let document = user.json(&format!("{flags} runs"));
    assert_eq!(document, user.json(&format!("runs {flags}")));
    assert_eq!(document["source"]["as_of"], "2026-09-01T00:00:00Z");
}

#[test]
fn list_dbs_names_the_choice_and_each_refusal() {
    let orca = scenarios::runs();
    let user = User::of(&orca);
    let first = &user.json("--list-dbs")["candidates"][0];
    assert_eq!(first["chosen"], true);
    assert_eq!(first["schema_version"], 29);

    user.write("notes.txt", "x".repeat(200));
    let listed = user.run("--list-dbs --db notes.txt").succeeded();
    assert_has(
        &listed.stdout,
        "refused: ~/notes.txt is not a SQLite database",
    );
    assert!(!listed.stdout.contains('*'), "{listed}");
}

#[test]
fn rules_can_be_slowed_or_switched_off() {
    let orca = scenarios::stuck();
    let user = User::of(&orca);
    let finds = |flags: &str, kind: &str| {
        let document = user.json(&format!("attention {flags}"));
        each(&document["findings"], "kind").contains(&kind)
    };
    assert!(finds("", "worker-silent") && finds("", "gate-pending"));
    let slowed = "--threshold run-idle=1m,worker-silent=2h";
    assert!(!finds(slowed, "worker-silent"));
    assert!(!finds("--ignore-rule gate-pending", "gate-pending"));
    assert!(finds("--ignore-rule gate-pending", "worker-silent"));
}

#[test]
fn check_fails_only_for_what_is_blocked() {
    let orca = scenarios::stuck();
    let user = User::of(&orca);
    let code = |line: &str| user.run(line).code;
    let (blocked, suspect) = (orca.run_id("gate-pending"), orca.run_id("worker-silent"));
    assert_eq!(code("attention"), 0);
    assert_eq!(code("attention --check"), 3);
    assert_eq!(code("attention --check --json"), 3);
    assert_eq!(code(&format!("attention --check {blocked}")), 3);
    assert_eq!(code(&format!("attention --check {suspect}")), 0);
    assert_eq!(code("attention --check --now 2030-01-01T00:00:00Z"), 0);
    assert_eq!(
        code("attention --check --now 2030-01-01T00:00:00Z --dormant-after 10years"),
        3
    );
}

#[test]
fn status_reaches_into_dormant_runs_when_asked_to() {
    let orca = scenarios::runs();
    let user = User::of(&orca);
    let lists_the_audit =
        |line| each(&user.json(line)["finished"], "title").contains(&"Audit on ARM");
    assert!(!lists_the_audit("status"));
    assert!(lists_the_audit("status --since 7d"));
}
