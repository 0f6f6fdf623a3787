use orca_fixtures::{Era, Start, scenarios};
use orca_model::present::{Overview, Totals};

use super::open;
use crate::support::new_run;

fn outline(overview: &Overview<'_>) -> Vec<String> {
    let mut lines = Vec::new();
    for project in &overview.projects {
        for agent in project.rows().filter(|agent| !agent.is_coordinator()) {
            let (name, indent) = (project.name.unwrap_or("-"), "> ".repeat(agent.depth));
            let (title, started) = (agent.title, agent.sub_workers);
            lines.push(format!("{name}: {indent}{title} +{started}"));
        }
    }
    lines
}

#[test]
fn a_control_room_is_counted_and_its_dormant_runs_fold_away() {
    let snapshot = open(&scenarios::control_room()).snapshot();
    let overview = Overview::new(&snapshot);
    let totals = overview.totals;
    assert_eq!((totals.working, totals.waiting), (17, 2));
    assert_eq!((totals.quiet, totals.unknown), (0, 1));
    assert_eq!((totals.runs, totals.needs_person), (15, 3));
    assert_eq!(overview.projects.len(), 15);
    assert_eq!(overview.dormant.len(), 2);
    assert_eq!(overview.finished.len(), 15);
    let newest_first = overview.finished.iter().map(|task| task.finished_at);
    assert!(newest_first.rev().is_sorted());
}

#[test]
fn sub_workers_follow_whoever_started_them_within_a_project() {
    let (orca, run) = new_run(Era::Newest);
    let start = |run, title, options: Start, project| {
        orca.pass_seconds(1);
        orca.worker_with(run, title, options.worktree(project, "main"))
    };
    let lead = start(run, "Lead", Start::default(), "shop");
    start(run, "Peer", Start::default(), "shop");
    let helper = start(run, "Helper", Start::default().under(lead), "shop");
    start(run, "Elsewhere", Start::default().under(lead), "Blog");
    let nested = orca.run_from(helper.terminal, "Nested");
    start(nested, "In a nested Run", Start::default(), "shop");
    orca.succeed(start(run, "Done", Start::default(), "shop"));
    orca.dispatch(orca.task(orca.run("Plain"), "No worktree"));

    assert_eq!(
        outline(&Overview::new(&open(&orca).snapshot())),
        [
            "Blog: Elsewhere +0",
            "shop: Lead +2",
            "shop: > Helper +1",
            "shop: Peer +0",
            "shop: > > In a nested Run +0",
            "-: No worktree +0",
        ]
    );
}

#[test]
fn totals_mention_a_person_only_when_one_is_needed() {
    let (orca, run) = new_run(Era::Runs);
    orca.worker(run, "Build");
    for expected in [
        "1 run · 1 working",
        "1 run · 1 working · 1 needs you",
        "1 run · 1 working · 2 need you",
    ] {
        assert_eq!(Totals::of(&open(&orca).snapshot()).to_string(), expected);
        orca.gated(run, "Deploy", "Go?");
    }
}
