//! Hostile text, huge text, odd shapes and any size of window.

use crossterm::event::{MouseButton, MouseEventKind};
use orca_fixtures::{CAPABILITY_TOKEN, Era, Fixture, NewTask, Report, scenarios};
use ratatui_core::layout::Size;

use super::viewer::{SMALL, Viewer, WIDE};
use crate::config::Config;
use crate::document::{Target, Viewport};
use crate::{text, theme};

/// Calls `check` on the whole text of every tab of every row, and on the screen that shows it.
fn everywhere(orca: &Fixture, check: impl Fn(&str)) {
    const WIDTH: usize = 56;
    let mut viewer = Viewer::configured(
        orca,
        Config {
            all: true,
            ..Config::default()
        },
    );
    viewer.resize(SMALL).keys("spwned\n\x1b");
    for _ in 0..viewer.app.tree_state.visible().len() {
        for _ in viewer.app.tabs() {
            check(&viewer.keys("\t").screen());
            let document = viewer.app.document(WIDTH);
            let view = Viewport::default().view(&document, usize::MAX);
            for (_, line) in view.lines {
                assert!(text::width(&line.spans) <= WIDTH, "{:?}", line.spans);
                let mut text: String = line
                    .spans
                    .iter()
                    .map(|span| span.content.as_ref())
                    .collect();
                for (_, target) in &line.links {
                    let command = match target {
                        Target::Copy(line) => line,
                        Target::Command(command) => &command.line,
                        _ => continue,
                    };
                    assert!(!command.contains('\n'), "{command:?}");
                    text.push_str(command);
                }
                check(&text);
            }
        }
        viewer.keys("j");
    }
}

#[test]
fn hostile_text_stays_text() {
    for era in [Era::OldWithPanes, Era::Newest] {
        everywhere(&scenarios::hostile_in(era), |text| {
            let obeyed =
                |letter: char| (letter.is_control() && letter != '\n') || letter == '\u{202e}';
            assert!(!text.contains(obeyed), "{text:?}");
            assert!(!text.contains(&CAPABILITY_TOKEN[..12]), "{text}");
        });
    }
}

#[test]
fn every_symbol_that_is_drawn_has_an_ascii_stand_in() {
    let check = |text: &str| {
        let of_data = |letter: char| letter.is_alphabetic() || "€🏪\u{a0}".contains(letter);
        for symbol in text.matches(|letter: char| !letter.is_ascii() && !of_data(letter)) {
            assert!(theme::in_ascii(symbol).is_some(), "{symbol} in {text}");
        }
    };
    everywhere(&scenarios::newest(), check);
    check(
        &Viewer::of(&scenarios::empty())
            .resize(WIDE)
            .keys("?")
            .screen(),
    );
}

#[test]
fn ten_megabytes_are_cut_and_say_so() {
    let orca = Fixture::new(Era::Runs);
    let huge = "word ".repeat(2_000_000);
    let task = orca.task(orca.run("Ship"), NewTask::titled("Huge").spec(&huge));
    let worker = orca.start(task);
    orca.report(worker, Report::succeeded(&"x".repeat(10_000_000)));
    let mut viewer = Viewer::of(&orca);
    viewer.select("Huge").keys("3\nG").shows("cut after 128 of");
    viewer.keys("4G").shows("cut after 128 of");
    viewer
        .keys("2")
        .shows("show all")
        .keys("k\nG")
        .shows("cut after 128 of");
}

#[test]
fn a_wide_fan_and_a_long_chain_can_be_read_to_their_ends() {
    for orca in [scenarios::fan(200), scenarios::chain(1000)] {
        let mut viewer = Viewer::of(&orca);
        let first = viewer.keys("jj6\n").screen();
        assert_ne!(viewer.keys("G").screen(), first);
    }
}

#[test]
fn any_keys_clicks_and_sizes_keep_the_frame_whole() {
    let orca = scenarios::newest();
    let keys: Vec<_> = "jjjjkkhllgG \n\n\x1b\x1b\t\t\x08123456789aafoO!yxs/?JK+-決"
        .chars()
        .collect();
    let mut random = fastrand::Rng::with_seed(4);
    let mut viewer = Viewer::of(&orca);
    let mut size = SMALL;
    for _ in 0..600 {
        match random.u8(..12) {
            0 => size = Size::new(random.u16(..200), random.u16(..50)),
            1 | 2 => {
                let click = MouseEventKind::Down(MouseButton::Left);
                let kinds = [
                    click,
                    click,
                    MouseEventKind::ScrollUp,
                    MouseEventKind::ScrollDown,
                ];
                let (column, row) = (random.u16(..=size.width), random.u16(..=size.height));
                viewer.mouse(random.choice(kinds).unwrap(), column, row);
            }
            _ => drop(viewer.keys(&random.choice(&keys).unwrap().to_string())),
        }
        let screen = viewer.resize(size).screen();
        if size.width >= SMALL.width && size.height >= SMALL.height {
            let ends_in_border = |line: &str| line.ends_with(['┐', '│', '┃', '┤', '┘']);
            assert!(screen.lines().all(ends_in_border), "{screen}");
        }
    }
}
