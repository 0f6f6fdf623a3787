//! What keys, clicks and commits do.

use crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers, MouseEventKind};
use orca_fixtures::{Era, Fixture, scenarios};
use orca_model::Source;
use orca_model::ledger::{Action, Ledger};
use orca_model::present::{Filter, RowId, TaskTable};
use ratatui_core::style::{Color, Modifier};

use super::viewer::{SMALL, Viewer, options};
use crate::config::Config;

#[test]
fn the_selection_follows_a_task_that_floats_and_then_folds_away() {
    let orca = Fixture::new(Era::Runs);
    let run = orca.run("Ship");
    let [first, second, third, _] =
        ["First", "Second", "Third", "Fourth"].map(|title| orca.start(orca.task(run, title)));
    let mut viewer = Viewer::of(&orca);
    assert_eq!(viewer.keys("jjj").selection(), "Second");

    orca.ask(third, "Which way?", &[]);
    assert_eq!(viewer.refresh().selection(), "Second");
    orca.succeed(first);
    orca.succeed(second);
    viewer
        .refresh()
        .shows("▶ done (2)")
        .shows("✓ Second")
        .lacks("✓ First");
    assert_eq!(viewer.selection(), "Second");
    viewer.keys("k").lacks("✓ Second");
}

#[test]
fn a_selection_that_is_deleted_moves_to_the_row_above() {
    let orca = Fixture::new(Era::Runs);
    let run = orca.run("Ship");
    let [_, doomed, _] = ["Above", "Doomed", "Below"].map(|title| orca.task(run, title));
    let mut viewer = Viewer::of(&orca);
    viewer.select("Doomed");
    orca.sql_with("DELETE FROM tasks WHERE id = ?", &[&doomed.id]);
    assert_eq!(viewer.refresh().selection(), "Above");
}

#[test]
fn the_filter_applies_as_it_is_typed_and_cancelling_undoes_it() {
    let orca = scenarios::runs();
    let mut viewer = Viewer::of(&orca);
    viewer.keys("j");
    let before = viewer.screen();
    viewer.keys("/refu").shows("1 task").lacks("Roll out");
    assert_eq!(viewer.selection(), "Refunds");
    viewer.keys("q").shows("Nothing matches the filter");
    assert_eq!(viewer.keys("\x1b").screen(), before);
    viewer
        .keys("/")
        .send(&Event::Paste("roll\x1b[2J\nout".into()));
    assert_eq!(viewer.selection(), "Roll out");
}

#[test]
fn a_filter_gives_the_tasks_of_the_table() {
    let orca = scenarios::newest();
    let runs = Source::open_with(orca.path(), options(&orca))
        .unwrap()
        .all_runs()
        .unwrap();
    let any = Filter::default;
    for (keys, filter) in [
        ("+", any()),
        ("/*audit*/*on*\n", any().pattern("*audit*/*on*")),
        ("fffff", any().status("failed")),
        ("!", any().needs_me()),
        ("/ship\nf", any().pattern("ship").status("dispatched")),
    ] {
        let mut viewer = Viewer::of(&orca);
        let tree_state = &viewer.keys(keys).app.tree_state;
        let rows = tree_state
            .visible()
            .iter()
            .map(|&at| &tree_state.tree().rows()[at]);
        let mut shown: Vec<_> = rows.filter_map(|row| Some(&row.task()?.id)).collect();
        let table = TaskTable::new(&runs, &filter, orca.now());
        let mut listed: Vec<_> = table.rows.iter().map(|row| row.id).collect();
        shown.sort();
        listed.sort();
        assert!(!listed.is_empty(), "{keys}");
        assert_eq!(shown, listed, "{keys}");
    }
}

