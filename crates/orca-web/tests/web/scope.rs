//! Pages that are narrowed to one project.

use orca_fixtures::scenarios;
use orca_fixtures::testing::assert_has;
use orca_model::present::Scope;
use orca_web::Config;

use crate::support::{Viewer, open};

#[test]
fn a_project_narrows_every_page_whether_the_url_or_the_server_names_it() {
    let orca = scenarios::control_room();
    let whole = Viewer::of(&orca);
    let narrowed = Viewer::start(
        open(&orca),
        Config::default().scope(Scope::default().project("atlas")),
    );
    for path in ["/?", "/now?", "/tasks?", "/runs?", "/search?q=the"] {
        assert_has(&whole.get(path).text(), "Cut the cold start");
        for page in [
            whole.get(&format!("{path}&project=Atlas")),
            narrowed.get(path),
        ] {
            assert_has(&page.text_in("main"), "Cluster the map markers");
            assert!(!page.text().contains("Cut the cold start"), "{path}");
            assert!(page.text().to_lowercase().contains("only atlas"), "{path}");
        }
    }
    let runs = &narrowed.get("/api/runs").json()["runs"];
    assert_eq!(runs.as_array().unwrap().len(), 1);

    let elsewhere = narrowed.get(&format!("/runs/{}", orca.run_id("Cut the cold start")));
    assert_has(&elsewhere.text_in("main"), "Cut the cold start");
}
