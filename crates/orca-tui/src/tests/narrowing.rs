//! Projects and machines.

use orca_fixtures::{Era, Fixture, Start};
use orca_model::Sources;

use super::viewer::{Viewer, options};
use crate::config::Config;

#[test]
fn a_project_narrows_the_tree_the_totals_now_and_the_search() {
    let orca = Fixture::new(Era::Runs);
    for (project, title) in [("atlas", "Draw maps"), ("shop", "Draw carts")] {
        let task = orca.task(orca.run(&format!("Build {project}")), title);
        orca.start_with(task, Start::agent("claude").worktree(project, "work"));
    }
    let mut viewer = Viewer::of(&orca);
    viewer
        .shows("2 runs · 2 working")
        .keys("p")
        .shows("project atlas");
    viewer
        .shows("1 run · 1 working")
        .shows("Draw maps")
        .lacks("Draw carts");
    viewer
        .keys("sdraw\n")
        .shows("1 match")
        .keys("p")
        .shows("Draw carts")
        .lacks("Draw maps");
    viewer
        .keys("p")
        .shows("2 matches")
        .keys("m")
        .shows("only one machine");
}

/// Both fixtures issue the same ids, as a copied database does.
#[test]
fn the_same_task_on_two_machines_stays_apart() {
    let [laptop, server] = ["On the laptop", "On the server"].map(|spec| {
        let orca = Fixture::new(Era::Runs);
        let task = orca.task(
            orca.run("Ship"),
            orca_fixtures::NewTask::titled("Build").spec(spec),
        );
        orca.ask(orca.start(task), "Which way?", &[]);
        orca.pass_minutes(5);
        orca
    });
    assert_eq!(laptop.task_id("Build"), server.task_id("Build"));
    laptop.mark_running();
    let sources = Sources::new()
        .database(None, laptop.path())
        .database(Some("vps"), server.path());
    let mut viewer = Viewer::over(sources.open(options(&laptop)).unwrap(), Config::default());
    viewer
        .shows("2 runs")
        .shows("● local  ○ vps")
        .lacks("Orca isn't running");

    for spec in ["On the laptop", "On the server"] {
        viewer
            .keys(&format!("s{spec}\nj\n"))
            .shows(spec)
            .lacks("1 match");
        laptop.run("Something else");
        viewer.refresh().shows(spec);
    }
    viewer
        .keys("\x1bgmm")
        .shows("machine vps")
        .shows("1 run ·")
        .shows("Orca isn't running");
    viewer
        .keys("sOn the\n")
        .shows("1 match")
        .shows("On the server");
}

#[test]
fn a_run_that_orca_has_pruned_is_marked_as_archived() {
    let (orca, history) = (Fixture::new(Era::Newest), tempfile::tempdir().unwrap());
    orca.mark_running();
    let run = orca.run("Old work");
    orca.succeed(orca.start(orca.task(run, "Done long ago")));
    let source = orca_model::Source::open_with(orca.path(), options(&orca)).unwrap();
    let archive = source.export(&(*run.id).into()).unwrap();
    std::fs::write(history.path().join("old.json"), archive.as_json()).unwrap();
    orca.prune(run);

    let sources = Sources::new()
        .database(None, orca.path())
        .history(history.path());
    let source = sources.open(options(&orca)).unwrap();
    source.wait_for_machines(std::time::Duration::from_secs(60));
    let mut viewer = Viewer::over(source, Config::default());
    viewer
        .shows("● Orca running")
        .shows("Old work")
        .shows("  archived");
    viewer
        .select("Done long")
        .keys("h5")
        .shows("orca-viz.run-archive");
}
