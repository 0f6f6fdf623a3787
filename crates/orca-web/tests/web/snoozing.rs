//! The page's only write.

use orca_fixtures::Fixture;
use orca_fixtures::testing::assert_lacks;
use orca_model::Source;
use orca_model::snooze::Snoozes;
use orca_web::Config;
use serde_json::{Value, json};

use crate::support::{Viewer, client, gated, options};

/// A viewer of one gate, which can be snoozed.
pub(crate) fn with_a_gate(config: Config) -> (Fixture, Source, Viewer) {
    let orca = gated("Decisions");
    let options = options(&orca).snoozes(Snoozes::in_memory());
    let source = Source::open_with(orca.path(), options).unwrap();
    let viewer = Viewer::start(source.clone(), config);
    (orca, source, viewer)
}

fn post(viewer: &Viewer, headers: &[(&str, &str)], body: &Value) -> u16 {
    let request = client()
        .post(viewer.url("/snooze"))
        .content_type("application/json");
    let request = headers.iter().fold(request, |request, &(name, value)| {
        request.header(name, value)
    });
    request.send(body.to_string()).unwrap().status().as_u16()
}

#[test]
fn a_snooze_is_refused_from_another_origin_and_without_the_token() {
    let (_orca, source, viewer) = with_a_gate(Config::default().token("secret"));
    let snooze = json!({ "id": source.snapshot().needs()[0].id, "seconds": 3600 });
    let (token, own) = (("authorization", "Bearer secret"), viewer.url(""));
    for (headers, status) in [
        (&[("origin", own.as_str())][..], 401),
        (&[token, ("origin", "http://other.example")], 403),
        (&[token, ("origin", "http://127.0.0.1:1")], 403),
        (&[token, ("origin", "null")], 403),
        (&[token, ("sec-fetch-site", "same-site")], 403),
    ] {
        assert_eq!(post(&viewer, headers, &snooze), status, "{headers:?}");
        assert_eq!(source.snapshot().needs().len(), 1);
    }
    assert_eq!(post(&viewer, &[token, ("origin", &own)], &snooze), 204);
    assert_eq!(source.snapshot().needs().len(), 0);
}

#[test]
fn a_snooze_that_cannot_be_made_changes_nothing() {
    let (orca, source, viewer) = with_a_gate(Config::default());
    let id = source.snapshot().needs()[0].id.clone();
    for (body, status) in [
        (json!({ "id": "gone" }), 404),
        (json!({ "id": id, "undo": true }), 404),
        (json!({ "id": id, "seconds": 0 }), 400),
        (json!({ "id": id, "seconds": u64::MAX }), 400),
        (json!({ "id": id, "hours": 1 }), 422),
        (json!({ "id": "x".repeat(20_000) }), 413),
    ] {
        assert_eq!(post(&viewer, &[], &body), status, "{body:.80}");
    }
    assert_eq!(source.snapshot().needs().len(), 1);

    let without_snoozes = Viewer::of(&orca);
    assert_eq!(post(&without_snoozes, &[], &json!({ "id": id })), 403);
    assert_lacks(without_snoozes.get("/now").markup(), "Snooze");
}
