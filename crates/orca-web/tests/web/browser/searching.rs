//! Search, and the filters of the task table.

use orca_fixtures::{NewTask, Report, Start, scenarios};

use super::{Browser, ENTER, visit};
use crate::home::Home;
use crate::support::{Viewer, query};

#[test]
#[ignore = "needs Chromium"]
fn a_hit_lands_on_its_phrase_wherever_that_is() {
    let orca = scenarios::empty();
    let filler = "A line of no interest.\n\n".repeat(250);
    let spec = format!("{filler}Mind the (blue) gap.");
    let worker = orca.worker(orca.run("Long"), NewTask::titled("Talk").spec(&spec));
    for (subject, body) in [
        (
            "Note",
            format!("{filler}The **green\nkey** is lost.\n\n{filler}"),
        ),
        ("Log", format!("```\n{filler}a red herring\n```")),
        ("A `purple` patch", filler.clone()),
        (
            "Link",
            format!("{filler}See [the review](https://example.org/pull/4711)."),
        ),
    ] {
        orca.status(worker, subject, &body);
    }
    let files = ["a.rs", "b.rs", "c.rs", "d.rs", "e.rs", "src/orange.rs"];
    orca.report(
        worker,
        Report::succeeded(&filler)
            .files(&files)
            .path("notes/amber.md"),
    );
    let viewer = Viewer::of(&orca);
    let browser = Browser::open("about:blank");
    for (words, shown) in [
        ("the green KEY", "The green"),
        ("(blue) gap", "(blue) gap"),
        ("red herring", "red herring"),
        ("purple patch", "purple patch"),
        ("the review", "the review"),
        ("pull/4711", "the review"),
        ("orange.rs", "orange.rs"),
        ("amber.md", "amber.md"),
    ] {
        browser.go(&viewer.url(&format!("/search?{}", query(&[("q", words)]))));
        browser.click(".hit");
        let range = "[...CSS.highlights.get('found') ?? []][0]";
        browser.wait_for(&format!(
            "painted({range}) && String({range}).startsWith({shown:?})"
        ));
        let corner = format!("[(({{ x, y }}) => [x + 2, y + 1])({range}.getBoundingClientRect())]");
        assert_eq!(browser.colours_at(&corner), ["255,229,138,255"], "{words}");
    }
}

#[test]
#[ignore = "needs Chromium"]
fn searching_again_looks_again_and_a_miss_names_the_filter() {
    let orca = scenarios::control_room();
    let (_viewer, browser) = visit(&orca, "/now");
    let search = || browser.press(&format!("/zeppelin{ENTER}"));
    search();
    browser.wait_for("shows('.empty h2', 'Nothing found')");
    orca.run("Moor the zeppelin");
    browser.wait_for_text(".rail", "zeppelin");
    search();
    browser.wait_for("shows('.hit', 'Moor the zeppelin')");

    browser.click(".scope option[value=atlas]");
    browser.wait_for("shows('.empty p', 'Only atlas was searched')");
    browser.click(".empty a");
    browser.wait_for("shows('.hit', 'Moor the zeppelin')");
}

#[test]
#[ignore = "needs Chromium"]
fn the_task_table_keeps_its_filters_and_matches_what_a_person_would_type() {
    let mut home = Home::new();
    let run = home.orca.run("Ship it");
    let (_, mut agent) = home.worker(run, "Card form");
    agent.set_model("claude-opus-4-5-20251101");
    agent.run("ls", "");
    let orca = &home.orca;
    let first = orca.worker(run, "Übersetzen");
    orca.succeed(first);
    orca.worker_with(run, "Proofread", Start::default().follow_up_of(first));
    let viewer = home.serve();
    let browser = Browser::open(&viewer.url("/now"));
    browser.wait_for("shows('.row .model', 'opus-4-5')");
    let lists = |titles: &str| {
        browser.wait_for(&format!(
            "!$('[data-loading]') && $$('td:first-child').filter(painted).map((cell) => cell.innerText).join() === {titles:?}"
        ));
    };

    for (field, typed, title) in [
        ("agent", "opus-4-5", "Card form"),
        ("pattern", "ubersetzen", "Übersetzen"),
    ] {
        browser.go(&viewer.url("/tasks"));
        browser.click(&format!("[name={field}]"));
        browser.press(&format!("{typed}{ENTER}"));
        lists(title);
    }
    browser.go(&viewer.url("/tasks?status=completed"));
    browser.click("td .name");
    browser.wait_for("$('[name=agent]').value.endsWith('/A2')");
    lists("Übersetzen");
    browser.click("[name=status] option[value='']");
    lists("Übersetzen,Proofread");
}
