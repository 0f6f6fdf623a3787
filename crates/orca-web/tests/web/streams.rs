//! What an open page is sent.

use std::io::Write;
use std::net::TcpStream;

use chrono::{TimeDelta, Utc};
use orca_fixtures::{Fixture, Worker, scenarios};
use orca_model::Source;
use serde_json::json;

use crate::support::{Viewer, query};

/// A run of 500 tasks in chains of five. The first 200 are done and ten are being worked on.
fn large_run(orca: &Fixture) -> Vec<Worker> {
    let run = orca.run("A large run");
    let mut tasks = Vec::new();
    for number in 0..500_usize {
        let deps = &tasks[if number % 5 == 0 { number } else { number - 1 }..];
        tasks.push(orca.task_after(run, &format!("Task {number}"), deps));
    }
    for &task in &tasks[..200] {
        let worker = orca.start(task);
        orca.pass_seconds(3);
        orca.succeed(worker);
    }
    orca.read_mail(run);
    tasks[200..250]
        .iter()
        .step_by(5)
        .map(|&task| orca.start(task))
        .collect()
}

#[test]
fn a_heartbeat_costs_a_page_at_most_4_kb() {
    let orca = scenarios::empty();
    orca.set_now(Utc::now() - TimeDelta::minutes(11));
    let workers = orca.batch(|| large_run(&orca));
    let worker = workers[3];
    orca.go_live();
    orca.mark_running();
    // The clock stands still, so that nothing but the heartbeats changes a page.
    let options = orca_model::Options::default().now(orca.now() + TimeDelta::minutes(1));
    let viewer = Viewer::over(Source::open_with(orca.path(), options).unwrap());

    let task = format!("/?task={}", worker.task.id);
    let pages = [
        "/",
        "/?agent=A204",
        &task,
        "/?view=timeline",
        "/?view=agents",
        "/now",
        "/tasks",
    ];
    let mut streams = pages.map(|path| {
        let mut updates = viewer.updates(path, &viewer.get(path).version());
        assert_eq!(updates.next("update")["fragments"], json!({}), "{path}");
        (path, updates)
    });
    // The first heartbeat adds a line to the conversation, and the second changes it.
    for _ in 0..2 {
        orca.pass_seconds(5);
        orca.heartbeat(worker);
        let time = orca.now().format("%FT%TZ").to_string();
        for (path, updates) in &mut streams {
            let bytes: usize = updates
                .until("update", &time)
                .iter()
                .map(|update| update.to_string().len())
                .sum();
            assert!(bytes <= 4000, "{bytes} bytes to {path}");
        }
    }
}

#[test]
fn a_commit_to_another_run_sends_only_its_row_in_the_rail() {
    let orca = scenarios::empty();
    let open = orca.run("Open");
    orca.worker(open, "Shown");
    let other = orca.run("Other");
    orca.task(other, "First");
    let viewer = Viewer::of(&orca);
    let path = format!("/runs/{}", open.id);
    let mut updates = viewer.updates(&path, &viewer.get(&path).version());
    orca.task(other, "Second");
    let sent = updates.until("update", "0/2").pop().unwrap();
    assert_eq!(sent["fragments"].as_object().unwrap().len(), 1, "{sent}");
}

#[test]
fn a_page_that_reconnects_misses_nothing() {
    let orca = scenarios::empty();
    let run = orca.run("Away");
    orca.task(run, "Before");
    let viewer = Viewer::of(&orca);
    let version = viewer.get("/").version();
    orca.task(run, "Meanwhile");

    let sent = json!(viewer.updates("/", &version).until("update", "Meanwhile")).to_string();
    assert!(!sent.contains("Light or dark"), "only what changed is sent");
    let sent = json!(viewer.updates("/", "0").until("update", "Meanwhile")).to_string();
    assert!(
        sent.contains("Light or dark") && sent.contains("Before"),
        "an unknown version is sent everything"
    );
}

#[test]
fn a_hidden_tab_counts_every_need_and_announces_only_new_ones() {
    let orca = scenarios::empty();
    let run = orca.run("Decisions");
    orca.gated(run, "Old", "Was here at the start?");
    let viewer = Viewer::of(&orca);
    let mut hidden_tab = viewer.events("/live");
    assert_eq!(
        hidden_tab.next("attention"),
        json!({ "count": 1, "blocked": 1, "alerts": [] })
    );

    let gate = orca.batch(|| orca.gated(run, "New", "Came later?"));
    let attention = hidden_tab.next("attention");
    assert_eq!(attention["count"], 2);
    assert_eq!(attention["alerts"].as_array().unwrap().len(), 1);
    assert_eq!(
        attention["alerts"][0]["link"],
        format!("/runs/{}?task={}", run.id, orca.task_id("New"))
    );

    orca.resolve(gate, "yes");
    assert_eq!(hidden_tab.next("attention")["alerts"], json!([]));
}

#[test]
fn streams_that_are_never_read_delay_nobody_and_do_not_hold_up_a_stop() {
    let orca = scenarios::empty();
    let workers = orca.batch(|| large_run(&orca));
    let viewer = Viewer::of(&orca);
    let whole_page = format!("/live?{}", query(&[("at", "/?from=0")]));
    let stalled: Vec<_> = (0..100)
        .map(|number| {
            let path = if number % 2 == 0 {
                &whole_page
            } else {
                "/api/events"
            };
            let mut stream = TcpStream::connect(viewer.address).unwrap();
            write!(stream, "GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n").unwrap();
            stream
        })
        .collect();

    let mut reader = viewer.updates("/?from=0", "");
    // Together these are more than a connection's buffers hold.
    for round in 0..12 {
        let text = format!("Round {round}. {}", "filler ".repeat(9000));
        orca.batch(|| {
            for &worker in &workers {
                orca.status(worker, "Note", &text);
            }
        });
        reader.until("update", &format!("Round {round}."));
    }
    assert_eq!(viewer.get("/api/runs").status, 200);

    drop(viewer);
    reader.wait_for_end();
    drop(stalled);
}
