//! Back, reload and links.

use orca_fixtures::{Host, Start, scenarios};
use orca_model::ledger::Ledger;
use orca_web::Config;

use super::{Browser, visit};
use crate::support::{Viewer, chatter, open};

#[test]
#[ignore = "needs Chromium"]
fn back_and_reload_return_to_the_place_in_a_conversation() {
    let orca = scenarios::empty();
    chatter(&orca, orca.worker(orca.run("Chatty"), "Talk"), 150);
    let (_viewer, browser) = visit(&orca, "/");
    browser.press("p");
    browser.click(".earlier");
    browser.wait_for("$$('.turn').length > 80");
    browser.value("$('.scroller').scrollTo(0, 900)");
    let read = "$$('.turn .text').filter(painted).map((text) => text.innerText).join()";
    let as_before = format!(
        "{read} === {} && painted($('.path-summary b'))",
        browser.value(read)
    );

    browser.press("j");
    browser.wait_for("$('.inspector')");
    browser.back();
    browser.wait_for(&as_before);
    browser.reload();
    browser.wait_for(&as_before);
}

#[test]
#[ignore = "needs Chromium"]
fn back_returns_to_the_place_in_search_results() {
    let orca = scenarios::empty();
    chatter(&orca, orca.worker(orca.run("Chatty"), "Talk"), 80);
    let (_viewer, browser) = visit(&orca, "/search?q=number");
    browser.click(".hit:nth-child(60)");
    browser.wait_for("painted($('[data-ui-found]'))");
    browser.back();
    browser.wait_for("painted($('.hit:nth-child(60)'))");
}

#[test]
#[ignore = "needs Chromium"]
fn review_keeps_its_scroll_and_the_timeline_its_zoom() {
    let (orca, home) = (scenarios::empty(), tempfile::tempdir().unwrap());
    let run = orca.run("Much to review");
    for number in 0..15 {
        let task = orca.task(run, format!("Task {number}"));
        let worker = orca.start_with(task, Start::default().host(Host::Ssh("box")));
        orca.pass_minutes(3);
        orca.succeed(worker);
    }
    let config = Config::default().ledger(Ledger::in_directory(home.path()));
    let viewer = Viewer::start(open(&orca), config);
    let browser = Browser::open("about:blank");
    for (view, parts, keys) in [
        ("review", ".evidence-of summary", ""),
        ("timeline", ".bar rect", "++++"),
    ] {
        browser.go(&viewer.url(&format!("/?view={view}")));
        browser.wait_for(&format!("$$({parts:?}).length === 15"));
        let in_sight = format!("$$({parts:?}).map(painted).join()");
        let at_first = browser.value(&in_sight);
        browser.press(keys);
        browser.value("$('.review')?.scrollTo(0, 900)");
        assert_ne!(browser.value(&in_sight), at_first);
        let as_before = format!("{in_sight} === {}", browser.value(&in_sight));

        browser.reload();
        browser.wait_for(&as_before);
        browser.click(".entry[href='/now']");
        browser.wait_for("$('.now')");
        browser.back();
        browser.wait_for(&as_before);
    }
}
