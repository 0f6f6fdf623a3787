//! `orca-viz snooze`.

use chrono::TimeDelta;
use orca_fixtures::Fixture;
use orca_fixtures::agents::{Process, Program, Status, Transcript};
use serde_json::Value;

use crate::support::{User, each};

fn gated() -> (Fixture, User, String) {
    let (orca, _) = crate::support::gated("Release");
    let user = User::of(&orca);
    let id = each(&user.json("attention")["findings"], "id")[0].to_owned();
    (orca, user, id)
}

#[test]
fn a_snoozed_finding_is_folded_and_uncounted_until_its_time_is_up() {
    let (_orca, user, _) = gated();
    let at = |time: &str, line: &str| format!("{line} --now 2026-08-22T{time}:00Z");
    let lines = [
        at("02:00", "snooze"),
        at("02:00", "snooze gate --for 2h"),
        at("03:59", "attention --check"),
        at("03:59", "attention --brief"),
        at("03:59", "status"),
        at("04:00", "attention --check --brief"),
        at("04:00", "snooze gate"),
        at("04:00", "snooze"),
        at("04:00", "snooze --undo gate"),
        at("04:00", "snooze --undo gate"),
        at("04:00", "snooze worker"),
        at("04:00", "snooze gate --for 0"),
    ];
    insta::assert_snapshot!(user.transcript(&lines));
}

#[test]
fn a_command_that_is_already_running_sees_the_snooze_end() {
    let (_orca, user, id) = gated();
    let snoozed = user.json(&format!("snooze {id} --for 1h"));
    assert_eq!(snoozed["findings"][0]["needs_person"], false);
    assert!(snoozed["findings"][0]["snoozed_until"].is_string());
    let mut wait = user.start("wait --verbose");
    wait.stderr.until("Reading");
    user.run(&format!("snooze --undo {id}")).succeeded();
    wait.stdout.until(&id);
    assert_eq!(wait.exit_code(), Some(0));
}

#[test]
fn the_demo_stores_nothing() {
    let user = User::new();
    let id = each(&user.json("--demo attention")["findings"], "id")[0].to_owned();
    assert_eq!(
        user.json(&format!("--demo snooze {id}"))["findings"][0]["snoozed"],
        true
    );
    assert!(!user.path("viz").exists());
}

/// An agent in no run, with a clock that the commands follow.
struct Solo {
    user: User,
    agent: Transcript,
    process: Process,
}

impl Solo {
    fn new() -> Self {
        let user = User::new();
        let (agent, process) = user.agent(Program::Claude, "shop", "Add the cart");
        Self {
            user,
            agent,
            process,
        }
    }

    /// Lets ten seconds pass, and runs a command.
    fn json(&mut self, line: &str) -> Value {
        self.agent
            .set_now(self.agent.now() + TimeDelta::seconds(10));
        self.user
            .json(&format!("{line} --now {}", self.agent.now().to_rfc3339()))
    }

    /// Whether the only finding is snoozed.
    fn is_snoozed(&mut self) -> bool {
        let findings = self.json("attention")["findings"].take();
        assert_eq!(findings.as_array().unwrap().len(), 1, "{findings:#}");
        findings[0]["snoozed"] == true
    }

    fn snooze_for_hours(&mut self) {
        let id = self.json("attention")["findings"][0]["id"].take();
        self.json(&format!("snooze {} --for 8h", id.as_str().unwrap()));
        assert!(self.is_snoozed());
    }

    fn ask_permission(&mut self) {
        self.agent.call("rm -r build");
        self.process.set_status(Status::Waiting, self.agent.now());
    }
}

#[test]
fn a_timed_snooze_does_not_hide_a_second_api_error() {
    let mut solo = Solo::new();
    solo.agent.fail();
    solo.process.set_status(Status::Idle, solo.agent.now());
    solo.snooze_for_hours();
    solo.agent.prompt("Try again");
    solo.agent.fail();
    assert!(!solo.is_snoozed());
}

#[test]
fn a_timed_snooze_does_not_hide_a_new_prompt_for_the_same_command() {
    let mut solo = Solo::new();
    solo.ask_permission();
    solo.snooze_for_hours();
    solo.process.set_status(Status::Busy, solo.agent.now());
    solo.agent.output("", 0);
    solo.ask_permission();
    assert!(!solo.is_snoozed());
}

#[test]
fn a_timed_snooze_does_not_hide_a_second_agent_at_the_limit() {
    let mut solo = Solo::new();
    let reset = solo.agent.now() + TimeDelta::hours(3);
    solo.agent.hit_limit(reset);
    solo.process.set_status(Status::Idle, solo.agent.now());
    solo.snooze_for_hours();
    let (mut other, mut process) = solo.user.agent(Program::Claude, "blog", "Fix the feed");
    other.set_now(solo.agent.now());
    other.hit_limit(reset);
    process.set_status(Status::Idle, other.now());
    assert!(!solo.is_snoozed());
}

#[test]
fn a_stored_snooze_that_names_a_prompt_by_its_place_and_time_still_holds() {
    let (user, start) = (User::new(), "2026-08-20T09:00:00Z".parse().unwrap());
    let mut agent = Transcript::start(Program::Claude, &user.path(""), "/src/shop", "cart", start);
    agent.prompt("Add the cart");
    let sample = include_str!("../samples/snoozes-v1-no-run.json");
    user.write("viz/snoozes.json", sample);
    let process = Process::start(&agent);
    let mut solo = Solo {
        user,
        agent,
        process,
    };
    solo.ask_permission();
    assert!(solo.is_snoozed());
    solo.json("snooze --undo permission-prompt");
    assert!(!solo.is_snoozed());
}
