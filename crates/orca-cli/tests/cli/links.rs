//! Another machine's agents, and links to it that are slow, frozen or waiting for a login.

use std::fs;

use orca_fixtures::agents::{Program, Status};
use orca_fixtures::testing::{assert_has, assert_lacks, eventually};
use orca_fixtures::{Era, Fixture, NewTask};
use serde_json::json;

use crate::serving::get;
use crate::support::{User, each, signal};
use crate::top::Top;

/// Someone with no Orca, whose `ssh` is this script. `FAR` in it starts the far side.
pub(crate) fn viewer(far: &User, script: &str) -> User {
    let user = User::new();
    user.install("ssh", &script.replace("FAR", &far.as_far_side()));
    user
}

fn far_with_a_gate() -> (User, Fixture) {
    let far = User::new();
    let orca = far.own_orca(Era::Runs);
    orca.gated(orca.run("On the server"), "Deploy", "On a Friday?");
    (far, orca)
}

#[test]
fn the_agents_of_a_machine_without_orca_are_listed_read_counted_and_waited_for() {
    let far = User::new();
    let (mut agent, mut process) = far.agent(Program::Claude, "shop", "Add the cart");
    agent.edit("cart.rs");
    agent.call("rm -r build");
    process.set_status(Status::Waiting, agent.now());
    let user = viewer(&far, "exec FAR");
    user.configure("remote = 'vps'");

    let sessions = user.json("sessions")["sessions"].take();
    assert_eq!(each(&sessions, "id"), [agent.session()]);
    assert_eq!(each(&sessions, "machine"), ["vps"]);
    assert_eq!(sessions[0]["usage"]["output"], agent.spent().output);
    assert_eq!(
        each(&user.json("attention")["findings"], "kind"),
        ["permission-prompt"]
    );
    assert_eq!(user.json("usage")["total"]["output"], agent.spent().output);
    assert_eq!(each(&user.json("changes")["files"], "machine"), ["vps"]);
    assert_ne!(user.json("search cart")["total"], 0);
    let peeked = user
        .run(&format!("peek vps:{}", &agent.session()[..8]))
        .succeeded();
    assert_has(&peeked.stdout, "Last asked\n  Add the cart");

    let session = agent.session();
    let mut wait = user.start(&format!("wait --session {session} --until idle --verbose"));
    agent.output("", 0);
    agent.finish("The cart is added.");
    process.set_status(Status::Idle, agent.now());
    assert_eq!(wait.exit_code(), Some(0));
    assert!(!far.path("viz").exists(), "the far side writes nothing");
}

