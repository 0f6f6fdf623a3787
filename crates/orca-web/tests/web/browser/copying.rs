//! What reaches the clipboard.

use orca_fixtures::{Era, Fixture};

use super::{Browser, ENTER};
use crate::support::Viewer;

fn open_now(viewer: &Viewer) -> Browser {
    let browser = Browser::open(&viewer.url("/now"));
    browser.check(
        "window.copied = [], navigator.clipboard.writeText = async (text) => copied.push(text), true",
    );
    browser
}

#[cfg(unix)]
#[test]
#[ignore = "needs Chromium"]
fn a_placeholder_is_asked_for_and_its_value_stays_one_argument() {
    use std::process::Command;
    let orca = Fixture::new(Era::Runs);
    orca.ask(orca.worker(orca.run("Ship"), "Build"), "Which?", &["this"]);
    let viewer = Viewer::of(&orca);
    let browser = open_now(&viewer);
    browser.click(".finding > button");
    browser.wait_for("copied.length === 1 && copied.pop().includes('worker-read')");

    browser.click(".finding summary");
    browser.click("[data-action=copy-filled]");
    browser.check("copied.length === 0 && document.activeElement.dataset.flag === '--body'");
    let answer = r#"-it's "$(id)" \ ; done"#;
    browser.press(&format!("{answer}{ENTER}"));
    browser.wait_for("copied.length === 1");
    let line = browser.value("copied[0]");
    let line = line.as_str().unwrap();
    let script = line.replacen("orca-ide", r"printf '%s\n'", 1);
    let output = Command::new("sh").args(["-c", &script]).output().unwrap();
    let arguments = String::from_utf8(output.stdout).unwrap();
    assert_eq!(arguments.lines().nth(4), Some(&*format!("--body={answer}")));
}

#[test]
#[ignore = "needs Chromium"]
fn a_destructive_command_shows_its_warning_and_waits_for_it_to_be_confirmed() {
    let orca = Fixture::new(Era::Runs);
    let worker = orca.dispatch(orca.task(orca.run("Ship"), "Build"));
    orca.rejected_report(worker, "dispatch_capability_invalid");
    let viewer = Viewer::of(&orca);
    let browser = open_now(&viewer);
    browser.click(".finding summary");
    browser.check("$('.warning.bad').checkVisibility() && $('.warning.bad').innerText.includes('Check the work')");
    browser.click("[data-action=copy-filled]");
    browser.check("copied.length === 0");
    browser.click(".advice [type=checkbox]");
    browser.click("[data-action=copy-filled]");
    browser.wait_for("copied.length === 1 && copied[0].includes('--status completed')");
}

#[test]
#[ignore = "needs Chromium"]
fn a_typed_answer_shows_in_its_line_and_stays_there_as_commands_are_added() {
    let orca = Fixture::new(Era::Runs);
    let question = orca.ask(orca.worker(orca.run("Ship"), "Build"), "Which?", &["this"]);
    let viewer = Viewer::of(&orca);
    let browser = open_now(&viewer);
    browser.click(".finding summary");
    browser.click("[data-flag='--body']");
    browser.press("the other");
    let is_filled =
        "$$('.advice').filter((advice) => advice.innerText.includes('the other')).length === 1
        && shows('.advice:focus-within code', `--body 'the other'`)";
    browser.check(is_filled);

    let commands = browser.value("$$('.advice').length");
    let change = r#"UPDATE messages SET payload = json_set(payload, '$.options', json('["a", "b", "this"]')) WHERE id = ?1"#;
    orca.sql_with(change, &[&question.id]);
    browser.wait_for(&format!("$$('.advice').length > {commands}"));
    browser.check(is_filled);
}
