//! Archived runs, whose pages ask for nothing once they have loaded.

use std::fs;

use orca_fixtures::{Fixture, scenarios};
use orca_model::RunId;
use orca_web::export_html;
use tempfile::TempDir;

use super::{Browser, explore_payments};
use crate::archives::{download, replay};
use crate::support::{Viewer, chatter, open, options, query};

/// Saves a run as HTML, and returns the file's URL.
pub(super) fn export(orca: &Fixture, run: &RunId) -> (TempDir, String) {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("run.html");
    let html = export_html(&open(orca).export(run).unwrap(), options(orca));
    fs::write(&path, html.unwrap()).unwrap();
    (directory, format!("file://{}", path.display()))
}

#[test]
#[ignore = "needs Chromium"]
fn an_export_works_from_disk_and_makes_no_request() {
    let orca = scenarios::runs();
    let run = orca.run_id("Ship the payments service");
    let (_directory, url) = export(&orca, &run.as_str().into());
    let browser = Browser::open(&url);
    explore_payments(&browser, &orca);
    browser.check("!$('a[href^=\"/\"], form')");
    assert_eq!(browser.requests(), [url.as_str()]);
    browser.press("?");
    let keys =
        browser.value("$$('#help kbd').filter(painted).map((key) => key.innerText).join('')");
    assert_eq!(keys, "jkEnteraAEsc123+-f.pdGst?");

    let task = orca.task_id("Card adapter");
    browser.go(&format!("{url}?view=timeline&task={task}"));
    browser.check("$('.timeline') && $('#dock').textContent.includes('Attempt 2')");
}

#[test]
#[ignore = "needs Chromium"]
fn a_replay_makes_no_request_after_the_first() {
    let orca = scenarios::runs();
    let viewer = replay(&orca, &download(&orca));
    let browser = Browser::open(&viewer.url("/"));
    explore_payments(&browser, &orca);
    assert_eq!(browser.requests(), [viewer.url("/")]);
}

#[test]
#[ignore = "needs Chromium"]
fn an_export_holds_the_whole_of_a_long_conversation() {
    let orca = scenarios::empty();
    let run = orca.run("Chatty");
    let worker = orca.worker(run, "Talk");
    chatter(&orca, worker, 200);
    let (_directory, url) = export(&orca, &run.id.as_str().into());
    let browser = Browser::open(&url);
    for keys in ["", "a"] {
        browser.press(&format!("G{keys}"));
        browser.check("$$('.turn').length < 100");
        while browser.value("Boolean($('.earlier'))") == true {
            browser.click(".earlier");
        }
        assert_eq!(browser.value("$$('.turn').length"), 201);
    }
}

#[test]
#[ignore = "needs Chromium"]
fn hostile_text_runs_nothing_and_loads_nothing() {
    let orca = scenarios::hostile();
    let viewer = Viewer::of(&orca);
    let browser = Browser::open("about:blank");
    let runs = open(&orca).all_runs().unwrap();
    for run in runs.iter().filter(|run| !run.tasks.is_empty()) {
        let (_directory, file) = export(&orca, &run.summary.id);
        let served = viewer.url(&format!("/?{}", query(&[("run", &run.summary.id)])));
        for url in [file, served] {
            browser.go(&url);
            browser.press("j");
            browser.wait_for("$('.inspector section') && $('.node[data-ui-selected]')");
            browser.press("2");
            browser.wait_for("!$('.canvas')");
            browser.check("!window.pwned && !$('img') && $$('script').length === 2");
        }
    }
    let own = |url: &String| url.starts_with("file://") || url.starts_with(&viewer.url("/"));
    assert_eq!(browser.requests().iter().find(|url| !own(url)), None);
}
