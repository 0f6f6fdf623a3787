//! `orca-viz snooze`.

use orca_fixtures::{Era, Fixture};

use crate::support::{User, each};

fn gated() -> (Fixture, User, String) {
    let orca = Fixture::new(Era::Runs);
    orca.gate(
        orca.task(orca.run("Release"), "Deploy"),
        "On a Friday?",
        &[],
    );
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
    insta::assert_snapshot!(user.transcript(&lines.each_ref().map(String::as_str)));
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
