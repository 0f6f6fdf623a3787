//! Clicking and typing.

use chrono::{TimeDelta, Utc};
use orca_fixtures::scenarios;
use orca_model::present::{format_age, format_duration};
use orca_model::{Options, Source};
use serde_json::json;

use super::{Browser, ENTER, ESCAPE, explore_payments, node, visit};
use crate::support::{Viewer, open, payments};

#[test]
#[ignore = "needs Chromium"]
fn an_agent_a_task_and_each_view_can_be_opened() {
    let orca = scenarios::runs();
    let (_viewer, browser) = visit(&orca, &payments(&orca));
    explore_payments(&browser, &orca);

    // The URL holds it all.
    browser.go(browser.value("location.href").as_str().unwrap());
    browser.check("!$('.node.good') && $('#dock').textContent.includes('Attempt 2')");
}

#[test]
#[ignore = "needs Chromium"]
fn the_keyboard_reaches_every_page() {
    let orca = scenarios::runs();
    let (_viewer, browser) = visit(&orca, "/");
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
fn the_theme_the_dock_and_dismissed_notices_are_remembered() {
    let orca = scenarios::old();
    let (viewer, browser) = visit(&orca, "/");
    let look = "[getComputedStyle(document.body).backgroundColor,
        $('#dock').offsetWidth, $('.notice').offsetHeight]";
    let before = browser.value(look);

    browser.press("t");
    browser.drag("#grip", -100, 0);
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
            let worker = orca.worker(run, format!("Task {number}"));
            orca.rejected_report(worker, "dispatch_capability_invalid");
        }
    });
    let (_viewer, browser) = visit(&orca, "/");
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
    browser.click(".finding .command [data-action=copy]");
    browser.wait_for_text("#toast", "Copied");
    assert_eq!(
        browser.value("navigator.clipboard.readText()"),
        browser.value("$('.command:has([data-action=copy]) code').textContent")
    );
}

#[test]
#[ignore = "needs Chromium"]
fn enter_goes_into_a_task_and_escape_comes_back_to_it() {
    let orca = scenarios::runs();
    let viewer = Viewer::of(&orca);
    let run = orca.run_id("Ship the payments service");
    let browser = Browser::open(&viewer.url(&format!("/runs/{run}?agent=a5")));
    browser.check("$('.dock h2').innerText.startsWith('A5') && $('.member[data-ui-selected]')");

    let task = node(orca.task_id("Card adapter"));
    browser.value(&format!("$({task:?}).focus()"));
    browser.press(ENTER);
    browser.wait_for("document.activeElement.matches('.inspector')");
    browser.press(ESCAPE);
    browser.wait_for(&format!("document.activeElement.matches({task:?})"));
}

#[test]
#[ignore = "needs Chromium"]
fn enter_after_j_goes_into_the_task_that_is_selected() {
    let orca = scenarios::empty();
    let run = orca.run("Three");
    let tasks = ["First", "Second", "Third"].map(|title| orca.task(run, title));
    let viewer = Viewer::of(&orca);
    let browser = Browser::open("about:blank");
    // The focus starts on a task's link, and then on the link that closes a task.
    for focused in [&node(tasks[0].id), ".task-head > a"] {
        browser.go(&viewer.url(&format!("/?task={}", tasks[0].id)));
        browser.value(&format!("$({focused:?}).focus()"));
        browser.press(&format!("j{ENTER}"));
        browser.wait_for("document.activeElement.matches('.inspector')");
        browser.check("shows('.task-head h2', 'Second')");
    }
}

#[test]
#[ignore = "needs Chromium"]
fn an_export_that_fails_says_why() {
    let orca = scenarios::runs();
    let (_viewer, browser) = visit(&orca, "/");
    std::fs::remove_file(orca.path()).unwrap();
    browser.wait_for("painted($('.notice.warn'))");
    // The message fades, so it is held where it starts.
    browser.devtools("Animation.setPlaybackRate", json!({ "playbackRate": 0 }));
    browser.click(".export a");
    browser.wait_for_text("#toast", "Nothing was exported: ");
    browser.check("getComputedStyle($('#toast')).opacity === '1'");
    browser.wait_for_text("#toast", "orchestration.db");
    assert!(browser.errors().iter().all(|error| error.contains("503")));
}

#[test]
#[ignore = "needs Chromium"]
fn source_captions_are_behind_one_switch() {
    let orca = scenarios::runs();
    let (_viewer, browser) = visit(&orca, "/");
    let shown = "$$('.turn footer').filter((footer) => footer.offsetHeight).length";
    browser.check(&format!("$('.turn') && {shown} === 0"));
    browser.press("s");
    browser.check(&format!("{shown} === $$('.turn').length"));
    browser.check("painted($$('.turn footer').at(-1))");
}

#[test]
#[ignore = "needs Chromium"]
fn a_typed_filter_and_a_clicked_column_both_apply() {
    let orca = scenarios::runs();
    let (_viewer, browser) = visit(&orca, "/tasks");
    let titles = "$$('tbody td:first-child').map((cell) => cell.innerText)";
    let all = browser.value(titles);
    browser.click("[name=pattern]");
    browser.press("adapter");
    browser.click("th a");
    browser.wait_for("$('th').ariaSort === 'ascending'");
    browser.check(&format!(
        "{titles}.length > 0 && {titles}.every((title) => title.includes('adapter'))"
    ));

    browser.click("[name=pattern]");
    browser.back();
    browser.wait_for("$('[name=pattern]').value === '' && !$('th').ariaSort");
    assert_eq!(browser.value(titles), all);
}

#[test]
#[ignore = "needs Chromium"]
fn the_timeline_names_each_day_and_its_marks_cover_no_title() {
    let orca = scenarios::empty();
    let run = orca.run("Overnight");
    for title in ["The first day’s long piece of work", "The next day’s work"] {
        let worker = orca.worker(run, title);
        orca.pass_seconds(600);
        orca.reply(orca.ask(worker, "Which?", &[]), "That.");
        orca.pass_seconds(3000);
        orca.succeed(worker);
        orca.pass_seconds(86_400);
    }
    let (_viewer, browser) = visit(&orca, "/?view=timeline");
    browser
        .check("new Set($$('.axis .day').filter(painted).map((day) => day.textContent)).size >= 2");
    browser.check("$$('.mark circle').length === 4 && $$('.mark g').every(painted)");
    browser.check(
        "$$('.mark circle').every((mark) => mark.getBoundingClientRect().top >=
        mark.closest('.lane').querySelector('.bar text').getBoundingClientRect().bottom)",
    );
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
        let words = browser.value(
            "['age', 'elapsed'].map((form) => $(`.attempt [data-show=${form}]`).textContent)",
        );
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
    let viewer = Viewer::over(source);
    Browser::open(&viewer.url("/")).wait_for_text("li.open .facts time", "120d");
}