#[test]
fn picking_an_agent_narrows_the_tree_and_the_conversation() {
    let orca = scenarios::runs();
    let mut viewer = Viewer::of(&orca);
    viewer.select("Refunds").keys("a");
    assert_eq!(viewer.selection(), "Ship the payments service");
    viewer
        .shows("1 task")
        .shows("May support refund")
        .lacks("Webhooks");
    viewer.keys("\x1b").shows("Try AVIF");
}

#[test]
fn y_copies_the_first_command_or_the_chosen_one() {
    let orca = scenarios::runs();
    let mut viewer = Viewer::of(&orca);
    viewer.select("Refunds").keys("y").shows("Copied orca");
    let run = viewer.app.selection().run().unwrap().clone();
    let id = orca.task_id("Refunds").as_str().into();
    let commands = &run.findings_of(&id).next().unwrap().commands;
    assert_eq!(viewer.copied.as_ref(), Some(&commands[0].line));
    // An answer is a choice, which has to be confirmed.
    viewer.keys("\njjjy").shows("Enter copies");
    assert_eq!(viewer.copied.as_ref(), Some(&commands[0].line));
    assert_eq!(viewer.keys("\n").copied.as_ref(), Some(&commands[1].line));
    // No command is in view in the spec.
    assert_eq!(viewer.keys("3y").copied.as_ref(), Some(&commands[0].line));
    viewer
        .keys("\x1b")
        .select("Design the")
        .keys("y")
        .shows("no command here");
}