#[test]
fn no_agent_files_applies_on_the_far_side() {
    let (far, _orca) = far_with_a_gate();
    let (mut agent, _process) = far.agent(Program::Claude, "shop", "Add the cart");
    agent.call("make");
    let user = viewer(&far, r#"echo "$*" > arguments; FAR | tee wire"#);

    for line in [
        "sessions --since 1d",
        "usage --by session",
        "search cart",
        "status",
    ] {
        let shown = |flag| user.output(&format!("{line} --remote vps {flag}"));
        assert_has(&shown(""), "Add the cart");
        assert_lacks(&shown("--no-agent-files"), "Add the cart");
        assert_has(&user.read("arguments"), "--no-agent-files");
        assert_has(&user.read("wire"), "On the server");
        assert_lacks(&user.read("wire"), "Add the cart");
    }

    // A key that is tied to one command drops the flags, and the request says it again.
    user.install(
        "ssh",
        &format!("set -- 'orca-viz remote-serve'; {}", far.as_far_side()),
    );
    let listed = |flag| user.json(&format!("sessions --remote vps {flag}"))["sessions"].take();
    assert_eq!(each(&listed(""), "title"), ["Add the cart"]);
    assert_eq!(listed("--no-agent-files"), json!([]));
}

#[test]
fn a_first_update_that_takes_longer_than_the_wait_is_still_taken_in() {
    let (far, orca) = far_with_a_gate();
    orca.task(
        orca.run("Large"),
        NewTask::titled("Read").spec(&"word ".repeat(150_000)),
    );
    // The first 600 kB take more than seven seconds.
    let throttle = "for _ in $(seq 150); do dd bs=4096 count=1 2>/dev/null; sleep 0.05; done; cat";
    let user = viewer(&far, &format!("FAR | ({throttle})"));
    let exports =
        user.json("export --all --out kept --remote vps --remote-wait 5s")["exports"].take();
    assert_eq!(each(&exports, "outcome"), ["written"; 2]);
}

#[test]
fn a_far_side_that_sends_only_its_clock_is_not_waited_for_and_not_called_silent() {
    let clock = json!({"clock": chrono::Utc::now()});
    let user = User::new();
    user.install(
        "ssh",
        &format!("echo orca-viz-remote 1 0.1.0; while echo '{clock}'; do sleep 0.5; done"),
    );
    let outage = user.json("runs --remote vps --remote-wait 5s")["source"]["outage"].take();
    assert_has(
        outage["reason"].as_str().unwrap(),
        "has not listed its runs",
    );
}

/// The stand-in for `ssh` has written its id to the file `pid`.
fn signal_far_side(user: &User, name: &str) {
    signal(user.read("pid").trim(), name);
}

#[test]
fn the_page_does_not_wait_until_a_frozen_link_is_given_up() {
    let (far, orca) = far_with_a_gate();
    let user = viewer(&far, "echo $$ > pid; exec FAR");
    let server = user.start("--port 0 --remote vps");
    let url = server.url();
    let read = |route: &str| get(&format!("{url}{route}"), &[]).1;
    eventually(|| read("api/runs").contains("On the server").then_some(()));
    let signal = |name| signal_far_side(&user, name);

    signal("STOP");
    // Had this waited for the connection to be given up, the reason would be that of the outage.
    let run = orca.run_id("On the server");
    let answer = read(&format!("api/usage?by=run&run=vps:{run}"));
    let results = read("search?q=Friday");
    signal("CONT");
    assert_has(&answer, "It has stopped answering");
    assert_has(&results, "No answer came from vps, so there may be more.");
    eventually(|| (!read("api/usage").contains("Nothing is counted")).then_some(()));
}

#[test]
fn an_ssh_that_waits_for_a_browser_is_quoted_and_kept_until_the_login() {
    const ADDRESS: &str = "https://login.example.test/a/1f2e3d4c5b6a";
    let (far, _orca) = far_with_a_gate();
    let script = format!(
        "echo >> starts
        echo '# Tailscale SSH requires an additional check.' >&2
        echo '# To authenticate, visit: {ADDRESS}' >&2
        until [ -e logged-in ]; do sleep 0.1; done; exec FAR"
    );
    let user = viewer(&far, &script);
    let outcome = user.run("runs --remote vps --remote-wait 5s");
    assert_has(&outcome.stderr, ADDRESS);

    fs::remove_file(user.path("starts")).unwrap();
    let server = user.start("--port 0 --remote vps");
    let url = format!("{}api/attention", server.url());
    eventually(|| get(&url, &[]).1.contains(ADDRESS).then_some(()));
    user.write("logged-in", "");
    let findings = eventually(|| Some(get(&url, &[]).1).filter(|text| text.contains("Friday")));
    assert_lacks(&findings, ADDRESS);
    assert_eq!(user.read("starts"), "\n");
}

#[test]
fn top_gives_no_all_clear_while_a_machine_connects() {
    let far = User::new();
    let user = viewer(&far, "until [ -e awake ]; do sleep 0.1; done; exec FAR");
    let top = Top::start(&user, "top --remote vps");
    let screen = top.until("vps has not answered").screen().contents();
    assert_lacks(&screen, "Nothing needs you");
    user.write("awake", "");
    top.until("Nothing needs you");
}

#[test]
fn what_was_last_heard_of_a_lost_machine_says_so() {
    let (far, _orca) = far_with_a_gate();
    let user = viewer(&far, "[ -e pid ] && exit 255; echo $$ > pid; exec FAR");
    let top = Top::start(&user, "top --remote vps");
    top.until("On a Friday?");
    signal_far_side(&user, "TERM");
    top.until("vps cannot be reached")
        .until("last heard: “Deploy”");

    let outcome = user.run("show vps:run_1 --remote vps");
    let error = outcome.stderr.lines().last().unwrap();
    assert!(
        outcome.code == 1 && error.contains("connection failed"),
        "{outcome}"
    );
}

#[test]
fn the_pages_of_a_lost_machine_say_that_it_is_lost_and_not_that_anything_was_deleted() {
    let (far, orca) = far_with_a_gate();
    let user = viewer(&far, "[ -e pid ] && exit 255; echo $$ > pid; exec FAR");
    let server = user.start("--port 0 --remote vps");
    let url = server.url();
    let page_with = |path: &str, words: &str| {
        eventually(|| Some(get(&format!("{url}{path}"), &[])).filter(|page| page.1.contains(words)))
    };
    assert_lacks(&page_with("now", "On a Friday?").1, "last heard");
    signal_far_side(&user, "TERM");

    let (_, now) = page_with("now", "last heard: ");
    assert!(now.contains("On a Friday?") && now.contains(">stale<"));
    let run = format!("runs/vps:{}", orca.run_id("On the server"));
    let (_, known) = page_with(&run, "vps can’t be reached; showing what it last sent");
    assert_has(&known, "last heard: ");
    for path in ["runs/vps:run_unseen", "sessions/vps:0123abcd"] {
        let (status, page) = page_with(path, "The page will fill in by itself");
        assert!(status == 503 && !page.contains("deleted"), "{path}");
    }
}

#[test]
fn the_snooze_of_an_outage_lasts_from_command_to_command_until_the_machine_answers() {
    let far = User::new();
    let user = viewer(&far, "[ -e awake ] || exit 255; exec FAR");
    user.configure("remote = 'vps'");
    let snoozed = || user.json("attention")["findings"][0]["snoozed"].clone();
    user.run("snooze vps:machine-unreachable").succeeded();
    assert_eq!([snoozed(), snoozed()], [true, true]);
    user.write("awake", "");
    assert!(snoozed().is_null());
    fs::remove_file(user.path("awake")).unwrap();
    assert_eq!(snoozed(), false);
}
