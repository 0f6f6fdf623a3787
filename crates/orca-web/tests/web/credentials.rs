//! Credentials in agents' commands and mail reach no page and no export.

use orca_fixtures::Report;
use orca_fixtures::testing::assert_has;
use orca_model::Options;
use orca_web::export_html;

use crate::home::{Home, page_of};

/// Each credential, with the part of it that must never be seen.
const CREDENTIALS: [(&str, &str); 4] = [
    ("sk-ant-api03-Qm7xT2vLp9Rk4Wd8Hs1Zc6Yb3Nf5Jg0Ae", "Qm7xT2vL"),
    ("AKIAZ7Q4M2XW9RT5KD3B", "Z7Q4M2XW"),
    ("ghp_Vb8Nq2Lx5Rt7Kd1Wm4Hs9Zc3Yp6Jf0GaEuXo", "Vb8Nq2Lx"),
    ("postgres://shop:Tr0ub4dor9@db.invalid/shop", "Tr0ub4dor9"),
];

#[track_caller]
fn assert_masked(body: &str, place: &str) {
    assert!(body.contains("[secret redacted]"), "no mask in {place}");
    for (_, secret) in CREDENTIALS {
        assert!(!body.contains(secret), "{secret} in {place}");
    }
}

#[test]
fn credentials_are_masked_on_every_page_and_in_the_export() {
    let all = CREDENTIALS.map(|(credential, _)| credential).join(" ");
    let mut home = Home::new();
    let run = home.orca.run("Deploy");
    let (worker, mut agent) = home.worker(run, "Rotate the keys");
    agent.call(&format!("deploy {all}"));
    home.orca
        .ask(worker, &format!("Shall I use {all}?"), &[&all]);
    let done = home.orca.worker(run, "Find the keys");
    home.orca
        .report(done, Report::succeeded(&format!("Found {all}")));
    let viewer = home.serve();

    for path in [
        "/now".to_owned(),
        "/search?q=found".to_owned(),
        "/api/attention".to_owned(),
        "/api/sessions".to_owned(),
        page_of(&agent),
        format!("/runs/{}?view=timeline", run.id),
        format!("/runs/{}?task={}", run.id, worker.task.id),
        format!("/runs/{}?task={}", run.id, done.task.id),
        format!("/api/runs/{}/archive", run.id),
    ] {
        assert_masked(&viewer.get(&path).body, &path);
    }
    let update = viewer.updates("/now", "").next("update");
    assert_masked(&update.to_string(), "the stream");
    let archive = home.open().export(&run.id.as_str().into()).unwrap();
    assert_masked(
        &export_html(&archive, Options::default()).unwrap(),
        "the export",
    );

    for (_, secret) in CREDENTIALS {
        let results = viewer.text(&format!("/search?q={secret}"));
        assert_has(&results, "Nothing found");
    }
}