#[test]
fn a_placeholder_is_asked_for_and_a_danger_confirmed_before_anything_is_copied() {
    let orca = Fixture::new(Era::Runs);
    let run = orca.run("Ship");
    orca.task(run, "Build");
    orca.unbind(run);
    let mut viewer = Viewer::of(&orca);
    viewer
        .resize(super::viewer::WIDE)
        .keys("j")
        .shows("⚠ A terminal that coordinates");
    viewer
        .click("orca-ide orchestration run-use")
        .shows("new-terminal: ");
    viewer
        .keys("\n \n")
        .shows("new-terminal: ")
        .keys("it's\n")
        .shows("Enter copies");
    viewer
        .resize(SMALL)
        .shows(r#""it's""#)
        .shows("use a new terminal.");
    assert_eq!(viewer.copied, None);
    assert!(
        viewer
            .keys("\n")
            .copied
            .as_ref()
            .unwrap()
            .ends_with(r#"--from "it's""#)
    );
}

#[test]
fn y_on_a_folded_question_copies_no_answer() {
    let orca = Fixture::new(Era::Runs);
    let run = orca.run("Ship");
    for title in ["One", "Two"] {
        orca.ask(
            orca.start(orca.task(run, title)),
            "Drop it?",
            &["yes", "no"],
        );
    }
    let mut viewer = Viewer::of(&orca);
    assert!(
        viewer
            .keys("y")
            .copied
            .as_ref()
            .unwrap()
            .contains("worker-read")
    );
}

#[test]
fn the_conversation_follows_new_turns_only_from_its_end() {
    let orca = Fixture::new(Era::Runs);
    let worker = orca.start(orca.task(orca.run("Ship"), "Build"));
    let say = |text: &str| {
        orca.pass_seconds(1);
        orca.status(worker, "Progress", text)
    };
    for number in 0..20 {
        say(&format!("note {number}."));
    }
    let mut viewer = Viewer::of(&orca);
    viewer.select("Build").keys("2\n").shows("note 19.");
    say("first news");
    viewer.refresh().shows("first news").keys("KK");
    say("second news");
    viewer.refresh().lacks("second news").shows("note 17.");
    viewer.keys("G").shows("second news");
}

#[test]
fn source_columns_are_behind_a_switch_but_notes_are_not() {
    let orca = Fixture::new(Era::Runs);
    let task = orca.task(orca.run("Ship"), "Build");
    orca.crash(orca.start(task));
    orca.start(task);
    let mut viewer = Viewer::of(&orca);
    viewer
        .select("Build")
        .keys("2\n")
        .shows("attempt 2 of 2")
        .lacks("tasks.spec");
    viewer.keys("c").shows("attempt 2 of 2").shows("tasks.spec");
    viewer.keys("c").lacks("tasks.spec");
}

#[test]
fn a_long_turn_unfolds() {
    let orca = Fixture::new(Era::Runs);
    let worker = orca.start(orca.task(orca.run("Ship"), "Build"));
    let body: String = (1..=14)
        .map(|number| format!("- step {number}\n"))
        .collect();
    orca.pass_seconds(1);
    orca.status(worker, "Plan", &body);
    let mut viewer = Viewer::of(&orca);
    viewer
        .select("Build")
        .keys("2\n")
        .shows("step 8")
        .lacks("step 9");
    viewer
        .keys("k\n")
        .shows("step 9")
        .keys("G")
        .shows("step 14");
}

#[test]
fn a_search_hit_leads_into_a_dormant_run_and_back() {
    let orca = scenarios::runs();
    let mut viewer = Viewer::of(&orca);
    viewer.keys("sglibc or\n").shows("1 match").keys("j\n");
    assert_eq!(viewer.selection(), "Audit the dependencies");
    viewer.shows("glibc or musl?").keys("\x08").shows("1 match");
}

#[test]
fn a_search_hit_lands_on_its_phrase_and_marks_it() {
    let orca = Fixture::new(Era::Runs);
    let worker = orca.start(orca.task(orca.run("Ship"), "Build"));
    let filler = "Nothing to see.\n\n".repeat(200);
    orca.status(
        worker,
        "Log",
        &format!("{filler}鍵 `API KEY` isn’t set\n\n{filler}"),
    );
    let mut viewer = Viewer::of(&orca);
    let cells = viewer.keys("skey isn't\nj\n").shows("isn’t set").cells();
    let marked = cells
        .content
        .iter()
        .filter(|cell| cell.modifier.contains(Modifier::UNDERLINED));
    assert_eq!(
        String::from_iter(marked.map(|cell| cell.symbol())),
        "KEY isn’t"
    );
}

#[test]
fn searching_again_finds_what_was_written_since() {
    let orca = scenarios::empty();
    let mut viewer = Viewer::of(&orca);
    viewer.keys("szeppelin\n").shows("0 matches");
    orca.run("Launch the zeppelin");
    viewer.refresh().keys("szeppelin\n").shows("1 match");
}

#[test]
fn saved_output_opens_without_its_escapes() {
    let orca = scenarios::runs();
    let mut viewer = Viewer::of(&orca);
    viewer
        .select("Audit on Windows")
        .keys("5\n")
        .lacks("vulnerabilities");
    viewer
        .click("saved output")
        .shows("│ found 0 vulnerabilities");
}

#[test]
fn the_mouse_selects_folds_scrolls_and_changes_tab() {
    let orca = scenarios::runs();
    let mut viewer = Viewer::of(&orca);
    assert_eq!(viewer.click("Try AVIF").selection(), "Try AVIF");
    viewer.click("attempts").shows("Attempt 1 of 1");
    viewer.click("▼ Replace").shows("▶ Replace").lacks("◐ Try");
    viewer.keys("g").mouse(MouseEventKind::ScrollDown, 10, 5);
    assert_ne!(viewer.selection(), "Now");
    let before = viewer.keys("g").screen();
    assert_ne!(
        viewer.mouse(MouseEventKind::ScrollDown, 10, 28).screen(),
        before
    );
    assert_eq!(viewer.selection(), "Now");
}

#[test]
fn esc_is_not_lost_when_the_next_key_arrives_with_it() {
    let orca = scenarios::runs();
    let mut viewer = Viewer::of(&orca);
    let together = KeyEvent::new(KeyCode::Char('j'), KeyModifiers::ALT);
    viewer.keys("/zz").send(&Event::Key(together));
    assert_eq!(viewer.selection(), "Replace the image resizer");
}

#[test]
fn on_now_a_finding_unfolds_to_its_commands_and_leads_to_its_task() {
    let orca = scenarios::runs();
    let mut viewer = Viewer::of(&orca);
    viewer.lacks("$ orca").keys("\nj\n").shows("$ orca");
    assert_ne!(viewer.keys("j\n").selection(), "Now");
    viewer.keys("\x08").shows("$ orca");
}

#[test]
fn the_graph_can_be_walked() {
    let orca = scenarios::runs();
    let mut viewer = Viewer::of(&orca);
    viewer.select("Refunds").keys("6\nj\n");
    assert_eq!(viewer.shows("┃ ✓ Card adapter").selection(), "Card adapter");
}

#[test]
fn ages_of_many_days_keep_the_columns_in_line() {
    let orca = Fixture::new(Era::Runs);
    orca.start(orca.task(orca.run("Ship"), &*"Long title ".repeat(9)));
    orca.pass_hours(24 * 125);
    Viewer::of(&orca).resize(SMALL).shows("claude   125d");
}

#[test]
fn history_is_read_only_once_it_is_opened() {
    let orca = scenarios::runs();
    let mut viewer = Viewer::of(&orca);
    viewer.keys("G");
    assert_eq!(viewer.app.tree_state.selected().id, RowId::History);
    assert!(!viewer.app.request().all_runs);
    viewer.keys("\n").shows("Audit the dependencies");
}

#[test]
fn a_file_that_goes_missing_leaves_the_data_and_a_notice() {
    let orca = scenarios::runs();
    let mut viewer = Viewer::of(&orca);
    std::fs::remove_file(orca.path()).unwrap();
    viewer.refresh().shows("x dismiss").shows("Refunds");
    viewer
        .keys("x")
        .lacks("x dismiss")
        .keys("4")
        .shows("Notices");
}

#[test]
fn a_replay_says_so_and_shows_its_file() {
    let orca = scenarios::runs();
    let live = Source::open_with(orca.path(), options(&orca)).unwrap();
    let id = orca.run_id("Ship the payments service").as_str().into();
    let replay = live.export(&id).unwrap().replay(options(&orca));
    let mut viewer = Viewer::over(replay, Config::default());
    viewer
        .shows("◇ Archived")
        .shows("This is archived")
        .shows("Refunds");
    viewer.keys("j5").shows("orca-viz.run-archive");
    viewer.resize(SMALL).shows("Archived");
}

#[test]
fn the_review_shows_what_is_missing_and_follows_the_ledger() {
    let (orca, home) = (scenarios::runs(), tempfile::tempdir().unwrap());
    let ledger = Ledger::in_directory(home.path());
    let config = Config {
        ledger: Some(ledger.clone()),
        ..Config::default()
    };
    let mut viewer = Viewer::configured(&orca, config);
    viewer
        .select("Audit on Linux")
        .keys("8\n")
        .until("awaiting review");
    viewer.shows("ssh:gpu-box").shows("missing");

    let source = Source::open(orca.path()).unwrap();
    let task = ledger
        .task(Some(&source), &orca.task_id("Audit on Linux"))
        .unwrap();
    task.record("kim", Action::Hold { reason: None }).unwrap();
    viewer.until("kim put it on hold");
    assert!(!viewer.keys("1").app.request().review);
}

#[test]
fn without_colour_no_cell_has_any_and_the_selection_still_shows() {
    let config = Config {
        colour: false,
        ..Config::default()
    };
    let cells = Viewer::configured(&scenarios::runs(), config).cells();
    assert!(
        cells
            .content
            .iter()
            .all(|cell| (cell.fg, cell.bg) == (Color::Reset, Color::Reset))
    );
    assert!(
        cells
            .content
            .iter()
            .any(|cell| cell.modifier.contains(Modifier::REVERSED))
    );
}
