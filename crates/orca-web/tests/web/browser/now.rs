//! Now and the wall display.

use std::collections::BTreeSet;

use orca_fixtures::scenarios;
use orca_fixtures::testing::wait_until;
use orca_web::Config;

use super::{Browser, ENTER, visit};
use crate::snoozing::with_a_gate;
use crate::support::Viewer;

#[test]
#[ignore = "needs Chromium"]
fn rows_fill_the_width_in_columns_and_a_chosen_project_stays_chosen() {
    let orca = scenarios::control_room();
    let (_viewer, browser) = visit(&orca, "/now");
    let fills =
        "$$('.project').every((project) => project.offsetWidth > 0.9 * $('#main').offsetWidth)";
    browser.check(fills);
    browser.check(
        "new Set($$('.row .doing').map((cell) => cell.getBoundingClientRect().x)).size === 1",
    );

    browser.click(".scope option[value=atlas]");
    browser.wait_for(&format!("$$('.project').length === 1 && {fills}"));
    browser.click(".entry[href='/tasks']");
    browser.wait_for("$('tbody') && $$('.rail a.run').length === 1 && painted($('.top .badge'))");
    browser.click(".top .badge");
    browser.wait_for("$$('.rail a.run').length > 10 && $('.scope select').value === ''");
}

/// A large screen whose clock goes thirty times as fast.
fn wall() -> Browser {
    let browser = Browser::sized(1920, 1080);
    browser.prepare(
        "setInterval = ((real) => (call, ms) => real(call, ms / 30))(setInterval);
        Date.now = ((start) => () => start + performance.now() * 30)(Date.now());",
    );
    browser
}

#[test]
#[ignore = "needs Chromium"]
fn the_wall_returns_to_its_findings_while_rows_come_and_go_and_one_is_left_open() {
    let orca = scenarios::stuck();
    let task = orca.task(orca.run("Comes and goes"), "Decide");
    let (viewer, browser) = (Viewer::of(&orca), wall());
    browser.go(&viewer.url("/now?wall=true"));
    browser.value("$('.finding summary').click()");

    let on_last_page = r"/Page (\d+) of \1$/.test($('.turning').dataset.uiPage)";
    let on_first_page = "painted($('.finding .what'))";
    for wanted in [on_last_page, on_first_page, on_last_page, on_first_page] {
        wait_until(wanted, || {
            let gate = orca.gate(task, "For a moment?", &[]);
            browser.wait_for_text("#needs", "For a moment?");
            let was_shown = browser.value(wanted) == true;
            orca.resolve(gate, "yes");
            browser.wait_for("!$('#needs').textContent.includes('For a moment?')");
            was_shown || browser.value(wanted) == true
        });
    }
}

#[test]
#[ignore = "needs Chromium"]
fn the_wall_fits_or_turns_its_own_pages() {
    let orca = scenarios::control_room();
    let (viewer, browser) = (Viewer::of(&orca), wall());
    browser.go(&viewer.url("/now?wall=true&project=atlas"));
    browser.check("$$('.row').every(painted) && $('.turning').offsetWidth === 0");

    browser.go(&viewer.url("/now?wall=true"));
    browser.check("painted($('.turning')) && $('.turning').dataset.uiPage.startsWith('Page')");
    let (lines, mut seen) = ("$$('.row, .finding')", BTreeSet::new());
    let total = browser.value(&format!("{lines}.length"));
    wait_until("every line to have been shown", || {
        let shown = browser.value(&format!(
            "{lines}.flatMap((line, at) => painted(line) ? [at] : [])"
        ));
        seen.extend(shown.as_array().unwrap().iter().map(ToString::to_string));
        total == seen.len()
    });
}

#[test]
#[ignore = "needs Chromium"]
fn a_snoozed_finding_folds_and_can_be_brought_back() {
    let (_orca, _source, viewer) = with_a_gate(Config::default().token("secret"));
    let browser = Browser::open(&viewer.printed.replace("/?", "/now?"));
    browser.click(".finding summary");
    browser.click("[data-action=snooze]");
    browser.wait_for(
        "painted($('.calm')) && !painted($('.finding')) && document.title.startsWith('Now')",
    );
    browser.value("$('.snoozed > button').focus()");
    browser.press(ENTER);
    browser.value("$('.finding summary').focus()");
    browser.press(ENTER);
    browser.value("$('[value=undo]').focus()");
    browser.press(ENTER);

    browser.wait_for("painted($('#needs .finding')) && document.title.startsWith('(1)')");
}

#[test]
#[ignore = "needs Chromium"]
fn an_opened_question_is_shown_whole() {
    let orca = scenarios::empty();
    let question = format!(
        "{}\n\nSo: **left** or right?",
        "There is much to weigh here. ".repeat(30)
    );
    orca.ask(orca.worker(orca.run("Ship"), "Build"), &question, &[]);
    let (_viewer, browser) = visit(&orca, "/now");
    browser.click(".finding summary");
    browser.check(
        "$$('.finding p').some((line) => line.innerText === 'So: left or right?' && painted(line))",
    );
}
