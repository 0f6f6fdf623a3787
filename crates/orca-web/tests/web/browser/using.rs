//! Clicking and typing.

use chrono::{TimeDelta, Utc};
use orca_fixtures::scenarios;
use orca_model::{Options, Source, format_age, format_duration};
use orca_web::Config;
use serde_json::json;

use super::{Browser, ENTER, ESCAPE, explore_payments, node};
use crate::support::{Viewer, open};

#[test]
#[ignore = "needs Chromium"]
fn an_agent_a_task_and_each_view_can_be_opened() {
    let orca = scenarios::runs();
    let viewer = Viewer::of(&orca);
    let browser = Browser::open(&viewer.url(&format!(
        "/runs/{}",
        orca.run_id("Ship the payments service")
    )));
    explore_payments(&browser, &orca);

    // The URL holds it all.
    browser.go(browser.value("location.href").as_str().unwrap());
    browser.check("!$('.node.good') && $('#dock').textContent.includes('Attempt 2')");
}

#[test]
#[ignore = "needs Chromium"]
fn the_keyboard_reaches_every_page() {
    let orca = scenarios::runs();
    let viewer = Viewer::of(&orca);
    let browser = Browser::open(&viewer.url("/"));
    browser.check("location.pathname.startsWith('/runs/run_')");

    browser.press("?");
    browser.check("$('#help').open");
    browser.press(ESCAPE);
    browser.press("j");
    browser.wait_for("$('.inspector') && $('.node[data-ui-selected]')");
    let first = browser.value("document.title");
    browser.press("]");
    browser.wait_for(&format!("document.title !== {first}"));
    browser.press("n");
    browser.wait_for_text("main", "Needs you");
    browser.press("l");
    browser.wait_for("$('.filters')");
    browser.click("[name=pattern]");
    browser.press(&format!("refunds{ENTER}"));
    browser.wait_for("$$('tbody tr').length === 1");

    browser.press(&format!("{ESCAPE}/the vault{ENTER}"));
    browser.wait_for("$('.hit')");
    browser.click(".hit");
    browser.wait_for_text("[data-ui-found]", "In the vault.");
    browser.check("$('[data-ui-found]').getBoundingClientRect().bottom < innerHeight");
}

#[test]
#[ignore = "needs Chromium"]
fn a_large_graph_opens_readable_and_can_be_dragged_and_fitted() {
    let orca = scenarios::many_tasks(200);
    let viewer = Viewer::of(&orca);
    let browser = Browser::open(&viewer.url("/"));
    let started = node(orca.task_id("Task 0"));
    let in_view = format!(
        "((box) => document.elementFromPoint(box.x + 50, box.y + 20)?.closest({started:?}))
        ($({started:?}).getBoundingClientRect())"
    );
    browser.check(&format!(
        "$({started:?}).getScreenCTM().a * 13 >= 11 && {in_view}"
    ));
    browser.wait_for("$('.minimap').offsetWidth > 0");

    browser.drag(&started, -100.0, 0.0);
    browser.check("$('.viewport').scrollLeft === 100 && !location.search");
    browser.press("f");
    browser.check("$('.viewport').scrollWidth === $('.viewport').clientWidth");
    browser.press(".");
    browser.check(&in_view);
}

#[test]
#[ignore = "needs Chromium"]
fn the_theme_the_dock_and_dismissed_notices_are_remembered() {
    let orca = scenarios::old();
    let viewer = Viewer::of(&orca);
    let browser = Browser::open(&viewer.url("/"));
    let look = "[getComputedStyle(document.body).backgroundColor,
        $('#dock').offsetWidth, $('.notice').offsetHeight]";
    let before = browser.value(look);

    browser.press("t");
    browser.drag("#grip", -100.0, 0.0);
    browser.click(".notice button");
    let after = browser.value(look);
    assert!(
        (0..3).all(|index| before[index] != after[index]),
        "{before} {after}"
    );
    browser.go(&viewer.url("/"));
    assert_eq!(browser.value(look), after);
}

