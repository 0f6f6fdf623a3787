//! Whole screens.

use insta::assert_snapshot;
use orca_fixtures::scenarios;
use orca_model::Source;

use super::session::{SMALL, Session, USUAL, WIDE, options};
use crate::config::Config;

fn at_three_sizes(session: &mut Session) -> String {
    let screens = [SMALL, USUAL, WIDE].map(|size| session.resize(size).screen());
    screens.join("\n")
}

/// Each of these tabs, with the detail pane open.
fn tabs(session: &mut Session, numbers: &str) -> String {
    let screens = numbers
        .chars()
        .map(|tab| session.keys(&format!("{tab}")).screen());
    screens.collect::<Vec<_>>().join("\n")
}

#[test]
fn the_first_screen() {
    assert_snapshot!(at_three_sizes(&mut Session::of(&scenarios::runs())));
}

#[test]
fn a_task_that_waits_for_an_answer() {
    let orca = scenarios::runs();
    assert_snapshot!(at_three_sizes(Session::of(&orca).select("Refunds")));
}

#[test]
fn a_conversation() {
    let orca = scenarios::runs();
    assert_snapshot!(at_three_sizes(
        Session::of(&orca).select("Refunds").keys("h2\n")
    ));
}

#[test]
fn a_neighbourhood() {
    let orca = scenarios::runs();
    assert_snapshot!(at_three_sizes(
        Session::of(&orca).select("Card adapter").keys("6\n")
    ));
}

#[test]
fn sub_workers_in_the_newest_orca() {
    let orca = scenarios::newest();
    assert_snapshot!(at_three_sizes(
        Session::of(&orca).select("Write the tokenizer")
    ));
}

#[test]
fn the_tabs_of_a_task() {
    let orca = scenarios::runs();
    let mut session = Session::of(&orca);
    let designed = tabs(session.select("Design the payment").keys("\n"), "234");
    let retried = tabs(session.keys("\x1b").select("Card adapter").keys("\n"), "5");
    assert_snapshot!([designed, retried].join("\n"));
}

#[test]
fn the_tabs_of_a_run() {
    let orca = scenarios::runs();
    assert_snapshot!(tabs(
        Session::of(&orca).select("Refunds").keys("h\n"),
        "134"
    ));
}

#[test]
fn many_projects() {
    let orca = scenarios::control_room();
    assert_snapshot!(Session::of(&orca).keys("\n").screen());
}

#[test]
fn the_table_and_a_search() {
    let orca = scenarios::runs();
    let mut session = Session::of(&orca);
    let table = session.keys("o\n").screen();
    assert_snapshot!([table, session.keys("sadapter\n").screen()].join("\n"));
}

#[test]
fn an_old_database_that_orca_has_left() {
    let orca = scenarios::old();
    let source = Source::open_with(orca.path(), options(&orca)).unwrap();
    assert_snapshot!(at_three_sizes(&mut Session::over(
        source,
        Config::default()
    )));
}

#[test]
fn a_database_without_runs() {
    assert_snapshot!(Session::of(&scenarios::empty()).resize(SMALL).screen());
}

#[test]
fn the_help() {
    assert_snapshot!(
        Session::of(&scenarios::empty())
            .resize((80, 44).into())
            .keys("?")
            .screen()
    );
}

#[test]
fn all_of_history_in_ascii() {
    let config = Config {
        all: true,
        ascii: true,
        ..Config::default()
    };
    let orca = scenarios::runs();
    assert_snapshot!(Session::configured(&orca, config).keys("G").screen());
}
