//! Several sources on one page.

use std::fs;

use chrono::TimeDelta;
use orca_fixtures::scenarios;
use orca_fixtures::testing::{assert_has, assert_lacks, wait_until};
use orca_model::{Options, Sources};

use crate::support::{Viewer, gated, open, options, query};

#[test]
fn runs_and_findings_name_their_machine_and_can_be_narrowed_to_it() {
    let (here, there) = (gated("On the laptop"), gated("On the server"));
    assert_eq!(
        here.run_id("On the laptop"),
        there.run_id("On the server"),
        "the ids collide"
    );
    there.pass_seconds(7200);
    there.run("Later");
    let sources = Sources::new()
        .database(None, here.path())
        .database(Some("vps"), there.path());
    let viewer = Viewer::over(sources.open(Options::default()).unwrap());

    let now = viewer.get("/now");
    for words in ["local · On the laptop", "vps · On the server"] {
        assert_has(&now.text_in("main"), words);
    }
    // A stopped Orca's ages are judged from its own last moment.
    let stopped_at = here.now().format("%FT%TZ");
    assert_has(now.markup(), &format!(r#"data-clock="{stopped_at}""#));

    for path in ["/now?", "/tasks?", "/runs?", "/search?q=decide&"] {
        let page = viewer.text(&format!("{path}machine=vps"));
        assert_has(&page, "On the server");
        assert_lacks(&page, "On the laptop");
    }
    let hits = viewer.get("/search?q=decide&machine=vps");
    let link = hits.link_after(r#"class="hit""#);
    assert_has(&viewer.get(&link).text_in("main"), "On the server");
}

#[test]
fn a_machine_that_does_not_exist_is_no_all_clear() {
    let orca = gated("On the laptop");
    let page = Viewer::of(&orca).get("/now?machine=nosuch").text_in("main");
    assert_has(&page, "No machine is called “nosuch”");
    assert_lacks(&page, "Nothing needs you");
}

#[test]
fn a_run_from_history_is_marked_as_archived_among_live_ones() {
    let (past, history) = (gated("Long gone"), tempfile::tempdir().unwrap());
    let id = past.run_id("Long gone");
    let archive = open(&past).export(&id.as_str().into()).unwrap();
    archive.save_in(&history).unwrap();
    let orca = scenarios::empty();
    orca.terminal();
    orca.set_now(past.now() + TimeDelta::hours(1));
    orca.run("Going on");
    let sources = Sources::new().database(None, orca.path()).history(&history);
    let viewer = Viewer::over(sources.open(options(&orca)).unwrap());

    let rail = || viewer.get("/").text_in("nav");
    wait_until("the archive", || rail().contains("Long gone archived"));
    let page = viewer.get(&format!("/?{}", query(&[("run", &id)])));
    assert_has(&page.text(), "This is archived");
    assert_eq!(page.start()["delivery"], "live");
    assert_has(&viewer.text("/now"), "Nothing needs you");
}

#[test]
fn a_page_that_is_open_before_orca_has_ever_run_fills_in() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("orchestration.db");
    let source = Sources::new()
        .database(None, &path)
        .wait_for_database()
        .open(Options::default());
    let viewer = Viewer::over(source.unwrap());
    assert_lacks(&viewer.text("/"), "Nothing needs you");
    let mut updates = viewer.updates("/?view=graph", "");
    updates.until("update", "Start Orca, and this page fills in by itself");

    let orca = gated("At last");
    let beside = directory.path().join("incoming");
    orca.sql_with("VACUUM INTO ?1", &[beside.to_str().unwrap()]);
    fs::rename(beside, path).unwrap();
    updates.until("update", "At last");
}
