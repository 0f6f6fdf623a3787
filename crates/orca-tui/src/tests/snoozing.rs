//! Setting findings aside.

use orca_fixtures::scenarios;
use orca_model::Source;
use orca_model::snooze::Snoozes;

use super::session::{Session, options};
use crate::config::Config;

#[test]
fn a_snoozed_finding_is_folded_and_uncounted_until_it_is_woken() {
    let (orca, home) = (scenarios::runs(), tempfile::tempdir().unwrap());
    orca.mark_running();
    let open = || {
        let options = options(&orca).snoozes(Snoozes::in_directory(home.path()));
        Session::over(
            Source::open_with(orca.path(), options).unwrap(),
            Config::default(),
        )
    };
    let mut session = open();
    session
        .shows("4 need you")
        .select("Refunds")
        .keys("z")
        .shows("snooze “A5 asks");
    session
        .keys("2\n")
        .shows("Type a duration")
        .keys("h\n")
        .shows("Snoozed for 2h");
    session
        .shows("3 need you")
        .shows("▶ 1 snoozed")
        .lacks("May support refund");

    // Another screen, opened later, has it too.
    let mut other = open();
    other
        .shows("3 need you")
        .keys("\n")
        .click("▶ 1 snoozed")
        .shows("May support refund");
    other
        .shows("Snoozed until 04:30:00")
        .click("wake it")
        .shows("4 need you");
    session.refresh().shows("4 need you").lacks("snoozed");
}

#[test]
fn z_takes_the_chosen_finding_and_says_when_there_is_nothing_to_take() {
    let orca = scenarios::runs();
    Session::of(&orca).keys("z").shows("Nothing can be snoozed");
    let options = options(&orca).snoozes(Snoozes::in_memory());
    let mut session = Session::over(
        Source::open_with(orca.path(), options).unwrap(),
        Config::default(),
    );
    session.keys("\njjz\n").shows("Snoozed until it changes");
    session
        .shows("Nobody coordinates")
        .lacks("Orca rejected the report");
    session
        .keys("\x1b")
        .select("Design the")
        .keys("z")
        .shows("no finding here");
}

#[test]
fn a_warning_of_the_callers_is_a_notice_each_time_it_comes() {
    let mut session = Session::of(&scenarios::empty());
    for _ in 0..2 {
        session.app.warn("An alert was not delivered".to_owned());
        session
            .shows("⚠ An alert was not")
            .keys("x")
            .lacks("An alert");
    }
}
