//! The page, `top` and the commands say the same of the same fixture.

use orca_fixtures::testing::eventually;
use orca_fixtures::{Era, Fixture, Report, Start};

use crate::serving::get;
use crate::support::User;
use crate::top::Top;

/// Each task of the fixture, and what every screen must say of it.
const TASKS: [(&str, &[&str]); 5] = [
    (
        "Rejected",
        &[
            "rejected report",
            "claimed: succeeded",
            "Orca rejected this, so it changed nothing.",
            "Orca rejected the report on “Rejected”, so the work may be done",
            "high priority",
        ],
    ),
    (
        "Reopened",
        &["Earlier result", "succeeded at the time", "src/cart.rs"],
    ),
    (
        "Asking",
        &[
            "A3 asks: Which currency?",
            "waiting for an answer",
            "2 heartbeats · testing",
        ],
    ),
    (
        "Retried",
        &[
            "Failure Agent process exited with code 1",
            "Requested model gpt-5.5",
            "Retry of attempt 1",
            "attempt 2 of 2",
        ],
    ),
    (
        "Silent",
        &[
            "A4 has gone quiet on “Silent”",
            "Worker ready · stage input accepted",
        ],
    ),
];

/// What they must say of the run as a whole.
const RUN: [&str; 2] = ["The coordinator has not read 1 escalation", "wrong status"];

/// A run with the cases in which the screens once differed.
fn fixture() -> Fixture {
    let orca = Fixture::new(Era::Newest);
    orca.mark_running();
    let run = orca.run("Ship the shop");
    let [rejected, reopened, asking, retried, silent] =
        TASKS.map(|(title, _)| orca.task(run, title));
    let [rejected, finished, asking, silent] =
        [rejected, reopened, asking, silent].map(|task| orca.start(task));
    orca.heartbeat(silent);
    orca.report(
        finished,
        Report::succeeded("It adds up.").files(&["src/cart.rs"]),
    );
    orca.update_task(reopened, "ready", None);
    let start = || Start::agent("codex").model("gpt-5.5");
    let crashed = orca.start_with(retried, start());
    orca.crash(crashed);
    orca.pass_minutes(40);
    orca.start_with(retried, start().retry_of(crashed));
    orca.rejected_report(rejected, "sender_not_assignee");
    orca.heartbeat(asking);
    orca.heartbeat_in(asking, "testing");
    orca.ask(asking, "Which currency?", &["EUR", "USD"]);
    orca.pass_minutes(3);
    orca
}

/// Only the letters and digits, since each screen has its own case, spacing and rules.
fn letters(text: &str) -> String {
    text.to_lowercase()
        .replace(|c: char| !c.is_alphanumeric(), "")
}

fn missing<'a>(phrases: &[&'a str], shown: &str) -> Vec<&'a str> {
    let shown = letters(shown);
    let lacking = phrases
        .iter()
        .filter(|phrase| !shown.contains(&letters(phrase)));
    lacking.copied().collect()
}

fn without_tags(html: &str) -> String {
    let (_, body) = html.split_once("<body").unwrap();
    let pieces = body.split('<').filter_map(|piece| piece.split_once('>'));
    pieces.map(|(_, text)| format!("{text} ")).collect()
}

#[test]
fn the_page_top_and_the_commands_use_the_same_words() {
    let orca = fixture();
    let (user, run) = (User::of(&orca), orca.run_id("Ship the shop"));
    let now = format!("--now {}", orca.now().to_rfc3339());
    let server = user.start(&format!("--port 0 {now}"));
    let url = server.url();
    let page = |query: &str| without_tags(&get(&format!("{url}runs/{run}{query}"), &[]).1);
    let command = |line: &str| user.output(&format!("{line} {now}"));

    let top = Top::start(&user, &format!("top {now}"));
    top.until("Ship the shop").resize(150, 160);
    // Turns from tab to tab until each phrase has been on one of them.
    let top_shows = |phrases: &[&str], title: &str| {
        let mut seen = String::new();
        top.until(&format!(" {title} ┤"));
        eventually(|| {
            seen += &top.screen().contents();
            top.keys("\t");
            missing(phrases, &seen).is_empty().then_some(())
        });
    };

    for shown in [page(""), command(&format!("show {run}"))] {
        assert_eq!(missing(&RUN, &shown), [""; 0], "{shown}");
    }
    top.keys("j");
    top_shows(&RUN, "Ship the shop");

    for (title, phrases) in TASKS {
        let task = orca.task_id(title);
        for shown in [
            page(&format!("?task={task}")),
            command(&format!("task {task}")) + &command(&format!("log {run}")),
        ] {
            assert_eq!(missing(phrases, &shown), [""; 0], "{shown}");
        }
        top.keys(&format!("/\x15{title}\r"));
        top_shows(phrases, title);
    }
}
