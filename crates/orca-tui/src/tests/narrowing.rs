//! Projects and machines.

use orca_fixtures::{Era, Fixture, Start};

use super::session::Session;

#[test]
fn a_project_narrows_the_tree_the_totals_now_and_the_search() {
    let orca = Fixture::new(Era::Runs);
    for (project, title) in [("atlas", "Draw maps"), ("shop", "Draw carts")] {
        let task = orca.task(orca.run(&format!("Build {project}")), title);
        orca.start_with(task, Start::agent("claude").worktree(project, "work"));
    }
    let mut session = Session::of(&orca);
    session
        .shows("2 runs · 2 working")
        .keys("p")
        .shows("project atlas");
    session
        .shows("1 run · 1 working")
        .shows("Draw maps")
        .lacks("Draw carts");
    session
        .keys("sdraw\n")
        .shows("1 hit")
        .keys("p")
        .shows("Draw carts")
        .lacks("Draw maps");
    session
        .keys("p")
        .shows("2 hits")
        .keys("m")
        .shows("only one machine");
}
