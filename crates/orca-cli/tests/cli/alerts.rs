//! `--notify-url` and `notify test`, against an HTTP server on loopback.

use std::net::TcpListener;

use orca_fixtures::testing::{assert_has, assert_lacks};
use orca_fixtures::{Era, Fixture, Run};
use serde_json::Value;

use crate::endpoint::{Endpoint, Request};
use crate::support::{Running, User, each};

const HOSTILE: &str = "<!channel> @here & <@U1>\r\nX-Email: eve@example.org";

fn serve(flags: &str) -> (Fixture, Run, Running) {
    let orca = Fixture::new(Era::Runs);
    let run = orca.run("Release");
    orca.gated(run, "Old", "Known already?");
    let server = User::of(&orca).start(&format!("--port 0 {flags}"));
    server.url();
    (orca, run, server)
}

#[test]
fn a_webhook_gets_the_finding_and_text_that_slack_cannot_take_for_markup() {
    let endpoint = Endpoint::answering(&[]);
    let (orca, run, _server) = serve(&format!("--notify-url {}", endpoint.url));
    orca.gated(run, "Deploy", HOSTILE);
    let Request { head, body, .. } = endpoint.next();
    assert!(head.starts_with("post /secret ") && head.contains("content-type: application/json"));
    let body: Value = serde_json::from_str(&body).unwrap();
    assert_eq!(body["kind"], "gate-pending");
    assert_eq!(body["task_title"], "Deploy");
    let text = body["text"].as_str().unwrap();
    assert!(
        !text.contains(['<', '>']) && !text.contains("@here"),
        "{text}"
    );
    assert_has(
        &text.replace('\u{200b}', ""),
        "&lt;!channel&gt; @here &amp;",
    );
}

#[test]
fn a_burst_is_one_message_that_ntfy_shows_whole() {
    let endpoint = Endpoint::answering(&[]);
    let url = &endpoint.url;
    let (orca, run, _server) = serve(&format!("--notify-url {url} --notify-format text"));
    let question = format!("{HOSTILE} {}", "語".repeat(300));
    orca.batch(|| {
        for _ in 0..30 {
            orca.gated(run, "Deploy", &question);
        }
    });
    let Request { head, body, .. } = endpoint.next();
    assert_has(&head, "priority: high");
    assert_lacks(&head, "x-email");
    assert!(
        body.starts_with("30 things need you\n• blocked: ") && body.ends_with(" more"),
        "{body}"
    );
    assert!(
        body.len() < 4096 && !body.contains("<!") && !body.contains("@here"),
        "{body}"
    );

    orca.gated(run, "Announce", "Afterwards?");
    assert_has(&endpoint.next().body, "Afterwards?");
}

#[test]
fn a_failed_delivery_is_reported_and_tried_again_and_holds_up_no_other() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let endpoint = Endpoint::answering(&[503, 429]);
    let (address, url) = (silent.local_addr().unwrap(), &endpoint.url);
    let (orca, run, server) = serve(&format!(
        "--notify-url http://{address}/ --notify-url {url}"
    ));
    orca.gated(run, "Deploy", "On a Friday?");
    let first = endpoint.next_json();
    assert_eq!(
        server.stderr.until("number 2"),
        "warning: --notify-url number 2 answered 503 Service Unavailable; trying again"
    );
    assert_eq!(
        [endpoint.next_json(), endpoint.next_json()],
        [first.clone(), first]
    );
}

#[test]
fn the_test_tries_every_channel_and_never_prints_an_address() {
    let user = User::new();
    let endpoints = [&[][..], &[403], &[302]].map(Endpoint::answering);
    let urls = endpoints.each_ref().map(|endpoint| &endpoint.url);
    let mut transcript = user.transcript(&["notify test"]);
    user.configure(format!("notify-url = {urls:?}"));
    transcript += &user.transcript(&["notify test"]);
    insta::assert_snapshot!(transcript);

    let sample = endpoints[0].next_json();
    assert!(sample["test"] == true && sample["source"]["demo"] == true);
    assert_eq!(
        each(&user.json("notify test")["channels"], "channel").len(),
        3
    );
    let typed = format!(
        "notify test --notify-format text --notify-url {}",
        urls[0].replace("//", "//kim:p%40ss@")
    );
    user.run(&typed).succeeded();
    endpoints[0].next();
    let Request { head, body, .. } = endpoints[0].next();
    assert!(
        head.contains(&"Basic a2ltOnBAc3M=".to_lowercase()),
        "{head}"
    );
    assert!(body.starts_with("This is a test from orca-viz."), "{body}");
    user.run_in(&[("ORCA_VIZ_NOTIFY_URL", "")], &["notify", "test"])
        .succeeded();
    let refused = user.run("notify test --notify-url ftp://127.0.0.1/secret");
    assert!(
        refused.code == 2 && !refused.stderr.contains("secret"),
        "{refused}"
    );
}

#[test]
fn no_question_is_long_enough_to_have_a_burst_refused() {
    let endpoint = Endpoint::answering(&[]);
    let (orca, run, _server) = serve(&format!("--notify-url {}", endpoint.url));
    let long = "語\"&\u{1} ".repeat(10_000);
    orca.batch(|| {
        for _ in 0..12 {
            orca.gate(orca.task(run, &*long), &long, &[&long, &long]);
        }
    });
    let body = endpoint.next().body;
    assert!(body.len() <= 32_000, "{}", body.len());
    let body: Value = serde_json::from_str(&body).unwrap();
    assert!(body["count"] == 12 && body["kind"] == "gate-pending");
    assert!(!each(&body["findings"], "id").is_empty());
    // Part of a command could do something else than the whole.
    let lines = each(&body["commands"], "line");
    assert!(lines.iter().all(|line| !line.ends_with('…')));
}
