//! JSON for other tools.

use orca_fixtures::scenarios;
use orca_fixtures::testing::assert_has;
use orca_model::json;
use serde_json::json;

use crate::home::Home;
use crate::support::{Viewer, open};

#[test]
fn the_documents_are_the_model_s() {
    let orca = scenarios::runs();
    let (viewer, source) = (Viewer::of(&orca), open(&orca));
    let snapshot = source.snapshot();
    let id = orca.run_id("Ship the payments service");
    let detail = source.run(&id.as_str().into()).unwrap();
    let served = |path: &str| viewer.get(path).json();
    assert_eq!(served("/api/runs"), json!(json::runs(&snapshot)));
    let shown = json!(json::show(&snapshot, &detail));
    assert_eq!(served(&format!("/api/runs/{id}")), shown);
    assert_eq!(served(&format!("/api/runs/{}", &id[..10])), shown);
    let of_all = json::attention(&snapshot, None);
    assert_eq!(served("/api/attention"), json!(of_all));
    let of_run = json::attention(&snapshot, Some(&detail.run));
    assert_eq!(served(&format!("/api/attention?run={id}")), json!(of_run));
}

#[test]
fn a_refusal_is_json_too() {
    let orca = scenarios::runs();
    let viewer = Viewer::of(&orca);
    for (path, status, cause) in [
        ("/api/runs/nothing", 404, "no run matches"),
        ("/api/runs/nothing/archive", 404, "no run matches"),
        ("/api/attention?run=nothing", 404, "no run matches"),
        ("/api/runs/run_", 400, "matches"),
        ("/api/usage?run=nothing", 404, "no run matches"),
        ("/api/usage?by=colour", 400, "by: "),
        ("/api/sessions?since=soon", 400, "expected a duration"),
        ("/api/tasks", 404, "no such route"),
    ] {
        let answer = viewer.get(path);
        assert_eq!(answer.status, status, "{path}");
        assert_eq!(answer.json()["format"], 1, "{path}");
        assert_has(answer.json()["error"].as_str().unwrap(), cause);
    }
}

#[test]
fn events_name_every_run_and_then_those_that_change() {
    let orca = scenarios::empty();
    orca.go_live();
    let (quiet, busy) = (orca.run("Quiet"), orca.run("Busy"));
    let viewer = Viewer::of(&orca);
    let mut events = viewer.events("/api/events");

    let first = events.next("change");
    assert_eq!(first["all"], true);
    let named = first["runs"].as_array().unwrap();
    assert!(named.contains(&json!(quiet.id)) && named.contains(&json!(busy.id)));

    orca.task(busy, "Something new");
    let change = events.until("change", busy.id.as_str()).pop().unwrap();
    assert_eq!(change["all"], false);
    assert_eq!(change["runs"], json!([busy.id]));
}

#[test]
fn sessions_and_usage_take_the_commands_flags() {
    let home = Home::new();
    let agents = crate::usage::three_days(&home);
    let viewer = home.serve();
    let values = |path: &str, list: &str, key: &str| {
        let document = viewer.get(path).json();
        let items = document[list].as_array().unwrap().iter();
        let mut values: Vec<_> = items
            .map(|item| item[key].as_str().unwrap().to_owned())
            .collect();
        values.sort();
        values
    };
    let sessions = |query, key| values(&format!("/api/sessions{query}"), "sessions", key);
    assert_eq!(sessions("", "id"), [agents[2].session()]);
    assert_eq!(sessions("?since=7d", "project"), ["blog", "shop"]);
    assert_eq!(sessions("?since=7d&project=blog", "kind"), ["codex"]);
    let rows = |query| values(&format!("/api/usage{query}"), "rows", "key");
    assert_eq!(rows("?by=project"), ["archive", "blog", "shop"]);
    assert_eq!(rows("?by=session&since=today"), [agents[2].session()]);
    let total = &viewer.get("/api/usage?project=blog").json()["total"];
    assert_eq!(total["output"], agents[1].spent().output);
}
