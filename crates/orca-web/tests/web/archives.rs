//! Exporting a run, and replaying it.

use std::fs;

use orca_fixtures::agents::Status;
use orca_fixtures::testing::{assert_has, assert_lacks};
use orca_fixtures::{Fixture, scenarios};
use orca_model::{Options, Source};
use orca_web::export_html;
use serde_json::Value;

use crate::home::Home;
use crate::support::{Viewer, between, options, payments};

/// Clicks "Export archive" on the run of payments, and returns the file.
pub(crate) fn download(orca: &Fixture) -> String {
    let viewer = Viewer::of(orca);
    let page = viewer.get(&payments(orca));
    assert_has(
        &page.text(),
        "Export archive It still contains prompts and messages.",
    );
    let archive = viewer.get(between(page.markup(), r#"class="export"><a href=""#, "\""));
    let disposition = archive.header("content-disposition");
    assert!(disposition.starts_with("attachment; filename="));
    archive.body
}

pub(crate) fn replay(orca: &Fixture, archive: &str) -> Viewer {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("run.json");
    fs::write(&path, archive).unwrap();
    Viewer::over(Source::open_archive(path, options(orca)).unwrap())
}

#[test]
fn a_replay_has_the_same_conversation_and_says_that_it_is_archived() {
    let orca = scenarios::runs();
    let live = Viewer::of(&orca).get(&payments(&orca));
    let replayed = replay(&orca, &download(&orca)).get("/");
    assert_eq!(replayed.text_in("aside"), live.text_in("aside"));
    assert_has(&replayed.text(), "This is archived");
    assert_eq!(replayed.start()["delivery"], "replay");
}

#[test]
fn a_newer_archive_warns_and_links_to_itself_as_written() {
    let orca = scenarios::runs();
    let mut archive: Value = serde_json::from_str(&download(&orca)).unwrap();
    archive["provenance"]["version"] = 99.into();
    archive["from_the_future"] = "kept".into();
    let written = format!("{archive:#}\n");

    let viewer = replay(&orca, &written);
    let page = viewer.get("/");
    let warning = between(page.markup(), r#"class="notice warn""#, "</p>");
    assert_eq!(
        viewer.get(between(warning, r#"href=""#, "\"")).body,
        written
    );
}

#[test]
fn an_export_keeps_what_was_wrong_with_an_agent_and_none_of_its_words() {
    let mut home = Home::new();
    let run = home.orca.run("Ship it");
    let (_, mut agent) = home.worker(run, "Card form");
    agent.finish("These words are only in the transcript.");
    home.keep_alive(&agent, Status::Idle);
    let source = home.open();
    let findings = &source.snapshot().recent[0].findings.clone();
    assert!(!findings.is_empty());

    let archive = source.export(&run.id.as_str().into()).unwrap();
    let html = export_html(&archive, Options::default()).unwrap();
    let strip = between(&html, r#"<section class="strip""#, "</section>");
    for finding in findings {
        assert_has(strip, finding.kind.name());
    }
    assert_lacks(&html, "only in the transcript");
}