#[test]
#[ignore = "needs Chromium"]
fn twenty_findings_stay_compact_and_their_commands_can_be_copied() {
    let orca = scenarios::empty();
    let run = orca.run("Undecided");
    orca.batch(|| {
        for number in 0..20 {
            let task = orca.task(run, &*format!("Task {number}"));
            orca.gate(task, "It's \"this\" or that?", &[]);
        }
    });
    let viewer = Viewer::of(&orca);
    let browser = Browser::open(&viewer.url("/"));
    browser.check("$$('.strip .finding').length === 20 && $('.strip').offsetHeight < 140");
    browser
        .check("$$('.node .flag').length === 20 && $('.rail .open .count').textContent === '20'");
    browser.wait_for(
        "document.title.startsWith('(20) ') && decodeURIComponent($('link').href).includes('9+')",
    );

    browser.devtools(
        "Browser.grantPermissions",
        json!({ "permissions": ["clipboardReadWrite", "clipboardSanitizedWrite"] }),
    );
    browser.click(".finding summary");
    browser.click(".finding .command button");
    browser.wait_for_text("#toast", "Copied");
    assert_eq!(
        browser.value("navigator.clipboard.readText()"),
        browser.value("$('.command code').textContent")
    );
}

#[test]
#[ignore = "needs Chromium"]
fn a_phone_shows_one_pane_at_a_time() {
    let orca = scenarios::runs();
    let viewer = Viewer::of(&orca);
    let browser = Browser::open("about:blank");
    let phone = json!({ "width": 390, "height": 844, "deviceScaleFactor": 1, "mobile": false });
    browser.devtools("Emulation.setDeviceMetricsOverride", phone);
    let shown =
        "$$('.rail, #main, #dock').map((it) => it.checkVisibility({ visibilityProperty: true }))";
    for page in ["/now", "/tasks", "/?view=timeline", "/"] {
        browser.go(&viewer.url(page));
        browser.check(
            "$$('.top, .top > :last-child, #main > *')
            .every((it) => it.getBoundingClientRect().right <= 390)",
        );
    }
    assert_eq!(browser.value(shown), json!([false, true, false]));
    browser.click(".panes [value=rail]");
    assert_eq!(browser.value(shown), json!([true, false, false]));
    browser.click(".member");
    assert_eq!(browser.value(shown), json!([false, false, true]));
}

#[test]
#[ignore = "needs Chromium"]
fn the_script_words_times_as_the_model_does() {
    let orca = scenarios::empty();
    let run = orca.run("Ages");
    let ages = [
        400_000, 172_800, 172_799, 86_400, 3_725, 3_600, 3_599, 65, 60, 59, 0,
    ];
    let now = orca.now() + TimeDelta::seconds(ages[0]);
    let workers = ages.map(|age| {
        orca.set_now(now - TimeDelta::seconds(age));
        orca.dispatch(orca.task(run, "Wait"))
    });
    let viewer = Viewer::of(&orca);
    let browser = Browser::open("about:blank");
    for (age, worker) in ages.map(TimeDelta::seconds).into_iter().zip(workers) {
        browser.go(&viewer.url(&format!("/?task={}", worker.task.id)));
        let words = browser
            .value("['age', 'elapsed'].map((it) => $(`.attempt [data-show=${it}]`).textContent)");
        assert_eq!(words, json!([format_age(age), format_duration(age)]));
    }
}

#[test]
#[ignore = "needs Chromium"]
fn an_old_archive_in_a_directory_is_listed_as_old_even_while_it_is_open() {
    let (orca, directory) = (scenarios::empty(), tempfile::tempdir().unwrap());
    orca.set_now(Utc::now() - TimeDelta::days(120));
    let run = orca.run("Long ago");
    orca.task(run, "Work");
    let archive = open(&orca).export(&(*run.id).into()).unwrap();
    archive.save_in(&directory).unwrap();
    let source = Source::open_archive(&directory, Options::default()).unwrap();
    let viewer = Viewer::start(source, Config::default());
    Browser::open(&viewer.url("/")).wait_for_text("li.open .facts time", "120d");
}
