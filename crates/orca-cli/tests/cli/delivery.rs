//! What needs a person reaches them once, through restarts, outages and several senders.

use std::time::{Duration, Instant};
use std::{fs, thread};

use chrono::TimeDelta;
use orca_fixtures::agents::{Program, Status};
use orca_fixtures::testing::{assert_lacks, eventually};
use orca_fixtures::{Era, Fixture, Gate, Run};
use orca_model::Source;
use orca_model::alerts::Outbox;
use serde_json::Value;

use crate::endpoint::Endpoint;
use crate::support::{Running, User, each};
use crate::top::Top;

/// A run in which "Old" already waits for a decision.
struct Release {
    orca: Fixture,
    run: Run,
    user: User,
}

impl Release {
    fn new() -> Self {
        let orca = Fixture::new(Era::Runs);
        let (run, user) = (orca.run("Release"), User::of(&orca));
        let release = Self { orca, run, user };
        release.gate("Old");
        release
    }

    fn gate(&self, title: &str) -> Gate {
        let Self { orca, run, .. } = self;
        orca.pass_seconds(1);
        orca.batch(|| orca.gated(*run, title, "On a Friday?"))
    }

    fn posting_to(self, endpoint: &Endpoint) -> Self {
        self.user
            .configure(format!("notify-url = '{}'", endpoint.url));
        self
    }

    fn with_hook(self) -> Self {
        self.user.install("hook", "cat >> heard");
        self.user.configure("notify-command = 'hook'");
        self
    }

    fn serve(&self) -> Running {
        let server = self.user.start("--port 0");
        server.url();
        server
    }

    /// The titles that the hook has been given, once there are this many.
    fn heard(&self, count: usize) -> Vec<String> {
        let is_enough = |text: &String| text.matches('\n').count() >= count;
        let text = eventually(|| Some(self.user.read("heard")).filter(is_enough));
        let title = |line| serde_json::from_str::<Value>(line).unwrap()["task_title"].take();
        text.lines()
            .map(|line| title(line).as_str().unwrap().to_owned())
            .collect()
    }
}

fn next_titles(endpoint: &Endpoint) -> String {
    let body = endpoint.next_accepted();
    let mut titles = each(&body["findings"], "task_title");
    titles.sort_unstable();
    titles.join(", ")
}

#[test]
fn a_restart_sends_what_still_stands_and_was_not_delivered() {
    for signal in ["TERM", "KILL"] {
        let endpoint = Endpoint::answering(&[]);
        let release = Release::new().posting_to(&endpoint);
        let mut server = release.serve();
        release.gate("Delivered");
        assert_eq!(next_titles(&endpoint), "Delivered");

        endpoint.answer(503, "");
        release.gate("Queued");
        server.stderr.until("trying again");
        server.signal(signal);
        server.exit_code();
        release.gate("While down");
        release.orca.resolve(release.gate("Over already"), "Yes");

        endpoint.answer(200, "");
        let _server = release.serve();
        assert_eq!(next_titles(&endpoint), "Queued, While down", "{signal}");
        release.gate("Afterwards");
        assert_eq!(next_titles(&endpoint), "Afterwards");
    }
}

#[test]
fn a_retry_takes_in_what_is_new_and_drops_what_is_over() {
    let endpoint = Endpoint::answering(&[]);
    let release = Release::new().posting_to(&endpoint);
    let server = release.serve();
    endpoint.answer(503, "");
    let over = release
        .orca
        .batch(|| [release.gate("Over"), release.gate("Stands")])[0];
    server.stderr.until("trying again");
    release.orca.resolve(over, "Yes");
    release.gate("New");
    while !endpoint.next().body.contains("“New”") {}
    endpoint.answer(200, "");
    assert_eq!(next_titles(&endpoint), "New, Stands");
}

#[test]
fn a_refusal_is_reported_and_not_repeated_until_the_next_start() {
    let endpoint = Endpoint::answering(&[403]);
    let release = Release::new().posting_to(&endpoint);
    let server = release.serve();
    release.gate("Refused");
    let warning = server.stderr.until("403");
    assert!(warning.ends_with("1 alert was not delivered"));
    release.gate("Accepted");
    assert_eq!(next_titles(&endpoint), "Accepted");
    endpoint.answer(403, "");
    release.gate("Refused again");
    server.stderr.until("403");
    drop(server);
    endpoint.answer(200, "");
    let _server = release.serve();
    assert_eq!(next_titles(&endpoint), "Refused, Refused again");
}

#[test]
fn top_and_the_server_on_one_config_send_each_alert_once() {
    let endpoint = Endpoint::answering(&[]);
    let release = Release::new().posting_to(&endpoint);
    let server = release.serve();
    let top = Top::start(&release.user, "top");
    top.until("Old");
    for title in ["First", "Second", "Third"] {
        release.gate(title);
        assert_eq!(next_titles(&endpoint), title);
    }

    // Either carries on alone, with what the other had in hand.
    endpoint.answer(503, "");
    release.gate("Fourth");
    endpoint.next();
    drop(server);
    endpoint.answer(200, "");
    assert_eq!(next_titles(&endpoint), "Fourth");
}

#[test]
fn a_finding_that_returns_from_a_short_snooze_is_sent_again() {
    let release = Release::new().with_hook();
    let _server = release.serve();
    release.user.run("snooze gate --for 5s").succeeded();
    assert_eq!(release.heard(1), ["Old"]);
}

