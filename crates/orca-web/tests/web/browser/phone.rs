//! A screen that is 390 px wide.

use orca_fixtures::scenarios;
use orca_model::snooze::Snoozes;
use orca_model::{Source, Sources};

use super::{Browser, ENTER, TAB};
use crate::support::{Viewer, options};

fn phone() -> Browser {
    Browser::sized(390, 844)
}

fn wait_for_pane(browser: &Browser, pane: &str) {
    let shown = "['.rail', '#main', '#dock'].filter((pane) => painted($(pane))).join()";
    browser.wait_for(&format!("{shown} === '{pane}' && !$('[data-loading]')"));
}

#[test]
#[ignore = "needs Chromium"]
fn back_reload_and_links_restore_the_pane() {
    let orca = scenarios::runs();
    let (viewer, browser) = (Viewer::of(&orca), phone());
    browser.go(&viewer.url("/"));
    browser.click(".node.busy");
    wait_for_pane(&browser, "#dock");
    browser.back();
    wait_for_pane(&browser, "#main");

    browser.click(".panes [value=rail]");
    browser.reload();
    wait_for_pane(&browser, ".rail");
    browser.click(".member[href^='?agent']");
    wait_for_pane(&browser, "#dock");
    browser.reload();
    wait_for_pane(&browser, "#dock");
    browser.back();
    wait_for_pane(&browser, ".rail");
}

#[test]
#[ignore = "needs Chromium"]
fn every_page_fits_and_the_graph_keeps_most_of_the_screen() {
    let orca = scenarios::newest();
    let run = orca.run(&"A long objective that takes several lines on a phone. ".repeat(3));
    for _ in 0..5 {
        orca.ask(orca.worker(run, "Decide"), "Which way?", &[]);
    }
    let (viewer, browser) = (Viewer::of(&orca), phone());
    for page in ["/now", "/tasks", "/?view=timeline", "/"] {
        browser.go(&viewer.url(page));
        browser.check(
            "$$('.top, .top > :last-child, #main > *, .now > *')
            .every((part) => part.getBoundingClientRect().right <= 390)",
        );
    }
    browser.check("$('.viewport').offsetHeight > innerHeight / 2");
    browser.check("painted($('.finding > button')) && $('.finding > button').offsetHeight >= 44");
}

#[test]
#[ignore = "needs Chromium"]
fn choosing_an_agent_by_keyboard_takes_the_focus_along() {
    let orca = scenarios::runs();
    let (viewer, browser) = (Viewer::of(&orca), phone());
    browser.go(&viewer.url("/?view=graph&pane=rail"));
    browser.value("$('.member[href^=\"?agent\"]').focus()");
    browser.press(ENTER);
    wait_for_pane(&browser, "#dock");
    browser.check("$('#dock').contains(document.activeElement)");
    browser.press(TAB);
    browser.check("$('#dock').contains(document.activeElement) && painted(document.activeElement)");
}

#[test]
#[ignore = "needs Chromium"]
fn a_double_tap_on_snooze_leaves_the_next_finding_alone() {
    let orca = scenarios::empty();
    let run = orca.run("Decisions");
    for number in 0..12 {
        orca.gate(orca.task(run, format!("Task {number}")), "Which way?", &[]);
    }
    let source = Source::open_with(orca.path(), options(&orca).snoozes(Snoozes::in_memory()));
    let (viewer, browser) = (Viewer::over(source.unwrap()), phone());
    // However slow this machine is, the second tap is soon enough.
    browser.prepare("AbortSignal.timeout = () => new AbortController().signal");
    browser.go(&viewer.url("/now"));
    browser.click(".finding summary");
    browser.value("$('[data-action=snooze]').scrollIntoView({ block: 'center' })");
    let point = browser
        .value("(({ x, y }) => [x + 9, y + 9])($('[data-action=snooze]').getBoundingClientRect())");
    browser.click_at(&point.to_string());
    browser.wait_for("$('.snoozed') && !$('.finding > [open]')");

    browser.check(&format!(
        "document.elementFromPoint(...{point}).closest('.finding')"
    ));
    browser.click_at(&point.to_string());
    browser.check("location.pathname === '/now' && !$('.finding > [open]')");
}

#[test]
#[ignore = "needs Chromium"]
fn the_header_has_room_for_every_machines_state() {
    let orcas = [(); 3].map(|()| scenarios::empty());
    let names = [None, Some("build-server"), Some("the-other-laptop")];
    let machines = names.into_iter().zip(&orcas);
    let sources = machines.fold(Sources::new(), |all, (name, orca)| {
        all.database(name, orca.path())
    });
    let viewer = Viewer::over(sources.open(options(&orcas[0])).unwrap());
    let browser = phone();
    browser.go(&viewer.url("/now"));
    browser.check("$$('.source small').length === 3 && $$('.source small').every(painted)");
    browser.check("$('.sources').scrollWidth <= $('.sources').clientWidth");
}