#[test]
fn a_hook_that_waits_does_not_hold_up_the_next() {
    let release = Release::new().with_hook();
    let script = "alert=$(cat)
        case $alert in *First*) touch begun; until [ -e heard ]; do sleep 0.01; done ;; esac
        printf '%s\\n' \"$alert\" >> heard";
    release.user.install("hook", script);
    let _server = release.serve();
    release.gate("First");
    eventually(|| release.user.path("begun").exists().then_some(()));
    release.gate("Second");
    assert_eq!(release.heard(2), ["Second", "First"]);
}

#[test]
fn an_alert_is_given_up_by_its_own_age() {
    let release = Release::new();
    let source = Source::open(release.orca.path()).unwrap();
    let mut outbox = Outbox::open(None, "a channel", &source.snapshot());
    release.gate("Early");
    outbox.update(&source.refresh());
    let between = Instant::now();
    thread::sleep(Duration::from_secs(2));
    release.gate("Late");
    let snapshot = source.refresh();
    outbox.update(&snapshot);

    let ids = Vec::from_iter(snapshot.needs().iter().map(|finding| finding.id.clone()));
    assert_eq!(outbox.give_up(&ids, between.elapsed()), 1);
    let due = outbox.claim(snapshot.needs(), usize::MAX);
    let titles = due
        .iter()
        .map(|finding| finding.task_title.as_deref().unwrap());
    assert_eq!(Vec::from_iter(titles), ["Late"]);
}

/// The name stands for the channel `--notify-command hook`.
const RECORD: &str = "viz/sent-alerts/8bdb6d5ff0f98755.json";

#[test]
fn the_stored_record_of_version_1_says_what_was_sent() {
    let release = Release::new().with_hook();
    release.gate("Not in the record");
    let sample = include_str!("../samples/sent-alerts-v1.json");
    release.user.write(RECORD, sample);
    let _server = release.serve();
    release.heard(1);
    release.gate("Afterwards");
    assert_eq!(release.heard(2), ["Not in the record", "Afterwards"]);
    assert_lacks(&release.user.read(RECORD), "Friday");
}

#[test]
fn a_record_that_cannot_be_read_is_left_alone_and_stops_no_alert() {
    for text in ["{", r#"{"format": "orca-viz.sent-alerts", "version": 2}"#] {
        let release = Release::new().with_hook();
        release.user.write(RECORD, text);
        let server = release.serve();
        server.stderr.until("will not be remembered");
        assert_eq!(release.heard(1), ["Old"]);
        assert_eq!(release.user.read(RECORD), text);
    }
}

#[test]
fn a_loop_of_remembered_waits_misses_nothing_between_two() {
    let release = Release::new();
    let wait = |name: &str| {
        let line = format!("wait --new --remember {name} --timeout 0 --json");
        let outcome = release.user.run(&line);
        let titles = each(&outcome.json()["findings"], "task_title").join(", ");
        (outcome.code, titles)
    };
    assert_eq!(wait("desk"), (124, String::new()));
    release.gate("Between");
    assert_eq!(wait("phone"), (124, String::new()));
    assert_eq!(wait("desk"), (0, "Between".to_owned()));
    assert_eq!(wait("desk"), (124, String::new()));
    assert_eq!(release.user.run("wait --remember desk").code, 2);
}

/// The kinds of finding that end a remembered wait at once.
fn news(user: &User, flags: &str) -> String {
    let line = format!("wait --new --remember desk --timeout 0 --json {flags}");
    each(&user.run(&line).json()["findings"], "kind").join(", ")
}

#[test]
fn a_later_reading_of_a_plan_limit_is_no_news_to_the_next_start() {
    let user = User::new();
    let (mut agent, _process) = user.agent(Program::Codex, "atlas", "Tidy the tiles");
    let reset = agent.now() + TimeDelta::hours(1);
    let mut after_reading = |percent| {
        agent.set_plan_use(percent, reset);
        agent.run("ls", "a b");
        news(&user, &format!("--now {}", agent.now().to_rfc3339()))
    };
    assert_eq!(
        [10.0, 91.0, 92.0].map(&mut after_reading),
        ["", "plan-limit", ""]
    );
}

#[test]
fn an_outage_is_news_once_until_the_machine_has_answered() {
    let far = User::new();
    let user = crate::links::viewer(&far, "[ -e asleep ] && exit 255; exec FAR");
    let news = || news(&user, "--remote vps");
    for _ in 0..2 {
        assert_eq!(news(), "");
        user.write("asleep", "");
        assert_eq!([news(), news()], ["machine-unreachable", ""]);
        fs::remove_file(user.path("asleep")).unwrap();
    }
}

#[test]
fn an_agents_prompt_is_news_once_and_its_next_prompt_again() {
    let user = User::new();
    let (mut agent, mut process) = user.agent(Program::Claude, "shop", "Add the cart");
    assert_eq!(news(&user, ""), "");
    for _ in 0..2 {
        agent.set_now(agent.now() + TimeDelta::seconds(10));
        agent.call("rm -r build");
        process.set_status(Status::Waiting, agent.now());
        assert_eq!(
            [news(&user, ""), news(&user, "")],
            ["permission-prompt", ""]
        );
        process.set_status(Status::Busy, agent.now());
        agent.output("", 0);
    }
}

#[test]
fn a_finding_without_a_time_is_news_again_once_it_was_seen_to_be_over() {
    let user = User::new();
    let (mut agent, _process) = user.agent(Program::Claude, "shop", "Add the cart");
    let news = || news(&user, "--alert-on-context");
    for _ in 0..2 {
        agent.set_context(1000);
        agent.run("ls", "a b");
        assert_eq!(news(), "");
        agent.set_context(380_000);
        agent.run("ls", "a b");
        assert_eq!([news(), news()], ["context-high", ""]);
    }
}
